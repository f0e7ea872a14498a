from collections.abc import Sequence

from ..base.arguments import Array
from ..base.curves import Curves

def find_pieces(
    planes: Sequence[Array], levels: Sequence[Array], contrast: float, shortest: int
) -> tuple[tuple[Array, Array, Array], Array]: ...
def keep_distinct(
    curves: Curves, order: Array, height: int, width: int, densities: Array
) -> tuple[Array, Array, Array]: ...

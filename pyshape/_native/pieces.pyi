from ..base.arguments import Array
from ..base.curves import Curves

def find_pieces(
    plane: Array, levels: Array, contrast: float, shortest: int
) -> tuple[tuple[Array, Array, Array], Array]: ...
def mark_distinct(
    curves: Curves, order: Array, height: int, width: int, densities: Array
) -> Array: ...

from ..base.arguments import Array
from ..base.curves import Curves

def affine_smooth(
    curves: Curves, scale: float, tolerance: float, shortest: float = 0
) -> tuple[Array, Array, Array]: ...

from ..base.arguments import Array
from ..base.curves import Curves

def affine_smooth(curves: Curves, scale: float, tolerance: float) -> tuple[Array, Array, Array]: ...

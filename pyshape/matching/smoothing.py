"""The affine scale space of curves."""

from .._native import smoothing
from ..base.arguments import positive_number
from ..base.curves import Curves


def affine_smooth(curves: Curves, scale: float, *, tolerance: float = 0.06) -> Curves:
    """Smooth curves until a circle of radius `scale` would vanish."""
    scale, tolerance = positive_number("scale", scale), positive_number("tolerance", tolerance)
    return Curves.trusted(*smoothing.affine_smooth(curves, scale, tolerance))

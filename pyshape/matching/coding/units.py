"""Curves of any magnitude, brought into the range that the kernels compute in."""

import numpy as np

from ...base.curves import Curves
from ...base.ranges import safe_unit
from ..codes import Codes

SAFE_EXPONENT = 60  # within 2**±60, frames fit a float32 and products of lengths a float64


def in_safe_range(curves: Curves) -> tuple[Curves, float]:
    """The curves in a new unit, and that unit: 1, or for extreme coordinates a power of two."""
    if not isinstance(curves, Curves):
        raise TypeError(f"curves is a {type(curves).__name__}; expected Curves")
    if (unit := safe_unit(curves.points, SAFE_EXPONENT)) == 1:
        return curves, unit
    return Curves.trusted(curves.points / unit, curves.offsets, curves.closed), unit


def in_own_unit(codes: Codes, unit: float) -> Codes:
    """Undo `in_safe_range` on the frames of codes. A frame that no float64 holds is dropped."""
    if unit == 1:
        return codes
    with np.errstate(over="ignore"):
        frames = codes.frames.astype(float) * unit
    return Codes(codes.points, frames, codes.kinds)[np.isfinite(frames).all(axis=(1, 2))]

"""The robust directions of curves, on which the paper's frames are built."""

from dataclasses import dataclass

import numpy as np

from ..._native import coding
from ...base.arguments import Array, positive_number
from ...base.curves import Curves
from .frames import WIGGLE

KINDS = np.array(["inflection", "bitangent", "flat"])


@dataclass(frozen=True, eq=False)
class Directions:
    """Lines that move with a curve under affine maps.

    Attributes
    ----------
    curve : (n,) int64 array
        The index of each line's curve.
    kind : (n,) str array
        ``"inflection"``, ``"bitangent"`` or ``"flat"``.
    contacts : (n, 2, 2) array
        Two points of each line, in the curve's order: a bitangent's contacts, the ends of a flat
        part, or the ends of the edge at which the curve inflects.
    """

    curve: Array
    kind: Array
    contacts: Array

    def __len__(self) -> int:
        return len(self.curve)


def robust_directions(curves: Curves, wiggle: float = WIGGLE) -> Directions:
    """Find the inflections, bitangents and flat parts of smoothed curves.

    Parameters
    ----------
    curves : Curves
        As `affine_smooth` returns them.
    wiggle : float
        The size of the noise, in the curves' units. A shallower pocket has no bitangent, and a
        flat part is at least 24 times as long.

    Returns
    -------
    Directions
    """
    if not isinstance(curves, Curves):
        raise TypeError(f"curves is a {type(curves).__name__}; expected Curves")
    rows = coding.directions(curves, positive_number("wiggle", wiggle))
    curve = rows[:, :1]
    vertices = curves.offsets[curve] + rows[:, 1:3] % curves.sizes[curve]
    return Directions(rows[:, 0], KINDS[rows[:, 3]], curves.points[vertices])

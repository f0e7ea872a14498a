"""The robust directions of curves, and the paper's frames and codes that are built on them."""

from dataclasses import dataclass

import numpy as np

from ..._native import coding
from ...base.arguments import Array, one_of, positive_number
from ...base.curves import Curves
from ..codes import Codes
from .frames import INVARIANCES, WIGGLE, code_tangents
from .units import in_own_unit, in_safe_range

KINDS = np.array(["inflection", "bitangent", "flat"])
LONGEST_CODE = 12  # F; a longer code could leave the grid that codes are stored on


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
    curves, unit = in_safe_range(curves)
    found = coding.directions(curves, positive_number("wiggle", wiggle) / unit)
    with np.errstate(over="ignore"):  # a contact lies between vertices, a little outside them
        contacts = np.nan_to_num(found["contacts"] * unit)
    return Directions(found["curve"].copy(), KINDS[found["kind"]], contacts)


def tangent_codes(
    curves: Curves, invariance: str = "affine", length: float = 5.0, wiggle: float = WIGGLE
) -> Codes:
    """Return the paper's frames and codes of curves, which are neither smoothed nor scaled here.

    Each robust direction gives at most one code. An affine frame looks only forward along the
    curve, so code ``curves.reverse()`` too if their direction is not known.

    Parameters
    ----------
    curves : Curves
        As `affine_smooth` returns them. Its ``tolerance=0.03`` gives steadier frames.
    invariance : {"affine", "similarity"}
        The maps of the plane that leave the codes unchanged.
    length : float
        The paper's F, up to 12: the length of each code, measured in its frame. A frame gets no
        code where the curve is shorter than that.
    wiggle : float
        As in `robust_directions`. A frame is at least 6 times as wide.

    Returns
    -------
    Codes
        With the frames in ``.frames``. Each invariance and length, to the nearest eighth, is a kind
        of its own.
    """
    affine = one_of("invariance", invariance, INVARIANCES) == "affine"
    if (length := positive_number("length", length)) > LONGEST_CODE:
        raise ValueError(f"length is {length}; expected at most {LONGEST_CODE}")
    curves, unit = in_safe_range(curves)
    [codes] = code_tangents(curves, affine, (length,), positive_number("wiggle", wiggle) / unit)
    return in_own_unit(codes, unit)

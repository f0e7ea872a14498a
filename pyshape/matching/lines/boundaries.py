"""Maximal meaningful boundaries: the level lines that follow edges."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..._native.level_lines import LevelGrid
from ...base.arguments import Array, number_between, positive_number
from ...base.curves import Curves
from ...base.images import ImageLike
from ...base.ranges import robust_range
from .levels import LEVEL_COUNT, checked_levels, spread_levels, traceable_pixels
from .tracing import level_starts


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Meaningful boundaries with their evidence, lowest NFA first.

    Attributes
    ----------
    curves : Curves
        The level lines, each with its brighter side on its right as the image is shown.
    level : (n,) float64 array
        Each line's level, in the image's own units.
    log10_nfa : (n,) float64 array
        Each line's number of false alarms.
    """

    curves: Curves
    level: Array
    log10_nfa: Array

    def __repr__(self) -> str:
        return f"<Boundaries: {len(self)}>"

    def __len__(self) -> int:
        return len(self.curves)


def meaningful_boundaries(
    image: ImageLike,
    levels: ArrayLike | None = None,
    *,
    eps: float = 1.0,
    maximal: bool = True,
    max_overlap: float = 1.0,
) -> Curves:
    """Return the level lines that are too long and too well contrasted to be chance.

    Among N lines, one of length L has NFA = N H^(L/2), where H is the share of the image's cells
    with at least the gradient of its weakest cell. `rate_boundaries` also gives NFAs and levels.

    Parameters
    ----------
    image : path, Pillow image or array
        Colour is reduced to its brightness.
    levels : float or (k,) array, optional
        In the image's own units. By default `default_levels`, with which the result does not depend
        on the dtype, a gain or an offset, and the negative gives the same lines reversed.
    eps : float
        A line is meaningful if its NFA is below this.
    maximal : bool
        Keep only the best line of each monotone section: a chain of nested meaningful lines of one
        polarity that does not branch.
    max_overlap : float in [0, 1]
        Drop a line if more than this share of it runs within about a pixel of better lines that are
        kept, and the same way. 1 drops none, and leaves an edge on several lines.

    Returns
    -------
    Curves
        Lowest NFA first, each with its brighter side on its right as the image is shown.

    Notes
    -----
    The method is that of Desolneux, Moisan and Morel. The time is linear in the pixels plus the
    points of all level lines, but only the points of the result are stored.
    """
    return rate_boundaries(image, levels, eps=eps, maximal=maximal, max_overlap=max_overlap).curves


def rate_boundaries(
    image: ImageLike,
    levels: ArrayLike | None = None,
    *,
    eps: float = 1.0,
    maximal: bool = True,
    max_overlap: float = 1.0,
) -> Boundaries:
    """Return the meaningful boundaries with each one's level and NFA.

    Parameters
    ----------
    image, levels, eps, maximal, max_overlap
        As for `meaningful_boundaries`.

    Returns
    -------
    Boundaries
    """
    log10_eps = math.log10(positive_number("eps", eps))
    max_overlap = number_between("max_overlap", max_overlap, 0, 1)
    pixels, unit = traceable_pixels(image)
    low, high = robust_range(pixels)
    if levels is None:
        levels = spread_levels(pixels, low, high, LEVEL_COUNT) * unit
    given, scaled = checked_levels(levels, unit)
    grid = LevelGrid(pixels, scaled)
    if not maximal:
        level_starts(grid)  # nearly every line may be kept, so their limit applies
    arrays, log10_nfa, level = grid.boundaries(low, high, log10_eps, maximal, max_overlap)
    return Boundaries(Curves.trusted(*arrays), given[level], log10_nfa)

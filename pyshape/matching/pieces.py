"""The well-contrasted pieces of an image's level lines: the curves that `match` encodes."""

import numpy as np

from .._native import pieces as native
from ..base.curves import Curves
from .levels import robust_range, spread_levels
from .pyramid import Level

LEVELS = 24
CONTRAST = 1.5
SHORTEST = 32
ALPHA = 0.5


def contrasted_pieces(level: Level, budget: int) -> Curves:
    """The best distinct pieces of a level, in its own pixels, up to `budget` points."""
    found = [
        native.find_pieces(plane, spread_levels(plane, *robust_range(plane), LEVELS), CONTRAST * level.least_gradient, SHORTEST)
        for plane in level.planes
    ]
    pieces = Curves.concatenate(Curves.trusted(*arrays) for arrays, _ in found)
    order = np.argsort(-np.concatenate([scores for _, scores in found]) / pieces.sizes ** ALPHA, kind="stable")
    distinct = native.mark_distinct(pieces, order, *level.planes[0].shape, budget)
    return pieces[order[distinct[order]]]

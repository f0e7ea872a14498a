"""The well-contrasted pieces of an image's level lines: the curves that `match` encodes."""

import math

import numpy as np

from ..._native import pieces as native
from ...base.arguments import Array
from ...base.curves import Curves
from ...base.ranges import robust_range
from ..pyramid import Level
from .levels import spread_levels

LEVEL_COUNT = 20  # over the range of brightness; more find no more shapes
CONTRAST = 2.1  # times the median gradient: noise passes it at 5% of the pixels
FAINTEST = 0.03  # of a strong gradient, for images that have no noise
SHORTEST = 32  # points: those of the shortest arc that is coded
DENSITY = 0.065  # points to the pixel in a textured place, which sets the number of codes
CRISP_DENSITY = 0.25  # for pieces far above the noise, as in print or on a full tray
CRISP_SCORES = 0.7, 0.9  # over which the one density turns into the other


def contrasted_pieces(level: Level) -> Curves:
    """The distinct pieces of a level, in its own pixels, the best contrasted first."""
    contrast = max(CONTRAST * level.median, FAINTEST * level.strong)
    arrays, scores = native.find_pieces(level.planes, _levels(level.planes), contrast, SHORTEST)
    pieces = Curves.trusted(*arrays)
    order = np.argsort(-scores, kind="stable")
    densities = np.interp(scores, CRISP_SCORES, [DENSITY, CRISP_DENSITY])
    height, width = level.planes[0].shape
    return Curves.trusted(*native.keep_distinct(pieces, order, height, width, densities))


def _levels(planes: list[Array]) -> list[Array]:
    """Levels of one spacing on all planes, so that faint colour costs little."""
    ranges = [robust_range(plane) for plane in planes]
    widest = max(high - low for low, high in ranges) or 1.0  # a flat plane gets no level
    return [
        spread_levels(plane, low, high, math.ceil(LEVEL_COUNT * ((high - low) / widest)))
        for plane, (low, high) in zip(planes, ranges, strict=True)
    ]

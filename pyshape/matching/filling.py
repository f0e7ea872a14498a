"""Closed outlines as the picture of a solid shape."""

import numpy as np

from .._native import edge_points
from ..base.arguments import Array
from ..base.curves import Curves
from .instances.edges import DRAWING_STEP, canvas_size

SOLID_SHARE = 0.9  # of the outline that must part inside from outside


def filled(curves: Curves) -> Array | None:
    """The antialiased inside of outlines in pixels, by the even-odd rule, if they bound a solid.

    Unlike the bare lines, that picture blurs as a scene does, and knows which side is ink. Open,
    doubled or hairline outlines bound none.
    """
    if not curves.closed.all():
        return None
    drawn = curves.resample(spacing=DRAWING_STEP)
    width, height = canvas_size(curves, 1)
    distance = edge_points.distances(drawn, height, width)
    inside = _inside(drawn, height, width)
    y, x = np.nonzero(distance < 0.5)
    around = np.array([inside[y + dy, x + dx] for dy, dx in ((0, 1), (0, -1), (1, 0), (-1, 0))])
    if (around.any(axis=0) & ~around.all(axis=0)).sum() <= SOLID_SHARE * len(x):
        return None
    return (0.5 + np.where(inside, distance, -distance)).clip(0, 1)


def _inside(drawn: Curves, height: int, width: int) -> Array:
    """Whether each pixel has an odd number of crossings to its left. Steps are under a pixel."""
    following = np.arange(1, len(drawn.points) + 1)
    used = drawn.sizes > 0
    following[drawn.offsets[1:][used] - 1] = drawn.offsets[:-1][used]
    rows = np.floor(drawn.points[:, 1])
    crossing = np.flatnonzero(rows != rows[following])
    (x0, y0), (x1, y1) = drawn.points[crossing].T, drawn.points[following[crossing]].T
    y = np.floor(np.maximum(y0, y1))
    x = np.ceil(x0 + (x1 - x0) * (y - y0) / (y1 - y0))
    flips = np.zeros((height, width), bool)
    np.logical_xor.at(flips, (y.astype(int), x.astype(int)), True)
    return np.logical_xor.accumulate(flips, axis=1)

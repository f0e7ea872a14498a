"""Measures and resampling of one curve."""

import math
from itertools import pairwise

import numpy as np

from ..base.arguments import Array


def curve_length(points: Array, closed: bool) -> float:
    """The length of the polygon through (n, 2) `points`."""
    return sum(math.dist(a, b) for a, b in pairwise(_path(points, closed).tolist()))


def curve_area(points: Array) -> float:
    """The signed area of the closed polygon through (n, 2) `points`, by the shoelace formula."""
    return sum(a[0] * b[1] - a[1] * b[0] for a, b in pairwise(_path(points, True).tolist())) / 2


def resample_curve(points: Array, closed: bool, count: int) -> Array:
    """`count` points evenly spaced along the polygon through (n, 2) `points`."""
    path = _path(points, closed)
    travelled = np.cumsum([0, *np.hypot(*np.diff(path, axis=0).T)])
    positions = np.linspace(0, travelled[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(positions, travelled, axis) for axis in path.T])


def _path(points: Array, closed: bool) -> Array:
    return np.concatenate([points, points[:1]]) if closed else points

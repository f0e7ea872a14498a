"""The affine scale space, as equal erosions of evenly resampled curves."""

import math
from itertools import pairwise

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from .curves import curve_area, curve_length, resample_curve

Point = complex


def affine_smooth(curves: Curves, scale: float, steps: int = 8, spacing: float = 0.25) -> Curves:
    """Smooth each curve by `steps` erosions, with vertices `spacing` times `scale` apart.

    The error falls with more steps, so long as ``steps * spacing**2`` falls too.
    """
    area = math.sqrt(1.5) * scale**2 / steps**1.5
    smoothed = []
    for points, closed in zip(curves, curves.closed, strict=True):
        for _ in range(steps):
            if len(points) >= 3:
                count = 3 + int(curve_length(points, closed) / (spacing * scale))
                points = _erode(resample_curve(points, closed, count), closed, area)
        smoothed.append(points[:0] if closed and len(points) < 3 else points)
    return Curves.from_list(smoothed, curves.closed)


def _erode(points: Array, closed: bool, area: float) -> Array:
    """Replace each convex arc by the midpoints of the chords that cut off `area`."""
    path = [complex(x, y) for x, y in points.tolist()]
    cuts = _inflections(path, closed)
    if closed and not cuts:
        alive = abs(curve_area(points)) > 2 * area
        eroded = _midpoints(path + path, area)[: len(path)] if alive else []
    elif closed:
        eroded = _erode_arcs(path + path, [*cuts, cuts[0] + len(path)], area)
    else:
        path = [path[0], *path, path[-1]]  # so that each end is the middle of an edge
        eroded = _erode_arcs(path, [1, *(i + 1 for i in cuts), len(path) - 1], area) + path[-1:]
    return np.array(eroded, complex).view(float).reshape(-1, 2)


def _inflections(path: list[Point], closed: bool) -> list[int]:
    """The vertices that follow an inflection. Turns that rounding could explain do not count."""
    count, rounding = len(path), 1e-12 * max(map(abs, path))
    turns = []
    for i in range(count) if closed else range(1, count - 1):
        before, after = path[i - 1], path[(i + 1) % count]
        turn = _area(before, path[i], after)
        if abs(turn) > rounding * abs(after - before):
            turns.append((i, turn > 0))
    if closed and turns:
        turns.append((turns[0][0] + count, turns[0][1]))
    changes = [(i, j) for (i, side), (j, next_side) in pairwise(turns) if side != next_side]
    return sorted((i + j + 1) // 2 % count for i, j in changes)


def _erode_arcs(path: list[Point], cuts: list[int], area: float) -> list[Point]:
    eroded = []
    for start, stop in pairwise(cuts):
        first, last = (path[start - 1] + path[start]) / 2, (path[stop - 1] + path[stop]) / 2
        eroded += [first, *_midpoints([first, *path[start:stop], last], area)]
    return eroded


def _midpoints(arc: list[Point], area: float) -> list[Point]:
    """For each vertex, the middle of the chord from it that cuts off `area`, while there is one."""
    midpoints = []
    for i, start in enumerate(arc):
        missing = area
        for j in range(i + 1, len(arc) - 1):
            gain = abs(_area(start, arc[j], arc[j + 1]))
            if gain >= missing:
                midpoints.append((start + arc[j] + (arc[j + 1] - arc[j]) * missing / gain) / 2)
                break
            missing -= gain
        else:
            break
    return midpoints


def _area(a: Point, b: Point, c: Point) -> float:
    return ((b - a).conjugate() * (c - a)).imag / 2

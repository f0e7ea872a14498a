"""Hausdorff distances, shape contexts and nearest neighbours, as their definitions."""

import math
from itertools import combinations

import numpy as np

from ..base.arguments import Array


def directed_hausdorff(a: Array, b: Array, percentile: float = 100, mean: bool = False) -> float:
    """A percentile, or the mean, of the distances from each point of `a` to its nearest in `b`."""
    targets = b.tolist()
    distances = [min(math.dist(point, target) for target in targets) for point in a.tolist()]
    return float(np.mean(distances) if mean else np.percentile(distances, percentile))


def hausdorff(a: Array, b: Array, percentile: float = 100, mean: bool = False) -> float:
    """The larger of the two directed distances."""
    return max(directed_hausdorff(*pair, percentile, mean) for pair in ((a, b), (b, a)))


def shape_context(
    points: Array,
    about: Array | None = None,
    *,
    rings: int = 5,
    sectors: int = 12,
    inner: float = 1 / 8,
    outer: float = 2,
    scale: float | None = None,
    binning: str = "hard",
    orientation: Array | None = None,
) -> Array:
    """The log-polar histogram of one set of `points` about each reference."""
    vertices, centres = points.tolist(), (points if about is None else about).tolist()
    scale = scale or float(np.mean([math.dist(*pair) for pair in combinations(vertices, 2)]))
    counts = np.zeros((len(centres), rings, sectors))
    for row, (x0, y0) in enumerate(centres):
        heading = 0 if orientation is None else orientation[row]
        for x, y in vertices:
            radius = math.hypot(x - x0, y - y0) / scale
            if not 0 < radius <= outer:
                continue
            # Ring i ends where `ring` is i, and sector j starts where `sector` is j.
            ring = math.log(radius / inner) / math.log(outer / inner) * (rings - 1)
            sector = (math.atan2(y - y0, x - x0) - heading) / math.tau * sectors
            if binning == "hard":
                counts[row, max(math.ceil(ring), 0), math.floor(sector) % sectors] += 1
                continue
            for i, ring_share in _shares(min(max(ring + 0.5, 0), rings - 1)):
                for j, sector_share in _shares(sector - 0.5):
                    counts[row, min(i, rings - 1), j % sectors] += ring_share * sector_share
    return counts.reshape(len(centres), -1)


def _shares(position: float) -> list[tuple[int, float]]:
    """The two integers around a position, and their weights in linear interpolation."""
    below = math.floor(position)
    return [(below, below + 1 - position), (below + 1, position - below)]


def chi2_matrix(a: Array, b: Array) -> Array:
    """The chi-squared costs between histograms, each divided by its sum."""
    rows, columns = ([(row / (row.sum() or 1)).tolist() for row in side] for side in (a, b))

    def cost(g: list[float], h: list[float]) -> float:
        return sum((u - v) ** 2 / (u + v) for u, v in zip(g, h, strict=True) if u + v) / 2

    return np.array([[cost(g, h) for h in columns] for g in rows])


def nearest(queries: Array, database: Array, k: int = 1) -> tuple[Array, Array]:
    """The distances to each query's `k` nearest rows, and their indices."""
    rows = database.tolist()

    def ranked(query: list[float]) -> list[tuple[float, int]]:
        return sorted((math.dist(query, row), index) for index, row in enumerate(rows))

    found = np.array([ranked(query)[:k] for query in queries.tolist()])
    return found[..., 0], found[..., 1].astype(np.int64)

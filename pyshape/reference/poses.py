"""The fit and the a contrario test of an affine pose, on one level of each image."""

import math

import numpy as np

from ..base.arguments import Array

TOLERANCES = (0.25, 0.5, 1, 2)
SURROUNDINGS, LONGEST_PERIOD = 20, 48


def place_landmarks(landmarks: Array, affine: Array) -> tuple[Array, Array, Array]:
    """The scene's points, normals and weights for rows of x, y, a normal and a straight length."""
    linear = affine[:2, :2]
    tangents = landmarks[:, [3, 2]] * [-1, 1] @ linear.T
    along = np.hypot(*tangents.T)
    across = abs(np.linalg.det(linear)) / along
    normals = landmarks[:, 2:4] @ np.linalg.inv(linear)
    apart = np.sqrt(4 * np.maximum(landmarks[:, 4] * along / np.sqrt(across), 4))
    weights = np.minimum(0.8 * 4 * along * np.minimum(across, 1) / apart, 1)
    points = landmarks[:, :2] @ linear.T + affine[:2, 2]
    return points, normals / np.hypot(*normals.T)[:, None], weights


def probe(point: Array, normal: Array, edges: Array) -> tuple[Array, Array]:
    """The distances along a normal to the edges of its direction, and which face the same way.

    `edges` has rows of a pixel's x and y, its edge's normal, and the edge's offset along that.
    """
    lane = 1 if abs(normal[0]) >= abs(normal[1]) else 0
    edges = edges[edges[:, lane] == math.floor(point[lane] + 0.5)]
    edges = edges[abs(edges[:, 2:4] @ normal) > 0.94]
    cosines = edges[:, 2:4] @ normal
    distances = (((edges[:, :2] - point) * edges[:, 2:4]).sum(axis=1) + edges[:, 4]) / cosines
    near = abs(distances) <= LONGEST_PERIOD
    return distances[near], cosines[near] > 0


def fit_affine(landmarks: Array, edges: Array, affine: Array) -> Array:
    """The least-squares affine pose near a given one, from landmarks within 1 pixel of an edge."""
    for _ in range(5):
        slopes, gaps = [], []
        points, normals, _ = place_landmarks(landmarks, affine)
        for landmark, point, normal in zip(landmarks, points, normals, strict=True):
            distance = min(probe(point, normal, edges)[0], key=abs, default=math.inf)
            if abs(distance) < 1:
                slopes.append(np.outer(normal, [*landmark[:2], 1]).ravel())
                gaps.append(distance)
        step = np.linalg.lstsq(np.array(slopes), np.array(gaps), rcond=None)[0]
        affine = affine + np.r_[step, 0, 0, 0].reshape(3, 3)
    return affine


def log10_chance(landmarks: Array, edges: Array, affine: Array, freedom: int) -> float:
    """The bound on the chance of a pose's hits that docs/verification.md derives."""
    points, normals, weights = place_landmarks(landmarks, affine)
    nearest, density = np.empty((2, 3, len(points)))  # for each polarity: opposite, same, either
    offsets = np.r_[1 - LONGEST_PERIOD : -3, 4 : LONGEST_PERIOD + 1][:, None]
    echoes = np.zeros((3, len(offsets)))
    for i, (point, normal) in enumerate(zip(points, normals, strict=True)):
        distances, same = probe(point, normal, edges)
        for polarity, met in enumerate([distances[~same], distances[same], distances]):
            nearest[polarity, i] = abs(met).min(initial=math.inf)
            density[polarity, i] = max((abs(met) <= SURROUNDINGS).sum(), 1) / SURROUNDINGS
            echoes[polarity] += weights[i] * ((met >= offsets - 1) & (met < offsets + 1)).sum(
                axis=1
            )

    seen = np.average(nearest[2] <= 1, weights=weights)
    in_step = (4 * (echoes.max(axis=1) / weights.sum() - 0.13)).clip(
        max=min(0.6, 2 * (0.95 - seen))
    )

    def best_tail(weights: Array, freedom: int) -> float:
        tails = [
            _log10_tail(
                weights,
                nearest[polarity] <= tolerance,
                density[polarity] * tolerance,
                in_step[polarity],
                freedom,
            )
            for polarity in range(3)
            for tolerance in TOLERANCES
        ]
        return min(0, min(tails) + math.log10(len(tails)))

    octant = np.arctan2(normals[:, 1], normals[:, 0]) // (math.pi / 8) % 8
    excess = weights * ((nearest[2] <= 1) - density[2])
    main = max(((octant - first) % 8 < 2 for first in range(8)), key=lambda w: excess[w].sum())
    return max(best_tail(weights, freedom), 2 * best_tail(weights * ~main, 0) - 4)


def _log10_tail(weights: Array, hit: Array, chances: Array, least: float, freedom: int) -> float:
    n = weights.sum() - freedom
    k = weights[hit].sum() - freedom - weights[~hit].sum() / 4
    p = max(np.average(chances, weights=weights), least)
    if k <= max(n * p, 0):
        return 0
    misses = (n - k) * math.log10((n - k) / (n - n * p)) if n - k > 1e-9 else 0
    return -k * math.log10(k / (n * p)) - misses

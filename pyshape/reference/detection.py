"""The detector's kernels: edge linking, verification, overlap removal and edge grids."""

import itertools
import math

import numpy as np

from ..base.arguments import Array

Pixel = tuple[int, int]
AROUND = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


def link_edges(thin: Array) -> list[tuple[list[Pixel], bool]]:
    """The (x, y) pixels of each chain, and whether it is closed, in a mask that is already thin."""
    pixels = {(int(x), int(y)) for y, x in np.argwhere(thin)}
    pixels = {pixel for pixel in pixels if len(_neighbours(pixel, pixels)) <= 2}
    runs = [run for run in _runs(pixels) if len(run[0]) >= 3]
    # Each piece is here in both directions, and the end of one way is the start of the other.
    ways = [way for run, closed in runs if not closed for way in (run, run[::-1])]
    partner: dict[int, int] = {}
    pairs = itertools.combinations(range(len(ways)), 2)
    for cost, b, a in sorted((_link_cost(ways[a], ways[b]), b, a) for a, b in pairs):
        if cost < 2 and a not in partner and b not in partner:
            partner[a], partner[b] = b, a
    chains, used = [run for run in runs if run[1]], set()
    for first in sorted(range(len(ways)), key=lambda end: end in partner):
        chain, end = [], first
        while end >= 0 and end // 2 not in used:
            used.add(end // 2)
            chain += ways[end]
            end = partner.get(end ^ 1, -1)
        chains += [(chain, first in partner)] if chain else []
    return chains


def _neighbours(pixel: Pixel, pixels: set[Pixel]) -> list[Pixel]:
    return [near for dx, dy in AROUND if (near := (pixel[0] + dx, pixel[1] + dy)) in pixels]


def _runs(pixels: set[Pixel]) -> list[tuple[list[Pixel], bool]]:
    runs, left = [], set(pixels)
    for start in sorted(pixels, key=lambda p: (len(_neighbours(p, pixels)) == 2, p[1], p[0])):
        run, ahead = [], [start] if start in left else []
        while ahead:
            run.append(ahead[0])
            left.remove(ahead[0])
            ahead = _neighbours(ahead[0], left)
        runs.append((run, len(_neighbours(start, pixels)) == 2))
    return runs


def _link_cost(a: list[Pixel], b: list[Pixel]) -> float:
    """The turning and the gap between the starts of two pieces, in steps of 1/128."""
    if (gap := math.dist(a[0], b[0])) > 10:
        return math.inf

    def direction(start: Pixel, end: Pixel) -> Array:
        return np.subtract(end, start) / math.dist(start, end)

    heading_a, heading_b = (direction(way[min(8, len(way) - 1)], way[0]) for way in (a, b))
    across = direction(*(way[min(2, (len(way) - 2) // 2)] for way in (a, b)))
    turning = math.dist(heading_a, across) + math.dist(heading_b, -across)
    return int((turning + 0.1 * gap) * 128) / 128


def match_in_box(
    model_descriptors: Array,
    model_positions: Array,
    descriptors: Array,
    places: Array,
    extents: Array,
    penalties: Array,
    box: Array,
) -> Array:
    """Equation 4's terms: each model fragment's squared distance to its nearest in the box."""
    corner, sides = box[:2], box[2:] - box[:2]
    low, high = corner - 0.06 * sides, corner + 1.06 * sides
    inside = ((extents[:, :2] >= low) & (extents[:, 2:] <= high)).all(axis=1)
    positions = np.c_[(places[:, :2] - corner) / sides, places[:, 2] - np.log(sides.prod()) / 2]
    weights = [2.5, 2.5, 0.7]
    found = np.c_[descriptors, positions * weights][inside]
    return np.array(
        [
            (((found - wanted) ** 2).sum(axis=1) + penalties[inside]).min(initial=0.55)
            for wanted in np.c_[model_descriptors, model_positions * weights]
        ]
    )


def group_boxes(boxes: Array, overlap: float, inside: float) -> list[int]:
    """For each box, the first earlier leader that it coincides with, or else itself."""

    def coincide(a: Array, b: Array) -> bool:
        shared = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
        areas = (a[2:] - a[:2]).prod(), (b[2:] - b[:2]).prod()
        return shared > overlap * (sum(areas) - shared) or shared > inside * min(areas)

    leaders: list[int] = []
    for i, box in enumerate(boxes):
        leaders.append(next((j for j in sorted(set(leaders)) if coincide(box, boxes[j])), i))
    return leaders


def edge_grid(pixels: Array, box: Array) -> Array:
    """10 x 10 overlapping cells of 8 orientations, from (x, y, half turns, weight) edge pixels.

    A pixel's weight is spread evenly over the block of 2 x 2 that it lies in.
    """

    def cover(axis: int) -> Array:
        lines, blocks = np.linspace(box[axis], box[axis + 2], 12)[:, None], pixels[:, axis] // 2 * 2
        return (np.minimum(lines[2:], blocks + 2) - np.maximum(lines[:-2], blocks)).clip(0) / 2

    turns = abs((pixels[:, 2] * 8 - np.arange(8)[:, None] + 4) % 8 - 4)
    cells = np.einsum("in,jn,kn->ijk", cover(1), cover(0), (1 - turns).clip(0) * pixels[:, 3])
    lengths = np.linalg.norm(cells, axis=2, keepdims=True)
    grid = np.divide(cells, lengths + 0.3 * lengths.mean(), out=0 * cells, where=lengths > 0.02)
    return grid.ravel() / (np.linalg.norm(grid) or 1)

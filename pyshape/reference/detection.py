"""The detector's kernels: edge linking, verification, overlap removal and edge grids."""

import itertools
import math

import numpy as np

from ..base.arguments import Array

Pixel = tuple[int, int]
Chain = tuple[list[Pixel], bool]  # its (x, y) pixels, and whether it is closed

# The product's code gives the reasons for these values.
SHORTEST_RUN, WIDEST_GAP, TANGENT_SPAN, TIP_POINTS = 3, 10, 8, 2  # pixels
COST_PER_PIXEL, HIGHEST_COST, COST_STEP = 0.1, 2, 1 / 128
BOX_MARGIN, POSITION_WEIGHTS, UNMATCHED = 0.06, [2.5, 2.5, 0.7], 0.55
CELLS, ORIENTATIONS, MEAN_SHARE, FAINTEST_CELL = 10, 8, 0.3, 0.02
AROUND = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


def link_edges(thin: Array) -> list[Chain]:
    """The chains in a mask that is already thin: its unbranched runs, joined end to end."""
    pixels = {(int(x), int(y)) for y, x in np.argwhere(thin)}
    unbranched = {pixel for pixel in pixels if len(_neighbours(pixel, pixels)) <= 2}
    runs = [(run, closed) for run, closed in _runs(unbranched) if len(run) >= SHORTEST_RUN]
    loops = [(run, closed) for run, closed in runs if closed]
    # Ways 2i and 2i + 1 are one open run in its two directions.
    ways = [way for run, closed in runs if not closed for way in (run, run[::-1])]
    return loops + _join(ways, _partners(ways))


def _neighbours(pixel: Pixel, pixels: set[Pixel]) -> list[Pixel]:
    return [near for dx, dy in AROUND if (near := (pixel[0] + dx, pixel[1] + dy)) in pixels]


def _runs(pixels: set[Pixel]) -> list[Chain]:
    """Paths from their first end in reading order, and then loops from their first pixel."""

    def is_inner(pixel: Pixel) -> bool:
        return len(_neighbours(pixel, pixels)) == 2

    runs, left = [], set(pixels)
    for start in sorted(pixels, key=lambda pixel: (is_inner(pixel), pixel[1], pixel[0])):
        if start in left:
            run = [start]
            left.remove(start)
            while ahead := _neighbours(run[-1], left):
                run.append(ahead[0])
                left.remove(ahead[0])
            runs.append((run, is_inner(start)))
    return runs


def _partners(ways: list[list[Pixel]]) -> dict[int, int]:
    """Which ways are linked at their starts: the cheapest pairs first, and each way once."""
    partner: dict[int, int] = {}
    pairs = itertools.combinations(range(len(ways)), 2)
    for cost, b, a in sorted((_link_cost(ways[a], ways[b]), b, a) for a, b in pairs):
        if cost < HIGHEST_COST and a not in partner and b not in partner:
            partner[a], partner[b] = b, a
    return partner


def _link_cost(a: list[Pixel], b: list[Pixel]) -> float:
    """The turning and the gap between the starts of two ways, rounded down to a `COST_STEP`."""
    if (gap := math.dist(a[0], b[0])) > WIDEST_GAP:
        return math.inf

    def direction(start: Pixel, end: Pixel) -> Array:
        return np.subtract(end, start) / math.dist(start, end)

    def heading(way: list[Pixel]) -> Array:
        return direction(way[min(TANGENT_SPAN, len(way) - 1)], way[0])

    def anchor(way: list[Pixel]) -> Pixel:
        return way[min(TIP_POINTS, (len(way) - 2) // 2)]

    across = direction(anchor(a), anchor(b))
    turning = math.dist(heading(a), across) + math.dist(heading(b), -across)
    return (turning + COST_PER_PIXEL * gap) // COST_STEP * COST_STEP


def _join(ways: list[list[Pixel]], partner: dict[int, int]) -> list[Chain]:
    """Open chains from their free starts. The ways that then remain form closed ones."""
    chains, used = [], set()
    for first in sorted(range(len(ways)), key=lambda way: way in partner):
        chain: list[Pixel] = []
        way: int | None = first
        while way is not None and way not in used:
            reverse = way ^ 1  # starts where this way ends
            used |= {way, reverse}
            chain += ways[way]
            way = partner.get(reverse)
        if chain:
            chains.append((chain, first in partner))
    return chains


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
    low, high = corner - BOX_MARGIN * sides, corner + (1 + BOX_MARGIN) * sides
    inside = ((extents[:, :2] >= low) & (extents[:, 2:] <= high)).all(axis=1)
    positions = np.c_[(places[:, :2] - corner) / sides, places[:, 2] - np.log(sides.prod()) / 2]
    found = np.c_[descriptors, positions * POSITION_WEIGHTS][inside]
    wanted = np.c_[model_descriptors, model_positions * POSITION_WEIGHTS]
    costs = (((found - one) ** 2).sum(axis=1) + penalties[inside] for one in wanted)
    return np.array([row.min(initial=UNMATCHED) for row in costs])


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
    """Overlapping cells of oriented strength, from (x, y, half turns, weight) edge pixels."""
    x, y, half_turns, weights = pixels.T
    across, down = _cell_shares(x, box[0], box[2]), _cell_shares(y, box[1], box[3])
    offsets = (half_turns * ORIENTATIONS - np.arange(ORIENTATIONS)[:, None]) % ORIENTATIONS
    turn_shares = (1 - np.minimum(offsets, ORIENTATIONS - offsets)).clip(0)
    cells = np.einsum("in,jn,kn->ijk", down, across, turn_shares * weights)
    norms = np.linalg.norm(cells, axis=2, keepdims=True)
    damped = norms + MEAN_SHARE * norms.mean()
    grid = np.divide(cells, damped, out=np.zeros_like(cells), where=norms > FAINTEST_CELL)
    return grid.ravel() / (np.linalg.norm(grid) or 1)


def _cell_shares(places: Array, start: float, end: float) -> Array:
    """(cells, pixels) along one axis. A pixel is spread over the block of two that it lies in."""
    lines, blocks = np.linspace(start, end, CELLS + 2)[:, None], places // 2 * 2
    return (np.minimum(lines[2:], blocks + 2) - np.maximum(lines[:-2], blocks)).clip(0) / 2

"""Level lines, their inclusion tree and the meaningful boundaries, for small grey images."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array
from ..base.curves import Curves
from ..matching.lines.boundaries import Boundaries
from ..matching.lines.tracing import LevelLineTree

Pixel = tuple[int, int]  # (x, y)
Edge = tuple[Pixel, Pixel]  # a bright pixel and its dark neighbour


class _Line(NamedTuple):
    level: float
    edges: list[Edge]
    cells: list[Pixel]  # by their top left corners
    closed: bool


def level_lines(image: ArrayLike, levels: ArrayLike) -> Curves:
    """The level lines by marching squares, one level after the other.

    Parameters
    ----------
    image : (h, w) array
    levels : (k,) array

    Returns
    -------
    Curves
        As from `pyshape.level_lines`, but for their order within a level.
    """
    pixels = np.asarray(image, float)
    return _curves(pixels, _all_lines(pixels, levels))


def level_line_tree(image: ArrayLike, levels: ArrayLike) -> LevelLineTree:
    """The inclusion tree, by comparing the sets of pixels inside the lines.

    Parameters
    ----------
    image : (h, w) array
    levels : (k,) array

    Returns
    -------
    LevelLineTree
    """
    pixels = np.asarray(image, float)
    lines = _all_lines(pixels, levels)
    level = np.array([line.level for line in lines])
    return LevelLineTree(_curves(pixels, lines), level, *_nest(pixels, lines))


def rate_boundaries(
    image: ArrayLike,
    levels: ArrayLike,
    value_range: float,
    eps: float = 1.0,
    maximal: bool = True,
    max_overlap: float = 1.0,
) -> Boundaries:
    """The meaningful boundaries, from the NFA of every line.

    Parameters
    ----------
    image : (h, w) array
    levels : (k,) array
    value_range : float
        The width of the image's robust range, to which contrasts are relative.
    eps, maximal, max_overlap
        As for `pyshape.meaningful_boundaries`.

    Returns
    -------
    Boundaries
    """
    pixels = np.asarray(image, float)
    lines = _all_lines(pixels, levels)
    contrast = _contrast(pixels / value_range, strong_twist=math.inf)
    counted = min(contrast.size, 2.5 * np.count_nonzero(contrast == 0))
    if counted > np.count_nonzero(contrast):  # a drawing
        contrast = _contrast(pixels / value_range, strong_twist=0.2)
    counted = max(counted, int(np.count_nonzero(contrast)))
    rated = []
    for line, length in zip(lines, _curves(pixels, lines).lengths(), strict=True):
        weakest = min(contrast[y, x] for x, y in line.cells)
        share = np.count_nonzero(contrast >= weakest) / counted if weakest else 1
        log10_nfa = math.log10(len(lines)) + round(length * 256) / 256 / 2 * math.log10(share)
        if log10_nfa < math.log10(eps):
            rated.append((log10_nfa, line))
    if maximal:
        rated = _best_of_sections(pixels, rated)
    rated = list(_without_duplicates(sorted(rated), max_overlap))
    return Boundaries(
        _curves(pixels, [line for _, line in rated]),
        np.array([line.level for _, line in rated]),
        np.array([log10_nfa for log10_nfa, _ in rated]),
    )


def _all_lines(pixels: Array, levels: ArrayLike) -> list[_Line]:
    return [line for level in np.unique(levels).tolist() for line in _lines_at(pixels, level)]


def _lines_at(pixels: Array, level: float) -> Iterator[_Line]:
    onward = {entry: (exit, cell) for entry, exit, cell in _segments(pixels - level)}
    from_border = onward.keys() - {exit for exit, _ in onward.values()}
    for start in [*sorted(from_border), *sorted(onward, key=lambda edge: _in_row_first(*edge))]:
        edges, cells = [start], []
        while edges[-1] in onward:
            exit, cell = onward.pop(edges[-1])
            edges.append(exit)
            cells.append(cell)
        if cells:
            closed = edges[-1] == start
            yield _Line(level, edges[: len(edges) - closed], cells, closed)


def _in_row_first(a: Pixel, b: Pixel) -> tuple[bool, Pixel]:
    return a[1] != b[1], min(a, b)[::-1]


def _segments(above: Array) -> Iterator[tuple[Edge, Edge, Pixel]]:
    """Going clockwise round a cell, the zero line enters where it gets dark."""
    bright = above > 0
    count = bright[:-1, :-1].astype(int) + bright[:-1, 1:] + bright[1:, :-1] + bright[1:, 1:]
    for y, x in np.argwhere(count % 4).tolist():
        corners = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
        a, b, d, c = values = [above[row, column] for column, row in corners]
        crossed = [i for i in range(4) if (values[i - 1] > 0) != (values[i] > 0)]
        bright_joins = len(crossed) == 4 and (a * d - b * c) / (a + d - b - c) > 0
        for place, i in enumerate(crossed):
            if values[i - 1] > 0:
                j = crossed[(place + 1) % 4 if bright_joins else place - 1]
                yield (corners[i - 1], corners[i]), (corners[j], corners[j - 1]), (x, y)


def _curves(pixels: Array, lines: list[_Line]) -> Curves:
    def points(line: _Line) -> Array:
        bright, dark = np.array(line.edges).swapaxes(0, 1)
        high, low = pixels[bright[:, 1], bright[:, 0]], pixels[dark[:, 1], dark[:, 0]]
        return dark + ((line.level - low) / (high - low))[:, None] * (bright - dark)

    return Curves.from_list(map(points, lines), [line.closed for line in lines])


def _inside(pixels: Array, line: _Line) -> Array:
    """The side changes at each crossing, down the first column and then along each row."""
    changes = np.zeros(pixels.shape, int)
    for edge in line.edges:
        (left, _), (x, y) = sorted(edge)
        changes[y, x] += left < x or x == 0
    changes[:, 0] = changes[:, 0].cumsum()
    away = changes.cumsum(axis=1) % 2 == 1  # from the top left pixel
    return away if line.closed or 2 * away.sum() <= away.size else ~away


def _nest(pixels: Array, lines: list[_Line]) -> tuple[Array, Array]:
    """Paint the insides, largest first: a line's parent is what it paints over."""
    insides = [_inside(pixels, line) for line in lines]
    bright = [inside[line.edges[0][0][::-1]] for line, inside in zip(lines, insides, strict=True)]
    polarity = np.where(bright, 1, -1)
    parent, painted = np.full(len(lines), -1), np.full(pixels.shape, -1)
    for i in sorted(
        range(len(lines)), key=lambda i: (-insides[i].sum(), polarity[i] * lines[i].level)
    ):
        parent[i] = painted[insides[i]][0]
        painted[insides[i]] = i
    return parent, polarity


def _contrast(pixels: Array, strong_twist: float) -> Array:
    """Each cell's squared contrast, rounded down to 6 bits; 0 if it is flat."""
    pixels = pixels * math.pi / 3
    a, b, c, d = pixels[:-1, :-1], pixels[:-1, 1:], pixels[1:, :-1], pixels[1:, 1:]
    squared = ((b + d - a - c) / 2) ** 2 + ((c + d - a - b) / 2) ** 2
    twist = abs(a + d - b - c) / 2
    fraction, exponent = np.frexp(
        np.maximum(squared, (twist > strong_twist) * twist**2).clip(0, 255)
    )
    rounded = np.ldexp(np.floor(fraction * 64) / 64, exponent)
    return np.where(rounded > 2.0**-24, rounded, 0)


def _best_of_sections(pixels: Array, rated: list[tuple[float, _Line]]) -> list[tuple[float, _Line]]:
    parent, polarity = _nest(pixels, [line for _, line in rated])
    sections = defaultdict(list)
    for i, (log10_nfa, _) in enumerate(rated):
        top, depth = i, 0
        while (
            parent[top] >= 0
            and polarity[parent[top]] == polarity[i]
            and np.count_nonzero((parent == parent[top]) & (polarity == polarity[i])) == 1
        ):
            top, depth = parent[top], depth + 1
        sections[top].append((log10_nfa, depth, i))
    return [rated[min(section)[2]] for section in sections.values()]


def _without_duplicates(
    rated: list[tuple[float, _Line]], max_overlap: float
) -> Iterator[tuple[float, _Line]]:
    covered: set[Edge] = set()
    for log10_nfa, line in rated:
        if np.mean([edge in covered for edge in line.edges]) <= max_overlap:
            yield log10_nfa, line
            covered |= {
                ((x + i, y + j), (u + i, v + j))
                for (x, y), (u, v) in line.edges
                for i in (-1, 0, 1)
                for j in (-1, 0, 1)
            }

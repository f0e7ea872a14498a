"""The level lines of an image's bilinear interpolant, and their inclusion tree."""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from ..._native.level_lines import CLOSED_LINE, LevelGrid
from ...base.arguments import Array
from ...base.blocks import strips
from ...base.curves import Curves
from ...base.images import ImageLike
from ...base.parallel import parallel_map, worker_count
from ...base.ranges import robust_range
from .levels import LEVEL_COUNT, checked_levels, spread_levels, traceable_pixels

MAX_POINTS = 500_000_000  # 8 GB; all 255 levels of a 12-megapixel photo have about a fifth of that
# Each task scans the whole image, so there are few: one per worker, while it stays within these.
MIN_TASK_POINTS = 50_000  # less is quicker than starting a thread
MAX_TASK_POINTS = 20_000_000  # a thread that Ctrl-C leaves behind ends soon


@overload
def level_lines(
    image: ImageLike, levels: ArrayLike, workers: int = 1, *, return_levels: Literal[False] = False
) -> Curves: ...
@overload
def level_lines(
    image: ImageLike, levels: ArrayLike, workers: int = 1, *, return_levels: Literal[True]
) -> tuple[Curves, Array]: ...
def level_lines(
    image: ImageLike, levels: ArrayLike, workers: int = 1, *, return_levels: bool = False
) -> Curves | tuple[Curves, Array]:
    """Trace the level lines of an image's bilinear interpolant.

    A line has a point wherever it passes between two neighbouring pixels. Its brighter side is on
    its right as the image is shown, so the outline of a bright blob has a positive area. Lines that
    reach the border are open. A pixel or saddle that equals the level counts as dark.

    Parameters
    ----------
    image : path, Pillow image or array
        Colour is reduced to its brightness.
    levels : float or (k,) array
        In the image's own units, in any order. A repeated level is traced once.
    workers : int
        The number of threads, or -1 for all cores. The result does not depend on it.
    return_levels : bool
        Whether to return each line's level too.

    Returns
    -------
    curves : Curves
        In (x, y), by rising level.
    levels : (len(curves),) float64 array
        Only with `return_levels`.

    Notes
    -----
    One pass serves all levels, in time linear in the pixels plus the points.
    """
    workers = worker_count(workers)
    pixels, unit = traceable_pixels(image)
    given, scaled = checked_levels(levels, unit)
    curves, line_counts = _trace(LevelGrid(pixels, scaled), workers)
    return (curves, given.repeat(line_counts)) if return_levels else curves


@dataclass(frozen=True, eq=False)
class LevelLineTree:
    """Level lines, and which one lies inside which.

    Attributes
    ----------
    curves : Curves
        The lines, as `level_lines` gives them.
    level : (n,) float64 array
        Each line's level, in the image's own units.
    parent : (n,) int64 array
        The index of the innermost line around each line, or -1 if there is none.
    polarity : (n,) int8 array
        +1 where the inside is the brighter side, and -1 where it is the darker.
    """

    curves: Curves
    level: Array
    parent: Array
    polarity: Array

    def __len__(self) -> int:
        return len(self.curves)


def level_line_tree(image: ImageLike, levels: ArrayLike | None = None) -> LevelLineTree:
    """Trace an image's level lines and nest them into their inclusion tree.

    The inside of an open line is its side with fewer pixels; of two equal sides, the one without
    the top left pixel. The negative image has the same tree with the opposite polarities, unless a
    level equals a pixel or a saddle.

    Parameters
    ----------
    image : path, Pillow image or array
        Colour is reduced to its brightness.
    levels : float or (k,) array, optional
        In the image's own units. By default, `default_levels`.

    Returns
    -------
    LevelLineTree

    Notes
    -----
    The time is linear in the pixels plus the points, but for a sort of the open lines' ends.
    """
    pixels, unit = traceable_pixels(image)
    if levels is None:
        levels = spread_levels(pixels, *robust_range(pixels), LEVEL_COUNT) * unit
    given, scaled = checked_levels(levels, unit)
    grid = LevelGrid(pixels, scaled)
    curves, line_counts = _trace(grid, workers=1)
    level, parent, bright = grid.nest_lines()
    traced = level.argsort(kind="stable")
    place = np.full(len(traced) + 1, -1)  # the spare entry keeps -1 as it is
    place[traced] = np.arange(len(traced))
    polarity = bright[traced].view(np.int8) * np.int8(2) - np.int8(1)
    return LevelLineTree(curves, given.repeat(line_counts), place[parent[traced]], polarity)


def _trace(grid: LevelGrid, workers: int) -> tuple[Curves, Array]:
    """The lines by rising level, and how many each level has."""
    starts = level_starts(grid)
    points, marks = np.empty((starts[-1], 2)), np.zeros(starts[-1], np.uint8)
    next_point = starts.copy()

    def store(task: tuple[int, int]) -> list[Array]:
        grid.store_lines(*task, points, marks, next_point)
        start, stop = starts[list(task)]
        own = marks[start:stop]
        return [start + run.start + np.flatnonzero(own[run] > 0) for run in strips(len(own), 1)]

    tasks = _share_levels(starts, workers)
    firsts = chain.from_iterable(parallel_map(store, tasks, workers))
    offsets = np.concatenate([*firsts, [len(points)]])
    curves = Curves.trusted(points, offsets, marks[offsets[:-1]] == CLOSED_LINE)
    return curves, np.diff(offsets.searchsorted(starts))


def level_starts(grid: LevelGrid) -> Array:
    """The number of points before each level's own, and last their total, which is checked."""
    starts = np.concatenate([[0], grid.point_counts().cumsum()])
    if starts[-1] > MAX_POINTS:
        raise ValueError(
            f"the level lines have {starts[-1]:,} points; the limit is {MAX_POINTS:,}, "
            "so ask for fewer levels"
        )
    return starts


def _share_levels(starts: Array, workers: int) -> list[tuple[int, int]]:
    """Ranges of levels with about as many points each."""
    total = int(starts[-1])
    count = min(workers * (1 + total // (workers * MAX_TASK_POINTS)), total // MIN_TASK_POINTS)
    if workers == 1 or count <= 1:
        return [(0, len(starts) - 1)]
    middles = (starts[:-1] + starts[1:]) / 2
    cuts = middles.searchsorted(np.linspace(0, total, count + 1))
    return list(pairwise(np.unique(cuts).tolist()))

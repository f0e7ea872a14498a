"""From planes of an image to gradients, edge points, landmarks and contrasted pieces of lines."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves


def split_colours(rgb: Array) -> Array:
    """Brightness, red against green, and yellow against blue, as (3, h, w)."""
    weights = [[0.299, 0.587, 0.114], [0.5, -0.5, 0], [0.25, 0.25, -0.5]]
    return np.moveaxis(rgb @ np.transpose(weights), 2, 0)


def range_of_runs(pixels: Array, run: int = 4) -> tuple[float, float]:
    """The darkest and the brightest value that `run` pixels of a row or a column all reach."""
    axes = [axis for axis in (0, 1) if pixels.shape[axis] >= run]
    runs = [np.lib.stride_tricks.sliding_window_view(pixels, run, axis) for axis in axes]
    low = min((float(windows.max(-1).min()) for windows in runs), default=np.inf)
    return low, max((float(windows.min(-1).max()) for windows in runs), default=-np.inf)


def blur(plane: Array) -> Array:
    """The binomial blur of 5 x 5 pixels, with the border repeated."""
    weights = np.array([1, 4, 6, 4, 1]) / 16
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(plane, 2, "edge"), (5, 5))
    return np.asarray(windows @ weights @ weights)


def halve(plane: Array) -> Array:
    """The mean of each whole 2 x 2 block."""
    height, width = len(plane) // 2, plane.shape[1] // 2
    return np.asarray(plane[: 2 * height, : 2 * width].reshape(height, 2, width, 2).mean((1, 3)))


def steepest_gradient(planes: list[Array]) -> Array:
    """The x part, y part and norm of the steepest plane's gradient; 0 on the border."""
    down, across = np.gradient(np.array(planes), axis=(1, 2))
    parts = np.array([across, down, np.sqrt(across**2 + down**2)])
    steepest = np.take_along_axis(parts, parts[2].argmax(axis=0)[None, None], 1)[:, 0]
    return np.pad(steepest[:, 1:-1, 1:-1], [(0, 0), (1, 1), (1, 1)])


def edge_points(gradient: Array, least: float) -> dict[tuple[int, int], tuple[float, ...]]:
    """For each pixel (x, y) where the norm peaks: the edge's normal, offset and strength."""
    found: dict[tuple[int, int], tuple[float, ...]] = {}
    norms = gradient[2]
    for y in range(2, norms.shape[0] - 2):
        for x in range(2, norms.shape[1] - 2):
            gx, gy, norm = gradient[:, y, x]
            dx, dy = (1, 0) if abs(gx) >= abs(gy) else (0, 1)
            rise, fall = norm - norms[y - dy, x - dx], norm - norms[y + dy, x + dx]
            if norm > least and rise > 0 and fall >= 0:
                offset = (rise - fall) / (2 * (rise + fall)) * (dx * gx + dy * gy) / norm
                found[x, y] = gx / norm, gy / norm, offset, min(16 * (norm / least) ** 0.5, 255)
    return found


def strongest_per_cell(pixels: Array, strengths: Array, side: int) -> dict[tuple[int, int], int]:
    """The greatest strength in each cell (column, row) that holds any of the (n, 2) pixels."""
    order = np.argsort(strengths)
    cells = (pixels[order] // side).tolist()
    return {(x, y): int(strength) for (x, y), strength in zip(cells, strengths[order], strict=True)}


def line_pieces(
    plane: Array, line: Array, closed: bool, contrast: float, shortest: int
) -> Iterator[tuple[Array, bool, float]]:
    """The well-contrasted runs of a level line: their points, closedness and mean score."""
    x, y = np.minimum(line.astype(int), np.array(plane.shape[::-1]) - 2).T
    diagonals = plane[y + 1, x + 1] - plane[y, x], plane[y, x + 1] - plane[y + 1, x]
    gradient = np.hypot(*diagonals).astype(float) / 2**0.5
    scores = (gradient - contrast) / (gradient + contrast)
    if closed:
        totals = np.cumsum([0, *scores, *scores])
        dips = np.flatnonzero(totals <= np.maximum.accumulate(totals) - 2)
        if not len(dips):
            if scores.sum() > 0 and len(line) >= shortest:
                yield line, True, scores.mean()
            return
        line, scores = np.roll(line, -dips[0], axis=0), np.roll(scores, -dips[0])
    totals_so_far = [0.0]
    for i, score in enumerate(scores, 1):
        totals_so_far.append(totals_so_far[-1] + score)
        if totals_so_far[-1] <= max(0, max(totals_so_far) - 2) or i == len(line):
            first, length = i + 1 - len(totals_so_far), int(np.argmax(totals_so_far))
            if length >= shortest:
                yield line[first : first + length], False, max(totals_so_far) / length
            totals_so_far = [0.0]


def distinct_curves(curves: Curves, order: Array, densities: Array) -> list[int]:
    """In the given order, the curves that neither repeat a kept one nor lie in a crowd of them."""
    kept: list[int] = []
    owners: dict[tuple[int, int], int] = {}
    crowds: Counter[tuple[int, int]] = Counter()
    for k in order.tolist():
        pixels = [(int(x + 0.5), int(y + 0.5)) for x, y in curves[k]]
        districts = [(int(x) // 64, int(y) // 64) for x, y in curves[k]]
        votes = Counter(owners[pixel] for pixel in pixels if pixel in owners)
        crowded = np.mean([crowds[district] for district in districts]) > densities[k] * 64**2
        if not crowded and max(votes.values(), default=0) <= 0.75 * len(pixels):
            kept.append(k)
            crowds.update(districts)
            near = (-1, 0, 1)
            owners |= {(x + dx, y + dy): k for x, y in pixels for dx in near for dy in near}
    return kept

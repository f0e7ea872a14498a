"""The range of values: one that a few faulty pixels do not stretch, and a unit for extreme ones."""

import math
from itertools import product

import numpy as np

from .._native.pixels import RUN, range_of_runs
from .arguments import Array
from .blocks import blocks, copied, extremes, parts

STRIP_PIXELS = 1 << 18  # searched at a time, so that the copies stay in the cache
HOT_GAP = 0.25  # of the robust range: the highlights of a photo leave smaller gaps among its values
HOT_SHARE = 1e-3  # of the pixels; more are a drawing in hairlines
SAMPLE_STEP = 16  # every 16th row is enough to show that most photos have no hot pixel


def robust_range(pixels: Array) -> tuple[float, float]:
    """The darkest and brightest values that a run of pixels reaches; failing that, any pixel."""
    low, high = _range_of_runs(pixels)
    return (low, high) if low < high else extremes(pixels)


def _range_of_runs(pixels: Array) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    rows, columns = max(RUN, STRIP_PIXELS // pixels[0].size), STRIP_PIXELS // RUN
    real = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
    for y, x in product(range(0, len(pixels), rows), range(0, pixels.shape[1], columns)):
        strip = pixels[y : y + rows + RUN - 1, x : x + columns + RUN - 1]
        found = range_of_runs(np.require(strip, real, ["C", "A"]))
        low, high = min(low, found[0]), max(high, found[1])
    return low, high


def without_hot_pixels(pixels: Array) -> tuple[Array, float, float]:
    """Grey or RGB pixels with the hot and dead ones mended, and their least and greatest value.

    Those are the few values that a wide gap parts from all others. Each becomes the median of its
    surroundings, in a copy. An image that has none is returned as it is.
    """
    least, greatest = extremes(pixels)
    for rows in (pixels[::SAMPLE_STEP], pixels):
        low, high = _range_of_runs(rows)
        gap = HOT_GAP * (high - low)
        if gap > 0 and low - gap <= least and greatest <= high + gap:
            return pixels, least, greatest
    if gap <= 0:
        return pixels, least, greatest
    low, high = _last_before_gap(pixels, low, -gap), _last_before_gap(pixels, high, gap)
    faulty = np.empty(pixels.shape, bool)
    for block in blocks(pixels.shape):
        faulty[block] = (pixels[block] < low) | (pixels[block] > high)
    if not 0 < np.count_nonzero(faulty) <= HOT_SHARE * pixels.size:
        return pixels, least, greatest
    mended, places = copied(pixels), np.unravel_index(np.flatnonzero(faulty), pixels.shape)
    mended[places] = _medians_around(pixels, places).clip(low, high)
    return mended, low, high


def _last_before_gap(pixels: Array, start: float, gap: float) -> float:
    """The farthest value that steps within `gap` lead to from `start`; a negative gap goes down."""
    sign, kept = math.copysign(1, gap), []
    for part in parts(pixels):
        beyond = np.unique(part[part > start if gap > 0 else part < start]).astype(float)
        with np.errstate(over="ignore"):
            cells = np.floor((beyond - start) / gap)
        # Within a cell no step is too long, so only its first and last values count.
        last = np.flatnonzero(cells[1:] != cells[:-1])
        kept += [beyond[:1], beyond[last], beyond[last + 1], beyond[-1:]]
    values = np.r_[np.sort(sign * np.concatenate([[start], *kept])), math.inf]
    return sign * float(values[np.argmax(values[1:] - abs(gap) > values[:-1])])


def _medians_around(pixels: Array, places: tuple[Array, ...]) -> Array:
    y, x, *channel = (index[:, None] for index in places)
    down, across = np.mgrid[-2:3, -2:3].reshape(2, -1)  # 5 x 5, so that it outvotes a cluster
    rows, columns = (y + down).clip(0, len(pixels) - 1), (x + across).clip(0, pixels.shape[1] - 1)
    return np.sort(pixels[rows, columns, *channel])[:, len(down) // 2]


def safe_unit(values: Array, safe_exponent: int) -> float:
    """1 if the largest magnitude is within 2**±safe_exponent; else a power of two near it."""
    exponent = math.frexp(max(values.max(initial=0), -values.min(initial=0)))[1]
    return 1.0 if abs(exponent) < safe_exponent else math.ldexp(0.5, exponent)

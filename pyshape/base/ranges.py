"""The range of values: one that a few faulty pixels do not stretch, and a unit for extreme ones."""

import math

import numpy as np

from .._native.ranges import RUN, range_of_runs
from .arguments import Array

STRIP_PIXELS = 1 << 18  # searched at a time, so that the copies stay in the cache
HOT_GAP = 0.25  # of the robust range: the highlights of a photo leave smaller gaps among its values
HOT_SHARE = 1e-3  # of the pixels; more are a drawing in hairlines
SAMPLE_STEP = 16  # every 16th row is enough to show that most photos have no hot pixel


def robust_range(pixels: Array) -> tuple[float, float]:
    """The darkest and brightest values that a run of pixels reaches; failing that, any pixel."""
    low, high = _range_of_runs(pixels)
    return (low, high) if low < high else (float(pixels.min()), float(pixels.max()))


def _range_of_runs(pixels: Array) -> tuple[float, float]:
    low, high = math.inf, -math.inf
    rows = max(RUN, STRIP_PIXELS // pixels[0].size)
    real = np.float32 if np.can_cast(pixels.dtype, np.float32) else np.float64
    for start in range(0, len(pixels), rows):
        strip = pixels[start : start + rows + RUN - 1]
        found = range_of_runs(np.require(strip, real, ["C", "A"]))
        low, high = min(low, found[0]), max(high, found[1])
    return low, high


def without_hot_pixels(pixels: Array) -> tuple[Array, float, float]:
    """Grey or RGB pixels with the hot and dead ones mended, and their least and greatest value.

    Those are the few values that a wide gap parts from all others. Each becomes the median of its
    surroundings, in a copy. An image that has none is returned as it is.
    """
    least, greatest = float(pixels.min()), float(pixels.max())
    for rows in (pixels[::SAMPLE_STEP], pixels):
        low, high = _range_of_runs(rows)
        gap = HOT_GAP * (high - low)
        if gap > 0 and low - gap <= least and greatest <= high + gap:
            return pixels, least, greatest
    if gap <= 0:
        return pixels, least, greatest
    low = -_last_before_gap(-np.unique(pixels[pixels < low]).astype(float)[::-1], -low, gap)
    high = _last_before_gap(np.unique(pixels[pixels > high]).astype(float), high, gap)
    faulty = (pixels < low) | (pixels > high)
    if not 0 < np.count_nonzero(faulty) <= HOT_SHARE * pixels.size:
        return pixels, least, greatest
    mended = pixels.copy()
    mended[faulty] = _medians_around(pixels, faulty).clip(low, high)
    return mended, low, high


def _last_before_gap(rising: Array, start: float, gap: float) -> float:
    values = np.r_[start, rising, math.inf]
    return float(values[np.argmax(values[1:] - gap > values[:-1])])


def _medians_around(pixels: Array, faulty: Array) -> Array:
    y, x, *channel = (index[:, None] for index in faulty.nonzero())
    down, across = np.mgrid[-2:3, -2:3].reshape(2, -1)  # 5 x 5, so that it outvotes a cluster
    rows, columns = (y + down).clip(0, len(pixels) - 1), (x + across).clip(0, pixels.shape[1] - 1)
    return np.sort(pixels[rows, columns, *channel])[:, len(down) // 2]


def safe_unit(values: Array, safe_exponent: int) -> float:
    """1 if the largest magnitude is within 2**±safe_exponent; else a power of two near it."""
    exponent = math.frexp(max(values.max(initial=0), -values.min(initial=0)))[1]
    return 1.0 if abs(exponent) < safe_exponent else math.ldexp(0.5, exponent)

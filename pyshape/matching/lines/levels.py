"""The pixels that are traced, and the levels that they are traced at."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._native.level_lines import MAX_LEVELS
from ...base.arguments import Array, positive_integer, real_array
from ...base.blocks import contiguous, parts
from ...base.images import ImageLike, grey, read_image
from ...base.ranges import robust_range, safe_unit

LEVEL_COUNT = 32  # finds about four fifths of the edges that 255 find, in a fifth of the time
# Irrational shares of a step, so that no level equals a pixel or saddle of quantised data. A tie
# would fall differently in the negative, or after a gain.
STRETCH = 1 + math.pi / 4000
NUDGE = math.e / 4000
SAMPLED_PIXELS = 251  # enough to show that a photo has more than two tones
FARTHEST_LEVEL = 1e300  # the span of all levels must be finite
SAFE_EXPONENT = 200  # within 2**±200, products of differences neither overflow nor vanish


def default_levels(image: ImageLike, count: int = LEVEL_COUNT) -> Array:
    """Return evenly spaced levels over an image's robust range of values.

    The range holds the values that four pixels in a row or a column reach together. So hot pixels
    do not stretch it, and a small logo on a large ground does. The levels follow a gain, an offset
    or a negation of the image.

    Parameters
    ----------
    image : path, Pillow image or array
    count : int
        The number of levels. An image of two tones gets only the middle one, since the others
        would repeat its lines, and a constant image gets none.

    Returns
    -------
    (count,) float64 array
        Rising, in the image's own units.
    """
    count = positive_integer("count", count)
    _check_level_count("count asks for", count)
    pixels, unit = traceable_pixels(image)
    return spread_levels(pixels, *robust_range(pixels), count) * unit


def traceable_pixels(image: ImageLike) -> tuple[Array, float]:
    """Contiguous uint8, float32 or float64 brightness, and its unit in the image's own values.

    The unit is 1 but for float64 images of extreme magnitude, where it is a power of two.
    """
    pixels = grey(read_image(image))
    if pixels.dtype in (np.uint8, np.bool_):
        return contiguous(pixels, np.uint8), 1.0
    if np.can_cast(pixels.dtype, np.float32):
        return contiguous(pixels, np.float32), 1.0
    if pixels.dtype != np.float64:
        pixels = real_array("image", pixels, np.float64)
    unit = safe_unit(pixels, SAFE_EXPONENT)
    return contiguous(pixels if unit == 1 else pixels / unit, np.float64), unit


def checked_levels(levels: ArrayLike, unit: float) -> tuple[Array, Array]:
    """A caller's distinct levels in rising order: as given, and in the unit of the pixels."""
    given = real_array("levels", levels, np.float64)
    if given.ndim > 1:
        raise ValueError(f"levels has shape {given.shape}; expected a number or a list of numbers")
    given = np.unique(given)
    _check_level_count("levels holds", len(given))
    with np.errstate(over="ignore"):  # a level that far out crosses nothing either way
        return given, (given / unit).clip(-FARTHEST_LEVEL, FARTHEST_LEVEL)


def _check_level_count(subject: str, count: int) -> None:
    if count > MAX_LEVELS:
        raise ValueError(f"{subject} {count:,} levels; the limit is {MAX_LEVELS:,}")


def spread_levels(pixels: Array, low: float, high: float, count: int) -> Array:
    if low == high:
        return np.empty(0)
    middle, step = (low + high) / 2, (high - low) / count
    levels = middle + (np.arange(count) - (count - 1) / 2) * step * STRETCH
    if count > 1 and not _any_between(pixels, levels[0], levels[-1]):
        levels, step = np.array([middle]), high - low
    if len(levels) % 2:
        # Toward the ground, so that ink pixels that touch at a corner are joined.
        bright = sum(np.count_nonzero(part > middle) for part in parts(pixels))
        levels += NUDGE * (step if 2 * bright > pixels.size else -step)
    return levels if (levels[1:] > levels[:-1]).all() else np.unique(levels)


def _any_between(pixels: Array, low: float, high: float) -> bool:
    sample = pixels.ravel()[:: pixels.size // SAMPLED_PIXELS + 1]
    return any(((part > low) & (part <= high)).any() for part in [sample, *parts(pixels)])

"""An image as blurred planes of brightness and colour, at sizes that halve."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._native import edge_points
from ..base.arguments import Array
from ..base.images import LUMA, opaque, unit_pixels

MOST_PIXELS = 3.2e6  # on the finest level: a 12-megapixel photo is halved once
ICON_SIDE = 128  # an image no larger is doubled first, or the blur would erase its details
LONGER_SIDE, SHORTER_SIDE = 24, 8  # a smaller level holds no usable shape
CHROMA_WEIGHT = 0.5  # colour is noisier and blurrier than brightness, so it leads only if it must
SAMPLED_SIDE = 200  # about its square of gradients give a level's statistics
FEWEST_SAMPLES = 16  # across a thin image, whose border rows have no gradient
PATTERN_RATIO = 6  # a median nearer than this to a strong gradient is a dense pattern, not noise
STRONG_RANK = 30  # among those: more than a few hot pixels make


@dataclass(frozen=True)
class Level:
    """One size of an image.

    Thresholds follow its `median` gradient, which noise or fine texture sets, and a `strong` one.
    So they do not depend on a gain or an offset.
    """

    planes: list[Array]
    gradient: Array  # x, y and norm, of the plane that is steepest at each pixel
    median: float
    strong: float
    pixel: float  # the size of its pixels, in those of the image


def to_image(pixel: float) -> Array:
    """The (3, 3) map from the coordinates of a level to those of its image."""
    shift = (pixel - 1) / 2
    return np.array([[pixel, 0, shift], [0, pixel, shift], [0, 0, 1]])


def pyramid(pixels: Array) -> Iterator[Level]:
    """Yield the levels of `read_image`'s pixels, finest first. A constant image has none."""
    planes, pixel = _finest_planes(opaque(pixels))
    while planes and min(planes[0].shape) >= SHORTER_SIDE:
        planes = [edge_points.blur(plane) for plane in planes]
        gradient = edge_points.gradient(planes)
        median, strong = _typical_norms(gradient[2])
        if strong == 0:
            return
        yield Level(planes, gradient, min(median, strong / PATTERN_RATIO), strong, pixel)
        if max(planes[0].shape) < 2 * LONGER_SIDE:
            return
        planes, pixel = [edge_points.halve(plane) for plane in planes], 2 * pixel


def _typical_norms(norms: Array) -> tuple[float, float]:
    """The median and a strong norm, from an even sample."""
    step = round(math.sqrt(norms.size) / SAMPLED_SIDE)
    down, across = (max(1, min(step, side // FEWEST_SAMPLES)) for side in norms.shape)
    sample = np.sort(norms[::down, ::across], axis=None)
    return float(sample[len(sample) // 2]), float(sample[-STRONG_RANK] or norms.max())


def _finest_planes(pixels: Array) -> tuple[list[Array], float]:
    height, width = pixels.shape[:2]
    if max(height, width) <= ICON_SIDE:
        doubled = (plane.repeat(2, 0).repeat(2, 1) for plane in _planes(unit_pixels(pixels)))
        return [edge_points.blur(plane) for plane in doubled], 0.5
    pixel = 2 ** max(0, math.ceil(math.log2(height * width / MOST_PIXELS) / 2))
    height, width = height // pixel, width // pixel
    if min(height, width) < SHORTER_SIDE:
        return [], pixel
    return _planes(unit_pixels(pixels[: height * pixel, : width * pixel], (height, width))), pixel


def _planes(pixels: Array) -> list[Array]:
    """Brightness, then red against green and yellow against blue where they vary."""
    if pixels.ndim == 2:
        return [pixels]
    brightness, *chroma = edge_points.split_colours(pixels, LUMA, CHROMA_WEIGHT)
    return [brightness, *(plane for plane in chroma if _varies(plane))]


def _varies(plane: Array) -> bool:
    return bool(plane[0, 0] != plane[-1, -1] or plane.min() < plane.max())

"""An image as blurred planes of brightness and colour, at sizes that halve."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._native import edge_points
from ..base.arguments import Array
from ..base.images import grey, opaque, unit_pixels

MOST_PIXELS = 3.2e6  # on the finest level: a 12-megapixel photo is halved once
SMALLEST_SIDE = 48  # a level whose longer side is shorter holds no usable shape
CHROMA_WEIGHT = 0.5  # colour is noisier and blurrier than brightness, so it leads only if it must
NOISE_FACTOR = 1.2  # of the median gradient, which noise or fine texture sets
FAINTEST = 0.015  # of a strong gradient, for images that have no noise
STRONG_RANK = 30  # among sampled gradients: more than a few hot pixels make


@dataclass(frozen=True)
class Level:
    """One size of an image. `pixel` is the size of its pixels in those of the image."""

    planes: list[Array]
    gradient: Array
    least_gradient: float
    pixel: float

    @property
    def to_image(self) -> Array:
        """The (2, 3) map from this level's coordinates to the image's."""
        return to_image(self.pixel)


def to_image(pixel: float) -> Array:
    return np.array([[pixel, 0, (pixel - 1) / 2], [0, pixel, (pixel - 1) / 2]])


def pyramid(pixels: Array) -> Iterator[Level]:
    """Yield the levels of `read_image`'s pixels, finest first."""
    pixels = opaque(pixels)
    height, width = pixels.shape[:2]
    pixel = 2 ** max(0, math.ceil(math.log2(height * width / MOST_PIXELS) / 2))
    height, width = height // pixel, width // pixel
    if min(height, width) == 0:
        return
    planes = _planes(unit_pixels(pixels[: height * pixel, : width * pixel], (height, width)))
    while True:
        planes = [edge_points.blur(plane) for plane in planes]
        gradient = edge_points.gradient(planes)
        yield Level(planes, gradient, _least_gradient(gradient[2]), pixel)
        height, width, pixel = height // 2, width // 2, pixel * 2
        if max(height, width) < SMALLEST_SIDE or min(height, width) < 8:
            return
        planes = [_halved(plane[: 2 * height, : 2 * width]) for plane in planes]


def _planes(pixels: Array) -> list[Array]:
    """Brightness, then red against green and yellow against blue where they vary."""
    if pixels.ndim == 2:
        return [pixels]
    red, green, blue = np.moveaxis(pixels, 2, 0)
    chroma = ((red - green) * CHROMA_WEIGHT, ((red + green) / 2 - blue) * CHROMA_WEIGHT)
    return [grey(pixels), *(plane for plane in chroma if plane.min() < plane.max())]


def _halved(plane: Array) -> Array:
    rows = plane[::2] + plane[1::2]
    return (rows[:, ::2] + rows[:, 1::2]) / 4


def _least_gradient(norms: Array) -> float:
    step = max(1, round(math.sqrt(norms.size) / 200))
    sample = np.sort(norms[::step, ::step], axis=None)
    strong = sample[-min(STRONG_RANK, len(sample))] or norms.max()
    return max(NOISE_FACTOR * float(sample[len(sample) // 2]), FAINTEST * float(strong), 1e-12)

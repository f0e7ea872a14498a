"""Images as a viewer shows them, from arrays, files and Pillow."""

import os
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, real_array

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = Union[ArrayLike, str, "os.PathLike[str]", "PIL.Image.Image"]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in Pillow and OpenCV


def read_image(image: ImageLike, name: str = "image") -> Array:
    """Return the pixels: (h, w) grey, or (h, w, c) as grey and alpha, RGB or RGBA."""
    import PIL.Image

    if isinstance(image, str | os.PathLike):
        with PIL.Image.open(image) as opened:
            image = np.asarray(opened)
    pixels = real_array(name, image)  # type: ignore[arg-type]
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] <= 4)) or not pixels.size:
        raise ValueError(f"{name} has shape {pixels.shape}; expected (h, w) or (h, w, 1 to 4)")
    return pixels


def opaque(pixels: Array) -> Array:
    """Grey or RGB pixels: any transparency is laid over a ground that contrasts with the ink."""
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3]


def grey(pixels: Array) -> Array:
    """(h, w) brightness in the image's own units. Grey pixels are returned as they are."""
    pixels = opaque(pixels)
    return pixels if pixels.ndim == 2 else pixels @ LUMA

"""Images as a viewer shows them, from arrays, files and Pillow; their brightness and their size."""

import math
import os
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from .._native.pixels import resample
from .arguments import Array, real_array
from .blocks import blocks, copied, extremes, strips
from .limits import MAX_PIXELS
from .ranges import without_hot_pixels

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = Union[ArrayLike, str, "os.PathLike[str]", "PIL.Image.Image"]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in Pillow and OpenCV
RESAMPLED_BLOCKS = 4  # at a time, which pays for making their weights
RIM_CONTRAST = 0.25  # the least step from a logo's rim to its ground, as a share of the range
RIM_STRAYS = 0.02  # the share of a rim that may be left-overs of an earlier background
RIM_SAMPLES = 1 << 20  # a longer rim is judged by an even sample


def read_image(image: ImageLike, name: str = "image") -> Array:
    """Return an image's pixels as a viewer shows them, at their full bit depth.

    Palettes and CMYK become RGB, and the EXIF orientation is applied. Of a file with several pages
    or frames, the first is read.

    Parameters
    ----------
    image : path, Pillow image or array
        A PNG, JPEG, TIFF, BMP, PNM, GIF, WebP, JPEG 2000 or AVIF file, or pixels of any real dtype.
    name : str
        What error messages call an image that is not a file.

    Returns
    -------
    array
        (h, w) for grey, or (h, w, c) for grey and alpha, RGB or RGBA. It may be read-only, or be
        the array that was given.

    Raises
    ------
    OSError
        If the file is missing, unreadable or a folder.
    ValueError
        If it is damaged or no image, has the wrong shape, holds NaN, or is above 160 megapixels.
    """
    pillow = sys.modules.get("PIL.Image")  # whoever holds a Pillow image has imported it
    pixels: Any = image
    if isinstance(image, str | os.PathLike):
        from .decoding import decode_file

        pixels, name = decode_file(image), os.fspath(image)
    elif isinstance(image, getattr(pillow, "Image", ())):
        from .decoding import decode_pillow

        pixels = decode_pillow(pixels, name)
    elif image is None or isinstance(image, bytes):
        raise TypeError(f"{name} is {image!r:.20}; expected an array, a path or a Pillow image")
    elif isinstance(image, list | tuple) and image and isinstance(image[0], str | os.PathLike):
        raise TypeError(f"{name} is a list of paths; expected one image")
    if not isinstance(pixels, np.ndarray):
        pixels = real_array(name, pixels)
    _check_shape(pixels.shape, name)
    return real_array(name, pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def is_image_shape(shape: tuple[int, ...]) -> bool:
    """Whether an array of this shape is one image, and not a stack of them."""
    return len(shape) == 2 or (len(shape) == 3 and shape[2] <= 4)


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape or not is_image_shape(shape):
        raise ValueError(f"{name} has shape {shape}; expected (h, w) or (h, w, 1 to 4)")
    if shape[0] * shape[1] > MAX_PIXELS:
        raise ValueError(f"{name} has {shape[1]} x {shape[0]} pixels; the limit is {MAX_PIXELS:,}")


def opaque(pixels: Array) -> Array:
    """Grey or RGB pixels: any transparency is laid over a ground that contrasts with the ink.

    The ground is white or black. Ink that comes close to both is faded away from the ground, so
    that the whole silhouette is one level line. Without transparency the result is a view.
    """
    if pixels.ndim == 2 or pixels.shape[2] == 3:
        return pixels
    ink, alpha = pixels[..., 0] if pixels.shape[2] == 2 else pixels[..., :3], pixels[..., -1]
    least, full = extremes(alpha)
    if 0 < least == full:
        return ink
    if pixels.dtype == bool:
        return opaque(pixels * np.uint8(255))
    return _over_ground(ink, alpha, full) if full > 0 else np.zeros(ink.shape, ink.dtype)


def _over_ground(ink: Array, alpha: Array, full: float) -> Array:
    black, white = (0.0, 255.0) if ink.dtype == np.uint8 else _scale_of_ink(ink, alpha, full)
    unit = 2 if max(white, -black) > 1 else 1  # differences of halves cannot overflow
    black, white, rim = black / unit, white / unit, _rim_brightness(ink, alpha, full)
    ground, far, gain = _choose_ground(rim.astype(float) / unit, black, white)
    result = np.empty(ink.shape, ink.dtype)
    for block in blocks(ink.shape):
        cover = alpha[block].clip(0).astype(np.result_type(ink, np.float32)) / full
        cover = cover if ink.ndim == 2 else cover[..., None]
        faded = ink[block].astype(cover.dtype) * (gain / unit) + far * (1 - gain)
        mixed = (ground + cover * (faded.clip(black, white) - ground)).clip(black, white) * unit
        result[block] = mixed if ink.dtype.kind == "f" else mixed.round()
    return result


def _scale_of_ink(ink: Array, alpha: Array, full: float) -> tuple[float, float]:
    """Black and white. Alpha tells the scale of ink that is all dark."""
    visible = (ink[block][alpha[block] > 0] for block in blocks(ink.shape))
    values = [0.0, full, *(value for part in visible if part.size for value in extremes(part))]
    return min(values), max(values)


def _rim_brightness(ink: Array, alpha: Array, full: float) -> Array:
    inside = np.empty(alpha.shape, bool)
    for block in blocks(alpha.shape):
        inside[block] = alpha[block] > full / 2
    rim = _rim(inside)
    step = 1 + np.count_nonzero(rim) // RIM_SAMPLES
    samples = [ink[block][rim[block]][::step].copy() for block in blocks(ink.shape)]
    return grey(np.concatenate(samples)[None])


def _rim(inside: Array) -> Array:
    """The pixels of a mask that touch its outside; all of them if it has no outside."""
    padded = np.pad(inside, 1, "edge")
    rim = inside & ~(padded[:-2, 1:-1] & padded[2:, 1:-1] & padded[1:-1, :-2] & padded[1:-1, 2:])
    return rim if rim.any() else inside


def _choose_ground(rim: Array, black: float, white: float) -> tuple[float, float, float]:
    """The ground's level, the opposite level, and the gain that fades the ink toward that one."""
    darkest, lightest = np.quantile(rim, [RIM_STRAYS, 1 - RIM_STRAYS]).tolist()
    ground, far, nearest = (
        (white, black, lightest) if white - lightest >= darkest - black else (black, white, darkest)
    )
    reach = (nearest - far) / (ground - far)
    return ground, far, (1 - RIM_CONTRAST) / max(reach, 1 - RIM_CONTRAST)


def grey(pixels: Array) -> Array:
    """(h, w) brightness in the image's own units. Grey pixels are returned as they are."""
    pixels = opaque(pixels)
    if pixels.ndim == 2:
        return pixels
    result = np.empty(pixels.shape[:2], np.result_type(pixels, np.float32))
    for block in blocks(pixels.shape):
        part = pixels[block]
        red, green, blue = (np.multiply(part[..., c], 0.5, dtype=result.dtype) for c in range(3))
        # In this form, grey that was saved as RGB keeps its exact values; halves cannot overflow.
        result[block] = part[..., 1] + 2 * LUMA[0] * (red - green) + 2 * LUMA[2] * (blue - green)
    return result


def unit_pixels(pixels: Array, shape: tuple[int, int] | None = None) -> Array:
    """Opaque float32 pixels, stretched so that the least value is 0 and the greatest 1.

    No dtype tells its data's range (12-bit sensors, floats up to 255), so only the values count.
    Hot pixels are mended first, and a constant image gives zeros. With `shape`, the result is also
    shrunk as by `shrink`.
    """
    pixels, low, high = without_hot_pixels(opaque(pixels))
    exact = np.float32 if pixels.dtype.kind != "f" and pixels.itemsize <= 2 else np.float64
    if shape is not None and shape != pixels.shape[:2]:
        pixels = _resample(pixels, shape, exact)
    result = np.zeros(pixels.shape, np.float32)
    if half_range := high / 2 - low / 2:  # halves cannot overflow
        for block in blocks(pixels.shape):
            stretched = (np.multiply(pixels[block], 0.5, dtype=exact) - low / 2) / half_range
            np.maximum(stretched, 0, out=stretched)  # np.clip is slower than these two
            np.minimum(stretched, 1, out=result[block])
    return result


def shrink(pixels: Array, shape: tuple[int, int]) -> Array:
    """Antialiased float32 pixels of the given (height, width), in the image's own units.

    The outer corners of both images coincide, so x becomes ``(x + 0.5) * ratio - 0.5``. The filter
    is a triangle, as in Pillow's bilinear resizing, and flat regions stay exactly flat.
    """
    pixels = opaque(pixels)
    if shape == pixels.shape[:2]:
        return copied(pixels, np.float32)
    return _resample(pixels, shape, np.float32)


def _resample(pixels: Array, shape: tuple[int, int], dtype: type) -> Array:
    # Pillow would round integer pixels to 8 bits, and is slow on floats.
    planes = pixels.reshape(*pixels.shape[:2], -1)
    result: Array = np.empty((*shape, planes.shape[2]), dtype)
    share = pixels.size / math.prod(shape) / RESAMPLED_BLOCKS
    for columns in strips(shape[1], math.ceil(share)):
        across, used_columns = _triangles(pixels.shape[1], shape[1], columns)
        for rows in strips(shape[0], int(share * len(across[0]))):
            down, used_rows = _triangles(len(pixels), shape[0], rows)
            part = planes[used_rows, used_columns]
            part = np.require(part, np.uint8 if part.dtype == np.uint8 else np.float64, ["C", "A"])
            result[rows, columns] = resample(part, down, across)
    return result.reshape(*shape, *pixels.shape[2:])


def _triangles(before: int, after: int, run: slice) -> tuple[tuple[Array, Array], slice]:
    """The places and weights that give a run of a resampled axis, and the part that they read."""
    radius = max(before / after, 1.0)
    centres = (np.arange(run.start, run.stop)[:, None] + 0.5) * before / after - 0.5
    taps = np.ceil(centres - radius).astype(int) + np.arange(int(2 * radius) + 1)
    weights = (radius - abs(taps - centres)).clip(0) * ((taps >= 0) & (taps < before))
    weights /= weights.sum(axis=1, keepdims=True)
    taps = taps.clip(0, before - 1)
    return (taps - taps[0, 0], weights), slice(taps[0, 0], taps[-1, -1] + 1)

"""Images as a viewer shows them, from arrays, files and Pillow; their brightness and their size."""

import os
import sys
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike

from .arguments import Array, real_array
from .limits import MAX_PIXELS
from .ranges import without_hot_pixels

if TYPE_CHECKING:
    import PIL.Image

ImageLike: TypeAlias = Union[ArrayLike, str, "os.PathLike[str]", "PIL.Image.Image"]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601, as in Pillow and OpenCV
STRIP_VALUES = 1 << 17  # converted at a time, so that floating-point copies stay in the cache
RIM_CONTRAST = 0.25  # the least step from a logo's rim to its ground, as a share of the range
RIM_STRAYS = 0.02  # the share of a rim that may be left-overs of an earlier background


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
    least = alpha.min()
    if least > 0 and ((pixels.dtype == np.uint8 and least == 255) or least == alpha.max()):
        return ink
    if pixels.dtype == bool:
        return opaque(pixels * np.uint8(255))
    return _over_ground(ink, alpha) if alpha.max() > 0 else np.zeros_like(ink)


def _over_ground(ink: Array, alpha: Array) -> Array:
    full = float(alpha.max())
    black, white = 0.0, 255.0
    if ink.dtype != np.uint8:  # alpha tells the scale of ink that is all dark
        visible = ink[alpha > 0]
        black, white = min(float(visible.min()), 0), max(float(visible.max()), full)
    unit = 2 if max(white, -black) > 1 else 1  # differences of halves cannot overflow
    black, white, rim = black / unit, white / unit, grey(ink[_rim(alpha > full / 2)][None])
    ground, far, gain = _choose_ground(rim.astype(float) / unit, black, white)
    result = np.empty(ink.shape, ink.dtype)
    for rows in strips(len(ink), ink[0].size):
        cover = alpha[rows].clip(0).astype(np.result_type(ink, np.float32)) / full
        cover = cover if ink.ndim == 2 else cover[..., None]
        faded = ink[rows].astype(cover.dtype) * (gain / unit) + far * (1 - gain)
        mixed = (ground + cover * (faded.clip(black, white) - ground)).clip(black, white) * unit
        result[rows] = mixed if ink.dtype.kind == "f" else mixed.round()
    return result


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
    for rows in strips(len(pixels), pixels[0].size):
        part = pixels[rows]
        red, green, blue = (np.multiply(part[..., c], 0.5, dtype=result.dtype) for c in range(3))
        # In this form, grey that was saved as RGB keeps its exact values; halves cannot overflow.
        result[rows] = part[..., 1] + 2 * LUMA[0] * (red - green) + 2 * LUMA[2] * (blue - green)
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
        for rows in strips(len(pixels), pixels[0].size):
            result[rows] = (np.multiply(pixels[rows], 0.5, dtype=exact) - low / 2) / half_range
    return result.clip(0, 1, out=result)


def shrink(pixels: Array, shape: tuple[int, int]) -> Array:
    """Antialiased float32 pixels of the given (height, width), in the image's own units.

    The outer corners of both images coincide, so x becomes ``(x + 0.5) * ratio - 0.5``. The filter
    is a triangle, as in Pillow's bilinear resizing, and flat regions stay exactly flat.
    """
    pixels = opaque(pixels)
    if shape == pixels.shape[:2]:
        return pixels.astype(np.float32)
    return _resample(pixels, shape, np.float32)


def _resample(pixels: Array, shape: tuple[int, int], dtype: type) -> Array:
    # Pillow would round integer pixels to 8 bits, and is slower on floats than sparse products.
    down, across = _triangles(len(pixels), shape[0]), _triangles(pixels.shape[1], shape[1])
    planes = pixels.reshape(*pixels.shape[:2], -1)
    result: Array = np.empty((*shape, planes.shape[2]), dtype)
    for rows in strips(shape[0], pixels.size // shape[0] // 4):
        weights = down[rows]
        used = slice(weights.indices.min(), weights.indices.max() + 1)
        strip = weights[:, used] @ planes[used].astype(np.float64).reshape(-1, planes[0].size)
        columns = strip.reshape(-1, *planes.shape[1:]).transpose(1, 2, 0)
        shrunk = across @ columns.reshape(len(columns), -1)
        result[rows] = shrunk.reshape(shape[1], planes.shape[2], -1).transpose(2, 0, 1)
    return result.reshape(*shape, *pixels.shape[2:])


def _triangles(before: int, after: int) -> Any:
    """The sparse (after, before) matrix that resamples one axis."""
    from scipy.sparse import csr_array

    radius = max(before / after, 1.0)
    centres = (np.arange(after)[:, None] + 0.5) * before / after - 0.5
    taps = np.ceil(centres - radius).astype(int) + np.arange(int(2 * radius) + 1)
    weights = (radius - abs(taps - centres)).clip(0) * ((taps >= 0) & (taps < before))
    weights /= weights.sum(axis=1, keepdims=True)
    used = weights > 0
    return csr_array((weights[used], (used.nonzero()[0], taps[used])), shape=(after, before))


def strips(height: int, row_values: int) -> list[slice]:
    """Runs of rows that keep temporary arrays small, and let Ctrl-C in between them."""
    step = max(1, STRIP_VALUES // max(row_values, 1))
    return [slice(start, start + step) for start in range(0, height, step)]

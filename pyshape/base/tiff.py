"""The pages of TIFF files, as they are stored.

tifffile decodes them, since Pillow's libtiff prints its complaints. Fax and JPEG decoders carry on
past damage, and only the libtiff in imagecodecs says so, in warnings.
"""

import logging
import math
import re
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from .arguments import Array
from .limits import Unsupported, check_size
from .orientation import flipped

FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6)
GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
DAMAGE = re.compile("Premature|Line length mismatch|Corrupt JPEG")  # the rest concern tags

_LOGGER = logging.getLogger("imagecodecs")
_HEARD: ContextVar[list[str]] = ContextVar("libtiff's warnings")


def _hear(message: str, *arguments: Any, **options: Any) -> None:
    if (heard := _HEARD.get(None)) is None:
        logging.Logger.warning(_LOGGER, message, *arguments, **options)
    else:
        heard.append(message)


# A handler or a filter would hear nothing in a program that turns logging down.
_LOGGER.warning = _hear  # type: ignore[method-assign, assignment]


def tiff_page(file: BinaryIO, number: int = 0) -> Any:
    file.seek(0)
    pages = TiffFile(file).pages
    if not pages:
        raise OSError("no page")
    return pages[number].aspage()


def page_orientation(page: Any) -> int:
    orientation = page.tags.valueof("Orientation")
    return int(orientation) if orientation in range(1, 9) else 1


def page_pixels(page: Any, file: BinaryIO) -> Array | Image.Image | None:
    """Grey or RGB samples of any type, or a palette or CMYK image. None leaves a page to Pillow."""
    _check_layout(page, file.seek(0, 2))
    kind, is_jpeg = page.photometric, page.compression == COMPRESSION.JPEG
    if page.samplesperpixel > 4 + 2 * (kind == PHOTOMETRIC.SEPARATED):  # may have spot colours
        raise Unsupported(f"has {page.samplesperpixel} channels; expected 1 to 4")
    if page.compression in FAX and kind in GREY:
        return _libtiff_pixels(page, file)[..., 0] > 0
    if is_jpeg or page.compression in FAX:
        with suppress(imagecodecs.TiffError):  # tifffile knows more kinds of JPEG
            _libtiff_pixels(page, file)
    beyond_tifffile = (
        page.shaped[0] > 1 if is_jpeg else kind == PHOTOMETRIC.YCBCR and page.is_subsampled
    )
    if beyond_tifffile or page.compression in (COMPRESSION.OJPEG, *FAX):
        return None
    samples = _samples(page)
    if kind in GREY:
        return _with_alpha(_grey(samples, page), 1, page)
    if kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and is_jpeg):
        return _with_alpha(samples, 3, page)
    if kind == PHOTOMETRIC.PALETTE and page.samplesperpixel == 1 and page.bitspersample <= 8:
        image = Image.fromarray(samples[..., 0].astype(np.uint8))
        image.putpalette((page.colormap.T >> 8).astype(np.uint8).tobytes())
        return image
    has_alpha = any(page.extrasamples)
    if kind == PHOTOMETRIC.SEPARATED and page.bitspersample in (8, 16) and not has_alpha:
        inks = (samples[..., :4] >> page.bitspersample - 8).astype(np.uint8)
        image = Image.frombytes("CMYK", inks.shape[1::-1], inks.tobytes())
        image.info["icc_profile"] = page.tags.valueof("InterColorProfile")
        return image
    return None


def _check_layout(page: Any, file_size: int) -> None:
    check_size(page.imagelength * page.imagedepth, page.imagewidth)
    check_size(page.tilelength, page.tilewidth)
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file_size:
        raise OSError("the pixels run past the end of the file")
    if len(page.dataoffsets) < math.prod(page.chunked) and not page.is_contiguous:
        raise OSError("strips or tiles are missing")


def _samples(page: Any) -> Array:
    """Of shape (h, w, samples)."""
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, h, w, samples)
    return np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]


def _libtiff_pixels(page: Any, file: BinaryIO) -> Array:
    """RGBA, or an error if the decoder met damage."""
    pixels = np.zeros((page.imagelength, page.imagewidth, 4), np.uint8)  # the size that was checked
    heard: list[str] = []
    token = _HEARD.set(heard)
    try:
        file.seek(0)
        imagecodecs.tiff_decode(file.read(), page.index, asrgb=True, verbose=True, out=pixels)
    finally:
        _HEARD.reset(token)
    if damage := next(filter(DAMAGE.match, heard), None):
        raise OSError(damage)
    # libtiff flips a page for its orientation but never transposes it, so the flips are undone.
    return flipped(pixels, page_orientation(page))


def _grey(samples: Array, page: Any) -> Array:
    """With 0 as black. Depths between 1 and 8 bits are stretched to 8."""
    if 1 < page.bitspersample < 8:
        samples = (samples * (255 / (2**page.bitspersample - 1))).round().astype(np.uint8)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = -samples[..., 0] if samples.dtype.kind == "f" else ~samples[..., 0]
    return samples


def _with_alpha(samples: Array, colours: int, page: Any) -> Array:
    extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
    pixels = samples[..., : colours + (extra != EXTRASAMPLE.UNSPECIFIED)]
    if extra == EXTRASAMPLE.ASSOCALPHA:
        _divide_by_alpha(pixels)
    return pixels


def _divide_by_alpha(pixels: Array) -> None:
    full = 1.0 if pixels.dtype.kind == "f" else float(np.iinfo(pixels.dtype).max)
    partial = (pixels[..., -1] > 0) & (pixels[..., -1] < full)
    mixed = pixels[partial].astype(float)
    colours = (mixed[:, :-1] * full / mixed[:, -1:]).clip(max=full)
    pixels[partial, :-1] = colours if pixels.dtype.kind == "f" else colours.round()

"""Image files and Pillow images as arrays, upright and at their full bit depth.

Pillow decodes all that it can without loss. It keeps only 8 bits of a colour channel, so deeper PNG
goes to imagecodecs, deeper PNM to netpbmfile, and TIFF to tifffile.
"""

import io
import logging
import os
import re
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from .arguments import Array
from .blocks import blocks
from .files import PathLike, open_input
from .limits import MAX_PIXELS, Unsupported, check_size
from .orientation import upright

# Pillow's names. EPS, WMF and others that hand the file to another program are left out on purpose.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG_DEPTH_AT = 24  # the offset of the bit depth, in the header chunk that comes first

# An image that Pillow has yet to read shares one file position among the threads that use it.
_PILLOW_LOCKS: dict[int, threading.Lock] = {}
LOCK_COUNT = 61  # a prime, so that aligned addresses spread over all of them
os.register_at_fork(after_in_child=_PILLOW_LOCKS.clear)

for library in ("PIL", "imagecodecs", "netpbmfile", "tifffile"):
    logging.getLogger(library).addHandler(logging.NullHandler())  # or they log to standard error


def decode_file(path: PathLike) -> Array:
    """The first page or frame of an image file."""
    with open_input(path) as file, _decoding(str(path)):
        return _file_pixels(file)


def decode_pillow(image: Any, name: str) -> Array:
    """The current frame of a Pillow image."""
    with _PILLOW_LOCKS.setdefault(id(image) % LOCK_COUNT, threading.Lock()), _decoding(name):
        check_size(image.height, image.width)
        ours = image.format == "TIFF" or (image.format in ("PNG", "PPM") and image.tell() == 0)
        # Pillow itself would drop bits, and scrambles a rotated TIFF that it maps into memory.
        if ours and image.tile and image.fp:
            return _file_pixels(image.fp, image.tell())
        return _pillow_pixels(image)


def _file_pixels(file: BinaryIO, page: int = 0) -> Array:
    file.seek(0)
    start = file.read(32)
    if start.startswith(TIFF_SIGNATURES) and (pixels := _tiff_pixels(file, page)) is not None:
        return pixels
    image = _open(file, page)
    if image.format == "PNG":
        _check_png_sums(image, file)
    if image.format == "PNG" and start[PNG_DEPTH_AT] == 16:
        return _deep_png_pixels(image, file)
    if image.format == "PPM" and _pnm_maximum(image) > 255:
        return _deep_pnm_pixels(file)
    return _pillow_pixels(image)


def stored_size(path: PathLike) -> tuple[int, int, int]:
    """The width and height as stored, and the EXIF orientation, from the header alone."""
    with open_input(path) as file, _decoding(str(path)):
        if file.read(4) in TIFF_SIGNATURES:
            from .tiff import page_orientation, tiff_page

            page = tiff_page(file)
            return page.imagewidth, page.imagelength, page_orientation(page)
        image = _open(file)
        return *image.size, _orientation(image)


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Silence Pillow's warnings, and turn whatever a decoder raises into one line."""
    # catch_warnings swaps the whole list of filters, which is not safe among threads.
    filters: Any = warnings.filters
    silence = ("ignore", None, Warning, re.compile(r"PIL\."), 0)
    filters.insert(0, silence)
    try:
        yield
    except Unsupported as error:
        raise ValueError(f"{name} {error}") from None
    except Image.DecompressionBombError:
        raise ValueError(f"{name} has too many pixels; the limit is {MAX_PIXELS:,}") from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ValueError(f"{name} is truncated or damaged ({cause})") from error
    finally:
        if silence in filters:
            filters.remove(silence)


def _open(file: BinaryIO, page: int = 0) -> Image.Image:
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        file.seek(0)
        start = file.read(16)
        if not start:
            raise Unsupported("is empty; expected an image") from None
        if start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", *TIFF_SIGNATURES)):
            raise OSError("unreadable header") from None
        raise Unsupported(
            "is not an image in PNG, JPEG, TIFF, BMP, PNM, GIF, WebP, JPEG 2000 or AVIF format"
        ) from None
    image.seek(page)
    check_size(image.height, image.width)
    return image


def _orientation(image: Image.Image) -> int:
    try:
        # The base class reads only the header; PNG's own method would decode the pixels.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, OSError):  # viewers show a photo whose metadata is damaged
        return 1
    return int(orientation) if orientation in range(1, 9) else 1


def _pillow_pixels(image: Image.Image) -> Array:
    image.load()  # turns a TIFF upright and drops its orientation
    shown = _in_display_mode(image)
    # Pillow's one-bit pixels come as booleans that hold 255.
    pixels = _as_array(shown.convert("L")) > 0 if shown.mode == "1" else _as_array(shown)
    return upright(pixels, _orientation(image))


def _as_array(image: Image.Image) -> Array:
    """In parts: all at once, Pillow makes two copies and keeps Ctrl-C waiting."""
    if len(parts := blocks((image.height, image.width))) <= 2:
        return np.asarray(image)
    corner = np.asarray(image.crop((0, 0, 1, 1)))
    pixels = np.empty((image.height, image.width, *corner.shape[2:]), corner.dtype)
    for part in parts:
        rows, columns, *_ = *part, slice(0, image.width)
        pixels[part] = np.asarray(image.crop((columns.start, rows.start, columns.stop, rows.stop)))
    return pixels


def _in_display_mode(image: Image.Image) -> Image.Image:
    """`image` as grey or RGB, with alpha if it has any transparency."""
    if image.mode in ("LA", "RGBA", "F") or image.mode.startswith("I"):
        return image
    if image.has_transparency_data:
        return image.convert("LA" if image.mode in ("1", "L", "La") else "RGBA")
    if image.mode in ("1", "L", "RGB"):
        return image
    if image.mode == "P" and not np.diff(np.reshape(image.getpalette() or [], (-1, 3))).any():
        return image.convert("L")
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        return _printed_colours(image)
    return image.convert("RGB")


def _printed_colours(image: Image.Image) -> Image.Image:
    from PIL import ImageCms

    inks, screen = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
    try:
        return ImageCms.profileToProfile(image, inks, screen, outputMode="RGB") or image
    except ImageCms.PyCMSError:  # the profile is damaged, or is not for CMYK
        return image.convert("RGB")


def _check_png_sums(image: Any, file: BinaryIO) -> None:
    """Pillow skips those of the pixels, and its `verify` also refuses damaged metadata."""
    size = file.seek(0, os.SEEK_END)
    file.seek(image.tile[0].offset - 8)
    while (header := file.read(8))[4:] == b"IDAT":
        length = min(int.from_bytes(header[:4]), size)
        if zlib.crc32(file.read(length), zlib.crc32(b"IDAT")).to_bytes(4) != file.read(4):
            raise OSError("the pixels do not match their checksum")


def _deep_png_pixels(image: Image.Image, file: BinaryIO) -> Array:
    import imagecodecs

    file.seek(0)
    return upright(imagecodecs.png_decode(file.read()), _orientation(image))


def _pnm_maximum(image: Any) -> int:
    if image.mode in ("1", "F"):
        return 1
    decoder, *_, arguments = image.tile[0]
    return 65535 if image.mode == "I" else 255 if decoder == "raw" else arguments[-1]


def _deep_pnm_pixels(file: BinaryIO) -> Array:
    import netpbmfile

    file.seek(0)
    with netpbmfile.NetpbmFile(file) as pnm:
        pixels = pnm.asarray()
        return pixels[0] if pnm.frames > 1 else pixels


def _tiff_pixels(file: BinaryIO, number: int) -> Array | None:
    from .tiff import page_orientation, page_pixels, tiff_page

    page = tiff_page(file, number)
    if (stored := page_pixels(page, file)) is None:
        return None
    pixels = _pillow_pixels(stored) if isinstance(stored, Image.Image) else stored
    return upright(pixels, page_orientation(page))

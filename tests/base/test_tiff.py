import logging

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from skimage import data

from pyshape import read_image
from pyshape.base.parallel import parallel_map

pytestmark = pytest.mark.usefixtures("silence")

PHOTO = Image.fromarray(data.astronaut()[30:126, 130:290])
PHOTOMETRIC, ORIENTATION, T4_OPTIONS = 262, 274, 292
FAXES = [("group3", {}), ("group3", {T4_OPTIONS: 5}), ("group4", {}), ("tiff_ccitt", {})]


def saved(path, mode, compression, tags=()):
    image = PHOTO.convert(mode, dither=Image.Dither.NONE)
    image.save(path, compression=compression, tiffinfo=dict(tags))
    return image


def damage(path, lost):
    """Zeros in the middle of the first strip, or from there to its end."""
    with tifffile.TiffFile(path) as tiff:
        start, size = tiff.pages.first.dataoffsets[0], tiff.pages.first.databytecounts[0]
    with open(path, "r+b") as file:
        file.seek(start + size // 2)
        file.write(bytes(size // 8 if lost == "middle" else size - size // 2))


@pytest.mark.parametrize(("compression", "tags"), FAXES)
@pytest.mark.parametrize("zero_is_black", [0, 1])
def test_a_fax_in_each_orientation(tmp_path, compression, tags, zero_is_black):
    for orientation in range(1, 9):
        more = {PHOTOMETRIC: zero_is_black, ORIENTATION: orientation}
        image = saved(tmp_path / "a.tif", "1", compression, tags | more)
        image.getexif()[ORIENTATION] = orientation
        expected = np.asarray(ImageOps.exif_transpose(image).convert("L")) > 0
        np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize(
    ("mode", "compression", "tags"),
    [("1", *fax) for fax in FAXES]
    + [(mode, "jpeg", {}) for mode in ("L", "RGB", "YCbCr", "CMYK")]
    + [
        (mode, compression, {})
        for mode in ("1", "P", "CMYK", "RGB", "LAB")
        for compression in ("tiff_lzw", "tiff_adobe_deflate", "lzma")
    ],
)
@pytest.mark.parametrize("lost", ["middle", "end"])
def test_damaged_pixels(tmp_path, mode, compression, tags, lost):
    saved(tmp_path / "a.tif", mode, compression, tags)
    assert read_image(tmp_path / "a.tif").shape[:2] == (96, 160)
    damage(tmp_path / "a.tif", lost)
    with Image.open(tmp_path / "a.tif") as held:
        for source in (tmp_path / "a.tif", held):
            with pytest.raises(ValueError, match="is truncated or damaged"):
                read_image(source)


def test_damage_is_heard_in_its_own_thread_with_logging_off(tmp_path):
    def is_read(name):
        try:
            return read_image(tmp_path / name).any()
        except ValueError:
            return False

    for name in ("good.tif", "bad.tif"):
        saved(tmp_path / name, "1", "group3")
    damage(tmp_path / "bad.tif", "middle")
    logging.disable()
    try:
        assert list(parallel_map(is_read, ["good.tif", "bad.tif"] * 100, 8)) == [True, False] * 100
    finally:
        logging.disable(logging.NOTSET)


def test_other_warnings_of_imagecodecs_are_still_logged(tmp_path, caplog):
    saved(tmp_path / "a.tif", "1", "group4")
    read_image(tmp_path / "a.tif")
    logging.getLogger("imagecodecs").warning("a %s", "remark")
    assert caplog.messages == ["a remark"]


@pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("P", "tiff_lzw")])
def test_a_scanners_invalid_tag_is_no_damage(tmp_path, mode, compression):
    image = saved(tmp_path / "a.tif", mode, compression, {ORIENTATION: 1})
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["Orientation"].overwrite(0)
    expected = image if mode == "1" else image.convert("RGB")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected)


def test_a_later_page_is_read_as_the_first_is(tmp_path, rng):
    pages = rng.integers(0, 65536, (2, 8, 9, 3), np.uint16)
    tifffile.imwrite(tmp_path / "deep.tif", pages, photometric="rgb")
    fax = PHOTO.convert("1")
    blank = Image.new("1", (5, 5))
    blank.save(tmp_path / "fax.tif", compression="group4", save_all=True, append_images=[fax])
    for name, expected in (("deep.tif", pages[1]), ("fax.tif", fax)):
        with Image.open(tmp_path / name) as held:
            held.seek(1)
            np.testing.assert_array_equal(read_image(held), expected)


def test_missing_strips(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.asarray(PHOTO), compression="lzw", rowsperstrip=16)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        tiff.pages.first.tags["ImageLength"].overwrite(200)
    with pytest.raises(ValueError, match="strips or tiles are missing"):
        read_image(tmp_path / "a.tif")

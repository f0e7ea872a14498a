import io
import os
import struct
import warnings
import zlib
from contextlib import suppress

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from pyshape import read_image
from pyshape.base.decoding import stored_size
from pyshape.base.images import grey, opaque
from pyshape.base.parallel import parallel_map

pytestmark = pytest.mark.usefixtures("silence")


@pytest.fixture
def picture(rng):
    """Twelve colours in blocks that JPEG and a palette both keep."""
    return rng.integers(0, 256, (3, 4, 3), np.uint8).repeat(16, 0).repeat(16, 1)


@pytest.fixture
def deep(rng):
    return rng.integers(0, 65536, (17, 31, 4), np.uint16)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize(
    ("suffix", "mode", "options", "tolerance"),
    [
        ("png", "RGB", {}, 0),
        ("png", "P", {}, 0),
        ("png", "RGBA", {}, 0),
        ("gif", "P", {}, 0),
        ("bmp", "RGB", {}, 0),
        ("bmp", "P", {}, 0),
        ("ppm", "RGB", {}, 0),
        ("jp2", "RGB", {}, 0),
        ("webp", "RGB", {"lossless": True}, 0),
        ("tif", "RGB", {"compression": "tiff_lzw"}, 0),
        ("tif", "RGB", {"compression": "jpeg", "quality": 98}, 3),
        ("tif", "YCbCr", {"compression": "jpeg", "quality": 98}, 4),
        ("tif", "P", {"compression": "packbits"}, 0),
        ("tif", "RGBA", {}, 0),
        ("tif", "CMYK", {}, 0),
        ("jpg", "RGB", {"quality": 98, "subsampling": 0, "progressive": True}, 3),
        ("jpg", "CMYK", {"quality": 98}, 3),
        ("jpg", "CMYK", {"quality": 98, "icc_profile": b"damaged"}, 3),
    ],
)
def test_the_same_picture_however_it_is_saved(tmp_path, picture, suffix, mode, options, tolerance):
    path = tmp_path / f"picture.{suffix}"
    Image.fromarray(picture).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, **options)
    with Image.open(path) as held:
        for source in (path, str(path), held):
            assert abs(opaque(read_image(source)).astype(int) - picture).max() <= tolerance


@pytest.mark.parametrize("suffix", ["png", "pbm", "bmp", "tif", "gif"])
def test_one_bit(tmp_path, picture, suffix):
    mask = picture[..., 0] > 127
    Image.fromarray(mask).save(tmp_path / f"a.{suffix}", compression="group4")
    pixels = read_image(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(pixels.view(np.uint8), mask * (255 if suffix == "gif" else 1))


@pytest.mark.parametrize("channels", [0, slice(2), slice(3), slice(4)])
def test_16_bit_png(tmp_path, deep, channels):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep[..., channels].copy()))
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), deep[..., channels])


def test_16_bit_png_with_a_colour_key_and_an_orientation(tmp_path):
    data = imagecodecs.png_encode(np.array([[7, 300, 7]], np.uint16))
    exif = Image.Exif()
    exif[0x0112] = 6
    extra = png_chunk(b"tRNS", struct.pack(">H", 7)) + png_chunk(b"eXIf", exif.tobytes()[6:])
    (tmp_path / "a.png").write_bytes(data[:33] + extra + data[33:])
    assert read_image(tmp_path / "a.png").tolist() == [[[7, 0]], [[300, 65535]], [[7, 0]]]


@pytest.mark.parametrize("maximum", [4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_deep_pnm(tmp_path, deep, magic, maximum):
    pixels = (deep[..., 0] if magic in ("P2", "P5") else deep[..., :3]) & maximum
    text = " ".join(map(str, pixels.ravel())).encode()
    body = text if magic in ("P2", "P3") else pixels.astype(">u2").tobytes()
    (tmp_path / "a.pnm").write_bytes(f"{magic}\n# a remark\n31 17\n{maximum}\n".encode() + body)
    np.testing.assert_array_equal(read_image(tmp_path / "a.pnm"), pixels)


@pytest.mark.parametrize("dtype", ["u2", ">u2", "i2", "u4", "f2", "f4", "f8"])
@pytest.mark.parametrize("layout", ["grey", "contig", "separate"])
def test_deep_tiff(tmp_path, deep, dtype, layout):
    pixels = (deep[..., 0] if layout == "grey" else deep[..., :3] // 2).astype(dtype).clip(0, 9e3)
    pixels = pixels.astype(dtype)
    options = {} if layout == "grey" else {"photometric": "rgb", "planarconfig": layout}
    stored = np.moveaxis(pixels, 2, 0) if layout == "separate" else pixels
    tifffile.imwrite(tmp_path / "a.tif", stored, compression="lzw", **options)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), pixels)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tiff_where_zero_is_white(tmp_path, deep, dtype):
    pixels = deep[..., 0].astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="miniswhite")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), np.iinfo(dtype).max - pixels)


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("assocalpha", [250, 100, 0, 51]),
        ("unassalpha", [50, 20, 0, 51]),
        ("unspecified", [50, 20, 0]),
    ],
)
def test_a_tiffs_fourth_channel(tmp_path, extra, expected):
    pixels = np.full((2, 2, 4), [50, 20, 0, 51], np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", extrasamples=[extra])
    assert read_image(tmp_path / "a.tif")[0, 0].tolist() == expected


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("suffix", "mode"), [("jpg", "RGB"), ("png", "L"), ("webp", "RGB"), ("tif", "L"), ("tif", "P")]
)
def test_exif_orientation(tmp_path, picture, orientation, suffix, mode):
    path, image = tmp_path / f"a.{suffix}", Image.fromarray(picture).convert(mode)
    exif = image.getexif()
    exif[0x0112] = orientation
    options = {"jpg": {"quality": 98, "subsampling": 0}, "webp": {"lossless": True}}
    image.save(path, exif=exif, **options.get(suffix, {}))
    image.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(image).convert("L"))
    assert stored_size(path) == (64, 48, orientation)
    with Image.open(path) as held:
        for source in (path, held, held):
            np.testing.assert_allclose(grey(read_image(source)), expected, atol=3)


def test_damaged_metadata_does_not_hide_a_photo(tmp_path, picture):
    for exif in (b"Exif\0\0II*\0\x08\0\0\0\x05\0\x12\x01", b"Exif\0\0nonsense", b"Exif\0\0II*\0"):
        Image.fromarray(picture).save(tmp_path / "a.jpg", exif=exif)
        assert read_image(tmp_path / "a.jpg").shape == picture.shape


@pytest.mark.parametrize(("suffix", "mode"), [("png", "P"), ("gif", "P"), ("png", "L")])
def test_a_transparent_colour(tmp_path, suffix, mode):
    indices = np.array([[0, 1, 1, 0]], np.uint8)
    Image.fromarray(indices).convert(mode).save(tmp_path / f"a.{suffix}", transparency=0)
    assert read_image(tmp_path / f"a.{suffix}")[0, :, -1].tolist() == [0, 255, 255, 0]


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_the_first_page_is_read(tmp_path, picture, suffix):
    first, second = Image.fromarray(picture), Image.fromarray(~picture)
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second], lossless=True)
    np.testing.assert_array_equal(opaque(read_image(tmp_path / f"a.{suffix}")), picture)


@pytest.mark.parametrize("name", ["a b", "猫.jpg", "-x*.tif", "a\nb.png", os.fsdecode(b"\xff.png")])
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_any_name(tmp_path, picture, name, kind):
    Image.fromarray(picture).save(tmp_path / name, kind)
    np.testing.assert_array_equal(read_image(tmp_path / name), picture)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP", "GIF", "PPM", "WEBP", "deep"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
def test_truncated_files(tmp_path, rng, deep, kind, share):
    file = io.BytesIO(imagecodecs.png_encode(deep) if kind == "deep" else b"")
    if kind != "deep":
        Image.fromarray(rng.integers(0, 256, (90, 90, 3), np.uint8)).save(file, kind)
    (tmp_path / "cut").write_bytes(file.getvalue()[: int(share * len(file.getvalue()))])
    with pytest.raises(ValueError, match=r"cut is truncated or damaged \(.*\)$"):
        read_image(tmp_path / "cut")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "BMP"])
def test_a_file_without_its_last_bytes_is_refused_or_whole(tmp_path, picture, kind):
    Image.fromarray(picture).save(tmp_path / "a", kind)
    data, whole = (tmp_path / "a").read_bytes(), read_image(tmp_path / "a")
    for missing in range(1, 30):
        (tmp_path / "a").write_bytes(data[:-missing])
        with suppress(ValueError):
            np.testing.assert_array_equal(read_image(tmp_path / "a"), whole)


def test_a_png_whose_pixels_fail_their_checksum(tmp_path):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 3, 1, 8, 0, 0, 0, 0))
    stream = zlib.compress(b"\0abc", 0)  # Pillow stops before zlib's own sum, in the second chunk
    pixels = png_chunk(b"IDAT", stream[:-4]) + png_chunk(b"IDAT", stream[-4:])
    data = b"\x89PNG\r\n\x1a\n" + header + pixels + png_chunk(b"IEND", b"")
    (tmp_path / "a.png").write_bytes(data)
    assert read_image(tmp_path / "a.png").tobytes() == b"abc"
    (tmp_path / "a.png").write_bytes(data.replace(b"abc", b"abd"))
    with pytest.raises(ValueError, match=r"a\.png is truncated or damaged .*checksum"):
        read_image(tmp_path / "a.png")


# The share of linear red, green and blue that each of four imagined inks absorbs.
ABSORBED = np.array([[0.5, 0.15, 0.05], [0.1, 0.5, 0.2], [0, 0.05, 0.45], [0.4, 0.3, 0.3]])
SRGB_TO_XYZ_D50 = [[0.4361, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]]


def printer_profile():
    """An ICC version 2 profile whose table is linear in the inks, so any interpolation is exact."""

    def fixed(values):
        return np.round(np.multiply(values, 65536)).astype(">i4").tobytes()

    corners = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    xyz = (1 - corners @ ABSORBED).clip(0) @ SRGB_TO_XYZ_D50
    entries = np.r_[[0, 65535] * 4, xyz.ravel() * 32768, [0, 65535] * 3].round().astype(">u2")
    table = struct.pack(">4s4x3Bx36s2H", b"mft2", 4, 3, 2, fixed(np.eye(3)), 2, 2)
    table += entries.tobytes()
    start, white = 128 + 4 + 12, fixed([0.9642, 1, 0.8249])
    kind = b"\x02\x10\0\0prtrCMYKXYZ "
    header = struct.pack(">I4x16s12x4s28x12s48x", start + len(table), kind, b"acsp", white)
    return header + struct.pack(">I4s2I", 1, b"A2B0", start, len(table)) + table


@pytest.mark.parametrize("kind", ["jpg", "tif", "deep.tif"])
def test_cmyk_is_shown_through_its_profile(tmp_path, rng, kind):
    inks = rng.integers(0, 220, (3, 4, 4), np.uint8).repeat(16, 0).repeat(16, 1)
    inks[:16, :16] = 0
    expected = 255 * (1.055 * (1 - inks / 255 @ ABSORBED) ** (1 / 2.4) - 0.055)
    image, path = Image.frombytes("CMYK", (64, 48), inks.tobytes()), tmp_path / f"a.{kind}"
    if kind == "deep.tif":
        deep = inks * np.uint16(257)
        tifffile.imwrite(path, deep, photometric="separated", iccprofile=printer_profile())
    else:
        image.save(
            path, icc_profile=printer_profile(), **({"quality": 98} if kind == "jpg" else {})
        )
    assert abs(np.asarray(image.convert("RGB")) - expected).mean() > 30
    with Image.open(path) as held:
        for source in (path, held):
            np.testing.assert_allclose(read_image(source), expected, atol=2)


def test_files_that_are_no_images(tmp_path, picture):
    (tmp_path / "empty").touch()
    (tmp_path / "text.png").write_text("<html>Not found</html>")
    Image.fromarray(picture).save(tmp_path / "program.eps")
    tifffile.imwrite(tmp_path / "nan.tif", np.full((2, 2), np.nan, np.float32))
    for name, error, cause in [
        ("missing", FileNotFoundError, "does not exist"),
        ("", IsADirectoryError, "is a folder"),
        ("empty", ValueError, "is empty"),
        ("text.png", ValueError, "is not an image"),
        ("program.eps", ValueError, "is not an image"),
        ("nan.tif", ValueError, "holds NaN"),
    ]:
        with pytest.raises(error, match=f"{name} {cause}"):
            read_image(tmp_path / name)


@pytest.mark.parametrize("side", [13_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b""))
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((2, 2), np.uint8), metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages.first.tags[tag].overwrite(side)
    for name in ("a.png", "a.tif"):
        with pytest.raises(ValueError, match=f"{name} has .* the limit is 160,000,000"):
            read_image(tmp_path / name)


def test_threads_leave_the_warning_filters_as_they_were(tmp_path, picture):
    Image.fromarray(picture).save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x05\0\x12\x01")
    expected, before = read_image(tmp_path / "a.jpg"), list(warnings.filters)
    assert all(
        (p == expected).all() for p in parallel_map(read_image, [tmp_path / "a.jpg"] * 300, 8)
    )
    assert warnings.filters == before


def test_threads_share_a_pillow_image_that_is_yet_unread(tmp_path, deep):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    with Image.open(tmp_path / "a.png") as held:
        assert all((pixels == deep).all() for pixels in parallel_map(read_image, [held] * 200, 8))

"""One picture gives one answer from both pipelines, however it was saved or held."""

import os
import sys

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image
from skimage import data

import pyshape as ps

PHOTO = data.camera()[60:300, 130:390]
SHIFT = [[1, 0, 40], [0, 1, 20], [0, 0, 1]]


def saved(name, mode="L", **options):
    def save(pixels):
        Image.fromarray(pixels).convert(mode).save(name, **options)
        return name

    return save


def deep(name, dtype, gain):
    return lambda pixels: saved(name, "F" if dtype == "f4" else "I;16")(pixels.astype(dtype) * gain)


def turned(pixels):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved("turned.png", exif=exif)(np.rot90(pixels))


def planar(pixels):
    planes = np.stack([pixels.astype("u2") * 257] * 3)
    tifffile.imwrite("planar.tif", planes, photometric="rgb", planarconfig="separate")
    return "planar.tif"


def hot(value, gain):
    def spoil(pixels):
        faulty = pixels.astype("u2") * gain
        faulty[5, 7] = faulty[100, 90] = faulty[-9:-7, 30:32] = value
        return faulty

    return spoil


EXACT = {
    "png": saved("a.png"),
    "tiff": saved("a.tif", compression="tiff_lzw"),
    "bmp": saved("a.bmp", "RGB"),
    "pnm": saved("a.pgm"),
    "gif": saved("a.gif"),
    "webp": saved("a.webp", "RGB", lossless=True),
    "palette": saved("a.png", "P"),
    "alpha": saved("a.png", "RGBA"),
    "grey and alpha": saved("a.png", "LA"),
    "cmyk": saved("a.tif", "CMYK"),
    "16 bits": deep("a.png", "u2", 257),
    "12 bits": deep("a.pgm", "u2", 16),
    "float": deep("a.tif", "f4", 1 / 255),
    "planar": planar,
    "turned": turned,
    "odd name": saved("-é a\n$b$.png"),
    "pillow": Image.fromarray,
    "strided": lambda pixels: np.asfortranarray(pixels, ">f8"),
}
if sys.platform == "linux":  # other systems refuse such a name
    EXACT["undecodable name"] = saved(os.fsdecode(b"\xff\xfe.png"))
CLOSE = {
    "jpeg": saved("a.jpg", quality=95),
    "cmyk jpeg": saved("a.jpg", "CMYK", quality=95),
    "hot pixels": hot(65535, 16),
    "hot pixels in a dim frame": hot(4095, 8),
}
forms = pytest.mark.parametrize("form", [*EXACT, *CLOSE])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def held(form, pixels):
    return (EXACT | CLOSE)[form](np.ascontiguousarray(pixels))


@forms
def test_match(form):
    query = PHOTO[20:180, 40:200]
    as_query, as_scene = ps.match(held(form, query), PHOTO), ps.match(query, held(form, PHOTO))
    for (found,) in (as_query.instances, as_scene.instances):
        np.testing.assert_allclose(found.transform, SHIFT, atol=0.1)


@forms
def test_encode(form):
    codes, expected = ps.encode(held(form, PHOTO)), ps.encode(PHOTO)
    assert len(codes) == pytest.approx(len(expected), rel=0.01 if form in EXACT else 0.1)


@forms
def test_edge_map(form):
    edges, expected = ps.edge_map(held(form, PHOTO)), ps.edge_map(PHOTO)
    assert abs(edges - expected).sum() < (0.002 if form in EXACT else 0.2) * expected.sum()


@pytest.fixture(scope="module")
def detector():
    return ps.FragmentDetector().fit(*ps.synthetic_scenes(6, classes=["mug"]))


@pytest.fixture(scope="module")
def scene(detector):
    colours = ps.synthetic_scenes(1, classes=["mug"], seed=1).images[0]
    pixels = np.asarray(Image.fromarray(colours).convert("L"))
    return pixels, detector.predict([pixels])[0]


@forms
def test_predict(form, detector, scene):
    pixels, expected = scene
    (found,) = detector.predict([held(form, pixels)])
    np.testing.assert_allclose(found.boxes[0], expected.boxes[0], atol=0.1 if form in EXACT else 3)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.bmp", "a.pbm", "a.gif"])
def test_one_bit(name):
    horse = data.horse()
    Image.fromarray(horse).save(name)
    (found,) = ps.match(name, horse * np.uint8(255)).instances
    np.testing.assert_allclose(found.transform, np.eye(3), atol=0.01)
    np.testing.assert_array_equal(ps.edge_map(name), ps.edge_map(horse))
    np.testing.assert_array_equal(ps.encode(name).points, ps.encode(horse).points)

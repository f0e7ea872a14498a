import numpy as np
import pytest
from skimage import data

from pyshape.base import ranges
from pyshape.base.ranges import without_hot_pixels
from pyshape.reference.pyramid import range_of_runs


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "i8", "f2", "f4", "f8"])
def test_the_range_of_runs_is_its_definition(simd_target, rng, dtype, monkeypatch):
    monkeypatch.setattr(ranges, "STRIP_PIXELS", 100)
    for _ in range(100):
        shape = *rng.integers(1, 2 ** rng.integers(1, 6, 2) + 1), *[3][: rng.integers(2)]
        pixels = rng.uniform(0, 2 if dtype == "?" else 200, shape).round(1).astype(dtype)[::-1]
        assert ranges._range_of_runs(pixels) == range_of_runs(pixels)


@pytest.mark.parametrize("name", ["camera", "astronaut", "moon", "text", "hubble_deep_field"])
def test_a_photo_is_left_as_it_is(name):
    photo = getattr(data, name)()
    pixels, low, high = without_hot_pixels(photo)
    assert pixels is photo and (low, high) == (photo.min(), photo.max())


@pytest.mark.parametrize("photo", [data.coins(), data.chelsea()], ids=["grey", "colour"])
@pytest.mark.parametrize("dtype", ["u2", "i4", "f4"])
def test_hot_and_dead_pixels_are_mended_in_a_copy(photo, dtype):
    clean = photo.astype(dtype) * 4 + 1000
    faulty = clean.copy()
    faulty[0, 0], faulty[50:52, 60:62], faulty[-1, 7], faulty[90, 90] = 4095, 65535, 3000, 0
    pixels, low, high = without_hot_pixels(faulty)
    assert (low, high) == (clean.min(), clean.max()) == (pixels.min(), pixels.max())
    assert (pixels == clean)[faulty == clean].all() and faulty.max() == 65535


def test_a_drawing_in_hairlines_is_no_fault(rng):
    drawing = rng.normal(200, 2, (300, 300))
    drawing[np.arange(20, 280), np.arange(20, 280)] = 0
    assert without_hot_pixels(drawing)[0] is drawing


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (40, 40)])
def test_a_dot_on_a_plain_ground_stays(shape):
    dot = np.zeros(shape)
    dot[0, 0] = 1
    assert without_hot_pixels(dot)[0] is dot


def test_a_hot_pixel_that_is_its_own_median(rng):
    row = rng.random((1, 5000))
    row[0, 0] = 1e308
    assert without_hot_pixels(row)[0].max() < 1

import tracemalloc

import numpy as np
import pytest
from PIL import Image

from pyshape import read_image
from pyshape.base.images import grey, opaque, shrink, unit_pixels

DISC = np.hypot(*np.mgrid[-20:20, -30:30]) < 15


def logo(colours, hidden=0):
    """A disc of vertical stripes of the given colours, on a transparent ground."""
    ink = np.array(colours, np.uint8)[np.arange(60) // 5 % len(colours)]
    return np.dstack([np.where(DISC[..., None], ink, hidden), DISC * 255]).astype(np.uint8)


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [
        (np.zeros(5), ValueError, r"shape \(5,\)"),
        (np.zeros((3, 8, 8)), ValueError, r"shape \(3, 8, 8\)"),
        (np.zeros((0, 8)), ValueError, r"shape \(0, 8\)"),
        ([[1, np.nan]], ValueError, "NaN"),
        ([[1], [1, 2]], ValueError, "different lengths"),
        (np.zeros((2, 2), complex), TypeError, "complex"),
        (None, TypeError, "None; expected an array, a path"),
        (np.broadcast_to(0.0, (10**5, 10**5)), ValueError, "the limit is"),
    ],
)
def test_bad_arrays(value, error, cause):
    with pytest.raises(error, match=f"^scene .*{cause}"):
        read_image(value, "scene")


def test_any_strides_and_byte_order(rng):
    pixels = rng.integers(0, 9999, (6, 8, 1)).astype(">u2")[::-1, ::2]
    read = read_image(pixels)
    assert read.flags.c_contiguous and read.dtype == np.uint16
    np.testing.assert_array_equal(read, pixels[..., 0])


@pytest.mark.parametrize(
    "colours",
    [
        [(0, 0, 0)],
        [(255, 255, 255)],
        [(128, 128, 128)],
        [(255, 0, 0), (0, 0, 255), (255, 255, 0)],
        [(0, 0, 0), (255, 255, 255), (128, 128, 128)],
    ],
)
@pytest.mark.parametrize(("dtype", "full"), [("u1", 255), ("u2", 4095), ("i8", 255), ("f4", 1)])
def test_a_transparent_logos_silhouette_is_one_level_line(rng, colours, dtype, full):
    clean, dirty = (
        (logo(colours, hidden) / 255 * full).astype(dtype)
        for hidden in (0, rng.integers(0, 256, (40, 60, 3)))
    )
    np.testing.assert_array_equal(opaque(clean), opaque(dirty))
    brightness = grey(clean)
    assert brightness[0, 0] in (0, full)
    np.testing.assert_array_equal(abs(brightness - brightness[0, 0]) > 0.24 * full, DISC)


def test_partial_alpha_is_blended():
    pixels = np.array([[[0, 255], [0, 51], [0, 0]]], np.uint8)
    assert opaque(pixels).tolist() == [[0, 204, 255]]
    assert opaque(pixels > 100).tolist() == [[0, 255, 255]]


def test_nothing_shows_through_full_transparency(rng):
    assert not opaque(np.dstack([rng.random((4, 4, 3)), np.zeros((4, 4))])).any()


def test_opaque_alpha_is_not_copied():
    pixels = np.full((4, 4, 4), 255, np.uint8)
    assert np.shares_memory(opaque(pixels), pixels)


def test_grey_saved_as_rgb_is_unchanged():
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    np.testing.assert_array_equal(grey(np.dstack([ramp] * 3)), ramp)
    np.testing.assert_allclose(grey(np.eye(3)[None]), [[0.299, 0.587, 0.114]], atol=1e-7)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("?", 0, 1),
        ("u1", 10, 200),
        ("u2", 0, 4095),
        ("i2", -32768, 32767),
        ("i8", 10**12, 10**12 + 5),
        ("f2", 0, 255),
        ("f4", 0, 1e-30),
        ("f8", -1.7e308, 1.7e308),
    ],
)
def test_unit_pixels_are_alike_for_every_dtype(dtype, low, high):
    pixels = np.where(DISC, high, low).astype(dtype)
    assert unit_pixels(pixels).dtype == np.float32
    np.testing.assert_array_equal(unit_pixels(pixels), DISC)
    np.testing.assert_allclose(unit_pixels(pixels, (13, 20)), shrink(DISC, (13, 20)), atol=1e-3)
    assert not unit_pixels(np.full((3, 3), high, dtype)).any()


@pytest.mark.parametrize("shape", [(1, 1), (7, 200), (150, 101), (300, 401), (333, 450)])
def test_shrink_agrees_with_pillow(simd_target, rng, shape):
    pixels = rng.integers(0, 256, (300, 401, 3), np.uint8)
    planes = [Image.fromarray(pixels[..., c].astype(np.float32)) for c in range(3)]
    expected = np.dstack([p.resize(shape[::-1], Image.Resampling.BILINEAR) for p in planes])
    np.testing.assert_allclose(shrink(pixels, shape), expected, atol=1e-3)
    np.testing.assert_allclose(shrink(pixels[..., 1], shape), expected[..., 1], atol=1e-3)


def test_shrink_keeps_flat_regions_flat():
    assert (shrink(np.full((317, 211), 0.1, np.float32), (100, 67)) == np.float32(0.1)).all()


def test_shrink_makes_no_copy_of_a_photo():
    photo = np.zeros((2000, 3000, 3), np.uint8)
    tracemalloc.start()
    shrink(photo, (400, 600))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < photo.nbytes


def test_a_list_of_paths_is_not_one_image():
    with pytest.raises(TypeError, match="scene is a list of paths"):
        read_image(["a.png", "b.png"], "scene")

import os
import signal
import threading
import tracemalloc

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage.draw import polygon2mask
from skimage.morphology import thin

import pyshape as ps
from pyshape.detection.edges import boundaries

PHOTO = skimage.data.astronaut()[:200, 120:340]
Y, X = np.indices((128, 128))
DISC = np.hypot(X - 70, Y - 66) < 40
STRONG = 0.3


def regions(edges):
    """How many sizeable areas the strong edges enclose."""
    return (np.bincount(ndimage.label(edges < STRONG)[0].ravel())[1:] > 30).sum()


def regular_polygon(corners, angle):
    turns = angle + 2 * np.pi * np.arange(corners) / corners
    return polygon2mask(DISC.shape, 64 + 50 * np.column_stack([np.sin(turns), np.cos(turns)]))


def test_a_photo_gives_thin_edges_of_graded_strength():
    edges = ps.edge_map(PHOTO)
    assert edges.shape == PHOTO.shape[:2]
    assert edges.dtype == np.float32
    assert edges.min() == 0
    assert 0.7 < edges.max() <= 1
    assert 0.01 < (edges > STRONG).mean() < 0.1
    assert thin(edges > STRONG).sum() > 0.97 * (edges > STRONG).sum()


@pytest.mark.parametrize(
    ("ink", "ground"),
    [
        (0, 255),
        (120, 110),
        ((255, 0, 0), (0, 130, 0)),  # equally bright, as are the next two
        ((0, 0, 255), (29, 29, 29)),
        ((140, 120, 128), (110, 135, 128)),
        ((255, 255, 0), (255, 255, 255)),
    ],
)
def test_a_disc_gets_one_closed_line_on_its_rim(ink, ground):
    edges = ps.edge_map(np.where(DISC[..., None], ink, ground).astype(np.uint8))
    radii = np.hypot(X - 70, Y - 66)[edges > 0]
    assert abs(radii - 40).max() <= 1
    assert abs(radii.mean() - 40) < 0.25
    assert edges[edges > 0].min() > 0.5
    assert (ndimage.convolve((edges > 0) * 1, np.ones((3, 3)))[edges > 0] == 3).all()


@pytest.mark.parametrize("corners", [3, 4, 6])
def test_outlines_stay_closed_at_corners(corners, rng):
    for angle in rng.uniform(0, np.pi, 10):
        mask = regular_polygon(corners, angle)
        edges = ps.edge_map(mask)
        assert regions(edges) == 2
        assert (
            ndimage.distance_transform_edt(mask == ndimage.binary_erosion(mask))[edges > 0].max()
            < 2.5
        )


def test_outlines_meet_at_junctions():
    assert regions(ps.edge_map(np.where(DISC, 0, 200 - 90 * (Y > 50)))) == 3


def test_a_straight_step_gives_a_straight_line():
    for picture in (X > 40, X <= 40):
        assert_array_equal(ps.edge_map(picture) > 0, X == 40)
        assert_array_equal(ps.edge_map(picture.T) > 0, Y == 40)


def test_an_outline_is_stronger_than_the_texture_inside_it():
    edges = ps.edge_map(np.where(DISC, skimage.data.grass()[:128, :128], 128))
    offsets = abs(np.hypot(X - 70, Y - 66) - 40)
    rim, inside = edges[offsets < 2], edges[DISC & (offsets > 6)]
    assert (rim > STRONG).sum() > 150
    assert np.median(rim[rim > 0]) > 2 * np.median(inside[inside > 0])


@pytest.mark.parametrize("picture", [(X > 50) & (Y > 70), PHOTO, PHOTO[..., 1] // 3 + 40])
def test_dtype_gain_and_offset_do_not_matter(picture):
    expected = ps.edge_map(picture)
    assert expected.max() > STRONG
    for dtype, gain, offset in [
        (np.uint8, 1, 0),
        (np.uint16, 257, 0),
        (np.uint16, 16, 0),
        (np.int16, 3, -500),
        (np.float32, 1, 0),
        (np.float32, 1 / 255, 0),
        (np.float64, 1 / 255, 0),
        (np.float64, 1e300, 0),
        (np.float64, 1e-300, 0),
    ]:
        assert_array_equal(ps.edge_map((picture * float(gain) + offset).astype(dtype)), expected)


def test_the_form_of_the_image_does_not_matter(tmp_path):
    grey = PHOTO[..., 1]
    Image.fromarray(grey).save(tmp_path / "grey.png")
    read_only = np.asfortranarray(grey)
    read_only.flags.writeable = False
    for form in [
        tmp_path / "grey.png",
        Image.fromarray(grey).convert("RGBA"),
        np.dstack([grey] * 3),
        read_only,
    ]:
        assert_array_equal(ps.edge_map(form), ps.edge_map(grey))


@pytest.mark.parametrize("ink", [0, 255])
def test_a_transparent_logo_shows_its_shape(ink):
    logo = np.dstack([np.full((128, 128, 3), ink), DISC * 255]).astype(np.uint8)
    assert regions(ps.edge_map(logo)) == 2


@pytest.mark.parametrize("value", [0, 0.5, 255, (10, 200, 30)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (17, 31), (100, 150)])
def test_a_constant_image_has_no_edges(shape, value):
    assert not ps.edge_map(np.full((*shape, np.size(value)), value)).any()


@pytest.mark.parametrize("shading", [X, X + Y, (X - 64) ** 2 + (Y - 64) ** 2])
def test_neither_shading_nor_the_border_makes_edges(shading):
    assert ps.edge_map(shading).max() < 0.1


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (500, 1), (17, 31), (3, 4000)])
@pytest.mark.parametrize("colours", [1, 3])
def test_odd_sizes(shape, colours, rng, simd_target):
    edges = ps.edge_map(rng.random((*shape, colours)))
    assert edges.shape == shape
    assert ((edges >= 0) & (edges <= 1)).all()


def test_tiles_leave_no_seam_and_threads_change_nothing(monkeypatch):
    photo = skimage.data.coffee()
    whole = ps.edge_map(photo)
    monkeypatch.setattr(boundaries, "TILE", 256)
    tiled = ps.edge_map(photo)
    assert_allclose(tiled, whole, atol=1e-3)
    assert_array_equal(ps.edge_map(photo, workers=2), tiled)


def test_working_memory_is_that_of_one_tile(monkeypatch):
    monkeypatch.setattr(boundaries, "TILE", 256)
    monkeypatch.setattr(boundaries, "MARGIN", 32)
    picture = np.tile(DISC, (12, 12))
    tracemalloc.start()
    ps.edge_map(picture)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * picture.size


def test_ctrl_c_stops_it(rng):
    picture = rng.integers(0, 256, (4000, 4000), np.uint8)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        ps.edge_map(picture)
    timer.join()


@pytest.mark.parametrize(
    ("image", "message"),
    [(np.zeros(5), "shape"), (np.zeros((0, 4)), "shape"), (np.full((4, 4), np.nan), "NaN")],
)
def test_bad_images_are_refused(image, message):
    with pytest.raises(ValueError, match=message):
        ps.edge_map(image)

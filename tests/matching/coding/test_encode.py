"""Arc codes, and `encode` on images and on any curves."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree
from skimage import data

import pyshape as ps
from pyshape._native import coding, core
from pyshape.matching.coding.frames import Coding, codes_of_records

from ..scenery import SHAPES, Logo, pose

CAMERA = data.camera()[60:260, 150:350]
FRAMES = ["arcs", "tangents"]


def shape(name, radius=200):
    return ps.Curves.from_list([radius * SHAPES[name]], closed=True)


def gaps(codes, others):
    """From each code to the nearest of the others, as their largest difference."""
    tree = cKDTree(others.points.reshape(len(others), -1))
    return tree.query(codes.points.reshape(len(codes), -1), p=np.inf)[0]


def spiral(count, turns):
    angle = np.linspace(0, 2 * np.pi * turns, count)
    return ps.Curves.from_list([angle[:, None] * np.c_[np.cos(angle), np.sin(angle)]])


def zigzag(count, height):
    return ps.Curves.from_list([np.c_[np.arange(count), np.arange(count) % 2 * height]])


@pytest.mark.parametrize("affine", [True, False])
def test_arc_codes_equal_the_reference(affine):
    curves = ps.affine_smooth(ps.meaningful_boundaries(data.coins())[::12], 1)
    options = (50.3, 0.4, 2, 1.2)
    codes = codes_of_records(coding.arc_codes(curves, affine, options), 0)
    expected = ps.reference.arc_codes(curves, affine, options)
    assert len(codes) == len(expected) > 100
    assert_allclose(codes.points, expected.points, atol=1.3e-4)
    assert_allclose(codes.frames, expected.frames, atol=1e-4)


def test_a_whole_ellipse_is_a_circle_in_its_frame():
    ellipse = ps.Curves.from_list([SHAPES["disc"] * [60, 25] + [7, 9]], closed=True)
    codes = codes_of_records(coding.arc_codes(ellipse, True, (150, 0.75, 1, 1.2)), 0)
    assert len(codes) >= 2
    assert_allclose(np.linalg.norm(codes.points, axis=2), 0.5**0.5, atol=0.01)
    assert_allclose(codes.frames[:, :, 2] - [7, 9], 0, atol=0.1)


@pytest.mark.parametrize("frames", FRAMES)
def test_codes_lie_on_their_curve(frames):
    encode = partial(ps.encode, frames=frames)
    outline = shape("bracket", 3).transform(pose(1000, -40))
    near = cKDTree(outline.resample(20_000).points)
    assert np.median(near.query(encode(outline).in_image())[0]) < 0.01


@pytest.mark.parametrize(("invariance", "tilt"), [("affine", 1.6), ("similarity", 1)])
@pytest.mark.parametrize("name", ["blob", "bracket", "key"])
def test_most_codes_of_a_moved_shape_have_a_twin_in_the_query(name, invariance, tilt):
    query = Coding(invariance).query_codes(shape(name), 300, mirror=False)
    moved = ps.encode(
        shape(name).transform(pose(9, 4, 33, 1.3, tilt, 20)), invariance, frames="arcs"
    )
    assert np.median(gaps(moved, query)) < 0.06


@pytest.mark.parametrize("frames", FRAMES)
def test_the_start_of_a_closed_curve_does_not_matter(frames):
    points = shape("blob").points
    codes, other = (
        ps.encode(ps.Curves.from_list([[], np.roll(points, shift, 0)], closed=True), frames=frames)
        for shift in (0, 77)
    )
    assert len(codes) > 0
    assert_array_equal(codes.points, other.points)


def test_an_arc_run_backward_has_its_code_turned_half_round():
    curve = ps.Curves.from_list([shape("blob").points[:250]])
    forward, backward = (
        codes_of_records(coding.arc_codes(each, True, (200, 0.3, 64, 1.2)), 0)
        for each in (curve, curve.reverse())
    )
    assert len(forward) == len(backward) > 20
    assert gaps(ps.Codes.from_points(-backward.points[:, ::-1]), forward).max() < 1e-3


def test_a_query_has_twins_for_the_codes_of_its_negative():
    image = Logo("bracket").image
    query = Coding().query_codes(ps.level_lines(image, [0.5]), 300, mirror=False)
    for scene in (image, 1 - image):
        assert np.median(gaps(ps.encode(scene, frames="arcs"), query)) < 0.06


@pytest.mark.parametrize("pixels", [CAMERA, data.astronaut()[:200, 100:300]], ids=["grey", "rgb"])
@pytest.mark.parametrize(
    ("dtype", "gain", "offset"),
    [("u2", 257, 0), ("i2", 3, -900), ("i8", 1000, 5), ("f4", 1 / 255, 0), ("f8", 1e200, 3e202)],
)
@pytest.mark.parametrize("frames", FRAMES)
def test_dtype_gain_and_offset_do_not_matter(pixels, dtype, gain, offset, frames):
    encode = partial(ps.encode, frames=frames)
    codes, other = encode(pixels), encode((pixels * float(gain) + offset).astype(dtype))
    assert len(codes) > 100
    assert abs(len(codes) - len(other)) <= 0.01 * len(codes)
    assert np.mean(gaps(codes, other) < 2e-3) > 0.98


@pytest.mark.parametrize("frames", FRAMES)
def test_grey_saved_as_colour_and_strides_change_nothing(frames):
    encode = partial(ps.encode, frames=frames)
    expected = encode(CAMERA).points
    assert_array_equal(encode(np.dstack([CAMERA] * 3)).points, expected)
    assert_array_equal(encode(np.asfortranarray(CAMERA)).points, expected)


@pytest.mark.parametrize("frames", FRAMES)
def test_every_target_gives_the_same_codes(simd_target, frames):
    encode = partial(ps.encode, frames=frames)
    pixels = data.astronaut()[:151, 100:297]
    codes = encode(pixels)
    core.use_target("baseline")
    assert_array_equal(codes.points, encode(pixels).points)


@pytest.mark.parametrize("frames", FRAMES)
def test_a_shape_of_equal_brightness_has_codes(frames):
    encode = partial(ps.encode, frames=frames)
    inside = Logo("bracket").image[..., None]
    assert len(encode(inside * [0.587, 0, 0] + (1 - inside) * [0, 0.299, 0])) > 10


@pytest.mark.parametrize("frames", FRAMES)
@pytest.mark.parametrize(
    "size", [(1, 1), (2, 2), (1, 500), (500, 1), (17, 31), (8, 9000), (131, 9, 3)]
)
def test_odd_sizes_are_valid_and_constant_images_have_no_codes(rng, size, frames):
    codes = ps.encode(rng.random(size), frames=frames)
    assert codes.points.shape == (len(codes), 41, 2)
    assert codes.points.dtype == codes.frames.dtype == np.float32
    assert np.isfinite(codes.in_image()).all()
    assert len(ps.encode(np.full(size, 7), frames=frames)) == 0


@pytest.mark.parametrize("side", [9, 64, 200])
@pytest.mark.parametrize(("dx", "dy", "period"), [(1, 1, 2), (1, 0, 2), (1, 1, 3), (1, -1, 4)])
@pytest.mark.parametrize("frames", FRAMES)
def test_fine_patterns_that_the_blur_erases(side, dx, dy, period, frames):
    encode = partial(ps.encode, frames=frames)
    y, x = np.indices((side, side))
    pattern = (dx * x + dy * y) % period < period / 2
    for image in (pattern, np.dstack([pattern, ~pattern, pattern])):
        assert np.isfinite(encode(image).in_image()).all()


@pytest.mark.parametrize("frames", FRAMES)
def test_a_serpentine_is_coded_from_end_to_end(frames):
    encode = partial(ps.encode, frames=frames)
    image = np.zeros((1024, 1024), bool)
    for turn, y in enumerate(range(16, 976, 32)):
        image[y : y + 16, 16:-16] = True
        image[y : y + 48, slice(16, 32) if turn % 2 else slice(-32, -16)] = True
    rows = encode(image).frames[:, 1, 2]
    assert np.histogram(rows, 8, (0, 1024))[0].min() > 4


COORDINATE = st.sampled_from([0, 1, 2, 3, -1, 50, 1e-310, 1e-40, 1e17, 1e150, -1.7e308, 1.7e308])
POLYGON = st.lists(st.tuples(COORDINATE | st.floats(-99, 99), st.floats(-99, 99)), max_size=12)


@given(st.lists(POLYGON, max_size=3), st.booleans())
def test_any_curves_are_taken(polygons, closed):
    curves = ps.Curves.from_list(polygons, closed=closed)
    assert np.isfinite(ps.robust_directions(curves).contacts).all()
    for invariance in ("affine", "similarity"):
        assert np.isfinite(ps.tangent_codes(curves, invariance, 1).points).all()
        for frames in FRAMES:
            assert np.isfinite(ps.encode(curves, invariance, frames=frames).points).all()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("points", [[], [[1, 2]], [[1, 2]] * 50, [[0, 0], [5, 5], [2, 2], [9, 9]]])
@pytest.mark.parametrize("frames", FRAMES)
def test_shapes_of_no_area_have_no_affine_codes(points, closed, frames):
    encode = partial(ps.encode, frames=frames)
    curves = ps.Curves.from_list([points], closed=closed)
    assert len(encode(curves)) == len(ps.tangent_codes(curves)) == 0


@pytest.mark.parametrize("unit", [1e-300, 1e-25, 1e25, 1e300])
@pytest.mark.parametrize("frames", FRAMES)
def test_huge_and_tiny_curves_have_frames_in_their_own_unit(unit, frames):
    encode = partial(ps.encode, frames=frames)
    codes = encode(shape("blob", unit))
    assert len(codes) > 20
    near = cKDTree(SHAPES["blob"])
    assert np.median(near.query(codes.in_image() / unit)[0]) < 0.01


def test_long_curves_are_taken():
    assert len(ps.encode(spiral(200_000, 20), frames="arcs")) > 100
    assert len(ps.robust_directions(zigzag(200_000, 30))) > 200_000
    assert len(ps.encode(zigzag(200_000, 1))) == 0


@pytest.mark.parametrize(
    "work",
    [
        lambda curves: coding.directions(curves, 0.4),
        lambda curves: coding.tangent_codes(curves, True, (5, 2), 0.4),
        lambda curves: coding.arc_codes(curves, True, (320, 0.1, 8, 1e9)),
    ],
)
def test_kernels_stop_for_a_signal(work, interrupted_after):
    curves = zigzag(1_000_000, 30)
    with interrupted_after(0.01) as stopped:
        work(curves)
    assert any("coding.pyx" in str(entry.path) for entry in stopped.traceback)


def test_codes_are_selected_and_joined():
    codes = ps.encode(shape("key"))
    assert codes[3].points.shape == (1, 41, 2)
    assert_array_equal(ps.Codes.concatenate([codes[:3], codes[3], codes[4:]]).frames, codes.frames)
    assert len(ps.Codes.concatenate([])) == 0

import pickle
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage import data
from skimage.measure import points_in_poly

import pyshape as ps
from pyshape.matching.lines import tracing

# Few values, and levels on and between them, so that pixels and saddles often tie.
coarse_images = arrays(
    np.uint8,
    array_shapes(min_dims=2, max_dims=2, max_side=9),
    elements=st.integers(0, 4),
    fill=st.nothing(),
)
COARSE_LEVELS = np.arange(-1, 5, 0.5)


def names(curves, level):
    """Something to tell each line by, in any order."""
    return [
        (float(value), bool(closed), (points.round(6) + 0).tobytes())
        for points, closed, value in zip(curves, curves.closed, level, strict=True)
    ]


def family(tree):
    known = names(tree.curves, tree.level)
    return sorted(
        (name, polarity, known[parent] if parent >= 0 else ())
        for name, polarity, parent in zip(known, tree.polarity, tree.parent, strict=True)
    )


def assert_same(a, b, tolerance=0):
    np.testing.assert_array_equal(a.offsets, b.offsets)
    np.testing.assert_array_equal(a.closed, b.closed)
    np.testing.assert_allclose(a.points, b.points, rtol=0, atol=tolerance)


def test_a_bright_pixel_gives_a_diamond_in_x_and_y():
    image = np.zeros((4, 6))
    image[1, 4] = 1
    lines = ps.level_lines(image, 0.5)
    assert lines.closed.tolist() == [True]
    assert lines[0].tolist() == [[3.5, 1], [4, 0.5], [4.5, 1], [4, 1.5]]
    assert lines.areas().tolist() == [0.5]
    assert ps.level_lines(-image, -0.5).areas().tolist() == [-0.5]


def test_a_ramp_gives_open_straight_lines_with_the_bright_side_toward_y():
    lines, level = ps.level_lines(np.mgrid[:5, :3][0], [2.75, 0.5, 9, 0.5], return_levels=True)
    assert level.tolist() == [0.5, 2.75]
    assert not lines.closed.any()
    assert lines[1].tolist() == [[0, 2.75], [1, 2.75], [2, 2.75]]


@pytest.mark.parametrize(("level", "cut_off"), [(1.9, (1, 0)), (2, (0, 0)), (2.1, (0, 0))])
def test_the_saddle_value_and_not_the_mean_joins_corners(level, cut_off):
    lines = ps.level_lines([[3, 0], [0, 6]], level)  # the saddle is 2 and the mean 2.25
    corners = {(int(line[:, 0].max() == 1), int(line[:, 1].max() == 1)) for line in lines}
    assert len(lines) == 2
    assert cut_off in corners


def test_a_pixel_on_the_level_is_dark():
    peak = np.pad([[1]], 1)
    assert len(ps.level_lines(peak, 1)) == 0
    assert ps.level_lines(peak, 0).areas().tolist() == [2]


@given(coarse_images)
def test_tree_equals_the_reference_despite_ties(image):
    expected = ps.reference.level_line_tree(image, COARSE_LEVELS)
    assert family(ps.level_line_tree(image, COARSE_LEVELS)) == family(expected)


@pytest.mark.parametrize("blur", [0, 1, 4])
@pytest.mark.parametrize("shape", [(17, 31), (2, 40), (40, 2), (30, 30)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tree_equals_the_reference(rng, shape, blur, dtype):
    image = gaussian_filter(rng.random(shape), blur).astype(dtype)
    levels = ps.default_levels(image, 9)
    assert family(ps.level_line_tree(image, levels)) == family(
        ps.reference.level_line_tree(image, levels)
    )


def test_points_lie_on_their_levels():
    image = data.coins()
    lines, level = ps.level_lines(image, np.arange(0.5, 255, 7), return_levels=True)
    values = map_coordinates(image.astype(float), lines.points.T[::-1], order=1)
    np.testing.assert_allclose(values, level.repeat(np.diff(lines.offsets)), atol=1e-9)


def test_levels_closer_than_any_table_are_told_apart(rng):
    image = 1 + rng.random((12, 12)) * 1e-9
    levels = [-1e9, *np.sort(image.ravel())[::9], 1e9]
    ours, expected = ps.level_lines(image, levels), ps.reference.level_lines(image, levels)
    assert sorted(np.diff(ours.offsets)) == sorted(np.diff(expected.offsets))


def test_thousands_of_levels():
    lines = ps.level_lines(np.pad([[60_000]], 1).astype(np.uint16), np.arange(0.5, 60_000))
    np.testing.assert_allclose(lines.areas(), 2 * (1 - np.arange(0.5, 60_000) / 60_000) ** 2, 1e-5)


@pytest.mark.parametrize("workers", [2, 7, -1])
def test_workers_change_nothing(workers):
    image, levels = data.camera(), np.arange(0.5, 255, 8)
    assert_same(ps.level_lines(image, levels, workers), ps.level_lines(image, levels))


@pytest.mark.parametrize("dtype", [bool, "u1", "i1", "u2", ">u2", "i4", "u8", "f2", "f4", "g"])
def test_dtype_changes_nothing(dtype):
    quadrant = np.pad(np.ones((5, 6)), ((0, 4), (3, 0)))
    assert_same(ps.level_lines(quadrant.astype(dtype), 0.5), ps.level_lines(quadrant, 0.5))


def test_strides_and_colour_change_nothing():
    image = data.coins()[::-3, ::2].T
    image.flags.writeable = False
    expected = ps.level_lines(image.copy(), 99.5)
    assert_same(ps.level_lines(image, 99.5), expected)
    assert_same(ps.level_lines(np.dstack([image] * 3), 99.5), expected)


@pytest.mark.parametrize(("gain", "dtype"), [(1.7e308, "f8"), (1e-305, "f8"), (3e38, "f4")])
def test_extreme_values(rng, gain, dtype):
    image, levels = rng.uniform(-1, 1, (9, 9)), np.array([-0.5, 0.1, 0.9])
    lines, level = ps.level_lines((image * gain).astype(dtype), levels * gain, return_levels=True)
    assert_same(lines, ps.level_lines(image, levels), 1e-5)
    assert set(level) == set(levels * gain)


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1)])
def test_an_image_without_cells_has_no_lines(rng, shape):
    image = rng.random(shape)
    assert len(ps.level_lines(image, 0.5)) == len(ps.level_line_tree(image)) == 0


def test_a_constant_image_or_no_level_gives_no_lines():
    assert len(ps.level_lines(np.full((8, 8), 3), [2, 3, 4])) == 0
    assert len(ps.level_line_tree(np.full((8, 8), 3.0))) == 0
    assert len(ps.level_lines(data.coins() / 2, [], workers=2)) == 0


def test_a_serpentine_is_one_whole_line():
    image = np.zeros((2048, 2048), np.uint8)
    image[1:-1:2, 1:-1] = image[2:-2:4, -2] = image[4:-2:4, 1] = 1
    lines = ps.level_lines(image, 0.5)
    assert lines.closed.tolist() == [True]
    assert len(lines.points) == 2 * int(image.sum()) + 2


@pytest.mark.parametrize(
    ("image", "levels", "error", "message"),
    [
        ([[0, np.nan]], 1, ValueError, "image holds NaN"),
        (np.zeros(5), 1, ValueError, "image has shape"),
        (np.eye(3), [np.inf], ValueError, "levels holds NaN or infinity"),
        (np.eye(3), np.eye(2), ValueError, "levels has shape"),
        (np.eye(3), None, TypeError, "levels holds"),
        (np.eye(3), range(70_000), ValueError, "70,000 levels; the limit"),
    ],
)
def test_bad_input(image, levels, error, message):
    with pytest.raises(error, match=message):
        ps.level_lines(image, levels)


def test_too_many_points_are_refused_before_tracing():
    board = np.indices((500, 500)).sum(0) % 2
    with pytest.raises(ValueError, match=f"the limit is {tracing.MAX_POINTS:,}"):
        ps.level_lines(board, np.linspace(0.1, 0.9, 5000))


def test_a_signal_stops_tracing(rng, interrupted_after):
    noise, levels = rng.random((1000, 1000)), np.linspace(0, 1, 20_000)  # minutes of work
    start = time.process_time()
    with interrupted_after(0.2):
        ps.meaningful_boundaries(noise, levels)
    assert time.process_time() - start < 20


def test_the_tree_holds_the_level_lines_and_pickles():
    image = data.coins()[:80, :120]
    tree = pickle.loads(pickle.dumps(ps.level_line_tree(image)))
    lines, level = ps.level_lines(image, ps.default_levels(image), return_levels=True)
    assert_same(tree.curves, lines)
    np.testing.assert_array_equal(tree.level, level)


def test_a_ring_nests_its_hole():
    ring = np.pad(np.pad([[0]], 1, constant_values=3), 1)
    tree = ps.level_line_tree(ring, [1, 2])
    assert tree.level.tolist() == [1, 1, 2, 2]
    assert tree.polarity.tolist() == [1, -1, 1, -1]
    assert tree.parent.tolist() == [-1, 3, 0, 2]


def test_parents_contain_their_children():
    tree = ps.level_line_tree(data.camera()[100:200, 200:300])
    closed = tree.curves.closed
    np.testing.assert_array_equal(np.sign(tree.curves.areas()[closed]), tree.polarity[closed])
    children = np.flatnonzero((tree.parent >= 0) & closed[tree.parent])
    assert len(children) > 300
    assert closed[children].all()
    for child in children:
        assert points_in_poly(tree.curves[child], tree.curves[tree.parent[child]]).all()


@pytest.mark.parametrize("image", [data.camera()[::4, ::4], np.indices((6, 8))[1] // 2 * 80])
def test_the_negative_has_the_same_tree(image):
    def shapes(tree, sign):
        known = [np.sort(points.round(6), axis=0).tobytes() for points in tree.curves]
        parents = [known[parent] if parent >= 0 else b"" for parent in tree.parent]
        return sorted(zip(known, parents, tree.polarity * sign, strict=True))

    assert shapes(ps.level_line_tree(image), 1) == shapes(ps.level_line_tree(255 - image), -1)

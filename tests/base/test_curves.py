import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage.measure import find_contours
from skimage.transform import ProjectiveTransform

import pyshape as ps

SQUARE = np.array([[0, 0], [2, 0], [2, 2], [0, 2]])


@pytest.fixture
def curves(rng):
    arrays = [rng.normal(size=(size, 2)) for size in (5, 0, 1, 2, 40, 3, 0, 17)]
    return ps.Curves.from_list(arrays, closed=[1, 1, 1, 1, 0, 1, 0, 0])


def assert_same(actual, arrays, closed):
    assert actual.closed.tolist() == list(closed)
    for curve, expected in zip(actual, arrays, strict=True):
        assert_array_equal(curve, expected)


def test_measures_match_the_reference(curves):
    assert_allclose(curves.lengths(), list(map(ps.reference.curve_length, curves, curves.closed)))
    assert_allclose(curves.areas(), list(map(ps.reference.curve_area, curves)), atol=1e-14)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_length_of_a_square_at_any_scale(scale):
    squares = ps.Curves.from_list([SQUARE * scale] * 2, closed=[True, False])
    assert_allclose(squares.lengths(), [8 * scale, 6 * scale])


def test_area_is_signed_and_exact_far_from_the_origin():
    assert ps.Curves.from_list([SQUARE + 1e12, SQUARE[::-1]]).areas().tolist() == [4, -4]


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_resampling_matches_the_reference(curves, count):
    for new, old, closed in zip(curves.resample(count), curves, curves.closed, strict=True):
        expected = ps.reference.resample_curve(old, closed, count) if len(old) else old
        assert_allclose(new, expected, atol=1e-12)


def test_resampling_by_spacing():
    shapes = ps.Curves.from_list([SQUARE, SQUARE, [[1, 1]] * 3, []], closed=[1, 0, 1, 0])
    assert shapes.resample(spacing=1).sizes.tolist() == [8, 7, 1, 0]
    assert shapes.resample(spacing=100).sizes.tolist() == [3, 2, 1, 0]
    assert_array_equal(shapes.resample(spacing=2)[0], SQUARE)


def test_resampling_passes_over_repeated_points():
    line = ps.Curves.from_list([[[0, 0], [0, 0], [1, 0], [1, 0], [4, 0], [4, 0]]])
    assert_allclose(line.resample(5).points[:, 0], range(5))


def test_transforms_agree_with_scikit_image(curves):
    matrix = np.array([[1, 0.2, 3], [-0.1, 2, 4], [0.01, 0.02, 1]])
    assert_allclose(curves.transform(matrix).points, ProjectiveTransform(matrix)(curves.points))
    linear = curves.points @ matrix[:2, :2].T
    assert_allclose(curves.transform(matrix[:2, :2]).points, linear)
    assert_allclose(curves.transform(matrix[:2]).points, linear + matrix[:2, 2])


def test_reversal(curves):
    assert_same(curves.reverse(), [curve[::-1] for curve in curves], curves.closed)


@pytest.mark.parametrize(
    "index",
    [np.s_[2:6], np.s_[6:2], np.s_[::-2], np.s_[-3:], [7, 0, 0, -4], [], np.arange(8) % 3 == 1],
)
def test_selection(curves, index):
    picked = np.arange(len(curves))[index]
    assert_same(curves[index], [curves[i] for i in picked], curves.closed[picked])


def test_chunks_cover_the_curves_and_join_again(curves):
    runs = curves.chunks(seconds_per_point=1e-3)
    assert 1 < len(runs) < len(curves)
    assert_same(ps.Curves.concatenate(curves[run] for run in runs), curves, curves.closed)


def test_no_curves():
    none = ps.Curves.concatenate([])
    assert none.chunks(1) == []
    for result in none.lengths(), none.areas(), none.resample(4), none.reverse(), none[:]:
        assert len(result) == 0
    assert len(ps.Curves.from_opencv(())) == len(ps.Curves.from_skimage([])) == 0


def test_from_opencv():
    assert_same(ps.Curves.from_opencv([SQUARE[:, None].astype(np.int32)]), [SQUARE], [True])


def test_from_skimage_swaps_rows_and_columns():
    image = np.zeros((4, 6))
    image[1, 4] = image[3, 0] = 1
    curves = ps.Curves.from_skimage(find_contours(image, 0.5))
    assert curves.closed.tolist() == [True, False]
    assert sorted(curves[0].tolist()) == [[3.5, 1], [4, 0.5], [4, 1.5], [4.5, 1]]


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_pickling(curves, protocol):
    assert_same(pickle.loads(pickle.dumps(curves, protocol)), curves, curves.closed)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.resample(), TypeError, "either count or spacing"),
        (lambda c: c.resample(0), ValueError, "count is 0"),
        (lambda c: c.resample(spacing=1e-320), ValueError, "the limit is"),
        (lambda c: c.transform(np.eye(4)), ValueError, "matrix has shape"),
        (lambda c: c.transform(np.zeros((3, 3))), ValueError, "infinity"),
        (lambda c: c.transform(np.eye(2) * 1e200).areas(), ValueError, "too large"),
        (lambda c: c[8], IndexError, "8 curves"),
        (lambda c: c[[[0]]], IndexError, "expected an integer"),
        (lambda c: c.from_list([SQUARE, [[0, np.nan]]]), ValueError, r"arrays\[1\] holds NaN"),
        (lambda c: c.from_list(SQUARE), ValueError, r"arrays\[0\] has shape \(2,\)"),
        (lambda c: c.concatenate([c, SQUARE]), TypeError, "expected Curves"),
    ],
)
def test_bad_input(curves, call, error, message):
    with pytest.raises(error, match=message):
        call(curves)

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

import pyshape as ps

FORMS = [{}, {"percentile": 0}, {"percentile": 37.5}, {"percentile": 95}, {"mean": True}]


def on_x_axis(*xs):
    return np.column_stack([xs, np.zeros(len(xs))])


def circle(count, radius=1):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def witness_by_table(a, b):
    table = cdist(a, b)
    i, j = table.min(axis=1).argmax(), table.min(axis=0).argmax()
    if table[i].min() >= table[:, j].min():
        return table[i].min(), i, table[i].argmin()
    return table[:, j].min(), table[:, j].argmin(), j


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sizes", [(1, 1), (1, 9), (8, 7), (65, 64), (257, 30), (100, 600)])
def test_forms_match_the_reference(simd_target, rng, form, sizes):
    a, b = (rng.normal(size=(size, 2)).cumsum(axis=0) for size in sizes)
    assert_allclose(ps.hausdorff(a, b, **form), ps.reference.hausdorff(a, b, **form), rtol=1e-13)
    expected = ps.reference.directed_hausdorff(a, b, **form)
    assert_allclose(ps.hausdorff(a, b, directed=True, **form), expected, rtol=1e-13)


@given(*[st.lists(st.tuples(*[st.integers(-3, 3)] * 2), min_size=1, max_size=80)] * 2)
def test_witnesses_break_ties_by_index(a, b):
    assert ps.hausdorff_witness(a, b) == witness_by_table(a, b)


@pytest.mark.parametrize("side", [5, 40, 1000])
def test_witnesses_survive_sorting(simd_target, rng, side):
    a, b = rng.integers(0, side, (2, 1500, 2))
    assert pickle.loads(pickle.dumps(ps.hausdorff_witness(a, b))) == witness_by_table(a, b)


@pytest.mark.parametrize("shuffled", [False, True])
def test_large_close_sets_in_any_order(simd_target, rng, shuffled):
    a, b = circle(30_000), circle(20_001, 1.0001)
    if shuffled:
        a, b = rng.permutation(a), rng.permutation(b)
    forth, back = KDTree(b).query(a)[0], KDTree(a).query(b)[0]
    assert_allclose(ps.hausdorff(a, b), max(forth.max(), back.max()), rtol=1e-14)
    assert_allclose(ps.hausdorff(a, b, mean=True), max(forth.mean(), back.mean()))


@pytest.mark.parametrize("form", [*FORMS, {"directed": True}])
def test_batches_match_single_pairs(simd_target, rng, form):
    sets = [rng.normal(size=(size, 2)) for size in [0, 700, *rng.integers(0, 40, 140)]]
    sets[2] = sets[1] * 1e300
    expected = np.array([[ps.hausdorff(a, b, **form) for b in sets] for a in sets[:9]])
    assert_array_equal(ps.hausdorff_matrix(sets[:9], ps.Curves.from_list(sets), **form), expected)
    assert_array_equal(ps.hausdorff_pairs(sets[:9], sets[1:10], **form), expected.diagonal(1))


def test_tiles_and_threads_change_nothing(rng):
    sets = rng.normal(size=(250, 90, 2))
    matrix = ps.hausdorff_matrix(sets, sets, workers=3)
    assert_array_equal(matrix, matrix.T)
    assert_array_equal(matrix[::-1].diagonal(), ps.hausdorff_pairs(sets[::-1], sets, workers=2))
    assert ps.hausdorff_matrix([], sets).shape == (0, 250)


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160, 1e307])
def test_extreme_scales(scale):
    assert_allclose(ps.hausdorff([[0, 0]], [[0, 0], [3 * scale, 4 * scale]]), 5 * scale)


def test_double_precision_is_kept():
    assert ps.hausdorff([[1e9, 0]], [[1e9 + 2**-20, 0]]) == 2**-20


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, ">f8", np.float64])
def test_points_are_not_a_mask(dtype):
    a, b = np.array([[1, 1], [2, 2]], dtype), np.array([[1, 32], [1, 42]], dtype).T
    assert ps.hausdorff(a, b) == 50


def test_order_of_points(simd_target):
    a, b = on_x_axis(0, 1, 2, 3, 100), on_x_axis(*range(5))
    assert ps.hausdorff(a, b) == ps.hausdorff(a[::-1], b[::-1]) == 96


def test_witness_of_a_zero_distance():
    assert ps.hausdorff_witness([(0, 0)], [(0, 1), (0, 0)], directed=True) == (0, 0, 1)


@pytest.mark.parametrize("form", FORMS)
def test_empty_sets(form):
    assert ps.hausdorff([[1, 2]], [], **form) == ps.hausdorff([], [[1, 2]], **form) == np.inf
    assert ps.hausdorff([], [], **form) == ps.hausdorff([], [[1, 2]], directed=True, **form) == 0
    assert ps.hausdorff_witness([[1, 2]], []) == (np.inf, -1, -1)


def test_percentile_is_taken_per_direction():
    a = on_x_axis(*range(20))
    assert ps.hausdorff(a, [*a, (0, 100), (1, 100)], percentile=95) == pytest.approx(95)


def test_vertices_are_measured_and_resampling_gives_polylines():
    cross = ps.Curves.from_list([[[-10, 0], [10, 0]], [[0, -10], [0, 10]]])
    assert ps.hausdorff(*cross) == pytest.approx(200**0.5)
    assert ps.hausdorff(*cross.resample(spacing=1)) == pytest.approx(10)


def test_different_curves_of_zero_area():
    assert ps.hausdorff(on_x_axis(0, 1, 2), on_x_axis(0, 1, 5)) == 3


@pytest.mark.parametrize("form", FORMS)
def test_self_distance_is_zero(simd_target, rng, form):
    points = rng.normal(size=(3000, 2)) * 1e3
    assert ps.hausdorff(points, points, **form) == ps.hausdorff(points[:9], points[:9], **form) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.hausdorff(np.array([[0, np.nan]]), np.eye(2)), "a holds NaN"),
        (lambda: ps.hausdorff(np.eye(2), np.array([[-np.inf, 0]])), "b holds NaN or infinity"),
        (lambda: ps.hausdorff_matrix([np.eye(2)], [[[0, np.inf]]]), r"sets_b\[0\] holds NaN"),
        (lambda: ps.hausdorff(np.eye(3), np.eye(3)), "a has shape"),
        (lambda: ps.hausdorff([], [], percentile=101), "percentile is 101"),
        (lambda: ps.hausdorff([], [], percentile=5, mean=True), "one of them"),
        (lambda: ps.hausdorff_pairs([np.eye(2)], []), "sets_b has 0 sets"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()

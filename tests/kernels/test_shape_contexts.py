import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pyshape as ps
from pyshape._native import core

BINNINGS = pytest.mark.parametrize("binning", ["hard", "bilinear"])
GRID = np.argwhere(np.ones((10, 10)))


@BINNINGS
@pytest.mark.parametrize(
    "options",
    [{}, {"rings": 3, "sectors": 7}, {"rings": 1, "sectors": 1}, {"scale": 0.7, "outer": 3}],
)
@pytest.mark.parametrize("count", [3, 8, 37])
def test_counts_match_the_reference(simd_target, rng, binning, options, count):
    points, about, angles = rng.normal(size=(count, 2)), rng.normal(size=(5, 2)), rng.random(5) * 9
    for extra in {}, {"about": about, "orientation": angles}:
        given = {"binning": binning, **options, **extra}
        expected = ps.reference.shape_context(points, **given)
        assert_allclose(ps.shape_context(points, **given), expected, atol=1e-5)


def test_points_on_borders(simd_target):
    cross = [[1, 0], [0, 1], [-1, 0], [0, -1], [0, 0], [2.1, 0]]
    assert np.flatnonzero(ps.shape_context(cross, [[0, 0]], scale=1)).tolist() == [36, 39, 42, 45]


@BINNINGS
def test_permuted_points_give_permuted_histograms(simd_target, rng, binning):
    order = rng.permutation(100)
    for points in GRID, rng.normal(size=(100, 2)):
        expected = ps.shape_context(points, binning=binning)[order]
        assert_allclose(ps.shape_context(points[order], binning=binning), expected, rtol=1e-6)


@BINNINGS
def test_results_are_the_same_on_every_target(simd_target, rng, binning):
    points = rng.normal(size=(20, 43, 2))
    counts = ps.shape_context(points, binning=binning)
    core.use_target("baseline")
    assert_array_equal(counts, ps.shape_context(points, binning=binning))


@pytest.mark.parametrize("scale", [1e-290, 0.1, 1e307])
def test_scale_changes_nothing(scale):
    assert_array_equal(ps.shape_context((GRID - 5) * scale), ps.shape_context(GRID))


@BINNINGS
def test_a_far_outlier_hides_no_neighbour(binning):
    counts = ps.shape_context([*GRID, (1e13, 0)], binning=binning)
    assert_allclose(counts[:100].sum(axis=1), 99, rtol=1e-6)


def test_a_point_on_the_centroid_is_not_counted():
    line = np.linspace([0.1, 0.7], [9.3, 4.9], 21)
    assert ps.shape_context(line, "centroid").sum() == 20


def test_tangents_undo_a_rotation(rng):
    curves = ps.Curves.from_list([rng.normal(size=(30, 2)), [], GRID], closed=[True, True, False])
    turned = curves.transform([[0.6, -0.8], [0.8, 0.6]])
    counts = ps.shape_context(curves, orientation="tangent")
    assert_array_equal(ps.shape_context(turned, orientation="tangent"), counts)
    assert (ps.shape_context(curves) != counts).any()


def test_batches_of_every_form(rng):
    sets = rng.normal(size=(2, 300, 60, 2))
    counts = ps.shape_context(sets, workers=2)
    assert_array_equal(counts[1, 299], ps.shape_context(sets[1, 299]))
    assert ps.shape_context(sets, np.zeros((4, 2))).shape == (2, 300, 4, 60)
    assert_allclose(
        ps.shape_context(sets, "centroid", binning="bilinear"),
        ps.shape_context(sets, sets.mean(axis=2, keepdims=True), binning="bilinear")[:, :, 0],
        atol=1e-5,
    )
    ragged = [sets[0, 0], sets[0, 1, :0], sets[0, 2, :7]]
    listed = ps.shape_context(ragged)
    assert_array_equal(listed[2], ps.shape_context(ragged[2]))
    assert_array_equal(ps.shape_context(ps.Curves.from_list(ragged)), np.concatenate(listed))
    assert ps.shape_context(ragged, "centroid").sum(axis=1).tolist() == [60, 0, 7]


@BINNINGS
@pytest.mark.parametrize("points", [[], [[1, 2]], [[1, 2]] * 9])
def test_sets_without_extent_count_nothing(points, binning):
    assert_array_equal(ps.shape_context(points, binning=binning), np.zeros((len(points), 60)))
    assert not ps.shape_context(points, [[1e308, -1e308]], binning=binning).any()


@pytest.mark.parametrize("bins", [1, 7, 60])
def test_chi2_matches_the_reference(simd_target, rng, bins):
    a, b = rng.poisson(1, (9, bins)), rng.poisson(1, (35, bins))
    a[0] = b[0] = 0
    assert_allclose(ps.chi2_matrix(a, b), ps.reference.chi2_matrix(a, b), atol=1e-6)
    assert not ps.chi2_matrix(b, b).diagonal().any()


def test_chi2_across_chunks(rng):
    a, b = rng.random((500, 60)), rng.random((4200, 60))
    assert_array_equal(ps.chi2_matrix(a, b, workers=2)[-3:, -5:], ps.chi2_matrix(a[-3:], b[-5:]))
    assert ps.chi2_matrix(a, b[:0]).shape == (500, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ps.shape_context([[0, np.nan]]), "points holds NaN"),
        (lambda: ps.shape_context(GRID, [[0, np.inf]]), "about holds NaN or infinity"),
        (lambda: ps.shape_context(np.eye(3)), "points has shape"),
        (lambda: ps.shape_context([GRID] * 2, [GRID] * 3), "about is a batch"),
        (lambda: ps.shape_context(GRID, inner=3), "inner is 3"),
        (lambda: ps.shape_context(GRID, rings=10**9), "the limit is"),
        (lambda: ps.shape_context(GRID, "centroid", orientation="tangent"), "expected angles"),
        (lambda: ps.shape_context(GRID, orientation=[1, 2]), "orientation has shape"),
        (lambda: ps.chi2_matrix([[1, -1]], [[1, 1]]), "a holds -1"),
        (lambda: ps.chi2_matrix([[1]], [[np.nan]]), "b holds NaN"),
        (lambda: ps.chi2_matrix([[1]], [[1, 1]]), "b has 2 bins"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()

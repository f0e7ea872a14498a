import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

import pyshape as ps
from pyshape._native import core

# Each defeats or strains a different bound.
DATA = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "low rank": lambda rng, shape: rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])),
    "ties": lambda rng, shape: rng.integers(0, 2, shape),
    "repeats": lambda rng, shape: rng.normal(size=(3, shape[1]))[rng.integers(0, 3, shape[0])],
    "far off": lambda rng, shape: rng.normal(size=shape) + 1e9,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    "clusters": lambda rng, shape: rng.normal(size=shape) + 1e3 * rng.integers(0, 3, (shape[0], 1)),
    "needles": lambda rng, shape: rng.normal(size=shape) + 1e8 * rng.integers(0, 3, (shape[0], 1)),
}


def assert_exact(found, queries, rows, k):
    distances = cdist(queries, rows)
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    assert_array_equal(found[1], order)
    assert_allclose(found[0], np.take_along_axis(distances, order, 1), rtol=1e-13)


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("width", [1, 2, 8, 9, 17, 60, 257])
def test_search_is_exact(simd_target, rng, kind, width):
    data = DATA[kind](rng, (1000, width))
    for k, dtype in (1, np.float32), (5, np.float64):
        queries, rows = np.split(data.astype(dtype), [67])
        for database in rows, ps.NeighbourIndex(rows):  # so few queries get no trees unasked
            assert_exact(ps.nearest(queries, database, k), queries, rows, k)


@pytest.mark.parametrize("count", [1, 8, 9, 33, 128, 129, 137, 300])
@pytest.mark.parametrize("query_count", [1, 30, 210])
def test_all_rows_in_order(simd_target, rng, count, query_count):
    queries, rows = rng.normal(size=(query_count, 12)), rng.normal(size=(count, 12))
    assert_exact(ps.nearest(queries, rows, count), queries, rows, count)


@pytest.mark.parametrize("scale", [1e-305, 1e-170, 1e170, 1e306])
def test_extreme_scales_match_the_reference(simd_target, rng, scale):
    queries, rows = np.split(rng.normal(size=(230, 11)) * scale, [30])
    distances, indices = ps.reference.nearest(queries, rows, 2)
    for database in rows, ps.NeighbourIndex(rows):
        found = ps.nearest(queries, database, 2)
        assert_array_equal(found.indices, indices)
        assert_allclose(found.distances, distances, rtol=1e-13)


def test_results_are_the_same_on_every_target(simd_target, rng):
    queries, rows = np.split(rng.normal(size=(500, 61)), [50])
    found = ps.nearest(queries, rows, 3)
    core.use_target("baseline")
    assert_array_equal(found, ps.nearest(queries, rows, 3))


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("count", [5, 1000])
def test_ties_go_to_the_lowest_index(simd_target, workers, count):
    found = ps.nearest(np.zeros((240, 20)), np.ones((count, 20)), 2, workers=workers)
    assert found.indices.tolist() == [[0, 1]] * 240


def test_self_distance_is_zero(simd_target, rng):
    rows = rng.normal(size=(2500, 20)).astype(np.float32)
    distances, indices = ps.nearest(rows, rows)
    assert not distances.any()
    assert_array_equal(indices[:, 0], range(2500))


def test_nearest_per_label(simd_target, rng):
    queries, rows = np.split(rng.normal(size=(1050, 63)).astype(np.float32), [50])
    labels = rng.permutation(np.repeat(["mug", "apple", "swan", "one"], [700, 290, 9, 1]))
    index = pickle.loads(pickle.dumps(ps.NeighbourIndex(rows, labels)))
    assert index.labels.tolist() == ["apple", "mug", "one", "swan"]
    distances, indices = index.nearest_per_label(queries, workers=2)
    for column, label in enumerate(index.labels):
        masked = np.where(labels == label, cdist(queries, rows), np.inf)
        assert_array_equal(indices[:, column], masked.argmin(axis=1))
        assert_allclose(distances[:, column], masked.min(axis=1))
    two = index.nearest_per_label(queries, 2)
    assert_array_equal(two.indices[..., 0], indices)
    assert (two.indices[:, 2, 1] == -1).all() and np.isinf(two.distances[:, 2, 1]).all()
    assert_exact(ps.nearest(queries, index, 4), queries, rows, 4)


@pytest.mark.parametrize("width", [3, 12])
@pytest.mark.parametrize("label_count", [1, 2, 700])
def test_preparation_on_threads(rng, width, label_count):
    rows, labels = rng.normal(size=(25_001, width)), rng.integers(0, label_count, 25_001)
    index = ps.NeighbourIndex(rows, labels, workers=3)
    assert_array_equal(index.nearest(rows[::50]).indices[:, 0], range(0, 25_001, 50))
    assert_exact(index.nearest(rows[:20] + 0.1, 3), rows[:20] + 0.1, rows, 3)


def test_the_index_keeps_its_own_rows():
    rows = np.eye(20)
    index = ps.NeighbourIndex(rows)
    rows[:] = 0
    assert index.nearest(np.eye(20)[[7]]).indices.item() == 7


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float16, ">f4", np.int64, np.longdouble])
def test_any_dtype_and_strides(rng, dtype):
    data = rng.integers(0, 2, (30, 200)).astype(dtype).T[::-1]
    assert_exact(ps.nearest(data[:30], data[30:]), *np.split(data.astype(float), [30]), 1)


def test_empty_input():
    assert ps.nearest(np.empty((0, 3)), np.eye(3), 2).indices.shape == (0, 2)
    empty = ps.NeighbourIndex(np.empty((0, 3)), [])
    assert empty.nearest_per_label(np.eye(3)).distances.shape == (3, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.eye(3), np.eye(4)), "queries has 3 columns"),
        ((np.eye(3), np.eye(3), 4), "k is 4"),
        ((np.eye(3), np.eye(3), 0), "k is 0"),
        ((np.eye(3), np.empty((0, 3))), "0 rows"),
        (([1, 2, 3], np.eye(3)), "queries has shape"),
        (([[np.nan]], [[1]]), "queries holds NaN"),
        (([[1]], [[np.inf]]), "database holds NaN or infinity"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        ps.nearest(*arguments)

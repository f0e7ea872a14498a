import pickle
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pyshape as ps
from pyshape._native import core
from pyshape.matching.search.index import map_here
from pyshape.matching.search.requests import CountWithin, Effort
from pyshape.matching.search.segment import Segment


def wavy(rng, count):
    """Smooth curves of length 5 about the origin, as `encode` would make."""
    angles = rng.normal(0, 0.08, (count, 40)).cumsum(axis=1)
    angles += rng.normal(0, 0.4, (count, 1)) * np.sin(np.arange(40) / 4)
    points = np.zeros((count, 41, 2))
    points[:, 1:] = np.stack([np.cos(angles), np.sin(angles)], axis=-1).cumsum(axis=1) / 8
    return points - points[:, 20:21]


def as_codes(points, kinds=0):
    codes = ps.Codes.from_points(points)
    return ps.Codes(codes.points, codes.frames, np.full(len(points), kinds, np.uint8))


def scene(seed, count, query_count, on_grid=False, kind_count=1):
    """Codes with copies and near copies, and queries of which half lie near some code."""
    rng = np.random.default_rng(seed)
    points, queries = wavy(rng, count), wavy(rng, query_count)
    near = rng.integers(count // 20 + 1, size=count // 4)
    points[count - len(near) :] = points[near] + rng.normal(0, 0.01, (len(near), 41, 2))
    points[rng.integers(count, size=count // 10)] = points[near[: count // 10]]
    queries[::2] = points[rng.integers(count // 20 + 1, size=len(queries[::2]))]
    queries[::4] += rng.normal(0, 0.01, queries[::4].shape)
    if on_grid:
        points = np.round(points * 4096) / 4096
    return (
        as_codes(queries, rng.integers(kind_count + 1, size=query_count) if kind_count > 1 else 0),
        as_codes(points, rng.integers(kind_count, size=count)),
    )


@cache
def large_scene(on_grid):
    """Enough codes for several groups in every tree, with the reference's distances."""
    queries, codes = scene(1, 9001, 8, on_grid)
    return queries, codes, ps.reference.code_distances(queries, codes)


def as_list(matches):
    return list(zip(*vars(matches).values(), strict=True))


def assert_matches(found, expected):
    assert [match[:3] for match in as_list(found)] == [match[:3] for match in expected]
    np.testing.assert_allclose(found.log10_nfa, [match[3] for match in expected], atol=1e-12)


def split_index(codes, cuts):
    """An index over stored and rewrapped segments, which get their requests pickled."""
    bounds = [0, *cuts, len(codes)]
    built = [Segment.build(codes[start:end]) for start, end in pairwise(bounds)]
    segments = [Segment.from_arrays(segment.arrays(), segment.code_trees) for segment in built]
    return ps.CodeIndex.over_segments(
        lambda request: map_here(segments, pickle.loads(pickle.dumps(request))),
        [segment.sizes() for segment in segments],
    )


def test_features_and_distances_are_the_references(simd_target):
    queries, codes = scene(0, 37, 5)
    for ours, theirs in zip(
        ps.code_features(codes), ps.reference.code_features(codes), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
    expected = ps.reference.code_distances(queries, codes)
    np.testing.assert_array_equal(ps.code_distances(queries, codes), expected)
    assert not np.diagonal(ps.code_distances(codes, codes)).any()


def test_distances_of_straight_lines(simd_target):
    along = np.linspace(0, 5, 41)[:, None]
    lines = as_codes(
        [along * [1, 0], along * [0.6, 0.8], along * [1, 0] + [0, 3], along * [1.1, 0]]
    )
    expected = [[0] * 6, [0] * 5 + [4], [0] * 5 + [3], [0.1] * 5 + [0.5]]
    np.testing.assert_allclose(ps.code_distances(lines[:1], lines)[0], expected, atol=1e-6)


def test_nfa_of_a_code_among_unlike_ones(rng):
    codes = as_codes(wavy(rng, 100))
    found = ps.CodeIndex(codes).search(codes[7:9], n_queries=10)
    assert found.database.tolist() == [7, 8]
    np.testing.assert_allclose(found.log10_nfa, np.log10(10 * 100 * (1 / 100) ** 6))


@pytest.mark.parametrize("on_grid", [False, True])
def test_a_large_index_follows_the_definition(simd_target, on_grid):
    queries, codes, distances = large_scene(on_grid)
    index, worst = ps.CodeIndex(codes), distances.max(axis=2)
    log10_nfa = np.array(list(map(ps.reference.code_log10_nfa, distances, worst, [8] * 8)))
    for eps in (1e-9, 0.01, 300):
        found = index.search(queries, eps)
        assert len(found) == (log10_nfa <= np.log10(eps)).sum() > 0
        np.testing.assert_array_equal(found.distance, worst[found.query, found.database])
        np.testing.assert_allclose(found.log10_nfa, log10_nfa[found.query, found.database])
    np.testing.assert_allclose(index.log10_nfa(queries, worst[:, :50]), log10_nfa[:, :50])
    for k, radius in [(1, np.inf), (30, 0.2), (200, np.inf), (3, 0)]:
        order = np.argsort(worst, axis=1, kind="stable")[:, :k]
        nearest = np.take_along_axis(worst, order, axis=1)
        found, indices = index.nearest(queries, k, radius)
        np.testing.assert_array_equal(indices, np.where(nearest <= radius, order, -1))
        np.testing.assert_array_equal(found, np.where(nearest <= radius, nearest, np.inf))


def test_counts_at_each_effort(simd_target):
    queries, codes, distances = large_scene(True)
    radii = np.tile(np.float32([0, 0.03, 0.1, 0.2, 0.5, 9]), (8, 1))
    exact = (distances[..., None] <= radii[:, None, None]).sum(axis=1).swapaxes(0, 1).reshape(6, -1)
    request = partial(CountWithin, queries.points, queries.kinds, np.arange(9) * 6, radii.ravel())
    segment = Segment.build(codes)
    counts, estimate, at_least, estimate_at_least = (
        request(effort, True, 1)(segment) for effort in Effort
    )
    np.testing.assert_array_equal(counts, exact)
    assert (at_least <= exact).all()
    assert (estimate_at_least <= estimate).all()
    assert 0.5 * exact.sum() < at_least.sum() < exact.sum()
    assert np.abs(estimate - exact).max() < 0.1 * len(codes)


def test_wrong_estimates_change_no_result(monkeypatch):
    queries, codes = scene(2, 1000, 30)
    monkeypatch.setattr("pyshape.matching.search.decision.ESTIMATE_SLACK", -6)
    monkeypatch.setattr("pyshape.matching.search.decision.PROOF_MARGIN", -6)
    assert_matches(
        ps.CodeIndex(codes).search(queries, 5), ps.reference.search_codes(queries, codes, 5)
    )


@given(
    seed=st.integers(0, 1000),
    count=st.integers(1, 200),
    on_grid=st.booleans(),
    kind_count=st.integers(1, 3),
    scale=st.sampled_from([1, 1, 1e-22, 1e-6, 3e5]),
    eps=st.sampled_from([1e-4, 0.01, 1.1, 1e9]),
    target=st.sampled_from(core.TARGETS),
)
def test_search_is_the_references(seed, count, on_grid, kind_count, scale, eps, target):
    queries, codes = (
        as_codes(made.points * scale, made.kinds)
        for made in scene(seed, count, 9, on_grid, kind_count)
    )
    before = core.target_name()
    core.use_target(target)
    try:
        found = ps.CodeIndex(codes).search(queries, eps)
    finally:
        core.use_target(before)
    assert_matches(found, ps.reference.search_codes(queries, codes, eps))


def test_outliers_and_degenerate_codes(simd_target, rng):
    points = wavy(rng, 700)
    points[1:4] *= [[[1e5]], [[30]], [[0]]]
    points[4:8] = points[:4] + 1e4
    points[8, 8] = points[8, 0]
    points[9:12] = rng.normal(0, 3, (3, 41, 2))
    codes = as_codes(points)
    for eps in (0.01, 50):
        expected = ps.reference.search_codes(codes[:13], codes, eps)
        assert_matches(ps.CodeIndex(codes).search(codes[:13], eps), expected)


@pytest.mark.parametrize("eps", [1e-6, 0.01, 20])
def test_the_radius_is_where_the_nfa_passes_eps(simd_target, eps):
    queries, codes, distances = large_scene(True)
    radii = ps.CodeIndex(codes).radius(queries, eps)
    for each, radius in zip(distances, radii, strict=True):
        just_inside = np.nextafter(radius, np.float32(-1))
        inside, at = ps.reference.code_log10_nfa(each, [just_inside, radius], len(queries))
        assert inside <= np.log10(eps) < at


def test_the_radius_is_infinite_if_no_nfa_passes_eps():
    queries, codes = scene(0, 50, 3)
    assert np.isinf(ps.CodeIndex(codes).radius(queries, eps=151)).all()
    assert np.isfinite(ps.CodeIndex(codes).radius(queries, eps=149)).all()


@pytest.mark.parametrize(
    ("cuts", "workers"), [([], 2), ([1, 1, 700, 701, 1500, 2900], 1), ([999], 3)]
)
def test_results_do_not_depend_on_segments_or_workers(cuts, workers):
    queries, codes = scene(2, 3000, 60, on_grid=True, kind_count=2)
    whole, split = ps.CodeIndex(codes), split_index(codes, cuts)
    expected = as_list(whole.search(queries, 1))
    assert len(expected) > 20
    assert as_list(split.search(queries, 1, workers=workers)) == expected
    for method, argument in [("nearest", 5), ("log10_nfa", 0.2), ("radius", 1)]:
        np.testing.assert_array_equal(
            getattr(split, method)(queries, argument, workers=workers),
            getattr(whole, method)(queries, argument),
        )


def test_batches_of_queries_share_eps(monkeypatch):
    queries, codes = scene(2, 500, 30, kind_count=2)
    monkeypatch.setattr("pyshape.matching.search.index.QUERIES_AT_ONCE", 7)
    assert_matches(ps.CodeIndex(codes).search(queries), ps.reference.search_codes(queries, codes))


@pytest.mark.parametrize("cuts", [[], [1, 3]])
def test_ties_go_to_the_lowest_index(rng, cuts):
    codes = as_codes(wavy(rng, 1).repeat(5, axis=0))
    assert split_index(codes, cuts).nearest(codes[:1], 2)[1].tolist() == [[0, 1]]


def test_identical_codes_take_linear_time(rng):
    codes = as_codes(wavy(rng, 1).repeat(100_000, axis=0))
    index = ps.CodeIndex(codes)
    assert len(index.search(codes[:20_000])) == 0
    assert (index.nearest(codes[:20_000], 2)[1] == [0, 1]).all()


def test_a_query_gets_its_nearest_matches_with_their_true_nfas():
    queries, codes, _ = large_scene(True)
    index = ps.CodeIndex(codes)
    full, few = index.search(queries, 300), index.search(queries, 300, most_per_query=2)
    ranks = np.arange(len(full)) - np.searchsorted(full.query, full.query)
    assert len(few) < len(full)
    assert as_list(few) == as_list(full[ranks < 2])


def test_empty_sets_and_absent_kinds(rng):
    codes = as_codes(wavy(rng, 4))
    for database in (codes[:0], as_codes(codes.points, 3)):
        index = ps.CodeIndex(database)
        assert len(index.search(codes)) == 0
        assert (index.nearest(codes, 2)[1] == -1).all()
        assert (index.log10_nfa(codes, 1) == -np.inf).all()
        assert (index.radius(codes) == np.inf).all()
    index = ps.CodeIndex(codes)
    assert len(index.search(codes[:0])) == len(index.radius(codes[:0])) == 0
    assert index.nearest(codes[:0], 3)[0].shape == (0, 3)
    assert index.log10_nfa(codes, np.empty((4, 0))).shape == (4, 0)
    assert index.nearest(codes[:1], 6)[1][0, 4:].tolist() == [-1, -1]
    assert len(ps.CodeIndex.over_segments(partial(map_here, []), []).search(codes)) == 0


def test_strided_codes_and_pickles():
    queries, codes = scene(3, 300, 10)
    index = pickle.loads(pickle.dumps(ps.CodeIndex(codes[::-2])))
    found = pickle.loads(pickle.dumps(index.search(queries[::2])))
    assert len(found) > 0
    assert_matches(found, ps.reference.search_codes(queries[::2], codes[::-2]))


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("search", {"eps": 0}, ValueError, "eps is 0"),
        ("search", {"eps": np.nan}, ValueError, "eps is nan"),
        ("search", {"n_queries": 0}, ValueError, "n_queries is 0"),
        ("search", {"workers": 0}, ValueError, "workers"),
        ("search", {"query_codes": np.zeros((1, 41, 2))}, TypeError, "query_codes is a ndarray"),
        ("nearest", {"k": 0}, ValueError, "k is 0"),
        ("nearest", {"radius": -1}, ValueError, "radius holds -1"),
        ("nearest", {"radius": np.nan}, ValueError, "radius holds NaN"),
        ("nearest", {"radius": np.ones((4, 2))}, ValueError, "radius has shape"),
        ("log10_nfa", {"distance": [1, 2]}, ValueError, "distance has shape"),
        ("log10_nfa", {"distance": "far"}, TypeError, "distance holds"),
        ("radius", {"eps": "1"}, TypeError, "eps is '1'"),
    ],
)
def test_bad_arguments_are_named(rng, method, arguments, error, message):
    codes = as_codes(wavy(rng, 4))
    with pytest.raises(error, match=message):
        getattr(ps.CodeIndex(codes), method)(**{"query_codes": codes} | arguments)


def all_arrays(codes):
    segment = Segment.build(codes)
    pieces = {kind: vars(segment.piece_trees(kind, 1)) for kind in segment.code_trees}
    return segment.arrays() | {(k, name): a for k in pieces for name, a in pieces[k].items()}


def test_a_segment_is_small_and_the_same_on_every_target(simd_target):
    codes = large_scene(True)[1]
    arrays = all_arrays(codes)
    assert sum(array.nbytes for array in arrays.values()) < 280 * len(codes)
    core.use_target("baseline")
    for name, array in all_arrays(codes).items():
        np.testing.assert_array_equal(arrays[name], array)


@pytest.mark.parametrize("on_grid", [False, True])
def test_a_segment_answers_from_memory_maps(tmp_path, on_grid):
    queries, codes = scene(4, 400, 10, on_grid, kind_count=2)
    for name, array in Segment.build(codes).arrays().items():
        np.save(tmp_path / f"{name}.npy", array)
    segment = Segment.from_arrays(
        {p.stem: np.load(p, "r") for p in tmp_path.iterdir()}, set(codes.kinds.tolist())
    )
    index = ps.CodeIndex.over_segments(partial(map_here, [segment]), [segment.sizes()])
    assert_matches(index.search(queries), ps.reference.search_codes(queries, codes))


def test_truncated_arrays_are_refused():
    arrays = Segment.build(scene(4, 400, 1)[1]).arrays()
    for name, array in arrays.items():
        with pytest.raises(ValueError, match="a segment"):
            Segment.from_arrays(arrays | {name: array[:-1]}, [0])


def test_damaged_arrays_are_never_read_out_of_bounds(simd_target, rng):
    queries, codes = scene(4, 400, 10, on_grid=True)
    arrays = Segment.build(codes).arrays()
    for name, array in arrays.items():
        noise = np.frombuffer(rng.bytes(array.nbytes), array.dtype).reshape(array.shape)
        noise = np.concatenate([noise[:-1], array[-1:]]) if name.endswith("starts") else noise
        segment = Segment.from_arrays(arrays | {name: noise}, [0])
        index = ps.CodeIndex.over_segments(partial(map_here, [segment]), [segment.sizes()])
        assert len(index.search(queries, 10)) <= len(queries) * len(codes)

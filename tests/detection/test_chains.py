import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import gaussian_filter
from skimage import draw

import pyshape as ps


def described(chains):
    return sorted((sorted(map(tuple, points)), bool(closed)) for points, closed in chains)


def test_points_are_x_and_y():
    edges = np.zeros((6, 30))
    edges[1, 4:20] = 1
    [chain] = ps.link_edges(edges)
    assert chain.tolist() == [[x, 1] for x in range(4, 20)]


@pytest.mark.parametrize(("gap", "count"), [(1, 1), (9, 1), (10, 2)])
def test_gaps_of_up_to_ten_pixels_are_bridged(gap, count):
    edges = np.zeros((5, 80))
    edges[2, :30] = edges[2, 30 + gap :] = 1
    assert len(ps.link_edges(edges)) == count


def test_chains_go_straight_through_a_crossing():
    edges = np.zeros((41, 41))
    edges[20] = edges[:, 20] = 1
    spans = sorted(np.ptp(chain, axis=0).tolist() for chain in ps.link_edges(edges))
    assert spans == [[0, 40], [40, 0]]


@pytest.mark.parametrize("broken", [False, True])
def test_a_circle_is_one_closed_chain(broken):
    edges = np.zeros((60, 60))
    edges[draw.circle_perimeter(30, 30, 20)] = 1
    edges[28:32] *= not broken
    chains = ps.link_edges(edges)
    assert chains.closed.tolist() == [True]
    assert chains.areas()[0] ** 2 == pytest.approx((np.pi * 400) ** 2, rel=0.05)


@pytest.mark.parametrize("blur", [0, 2])
def test_thick_edges_are_thinned_to_their_middle(blur):
    edges = np.zeros((30, 90))
    edges[13:18, 10:80] = 1
    [chain] = ps.link_edges(gaussian_filter(edges, blur))
    assert np.ptp(chain[:, 0]) > 60
    assert (chain[5:-5, 1] == 15).all()


def test_a_staircase_keeps_its_length():
    [chain] = ps.link_edges(np.eye(50) + np.eye(50, k=1))
    assert np.ptp(chain[:, 0]) >= 47


def test_a_huge_serpentine_is_one_chain():
    edges = np.zeros((2048, 2048), bool)
    edges[::4] = True
    for turn, row in enumerate(range(0, 2044, 4)):
        edges[row : row + 4, -(turn % 2)] = True
    [chain] = ps.link_edges(edges)
    assert len(chain) > 0.99 * edges.sum()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16, np.int16, np.float32, np.float64])
def test_integers_are_divided_by_their_maximum(dtype):
    full = np.iinfo(dtype).max if np.dtype(dtype).kind in "iu" else 1
    edges = np.zeros((40, 30), dtype)
    edges[5] = full
    edges[25] = 0 if dtype is bool else full * 0.2
    assert len(ps.link_edges(edges, threshold=0.3)) == 1
    assert len(ps.link_edges(edges.T, threshold=0.1)) == (1 if dtype is bool else 2)


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (17, 31)])
def test_odd_sizes(shape):
    assert len(ps.link_edges(np.zeros(shape))) == 0
    assert len(ps.link_edges(np.ones(shape))) <= 3


@pytest.mark.parametrize(
    ("edges", "threshold", "message"),
    [
        (np.full((4, 4), 255.0), 0.1, "expected strengths in"),
        (np.full((4, 4), np.nan), 0.1, "NaN"),
        (np.zeros(4), 0.1, "edge_map has shape"),
        (np.zeros((4, 4)), 0, "threshold"),
        (np.zeros((4, 4)), 30, "threshold"),
    ],
)
def test_bad_input(edges, threshold, message):
    with pytest.raises(ValueError, match=message):
        ps.link_edges(edges, threshold)


@given(arrays(np.uint8, st.tuples(st.integers(1, 24), st.integers(1, 24))))
def test_chains_visit_edge_pixels_once_in_short_steps(edges):
    chains = ps.link_edges(edges, 0.5)
    x, y = chains.points.astype(int).T
    assert (edges[y, x] > 127).all()
    assert len(np.unique(chains.points, axis=0)) == len(x)
    assert all(np.hypot(*np.diff(chain, axis=0).T).max() <= 10 for chain in chains)


def test_white_noise_gives_valid_chains(rng):
    chains = ps.link_edges(rng.random((300, 300)), 0.6)
    assert len(np.unique(chains.points, axis=0)) == len(chains.points) > 1000


@pytest.mark.parametrize("seed", range(8))
def test_joining_agrees_with_the_reference(seed):
    rng, edges = np.random.default_rng(seed), np.zeros((70, 70), bool)
    for _ in range(60):  # strokes that do not touch are thin already
        stroke = np.zeros_like(edges)
        start = rng.integers(12, 58, 2)
        stroke[draw.line(*start, *start + rng.integers(-12, 12, 2))] = True
        if not (gaussian_filter(stroke * 1.0, 1, radius=1) * edges).any():
            edges |= stroke
    chains = ps.link_edges(edges)
    assert described(zip(chains, chains.closed, strict=True)) == described(
        ps.reference.link_edges(edges)
    )

"""Robust directions, and the paper's frames and codes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data

import pyshape as ps

from ..scenery import SHAPES, pose, radial

MAPS = {"affine": pose(30, -70, 40, 1.7, 1.6, 25), "similarity": pose(30, -70, 40, 1.7)}
NOTCHED = np.array([[0, 0], [3, 0], [4, 4], [6, 4], [7, 0], [10, 0], [10, 8], [0, 8]]) * 10.0


def curve(points, closed=True):
    return ps.Curves.from_list([points], closed=closed)


def sine(count=4001):
    x = np.linspace(0.3, 8 * np.pi - 0.3, count)
    return curve(20 * np.c_[x, np.sin(x)], closed=False)


def contacts(curves, kind):
    found = ps.robust_directions(curves)
    return found.contacts[found.kind == kind]


def gaps(codes, others):
    """From each code to the nearest of the others."""
    return abs(codes.points[:, None] - others.points).max(axis=(2, 3)).min(axis=1)


@pytest.fixture(scope="module")
def lines():
    return ps.affine_smooth(ps.meaningful_boundaries(data.coins())[::6], 1.5)


def test_directions_equal_the_reference(lines):
    found = ps.robust_directions(lines)
    expected = [
        (k, kind, [[a.real, a.imag], [b.real, b.imag]])
        for k, points in enumerate(lines)
        for kind, _, _, a, b in ps.reference.robust_directions(points, lines.closed[k])
    ]
    curves, kinds, points = zip(*expected, strict=True)
    assert set(kinds) == {"inflection", "bitangent", "flat"}
    assert_array_equal(found.curve, curves)
    assert_array_equal(found.kind, kinds)
    assert_allclose(found.contacts, points, atol=1e-9)


@pytest.mark.parametrize("length", [1, 5])
@pytest.mark.parametrize("invariance", MAPS)
def test_codes_equal_the_reference(lines, invariance, length):
    codes = ps.tangent_codes(lines, invariance, length)
    expected = ps.reference.tangent_codes(lines, invariance, length)
    assert len(codes) == len(expected) > 30
    assert_allclose(codes.points, expected.points, atol=1.3e-4)
    assert_allclose(codes.frames, expected.frames, atol=1e-4)


def test_a_sine_inflects_on_its_axis_and_has_lids_on_its_crests():
    inflections = contacts(sine(), "inflection").mean(axis=1) / 20
    assert_allclose(inflections, np.c_[np.arange(1, 8) * np.pi, np.zeros(7)], atol=0.01)
    lids = contacts(sine(), "bitangent") / 20
    assert len(lids) == 12
    assert_allclose(abs(lids[..., 1]), 1, atol=1e-6)


def test_contacts_lie_between_sparse_vertices():
    lids = contacts(sine(75), "bitangent") / 20
    assert len(lids) == 12
    assert_allclose(abs(lids[..., 1]), 1, atol=0.002)  # the vertices fall short by up to 0.014


def test_a_polygon_keeps_its_corners():
    assert_array_equal(contacts(curve(NOTCHED), "bitangent")[:, :, 1], [[0, 0]])
    assert len(contacts(curve(NOTCHED), "flat")) == len(NOTCHED)


def test_the_end_of_an_open_curve_is_no_contact():
    x = np.linspace(-2.5, 2.5, 200)
    bump = curve(20 * np.c_[x, np.cos(x)], closed=False)
    assert len(contacts(bump, "inflection")) == 2
    assert len(contacts(bump, "bitangent")) == 0


def test_the_similarity_frame_of_a_rectangle_is_its_side():
    codes = ps.tangent_codes(curve([[0, 0], [60, 0], [60, 40], [0, 40]]), "similarity", 2)
    assert_allclose(codes.frames[0], [[60, 0, 30], [0, 60, 0]])
    assert_allclose(
        codes.points[0, ::10], [[-0.5, 0.5], [-0.5, 0], [0, 0], [0.5, 0], [0.5, 0.5]], atol=1e-3
    )


def test_the_affine_frames_of_a_parallelogram_make_it_the_unit_square():
    codes = ps.tangent_codes(curve([[0, 0], [60, 0], [80, 40], [20, 40]]), "affine", 3)
    assert len(codes) == 4
    assert_allclose(codes.frames[0], [[60, 20, 0], [0, 40, 0]], atol=1e-5)
    for points in codes.points:
        assert_allclose(points[::20], [[0, 0], [1, 0.5], [0, 1]], atol=1e-3)


@pytest.mark.parametrize("invariance", MAPS)
def test_codes_stay_and_frames_follow_under_a_map(invariance):
    shape = curve(100 * SHAPES["blob"])
    codes = ps.tangent_codes(shape, invariance, 2)
    moved = ps.tangent_codes(shape.transform(MAPS[invariance]), invariance, 2)
    twins = abs(codes.points[:, None] - moved.points).max(axis=(2, 3)).argmin(axis=1)
    steady = gaps(codes, moved) < 2e-3  # flat parts depend on the metric
    assert steady.sum() >= 8
    assert_allclose(
        codes.placed(MAPS[invariance]).frames[steady], moved.frames[twins[steady]], atol=0.2
    )


@pytest.mark.parametrize("invariance", MAPS)
def test_the_start_and_repeated_vertices_do_not_matter(invariance):
    points = 100 * SHAPES["blob"]
    codes = ps.tangent_codes(curve(points), invariance, 2)
    other = ps.tangent_codes(curve(np.roll(points.repeat(2, 0), 201, 0)), invariance, 2)
    assert len(codes) == len(other) > 0
    assert gaps(codes, other).max() < 1e-3


def test_a_finely_sampled_curve_loses_no_frame():
    shapes = (radial(lambda t: 100 + 30 * np.sin(3 * t), n) for n in (2000, 200_000))
    coarse, fine = (ps.tangent_codes(curve(points), "affine", 2) for points in shapes)
    assert len(coarse) > 5
    assert len(fine) >= len(coarse)
    assert np.median(gaps(coarse, fine)) < 0.01


def test_a_code_has_the_chosen_length_and_each_length_is_a_kind():
    shape, kinds = curve(100 * SHAPES["blob"]), set()
    for invariance in MAPS:
        for length in (0.5, 1, 2, 3, 5):
            codes = ps.tangent_codes(shape, invariance, length)
            lengths = np.linalg.norm(np.diff(codes.points, axis=1), axis=2).sum(axis=1)
            assert_allclose(lengths, length, rtol=0.08)
            kinds |= set(codes.kinds.tolist())
        kinds |= set(ps.encode(shape, invariance, frames="arcs").kinds.tolist())
    assert len(kinds) == 12


@pytest.mark.parametrize("count", [3, 4, 17, 1000])
def test_convex_closed_curves_have_only_flat_parts(count):
    found = ps.robust_directions(curve(radial(np.ones_like, count) * [300, 100]))
    assert set(found.kind) == {"flat"}


@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**1000])
def test_the_unit_does_not_matter(unit):
    shape, scaled = curve(100 * SHAPES["blob"]), curve(100 * SHAPES["blob"] * unit)
    found = ps.robust_directions(scaled, 0.4 * unit)
    assert_allclose(found.contacts / unit, ps.robust_directions(shape).contacts)
    codes, expected = ps.tangent_codes(scaled, wiggle=0.4 * unit), ps.tangent_codes(shape)
    assert_array_equal(codes.points, expected.points)
    assert_allclose(codes.frames / unit, expected.frames)


def test_directions_pickle():
    found = ps.robust_directions(sine())
    assert_array_equal(pickle.loads(pickle.dumps(found)).contacts, found.contacts)


@pytest.mark.parametrize(
    "bad", [{"invariance": "rigid"}, {"length": 0}, {"length": 13}, {"wiggle": np.nan}]
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ps.tangent_codes(sine(), **bad)


def test_an_array_is_not_curves():
    with pytest.raises(TypeError, match="expected Curves"):
        ps.robust_directions(NOTCHED)

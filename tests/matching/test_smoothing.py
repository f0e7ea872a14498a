import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage import data, measure

import pyshape as ps

SQUARE = np.array([(0, 0), (10, 0), (10, 10), (0, 10)], float)
ELL = np.array([(0, 0), (20, 0), (20, 6), (7, 6), (7, 15), (0, 15)], float)


def smooth(points, scale, closed=True, **options):
    return ps.affine_smooth(ps.Curves.from_list([points], closed), scale, **options)[0]


def polar(radius, angles):
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


def circle(radius, count=720):
    return polar(radius, np.linspace(0, 2 * np.pi, count, endpoint=False))


def star(count=400):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return polar(12 + 4 * np.cos(5 * angles) + np.sin(2 * angles), angles)


def radius_after(radius, scale):
    return (radius ** (4 / 3) - scale ** (4 / 3)) ** 0.75


def radii(ring):
    """The distances from the origin of the vertices and of the edges' middles."""
    return np.hypot(*np.concatenate([ring, (ring + np.roll(ring, 1, axis=0)) / 2]).T)


def distances(points, curve, closed):
    path = np.concatenate([curve, curve[:1]]) if closed else curve
    edges, offsets = np.diff(path, axis=0), points[:, None] - path[:-1]
    shares = (offsets * edges).sum(-1) / np.maximum((edges**2).sum(-1), 1e-300)
    return np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * edges, axis=-1).min(axis=1)


def gap(a, b, closed=True):
    return max(distances(a, b, closed).max(), distances(b, a, closed).max())


def inflections(points, closed=True):
    edges = np.diff(np.concatenate([points, points[:3]]) if closed else points, axis=0)
    turns = edges[:-1, 0] * edges[1:, 1] - edges[:-1, 1] * edges[1:, 0]
    return np.count_nonzero(turns[1:] * turns[:-1] <= 0)


@pytest.fixture(scope="module")
def lines():
    image = data.camera()[60:260, 150:350]
    contours = [c for level in (50.5, 150.5) for c in measure.find_contours(image, level)]
    return ps.Curves.from_skimage([c for c in contours if len(c) > 50])


@pytest.mark.parametrize("count", [200, 721, 20_000])
@pytest.mark.parametrize("scale", [0.01, 1, 7])
@pytest.mark.parametrize("size", [1.1, 1.3, 1.7, 2.5, 4, 7, 12, 40, 300])
def test_a_circle_follows_the_closed_form(size, scale, count):
    ring = smooth(circle(size * scale, count), scale)
    np.testing.assert_allclose(radii(ring), radius_after(size * scale, scale), rtol=0.005)


def test_a_circle_may_be_unevenly_sampled_and_rounded(rng):
    points = polar(10, np.sort(rng.uniform(0, 2 * np.pi, 3000))).astype(np.float32)
    np.testing.assert_allclose(radii(smooth(points, 6)), radius_after(10, 6), rtol=0.005)


def test_an_ellipse_shrinks_like_the_circle_of_its_area():
    ring = smooth(circle(10) * (20, 1 / 20), 6) / (20, 1 / 20)
    np.testing.assert_allclose(radii(ring), radius_after(10, 6), rtol=0.005)


@pytest.mark.parametrize("tolerance", [1, 0.1, 0.02])
def test_a_circle_vanishes_at_its_radius(tolerance):
    assert len(smooth(circle(5), 4.7, tolerance=tolerance)) > 3
    assert smooth(circle(5), 5.2, tolerance=tolerance).shape == (0, 2)


def test_noise_does_not_hold_a_circle_back(rng):
    ring = smooth(circle(100, 50_000) + rng.normal(0, 0.3, (50_000, 2)), 60)
    np.testing.assert_allclose(radii(ring), radius_after(100, 60), rtol=0.02)
    assert inflections(ring) == 0


@pytest.mark.parametrize(("tolerance", "error"), [(0.1, 0.06), (0.01, 0.015)])
def test_a_corner_becomes_a_hyperbola(tolerance, error):
    """The branch of xy = r^2 / 2 grows as a circle of radius r shrinks, so r is the scale."""
    branch = smooth([(1e4, 0), (0, 0), (0, 1e4)], 1, closed=False, tolerance=tolerance)
    near = branch[branch.max(axis=1) < 20]
    assert len(near) >= 8
    np.testing.assert_allclose(np.sqrt(2 * near.prod(axis=1)), 1, rtol=error)


@pytest.mark.parametrize(
    ("points", "closed"), [(circle(10, 3), True), (star(), True), (ELL, True), (ELL, False)]
)
def test_agrees_with_the_reference(points, closed):
    curves = ps.Curves.from_list([points], closed)
    expected = ps.reference.affine_smooth(curves, 3, steps=20, spacing=0.04)[0]
    assert gap(smooth(points, 3, closed), expected, closed) < 0.3
    assert gap(smooth(points, 3, closed, tolerance=0.02), expected, closed) < 0.06


def test_the_reference_follows_the_closed_form():
    curves = ps.Curves.from_list([circle(10), circle(4)], closed=True)
    large, small = ps.reference.affine_smooth(curves, 5, spacing=0.05)
    np.testing.assert_allclose(radii(large), radius_after(10, 5), rtol=0.005)
    assert len(small) == 0


@pytest.mark.parametrize("tolerance", [0.2, 0.1, 0.05])
def test_the_tolerance_holds_on_level_lines(lines, tolerance):
    exact = ps.affine_smooth(lines, 2, tolerance=0.01)
    rough = ps.affine_smooth(lines, 2, tolerance=tolerance)
    triples = zip(exact, rough, lines.closed, strict=True)
    errors = np.concatenate([distances(a[::4], b, closed) for a, b, closed in triples if len(b)])
    assert np.quantile(errors, 0.97) < 2 * tolerance


def test_two_smoothings_add_up():
    twice = smooth(smooth(star(), 2, tolerance=0.02), 2, tolerance=0.02)
    assert gap(twice, smooth(star(), 2 * 2**0.75, tolerance=0.02)) < 0.04


@pytest.mark.parametrize(
    "matrix",
    [
        [[1, 3, 5], [0, 1, -2]],
        [[8, 0, 0], [0, 1 / 8, 0]],
        [[0, 1, 0], [1, 0, 0]],
        [[2, 1, 0], [-1, 3, 0]],
        [[1e-3, 0, 0], [0, 1e-3, 0]],
        [[1e6, 0, 0], [0, 1e6, 0]],
        [[1, 0, 1e8], [0, 1, -1e8]],
    ],
)
@pytest.mark.parametrize("closed", [True, False])
def test_commutes_with_affine_maps(matrix, closed):
    linear, shift = np.array(matrix)[:, :2], np.array(matrix)[:, 2]
    scale = 2 * abs(np.linalg.det(linear)) ** 0.5
    for points in star(), ELL:
        mapped = smooth(points @ linear.T + shift, scale, closed)
        back = (mapped - shift) @ np.linalg.inv(linear).T
        assert gap(back, smooth(points, 2, closed), closed) < 1e-5


@pytest.mark.parametrize("unit", [2.0**-1000, 2.0**1019])
def test_any_unit_gives_the_same_curve(unit):
    np.testing.assert_allclose(smooth(star() * unit, 2 * unit) / unit, smooth(star(), 2))


def test_the_start_and_direction_matter_little():
    expected = smooth(star(), 2)
    assert gap(smooth(np.roll(star(), 37, axis=0), 2), expected) < 0.2
    assert gap(smooth(star()[::-1], 2), expected) < 0.2


def test_repeated_and_collinear_points_change_nothing():
    dense = ps.Curves.from_list([SQUARE], closed=True).resample(400)[0]
    padded = np.repeat(np.roll(dense, 3, axis=0), 3, axis=0)
    ring = smooth(np.concatenate([padded, padded[:1]]), 2)
    assert gap(ring, smooth(SQUARE, 2)) < 0.05
    assert inflections(ring) == 0


def test_a_triangle_rounds_off_and_then_vanishes():
    triangle = circle(10, 3)
    ring = smooth(triangle, 4)
    assert inflections(ring) == 0
    assert gap(ring, ring @ [[-0.5, 0.75**0.5], [-(0.75**0.5), -0.5]]) < 0.1
    assert len(smooth(triangle, 8)) == 0


def test_inflections_are_kept_but_never_added(lines):
    assert inflections(smooth(star(), 1)) == 10
    assert inflections(smooth(ELL, 1)) == 2
    for before, after, closed in zip(lines, ps.affine_smooth(lines, 2), lines.closed, strict=True):
        assert len(after) == 0 or inflections(after, closed) <= inflections(before, closed) / 2


def test_straight_parts_take_few_vertices():
    points = ps.Curves.from_list([SQUARE * 100], closed=True).resample(4000)[0]
    assert len(smooth(points, 1)) < 200
    slope = np.linspace((0.1, 0.2), (700.3, 300.7), 5000)
    np.testing.assert_array_equal(smooth(slope, 1, closed=False), slope[[0, -1]])


def test_open_curves_keep_their_ends_and_all_their_direction(lines):
    smoothed = ps.affine_smooth(lines, 2)
    np.testing.assert_array_equal(smoothed.closed, lines.closed)
    assert not lines.closed.all()
    for before, after in zip(lines[~lines.closed], smoothed[~lines.closed], strict=True):
        np.testing.assert_array_equal(after[[0, -1]], before[[0, -1]])
    rings = ps.affine_smooth(ps.Curves.from_list([ELL, ELL[::-1]], closed=True), 2)
    assert np.sign(rings.areas()).tolist() == [1, -1]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_curves_of_too_few_points(count):
    assert len(smooth(SQUARE[:count], 1)) == 0
    np.testing.assert_array_equal(smooth(SQUARE[:count], 1, closed=False), SQUARE[:count])


@pytest.mark.parametrize("workers", [1, 2])
def test_no_curves(workers):
    assert len(ps.affine_smooth(ps.Curves.from_list([]), 1, workers)) == 0


@pytest.mark.parametrize(
    "points",
    [[(3, 4)] * 9, [(0, 0), (5, 5), (9, 9), (2, 2)], [(0, 0), (9, 0), (0, 0), (0, 7), (0, 0)]],
)
def test_curves_of_no_area(points):
    assert len(smooth(points, 0.1)) == 0
    np.testing.assert_array_equal(smooth(points, 0.1, closed=False), [points[0], points[-1]])


def test_a_figure_of_eight_keeps_both_lobes():
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    eight = smooth(20 * np.column_stack([np.cos(angles), np.sin(2 * angles) / 2]), 2)
    assert eight[:, 0].min() < -19 < 19 < eight[:, 0].max()
    assert inflections(eight) == 2


def test_a_circle_traced_twice_shrinks_alike():
    ring = smooth(np.tile(circle(10), (2, 1)), 4)
    np.testing.assert_allclose(radii(ring), radius_after(10, 4), rtol=0.01)


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("scale", [0.3, 1, 2, 4])
def test_small_loops_do_not_swallow_the_path_they_are_on(scale, closed):
    angles = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    path = smooth(polar(50, angles) + polar(1, -150 * angles), scale, closed)
    assert distances(circle(50, 100), path, closed).max() < 2


def test_each_turn_of_a_spiral_shrinks_like_a_circle():
    angles = np.linspace(0, 400 * np.pi, 200_000)
    spiral = smooth(polar(10 + angles / 10, angles), 5, closed=False)
    turned = np.unwrap(np.arctan2(*spiral.T[::-1]))
    inner = (turned > 10) & (turned < angles[-1] - 10)
    expected = radius_after(10 + turned[inner] / 10, 5)
    np.testing.assert_allclose(np.hypot(*spiral[inner].T), expected, atol=0.25)


@pytest.mark.parametrize("scale", [1e3, 1e30, 1.7e308])
def test_huge_scales_leave_nothing_or_a_chord(scale):
    assert len(smooth(star(), scale)) == 0
    np.testing.assert_array_equal(smooth(star(), scale, closed=False), star()[[0, -1]])


@pytest.mark.parametrize("scale", [0, 5e-324, 1e-30, 1e-11, 1e-8, 1e-4])
def test_tiny_scales_change_little_and_add_few_vertices(scale):
    for points in ELL, star(30), SQUARE @ [[0.8, 0.6], [-0.6, 0.8]]:
        ring = smooth(points, scale)
        assert gap(ring, points) <= 2 * scale + 1e-6
        assert len(ring) < 150 * len(points)


def test_subnormal_coordinates_add_few_vertices():
    unit = 1e-310
    assert len(smooth(star(7) * unit, 1e-10 * unit, tolerance=0.05)) < 7 * 400


@given(
    st.one_of(
        arrays(float, st.tuples(st.integers(3, 40), st.just(2)), elements=elements)
        for elements in (st.integers(-3, 3), st.floats(allow_nan=False, allow_infinity=False))
    ),
    st.floats(0.01, 10) | st.floats(0, allow_infinity=False),
    st.booleans(),
)
def test_any_curve_stays_in_its_box(points, scale, closed):
    result = smooth(points, scale, closed)
    assert ((points.min(axis=0) <= result) & (result <= points.max(axis=0))).all()
    assert len(result) >= 2 or closed


@pytest.mark.parametrize("scale", [1e-6, 0.01, 1])
def test_a_scribble_grows_by_a_bounded_factor(rng, scale):
    assert len(smooth(rng.random((2000, 2)), scale)) < 100 * 2000


def test_threads_give_the_same_result(lines):
    many = ps.Curves.concatenate([lines] * 30)
    alone, together = ps.affine_smooth(many, 1.5), ps.affine_smooth(many, 1.5, workers=3)
    np.testing.assert_array_equal(alone.points, together.points)
    np.testing.assert_array_equal(alone.offsets, together.offsets)


def test_a_signal_stops_a_long_call(rng, interrupted_after):
    walk = rng.normal(size=(20_000, 2)).cumsum(axis=0)  # minutes of work at this tolerance
    start = time.process_time()
    with interrupted_after(0.05):
        smooth(walk, 1, tolerance=0.001)
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"curves": [SQUARE]}, TypeError),
        ({"scale": -1}, ValueError),
        ({"scale": np.nan}, ValueError),
        ({"scale": np.inf}, ValueError),
        ({"scale": "1"}, TypeError),
        ({"tolerance": 1e-6}, ValueError),
        ({"tolerance": 2}, ValueError),
        ({"workers": 0}, ValueError),
    ],
)
def test_bad_arguments_are_named(arguments, error):
    with pytest.raises(error, match=next(iter(arguments))):
        ps.affine_smooth(**{"curves": ps.Curves.from_list([SQUARE]), "scale": 1} | arguments)

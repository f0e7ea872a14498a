import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from skimage import data, draw

import pyshape as ps
from pyshape.base.ranges import robust_range

PHOTO = data.camera()[60:316, 150:406]


def disc(size, radius):
    image = np.zeros((size, size), np.uint8)
    image[draw.disk((size // 2, size // 2), radius)] = 255
    return image


def assert_same_lines(a, b, tolerance):
    """The same curves in the same order, whichever way each one runs."""
    np.testing.assert_array_equal(a.offsets, b.offsets)
    for first, second in zip(a, b, strict=True):
        np.testing.assert_allclose(np.sort(first, 0), np.sort(second, 0), atol=tolerance)


@pytest.mark.parametrize(
    "options", [{}, {"maximal": False}, {"eps": 1e-8}, {"eps": 1e3}, {"max_overlap": 0.6}], ids=str
)
@pytest.mark.parametrize(
    "image",
    [PHOTO[60:110, 60:130], data.coins()[20:90, :120] / 255, data.horse()[::6, ::6] * 1.0],
    ids=["camera", "coins", "horse"],
)
def test_equals_the_reference(image, options):
    low, high = robust_range(image)
    levels = np.linspace(low, high, 14)[1:-1] + 1e-3
    found = ps.rate_boundaries(image, levels, **options)
    expected = ps.reference.rate_boundaries(image, levels, high - low, **options)
    assert len(found) > 0
    np.testing.assert_allclose(found.log10_nfa, expected.log10_nfa, atol=1e-9)
    assert sorted(zip(found.level, np.diff(found.curves.offsets), strict=True)) == sorted(
        zip(expected.level, np.diff(expected.curves.offsets), strict=True)
    )


def test_the_nfa_of_a_step_in_closed_form():
    step = np.pad(np.ones((21, 6)), ((0, 0), (6, 0)))
    found = ps.rate_boundaries(step, [0.25, 0.75], maximal=False)
    # Two lines of length 20, on the one column of steep cells among eleven.
    np.testing.assert_allclose(found.log10_nfa, [np.log10(2 / 11**10)] * 2)


def test_counts_are_near_those_of_the_authors_code():
    image, levels = data.camera(), np.arange(0.5, 255)
    assert len(ps.level_lines(image, levels)) == pytest.approx(261_995, rel=0.02)
    assert len(ps.meaningful_boundaries(image, levels, maximal=False)) == pytest.approx(8408, 0.07)
    assert len(ps.meaningful_boundaries(image, levels)) == pytest.approx(1177, rel=0.08)


@pytest.mark.parametrize("tones", [2, 256])
def test_white_noise_has_no_boundary(rng, tones):
    assert len(ps.meaningful_boundaries(rng.integers(0, tones, (700, 700)))) == 0


def test_a_dense_drawing_is_found():
    comb = np.zeros((40, 40), bool)
    comb[1:-1, 1:-1] = np.arange(38) % 4 < 2
    comb[1:3, 1:-1] = True
    assert ps.meaningful_boundaries(comb).areas() == pytest.approx([comb.sum()], rel=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image.astype(np.int64) * 3 + 10**12,
        lambda image: image / 255,
        lambda image: image.astype(np.float32) * 0.013 - 1,
        lambda image: (image - 128.0) * 1.4e306,
        lambda image: image * 1e-300,
        lambda image: 255 - image,
    ],
)
@pytest.mark.parametrize("image", [PHOTO, data.horse() * np.uint8(255)], ids=["photo", "binary"])
def test_dtype_gain_offset_and_negation_change_nothing(image, change):
    for max_overlap in (1, 0.7):
        expected = ps.meaningful_boundaries(image, max_overlap=max_overlap)
        found = ps.meaningful_boundaries(change(image), max_overlap=max_overlap)
        assert_same_lines(found, expected, 1e-3)


@pytest.mark.parametrize(("size", "radius"), [(24, 8), (100, 45), (1500, 6)])
def test_a_binary_logo_gives_its_outline_once(size, radius):
    image = disc(size, radius)
    found = ps.rate_boundaries(image)
    assert found.level == pytest.approx([127.5], abs=0.5)
    assert found.curves.areas() == pytest.approx([np.count_nonzero(image)], rel=0.01)
    assert ps.meaningful_boundaries(~image).areas() == pytest.approx(-found.curves.areas())


@pytest.mark.parametrize("ink", [True, False])
def test_a_hairline_drawing_keeps_both_sides_of_its_stroke(ink):
    image = np.full((80, 80), not ink)
    image[draw.circle_perimeter(40, 40, 30)] = ink
    lines = ps.meaningful_boundaries(image, max_overlap=0.5)
    assert sorted(np.sqrt(abs(lines.areas()) / np.pi)) == pytest.approx([29.5, 30.5], abs=0.2)


def test_a_small_logo_is_found_on_a_large_noisy_ground_with_hot_pixels(rng):
    image = gaussian_filter(disc(600, 10) * 1.0, 1) + rng.normal(1000, 3, (600, 600))
    image[rng.integers(0, 250, 40), rng.integers(0, 600, 40)] = 65535
    radii = np.hypot(*(ps.meaningful_boundaries(image)[0] - 300).T)
    assert 8 < radii.min() < radii.max() < 13


@pytest.mark.parametrize("hot", [1e4, -3e38])
def test_hot_pixels_leave_levels_and_boundaries(rng, hot):
    image = PHOTO.astype(np.float32)
    image[tuple(rng.integers(0, 256, (2, 30)))] = image[5:8, 5:8] = hot
    np.testing.assert_allclose(ps.default_levels(image), ps.default_levels(PHOTO), atol=3)
    assert len(ps.meaningful_boundaries(image)) == pytest.approx(
        len(ps.meaningful_boundaries(PHOTO)), rel=0.1
    )


def test_thinning_drops_duplicates_and_keeps_the_edges():
    every, thinned = ps.rate_boundaries(PHOTO), ps.rate_boundaries(PHOTO, max_overlap=0.8)
    assert len(thinned.curves.points) < 0.7 * len(every.curves.points)
    assert thinned.log10_nfa[0] == every.log10_nfa[0]
    assert (np.diff(thinned.log10_nfa) >= 0).all()
    distances, _ = KDTree(thinned.curves.points).query(every.curves.points)
    assert np.mean(distances < 2) > 0.97


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 500), (500, 1), (17, 31)])
def test_odd_sizes_and_constant_images(rng, shape):
    assert len(ps.meaningful_boundaries(rng.random(shape))) <= 1
    assert len(ps.meaningful_boundaries(np.full(shape, 7))) == 0
    assert len(ps.meaningful_boundaries(np.full(shape, 7), levels=[7])) == 0


def test_checkerboards():
    y, x = np.indices((120, 120))
    assert len(ps.meaningful_boundaries((x + y) % 2)) == 0
    assert ps.meaningful_boundaries((x // 20 + y // 20) % 2).lengths().sum() > 1100


def test_all_meaningful_lines_are_refused_if_they_could_fill_the_memory():
    board = np.indices((500, 500)).sum(0) % 2
    with pytest.raises(ValueError, match="ask for fewer levels"):
        ps.meaningful_boundaries(board, np.linspace(0.1, 0.9, 5000), maximal=False)


def test_results_pickle():
    found = ps.rate_boundaries(PHOTO)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(found)).log10_nfa, found.log10_nfa)


@pytest.mark.parametrize("count", [1, 2, 5, 32, 300])
def test_default_levels_are_even_and_follow_the_negative(count):
    levels = ps.default_levels(PHOTO, count)
    low, high = robust_range(PHOTO)
    even = low + (np.arange(count) + 0.5) * (high - low) / count
    np.testing.assert_allclose(levels, even, atol=0.3)
    np.testing.assert_allclose(255 - ps.default_levels(255 - PHOTO, count)[::-1], levels)
    assert (levels % 0.5 != 0).all()


def test_default_levels_of_plain_images():
    assert len(ps.default_levels(np.ones((9, 9)))) == 0
    assert ps.default_levels(np.eye(9)) == pytest.approx([0.5], abs=0.01)


def test_a_run_across_two_strips_counts():
    image = np.zeros((8, 1 << 16), np.uint8)
    image[3:7, 9], image[0, 0] = 100, 255
    assert robust_range(image) == (0, 100)


@pytest.mark.parametrize(
    "options", [{"eps": 0}, {"eps": np.nan}, {"max_overlap": 2}, {"max_overlap": None}], ids=str
)
def test_bad_options(options):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(options))} is"):
        ps.meaningful_boundaries(PHOTO, **options)


@pytest.mark.parametrize("count", [0, 2.5, 10**9])
def test_bad_counts(count):
    with pytest.raises((ValueError, TypeError), match="count"):
        ps.default_levels(PHOTO, count)

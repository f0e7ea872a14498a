"""Planes, gradients, edge points, landmarks and contrasted pieces."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree
from scipy.special import erf
from skimage import data

import pyshape as ps
from pyshape._native import edge_points as native
from pyshape._native import pieces
from pyshape.base.images import LUMA
from pyshape.matching.coding.encoding import in_pixels
from pyshape.matching.instances.edges import edges_of_level, edges_of_outlines, landmarks_of
from pyshape.matching.lines.pieces import contrasted_pieces
from pyshape.matching.pyramid import CHROMA_WEIGHT, Level, pyramid, to_image
from pyshape.reference import pyramid as reference

PHOTO = data.camera()[60:201, 150:333]
CENTRE, RADIUS = np.array([80.3, 75.6]), 50


def finest(image):
    return next(pyramid(image))


def disc():
    y, x = np.indices((160, 170))
    return erf(RADIUS - np.hypot(x - CENTRE[0], y - CENTRE[1]))


def pixels_of(edges):
    tile, bit = (
        np.unpackbits(edges.tiles.view(np.uint8), bitorder="little").reshape(-1, 64).nonzero()
    )
    row, column = np.divmod(tile, (edges.width + 7) // 8)
    return np.c_[8 * column + bit % 8, 8 * row + bit // 8]


def places_of(edges):
    normals, offsets = edges.points[:, :2] / 127, edges.points[:, 2:3] / 127
    return pixels_of(edges) + normals * offsets


@pytest.mark.parametrize("size", [(2, 2), (3, 70), (17, 31), (40, 16), (9, 131)])
def test_dense_kernels_equal_the_reference(simd_target, rng, size):
    rgb = rng.random((*size, 3), np.float32)
    planes = list(native.split_colours(rgb, LUMA, CHROMA_WEIGHT))
    assert_allclose(planes, reference.split_colours(rgb), atol=1e-6)
    assert_allclose(native.blur(planes[0]), reference.blur(planes[0]), atol=1e-6)
    assert_allclose(native.halve(planes[0]), reference.halve(planes[0]), atol=1e-6)
    assert_allclose(native.gradient(planes), reference.steepest_gradient(planes), atol=1e-6)


def test_edge_points_equal_the_reference(simd_target):
    level = finest(PHOTO)
    edges = edges_of_level(level)
    expected = reference.edge_points(level.gradient, max(1.2 * level.median, 0.015 * level.strong))
    pixels = list(map(tuple, pixels_of(edges).tolist()))
    assert sorted(pixels) == sorted(expected)
    values = np.array([expected[pixel] for pixel in pixels])
    assert_allclose(edges.points[:, :3], 127 * values[:, :3], atol=0.501)
    assert_allclose(edges.points[:, 3].view(np.uint8), values[:, 3] - 0.5, atol=0.501)
    counts = [tile.bit_count() for tile in edges.tiles.tolist()]
    assert_array_equal(edges.ranks, np.cumsum([0, *counts[:-1]]))


def test_edge_points_of_a_disc_lie_on_its_rim_and_face_the_bright_side(simd_target):
    edges = edges_of_level(finest(disc()))
    spokes = places_of(edges) - CENTRE
    assert len(spokes) > 5.5 * RADIUS
    assert_allclose(np.hypot(*spokes.T), RADIUS, atol=0.05)
    assert_allclose(edges.points[:, :2] / 127, -spokes / RADIUS, atol=0.03)


def test_each_level_maps_back_to_the_image():
    levels = list(pyramid(disc()))
    assert [level.pixel for level in levels] == [1, 2, 4]
    for level in levels:
        middle = places_of(edges_of_level(level)).mean(axis=0)
        assert_allclose((to_image(level.pixel) @ [*middle, 1])[:2], CENTRE, atol=0.4 * level.pixel)


def test_a_mask_adds_no_edge_of_its_own():
    level = finest(disc())
    inside = np.indices(level.planes[0].shape)[1] < 70
    whole, part = (pixels_of(edges_of_level(level, mask)).tolist() for mask in (None, inside))
    assert 100 < len(part) < len(whole)
    assert all(pixel in whole and pixel[0] < 70 for pixel in part)


def test_a_long_thin_image_measures_its_noise(rng):
    thin, square = finest(rng.random((9, 300_000))), finest(rng.random((300, 300)))
    assert 0.6 < thin.median / square.median < 1.4


def test_landmarks_are_the_strongest_of_their_cells():
    edges = edges_of_level(finest(PHOTO))
    landmarks, strengths = landmarks_of(edges), edges.points[:, 3].view(np.uint8)
    salient, start = strengths >= edges.salient, 0
    for side in 4 * 2 ** np.arange(7):
        rows, columns = -(-edges.height // side), -(-edges.width // side)
        cells = landmarks.cells[start : start + rows * columns].reshape(rows, columns)
        found = {(x, y): landmarks.points[cells[y, x], 5] for y, x in np.argwhere(cells >= 0)}
        assert found == reference.strongest_per_cell(
            pixels_of(edges)[salient], strengths[salient], side
        )
        start += cells.size


@pytest.mark.parametrize("end", [(500, 0), (0, 500), (500, 210)])
def test_a_flat_outline_has_straight_landmarks_on_it(end):
    line, _ = in_pixels(ps.Curves.from_list([[(0, 0), end]]))
    normal = np.array([-end[1], end[0]]) / np.hypot(*end)
    levels = [landmarks_of(edges) for edges in edges_of_outlines(line)]
    assert len(levels) == 5
    for level in levels:
        assert np.median(abs((level.points[:, :2] - line.points[0]) @ normal)) < 0.02 * level.pixel
    assert np.median(levels[0].points[:, 4]) > 300


@pytest.mark.parametrize("points", [[], [(0, 0)], [(0, 0), (90, 0)], [(-50, -9), (-20, -30)]])
def test_outlines_outside_any_image_have_no_edges(points):
    assert not any(len(edges.points) for edges in edges_of_outlines(ps.Curves.from_list([points])))


def test_pieces_equal_the_reference():
    plane, levels = finest(data.coins()).planes[0], np.linspace(0.21, 0.83, 7)
    arrays, scores = pieces.find_pieces([plane], [levels], 0.02, 20)
    found, lines = ps.Curves.trusted(*arrays), ps.level_lines(plane, levels)
    expected = [
        (points.tolist(), closed, score)
        for line, line_closed in zip(lines, lines.closed, strict=True)
        for points, closed, score in reference.line_pieces(plane, line, line_closed, 0.02, 20)
    ]
    ours = zip((points.tolist() for points in found), found.closed, scores, strict=True)
    assert 10 < found.closed.sum() < len(found) - 10
    for piece, twin in zip(sorted(ours), sorted(expected), strict=True):
        assert piece == (twin[0], twin[1], pytest.approx(twin[2], abs=1e-5))


def test_distinct_curves_equal_the_reference(rng):
    lines = ps.level_lines(PHOTO, np.arange(20.5, 250, 15))
    order, densities = rng.permutation(len(lines)), rng.uniform(0.05, 0.3, len(lines))
    kept = ps.Curves.trusted(*pieces.keep_distinct(lines, order, *PHOTO.shape, densities))
    assert 20 < len(kept) < len(lines)
    assert_array_equal(
        kept.points, lines[reference.distinct_curves(lines, order, densities)].points
    )


def test_a_negative_has_nearly_the_same_pieces():
    bright, dark = (contrasted_pieces(finest(image)).points for image in (PHOTO, 255 - PHOTO))
    assert np.mean(cKDTree(dark).query(bright)[0] < 1e-3) > 0.8


def test_planes_without_range_have_no_pieces():
    flat = np.zeros((20, 20), np.float32)
    assert len(contrasted_pieces(Level([flat, flat], np.array([flat] * 3), 0, 1, 1))) == 0

"""Fragments, relevance, triggers, verification, grids and calibration, each by itself."""

from dataclasses import replace

import numpy as np
import pytest

import pyshape as ps
from pyshape._native import verification as native
from pyshape.detection.calibration import Calibration
from pyshape.detection.chains import to_levels
from pyshape.detection.contours import Contours, Scaling
from pyshape.detection.examples import Example
from pyshape.detection.fragments import describe
from pyshape.detection.hypotheses import Rivals, distinct, hypotheses
from pyshape.detection.models import Candidates, ClassModel
from pyshape.detection.vectors import UnitVectors
from pyshape.detection.verification import Comparison, scores_of


@pytest.fixture(scope="module")
def example():
    [image], [boxes], [labels] = ps.synthetic_scenes(1)
    contours = Contours.from_levels(to_levels(ps.edge_map(image)))
    return Example(contours, boxes, labels, np.empty((0, 4)), 0)


def unit_rows(rng, *shape):
    rows = rng.random(shape, np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def squared_distances(a, b):
    return ((a[:, None] - b) ** 2).sum(axis=2)


def test_a_line_is_cut_into_shifted_halves_and_quarters():
    levels = np.zeros((9, 170), np.uint8)
    levels[4, :161] = 255
    extents = Contours.from_levels(levels).fragments.extents
    lengths, counts = np.unique(
        np.round((extents[:, 2] - extents[:, 0]) / 0.95), return_counts=True
    )
    assert dict(zip(lengths, counts, strict=True)) == {160: 1, 80: 5, 40: 13}


def test_descriptors_ignore_place_size_and_direction_but_not_rotation(rng):
    walk = rng.normal(size=(20, 2)).cumsum(axis=0)
    found = describe(np.array([walk, 3 * walk[::-1] + 50, walk @ [[0, 1], [-1, 0]]]), np.ones(3))
    same, turned = squared_distances(found.descriptors[:1], found.descriptors[1:])[0]
    assert same < 1e-4 < 0.3 < turned
    assert found.places[1, 2] - found.places[0, 2] == pytest.approx(np.log(3), abs=1e-4)


@pytest.mark.parametrize(("rows", "items"), [(0, 3), (3, 0), (1, 1), (37, 17), (70, 64)])
def test_distances_between_unit_vectors(simd_target, rng, rows, items):
    a, b = unit_rows(rng, rows, 60), unit_rows(rng, items, 60)
    np.testing.assert_allclose(UnitVectors(b).distances(a), squared_distances(a, b), atol=1e-5)


@pytest.fixture
def objects(rng, example):
    """Five boxes of random fragments, the first two from one image."""
    whole = ClassModel.of_box(example, example.boxes[0])
    nine = whole.select(whole.usable()[:9])
    return [
        replace(nine, descriptors=unit_rows(rng, 9, 60), sources=np.full(9, source))
        for source in (0, 0, 1, 2, 3)
    ]


def test_relevance_counts_the_other_images_that_beat_the_nearest_negative(rng, objects):
    first, negatives = objects[0].descriptors, unit_rows(rng, 10, 60)
    limits = squared_distances(first, negatives).min(axis=1)
    counts = sum(squared_distances(first, o.descriptors).min(axis=1) < limits for o in objects[2:])
    relevance = Candidates(objects, negatives, np.arange(10), workers=1).relevance()
    assert counts.any()
    assert relevance[:9].round().tolist() == counts.tolist()


def test_an_unseen_image_leaves_no_trace_in_a_model(rng, objects):
    negatives, sources = unit_rows(rng, 12, 60), np.arange(12) // 3
    left_out = Candidates(objects, negatives, sources, workers=1).model(unseen=3)
    never_there = Candidates(objects[:4], negatives[:9], sources[:9], workers=1).model()
    np.testing.assert_array_equal(left_out.descriptors, never_there.descriptors)


def test_discriminative_power_is_equation_2(rng, example):
    fragments, background = example.contours.fragments, unit_rows(rng, 5, 60)
    models = [ClassModel.of_box(example, box) for box in example.boxes]
    first, second, rest = (
        squared_distances(fragments.descriptors, rows).min(axis=1)
        for rows in (models[0].descriptors, models[1].descriptors, background)
    )
    power = Rivals(models, background).discriminative_power(fragments.descriptors)
    expected = [np.minimum(second, rest) - first, np.minimum(first, rest) - second]
    np.testing.assert_allclose(power, expected, atol=1e-5)


def test_an_object_projects_and_fits_its_own_box(example):
    box = example.boxes[0].astype(np.float32)
    comparison = Comparison(ClassModel.of_box(example, box), example.contours.fragments)
    power = -comparison.distances.min(axis=1)
    np.testing.assert_allclose(
        hypotheses(comparison, power, example.contours.frame)[0], box, atol=5
    )
    displaced = box + np.float32([[-5, -3, 2, 6]])
    np.testing.assert_allclose(comparison.fit_boxes(displaced)[0], box, atol=1.5)
    at_home, away = scores_of(comparison.match(np.array([box, box + 1000]))[0])
    assert at_home > 0.9
    assert away == pytest.approx(0, abs=1e-6)


def test_matching_agrees_with_the_reference(simd_target, rng, example):
    found, model = example.contours.fragments, ClassModel.of_box(example, example.boxes[0])
    boxes = np.repeat(example.boxes, 4, axis=0) + rng.normal(0, 6, (8, 4))
    costs, matches = Comparison(model, found).match(boxes)
    columns = found.descriptors, found.places, found.extents, found.penalties
    expected = [
        ps.reference.match_in_box(model.descriptors, model.positions, *columns, b) for b in boxes
    ]
    np.testing.assert_allclose(costs, expected, atol=1e-4)
    assert ((matches < 0) == (costs == costs.max())).all()


@pytest.mark.parametrize(("overlap", "inside"), [(0.5, 1), (0.3, 0.7)])
def test_grouping_agrees_with_the_reference(rng, overlap, inside):
    corners = rng.uniform(0, 50, (80, 2))
    boxes = np.hstack([corners, corners + rng.uniform(5, 40, (80, 2))]).astype(np.float32)
    expected = ps.reference.group_boxes(boxes, overlap, inside)
    assert native.group_boxes(boxes, overlap, inside).tolist() == expected


def test_parts_and_repeats_of_a_better_box_are_removed():
    boxes = np.array([[0, 0, 10, 10], [1, 1, 11, 11], [2, 2, 5, 5], [20, 0, 30, 10]])
    assert distinct(boxes, np.array([2, 3, 1, 0])).tolist() == [1, 3]


def test_grids_agree_with_the_reference(rng, example):
    contours = example.contours
    table = native.sum_orientations(contours.pixels, contours.height, contours.width)
    boxes = np.float32([*example.boxes, [-30, -20, 100, 400], [900, 900, 950, 950]])
    expected = [ps.reference.edge_grid(contours.pixels, box) for box in boxes]
    np.testing.assert_allclose(native.describe_boxes(table, boxes), expected, atol=1e-3)


def test_grids_survive_any_box():
    table = native.sum_orientations(np.float32([[np.nan, 1e30, -5, 1]]), 1, 1)
    boxes = np.float32([[np.nan] * 4, [-np.inf, 0, np.inf, 1e38], [5, 5, -5, -5]])
    assert np.isfinite(native.describe_boxes(table, boxes)).all()


def test_calibration_gives_the_rate_of_new_false_scores(rng):
    calibration = Calibration.from_false_scores(rng.gumbel(size=4000), images=400)
    scores = calibration(rng.gumbel(size=100_000))
    for rate in (0.03, 0.3, 3):
        assert 0.5 < (scores >= -np.log10(rate)).sum() / 10_000 / rate < 2


@pytest.mark.parametrize("false", [[0.2], [0.2] * 30, [0.1, 0.3]])
def test_calibration_keeps_the_order_whatever_it_saw(false):
    scores = Calibration.from_false_scores(np.array(false), 3)(np.linspace(-1, 2, 50))
    assert (np.diff(scores) > 0).all()


def test_the_working_size_follows_the_objects():
    def shape(size, side):
        scaling = Scaling.for_objects(np.array([size]), np.array([side]))
        return scaling.working_shape(side // 2, side)

    assert shape(150, 500) == (250, 500)
    assert shape(1000, 4000) == (320, 640)
    assert shape(256, 4000) == (500, 1000)
    assert shape(32, 200) == (200, 400)

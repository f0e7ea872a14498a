"""The way from an image's contours to scored boxes, which training and detection share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from .calibration import Calibration
from .contours import Contours, Scaling, Source
from .detections import Detections
from .examples import Label
from .fragments import POINTS
from .grids import EdgeGrids
from .hypotheses import Rivals, distinct, hypotheses
from .models import ClassModel
from .rescoring import Rescorer
from .verification import Comparison, scores_of, support_of

HYPOTHESES = 24  # verified per class: about the paper's 20
HYPOTHESES_PER_OBJECT = 6  # a crowded image gets more, while they keep turning out to be objects
CONFIDENT = 1.0  # the score of one false positive in ten images
PIXELS_PER_HYPOTHESIS = 20_000  # and so does a large one


class Verified(NamedTuple):
    """Hypotheses of one class in one image, after refinement and verification."""

    boxes: Array
    scores: Array  # the paper's
    costs: Array
    matches: Array


class Search:
    """One class's hypotheses in one image."""

    def __init__(self, comparison: Comparison, power: Array, contours: Contours) -> None:
        self._comparison, self._contours = comparison, contours
        self.modes = hypotheses(comparison, power, contours.frame)

    def count_for(self, objects: int) -> int:
        """How many hypotheses to verify, if there are this many objects."""
        usual = max(
            HYPOTHESES, self._contours.height * self._contours.width // PIXELS_PER_HYPOTHESIS
        )
        return min(len(self.modes), max(usual, HYPOTHESES_PER_OBJECT * objects))

    def verify(self, count: int, grids: EdgeGrids, regression: Array | None) -> Verified:
        boxes = self._comparison.fit_boxes(self.modes[:count])
        if regression is not None:
            boxes = grids.correct(boxes, regression)
        costs, matches = self._comparison.match(boxes)
        clipped = boxes.clip(0, self._contours.frame)
        kept = (clipped[:, 2:] > clipped[:, :2]).all(axis=1) & (matches >= 0).any(axis=1)
        return Verified(boxes[kept], scores_of(costs[kept]), costs[kept], matches[kept])


def searches(rivals: Rivals, contours: Contours) -> Iterator[Search]:
    """A search for each class, made in turn so that memory does not grow with their number."""
    powers = rivals.discriminative_power(contours.fragments.descriptors)
    for model, power in zip(rivals.models, powers, strict=True):
        yield Search(Comparison(model, contours.fragments), power, contours)


@dataclass(frozen=True)
class LearntClass:
    label: Label
    model: ClassModel
    regression: Array | None
    rescorer: Rescorer | None
    calibration: Calibration

    def find(self, search: Search, grids: EdgeGrids) -> tuple[Verified, Array]:
        """The distinct hypotheses, best first, and their calibrated scores."""
        count = search.count_for(0)
        while True:
            found = search.verify(count, grids, self.regression)
            bonus = self.rescorer(grids.describe(found.boxes)) if self.rescorer else 0
            scores = self.calibration(found.scores + bonus)
            kept = distinct(found.boxes, scores)
            objects = int((scores[kept] >= CONFIDENT).sum())
            if search.count_for(objects) <= count:
                return Verified(*(column[kept] for column in found)), scores[kept]
            count = search.count_for(2 * objects)


@dataclass(frozen=True)
class Learnt:
    """All that training leaves behind."""

    classes: list[LearntClass]
    background: Array  # (n, BINS) descriptors from outside all objects
    scaling: Scaling

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals([one.model for one in self.classes], self.background)


def detect(learnt: Learnt, least_score: float, source: Source) -> Detections:
    """The detections in one image, in its own pixels."""
    levels, (height, width) = source.edge_levels(learnt.scaling)
    contours = Contours.from_levels(levels)
    grids, frame = EdgeGrids(contours), np.array([width, height] * 2, float)
    ratio = frame / contours.frame
    rows = []
    for index, search in enumerate(searches(learnt.rivals, contours)):
        found, scores = learnt.classes[index].find(search, grids)
        for i in np.flatnonzero(scores >= least_score):
            support = contours.fragments.points[support_of(found.costs[i], found.matches[i])]
            rows.append((scores[i], found.boxes[i], index, _curves(support * ratio[:2] - 0.5)))
    rows.sort(key=lambda row: -row[0])
    return Detections(
        (np.reshape([row[1] for row in rows], (-1, 4)) * ratio).clip(0, frame),
        np.array([row[0] for row in rows]),
        np.array([one.label for one in learnt.classes])[[row[2] for row in rows]],
        [row[3] for row in rows],
        source.image,
    )


def detect_or_explain(
    learnt: Learnt, least_score: float, source: Source
) -> Detections | OSError | ValueError:
    """As `detect`, but an image that cannot be read gives its error as the result."""
    try:
        return detect(learnt, least_score, source)
    except (OSError, ValueError) as error:
        return error


def _curves(points: Array) -> Curves:
    offsets = np.arange(len(points) + 1) * POINTS
    return Curves.trusted(points.reshape(-1, 2), offsets, np.zeros(len(points), bool))

"""Where objects may be: the boxes that discriminative fragments project (equation 2)."""

from collections.abc import Sequence

import numpy as np

from .._native import verification as native
from ..base.arguments import Array
from ..kernels.neighbours import NeighbourIndex
from .boxes import areas
from .models import FARTHEST, ClassModel
from .verification import Comparison

TRIGGER_SHARE = 0.2  # the paper's
FEWEST_TRIGGERS = 100  # where fragments are few, most are the objects' own
NEIGHBOURS = 3  # model fragments whose boxes a trigger projects
LEAST_INSIDE = 0.7  # of a projected box's area, in the image
SAME_MODE = 0.5  # the overlap of boxes that vote for one hypothesis
SAME_OBJECT = 0.3  # the overlap of two detections of one object,
PART_OF_OBJECT = 0.7  # or the share of the smaller that lies in the larger


class Rivals:
    """The classes' models and the background, which compete for each fragment."""

    def __init__(self, models: Sequence[ClassModel], background: Array) -> None:
        self.models = models
        parts = [*(model.descriptors for model in models), background]
        labels = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        self._index = NeighbourIndex(np.concatenate(parts), labels)

    def discriminative_power(self, descriptors: Array) -> Array:
        """(classes, fragments): how much nearer each is to a class than to anything else."""
        nearest = np.full((len(self.models) + 1, len(descriptors)), FARTHEST**2)
        nearest[self._index.labels] = self._index.nearest_per_label(descriptors).distances.T ** 2
        best, second = np.partition(nearest, 1, axis=0)[:2]
        return (np.where(nearest == best, second, best) - nearest)[:-1]


def hypotheses(comparison: Comparison, power: Array, frame: Array) -> Array:
    """The modes of the boxes that a class's triggers project, by falling votes."""
    boxes, powers = _project(comparison, power)
    visible = areas(boxes.clip(0, frame)) > LEAST_INSIDE * areas(boxes)
    order = np.argsort(-powers[visible], kind="stable")
    boxes, weights = boxes[visible][order], np.exp(powers[visible][order])
    leaders = native.group_boxes(boxes, SAME_MODE, 1)
    votes = np.bincount(leaders, weights)
    modes = np.argsort(-votes, kind="stable")[: np.count_nonzero(votes)]
    sums = np.column_stack([np.bincount(leaders, weights * side)[modes] for side in boxes.T])
    return (sums / votes[modes, None]).astype(np.float32)


def _project(comparison: Comparison, power: Array) -> tuple[Array, Array]:
    """The boxes of each trigger's nearest model fragments, and its power with each of them."""
    if not len(comparison.model):
        return np.empty((0, 4), np.float32), np.empty(0)
    count = max(FEWEST_TRIGGERS, int(TRIGGER_SHARE * len(power)))
    triggers = np.argsort(-power, kind="stable")[:count]
    distances, places = comparison.distances[triggers], comparison.fragments.places[triggers]
    rivals, rows = power[triggers] + distances.min(axis=1), np.arange(len(triggers))
    boxes, powers = [], []
    for _ in range(min(NEIGHBOURS, len(comparison.model))):
        nearest = distances.argmin(axis=1)
        sizes = np.exp(places[:, 2:])
        boxes.append(np.tile(places[:, :2], 2) + comparison.model.boxes[nearest] * sizes)
        powers.append(rivals - distances[rows, nearest])
        distances[rows, nearest] = np.inf
    return np.concatenate(boxes), np.concatenate(powers)


def distinct(boxes: Array, scores: Array) -> Array:
    """The indices of the boxes that no better one covers, best first."""
    order = np.argsort(-scores, kind="stable")
    leaders = native.group_boxes(boxes[order].astype(np.float32), SAME_OBJECT, PART_OF_OBJECT)
    return order[leaders == np.arange(len(order))]

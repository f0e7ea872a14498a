"""A classifier of edge grids, whose verdict is added to the paper's score."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arguments import Array
from .vectors import UnitVectors

GAMMA = 2.0  # of the Gaussian kernel, which lets one class have several poses
PENALTY = 3.0  # the support vector machine's C
POSITIVE_WEIGHT = 10  # objects are far fewer than false hypotheses
MOST_POSITIVES = 1000
MOST_NEGATIVES = 2500  # those that the paper's score likes best
FOLDS = 10  # with fewer, the folds' classifiers are weaker than the final one
# The two scores err differently. Each is measured in its own spread over false hypotheses, and
# the shares are fixed, since a few dozen objects are too few to learn them from.
CLASSIFIER_SHARE = 0.55


@dataclass(frozen=True)
class Rescorer:
    support: Array  # (n, GRID_LENGTH) float32
    weights: Array  # (n,), in units of the paper's score

    @cached_property
    def vectors(self) -> UnitVectors:
        return UnitVectors(self.support)

    def __call__(self, grids: Array) -> Array:
        """What to add to the paper's scores."""
        return (_kernel(self.vectors, grids) * self.weights).sum(axis=1)


def _kernel(vectors: UnitVectors, grids: Array) -> Array:
    return np.exp(-GAMMA * vectors.distances(grids))


class Samples(NamedTuple):
    """The grids of some boxes, and the training image of each."""

    grids: Array
    sources: Array


def learn_rescorer(
    objects: Samples, hypotheses: Samples, scores: Array, negative: Array
) -> tuple[Rescorer, Array]:
    """The classifier, and what it adds to each hypothesis when it has not seen that one's image.

    `scores` are the paper's, and `negative` marks the hypotheses that are surely wrong.
    """
    from sklearn.svm import SVC

    chosen = np.random.default_rng(0).permutation(len(objects.grids))[:MOST_POSITIVES]
    hard = np.flatnonzero(negative)[np.argsort(-scores[negative], kind="stable")[:MOST_NEGATIVES]]
    grids = np.concatenate([objects.grids[chosen], hypotheses.grids[hard]])
    sources = np.concatenate([objects.sources[chosen], hypotheses.sources[hard]])
    is_object = np.repeat([1, 0], [len(chosen), len(hard)])
    gram = _kernel(UnitVectors(grids), grids)

    def train(rows: Array) -> tuple[Rescorer, float]:
        machine = SVC(C=PENALTY, kernel="precomputed", class_weight={1: POSITIVE_WEIGHT})
        machine.fit(gram[rows][:, rows], is_object[rows])
        return Rescorer(grids[rows[machine.support_]], machine.dual_coef_[0]), machine.intercept_[0]

    final, offset = train(np.arange(len(grids)))
    held_out, folds = np.empty(len(scores)), hypotheses.sources % FOLDS
    for fold in np.unique(folds):
        kept = sources % FOLDS != fold
        for kind in (0, 1):  # one image may hold all the objects, or all the negatives
            kept |= (is_object == kind) & ~kept[is_object == kind].any()
        rescorer, own_offset = train(np.flatnonzero(kept))
        held_out[folds == fold] = rescorer(hypotheses.grids[folds == fold]) + own_offset - offset
    ratio = _spread(scores[negative]) / _spread(held_out[negative])
    gain = ratio * CLASSIFIER_SHARE / (1 - CLASSIFIER_SHARE)
    return Rescorer(final.support, gain * final.weights), gain * held_out


def _spread(values: Array) -> float:
    middle, high = np.quantile(values, [0.5, 0.9])
    return float(high - middle) or 1.0

"""A classifier of edge grids, whose verdict is added to the paper's score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base.arguments import Array
from .vectors import UnitVectors

GAMMA = 2.0  # of the Gaussian kernel, which lets one class have several poses
PENALTY = 3.0  # the support vector machine's C
POSITIVE_WEIGHT = 10  # objects are far fewer than false hypotheses
MOST_POSITIVES = 1000
MOST_NEGATIVES = 2500  # those that the paper's score likes best
FOLDS = 5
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


def learn_rescorer(
    positives: Array, grids: Array, scores: Array, negative: Array, sources: Array
) -> tuple[Rescorer, Array]:
    """The classifier, and what it adds to hypotheses if it has not learnt their images' negatives.

    `grids`, `scores`, `negative` and `sources` describe the hypotheses of the training images.
    """
    from sklearn.svm import SVC

    positives = positives[np.random.default_rng(0).permutation(len(positives))[:MOST_POSITIVES]]
    hard = np.flatnonzero(negative)[np.argsort(-scores[negative], kind="stable")[:MOST_NEGATIVES]]
    samples = np.concatenate([positives, grids[hard]])
    is_object = np.arange(len(samples)) < len(positives)
    gram = _kernel(UnitVectors(samples), samples)

    def train(rows: Array) -> tuple[Rescorer, float]:
        machine = SVC(C=PENALTY, kernel="precomputed", class_weight={1: POSITIVE_WEIGHT})
        machine.fit(gram[np.ix_(rows, rows)], is_object[rows].astype(int))
        return Rescorer(samples[rows[machine.support_]], machine.dual_coef_[0]), machine.intercept_[
            0
        ]

    final, offset = train(np.arange(len(samples)))
    held_out, folds = np.empty(len(grids)), sources % FOLDS
    for fold in np.unique(folds):
        rows = np.flatnonzero(np.concatenate([is_object[: len(positives)], folds[hard] != fold]))
        rescorer, own_offset = train(rows) if len(rows) > len(positives) else (final, offset)
        held_out[folds == fold] = rescorer(grids[folds == fold]) + own_offset - offset
    ratio = _spread(scores[negative]) / _spread(held_out[negative])
    gain = ratio * CLASSIFIER_SHARE / (1 - CLASSIFIER_SHARE)
    return Rescorer(final.support, gain * final.weights), gain * held_out


def _spread(values: Array) -> float:
    middle, high = np.quantile(values, [0.5, 0.9])
    return float(high - middle) or 1.0

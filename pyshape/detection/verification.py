"""Matching a model to the fragments inside boxes: their score (equation 4) and their best fit."""

import numpy as np

from .._native import verification as native
from ..base.arguments import Array
from .fragments import Fragments
from .models import ClassModel
from .vectors import in_lanes

# Squared distances between descriptors run from 0 to 2, and a good match is at about 0.2.
POSITION_WEIGHT = 2.5  # so a fifth of the box's side costs as much as that
SIZE_WEIGHT = 0.7  # as does twice or half the size
UNMATCHED = 0.55  # a worse match is chance, and would only reward clutter
MARGIN = 0.06  # how far a fragment may leave the box, as a share of its side
FIT_SOFTNESS = 0.15  # in fitting a box, a match that costs this much more weighs 1/e
FIT_SIZE_WEIGHT = 0.5  # of the fragments' sizes against their positions, as evidence of scale
FIT_CHANGE = 1.4  # the most that one fit may stretch or squeeze a side
SUPPORT_COST = 0.6 * UNMATCHED  # a match below this is shown as support
MOST_SUPPORT = 60


class Comparison:
    """One model against one image's fragments."""

    def __init__(self, model: ClassModel, fragments: Fragments) -> None:
        self.model, self.fragments = model, fragments
        self._padded = model.vectors.padded_distances(fragments.descriptors)
        self._positions = in_lanes(
            model.positions * [POSITION_WEIGHT, POSITION_WEIGHT, SIZE_WEIGHT]
        )
        self.distances = self._padded[:, : len(model)]  # squared, and of shape alone

    def match(self, boxes: Array) -> tuple[Array, Array]:
        """Per box and model fragment: the position-enhanced distance, and the match or -1."""
        fragments = self.fragments
        costs, matches = native.match_in_boxes(
            self._padded,
            self._positions,
            fragments.places,
            fragments.penalties,
            fragments.extents,
            np.ascontiguousarray(boxes, np.float32),
            MARGIN,
            POSITION_WEIGHT,
            SIZE_WEIGHT,
            UNMATCHED,
        )
        return costs[:, : len(self.model)], matches[:, : len(self.model)]

    def fit_boxes(self, boxes: Array) -> Array:
        """The boxes that best explain their matches, by weighted least squares.

        Along each axis, a match at x whose model fragment is a share u across its box, and whose
        size implies a side s, adds (x − start − u·side)² + k·(s − side)².
        """
        model, (costs, matches) = self.model, self.match(boxes)
        weights = np.exp(costs / -FIT_SOFTNESS) * (matches >= 0)
        found = weights.any(axis=1)
        weights, matches, fitted = weights[found], matches[found], boxes.copy()
        weights /= weights.sum(axis=1, keepdims=True)
        sizes = np.exp(self.fragments.places[:, 2]).take(matches)
        k = FIT_SIZE_WEIGHT * np.exp(2 * model.positions[:, 2])

        def mean(values: Array) -> Array:
            return (weights * values).sum(axis=1)

        for axis in (0, 1):
            x, u = self.fragments.places[:, axis].take(matches), model.positions[:, axis]
            s = sizes * (model.boxes[:, axis + 2] - model.boxes[:, axis])
            spread = u - mean(u)[:, None]
            side = mean(spread * x + k * s) / mean(spread**2 + k)
            before = boxes[found, axis + 2] - boxes[found, axis]
            side = side.clip(before / FIT_CHANGE, before * FIT_CHANGE)
            fitted[found, axis] = mean(x) - mean(u) * side
            fitted[found, axis + 2] = fitted[found, axis] + side
        return fitted


def scores_of(costs: Array) -> Array:
    """Equation 4, turned so that 0 is no match at all and 1 a perfect one."""
    return 1 - (costs / np.float64(UNMATCHED * costs.shape[1])).sum(axis=1)


def support_of(costs: Array, matches: Array) -> Array:
    """The image's fragments that match best in one box, best first."""
    good = np.flatnonzero(costs < SUPPORT_COST)
    ranked = matches[good[np.argsort(costs[good], kind="stable")]]
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])[:MOST_SUPPORT]]

"""From a class's raw scores to the rate of false positives that they stand for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.arguments import Array

FIRST_RANK = 6  # the few best false scores are too noisy to be read one by one
TAIL = 12  # so an exponential is fitted to this many
NARROWEST_TAIL = 1e-3  # in raw score, should they all be equal


@dataclass(frozen=True)
class Calibration:
    """A rising, piecewise linear map from raw scores to −log10 of false positives per image."""

    raw: Array
    scores: Array

    @classmethod
    def from_false_scores(cls, false: Array, images: int) -> Self:
        """Fit to the raw scores of the false positives in some images; there must be one."""
        false = np.sort(false)[::-1]
        tail = min(TAIL, len(false) - 1)
        excess = (false[:tail] - false[tail]).sum() / max(tail, 1)
        decade = np.log(10) * max(excess, NARROWEST_TAIL)  # raw score per tenfold fall in the rate
        ranks = np.minimum(FIRST_RANK << np.arange(len(false).bit_length()), len(false))
        raw, first = np.unique(false[ranks - 1], return_index=True)
        scores = -np.log10(ranks[first] / images)
        return cls(np.append(raw, raw[-1] + decade), np.append(scores, scores[-1] + 1))

    def __call__(self, raw: Array) -> Array:
        slope = (self.scores[-1] - self.scores[-2]) / (self.raw[-1] - self.raw[-2])
        beyond = raw - raw.clip(self.raw[0], self.raw[-1])
        return np.interp(raw, self.raw, self.scores) + slope * beyond

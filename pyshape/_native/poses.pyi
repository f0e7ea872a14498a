from collections.abc import Sequence

import numpy as np

from ..base.arguments import Array

HYPOTHESIS: np.dtype[np.void]

class Pair:
    def __init__(
        self,
        landmarks: Sequence[object],
        edges: Sequence[object],
        low: Array,
        high: Array,
        unit: float,
    ) -> None: ...
    def grow(self, seeds: Array) -> Array: ...
    def refine(
        self, hypothesis: Array, freedom: int, noise: float
    ) -> tuple[Array, float, float, float]: ...
    def retest(self, hypotheses: Array) -> Array: ...
    def claim(self, hypothesis: Array) -> None: ...

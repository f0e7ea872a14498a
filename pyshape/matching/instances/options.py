"""What a caller may ask of an instance, and the measures of a transform that this refers to."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...base.arguments import Array, one_of, positive_number, real_array, true_or_false

MODELS = {"rigid": 3, "similarity": 4, "affine": 6, "projective": 8}  # degrees of freedom
# A seed's frames are rough, so its pose may miss a range by this factor and these degrees.
SEED_SCALE_SLACK, SEED_ANGLE_SLACK = 1.3, 15.0
FIT_SCALE_SLACK, FIT_ANGLE_SLACK = 1.005, 0.25  # lets a range of one value be met


@dataclass(frozen=True)
class Demands:
    """The checked options of `match` that concern instances."""

    eps: float = 0.01
    model: str | None = None
    mirror: bool = False
    scale: tuple[float, float] | None = None
    angle: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        positive_number("eps", self.eps)
        if self.model is not None:
            one_of("model", self.model, MODELS)
        true_or_false("mirror", self.mirror)
        for name, least in (("scale", 0), ("angle", -math.inf)):
            object.__setattr__(self, name, _checked_range(name, getattr(self, name), least))

    @property
    def narrow(self) -> bool:
        """Whether they rule out some of the poses that a symmetric shape has."""
        return self.angle is not None or self.scale is not None or self.model is not None

    def allow(self, linear: Array, rough: bool) -> Array:
        """Which of the (n, 2, 2) linear maps from query to scene are wanted."""
        scale, angle, mirrored = measure(linear)
        allowed = ~mirrored | self.mirror
        if self.scale is not None:
            slack = SEED_SCALE_SLACK if rough else FIT_SCALE_SLACK
            allowed &= (scale * slack >= self.scale[0]) & (scale <= self.scale[1] * slack)
        if self.angle is not None:
            slack = SEED_ANGLE_SLACK if rough else FIT_ANGLE_SLACK
            low, high = self.angle[0] - slack, self.angle[1] + slack
            allowed &= (angle - low) % 360 <= high - low
        return allowed


def measure(linear: Array) -> tuple[Array, Array, Array]:
    """The scale, the angle in degrees and the mirroring of (..., 2, 2) linear maps.

    The angle is that of the nearest rotation, after a mirrored query was flipped left to right.
    """
    a, b, c, d = linear[..., 0, 0], linear[..., 0, 1], linear[..., 1, 0], linear[..., 1, 1]
    determinant = a * d - b * c
    hand = np.where(determinant < 0, -1, 1)
    angle = np.degrees(np.arctan2(hand * c - b, hand * a + d))
    return np.sqrt(abs(determinant)), angle, determinant < 0


def _checked_range(name: str, value: ArrayLike | None, least: float) -> tuple[float, float] | None:
    if value is None:
        return None
    ends = real_array(name, value, np.float64)
    if ends.shape != (2,) or not least <= ends[0] <= ends[1]:
        above = f" from {least}" if least > -math.inf else ""
        raise ValueError(f"{name} is {ends.tolist()}; expected a rising pair (least, most){above}")
    return float(ends[0]), float(ends[1])

"""The transforms of hypotheses, and their refinement within the simplest model that fits."""

import math

import numpy as np

from ..._native.poses import Pair
from ...base.arguments import Array
from .options import MODELS

FIRST_NOISE = 0.5  # pixels: the error of an edge's position, before it has been measured
ROUGH_NOISE = 1.0  # pixels: reaches the edges from a pose that has just lost parameters
LEAST_NOISE = 0.15  # pixels: what the pixel grid leaves in the cleanest image
NOISE_MARGIN = 2  # over the inliers' deviation, so that both sides of a thin line pull
PRICE_OF_FREEDOM = 20  # in variances, for each parameter that a model adds
MOST_INDEPENDENT = 500  # points: beyond that, lens and blur bend more than noise does
NEGLIGIBLE = 0.03  # pixels: a model that is no further off than this is as good
HORIZON = 1e-9  # the divisor of a projected point, below which it is nowhere


def matrices(hypotheses: Array) -> Array:
    """The (n, 3, 3) transforms from the query's working pixels to the scene."""
    result = np.ones((len(hypotheses), 3, 3))
    result.reshape(-1, 9)[:, :8] = hypotheses["h"]
    result[:, :, :2] /= hypotheses["radius"][:, None, None]
    result[:, :, 2:] -= result[:, :, :2] @ hypotheses["centre"][:, :, None]
    return result


def project(transforms: Array, points: Array) -> Array:
    """Map (..., m, 2) points by (..., 3, 3) transforms. Past the horizon they become NaN."""
    mapped = points @ transforms[..., :2].swapaxes(-1, -2) + transforms[..., None, :, 2]
    return mapped[..., :2] / np.where(mapped[..., 2:] > HORIZON, mapped[..., 2:], np.nan)


def linear_part(transforms: Array, point: Array) -> Array:
    """The (..., 2, 2) derivative of transforms at a point."""
    mapped = transforms[..., :2] @ point + transforms[..., 2]
    image = mapped[..., :2, None] / mapped[..., 2:, None]
    return (transforms[..., :2, :2] - image * transforms[..., 2:, :2]) / mapped[..., 2:, None]


def polish(pair: Pair, hypothesis: Array, model: str | None) -> Array:
    """Refine a hypothesis within a model, or within the simplest that leaves no more misfit."""
    freedom = MODELS[model or "projective"]
    best, _, variance, _ = pair.refine(hypothesis, freedom, FIRST_NOISE)
    noise = max(NOISE_MARGIN * math.sqrt(variance), LEAST_NOISE)
    best, inliers, variance, misfit = pair.refine(best, freedom, noise)
    if model is not None:
        return best
    independent = min(max(best["points"].item(), freedom), MOST_INDEPENDENT)
    for simpler in (MODELS["affine"], MODELS["similarity"], MODELS["rigid"]):
        # A triangle or an ellipse leaves the richer model free to drift, far from the simpler one.
        rough, *_ = pair.refine(best, simpler, ROUGH_NOISE)
        fitted, still_inliers, _, worse = pair.refine(rough, simpler, noise)
        price = PRICE_OF_FREEDOM * (freedom - simpler) * variance / independent
        if still_inliers < inliers / 2 or worse - misfit > inliers * max(price, NEGLIGIBLE**2):
            break
        best = fitted
    return best

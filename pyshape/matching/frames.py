"""Codes of smoothed curves, in the paper's tangent frames or in the frames of whole arcs."""

from dataclasses import dataclass

import numpy as np

from .._native import coding
from ..base.arguments import Array
from ..base.curves import Curves
from .codes import Codes
from .smoothing import affine_smooth

SHORTEST_ARC = 28
ARC_RATIO = 2
SMOOTHING = 0.04
THINNEST = 1.2
TOLERANCE = 0.2


SCENE = 0
PHOTO = SHAPE = 500
FINEST_GAP = 0.12
WIDEST_GAP = 0.75
PARTNERS = 1


def _density(spans, budget):
    if not budget:
        return WIDEST_GAP, PARTNERS
    each = budget / spans
    gap = min(max(each**-0.5, FINEST_GAP), WIDEST_GAP)
    return gap, max(2, round(each / max(1 / gap, 3)))


def _wrap(records: Array, kind: int) -> Codes:
    points, frames = (np.ascontiguousarray(records[name]) for name in ("points", "frame"))
    return Codes(points, frames, np.full(len(records), kind, np.uint8))


def arc_codes(curves: Curves, invariance: str, density: int, shortest: float) -> Codes:
    found, length, done = [], shortest, 0.0
    while len(curves := curves[curves.lengths() >= length]):
        scale = SMOOTHING * length
        curves = affine_smooth(curves, (scale ** (4 / 3) - done ** (4 / 3)) ** 0.75, tolerance=TOLERANCE)
        found.append(_wrap(coding.arc_codes(curves, invariance == "affine", length, *_density(curves.lengths().sum() / length, density), THINNEST), 0))
        length, done = length * ARC_RATIO, scale
    return Codes.concatenate(found)


def tangent_codes(curves, invariance):
    curves = affine_smooth(curves, 1.5, tolerance=0.1)
    return Codes.concatenate(_wrap(coding.tangent_codes(curves, invariance == "affine", f, 0.4), k) for k, f in ((1, 5), (2, 2)))


def reversed_arcs(codes: Codes) -> Codes:
    return Codes(-codes.points[:, ::-1], codes.frames * np.float32([-1, -1, 1]), codes.kinds)

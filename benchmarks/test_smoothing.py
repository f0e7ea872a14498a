"""Affine smoothing of a photo's meaningful boundaries, beside the reference."""

from functools import partial

import numpy as np
import pytest
from skimage import data

import pyshape as ps

POINTS = {"small": 2_000, "usual": 50_000, "tenfold": 500_000}
SCALE = 2
CONTENDERS = {
    "pyshape": ps.affine_smooth,
    "pyshape, all cores": partial(ps.affine_smooth, workers=-1),
    "reference": ps.reference.affine_smooth,
}


@pytest.fixture(scope="module")
def lines():
    return ps.meaningful_boundaries(data.camera())


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("size", POINTS)
def test_affine_smooth(benchmark, lines, size, contender):
    many = ps.Curves.concatenate([lines] * (1 + POINTS[size] // len(lines.points)))
    curves = many[: int(np.searchsorted(many.offsets, POINTS[size]))]
    benchmark.group = f"affine_smooth, {size}"
    rounds = 1 if contender == "reference" else 20
    smoothed = benchmark.pedantic(CONTENDERS[contender], (curves, SCALE), rounds=rounds)
    assert len(smoothed) == len(curves)

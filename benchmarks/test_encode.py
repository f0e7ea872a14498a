"""From image to codes: each stage beside the reference, and the whole beside ContourPy."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import contourpy
import numpy as np
import pytest
from skimage import data

import pyshape as ps
from pyshape._native import coding, edge_points, pieces
from pyshape.matching.pyramid import pyramid
from pyshape.reference import pyramid as reference

PHOTOS = {
    "small": lambda: data.camera()[::2, ::2],
    "grey": data.camera,
    "colour": data.astronaut,
    "tenfold": lambda: np.tile(data.camera(), (2, 5)),
}
ARCS = (64, 0.75, 2, 1.2)
LEVELS = np.linspace(0.025, 0.975, 20)
CONTRAST, SHORTEST = 0.015, 32


def trace_with_contourpy(image):
    """Only the first step of the paper's method, and on brightness alone."""
    grey = image if image.ndim == 2 else image.mean(axis=2)
    tracer = contourpy.contour_generator(z=grey, line_type="ChunkCombinedOffset")
    return tracer.multi_lines(np.arange(0.5, 255))


def pieces_by_reference(plane):
    lines = ps.level_lines(plane, LEVELS)  # the reference tracer has its own benchmark
    return [
        piece
        for line, closed in zip(lines, lines.closed, strict=True)
        for piece in reference.line_pieces(plane, line, closed, CONTRAST, SHORTEST)
    ]


def directions_by_reference(curves):
    return list(map(ps.reference.robust_directions, curves, curves.closed))


WHOLE = {
    "pyshape": partial(ps.encode, frames="tangents"),
    "pyshape, arcs": partial(ps.encode, frames="arcs"),
    "contourpy": trace_with_contourpy,
}
# For each stage: its input, our kernel and the reference.
STAGES = {
    "blur": ("plane", edge_points.blur, reference.blur),
    "gradient": ("planes", edge_points.gradient, reference.steepest_gradient),
    "edge points": (
        "gradient",
        partial(edge_points.edge_points, least=0.01),
        partial(reference.edge_points, least=0.01),
    ),
    "contrasted pieces": (
        "plane",
        lambda plane: pieces.find_pieces([plane], [LEVELS], CONTRAST, SHORTEST),
        pieces_by_reference,
    ),
    "robust_directions": ("curves", ps.robust_directions, directions_by_reference),
    "tangent_codes": ("curves", ps.tangent_codes, ps.reference.tangent_codes),
    "arc codes": (
        "curves",
        partial(coding.arc_codes, affine=True, options=ARCS),
        partial(ps.reference.arc_codes, affine=True, options=ARCS),
    ),
}


@pytest.fixture(scope="module")
def inputs():
    level = next(pyramid(data.camera()))
    return {
        "plane": level.planes[0],
        "planes": level.planes,
        "gradient": level.gradient,
        "curves": ps.affine_smooth(ps.meaningful_boundaries(data.camera()), 1.5),
    }


@pytest.mark.parametrize("contender", ["pyshape", "reference"])
@pytest.mark.parametrize("stage", STAGES)
def test_stage(benchmark, inputs, stage, contender):
    needs, ours, by_reference = STAGES[stage]
    work, rounds = (ours, 20) if contender == "pyshape" else (by_reference, 1)
    benchmark.group = f"{stage}, usual"
    assert len(benchmark.pedantic(work, (inputs[needs],), rounds=rounds))


@pytest.mark.parametrize("contender", WHOLE)
@pytest.mark.parametrize("photo", PHOTOS)
def test_encode(benchmark, photo, contender):
    benchmark.group = f"encode, {photo}"
    rounds = 1 if contender == "contourpy" else 5
    assert len(benchmark.pedantic(WHOLE[contender], (PHOTOS[photo](),), rounds=rounds)) > 100


@pytest.mark.parametrize("contender", ["pyshape", "pyshape, two threads"])
@pytest.mark.parametrize("frames", ["tangents", "arcs"])
def test_encode_on_threads(benchmark, frames, contender):
    benchmark.group = f"encode, 16 photos, {frames}"
    photos, encode = [data.camera(), data.astronaut()] * 8, partial(ps.encode, frames=frames)
    with ThreadPoolExecutor(1 if contender == "pyshape" else 2) as pool:
        assert all(benchmark.pedantic(lambda: list(pool.map(encode, photos)), rounds=3))

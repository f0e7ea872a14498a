"""Level lines, their tree and meaningful boundaries, beside the reference and the peers."""

from functools import cache

import contourpy
import numpy as np
import pytest
from skimage import data, measure

import pyshape as ps

SHAPES = {"small": (48, 64), "usual": (384, 512), "large": (1200, 1640)}
LEVELS = np.arange(2.5, 255, 5)
SLOW_CASES = {  # all that these contenders finish in seconds
    "reference": [("photo", "small"), ("smooth", "small"), ("noise", "small")],
    "scikit-image": [(kind, "small") for kind in ("photo", "smooth", "noise")]
    + [("photo", "usual"), ("smooth", "usual")],
}


@cache
def make_image(kind, size):
    height, width = SHAPES[size]
    if kind == "noise":  # hard: short lines and saddles everywhere
        return np.random.default_rng(0).integers(0, 256, (height, width), np.uint8)
    if kind == "smooth":  # easy: a few long lines
        y, x = np.ogrid[:height, :width]
        return (127.5 + 127 * np.sin(7 * x / width) * np.cos(5 * y / height)).astype(np.uint8)
    photo = data.camera()[::8, ::8] if size == "small" else data.camera()
    return np.tile(photo, (3, 4))[:height, :width].copy()


def with_contourpy(image, levels, **options):
    generator = contourpy.contour_generator(z=image, line_type="ChunkCombinedOffset", **options)
    return generator.multi_lines(levels)


def run(benchmark, name, contenders, contender, kind, size):
    if (kind, size) not in SLOW_CASES.get(contender, [(kind, size)]):
        pytest.skip("too slow")
    benchmark.group = f"{name}: {kind}, {size}"
    benchmark.pedantic(
        contenders[contender], (make_image(kind, size),), rounds=20 if size == "small" else 3
    )


LINES = {
    "pyshape": lambda image: ps.level_lines(image, LEVELS),
    "contourpy": lambda image: with_contourpy(image, LEVELS),
    "scikit-image": lambda image: [measure.find_contours(image, level) for level in LEVELS],
    "reference": lambda image: ps.reference.level_lines(image, LEVELS),
}
LINES_ON_ALL_CORES = {
    "pyshape": lambda image: ps.level_lines(image, LEVELS, workers=-1),
    # ContourPy's threads need tiles, at whose borders it cuts the lines.
    "contourpy": lambda image: with_contourpy(image, LEVELS, name="threaded", total_chunk_count=8),
}
TREE = {
    "pyshape": ps.level_line_tree,
    "reference": lambda image: ps.reference.level_line_tree(image, ps.default_levels(image)),
}
BOUNDARIES = {
    "pyshape": ps.meaningful_boundaries,
    # No peer selects lines, so this is the time that it takes only to trace the same ones.
    "contourpy": lambda image: with_contourpy(image, ps.default_levels(image)),
    "reference": lambda image: ps.reference.rate_boundaries(image, ps.default_levels(image), 255),
}
CASES = [(kind, size) for kind in ("photo", "smooth", "noise") for size in SHAPES]
# The lines of large noise take 1 GB.
cases = pytest.mark.parametrize(("kind", "size"), [c for c in CASES if c != ("noise", "large")])


@cases
@pytest.mark.parametrize("contender", LINES)
def test_level_lines(benchmark, contender, kind, size):
    run(benchmark, "level_lines", LINES, contender, kind, size)


@cases
@pytest.mark.parametrize("contender", LINES_ON_ALL_CORES)
def test_level_lines_on_all_cores(benchmark, contender, kind, size):
    run(benchmark, "level_lines on all cores", LINES_ON_ALL_CORES, contender, kind, size)


@cases
@pytest.mark.parametrize("contender", TREE)
def test_level_line_tree(benchmark, contender, kind, size):
    run(benchmark, "level_line_tree", TREE, contender, kind, size)


@cases
@pytest.mark.parametrize("contender", BOUNDARIES)
def test_meaningful_boundaries(benchmark, contender, kind, size):
    run(benchmark, "meaningful_boundaries", BOUNDARIES, contender, kind, size)

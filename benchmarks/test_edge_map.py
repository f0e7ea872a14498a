"""The boundary detector beside its reference, and beside Canny's, which does far less."""

from functools import partial

import pytest
from skimage import feature

import pyshape as ps
from pyshape.base.images import grey

from .inputs import colour_photo

SHAPES = {"small": (120, 160), "usual": (400, 500), "tenfold": (1250, 1600), "12 MP": (3000, 4000)}
CONTENDERS = {
    "pyshape": ps.edge_map,
    "pyshape, all cores": partial(ps.edge_map, workers=-1),
    "scikit-image Canny": lambda photo: feature.canny(grey(photo) / 255, sigma=2),
    "reference": lambda photo: ps.reference.edge_map(photo / 255),
}
CASES = [
    (size, contender)
    for size in SHAPES
    for contender in CONTENDERS
    if contender != "reference" or size in ("small", "usual")
]


@pytest.mark.parametrize(("size", "contender"), CASES)
def test_edge_map(benchmark, size, contender):
    height, width = SHAPES[size]
    photo = colour_photo(height, width)
    benchmark.group = f"edge_map, {size}"
    rounds = 2 if contender == "reference" or size == "12 MP" else 10
    edges = benchmark.pedantic(CONTENDERS[contender], (photo,), rounds=rounds)
    assert edges.shape == (height, width)
    assert edges.any()

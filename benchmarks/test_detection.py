"""The detector's kernels beside their references and peers, and the detector as a whole."""

from functools import cache

import cv2
import numpy as np
import pytest

import pyshape as ps
from pyshape.detection.chains import to_levels
from pyshape.detection.contours import Contours
from pyshape.detection.examples import Example
from pyshape.detection.grids import EdgeGrids
from pyshape.detection.models import ClassModel
from pyshape.detection.verification import Comparison

from .inputs import colour_photo

SHAPES = {"small": (120, 160), "usual": (400, 500), "tenfold": (1250, 1600)}
WORKERS = {"pyshape": 1, "pyshape, all cores": -1}
LINKERS = {
    "pyshape": ps.link_edges,
    "reference": ps.reference.link_edges,
    # It follows borders, and neither thins, splits at junctions nor bridges gaps.
    "OpenCV findContours": lambda edges: cv2.findContours(
        edges.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE
    ),
}
BOXES = 24


@cache
def edges_of(size):
    return ps.edge_map(colour_photo(*SHAPES[size]))


@cache
def contours_and_boxes():
    boxes = np.random.default_rng(0).normal([150, 20, 420, 300], 20, (BOXES, 4))
    return Contours.from_levels(to_levels(edges_of("usual"))), boxes


@cache
def scenes():
    return ps.synthetic_scenes(32, size=SHAPES["usual"])


@pytest.mark.parametrize(
    ("size", "contender"),
    [(s, c) for s in SHAPES for c in LINKERS if (s, c) != ("tenfold", "reference")],
)
def test_link_edges(race, size, contender):
    assert len(race(f"link_edges, {size}", LINKERS[contender], edges_of(size) > 0.1))


@pytest.mark.parametrize("contender", ["pyshape", "reference"])
def test_verification(race, contender):
    contours, boxes = contours_and_boxes()
    found = contours.fragments
    model = ClassModel.of_box(Example(contours, boxes, [], boxes[:0], 0), boxes[0])
    columns = found.descriptors, found.places, found.extents, found.penalties
    contenders = {
        "pyshape": lambda: Comparison(model, found).match(boxes)[0],
        "reference": lambda: [
            ps.reference.match_in_box(model.descriptors, model.positions, *columns, box)
            for box in boxes
        ],
    }
    assert len(race("verification, usual", contenders[contender])) == BOXES


@pytest.mark.parametrize("contender", ["pyshape", "reference"])
def test_edge_grids(race, contender):
    contours, boxes = contours_and_boxes()
    contenders = {
        "pyshape": lambda: EdgeGrids(contours).describe(boxes),
        "reference": lambda: [ps.reference.edge_grid(contours.pixels, box) for box in boxes],
    }
    assert len(race("edge grids, usual", contenders[contender])) == BOXES


@pytest.mark.parametrize("contender", WORKERS)
def test_fit(race, contender):
    detector = ps.FragmentDetector(workers=WORKERS[contender])
    assert len(race("fit, 32 scenes", detector.fit, *scenes()).classes_) == 4


@pytest.mark.parametrize("contender", WORKERS)
def test_predict(race, contender):
    detector = ps.FragmentDetector(workers=WORKERS[contender]).fit(*scenes())
    assert all(race("predict, 32 scenes", detector.predict, scenes().images))

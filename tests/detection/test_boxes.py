import numpy as np
from pycocotools import mask

from pyshape.detection.boxes import overlaps


def test_overlaps_agree_with_pycocotools(rng):
    a, b = rng.uniform(1, 50, (2, 30, 4))
    crowd = rng.random(30) < 0.3
    corners = [np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]] for boxes in (a, b)]
    np.testing.assert_allclose(overlaps(*corners, crowd), mask.iou(a, b, crowd.astype(np.uint8)))


def test_empty_boxes_overlap_nothing():
    assert overlaps(np.ones((1, 4)), np.ones((1, 4))).tolist() == [[0]]
    assert overlaps(np.ones((0, 4)), np.ones((2, 4))).shape == (0, 2)

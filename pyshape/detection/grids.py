"""Boxes described by grids of oriented edge strength, and the regression that corrects them."""

from collections.abc import Sequence

import numpy as np

from .._native import verification as native
from ..base.arguments import Array
from .contours import Contours
from .examples import Example, Label

GRID_LENGTH = native.GRID_LENGTH
PADDING = 0.16  # of a box's side: an outline lies on the box's edge, so the grid looks beyond it
JITTER = 0.09  # the error of a fitted box's edges, as a share of its side
SAMPLES = 1200  # displaced training boxes: a few more than there are weights
MOST_OBJECTS = 300
RIDGE = 3.0  # 1 and 8 both give slightly looser boxes
LARGEST_SHIFT = 0.25  # of a side; beyond what was trained on, and a box cannot turn inside out


class EdgeGrids:
    """Describes any box of one image, in constant time."""

    def __init__(self, contours: Contours) -> None:
        self._table = native.sum_orientations(contours.pixels, contours.height, contours.width)

    def describe(self, boxes: Array) -> Array:
        """(n, GRID_LENGTH) float32 unit vectors."""
        padded = boxes + PADDING * _sides(boxes) * [-1, -1, 1, 1]
        return native.describe_boxes(self._table, np.ascontiguousarray(padded, np.float32))

    def correct(self, boxes: Array, regression: Array) -> Array:
        """The boxes, moved toward where their grids say that the object is."""
        shifts = (
            np.einsum("ni,ki->nk", self.describe(boxes), regression[:, :-1]) + regression[:, -1]
        )
        return boxes + shifts.clip(-LARGEST_SHIFT, LARGEST_SHIFT) * _sides(boxes)


def _sides(boxes: Array) -> Array:
    return np.tile(boxes[:, 2:] - boxes[:, :2], 2)


def learn_regression(examples: Sequence[Example], label: Label) -> Array:
    """(4, GRID_LENGTH + 1) weights and offsets that lead displaced boxes back to their objects."""
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    objects = [(example, box) for example in examples for box in example.boxes_of(label)]
    chosen = rng.permutation(len(objects))[:MOST_OBJECTS]
    copies = SAMPLES // len(chosen)
    grids, shifts = [], []
    for example, box in (objects[index] for index in chosen):
        noise = rng.normal(0, JITTER, (copies, 4)).clip(-LARGEST_SHIFT, LARGEST_SHIFT)
        displaced = box + noise * _sides(box[None])
        grids.append(EdgeGrids(example.contours).describe(displaced))
        shifts.append((box - displaced) / _sides(displaced))
    ridge = Ridge(RIDGE).fit(np.concatenate(grids, dtype=np.float64), np.concatenate(shifts))
    return np.column_stack([ridge.coef_, ridge.intercept_]).astype(np.float32, order="C")

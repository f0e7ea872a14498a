"""Boxes are x0, y0, x1, y1, with (0, 0) at the image's outer corner."""

import numpy as np
from numpy.typing import ArrayLike

from ..base.arguments import Array, row_array


def box_array(name: str, value: ArrayLike) -> Array:
    """`value` as (n, 4) finite float64 boxes; n may be 0."""
    return row_array(name, value, 4, "boxes x0, y0, x1, y1")


def areas(boxes: Array) -> Array:
    """The area of each of (..., 4) boxes; 0 for one that is inside out."""
    return (boxes[..., 2] - boxes[..., 0]).clip(0) * (boxes[..., 3] - boxes[..., 1]).clip(0)


def intersections(a: Array, b: Array) -> Array:
    """The (n, m) areas that n boxes share with m boxes."""
    width = np.minimum(a[:, 2, None], b[:, 2]) - np.maximum(a[:, 0, None], b[:, 0])
    height = np.minimum(a[:, 3, None], b[:, 3]) - np.maximum(a[:, 1, None], b[:, 1])
    return width.clip(0) * height.clip(0)


def overlaps(a: Array, b: Array, crowd: Array | bool = False) -> Array:
    """The (n, m) intersections over unions; 0 between empty boxes.

    Where a box of `b` is a `crowd`, the divisor is the area of the box of `a` alone, as in COCO.
    """
    shared, own = intersections(a, b), areas(a)[:, None]
    whole = np.where(crowd, own, own + areas(b) - shared)
    return np.divide(shared, whole, out=np.zeros(shared.shape), where=whole > 0)

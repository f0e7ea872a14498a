"""From edge maps to maximal chains of edge pixels."""

import numpy as np

from .._native import linking as native
from ..base.arguments import Array, positive_number
from ..base.blocks import blocks, extremes
from ..base.curves import Curves
from ..base.images import ImageLike, grey, read_image

LEVELS = 255  # strengths are kept as bytes, with 0 for no edge
ROUNDING = 1e-3  # how far resizing or arithmetic may have pushed a strength out of [0, 1]


def link_edges(edge_map: ImageLike, threshold: float = 0.1) -> Curves:
    """Link the pixels of an edge map into maximal chains.

    Thick edges are thinned to their ridge. A chain then goes on through junctions, and across gaps
    of up to 10 pixels, wherever that continues it best. Time is linear in the number of pixels.

    Parameters
    ----------
    edge_map : array, path or Pillow image
        Strengths in [0, 1], as from `edge_map`. Integers are divided by their dtype's maximum.
    threshold : float
        The least strength of an edge.

    Returns
    -------
    Curves
        The (x, y) pixels of each chain, in order; loops are closed. No pixel is in two chains.
        Junctions themselves and specks of under three pixels are left out.

    Examples
    --------
    >>> edges = np.zeros((5, 40))
    >>> edges[2, :18] = edges[2, 22:] = 1
    >>> link_edges(edges)
    <Curves: 1 curves, 36 points>
    """
    if positive_number("threshold", threshold) > 1:
        raise ValueError(f"threshold is {threshold}; expected a strength of at most 1")
    levels = levels_of_map(read_image(edge_map, "edge_map"), "edge_map", threshold)
    return Curves.trusted(*native.link(levels))


def levels_of_map(pixels: Array, name: str, threshold: float = 0) -> Array:
    """A caller's edge map as (h, w) bytes. Given a threshold, 0 stands for those below it alone."""
    full = np.iinfo(pixels.dtype).max if pixels.dtype.kind in "iu" else 1
    values = grey(pixels)
    low, high = extremes(values)
    if low < -ROUNDING * full or high > (1 + ROUNDING) * full:
        raise ValueError(f"{name} runs from {low:g} to {high:g}; expected strengths in [0, {full}]")
    levels = np.empty(values.shape, np.uint8)
    for block in blocks(values.shape):
        strengths = (values[block].astype(np.float32) / np.float32(full)).clip(0, 1)
        part = to_levels(strengths)
        levels[block] = part.clip(1) * (strengths >= threshold) if threshold else part
    return levels


def to_levels(strengths: Array) -> Array:
    return (strengths * LEVELS + 0.5).astype(np.uint8, order="C")


def link_levels(levels: Array, least: int) -> Curves:
    """The chains through the pixels whose level is at least `least`."""
    return Curves.trusted(*native.link(np.ascontiguousarray(levels * (levels >= least))))

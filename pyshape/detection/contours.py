"""All that the detector sees of an image: its edges at a working size, linked and cut."""

import os
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ..base.arguments import Array
from ..base.curves import Curves
from ..base.images import ImageLike, read_image, unit_pixels
from .chains import LEVELS, levels_of_map, link_levels, to_levels
from .edges.boundaries import boundary_strength
from .edges.network import shipped_network
from .fragments import Fragments, find_fragments

# Faint edges complete an outline but also lead its chain astray, so link at 4%, 12% and 35%.
THRESHOLDS = (11, 31, 90)
TANGENT_REACH = 3  # points each way that give an edge pixel its orientation

USUAL_SIDE = 640  # pixels; the scale that the edge detector was made for
LARGEST_SIDE = 2048  # bounds the time and memory of one image
LARGEST_ZOOM = 4
LEAST_GAIN = 1.15  # less is not worth a second pass over the training images
SMALL_OBJECT = 64  # pixels, as the root of a box's area: enough for a few fragments
SMALL_QUANTILE = 0.1  # of the training boxes, which may be smaller than that


class Scaling(NamedTuple):
    """Images are enlarged by `zoom`, but to no more than `side` pixels along their longer side."""

    side: int = USUAL_SIDE
    zoom: float = 1.0

    @classmethod
    def for_objects(cls, sizes: Array, image_sides: Array) -> Self:
        """The usual scaling, unless it would leave objects of these sizes too small."""
        side = SMALL_OBJECT / np.quantile(sizes / image_sides, SMALL_QUANTILE)
        zoom = SMALL_OBJECT / np.quantile(sizes, SMALL_QUANTILE)
        return cls(
            int(min(side, LARGEST_SIDE)) if side > USUAL_SIDE * LEAST_GAIN else USUAL_SIDE,
            float(min(zoom, LARGEST_ZOOM)) if zoom > LEAST_GAIN else 1.0,
        )

    def working_shape(self, height: int, width: int) -> tuple[int, int]:
        ratio = min(self.zoom, self.side / max(height, width))
        return max(1, round(height * ratio)), max(1, round(width * ratio))


class Source(NamedTuple):
    """An image as the caller gave it, with its edge map or None, and its place in their list."""

    image: ImageLike
    edges: ImageLike | None
    number: int

    @property
    def name(self) -> str:
        return _name(self.image, f"images[{self.number}]")

    def edge_levels(self, scaling: Scaling) -> tuple[Array, tuple[int, int]]:
        """The edge map at the working size, as bytes, and the image's own height and width."""
        pixels = read_image(self.image, self.name)
        height, width = pixels.shape[:2]
        shape = scaling.working_shape(height, width)
        if self.edges is None:
            strengths = boundary_strength(unit_pixels(pixels, shape), shipped_network())
            return to_levels(strengths), (height, width)
        name = _name(self.edges, f"edges[{self.number}]")
        levels = levels_of_map(read_image(self.edges, name), name)
        if levels.shape != (height, width):
            raise ValueError(
                f"{name} has {levels.shape[1]} x {len(levels)} pixels; "
                f"expected {width} x {height}, as {self.name} has"
            )
        return _resize_edges(levels, shape), (height, width)


def _name(image: object, otherwise: str) -> str:
    return os.fspath(image) if isinstance(image, str | os.PathLike) else otherwise


def _resize_edges(levels: Array, shape: tuple[int, int]) -> Array:
    """Each pixel takes the strongest that it covers, since averaging would fade thin lines."""
    if shape == levels.shape:
        return levels
    tops, lefts = (
        np.arange(new) * old // new for new, old in zip(shape, levels.shape, strict=True)
    )
    # Along the first axis, reduceat is slow and would keep Ctrl-C waiting.
    bands = (levels[top : max(top + 1, end)] for top, end in pairwise([*tops, len(levels)]))
    return np.array([np.maximum.reduceat(band.max(axis=0), lefts) for band in bands])


@dataclass(frozen=True)
class Contours:
    """An image's fragments and oriented edge pixels, at the working size."""

    fragments: Fragments
    pixels: Array  # (n, 4) float32: x, y, the angle in half turns, and a weight
    height: int
    width: int

    @classmethod
    def from_levels(cls, levels: Array) -> Self:
        chain_sets = [link_levels(levels, least) for least in THRESHOLDS]
        pixels = _oriented_pixels(chain_sets[0], levels)
        return cls(find_fragments(chain_sets, levels), pixels, *levels.shape)

    @property
    def frame(self) -> Array:
        """The far corner, twice: boxes are clipped to it and scaled by it."""
        return np.array([self.width, self.height] * 2, np.float32)


def _oriented_pixels(chains: Curves, levels: Array) -> Array:
    x, y = chains.points.T.astype(np.float32)
    index = np.arange(len(x))
    before = np.maximum(index - TANGENT_REACH, np.repeat(chains.offsets[:-1], chains.sizes))
    after = np.minimum(index + TANGENT_REACH, np.repeat(chains.offsets[1:] - 1, chains.sizes))
    angles = np.arctan2(y[after] - y[before], x[after] - x[before]) / np.float32(np.pi)
    weights = levels[y.astype(int), x.astype(int)] / np.float32(LEVELS)
    return np.column_stack([x, y, angles + (angles < 0), weights])

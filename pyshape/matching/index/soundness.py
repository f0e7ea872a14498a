"""What the blocks of a segment file must hold.

A right checksum shows only that a block is as someone wrote it. The kernels index memory by its
values, so each block is also checked here, once, before its first use.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..._native.edge_points import are_sound
from ...base.arguments import Array
from ...base.limits import MAX_PIXELS
from ..instances.edges import EdgePoints
from ..search.segment import KINDS, MOST_CODES
from ..search.trees import SMALLEST_SCALE, CodeTree
from .blocks import Place, unpack

PIXEL_SIZES = {2.0**power for power in range(-1, 28)}
LARGEST_FRAME = 1e9  # pixels: beyond the longest side that an image may have


class DamagedIndexError(ValueError):
    """A file of an index is missing, truncated or altered."""


@contextmanager
def malformed_as(damage: DamagedIndexError) -> Iterator[None]:
    """Raise `damage` for whatever goes wrong in taking stored data apart."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        raise damage from e


def require(condition: object) -> None:
    if not condition:
        raise ValueError("a stored value is out of range")


def are_counts(*values: Any) -> bool:
    return all(type(value) is int and 0 <= value < 2**62 for value in values)


def check_table(block: Array) -> None:
    facts, arrays = unpack(block)
    place, images = Place(*facts["codes"]), arrays["images"]
    require(are_counts(*place) and images.dtype == np.int64 and images.shape[1:] == (5,))
    require(0 <= images.min() <= images.max() < 2**62 and (np.diff(images[:, 0]) > 0).all())
    require(images[:, 1].sum(dtype=float) <= MOST_CODES)


def check_codes(trees: Mapping[int, CodeTree], extents: Array, count: int) -> None:
    require(extents.dtype == np.float16 and extents.shape == (count,))
    require((extents > 0).all())
    require(sum(len(tree.ids) for tree in trees.values()) == count)
    listed = np.zeros(count, bool)
    for kind, tree in trees.items():
        require(are_counts(kind) and kind < KINDS and tree.ids.min() >= 0)
        require(tree.starts[0] == 0 and (tree.starts[1:] > tree.starts[:-1]).all())
        require(tree.on_grid)
        require(_within(tree.scale, LARGEST_FRAME) and tree.scale[2:].min() > SMALLEST_SCALE**2)
        listed[tree.ids] = True
    require(listed.all())


def check_image(
    shape: tuple[int, int], edges: tuple[EdgePoints, ...], frames: Array, count: int
) -> None:
    height, width = shape
    require(are_counts(height, width) and 0 < height * width <= MAX_PIXELS and (edges or not count))
    require(frames.dtype == np.float32 and frames.shape == (count, 2, 3) and frames.flags.aligned)
    require(_within(frames, LARGEST_FRAME))
    for number, level in enumerate(edges):
        require(level.pixel in PIXEL_SIZES and level.pixel == edges[0].pixel * 2**number)
        require(are_counts(level.height, level.width, level.salient) and level.salient < 2**31)
        require(1 <= level.height <= height / level.pixel + 1)
        require(1 <= level.width <= width / level.pixel + 1)
        tiles = (-(-level.height // 8) * -(-level.width // 8),)
        require(level.tiles.shape == level.ranks.shape == tiles and level.points.shape[1:] == (4,))
        require(level.tiles.flags.aligned and level.ranks.flags.aligned and are_sound(level))


def _within(values: Array, limit: float) -> bool:
    """False for NaN too."""
    return bool(values.min(initial=0) >= -limit and values.max(initial=0) <= limit)

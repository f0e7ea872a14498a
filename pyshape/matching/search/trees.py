"""The flat arrays that the kernels search, for codes of one kind, and how they are built."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np

from ..._native import search as native
from ..._native.search import CODE_FAN, GRID, PIECE_FAN, PIECE_LEAF, SIGNATURE
from ...base.arguments import Array
from ...base.parallel import chunks, parallel_map
from ..codes import CODE_POINTS
from .features import PIECE_STEPS, PIECES

# The scales below decide only how tight the bounds are, never a result.
SAMPLED_CODES = 256  # enough to tell the size of a set's codes
TYPICAL_SHARE = 0.98  # codes larger than this share of the sample may saturate their bytes
SMALLEST_SCALE = 1e-9  # keeps the steps of degenerate codes far from underflow
SIGNATURE_STEPS = 200  # in the radius of the ends, which leaves a byte some room on both sides
KEY_STEPS = 176  # in a piece's length
KEY_ORIGIN = (72, 128)  # a piece that curls runs behind its start, and to either side
SECONDS_A_CODE = 1e-7  # to compute a signature


@dataclass(frozen=True, eq=False)
class CodeTree:
    """Distinct codes, ordered by signature into leaves and groups of leaves, with their boxes.

    Row r of `points` stands for the codes `ids[starts[r]:starts[r + 1]]`.
    """

    points: Array
    starts: Array
    ids: Array
    scale: Array
    signatures: Array
    leaves: Array
    groups: Array

    def __post_init__(self) -> None:
        rows = len(self.points)
        if not rows or self.starts[-1:].tolist() != [len(self.ids)]:
            raise ValueError(f"a segment's {rows} rows do not add up to its {len(self.ids)} codes")
        leaves = _blocks(rows, CODE_FAN)
        groups = _blocks(leaves, CODE_FAN)
        boxes = (2, SIGNATURE, CODE_FAN)
        _check_arrays(
            self,
            points=(np.int16 if self.on_grid else np.float32, (rows, CODE_POINTS, 2)),
            starts=(np.int32, (rows + 1,)),
            ids=(np.int32, (len(self.ids),)),
            scale=(np.float32, (4,)),
            signatures=(np.uint8, (leaves, SIGNATURE, CODE_FAN)),
            leaves=(np.uint8, (groups, *boxes)),
            groups=(np.uint8, (_blocks(groups, CODE_FAN), *boxes)),
        )

    @classmethod
    def build(cls, points: Array, ids: Array, workers: int) -> Self:
        """Arrange (n, 41, 2) `points`, float32 or packed, which have the ascending `ids`."""
        if points.dtype == np.float32 and (packed := native.pack_on_grid(points)) is not None:
            points = packed
        scale = _signature_scale(points)
        parts = chunks(len(points), SECONDS_A_CODE)
        jobs = [partial(native.signatures, points[part], scale) for part in parts]
        originals, *signed = _results([partial(native.find_originals, points), *jobs], workers)
        distinct = np.flatnonzero(originals == np.arange(len(points))).astype(np.int32)
        signatures = np.concatenate(signed)
        keys = signatures if len(distinct) == len(points) else signatures.take(distinct, axis=0)
        order, leaves = native.order_in_leaves(keys, CODE_FAN)
        distinct = distinct[order]
        rows, in_lanes, (starts, copies) = _results(
            [
                lambda: points.take(distinct, axis=0),
                lambda: native.rows_in_lanes(keys, order),
                lambda: _copies_by_row(originals, distinct),
            ],
            workers,
        )
        boxes = (_in_lanes(level, CODE_FAN) for level in (leaves, _merged(leaves, CODE_FAN)))
        return cls(rows, starts, ids[copies].astype(np.int32), scale, in_lanes, *boxes)

    @property
    def on_grid(self) -> bool:
        return self.points.dtype == np.int16

    def rows_of_codes(self) -> Array:
        """The row of each code in `ids`."""
        return np.repeat(np.arange(len(self.points), dtype=np.int32), np.diff(self.starts))

    def points_at(self, rows: Array | slice) -> Array:
        return unpacked(self.points[rows])


@dataclass(frozen=True, eq=False)
class PieceTrees:
    """For each of the five pieces, a `CodeTree`'s rows in order of that piece's shape, and boxes
    around the points of each leaf and group."""

    rows: Array
    leaves: Array
    groups: Array

    @classmethod
    def build(cls, tree: CodeTree, workers: int) -> Self:
        lengths = piece_lengths(tree.points_at(_sample(len(tree.points))))
        step = _typical_size(lengths) / KEY_STEPS
        rows = tree.rows_of_codes()

        def arrange(piece: int) -> tuple[Array, Array, Array]:
            keys = native.piece_keys(tree.points, piece, step, *KEY_ORIGIN)
            ordered = rows.take(native.order_in_leaves(keys.take(rows, axis=0), PIECE_LEAF)[0])
            boxes = native.bound_leaves(tree.points, piece, ordered)
            groups = _merged(boxes, PIECE_FAN)
            return ordered, _in_lanes(boxes, PIECE_FAN), _in_lanes(groups, PIECE_FAN)

        arranged = parallel_map(arrange, range(PIECES), workers)
        return cls(*(np.stack(arrays) for arrays in zip(*arranged, strict=True)))


def unpacked(points: Array) -> Array:
    """A float32 copy of points that are float32, or packed as int16 steps of the grid."""
    return points * np.float32(1 / GRID if points.dtype == np.int16 else 1)


def piece_lengths(points: Array) -> Array:
    """The mean length of each code's pieces."""
    steps = np.diff(points, axis=1)
    return np.sqrt(steps[..., 0] ** 2 + steps[..., 1] ** 2).sum(axis=1) / PIECES


def _results(jobs: list[Callable[[], Any]], workers: int) -> list[Any]:
    return list(parallel_map(call, jobs, workers))


def _sample(count: int) -> slice:
    return slice(None, None, _blocks(count, SAMPLED_CODES))


def _typical_size(sizes: Array) -> float:
    return max(float(np.sort(sizes)[int(TYPICAL_SHARE * (len(sizes) - 1))]), SMALLEST_SCALE)


def _signature_scale(points: Array) -> Array:
    """The centre and radius of a disc that holds the ends of most codes, and a signature's step."""
    ends = unpacked(points[_sample(len(points)), ::PIECE_STEPS])
    centre = np.sort(ends.reshape(-1, 2), axis=0)[ends.size // 4]
    radius = _typical_size(np.linalg.norm(ends - centre, axis=2).max(axis=1))
    return np.array([*centre, radius, radius / SIGNATURE_STEPS], np.float32)


def _copies_by_row(originals: Array, distinct: Array) -> tuple[Array, Array]:
    """Where each row's copies start, and the codes by row, ascending within each."""
    rows = np.empty(len(originals), np.int64)
    rows[distinct] = np.arange(len(distinct))
    rows = rows[originals]
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows))]).astype(np.int32)
    # Sorting the pairs as single numbers is several times faster than a stable argsort.
    return starts, np.sort(rows << 32 | np.arange(len(rows))) & 0xFFFFFFFF


def _blocks(count: int, size: int) -> int:
    return -(-count // size)


def _in_blocks(items: Array, size: int) -> Array:
    """`items` in blocks of `size`, the last item repeated to fill the last block."""
    filled = np.concatenate([items, items[-1:].repeat(-len(items) % size, axis=0)])
    return filled.reshape(-1, size, *items.shape[1:])


def _in_lanes(items: Array, size: int) -> Array:
    """Blocks of `items` with one item in each vector lane."""
    return np.ascontiguousarray(np.moveaxis(_in_blocks(items, size), 1, -1))


def _merged(boxes: Array, size: int) -> Array:
    """The box around each block of (n, 2, width) `boxes`."""
    blocks = _in_blocks(boxes, size)
    return np.stack([blocks[:, :, 0].min(axis=1), blocks[:, :, 1].max(axis=1)], axis=1)


def _check_arrays(owner: object, **expected: tuple[type, tuple[int, ...]]) -> None:
    for name, (dtype, shape) in expected.items():
        array = getattr(owner, name)
        if (array.dtype, array.shape) != (dtype, shape) or not (
            array.flags.c_contiguous and array.flags.aligned
        ):
            raise ValueError(
                f"a segment's {name} are {array.dtype} of shape {array.shape}; "
                f"expected contiguous {np.dtype(dtype)} of shape {shape}"
            )

"""The two questions that a segment answers. Each pickles, and is called with the segment."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from operator import call

import numpy as np

from ..._native import search as native
from ...base.arguments import Array
from ...base.parallel import chunks, for_each, parallel_map
from .features import FEATURES, PIECES
from .segment import Segment, by_kind

# The rough cost of a query, over the square root of the number of codes.
NEAREST_SECONDS = 1e-7
COUNT_SECONDS = 5e-9  # low on purpose: the queries of a chunk share the making of pieces


class Effort(IntEnum):
    """How to count the pieces. Estimates guide the work, and never decide."""

    EXACT = 0
    ESTIMATE = 1  # from a sample
    AT_LEAST = 2  # by corresponding points alone
    ESTIMATE_AT_LEAST = ESTIMATE | AT_LEAST


@dataclass(frozen=True, eq=False)
class FindNearest:
    """Each query's `k` nearest codes of its kind, no further than its radius.

    The answer has the fields query, id, copies and distance. Each query's entries are adjacent,
    in order of distance and then id.
    """

    points: Array
    kinds: Array
    radii: Array
    k: int
    ends_only: bool
    workers: int

    def __call__(self, segment: Segment) -> Array:
        def find(task: tuple[int, Array]) -> Array:
            kind, queries = task
            tree, points, radii = (
                segment.code_trees[kind],
                self.points[queries],
                self.radii[queries],
            )
            found = native.nearest(tree, points, radii, min(self.k, len(tree.ids)), self.ends_only)
            found["query"] = queries[found["query"]]
            return found

        tasks = _chunks_by_kind(segment, self.kinds, NEAREST_SECONDS)
        parts = parallel_map(find, tasks, self.workers)
        return np.concatenate([np.empty(0, native.NEIGHBOUR), *parts])


@dataclass(frozen=True, eq=False)
class CountWithin:
    """How many codes of each query's kind have each feature within each of its radii.

    Query q has the ascending `radii[offsets[q]:offsets[q + 1]]`, at least one, and queries of one
    kind are adjacent. The answer is a (6, len(radii)) array. The pieces are counted with `effort`,
    and the ends exactly if `with_ends`, or else not at all.
    """

    points: Array
    kinds: Array
    offsets: Array
    radii: Array
    effort: Effort
    with_ends: bool
    workers: int

    def __call__(self, segment: Segment) -> Array:
        counts = np.zeros((FEATURES, len(self.radii)), np.int32)
        for_each(call, self._tasks(segment, counts), self.workers)
        return counts

    def _tasks(self, segment: Segment, counts: Array) -> Iterator[Callable[[], None]]:
        for kind, queries in _chunks_by_kind(segment, self.kinds, COUNT_SECONDS):
            tree, trees = segment.code_trees[kind], segment.piece_trees(kind, self.workers)
            points = self.points[queries]
            radii = self.offsets[queries[0] : queries[-1] + 2], self.radii
            if self.with_ends:
                yield partial(native.count_ends, tree, points, *radii, counts[PIECES])
            arguments = tree.points, native.features(points), *radii, self.effort
            for piece in range(PIECES):
                yield partial(native.count_pieces, trees, piece, *arguments, counts[piece])


def _chunks_by_kind(segment: Segment, kinds: Array, seconds: float) -> Iterator[tuple[int, Array]]:
    for kind, queries in by_kind(kinds).items():
        if kind in segment.code_trees:
            seconds_each = seconds * len(segment.code_trees[kind].ids) ** 0.5
            yield from ((kind, queries[part]) for part in chunks(len(queries), seconds_each))

"""A segment: one immutable set of codes with its search structures, as flat arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from ...base.arguments import Array
from ..codes import CODE_POINTS, Codes
from .features import checked_points
from .trees import CodeTree, PieceTrees

KINDS = 256  # a kind is a byte
MOST_CODES = 1 << 30  # the kernels number rows and their queue in 32 bits


@dataclass(frozen=True, eq=False, repr=False)
class Segment:
    """The trees of each kind of code. Codes keep their places in the set as ids.

    Only counts need the piece trees, so those are built on first use.
    """

    code_trees: dict[int, CodeTree]
    _piece_trees: dict[int, PieceTrees] = field(default_factory=dict)

    @classmethod
    def build(cls, codes: Codes) -> Self:
        points = checked_points("codes", codes)
        if len(points) > MOST_CODES:
            raise ValueError(f"codes has {len(points):,} codes; expected at most {MOST_CODES:,}")
        return cls(
            {
                kind: CodeTree.build(points if len(ids) == len(points) else points[ids], ids)
                for kind, ids in by_kind(codes.kinds).items()
            }
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Wrap what `arrays()` gave, without copying or reading it: memory maps stay lazy."""
        kinds = sorted({int(name.partition(".")[0]) for name in arrays})

        def members(prefix: str, tree: type) -> list[Array]:
            names = [f"{prefix}.{member.name}" for member in fields(tree)]
            if missing := [name for name in names if name not in arrays]:
                raise ValueError(f"a segment lacks the arrays {', '.join(missing)}")
            return [np.asarray(arrays[name]) for name in names]

        return cls(
            {kind: CodeTree(*members(f"{kind}.codes", CodeTree)) for kind in kinds},
            {kind: PieceTrees(*members(f"{kind}.pieces", PieceTrees)) for kind in kinds},
        )

    def arrays(self, workers: int = 1) -> dict[str, Array]:
        """All that `from_arrays` needs, by name. The arrays are the same on every SIMD target."""
        return {
            f"{kind}.{part}.{name}": array
            for kind, codes in self.code_trees.items()
            for part, tree in (("codes", codes), ("pieces", self.piece_trees(kind, workers)))
            for name, array in vars(tree).items()
        }

    def piece_trees(self, kind: int, workers: int) -> PieceTrees:
        # Threads that race here build equal trees, so either may be kept.
        if kind not in self._piece_trees:
            self._piece_trees[kind] = PieceTrees.build(self.code_trees[kind], workers)
        return self._piece_trees[kind]

    def sizes(self) -> Array:
        """The number of codes of each of the 256 kinds."""
        sizes = np.zeros(KINDS, np.int64)
        for kind, tree in self.code_trees.items():
            sizes[kind] = len(tree.ids)
        return sizes

    def points_and_kinds(self) -> tuple[Array, Array]:
        """The codes that the segment was built from, less their frames, to build another."""
        points = np.empty((len(self), CODE_POINTS, 2), np.float32)
        kinds = np.empty(len(self), np.uint8)
        for kind, tree in self.code_trees.items():
            points[tree.ids], kinds[tree.ids] = tree.points_at(tree.rows_of_codes()), kind
        return points, kinds

    def __len__(self) -> int:
        return sum(len(tree.ids) for tree in self.code_trees.values())

    def __repr__(self) -> str:
        return f"<Segment: {len(self)} codes>"


def by_kind(kinds: Array) -> dict[int, Array]:
    """The ascending places of each kind that occurs."""
    return {int(kind): np.flatnonzero(kinds == kind) for kind in np.bincount(kinds).nonzero()[0]}

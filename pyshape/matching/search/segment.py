"""A segment: one immutable set of codes with its search structures, as flat arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from ...base.arguments import Array
from ..codes import Codes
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
        return cls.of_points(checked_points("codes", codes), codes.kinds)

    @classmethod
    def of_points(cls, points: Array, kinds: Array, workers: int = 1) -> Self:
        """From contiguous points, as `CodeTree.build` takes them."""
        if len(points) > MOST_CODES:
            raise ValueError(f"codes has {len(points):,} codes; expected at most {MOST_CODES:,}")
        trees = {}
        for kind, ids in by_kind(kinds).items():
            own = points if len(ids) == len(points) else points[ids]
            trees[kind] = CodeTree.build(own, ids, workers)
        return cls(trees)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], kinds: Iterable[int]) -> Self:
        """Wrap what `arrays()` gave, without copying or reading it: memory maps stay lazy."""
        names = [member.name for member in fields(CodeTree)]
        return cls({kind: CodeTree(*(arrays[f"{kind}.{n}"] for n in names)) for kind in kinds})

    def arrays(self) -> dict[str, Array]:
        """The arrays of the code trees, by name. They are the same on every SIMD target."""
        return {
            f"{kind}.{name}": array
            for kind, tree in self.code_trees.items()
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

    def __len__(self) -> int:
        return sum(len(tree.ids) for tree in self.code_trees.values())

    def __repr__(self) -> str:
        return f"<Segment: {len(self)} codes>"


def by_kind(kinds: Array) -> dict[int, Array]:
    """The ascending places of each kind that occurs."""
    return {int(kind): np.flatnonzero(kinds == kind) for kind in np.bincount(kinds).nonzero()[0]}

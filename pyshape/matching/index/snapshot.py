"""One committed state of an index, and the questions that go to each of its shards."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arguments import Array
from ...base.parallel import Pool
from ..coding.frames import Coding
from ..search.decision import Request
from ..search.index import CodeIndex
from .shards import Shard, StoredImage, open_shard

LOCATION = np.dtype([("serial", np.int64), ("code", np.int32), ("extent", np.float32)])


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    coding: Coding
    shards: tuple[Shard, ...]

    @cached_property
    def image_count(self) -> int:
        return sum(shard.images for shard in self.shards)

    @cached_property
    def code_starts(self) -> Array:
        """The number of each shard's first code, and then of codes in all."""
        return np.cumsum([0, *(sum(count for _, count in shard.kinds) for shard in self.shards)])

    def code_index(self, pool: Pool) -> CodeIndex:
        def map_segments(request: Request) -> Iterator[Array]:
            return on_shards(pool, _answer, [(shard, request) for shard in self.shards])

        return CodeIndex.over_segments(map_segments, [shard.sizes() for shard in self.shards])

    def locate(self, codes: Array, pool: Pool) -> Array:
        """For each code's number, its image, its place in that image and the size of its frame."""
        distinct, inverse = np.unique(codes, return_inverse=True)
        parts = np.split(distinct, np.searchsorted(distinct, self.code_starts[1:-1]))
        tasks = zip(self.shards, parts, self.code_starts, strict=False)
        found = on_shards(pool, _locate, [(s, part - at) for s, part, at in tasks if len(part)])
        return np.concatenate([np.empty(0, LOCATION), *found])[inverse]

    def shard_of(self, serial: int) -> Shard:
        return self.shards[np.searchsorted(self._lasts, serial)]

    def image(self, serial: int) -> StoredImage:
        file = open_shard(self.shard_of(serial))
        return file.image(file.slot(serial))

    @cached_property
    def _lasts(self) -> Array:
        return np.array([shard.last for shard in self.shards])


def on_shards(
    pool: Pool, function: Callable[[Shard, Any], Any], tasks: Iterable[tuple[Shard, Any]]
) -> Iterator[Any]:
    """Call `function(shard, argument)` for each task, on a worker that has that shard open."""
    return pool.map(partial(_call, function), tasks, home=lambda task: task[0].path.name)


def _call(function: Callable[[Shard, Any], Any], task: tuple[Shard, Any]) -> Any:
    return function(*task)


def _answer(shard: Shard, request: Request) -> Array:
    file = open_shard(shard)
    file.confirm(shard)
    return request(file.live(shard.removed)[0])


def _locate(shard: Shard, codes: Array) -> Array:
    file = open_shard(shard)
    stored = file.live(shard.removed)[1]
    codes = codes if stored is None else stored[codes]
    slots = np.searchsorted(file.starts, codes, "right") - 1
    found = np.empty(len(codes), LOCATION)
    found["serial"], found["code"] = file.serials[slots], codes - file.starts[slots]
    found["extent"] = file.extents()[codes]
    return found

"""Segment files: a block for each image, one for the trees of all their codes, and a table.

No byte is used before its block has passed its checksum. The catalogue holds the table's.
"""

import mmap
import os
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arguments import Array
from ..codes import CODE_POINTS, Codes
from ..instances.edges import EdgePoints
from ..scene import Scene
from ..search.segment import KINDS, Segment
from ..search.trees import CodeTree, unpacked
from . import blocks, soundness
from .blocks import Place
from .soundness import DamagedIndexError, malformed_as, require

SUFFIX = ".segment"
MOST_OPEN = 128  # files; each map holds a descriptor, of which a process may have only 256
EDGE_ARRAYS = "tiles", "ranks", "points"
EDGE_FACTS = "height", "width", "pixel", "salient"


@dataclass(frozen=True)
class Shard:
    """What the catalogue knows of a segment file, and all that a task needs to use it.

    Images get rising serial numbers as they are added, and a shard holds a run of those. So codes
    have one order, and ties one winner, however the shards were merged.
    """

    path: Path
    table: Place
    first: int
    last: int
    stored_images: int
    stored_codes: int
    kinds: tuple[tuple[int, int], ...]  # each kind, and its number of codes that are not removed
    removed: tuple[int, ...] = ()  # serials of images that the file holds, but that do not count

    @property
    def images(self) -> int:
        return self.stored_images - len(self.removed)

    def sizes(self) -> Array:
        sizes = np.zeros(KINDS, np.int64)
        for kind, count in self.kinds:
            sizes[kind] = count
        return sizes


def counted_kinds(sizes: Array) -> tuple[tuple[int, int], ...]:
    return tuple((int(kind), int(sizes[kind])) for kind in np.flatnonzero(sizes))


@dataclass(frozen=True)
class StoredImage:
    """An image without its pixels. `name` is its path or id, and `digest` that of the pixels."""

    name: Path | str
    digest: str
    shape: tuple[int, int]
    edges: tuple[EdgePoints, ...]
    frames: Array

    def block(self) -> list[Array]:
        facts = {"name": str(self.name), "is_path": isinstance(self.name, Path)}
        levels = [[getattr(level, name) for name in EDGE_FACTS] for level in self.edges]
        arrays = {
            f"{number}.{name}": getattr(level, name)
            for number, level in enumerate(self.edges)
            for name in EDGE_ARRAYS
        }
        more = {"digest": self.digest, "shape": self.shape, "levels": levels}
        return blocks.pack(facts | more, {"frames": self.frames} | arrays)

    @classmethod
    def of_block(cls, block: Array) -> "StoredImage":
        facts, arrays = blocks.unpack(block)
        edges = tuple(
            EdgePoints(*[arrays[f"{number}.{name}"] for name in EDGE_ARRAYS] + level)
            for number, level in enumerate(facts["levels"])
        )
        name = Path(facts["name"]) if facts["is_path"] else facts["name"]
        return cls(name, facts["digest"], tuple(facts["shape"]), edges, arrays["frames"])


def write_shard(
    folder: Path,
    images: Iterable[tuple[int, int, list[Array]]],
    arranged: Callable[[], tuple[Segment, Array]],
    sync: bool = True,
) -> Shard:
    """Write a new file, of each image's serial, number of codes and block, and of all their codes.

    `arranged` gives the codes' trees and extents. Another thread may be at them meanwhile.
    Without `sync`, the caller sees to it that the file reaches the disk.
    """
    path = folder / f"{secrets.token_hex(16)}{SUFFIX}"
    try:
        with open(path, "xb") as file:
            rows = [(serial, count, *blocks.append(file, block)) for serial, count, block in images]
            if len(rows) > 1:
                os.fsync(file.fileno())  # the disk starts on them while the trees are built
            segment, extents = arranged()
            facts = {"kinds": list(segment.code_trees)}
            place = blocks.append(file, blocks.pack(facts, segment.arrays() | {"extents": extents}))
            table = blocks.append(file, blocks.pack({"codes": place}, {"images": np.array(rows)}))
            if sync:
                file.flush()
                os.fsync(file.fileno())
    except OSError as error:
        path.unlink(missing_ok=True)
        raise type(error)(f"{folder.parent} cannot be written: {error.strerror}") from error
    kinds = counted_kinds(segment.sizes())
    return Shard(path, table, rows[0][0], rows[-1][0], len(rows), len(segment), kinds)


class ShardFile:
    """A mapped segment file. An image's slot is its place in it."""

    def __init__(self, path: Path, table: Place) -> None:
        self._path, self._checked = path, set[str | int]()
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size != table.start + table.length:
                raise _damaged(path, "has been truncated or extended")
            self._bytes = np.frombuffer(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ), np.uint8)
        facts, arrays = blocks.unpack(self._block("table", table, soundness.check_table))
        self._codes_place, self._places = Place(*facts["codes"]), arrays["images"][:, 2:]
        self.serials, self.counts = arrays["images"][:, 0], arrays["images"][:, 1]
        self.starts = np.r_[0, np.cumsum(self.counts)]
        self._live: dict[tuple[int, ...], tuple[Segment, Array | None]] = {}
        self._images: dict[int, StoredImage] = {}
        self._code_trees: dict[int, CodeTree] | None = None
        self._rows: tuple[Array, Array] | None = None

    def _block(self, name: str | int, place: Place, check: Callable[[Array], None]) -> Array:
        block = self._bytes[place.start : place.start + place.length]
        if name not in self._checked:
            with malformed_as(_damaged(self._path, "has been altered")):
                require(blocks.checksum(block) == place.checksum)
                check(block)
            self._checked.add(name)
        return block

    def _codes_block(self) -> Array:
        def check(block: Array) -> None:
            extents = blocks.unpack(block)[1]["extents"]
            soundness.check_codes(_trees_of(block), extents, self.starts[-1])

        return self._block("codes", self._codes_place, check)

    def confirm(self, shard: Shard) -> None:
        """Refuse a file whose table is at odds with the catalogue."""
        live = self.counts[self.live_slots(shard.removed)] if shard.removed else self.counts
        own = self.serials[0], self.serials[-1], len(self.serials), len(live), live.sum()
        codes = sum(count for _, count in shard.kinds)
        if own != (shard.first, shard.last, shard.stored_images, shard.images, codes):
            raise _damaged(self._path, "is not the file that the catalogue describes")

    def image_block(self, slot: int) -> Array:
        def check(block: Array) -> None:
            image = StoredImage.of_block(block)
            require(isinstance(image.name, Path | str) and isinstance(image.digest, str))
            soundness.check_image(image.shape, image.edges, image.frames, self.counts[slot])

        return self._block(int(slot), Place(*self._places[slot].tolist()), check)

    def image(self, slot: int) -> StoredImage:
        if slot not in self._images:
            self._images[slot] = StoredImage.of_block(self.image_block(slot))
        return self._images[slot]

    def slot(self, serial: int) -> int:
        return int(np.searchsorted(self.serials, serial))

    def live_slots(self, removed: Sequence[int]) -> Array:
        return np.flatnonzero(~np.isin(self.serials, removed))

    def extents(self) -> Array:
        """The size of each code's frame, in pixels."""
        return blocks.unpack(self._codes_block())[1]["extents"]

    def _trees(self) -> dict[int, CodeTree]:
        if self._code_trees is None:
            self._code_trees = _trees_of(self._codes_block())
        return self._code_trees

    def live(self, removed: tuple[int, ...]) -> tuple[Segment, Array | None]:
        """The codes as if the removed images had never been added, and where the file has them."""
        found = self._live.get(removed)
        if found is None and not removed:
            found = Segment(self._trees()), None
        elif found is None:
            kept = np.repeat(~np.isin(self.serials, removed), self.counts)
            trees = {k: _only(t, kept) for k, t in self._trees().items() if kept[t.ids].any()}
            found = Segment(trees), np.flatnonzero(kept)
        self._live = {removed: found}
        return found

    def read_codes(self, slot: int, points: Array, kinds: Array) -> None:
        """Fill the arrays with the packed points and the kinds of an image's codes."""
        trees = self._trees()
        if self._rows is None:
            rows, all_kinds = np.empty(self.starts[-1], np.int32), np.empty(self.starts[-1], "u1")
            for kind, tree in trees.items():
                rows[tree.ids], all_kinds[tree.ids] = tree.rows_of_codes(), kind
            self._rows = rows, all_kinds
        rows, kinds[:] = (array[self.starts[slot] : self.starts[slot + 1]] for array in self._rows)
        for kind, tree in trees.items():
            if len(trees) == 1:  # as with arcs; "clip" keeps NumPy from buffering the result
                tree.points.take(rows, axis=0, out=points, mode="clip")
            else:
                points[kinds == kind] = tree.points.take(rows[kinds == kind], axis=0)

    def scene(self, slot: int) -> Scene:
        image, count = self.image(slot), self.counts[slot]
        points, kinds = np.empty((count, CODE_POINTS, 2), np.int16), np.empty(count, np.uint8)
        self.read_codes(slot, points, kinds)
        return Scene(Codes(unpacked(points), image.frames, kinds), image.edges, image.shape, count)


def _trees_of(block: Array) -> dict[int, CodeTree]:
    facts, arrays = blocks.unpack(block)
    return Segment.from_arrays(arrays, facts["kinds"]).code_trees


def _only(tree: CodeTree, kept: Array) -> CodeTree:
    """The tree with only the kept codes, renumbered. A row may be left to stand for none."""
    stays = kept[tree.ids]
    starts = np.r_[0, np.cumsum(stays)][tree.starts].astype(np.int32)
    return replace(tree, starts=starts, ids=(np.cumsum(kept, dtype=np.int32) - 1)[tree.ids[stays]])


def open_shard(shard: Shard, keep: bool = True) -> ShardFile:
    """The shard's file. It is kept open, with what has been checked, until the file changes."""
    try:
        if not keep:
            return ShardFile(shard.path, shard.table)
        status = os.stat(shard.path)
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _kept_open(shard.path, shard.table, version)
    except FileNotFoundError:
        raise _damaged(shard.path, "is missing") from None


@lru_cache(MOST_OPEN)
def _kept_open(path: Path, table: Place, version: Any) -> ShardFile:
    return ShardFile(path, table)


def close_shards() -> None:
    """Let go of the files that are kept open, so that the space of deleted ones is freed."""
    _kept_open.cache_clear()


def is_sound(shard: Shard) -> bool:
    """Whether every byte of the file passes its checks."""
    try:
        file = open_shard(shard, keep=False)
        file.confirm(shard)
        file.extents()
        for slot in range(shard.stored_images):
            file.image_block(slot)
    except DamagedIndexError:
        return False
    return True


def _damaged(path: Path, how: str) -> DamagedIndexError:
    return DamagedIndexError(
        f"the index is damaged: {path} {how}; restore that file, or run `pyshape index check "
        "--repair` and add its images again"
    )

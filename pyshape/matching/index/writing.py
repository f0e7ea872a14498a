"""The one writer of an index. Files reach the disk first, and a commit then lists them."""

import json
import math
import os
import re
import sqlite3
import time
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...base.parallel import Pool
from ..coding.frames import Coding
from . import catalogue
from .merging import merge, plan
from .shards import SUFFIX, Shard, close_shards, counted_kinds
from .snapshot import Snapshot
from .soundness import DamagedIndexError, malformed_as, require

COMMIT_SECONDS = 0.5  # the most finished work that a kill may cost
GRACE_SECONDS = 20  # for searches that began before a file was merged away
LAST_MERGE_THREADS = 2  # once the other workers are idle: one copies images, one builds the trees
SEGMENT_NAME = re.compile("[0-9a-f]{32}" + re.escape(SUFFIX))


@contextmanager
def open_writer(folder: Path, coding: Coding, wait: float) -> Iterator["Writer"]:
    """Lock the index, creating it with `coding` if need be, and clear up before and after."""
    catalogue.read_snapshot(folder)  # refuses a foreign folder before anything is put in it
    folder.mkdir(parents=True, exist_ok=True)
    with catalogue.writer_lock(folder, wait):
        snapshot = catalogue.read_snapshot(folder) or catalogue.create(folder, coding)
        (folder / catalogue.SEGMENTS).mkdir(exist_ok=True)
        _delete_unlisted(folder)
        try:
            with catalogue.connect(folder) as database:
                yield Writer(database, snapshot)
        finally:
            with suppress(OSError):  # the next writer will, and the first error says more
                _delete_unlisted(folder)


def _delete_unlisted(folder: Path) -> None:
    snapshot = catalogue.read_snapshot(folder)
    assert snapshot is not None
    listed = {shard.path for shard in snapshot.shards}
    for path in set((folder / catalogue.SEGMENTS).iterdir()) - listed:
        if SEGMENT_NAME.fullmatch(path.name):
            path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        raise type(error)(f"{path} cannot be written: {error.strerror}") from error
    finally:
        os.close(descriptor)


class Writer:
    def __init__(self, database: sqlite3.Connection, snapshot: Snapshot) -> None:
        self.database, self.coding = database, snapshot.coding
        self.folder, self.shards = snapshot.folder / catalogue.SEGMENTS, list(snapshot.shards)
        self._merges: list[tuple[list[Shard], Future[Shard]]] = []
        self._retired: deque[tuple[float, Path]] = deque()
        self._unsynced: list[Path] = []
        self._committed = time.monotonic()
        # Rows wait in memory: writing them before the commit would lock readers out.
        database.execute("PRAGMA cache_spill = OFF")
        (rows,) = database.execute("SELECT count(*) FROM images").fetchone()
        if rows != snapshot.image_count:
            raise DamagedIndexError(f"the index is damaged: {snapshot.folder} lost rows of images")

    def known(self, name: Path | str) -> tuple[int, str | None, str] | None:
        """The serial, stamp and digest of an image, if it is in the index."""
        query = "SELECT serial, stamp, digest FROM images WHERE name = ?"
        return self.database.execute(query, [os.fsencode(name)]).fetchone()

    def under(self, folder: Path) -> list[int]:
        prefix = os.fsencode(os.path.join(folder, ""))
        query = "SELECT serial FROM images WHERE is_path AND name >= ? AND name < ?"
        after = prefix[:-1] + bytes([prefix[-1] + 1])
        return [serial for (serial,) in self.database.execute(query, [prefix, after])]

    def insert(self, shard: Shard, name: Path | str, stamp: str | None, digest: str) -> None:
        """List the shard of one image."""
        row = os.fsencode(name), isinstance(name, Path), stamp, digest, json.dumps(shard.kinds)
        self.database.execute("INSERT INTO images VALUES (?, ?, ?, ?, ?, ?)", (shard.first, *row))
        self.shards.append(shard)

    def restamp(self, serial: int, stamp: str | None) -> None:
        self.database.execute("UPDATE images SET stamp = ? WHERE serial = ?", (stamp, serial))

    def remove(self, serial: int) -> None:
        query = "SELECT kinds FROM images WHERE serial = ?"
        (kinds,) = self.database.execute(query, [serial]).fetchone()
        self.database.execute("DELETE FROM images WHERE serial = ?", [serial])
        at = bisect_left(self.shards, serial, key=lambda shard: shard.last)
        with malformed_as(
            DamagedIndexError(f"the index is damaged: a row in {self.folder.parent}")
        ):
            shard, sizes = self.shards[at], self.shards[at].sizes()
            for kind, count in json.loads(kinds):
                sizes[kind] -= count
            require(shard.first <= serial and serial not in shard.removed and sizes.min() >= 0)
        removed = (*shard.removed, serial)
        self.shards[at] = replace(shard, kinds=counted_kinds(sizes), removed=removed)

    def drop(self, shard: Shard) -> None:
        query = "DELETE FROM images WHERE serial BETWEEN ? AND ?"
        self.database.execute(query, (shard.first, shard.last))
        self.shards.remove(shard)

    def sync_at_commit(self, path: Path) -> None:
        self._unsynced.append(path)

    def commit(self) -> None:
        """Make all changes since the last commit durable and visible, at once."""
        busy = self._busy()
        self._retire([s for s in self.shards if not s.images and s.path not in busy], [])
        while self._unsynced:
            _sync(self._unsynced.pop())
        _sync(self.folder)  # the names of the new files
        catalogue.write_state(self.database, self.coding, self.shards)
        self.database.commit()
        self._committed = time.monotonic()
        self._delete_retired(self._committed - GRACE_SECONDS)

    def keep_up(self, pool: Pool, shard_codes: int, more_to_come: bool) -> None:
        """If it is time, commit, and start merges unless the last one would have to await them."""
        if time.monotonic() - self._committed >= COMMIT_SECONDS:
            self._collect(wait=False)
            self.commit()
            if more_to_come:
                self._start_merges(pool, shard_codes, final=False)

    def finish(self, pool: Pool, shard_codes: int) -> None:
        self.commit()
        while self._merges or self._start_merges(pool, shard_codes, final=True):
            self._delete_retired(math.inf)  # while the workers merge, rather than after them
            self._collect(wait=True)
            self.commit()
        close_shards()

    def _busy(self) -> set[Path]:
        return {shard.path for run, _ in self._merges for shard in run}

    def _start_merges(self, pool: Pool, shard_codes: int, final: bool) -> bool:
        workers = min(pool.size, LAST_MERGE_THREADS) if final else 1
        for run in plan(self.shards, self._busy(), shard_codes, final):
            self._merges.append((run, pool.submit(partial(merge, run, workers))))
        return bool(self._merges)

    def _collect(self, wait: bool) -> None:
        for run, future in [job for job in self._merges if wait or job[1].done()]:
            merged, paths = future.result(), {shard.path for shard in run}
            now = [shard for shard in self.shards if shard.path in paths]
            # Images may have been replaced while the merge ran.
            since = {s for shard in now for s in shard.removed}
            since -= {s for shard in run for s in shard.removed}
            kinds = counted_kinds(sum((shard.sizes() for shard in now[1:]), now[0].sizes()))
            self._retire(now, [replace(merged, kinds=kinds, removed=tuple(sorted(since)))])
            self._merges.remove((run, future))

    def _retire(self, old: Sequence[Shard], new: Sequence[Shard]) -> None:
        paths = {shard.path for shard in old}
        kept = [shard for shard in self.shards if shard.path not in paths]
        self.shards = sorted([*kept, *new], key=lambda shard: shard.first)
        self._retired.extend((time.monotonic(), path) for path in paths)

    def _delete_retired(self, before: float) -> None:
        """Only right after a commit, when the catalogue lists none of them."""
        while self._retired and self._retired[0][0] < before:
            self._retired.popleft()[1].unlink(missing_ok=True)

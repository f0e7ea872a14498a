"""The SQLite catalogue. A segment file belongs to the index from the commit that lists it."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ..coding.frames import Coding
from ..search.segment import KINDS, MOST_CODES
from .blocks import Place
from .shards import Shard
from .snapshot import Snapshot
from .soundness import DamagedIndexError, are_counts, malformed_as, require

FORMAT = 1
APPLICATION_ID = 0x50534958  # "PSIX"
CATALOGUE, LOCK, SEGMENTS = "catalogue.sqlite", "writer.lock", "segments"
HARMLESS = {CATALOGUE, f"{CATALOGUE}-journal", LOCK, ".DS_Store", "lost+found"}
BUSY_SECONDS = 60  # for another process's commit, which takes milliseconds
POLL_SECONDS = 0.05
DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, None}

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE state (json BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE images (
    serial INTEGER PRIMARY KEY, name BLOB UNIQUE NOT NULL, is_path INTEGER NOT NULL,
    stamp TEXT, digest TEXT NOT NULL, kinds TEXT NOT NULL
);
"""


@contextmanager
def connect(folder: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """A connection whose failures become errors that name the index."""
    # A reader too opens for writing if it may, to roll back what a killed writer left half done.
    address = f"{(folder / CATALOGUE).as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        with closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            yield database
    except UnicodeDecodeError as error:  # of SQLite's message, which quotes the damaged schema
        raise _damaged(folder, "it has been altered") from error
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) in DAMAGE:
            raise _damaged(folder, error) from error
        raise OSError(f"{folder / CATALOGUE} cannot be used: {error}") from error


def read_snapshot(folder: Path) -> Snapshot | None:
    """The committed state, or None where an index may be created."""
    if not folder.exists():
        return None
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; expected the folder of an index")
    names = set(os.listdir(folder))  # first, since the catalogue is made before all else
    if CATALOGUE in names:
        with connect(folder) as database:
            database.execute("BEGIN")
            if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                return _read_state(database, folder)
    if SEGMENTS in names and names & {CATALOGUE, LOCK}:
        raise _damaged(folder, "it is missing or empty")
    if names - HARMLESS:
        raise FileExistsError(f"{folder} is not an index: it holds other files")
    return None


def _read_state(database: sqlite3.Connection, folder: Path) -> Snapshot:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise FileExistsError(f"{folder} is not an index: its {CATALOGUE} is another program's")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
        raise ValueError(
            f"{folder} has format {version}, and this pyshape reads up to {FORMAT}; upgrade pyshape"
        )
    text, checksum = database.execute("SELECT json, checksum FROM state").fetchone() or (0, 0)
    if not isinstance(text, bytes) or zlib.crc32(text) != checksum:
        raise _damaged(folder, "it has been altered")
    with malformed_as(_damaged(folder, "it has been altered")):
        state = json.loads(text)
        shards = tuple(_shard(folder, *row) for row in state["segments"])
        return Snapshot(folder, Coding(**state["coding"]), shards)


def _shard(folder: Path, name: str, table: list[int], *rest: Any) -> Shard:
    first, last, images, codes, pairs, removed = rest
    kinds = tuple((kind, count) for kind, count in pairs)
    require(are_counts(*table, first, last, images, codes, *removed, *chain(*kinds)))
    require(all(kind < KINDS and count <= codes <= MOST_CODES for kind, count in kinds))
    require(len(removed) <= images <= last - first + 1 and len(dict(kinds)) == len(kinds))
    path = folder / SEGMENTS / os.path.basename(name)
    return Shard(path, Place(*table), first, last, images, codes, kinds, tuple(removed))


def write_state(database: sqlite3.Connection, coding: Coding, shards: Iterable[Shard]) -> None:
    """All that a search needs is in one checksummed row, so opening reads no list of images."""
    segments = [[shard.path.name, *list(vars(shard).values())[1:]] for shard in shards]
    text = json.dumps({"coding": vars(coding), "segments": segments}).encode()
    database.execute("DELETE FROM state")
    database.execute("INSERT INTO state VALUES (?, ?)", (text, zlib.crc32(text)))


def create(folder: Path, coding: Coding) -> Snapshot:
    with connect(folder, create=True) as database, database:
        database.executescript(f"BEGIN; {SCHEMA}")
        write_state(database, coding, ())
    return Snapshot(folder, coding, ())


def image_names(database: sqlite3.Connection) -> list[Path | str]:
    rows = database.execute("SELECT name, is_path FROM images ORDER BY serial")
    with malformed_as(DamagedIndexError("the index is damaged: its catalogue has a wrong name")):
        return [Path(os.fsdecode(name)) if is_path else os.fsdecode(name) for name, is_path in rows]


@contextmanager
def writer_lock(folder: Path, wait: float) -> Iterator[None]:
    """SQLite's lock ends with its process and, unlike flock, is not passed on by a fork."""
    deadline = time.monotonic() + wait
    try:
        with closing(sqlite3.connect(folder / LOCK, timeout=0)) as lock:
            while not _try_to_lock(lock):
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"{folder} has another writer; try again, or wait longer")
                time.sleep(POLL_SECONDS)
            yield
    except sqlite3.Error as error:
        raise OSError(f"{folder} cannot be written: {error}") from error


def _try_to_lock(lock: sqlite3.Connection) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def _damaged(folder: Path, how: object) -> DamagedIndexError:
    return DamagedIndexError(f"the index is damaged: {folder / CATALOGUE}: {how}")

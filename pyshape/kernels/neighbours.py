"""Exact nearest neighbours."""

import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._native.neighbours import STAGES, Database
from ..base.arguments import Array, positive_integer, real_array
from ..base.blocks import copied, parts
from ..base.parallel import for_each, worker_count

# Queries in a chunk share the reading of each leaf, so chunks are large; the kernel itself polls
# for Ctrl-C.
CHUNK_QUERIES = 2048
ROWS_PER_THREAD = 10_000  # of a preparation: about 3 ms, which pays for starting the thread


class Neighbours(NamedTuple):
    """The float64 Euclidean `distances` to the rows found, and their `indices`."""

    distances: Array
    indices: Array


class NeighbourIndex:
    """A database prepared once for many exact searches, which threads may share.

    Parameters
    ----------
    database : (n, d) array
        The rows to search. They are copied.
    labels : (n,) array, optional
        A number or a string for each row, for `nearest_per_label`.
    workers : int
        The number of threads that prepare it; -1 for all cores.

    Attributes
    ----------
    rows : (n, d) array
        The database, read-only.
    labels : array
        The distinct labels, sorted; a single 0 if none were given.
    """

    def __init__(
        self, database: ArrayLike, labels: ArrayLike | None = None, *, workers: int = 1
    ) -> None:
        self.rows = copied(_matrix("database", database))
        self.rows.flags.writeable = False
        given = np.zeros(len(self), np.int64) if labels is None else np.asarray(labels)
        if given.shape != (len(self),):
            raise ValueError(f"labels has shape {given.shape}; expected ({len(self)},), one a row")
        self.labels = np.unique(np.concatenate([np.unique(part) for part in parts(given)]))
        self._numbers = np.concatenate([self.labels.searchsorted(part) for part in parts(given)])
        self._prepared = _prepare(self.rows, self._numbers, len(self.labels), sys.maxsize, workers)

    def nearest(self, queries: ArrayLike, k: int = 1, *, workers: int = 1) -> Neighbours:
        """Find the `k` nearest rows to each query, whatever their labels.

        Parameters
        ----------
        queries, k, workers
            As for `pyshape.nearest`.

        Returns
        -------
        distances, indices : (q, k) arrays
        """
        return _nearest(self._prepared, self.rows, _queries(queries, self.rows), k, workers)

    def nearest_per_label(
        self, queries: ArrayLike, k: int | None = None, *, workers: int = 1
    ) -> Neighbours:
        """Find each label's nearest row to each query, in one pass.

        Parameters
        ----------
        queries : (q, d) array
        k : int, optional
            Find this many rows of each label, on a third axis. A label with fewer rows fills its
            last places with infinity and -1.
        workers : int
            The number of threads; -1 for all cores.

        Returns
        -------
        distances, indices : (q, len(labels)) arrays
            Column ``j`` is for ``labels[j]``. Indices are into the whole database.
        """
        shape = len(self.labels), 1 if k is None else positive_integer("k", k)
        found = _search(self._prepared, _queries(queries, self.rows), True, shape, workers)
        return Neighbours(*(part[..., 0] if k is None else part for part in found))

    def __len__(self) -> int:
        return len(self.rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rows, self.labels[self._numbers])

    def __repr__(self) -> str:
        return f"<NeighbourIndex: {len(self)} × {self.rows.shape[1]}, {len(self.labels)} labels>"


def nearest(
    queries: ArrayLike, database: ArrayLike | NeighbourIndex, k: int = 1, *, workers: int = 1
) -> Neighbours:
    """Find the `k` rows of a database nearest to each query, exactly.

    Parameters
    ----------
    queries : (q, d) array
    database : (n, d) array or NeighbourIndex
        Prepare a `NeighbourIndex` to search the same rows more than once.
    k : int
        At most ``n``.
    workers : int
        The number of threads; -1 for all cores.

    Returns
    -------
    distances : (q, k) float64 array
        Euclidean, nearest first, and computed in double precision whatever the input's dtype.
    indices : (q, k) int64 array
        Ties go to the lowest.

    Notes
    -----
    Memory is O((n + q) d + q k). Time is O(q n d) at worst, and far less on data with structure.
    """
    if isinstance(database, NeighbourIndex):
        return database.nearest(queries, k, workers=workers)
    rows = _matrix("database", database)
    queries = _queries(queries, rows)
    return _nearest(_prepare(rows, None, 1, len(queries), workers), rows, queries, k, workers)


def _prepare(
    rows: Array, labels: Array | None, label_count: int, queries: int, workers: int
) -> Database:
    threads = min(worker_count(workers), 1 + len(rows) // ROWS_PER_THREAD)
    database = Database(rows, labels, label_count, queries)
    for stage in range(STAGES):
        for_each(partial(database.prepare, stage, threads), range(threads), threads)
    return database


def _nearest(prepared: Database, rows: Array, queries: Array, k: int, workers: int) -> Neighbours:
    if positive_integer("k", k) > len(rows):
        raise ValueError(f"k is {k}; expected at most the database's {len(rows)} rows")
    distances, indices = _search(prepared, queries, False, (1, k), workers)
    return Neighbours(distances[:, 0], indices[:, 0])


def _search(
    prepared: Database, queries: Array, per_label: bool, shape: tuple[int, int], workers: int
) -> Neighbours:
    count, threads = len(queries), worker_count(workers)
    found = Neighbours(np.empty((count, *shape)), np.empty((count, *shape), np.int64))
    pieces = min(count, threads * -(-count // (threads * CHUNK_QUERIES)))

    def search(piece: int) -> None:
        run = slice(count * piece // pieces, count * (piece + 1) // pieces)
        prepared.search(queries[run], per_label, found.distances[run], found.indices[run])

    for_each(search, range(pieces), workers)
    return found


def _matrix(name: str, value: ArrayLike) -> Array:
    array = real_array(name, value)
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(f"{name} has shape {array.shape}; expected (rows, d) with d at least 1")
    if array.dtype in (np.float32, np.float64):
        return array
    return real_array(name, array, np.float32 if array.itemsize <= 2 else np.float64)


def _queries(value: ArrayLike, rows: Array) -> Array:
    queries = _matrix("queries", value)
    if queries.shape[1] != rows.shape[1]:
        raise ValueError(
            f"queries has {queries.shape[1]} columns; expected the database's {rows.shape[1]}"
        )
    return queries

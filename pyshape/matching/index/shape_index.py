"""`ShapeIndex`: the public face of a stored collection."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ...base.arguments import positive_integer, positive_number
from ...base.files import PathLike
from ...base.parallel import Pool, open_pool, parallel_map
from ..coding.frames import Coding
from ..instances.options import Demands
from ..matcher import Label, label_of, one_or_many
from ..query import Query, QueryLike, prepare_query
from ..regions import Region
from ..result import why_none
from ..search.index import CodeIndex
from . import catalogue
from .adding import AddReport, add_images, named_images
from .merging import SHARD_CODES
from .result import SearchResult
from .searching import Question, Search
from .shards import is_sound, open_shard
from .sharing import query_of_scene, search_shared
from .snapshot import Snapshot
from .soundness import DamagedIndexError
from .writing import Writer, open_writer

MOST_QUERIES_AT_ONCE = 32  # in flight on a cluster, each led by a thread of the client
NO_PIXELS = Region([[0]])  # tasks need to know that a query is an image, but not which

Prepare = Callable[[Snapshot], tuple[Label, Query, int | None]]


class ShapeIndex:
    """Images that are encoded once, into a folder, and searched many times.

    Every call sees what has been committed by then, by any process. The images themselves are not
    needed again.

    Parameters
    ----------
    folder : path
        An index, or a new or empty folder, in which the first `add` creates one.
    invariance, frames : str, optional
        As in `match`. They are fixed when the index is created.
    wait : float
        Seconds for which `add`, `remove` and `repair` wait for another writer.
    shard_codes : int
        Segments are merged until they hold about this many codes. A merge takes 0.5 kB a code.
    """

    def __init__(
        self,
        folder: PathLike,
        invariance: str | None = None,
        *,
        frames: str | None = None,
        wait: float = 10,
        shard_codes: int = SHARD_CODES,
    ) -> None:
        self.folder = Path(os.path.abspath(folder))
        given = {"invariance": invariance, "frames": frames}
        self._asked = {name: value for name, value in given.items() if value is not None}
        self._wait = 0 if wait == 0 else positive_number("wait", wait)
        self._shard_codes = positive_integer("shard_codes", shard_codes)
        self._coding = Coding(**self._asked)
        self._read()

    def __len__(self) -> int:
        snapshot = self._read()
        return snapshot.image_count if snapshot else 0

    def __repr__(self) -> str:
        return f"ShapeIndex({str(self.folder)!r})"

    def images(self) -> list[Path | str]:
        """The path or id of each image, in the order in which they were added."""
        with catalogue.connect(self._snapshot().folder) as database:
            return catalogue.image_names(database)

    def info(self) -> dict[str, Any]:
        """The numbers of images, codes, segments and bytes, the settings and the format."""
        snapshot = self._snapshot()
        return {
            "images": snapshot.image_count,
            "codes": int(snapshot.code_starts[-1]),
            "segments": len(snapshot.shards),
            "bytes": sum(shard.table.start + shard.table.length for shard in snapshot.shards),
            **vars(snapshot.coding),
            "format": catalogue.FORMAT,
        }

    def add(
        self,
        images: Any,
        ids: Iterable[str] | str | None = None,
        *,
        workers: int = 1,
        executor: Any = None,
        on_image: Callable[[Path | str, Exception | None], object] | None = None,
    ) -> AddReport:
        """Add images, skipping those that are unchanged and replacing those that changed.

        Work is committed twice a second, so the same call finishes one that was cut short.

        Parameters
        ----------
        images : path, Pillow image or array, an iterable of those, or a dict from id to image
            A folder stands for the images under it.
        ids : iterable of str, optional
            A name for each image. Files are otherwise known by their absolute paths.
        workers : int
            Threads; -1 for all cores.
        executor : concurrent.futures.Executor or Dask client, optional
            Does the work instead. Its workers must see the files and the index at the same paths.
        on_image : callable, optional
            Called with each image's name, and None or the error for which it was skipped. Without
            it, skipped images cause a warning.

        Returns
        -------
        AddReport
        """
        with open_pool(workers, executor) as pool, self._writer() as writer:
            named, tell = named_images(images, ids), on_image or (lambda name, error: None)
            report = add_images(writer, named, pool, self._shard_codes, tell)
        if report.failed and on_image is None:
            count, first = len(report.failed), next(iter(report.failed.values()))
            warnings.warn(f"skipped {count} image(s); the first: {first}", stacklevel=2)
        return report

    def remove(self, images: PathLike | Iterable[PathLike]) -> int:
        """Remove images from the index: all of them or, if one is unknown, none.

        Parameters
        ----------
        images : path or id, or an iterable of those
            A folder stands for the images that were added from under it. None need still exist.

        Returns
        -------
        int
            The number removed.
        """
        self._snapshot()
        with self._writer() as writer:
            serials = set[int]()
            for name in [images] if isinstance(images, str | os.PathLike) else images:
                path = Path(os.path.abspath(name))
                known = writer.known(os.fspath(name)) or (name != "" and writer.known(path))
                found = [known[0]] if known else writer.under(path) if name != "" else []
                if not found:
                    raise ValueError(f"{name} is not in the index, so nothing was removed")
                serials.update(found)
            for serial in sorted(serials):
                writer.remove(serial)
            writer.finish(Pool(), self._shard_codes)
        return len(serials)

    def check(self) -> list[Path]:
        """Read every byte, and return the segment files that are missing, truncated or altered."""
        damaged = [shard for shard in self._snapshot().shards if not is_sound(shard)]
        listed = {shard.path for shard in self._snapshot().shards}  # a writer may have merged them
        return [shard.path for shard in damaged if shard.path in listed]

    def repair(self) -> int:
        """Drop damaged segments, so that `add` encodes their images again; return how many."""
        self._snapshot()
        with self._writer() as writer:
            damaged = [shard for shard in writer.shards if not is_sound(shard)]
            for shard in damaged:
                writer.drop(shard)
            writer.commit()
        return sum(shard.images for shard in damaged)

    def search(
        self,
        query: QueryLike,
        eps: float = 0.01,
        *,
        workers: int = 1,
        executor: Any = None,
        **options: Any,
    ) -> SearchResult:
        """Find every occurrence of a shape in the indexed images.

        Parameters
        ----------
        query : as in `match`
        eps : float
            The number of false instances that may be expected, over the whole index.
        workers, executor
            As in `add`.
        **options
            `model`, `mirror`, `scale` and `angle`, as in `match`.

        Returns
        -------
        SearchResult
        """
        demands = Demands(eps, **options)
        with open_pool(workers, executor) as pool:
            prepare = partial(_given_query, query, 0, "query", demands.mirror)
            return self._search(demands, pool, workers if executor is None else 1, prepare)

    def search_many(
        self,
        queries: QueryLike | Iterable[QueryLike],
        eps: float = 0.01,
        *,
        workers: int = 1,
        executor: Any = None,
        on_error: Callable[[Exception], object] | None = None,
        **options: Any,
    ) -> Iterator[SearchResult]:
        """Yield what `search` gives for each query, in order, holding only a few at a time.

        Parameters
        ----------
        queries : one or an iterable of what `match` takes
            A folder stands for the images and SVG files under it.
        eps, workers, executor, **options
            As in `search`.
        on_error : callable, optional
            Called with the error of a query that cannot be read, which is then skipped. By default
            the error is raised.
        """
        demands = Demands(eps, **options)
        prepares = (
            partial(_given_query, query, place, f"queries[{place}]", demands.mirror)
            for place, query in enumerate(one_or_many(queries, outlines=True))
        )
        self._snapshot()
        return self._stream(prepares, demands, workers, executor, on_error)

    def search_self(
        self, eps: float = 0.01, *, workers: int = 1, executor: Any = None, **options: Any
    ) -> Iterator[SearchResult]:
        """Find the images that share a shape, and yield a result for each indexed image.

        An instance is of the whole image, or of a part such as a logo that both images show.

        Parameters
        ----------
        eps, workers, executor, **options
            As in `search`. `eps` holds for each image, so N images give N times as many.
        """
        demands, snapshot = Demands(eps, **options), self._snapshot()
        with catalogue.connect(snapshot.folder) as database:
            serials = database.execute("SELECT serial FROM images ORDER BY serial").fetchall()
        prepares = (partial(_stored_query, serial, demands.mirror) for (serial,) in serials)
        return self._stream(prepares, demands, workers, executor, None)

    def code_index(self, executor: Any = None) -> CodeIndex:
        """The codes of all images, in the order of `images`, for exact search with their NFAs.

        Parameters
        ----------
        executor : as in `add`, optional
        """
        with open_pool(1, executor) as pool:  # it starts no threads, so it lasts
            return self._snapshot().code_index(pool)

    def _stream(
        self,
        prepares: Iterable[Prepare],
        demands: Demands,
        workers: int,
        executor: Any,
        on_error: Callable[[Exception], object] | None,
    ) -> Iterator[SearchResult]:
        """Whole queries are spread over threads, and each spreads its shards over the executor."""
        with open_pool(1, executor) as pool:
            threads = workers if executor is None else min(pool.size, MOST_QUERIES_AT_ONCE)

            def attempt(prepare: Prepare) -> SearchResult | _Skipped:
                try:
                    return self._search(demands, pool, 1, partial(_skipping, prepare))
                except _Skipped as skipped:
                    return skipped

            for outcome in parallel_map(attempt, prepares, threads):
                if isinstance(outcome, SearchResult):
                    yield outcome
                elif isinstance(outcome.args[0], LookupError):
                    continue  # a writer has removed the image
                elif on_error is None:
                    raise outcome.args[0]
                else:
                    on_error(outcome.args[0])

    def _search(self, demands: Demands, pool: Pool, workers: int, prepare: Prepare) -> SearchResult:
        while True:
            snapshot = self._snapshot()
            try:
                return _search(snapshot, demands, pool, workers, *prepare(snapshot))
            except DamagedIndexError:
                if self._snapshot() == snapshot:  # or else a writer has merged a file away
                    raise

    def _writer(self) -> AbstractContextManager[Writer]:
        self._read()
        return open_writer(self.folder, self._coding, self._wait)

    def _read(self) -> Snapshot | None:
        snapshot = catalogue.read_snapshot(self.folder)
        for name, value in self._asked.items() if snapshot else ():
            if snapshot and (stored := getattr(snapshot.coding, name)) != value:
                raise ValueError(f"{name} is {value!r}; {self.folder} was created with {stored!r}")
        return snapshot

    def _snapshot(self) -> Snapshot:
        if snapshot := self._read():
            return snapshot
        raise FileNotFoundError(f"there is no index in {self.folder}; add images to create one")


class _Skipped(Exception):
    """Carries the error of one query, which need not end the others."""


def _skipping(prepare: Prepare, snapshot: Snapshot) -> tuple[Label, Query, int | None]:
    try:
        return prepare(snapshot)
    except DamagedIndexError:
        raise
    except (OSError, ValueError, _Removed) as error:
        raise _Skipped(error) from error


class _Removed(LookupError):
    pass


def _given_query(
    query: QueryLike, place: int, name: str, mirror: bool, snapshot: Snapshot
) -> tuple[Label, Query, None]:
    return label_of(query, place), prepare_query(query, snapshot.coding, mirror, name), None


def _stored_query(serial: int, mirror: bool, snapshot: Snapshot) -> tuple[Label, Query, int]:
    for shard in snapshot.shards:
        if shard.first <= serial <= shard.last and serial not in shard.removed:
            file = open_shard(shard)
            if file.serials[slot := file.slot(serial)] == serial:
                query = query_of_scene(file.scene(slot), snapshot.coding, mirror)
                return str(file.image(slot).name), query, serial
    raise _Removed


def _search(
    snapshot: Snapshot,
    demands: Demands,
    pool: Pool,
    workers: int,
    label: Label,
    query: Query,
    serial: int | None,
) -> SearchResult:
    """`serial` is that of a stored image which is the query."""
    codes = int(snapshot.code_starts[-1])
    carried = replace(query, given=None if query.source is None else NO_PIXELS)
    question = Question(carried, demands, codes)
    search = Search(snapshot, question, pool, workers)
    searchable = codes and len(query.codes) and len(query.points)
    if searchable and serial is None:
        search.run()
    elif searchable and serial is not None:
        search = search_shared(snapshot, question, pool, workers, serial)
    found = sorted(search.found, key=lambda each: (each.instance.log10_nfa, each.serial))
    instances = [each.instance for each in found]
    reason = None if instances else why_none(query, "the index", codes, search.best_log10_nfa)
    if not snapshot.image_count:
        reason = "the index is empty"
    elif searchable and math.isinf(search.best_log10_nfa):
        reason = "no code of the index is near one of the query's"
    return SearchResult(instances, reason, label, query, demands.eps, snapshot, found, serial)

"""The one way that work is spread: in order, over chunks, on threads or on any executor."""

import os
import sys
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from threading import Event
from typing import Any, TypeVar

from .._native.core import stop_events
from .arguments import positive_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_SECONDS = 0.01  # long enough to hide Python's overhead, short enough for Ctrl-C
TASKS_AHEAD = 4  # per worker: keeps each one busy while results stay few


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_count(workers: int) -> int:
    return core_count() if workers == -1 else positive_integer("workers (or -1 for all)", workers)


def chunks(count: int, seconds_each: float) -> list[slice]:
    """Cut `count` items into slices of about `CHUNK_SECONDS`, given a rough cost per item."""
    size = max(1, int(CHUNK_SECONDS / max(seconds_each, 1e-12)))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int = 1,
    executor: Any = None,
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, holding only a few results at a time.

    An `executor` takes the place of `workers` threads; the function and items must then pickle.
    """
    count = worker_count(workers)
    if count == 1 and executor is None:
        return map(function, items)

    def results() -> Iterator[Result]:
        rest = iter(items)
        first = list(islice(rest, 2))  # a lone item gains nothing from a thread
        with open_pool(count if len(first) > 1 else 1, executor) as pool:
            yield from pool.map(function, chain(first, rest))

    return results()


def for_each(function: Callable[[Item], object], items: Iterable[Item], workers: int) -> None:
    """As `parallel_map`, for a function that puts its result in place."""
    for _ in parallel_map(function, items, workers):
        pass


class Pool:
    """Runs tasks in the calling thread. Its subclasses run them on `size` workers."""

    size = 1
    tasks_ahead = 1
    is_borrowed = False  # the caller's own workers, which may be on other machines

    def submit(self, task: Callable[[], Result], home: str | None = None) -> Future[Result]:
        """Start a task. A cluster sends those of one `home` to one worker, whose caches hold."""
        future: Future[Result] = Future()
        future.set_result(task())
        return future

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        home: Callable[[Item], str | None] = lambda item: None,
    ) -> Iterator[Result]:
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.submit(partial(function, item), home(item)))
                if len(pending) >= self.size * self.tasks_ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


class _ExecutorPool(Pool):
    tasks_ahead = TASKS_AHEAD

    def __init__(self, executor: Executor, is_borrowed: bool) -> None:
        self._executor, self.is_borrowed = executor, is_borrowed
        self.size = getattr(executor, "_max_workers", core_count())  # no public name tells it

    def submit(self, task: Callable[[], Result], home: str | None = None) -> Future[Result]:
        return self._executor.submit(task)


class _DaskPool(Pool):
    tasks_ahead = TASKS_AHEAD
    is_borrowed = True

    def __init__(self, client: Any) -> None:
        self._client, self._threads = client, client.nthreads()
        self.size = max(sum(self._threads.values()), core_count())  # workers may join later

    def submit(self, task: Callable[[], Result], home: str | None = None) -> Future[Result]:
        if home is None or not self._threads:
            return self._client.submit(task, pure=False)
        addresses = sorted(self._threads)
        wanted = [addresses[zlib.crc32(os.fsencode(home)) % len(addresses)]]
        return self._client.submit(task, pure=False, workers=wanted, allow_other_workers=True)


@contextmanager
def open_pool(workers: int = 1, executor: Any = None) -> Iterator[Pool]:
    """The pool of a `concurrent.futures.Executor` or a Dask client, or else of threads."""
    count = worker_count(workers)
    if isinstance(executor, Executor):
        yield _ExecutorPool(executor, is_borrowed=True)
    elif isinstance(executor, getattr(sys.modules.get("distributed"), "Client", ())):
        yield _DaskPool(executor)
    elif executor is not None:
        raise TypeError(
            f"executor is {executor!r:.40}; expected a concurrent.futures.Executor or a Dask client"
        )
    elif count == 1:
        yield Pool()
    else:
        # Threads of its own leave none behind for a fork to inherit.
        ended = Event()
        events = (*stop_events.get(), ended)  # a pool within a pool stops with the outer one
        threads = ThreadPoolExecutor(count, "pyshape", partial(stop_events.set, events))
        try:
            yield _ExecutorPool(threads, is_borrowed=False)
        finally:
            ended.set()  # or tasks would run on after Ctrl-C, and hold up the process's exit
            threads.shutdown(wait=False, cancel_futures=True)

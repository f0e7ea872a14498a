"""The one way that work is spread: in order, over chunks, on threads or on any executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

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
    function: Callable[[Item], Result], items: Iterable[Item], workers: int = 1
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, holding only a few results at a time."""
    count = worker_count(workers)
    return map(function, items) if count == 1 else _map_on_threads(function, items, count)


def _map_on_threads(
    function: Callable[[Item], Result], items: Iterable[Item], count: int
) -> Iterator[Result]:
    # A pool per call leaves no thread behind for a fork to inherit.
    pool = ThreadPoolExecutor(count, "pyshape")
    try:
        yield from _map_on(pool, function, items, count * TASKS_AHEAD)
    finally:
        pool.shutdown(wait=False)


def _map_on(
    executor: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()

"""Runs the chunks of a kernel that fills its result in place."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..base.parallel import parallel_map, worker_count

Chunk = TypeVar("Chunk")


def fill_chunks(fill: Callable[[Chunk], None], chunks: Iterable[Chunk], workers: int) -> None:
    """Call `fill` on each chunk. A lone chunk is too short to be worth starting a thread."""
    chunks = list(chunks)
    list(parallel_map(fill, chunks, min(worker_count(workers), max(len(chunks), 1))))

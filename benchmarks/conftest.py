"""Gives every library one thread, or all of them where a benchmark's name says "all cores"."""

import time

import cv2
import faiss  # noqa: F401  (loaded now, so that the limit covers its thread pools)
import pytest
from threadpoolctl import threadpool_limits

from pyshape.base.parallel import core_count


@pytest.fixture(autouse=True)
def peer_threads(request):
    threads = core_count() if "all cores" in request.node.name.replace("_", " ") else 1
    cv2.setNumThreads(threads)
    with threadpool_limits(threads):
        yield


@pytest.fixture
def race(benchmark):
    """Times one contender of a group: once if it is slow, and for a third of a second if not."""

    def run(group, function, *arguments):
        benchmark.group = group
        start = time.perf_counter()
        function(*arguments)
        rounds = min(int(0.3 / (time.perf_counter() - start)) + 1, 200)
        return benchmark.pedantic(function, arguments, rounds=rounds)

    return run

"""What every public call owes its host: failed allocations, Ctrl-C, threads, forks and leaks."""

import gc
import multiprocessing
import os
import platform
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pyshape as ps
from pyshape.base.parallel import parallel_map

from .calls import SLOW, prepare_calls

FOLDER = Path(__file__).parent


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return prepare_calls(tmp_path_factory.mktemp("calls"))


@pytest.fixture(scope="module")
def expected(calls):
    return {name: call(1) for name, call in calls.items()}


@pytest.mark.unsanitized
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="wraps glibc's malloc")
def test_a_failed_allocation_is_a_memory_error_and_leaks_nothing(tmp_path):
    library = tmp_path / "failing_malloc.so"
    compiler = os.environ.get("CC", "cc").split()
    subprocess.run(
        [*compiler, "-shared", "-fPIC", "-o", library, FOLDER / "failing_malloc.c"], check=True
    )
    # The repository comes last on the path, so that its sources hide no installed pyshape.
    script = (
        f"import sys; sys.path.append({str(FOLDER.parents[1])!r});"
        f"from tests.robustness.fail_allocations import main; main({str(tmp_path)!r})"
    )
    environment = os.environ | {"LD_PRELOAD": str(library)}
    failures = subprocess.check_output([sys.executable, "-P", "-c", script], env=environment)
    assert int(failures) > 200


@pytest.mark.parametrize("inner_workers", [1, 2])
def test_ctrl_c_stops_the_threads_too(inner_workers):
    turns = np.random.default_rng(0).uniform(0, 7, 2_000_000)
    ring = np.column_stack([np.cos(turns), np.sin(turns)])
    outcome, main_thread = Future(), threading.get_ident()

    def endless():
        threading.Timer(0.1, signal.pthread_kill, (main_thread, signal.SIGINT)).start()
        try:  # all of a ring is equally near its centre, so this would take an hour
            outcome.set_result(ps.hausdorff(ring * 1e-12, ring, mean=True))
        except KeyboardInterrupt as error:
            outcome.set_exception(error)

    def in_a_pool(function, workers):  # a lone task would run in the calling thread
        list(parallel_map(lambda task: task(), [function, lambda: None], workers))

    with pytest.raises(KeyboardInterrupt):
        in_a_pool(lambda: in_a_pool(endless, inner_workers), 2)
    assert isinstance(outcome.exception(600), KeyboardInterrupt)


def test_many_threads_at_once_get_the_usual_results(expected, tmp_path):
    fresh = prepare_calls(tmp_path)  # with lazy parts yet to be built
    with ThreadPoolExecutor(6) as pool:
        for name, call in fresh.items():
            for result in pool.map(call, [1, 2, 1, 3, 1, 1]):
                np.testing.assert_equal(result, expected[name], name)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_forked_child_gets_the_usual_results(calls, expected):
    def compare():
        np.testing.assert_equal({name: call(2) for name, call in calls.items()}, expected)

    compare()
    child = multiprocessing.get_context("fork").Process(target=compare, daemon=True)
    child.start()
    child.join(600)
    assert child.exitcode == 0


@pytest.mark.unsanitized
def test_calls_keep_no_python_objects_or_arrays(calls):
    """The C core's own blocks are counted exactly by the test of failed allocations."""

    def held_after(call):
        call(1)
        gc.collect()
        objects, traces = len(gc.get_objects()), tracemalloc.take_snapshot().traces
        return objects + sum(trace.domain == np.lib.tracemalloc_domain for trace in traces)

    gc.freeze()
    tracemalloc.start()
    try:
        for name in sorted(calls.keys() - {SLOW}):
            held = [held_after(calls[name]) for _ in range(4)]
            assert np.diff(held).min() <= 0, name  # caches fill up, but a leak never stops
    finally:
        tracemalloc.stop()
        gc.unfreeze()

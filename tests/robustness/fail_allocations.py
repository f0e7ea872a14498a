"""Run with failing_malloc.c preloaded: fails the C core's allocations in turn, in every call."""

import ctypes
import gc
from pathlib import Path

import numpy as np
import pytest

import pyshape as ps

from .calls import SLOW, prepare_calls

TRIES = 25  # allocations failed in each call, spread over all that it makes


def main(folder, tries=TRIES):
    calls, malloc = prepare_calls(Path(folder)), ctypes.CDLL(None)
    del calls[SLOW]
    held, countdown = (ctypes.c_long.in_dll(malloc, name) for name in ("held", "countdown"))
    expected = {name: call(1) for name, call in calls.items()}  # loads all extensions
    for line in Path("/proc/self/maps").read_text().splitlines():
        if " r-xp " in line and f"{Path(ps.__path__[0]).resolve()}/" in line:
            malloc.watch(*(ctypes.c_size_t(int(end, 16)) for end in line.split()[0].split("-")))
    gc.collect()
    gc.freeze()  # makes each later collection quick
    failures = 0
    for name, call in calls.items():
        countdown.value = 0
        call(1)
        requests = -countdown.value
        for request in np.random.default_rng(0).permutation(requests)[:tries] + 1:
            countdown.value, failures = request, failures + 1
            with pytest.raises(MemoryError):
                call(1)
                pytest.fail(f"{name} ignores the failure of allocation {request}")
        np.testing.assert_equal(call(1), expected[name])
        gc.collect()
        assert held.value == 0, f"{name} leaks {held.value} blocks"
    print(failures)

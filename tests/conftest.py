import signal
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import settings

from pyshape._native import core

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it


@pytest.fixture(params=core.TARGETS)
def simd_target(request):
    """Runs a test once on each SIMD target that the processor has."""
    before = core.target_name()
    core.use_target(request.param)
    yield request.param
    core.use_target(before)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def interrupted_after():
    """Gives a context that must end in the Ctrl-C which comes after so many seconds of CPU time."""

    @contextmanager
    def interrupted(seconds):
        before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            with pytest.raises(KeyboardInterrupt) as stopped:
                yield stopped
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)

    return interrupted

"""The SIMD target, and the conversions that every binding needs."""

import os
from contextvars import ContextVar

import numpy as np

from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free


cdef extern from "Python.h":
    int PyErr_CheckSignals()  # declared without `except`, so that the error stays set
    void PyErr_SetNone(object)

cdef extern from "base/target.h":
    ps_target ps_widest_target()


TARGETS = ("baseline", "avx2", "avx512")[: ps_widest_target() + 1]
cdef ps_target chosen


def use_target(name):
    """Make the kernels run on one of `TARGETS`."""
    global chosen
    if name not in TARGETS:
        raise ValueError(f"PYSHAPE_SIMD is {name!r}; this processor runs {', '.join(TARGETS)}")
    chosen = TARGETS.index(name)


def target_name():
    return TARGETS[chosen]


use_target(os.environ.get("PYSHAPE_SIMD") or TARGETS[len(TARGETS) - 1])


cdef ps_target target() noexcept nogil:
    return chosen


# Signals reach only the main thread. A pool's thread stops once one of these events is set.
stop_events = ContextVar("stop_events", default=())
cdef object events_of_thread = stop_events.get


cdef bint abandoned() noexcept:
    """Whether nobody waits for this thread's work any more. If so, an error is set."""
    for event in events_of_thread():
        if event.is_set():
            PyErr_SetNone(KeyboardInterrupt)
            return True
    return False


cdef int interrupted() noexcept nogil:
    """A `ps_cancelled` that runs Python's signal handlers; `check` raises what they raised."""
    with gil:
        return PyErr_CheckSignals() != 0 or abandoned()


cdef int check(ps_status status) except -1:
    """Raise a kernel's failure. Call it at once: even looking up a name loses a pending Ctrl-C."""
    if status == PS_NO_MEMORY:
        raise MemoryError("pyshape could not allocate memory")
    if status == PS_TOO_LARGE:
        raise ValueError("the input is too large or too detailed for pyshape's limits")
    return -1 if status == PS_CANCELLED or abandoned() else 0


cdef class Allocation:
    """Memory from malloc, lent to NumPy and freed with the last array that uses it."""

    cdef void *items
    cdef Py_ssize_t size

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.items, self.size, 0, flags)

    def __dealloc__(self):
        free(self.items)


cdef object adopt(void *items, size_t size, object dtype):
    """A flat array that takes over `size` bytes from malloc. `items` is the pointer's address."""
    cdef Allocation allocation = Allocation()
    cdef void **pointer = <void **>items
    allocation.items, allocation.size, pointer[0] = pointer[0], size, NULL
    return np.frombuffer(allocation, dtype) if size else np.empty(0, dtype)


cdef ps_curves view_curves(object curves) except *:
    """Borrow a `Curves`, which must outlive the view."""
    cdef const double[:, ::1] points = curves.points
    cdef const int64_t[::1] offsets = curves.offsets
    cdef const uint8_t[::1] closed = curves.closed.view(np.uint8)
    return ps_curves(<const ps_point *>&points[0, 0], &offsets[0], &closed[0], closed.shape[0])


cdef class CurveList:
    """Owns a `ps_curve_list` for C to fill, and frees it whatever happens."""

    def arrays(self):
        """Hand over the points, offsets and closed flags, as `Curves` takes them."""
        points = adopt(&self.c.points.items, self.c.points.count * sizeof(ps_point), np.float64)
        ends = adopt(&self.c.ends.items, self.c.ends.count * sizeof(int64_t), np.int64)
        closed = adopt(&self.c.closed.items, self.c.closed.count, np.bool_)
        self.c.points.count = self.c.ends.count = self.c.closed.count = 0
        return points.reshape(-1, 2), np.concatenate([[0], ends]), closed

    def __dealloc__(self):
        free(self.c.points.items)
        free(self.c.ends.items)
        free(self.c.closed.items)

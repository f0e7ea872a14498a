# distutils: sources = csrc/kernels/hausdorff.c csrc/kernels/point_tree.c csrc/kernels/directed.simd.c
"""Hausdorff distances. One pair often takes less time than a memoryview, so it uses none."""

import numpy as np

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from pyshape._native.core cimport (
    PS_OK, check, interrupted, ps_curves, ps_point, ps_status, target, view_curves
)
from pyshape._native.kernel_types cimport ps_hausdorff, ps_hausdorff_form, ps_hausdorff_matrix

from pyshape.base.arguments import point_array

cdef object ndarray = np.ndarray, float64 = np.dtype(np.float64)


cdef bint holds_points(const Py_buffer *view) noexcept:
    """Whether a buffer of doubles is what `point_array` returns."""
    cdef uint64_t bits, carries = 0
    cdef Py_ssize_t i
    if view.ndim != 2 or view.shape[1] != 2 or <size_t>view.buf % sizeof(double):
        return False
    if view.strides[0] != sizeof(ps_point) or view.strides[1] != sizeof(double):
        return False
    for i in range(2 * view.shape[0]):
        memcpy(&bits, <const double *>view.buf + i, sizeof(bits))
        carries |= (bits << 1 >> 53) + 1  # only NaN and infinity fill the 11 bits of an exponent
    return not carries >> 11


cdef bint borrow_as_is(doubles, Py_buffer *view) except -1:
    PyObject_GetBuffer(doubles, view, PyBUF_STRIDES)
    if holds_points(view):
        return True
    PyBuffer_Release(view)
    return False


cdef int borrow_points(name, value, Py_buffer *view) except -1:
    """As `point_array`, which is left the unusual cases because it takes microseconds."""
    if type(value) is ndarray:
        if value.dtype is float64 and borrow_as_is(value, view):
            return 0
        if value.dtype.kind in "buif" and borrow_as_is(value.astype(float64, "C"), view):
            return 0
    return PyObject_GetBuffer(point_array(name, value), view, PyBUF_STRIDES)


cdef ps_hausdorff_form form_of(tuple form) except *:
    cdef ps_hausdorff_form chosen
    chosen.directed, chosen.mean, chosen.percentile = form
    chosen.target, chosen.cancelled = target(), interrupted
    return chosen


cdef double measure(a, b, ps_hausdorff_form form, int64_t *witness) except -1:
    cdef Py_buffer first, second
    cdef ps_status status
    cdef double distance = 0
    borrow_points("a", a, &first)
    try:
        borrow_points("b", b, &second)
        with nogil:
            status = ps_hausdorff(
                <const ps_point *>first.buf, first.shape[0], <const ps_point *>second.buf,
                second.shape[0], form, &distance, witness,
            )
        PyBuffer_Release(&second)
    finally:
        PyBuffer_Release(&first)
    check(status)
    return distance


def distance(a, b, tuple form):
    return measure(a, b, form_of(form), NULL)


def witness(a, b, tuple form):
    cdef int64_t[2] indices
    length = measure(a, b, form_of(form), indices)
    return length, indices[0], indices[1]


def pairs(sets_a, sets_b, tuple form, double[::1] distances):
    cdef ps_curves a = view_curves(sets_a), b = view_curves(sets_b)
    cdef ps_hausdorff_form chosen = form_of(form)
    cdef ps_status status = PS_OK
    cdef int64_t i = 0
    with nogil:
        while i < a.count and status == PS_OK:
            status = ps_hausdorff(
                a.points + a.offsets[i], a.offsets[i + 1] - a.offsets[i],
                b.points + b.offsets[i], b.offsets[i + 1] - b.offsets[i],
                chosen, &distances[i], NULL,
            )
            i += 1
    check(status)


def matrix(sets_a, sets_b, tuple form, double[:, :] distances):
    cdef ps_curves a = view_curves(sets_a), b = view_curves(sets_b)
    cdef ps_hausdorff_form chosen = form_of(form)
    cdef int64_t stride = distances.strides[0] // sizeof(double)
    cdef ps_status status
    with nogil:
        status = ps_hausdorff_matrix(a, b, chosen, stride, &distances[0, 0])
    check(status)

# What every binding shares: the C base types, the SIMD target, errors and results.

from libc.stdint cimport int64_t, uint8_t


cdef extern from "base/status.h":
    ctypedef enum ps_status:
        PS_OK, PS_NO_MEMORY, PS_TOO_LARGE, PS_CANCELLED
    ctypedef int (*ps_cancelled)() noexcept nogil

cdef extern from "base/target.h":
    ctypedef enum ps_target:
        PS_BASELINE, PS_AVX2, PS_AVX512

cdef extern from "base/curves.h":
    ctypedef struct ps_point:
        double x, y
    ctypedef struct ps_curves:
        const ps_point *points
        const int64_t *offsets
        const uint8_t *closed
        int64_t count
    ctypedef struct any_list:
        void *items
        size_t count
    ctypedef struct ps_curve_list:
        any_list points, ends, closed


cdef ps_target target() noexcept nogil
cdef int interrupted() noexcept nogil
cdef int check(ps_status status) except -1
cdef object adopt(void *items, size_t size, object dtype)
cdef ps_curves view_curves(object curves) except *


cdef class CurveList:
    cdef ps_curve_list c

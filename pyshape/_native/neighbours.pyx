# distutils: sources = csrc/kernels/database.c csrc/kernels/database_fill.c csrc/kernels/embedding.c csrc/kernels/embedding.simd.c csrc/kernels/leaf_scores.simd.c csrc/kernels/neighbours.simd.c
"""A prepared database and its search."""

from libc.stdint cimport int64_t

from pyshape._native.core cimport check, interrupted, ps_status, target
from pyshape._native.kernel_types cimport (
    PS_DATABASE_STAGES, ps_begin_database, ps_database, ps_find_nearest, ps_free_database,
    ps_prepare_database, ps_rows,
)

STAGES = PS_DATABASE_STAGES


cdef ps_rows view_rows(array) except *:
    cdef const float[:, ::1] floats
    cdef const double[:, ::1] doubles
    if array.itemsize == sizeof(float):
        floats = array
        return ps_rows(&floats[0, 0], floats.shape[0], floats.shape[1], False)
    doubles = array
    return ps_rows(&doubles[0, 0], doubles.shape[0], doubles.shape[1], True)


cdef class Database:
    cdef ps_database *prepared
    cdef object rows  # which `prepared` borrows

    def __cinit__(self, rows, const int64_t[::1] labels, int64_t label_count, int64_t queries):
        cdef ps_rows view = view_rows(rows)
        cdef const int64_t *numbers = NULL
        cdef ps_status status
        self.rows = rows
        if labels is not None:
            numbers = &labels[0]
        with nogil:
            status = ps_begin_database(
                view, numbers, label_count, queries, target(), &self.prepared
            )
        check(status)

    def prepare(self, int stage, int parts, int part):
        cdef ps_status status
        with nogil:
            status = ps_prepare_database(self.prepared, stage, part, parts, target(), interrupted)
        check(status)

    def search(self, queries, bint per_label, double[:, :, ::1] distances, int64_t[:, :, ::1] rows):
        cdef ps_rows view = view_rows(queries)
        cdef ps_status status
        with nogil:
            status = ps_find_nearest(
                target(), self.prepared, view, rows.shape[2], per_label, interrupted,
                &distances[0, 0, 0], &rows[0, 0, 0],
            )
        check(status)

    def __dealloc__(self):
        ps_free_database(self.prepared)

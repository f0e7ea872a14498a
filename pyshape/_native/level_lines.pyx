# distutils: sources = csrc/matching/level_grid.c csrc/matching/tracing.c csrc/matching/level_lines.c
"""Level lines, their tree and the meaningful boundaries among them."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint16_t
from libc.stdlib cimport free

from pyshape._native.core cimport check, interrupted, ps_cancelled, ps_point, ps_status


cdef extern from "matching/level_lines.h" nogil:
    enum: PS_MAX_LEVELS, PS_CLOSED_LINE
    ctypedef struct ps_level_grid:
        int32_t level_count
        uint16_t *ranks
    ctypedef struct ps_line_store:
        ps_point *points
        uint8_t *marks
        int64_t *next_point
    ps_status ps_rank_pixels(ps_level_grid *, ps_grey_image, const double *, size_t, ps_cancelled)
    ps_status ps_count_crossings(const ps_level_grid *, int64_t *)
    ps_status ps_store_level_lines(const ps_level_grid *, int32_t, int32_t, ps_line_store)


MAX_LEVELS = PS_MAX_LEVELS
CLOSED_LINE = PS_CLOSED_LINE


cdef ps_grey_image view_grey(object pixels) except *:
    """Borrow contiguous (h, w) uint8, float32 or float64 pixels, which must outlive the view."""
    cdef const uint8_t[:, ::1] raw = pixels.view(np.uint8)
    cdef ps_grey_type kind = {"B": PS_GREY_U8, "f": PS_GREY_F32, "d": PS_GREY_F64}[pixels.dtype.char]
    return ps_grey_image(&raw[0, 0], kind, pixels.shape[1], pixels.shape[0])


cdef class LevelGrid:
    """An image ranked among rising levels."""

    cdef ps_level_grid c
    cdef object borrowed

    def __cinit__(self, pixels, const double[::1] levels):
        cdef ps_grey_image image = view_grey(pixels)
        cdef ps_status status
        self.borrowed = pixels, levels
        with nogil:
            status = ps_rank_pixels(&self.c, image, &levels[0], levels.shape[0], interrupted)
        check(status)

    def __dealloc__(self):
        free(self.c.ranks)

    def point_counts(self):
        counts = np.zeros(self.c.level_count + 1, np.int64)
        cdef int64_t[::1] view = counts
        cdef ps_status status
        with nogil:
            status = ps_count_crossings(&self.c, &view[0])
        check(status)
        return counts[: self.c.level_count]

    def store_lines(
        self, int first, int last, double[:, ::1] points, uint8_t[::1] marks, int64_t[::1] next_point
    ):
        cdef ps_line_store store = ps_line_store(<ps_point *>&points[0, 0], &marks[0], &next_point[0])
        cdef ps_status status
        with nogil:
            status = ps_store_level_lines(&self.c, first, last, store)
        check(status)

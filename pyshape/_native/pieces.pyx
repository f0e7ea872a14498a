# distutils: sources = csrc/matching/lines/pieces.c csrc/matching/lines/distinct.c csrc/matching/lines/level_grid.c csrc/matching/lines/tracing.c csrc/matching/lines/level_lines.c
"""The well-contrasted pieces of level lines."""

import numpy as np

from libc.stdint cimport int64_t
from libc.stdlib cimport free

from pyshape._native.core cimport (
    CurveList, adopt, check, interrupted, ps_cancelled, ps_curve_list, ps_curves, ps_status,
    view_curves
)


cdef extern from "matching/lines/pieces.h" nogil:
    ctypedef struct ps_score_list:
        double *items
        size_t count, capacity
    ctypedef struct ps_piece_search:
        const float *plane
        int64_t width, height
        double contrast
        int64_t shortest
        ps_curve_list *pieces
        ps_score_list *scores
    ps_status ps_find_pieces(ps_piece_search, const double *, size_t, ps_cancelled)
    ps_status ps_keep_distinct(
        const ps_curves *, const int64_t *, int64_t, int64_t, const double *, ps_curve_list *)


cdef int add_pieces(ps_piece_search search, const float[:, ::1] plane,
                    const double[::1] levels) except -1:
    search.plane, search.height, search.width = &plane[0, 0], plane.shape[0], plane.shape[1]
    with nogil:
        status = ps_find_pieces(search, &levels[0], levels.shape[0], interrupted)
    return check(status)


def find_pieces(planes, levels, double contrast, int64_t shortest):
    """The pieces of each plane at its own levels, and their scores."""
    cdef CurveList pieces = CurveList()
    cdef ps_score_list scores = ps_score_list(NULL, 0, 0)
    cdef ps_piece_search search = ps_piece_search(
        NULL, 0, 0, contrast, shortest, &pieces.c, &scores)
    try:
        for plane, its_levels in zip(planes, levels):
            add_pieces(search, plane, its_levels)
        return pieces.arrays(), adopt(&scores.items, scores.count * sizeof(double), np.float64)
    finally:
        free(scores.items)


def keep_distinct(curves, const int64_t[::1] order, int64_t height, int64_t width,
                  const double[::1] densities):
    cdef ps_curves view = view_curves(curves)
    cdef CurveList distinct = CurveList()
    with nogil:
        status = ps_keep_distinct(&view, &order[0], width, height, &densities[0], &distinct.c)
    check(status)
    return distinct.arrays()

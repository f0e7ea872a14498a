# distutils: sources = csrc/matching/pieces.c csrc/matching/distinct.c csrc/matching/level_grid.c csrc/matching/tracing.c csrc/matching/level_lines.c
"""The well-contrasted pieces of level lines."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from pyshape._native.core cimport (
    CurveList, adopt, check, interrupted, ps_cancelled, ps_curve_list, ps_curves, ps_status, view_curves
)


cdef extern from "matching/pieces.h" nogil:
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
    ps_status ps_find_pieces(ps_piece_search *, const double *, size_t, ps_cancelled)
    ps_status ps_mark_distinct(
        const ps_curves *, const int64_t *, int64_t, int64_t, const double *, uint8_t *)


def find_pieces(const float[:, ::1] plane, const double[::1] levels, double contrast, int64_t shortest):
    cdef CurveList pieces = CurveList()
    cdef ps_score_list scores = ps_score_list(NULL, 0, 0)
    cdef ps_piece_search search = ps_piece_search(
        &plane[0, 0], plane.shape[1], plane.shape[0], contrast, shortest, &pieces.c, &scores)
    with nogil:
        status = ps_find_pieces(&search, &levels[0], levels.shape[0], interrupted)
    found = adopt(&scores.items, scores.count * sizeof(double), np.float64)
    check(status)
    return pieces.arrays(), found


def mark_distinct(curves, const int64_t[::1] order, int64_t height, int64_t width,
                  const double[::1] densities):
    cdef ps_curves view = view_curves(curves)
    distinct = np.zeros(view.count, np.uint8)
    cdef uint8_t[::1] out = distinct
    with nogil:
        status = ps_mark_distinct(&view, &order[0], width, height, &densities[0], &out[0])
    check(status)
    return distinct.view(bool)

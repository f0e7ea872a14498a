# distutils: sources = csrc/matching/coding/arc_frames.c csrc/matching/coding/codes.c csrc/matching/coding/directions.c csrc/matching/coding/tangent_frames.c csrc/base/curves.c
"""Robust directions, frames and codes."""

import numpy as np

from libc.stdint cimport int64_t

from pyshape._native.core cimport PS_OK, adopt, check, ps_curves, ps_status, view_curves


cdef extern from "matching/coding/directions.h" nogil:
    ctypedef struct ps_direction:
        pass
    ctypedef struct ps_direction_list:
        ps_direction *items
        size_t count, capacity
    ps_status ps_find_directions(const ps_curves *, int64_t, double, ps_direction_list *)

cdef extern from "matching/coding/codes.h" nogil:
    enum: PS_CODE_POINTS
    ctypedef struct ps_code:
        pass
    ctypedef struct ps_code_list:
        ps_code *items
        size_t count, capacity
    ctypedef struct ps_arc_options:
        double length, gap
        int partners
        double thinnest
    ps_status ps_code_tangent_frames(const ps_curves *, bint, double, double, ps_code_list *)
    ps_status ps_code_arcs(const ps_curves *, bint, ps_arc_options, ps_code_list *)


CODE = np.dtype([("points", np.float32, (PS_CODE_POINTS, 2)), ("frame", np.float32, (2, 3))])


def directions(curves, double wiggle):
    """Rows of curve, first vertex, last vertex and kind."""
    cdef ps_curves view = view_curves(curves)
    cdef ps_direction_list found = ps_direction_list(NULL, 0, 0)
    cdef ps_status status = PS_OK
    cdef int64_t curve = 0
    with nogil:
        while curve < view.count and status == PS_OK:
            status = ps_find_directions(&view, curve, wiggle, &found)
            curve += 1
    rows = adopt(&found.items, found.count * sizeof(ps_direction), np.int64)
    check(status)
    return rows.reshape(-1, 4)


cdef object take_codes(ps_status status, ps_code_list *found):
    codes = adopt(&found.items, found.count * sizeof(ps_code), CODE)
    check(status)
    return codes


def tangent_codes(curves, bint affine, double length, double wiggle):
    cdef ps_curves view = view_curves(curves)
    cdef ps_code_list found = ps_code_list(NULL, 0, 0)
    with nogil:
        status = ps_code_tangent_frames(&view, affine, length, wiggle, &found)
    return take_codes(status, &found)


def arc_codes(curves, bint affine, options):
    cdef ps_curves view = view_curves(curves)
    cdef ps_code_list found = ps_code_list(NULL, 0, 0)
    length, gap, partners, thinnest = options
    cdef ps_arc_options chosen = ps_arc_options(length, gap, partners, thinnest)
    with nogil:
        status = ps_code_arcs(&view, affine, chosen, &found)
    return take_codes(status, &found)

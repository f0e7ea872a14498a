# distutils: sources = csrc/matching/coding/arc_frames.c csrc/matching/coding/codes.c csrc/matching/coding/directions.c csrc/matching/coding/tangent_frames.c csrc/base/curves.c
"""Robust directions, frames and codes."""

import numpy as np

from libc.stdlib cimport free

from pyshape._native.core cimport (
    adopt, check, interrupted, ps_cancelled, ps_curves, ps_status, view_curves
)


cdef extern from "matching/coding/directions.h" nogil:
    ctypedef struct ps_direction:
        pass
    ctypedef struct ps_direction_list:
        ps_direction *items
        size_t count, capacity
    ps_status ps_list_directions(const ps_curves *, double, ps_cancelled, ps_direction_list *)

cdef extern from "matching/coding/codes.h" nogil:
    enum: PS_CODE_POINTS, PS_MOST_LENGTHS
    ctypedef struct ps_tangent_options:
        double lengths[PS_MOST_LENGTHS]
        int length_count
        double wiggle
    ctypedef struct ps_code:
        pass
    ctypedef struct ps_code_list:
        ps_code *items
        size_t count, capacity
    ctypedef struct ps_arc_options:
        double length, gap
        int partners
        double thinnest
    ps_status ps_code_tangent_frames(
        const ps_curves *, bint, ps_tangent_options, ps_cancelled, ps_code_list *)
    ps_status ps_code_arcs(const ps_curves *, bint, ps_arc_options, ps_cancelled, ps_code_list *)


CODE = np.dtype([("points", np.float32, (PS_CODE_POINTS, 2)), ("frame", np.float32, (2, 3))])
DIRECTION = np.dtype([
    ("curve", np.int64), ("kind", np.int64), ("vertices", np.int64, 2), ("contacts", float, (2, 2))
])


def directions(curves, double wiggle):
    cdef ps_curves view = view_curves(curves)
    cdef ps_direction_list found = ps_direction_list(NULL, 0, 0)
    try:
        with nogil:
            status = ps_list_directions(&view, wiggle, interrupted, &found)
        check(status)
        return adopt(&found.items, found.count * sizeof(ps_direction), DIRECTION)
    finally:
        free(found.items)


def tangent_codes(curves, bint affine, lengths, double wiggle):
    """The codes of each of one or two lengths, which share their frames."""
    cdef ps_curves view = view_curves(curves)
    cdef ps_tangent_options options
    cdef ps_code_list found[PS_MOST_LENGTHS]
    cdef int k
    options.length_count, options.wiggle = min(len(lengths), <int>PS_MOST_LENGTHS), wiggle
    for k in range(options.length_count):
        options.lengths[k], found[k] = lengths[k], ps_code_list(NULL, 0, 0)
    try:
        with nogil:
            status = ps_code_tangent_frames(&view, affine, options, interrupted, found)
        check(status)
        return [adopt(&found[k].items, found[k].count * sizeof(ps_code), CODE)
                for k in range(options.length_count)]
    finally:
        for k in range(options.length_count):
            free(found[k].items)


def arc_codes(curves, bint affine, options):
    cdef ps_curves view = view_curves(curves)
    cdef ps_code_list found = ps_code_list(NULL, 0, 0)
    length, gap, partners, thinnest = options
    cdef ps_arc_options chosen = ps_arc_options(length, gap, partners, thinnest)
    try:
        with nogil:
            status = ps_code_arcs(&view, affine, chosen, interrupted, &found)
        check(status)
        return adopt(&found.items, found.count * sizeof(ps_code), CODE)
    finally:
        free(found.items)

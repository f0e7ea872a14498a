# distutils: sources = csrc/base/curves.c
"""Lengths, areas, resampling and transforms of `Curves`."""

import numpy as np

from libc.stdint cimport int64_t

from pyshape._native.core cimport ps_curves, ps_point, view_curves


cdef extern from "base/curves.h" nogil:
    void ps_curve_lengths(ps_curves, double *)
    void ps_curve_areas(ps_curves, double *)
    void ps_resample_curves(ps_curves, const double *, const int64_t *, ps_point *)
    void ps_project_points(const ps_point *, int64_t, const double *, ps_point *)


cdef measure(curves, void (*kernel)(ps_curves, double *) noexcept nogil):
    cdef ps_curves view = view_curves(curves)
    result = np.empty(view.count)
    cdef double[::1] values = result
    with nogil:
        kernel(view, &values[0])
    return result


def lengths(curves):
    return measure(curves, ps_curve_lengths)


def areas(curves):
    return measure(curves, ps_curve_areas)


def resample(curves, const double[::1] lengths, const int64_t[::1] offsets):
    cdef ps_curves view = view_curves(curves)
    result = np.empty((offsets[view.count], 2))
    cdef double[:, ::1] points = result
    with nogil:
        ps_resample_curves(view, &lengths[0], &offsets[0], <ps_point *>&points[0, 0])
    return result


def project(const double[:, ::1] points, const double[:, ::1] matrix):
    result = np.empty((points.shape[0], 2))
    cdef double[:, ::1] images = result
    with nogil:
        ps_project_points(
            <const ps_point *>&points[0, 0], points.shape[0], &matrix[0, 0],
            <ps_point *>&images[0, 0],
        )
    return result

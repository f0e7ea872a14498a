# distutils: sources = csrc/matching/smoothing/smoothing.c csrc/matching/smoothing/erosion.c csrc/matching/smoothing/thinning.c csrc/base/curves.c
"""The affine scale space."""

from pyshape._native.core cimport (
    CurveList, check, interrupted, ps_cancelled, ps_curve_list, ps_curves, ps_status, view_curves
)


cdef extern from "matching/smoothing/smoothing.h" nogil:
    ps_status ps_affine_smooth(ps_curves, double, double, double, ps_cancelled, ps_curve_list *)


def affine_smooth(curves, double scale, double tolerance, double shortest=0):
    cdef ps_curves view = view_curves(curves)
    cdef CurveList smoothed = CurveList()
    cdef ps_status status
    with nogil:
        status = ps_affine_smooth(view, scale, tolerance, shortest, interrupted, &smoothed.c)
    check(status)
    return smoothed.arrays()

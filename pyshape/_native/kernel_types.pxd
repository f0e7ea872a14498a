# The C kernels, declared once for their Python bindings and for `pyshape.cython_kernels`.

from libc.stdint cimport int64_t

from pyshape._native.core cimport ps_cancelled, ps_curves, ps_point, ps_status, ps_target


cdef extern from "kernels/shape_context.h" nogil:
    """
    #define ps_shape_contexts(...) PS_CALL(ps_shape_contexts, __VA_ARGS__)
    #define ps_chi2_costs(...) PS_CALL(ps_chi2_costs, __VA_ARGS__)
    """
    ctypedef struct ps_binning:
        int rings, sectors
        double inner, outer, scale
        bint bilinear
    ps_status ps_shape_contexts(
        ps_target, ps_curves, const ps_curves *, const double *, ps_binning, ps_cancelled, float *
    )
    ps_status ps_chi2_costs(
        ps_target, const float *, int64_t, const float *, int64_t, int64_t, int64_t, float *
    )

cdef extern from "kernels/neighbours.h" nogil:
    """
    #define ps_find_nearest(...) PS_CALL(ps_find_nearest, __VA_ARGS__)
    """
    ctypedef struct ps_rows:
        const void *values
        int64_t count, width
        bint is_double
    ctypedef struct ps_database
    enum: PS_DATABASE_STAGES
    ps_status ps_begin_database(
        ps_rows, const int64_t *, int64_t, int64_t, ps_target, ps_database **
    )
    ps_status ps_prepare_database(ps_database *, int, int, int, ps_target, ps_cancelled)
    void ps_free_database(ps_database *)
    ps_status ps_find_nearest(
        ps_target, const ps_database *, ps_rows, int64_t, bint, ps_cancelled, double *, int64_t *
    )

cdef extern from "kernels/hausdorff.h" nogil:
    ctypedef struct ps_hausdorff_form:
        bint directed, mean
        double percentile
        ps_target target
        ps_cancelled cancelled
    ps_status ps_hausdorff(
        const ps_point *, int64_t, const ps_point *, int64_t, ps_hausdorff_form, double *, int64_t *
    )
    ps_status ps_hausdorff_matrix(ps_curves, ps_curves, ps_hausdorff_form, int64_t, double *)

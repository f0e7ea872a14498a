# distutils: sources = csrc/kernels/hausdorff.c csrc/kernels/point_tree.c csrc/kernels/directed.simd.c csrc/kernels/shape_context.simd.c csrc/kernels/database.c csrc/kernels/database_fill.c csrc/kernels/embedding.c csrc/kernels/embedding.simd.c csrc/kernels/leaf_scores.simd.c csrc/kernels/neighbours.simd.c
"""The kernels for compiled code, as `cython_kernels.pxd` declares them."""

from libc.math cimport INFINITY, isfinite
from libc.stdint cimport INT64_MAX, int64_t

from pyshape._native cimport kernel_types as c
from pyshape._native.core cimport PS_OK, ps_curves, ps_point, ps_status, target


cdef extern from "kernels/database.h":
    ctypedef struct prepared "ps_database":
        c.ps_rows rows

cdef int64_t MAX_BINS = 2**16


cdef bint finite(const double *values, int64_t count) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        if not isfinite(values[i]):
            return False
    return count >= 0


cdef bint valid(Rows rows) noexcept nogil:
    cdef int64_t i
    if rows.count < 0 or rows.width < 1:
        return False
    if rows.is_double:
        return finite(<const double *>rows.values, rows.count * rows.width)
    for i in range(rows.count * rows.width):
        if not isfinite((<const float *>rows.values)[i]):
            return False
    return True


cdef c.ps_rows view(Rows rows) noexcept nogil:
    return c.ps_rows(rows.values, rows.count, rows.width, rows.is_double)


cdef Status hausdorff(
    const double *a, int64_t a_count, const double *b, int64_t b_count, bint directed,
    double percentile, bint mean, double *distance, int64_t *witness,
) noexcept nogil:
    if not (finite(a, 2 * a_count) and finite(b, 2 * b_count) and 0 <= percentile <= 100):
        return INVALID
    if (witness != NULL) + (percentile < 100) + (mean != 0) > 1:
        return INVALID
    return <Status>c.ps_hausdorff(
        <const ps_point *>a, a_count, <const ps_point *>b, b_count,
        c.ps_hausdorff_form(directed, mean, percentile, target(), NULL), distance, witness,
    )


cdef Status shape_context(
    const double *points, int64_t count, const double *references, int64_t reference_count,
    const double *angles, Binning binning, float *counts,
) noexcept nogil:
    cdef int64_t[2] offsets = [0, count]
    cdef int64_t[2] reference_offsets = [0, reference_count]
    cdef ps_curves centres = ps_curves(<const ps_point *>references, &reference_offsets[0], NULL, 1)
    if not (
        finite(points, 2 * count)
        and finite(references, 2 * reference_count)
        and (angles == NULL or finite(angles, reference_count))
        and binning.rings > 0
        and 0 < <int64_t>binning.rings * binning.sectors <= MAX_BINS
        and 0 < binning.inner < binning.outer < INFINITY
        and 0 <= binning.scale < INFINITY
    ):
        return INVALID
    cdef c.ps_binning bins = c.ps_binning(
        binning.rings, binning.sectors, binning.inner, binning.outer, binning.scale,
        binning.bilinear,
    )
    return <Status>c.ps_shape_contexts(
        target(), ps_curves(<const ps_point *>points, &offsets[0], NULL, 1), &centres, angles, bins,
        NULL, counts,
    )


cdef Status prepare_index(
    Rows rows, const int64_t *labels, int64_t label_count, Index *index
) noexcept nogil:
    cdef int64_t row
    cdef int stage
    cdef c.ps_database *database
    cdef ps_status status
    index[0] = NULL
    if labels == NULL:
        label_count = 1
    elif not 0 <= label_count <= rows.count:
        return INVALID
    else:
        for row in range(rows.count):
            if not 0 <= labels[row] < label_count:
                return INVALID
    if not valid(rows):
        return INVALID
    status = c.ps_begin_database(view(rows), labels, label_count, INT64_MAX, target(), &database)
    for stage in range(c.PS_DATABASE_STAGES):
        if status == PS_OK:
            status = c.ps_prepare_database(database, stage, 0, 1, target(), NULL)
    if status == PS_OK:
        index[0] = database
    else:
        c.ps_free_database(database)
    return <Status>status


cdef void free_index(Index index) noexcept nogil:
    c.ps_free_database(<c.ps_database *>index)


cdef Status nearest(
    Index index, Rows queries, int64_t k, bint per_label, double *distances, int64_t *indices
) noexcept nogil:
    if k < 1 or queries.width != (<prepared *>index).rows.width or not valid(queries):
        return INVALID
    return <Status>c.ps_find_nearest(
        target(), <c.ps_database *>index, view(queries), k, per_label, NULL, distances, indices
    )

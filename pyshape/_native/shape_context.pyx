# distutils: sources = csrc/kernels/shape_context.simd.c csrc/kernels/chi2.simd.c
"""Shape contexts and the chi-squared costs between them."""

from libc.stdint cimport int64_t

from pyshape._native.core cimport check, interrupted, ps_curves, ps_status, target, view_curves
from pyshape._native.kernel_types cimport ps_binning, ps_chi2_costs, ps_shape_contexts


def shape_contexts(sets, references, const double[::1] angles, binning, float[:, ::1] counts):
    cdef ps_curves points = view_curves(sets), centres = points
    cdef const ps_curves *given = NULL
    cdef const double *headings = NULL
    cdef ps_binning bins
    cdef ps_status status
    bins.rings, bins.sectors, bins.inner, bins.outer, bins.scale, bins.bilinear = binning
    if angles is not None:
        headings = &angles[0]
    if references is not None:
        centres = view_curves(references)
        given = &centres
    with nogil:
        status = ps_shape_contexts(
            target(), points, given, headings, bins, interrupted, &counts[0, 0]
        )
    check(status)


def chi2_costs(const float[:, ::1] a, const float[:, ::1] b, float[:, :] costs):
    cdef int64_t stride = costs.strides[0] // sizeof(float)
    cdef ps_status status
    with nogil:
        status = ps_chi2_costs(
            target(), &a[0, 0], a.shape[0], &b[0, 0], b.shape[0], a.shape[1], stride, &costs[0, 0]
        )
    check(status)

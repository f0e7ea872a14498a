# distutils: sources = csrc/detection/chains/thinning.c csrc/detection/chains/tracing.c csrc/detection/chains/joining.c
"""Edge linking."""

from libc.stdint cimport int64_t, uint8_t

from pyshape._native.core cimport (
    CurveList, check, interrupted, ps_cancelled, ps_curve_list, ps_status
)


cdef extern from "detection/chains/linking.h" nogil:
    ps_status ps_link_edges(const uint8_t *, int64_t, int64_t, ps_curve_list *, ps_cancelled)


def link(const uint8_t[:, ::1] strengths):
    """The points, offsets and closed flags of the chains through the non-zero pixels."""
    cdef CurveList chains = CurveList()
    cdef int64_t height = strengths.shape[0], width = strengths.shape[1]
    cdef ps_status status
    with nogil:
        status = ps_link_edges(&strengths[0, 0], height, width, &chains.c, interrupted)
    check(status)
    return chains.arrays()

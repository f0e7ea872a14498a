from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t


cdef extern from "matching/instances/landmarks.h" nogil:
    ctypedef struct ps_edge_point:
        pass
    ctypedef struct ps_edges:
        const uint64_t *tiles
        const uint32_t *ranks
        const ps_edge_point *points
        uint64_t *unclaimed
        int64_t width, height
        double pixel
    ctypedef struct ps_landmark:
        pass
    ctypedef struct ps_landmarks:
        const ps_landmark *points
        const int32_t *cells
        int64_t width, height
        double pixel


cdef ps_edges view_edges(object edges, uint64_t[::1] unclaimed) except *

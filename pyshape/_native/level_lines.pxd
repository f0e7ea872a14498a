# For bindings whose C code visits level lines.

from libc.stdint cimport int32_t


cdef extern from "matching/lines/level_grid.h":
    ctypedef enum ps_grey_type:
        PS_GREY_U8, PS_GREY_F32, PS_GREY_F64
    ctypedef struct ps_grey_image:
        const void *pixels
        ps_grey_type type
        int32_t width, height


cdef ps_grey_image view_grey(object pixels) except *

# distutils: sources = csrc/base/ranges.simd.c
"""The range of the values that runs of pixels reach."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from pyshape._native.core cimport ps_target, target


cdef extern from "base/ranges.h" nogil:
    enum: PS_RUN
    ctypedef struct ps_real_pixels:
        const void *values
        bint are_floats
        int64_t height, width, channels
    ctypedef struct ps_range:
        double low, high
    ps_range ps_range_of_runs(ps_target, ps_real_pixels)


RUN = PS_RUN


def range_of_runs(pixels):
    """Of contiguous float32 or float64 pixels, with or without an axis of channels."""
    cdef const uint8_t[::1] raw = np.frombuffer(pixels, np.uint8)
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    cdef ps_real_pixels view = ps_real_pixels(
        &raw[0], pixels.itemsize == sizeof(float), pixels.shape[0], pixels.shape[1], channels)
    with nogil:
        found = ps_range_of_runs(target(), view)
    return found.low, found.high

# distutils: sources = csrc/base/ranges.simd.c csrc/base/resampling.simd.c
"""The range of an image's values, and its resampling."""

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

cdef extern from "base/resampling.h" nogil:
    ctypedef struct ps_taps:
        const int64_t *places
        const double *weights
        int64_t count, each
    ctypedef struct ps_pixel_rows:
        const void *values
        bint are_bytes
        int64_t width, channels
    void ps_resample_pixels(ps_target, ps_pixel_rows, ps_taps, ps_taps, double *, double *)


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


cdef ps_taps view_taps(const int64_t[:, ::1] places, const double[:, ::1] weights) noexcept:
    return ps_taps(&places[0, 0], &weights[0, 0], places.shape[0], places.shape[1])


def resample(pixels, down, across):
    """Weighted sums of contiguous (h, w, 1 or 3) uint8 or float64 pixels.

    `down` and `across` hold the places and the weights of each result's values.
    """
    _, width, channels = pixels.shape
    cdef const uint8_t[::1] raw = np.frombuffer(pixels, np.uint8)
    cdef ps_pixel_rows rows = ps_pixel_rows(&raw[0], pixels.itemsize == 1, width, channels)
    cdef ps_taps c_down = view_taps(down[0], down[1]), c_across = view_taps(across[0], across[1])
    result = np.empty((c_down.count, c_across.count, channels))
    cdef double[:, :, ::1] out = result
    cdef double[::1] row = np.empty(width * channels)
    with nogil:
        ps_resample_pixels(target(), rows, c_down, c_across, &row[0], &out[0, 0, 0])
    return result

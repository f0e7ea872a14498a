# distutils: sources = csrc/detection/edges/channels.simd.c csrc/detection/edges/ridges.simd.c csrc/detection/edges/edgels.c csrc/detection/edges/cues.simd.c
"""The stages of the boundary detector."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t

from pyshape._native.core cimport check, ps_status, target


cdef extern from "detection/edges/edges.h" nogil:
    """
    #define edge_channels_on(...) PS_CALL(ps_edge_channels, __VA_ARGS__)
    #define halve_cells_on(...) PS_CALL(ps_halve_cells, __VA_ARGS__)
    #define mark_ridges_on(...) PS_CALL(ps_mark_ridges, __VA_ARGS__)
    #define edge_cues_on(...) PS_CALL(ps_edge_cues, __VA_ARGS__)
    #define rectified_layer_on(...) PS_CALL(ps_rectified_layer, __VA_ARGS__)
    """
    enum:
        PS_CHANNELS, PS_SCALES, PS_CUES, PS_UNIT_GROUP
    ctypedef struct ps_cells:
        float *cells
        int64_t height, width
    ctypedef struct ps_gradient:
        float *slope
        float *cos2
        float *sin2
        int64_t height, width
    ctypedef struct ps_edgel:
        pass
    ps_status edge_channels_on(int, const float *, int, ps_gradient, ps_cells)
    void halve_cells_on(int, ps_cells, ps_cells)
    void mark_ridges_on(int, ps_gradient, uint8_t *)
    void ps_locate_edgels(ps_gradient, const int64_t *, int64_t, ps_edgel *)
    void edge_cues_on(int, const ps_cells *, const ps_edgel *, int64_t, float *)
    void rectified_layer_on(
        int, const float *, int64_t, int64_t, const float *, const float *, int64_t, float *
    )
    void ps_logistic_layer(const float *, int64_t, int64_t, const float *, float, float *)
    ps_status ps_share_along_ridges(const int64_t *, const ps_edgel *, int64_t, int64_t, float *)
    void ps_draw_edges(const int64_t *, const float *, int64_t, int64_t, int64_t, float *)


cdef ps_cells view_cells(float[:, :, ::1] cells):
    return ps_cells(&cells[0, 0, 0], cells.shape[0], cells.shape[1])


cdef ps_gradient view_gradient(float[:, :, ::1] planes):
    return ps_gradient(
        &planes[0, 0, 0], &planes[1, 0, 0], &planes[2, 0, 0], planes.shape[1], planes.shape[2]
    )


cdef object halved(int64_t height, int64_t width):
    """Room for the next scale's cells, each on a cache line of its own."""
    height, width = (height + 1) // 2, (width + 1) // 2
    cdef int64_t size = height * width * PS_CHANNELS
    room = np.empty(size + PS_CHANNELS, np.float32)
    cdef float[::1] floats = room
    cdef int64_t skip = -(<size_t>&floats[0] // sizeof(float)) % PS_CHANNELS
    return room[skip : skip + size].reshape(height, width, PS_CHANNELS)


def channels(const float[:, :, ::1] pixels):
    """The gradient's three planes and the pyramid of cells, for (h, w, 1 or 3) pixels."""
    planes = np.empty((3, pixels.shape[0], pixels.shape[1]), np.float32)
    pyramid = [halved(pixels.shape[0], pixels.shape[1])]
    cdef ps_gradient gradient = view_gradient(planes)
    cdef ps_cells fine = view_cells(pyramid[0]), coarse
    cdef ps_status status
    with nogil:
        status = edge_channels_on(target(), &pixels[0, 0, 0], pixels.shape[2], gradient, fine)
    check(status)
    for scale in range(1, PS_SCALES):
        pyramid.append(halved(fine.height, fine.width))
        coarse = view_cells(pyramid[scale])
        with nogil:
            halve_cells_on(target(), fine, coarse)
        fine = coarse
    return planes, pyramid


def ridges(planes):
    """The mask of the gradient's thin crests."""
    cdef ps_gradient gradient = view_gradient(planes)
    framed = np.zeros((gradient.height + 2, gradient.width + 2), np.uint8)
    cdef uint8_t[:, ::1] marks = framed
    with nogil:
        mark_ridges_on(target(), gradient, &marks[0, 0])
    return framed[1 : gradient.height + 1, 1 : gradient.width + 1].view(np.bool_)


def edgels(planes, const int64_t[::1] pixels):
    """Rows of x, y and the unit normal, for flat indices of pixels."""
    cdef ps_gradient gradient = view_gradient(planes)
    result = np.empty((pixels.shape[0], 4), np.float32)
    cdef float[:, ::1] rows = result
    with nogil:
        ps_locate_edgels(gradient, &pixels[0], pixels.shape[0], <ps_edgel *>&rows[0, 0])
    return result


def cues(pyramid, const float[:, ::1] edgels):
    cdef ps_cells[PS_SCALES] scales
    for scale in range(PS_SCALES):
        scales[scale] = view_cells(pyramid[scale])
    result = np.empty((edgels.shape[0], PS_CUES), np.float32)
    cdef float[:, ::1] rows = result
    with nogil:
        edge_cues_on(target(), scales, <const ps_edgel *>&edgels[0, 0], rows.shape[0], &rows[0, 0])
    return result


def rectified_layer(
    const float[:, ::1] inputs, const float[:, ::1] weights, const float[::1] biases
):
    cdef int64_t fan_in = inputs.shape[1], units = biases.shape[0]
    if weights.shape[0] != fan_in or weights.shape[1] != units or units % PS_UNIT_GROUP:
        raise ValueError("the edge detector's weights do not fit its cues")
    result = np.empty((inputs.shape[0], units), np.float32)
    cdef float[:, ::1] outputs = result
    with nogil:
        rectified_layer_on(
            target(), &inputs[0, 0], inputs.shape[0], fan_in, &weights[0, 0], &biases[0], units,
            &outputs[0, 0],
        )
    return result


def logistic_layer(const float[:, ::1] inputs, const float[::1] weights, float bias):
    cdef int64_t count = inputs.shape[0], fan_in = inputs.shape[1]
    if weights.shape[0] != fan_in:
        raise ValueError("the edge detector's weights do not fit its cues")
    result = np.empty(count, np.float32)
    cdef float[::1] outputs = result
    with nogil:
        ps_logistic_layer(&inputs[0, 0], count, fan_in, &weights[0], bias, &outputs[0])
    return result


def share_along_ridges(
    const int64_t[::1] pixels, const float[:, ::1] edgels, strengths, int64_t width
):
    result = np.array(strengths, np.float32)
    cdef float[::1] shared = result
    cdef ps_status status
    with nogil:
        status = ps_share_along_ridges(
            &pixels[0], <const ps_edgel *>&edgels[0, 0], pixels.shape[0], width, &shared[0]
        )
    check(status)
    return result


def draw(const int64_t[::1] pixels, const float[::1] strengths, int64_t height, int64_t width):
    result = np.zeros((height, width), np.float32)
    cdef float[:, ::1] values = result
    with nogil:
        ps_draw_edges(&pixels[0], &strengths[0], pixels.shape[0], height, width, &values[0, 0])
    return result

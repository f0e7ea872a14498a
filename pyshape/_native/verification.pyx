# distutils: sources = csrc/detection/verification.simd.c csrc/detection/modes.c csrc/detection/grids.c
"""Distances between fragments, their matching inside boxes, overlap removal and edge grids."""

import numpy as np

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

from pyshape._native.core cimport ps_target, target


cdef extern from "detection/verification.h" nogil:
    """
    #define squared_distances_on(...) PS_CALL(ps_squared_distances, __VA_ARGS__)
    #define match_in_box_on(...) PS_CALL(ps_match_in_box, __VA_ARGS__)
    """
    enum: PS_PANEL
    ctypedef struct ps_box:
        float x0, y0, x1, y1
    ctypedef struct ps_comparison:
        const float *distances
        const float *positions
        const float *places
        const float *penalties
        const ps_box *extents
        int64_t image_count, model_count
        float margin, position_weight, size_weight, unmatched
    void squared_distances_on(
        ps_target, const float *, int64_t, const float *, int64_t, int64_t, float *
    )
    void match_in_box_on(ps_target, const ps_comparison *, ps_box, float, float *, int32_t *)

cdef extern from "detection/modes.h" nogil:
    void ps_group_boxes(const ps_box *, int64_t, float, float, int64_t *, int64_t *)

cdef extern from "detection/grids.h" nogil:
    enum: PS_ORIENTATIONS, PS_GRID_LENGTH, PS_TABLE_STEP
    ctypedef struct ps_oriented_pixel:
        pass
    void ps_sum_orientations(const ps_oriented_pixel *, int64_t, int64_t, int64_t, float *)
    void ps_describe_box(const float *, int64_t, int64_t, ps_box, float *)


GRID_LENGTH = PS_GRID_LENGTH
PANEL = PS_PANEL


def squared_distances(const float[:, ::1] rows, const float[:, :, ::1] panels):
    """From each unit row to each unit item of (n / PANEL, dimensions, PANEL) panels."""
    if panels.shape[1] != rows.shape[1] or panels.shape[2] != PS_PANEL:
        raise ValueError("the panels do not fit the rows")
    result = np.empty((rows.shape[0], panels.shape[0] * PS_PANEL), np.float32)
    cdef float[:, ::1] distances = result
    with nogil:
        squared_distances_on(
            target(), &rows[0, 0], rows.shape[0], &panels[0, 0, 0], panels.shape[0], rows.shape[1],
            &distances[0, 0],
        )
    return result


def match_in_boxes(
    const float[:, ::1] distances,
    const float[:, ::1] positions,
    const float[:, ::1] places,
    const float[::1] penalties,
    const float[:, ::1] extents,
    const float[:, ::1] boxes,
    float margin,
    float position_weight,
    float size_weight,
    float unmatched,
):
    """Per box and model fragment: the cost of its best match, and that match or -1."""
    cdef int64_t image_count = distances.shape[0], model_count = distances.shape[1], i
    if (
        model_count % PS_PANEL
        or (positions.shape[0], positions.shape[1]) != (3, model_count)
        or (places.shape[0], places.shape[1], penalties.shape[0]) != (image_count, 3, image_count)
        or (extents.shape[0], extents.shape[1], boxes.shape[1]) != (image_count, 4, 4)
    ):
        raise ValueError("the fragments do not fit their distances")
    cdef ps_comparison comparison = ps_comparison(
        &distances[0, 0], &positions[0, 0], &places[0, 0], &penalties[0],
        <const ps_box *>&extents[0, 0], image_count, model_count, margin, position_weight,
        size_weight, unmatched,
    )
    result = [np.empty((boxes.shape[0], model_count), kind) for kind in (np.float32, np.int32)]
    cdef float[:, ::1] costs = result[0]
    cdef int32_t[:, ::1] matches = result[1]
    cdef ps_box box
    with nogil:
        for i in range(boxes.shape[0]):
            box = (<const ps_box *>&boxes[i, 0])[0]
            match_in_box_on(
                target(), &comparison, box, 0.5 * log((box.x1 - box.x0) * (box.y1 - box.y0)),
                &costs[i, 0], &matches[i, 0],
            )
    return tuple(result)


def group_boxes(const float[:, ::1] boxes, float overlap, float inside):
    """The index of each box's leader; boxes come best first."""
    if boxes.shape[1] != 4:
        raise ValueError("boxes have four columns")
    result = np.empty((2, boxes.shape[0]), np.int64)
    cdef int64_t[:, ::1] out = result
    with nogil:
        ps_group_boxes(
            <const ps_box *>&boxes[0, 0], boxes.shape[0], overlap, inside, &out[0, 0], &out[1, 0]
        )
    return result[0]


def sum_orientations(const float[:, ::1] pixels, int64_t height, int64_t width):
    """The summed-area table of (x, y, angle, weight) edge pixels."""
    if pixels.shape[1] != 4 or height < 1 or width < 1:
        raise ValueError("edge pixels have four columns, and lie in an image")
    cdef int64_t rows = height // PS_TABLE_STEP + 2, columns = width // PS_TABLE_STEP + 2
    result = np.zeros((rows, columns, PS_ORIENTATIONS), np.float32)
    cdef float[:, :, ::1] table = result
    with nogil:
        ps_sum_orientations(
            <const ps_oriented_pixel *>&pixels[0, 0], pixels.shape[0], rows, columns,
            &table[0, 0, 0],
        )
    return result


def describe_boxes(const float[:, :, ::1] table, const float[:, ::1] boxes):
    """The grid of oriented edge strength over each box."""
    cdef int64_t nodes = min(table.shape[0], table.shape[1])
    if nodes < 2 or table.shape[2] != PS_ORIENTATIONS or boxes.shape[1] != 4:
        raise ValueError("expected a table of orientations, and boxes")
    result = np.empty((boxes.shape[0], PS_GRID_LENGTH), np.float32)
    cdef float[:, ::1] grids = result
    cdef int64_t i
    with nogil:
        for i in range(boxes.shape[0]):
            ps_describe_box(
                &table[0, 0, 0], table.shape[0], table.shape[1], (<const ps_box *>&boxes[i, 0])[0],
                &grids[i, 0],
            )
    return result

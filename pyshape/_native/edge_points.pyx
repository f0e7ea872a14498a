# distutils: sources = csrc/matching/instances/gradient.simd.c csrc/matching/instances/edge_points.c csrc/matching/instances/landmarks.c
"""Gradients, sub-pixel edge points and a query's landmarks."""

import numpy as np

from libc.stdlib cimport free

from pyshape._native.core cimport (
    adopt, check, interrupted, ps_cancelled, ps_curves, ps_status, ps_target, target, view_curves
)


cdef extern from "matching/instances/landmarks.h" nogil:
    enum: PS_CELL, PS_GRIDS, PS_STRENGTH_UNIT
    ctypedef struct ps_gradient:
        float *x
        float *y
        float *norm
        int64_t width, height
    ctypedef struct ps_edge_point_list:
        ps_edge_point *items
        size_t count, capacity
    ctypedef struct ps_landmark_list:
        ps_landmark *items
        size_t count, capacity
    int64_t ps_tiles_across(int64_t)
    int64_t ps_grid_start(int64_t, int64_t, int)
    void ps_blur(ps_target, const float *, int64_t, int64_t, float *, float *)
    void ps_split_colours(ps_target, const float *, int64_t, const float *, float, float *)
    void ps_halve(ps_target, const float *, int64_t, int64_t, float *)
    void ps_steepest_gradient(ps_target, const float **, int, ps_gradient)
    float ps_ridge_distance(float)
    ps_status ps_draw_ridges(const ps_curves *, ps_gradient, ps_cancelled)
    ps_status ps_find_edge_points(
        ps_target, ps_gradient, float, uint64_t *, uint32_t *, ps_edge_point_list *)
    bint ps_edges_are_sound(const ps_edges *, int64_t)
    ps_status ps_find_landmarks(const ps_edges *, int, int32_t *, ps_landmark_list *)


CELL, STRENGTH_UNIT = PS_CELL, PS_STRENGTH_UNIT


cdef ps_gradient view_gradient(float[:, :, ::1] parts) noexcept:
    return ps_gradient(
        &parts[0, 0, 0], &parts[1, 0, 0], &parts[2, 0, 0], parts.shape[2], parts.shape[1])


cdef ps_edges view_edges(object edges, uint64_t[::1] unclaimed) except *:
    """Borrow an `EdgePoints`, which must outlive the view."""
    cdef const uint64_t[::1] tiles = edges.tiles
    cdef const uint32_t[::1] ranks = edges.ranks
    cdef const signed char[:, ::1] points = edges.points
    return ps_edges(&tiles[0], &ranks[0], <const ps_edge_point *>&points[0, 0], &unclaimed[0],
                    edges.width, edges.height, edges.pixel)


def split_colours(const float[:, :, ::1] rgb, const float[::1] luma, float chroma_weight):
    """Brightness and two planes of colour, as (3, h, w)."""
    planes = np.empty((3, rgb.shape[0], rgb.shape[1]), np.float32)
    cdef float[:, :, ::1] out = planes
    with nogil:
        ps_split_colours(target(), &rgb[0, 0, 0], rgb.shape[0] * rgb.shape[1], &luma[0],
                         chroma_weight, &out[0, 0, 0])
    return planes


def halve(const float[:, ::1] plane):
    halved = np.empty((plane.shape[0] // 2, plane.shape[1] // 2), np.float32)
    cdef float[:, ::1] out = halved
    with nogil:
        ps_halve(target(), &plane[0, 0], plane.shape[1], plane.shape[0], &out[0, 0])
    return halved


def blur(const float[:, ::1] plane):
    blurred = np.empty((plane.shape[0], plane.shape[1]), np.float32)
    cdef float[:, ::1] out = blurred
    cdef float[::1] row = np.empty(plane.shape[1] + 4, np.float32)
    with nogil:
        ps_blur(target(), &plane[0, 0], plane.shape[1], plane.shape[0], &row[0], &out[0, 0])
    return blurred


def gradient(list planes):
    """The x part, y part and norm of the steepest of up to three equal planes, as (3, h, w)."""
    parts = np.empty((3, *planes[0].shape), np.float32)
    cdef ps_gradient view = view_gradient(parts)
    cdef const float *starts[3]
    cdef const float[:, ::1] plane
    cdef int count = 0
    for plane in planes[:3]:
        starts[count] = &plane[0, 0]
        count += 1
    with nogil:
        ps_steepest_gradient(target(), starts, count, view)
    return parts


def ridges(curves, height, width):
    """A gradient whose edge points lie on the curves."""
    parts = np.zeros((3, height, width), np.float32)
    cdef ps_gradient view = view_gradient(parts)
    cdef ps_curves lines = view_curves(curves)
    with nogil:
        status = ps_draw_ridges(&lines, view, interrupted)
    check(status)
    return parts


def distances(curves, height, width):
    """From each pixel to the curves, up to the reach of their ridges."""
    plane = ridges(curves, height, width)[2]
    cdef float[::1] values = plane.reshape(-1)
    cdef Py_ssize_t at
    with nogil:
        for at in range(values.shape[0]):
            values[at] = ps_ridge_distance(values[at])
    return plane


def edge_points(parts, float least):
    """The tiles, ranks and points of a gradient's peaks."""
    cdef ps_gradient view = view_gradient(parts)
    count = ps_tiles_across(view.width) * ps_tiles_across(view.height)
    tiles, ranks = np.empty(count, np.uint64), np.empty(count, np.uint32)
    cdef uint64_t[::1] tile_view = tiles
    cdef uint32_t[::1] rank_view = ranks
    cdef ps_edge_point_list found = ps_edge_point_list(NULL, 0, 0)
    try:
        with nogil:
            status = ps_find_edge_points(
                target(), view, least, &tile_view[0], &rank_view[0], &found)
        check(status)
        points = adopt(&found.items, found.count * sizeof(ps_edge_point), np.int8)
    finally:
        free(found.items)
    return tiles, ranks, points.reshape(-1, 4)


def are_sound(edges):
    """Whether the values agree, in an `EdgePoints` whose arrays have the right shapes."""
    cdef ps_edges view = view_edges(edges, np.empty(1, np.uint64))
    return ps_edges_are_sound(&view, len(edges.points))


def landmarks(edges):
    """Rows of x, y, normal, straight length and strength; and the grids' cells."""
    unclaimed = edges.tiles.copy()
    cdef ps_edges view = view_edges(edges, unclaimed)
    cells = np.empty(ps_grid_start(view.width, view.height, PS_GRIDS), np.int32)
    cdef int32_t[::1] cell_view = cells
    cdef int salient = edges.salient
    cdef ps_landmark_list found = ps_landmark_list(NULL, 0, 0)
    try:
        with nogil:
            status = ps_find_landmarks(&view, salient, &cell_view[0], &found)
        check(status)
        points = adopt(&found.items, found.count * sizeof(ps_landmark), np.float32)
    finally:
        free(found.items)
    return points.reshape(-1, sizeof(ps_landmark) // sizeof(float)), cells

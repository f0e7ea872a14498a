# distutils: sources = csrc/matching/search/arrange.c csrc/matching/search/counts.simd.c csrc/matching/search/features.simd.c csrc/matching/search/neighbours.simd.c
"""Code search within one set of codes. The trees check their arrays' shapes before calling."""

import numpy as np

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t
from libc.stdlib cimport free

from pyshape._native.core cimport (
    adopt, check, interrupted, ps_cancelled, ps_status, ps_target, target
)


cdef extern from "matching/search/features.h" nogil:
    enum: PS_CODE_POINTS, PS_PIECES, PS_PIECE_STEPS, PS_ENDS, PS_SIGNATURE, PS_PIECE_KEY, PS_GRID
    ctypedef struct ps_code_points:
        const void *coordinates
        bint on_grid
        int64_t count
    ctypedef struct ps_signature_scale:
        float x, y, radius, step
    ctypedef struct ps_key_scale:
        float step, origin_x, origin_y

cdef extern from "matching/search/arrange.h" nogil:
    ctypedef struct ps_byte_rows:
        const uint8_t *bytes
        int32_t count, width
    ps_status ps_find_originals(ps_byte_rows, int32_t *, ps_cancelled)
    bint ps_pack_on_grid(const void *, int64_t, int16_t *)
    void ps_rows_in_lanes(ps_byte_rows, const int32_t *, int32_t, uint8_t *)
    ps_status ps_order_in_leaves(ps_byte_rows, int32_t, int32_t *, uint8_t *, ps_cancelled)

cdef extern from "matching/search/neighbours.h" nogil:
    enum: PS_CODE_FAN
    ctypedef struct ps_code_tree:
        ps_code_points codes
        const int32_t *starts
        const int32_t *ids
        int64_t id_count
        ps_signature_scale scale
        const void *signatures
        const void *leaves
        const void *groups
    ctypedef struct ps_code_queries:
        const void *features
        const void *signatures
        int64_t count
    ctypedef struct ps_code_neighbour_list:
        void *items
        size_t count, capacity

cdef extern from "matching/search/counts.h" nogil:
    enum: PS_PIECE_LEAF, PS_PIECE_FAN
    ctypedef enum ps_shortcuts:
        pass
    ctypedef struct ps_piece_tree:
        ps_code_points codes
        int piece
        const int32_t *rows
        int64_t count
        const void *leaves
        const void *groups
    ctypedef struct ps_count_queries:
        const void *features
        const int64_t *offsets
        const float *radii
        int64_t count

cdef extern from * nogil:
    """
    #define features_on(...) PS_CALL(ps_code_features, __VA_ARGS__)
    #define distances_on(...) PS_CALL(ps_feature_distances, __VA_ARGS__)
    #define signatures_on(...) PS_CALL(ps_code_signatures, __VA_ARGS__)
    #define keys_on(...) PS_CALL(ps_piece_keys, __VA_ARGS__)
    #define nearest_on(...) PS_CALL(ps_nearest_codes, __VA_ARGS__)
    #define count_ends_on(...) PS_CALL(ps_count_ends, __VA_ARGS__)
    #define count_pieces_on(...) PS_CALL(ps_count_pieces, __VA_ARGS__)
    #define bound_leaves_on(...) PS_CALL(ps_bound_leaves, __VA_ARGS__)
    """
    void bound_leaves_on(ps_target, const ps_piece_tree *, void *)
    void features_on(ps_target, ps_code_points, void *)
    void distances_on(ps_target, const void *, ps_code_points, void *)
    void signatures_on(ps_target, ps_code_points, ps_signature_scale, void *)
    void keys_on(ps_target, ps_code_points, int, ps_key_scale, void *)
    ps_status nearest_on(ps_target, const ps_code_tree *, ps_code_queries, const float *, int64_t,
                         bint, ps_code_neighbour_list *, ps_cancelled)
    ps_status count_ends_on(ps_target, const ps_code_tree *, ps_code_queries, const int64_t *,
                            const float *, int32_t *, ps_cancelled)
    ps_status count_pieces_on(ps_target, const ps_piece_tree *, ps_count_queries, ps_shortcuts,
                              int32_t *, ps_cancelled)


GRID, SIGNATURE, CODE_FAN = PS_GRID, PS_SIGNATURE, PS_CODE_FAN
PIECE_KEY, PIECE_LEAF, PIECE_FAN = PS_PIECE_KEY, PS_PIECE_LEAF, PS_PIECE_FAN
NEIGHBOUR = np.dtype([("query", "i4"), ("id", "i4"), ("copies", "i4"), ("distance", "f4")])


cdef void *address(array) except? NULL:
    """Where a C-contiguous array starts. The array must outlive the pointer."""
    cdef const uint8_t[::1] contents = np.frombuffer(array, np.uint8)
    return <void *>&contents[0]


cdef ps_code_points view_points(points) except *:
    return ps_code_points(address(points), points.dtype == np.int16, len(points))


cdef ps_signature_scale view_scale(scale) except *:
    return (<ps_signature_scale *>address(scale))[0]


cdef ps_code_tree view_code_tree(tree) except *:
    cdef ps_code_tree view
    view.codes, view.scale = view_points(tree.points), view_scale(tree.scale)
    view.starts, view.ids = <int32_t *>address(tree.starts), <int32_t *>address(tree.ids)
    view.id_count, view.signatures = len(tree.ids), address(tree.signatures)
    view.leaves, view.groups = address(tree.leaves), address(tree.groups)
    return view


def features(points):
    result = np.empty((len(points), PS_PIECES * (PS_PIECE_STEPS + 1) + PS_ENDS, 2), np.float32)
    cdef ps_code_points codes = view_points(points)
    cdef void *out = address(result)
    with nogil:
        features_on(target(), codes, out)
    return result


def distances(const float[:, ::1] query_features, points):
    result = np.empty((len(points), PS_PIECES + 1), np.float32)
    cdef ps_code_points codes = view_points(points)
    cdef void *out = address(result)
    with nogil:
        distances_on(target(), <const void *>&query_features[0, 0], codes, out)
    return result


def signatures(points, scale):
    result = np.empty((len(points), PS_SIGNATURE), np.uint8)
    cdef ps_code_points codes = view_points(points)
    cdef ps_signature_scale c_scale = view_scale(scale)
    cdef void *out = address(result)
    with nogil:
        signatures_on(target(), codes, c_scale, out)
    return result


def piece_keys(points, int piece, float step, float origin_x, float origin_y):
    result = np.empty((len(points), PS_PIECE_KEY), np.uint8)
    cdef ps_code_points codes = view_points(points)
    cdef void *out = address(result)
    with nogil:
        keys_on(target(), codes, piece, ps_key_scale(step, origin_x, origin_y), out)
    return result


def find_originals(points):
    result = np.empty(len(points), np.int32)
    cdef ps_byte_rows rows = ps_byte_rows(<uint8_t *>address(points), len(points), points[0].nbytes)
    cdef int32_t[::1] out = result
    cdef ps_status status
    with nogil:
        status = ps_find_originals(rows, &out[0], interrupted)
    check(status)
    return result


def pack_on_grid(const float[:, :, ::1] points):
    """The points as int16, or None if they do not lie on the grid."""
    result = np.empty((points.shape[0], PS_CODE_POINTS, 2), np.int16)
    cdef int16_t *out = <int16_t *>address(result)
    cdef bint packed
    with nogil:
        packed = ps_pack_on_grid(<const void *>&points[0, 0, 0], points.shape[0], out)
    return result if packed else None


def rows_in_lanes(const uint8_t[:, ::1] keys, const int32_t[::1] order):
    """`keys[order]` as (blocks, width, CODE_FAN)."""
    result = np.empty((-(-len(keys) // CODE_FAN), keys.shape[1], CODE_FAN), np.uint8)
    cdef ps_byte_rows rows = ps_byte_rows(&keys[0, 0], keys.shape[0], keys.shape[1])
    cdef uint8_t *out = <uint8_t *>address(result)
    with nogil:
        ps_rows_in_lanes(rows, &order[0], PS_CODE_FAN, out)
    return result


def order_in_leaves(const uint8_t[:, ::1] keys, int leaf_size):
    """The order of the rows, and the (leaves, 2, width) least and greatest keys of each leaf."""
    order = np.empty(keys.shape[0], np.int32)
    boxes = np.empty(((keys.shape[0] + leaf_size - 1) // leaf_size, 2, keys.shape[1]), np.uint8)
    cdef ps_byte_rows rows = ps_byte_rows(&keys[0, 0], keys.shape[0], keys.shape[1])
    cdef int32_t *c_order = <int32_t *>address(order)
    cdef uint8_t *c_boxes = <uint8_t *>address(boxes)
    cdef ps_status status
    with nogil:
        status = ps_order_in_leaves(rows, leaf_size, c_order, c_boxes, interrupted)
    check(status)
    return order, boxes


def bound_leaves(points, int piece, const int32_t[::1] rows):
    """The (leaves, 2, 16) least and greatest coordinates of one piece of `points[rows]`."""
    result = np.empty(((len(rows) - 1) // PS_PIECE_LEAF + 1, 2, PS_PIECE_KEY), np.float32)
    cdef ps_piece_tree tree = ps_piece_tree(
        view_points(points), piece, &rows[0], rows.shape[0], NULL, NULL
    )
    cdef void *out = address(result)
    with nogil:
        bound_leaves_on(target(), &tree, out)
    return result


def nearest(tree, points, const float[::1] radii, int64_t k, bint ends_only):
    """A NEIGHBOUR for each code found, by query, then distance, then id."""
    described = features(points), signatures(points, tree.scale)
    cdef ps_code_queries queries = ps_code_queries(
        address(described[0]), address(described[1]), len(points)
    )
    cdef ps_code_tree c_tree = view_code_tree(tree)
    cdef ps_code_neighbour_list found = ps_code_neighbour_list(NULL, 0, 0)
    cdef ps_status status
    try:
        with nogil:
            status = nearest_on(target(), &c_tree, queries, &radii[0], k, ends_only, &found,
                                interrupted)
        check(status)
        return adopt(&found.items, found.count * NEIGHBOUR.itemsize, NEIGHBOUR)
    finally:
        free(found.items)


def count_ends(tree, points, const int64_t[::1] offsets, const float[::1] radii,
               int32_t[::1] counts):
    described = features(points), signatures(points, tree.scale)
    cdef ps_code_queries queries = ps_code_queries(
        address(described[0]), address(described[1]), len(points)
    )
    cdef ps_code_tree c_tree = view_code_tree(tree)
    cdef ps_status status
    with nogil:
        status = count_ends_on(target(), &c_tree, queries, &offsets[0], &radii[0], &counts[0],
                               interrupted)
    check(status)


def count_pieces(trees, int piece, points, const float[:, :, ::1] query_features,
                 const int64_t[::1] offsets, const float[::1] radii, int effort,
                 int32_t[::1] counts):
    cdef ps_piece_tree tree = ps_piece_tree(
        view_points(points), piece, <int32_t *>address(trees.rows[piece]), trees.rows.shape[1],
        address(trees.leaves[piece]), address(trees.groups[piece]),
    )
    cdef ps_count_queries queries = ps_count_queries(
        <const void *>&query_features[0, 0, 0], &offsets[0], &radii[0], query_features.shape[0]
    )
    cdef ps_status status
    with nogil:
        status = count_pieces_on(target(), &tree, queries, <ps_shortcuts>effort, &counts[0],
                                 interrupted)
    check(status)

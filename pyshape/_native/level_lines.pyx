# distutils: sources = csrc/matching/lines/level_grid.c csrc/matching/lines/tracing.c csrc/matching/lines/level_lines.c csrc/matching/lines/line_tree.c csrc/matching/lines/contrast.c csrc/matching/lines/boundaries.c
"""Level lines, their tree and the meaningful boundaries among them."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.stdlib cimport free
from libc.string cimport memset

from pyshape._native.core cimport (
    CurveList, adopt, any_list, check, interrupted, ps_cancelled, ps_curve_list, ps_point, ps_status
)


cdef extern from "matching/lines/level_lines.h" nogil:
    enum: PS_MAX_LEVELS, PS_CLOSED_LINE
    ctypedef enum ps_grey_type:
        PS_GREY_U8, PS_GREY_F32, PS_GREY_F64
    ctypedef struct ps_grey_image:
        const void *pixels
        ps_grey_type type
        int32_t width, height
    ctypedef struct ps_level_grid:
        int32_t level_count
        uint16_t *ranks
    ctypedef struct ps_line_store:
        ps_point *points
        uint8_t *marks
        int64_t *next_point
    ps_status ps_rank_pixels(ps_level_grid *, ps_grey_image, const double *, size_t, ps_cancelled)
    ps_status ps_count_crossings(const ps_level_grid *, int64_t *)
    ps_status ps_store_level_lines(const ps_level_grid *, int32_t, int32_t, ps_line_store)

cdef extern from "matching/lines/line_tree.h" nogil:
    ctypedef struct ps_seed:
        int32_t level
    ctypedef struct ps_tree_node:
        ps_seed seed
        int32_t parent
        bint bright
    ctypedef struct ps_line_tree:
        any_list nodes
    ps_status ps_nest_all_lines(ps_line_tree *, const ps_level_grid *)
    void ps_free_tree(ps_line_tree *)

cdef extern from "matching/lines/boundaries.h" nogil:
    ctypedef struct ps_boundary_settings:
        double low, high, log10_eps
        bint maximal
        double max_overlap
    ctypedef struct ps_boundary_facts:
        any_list log10_nfas, levels
    ps_status ps_meaningful_boundaries(
        const ps_level_grid *, ps_boundary_settings, ps_curve_list *, ps_boundary_facts *
    )


MAX_LEVELS = PS_MAX_LEVELS
CLOSED_LINE = PS_CLOSED_LINE


cdef ps_grey_image view_grey(object pixels) except *:
    """Borrow contiguous (h, w) uint8, float32 or float64 pixels, which must outlive the view."""
    cdef const uint8_t[:, ::1] raw = pixels.view(np.uint8)
    kinds = {"B": PS_GREY_U8, "f": PS_GREY_F32, "d": PS_GREY_F64}
    return ps_grey_image(&raw[0, 0], kinds[pixels.dtype.char], pixels.shape[1], pixels.shape[0])


cdef class LevelGrid:
    """An image ranked among rising levels."""

    cdef ps_level_grid c
    cdef object borrowed

    def __cinit__(self, pixels, const double[::1] levels):
        cdef ps_grey_image image = view_grey(pixels)
        cdef ps_status status
        self.borrowed = pixels, levels
        with nogil:
            status = ps_rank_pixels(&self.c, image, &levels[0], levels.shape[0], interrupted)
        check(status)

    def __dealloc__(self):
        free(self.c.ranks)

    def point_counts(self):
        counts = np.zeros(self.c.level_count, np.int64)
        cdef int64_t[::1] view = counts
        cdef ps_status status
        with nogil:
            status = ps_count_crossings(&self.c, &view[0])
        check(status)
        return counts

    def store_lines(self, int first, int last, double[:, ::1] points, uint8_t[::1] marks,
                    int64_t[::1] places):
        cdef ps_line_store store = ps_line_store(<ps_point *>&points[0, 0], &marks[0], &places[0])
        cdef ps_status status
        with nogil:
            status = ps_store_level_lines(&self.c, first, last, store)
        check(status)

    def nest_lines(self):
        """Each line's level index, parent and polarity, in the order of tracing."""
        cdef ps_line_tree tree
        cdef ps_status status
        memset(&tree, 0, sizeof(tree))
        try:
            with nogil:
                status = ps_nest_all_lines(&tree, &self.c)
            check(status)
            return node_columns(<const ps_tree_node *>tree.nodes.items, tree.nodes.count)
        finally:
            ps_free_tree(&tree)

    def boundaries(self, double low, double high, double log10_eps, bint maximal, double overlap):
        """The arrays of the curves, then each one's log10 NFA and level index."""
        cdef ps_boundary_settings settings = ps_boundary_settings(
            low, high, log10_eps, maximal, overlap
        )
        cdef CurveList curves = CurveList()
        cdef ps_boundary_facts facts
        cdef ps_status status
        memset(&facts, 0, sizeof(facts))
        try:
            with nogil:
                status = ps_meaningful_boundaries(&self.c, settings, &curves.c, &facts)
            check(status)
            return (
                curves.arrays(),
                adopt(&facts.log10_nfas.items, facts.log10_nfas.count * sizeof(double), np.float64),
                adopt(&facts.levels.items, facts.levels.count * sizeof(int32_t), np.int32),
            )
        finally:
            free(facts.log10_nfas.items)
            free(facts.levels.items)


cdef tuple node_columns(const ps_tree_node *nodes, size_t count):
    columns = np.empty(count, np.uint16), np.empty(count, np.int32), np.empty(count, np.bool_)
    cdef uint16_t[::1] level = columns[0]
    cdef int32_t[::1] parent = columns[1]
    cdef uint8_t[::1] bright = columns[2].view(np.uint8)
    cdef size_t i
    with nogil:
        for i in range(count):
            level[i], parent[i], bright[i] = nodes[i].seed.level, nodes[i].parent, nodes[i].bright
    return columns

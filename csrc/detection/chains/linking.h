/* From an edge map to maximal chains of edge pixels. */
#ifndef PS_LINKING_H
#define PS_LINKING_H

#include "base/curves.h"

typedef struct {
    int32_t x, y;
} ps_pixel;

/* As a ps_curve_list, in half the memory. */
typedef struct {
    PS_LIST(ps_pixel) pixels;
    PS_LIST(int64_t) ends;
    PS_LIST(uint8_t) closed;
} ps_edge_pieces;

/* Appends to `pieces` the unbranched runs of the thinned non-zero pixels of `strengths`. */
ps_status ps_trace_edges(const uint8_t *strengths, int64_t height, int64_t width,
                         ps_edge_pieces *pieces, ps_cancelled cancelled);

/* Appends to `chains` those pieces, joined end to end by good continuation. */
ps_status ps_link_edges(const uint8_t *strengths, int64_t height, int64_t width,
                        ps_curve_list *chains, ps_cancelled cancelled);

#endif

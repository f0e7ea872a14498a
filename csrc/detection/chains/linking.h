/* From an edge map to maximal chains of edge pixels. */
#ifndef PS_LINKING_H
#define PS_LINKING_H

#include "base/curves.h"

/* Appends to `pieces` the unbranched runs of the thinned non-zero pixels of `strengths`. */
ps_status ps_trace_edges(const uint8_t *strengths, int64_t height, int64_t width,
                         ps_curve_list *pieces, ps_cancelled cancelled);

/* Appends to `chains` those pieces, joined end to end by good continuation. */
ps_status ps_join_pieces(const ps_curve_list *pieces, int64_t height, int64_t width,
                         ps_curve_list *chains, ps_cancelled cancelled);

#endif

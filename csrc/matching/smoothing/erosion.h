/* One affine erosion of a polygonal curve (Moisan, 1998): split it into convex arcs at its
 * inflections, and replace each arc by the midpoints of the chords that cut off a given area. */
#ifndef PS_EROSION_H
#define PS_EROSION_H

#include "base/curves.h"
#include "base/pacer.h"

typedef struct {
    double area;    /* what each chord cuts off */
    double spacing; /* the longest step along the result, as a share of a chord's affine length */
    ps_pacer *pacer;
} ps_erosion;

/* The first vertex from p[1] on that turns the other way than the one before it; `count` if the
 * closed curve has none. It needs three or more vertices. */
size_t ps_first_inflection(const ps_point *p, size_t count);

/* Replaces `eroded`. `curve` has been thinned to three or more vertices, and is overwritten. */
ps_status ps_erode(ps_point_list *curve, bool closed, ps_erosion erosion, ps_point_list *eroded);

#endif

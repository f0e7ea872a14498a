/* One affine erosion of a polygonal curve (Moisan, 1998). */
#ifndef PS_EROSION_H
#define PS_EROSION_H

#include "base/curves.h"

typedef struct {
    double area;     /* what each chord cuts off */
    double sliver;   /* the most area that an edge of the result may cut off the exact erosion */
    double rounding; /* how far a coordinate may be from its exact value */
} ps_erosion;

/* Drops the vertices at which the curve does not turn: repeats, collinear points and spikes. */
void ps_drop_straight_vertices(ps_point_list *curve, bool closed, double rounding);

/* Replaces `eroded`. `curve` turns at each of its three or more vertices, and is overwritten. */
ps_status ps_erode(ps_point_list *curve, bool closed, ps_erosion erosion, ps_point_list *eroded);

#endif

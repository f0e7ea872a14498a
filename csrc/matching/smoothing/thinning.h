/* Dropping the vertices of a curve that matter little. Only areas decide, so that the choice
 * commutes with affine maps. Open curves keep their ends, and no inflection is ever added. */
#ifndef PS_THINNING_H
#define PS_THINNING_H

#include "base/curves.h"

/* Twice the area of a triangle; positive if a, b, c turn from +x toward +y. */
static inline double ps_turn(ps_point a, ps_point b, ps_point c)
{
    return ps_cross(ps_minus(b, a), ps_minus(c, b));
}

/* Replaces `thinned` by vertices of `curve` whose edges each cut off at most `sliver` of area, or
 * what moving the vertices by `rounding` would. Repeats, collinear points and spikes all go. */
ps_status ps_thin(const ps_point_list *curve, bool closed, double sliver, double rounding,
                  ps_point_list *thinned);

/* Drops each vertex beside an inflection whose triangle is below `area` and below both of its
 * neighbours'. Such a dent would vanish early in an erosion, yet pin the curve for all of it. */
void ps_drop_dents(ps_point_list *curve, bool closed, double area);

#endif

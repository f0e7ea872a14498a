/* Squared distances from the points of one non-empty set to their nearest in another. */
#ifndef PS_DIRECTED_H
#define PS_DIRECTED_H

#include "base/pacer.h"
#include "base/target.h"
#include "kernels/point_tree.h"

/* The largest squared distance so far, and the lowest index that attains it. Start from
 * {-1, INT32_MAX}, or with an index of -1 if any will do, which saves settling ties. */
typedef struct {
    double square;
    int32_t index;
} ps_farthest;

/* Both may sort the trees. */
PS_DECLARE_TARGETED(ps_status, ps_raise_farthest,
                    (ps_point_tree *from, ps_point_tree *to, ps_pacer *pacer,
                     ps_farthest *farthest));
PS_DECLARE_TARGETED(ps_status, ps_nearest_squares,
                    (ps_point_tree *from, ps_point_tree *to, ps_pacer *pacer, double *squares));

#endif

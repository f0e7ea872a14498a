/* Hausdorff distances between sets of finite points.
 *
 * The directed distance from A to B is the largest, a percentile or the mean of the distances from
 * each point of A to its nearest in B. It is 0 if A is empty, and otherwise infinite if B is. The
 * symmetric distance is the larger of the two directed ones. */
#ifndef PS_HAUSDORFF_H
#define PS_HAUSDORFF_H

#include "base/curves.h"
#include "base/target.h"

typedef struct {
    bool directed, mean;
    double percentile; /* 100 for the largest */
    ps_target target;
    ps_cancelled cancelled;
} ps_hausdorff_form;

/* If `witness` is not NULL, the form is the largest distance, and it receives the indices in `a`
 * and `b` that attain it, or -1 if a set is empty. Ties go to the direction from `a`, then to the
 * lowest indices. */
ps_status ps_hausdorff(const ps_point *a, int64_t a_count, const ps_point *b, int64_t b_count,
                       ps_hausdorff_form form, double *distance, int64_t *witness);

/* Fills a.count rows of b.count distances, `stride` apart. */
ps_status ps_hausdorff_matrix(ps_curves a, ps_curves b, ps_hausdorff_form form, int64_t stride,
                              double *distances);

#endif

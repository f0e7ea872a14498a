/* Shape contexts (Belongie, Malik and Puzicha): log-polar histograms of the points of a set, as
 * seen from reference points. */
#ifndef PS_SHAPE_CONTEXT_H
#define PS_SHAPE_CONTEXT_H

#include "base/curves.h"
#include "base/target.h"

/* Rings end at radii in geometric progression from `inner` to `outer`, in units of `scale`. */
typedef struct {
    int rings, sectors;
    double inner, outer;
    double scale; /* 0 for each set's mean distance between points */
    bool bilinear;
} ps_binning;

/* Fills a row of rings * sectors counts for each point of `references`, whose set i belongs to
 * set i of `sets`. If `references` is NULL, each set's centroid is its one reference. `angles`
 * gives the direction of each row's first sector; NULL means +x. */
PS_DECLARE_TARGETED(ps_status, ps_shape_contexts,
                    (ps_curves sets, const ps_curves *references, const double *angles,
                     ps_binning binning, ps_cancelled cancelled, float *counts));

/* costs[i * stride + j] = sum of (a_i - b_j)^2 / (a_i + b_j) / 2, for rows of values in [0, 1]. */
PS_DECLARE_TARGETED(ps_status, ps_chi2_costs,
                    (const float *a, int64_t a_count, const float *b, int64_t b_count,
                     int64_t width, int64_t stride, float *costs));

#endif

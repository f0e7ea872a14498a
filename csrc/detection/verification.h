/* Comparing a class model with the fragments inside hypothesised boxes. */
#ifndef PS_VERIFICATION_H
#define PS_VERIFICATION_H

#include <stdint.h>

#include "base/target.h"
#include "detection/box.h"

/* Whatever is laid out one item per lane is padded to a multiple of this, on every target. */
enum { PS_PANEL = 16 };

/* distances[i][j] = 2 - 2 rows[i] . item j, the squared distance between unit vectors, for items
 * stored as panels[j / 16][dimension][j % 16]. */
PS_DECLARE_TARGETED(void, ps_squared_distances,
                    (const float *rows, int64_t row_count, const float *panels, int64_t panel_count,
                     int64_t dimensions, float *distances));

typedef struct {
    const float *distances;  /* [image fragment][model fragment], squared, without position */
    const float *positions;  /* [3][model fragment]: centroid in its box; log of relative size */
    const float *places;     /* [image fragment][3]: centroid in pixels; log of size in pixels */
    const float *penalties;  /* [image fragment]: added to each of its distances */
    const ps_box *extents;   /* [image fragment] */
    int64_t image_count, model_count; /* model_count is a multiple of PS_PANEL */
    float margin;            /* how far a fragment may leave a box, as a share of the box's side */
    float position_weight, size_weight;
    float unmatched;         /* the most that a model fragment can cost */
} ps_comparison;

/* For each model fragment, the nearest position-enhanced fragment inside `box` (or -1), and the
 * squared distance to it. `log_size` is the log of the root of the box's area. */
PS_DECLARE_TARGETED(void, ps_match_in_box,
                    (const ps_comparison *comparison, ps_box box, float log_size, float *costs,
                     int32_t *matches));

#endif

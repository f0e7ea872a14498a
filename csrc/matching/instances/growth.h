/* From a match between two codes to a tested pose of the whole query. */
#ifndef PS_GROWTH_H
#define PS_GROWTH_H

#include "matching/instances/hypothesis.h"

/* Two matched codes' frames, as in ps_code. */
typedef struct {
    float query[2][3], scene[2][3];
} ps_code_pair;

/* Grows each seed outward, then from coarse levels to fine. One that the scene contradicts on the
 * way, or that repeats what several before it found, keeps a log10_chance of 0. */
ps_status ps_grow_seeds(const ps_pair *pair, const ps_code_pair *seeds, int64_t count,
                        ps_hypothesis *hypotheses, ps_cancelled cancelled);

#endif

/* From a match between two codes to a tested pose of the whole query. */
#ifndef PS_GROWTH_H
#define PS_GROWTH_H

#include "matching/instances/evidence.h"

/* Two matched codes' frames, as in ps_code. */
typedef struct {
    float query[2][3], scene[2][3];
} ps_code_pair;

typedef struct {
    ps_pose pose;
    ps_evidence evidence;
    int16_t octave;        /* of the view that gave the evidence */
    int16_t finest_octave; /* of the finest view that is sharp in both images */
    int32_t freedom;       /* the parameters fitted */
} ps_hypothesis;

/* Grows each seed outward, then from coarse levels to fine. One that the scene contradicts on the
 * way, or that repeats what several before it found, keeps a log10_chance of 0. */
ps_status ps_grow_seeds(const ps_pair *pair, const ps_code_pair *seeds, int64_t count,
                        ps_hypothesis *hypotheses, ps_cancelled cancelled);

/* Fits a grown pose within a model as precisely as the edges allow, given their `noise` in the
 * pixels of its view. `round` describes the result. */
ps_status ps_refine(const ps_pair *pair, ps_hypothesis *hypothesis, ps_model model, double noise,
                    ps_round *round);

/* Tests the hypothesis again, on the edges that are still unclaimed. */
ps_status ps_retest(const ps_pair *pair, ps_hypothesis *hypothesis);

/* Takes the edges that the hypothesis explains out of all later tests. */
ps_status ps_claim(const ps_pair *pair, const ps_hypothesis *hypothesis);

#endif

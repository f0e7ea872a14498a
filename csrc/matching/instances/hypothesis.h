/* A pose with its evidence, and what becomes of one that has grown over the whole query. */
#ifndef PS_HYPOTHESIS_H
#define PS_HYPOTHESIS_H

#include "matching/instances/evidence.h"
#include "matching/instances/fit.h"

typedef struct {
    ps_pose pose;
    ps_evidence evidence;
    int16_t octave;        /* of the view that gave the evidence */
    int16_t finest_octave; /* of the finest view that is sharp in both images */
    int32_t freedom;       /* the parameters fitted */
} ps_hypothesis;

/* Fits the pose within a model as precisely as the edges allow, given their `noise` in the pixels
 * of its view, and tests it again. `round` describes the fit. */
ps_status ps_refine(const ps_pair *pair, ps_hypothesis *hypothesis, ps_model model, double noise,
                    ps_round *round);

/* Tests the hypothesis again, on the edges that are still unclaimed. */
ps_status ps_retest(const ps_pair *pair, ps_hypothesis *hypothesis);

/* Takes the edges that the hypothesis explains, on every level, out of all later tests. */
ps_status ps_claim(const ps_pair *pair, const ps_hypothesis *hypothesis);

#endif

/* The a contrario test of a pose. docs/verification.md derives it. */
#ifndef PS_EVIDENCE_H
#define PS_EVIDENCE_H

#include "matching/instances/pose.h"

typedef struct {
    double log10_chance; /* of so many hits by accident, over all tolerances and polarities */
    double seen;         /* the share of the placed outline that meets an edge */
    double points;       /* the independent points that the outline is worth */
} ps_evidence;

/* Tests a pose whose `freedom` parameters were fitted to the scene. */
ps_status ps_weigh_evidence(ps_view view, const ps_pose *pose, int freedom, ps_sample *sample,
                            ps_evidence *evidence);

#endif

/* One round of fitting a pose to the scene's edges, with what is known of it so far. */
#ifndef PS_FIT_H
#define PS_FIT_H

#include "matching/instances/model.h"

typedef struct {
    double probed;   /* the landmarks that were certain enough to look for */
    double inliers;  /* of those, the ones that met an edge; 0 if the round failed */
    double variance; /* of the inliers about the new pose */
    double misfit;   /* the squared distances to the nearest edges, each at most (3 noise)^2 */
} ps_round;

enum { PS_MOST_CONTACTS = 4 };

/* A landmark that met edges. */
typedef struct {
    float slope[PS_PARAMETERS]; /* of its position along its normal */
    float variance;             /* of that position */
    float weight, target;       /* of its equation: slope . step = target */
    int count;
    ps_contact contacts[PS_MOST_CONTACTS];
} ps_probed;

/* Room that rounds reuse. It starts zeroed. */
typedef struct {
    ps_sample sample;
    PS_LIST(ps_probed) probed;
} ps_workspace;

static inline void ps_free_workspace(ps_workspace *room)
{
    free(room->sample.points.items);
    free(room->probed.items);
}

/* Fits the pose to the edges near the workspace's sample. The round fails if the log likelihood
 * ratio of those edges, as the pose predicted them, is below `least_surprise` per landmark. */
PS_DECLARE_TARGETED(ps_status, ps_fit_round,
                    (ps_view view, ps_fit *fit, double least_surprise, ps_workspace *room,
                     ps_round *round));

#endif

/* One round of fitting a pose to the scene's edges, with what is known of it so far. */
#ifndef PS_FIT_H
#define PS_FIT_H

#include "matching/instances/pose.h"

/* Each is its number of degrees of freedom. */
typedef enum { PS_RIGID = 3, PS_SIMILARITY = 4, PS_AFFINE = 6, PS_PROJECTIVE = 8 } ps_model;

typedef struct {
    double at[PS_PARAMETERS][PS_PARAMETERS];
} ps_matrix;

typedef struct {
    ps_pose pose;
    ps_matrix information; /* the inverse covariance of the pose's parameters */
    ps_model model;
    double unit;           /* as in ps_pair */
    double noise;          /* of an edge's position, in the pixels of the scene's level */
    double same_polarity;  /* the share of edges that face the same way in query and scene */
} ps_fit;

typedef struct {
    double surprise; /* the log likelihood ratio of the edges, as the pose predicted them */
    double probed, inliers;
    double variance; /* of the inliers about the new pose */
    double misfit;   /* the squared distances to the nearest edges, each at most (3 noise)^2 */
} ps_round;

enum { PS_MOST_CONTACTS = 4 };

typedef struct {
    float slope[PS_PARAMETERS]; /* of the landmark's position along its normal */
    float variance;             /* of that position */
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

/* Adds the knowledge that the pose is right at a query point, give or take `deviation` pixels. */
void ps_trust_point(ps_fit *fit, ps_point point, double deviation);

/* Replaces the pose with the nearest of the fit's model. */
void ps_constrain(ps_fit *fit);

/* Fits the pose to the edges near the workspace's sample. */
ps_status ps_fit_round(ps_view view, ps_fit *fit, ps_workspace *room, ps_round *round);

#endif

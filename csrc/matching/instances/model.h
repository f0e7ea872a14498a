/* What is known of a pose, and the least-squares step that improves it within a model.
 *
 * Steps are taken about the image of the pose's centre, where the parameters are nearly
 * independent: h0 - h2 h6, h1 - h2 h7, h2, h3 - h5 h6, h4 - h5 h7, h5, h6 and h7. */
#ifndef PS_MODEL_H
#define PS_MODEL_H

#include "matching/instances/pose.h"

/* Each is its number of degrees of freedom. */
typedef enum { PS_RIGID = 3, PS_SIMILARITY = 4, PS_AFFINE = 6, PS_PROJECTIVE = 8 } ps_model;

typedef struct {
    double at[PS_PARAMETERS][PS_PARAMETERS];
} ps_matrix;

typedef struct {
    ps_pose pose;
    ps_matrix information; /* the inverse covariance of the parameters */
    ps_model model;
    double unit;           /* as in ps_pair */
    double noise;          /* of an edge's position, in the pixels of the scene's level */
    double same_polarity;  /* the share of edges that face the same way in query and scene */
} ps_fit;

/* How the image of the point (u, v) moves along a normal with each parameter. `away` is that
 * image's distance from the image of the centre, along the normal. */
static inline void ps_fill_slope(float *slope, ps_placed point, float away)
{
    float u = point.u * point.inverse_w, v = point.v * point.inverse_w;
    slope[0] = point.normal_x * u, slope[1] = point.normal_x * v, slope[2] = point.normal_x;
    slope[3] = point.normal_y * u, slope[4] = point.normal_y * v, slope[5] = point.normal_y;
    slope[6] = -away * u, slope[7] = -away * v;
}

/* Adds the knowledge that the pose is right, give or take `deviation` pixels, at the four query
 * points that lie two axes away from its centre, each way. */
void ps_trust_pose(ps_fit *fit, ps_point x_axis, ps_point y_axis, double deviation);

/* Rows whose sum, weighted by a slope, has that slope's variance as its squared norm. */
bool ps_covariance_root(const ps_fit *fit, float root[PS_PARAMETERS][PS_PARAMETERS]);

/* Turns the right side of the normal equations into their solution within the fit's model. */
bool ps_solve_step(const ps_fit *fit, const ps_matrix *information, double *step);

/* Moves the pose, then replaces it with the nearest of the fit's model. */
void ps_take_step(ps_fit *fit, const double *step);

#endif

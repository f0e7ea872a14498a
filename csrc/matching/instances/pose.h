/* A pose of the query in the scene, and the landmarks as it places them. */
#ifndef PS_POSE_H
#define PS_POSE_H

#include "matching/instances/landmarks.h"

enum { PS_PARAMETERS = 8, PS_MOST_LEVELS = 16 };

/* With (u, v) = (query point - centre) / radius and w = 1 + h6 u + h7 v, the scene point is
 * ((h0 u + h1 v + h2) / w, (h3 u + h4 v + h5) / w). The centre is a point that the scene shows. */
typedef struct {
    double h[PS_PARAMETERS];
    ps_point centre;
    double radius;
} ps_pose;

/* A query and a scene, each as a pyramid whose pixels double in size from level to level. */
typedef struct {
    ps_landmarks query[PS_MOST_LEVELS];
    ps_edges scene[PS_MOST_LEVELS];
    int query_levels, scene_levels;
    ps_point low, high; /* the corners of the query's landmarks */
    double unit;        /* the query's pixels for one of the scene's, under a rigid pose */
    ps_target target;
} ps_pair;

/* One level of each. */
typedef struct {
    const ps_landmarks *query;
    const ps_edges *scene;
} ps_view;

/* A landmark in the scene. Lengths are in the pixels of the view's levels. */
typedef struct {
    float x, y, normal_x, normal_y;
    float along, across; /* how the pose stretches its edge, and the space beside it */
    float straight;
    float u, v, inverse_w;
} ps_placed;

typedef struct {
    PS_LIST(ps_placed) points;
    double spacing; /* the cell of their grid */
} ps_sample;

/* Row 0 or 1 of the pose's derivative at its centre. */
static inline ps_point ps_derivative(const ps_pose *pose, int row)
{
    const double *h = pose->h, *own = h + 3 * row;
    return (ps_point){own[0] - own[2] * h[6], own[1] - own[2] * h[7]};
}

static inline double ps_determinant(const ps_pose *pose)
{
    return ps_cross(ps_derivative(pose, 0), ps_derivative(pose, 1));
}

/* Scene pixels per query pixel, at the centre. */
static inline double ps_zoom(const ps_pose *pose)
{
    return sqrt(fabs(ps_determinant(pose))) / pose->radius;
}

ps_point ps_project(const ps_pose *pose, ps_point point);

/* Whether the pose stretches its centre less than `tilt` times as much one way as the other. */
bool ps_tilts_less(const ps_pose *pose, double tilt);

/* False for a pose that no camera gives: squashed flat, or with the horizon across the centre. */
bool ps_is_plausible(const ps_pose *pose);

/* The levels that show the shape at about one size, `octave` steps above the finest such. */
ps_view ps_view_at(const ps_pair *pair, const ps_pose *pose, int octave);

/* Places the landmarks within `radius` of the pose's centre that fall in the scene, from the
 * coarsest grid that gives `wanted` of them. */
ps_status ps_place(ps_view view, const ps_pose *pose, double radius, size_t wanted,
                   ps_sample *sample);

#endif

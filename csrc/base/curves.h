/* Points, and ragged sets of curves as points plus offsets. A closed curve does not repeat its
 * first point. */
#ifndef PS_CURVES_H
#define PS_CURVES_H

#include <math.h>
#include <stdbool.h>

#include "base/list.h"
#include "base/numbers.h"

typedef struct {
    double x, y;
} ps_point;

typedef PS_LIST(ps_point) ps_point_list;

/* Borrowed curves: curve i is points[offsets[i]] up to points[offsets[i + 1]]. */
typedef struct {
    const ps_point *points;
    const int64_t *offsets;
    const uint8_t *closed;
    int64_t count;
} ps_curves;

/* Curves under construction: append to `points`, then call ps_end_curve. Starts zeroed. */
typedef struct {
    ps_point_list points;
    PS_LIST(int64_t) ends;
    PS_LIST(uint8_t) closed;
} ps_curve_list;

static inline ps_status ps_end_curve(ps_curve_list *curves, bool closed)
{
    PS_TRY(PS_APPEND(curves->ends, (int64_t)curves->points.count));
    return PS_APPEND(curves->closed, closed);
}

static inline ps_status ps_append_points(ps_point_list *list, const ps_point *points, size_t count)
{
    PS_TRY(PS_RESERVE(*list, count));
    for (size_t i = 0; i < count; i++) list->items[list->count++] = points[i];
    return PS_OK;
}

static inline ps_point ps_minus(ps_point a, ps_point b)
{
    return (ps_point){a.x - b.x, a.y - b.y};
}

static inline double ps_dot(ps_point a, ps_point b) { return a.x * b.x + a.y * b.y; }

static inline double ps_cross(ps_point a, ps_point b) { return a.x * b.y - a.y * b.x; }

static inline double ps_norm(ps_point a) { return sqrt(ps_dot(a, a)); }

/* The point a share t of the way from a to b. */
static inline ps_point ps_between(ps_point a, ps_point b, double t)
{
    return (ps_point){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
}

/* The lesser and the greater of each coordinate. */
static inline ps_point ps_lower(ps_point a, ps_point b)
{
    return (ps_point){ps_lesser(a.x, b.x), ps_lesser(a.y, b.y)};
}

static inline ps_point ps_higher(ps_point a, ps_point b)
{
    return (ps_point){ps_greater(a.x, b.x), ps_greater(a.y, b.y)};
}

typedef struct {
    ps_point low, high;
} ps_bounds;

/* Of at least one point. */
static inline ps_bounds ps_bounds_of(const ps_point *points, size_t count)
{
    ps_bounds bounds = {points[0], points[0]};
    for (size_t i = 1; i < count; i++)
        bounds = (ps_bounds){ps_lower(points[i], bounds.low), ps_higher(points[i], bounds.high)};
    return bounds;
}

/* One value per curve. An area is signed, and closes an open curve by its chord. */
double ps_curve_length(ps_curves curves, int64_t index);
void ps_curve_lengths(ps_curves curves, double *lengths);
void ps_curve_areas(ps_curves curves, double *areas);

/* Fills curve i of (points, offsets) with points evenly spaced along curve i, given its finite
 * length. The first point stays, as does an open curve's last. An empty curve must stay empty. */
void ps_resample_curves(ps_curves curves, const double *lengths, const int64_t *offsets,
                        ps_point *points);

/* Maps points by a 3 x 3 matrix, stored by rows. */
void ps_project_points(const ps_point *points, int64_t count, const double *matrix,
                       ps_point *images);

#endif

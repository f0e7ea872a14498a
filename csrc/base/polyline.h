/* One curve, walked by position: vertex i is at position i, and fractions lie between vertices.
 * On a closed curve positions wrap around, so a walk may run past either end. */
#ifndef PS_POLYLINE_H
#define PS_POLYLINE_H

#include "base/curves.h"

typedef struct {
    const ps_point *points;
    int64_t count;
    bool closed;
} ps_polyline;

static inline ps_point ps_times(ps_point vector, double factor)
{
    return (ps_point){vector.x * factor, vector.y * factor};
}

static inline ps_point ps_unit(ps_point vector) { return ps_times(vector, 1 / ps_norm(vector)); }

static inline ps_point ps_moved(ps_point from, ps_point vector, double factor)
{
    return (ps_point){from.x + vector.x * factor, from.y + vector.y * factor};
}

/* The vector turned a quarter from +x toward +y. */
static inline ps_point ps_across(ps_point vector) { return (ps_point){-vector.y, vector.x}; }

/* Where a parabola peaks, from -1/2 to 1/2, if it rises from -1 to 0 and falls from 0 to 1. */
static inline double ps_peak_shift(double rise, double fall)
{
    return (rise - fall) / (2 * (rise + fall));
}

static inline ps_polyline ps_polyline_of(const ps_curves *curves, int64_t index)
{
    int64_t first = curves->offsets[index];
    return (ps_polyline){curves->points + first, curves->offsets[index + 1] - first,
                         curves->closed[index]};
}

static inline int64_t ps_edge_count(ps_polyline path) { return path.count - !path.closed; }

static inline bool ps_has_vertex(ps_polyline path, int64_t i)
{
    return path.closed || (i >= 0 && i < path.count);
}

/* Past the ends of an open curve, this is the nearer end. */
static inline ps_point ps_vertex(ps_polyline path, int64_t i)
{
    if ((uint64_t)i < (uint64_t)path.count) return path.points[i];
    if (!path.closed) return path.points[i < 0 ? 0 : path.count - 1];
    while (i < 0) i += path.count;
    while (i >= path.count) i -= path.count;
    return path.points[i];
}

static inline ps_point ps_edge(ps_polyline path, int64_t i)
{
    return ps_minus(ps_vertex(path, i + 1), ps_vertex(path, i));
}

/* floor(), which baseline x86-64 has no instruction for. */
static inline int64_t ps_vertex_before(double position)
{
    int64_t i = (int64_t)position;
    return i - (position < (double)i);
}

static inline ps_point ps_point_at(ps_polyline path, double position)
{
    int64_t i = ps_vertex_before(position);
    return ps_between(ps_vertex(path, i), ps_vertex(path, i + 1), position - (double)i);
}

#endif

/* Lengths, areas, even resampling and transforms of polygonal curves. */
#include "base/curves.h"

#include <float.h>

#include "base/polyline.h"

static double segment_length(ps_polyline line, int64_t segment)
{
    ps_point step = ps_minus(ps_vertex(line, segment + 1), line.points[segment]);
    double square = ps_dot(step, step);
    /* hypot is slow, and needed only where the square left the range of a double. */
    return square >= DBL_MIN && square <= DBL_MAX ? sqrt(square) : hypot(step.x, step.y);
}

double ps_curve_length(ps_curves curves, int64_t index)
{
    ps_polyline line = ps_polyline_of(&curves, index);
    double length = 0;
    for (int64_t i = 0; i < ps_edge_count(line); i++) length += segment_length(line, i);
    return length;
}

void ps_curve_lengths(ps_curves curves, double *lengths)
{
    for (int64_t i = 0; i < curves.count; i++) lengths[i] = ps_curve_length(curves, i);
}

/* A fan of triangles from the first vertex, which keeps the digits of a curve far from (0, 0). */
void ps_curve_areas(ps_curves curves, double *areas)
{
    for (int64_t index = 0; index < curves.count; index++) {
        ps_polyline line = ps_polyline_of(&curves, index);
        double doubled = 0;
        for (int64_t i = 2; i < line.count; i++)
            doubled += ps_cross(ps_minus(line.points[i - 1], line.points[0]),
                                ps_minus(line.points[i], line.points[0]));
        areas[index] = doubled / 2;
    }
}

static void sample_at_steps(ps_polyline line, double step, int64_t count, ps_point *samples)
{
    int64_t segment = 0;
    double start = 0, length = segment_length(line, 0);
    for (int64_t i = 0; i < count; i++) {
        double position = (double)i * step;
        while (start + length < position && segment + 1 < ps_edge_count(line)) {
            start += length;
            length = segment_length(line, ++segment);
        }
        double share = position - start < length ? (position - start) / length : 1;
        samples[i] = ps_between(line.points[segment], ps_vertex(line, segment + 1), share);
    }
}

void ps_resample_curves(ps_curves curves, const double *lengths, const int64_t *offsets,
                        ps_point *points)
{
    for (int64_t index = 0; index < curves.count; index++) {
        ps_polyline line = ps_polyline_of(&curves, index);
        ps_point *samples = points + offsets[index];
        int64_t count = offsets[index + 1] - offsets[index];
        if (count < 2 || line.count < 2) {
            for (int64_t i = 0; i < count; i++) samples[i] = line.points[0];
            continue;
        }
        int64_t steps = count - !curves.closed[index];
        sample_at_steps(line, lengths[index] / (double)steps, steps, samples);
        if (!curves.closed[index]) samples[steps] = line.points[line.count - 1];
    }
}

void ps_project_points(const ps_point *points, int64_t count, const double *matrix,
                       ps_point *images)
{
    double m[9];
    memcpy(m, matrix, sizeof m);
    for (int64_t i = 0; i < count; i++) {
        ps_point p = points[i];
        double w = m[6] * p.x + m[7] * p.y + m[8];
        images[i] = (ps_point){(m[0] * p.x + m[1] * p.y + m[2]) / w,
                               (m[3] * p.x + m[4] * p.y + m[5]) / w};
    }
}

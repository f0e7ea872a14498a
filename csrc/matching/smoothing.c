/* The affine scale space, as a series of erosions. */
#include "matching/smoothing.h"

#include <float.h>

#include "matching/erosion.h"

static ps_status smooth(const ps_point *points, size_t count, bool closed, double scale,
                        double tolerance, ps_point_list work[2], ps_point_list *smoothed)
{
    if (!count) return PS_OK;
    PS_TRY(PS_RESERVE(work[0], count));
    ps_point origin = points[0], *p = work[0].items;
    double reach = 0;
    for (size_t i = 0; i < count; i++) {
        p[i] = (ps_point){(points[i].x - origin.x) / scale, (points[i].y - origin.y) / scale};
        reach = fmax(reach, fabs(points[i].x) + fabs(points[i].y));
    }
    work[0].count = count;
    int steps = (int)ceil(0.5 / tolerance);
    double area = sqrt(1.5) / pow(steps, 1.5);
    ps_erosion erosion = {area * 0.93, area / 30, 4 * DBL_EPSILON * reach / scale};
    ps_drop_straight_vertices(work, closed, erosion.rounding);
    for (int step = 0; step < steps && work[0].count >= 3; step++) {
        PS_TRY(ps_erode(work, closed, erosion, work + 1));
        ps_point_list eroded = work[1];
        work[1] = work[0], work[0] = eroded;
        ps_drop_straight_vertices(work, closed, erosion.rounding);
    }
    if (closed && work[0].count < 3) return PS_OK;
    for (size_t i = 0; i < work[0].count; i++) {
        ps_point q = work[0].items[i];
        PS_TRY(PS_APPEND(*smoothed, (ps_point){origin.x + scale * q.x, origin.y + scale * q.y}));
    }
    if (!closed) smoothed->items[smoothed->count - 1] = points[count - 1];
    return PS_OK;
}

ps_status ps_affine_smooth(ps_curves curves, double scale, double tolerance, ps_cancelled cancelled,
                           ps_curve_list *smoothed)
{
    ps_point_list work[2] = {0};
    ps_status status = cancelled() ? PS_CANCELLED : PS_OK;
    for (int64_t i = 0; i < curves.count && status == PS_OK; i++) {
        work[0].count = 0;
        status = smooth(curves.points + curves.offsets[i], curves.offsets[i + 1] - curves.offsets[i],
                        curves.closed[i], scale, tolerance, work, &smoothed->points);
        if (status == PS_OK) status = ps_end_curve(smoothed, curves.closed[i]);
    }
    free(work[0].items);
    free(work[1].items);
    return status;
}

/* The frames of Lisani, Moisan, Monasse and Morel: each is built from one robust direction D and
 * the tangents that follow it. A search that finds nothing returns NAN, which ends the frame. */
#include "matching/coding/codes.h"
#include "matching/coding/directions.h"

enum { LONGEST_WALK = 2000 };           /* vertices; keeps the cost of a long curve linear */
static const double LEAST_SINE = 0.2;   /* between D and T1, or their crossing is unstable */
static const double LEAST_WIGGLES = 6;  /* across a frame, or noise decides it */

typedef struct {
    ps_polyline path;
    double wiggle;
} walker;

static bool may_walk(ps_polyline path, int64_t from, int64_t i)
{
    int64_t steps = i > from ? i - from : from - i;
    return ps_has_vertex(path, i) && steps <= path.count && steps <= LONGEST_WALK;
}

/* The vertex where the height along `up` first peaks, walking by `step` from a vertex. */
static double next_peak(walker w, int64_t from, int step, ps_point up)
{
    int64_t peak = from;
    double highest = ps_dot(up, ps_vertex(w.path, from));
    for (int64_t i = from + step; may_walk(w.path, from, i); i += step) {
        double height = ps_dot(up, ps_vertex(w.path, i));
        if (height > highest) highest = height, peak = i;
        else if (height < highest - w.wiggle) return (double)peak;
    }
    return NAN;
}

/* The next contact of a tangent that runs against `along`. The curve runs against it at a peak of
 * the height to its left exactly when it turns left there, and likewise to the right. */
static double next_opposite_tangent(walker w, int64_t from, ps_point along)
{
    int side = 1;
    for (int64_t at = from; at - from < w.path.count && at - from < LONGEST_WALK; side = -side) {
        double peak = next_peak(w, at, 1, (ps_point){-side * along.y, side * along.x});
        if (isnan(peak)) break;
        at = (int64_t)peak;
        if (at > from && side * ps_cross(ps_edge(w.path, at - 1), ps_edge(w.path, at)) > 0) return peak;
    }
    return NAN;
}

/* The position where the curve, after a vertex, first meets the line dot(normal, p) = level. */
static double next_crossing(ps_polyline path, int64_t from, ps_point normal, double level)
{
    double before = ps_dot(normal, ps_vertex(path, from)) - level;
    for (int64_t i = from + 1; may_walk(path, from, i); i++) {
        double after = ps_dot(normal, ps_vertex(path, i)) - level;
        if ((before < 0) != (after < 0)) return (double)(i - 1) + before / (before - after);
        before = after;
    }
    return NAN;
}

static ps_point unit(ps_point vector)
{
    double length = ps_norm(vector);
    return (ps_point){vector.x / length, vector.y / length};
}

static ps_point times(ps_point vector, double factor)
{
    return (ps_point){vector.x * factor, vector.y * factor};
}

static ps_point moved(ps_point from, ps_point direction, double distance)
{
    return (ps_point){from.x + direction.x * distance, from.y + direction.y * distance};
}

/* The feet on D of the first perpendicular tangent each way go to (-1/2, 0) and (1/2, 0).
 * Returns the centre: where their bisector first meets the curve. */
static double similarity_frame(walker w, ps_direction d, ps_frame *frame)
{
    ps_point contact = ps_vertex(w.path, d.first);
    ps_point along = unit(ps_minus(ps_vertex(w.path, d.last), contact));
    double before = next_peak(w, d.first, -1, times(along, -1)), after = next_peak(w, d.last, 1, along);
    if (isnan(before) || isnan(after)) return NAN;

    double back = ps_dot(along, ps_point_at(w.path, before)), front = ps_dot(along, ps_point_at(w.path, after));
    if (front - back < LEAST_WIGGLES * w.wiggle) return NAN;
    frame->origin = moved(contact, along, (back + front) / 2 - ps_dot(along, contact));
    frame->x_axis = times(along, front - back);
    frame->y_axis = (ps_point){-frame->x_axis.y, frame->x_axis.x};
    return next_crossing(w.path, (int64_t)before, along, (back + front) / 2);
}

/* D2 is the next tangent opposite to D; T1 joins the crossings of the parallels at 1/3 and 2/3;
 * T2 is the next tangent opposite to T1. D∩T2, D∩T1 and D2∩T2 go to (0, 0), (1, 0) and (0, 1).
 * Returns the centre: where the half-way parallel first meets the curve. */
static double affine_frame(walker w, ps_direction d, ps_frame *frame)
{
    ps_point contact = ps_vertex(w.path, d.last);
    ps_point along = unit(ps_minus(contact, ps_vertex(w.path, d.first))), normal = {-along.y, along.x};
    double d2 = next_opposite_tangent(w, d.last, along);
    if (isnan(d2)) return NAN;

    double base = ps_dot(normal, contact), height = ps_dot(normal, ps_point_at(w.path, d2)) - base;
    double p1 = next_crossing(w.path, d.last, normal, base + height / 3);
    double p2 = next_crossing(w.path, d.last, normal, base + height * 2 / 3);
    if (fabs(height) < LEAST_WIGGLES * w.wiggle || isnan(p1) || isnan(p2)) return NAN;

    ps_point on_t1 = ps_point_at(w.path, p1), across = unit(ps_minus(ps_point_at(w.path, p2), on_t1));
    double sine = ps_cross(along, across), t2 = next_opposite_tangent(w, ps_vertex_before(p2), across);
    if (!(fabs(sine) > LEAST_SINE) || isnan(t2)) return NAN;

    ps_point on_t2 = ps_point_at(w.path, t2);
    double width = ps_cross(ps_minus(on_t1, on_t2), across);
    if (fabs(width) < LEAST_WIGGLES * w.wiggle) return NAN;
    frame->origin = moved(contact, along, ps_cross(ps_minus(on_t2, contact), across) / sine);
    frame->x_axis = times(along, width / sine);
    frame->y_axis = times(across, height / sine);
    return next_crossing(w.path, d.last, normal, base + height / 2);
}

/* The position a given length away from `from`, measured in the frame. */
static double position_after(ps_polyline path, ps_frame frame, double from, int step, double length)
{
    int64_t start = ps_vertex_before(from);
    for (int64_t i = start + (step > 0); may_walk(path, start, i); i += step) {
        ps_point edge = ps_minus(ps_vertex(path, i), ps_point_at(path, from));
        double ahead = ps_norm(ps_vector_in_frame(frame, edge));
        if (ahead >= length) return from + ((double)i - from) * length / ahead;
        length -= ahead;
        from = (double)i;
    }
    return NAN;
}

static ps_status code_direction(walker w, ps_direction direction, bool affine, double length,
                                ps_point_list *piece, ps_code_list *codes)
{
    ps_frame frame;
    double centre = (affine ? affine_frame : similarity_frame)(w, direction, &frame);
    if (isnan(centre)) return PS_OK;
    double from = position_after(w.path, frame, centre, -1, length / 2);
    double to = position_after(w.path, frame, centre, 1, length / 2);
    if (!(to - from <= (double)w.path.count)) return PS_OK; /* the curve is too short */

    ps_point samples[PS_CODE_POINTS];
    PS_TRY(ps_cut_piece(w.path, from, to, piece));
    ps_sample_piece(piece, frame, samples);
    return ps_append_code(codes, samples, frame);
}

ps_status ps_code_tangent_frames(const ps_curves *curves, bool affine, double length, double wiggle,
                                 ps_code_list *codes)
{
    ps_direction_list directions = {0};
    ps_point_list piece = {0};
    ps_status status = PS_OK;
    for (int64_t curve = 0; curve < curves->count && status == PS_OK; curve++) {
        walker w = {ps_polyline_of(curves, curve), wiggle};
        directions.count = 0;
        status = ps_find_directions(curves, curve, wiggle, &directions);
        for (size_t k = 0; k < directions.count && status == PS_OK; k++)
            status = code_direction(w, directions.items[k], affine, length, &piece, codes);
    }
    free(directions.items);
    free(piece.items);
    return status;
}

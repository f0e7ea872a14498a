/* The frames of Lisani, Moisan, Monasse and Morel: each is built from one robust direction D and
 * the tangents that follow it. A search that finds nothing returns NAN, which ends the frame. */
#include "matching/coding/codes.h"
#include "matching/coding/directions.h"

static const double LEAST_SINE = 0.2;  /* between D and T1, or their crossing is unstable */
static const double LEAST_WIGGLES = 6; /* across a frame, or noise decides it */

/* A walk passes at most this many directions' share of the vertices, or this many vertices if that
 * is more. So the cost of a curve is linear, and a finely sampled one loses no frame. */
enum { WALK_DIRECTIONS = 64, WALK_VERTICES = 256 };

typedef struct {
    ps_polyline path;
    double wiggle;
    int64_t reach; /* of one walk, in vertices */
} walker;

static walker walker_of(ps_polyline path, double wiggle, size_t direction_count)
{
    int64_t reach = WALK_DIRECTIONS * path.count / (int64_t)(direction_count + 1);
    if (reach < WALK_VERTICES) reach = WALK_VERTICES;
    return (walker){path, wiggle, reach < path.count ? reach : path.count};
}

static bool may_walk(walker w, int64_t from, int64_t i)
{
    return ps_has_vertex(w.path, i) && llabs(i - from) <= w.reach;
}

/* The vertex where the height along `up` first peaks, walking by `step` from a vertex. */
static double next_peak(walker w, int64_t from, int step, ps_point up)
{
    int64_t peak = from;
    double highest = ps_dot(up, ps_vertex(w.path, from));
    for (int64_t i = from + step; may_walk(w, from, i); i += step) {
        double height = ps_dot(up, ps_vertex(w.path, i));
        if (height > highest) highest = height, peak = i;
        else if (height < highest - w.wiggle) return (double)peak;
    }
    return NAN;
}

/* The next contact of a tangent that runs against `along`. The curve runs against it at a peak of
 * the height to its left exactly when it turns left there, and likewise to the right. */
static ps_point next_opposite_tangent(walker w, int64_t from, ps_point along)
{
    int side = 1;
    for (int64_t at = from; at - from < w.reach; side = -side) {
        ps_point up = ps_times(ps_across(along), side);
        double peak = next_peak(w, at, 1, up);
        if (isnan(peak)) break;
        at = (int64_t)peak;
        if (at > from && side * ps_cross(ps_edge(w.path, at - 1), ps_edge(w.path, at)) > 0)
            return ps_contact_near(w.path, at, up, w.wiggle);
    }
    return (ps_point){NAN, NAN};
}

/* The position where the curve, after a vertex, first meets the line dot(normal, p) = level. */
static double next_crossing(walker w, int64_t from, ps_point normal, double level)
{
    double before = ps_dot(normal, ps_vertex(w.path, from)) - level;
    for (int64_t i = from + 1; may_walk(w, from, i); i++) {
        double after = ps_dot(normal, ps_vertex(w.path, i)) - level;
        if ((before < 0) != (after < 0)) return (double)(i - 1) + before / (before - after);
        before = after;
    }
    return NAN;
}

/* The feet on D of the first perpendicular tangent each way go to (-1/2, 0) and (1/2, 0).
 * Returns the centre: where their bisector first meets the curve. */
static double similarity_frame(walker w, ps_direction d, ps_frame *frame)
{
    ps_point along = ps_unit(ps_minus(d.contacts[1], d.contacts[0])), against = ps_times(along, -1);
    double before = next_peak(w, d.first, -1, against), after = next_peak(w, d.last, 1, along);
    if (isnan(before) || isnan(after)) return NAN;

    double back = ps_dot(along, ps_contact_near(w.path, (int64_t)before, against, w.wiggle));
    double front = ps_dot(along, ps_contact_near(w.path, (int64_t)after, along, w.wiggle));
    if (front - back < LEAST_WIGGLES * w.wiggle) return NAN;
    double middle = (back + front) / 2;
    frame->origin = ps_moved(d.contacts[0], along, middle - ps_dot(along, d.contacts[0]));
    frame->x_axis = ps_times(along, front - back);
    frame->y_axis = ps_across(frame->x_axis);
    return next_crossing(w, (int64_t)before, along, middle);
}

/* D2 is the next tangent opposite to D; T1 joins the crossings of the parallels at 1/3 and 2/3;
 * T2 is the next tangent opposite to T1. D∩T2, D∩T1 and D2∩T2 go to (0, 0), (1, 0) and (0, 1).
 * Returns the centre: where the half-way parallel first meets the curve. */
static double affine_frame(walker w, ps_direction d, ps_frame *frame)
{
    ps_point on_d = d.contacts[1], along = ps_unit(ps_minus(on_d, d.contacts[0]));
    ps_point normal = ps_across(along), on_d2 = next_opposite_tangent(w, d.last, along);
    double base = ps_dot(normal, on_d), height = ps_dot(normal, on_d2) - base;
    if (!(fabs(height) >= LEAST_WIGGLES * w.wiggle)) return NAN;

    double p1 = next_crossing(w, d.last, normal, base + height / 3);
    double p2 = next_crossing(w, d.last, normal, base + height * 2 / 3);
    if (isnan(p1) || isnan(p2)) return NAN;
    ps_point on_t1 = ps_point_at(w.path, p1);
    ps_point across = ps_unit(ps_minus(ps_point_at(w.path, p2), on_t1));
    double sine = ps_cross(along, across);
    if (!(fabs(sine) > LEAST_SINE)) return NAN;

    ps_point on_t2 = next_opposite_tangent(w, ps_vertex_before(p2), across);
    double width = ps_cross(ps_minus(on_t1, on_t2), across);
    if (!(fabs(width) >= LEAST_WIGGLES * w.wiggle)) return NAN;
    frame->origin = ps_moved(on_d, along, ps_cross(ps_minus(on_t2, on_d), across) / sine);
    frame->x_axis = ps_times(along, width / sine);
    frame->y_axis = ps_times(across, height / sine);
    return next_crossing(w, d.last, normal, base + height / 2);
}

/* The position a given length away from `from`, measured in the frame. */
static double position_after(walker w, ps_frame frame, double from, int step, double length)
{
    int64_t start = ps_vertex_before(from);
    ps_point here = ps_point_at(w.path, from);
    for (int64_t i = start + (step > 0); may_walk(w, start, i); i += step) {
        double ahead = ps_norm(ps_vector_in_frame(frame, ps_minus(ps_vertex(w.path, i), here)));
        if (ahead > length) return from + ((double)i - from) * (length / ahead);
        length -= ahead;
        from = (double)i, here = ps_vertex(w.path, i);
    }
    return NAN;
}

typedef struct {
    bool affine;
    ps_tangent_options options;
    ps_code_list *codes;
    ps_pacer pacer;
    ps_direction_list directions;
    ps_point_list vertices, piece;
} coder;

static ps_status code_around(coder *c, walker w, ps_frame frame, double centre, int k)
{
    double from = position_after(w, frame, centre, -1, c->options.lengths[k] / 2);
    double to = position_after(w, frame, centre, 1, c->options.lengths[k] / 2);
    if (!(to - from <= (double)w.path.count)) return PS_OK; /* the curve is too short */

    ps_point samples[PS_CODE_POINTS];
    PS_TRY(ps_cut_piece(w.path, from, to, &c->piece));
    ps_sample_piece(&c->piece, frame, samples);
    return ps_append_code(&c->codes[k], samples, frame);
}

static ps_status code_direction(coder *c, walker w, ps_direction direction)
{
    ps_frame frame;
    double centre = (c->affine ? affine_frame : similarity_frame)(w, direction, &frame);
    if (isnan(centre)) return PS_OK;
    for (int k = 0; k < c->options.length_count; k++) PS_TRY(code_around(c, w, frame, centre, k));
    return PS_OK;
}

static ps_status code_curve(coder *c, const ps_curves *curves, int64_t curve)
{
    ps_polyline path;
    c->directions.count = 0;
    PS_TRY(ps_find_directions(curves, curve, c->options.wiggle, &c->pacer, &c->vertices, &path,
                              &c->directions));
    walker w = walker_of(path, c->options.wiggle, c->directions.count);
    for (size_t k = 0; k < c->directions.count; k++) {
        PS_TRY(ps_advance(&c->pacer, PS_CODE_POINTS + w.reach));
        PS_TRY(code_direction(c, w, c->directions.items[k]));
    }
    return PS_OK;
}

ps_status ps_code_tangent_frames(const ps_curves *curves, bool affine, ps_tangent_options options,
                                 ps_cancelled cancelled, ps_code_list *codes)
{
    coder c = {affine, options, codes, .pacer = {cancelled, 0}};
    ps_status status = PS_OK;
    for (int64_t curve = 0; curve < curves->count && status == PS_OK; curve++)
        status = code_curve(&c, curves, curve);
    free(c.directions.items);
    free(c.vertices.items);
    free(c.piece.items);
    return status;
}

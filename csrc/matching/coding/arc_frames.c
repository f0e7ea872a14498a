/* Codes of arcs, each in the frame of its own moments.
 *
 * An arc runs from one anchor to another: corners where the curve has them, evenly spaced points
 * where it has none. Its frame gives it a round covariance. That averages over the whole arc, and
 * needs no bitangent, so convex, polygonal and thin shapes get frames too. */
#include "matching/coding/codes.h"

enum {
    STEPS = 32,       /* the curve is resampled so that the shortest arc has this many edges */
    CORNER_STEPS = 3, /* the arm of a corner */
    PEAK_STEPS = 3,   /* a corner is the sharpest within this reach */
    MOST_ROUNDS = 8,  /* of rounding the covariance; each about halves the error */
    MOST_ENDS = 64,   /* two anchors to the step, which no gap that is used comes near */
};
static const double ROUND_ENOUGH = 0.02; /* the covariance's anisotropy when rounds stop */
static const double MOST_STRETCH = 14;   /* of a frame; more only magnifies noise */
static const double UNIT_SIGMAS = 2;     /* gives codes about the length of the paper's, F = 5 */

typedef struct {
    double position, sharpness; /* 0 where there is no corner */
} anchor;

typedef struct {
    bool affine;
    ps_arc_options options;
    ps_code_list *codes;
    ps_pacer pacer;
    ps_point_list resampled, piece;
    PS_LIST(double) sharpness;
    PS_LIST(anchor) corners, anchors;
    double cosines[PS_CODE_POINTS];
} coder;

typedef struct {
    ps_point mean;
    double xx, xy, yy;
} moments;

/* The piece's mean and covariance in the frame, each edge weighted by its length there. */
static moments moments_in_frame(const ps_point_list *piece, ps_frame frame)
{
    ps_point from = ps_point_in_frame(frame, piece->items[0]);
    double total = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 1; i < piece->count; i++) {
        ps_point to = ps_point_in_frame(frame, piece->items[i]);
        ps_point middle = ps_between(from, to, 0.5);
        double length = ps_norm(ps_minus(to, from));
        total += length;
        x += length * middle.x, y += length * middle.y;
        xx += length * middle.x * middle.x, yy += length * middle.y * middle.y;
        xy += length * middle.x * middle.y;
        from = to;
    }
    x /= total, y /= total;
    return (moments){{x, y}, xx / total - x * x, xy / total - x * y, yy / total - y * y};
}

static ps_point vector_in_image(ps_frame frame, double u, double v)
{
    return ps_moved(ps_times(frame.x_axis, u), frame.y_axis, v);
}

/* Moves the frame to the mean, and takes its axes from the covariance's Cholesky factor. */
static ps_frame rounded(ps_frame frame, moments m, bool affine)
{
    if (!affine) m.xx = m.yy = (m.xx + m.yy) / 2, m.xy = 0;
    double a = sqrt(m.xx), b = m.xy / a, c = sqrt(m.yy - b * b);
    ps_point shift = vector_in_image(frame, m.mean.x, m.mean.y);
    return (ps_frame){{frame.origin.x + shift.x, frame.origin.y + shift.y},
                      vector_in_image(frame, UNIT_SIGMAS * a, UNIT_SIGMAS * b),
                      vector_in_image(frame, 0, UNIT_SIGMAS * c)};
}

static double anisotropy(moments m)
{
    return ps_norm((ps_point){m.xx - m.yy, 2 * m.xy}) / (m.xx + m.yy);
}

static bool is_too_thin(moments m, double thinnest)
{
    double mean = (m.xx + m.yy) / 2, least = mean * (1 - anisotropy(m)), most = 2 * mean - least;
    return !(least > thinnest * thinnest && least * MOST_STRETCH * MOST_STRETCH > most);
}

/* Turns the frame so that the code runs along +x on the whole. Unlike the chord, this direction
 * exists for a closed loop too. */
static ps_frame turned_along(const coder *c, ps_frame frame, ps_point *samples)
{
    ps_point run = {0, 0};
    for (int i = 0; i < PS_CODE_POINTS; i++)
        run.x -= c->cosines[i] * samples[i].x, run.y -= c->cosines[i] * samples[i].y;
    run = ps_unit(run);
    for (int i = 0; i < PS_CODE_POINTS; i++)
        samples[i] = (ps_point){ps_dot(run, samples[i]), ps_cross(run, samples[i])};
    return (ps_frame){frame.origin, vector_in_image(frame, run.x, run.y),
                      vector_in_image(frame, -run.y, run.x)};
}

/* Lengths depend on the frame and the frame on lengths. Their fixed point is affine covariant. */
static ps_status code_arc(coder *c, ps_polyline path, double from, double to)
{
    PS_TRY(ps_cut_piece(path, from, to, &c->piece));
    PS_TRY(ps_advance(&c->pacer, 4 * (int64_t)c->piece.count));
    ps_frame frame = {c->piece.items[0], {1, 0}, {0, 1}};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        moments m = moments_in_frame(&c->piece, frame);
        if (round == 0 && is_too_thin(m, c->options.thinnest)) return PS_OK;
        frame = rounded(frame, m, c->affine);
        if (!c->affine || anisotropy(m) < ROUND_ENOUGH) break;
    }
    ps_point samples[PS_CODE_POINTS];
    ps_sample_piece(&c->piece, frame, samples);
    frame = turned_along(c, frame, samples);
    return ps_append_code(c->codes, samples, frame);
}

/* How far a vertex stands out from the middle of a short chord around it, doubled. */
static double sharpness_at(ps_polyline path, int64_t i)
{
    ps_point tip = ps_vertex(path, i);
    ps_point in = ps_minus(tip, ps_vertex(path, i - CORNER_STEPS));
    return ps_norm(ps_minus(ps_minus(ps_vertex(path, i + CORNER_STEPS), tip), in));
}

static bool is_peak(const double *value)
{
    for (int k = 1; k <= PEAK_STEPS; k++)
        if (!(*value > value[-k] && *value >= value[k])) return false;
    return true;
}

/* Lists the peaks of sharpness and an open curve's ends. A closed curve gets at least one. */
static ps_status find_corners(coder *c, ps_polyline path)
{
    c->corners.count = 0;
    PS_TRY(PS_RESERVE(c->sharpness, path.count + 2 * PEAK_STEPS));
    double *sharpness = c->sharpness.items + PEAK_STEPS;
    for (int64_t i = -PEAK_STEPS; i < path.count + PEAK_STEPS; i++)
        sharpness[i] = sharpness_at(path, i);
    if (!path.closed) PS_TRY(PS_APPEND(c->corners, (anchor){0, 0}));
    for (int64_t i = !path.closed; i < ps_edge_count(path); i++) {
        const double *here = sharpness + i;
        if (!is_peak(here)) continue;
        double position = (double)i + ps_peak_shift(*here - here[-1], *here - here[1]);
        PS_TRY(PS_APPEND(c->corners, (anchor){position, *here}));
    }
    if (!path.closed || c->corners.count == 0)
        PS_TRY(PS_APPEND(c->corners, (anchor){(double)(path.count - 1), 0}));
    return PS_OK;
}

/* The anchors are the corners, and evenly spaced points where two of them are far apart. */
static ps_status place_anchors(coder *c, ps_polyline path)
{
    const anchor *corners = c->corners.items;
    const size_t last = c->corners.count - 1;
    double end = path.closed ? corners[0].position + (double)path.count : corners[last].position;
    c->anchors.count = 0;
    for (size_t k = 0; k <= last; k++) {
        double from = corners[k].position, gap = (k < last ? corners[k + 1].position : end) - from;
        double parts = ceil(gap / (c->options.gap * STEPS));
        PS_TRY(PS_APPEND(c->anchors, corners[k]));
        for (double part = 1; part < parts; part++)
            PS_TRY(PS_APPEND(c->anchors, (anchor){from + gap * part / parts, 0}));
    }
    return PS_OK;
}

/* Lists the anchors at which an arc from anchor k may end, and returns their number. The anchor
 * itself a lap later comes first, then the sharpest, then the nearest. */
static int rank_ends(const coder *c, ps_polyline path, size_t k, anchor *ends)
{
    const size_t count = c->anchors.count, last = path.closed ? k + count : count - 1;
    const double from = c->anchors.items[k].position;
    int found = 0;
    for (size_t j = k + 1; j <= last && found < MOST_ENDS; j++) {
        anchor end = c->anchors.items[j < count ? j : j - count];
        if (j >= count) end.position += (double)path.count;
        if (end.position - from >= 2 * STEPS) break;
        if (end.position - from < STEPS) continue;
        if (j == k + count) end.sharpness = INFINITY;
        int place = found++;
        for (; place > 0 && ends[place - 1].sharpness < end.sharpness; place--)
            ends[place] = ends[place - 1];
        ends[place] = end;
    }
    return found;
}

static ps_status code_arcs_from(coder *c, ps_polyline path, size_t k)
{
    anchor ends[MOST_ENDS];
    int found = rank_ends(c, path, k, ends);
    for (int i = 0; i < found && i < c->options.partners; i++)
        PS_TRY(code_arc(c, path, c->anchors.items[k].position, ends[i].position));
    return PS_OK;
}

static ps_status code_curve(coder *c, ps_polyline curve)
{
    const uint8_t closed = curve.closed;
    const ps_curves alone = {curve.points, (int64_t[]){0, curve.count}, &closed, 1};
    double length;
    ps_curve_lengths(alone, &length);
    PS_TRY(ps_advance(&c->pacer, curve.count));
    if (!(length >= c->options.length)) return PS_OK;
    double steps = ceil(length / c->options.length * STEPS);
    if (steps > INT32_MAX) return PS_TOO_LARGE;

    ps_polyline path = {NULL, (int64_t)steps + !curve.closed, curve.closed};
    PS_TRY(PS_RESERVE(c->resampled, path.count));
    ps_resample_curves(alone, &length, (int64_t[]){0, path.count}, c->resampled.items);
    path.points = c->resampled.items;
    PS_TRY(find_corners(c, path));
    PS_TRY(place_anchors(c, path));
    for (size_t k = 0; k < c->anchors.count; k++) PS_TRY(code_arcs_from(c, path, k));
    return PS_OK;
}

ps_status ps_code_arcs(const ps_curves *curves, bool affine, ps_arc_options options,
                       ps_cancelled cancelled, ps_code_list *codes)
{
    coder c = {affine, options, codes, .pacer = {cancelled, 0}};
    for (int i = 0; i < PS_CODE_POINTS; i++)
        c.cosines[i] = cos(PS_PI * i / (PS_CODE_POINTS - 1));
    ps_status status = PS_OK;
    for (int64_t i = 0; i < curves->count && status == PS_OK; i++)
        status = code_curve(&c, ps_polyline_of(curves, i));
    free(c.resampled.items);
    free(c.piece.items);
    free(c.sharpness.items);
    free(c.corners.items);
    free(c.anchors.items);
    return status;
}

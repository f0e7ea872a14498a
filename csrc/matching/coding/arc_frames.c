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
};
static const double ROUND_ENOUGH = 0.02; /* the covariance's anisotropy when rounds stop */
static const double MOST_STRETCH = 14;   /* of a frame; more only magnifies noise */
static const double UNIT_SIGMAS = 2;     /* gives codes about the length of the paper's, F = 5 */

typedef struct {
    double position, sharpness;
} anchor;

typedef struct {
    bool affine;
    ps_arc_options options;
    ps_code_list *codes;
    ps_point_list even, piece;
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
    ps_point from = ps_vector_in_frame(frame, ps_minus(piece->items[0], frame.origin));
    double total = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 1; i < piece->count; i++) {
        ps_point to = ps_vector_in_frame(frame, ps_minus(piece->items[i], frame.origin));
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
    return (ps_point){u * frame.x_axis.x + v * frame.y_axis.x, u * frame.x_axis.y + v * frame.y_axis.y};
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
    double length = ps_norm(run);
    run = (ps_point){run.x / length, run.y / length};
    for (int i = 0; i < PS_CODE_POINTS; i++)
        samples[i] = (ps_point){ps_dot(run, samples[i]), ps_cross(run, samples[i])};
    return (ps_frame){frame.origin, vector_in_image(frame, run.x, run.y), vector_in_image(frame, -run.y, run.x)};
}

/* Lengths depend on the frame and the frame on lengths. Their fixed point is affine covariant. */
static ps_status code_arc(coder *c, ps_polyline path, double from, double to)
{
    PS_TRY(ps_cut_piece(path, from, to, &c->piece));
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

/* Corners are the peaks of the area that the curve makes with a short chord. */
static ps_status find_corners(coder *c, ps_polyline path)
{
    c->sharpness.count = c->corners.count = 0;
    PS_TRY(PS_RESERVE(c->sharpness, path.count + 2 * PEAK_STEPS));
    double *area = c->sharpness.items + PEAK_STEPS;
    for (int64_t i = -PEAK_STEPS; i < path.count + PEAK_STEPS; i++) {
        ps_point tip = ps_vertex(path, i);
        ps_point back = ps_minus(ps_vertex(path, i - CORNER_STEPS), tip);
        ps_point ahead = ps_minus(ps_vertex(path, i + CORNER_STEPS), tip);
        area[i] = ps_norm((ps_point){back.x + ahead.x, back.y + ahead.y});
    }
    if (!path.closed) PS_TRY(PS_APPEND(c->corners, (anchor){0, 0}));
    for (int64_t i = !path.closed; i < ps_edge_count(path); i++) {
        bool peak = true;
        for (int k = 1; k <= PEAK_STEPS && peak; k++) peak = area[i] > area[i - k] && area[i] >= area[i + k];
        if (!peak) continue;
        double rise = area[i] - area[i - 1], fall = area[i] - area[i + 1];
        PS_TRY(PS_APPEND(c->corners, (anchor){(double)i + (rise - fall) / (2 * (rise + fall)), area[i]}));
    }
    if (!path.closed || c->corners.count == 0)
        PS_TRY(PS_APPEND(c->corners, (anchor){(double)(path.count - 1), 0}));
    return PS_OK;
}

static ps_status fill_gaps(coder *c, ps_polyline path)
{
    c->anchors.count = 0;
    for (size_t k = 0; k < c->corners.count; k++) {
        anchor corner = c->corners.items[k];
        double next = k + 1 < c->corners.count ? c->corners.items[k + 1].position
                      : path.closed            ? c->corners.items[0].position + (double)path.count
                                               : corner.position;
        double parts = ceil((next - corner.position) / (c->options.gap * STEPS));
        PS_TRY(PS_APPEND(c->anchors, corner));
        for (double part = 1; part < parts; part++)
            PS_TRY(PS_APPEND(c->anchors, (anchor){corner.position + (next - corner.position) * part / parts, 0}));
    }
    return PS_OK;
}

/* Codes the arcs from anchor k to the sharpest anchors within reach, and to itself a lap later. */
static ps_status code_arcs_from(coder *c, ps_polyline path, size_t k)
{
    const size_t count = c->anchors.count;
    const double from = c->anchors.items[k].position;
    anchor ends[2 * STEPS];
    int found = 0;
    for (size_t j = k + 1; j <= (path.closed ? k + count : count - 1) && found < 2 * STEPS; j++) {
        anchor end = c->anchors.items[j < count ? j : j - count];
        if (j >= count) end.position += (double)path.count;
        if (end.position - from >= 2 * STEPS) break;
        if (end.position - from < STEPS) continue;
        if (j == k + count) end.sharpness = INFINITY;
        int place = found++;
        for (; place > 0 && ends[place - 1].sharpness < end.sharpness; place--) ends[place] = ends[place - 1];
        ends[place] = end;
    }
    for (int i = 0; i < found && i < c->options.partners; i++) PS_TRY(code_arc(c, path, from, ends[i].position));
    return PS_OK;
}

static ps_status code_curve(coder *c, ps_polyline curve)
{
    const uint8_t closed = curve.closed;
    const ps_curves alone = {curve.points, (int64_t[]){0, curve.count}, &closed, 1};
    double length;
    ps_curve_lengths(alone, &length);
    if (!(length >= c->options.length)) return PS_OK;
    double steps = ceil(length / c->options.length * STEPS);
    if (steps > INT32_MAX) return PS_TOO_LARGE;

    ps_polyline path = {NULL, (int64_t)steps + !curve.closed, curve.closed};
    PS_TRY(PS_RESERVE(c->even, path.count));
    ps_resample_curves(alone, &length, (int64_t[]){0, path.count}, c->even.items);
    path.points = c->even.items;
    PS_TRY(find_corners(c, path));
    PS_TRY(fill_gaps(c, path));
    for (size_t k = 0; k < c->anchors.count; k++) PS_TRY(code_arcs_from(c, path, k));
    return PS_OK;
}

ps_status ps_code_arcs(const ps_curves *curves, bool affine, ps_arc_options options,
                       ps_code_list *codes)
{
    coder c = {.affine = affine, .options = options, .codes = codes};
    for (int i = 0; i < PS_CODE_POINTS; i++) c.cosines[i] = cos(acos(-1) * i / (PS_CODE_POINTS - 1));
    ps_status status = PS_OK;
    for (int64_t i = 0; i < curves->count && status == PS_OK; i++) status = code_curve(&c, ps_polyline_of(curves, i));
    free(c.even.items);
    free(c.piece.items);
    free(c.sharpness.items);
    free(c.corners.items);
    free(c.anchors.items);
    return status;
}

/* Inflections are the turning points of the tangent's angle. A bitangent is the lid of a pocket
 * between two convex arcs that turn the same way. A flat part is barely longer than its chord. */
#include "matching/coding/directions.h"

static const double LEAST_TURN = 0.15;  /* radians; smaller swings of the tangent are noise */
static const double FLAT_EXCESS = 1e-3; /* length over chord, less 1: a circle's 9 degrees */
static const double FLAT_WIGGLES = 24;  /* a shorter flat part has no reliable direction */
enum { MOST_POCKETS = 3 };              /* that one bitangent spans */

typedef struct {
    int64_t edge;
    int turn; /* the sign of the curvature after it */
} inflection;

typedef struct {
    int64_t first, last;
    double length;
} stretch;

typedef struct {
    ps_polyline path;
    int64_t curve;
    double wiggle;
    ps_pacer *pacer;
    ps_direction_list *found;
    PS_LIST(inflection) inflections;
    PS_LIST(double) walked; /* the length of curve before each vertex */
    PS_LIST(stretch) stretches;
} search;

/* The contact lies on a parabola through the vertex and a point on each of its edges. Both are as
 * far away as the nearer neighbour, since a long edge is a straight part and does not bulge. Where
 * the parabola would leave the polygon by more than a wiggle, the vertex is a true corner. */
ps_point ps_contact_near(ps_polyline path, int64_t vertex, ps_point up, double wiggle)
{
    ps_point tip = ps_vertex(path, vertex), in = ps_edge(path, vertex - 1);
    ps_point out = ps_edge(path, vertex);
    double arm = fmin(ps_norm(in), ps_norm(out));
    in = ps_times(ps_unit(in), arm), out = ps_times(ps_unit(out), arm);
    ps_point bend = ps_minus(out, in);
    double rise = ps_dot(up, in), fall = -ps_dot(up, out);
    if (!(rise >= 0 && fall >= 0 && rise + fall > 0 && ps_norm(bend) / 8 <= wiggle)) return tip;
    double shift = ps_peak_shift(rise, fall);
    return ps_moved(ps_moved(tip, ps_between(in, out, 0.5), shift), bend, shift * shift / 2);
}

static ps_status report(search *s, int64_t kind, int64_t first, int64_t last, ps_point from,
                        ps_point to)
{
    int64_t laps = first < 0 ? -s->path.count : first / s->path.count * s->path.count;
    ps_direction direction = {s->curve, kind, first - laps, last - laps, {from, to}};
    return PS_APPEND(*s->found, direction);
}

static ps_status report_chord(search *s, int64_t kind, int64_t first, int64_t last)
{
    return report(s, kind, first, last, ps_vertex(s->path, first), ps_vertex(s->path, last));
}

/* A closed curve gets a lap of run-up, so that where it starts does not matter. */
static ps_status find_inflections(search *s)
{
    int64_t edges = ps_edge_count(s->path), run_up = s->path.closed ? edges : 0, extreme_edge = 0;
    double angle = 0, extreme = 0;
    int turn = 0;
    for (int64_t i = 1; i < run_up + edges; i++) {
        PS_TRY(ps_advance(s->pacer, 4));
        ps_point heading = ps_edge(s->path, i - 1), edge = ps_edge(s->path, i);
        angle += atan2(ps_cross(heading, edge), ps_dot(heading, edge));
        bool swung = fabs(angle - extreme) > LEAST_TURN && turn * (angle - extreme) <= 0;
        if (swung && turn != 0 && i >= run_up)
            PS_TRY(PS_APPEND(s->inflections, (inflection){extreme_edge, -turn}));
        if (swung) turn = angle > extreme ? 1 : -1;
        if (turn * (angle - extreme) > 0) extreme = angle, extreme_edge = i;
    }
    for (size_t k = 0; k < s->inflections.count; k++) {
        int64_t edge = s->inflections.items[k].edge;
        PS_TRY(report_chord(s, PS_INFLECTION, edge, edge + 1));
    }
    return PS_OK;
}

/* The edge of inflection k; beyond the list, that of another lap or the curve's end edge. */
static int64_t inflection_edge(const search *s, int64_t k)
{
    int64_t count = (int64_t)s->inflections.count;
    if (!s->path.closed && (k < 0 || k >= count)) return k < 0 ? 0 : s->path.count - 2;
    int64_t lap = (k + count) / count - 1;
    return s->inflections.items[k - lap * count].edge + lap * s->path.count;
}

/* A line laid over a pocket, from one vertex to another. The pocket starts with the given turn. */
typedef struct {
    int64_t first, last;
    int turn;
} lid;

/* The normal that points away from the pocket. It is as long as the lid. */
static ps_point outward(ps_polyline path, lid l)
{
    ps_point chord = ps_minus(ps_vertex(path, l.last), ps_vertex(path, l.first));
    return ps_times(ps_across(chord), l.turn);
}

/* How far vertex i lies beyond the lid, times the lid's length. */
static double height_over(ps_polyline path, lid l, int64_t i)
{
    return ps_dot(outward(path, l), ps_minus(ps_vertex(path, i), ps_vertex(path, l.first)));
}

/* Whether the curve between the contacts stays under the lid, and dips by more than a wiggle. */
static bool covers_pocket(const search *s, lid l)
{
    double lowest = 0, highest = 0, noise = s->wiggle * ps_norm(outward(s->path, l));
    for (int64_t i = l.first + 1; i < l.last && highest <= noise; i++) {
        double height = height_over(s->path, l, i);
        lowest = height < lowest ? height : lowest;
        highest = height > highest ? height : highest;
    }
    return highest <= noise && lowest < -noise;
}

/* Rolls a line outward over the arcs before inflection k and after inflection `end`, until it
 * rests on both. A line that reaches the far end of either arc is no tangent to it. */
static ps_status lay_lid(search *s, int64_t k, int64_t end)
{
    lid l = {inflection_edge(s, k), inflection_edge(s, end) + 1, s->inflections.items[k].turn};
    int64_t least = inflection_edge(s, k - 1), most = inflection_edge(s, end + 1) + 1;
    PS_TRY(ps_advance(s->pacer, most - least));
    while (l.first > least && l.last < most) {
        if (height_over(s->path, l, l.first - 1) > 0) l.first--;
        else if (height_over(s->path, l, l.last + 1) > 0) l.last++;
        else break;
    }
    if (l.first <= least || l.last >= most || l.last - l.first >= s->path.count) return PS_OK;
    if (!covers_pocket(s, l)) return PS_OK;
    ps_point up = outward(s->path, l);
    return report(s, PS_BITANGENT, l.first, l.last,
                  ps_contact_near(s->path, l.first, up, s->wiggle),
                  ps_contact_near(s->path, l.last, up, s->wiggle));
}

static ps_status find_bitangents(search *s)
{
    int64_t count = (int64_t)s->inflections.count;
    for (int64_t k = 0; k < count; k++) {
        int64_t stop = s->path.closed ? k + count : count;
        for (int64_t end = k + 1; end < k + 2 * MOST_POCKETS && end < stop; end += 2)
            PS_TRY(lay_lid(s, k, end));
    }
    return PS_OK;
}

static bool is_flat(const search *s, int64_t first, int64_t last)
{
    double chord = ps_norm(ps_minus(ps_vertex(s->path, last), ps_vertex(s->path, first)));
    return s->walked.items[last] - s->walked.items[first] <= chord * (1 + FLAT_EXCESS);
}

/* Lists the flat stretches that no other contains. Their starts and ends both rise. */
static ps_status find_flat_stretches(search *s)
{
    int64_t edges = ps_edge_count(s->path), reach = s->path.closed ? 2 * edges : edges, last = 0;
    PS_TRY(PS_RESERVE(s->walked, reach + 1));
    double *walked = s->walked.items;
    walked[0] = 0;
    for (int64_t i = 0; i < reach; i++) walked[i + 1] = walked[i] + ps_norm(ps_edge(s->path, i));
    for (int64_t first = 0; first < edges; first++) {
        PS_TRY(ps_advance(s->pacer, 2));
        int64_t before = last;
        if (last <= first) last = first + 1;
        while (last < reach && is_flat(s, first, last + 1)) last++;
        double length = walked[last] - walked[first];
        if (last > before && length > FLAT_WIGGLES * s->wiggle && is_flat(s, first, last))
            PS_TRY(PS_APPEND(s->stretches, (stretch){first, last, length}));
    }
    return PS_OK;
}

static int longest_first(const void *a, const void *b)
{
    const stretch *left = a, *right = b;
    if (left->length != right->length) return left->length > right->length ? -1 : 1;
    return left->first < right->first ? -1 : 1;
}

/* Of stretches that overlap, the longest stays. A shorter one cannot contain it, so it is enough
 * to look at the shorter one's end edges. */
static ps_status find_flat_parts(search *s)
{
    PS_TRY(find_flat_stretches(s));
    if (s->stretches.count == 0) return PS_OK;
    qsort(s->stretches.items, s->stretches.count, sizeof(stretch), longest_first);
    int64_t count = s->path.count;
    bool *taken = calloc((size_t)count, sizeof *taken);
    ps_status status = taken ? PS_OK : PS_NO_MEMORY;
    for (size_t k = 0; k < s->stretches.count && status == PS_OK; k++) {
        stretch part = s->stretches.items[k];
        if (taken[part.first] || taken[(part.last - 1) % count]) continue;
        for (int64_t i = part.first; i < part.last; i++) taken[i % count] = true;
        status = report_chord(s, PS_FLAT_PART, part.first, part.last);
    }
    free(taken);
    return status;
}

static bool coincide(ps_point a, ps_point b) { return a.x == b.x && a.y == b.y; }

/* An edge of no length has no direction, and would hide the turn at its vertex. */
static ps_status drop_repeats(ps_polyline *path, ps_point_list *room)
{
    room->count = 0;
    PS_TRY(PS_RESERVE(*room, path->count));
    ps_point *kept = room->items;
    int64_t count = 0;
    for (int64_t i = 0; i < path->count; i++)
        if (count == 0 || !coincide(path->points[i], kept[count - 1]))
            kept[count++] = path->points[i];
    if (path->closed && count > 1 && coincide(kept[0], kept[count - 1])) count--;
    *path = (ps_polyline){kept, count, path->closed};
    return PS_OK;
}

ps_status ps_find_directions(const ps_curves *curves, int64_t curve, double wiggle,
                             ps_pacer *pacer, ps_point_list *room, ps_polyline *path,
                             ps_direction_list *directions)
{
    *path = ps_polyline_of(curves, curve);
    PS_TRY(ps_advance(pacer, 1 + path->count));
    PS_TRY(drop_repeats(path, room));
    if (path->count < 2) return PS_OK;
    search s = {*path, curve, wiggle, pacer, .found = directions};
    ps_status status = find_inflections(&s);
    if (status == PS_OK) status = find_bitangents(&s);
    if (status == PS_OK) status = find_flat_parts(&s);
    free(s.inflections.items);
    free(s.walked.items);
    free(s.stretches.items);
    return status;
}

ps_status ps_list_directions(const ps_curves *curves, double wiggle, ps_cancelled cancelled,
                             ps_direction_list *directions)
{
    ps_pacer pacer = {cancelled, 0};
    ps_point_list room = {0};
    ps_polyline path;
    ps_status status = PS_OK;
    for (int64_t curve = 0; curve < curves->count && status == PS_OK; curve++)
        status = ps_find_directions(curves, curve, wiggle, &pacer, &room, &path, directions);
    free(room.items);
    return status;
}

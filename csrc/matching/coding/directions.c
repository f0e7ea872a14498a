/* Inflections are the turning points of the tangent's angle. A bitangent is the lid of a pocket
 * between two convex arcs that turn the same way. A flat part is barely longer than its chord. */
#include "matching/coding/directions.h"

static const double LEAST_TURN = 0.15;      /* radians; smaller swings of the tangent are noise */
static const double FLAT_EXCESS = 1e-3;     /* length over chord, less 1: a circle's 9 degrees */
static const double FLAT_WIGGLES = 24;      /* a shorter flat part has no reliable direction */
enum { MOST_POCKETS = 3 };                  /* that one bitangent spans */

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
    ps_direction_list *found;
    PS_LIST(inflection) inflections;
    PS_LIST(double) walked;
    PS_LIST(stretch) stretches;
} search;

static ps_status report(search *s, int64_t first, int64_t last, int64_t kind)
{
    int64_t laps = first / s->path.count * s->path.count;
    return PS_APPEND(*s->found, (ps_direction){s->curve, first - laps, last - laps, kind});
}

/* A closed curve gets a lap of run-up, so that where it starts does not matter. */
static ps_status find_inflections(search *s)
{
    int64_t edges = ps_edge_count(s->path), run_up = s->path.closed ? edges : 0, extreme_edge = 0;
    ps_point heading = {0, 0};
    double angle = 0, extreme = 0;
    int turn = 0;
    for (int64_t i = 0; i < run_up + edges; i++) {
        ps_point edge = ps_edge(s->path, i);
        if (edge.x == 0 && edge.y == 0) continue;
        if (heading.x != 0 || heading.y != 0)
            angle += atan2(ps_cross(heading, edge), ps_dot(heading, edge));
        heading = edge;
        bool swung = fabs(angle - extreme) > LEAST_TURN && turn * (angle - extreme) <= 0;
        if (swung && turn != 0 && i >= run_up)
            PS_TRY(PS_APPEND(s->inflections, (inflection){extreme_edge, -turn}));
        if (swung) turn = angle > extreme ? 1 : -1;
        if (turn * (angle - extreme) > 0) extreme = angle, extreme_edge = i;
    }
    for (size_t k = 0; k < s->inflections.count; k++)
        PS_TRY(report(s, s->inflections.items[k].edge, s->inflections.items[k].edge + 1, PS_INFLECTION));
    return PS_OK;
}

/* The edge of inflection k; beyond the list, that of another lap or an end of the curve. */
static int64_t inflection_edge(const search *s, int64_t k)
{
    int64_t count = (int64_t)s->inflections.count;
    if (!s->path.closed && (k < 0 || k >= count)) return k < 0 ? -1 : s->path.count - 1;
    int64_t lap = (k + count) / count - 1;
    return s->inflections.items[k - lap * count].edge + lap * s->path.count;
}

/* How far vertex i lies on the pocket's side of the line from `first` to `last`, times its length. */
static double depth(ps_polyline path, int64_t first, int64_t last, int64_t i, int turn)
{
    ps_point origin = ps_vertex(path, first);
    return -turn * ps_cross(ps_minus(ps_vertex(path, last), origin), ps_minus(ps_vertex(path, i), origin));
}

/* Rolls a line outward over the arcs before inflection k and after inflection `end`, until it
 * rests on both. */
static ps_status lay_lid(search *s, int64_t k, int64_t end)
{
    int turn = s->inflections.items[k].turn;
    int64_t first = inflection_edge(s, k), least = inflection_edge(s, k - 1);
    int64_t last = inflection_edge(s, end) + 1, most = inflection_edge(s, end + 1) + 1;
    while (first > least && last < most) {
        if (depth(s->path, first, last, first - 1, turn) < 0) first--;
        else if (depth(s->path, first, last, last + 1, turn) < 0) last++;
        else break;
    }
    if (first <= least || last >= most || last - first >= s->path.count) return PS_OK;

    double lid = ps_norm(ps_minus(ps_vertex(s->path, last), ps_vertex(s->path, first))), deepest = 0;
    for (int64_t i = first + 1; i < last; i++) {
        double below = depth(s->path, first, last, i, turn);
        if (below < -s->wiggle * lid) return PS_OK;
        deepest = below > deepest ? below : deepest;
    }
    if (!(deepest > s->wiggle * lid)) return PS_OK;
    int64_t lap = first < 0 ? s->path.count : 0;
    return report(s, first + lap, last + lap, PS_BITANGENT);
}

static ps_status find_bitangents(search *s)
{
    int64_t count = (int64_t)s->inflections.count;
    for (int64_t k = 0; k < count; k++)
        for (int64_t end = k + 1; end < k + 2 * MOST_POCKETS && end < (s->path.closed ? k : 0) + count; end += 2)
            PS_TRY(lay_lid(s, k, end));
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
        status = report(s, part.first, part.last, PS_FLAT_PART);
    }
    free(taken);
    return status;
}

ps_status ps_find_directions(const ps_curves *curves, int64_t curve, double wiggle,
                             ps_direction_list *directions)
{
    search s = {.path = ps_polyline_of(curves, curve), .curve = curve, .wiggle = wiggle, .found = directions};
    if (s.path.count < 2) return PS_OK;
    ps_status status = find_inflections(&s);
    if (status == PS_OK) status = find_bitangents(&s);
    if (status == PS_OK) status = find_flat_parts(&s);
    free(s.inflections.items);
    free(s.walked.items);
    free(s.stretches.items);
    return status;
}

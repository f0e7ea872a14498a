#include "matching/smoothing/erosion.h"

#include "matching/smoothing/thinning.h"

enum { MOST_VERTICES = 1 << 26 }; /* of one curve, to bound what sharp corners can add: 1 GiB */

typedef struct {
    ps_point start, end;
} chord;

/* The vertices p[0] to p[last], which all turn to the side `sign`. */
typedef struct {
    const ps_point *p;
    size_t last;
    double sign;
} convex_arc;

static inline ps_point middle(chord c) { return ps_between(c.start, c.end, 0.5); }

/* Measures the step between two chords whose ends each stay on one edge. Where the ends' distances
 * from the edges' crossing change by a ratio q, it is 2 area (q - 1)^2 / q; the midpoint then
 * travels the share ln(q) / 12^(1/3) of a chord's affine length. */
static inline double stride(chord from, chord to)
{
    return ps_cross(ps_minus(to.start, from.start), ps_minus(to.end, from.end));
}

/* Between two such chords the midpoint follows a hyperbola. Appends points strictly inside that
 * piece, evenly spaced in affine length, with strides of at most `longest`. */
static ps_status fill_hyperbola(chord from, chord to, double sign, double area, double longest,
                                ps_point_list *eroded)
{
    /* Twice the area that the start sweeps. A convex arc keeps it within these bounds, which
     * stand in for it where rounding swamps it, at the ends of very long edges. */
    double whole = sign * stride(from, to), most = 2 * area;
    double least = whole > 0 ? most * whole / (most + whole) : -whole;
    double swept = fmin(fmax(sign * ps_turn(from.start, to.start, from.end), least), most);
    double ratio = 1 + whole / swept;
    if (ratio <= 0) return PS_OK; /* in a tiny loop, where there is no hyperbola */
    size_t pieces = 1;
    double factor = ratio;
    for (double each = fabs(whole); each > longest; pieces *= 2) {
        factor = sqrt(factor);
        each *= factor / ((1 + factor) * (1 + factor));
    }
    if (eroded->count + pieces > MOST_VERTICES) return PS_TOO_LARGE;
    PS_TRY(PS_RESERVE(*eroded, pieces));
    double power = factor;
    for (size_t piece = 1; piece < pieces; piece++, power *= factor) {
        double share = (power - 1) / (ratio - 1);
        eroded->items[eroded->count++] =
            middle((chord){ps_between(from.start, to.start, share * ratio / power),
                           ps_between(from.end, to.end, share)});
    }
    return PS_OK;
}

/* The point of an edge at which `needed` of the edge's whole `gain` is had, or the nearer end. */
static inline ps_point reach(ps_point from, ps_point to, double needed, double gain)
{
    return needed >= gain ? to : ps_between(from, to, needed > 0 ? needed / gain : 0);
}

/* Slides a chord along the arc until it ends at the last vertex or starts at p[stop], and appends
 * its midpoint whenever either end meets a vertex. An arc of too small an area appends nothing.
 *
 * The chord starts on edge (i, i + 1) and ends on edge (j, j + 1); `inner` is twice the area of
 * the polygon p[i + 1..j]. A negative gain means that the arc has curled past the chord's start,
 * in a loop or spiral of less than the area; there the chord cuts off as much as it can. */
static ps_status sweep(convex_arc arc, size_t stop, ps_erosion erosion, ps_point_list *eroded)
{
    const ps_point *p = arc.p;
    double goal = 2 * erosion.area, inner = 0, gain = 0;
    double longest = 5 * goal * erosion.spacing * erosion.spacing; /* see stride */
    size_t i = 0, j = 1;
    for (; j < arc.last; j++, inner += gain) {
        gain = arc.sign * ps_turn(p[0], p[j], p[j + 1]);
        if (inner + gain > goal || (gain < 0 && j > 1)) break;
    }
    if (j == arc.last) return PS_OK;
    chord now = {p[0], gain > 0 ? reach(p[j], p[j + 1], goal - inner, gain) : p[j]};
    PS_TRY(PS_APPEND(*eroded, middle(now)));
    inner -= arc.sign * ps_turn(p[0], p[1], p[j]);
    while (j < arc.last && i < stop) {
        chord next;
        const size_t before = eroded->count;
        gain = arc.sign * ps_turn(p[i + 1], p[j], p[j + 1]);
        if ((inner + gain >= goal || gain < 0) && i + 1 < j) {
            i++;
            next = (chord){p[i], gain > 0 ? reach(p[j], p[j + 1], goal - inner, gain) : p[j]};
            inner = i + 2 < j ? inner - arc.sign * ps_turn(p[i], p[i + 1], p[j]) : 0;
        } else {
            j++;
            inner += gain;
            gain = arc.sign * ps_turn(p[i], p[i + 1], p[j]);
            next = (chord){reach(p[i + 1], p[i], goal - inner, gain), p[j]};
        }
        if (fabs(stride(now, next)) > longest)
            PS_TRY(fill_hyperbola(now, next, arc.sign, erosion.area, longest / 4, eroded));
        now = next;
        PS_TRY(PS_APPEND(*eroded, middle(now)));
        PS_TRY(ps_advance(erosion.pacer, (int64_t)(eroded->count - before)));
    }
    return PS_OK;
}

static inline bool turns_left(const ps_point *vertex)
{
    return ps_turn(vertex[-1], vertex[0], vertex[1]) > 0;
}

/* Erodes the open curve p[0..last], and appends all of the result but p[last]. An inflection is
 * the middle of an edge whose ends turn opposite ways; it stands in for each end in turn. */
static ps_status erode_arcs(ps_point *p, size_t last, ps_erosion erosion, ps_point_list *eroded)
{
    bool left = turns_left(p + 1);
    for (size_t first = 0, i = 2; i <= last; i++, left = !left) {
        while (i < last && turns_left(p + i) == left) i++;
        ps_point vertex = p[i], arc_end = i < last ? ps_between(p[i - 1], vertex, 0.5) : vertex;
        p[i] = arc_end;
        PS_TRY(PS_APPEND(*eroded, p[first]));
        PS_TRY(sweep((convex_arc){p + first, i - first, left ? 1 : -1}, SIZE_MAX, erosion, eroded));
        first = i - 1;
        p[first] = arc_end;
        p[i] = vertex;
    }
    return PS_OK;
}

/* Erodes a closed curve without inflections, whose `count` vertices are stored twice over. It
 * vanishes once the chords cut off half of its area. */
static ps_status erode_ring(const ps_point *p, size_t count, ps_erosion erosion,
                            ps_point_list *eroded)
{
    double doubled_area = 0;
    for (size_t i = 2; i < count; i++) doubled_area += fabs(ps_turn(p[0], p[i - 1], p[i]));
    if (doubled_area <= 4 * erosion.area) return PS_OK;
    PS_TRY(sweep((convex_arc){p, 2 * count, turns_left(p + 1) ? 1 : -1}, count, erosion, eroded));
    if (eroded->count) eroded->count--; /* the first chord again */
    return PS_OK;
}

size_t ps_first_inflection(const ps_point *p, size_t count)
{
    bool left = ps_turn(p[count - 1], p[0], p[1]) > 0;
    size_t i = 1;
    while (i < count && (ps_turn(p[i - 1], p[i], p[i + 1 < count ? i + 1 : 0]) > 0) == left) i++;
    return i;
}

ps_status ps_erode(ps_point_list *curve, bool closed, ps_erosion erosion, ps_point_list *eroded)
{
    size_t count = curve->count;
    eroded->count = 0;
    if (!closed) {
        PS_TRY(erode_arcs(curve->items, count - 1, erosion, eroded));
        return PS_APPEND(*eroded, curve->items[count - 1]);
    }
    size_t start = ps_first_inflection(curve->items, count);
    PS_TRY(PS_RESERVE(*curve, start + 1));
    ps_point *p = curve->items;
    for (size_t i = 0; i <= start; i++) p[count + i] = p[i];
    if (start == count) return erode_ring(p, count, erosion, eroded);
    /* Cut open at an inflection, which stays where it is, the curve erodes like an open one. */
    p[start - 1] = p[start + count] = ps_between(p[start - 1], p[start], 0.5);
    return erode_arcs(p + start - 1, count + 1, erosion, eroded);
}

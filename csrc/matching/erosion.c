/* One affine erosion: split the curve into convex arcs at its inflections, and replace each arc
 * by the midpoints of the chords that cut off a given area. */
#include "matching/erosion.h"

/* A chord touches the eroded curve at its middle. */
typedef struct {
    ps_point middle, direction;
} chord;

static inline chord chord_between(ps_point a, ps_point b)
{
    return (chord){ps_between(a, b, 0.5), ps_minus(b, a)};
}

/* Twice the signed area of a triangle. */
static inline double turn(ps_point a, ps_point b, ps_point c)
{
    return ps_cross(ps_minus(b, a), ps_minus(c, a));
}

static inline bool is_straight(ps_point a, ps_point b, ps_point c, double rounding)
{
    ps_point u = ps_minus(b, a), v = ps_minus(c, b);
    return fabs(ps_cross(u, v)) <= rounding * (fabs(u.x) + fabs(u.y) + fabs(v.x) + fabs(v.y));
}

void ps_drop_straight_vertices(ps_point_list *curve, bool closed, double rounding)
{
    ps_point *p = curve->items;
    size_t first = 0, end = 0;
    for (size_t i = 0; i < curve->count; i++) {
        while (end >= 2 && is_straight(p[end - 2], p[end - 1], p[i], rounding)) end--;
        p[end++] = p[i];
    }
    while (closed && end - first >= 3) {
        if (is_straight(p[end - 2], p[end - 1], p[first], rounding)) end--;
        else if (is_straight(p[end - 1], p[first], p[first + 1], rounding)) first++;
        else break;
    }
    curve->count = end - first;
    if (first) memmove(p, p + first, curve->count * sizeof *p);
}

/* Whether the parabola that touches both chords leaves more than `sliver` beyond its own chord.
 * That area is two thirds of the triangle under the tangents. */
static inline bool too_far(chord from, chord to, double sliver)
{
    ps_point step = ps_minus(to.middle, from.middle);
    double product = ps_cross(from.direction, step) * ps_cross(step, to.direction);
    return fabs(product) > 3 * sliver * fabs(ps_cross(from.direction, to.direction));
}

/* Appends the eroded arc p[0..last], without its ends; stops once a chord starts at p[stop]. */
static ps_status sweep(const ps_point *p, size_t last, size_t stop, double sign, ps_erosion erosion,
                       ps_point_list *eroded)
{
    double goal = 2 * erosion.area, inner = 0, gain = 0;
    size_t i = 0, j = 1;
    for (; j < last; j++, inner += gain)
        if (inner + (gain = sign * turn(p[0], p[j], p[j + 1])) > goal) break;
    if (j == last) return PS_OK;
    ps_point a = p[0], b = ps_between(p[j], p[j + 1], (goal - inner) / gain);
    chord kept = chord_between(a, b);
    PS_TRY(PS_APPEND(*eroded, kept.middle));
    while (j < last && i < stop) {
        ps_point c = ps_minus(b, a), along_a = ps_minus(p[i + 1], a), along_b = ps_minus(p[j + 1], b);
        double alpha = sign * ps_cross(along_a, c), beta = sign * ps_cross(c, along_b);
        double gamma = sign * ps_cross(along_a, along_b);
        double u = 1, v = 1;
        bool start_arrives = alpha + gamma <= beta && i + 1 < j;
        if (start_arrives) v = alpha > 0 ? alpha / (beta - gamma) : 0;
        else u = beta > 0 && alpha + gamma > beta ? beta / (alpha + gamma) : 0;
        ps_point next_a = ps_between(a, p[i + 1], u), next_b = ps_between(b, p[j + 1], v);
        chord previous = chord_between(a, b), next = chord_between(next_a, next_b);
        if (too_far(previous, next, erosion.sliver)) {
            for (int halvings = 0; halvings < 60; halvings++) {
                u /= 2;
                v = fmin(1, fmax(0, u * alpha / (beta - u * gamma)));
                next_a = ps_between(a, p[i + 1], u), next_b = ps_between(b, p[j + 1], v);
                next = chord_between(next_a, next_b);
                if (!too_far(previous, next, erosion.sliver)) break;
            }
        } else if (start_arrives) i++;
        else j++;
        if (too_far(kept, next, erosion.sliver)) {
            kept = previous;
            PS_TRY(PS_APPEND(*eroded, kept.middle));
        }
        a = next_a, b = next_b;
    }
    return PS_APPEND(*eroded, ps_between(a, b, 0.5));
}

static ps_status erode_arcs(ps_point *p, size_t last, ps_erosion erosion, ps_point_list *eroded)
{
    size_t first = 0;
    bool left = turn(p[0], p[1], p[2]) > 0;
    for (size_t i = 2; i <= last; i++) {
        if (i < last && (turn(p[i - 1], p[i], p[i + 1]) > 0) == left) continue;
        ps_point vertex = p[i], end = i < last ? ps_between(p[i - 1], vertex, 0.5) : vertex;
        p[i] = end;
        PS_TRY(PS_APPEND(*eroded, p[first]));
        PS_TRY(sweep(p + first, i - first, i - first, left ? 1 : -1, erosion, eroded));
        p[first = i - 1] = end;
        p[i] = vertex;
        left = !left;
    }
    return PS_OK;
}

ps_status ps_erode(ps_point_list *curve, bool closed, ps_erosion erosion, ps_point_list *eroded)
{
    size_t count = curve->count;
    eroded->count = 0;
    if (!closed) {
        PS_TRY(erode_arcs(curve->items, count - 1, erosion, eroded));
        return PS_APPEND(*eroded, curve->items[count - 1]);
    }
    PS_TRY(PS_RESERVE(*curve, count + 3));
    ps_point *p = curve->items;
    for (size_t i = 0; i < count + 3; i++) p[count + i] = p[i];
    bool left = turn(p[0], p[1], p[2]) > 0;
    for (size_t i = 2; i <= count; i++) {
        if ((turn(p[i - 1], p[i], p[i + 1]) > 0) == left) continue;
        p[i - 1] = p[i + count] = ps_between(p[i - 1], p[i], 0.5);
        return erode_arcs(p + i - 1, count + 1, erosion, eroded);
    }
    double doubled_area = 0;
    for (size_t i = 2; i < count; i++) doubled_area += turn(p[0], p[i - 1], p[i]);
    if (fabs(doubled_area) <= 4 * erosion.area) return PS_OK;
    PS_TRY(sweep(p, 2 * count, count, left ? 1 : -1, erosion, eroded));
    if (eroded->count) eroded->count--;
    return PS_OK;
}

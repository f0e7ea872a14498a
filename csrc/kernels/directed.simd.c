/* Branch and bound over two point trees. A bound uses the same operations as the distance that it
 * bounds, and rounding is monotone, so none needs a margin. */
#include "kernels/directed.h"

#include "base/simd.h"

enum {
    VECTORS = PS_FAN / PS_F64_LANES,
    SCANNED_POINTS = 256, /* a set this small is scanned sooner than searched */
    VISIT_CYCLES = 30,    /* to measure one group of eight */
    VISITS_PER_POINT = 8, /* cost as much as sorting would have */
};

typedef union {
    vf64 vectors[VECTORS];
    double of[PS_FAN];
} group;

typedef struct {
    const ps_point_tree *from, *to;
    ps_pacer *pacer;
    int64_t visits, budget;
    int64_t hint; /* the group of `to` that held the last neighbour found */
    ps_farthest farthest;
} walk;

PS_INLINE vf64 at(const double *values, int64_t first, int vector)
{
    return ((const vf64 *)(values + first))[vector];
}

PS_INLINE double least_of(const vf64 *values)
{
    vf64 least = values[0];
    for (int v = 1; v < VECTORS; v++) least = vf64_min(least, values[v]);
    return vf64_least(least);
}

/* The first place that holds `value`, which then becomes infinite. */
PS_INLINE int take_first(group *values, double value)
{
    static const group places = {.of = {0, 1, 2, 3, 4, 5, 6, 7}};
    uint32_t halves = 0;
    for (int v = 0; v < VECTORS; v++)
        halves |= vi32_bits((vi32)(values->vectors[v] == value)) << v * PS_F32_LANES;
    int place = __builtin_ctz(halves) / 2;
    for (int v = 0; v < VECTORS; v++)
        values->vectors[v] =
            vf64_select(places.vectors[v] == (double)place, vf64_all(INFINITY), values->vectors[v]);
    return place;
}

/* The place of the largest of eight non-negative numbers or -1s, which sort as integers do. */
PS_INLINE int largest_place(const group *values)
{
    int64_t keys[PS_FAN], largest = INT64_MIN;
    memcpy(keys, values, sizeof keys);
    for (int i = 0; i < PS_FAN; i++) largest = keys[i] > largest ? keys[i] : largest;
    int places = 0;
    for (int i = 0; i < PS_FAN; i++) places |= (keys[i] == largest) << i;
    return __builtin_ctz(places);
}

PS_INLINE double least_square(const ps_level *points, int64_t first, int64_t end, ps_point point)
{
    vf64 least[VECTORS];
    for (int v = 0; v < VECTORS; v++) least[v] = vf64_all(INFINITY);
    for (; first < end; first += PS_FAN)
        for (int v = 0; v < VECTORS; v++) {
            vf64 x = at(points->low_x, first, v) - point.x;
            vf64 y = at(points->low_y, first, v) - point.y;
            least[v] = vf64_min(least[v], x * x + y * y);
        }
    return least_of(least);
}

/* Lowers `best` by the points under one group of boxes, nearest box first, until it is `enough`.
 * The recursion is at most PS_LEVELS deep, here and in `refine`. */
static double search_group(walk *state, int level, int64_t first, ps_point point, double enough,
                           double best)
{
    const ps_level *boxes = state->to->levels + level;
    group gaps;
    for (int v = 0; v < VECTORS; v++) {
        vf64 x = vf64_max(vf64_all(point.x), at(boxes->low_x, first, v));
        vf64 y = vf64_max(vf64_all(point.y), at(boxes->low_y, first, v));
        x = vf64_min(x, at(boxes->high_x, first, v)) - point.x;
        y = vf64_min(y, at(boxes->high_y, first, v)) - point.y;
        gaps.vectors[v] = x * x + y * y;
    }
    while (best > enough) {
        double gap = least_of(gaps.vectors);
        if (!(gap < best)) break;
        int nearest = take_first(&gaps, gap);
        if (first + nearest >= boxes->count) continue; /* padding */
        state->visits++;
        int64_t below = (first + nearest) * PS_FAN;
        double square = level > 1 ? search_group(state, level - 1, below, point, enough, best)
                                  : least_square(boxes - 1, below, below + PS_FAN, point);
        if (square < best && level == 1) state->hint = below;
        best = square < best ? square : best;
    }
    return best;
}

/* The squared distance to `to`, given an upper bound; or any bound that is at most `enough`. */
PS_INLINE double nearest_square(walk *state, int64_t place, double enough, double bound)
{
    const ps_point_tree *to = state->to;
    ps_point point = {state->from->levels[0].low_x[place], state->from->levels[0].low_y[place]};
    if (to->count <= SCANNED_POINTS) return least_square(to->levels, 0, to->count, point);
    return search_group(state, to->top - 1, 0, point, enough, bound);
}

/* PS_TOO_LARGE means that the trees should be sorted. */
PS_INLINE ps_status account(walk *state)
{
    int64_t visits = state->visits;
    state->visits = 0;
    if ((state->budget -= visits) < 0) return PS_TOO_LARGE;
    return ps_spend(state->pacer, (visits + 2) * VISIT_CYCLES);
}

/* No point of a box is farther from `to` than its farthest corner is from a point of `to`. */
PS_INLINE void tighten(const ps_level *boxes, int64_t first, bool are_points, const double *xs,
                       const double *ys, int stride, int count, group *bounds)
{
    for (int v = 0; v < VECTORS; v++) {
        vf64 low_x = at(boxes->low_x, first, v), high_x = at(boxes->high_x, first, v);
        vf64 low_y = at(boxes->low_y, first, v), high_y = at(boxes->high_y, first, v);
        vf64 least = bounds->vectors[v];
        for (int i = 0; i < count * stride; i += stride) {
            vf64 x = xs[i] - low_x, y = ys[i] - low_y;
            if (!are_points) x = vf64_max(x, high_x - xs[i]), y = vf64_max(y, high_y - ys[i]);
            least = vf64_min(least, x * x + y * y);
        }
        bounds->vectors[v] = least;
    }
}

static ps_status refine_boxes(walk *state, int level, int64_t first);
static ps_status refine_points(walk *state, int64_t first);

PS_INLINE ps_status measure_point(walk *state, int64_t place, double bound)
{
    ps_farthest *farthest = &state->farthest;
    int32_t index = state->from->levels[0].first[place];
    bool wins_ties = index < farthest->index;
    double enough = wins_ties ? nextafter(farthest->square, -1) : farthest->square;
    double square = nearest_square(state, place, enough, bound);
    if (square > enough) *farthest = (ps_farthest){square, farthest->index < 0 ? -1 : index};
    return account(state);
}

/* Opens those of a group of boxes that could hold the farthest point, the likeliest first. */
PS_INLINE ps_status refine(walk *state, int level, int64_t first)
{
    const ps_level *boxes = state->from->levels + level, *targets = state->to->levels;
    const ps_point *landmarks = state->to->landmarks;
    group bounds;
    for (int i = 0; i < PS_FAN; i++) bounds.of[i] = first + i < boxes->count ? INFINITY : -1;
    tighten(boxes, first, !level, &landmarks->x, &landmarks->y, 2, PS_LANDMARKS, &bounds);
    for (int64_t hint = -1;;) {
        if (hint != state->hint) {
            hint = state->hint;
            tighten(boxes, first, !level, targets->low_x + hint, targets->low_y + hint, 1, PS_FAN,
                    &bounds);
        }
        int place = largest_place(&bounds);
        double bound = bounds.of[place];
        if (bound < state->farthest.square || bound < 0) return PS_OK;
        bounds.of[place] = -1;
        int64_t box = first + place;
        if (bound == state->farthest.square && boxes->first[box] > state->farthest.index) continue;
        PS_TRY(level == 0   ? measure_point(state, box, bound)
               : level == 1 ? refine_points(state, box * PS_FAN)
                            : refine_boxes(state, level - 1, box * PS_FAN));
    }
}

static ps_status refine_points(walk *state, int64_t first) { return refine(state, 0, first); }

static ps_status refine_boxes(walk *state, int level, int64_t first)
{
    return refine(state, level, first);
}

static ps_status measure_all(walk *state, double *squares)
{
    const ps_level *points = state->from->levels;
    if (state->to->count > SCANNED_POINTS) state->hint = 0;
    for (int64_t i = 0; i < points->count; i++) {
        ps_point point = {points->low_x[i], points->low_y[i]};
        if (i && point.x == points->low_x[i - 1] && point.y == points->low_y[i - 1]) {
            squares[points->first[i]] = squares[points->first[i - 1]];
            continue;
        }
        double bound = INFINITY;
        if (state->hint >= 0)
            bound = least_square(state->to->levels, state->hint, state->hint + PS_FAN, point);
        squares[points->first[i]] = nearest_square(state, i, 0, bound);
        PS_TRY(account(state));
    }
    return PS_OK;
}

/* Walks the trees as they are, within a budget; failing that, sorts them and walks again. */
static ps_status walk_trees(ps_point_tree *from, ps_point_tree *to, ps_pacer *pacer,
                            ps_farthest *farthest, double *squares)
{
    for (;;) {
        int64_t budget = VISITS_PER_POINT * ((squares ? 2 : 1) * from->count + to->count);
        walk state = {from, to, pacer, 0, from->sorted && to->sorted ? INT64_MAX : budget, -1,
                      *farthest};
        ps_status status =
            squares ? measure_all(&state, squares) : refine_boxes(&state, from->top - 1, 0);
        *farthest = state.farthest;
        if (status != PS_TOO_LARGE) return status;
        PS_TRY(ps_sort_points(from, pacer));
        PS_TRY(ps_sort_points(to, pacer));
    }
}

ps_status PS_TARGETED(ps_raise_farthest)(ps_point_tree *from, ps_point_tree *to, ps_pacer *pacer,
                                         ps_farthest *farthest)
{
    return walk_trees(from, to, pacer, farthest, NULL);
}

ps_status PS_TARGETED(ps_nearest_squares)(ps_point_tree *from, ps_point_tree *to, ps_pacer *pacer,
                                          double *squares)
{
    return walk_trees(from, to, pacer, &(ps_farthest){0, -1}, squares);
}

/* A box that lies within a radius is counted whole, and one beyond it is skipped; only those
 * that straddle it are opened. Rounding is monotone, so bounds that follow the distance's own
 * arithmetic need no margin.
 *
 * A Hausdorff distance is the largest of 16 terms: from each point of the query to the piece, and
 * from each point of the piece to the query. A box also shows which terms can pass a radius, and
 * which points can be the nearest in each. What lies inside it is measured by those alone.
 *
 * The tree stores no pieces. They are made from the codes' points when first needed, and all
 * queries visit a block before the next one, so each is made at most once. */
#include "matching/search/counts.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "matching/search/lanes.h"

enum {
    GROUP_SIZE = PS_PIECE_FAN * PS_PIECE_LEAF,
    BLOCK_SIZE = PS_PIECE_FAN * GROUP_SIZE,
    BLOCK_LEAVES = BLOCK_SIZE / PS_PIECE_LEAF,
    BOX_VECTORS = PS_PIECE_FAN / PS_F32_LANES,
    LEAF_VECTORS = PS_PIECE_LEAF / PS_F32_LANES,
    TERMS = 2 * PS_PIECE_STEPS,
    SAMPLE_BAND = 2, /* points further apart along their pieces are seldom the nearest */
    SAMPLE_RATE = 3, /* an estimate measures this many times the root of the number of pieces */
    STEPS_BETWEEN_POLLS = 1 << 19, /* a step is one radius or one point against a set of boxes */
};

typedef struct {
    const ps_piece_tree *tree;
    bool sampled, pointwise;
    const ps_code_point *query; /* points 1 to 8; the origin precedes them */
    const float *limits; /* for each radius, the greatest square whose root is within it */
    int32_t *counts;
    int64_t steps;
    vpiece (*pieces)[LEAF_VECTORS]; /* of the current block's leaves, where made */
    vi32 *lane_counts; /* for each radius, the pieces counted in each lane */
    bool made[BLOCK_LEAVES];
} counter;

/* What is undecided in a box: the radii from `first` up to `end`, a bit for each term, and in
 * partners[term * PS_PIECE_FAN] a bit for each point of the other set, the origin lowest. */
typedef struct {
    int first, end;
    uint32_t terms;
    const int32_t *partners;
} doubt;

/* The same for 16 boxes. */
typedef struct {
    int32_t first[PS_PIECE_FAN], end[PS_PIECE_FAN], terms[PS_PIECE_FAN],
        partners[TERMS][PS_PIECE_FAN];
    uint32_t open; /* a bit for each box that straddles a radius */
} doubts;

PS_INLINE doubt doubt_in(const doubts *all, int box)
{
    return (doubt){all->first[box], all->end[box], (uint32_t)all->terms[box],
                   (const int32_t *)all->partners + box};
}

PS_INLINE vf32 squared_length(ps_code_point point)
{
    return vf32_all(point.x * point.x + point.y * point.y);
}

PS_INLINE vf32 side(const float sides[PS_PIECE_FAN], int vector)
{
    return ((const vf32 *)sides)[vector];
}

typedef struct {
    vf32 least, most;
} squared_range;

/* How near and how far `point` can be from point `i` of the pieces in each box. */
PS_INLINE squared_range bound_pair(const ps_piece_boxes *boxes, int v, int i, ps_code_point point)
{
    vf32 left = side(boxes->low[i][0], v) - point.x, right = point.x - side(boxes->high[i][0], v);
    vf32 down = side(boxes->low[i][1], v) - point.y, up = point.y - side(boxes->high[i][1], v);
    return (squared_range){squared_norm(vf32_max(vf32_max(left, right), (vf32){0}),
                                        vf32_max(vf32_max(down, up), (vf32){0})),
                           squared_norm(vf32_min(left, right), vf32_min(down, up))};
}

/* Bounds one term in each box, and notes the partners that come within `limit`. */
PS_INLINE void bound_term(const counter *c, const ps_piece_boxes *boxes, int term,
                          uint32_t partners, float limit, squared_range ranges[BOX_VECTORS],
                          int32_t near[PS_PIECE_FAN])
{
    bool from_query = term < PS_PIECE_STEPS;
    int own = term % PS_PIECE_STEPS;
    vf32 start = from_query ? squared_length(c->query[own]) : vf32_all(__builtin_inff());
    vi32 found[BOX_VECTORS] = {{0}};
    for (int v = 0; v < BOX_VECTORS; v++) ranges[v] = (squared_range){start, start};
    for (partners &= ~(uint32_t)from_query; partners; partners &= partners - 1) {
        int other = __builtin_ctz(partners) - 1;
        ps_code_point point = c->query[from_query ? own : other];
        for (int v = 0; v < BOX_VECTORS; v++) {
            squared_range pair = bound_pair(boxes, v, from_query ? other : own, point);
            ranges[v].least = vf32_min(ranges[v].least, pair.least);
            ranges[v].most = vf32_min(ranges[v].most, pair.most);
            found[v] |= (pair.least <= limit) & (1 << (other + 1));
        }
    }
    for (int v = 0; v < BOX_VECTORS; v++) ((vi32 *)near)[v] = found[v];
}

/* Counts the boxes that lie within each radius from `first` up to `end`. Each box holds `size`
 * pieces, from the one at `start` on, until the tree's pieces run out. */
PS_INLINE void tally(counter *c, const vf32 *at_most, int64_t start, int size, int first, int end)
{
    int64_t left = c->tree->count - start;
    int whole = PS_PIECE_FAN, rest = 0;
    if (left < whole * size) whole = (int)left / size, rest = (int)left % size;
    for (int i = first; i < end; i++) {
        uint64_t within = 0;
        for (int v = 0; v < BOX_VECTORS; v++)
            within |= (uint64_t)vi32_bits(at_most[v] <= c->limits[i]) << v * PS_F32_LANES;
        c->counts[i] += size * __builtin_popcountll(within & (((uint64_t)1 << whole) - 1)) +
                        rest * (int)(within >> whole & 1);
    }
    c->steps += end - first + PS_PIECE_STEPS;
}

/* Finds the radii that each box of a vector straddles, and the terms that can pass the first. */
PS_INLINE void find_doubts(const counter *c, doubt outer, int v, vf32 at_least, vf32 at_most,
                           squared_range (*ranges)[BOX_VECTORS], doubts *found)
{
    vi32 first = outer.end - (vi32){0}, end = first, terms = {0};
    vf32 first_limit = vf32_all(__builtin_inff());
    for (int i = outer.end - 1; i >= outer.first; i--) {
        vi32 reached = at_least <= c->limits[i];
        first += reached, end += at_most <= c->limits[i];
        first_limit = vf32_select(reached, vf32_all(c->limits[i]), first_limit);
    }
    for (uint32_t left = outer.terms; left; left &= left - 1)
        terms |= (ranges[__builtin_ctz(left)][v].most > first_limit) & (int32_t)(left & -left);
    ((vi32 *)found->first)[v] = first, ((vi32 *)found->end)[v] = end,
           ((vi32 *)found->terms)[v] = terms;
    found->open |= vi32_bits(first < end) << v * PS_F32_LANES;
}

/* Counts the boxes that lie within each radius, and finds those to open. */
static void count_boxes(counter *c, const ps_piece_boxes *boxes, int64_t start, int size,
                        doubt outer, doubts *found)
{
    squared_range ranges[TERMS][BOX_VECTORS];
    vf32 at_least[BOX_VECTORS] = {{0}}, at_most[BOX_VECTORS] = {{0}};
    float limit = c->limits[outer.end - 1];
    found->open = 0;
    /* The last points go first: they differ most, and often put all the boxes out of reach. */
    for (uint32_t left = outer.terms; left;) {
        int term = 31 - __builtin_clz(left);
        left ^= 1u << term;
        bound_term(c, boxes, term, (uint32_t)outer.partners[term * PS_PIECE_FAN], limit,
                   ranges[term], found->partners[term]);
        vi32 in_reach = {0};
        for (int v = 0; v < BOX_VECTORS; v++) {
            at_least[v] = vf32_max(at_least[v], ranges[term][v].least);
            at_most[v] = vf32_max(at_most[v], ranges[term][v].most);
            in_reach |= at_least[v] <= limit;
        }
        c->steps++;
        if (!vi32_bits(in_reach)) return;
    }
    tally(c, at_most, start, size, outer.first, outer.end);
    for (int v = 0; v < BOX_VECTORS; v++)
        find_doubts(c, outer, v, at_least[v], at_most[v], ranges, found);
    int64_t left = c->tree->count - start;
    if (left < size * PS_PIECE_FAN) found->open &= (1u << (left + size - 1) / size) - 1;
}

/* Makes every `stride`th piece from `start` on. Past the last piece, it repeats the first. */
static void make_pieces(const ps_piece_tree *tree, int64_t start, int64_t stride,
                        vpiece pieces[LEAF_VECTORS])
{
    code_lanes lanes[LEAF_VECTORS];
    size_t piece_bytes = PS_PIECE_STEPS * point_bytes(tree->codes.on_grid);
    for (int i = 0; i < PS_PIECE_LEAF; i++) {
        int32_t row = tree->rows[start + i * stride < tree->count ? start + i * stride : start];
        const char *code = code_at(tree->codes, (uint64_t)row);
        __builtin_prefetch(code + tree->piece * piece_bytes);
        __builtin_prefetch(code + (tree->piece + 1) * piece_bytes);
        lanes[i / PS_F32_LANES].codes[i % PS_F32_LANES] = code;
    }
    for (int v = 0; v < LEAF_VECTORS; v++) {
        lanes[v].on_grid = tree->codes.on_grid;
        load_piece(&lanes[v], tree->piece, &pieces[v]);
    }
}

/* The squared distance to each piece of a leaf, as far as the terms in doubt tell it. */
PS_INLINE void measure_leaf(const ps_code_point *query, const vpiece *pieces, doubt open,
                            vf32 *worst)
{
    vf32 nearest[LEAF_VECTORS];
    for (int v = 0; v < LEAF_VECTORS; v++) worst[v] = (vf32){0};
    for (uint32_t terms = open.terms; terms; terms &= terms - 1) {
        int term = __builtin_ctz(terms), own = term % PS_PIECE_STEPS;
        bool from_query = term < PS_PIECE_STEPS;
        vf32 start = from_query ? squared_length(query[own]) : vf32_all(__builtin_inff());
        for (int v = 0; v < LEAF_VECTORS; v++) nearest[v] = start;
        for (uint32_t left = (uint32_t)open.partners[term * PS_PIECE_FAN]; left; left &= left - 1) {
            int other = __builtin_ctz(left) - 1, in_piece = from_query ? other : own;
            ps_code_point point = query[own + other - in_piece];
            for (int v = 0; v < LEAF_VECTORS; v++)
                nearest[v] =
                    vf32_min(nearest[v], squared_distance(pieces[v].points[in_piece], point));
        }
        for (int v = 0; v < LEAF_VECTORS; v++) worst[v] = vf32_max(worst[v], nearest[v]);
    }
}

/* Counts the first `present` of a leaf's squared distances. */
PS_INLINE void count_in_lanes(counter *c, vf32 *distances, int64_t present, int first, int end)
{
    for (int64_t spare = present; spare < PS_PIECE_LEAF; spare++)
        distances[spare / PS_F32_LANES][spare % PS_F32_LANES] = __builtin_inff();
    vi32 *lane_counts = c->lane_counts;
    const float *limits = c->limits;
    for (int i = first; i < end; i++) {
        vi32 within = lane_counts[i];
        for (int v = 0; v < LEAF_VECTORS; v++) within -= distances[v] <= limits[i];
        lane_counts[i] = within;
    }
    c->steps += end - first + PS_PIECE_STEPS;
}

static void collect_lanes(counter *c, int radius_count, int32_t weight)
{
    for (int i = 0; i < radius_count; i++) {
        int32_t sum = 0;
        for (int lane = 0; lane < PS_F32_LANES; lane++) sum += c->lane_counts[i][lane];
        c->counts[i] += weight * sum;
        c->lane_counts[i] = (vi32){0};
    }
}

static void count_leaf(counter *c, int64_t start, doubt open)
{
    int slot = (int)(start / PS_PIECE_LEAF % BLOCK_LEAVES);
    if (!c->made[slot]) make_pieces(c->tree, start, 1, c->pieces[slot]);
    c->made[slot] = true;
    vf32 distances[LEAF_VECTORS];
    measure_leaf(c->query, c->pieces[slot], open, distances);
    count_in_lanes(c, distances, c->tree->count - start, open.first, open.end);
}

static void count_group(counter *c, int64_t start, doubt open)
{
    doubts leaves;
    count_boxes(c, &c->tree->leaves[start / GROUP_SIZE], start, PS_PIECE_LEAF, open, &leaves);
    for (uint32_t left = leaves.open; left; left &= left - 1) {
        int leaf = __builtin_ctz(left);
        count_leaf(c, start + leaf * PS_PIECE_LEAF, doubt_in(&leaves, leaf));
    }
}

static void count_block(counter *c, int64_t start, int radius_count)
{
    int32_t partners[TERMS * PS_PIECE_FAN];
    for (int term = 0; term < TERMS; term++)
        partners[term * PS_PIECE_FAN] =
            c->pointwise ? 2 << term % PS_PIECE_STEPS : (2 << PS_PIECE_STEPS) - 1;
    uint32_t terms = (1u << TERMS) - (c->pointwise ? 1u << PS_PIECE_STEPS : 1);
    doubt everything = {0, radius_count, terms, partners};
    doubts groups;
    count_boxes(c, &c->tree->groups[start / BLOCK_SIZE], start, GROUP_SIZE, everything, &groups);
    for (uint32_t left = groups.open; left; left &= left - 1) {
        int group = __builtin_ctz(left);
        count_group(c, start + group * GROUP_SIZE, doubt_in(&groups, group));
    }
    if (groups.open) collect_lanes(c, radius_count, 1);
}

/* Measures a block's worth of every `stride`th piece. */
static void count_sample(counter *c, int64_t start, int64_t stride, int radius_count)
{
    for (int slot = 0; slot < BLOCK_LEAVES && start < c->tree->count; slot++) {
        if (!c->made[slot]) make_pieces(c->tree, start, stride, c->pieces[slot]);
        c->made[slot] = true;
        vf32 distances[LEAF_VECTORS];
        ROLLED for (int v = 0; v < LEAF_VECTORS; v++) {
            const vpoint *points = c->pieces[slot][v].points;
            distances[v] =
                c->pointwise
                    ? squared_hausdorff(c->query, points, PS_PIECE_STEPS, true, 0)
                    : squared_hausdorff(c->query, points, PS_PIECE_STEPS, true, SAMPLE_BAND);
        }
        int64_t left = c->tree->count - start;
        count_in_lanes(c, distances,
                       left < stride * PS_PIECE_LEAF ? (left + stride - 1) / stride : left, 0,
                       radius_count);
        start += stride * PS_PIECE_LEAF;
    }
    collect_lanes(c, radius_count, (int32_t)stride);
}

static float greatest_square_within(float radius)
{
    float square = radius * radius;
    while (square > 0 && !(square <= FLT_MAX && sqrtf(square) <= radius))
        square = nextafterf(square, 0);
    while (square < FLT_MAX && sqrtf(nextafterf(square, FLT_MAX)) <= radius)
        square = nextafterf(square, FLT_MAX);
    return square;
}

static ps_status count_blocks(counter *c, ps_count_queries queries, float *limits, int32_t *counts,
                              ps_cancelled cancelled)
{
    const int64_t base = queries.offsets[0];
    for (int64_t i = base; i < queries.offsets[queries.count]; i++)
        limits[i - base] = greatest_square_within(queries.radii[i]);
    int64_t stride = c->sampled ? 1 + (int64_t)sqrt((double)c->tree->count) / SAMPLE_RATE : 1;
    for (int64_t start = 0; start < c->tree->count; start += stride * BLOCK_SIZE) {
        memset(c->made, 0, sizeof c->made);
        for (int64_t query = 0; query < queries.count; query++) {
            int64_t offset = queries.offsets[query];
            c->query = queries.features[query].pieces[c->tree->piece] + 1;
            c->limits = limits + (offset - base), c->counts = counts + offset;
            int radius_count = (int)(queries.offsets[query + 1] - offset);
            if (c->sampled)
                count_sample(c, start, stride, radius_count);
            else
                count_block(c, start, radius_count);
            if (c->steps < STEPS_BETWEEN_POLLS) continue;
            if (cancelled()) return PS_CANCELLED;
            c->steps = 0;
        }
    }
    return PS_OK;
}

ps_status PS_TARGETED(ps_count_pieces)(const ps_piece_tree *tree, ps_count_queries queries,
                                       ps_shortcuts shortcuts, int32_t *counts,
                                       ps_cancelled cancelled)
{
    counter c = {
        .tree = tree, .sampled = shortcuts & PS_SAMPLED, .pointwise = shortcuts & PS_POINTWISE};
    int64_t most_radii = 1;
    for (int64_t query = 0; query < queries.count; query++) {
        int64_t radii = queries.offsets[query + 1] - queries.offsets[query];
        most_radii = radii > most_radii ? radii : most_radii;
    }
    c.pieces = aligned_alloc(64, BLOCK_LEAVES * sizeof *c.pieces);
    c.lane_counts = calloc((size_t)most_radii, sizeof *c.lane_counts);
    float *limits =
        malloc((size_t)(queries.offsets[queries.count] - queries.offsets[0] + 1) * sizeof *limits);
    ps_status status = c.pieces && c.lane_counts && limits
                           ? count_blocks(&c, queries, limits, counts, cancelled)
                           : PS_NO_MEMORY;
    free(limits);
    free(c.pieces);
    free(c.lane_counts);
    return status;
}

static void bound_values(const vf32 values[LEAF_VECTORS], float *least, float *greatest)
{
    vf32 low = values[0], high = values[0];
    for (int v = 1; v < LEAF_VECTORS; v++)
        low = vf32_min(low, values[v]), high = vf32_max(high, values[v]);
    float lowest = low[0], highest = high[0];
    for (int lane = 1; lane < PS_F32_LANES; lane++) {
        lowest = low[lane] < lowest ? low[lane] : lowest;
        highest = high[lane] > highest ? high[lane] : highest;
    }
    *least = lowest + 0.0f, *greatest = highest + 0.0f; /* one sign of zero on every target */
}

void PS_TARGETED(ps_bound_leaves)(const ps_piece_tree *tree, float (*bounds)[2][PS_PIECE_STEPS][2])
{
    for (int64_t start = 0; start < tree->count; start += PS_PIECE_LEAF, bounds++) {
        vpiece pieces[LEAF_VECTORS];
        make_pieces(tree, start, 1, pieces);
        for (int i = 0; i < PS_PIECE_STEPS; i++) {
            vf32 x[LEAF_VECTORS], y[LEAF_VECTORS];
            for (int v = 0; v < LEAF_VECTORS; v++)
                x[v] = pieces[v].points[i].x, y[v] = pieces[v].points[i].y;
            bound_values(x, &(*bounds)[0][i][0], &(*bounds)[1][i][0]);
            bound_values(y, &(*bounds)[0][i][1], &(*bounds)[1][i][1]);
        }
    }
}

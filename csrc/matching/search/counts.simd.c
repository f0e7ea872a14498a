/* A box that lies within a radius is counted whole, and one beyond it is skipped; only those
 * that straddle it are opened. Rounding is monotone, so bounds that follow the distance's own
 * arithmetic need no margin.
 *
 * The tree stores no pieces. They are made from the codes' points when first needed, and all
 * queries visit a block before the next one, so each is made at most once. */
#include "matching/search/counts.h"

#include <math.h>
#include <stdlib.h>

#include "matching/search/lanes.h"

enum {
    GROUP_SIZE = PS_PIECE_FAN * PS_PIECE_LEAF,
    BLOCK_SIZE = PS_PIECE_FAN * GROUP_SIZE,
    BLOCK_LEAVES = BLOCK_SIZE / PS_PIECE_LEAF,
    BOX_VECTORS = PS_PIECE_FAN / PS_F32_LANES,
    LEAF_VECTORS = PS_PIECE_LEAF / PS_F32_LANES,
    BANDS = 2, /* the narrow bands, of 1 and 2 places, that have a kernel */
    SAMPLE_RATE = 4, /* an estimate measures this many times the root of the number of pieces */
    STEPS_BETWEEN_POLLS = 1 << 19, /* a step is one radius or one point against a set of boxes */
};

typedef struct {
    const ps_piece_tree *tree;
    ps_effort effort;
    const ps_code_point *query; /* points 1 to 8; the origin precedes them */
    const float *radii;
    int32_t *counts;
    int64_t steps;
    vpiece (*pieces)[LEAF_VECTORS]; /* of the current block's leaves, where made */
    vi32 *lane_counts; /* for each radius, the pieces counted in each lane */
    bool made[BLOCK_LEAVES];
} counter;

/* For each of 16 boxes, the radii from `first` up to `end` that it straddles. */
typedef struct {
    vi32 first[BOX_VECTORS], end[BOX_VECTORS];
    uint32_t open; /* a bit for each box that straddles any */
    vf32 beyond[BOX_VECTORS][BANDS]; /* how near the pairs of points outside each band can be */
} straddles;

PS_INLINE vf32 side(const float sides[PS_PIECE_FAN], int vector) { return ((const vf32 *)sides)[vector]; }

PS_INLINE vf32 squared_to_nearest(const ps_piece_boxes *boxes, int v, int i, ps_code_point point)
{
    vf32 x = vf32_min(vf32_max(vf32_all(point.x), side(boxes->low[i][0], v)), side(boxes->high[i][0], v));
    vf32 y = vf32_min(vf32_max(vf32_all(point.y), side(boxes->low[i][1], v)), side(boxes->high[i][1], v));
    return squared_distance((vpoint){x, y}, point);
}

PS_INLINE vf32 squared_to_farthest(const ps_piece_boxes *boxes, int v, int i, ps_code_point point)
{
    return squared_norm(vf32_max(point.x - side(boxes->low[i][0], v), side(boxes->high[i][0], v) - point.x),
                        vf32_max(point.y - side(boxes->low[i][1], v), side(boxes->high[i][1], v) - point.y));
}

PS_INLINE vf32 pointwise_at_most(const ps_code_point *query, const ps_piece_boxes *boxes, int v)
{
    vf32 worst = {0};
    for (int i = 0; i < PS_PIECE_STEPS; i++) worst = vf32_max(worst, squared_to_farthest(boxes, v, i, query[i]));
    return vf32_sqrt(worst);
}

PS_INLINE vf32 pointwise_at_least(const ps_code_point *query, const ps_piece_boxes *boxes, int v)
{
    vf32 worst = {0};
    for (int i = 0; i < PS_PIECE_STEPS; i++)
        worst = vf32_max(worst, squared_to_nearest(boxes, v, i, query[i]));
    return vf32_sqrt(worst);
}

/* Also gives the least distance between points that lie outside each band. */
static vf32 hausdorff_at_least(const ps_code_point *query, const ps_piece_boxes *boxes, int v,
                               vf32 beyond[BANDS])
{
    vf32 to_boxes[PS_PIECE_STEPS + 1], apart[BANDS], worst = {0}, far = vf32_all(__builtin_inff());
    for (int band = 0; band < BANDS; band++) apart[band] = far;
    UNROLLED for (int j = 0; j <= PS_PIECE_STEPS; j++) {
        vf32 to_query = far;
        UNROLLED for (int i = 0; i <= PS_PIECE_STEPS; i++) {
            ps_code_point point = query[i - 1];
            vf32 distance = j ? squared_to_nearest(boxes, v, j - 1, point)
                              : vf32_all(point.x * point.x + point.y * point.y);
            to_query = i ? vf32_min(to_query, distance) : distance;
            to_boxes[i] = j ? vf32_min(to_boxes[i], distance) : distance;
            if (abs(i - j) > 1) apart[abs(i - j) > 2] = vf32_min(apart[abs(i - j) > 2], distance);
        }
        worst = vf32_max(worst, to_query);
    }
    UNROLLED for (int i = 1; i <= PS_PIECE_STEPS; i++) worst = vf32_max(worst, to_boxes[i]);
    beyond[0] = vf32_sqrt(vf32_min(apart[0], apart[1])), beyond[1] = vf32_sqrt(apart[1]);
    return vf32_sqrt(worst);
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
            within |= (uint64_t)vi32_bits(at_most[v] <= c->radii[i]) << v * PS_F32_LANES;
        c->counts[i] += size * __builtin_popcountll(within & (((uint64_t)1 << whole) - 1)) +
                        rest * (int)(within >> whole & 1);
    }
    c->steps += end - first + PS_PIECE_STEPS;
}

/* Counts the boxes that lie within each radius and, unless `last`, finds those to open. */
PS_INLINE straddles count_boxes(counter *c, const ps_piece_boxes *boxes, int64_t start, int size,
                                int first, int end, bool last)
{
    straddles found;
    found.open = 0;
    vf32 at_most[BOX_VECTORS];
    for (int v = 0; v < BOX_VECTORS; v++) at_most[v] = pointwise_at_most(c->query, boxes, v);
    tally(c, at_most, start, size, first, end);
    if (last) return found;
    for (int v = 0; v < BOX_VECTORS; v++) {
        vf32 at_least = c->effort == PS_EXACTLY ? hausdorff_at_least(c->query, boxes, v, found.beyond[v])
                                                : pointwise_at_least(c->query, boxes, v);
        found.first[v] = found.end[v] = first - (vi32){0};
        for (int i = first; i < end; i++)
            found.first[v] -= at_least > c->radii[i], found.end[v] -= at_most[v] > c->radii[i];
        found.open |= vi32_bits(found.first[v] < found.end[v]) << v * PS_F32_LANES;
    }
    int64_t present = (c->tree->count - start + size - 1) / size;
    if (present < PS_PIECE_FAN) found.open &= (1u << present) - 1;
    return found;
}

PS_INLINE int lane_of(const vi32 *vectors, int index) { return vectors[index / PS_F32_LANES][index % PS_F32_LANES]; }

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

PS_INLINE void measure_leaf(const counter *c, const vpiece *pieces, int band, vf32 *distances)
{
    _Pragma("GCC unroll 1") for (int v = 0; v < LEAF_VECTORS; v++)
        distances[v] = hausdorff(c->query, pieces[v].points, PS_PIECE_STEPS, true, band);
}

/* Counts the first `present` of a leaf's distances. */
PS_INLINE void count_in_lanes(counter *c, vf32 *distances, int64_t present, int first, int end)
{
    for (int64_t spare = present; spare < PS_PIECE_LEAF; spare++)
        distances[spare / PS_F32_LANES][spare % PS_F32_LANES] = __builtin_inff();
    vi32 *lane_counts = c->lane_counts;
    const float *radii = c->radii;
    for (int i = first; i < end; i++) {
        vi32 within = lane_counts[i];
        for (int v = 0; v < LEAF_VECTORS; v++) within -= distances[v] <= radii[i];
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

/* Pairs of points that are further apart than every radius cannot change a count. */
static void count_leaf(counter *c, int64_t start, const straddles *leaves, int leaf)
{
    int slot = (int)(start / PS_PIECE_LEAF % BLOCK_LEAVES);
    if (!c->made[slot]) make_pieces(c->tree, start, 1, c->pieces[slot]);
    c->made[slot] = true;
    int vector = leaf / PS_F32_LANES, lane = leaf % PS_F32_LANES;
    int first = leaves->first[vector][lane], end = leaves->end[vector][lane];
    vf32 distances[LEAF_VECTORS];
    if (leaves->beyond[vector][0][lane] > c->radii[end - 1])
        measure_leaf(c, c->pieces[slot], 1, distances);
    else if (leaves->beyond[vector][1][lane] > c->radii[end - 1])
        measure_leaf(c, c->pieces[slot], 2, distances);
    else
        measure_leaf(c, c->pieces[slot], PS_PIECE_STEPS, distances);
    count_in_lanes(c, distances, c->tree->count - start, first, end);
}

static void count_group(counter *c, int64_t start, int first, int end)
{
    straddles leaves = count_boxes(c, &c->tree->leaves[start / GROUP_SIZE], start, PS_PIECE_LEAF,
                                   first, end, c->effort != PS_EXACTLY);
    for (; leaves.open; leaves.open &= leaves.open - 1) {
        int leaf = __builtin_ctz(leaves.open);
        count_leaf(c, start + leaf * PS_PIECE_LEAF, &leaves, leaf);
    }
}

static void count_block(counter *c, int64_t start, int radius_count)
{
    straddles groups =
        count_boxes(c, &c->tree->groups[start / BLOCK_SIZE], start, GROUP_SIZE, 0, radius_count, false);
    for (uint32_t open = groups.open; open; open &= open - 1) {
        int group = __builtin_ctz(open);
        count_group(c, start + group * GROUP_SIZE, lane_of(groups.first, group),
                    lane_of(groups.end, group));
    }
    if (groups.open && c->effort == PS_EXACTLY) collect_lanes(c, radius_count, 1);
}

/* Measures a block's worth of every `stride`th piece. */
static void count_sample(counter *c, int64_t start, int64_t stride, int radius_count)
{
    for (int slot = 0; slot < BLOCK_LEAVES && start < c->tree->count; slot++) {
        if (!c->made[slot]) make_pieces(c->tree, start, stride, c->pieces[slot]);
        c->made[slot] = true;
        vf32 distances[LEAF_VECTORS];
        measure_leaf(c, c->pieces[slot], BANDS, distances);
        int64_t left = c->tree->count - start;
        count_in_lanes(c, distances, left < stride * PS_PIECE_LEAF ? (left + stride - 1) / stride : left,
                       0, radius_count);
        start += stride * PS_PIECE_LEAF;
    }
    collect_lanes(c, radius_count, (int32_t)stride);
}

static ps_status count_blocks(counter *c, ps_count_queries queries, int32_t *counts, ps_cancelled cancelled)
{
    int64_t stride = c->effort == PS_ESTIMATE ? 1 + (int64_t)sqrt((double)c->tree->count) / SAMPLE_RATE : 1;
    for (int64_t start = 0; start < c->tree->count; start += stride * BLOCK_SIZE) {
        memset(c->made, 0, sizeof c->made);
        for (int64_t query = 0; query < queries.count; query++) {
            int64_t offset = queries.offsets[query];
            c->query = queries.features[query].pieces[c->tree->piece] + 1;
            c->radii = queries.radii + offset, c->counts = counts + offset;
            int radius_count = (int)(queries.offsets[query + 1] - offset);
            if (c->effort == PS_ESTIMATE) count_sample(c, start, stride, radius_count);
            else count_block(c, start, radius_count);
            if (c->steps < STEPS_BETWEEN_POLLS) continue;
            if (cancelled()) return PS_CANCELLED;
            c->steps = 0;
        }
    }
    return PS_OK;
}

ps_status PS_TARGETED(ps_count_pieces)(const ps_piece_tree *tree, ps_count_queries queries,
                                       ps_effort effort, int32_t *counts, ps_cancelled cancelled)
{
    counter c = {.tree = tree, .effort = effort};
    int64_t most_radii = 1;
    for (int64_t query = 0; query < queries.count; query++) {
        int64_t radii = queries.offsets[query + 1] - queries.offsets[query];
        most_radii = radii > most_radii ? radii : most_radii;
    }
    c.pieces = aligned_alloc(64, BLOCK_LEAVES * sizeof *c.pieces);
    c.lane_counts = calloc((size_t)most_radii, sizeof *c.lane_counts);
    ps_status status =
        c.pieces && c.lane_counts ? count_blocks(&c, queries, counts, cancelled) : PS_NO_MEMORY;
    free(c.pieces);
    free(c.lane_counts);
    return status;
}

static void bound_values(const vf32 values[LEAF_VECTORS], float *least, float *greatest)
{
    vf32 low = values[0], high = values[0];
    for (int v = 1; v < LEAF_VECTORS; v++) low = vf32_min(low, values[v]), high = vf32_max(high, values[v]);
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
            for (int v = 0; v < LEAF_VECTORS; v++) x[v] = pieces[v].points[i].x, y[v] = pieces[v].points[i].y;
            bound_values(x, &(*bounds)[0][i][0], &(*bounds)[1][i][0]);
            bound_values(y, &(*bounds)[0][i][1], &(*bounds)[1][i][1]);
        }
    }
}

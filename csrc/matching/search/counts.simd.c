/* A box that lies within a radius is counted whole, and one beyond it is skipped; only those
 * that straddle it are opened. Rounding is monotone, so bounds that follow the distance's own
 * arithmetic need no margin.
 *
 * The tree stores no pieces. They are made from the codes' points when first needed, and all
 * queries visit a block before the next one, so each is made at most once. */
#include "matching/search/counts.h"

#include <stdlib.h>

#include "matching/search/lanes.h"

enum {
    GROUP_SIZE = PS_PIECE_FAN * PS_PIECE_LEAF,
    BLOCK_SIZE = PS_PIECE_FAN * GROUP_SIZE,
    BLOCK_LEAVES = BLOCK_SIZE / PS_PIECE_LEAF,
    BOX_VECTORS = PS_PIECE_FAN / PS_F32_LANES,
    LEAF_VECTORS = PS_PIECE_LEAF / PS_F32_LANES,
    STEPS_BETWEEN_POLLS = 1 << 19, /* a step is one radius or one point against a set of boxes */
};

typedef struct {
    const ps_piece_tree *tree;
    ps_effort effort;
    const ps_code_point *query; /* points 1 to 8 */
    const float *radii;
    int32_t *counts;
    int64_t steps;
    vpiece (*pieces)[LEAF_VECTORS]; /* of the current block's leaves, where made */
    bool made[BLOCK_LEAVES];
} counter;

/* For each of 16 boxes, the radii from `first` up to `end` that it straddles. */
typedef struct {
    vi32 first[BOX_VECTORS], end[BOX_VECTORS];
    uint32_t open; /* a bit for each box that straddles any */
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
    for (int i = 0; i < PS_PIECE_STEPS; i++) worst = vf32_max(worst, squared_to_nearest(boxes, v, i, query[i]));
    return vf32_sqrt(worst);
}

static vf32 hausdorff_at_least(const ps_code_point *query, const ps_piece_boxes *boxes, int v)
{
    vf32 to_boxes[PS_PIECE_STEPS], worst = {0};
    UNROLLED for (int i = 0; i < PS_PIECE_STEPS; i++) to_boxes[i] = squared_distance((vpoint){{0}, {0}}, query[i]);
    _Pragma("GCC unroll 1") for (int j = 0; j < PS_PIECE_STEPS; j++) {
        vf32 to_query = squared_to_nearest(boxes, v, j, (ps_code_point){0, 0});
        UNROLLED for (int i = 0; i < PS_PIECE_STEPS; i++) {
            vf32 distance = squared_to_nearest(boxes, v, j, query[i]);
            to_query = vf32_min(to_query, distance);
            to_boxes[i] = vf32_min(to_boxes[i], distance);
        }
        worst = vf32_max(worst, to_query);
    }
    UNROLLED for (int i = 0; i < PS_PIECE_STEPS; i++) worst = vf32_max(worst, to_boxes[i]);
    return vf32_sqrt(worst);
}

PS_INLINE vf32 pointwise_distance(const ps_code_point *query, const vpiece *piece)
{
    vf32 worst = {0};
    for (int i = 0; i < PS_PIECE_STEPS; i++) worst = vf32_max(worst, squared_distance(piece->points[i], query[i]));
    return vf32_sqrt(worst);
}

/* Counts the sets that lie within each radius from `first` up to `end`. Each set holds `size`
 * pieces, from the one at `start` on, until the tree's pieces run out. */
PS_INLINE void tally(counter *c, const vf32 *at_most, int vectors, int64_t start, int size, int first, int end)
{
    int64_t left = c->tree->count - start;
    int whole = vectors * PS_F32_LANES, rest = 0;
    if (left < whole * size) whole = (int)left / size, rest = (int)left % size;
    for (int i = first; i < end; i++) {
        uint64_t within = 0;
        for (int v = 0; v < vectors; v++) within |= (uint64_t)vi32_bits(at_most[v] <= c->radii[i]) << v * PS_F32_LANES;
        c->counts[i] += size * __builtin_popcountll(within & (((uint64_t)1 << whole) - 1)) +
                        rest * (int)(within >> whole & 1);
    }
    c->steps += end - first + PS_PIECE_STEPS;
}

/* Counts the boxes that lie within each radius and, unless `last`, finds those to open. */
PS_INLINE straddles count_boxes(counter *c, const ps_piece_boxes *boxes, int64_t start, int size,
                                int first, int end, bool last)
{
    straddles found = {.open = 0};
    vf32 at_most[BOX_VECTORS];
    for (int v = 0; v < BOX_VECTORS; v++) at_most[v] = pointwise_at_most(c->query, boxes, v);
    tally(c, at_most, BOX_VECTORS, start, size, first, end);
    if (last) return found;
    for (int v = 0; v < BOX_VECTORS; v++) {
        vf32 at_least = c->effort == PS_EXACTLY ? hausdorff_at_least(c->query, boxes, v)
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

static void make_pieces(const ps_piece_tree *tree, int64_t start, vpiece pieces[LEAF_VECTORS])
{
    code_lanes lanes[LEAF_VECTORS];
    size_t piece_bytes = PS_PIECE_STEPS * point_bytes(tree->codes.on_grid);
    for (int i = 0; i < PS_PIECE_LEAF; i++) {
        int32_t row = tree->rows[start + i < tree->count ? start + i : start];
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

static void count_leaf(counter *c, int64_t start, int first, int end)
{
    int slot = (int)(start / PS_PIECE_LEAF % BLOCK_LEAVES);
    if (!c->made[slot]) make_pieces(c->tree, start, c->pieces[slot]);
    c->made[slot] = true;
    vf32 distances[LEAF_VECTORS];
    for (int v = 0; v < LEAF_VECTORS; v++)
        distances[v] = c->effort == PS_EXACTLY
                           ? hausdorff(c->query, c->pieces[slot][v].points, PS_PIECE_STEPS, true)
                           : pointwise_distance(c->query, &c->pieces[slot][v]);
    tally(c, distances, LEAF_VECTORS, start, 1, first, end);
}

static void count_group(counter *c, int64_t start, int first, int end)
{
    straddles leaves = count_boxes(c, &c->tree->leaves[start / GROUP_SIZE], start, PS_PIECE_LEAF,
                                   first, end, c->effort == PS_BY_LEAVES);
    for (; leaves.open; leaves.open &= leaves.open - 1) {
        int leaf = __builtin_ctz(leaves.open);
        count_leaf(c, start + leaf * PS_PIECE_LEAF, lane_of(leaves.first, leaf), lane_of(leaves.end, leaf));
    }
}

static void count_block(counter *c, int64_t start, int radius_count)
{
    straddles groups = count_boxes(c, &c->tree->groups[start / BLOCK_SIZE], start, GROUP_SIZE, 0,
                                   radius_count, c->effort == PS_BY_GROUPS);
    for (; groups.open; groups.open &= groups.open - 1) {
        int group = __builtin_ctz(groups.open);
        count_group(c, start + group * GROUP_SIZE, lane_of(groups.first, group), lane_of(groups.end, group));
    }
}

static ps_status count_blocks(counter *c, ps_count_queries queries, int32_t *counts, ps_cancelled cancelled)
{
    for (int64_t start = 0; start < c->tree->count; start += BLOCK_SIZE) {
        memset(c->made, 0, sizeof c->made);
        for (int64_t query = 0; query < queries.count; query++) {
            int64_t offset = queries.offsets[query];
            c->query = queries.features[query].pieces[c->tree->piece] + 1;
            c->radii = queries.radii + offset, c->counts = counts + offset;
            count_block(c, start, (int)(queries.offsets[query + 1] - offset));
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
    if (effort >= PS_BY_PIECES && !(c.pieces = aligned_alloc(64, BLOCK_LEAVES * sizeof *c.pieces)))
        return PS_NO_MEMORY;
    ps_status status = count_blocks(&c, queries, counts, cancelled);
    free(c.pieces);
    return status;
}

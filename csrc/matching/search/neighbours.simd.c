/* A best-first walk. The gap between signatures bounds a distance from below and is a byte, so
 * the queue of groups, leaves and codes is a list for each gap. A code that the queue yields is
 * measured by its ends and, if still in reach, by its pieces, a vector of codes at a time. */
#include "matching/search/neighbours.h"

#include "matching/search/lanes.h"

enum { GROUP, LEAF, CODE, LEVELS };
enum {
    NONE = -1,
    COLUMNS_BETWEEN_EXITS = 16,
    STEPS_BETWEEN_POLLS = 1 << 18, /* a step, one entry of the queue, takes under 0.2 us */
    VECTORS = PS_CODE_FAN / PS_U8_LANES,
};

typedef struct {
    int32_t item, next;
} entry;

typedef struct {
    uint64_t key; /* the distance's bits above the id, which orders by both */
    int32_t copies;
} candidate;

typedef struct {
    int count;
    int32_t rows[PS_F32_LANES];
    vf32 distances;
} batch;

typedef struct {
    const ps_code_tree *tree;
    bool ends_only;
    ps_cancelled cancelled;
    int64_t steps;

    const ps_features *query;
    vu8 signature[PS_SIGNATURE];
    float radius;
    int reach; /* the greatest gap that the radius allows */

    int32_t heads[256][LEVELS];
    PS_LIST(entry) entries;
    batch for_ends, for_pieces;

    /* Codes in reach go to a max-heap of the k best, */
    candidate *best;
    int64_t best_count, k;
    /* or, if k is 0, into the count of the first radius that holds them. */
    const float *radii;
    int32_t *counts;
    int64_t radius_count;
} walk;

static void set_radius(walk *w, float radius)
{
    w->radius = radius;
    w->reach = ps_signature_gap(w->tree->scale, radius);
}

static float distance_of(candidate code)
{
    float distance;
    memcpy(&distance, &(uint32_t){(uint32_t)(code.key >> 32)}, sizeof distance);
    return distance;
}

static void replace_worst(candidate *heap, int64_t count, candidate code)
{
    int64_t at = 0;
    for (int64_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= code.key) break;
        heap[at] = heap[child];
    }
    heap[at] = code;
}

static bool keep_if_among_best(walk *w, float distance, int32_t id, int32_t copies)
{
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    candidate code = {(uint64_t)bits << 32 | (uint32_t)id, copies};
    if (w->best_count < w->k) {
        int64_t at = w->best_count++;
        for (; at > 0 && w->best[(at - 1) / 2].key < code.key; at = (at - 1) / 2)
            w->best[at] = w->best[(at - 1) / 2];
        w->best[at] = code;
    } else if (code.key < w->best[0].key) {
        replace_worst(w->best, w->k, code);
    } else {
        return false;
    }
    if (w->best_count == w->k) set_radius(w, distance_of(w->best[0]));
    return true;
}

static void accept(walk *w, int32_t row, float distance)
{
    int64_t copy = w->tree->starts[row], end = w->tree->starts[row + 1];
    if (copy < 0 || end < copy || end > w->tree->id_count) return;
    int32_t copies = (int32_t)(end - copy);
    if (w->k) {
        while (copy < end && keep_if_among_best(w, distance, w->tree->ids[copy], copies)) copy++;
        return;
    }
    int64_t first = 0;
    for (int64_t span = w->radius_count; span > 1; span -= span / 2)
        first += w->radii[first + span / 2 - 1] < distance ? span / 2 : 0;
    w->counts[first] += copies;
}

PS_INLINE code_lanes lanes_of(const walk *w, const batch *codes)
{
    code_lanes lanes = {.on_grid = w->tree->codes.on_grid};
    for (int lane = 0; lane < PS_F32_LANES; lane++)
        lanes.codes[lane] = code_at(w->tree->codes, (uint64_t)codes->rows[lane]);
    return lanes;
}

PS_INLINE uint32_t lanes_in_reach(const walk *w, const batch *codes)
{
    return vi32_bits(codes->distances <= w->radius) & ((1u << codes->count) - 1);
}

static void measure_pieces(walk *w)
{
    batch *codes = &w->for_pieces;
    code_lanes lanes = lanes_of(w, codes);
    for (int piece = 0; piece < PS_PIECES && lanes_in_reach(w, codes); piece++)
        codes->distances = vf32_max(codes->distances, piece_distance(w->query, &lanes, piece));
    for (uint32_t near = lanes_in_reach(w, codes); near; near &= near - 1)
        accept(w, codes->rows[__builtin_ctz(near)], codes->distances[__builtin_ctz(near)]);
    codes->count = 0;
}

static void measure_ends(walk *w)
{
    batch *codes = &w->for_ends, *next = &w->for_pieces;
    code_lanes lanes = lanes_of(w, codes);
    codes->distances = ends_distance(w->query, &lanes);
    for (uint32_t near = lanes_in_reach(w, codes); near; near &= near - 1) {
        int lane = __builtin_ctz(near);
        if (w->ends_only) {
            accept(w, codes->rows[lane], codes->distances[lane]);
            continue;
        }
        next->rows[next->count] = codes->rows[lane];
        next->distances[next->count] = codes->distances[lane];
        if (++next->count == PS_F32_LANES) measure_pieces(w);
    }
    codes->count = 0;
}

static void measure_waiting(walk *w)
{
    if (w->for_ends.count) measure_ends(w);
    if (w->for_pieces.count) measure_pieces(w);
}

/* Finds the gaps from the query to 64 boxes, and returns a bit for each that is in reach. */
PS_INLINE uint64_t find_gaps(const walk *w, const ps_signature_block low,
                             const ps_signature_block high, uint8_t gaps[PS_CODE_FAN])
{
    vu8 gap[VECTORS] = {{0}}, reach = (uint8_t)w->reach - (vu8){0};
    uint64_t near = 0;
    int columns = w->ends_only ? PS_ENDS_SIGNATURE : PS_SIGNATURE;
    for (int first = 0; first < columns; first += COLUMNS_BETWEEN_EXITS) {
        for (int column = first; column < first + COLUMNS_BETWEEN_EXITS; column++)
            for (int v = 0; v < VECTORS; v++) {
                vu8 value = w->signature[column];
                gap[v] =
                    vu8_max(gap[v], vu8_minus_or_zero(((const vu8 *)low[column])[v], value) |
                                        vu8_minus_or_zero(value, ((const vu8 *)high[column])[v]));
            }
        near = 0;
        for (int v = 0; v < VECTORS; v++)
            near |= vi8_bits((vi8)(gap[v] <= reach)) << v * PS_U8_LANES;
        if (!near) return 0;
    }
    for (int v = 0; v < VECTORS; v++) ((vu8 *)gaps)[v] = gap[v];
    return near;
}

PS_INLINE void prefetch(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)start + offset);
}

static int64_t items_on_level(const ps_code_tree *tree, int level)
{
    int64_t count = tree->codes.count;
    for (; level < CODE; level++) count = (count + PS_CODE_FAN - 1) / PS_CODE_FAN;
    return count;
}

/* Queues those that are in reach, of one block of items on a level. */
PS_INLINE ps_status open_block(walk *w, int level, int32_t block)
{
    const ps_code_tree *tree = w->tree;
    const ps_signature_boxes *boxes = level == GROUP ? tree->groups : tree->leaves;
    uint8_t gaps[PS_CODE_FAN];
    uint64_t near = level == CODE
                        ? find_gaps(w, tree->signatures[block], tree->signatures[block], gaps)
                        : find_gaps(w, boxes[block].low, boxes[block].high, gaps);
    if (!near) return PS_OK;
    int64_t present = items_on_level(tree, level) - (int64_t)block * PS_CODE_FAN;
    if (present < PS_CODE_FAN) near &= ((uint64_t)1 << present) - 1;
    PS_TRY(PS_RESERVE(w->entries, PS_CODE_FAN));
    for (; near; near &= near - 1) {
        int child = __builtin_ctzll(near);
        int32_t *head = &w->heads[gaps[child]][level];
        w->entries.items[w->entries.count] = (entry){block * PS_CODE_FAN + child, *head};
        *head = (int32_t)w->entries.count++;
    }
    return PS_OK;
}

/* Starts to load what the entry at `index` will need, if there is one. */
PS_INLINE void look_ahead(const walk *w, int level, int32_t index)
{
    if (index == NONE) return;
    int32_t item = w->entries.items[index].item;
    if (level == LEAF) prefetch(w->tree->signatures[item], COLUMNS_BETWEEN_EXITS * PS_CODE_FAN);
}

PS_INLINE ps_status empty_list(walk *w, int gap, int level)
{
    for (int32_t index = w->heads[gap][level]; index != NONE && gap <= w->reach;) {
        entry taken = w->entries.items[index];
        index = taken.next;
        look_ahead(w, level, index);
        if (level == CODE) {
            ps_code_points codes = w->tree->codes;
            prefetch(code_at(codes, (uint64_t)taken.item),
                     PS_CODE_POINTS * point_bytes(codes.on_grid));
            w->for_ends.rows[w->for_ends.count] = taken.item;
            if (++w->for_ends.count == PS_F32_LANES) measure_ends(w);
        } else {
            PS_TRY(open_block(w, level + 1, taken.item));
        }
        if (++w->steps % STEPS_BETWEEN_POLLS == 0 && w->cancelled()) return PS_CANCELLED;
    }
    return PS_OK;
}

static ps_status visit_near(walk *w, ps_code_queries queries, int64_t query, float radius)
{
    w->query = &queries.features[query];
    for (int column = 0; column < PS_SIGNATURE; column++)
        w->signature[column] = queries.signatures[query][column] - (vu8){0};
    set_radius(w, radius);
    memset(w->heads, NONE, (size_t)(w->reach + 1) * sizeof *w->heads);
    w->entries.count = 0;
    for (int32_t block = 0; block * PS_CODE_FAN < items_on_level(w->tree, GROUP); block++)
        PS_TRY(open_block(w, GROUP, block));
    for (int gap = 0; gap <= w->reach; gap++) {
        PS_TRY(empty_list(w, gap, GROUP));
        PS_TRY(empty_list(w, gap, LEAF));
        PS_TRY(empty_list(w, gap, CODE));
        /* A part-filled batch is worth measuring if it might shrink the radius. */
        if (w->best_count < w->k && w->best_count + w->for_ends.count + w->for_pieces.count >= w->k)
            measure_waiting(w);
    }
    measure_waiting(w);
    return PS_OK;
}

static ps_status report_best(walk *w, int32_t query, ps_code_neighbour_list *found)
{
    PS_TRY(PS_RESERVE(*found, w->best_count));
    size_t first = found->count;
    found->count += (size_t)w->best_count;
    while (w->best_count) {
        candidate worst = w->best[0];
        int64_t last = --w->best_count;
        found->items[first + last] =
            (ps_code_neighbour){query, (int32_t)worst.key, worst.copies, distance_of(worst)};
        replace_worst(w->best, last, w->best[last]);
    }
    return PS_OK;
}

ps_status PS_TARGETED(ps_nearest_codes)(const ps_code_tree *tree, ps_code_queries queries,
                                        const float *radii, int64_t k, bool ends_only,
                                        ps_code_neighbour_list *found, ps_cancelled cancelled)
{
    walk w = {.tree = tree, .ends_only = ends_only, .cancelled = cancelled};
    w.k = k < tree->id_count ? k : tree->id_count;
    w.best = malloc((size_t)w.k * sizeof *w.best);
    ps_status status = w.best ? PS_OK : PS_NO_MEMORY;
    for (int32_t query = 0; query < queries.count && status == PS_OK; query++) {
        status = visit_near(&w, queries, query, radii[query]);
        if (status == PS_OK) status = report_best(&w, query, found);
    }
    free(w.best);
    free(w.entries.items);
    return status;
}

ps_status PS_TARGETED(ps_count_ends)(const ps_code_tree *tree, ps_code_queries queries,
                                     const int64_t *offsets, const float *radii, int32_t *counts,
                                     ps_cancelled cancelled)
{
    walk w = {.tree = tree, .ends_only = true, .cancelled = cancelled};
    ps_status status = PS_OK;
    for (int64_t query = 0; query < queries.count && status == PS_OK; query++) {
        w.radii = radii + offsets[query], w.counts = counts + offsets[query];
        w.radius_count = offsets[query + 1] - offsets[query];
        status = visit_near(&w, queries, query, w.radii[w.radius_count - 1]);
        for (int64_t i = 1; i < w.radius_count; i++) w.counts[i] += w.counts[i - 1];
    }
    free(w.entries.items);
    return status;
}

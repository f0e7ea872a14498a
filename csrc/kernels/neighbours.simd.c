/* Walks the trees with a whole batch of queries, so that a leaf is read once for many of them. */
#include <float.h>
#include <stdlib.h>

#include "base/pacer.h"
#include "base/simd.h"
#include "kernels/best_rows.h"
#include "kernels/leaf_scores.h"

enum {
    BATCH_QUERIES = 2048,
    BATCH_VALUES = 1 << 21, /* bounds the memory of a batch of very wide queries */
    WASTE_LIMIT = 28,       /* needless exact distances that cost as much as a leaf of floats */
    FLOAT_SPELL = 64        /* leaves scored in floats before codes get another chance */
};
#define USEFUL_AXES 0.3 /* the share of the variance below which boxes exclude almost nothing */

typedef struct {
    float projection[PS_AXES];
    /* No row can enter `best` if one of its bounds passes these. */
    float square_limit;
    int16_t code_limit;
    double slack, code_error; /* margins for rounding, in normalised units */
    ps_best_rows best;
} query;

typedef struct {
    const ps_database *database;
    int64_t k;
    double tolerance; /* the relative error of a bound computed in floats */
    ps_pacer pacer;
    int float_leaves; /* left in the current spell */
    query *queries;
    int32_t *list;      /* query numbers; the walk only ever permutes a run of them */
    double *values;     /* [query][width] */
    float *normalised;  /* [query][padded_width] */
    uint32_t *words;    /* [query][pairs + sections] */
    float *row, *panels; /* scratch for one row and one leaf */
} search;

static void set_limits(const search *state, query *asker)
{
    double worst = asker->best.distances[0] * state->database->embedding.scale;
    double reach = worst * (1 + state->tolerance) + asker->slack;
    asker->square_limit = (float)(reach * reach);
    asker->code_limit = ps_code_score(reach + asker->code_error, state->database->rows.width);
}

PS_INLINE bool offer(const search *state, query *asker, double distance, int64_t row)
{
    if (!ps_beats(distance, row, asker->best, 0)) return false;
    ps_replace_worst(asker->best, state->k, distance, row);
    set_limits(state, asker);
    return true;
}

PS_INLINE double distance_to(search *state, int32_t number, int64_t row)
{
    const ps_rows *rows = &state->database->rows;
    state->pacer.cycles += 100 + rows->width / 2; /* with its place in the heap */
    return PS_TARGETED(ps_exact_distance)(state->values + number * rows->width, rows, row);
}

/* Measures every row of a leaf; just once if they are known to be equal. */
static void measure_rows(search *state, int32_t number, const ps_node *leaf)
{
    const int32_t *rows = state->database->order + leaf->first;
    double distance = 0;
    for (int32_t i = 0; i < leaf->count; i++) {
        if (i == 0 || !leaf->uniform) distance = distance_to(state, number, rows[i]);
        if (!offer(state, state->queries + number, distance, rows[i]) && leaf->uniform) return;
    }
}

PS_INLINE int16_t score_limit(const query *asker, bool in_floats)
{
    return in_floats ? ps_float_score(asker->square_limit) : asker->code_limit;
}

/* One bit for each of 64 scores: whether it is within the limit. */
PS_INLINE uint64_t within(const int16_t *scores, int count, int16_t limit)
{
    uint64_t bits = 0;
    for (int i = 0; i < 64 && i < count; i += PS_I16_LANES)
        bits |= (uint64_t)vi16_bits(*(const vi16 *)(scores + i) <= limit) << i;
    return count < 64 ? bits & ((UINT64_C(1) << count) - 1) : bits;
}

/* Measures the rows whose scores leave them a chance, the likeliest first as it rules out most of
 * the others. Returns how many were measured in vain. */
PS_INLINE int settle(search *state, int32_t number, const ps_node *leaf, const int16_t *scores,
                     bool in_floats)
{
    query *asker = state->queries + number;
    vi16 lows = *(const vi16 *)scores;
    for (int i = PS_I16_LANES; i < leaf->count; i += PS_I16_LANES)
        lows = vi16_min(lows, *(const vi16 *)(scores + i));
    if (!vi16_bits(lows <= score_limit(asker, in_floats))) return 0;

    const int32_t *rows = state->database->order + leaf->first;
    int16_t least = vi16_least(lows);
    int likeliest = 0;
    uint64_t bits;
    while (!(bits = within(scores + likeliest, leaf->count - likeliest, least))) likeliest += 64;
    likeliest += __builtin_ctzll(bits);
    int waste = !offer(state, asker, distance_to(state, number, rows[likeliest]), rows[likeliest]);
    for (int first = 0; first < leaf->count; first += 64) {
        bits = within(scores + first, leaf->count - first, score_limit(asker, in_floats));
        if (likeliest / 64 == first / 64) bits ^= bits & UINT64_C(1) << likeliest % 64;
        for (; bits; bits &= bits - 1) {
            int slot = first + __builtin_ctzll(bits);
            if (scores[slot] <= score_limit(asker, in_floats))
                waste += !offer(state, asker, distance_to(state, number, rows[slot]), rows[slot]);
        }
    }
    return waste;
}

/* Returns how many of the queries it served before the codes proved too coarse. */
static int scan_codes(search *state, const ps_node *leaf, const int32_t *list, int count)
{
    int64_t width = state->database->rows.width, lines = ps_code_lines(width);
    int done = 0, waste = 0;
    while (done < count && !state->float_leaves) {
        const uint32_t *words[PS_TILE];
        ps_scores scores;
        for (int q = 0; q < PS_TILE; q++)
            words[q] = state->words + list[done + q < count ? done + q : done] * lines;
        PS_TARGETED(ps_score_codes)(state->database->codes + leaf->block * lines, width,
                                    leaf->count, words, &scores);
        for (int q = 0; q < PS_TILE && done < count; q++)
            waste += settle(state, list[done++], leaf, scores.of[q], false);
        if (waste > WASTE_LIMIT * (done + PS_TILE)) state->float_leaves = FLOAT_SPELL;
    }
    return done;
}

static void scan_floats(search *state, const ps_node *leaf, const int32_t *list, int count)
{
    const ps_database *database = state->database;
    int64_t width = database->rows.width, padded = database->embedding.padded_width;
    const float *panels = state->panels;
    if (database->panels) {
        panels = database->panels + leaf->block * width * PS_LEAF_ROWS;
    } else {
        PS_TARGETED(ps_fill_panels)(database, leaf, state->row, state->panels);
        state->float_leaves -= state->float_leaves > 0;
    }
    for (int done = 0; done < count;) {
        const float *normalised[PS_TILE];
        ps_scores scores;
        for (int q = 0; q < PS_TILE; q++)
            normalised[q] = state->normalised + list[done + q < count ? done + q : done] * padded;
        PS_TARGETED(ps_score_panels)(panels, width, leaf->count, normalised, &scores);
        for (int q = 0; q < PS_TILE && done < count; q++)
            settle(state, list[done++], leaf, scores.of[q], true);
    }
}

static ps_status scan_leaf(search *state, const ps_node *leaf, const int32_t *list, int count)
{
    if (leaf->count <= PS_FEW_ROWS || leaf->uniform || !state->database->embedding.centre) {
        for (int i = 0; i < count; i++) measure_rows(state, list[i], leaf);
    } else {
        int done = state->database->codes ? scan_codes(state, leaf, list, count) : 0;
        if (done < count) scan_floats(state, leaf, list + done, count - done);
    }
    int64_t cycles_per_row = 2 + state->database->rows.width / 16;
    return ps_spend(&state->pacer, (count + PS_TILE) * leaf->count * cycles_per_row);
}

/* Swaps list[i] to the front if `wanted`, without a branch. */
PS_INLINE int bring_forward(int32_t *list, int front, int i, bool wanted)
{
    int32_t number = list[i];
    list[i] = list[front];
    list[front] = number;
    return front + wanted;
}

PS_INLINE bool reaches_box(const query *asker, const vf32 *low, const vf32 *high)
{
    vf32 squares = {0};
    for (int v = 0; v < PS_AXES / PS_F32_LANES; v++) {
        vf32 at = ((const vf32 *)asker->projection)[v];
        vf32 gap = at - vf32_min(vf32_max(at, low[v]), high[v]);
        squares = vf32_multiply_add(gap, gap, squares);
    }
    return vf32_sum(squares) <= asker->square_limit;
}

/* Visits every leaf under `node` with those queries that reach it. Trees are at most 25 deep. */
static ps_status sweep(search *state, const ps_node *node, int32_t *list, int count)
{
    const ps_node box = *node;
    int reaching = 0;
    for (int i = 0; i < count; i++) {
        bool wanted =
            reaches_box(state->queries + list[i], (const vf32 *)box.low, (const vf32 *)box.high);
        reaching = bring_forward(list, reaching, i, wanted);
    }
    if (!reaching) return PS_OK;
    if (!node->right) return scan_leaf(state, node, list, reaching);
    PS_TRY(sweep(state, node + 1, list, reaching));
    return sweep(state, state->database->nodes + node->right, list, reaching);
}

/* Each query searches its own side of a split first, and so crosses it with tight limits. */
static ps_status descend(search *state, const ps_node *node, int32_t *list, int count)
{
    /* Where no bound helps, that would only convert each leaf to floats several times. */
    bool futile = state->float_leaves && state->database->embedding.captured < USEFUL_AXES;
    if (!count || !node->right || futile) return sweep(state, node, list, count);
    const ps_node *right = state->database->nodes + node->right;
    int left = 0;
    for (int i = 0; i < count; i++) {
        bool wanted = state->queries[list[i]].projection[node->axis] <= node->split;
        left = bring_forward(list, left, i, wanted);
    }
    PS_TRY(descend(state, node + 1, list, left));
    PS_TRY(descend(state, right, list + left, count - left));
    PS_TRY(sweep(state, right, list, left));
    return sweep(state, node + 1, list + left, count - left);
}

static ps_status search_label(search *state, int64_t label, int count)
{
    const ps_database *database = state->database;
    if (database->nodes)
        return descend(state, database->nodes + database->roots[label], state->list, count);
    ps_node run = {.first = database->label_starts[label]};
    for (int32_t end = database->label_starts[label + 1]; run.first < end; run.first += run.count) {
        run.count = end - run.first < PS_LEAF_ROWS ? end - run.first : PS_LEAF_ROWS;
        PS_TRY(scan_leaf(state, &run, state->list, count));
    }
    return PS_OK;
}

/* Rounding errs in proportion to the norms of the query and the row. The latter exceeds the former
 * by at most their distance, so a slack per query and a relative tolerance cover both. */
static void load_query(search *state, ps_rows queries, int64_t row, int32_t number)
{
    const ps_embedding *embedding = &state->database->embedding;
    query *asker = state->queries + number;
    state->list[number] = number;
    for (int64_t i = 0; i < queries.width; i++)
        state->values[number * queries.width + i] = ps_value_at(queries, row, i);
    if (!embedding->centre) return;
    float *normalised = state->normalised + number * embedding->padded_width;
    PS_TARGETED(ps_normalise_row)(embedding, queries, row, normalised);
    PS_TARGETED(ps_project_row)(embedding, normalised, asker->projection);
    vf32 squares = {0};
    for (int64_t i = 0; i < queries.width; i += PS_F32_LANES)
        squares += *(vf32 *)(normalised + i) * *(vf32 *)(normalised + i);
    asker->slack = 2 * state->tolerance * sqrtf(vf32_sum(squares)) + 1e-15;
    if (!state->database->codes) return;
    uint32_t *words = state->words + number * ps_code_lines(queries.width);
    float error =
        PS_TARGETED(ps_encode_query)(embedding, normalised, (int8_t *)state->panels, words);
    asker->code_error = (error + state->database->code_error) * (1 + state->tolerance);
}

/* Fills one list of k results for each query, from the labels [first, end). */
static ps_status search_labels(search *state, int64_t first, int64_t end, int count,
                               ps_best_rows results, int64_t stride)
{
    for (int number = 0; number < count; number++) {
        query *asker = state->queries + number;
        asker->best = (ps_best_rows){results.distances + number * stride,
                                     results.indices + number * stride};
        ps_clear_best(asker->best, state->k);
        asker->square_limit = INFINITY;
        asker->code_limit = INT16_MAX;
    }
    for (int64_t label = first; label < end; label++) PS_TRY(search_label(state, label, count));
    for (int number = 0; number < count; number++)
        PS_TRY(ps_sort_best(state->queries[number].best, state->k, &state->pacer));
    return PS_OK;
}

static ps_status search_batches(search *state, ps_rows queries, int64_t batch, bool per_label,
                                ps_best_rows results)
{
    int64_t labels = state->database->label_count, lists = per_label ? labels : 1;
    for (int64_t first = 0; first < queries.count; first += batch) {
        int count = (int)(queries.count - first < batch ? queries.count - first : batch);
        for (int number = 0; number < count; number++)
            load_query(state, queries, first + number, number);
        for (int64_t list = 0; list < lists; list++) {
            int64_t at = (first * lists + list) * state->k;
            PS_TRY(search_labels(state, list, per_label ? list + 1 : labels, count,
                                 (ps_best_rows){results.distances + at, results.indices + at},
                                 lists * state->k));
        }
    }
    return PS_OK;
}

ps_status PS_TARGETED(ps_find_nearest)(const ps_database *database, ps_rows queries, int64_t k,
                                       bool per_label, ps_cancelled cancelled, double *distances,
                                       int64_t *indices)
{
    size_t width = (size_t)queries.width, padded = (size_t)database->embedding.padded_width + 1;
    size_t batch = (size_t)fmin(fmin(BATCH_QUERIES, BATCH_VALUES / width), queries.count) + 1;
    search state = {
        .database = database,
        .k = k,
        /* A sum of `width` floats on each of 16 axes errs by 4 * width half-epsilons at most. */
        .tolerance = (4.0 * width + 32) * FLT_EPSILON,
        .pacer = {cancelled, 0},
        .queries = calloc(batch, sizeof(query)),
        .list = malloc(batch * sizeof(int32_t)),
        .values = malloc(batch * width * sizeof(double)),
        .normalised = calloc(batch * padded, sizeof(float)),
        .words = malloc(batch * padded * sizeof(uint32_t)),
        .row = calloc(padded, sizeof(float)),
        .panels = aligned_alloc(64, padded * PS_LEAF_ROWS * sizeof(float)),
    };
    ps_status status = PS_NO_MEMORY;
    if (state.queries && state.list && state.values && state.normalised && state.words &&
        state.row && state.panels)
        status = search_batches(&state, queries, (int64_t)batch, per_label,
                                (ps_best_rows){distances, indices});
    free(state.queries);
    free(state.list);
    free(state.values);
    free(state.normalised);
    free(state.words);
    free(state.row);
    free(state.panels);
    return status;
}

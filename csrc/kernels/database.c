/* Groups rows by label and builds each label's k-d tree, split at medians into full leaves. */
#include "kernels/database.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/pacer.h"
#include "kernels/selection.h"

enum {
    QUERIES_WORTH_FLOATS = 8,  /* normalising a row costs about as many exact distances */
    QUERIES_WORTH_TREES = 200, /* placing it in a tree, about as many distances in floats */
    WIDEST = 1 << 16,          /* past this, the rounding margins swallow the bounds */
    SPREAD_SAMPLE = 32,        /* rows that choose a node's axis */
    CACHE_LINE = 64
};

/* What is known of each row only while the trees are built. */
typedef struct {
    ps_database *database;
    ps_target target;
    ps_pacer pacer;
    float (*projections)[PS_AXES];
    int8_t *codes;
    uint16_t *terms;
    uint64_t *keys;
    float *normalised;
    int32_t node_count, block_count;
} builder;

static void *allocate_lines(size_t count, size_t size)
{
    return aligned_alloc(CACHE_LINE, (count * size / CACHE_LINE + 1) * CACHE_LINE);
}

static ps_status group_by_label(ps_database *database, const int64_t *labels)
{
    int64_t count = database->rows.count;
    int32_t *starts = calloc((size_t)database->label_count + 2, sizeof *starts);
    database->label_starts = starts;
    database->order = allocate_lines((size_t)count, sizeof *database->order);
    if (!starts || !database->order) return PS_NO_MEMORY;
    for (int64_t row = 0; row < count; row++) starts[(labels ? labels[row] : 0) + 2]++;
    for (int64_t label = 0; label < database->label_count; label++)
        starts[label + 2] += starts[label + 1];
    for (int32_t row = 0; row < count; row++)
        database->order[starts[(labels ? labels[row] : 0) + 1]++] = row;
    return PS_OK;
}

static ps_status allocate(builder *build)
{
    ps_database *database = build->database;
    size_t rows = (size_t)database->rows.count, width = (size_t)database->rows.width;
    size_t padded = (size_t)database->embedding.padded_width, leaves = 0, blocks = 0;
    for (int64_t label = 0; label < database->label_count; label++) {
        size_t count = (size_t)(database->label_starts[label + 1] - database->label_starts[label]);
        leaves += count / PS_LEAF_ROWS + 1;
        blocks += count / PS_LEAF_ROWS + (count % PS_LEAF_ROWS > PS_FEW_ROWS);
    }
    database->nodes = allocate_lines(2 * leaves, sizeof *database->nodes);
    database->roots = allocate_lines((size_t)database->label_count, sizeof *database->roots);
    build->projections = allocate_lines(rows, sizeof *build->projections);
    build->keys = allocate_lines(rows, sizeof *build->keys);
    build->normalised = calloc(padded, sizeof *build->normalised);
    if (!database->nodes || !database->roots || !build->projections || !build->keys ||
        !build->normalised)
        return PS_NO_MEMORY;
    if (width <= PS_NARROW) {
        database->panels = allocate_lines(blocks, width * PS_LEAF_ROWS * sizeof(float));
        return database->panels ? PS_OK : PS_NO_MEMORY;
    }
    database->codes = allocate_lines(blocks, (1 + ps_code_pairs(width)) * sizeof(ps_code_line));
    build->codes = allocate_lines(rows, padded);
    build->terms = allocate_lines(rows, sizeof *build->terms);
    return database->codes && build->codes && build->terms ? PS_OK : PS_NO_MEMORY;
}

static ps_status embed_rows(builder *build)
{
    ps_database *database = build->database;
    const ps_embedding *embedding = &database->embedding;
    ps_target target = build->target;
    float *normalised = build->normalised;
    for (int64_t row = 0; row < database->rows.count; row++) {
        PS_TRY(ps_spend(&build->pacer, 4 * embedding->padded_width));
        PS_FOR_TARGET(ps_normalise_row, target)(embedding, database->rows, row, normalised);
        PS_FOR_TARGET(ps_project_row, target)(embedding, normalised, build->projections[row]);
        if (!build->codes) continue;
        ps_code_summary code = PS_FOR_TARGET(ps_encode_row, target)(
            embedding, normalised, build->codes + row * embedding->padded_width);
        /* Queries are offset by PS_CODE_LIMIT to be unsigned; this term takes that out again. */
        build->terms[row] = (uint16_t)(ps_half_square(code) + PS_CODE_LIMIT * code.sum);
        if (code.error > database->code_error) database->code_error = code.error;
    }
    return PS_OK;
}

static void fill_codes(const builder *build, const ps_node *leaf)
{
    const ps_database *database = build->database;
    int64_t pairs = ps_code_pairs(database->rows.width);
    ps_code_line *lines = database->codes + leaf->block * (1 + pairs);
    for (int slot = 0; slot < leaf->count; slot++)
        __builtin_prefetch(build->codes +
                           database->order[leaf->first + slot] * database->embedding.padded_width);
    for (int slot = 0; slot < PS_LEAF_ROWS; slot++) {
        int64_t row = database->order[leaf->first + (slot < leaf->count ? slot : leaf->count - 1)];
        const int8_t *code = build->codes + row * database->embedding.padded_width;
        lines[0].terms[slot] = build->terms[row];
        for (int64_t pair = 0; pair < pairs; pair++)
            memcpy(lines[1 + pair].codes[slot], code + 2 * pair, 2);
    }
}

static bool rows_are_equal(ps_rows rows, const int32_t *picks, int32_t count)
{
    size_t size = (size_t)rows.width * (rows.is_double ? sizeof(double) : sizeof(float));
    const char *bytes = rows.values;
    for (int32_t i = 1; i < count; i++)
        if (memcmp(bytes + (size_t)picks[0] * size, bytes + (size_t)picks[i] * size, size))
            return false;
    return true;
}

static void widen_box(ps_node *restrict node, const float *restrict low, const float *restrict high)
{
    for (int axis = 0; axis < PS_AXES; axis++) {
        node->low[axis] = low[axis] < node->low[axis] ? low[axis] : node->low[axis];
        node->high[axis] = high[axis] > node->high[axis] ? high[axis] : node->high[axis];
    }
}

static void fill_leaf(builder *build, ps_node *leaf)
{
    ps_database *database = build->database;
    const int32_t *rows = database->order + leaf->first;
    for (int32_t i = 0; i < leaf->count; i++)
        widen_box(leaf, build->projections[rows[i]], build->projections[rows[i]]);
    leaf->uniform = rows_are_equal(database->rows, rows, leaf->count);
    if (leaf->count <= PS_FEW_ROWS) return;
    leaf->block = build->block_count++;
    if (database->codes)
        fill_codes(build, leaf);
    else
        PS_FOR_TARGET(ps_fill_panels, build->target)(
            database, leaf, build->normalised,
            database->panels + leaf->block * database->rows.width * PS_LEAF_ROWS);
}

static int most_spread_axis(const builder *build, const int32_t *rows, int64_t count)
{
    float spreads[PS_AXES] = {0};
    for (int64_t i = 0; i < SPREAD_SAMPLE; i++) {
        uint64_t random = ps_scramble((uint64_t)(i + count));
        const float *a = build->projections[rows[(random >> 32) * (uint64_t)count >> 32]];
        const float *b = build->projections[rows[(uint32_t)random * (uint64_t)count >> 32]];
        for (int axis = 0; axis < PS_AXES; axis++) spreads[axis] += fabsf(a[axis] - b[axis]);
    }
    int best = 0;
    for (int axis = 1; axis < PS_AXES; axis++) best = spreads[axis] > spreads[best] ? axis : best;
    return best;
}

/* Orders a node's rows about its split, and returns how many go left: a number of full leaves. */
static int32_t split_rows(builder *build, ps_node *node)
{
    int32_t *rows = build->database->order + node->first, count = node->count;
    int32_t left = ((count - 1) / PS_LEAF_ROWS + 1) / 2 * PS_LEAF_ROWS;
    int axis = node->axis = most_spread_axis(build, rows, count);
    for (int32_t i = 0; i < count; i++)
        build->keys[i] = ps_sort_key(build->projections[rows[i]][axis], (uint32_t)rows[i]);
    ps_select(build->keys, count, left);
    for (int32_t i = 0; i < count; i++) rows[i] = (int32_t)(uint32_t)build->keys[i];
    node->split = build->projections[rows[left]][axis];
    return left;
}

/* Each level halves the leaves, so the recursion is at most 25 deep. */
static ps_status build_tree(builder *build, int32_t first, int32_t count)
{
    ps_node *nodes = build->database->nodes, *node = nodes + build->node_count++;
    *node = (ps_node){.first = first, .count = count};
    for (int axis = 0; axis < PS_AXES; axis++)
        node->low[axis] = INFINITY, node->high[axis] = -INFINITY;
    if (count <= PS_LEAF_ROWS) {
        fill_leaf(build, node);
        return ps_spend(&build->pacer, count * build->database->rows.width);
    }
    PS_TRY(ps_spend(&build->pacer, 30 * (int64_t)count));
    int32_t left = split_rows(build, node);
    PS_TRY(build_tree(build, first, left));
    node->right = build->node_count;
    PS_TRY(build_tree(build, first + left, count - left));
    widen_box(node, node[1].low, node[1].high);
    widen_box(node, nodes[node->right].low, nodes[node->right].high);
    return PS_OK;
}

static ps_status build_trees(builder *build)
{
    ps_database *database = build->database;
    PS_TRY(ps_fit_embedding(database->rows, true, build->target, &database->embedding));
    PS_TRY(allocate(build));
    PS_TRY(embed_rows(build));
    for (int64_t label = 0; label < database->label_count; label++) {
        const int32_t *start = database->label_starts + label;
        database->roots[label] = build->node_count;
        PS_TRY(build_tree(build, start[0], start[1] - start[0]));
    }
    return PS_OK;
}

ps_status ps_prepare_database(ps_rows rows, const int64_t *labels, int64_t label_count,
                              int64_t expected_queries, ps_target target, ps_cancelled cancelled,
                              ps_database **database)
{
    *database = NULL;
    if (rows.count > INT32_MAX) return PS_TOO_LARGE;
    builder build = {calloc(1, sizeof **database), target, .pacer = {cancelled, 0}};
    if (!build.database) return PS_NO_MEMORY;
    *build.database = (ps_database){.rows = rows, .label_count = label_count};
    ps_status status = group_by_label(build.database, labels);
    if (status == PS_OK && expected_queries >= QUERIES_WORTH_FLOATS && rows.count > PS_FEW_ROWS &&
        rows.width <= WIDEST)
        status = expected_queries >= QUERIES_WORTH_TREES
                     ? build_trees(&build)
                     : ps_fit_embedding(rows, false, target, &build.database->embedding);
    free(build.projections);
    free(build.codes);
    free(build.terms);
    free(build.keys);
    free(build.normalised);
    if (status == PS_OK)
        *database = build.database;
    else
        ps_free_database(build.database);
    return status;
}

void ps_free_database(ps_database *database)
{
    if (!database) return;
    ps_free_embedding(&database->embedding);
    free(database->order);
    free(database->label_starts);
    free(database->nodes);
    free(database->roots);
    free(database->codes);
    free(database->panels);
    free(database);
}

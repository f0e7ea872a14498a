/* Fills a database's trees: embeds the rows, splits them at medians, and packs the leaves. */
#include <math.h>
#include <stdlib.h>

#include "base/pacer.h"
#include "kernels/database.h"
#include "kernels/selection.h"

enum { SPREAD_SAMPLE = 32 }; /* rows that choose a node's axis */

/* One part's view of the work. Nodes of more than `shared_above` rows are split by a single part;
 * a smaller one belongs to the part whose rows, [first, end), hold its middle. */
typedef struct {
    ps_database *database;
    ps_row_images images;
    ps_target target;
    ps_pacer pacer;
    int64_t first, end, shared_above;
    float *normalised;
} builder;

static void encode_row(const builder *build, int64_t row)
{
    const ps_embedding *embedding = &build->database->embedding;
    int64_t sections = ps_sections(embedding->width);
    int8_t *code = build->images.codes + row * embedding->padded_width;
    float error = 0;
    for (int64_t section = 0; section < sections; section++) {
        ps_code_summary summary = PS_FOR_TARGET(ps_encode_section, build->target)(
            embedding, build->normalised, section, code);
        /* Queries are offset by PS_CODE_LIMIT to be unsigned; this term takes that out again. */
        build->images.terms[row * sections + section] =
            (uint16_t)(ps_half_square(summary) + PS_CODE_LIMIT * summary.sum);
        error += summary.error;
    }
    build->images.errors[row] = sqrtf(error);
}

static ps_status embed_rows(builder *build)
{
    const ps_embedding *embedding = &build->database->embedding;
    ps_row_images images = build->images;
    ps_target target = build->target;
    float *normalised = build->normalised;
    for (int64_t row = build->first; row < build->end; row++) {
        PS_TRY(ps_spend(&build->pacer, 4 * embedding->padded_width));
        PS_FOR_TARGET(ps_normalise_row, target)(embedding, build->database->rows, row, normalised);
        PS_FOR_TARGET(ps_project_row, target)(embedding, normalised, images.projections[row]);
        if (images.codes) encode_row(build, row);
    }
    return PS_OK;
}

static void fill_codes(const builder *build, const ps_node *leaf)
{
    const ps_database *database = build->database;
    int64_t pairs = ps_code_pairs(database->rows.width);
    int64_t sections = ps_sections(database->rows.width);
    ps_code_line *lines = database->codes + leaf->block * (pairs + sections);
    for (int slot = 0; slot < leaf->count; slot++)
        __builtin_prefetch(build->images.codes +
                           database->order[leaf->first + slot] * database->embedding.padded_width);
    for (int slot = 0; slot < PS_LEAF_ROWS; slot++) {
        int64_t row = database->order[leaf->first + (slot < leaf->count ? slot : leaf->count - 1)];
        const int8_t *code = build->images.codes + row * database->embedding.padded_width;
        for (int64_t section = 0; section < sections; section++)
            lines[pairs + section].terms[slot] = build->images.terms[row * sections + section];
        for (int64_t pair = 0; pair < pairs; pair++)
            memcpy(lines[pair].codes[slot], code + 2 * pair, 2);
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

static int compare_rows(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void fill_leaf(builder *build, ps_node *leaf)
{
    ps_database *database = build->database;
    int32_t *rows = database->order + leaf->first;
    for (int32_t i = 0; i < leaf->count; i++)
        widen_box(leaf, build->images.projections[rows[i]], build->images.projections[rows[i]]);
    leaf->uniform = rows_are_equal(database->rows, rows, leaf->count);
    if (leaf->uniform) qsort(rows, (size_t)leaf->count, sizeof *rows, compare_rows);
    if (leaf->uniform || leaf->count <= PS_FEW_ROWS) return;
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
        const float *a = build->images.projections[rows[(random >> 32) * (uint64_t)count >> 32]];
        const float *b = build->images.projections[rows[(uint32_t)random * (uint64_t)count >> 32]];
        for (int axis = 0; axis < PS_AXES; axis++) spreads[axis] += fabsf(a[axis] - b[axis]);
    }
    int best = 0;
    for (int axis = 1; axis < PS_AXES; axis++) best = spreads[axis] > spreads[best] ? axis : best;
    return best;
}

/* Orders a node's rows so that each child gets its own. */
static ps_status split_rows(builder *build, ps_node *node)
{
    int32_t *rows = build->database->order + node->first, count = node->count, left = node[1].count;
    uint64_t *keys = build->images.keys + node->first;
    int axis = node->axis = most_spread_axis(build, rows, count);
    for (int32_t i = 0; i < count; i++)
        keys[i] = ps_sort_key(build->images.projections[rows[i]][axis], (uint32_t)rows[i]);
    ps_select(keys, count, left);
    for (int32_t i = 0; i < count; i++) rows[i] = (int32_t)(uint32_t)keys[i];
    node->split = build->images.projections[rows[left]][axis];
    return ps_spend(&build->pacer, 30 * (int64_t)count);
}

/* Parents come before their children in `nodes`, so one pass in order splits a tree. */
static ps_status split_shared_nodes(builder *build)
{
    ps_node *nodes = build->database->nodes;
    for (int32_t i = 0; i < build->database->node_count; i++)
        if (nodes[i].count > build->shared_above) PS_TRY(split_rows(build, nodes + i));
    return PS_OK;
}

static ps_status fill_own_subtrees(builder *build)
{
    const ps_database *database = build->database;
    bool own = false;
    for (int32_t i = 0, subtree_end = 0; i < database->node_count; i++) {
        ps_node *node = database->nodes + i;
        if (node->count > build->shared_above) continue;
        if (node->first >= subtree_end) {
            int32_t middle = node->first + node->count / 2;
            own = build->first <= middle && middle < build->end;
            subtree_end = node->first + node->count;
        }
        if (!own) continue;
        if (node->right) {
            PS_TRY(split_rows(build, node));
        } else {
            fill_leaf(build, node);
            PS_TRY(ps_spend(&build->pacer, node->count * database->rows.width));
        }
    }
    return PS_OK;
}

static ps_status finish(builder *build)
{
    ps_database *database = build->database;
    for (int32_t i = database->node_count - 1; i >= 0; i--) {
        ps_node *node = database->nodes + i, *right = database->nodes + node->right;
        if (!node->right) continue;
        widen_box(node, node[1].low, node[1].high);
        widen_box(node, right->low, right->high);
    }
    for (int64_t row = 0; database->codes && row < database->rows.count; row++)
        if (build->images.errors[row] > database->code_error)
            database->code_error = build->images.errors[row];
    ps_free_row_images(&database->images);
    return PS_OK;
}

ps_status ps_prepare_database(ps_database *database, int stage, int part, int parts,
                              ps_target target, ps_cancelled cancelled)
{
    static const struct {
        ps_status (*run)(builder *);
        bool divides;
    } stages[PS_DATABASE_STAGES] = {
        {embed_rows, true},
        {split_shared_nodes, false},
        {fill_own_subtrees, true},
        {finish, false},
    };
    if (!database->nodes || (part > 0 && !stages[stage].divides)) return PS_OK;
    int64_t rows = database->rows.count;
    builder build = {
        .database = database,
        .images = database->images,
        .target = target,
        .pacer = {cancelled, 0},
        .first = rows * part / parts,
        .end = rows * (part + 1) / parts,
        .shared_above = rows / parts + PS_LEAF_ROWS,
        .normalised = calloc((size_t)database->embedding.padded_width, sizeof(float)),
    };
    ps_status status = build.normalised ? stages[stage].run(&build) : PS_NO_MEMORY;
    free(build.normalised);
    return status;
}

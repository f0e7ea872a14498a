/* Groups rows by label, and lays out each label's tree: halved again and again into full leaves. */
#include "kernels/database.h"

#include <math.h>
#include <stdlib.h>

enum {
    QUERIES_WORTH_FLOATS = 8,  /* normalising a row costs about as many exact distances */
    QUERIES_WORTH_TREES = 200, /* placing it in a tree, about as many distances in floats */
    WIDEST = 1 << 16,          /* past this, the rounding margins swallow the bounds */
    CACHE_LINE = 64
};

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

/* Each level halves the leaves, so the recursion is at most 25 deep. */
static void lay_out_tree(ps_database *database, int32_t first, int32_t count)
{
    ps_node *node = database->nodes + database->node_count++;
    *node = (ps_node){.first = first, .count = count};
    for (int axis = 0; axis < PS_AXES; axis++)
        node->low[axis] = INFINITY, node->high[axis] = -INFINITY;
    if (count <= PS_LEAF_ROWS) {
        if (count > PS_FEW_ROWS) node->block = database->block_count++;
        return;
    }
    int32_t left = ((count - 1) / PS_LEAF_ROWS + 1) / 2 * PS_LEAF_ROWS;
    lay_out_tree(database, first, left);
    node->right = database->node_count;
    lay_out_tree(database, first + left, count - left);
}

static ps_status lay_out_trees(ps_database *database)
{
    size_t labels = (size_t)database->label_count;
    size_t most_leaves = (size_t)database->rows.count / PS_LEAF_ROWS + labels;
    if (2 * most_leaves > INT32_MAX) return PS_TOO_LARGE;
    database->nodes = allocate_lines(2 * most_leaves, sizeof *database->nodes);
    database->roots = allocate_lines(labels, sizeof *database->roots);
    if (!database->nodes || !database->roots) return PS_NO_MEMORY;
    for (size_t label = 0; label < labels; label++) {
        const int32_t *start = database->label_starts + label;
        database->roots[label] = database->node_count;
        lay_out_tree(database, start[0], start[1] - start[0]);
    }
    return PS_OK;
}

static ps_status allocate_rows(ps_database *database)
{
    ps_row_images *images = &database->images;
    size_t rows = (size_t)database->rows.count, width = (size_t)database->rows.width;
    size_t blocks = (size_t)database->block_count;
    images->projections = allocate_lines(rows, sizeof *images->projections);
    images->keys = allocate_lines(rows, sizeof *images->keys);
    if (!images->projections || !images->keys) return PS_NO_MEMORY;
    if (width <= PS_NARROW) {
        database->panels = allocate_lines(blocks, width * PS_LEAF_ROWS * sizeof(float));
        return database->panels ? PS_OK : PS_NO_MEMORY;
    }
    database->codes = allocate_lines(blocks, ps_code_lines(width) * sizeof(ps_code_line));
    images->codes = allocate_lines(rows, (size_t)database->embedding.padded_width);
    images->terms = allocate_lines(rows, ps_sections(width) * sizeof *images->terms);
    images->errors = allocate_lines(rows, sizeof *images->errors);
    return database->codes && images->codes && images->terms && images->errors ? PS_OK
                                                                               : PS_NO_MEMORY;
}

static ps_status begin(ps_database *database, const int64_t *labels, int64_t queries,
                       ps_target target)
{
    ps_rows rows = database->rows;
    PS_TRY(group_by_label(database, labels));
    if (queries < QUERIES_WORTH_FLOATS || rows.count <= PS_FEW_ROWS || rows.width > WIDEST)
        return PS_OK;
    PS_TRY(ps_fit_embedding(rows, queries >= QUERIES_WORTH_TREES, target, &database->embedding));
    if (queries < QUERIES_WORTH_TREES) return PS_OK;
    PS_TRY(lay_out_trees(database));
    return allocate_rows(database);
}

ps_status ps_begin_database(ps_rows rows, const int64_t *labels, int64_t label_count,
                            int64_t expected_queries, ps_target target, ps_database **database)
{
    *database = NULL;
    if (rows.count > INT32_MAX) return PS_TOO_LARGE;
    ps_database *begun = calloc(1, sizeof *begun);
    if (!begun) return PS_NO_MEMORY;
    *begun = (ps_database){.rows = rows, .label_count = label_count};
    ps_status status = begin(begun, labels, expected_queries, target);
    if (status == PS_OK)
        *database = begun;
    else
        ps_free_database(begun);
    return status;
}

void ps_free_row_images(ps_row_images *images)
{
    free(images->projections);
    free(images->codes);
    free(images->terms);
    free(images->errors);
    free(images->keys);
    *images = (ps_row_images){0};
}

void ps_free_database(ps_database *database)
{
    if (!database) return;
    ps_free_embedding(&database->embedding);
    ps_free_row_images(&database->images);
    free(database->order);
    free(database->label_starts);
    free(database->nodes);
    free(database->roots);
    free(database->codes);
    free(database->panels);
    free(database);
}

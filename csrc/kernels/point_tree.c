/* Builds the boxes over a point set, and sorts it into k-d order. */
#include "kernels/point_tree.h"

#include "kernels/selection.h"

enum { RUN_POINTS = 1 << 16 }; /* gathered between two looks at the pacer */

static int64_t padded(int64_t count) { return (count + PS_FAN - 1) / PS_FAN * PS_FAN; }

static void fill_level(ps_level below, ps_level level)
{
    for (int64_t box = 0; box < padded(level.count); box++) {
        int64_t i = (box < level.count ? box : level.count - 1) * PS_FAN;
        ps_point low = {below.low_x[i], below.low_y[i]}, high = {below.high_x[i], below.high_y[i]};
        int32_t first = below.first[i];
        for (int64_t j = i + 1; j < i + PS_FAN; j++) {
            low = ps_lower(low, (ps_point){below.low_x[j], below.low_y[j]});
            high = ps_higher(high, (ps_point){below.high_x[j], below.high_y[j]});
            first = below.first[j] < first ? below.first[j] : first;
        }
        level.low_x[box] = low.x, level.low_y[box] = low.y;
        level.high_x[box] = high.x, level.high_y[box] = high.y;
        level.first[box] = first;
    }
}

/* Everything follows from the order of the points, in levels[0].first. */
static ps_status fill_tree(ps_point_tree *tree, ps_pacer *pacer)
{
    ps_level base = tree->levels[0];
    double factor = tree->factor;
    for (int64_t i = base.count; i < padded(base.count); i++) base.first[i] = base.first[i - 1];
    for (int64_t start = 0, end; start < base.count; start = end) {
        end = start + RUN_POINTS < base.count ? start + RUN_POINTS : padded(base.count);
        for (int64_t i = start; i < end; i++) {
            ps_point point = tree->points[base.first[i]];
            base.low_x[i] = point.x * factor, base.low_y[i] = point.y * factor;
        }
        PS_TRY(ps_advance(pacer, end - start));
    }
    for (int level = 1; level <= tree->top; level++)
        fill_level(tree->levels[level - 1], tree->levels[level]);
    for (int i = 0; i < PS_LANDMARKS; i++) {
        int64_t at = (2 * i + 1) * base.count / (2 * PS_LANDMARKS);
        tree->landmarks[i] = (ps_point){base.low_x[at], base.low_y[at]};
    }
    return PS_OK;
}

static ps_status allocate_levels(ps_point_tree *tree)
{
    int64_t boxes = 0, count = tree->count;
    tree->levels[0].count = count;
    do {
        tree->levels[++tree->top].count = count = padded(count) / PS_FAN;
        boxes += padded(count);
    } while (count > 1);
    int64_t doubles = 2 * padded(tree->count) + 4 * boxes, indices = padded(tree->count) + boxes;
    double *memory = malloc((size_t)doubles * sizeof(double) + (size_t)indices * sizeof(int32_t));
    if (!memory) return PS_NO_MEMORY;
    int32_t *first = (int32_t *)(memory + doubles);
    for (int number = 0; number <= tree->top; number++) {
        ps_level *level = tree->levels + number;
        int64_t size = padded(level->count), to_high = number ? 2 * size : 0;
        *level = (ps_level){memory, memory + size, memory + to_high, memory + to_high + size, first,
                            level->count};
        memory += to_high + 2 * size, first += size;
    }
    return PS_OK;
}

ps_status ps_build_point_tree(const ps_point *points, int64_t count, double factor,
                              ps_point_tree *tree, ps_pacer *pacer)
{
    tree->points = points, tree->count = count, tree->factor = factor;
    tree->sorted = false, tree->top = 0, tree->levels[0].low_x = NULL;
    if (count > INT32_MAX) return PS_TOO_LARGE;
    if (count == 0) return PS_OK;
    PS_TRY(allocate_levels(tree));
    for (int32_t i = 0; i < count; i++) tree->levels[0].first[i] = i;
    return fill_tree(tree, pacer);
}

/* Splits across the longer side, at a power of two so that no box straddles a split. The
 * recursion is at most 28 deep. The low half of a key is its point's index. */
static ps_status sort_keys(const ps_point *points, uint64_t *keys, int64_t count, ps_pacer *pacer)
{
    if (count <= PS_FAN) return PS_OK;
    PS_TRY(ps_spend(pacer, 10 * count));
    ps_point low = points[(uint32_t)keys[0]], high = low;
    for (int64_t i = 1; i < count; i++) {
        ps_point point = points[(uint32_t)keys[i]];
        low = ps_lower(low, point);
        high = ps_higher(high, point);
    }
    PS_TRY(ps_spend(pacer, 10 * count));
    bool across = high.x - low.x >= high.y - low.y;
    double start = (across ? low.x : low.y) / 2, end = (across ? high.x : high.y) / 2;
    double zoom = 1 / ps_greater(end - start, 1e-300); /* so that a float can tell points apart */
    for (int64_t i = 0; i < count; i++) {
        ps_point point = points[(uint32_t)keys[i]];
        float place = (float)(((across ? point.x : point.y) / 2 - start) * zoom);
        keys[i] = ps_sort_key(place, (uint32_t)keys[i]);
    }
    PS_TRY(ps_spend(pacer, 10 * count));
    int64_t left = INT64_C(1) << (63 - __builtin_clzll((uint64_t)count - 1));
    ps_select(keys, count, left);
    PS_TRY(sort_keys(points, keys, left, pacer));
    return sort_keys(points, keys + left, count - left, pacer);
}

ps_status ps_sort_points(ps_point_tree *tree, ps_pacer *pacer)
{
    if (tree->sorted) return PS_OK;
    uint64_t *keys = malloc((size_t)tree->count * sizeof *keys);
    if (!keys) return PS_NO_MEMORY;
    for (int64_t i = 0; i < tree->count; i++) keys[i] = (uint64_t)i;
    ps_status status = sort_keys(tree->points, keys, tree->count, pacer);
    for (int64_t i = 0; status == PS_OK && i < tree->count; i++)
        tree->levels[0].first[i] = (int32_t)(uint32_t)keys[i];
    free(keys);
    PS_TRY(status);
    tree->sorted = true;
    return fill_tree(tree, pacer);
}

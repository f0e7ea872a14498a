/* Ranks pixels among the levels, so that tracing compares small integers whatever the image. */
#include "matching/lines/level_grid.h"

#include <stddef.h>

enum { BUCKETS = 4096 }; /* enough that few buckets hold a level; the table stays in cache */

/* Equal buckets over the levels' span. first[b] counts the levels in the buckets before b. */
typedef struct {
    double origin, scale;
    uint16_t first[BUCKETS + 1];
} level_table;

/* Monotone in the value, which is all that exact ranks need. */
static inline int32_t bucket_of(double value, double origin, double scale)
{
    double place = (value - origin) * scale + 1;
    place = place > 0 ? place : 0;
    return (int32_t)(place < BUCKETS - 1 ? place : BUCKETS - 1);
}

static void fill_table(level_table *table, const double *levels, int32_t count)
{
    double span = count ? levels[count - 1] - levels[0] : 0;
    table->origin = count ? levels[0] : 0;
    table->scale = (BUCKETS - 4) / fmax(span, 1e-300);
    int32_t bucket = 0;
    for (int32_t k = 0; k <= count; k++) {
        int32_t last = k < count ? bucket_of(levels[k], table->origin, table->scale) : BUCKETS;
        while (bucket <= last) table->first[bucket++] = (uint16_t)k;
    }
}

/* The number of levels below `value`, which is known to lie in [low, high]. */
static inline uint16_t rank_between(const double *levels, double value, int32_t low, int32_t high)
{
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (levels[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint16_t)low;
}

static void rank_span(const ps_level_grid *grid, const level_table *table, int32_t y, size_t from,
                      size_t to)
{
    ps_grey_image image = grid->image;
    size_t start = (size_t)y * image.width;
    uint16_t *ranks = grid->ranks + ps_site(grid, 0, y);
    if (image.type == PS_GREY_U8) {
        const uint8_t *bytes = (const uint8_t *)image.pixels + start;
        for (size_t x = from; x < to; x++) ranks[x] = table->first[bytes[x]];
        return;
    }
    for (size_t x = from; x < to; x++)
        ranks[x] = (uint16_t)bucket_of(ps_grey_at(image, start + x), table->origin, table->scale);
    for (size_t x = from; x < to; x++)
        ranks[x] = rank_between(grid->levels, ps_grey_at(image, start + x), table->first[ranks[x]],
                                table->first[ranks[x] + 1]);
}

ps_status ps_rank_pixels(ps_level_grid *grid, ps_grey_image image, const double *levels,
                         size_t level_count, ps_cancelled cancelled)
{
    /* One column of the frame serves both sides of the image. */
    int64_t stride = (int64_t)image.width + 1, sites = stride * ((int64_t)image.height + 2) + 1;
    *grid = (ps_level_grid){image,          levels,                  (int32_t)level_count,
                            (int32_t)stride, (int32_t)sites,          UINT64_MAX / stride + 1,
                            NULL,           cancelled};
    if (level_count > PS_MAX_LEVELS || sites > INT32_MAX / 2) return PS_TOO_LARGE;
    if (!ps_has_cells(grid)) return PS_OK;
    if (!(grid->ranks = malloc(sites * sizeof *grid->ranks))) return PS_NO_MEMORY;

    level_table table;
    if (image.type == PS_GREY_U8) /* each byte is its own bucket */
        for (int value = 0; value <= UINT8_MAX; value++)
            table.first[value] = rank_between(levels, value, 0, grid->level_count);
    else
        fill_table(&table, levels, grid->level_count);

    for (int32_t x = 0; x <= stride; x++) grid->ranks[x] = grid->ranks[sites - 1 - x] = PS_OUTSIDE;
    ps_pacer pacer = {grid->cancelled, 0};
    for (int32_t y = 0; y < image.height; y++) {
        for (size_t x = 0; x < (size_t)image.width; x += PS_SPAN) {
            PS_TRY(ps_poll_after(grid, x));
            rank_span(grid, &table, y, x, ps_span_end(x, image.width));
        }
        grid->ranks[ps_site(grid, image.width, y)] = PS_OUTSIDE;
        PS_TRY(ps_advance(&pacer, image.width));
    }
    return PS_OK;
}

/* The edge between ranks a < b is crossed by levels a to b - 1, so the count rises by one at a
 * and falls at b. Summed over a pixel's edges, that is one change at the pixel's own rank. */
static inline int16_t change_toward(uint16_t rank, uint16_t neighbour)
{
    return (int16_t)((neighbour > rank) - (neighbour < rank) - (neighbour == PS_OUTSIDE));
}

ps_status ps_count_crossings(const ps_level_grid *grid, int64_t *counts)
{
    enum { BLOCK = 256 };
    if (!ps_has_cells(grid)) return PS_OK;
    int32_t stride = grid->stride, end = ps_site(grid, -1, grid->image.height);
    uint16_t spare = (uint16_t)grid->level_count; /* where the frame lands */
    int64_t(*tallies)[PS_TALLIES] = calloc(spare + 1, sizeof *tallies);
    ps_status status = tallies ? PS_OK : PS_NO_MEMORY;
    ps_pacer pacer = {grid->cancelled, 0};
    for (int32_t start = ps_site(grid, 0, 0); start < end && status == PS_OK; start += BLOCK) {
        const uint16_t *ranks = grid->ranks + start;
        int32_t size = end - start < BLOCK ? end - start : BLOCK;
        int16_t changes[BLOCK] = {0};
        uint16_t slots[BLOCK] = {0};
        for (ptrdiff_t i = 0; i < size; i++) {
            uint16_t rank = ranks[i];
            slots[i] = rank < spare ? rank : spare;
            changes[i] = change_toward(rank, ranks[i - 1]) + change_toward(rank, ranks[i + 1]) +
                         change_toward(rank, ranks[i - stride]) +
                         change_toward(rank, ranks[i + stride]);
        }
        for (int i = 0; i < BLOCK; i += PS_TALLIES)
            for (int j = 0; j < PS_TALLIES; j++) tallies[slots[i + j]][j] += changes[i + j];
        status = ps_advance(&pacer, BLOCK);
    }
    for (int64_t k = 0, count = 0; k < spare && status == PS_OK; counts[k++] = count)
        for (int j = 0; j < PS_TALLIES; j++) count += tallies[k][j];
    free(tallies);
    return status;
}

/* Thins an edge map and clears its junctions, which leaves simple paths and loops to follow. */
#include "base/pacer.h"
#include "detection/chains/linking.h"
#include "detection/chains/thinning.h"

enum { SHORTEST_PIECE = 3 }; /* pixels; less has no direction, and is mostly a spur */

typedef PS_LIST(int32_t) pixel_list;

static ps_status fill_span(ps_edge_grid *grid, int32_t start, const uint8_t *strengths,
                           int32_t length, pixel_list *edges)
{
    memcpy(grid->pixels + start, strengths, (size_t)length);
    PS_TRY(PS_RESERVE(*edges, length));
    size_t count = edges->count;
    for (int32_t i = 0; i < length; i++) {
        edges->items[count] = start + i;
        count += strengths[i] != 0;
    }
    edges->count = count;
    return PS_OK;
}

static ps_status fill_grid(ps_edge_grid *grid, const uint8_t *strengths, int32_t height,
                           pixel_list *edges, ps_cancelled cancelled)
{
    ps_pacer pacer = {cancelled, 0};
    int32_t width = grid->stride - 2;
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0, length; x < width; x += length, strengths += length) {
            length = width - x < PS_PIXELS_PER_POLL ? width - x : PS_PIXELS_PER_POLL;
            PS_TRY(fill_span(grid, (y + 1) * grid->stride + x + 1, strengths, length, edges));
            PS_TRY(ps_advance(&pacer, length));
        }
    return PS_OK;
}

static int degree(const ps_edge_grid *grid, int32_t at)
{
    return __builtin_popcount(ps_edge_neighbours(grid, at));
}

static ps_status clear_junctions(ps_edge_grid *grid, const pixel_list *edges,
                                 ps_cancelled cancelled)
{
    enum { LINE = 1, JUNCTION };
    for (size_t i = 0; i < edges->count; i++) {
        if ((i + 1) % PS_PIXELS_PER_POLL == 0 && cancelled()) return PS_CANCELLED;
        int32_t at = edges->items[i];
        if (grid->pixels[at]) grid->pixels[at] = degree(grid, at) > 2 ? JUNCTION : LINE;
    }
    for (size_t i = 0; i < edges->count; i++) {
        if ((i + 1) % PS_PIXELS_PER_POLL == 0 && cancelled()) return PS_CANCELLED;
        grid->pixels[edges->items[i]] &= LINE;
    }
    return PS_OK;
}

/* Moves the run that starts at `at` from the grid to `pieces`. */
static ps_status follow(ps_edge_grid *grid, int32_t at, bool closed, ps_edge_pieces *pieces,
                        ps_cancelled cancelled)
{
    size_t start = pieces->pixels.count;
    for (;;) {
        PS_TRY(PS_APPEND(pieces->pixels, (ps_pixel){at % grid->stride - 1, at / grid->stride - 1}));
        if (pieces->pixels.count % PS_PIXELS_PER_POLL == 0 && cancelled()) return PS_CANCELLED;
        grid->pixels[at] = 0;
        unsigned neighbours = ps_edge_neighbours(grid, at);
        if (!neighbours) break;
        at += grid->around[__builtin_ctz(neighbours)];
    }
    if (pieces->pixels.count - start < SHORTEST_PIECE) {
        pieces->pixels.count = start;
        return PS_OK;
    }
    PS_TRY(PS_APPEND(pieces->ends, (int64_t)pieces->pixels.count));
    return PS_APPEND(pieces->closed, closed);
}

static ps_status trace(ps_edge_grid *grid, const pixel_list *edges, ps_edge_pieces *pieces,
                       ps_cancelled cancelled)
{
    PS_TRY(ps_thin_edges(grid, edges->items, edges->count, cancelled));
    PS_TRY(clear_junctions(grid, edges, cancelled));
    /* Paths go first, from one of their ends; what remains is loops. */
    for (int closed = 0; closed < 2; closed++)
        for (size_t i = 0; i < edges->count; i++) {
            if ((i + 1) % PS_PIXELS_PER_POLL == 0 && cancelled()) return PS_CANCELLED;
            int32_t at = edges->items[i];
            if (grid->pixels[at] && (closed || degree(grid, at) < 2))
                PS_TRY(follow(grid, at, closed, pieces, cancelled));
        }
    return PS_OK;
}

ps_status ps_trace_edges(const uint8_t *strengths, int64_t height, int64_t width,
                         ps_edge_pieces *pieces, ps_cancelled cancelled)
{
    if (height + 2 > INT32_MAX / (width + 2)) return PS_TOO_LARGE;
    int32_t row = (int32_t)width + 2, size = row * ((int32_t)height + 2);
    ps_edge_grid grid = {calloc((size_t)size, 1), row, size,
                         {1, row + 1, row, row - 1, -1, -row - 1, -row, -row + 1}};
    pixel_list edges = {0};
    ps_status status =
        grid.pixels ? fill_grid(&grid, strengths, (int32_t)height, &edges, cancelled) : PS_NO_MEMORY;
    if (status == PS_OK) status = trace(&grid, &edges, pieces, cancelled);
    free(grid.pixels);
    free(edges.items);
    return status;
}

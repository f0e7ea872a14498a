/* Peels edges from the outside, weakest pixel first, and never cuts or shortens a line. So a
 * blurred edge ends up on its ridge and a flat one on its middle, in linear time. */
#include "detection/chains/thinning.h"

#include <stdbool.h>
#include <stdlib.h>

/* One first-in, first-out queue per strength, threaded through `next`. Pixel 0 is in the frame, so
 * 0 means "none" or "not queued"; the last pixel of a queue points to itself. */
typedef struct {
    int32_t *next, first[256], last[256];
    int weakest;
} queues;

static void push(queues *waiting, int32_t at, int strength)
{
    if (!strength || waiting->next[at]) return;
    if (waiting->first[strength]) waiting->next[waiting->last[strength]] = at;
    else waiting->first[strength] = at;
    waiting->next[at] = waiting->last[strength] = at;
    if (strength < waiting->weakest) waiting->weakest = strength;
}

static int32_t pop(queues *waiting)
{
    while (waiting->weakest < 256 && !waiting->first[waiting->weakest]) waiting->weakest++;
    if (waiting->weakest == 256) return 0;
    int32_t at = waiting->first[waiting->weakest];
    waiting->first[waiting->weakest] = waiting->next[at] == at ? 0 : waiting->next[at];
    waiting->next[at] = 0;
    return at;
}

/* Whether clearing a pixel keeps the topology: its 8-connectivity number (Yokoi) is 1. */
static bool is_simple(unsigned neighbours)
{
    unsigned empty = ~(neighbours | neighbours << 8);
    return __builtin_popcount(empty & ~(empty >> 1 & empty >> 2) & 0x55) == 1;
}

/* The end of a staircase has two neighbours side by side. Clearing it would unzip the line. */
static bool is_tip(unsigned neighbours)
{
    int count = __builtin_popcount(neighbours);
    return count < 2 || (count == 2 && (neighbours & (neighbours | neighbours << 8) >> 1));
}

ps_status ps_thin_edges(ps_edge_grid *grid, const int32_t *edges, size_t count,
                        ps_cancelled cancelled)
{
    queues waiting = {.next = calloc((size_t)grid->size, sizeof(int32_t)), .weakest = 256};
    if (!waiting.next) return PS_NO_MEMORY;
    size_t steps = 0;
    bool stop = false;
    for (size_t i = 0; i < count && !stop; i++) {
        if (is_simple(ps_edge_neighbours(grid, edges[i])))
            push(&waiting, edges[i], grid->pixels[edges[i]]);
        stop = ++steps % PS_PIXELS_PER_POLL == 0 && cancelled();
    }
    for (int32_t at; !stop && (at = pop(&waiting));) {
        unsigned neighbours = ps_edge_neighbours(grid, at);
        stop = ++steps % PS_PIXELS_PER_POLL == 0 && cancelled();
        if (!is_simple(neighbours) || is_tip(neighbours)) continue;
        grid->pixels[at] = 0;
        for (int k = 0; k < 8; k++)
            push(&waiting, at + grid->around[k], grid->pixels[at + grid->around[k]]);
    }
    free(waiting.next);
    /* The tips that were spared would pass for junctions. */
    for (size_t i = 0; i < count && !stop; i++) {
        unsigned neighbours = ps_edge_neighbours(grid, edges[i]);
        if (is_simple(neighbours) && __builtin_popcount(neighbours) > 1) grid->pixels[edges[i]] = 0;
        stop = ++steps % PS_PIXELS_PER_POLL == 0 && cancelled();
    }
    return stop ? PS_CANCELLED : PS_OK;
}

/* Thinning of edge maps to lines one pixel wide. */
#ifndef PS_THINNING_H
#define PS_THINNING_H

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

/* Strengths from 1 to 255 on edges and 0 elsewhere, inside a frame of zeros one pixel wide. */
typedef struct {
    uint8_t *pixels;
    int32_t stride, size;
    int32_t around[8]; /* steps to the neighbours, in turn from +x */
} ps_edge_grid;

enum { PS_PIXELS_PER_POLL = 1 << 18 };

/* Bit k is set where neighbour k is on an edge. */
static inline unsigned ps_edge_neighbours(const ps_edge_grid *grid, int32_t at)
{
    unsigned bits = 0;
    for (int k = 0; k < 8; k++) bits |= (unsigned)(grid->pixels[at + grid->around[k]] != 0) << k;
    return bits;
}

/* Thins the grid in place. `edges` lists its `count` non-zero pixels. */
ps_status ps_thin_edges(ps_edge_grid *grid, const int32_t *edges, size_t count,
                        ps_cancelled cancelled);

#endif

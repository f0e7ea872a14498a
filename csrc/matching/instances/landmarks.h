/* A query's landmarks: the strongest edge point in each cell of 4 x 4 pixels of one level. Grids of
 * ever larger cells keep the strongest of those, so any region is sampled evenly at any density. */
#ifndef PS_LANDMARKS_H
#define PS_LANDMARKS_H

#include "matching/instances/edge_points.h"

enum { PS_CELL = 4, PS_GRIDS = 7 };

typedef struct {
    float x, y; /* in the pixels of the image */
    float normal_x, normal_y;
    float straight; /* the length of edge around it that stays on one line, in the level's pixels */
    float strength;
} ps_landmark;

typedef PS_LIST(ps_landmark) ps_landmark_list;

typedef struct {
    const ps_landmark *points;
    const int32_t *cells; /* the grids, finest first: a landmark's index, or -1 */
    int64_t width, height;
    double pixel;
} ps_landmarks;

static inline int64_t ps_cells_across(int64_t pixels, int grid)
{
    return (pixels - 1) / (PS_CELL << grid) + 1;
}

/* Where a grid starts among the cells; for PS_GRIDS, the number of cells. */
static inline int64_t ps_grid_start(int64_t width, int64_t height, int grid)
{
    int64_t start = 0;
    while (grid-- > 0) start += ps_cells_across(width, grid) * ps_cells_across(height, grid);
    return start;
}

/* Only points of at least the `salient` strength count: the rest is noise that a scene lacks. */
ps_status ps_find_landmarks(const ps_edges *edges, int salient, int32_t *cells,
                            ps_landmark_list *landmarks);

#endif

/* Tracing of the level lines of an image's bilinear interpolant.
 *
 * A pixel or saddle that equals the level counts as dark. A line has its brighter side toward +y
 * when it runs along +x: on its right, as the image is shown. Lines that reach the border are open.
 *
 * A line is traced as a path of crossings, in integers; its points are computed only on demand. */
#ifndef PS_TRACING_H
#define PS_TRACING_H

#include "matching/lines/level_grid.h"

/* A line passing between two neighbouring pixels. `site` is the left or upper one, and `heading`
 * is the step between sites that goes the line's way: ±1 or ±stride. */
typedef struct {
    int32_t site, heading;
} ps_crossing;

/* All that is needed to trace a line again. */
typedef struct {
    ps_crossing start;
    int32_t level; /* an index into the grid's levels */
} ps_seed;

/* A traced line. Starts zeroed, can be reused, and is released by free(crossings.items). */
typedef struct {
    PS_LIST(ps_crossing) crossings;
    int32_t level;
    bool closed;
} ps_path;

typedef ps_status (*ps_path_visitor)(void *context, const ps_level_grid *grid, const ps_path *path);

/* Visits each line of the levels first <= k < last once: the open ones, then the closed ones in
 * the reading order of their first crossings, which puts each after those that surround it. */
ps_status ps_visit_paths(const ps_level_grid *grid, int32_t first, int32_t last,
                         ps_path_visitor visit, void *context);

ps_status ps_trace_path(const ps_level_grid *grid, ps_seed seed, ps_path *path);

/* Writes one point for each crossing. */
ps_status ps_path_points(const ps_level_grid *grid, const ps_path *path, ps_point *points);

/* Appends one point for each crossing. */
static inline ps_status ps_append_path(const ps_level_grid *grid, const ps_path *path,
                                       ps_point_list *points)
{
    PS_TRY(PS_RESERVE(*points, path->crossings.count));
    PS_TRY(ps_path_points(grid, path, points->items + points->count));
    points->count += path->crossings.count;
    return PS_OK;
}

static inline ps_seed ps_path_seed(const ps_path *path)
{
    return (ps_seed){path->crossings.items[0], path->level};
}

/* Whether the crossing's two pixels are in one row. */
static inline bool ps_crosses_row(ps_crossing crossing)
{
    return (uint32_t)(crossing.heading + 1) > 2;
}

/* The site of the top left corner of the cell that the line enters. */
static inline int32_t ps_cell_ahead(ps_crossing crossing)
{
    return crossing.site + (crossing.heading < 0 ? crossing.heading : 0);
}

#endif

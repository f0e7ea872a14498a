/* Level lines as points: visited one at a time, or all written out.
 * Link level_lines.c, tracing.c and level_grid.c; tracing.h states the conventions. */
#ifndef PS_LEVEL_LINES_H
#define PS_LEVEL_LINES_H

#include "matching/lines/tracing.h"

/* Valid during one visit. Consecutive points lie on the sides of one cell. */
typedef struct {
    const ps_point *points;
    size_t count;
    bool closed;
    int32_t level; /* an index into the levels */
} ps_level_line;

/* Any status but PS_OK ends the visits and is passed on. */
typedef ps_status (*ps_line_visitor)(void *context, const ps_level_line *line);

/* Visits each line of at least `min_points` points, at the rising `levels`. Shorter lines cost no
 * floating-point work, and only one line is held at a time. */
ps_status ps_visit_level_lines(ps_grey_image image, const double *levels, size_t level_count,
                               size_t min_points, ps_line_visitor visit, void *context,
                               ps_cancelled cancelled);

/* Where the lines of each level go. For level k, `next_point[k]` is the place in `points` for its
 * next line. Each line sets `marks` at its first point to PS_OPEN_LINE or PS_CLOSED_LINE. */
typedef struct {
    ps_point *points;
    uint8_t *marks;
    int64_t *next_point;
} ps_line_store;

enum { PS_OPEN_LINE = 1, PS_CLOSED_LINE };

/* Writes the lines of the levels first <= k < last. Threads may store different levels at once. */
ps_status ps_store_level_lines(const ps_level_grid *grid, int32_t first, int32_t last,
                               ps_line_store store);

#endif

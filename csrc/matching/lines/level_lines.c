/* Turns traced paths into points, for a visitor or for a store. */
#include "matching/lines/level_lines.h"

typedef struct {
    size_t min_points;
    ps_line_visitor visit;
    void *context;
    ps_point_list points;
} point_visits;

static ps_status visit_points(void *context, const ps_level_grid *grid, const ps_path *path)
{
    point_visits *visits = context;
    if (path->crossings.count < visits->min_points) return PS_OK;
    visits->points.count = 0;
    PS_TRY(ps_append_path(grid, path, &visits->points));
    ps_level_line line = {visits->points.items, visits->points.count, path->closed, path->level};
    return visits->visit(visits->context, &line);
}

ps_status ps_visit_level_lines(ps_grey_image image, const double *levels, size_t level_count,
                               size_t min_points, ps_line_visitor visit, void *context,
                               ps_cancelled cancelled)
{
    ps_level_grid grid;
    point_visits visits = {.min_points = min_points, .visit = visit, .context = context};
    ps_status status = ps_rank_pixels(&grid, image, levels, level_count, cancelled);
    if (status == PS_OK) status = ps_visit_paths(&grid, 0, grid.level_count, visit_points, &visits);
    free(grid.ranks);
    free(visits.points.items);
    return status;
}

static ps_status store_line(void *context, const ps_level_grid *grid, const ps_path *path)
{
    const ps_line_store *store = context;
    int64_t start = store->next_point[path->level];
    store->next_point[path->level] += (int64_t)path->crossings.count;
    store->marks[start] = path->closed ? PS_CLOSED_LINE : PS_OPEN_LINE;
    return ps_path_points(grid, path, store->points + start);
}

ps_status ps_store_level_lines(const ps_level_grid *grid, int32_t first, int32_t last,
                               ps_line_store store)
{
    return ps_visit_paths(grid, first, last, store_line, &store);
}

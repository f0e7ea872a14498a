/* Nests level lines as they are traced, in integers, without keeping their points.
 *
 * The inside of an open line is the side with fewer pixels; of equal sides, the one without the top
 * left pixel. The ends of open lines then nest like brackets along the border. A closed line is the
 * child or the sibling of the nearest line to the left of its first crossing. */
#include "matching/lines/line_tree.h"

enum { LEVEL_BITS = 16 }; /* a place is a border edge, then a rank among the lines that end on it */

/* Border edge e joins the pixels e and e + 1 of a clockwise walk from the top left pixel. */
static int64_t border_edge(const ps_level_grid *grid, ps_crossing crossing)
{
    int64_t x = ps_site_x(grid, crossing.site), y = ps_site_y(grid, crossing.site);
    int64_t right = grid->image.width - 1, bottom = grid->image.height - 1;
    if (ps_crosses_row(crossing)) return y == 0 ? x : 2 * right + bottom - 1 - x;
    return x == right ? right + y : 2 * (right + bottom) - 1 - y;
}

/* How many pixels of the last column the walk has passed on reaching an edge. */
static int64_t last_column_before(const ps_level_grid *grid, int64_t edge)
{
    int64_t passed = edge + 2 - grid->image.width;
    return passed < 0 ? 0 : passed > grid->image.height ? grid->image.height : passed;
}

/* The bright side holds the border from the line's `end` edge clockwise to its `start` edge. In
 * each row, its runs of pixels stop where the line heads down, or at the last column, and begin
 * where it heads up. */
static bool bright_side_is_smaller(const ps_level_grid *grid, const ps_path *path, int64_t start,
                                   int64_t end)
{
    int64_t width = grid->image.width, height = grid->image.height;
    bool holds_corner = end > start;
    int64_t pixels = width * (last_column_before(grid, start) - last_column_before(grid, end) +
                              (holds_corner ? height : 0));
    for (size_t i = 0; i < path->crossings.count; i++) {
        ps_crossing crossing = path->crossings.items[i];
        int64_t down = (crossing.heading > 1) - (crossing.heading < -1);
        pixels += down * (ps_site_x(grid, crossing.site) + 1);
    }
    return 2 * pixels + holds_corner <= width * height;
}

static ps_status add_ends(ps_line_tree *tree, const ps_level_grid *grid, const ps_path *path,
                          bool *bright)
{
    int64_t start = border_edge(grid, path->crossings.items[0]);
    int64_t end = border_edge(grid, path->crossings.items[path->crossings.count - 1]);
    int32_t line = (int32_t)tree->nodes.count;
    *bright = bright_side_is_smaller(grid, path, start, end);
    /* The walk meets falling levels where lines start, and rising ones where they end. */
    ps_line_end first = {start << LEVEL_BITS | (PS_MAX_LEVELS - path->level), line, 0, !*bright};
    ps_line_end last = {end << LEVEL_BITS | path->level, line, 0, *bright};
    PS_TRY(PS_APPEND(tree->ends, first));
    return PS_APPEND(tree->ends, last);
}

/* Every line to the left of a closed line's first crossing has been added by now. The search stops
 * at the previous line of the row, so all searches together read each site at most once. */
static void find_left_line(const ps_line_tree *tree, const ps_level_grid *grid, ps_tree_node *node)
{
    int32_t site = node->seed.start.site, row_start = site - ps_site_x(grid, site);
    while (site > row_start && !tree->last_across[site]) site--;
    node->parent = tree->last_across[site] - 1;
    node->left_rises = grid->ranks[site] < grid->ranks[site + 1];
}

static ps_status mark_crossings(ps_line_tree *tree, const ps_level_grid *grid, const ps_path *path)
{
    const ps_tree_node *nodes = tree->nodes.items;
    int32_t mark = (int32_t)tree->nodes.count, level = path->level;
    for (size_t i = 0; i < path->crossings.count; i++) {
        ps_crossing crossing = path->crossings.items[i];
        PS_TRY(ps_poll_at(grid, i));
        int32_t other = tree->last_across[crossing.site];
        /* A line heads up where the row gets brighter, and there the higher level lies beyond. */
        bool beyond = (level > nodes[other - (other > 0)].seed.level) == (crossing.heading < 0);
        int32_t replaces = -(ps_crosses_row(crossing) & (beyond | (other == 0)));
        tree->last_across[crossing.site] = other ^ ((other ^ mark) & replaces);
    }
    return PS_OK;
}

ps_status ps_add_to_tree(ps_line_tree *tree, const ps_level_grid *grid, const ps_path *path)
{
    if (tree->nodes.count == INT32_MAX) return PS_TOO_LARGE;
    if (!tree->last_across) tree->last_across = calloc(grid->site_count, sizeof(int32_t));
    if (!tree->last_across) return PS_NO_MEMORY;
    ps_tree_node node = {.seed = ps_path_seed(path), .closed = path->closed};
    if (path->closed) {
        node.bright = node.seed.start.heading < 0;
        find_left_line(tree, grid, &node);
    } else {
        PS_TRY(add_ends(tree, grid, path, &node.bright));
    }
    PS_TRY(PS_APPEND(tree->nodes, node));
    return mark_crossings(tree, grid, path);
}

static int by_place(const void *a, const void *b)
{
    int64_t first = ((const ps_line_end *)a)->place, second = ((const ps_line_end *)b)->place;
    return (first > second) - (first < second);
}

static void nest_open_lines(ps_line_tree *tree)
{
    ps_line_end *ends = tree->ends.items;
    size_t count = tree->ends.count, outermost = 0;
    if (count == 0) return;
    qsort(ends, count, sizeof *ends, by_place);
    int64_t depth = 0, least_depth = 0;
    for (size_t i = 0; i < count; i++) {
        depth += ends[i].enters ? 1 : -1;
        if (depth < least_depth) least_depth = depth, outermost = i + 1;
    }
    int32_t innermost = PS_NO_LINE;
    for (size_t i = outermost; i < outermost + count; i++) {
        ps_line_end *end = &ends[i % count];
        ps_tree_node *node = &tree->nodes.items[end->line];
        if (end->enters) node->parent = innermost;
        end->innermost_after = innermost = end->enters ? end->line : node->parent;
    }
}

/* The innermost open line around the first pixel of a site's row. `passed` counts the ends before
 * that pixel; it only falls, as the rows come in order and the walk goes up the first column. */
static int32_t line_around_row(const ps_line_tree *tree, const ps_level_grid *grid, int32_t site,
                               size_t *passed)
{
    if (tree->ends.count == 0) return PS_NO_LINE;
    ps_crossing below = {ps_site(grid, 0, ps_site_y(grid, site)), 1};
    int64_t edge = border_edge(grid, below);
    while (*passed > 0 && tree->ends.items[*passed - 1].place >> LEVEL_BITS > edge) --*passed;
    return tree->ends.items[(*passed ? *passed : tree->ends.count) - 1].innermost_after;
}

void ps_finish_tree(ps_line_tree *tree, const ps_level_grid *grid)
{
    free(tree->last_across);
    tree->last_across = NULL;
    nest_open_lines(tree);
    size_t passed = tree->ends.count;
    for (size_t i = tree->ends.count / 2; i < tree->nodes.count; i++) {
        ps_tree_node *node = &tree->nodes.items[i];
        if (node->parent == PS_NO_LINE)
            node->parent = line_around_row(tree, grid, node->seed.start.site, &passed);
        else if (tree->nodes.items[node->parent].bright != node->left_rises)
            node->parent = tree->nodes.items[node->parent].parent;
    }
}

static ps_status add_line(void *tree, const ps_level_grid *grid, const ps_path *path)
{
    return ps_add_to_tree(tree, grid, path);
}

ps_status ps_nest_all_lines(ps_line_tree *tree, const ps_level_grid *grid)
{
    PS_TRY(ps_visit_paths(grid, 0, grid->level_count, add_line, tree));
    ps_finish_tree(tree, grid);
    return PS_OK;
}

void ps_free_tree(ps_line_tree *tree)
{
    free(tree->nodes.items);
    free(tree->ends.items);
    free(tree->last_across);
}

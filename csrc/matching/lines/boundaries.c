/* Selects the level lines that are too long and too well contrasted to be chance (Desolneux, Moisan
 * and Morel). Among N lines, one of length L whose weakest cell has the contrast m has
 *
 *     log NFA = log N + (L / 2) log H(m),
 *
 * as points two pixels apart are independent. While tracing, the lines so far stand for N, which
 * lets a few too many through. Those candidates keep a seed and no points; the few that remain in
 * the end are traced again. */
#include "matching/lines/boundaries.h"

#include "matching/lines/contrast.h"
#include "matching/lines/line_tree.h"

static const double LONGEST_SEGMENT = 1.4143; /* a cell's diagonal, rounded up */
/* Lengths are rounded to this, so that equal lines tie whichever way they were summed. */
static const double LENGTH_STEP = 1.0 / 256;
enum { LINES_PER_BUDGET = 64 }; /* a logarithm costs as much as tracing a small line */

typedef struct {
    double log10_nfa; /* without log N until all lines are counted */
    int32_t first_site;
    int32_t line;                /* in the tree */
    int32_t alike_count, alike; /* the children of the same polarity, and one of them */
} candidate;

typedef struct {
    ps_boundary_settings settings;
    ps_contrast contrast;
    int64_t line_count;
    double budget; /* what (L / 2) log H must stay below */
    ps_line_tree tree;
    PS_LIST(candidate) candidates; /* one for each node of the tree */
    ps_point_list points;
    ps_path path;
    uint8_t *covered; /* at each site, the headings of the kept lines that pass nearby */
} selection;

static ps_status measure_line(const ps_level_grid *grid, const ps_point_list *line, bool closed,
                              double *rounded_length)
{
    const ps_point *points = line->items;
    double length = closed ? ps_norm(ps_minus(points[0], points[line->count - 1])) : 0;
    for (size_t i = 1; i < line->count; i++) {
        PS_TRY(ps_poll_at(grid, i));
        length += ps_norm(ps_minus(points[i], points[i - 1]));
    }
    *rounded_length = rint(length / LENGTH_STEP) * LENGTH_STEP;
    return PS_OK;
}

/* The same for a line and for its reverse in the negative image. */
static int32_t first_site(const ps_path *path)
{
    int32_t start = path->crossings.items[0].site;
    int32_t end = path->crossings.items[path->crossings.count - 1].site;
    return path->closed || start < end ? start : end;
}

static ps_status weigh_line(void *context, const ps_level_grid *grid, const ps_path *path)
{
    selection *s = context;
    if (s->line_count++ % LINES_PER_BUDGET == 0)
        s->budget = s->settings.log10_eps - log10((double)s->line_count);
    size_t cells = path->crossings.count - !path->closed;
    double log_share = -INFINITY, most_samples = LONGEST_SEGMENT / 2 * (double)cells + LENGTH_STEP;
    for (size_t i = 0; i < cells; i++) {
        PS_TRY(ps_poll_at(grid, i));
        uint16_t bin = s->contrast.bins[ps_cell_ahead(path->crossings.items[i])];
        double cell_share = s->contrast.log_share[bin];
        if (most_samples * cell_share >= s->budget) return PS_OK;
        log_share = log_share > cell_share ? log_share : cell_share;
    }
    s->points.count = 0;
    PS_TRY(ps_append_path(grid, path, &s->points));
    double length;
    PS_TRY(measure_line(grid, &s->points, path->closed, &length));
    double log_chance = length / 2 * log_share;
    if (log_chance >= s->budget) return PS_OK;
    candidate line = {log_chance, first_site(path), (int32_t)s->candidates.count, 0, PS_NO_LINE};
    PS_TRY(ps_add_to_tree(&s->tree, grid, path));
    return PS_APPEND(s->candidates, line);
}

static bool is_meaningful(const selection *s, int32_t line)
{
    return s->candidates.items[line].log10_nfa < s->settings.log10_eps;
}

/* Also points the lines on the way at the answer, so that none is passed again. */
static int32_t meaningful_ancestor(selection *s, int32_t line)
{
    ps_tree_node *nodes = s->tree.nodes.items;
    int32_t ancestor = nodes[line].parent;
    while (ancestor != PS_NO_LINE && !is_meaningful(s, ancestor)) ancestor = nodes[ancestor].parent;
    while (line != ancestor) {
        int32_t next = nodes[line].parent;
        nodes[line].parent = ancestor;
        line = next;
    }
    return ancestor;
}

/* A line continues its parent's monotone section if it is the only child of the parent's polarity.
 * All but the best of each section, the outermost of equals, get an infinite NFA. */
static void keep_best_of_sections(selection *s)
{
    const ps_tree_node *nodes = s->tree.nodes.items;
    candidate *lines = s->candidates.items;
    int32_t count = (int32_t)s->candidates.count;
    for (int32_t i = 0; i < count; i++) {
        int32_t parent = is_meaningful(s, i) ? meaningful_ancestor(s, i) : PS_NO_LINE;
        if (parent == PS_NO_LINE || nodes[parent].bright != nodes[i].bright) continue;
        lines[parent].alike_count++;
        lines[parent].alike = i;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t parent = nodes[i].parent;
        if (parent != PS_NO_LINE && lines[parent].alike_count == 1 && lines[parent].alike == i)
            continue;
        for (candidate *line = &lines[i], *best = line; line->alike_count == 1;) {
            line = &lines[line->alike];
            candidate *worse = line->log10_nfa < best->log10_nfa ? best : line;
            best = worse == best ? line : best;
            worse->log10_nfa = INFINITY;
        }
    }
}

static int best_first(const void *a, const void *b)
{
    const candidate *first = a, *second = b;
    if (first->log10_nfa != second->log10_nfa) return first->log10_nfa < second->log10_nfa ? -1 : 1;
    if (first->first_site != second->first_site) return first->first_site - second->first_site;
    return first->line - second->line;
}

/* Leaves only the chosen candidates, best first. */
static void choose_candidates(selection *s)
{
    candidate *lines = s->candidates.items;
    double log_lines = log10((double)s->line_count);
    for (size_t i = 0; i < s->candidates.count; i++) lines[i].log10_nfa += log_lines;
    if (s->settings.maximal) keep_best_of_sections(s);
    size_t kept = 0;
    for (size_t i = 0; i < s->candidates.count; i++)
        if (is_meaningful(s, (int32_t)i)) lines[kept++] = lines[i];
    s->candidates.count = kept;
    qsort(lines, kept, sizeof *lines, best_first);
}

/* The two sides of a thin stroke run opposite ways, so they do not cover each other. */
static uint8_t heading_flag(ps_crossing crossing)
{
    return (uint8_t)(1 << (2 * ps_crosses_row(crossing) + (crossing.heading < 0)));
}

static bool is_covered(const selection *s)
{
    size_t covered = 0;
    for (size_t i = 0; i < s->path.crossings.count; i++) {
        ps_crossing crossing = s->path.crossings.items[i];
        covered += (s->covered[crossing.site] & heading_flag(crossing)) != 0;
    }
    return (double)covered > s->settings.max_overlap * (double)s->path.crossings.count;
}

static void cover_surroundings(selection *s, int32_t stride)
{
    for (size_t i = 0; i < s->path.crossings.count; i++) {
        ps_crossing crossing = s->path.crossings.items[i];
        uint8_t *centre = s->covered + crossing.site, flag = heading_flag(crossing);
        for (int down = -1; down <= 1; down++)
            for (int across = -1; across <= 1; across++) centre[down * stride + across] |= flag;
    }
}

static ps_status write_boundaries(selection *s, const ps_level_grid *grid, ps_curve_list *curves,
                                  ps_boundary_facts *facts)
{
    bool thins = s->settings.max_overlap < 1;
    if (thins && !(s->covered = calloc(grid->site_count, 1))) return PS_NO_MEMORY;
    ps_pacer pacer = {grid->cancelled, 0};
    for (size_t i = 0; i < s->candidates.count; i++) {
        candidate line = s->candidates.items[i];
        PS_TRY(ps_trace_path(grid, s->tree.nodes.items[line.line].seed, &s->path));
        PS_TRY(ps_advance(&pacer, s->path.crossings.count));
        if (thins && is_covered(s)) continue;
        if (thins) cover_surroundings(s, grid->stride);
        PS_TRY(ps_append_path(grid, &s->path, &curves->points));
        PS_TRY(ps_end_curve(curves, s->path.closed));
        PS_TRY(PS_APPEND(facts->log10_nfas, line.log10_nfa));
        PS_TRY(PS_APPEND(facts->levels, s->path.level));
    }
    return PS_OK;
}

ps_status ps_meaningful_boundaries(const ps_level_grid *grid, ps_boundary_settings settings,
                                   ps_curve_list *curves, ps_boundary_facts *facts)
{
    if (!(settings.low < settings.high) || !ps_has_cells(grid)) return PS_OK;
    selection s = {.settings = settings};
    ps_status status = ps_measure_contrast(grid, settings.low, settings.high, &s.contrast);
    if (status == PS_OK) status = ps_visit_paths(grid, 0, grid->level_count, weigh_line, &s);
    free(s.contrast.bins);
    if (status == PS_OK && s.candidates.count > 0) {
        ps_finish_tree(&s.tree, grid);
        choose_candidates(&s);
        status = write_boundaries(&s, grid, curves, facts);
    }
    ps_free_tree(&s.tree);
    free(s.candidates.items);
    free(s.points.items);
    free(s.path.crossings.items);
    free(s.covered);
    return status;
}

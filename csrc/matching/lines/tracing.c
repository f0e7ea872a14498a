/* Traces the lines of all levels in one pass over the image, in time linear in pixels plus points.
 *
 * Once the open lines are traced, the first untraced crossing in reading order starts a closed
 * line. All that lies beyond it on the same edge is inside that line, hence untraced too. So one
 * count of pending crossings for each edge in a row replaces a mark for each edge and level. */
#include "matching/lines/tracing.h"

typedef struct {
    const ps_level_grid *grid;
    int32_t first, last;
    uint16_t *pending; /* for the edge to the right of each site */
    ps_path path;
    ps_path_visitor visit;
    void *context;
    ps_pacer pacer;
} scan;

/* In a cell with the corners a, b above c, d, the saddle value is (ad - bc) / (a + d - b - c). With
 * the level subtracted from all four, its sign compares the bright corners' product with the dark
 * ones'. Both are monotone in the level even when rounded, so lines never cross. */
static bool saddle_is_bright(const ps_level_grid *grid, int32_t level, int32_t cell)
{
    size_t top = ps_site_pixel(grid, cell), bottom = top + grid->image.width;
    double value = grid->levels[level];
    double a = ps_grey_at(grid->image, top) - value, b = ps_grey_at(grid->image, top + 1) - value;
    double c = ps_grey_at(grid->image, bottom) - value;
    double d = ps_grey_at(grid->image, bottom + 1) - value;
    return ((a > 0) & (a * d > b * c)) | ((b > 0) & (b * c > a * d));
}

/* Follows a line from cell to cell, with a bright pixel on its right and a dark one on its left.
 * Its turns cannot be predicted, so they are made with masks, not branches. */
static inline __attribute__((always_inline)) ps_status
follow(const ps_level_grid *grid, ps_seed seed, ps_path *path, uint16_t *pending)
{
    const uint16_t *ranks = grid->ranks;
    int64_t level = seed.level, heading = seed.start.heading;
    int64_t across = ps_crosses_row(seed.start) ? 1 : grid->stride;
    int64_t starts_bright = -(ranks[seed.start.site] > level);
    int64_t bright = seed.start.site + (across & ~starts_bright);
    int64_t dark = seed.start.site + (across & starts_bright);
    const int64_t start = bright << 32 | dark;
    size_t count = 0, room = ps_span_end(0, path->crossings.capacity);
    do {
        if (__builtin_expect(count == room, 0)) {
            path->crossings.count = count;
            PS_TRY(PS_RESERVE(path->crossings, 1024));
            room = ps_span_end(count, path->crossings.capacity);
            PS_TRY(ps_poll_after(grid, count));
        }
        int64_t right = ranks[bright + heading], left = ranks[dark + heading];
        ps_crossing crossing = {(int32_t)(bright < dark ? bright : dark), (int32_t)heading};
        path->crossings.items[count++] = crossing;
        if (pending) pending[crossing.site] -= ps_crosses_row(crossing);
        if (right == PS_OUTSIDE) break;

        int64_t left_bright = (level - left) >> 63, right_bright = (level - right) >> 63;
        if (__builtin_expect(left_bright & ~right_bright, 0))
            left_bright = right_bright = -saddle_is_bright(grid, level, ps_cell_ahead(crossing));
        /* Both ahead are bright: turn left. Both are dark: turn right. */
        int64_t leftward = dark - bright;
        int64_t bright_step = (heading & right_bright) + (leftward & left_bright);
        int64_t dark_step = (heading & ~left_bright) - (leftward & ~right_bright);
        heading = (((heading + leftward) & right_bright) - leftward) +
                  ((leftward - heading) & left_bright);
        bright += bright_step, dark += dark_step;
    } while ((bright << 32 | dark) != start);
    path->crossings.count = count;
    path->level = seed.level;
    path->closed = ranks[bright + heading] != PS_OUTSIDE;
    return PS_OK;
}

ps_status ps_trace_path(const ps_level_grid *grid, ps_seed seed, ps_path *path)
{
    return follow(grid, seed, path, NULL);
}

static ps_status trace_and_visit(scan *s, ps_seed seed)
{
    uint16_t *pending = s->pending;
    if (!pending) __builtin_unreachable();
    PS_TRY(follow(s->grid, seed, &s->path, pending));
    PS_TRY(ps_advance(&s->pacer, s->path.crossings.count));
    return s->visit(s->context, s->grid, &s->path);
}

static inline uint16_t rank_in_scan(const scan *s, int32_t site)
{
    uint16_t rank = s->grid->ranks[site], first = (uint16_t)s->first, last = (uint16_t)s->last;
    return rank < first ? first : rank > last ? last : rank;
}

static ps_status count_pending(scan *s)
{
    const scan fixed = *s; /* a copy cannot alias the counts, so the loop is vectorised */
    for (int32_t y = 0; y < s->grid->image.height; y++) {
        int32_t start = ps_site(s->grid, 0, y), end = start + s->grid->image.width - 1;
        for (int32_t site = start; site < end; site++) {
            uint16_t a = rank_in_scan(&fixed, site), b = rank_in_scan(&fixed, site + 1);
            fixed.pending[site] = (uint16_t)(a < b ? b - a : a - b);
        }
        PS_TRY(ps_advance(&s->pacer, s->grid->stride));
    }
    return PS_OK;
}

/* Going clockwise round the border, a line starts wherever the image gets darker. */
static ps_status visit_open_lines(scan *s)
{
    int32_t stride = s->grid->stride, site = ps_site(s->grid, 0, 0);
    int32_t steps[5] = {1, stride, -1, -stride, 1};
    for (int side = 0; side < 4; side++) {
        int32_t step = steps[side], inward = steps[side + 1];
        for (; s->grid->ranks[site + step] != PS_OUTSIDE; site += step) {
            ps_crossing start = {step > 0 ? site : site + step, inward};
            for (int32_t k = rank_in_scan(s, site + step); k < rank_in_scan(s, site); k++)
                PS_TRY(trace_and_visit(s, (ps_seed){start, k}));
        }
    }
    return PS_OK;
}

static ps_status visit_lines_from_edge(scan *s, int32_t site)
{
    int32_t beyond = rank_in_scan(s, site + 1);
    bool rises = s->grid->ranks[site] < beyond;
    ps_crossing start = {site, rises ? -s->grid->stride : s->grid->stride};
    for (int32_t left = s->pending[site]; left > 0; left--)
        PS_TRY(trace_and_visit(s, (ps_seed){start, rises ? beyond - left : beyond + left - 1}));
    return PS_OK;
}

enum { COUNTS_PER_WORD = 4 };

static ps_status visit_closed_lines(scan *s)
{
    for (int32_t site = 0; site < s->grid->site_count;) {
        uint64_t word;
        memcpy(&word, s->pending + site, sizeof word);
        if (word == 0) {
            site += COUNTS_PER_WORD;
            continue;
        }
        site += __builtin_ctzll(word) / 16;
        PS_TRY(visit_lines_from_edge(s, site++));
    }
    return PS_OK;
}

ps_status ps_visit_paths(const ps_level_grid *grid, int32_t first, int32_t last,
                         ps_path_visitor visit, void *context)
{
    if (!ps_has_cells(grid)) return PS_OK;
    scan s = {.grid = grid, .first = first, .last = last, .visit = visit, .context = context,
              .pacer = {grid->cancelled, 0}};
    s.pending = calloc((size_t)grid->site_count + COUNTS_PER_WORD, sizeof *s.pending);
    ps_status status = s.pending ? count_pending(&s) : PS_NO_MEMORY;
    if (status == PS_OK) status = visit_open_lines(&s);
    if (status == PS_OK) status = visit_closed_lines(&s);
    free(s.pending);
    free(s.path.crossings.items);
    return status;
}

static inline __attribute__((always_inline)) void
interpolate(const ps_level_grid *shared, const ps_path *path, size_t first, ps_point *points,
            ps_grey_type type)
{
    static const ps_point along[2] = {{0, 1}, {1, 0}};
    ps_level_grid grid = *shared;
    grid.image.type = type;
    const int32_t onward[2] = {grid.image.width, 1};
    double level = grid.levels[path->level];
    for (size_t i = first, end = ps_span_end(first, path->crossings.count); i < end; i++) {
        ps_crossing crossing = path->crossings.items[i];
        size_t in_row = ps_crosses_row(crossing);
        uint32_t pixel = ps_site_pixel(&grid, crossing.site);
        double from = ps_grey_at(grid.image, pixel);
        double share = (level - from) / (ps_grey_at(grid.image, pixel + onward[in_row]) - from);
        points[i] = (ps_point){ps_site_x(&grid, crossing.site) + share * along[in_row].x,
                               ps_site_y(&grid, crossing.site) + share * along[in_row].y};
    }
}

ps_status ps_path_points(const ps_level_grid *grid, const ps_path *path, ps_point *points)
{
    for (size_t first = 0; first < path->crossings.count; first += PS_SPAN) {
        PS_TRY(ps_poll_after(grid, first));
        switch (grid->image.type) {
        case PS_GREY_U8: interpolate(grid, path, first, points, PS_GREY_U8); break;
        case PS_GREY_F32: interpolate(grid, path, first, points, PS_GREY_F32); break;
        case PS_GREY_F64: interpolate(grid, path, first, points, PS_GREY_F64); break;
        }
    }
    return PS_OK;
}

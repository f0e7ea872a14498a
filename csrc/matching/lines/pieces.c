/* A level line follows an object only until the background crosses its grey level, and then
 * wanders off through weak gradients. Each point scores by its gradient g, as (g - c) / (g + c),
 * and a piece is a run of points whose score never falls far below its best. */
#include "matching/lines/pieces.h"

static const double DEEPEST_DIP = 2; /* of the score: lets a piece cross a junction */

typedef struct {
    ps_piece_search search;
    PS_LIST(float) scores; /* of the points of `line` */
    const ps_level_line *line;
} cutter;

static float point_score(const ps_piece_search *s, ps_point point)
{
    int64_t x = (int64_t)point.x, y = (int64_t)point.y;
    const float *cell = s->plane + (y - (y == s->height - 1)) * s->width + x - (x == s->width - 1);
    float rising = cell[s->width + 1] - cell[0], falling = cell[1] - cell[s->width];
    float gradient = sqrtf((rising * rising + falling * falling) / 2);
    return (gradient - (float)s->contrast) / (gradient + (float)s->contrast);
}

/* Keeps the points from `first` up to `end`, which may lie in a closed line's second lap. */
static inline ps_status keep(cutter *c, int64_t first, int64_t end, double score, bool closed)
{
    const int64_t count = (int64_t)c->line->count, length = end - first;
    if (length < c->search.shortest) return PS_OK;
    ps_point_list *points = &c->search.pieces->points;
    PS_TRY(PS_RESERVE(*points, length));
    for (int64_t i = first; i < end; i++)
        points->items[points->count++] = c->line->points[i < count ? i : i - count];
    PS_TRY(ps_end_curve(c->search.pieces, closed));
    return PS_APPEND(*c->search.scores, score / (double)length);
}

/* The point after a closed line's first dip, or -1. A second lap finds one astride the start. */
static int64_t after_first_dip(const float *scores, int64_t count)
{
    double total = 0, best = 0;
    for (int lap = 0; lap < 2; lap++)
        for (int64_t i = 0; i < count; i++) {
            total += scores[i];
            if (total <= best - DEEPEST_DIP) return i + 1;
            best = total > best ? total : best;
        }
    return -1;
}

static ps_status keep_loop(cutter *c)
{
    double total = 0;
    for (size_t i = 0; i < c->line->count; i++) total += c->scores.items[i];
    return total > 0 ? keep(c, 0, (int64_t)c->line->count, total, true) : PS_OK;
}

/* Each run starts where the last one dipped or fell to zero, and ends at its own best total. */
static ps_status keep_runs(cutter *c, int64_t start)
{
    const int64_t count = (int64_t)c->line->count;
    double total = 0, best = 0;
    int64_t first = start, end = start;
    for (int64_t i = start; i < start + count; i++) {
        total += c->scores.items[i < count ? i : i - count];
        if (total > best) best = total, end = i + 1;
        if (total > 0 && total > best - DEEPEST_DIP) continue;
        PS_TRY(keep(c, first, end, best, false));
        total = best = 0, first = end = i + 1;
    }
    return keep(c, first, end, best, false);
}

/* A closed line stays whole if it never dips. Otherwise it is cut open at its first dip. */
static ps_status cut_line(void *context, const ps_level_line *line)
{
    cutter *c = context;
    c->line = line;
    PS_TRY(PS_RESERVE(c->scores, line->count));
    const ps_piece_search search = c->search; /* a copy cannot alias the scores */
    for (size_t i = 0; i < line->count; i++)
        c->scores.items[i] = point_score(&search, line->points[i]);
    int64_t start = line->closed ? after_first_dip(c->scores.items, (int64_t)line->count) : 0;
    return start < 0 ? keep_loop(c) : keep_runs(c, start);
}

ps_status ps_find_pieces(ps_piece_search search, const double *levels, size_t level_count,
                         ps_cancelled cancelled)
{
    ps_grey_image image = {search.plane, PS_GREY_F32, (int32_t)search.width,
                           (int32_t)search.height};
    cutter c = {.search = search};
    ps_status status = ps_visit_level_lines(image, levels, level_count, (size_t)search.shortest,
                                            cut_line, &c, cancelled);
    free(c.scores.items);
    return status;
}

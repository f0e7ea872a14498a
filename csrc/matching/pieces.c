/* A level line follows an object only until the background crosses its grey level, and then
 * wanders off through weak gradients. Each point scores by its gradient g, as (g - c) / (g + c),
 * and a piece is a run of points whose score never falls far below its best. */
#include "matching/pieces.h"

static const double DEEPEST_DIP = 2; /* of the score: lets a piece cross a junction */

static double point_score(const ps_piece_search *s, ps_point point)
{
    int64_t x = (int64_t)point.x, y = (int64_t)point.y;
    const float *cell = s->plane + (y - (y == s->height - 1)) * s->width + x - (x == s->width - 1);
    float rising = cell[s->width + 1] - cell[0], falling = cell[1] - cell[s->width];
    float gradient = sqrtf((rising * rising + falling * falling) / 2), contrast = (float)s->contrast;
    return (gradient - contrast) / (gradient + contrast);
}

static ps_status keep(ps_piece_search *s, const ps_point *line, int64_t count, int64_t first, int64_t length, double score, bool closed)
{
    if (length < s->shortest) return PS_OK;
    ps_point_list *points = &s->pieces->points;
    PS_TRY(PS_RESERVE(*points, length));
    for (int64_t i = first; i < first + length; i++) points->items[points->count++] = line[i < count ? i : i - count];
    PS_TRY(ps_end_curve(s->pieces, closed));
    return PS_APPEND(*s->scores, score / (double)length);
}

/* A closed line stays whole if it never dips. Otherwise it is cut open at its first dip. */
static ps_status cut_line(void *search, const ps_level_line *traced)
{
    ps_piece_search *s = search;
    const ps_point *line = traced->points;
    int64_t start = 0, count = (int64_t)traced->count;
    if (traced->closed) {
        double total = 0, best = 0;
        for (; start < count && total > best - DEEPEST_DIP; start++) {
            total += point_score(s, line[start]);
            best = total > best ? total : best;
        }
        if (total > best - DEEPEST_DIP) return total > 0 ? keep(s, line, count, 0, count, total, true) : PS_OK;
    }
    double total = 0, best = 0;
    int64_t first = start, end = start;
    for (int64_t i = start; i < start + count; i++) {
        total += point_score(s, line[i < count ? i : i - count]);
        if (total > best) best = total, end = i + 1;
        if (total > 0 && total > best - DEEPEST_DIP) continue;
        PS_TRY(keep(s, line, count, first, end - first, best, false));
        total = best = 0, first = end = i + 1;
    }
    return keep(s, line, count, first, end - first, best, false);
}

ps_status ps_find_pieces(ps_piece_search *search, const double *levels, size_t level_count,
                         ps_cancelled cancelled)
{
    ps_grey_image image = {search->plane, PS_GREY_F32, (int32_t)search->width, (int32_t)search->height};
    return ps_visit_level_lines(image, levels, level_count, (size_t)search->shortest, cut_line, search, cancelled);
}

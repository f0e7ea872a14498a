/* A level line follows an object only until the background crosses its grey level, and then
 * wanders off through weak gradients. Each point scores by its gradient g, as (g - c) / (g + c),
 * and a piece is a run of points whose score never falls far below its best. */
#include "matching/pieces.h"

static double knob(const char *name, double fallback) { const char *v = getenv(name); return v ? atof(v) : fallback; }
static double DEEPEST_DIP = 2; /* of the score: lets a piece cross a junction */
static double SAME_LINE = 0.8, COVERED = 2;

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
    for (int64_t i = first % count; length > 0; length--, i = i + 1 < count ? i + 1 : 0) points->items[points->count++] = line[i];
    PS_TRY(ps_end_curve(s->pieces, closed));
    return PS_APPEND(*s->scores, score);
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
    DEEPEST_DIP = knob("DEEPEST_DIP", DEEPEST_DIP); SAME_LINE = knob("SAME_LINE", SAME_LINE); COVERED = knob("COVERED", COVERED);
    ps_grey_image image = {search->plane, PS_GREY_F32, (int32_t)search->width, (int32_t)search->height};
    return ps_visit_level_lines(image, levels, level_count, (size_t)search->shortest, cut_line, search, cancelled);
}

typedef struct {
    int32_t owner, layers;
} cover;

/* A curve repeats others if one of them runs beside most of it, or if it lies under several. */
static bool repeats(const ps_point *points, int64_t count, const cover *covers, int64_t width, int32_t *votes)
{
    int64_t layers = 0, most_votes = 0;
    for (int64_t i = 0; i < count; i++) {
        cover at = covers[(int64_t)(points[i].y + 1.5) * width + (int64_t)(points[i].x + 1.5)];
        layers += at.layers;
        if (at.owner && ++votes[at.owner] > most_votes) most_votes = votes[at.owner];
    }
    for (int64_t i = 0; i < count; i++)
        votes[covers[(int64_t)(points[i].y + 1.5) * width + (int64_t)(points[i].x + 1.5)].owner] = 0;
    return (double)most_votes > SAME_LINE * (double)count || (double)layers > COVERED * (double)count;
}

static void paint(const ps_point *points, int64_t count, int32_t owner, cover *covers, int64_t width)
{
    for (int64_t i = 0; i < count; i++) {
        cover *corner = covers + (int64_t)(points[i].y + 0.5) * width + (int64_t)(points[i].x + 0.5);
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++) {
                cover *at = corner + row * width + column;
                at->layers += at->owner != owner;
                at->owner = owner;
            }
    }
}

enum { DISTRICT = 64 };

static int64_t district_of(ps_point point, int64_t width)
{
    return (int64_t)point.y / DISTRICT * (width / DISTRICT + 1) + (int64_t)point.x / DISTRICT;
}

static bool is_crowded(const ps_point *points, int64_t count, const int32_t *crowds, int64_t width, double density)
{
    int64_t crowd = 0;
    for (int64_t i = 0; i < count; i++) crowd += crowds[district_of(points[i], width)];
    return (double)crowd > density * DISTRICT * DISTRICT * (double)count;
}

ps_status ps_mark_distinct(const ps_curves *curves, const int64_t *order, int64_t width,
                           int64_t height, double density, uint8_t *distinct)
{
    cover *covers = calloc((size_t)((width + 2) * (height + 2)), sizeof *covers);
    int32_t *votes = calloc((size_t)curves->count + 1, sizeof *votes), kept = 0;
    int32_t *crowds = calloc((size_t)((width / DISTRICT + 1) * (height / DISTRICT + 1)), sizeof *crowds);
    ps_status status = covers && votes && crowds ? PS_OK : PS_NO_MEMORY;
    for (int64_t k = 0; k < curves->count && status == PS_OK; k++) {
        int64_t first = curves->offsets[order[k]], count = curves->offsets[order[k] + 1] - first;
        if (is_crowded(curves->points + first, count, crowds, width, density)) continue;
        if (repeats(curves->points + first, count, covers, width + 2, votes)) continue;
        paint(curves->points + first, count, ++kept, covers, width + 2);
        distinct[order[k]] = 1;
        for (int64_t i = first; i < first + count; i++) crowds[district_of(curves->points[i], width)]++;
    }
    free(covers);
    free(votes);
    free(crowds);
    return status;
}

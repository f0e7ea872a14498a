/* The forms of the Hausdorff distance, from the directed distances between point trees. */
#include "kernels/hausdorff.h"

#include "kernels/directed.h"
#include "kernels/selection.h"

enum { PANEL_SETS = 128, PANEL_POINTS = 1 << 20 }; /* columns whose trees are kept at once */

typedef struct {
    ps_hausdorff_form form;
    ps_pacer pacer;
} job;

/* How far the box of `a` sticks out of that of `b`. */
static double overhang(const ps_point_tree *a, const ps_point_tree *b)
{
    const ps_level *p = a->levels + a->top, *q = b->levels + b->top;
    double sides[] = {*q->low_x - *p->low_x, *q->low_y - *p->low_y, *p->high_x - *q->high_x,
                      *p->high_y - *q->high_y};
    for (int i = 1; i < 4; i++) sides[0] = ps_greater(sides[i], sides[0]);
    return sides[0];
}

static double magnitude(const ps_point_tree *tree)
{
    const ps_level *box = tree->levels + tree->top;
    double sides[] = {-*box->low_x, -*box->low_y, *box->high_x, *box->high_y};
    for (int i = 1; i < 4; i++) sides[0] = ps_greater(sides[i], sides[0]);
    return sides[0];
}

/* A power of two that brings squared distances within the range of a double. */
static double safe_factor(const ps_point_tree *a, const ps_point_tree *b)
{
    double largest = ps_greater(magnitude(a), magnitude(b));
    return largest > 1e150 ? 0x1p-520 : largest < 1e-100 ? 0x1p600 : 1;
}

static ps_status raise_farthest(job *work, ps_point_tree *from, ps_point_tree *to,
                                ps_farthest *farthest)
{
    return PS_FOR_TARGET(ps_raise_farthest, work->form.target)(from, to, &work->pacer, farthest);
}

static ps_status largest_distance(job *work, ps_point_tree *a, ps_point_tree *b, double *distance)
{
    /* The direction that probably wins goes first, as its result prunes the other. */
    bool swap = !work->form.directed && overhang(b, a) > overhang(a, b);
    ps_farthest farthest = {0, -1};
    PS_TRY(raise_farthest(work, swap ? b : a, swap ? a : b, &farthest));
    if (!work->form.directed) PS_TRY(raise_farthest(work, swap ? a : b, swap ? b : a, &farthest));
    *distance = sqrt(farthest.square);
    return PS_OK;
}

static int64_t first_at(const ps_point_tree *tree, ps_point point, double square)
{
    for (int64_t i = 0; i < tree->count - 1; i++) {
        ps_point gap = {tree->points[i].x * tree->factor - point.x * tree->factor,
                        tree->points[i].y * tree->factor - point.y * tree->factor};
        if (ps_dot(gap, gap) == square) return i;
    }
    return tree->count - 1;
}

static ps_status witnessed_distance(job *work, ps_point_tree *a, ps_point_tree *b, double *distance,
                                    int64_t *witness)
{
    ps_farthest forth = {-1, INT32_MAX};
    PS_TRY(raise_farthest(work, a, b, &forth));
    ps_farthest back = {forth.square, 0}; /* index 0 loses no tie */
    if (!work->form.directed) PS_TRY(raise_farthest(work, b, a, &back));
    bool from_b = back.square > forth.square;
    witness[0] = from_b ? first_at(a, b->points[back.index], back.square) : forth.index;
    witness[1] = from_b ? back.index : first_at(b, a->points[forth.index], forth.square);
    *distance = sqrt(back.square);
    return PS_OK;
}

static double root_of_key(uint64_t key)
{
    double square;
    memcpy(&square, &key, sizeof square);
    return sqrt(square);
}

/* Interpolates between ranks, as numpy.percentile does. Non-negative doubles sort as their bits. */
static double percentile_of(void *squares, int64_t count, double percentile)
{
    uint64_t *keys = squares;
    for (int64_t i = 0; i < count; i++) { /* rewriting each lets the memory change its type */
        uint64_t key;
        memcpy(&key, keys + i, sizeof key);
        keys[i] = key;
    }
    double position = percentile * (double)(count - 1) / 100;
    int64_t rank = (int64_t)position;
    ps_select(keys, count, rank);
    uint64_t next = keys[count - 1];
    for (int64_t i = rank + 1; i < count; i++) next = keys[i] < next ? keys[i] : next;
    double below = root_of_key(keys[rank]);
    return below + (root_of_key(next) - below) * (position - (double)rank);
}

static double mean_of(const double *squares, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += sqrt(squares[i]);
    return sum / (double)count;
}

/* Raises `distance` to the mean or the percentile of one direction. */
static ps_status raise_to_statistic(job *work, ps_point_tree *from, ps_point_tree *to,
                                    double *distance)
{
    void *squares = malloc((size_t)from->count * sizeof(double));
    if (!squares) return PS_NO_MEMORY;
    ps_status status =
        PS_FOR_TARGET(ps_nearest_squares, work->form.target)(from, to, &work->pacer, squares);
    if (status == PS_OK) {
        double value = work->form.mean ? mean_of(squares, from->count)
                                       : percentile_of(squares, from->count, work->form.percentile);
        *distance = fmax(*distance, value);
    }
    free(squares);
    return status;
}

static ps_status measure_points(job *work, const ps_point *a, int64_t a_count, const ps_point *b,
                                int64_t b_count, double factor, double *distance, int64_t *witness);

static ps_status measure_trees(job *work, ps_point_tree *a, ps_point_tree *b, double *distance,
                               int64_t *witness)
{
    if (!a->count || !b->count) {
        *distance = a->count || (b->count && !work->form.directed) ? INFINITY : 0;
        if (witness) witness[0] = witness[1] = -1;
        return PS_OK;
    }
    double factor = a->factor == 1 ? safe_factor(a, b) : 1;
    if (factor != 1)
        return measure_points(work, a->points, a->count, b->points, b->count, factor, distance,
                              witness);
    if (witness) return witnessed_distance(work, a, b, distance, witness);
    if (!work->form.mean && work->form.percentile == 100)
        return largest_distance(work, a, b, distance);
    *distance = 0;
    PS_TRY(raise_to_statistic(work, a, b, distance));
    return work->form.directed ? PS_OK : raise_to_statistic(work, b, a, distance);
}

static ps_status measure_points(job *work, const ps_point *a, int64_t a_count, const ps_point *b,
                                int64_t b_count, double factor, double *distance, int64_t *witness)
{
    ps_point_tree from, to;
    ps_status status = ps_build_point_tree(a, a_count, factor, &from, &work->pacer);
    if (status == PS_OK) {
        status = ps_build_point_tree(b, b_count, factor, &to, &work->pacer);
        if (status == PS_OK) status = measure_trees(work, &from, &to, distance, witness);
        if (status == PS_OK) *distance /= factor;
        ps_free_point_tree(&to);
    }
    ps_free_point_tree(&from);
    return status;
}

ps_status ps_hausdorff(const ps_point *a, int64_t a_count, const ps_point *b, int64_t b_count,
                       ps_hausdorff_form form, double *distance, int64_t *witness)
{
    job work = {form, {form.cancelled, 0}};
    return measure_points(&work, a, a_count, b, b_count, 1, distance, witness);
}

static ps_status build_set(job *work, ps_curves sets, int64_t set, ps_point_tree *tree)
{
    int64_t count = sets.offsets[set + 1] - sets.offsets[set];
    return ps_build_point_tree(sets.points + sets.offsets[set], count, 1, tree, &work->pacer);
}

static ps_status fill_panel(job *work, ps_curves a, ps_point_tree *columns, int count,
                            int64_t stride, double *distances)
{
    ps_status status = PS_OK;
    for (int64_t i = 0; i < a.count && status == PS_OK; i++) {
        ps_point_tree row;
        status = build_set(work, a, i, &row);
        for (int j = 0; j < count && status == PS_OK; j++)
            status = measure_trees(work, &row, columns + j, distances + i * stride + j, NULL);
        ps_free_point_tree(&row);
        if (status == PS_OK) status = ps_spend(&work->pacer, count * (200 + row.count));
    }
    return status;
}

ps_status ps_hausdorff_matrix(ps_curves a, ps_curves b, ps_hausdorff_form form, int64_t stride,
                              double *distances)
{
    job work = {form, {form.cancelled, 0}};
    ps_point_tree *columns = malloc(PANEL_SETS * sizeof *columns);
    ps_status status = columns ? PS_OK : PS_NO_MEMORY;
    for (int64_t first = 0, end = 0; first < b.count && status == PS_OK; first = end) {
        for (; status == PS_OK && end < b.count && end - first < PANEL_SETS &&
               b.offsets[end] - b.offsets[first] < PANEL_POINTS;
             end++)
            status = build_set(&work, b, end, columns + (end - first));
        if (status == PS_OK)
            status = fill_panel(&work, a, columns, (int)(end - first), stride, distances + first);
        for (int64_t j = 0; j < end - first; j++) ps_free_point_tree(columns + j);
    }
    free(columns);
    return status;
}

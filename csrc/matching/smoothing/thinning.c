#include "matching/smoothing/thinning.h"

static inline bool exceeds(double doubled_area, double limit, double rounding, ps_point base)
{
    double size = fabs(doubled_area);
    return size > limit && size > rounding * (fabs(base.x) + fabs(base.y));
}

ps_status ps_thin(const ps_point_list *curve, bool closed, double sliver, double rounding,
                  ps_point_list *thinned)
{
    const ps_point *p = curve->items;
    size_t count = curve->count, kept_count = 0;
    thinned->count = 0;
    if (!count) return PS_OK;
    PS_TRY(PS_RESERVE(*thinned, count + 1));
    ps_point *kept = thinned->items, anchor = kept[kept_count++] = p[0];
    double cut_off = 0, limit = 2 * sliver;
    for (size_t i = 1; i + 1 < count; i++) {
        cut_off += ps_turn(anchor, p[i], p[i + 1]);
        if (exceeds(cut_off, limit, rounding, ps_minus(p[i + 1], anchor)))
            anchor = kept[kept_count++] = p[i], cut_off = 0;
    }
    cut_off += ps_turn(anchor, p[count - 1], p[0]);
    if (!closed || exceeds(cut_off, limit, rounding, ps_minus(p[0], anchor)))
        kept[kept_count++] = p[count - 1];
    /* A closed curve's first vertex was kept untested, and may lie on a straight part. */
    ps_point last = kept[kept_count - 1];
    if (closed && kept_count >= 3 &&
        !exceeds(ps_turn(last, p[0], kept[1]), limit / 4, rounding, ps_minus(kept[1], last)))
        kept[0] = kept[--kept_count];
    thinned->count = kept_count;
    return PS_OK;
}

/* Written without branches, which real curves would mispredict. Neighbours are never both dents. */
static inline bool is_dent(double before, double turn, double after, double limit)
{
    double size = fabs(turn);
    return ((turn * before <= 0) | (turn * after <= 0)) & (size < limit) & (size <= fabs(before)) &
           (size < fabs(after));
}

void ps_drop_dents(ps_point_list *curve, bool closed, double area)
{
    ps_point *p = curve->items;
    size_t count = curve->count, kept_count = 1;
    if (count < 4) return;
    /* Past an open end stands the strongest of turns, to the same side as the last real one. */
    double turn = ps_turn(p[0], p[1], p[2]), limit = 2 * area;
    double penultimate = ps_turn(p[count - 3], p[count - 2], p[count - 1]);
    double first = closed ? ps_turn(p[count - 1], p[0], p[1]) : copysign(limit, turn);
    double last = closed ? ps_turn(p[count - 2], p[count - 1], p[0]) : copysign(limit, penultimate);
    bool drop_first = closed && is_dent(last, first, turn, limit);
    bool drop_last = closed && is_dent(penultimate, last, first, limit);
    double before = first;
    for (size_t i = 1; i + 1 < count; i++) {
        double after = i + 2 < count ? ps_turn(p[i], p[i + 1], p[i + 2]) : last;
        p[kept_count] = p[i];
        kept_count += !is_dent(before, turn, after, limit);
        before = turn, turn = after;
    }
    if (!drop_last) p[kept_count++] = p[count - 1];
    if (drop_first) p[0] = p[--kept_count];
    curve->count = kept_count;
}

/* One edge lies on many level lines, and texture holds more lines than any object. Both would
 * multiply the codes without adding to what can be found. */
#include "matching/lines/pieces.h"

static const double SAME_LINE = 0.75; /* the share of a curve that one other may run beside */
enum { DISTRICT = 64 };               /* pixels; texture uses up its own districts' quota only */

typedef struct {
    int32_t *owners; /* the last kept curve within a pixel of each pixel, with a margin of 1 */
    int32_t *votes;  /* per kept curve */
    int32_t *crowds; /* points per district */
    int64_t width;
} ledger;

static int64_t districts_across(int64_t pixels) { return pixels / DISTRICT + 1; }

static int32_t *owner_at(const ledger *l, ps_point point)
{
    return l->owners + (int64_t)(point.y + 1.5) * (l->width + 2) + (int64_t)(point.x + 1.5);
}

static int32_t *crowd_at(const ledger *l, ps_point point)
{
    int64_t row = (int64_t)point.y / DISTRICT, column = (int64_t)point.x / DISTRICT;
    return l->crowds + row * districts_across(l->width) + column;
}

static bool is_crowded(const ledger *l, const ps_point *points, int64_t count, double density)
{
    int64_t crowd = 0;
    for (int64_t i = 0; i < count; i++) crowd += *crowd_at(l, points[i]);
    return (double)crowd > density * DISTRICT * DISTRICT * (double)count;
}

static bool repeats(const ledger *l, const ps_point *points, int64_t count)
{
    int32_t most_votes = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t owner = *owner_at(l, points[i]);
        if (owner && ++l->votes[owner] > most_votes) most_votes = l->votes[owner];
    }
    for (int64_t i = 0; i < count; i++) l->votes[*owner_at(l, points[i])] = 0;
    return most_votes > SAME_LINE * (double)count;
}

static void enter(const ledger *l, const ps_point *points, int64_t count, int32_t owner)
{
    for (int64_t i = 0; i < count; i++) {
        int32_t *centre = owner_at(l, points[i]);
        for (int row = -1; row <= 1; row++)
            for (int column = -1; column <= 1; column++)
                centre[row * (l->width + 2) + column] = owner;
        ++*crowd_at(l, points[i]);
    }
}

static ps_status consider(const ledger *l, const ps_curves *curves, int64_t curve, double density,
                          ps_curve_list *distinct)
{
    const ps_point *points = curves->points + curves->offsets[curve];
    int64_t count = curves->offsets[curve + 1] - curves->offsets[curve];
    if (count == 0 || is_crowded(l, points, count, density) || repeats(l, points, count))
        return PS_OK;
    PS_TRY(ps_append_points(&distinct->points, points, (size_t)count));
    enter(l, points, count, (int32_t)distinct->ends.count + 1);
    return ps_end_curve(distinct, curves->closed[curve]);
}

ps_status ps_keep_distinct(const ps_curves *curves, const int64_t *order, int64_t width,
                           int64_t height, const double *densities, ps_curve_list *distinct)
{
    int64_t districts = districts_across(width) * districts_across(height);
    ledger l = {calloc((size_t)((width + 2) * (height + 2)), sizeof(int32_t)),
                calloc(distinct->ends.count + (size_t)curves->count + 1, sizeof(int32_t)),
                calloc((size_t)districts, sizeof(int32_t)), width};
    ps_status status = l.owners && l.votes && l.crowds ? PS_OK : PS_NO_MEMORY;
    for (int64_t k = 0; k < curves->count && status == PS_OK; k++)
        status = consider(&l, curves, order[k], densities[order[k]], distinct);
    free(l.owners);
    free(l.votes);
    free(l.crowds);
    return status;
}

/* Bins a set's points about each reference, one point in each lane. */
#include "kernels/shape_context.h"

#include <float.h>

#include "base/pacer.h"
#include "kernels/elementary.h"

/* A point this close to a border, relatively or in radians, counts as on it. Points of a grid or
 * a straight line lie on borders, and rounding must not decide their bins. */
#define TOLERANCE 1e-9
#define FARTHEST 1e100 /* in extents of the set; keeps squares finite */

enum { PADDING = 8 }; /* doubles in the widest vector */

typedef struct {
    ps_binning binning;
    ps_pacer pacer;
    int half_sectors;   /* in a half turn; an odd number of sectors is counted in halves */
    double *cotangents; /* of the borders inside a half turn */
    double *radii;      /* where the rings end */
    double *squares;    /* the same, squared and in the current set's units */
    int32_t *tally;     /* hard counts, with a spare bin for what is not counted */
    double *weights;    /* bilinear counts, with a spare ring, and sectors to wrap around */
    /* The current set, moved and scaled into the unit square. */
    int64_t count;
    double *x, *y, *sums;
    int64_t *bins;
    ps_point corner;
    double zoom;
    double least_square; /* a point no farther than this lies on the reference */
} binner;

static ps_point normalised(const binner *state, ps_point point)
{
    /* Halves, because the difference of two doubles can overflow. */
    return (ps_point){(point.x / 2 - state->corner.x / 2) * state->zoom,
                      (point.y / 2 - state->corner.y / 2) * state->zoom};
}

static void load_set(binner *state, const ps_point *points, int64_t count)
{
    ps_bounds box = ps_bounds_of(points, (size_t)count);
    double extent = fmax(box.high.x / 2 - box.low.x / 2, box.high.y / 2 - box.low.y / 2);
    state->count = count;
    state->corner = box.low;
    state->zoom = 1 / fmax(extent > 0 ? extent : state->binning.scale, 1e-300);
    for (int64_t i = 0; i < count; i++) {
        ps_point point = normalised(state, points[i]);
        state->x[i] = point.x, state->y[i] = point.y;
    }
}

/* Each point sums its distances to the earlier ones, so the order is that of any target. */
static ps_status mean_distance(binner *state, double *mean)
{
    const double *x = state->x, *y = state->y;
    vf64 lanes = {0};
    for (int lane = 0; lane < PS_F64_LANES; lane++) lanes[lane] = lane;
    for (int64_t first = 0; first < state->count; first += PS_F64_LANES) {
        vf64 xs = *(const vf64 *)(x + first), ys = *(const vf64 *)(y + first), sums = {0};
        for (int64_t i = 0; i < first + PS_F64_LANES - 1; i++) {
            vf64 distances = vf64_sqrt((xs - x[i]) * (xs - x[i]) + (ys - y[i]) * (ys - y[i]));
            sums += (vf64)((vi64)distances & (vi64)(lanes > (double)(i - first)));
        }
        *(vf64 *)(state->sums + first) = sums;
        PS_TRY(ps_spend(&state->pacer, 10 * first));
    }
    double total = 0, count = (double)state->count;
    for (int64_t i = 0; i < state->count; i++) total += state->sums[i];
    *mean = count > 1 ? 2 * total / (count * (count - 1)) : 0;
    return PS_OK;
}

static ps_status scale_rings(binner *state)
{
    double unit = state->binning.scale / 2 * state->zoom;
    if (state->binning.scale == 0) PS_TRY(mean_distance(state, &unit));
    for (int ring = 0; ring < state->binning.rings; ring++) {
        double radius = state->radii[ring] * unit * (1 + TOLERANCE);
        radius = radius < 1e-140 ? 1e-140 : radius > FARTHEST / 2 ? FARTHEST / 2 : radius;
        state->squares[ring] = radius * radius;
    }
    return PS_OK;
}

typedef struct {
    vf64 x, y, squares;
    vi64 counted;
} offsets;

/* Points as seen from `centre`, with `heading` as +x. */
PS_INLINE offsets offsets_at(const binner *state, int64_t first, ps_point centre, ps_point heading)
{
    vf64 x = *(const vf64 *)(state->x + first) - centre.x;
    vf64 y = *(const vf64 *)(state->y + first) - centre.y, squares = x * x + y * y;
    return (offsets){x * heading.x + y * heading.y, y * heading.x - x * heading.y, squares,
                     (vi64)(squares > state->least_square) &
                         (vi64)(squares <= state->squares[state->binning.rings - 1])};
}

/* A bin's number is a count of the borders passed: no angle or root is needed. */
PS_INLINE void count_hard(const binner *state, ps_point centre, ps_point heading, int rings,
                          int half, float *counts)
{
    int64_t count = state->count, *bins = state->bins;
    const binner fixed = *state;
    for (int64_t first = 0; first < count; first += PS_F64_LANES) {
        offsets seen = offsets_at(&fixed, first, centre, heading);
        vi64 behind = (vi64)(seen.y < 0), bin = behind & half;
        vf64 x = (vf64)((vi64)seen.x ^ (behind & INT64_MIN)), y = vf64_magnitude(seen.y);
        for (int border = 1; border < half; border++)
            bin -= (vi64)(x <= y * fixed.cotangents[border]);
        for (int ring = 0; ring < rings - 1; ring++)
            bin += (vi64)(seen.squares > fixed.squares[ring]) & 2 * half;
        *(vi64 *)(bins + first) = (seen.counted & bin) | (~seen.counted & 2 * half * rings);
    }
    int32_t *tally = state->tally;
    int size = rings * state->binning.sectors;
    memset(tally, 0, (size_t)(2 * half * rings + 1) * sizeof *tally);
    /* Neighbours on a curve share a bin, and would wait on each other's increments. */
    int64_t quarter = count / 4;
    for (int64_t i = 0; i < quarter; i++)
        for (int part = 0; part < 4; part++) tally[bins[i + part * quarter]]++;
    for (int64_t i = 4 * quarter; i < count; i++) tally[bins[i]]++;
    if (2 * half * rings == size)
        for (int bin = 0; bin < size; bin++) counts[bin] = (float)tally[bin];
    else
        for (int bin = 0; bin < size; bin++)
            counts[bin] = (float)(tally[2 * bin] + tally[2 * bin + 1]);
}

/* Each point is shared between the four nearest bin centres, in log radius and angle. */
static void count_bilinear(const binner *state, ps_point centre, ps_point heading, float *counts)
{
    int rings = state->binning.rings, sectors = state->binning.sectors, stride = sectors + 3;
    double per_log = rings > 1 ? 0.5 / log(state->radii[1] / state->radii[0]) : 0;
    double *weights = state->weights, first_log = vf64_logarithm(vf64_all(state->squares[0]))[0];
    memset(weights, 0, (size_t)((rings + 1) * stride) * sizeof *weights);
    for (int64_t first = 0; first < state->count; first += PS_F64_LANES) {
        offsets seen = offsets_at(state, first, centre, heading);
        vf64 ring = (vf64_logarithm(seen.squares) - first_log) * per_log + 0.5;
        ring = vf64_min(vf64_max(ring, vf64_all(0)), vf64_all(rings - 1));
        vf64 sector = vf64_angle(seen.x, seen.y) * (sectors / (2 * PS_PI)) + 0.5;
        for (int lane = 0; lane < PS_F64_LANES && first + lane < state->count; lane++) {
            if (!seen.counted[lane]) continue;
            int row = (int)ring[lane], column = (int)sector[lane];
            double outward = ring[lane] - row, onward = sector[lane] - column;
            double *cell = weights + row * stride + column;
            cell[0] += (1 - outward) * (1 - onward);
            cell[1] += (1 - outward) * onward;
            cell[stride] += outward * (1 - onward);
            cell[stride + 1] += outward * onward;
        }
    }
    for (int ring = 0; ring < rings; ring++, weights += stride, counts += sectors) {
        weights[sectors] += weights[0];
        weights[1] += weights[sectors + 1];
        for (int sector = 0; sector < sectors; sector++)
            counts[sector] = (float)weights[sector + 1];
    }
}

static ps_status count_about(binner *state, ps_point centre, const double *angle, float *counts)
{
    ps_point heading = angle ? (ps_point){cos(*angle), sin(*angle)} : (ps_point){1, 0};
    heading = (ps_point){heading.x + TOLERANCE * heading.y, heading.y - TOLERANCE * heading.x};
    int rings = state->binning.rings, half = state->half_sectors;
    if (!(fabs(centre.x) + fabs(centre.y) < FARTHEST)) centre = (ps_point){FARTHEST, 0};
    if (state->binning.bilinear)
        count_bilinear(state, centre, heading, counts);
    else if (rings == 5 && half == 6) /* the usual bins get a copy with unrolled loops */
        count_hard(state, centre, heading, 5, 6, counts);
    else
        count_hard(state, centre, heading, rings, half, counts);
    return ps_spend(&state->pacer, (rings + half) * state->count + rings * half);
}

static ps_point centroid(const binner *state)
{
    ps_point sum = {0, 0};
    for (int64_t i = 0; i < state->count; i++) sum.x += state->x[i], sum.y += state->y[i];
    return (ps_point){sum.x / (double)state->count, sum.y / (double)state->count};
}

static ps_status count_sets(binner *state, ps_curves sets, const ps_curves *references,
                            const double *angles, float *counts)
{
    int64_t size = (int64_t)state->binning.rings * state->binning.sectors, row = 0;
    /* Only a centroid is rounded: the middle point of a straight run must not get a direction. */
    state->least_square = references ? DBL_MIN : TOLERANCE * TOLERANCE;
    for (int64_t set = 0; set < sets.count; set++) {
        int64_t count = sets.offsets[set + 1] - sets.offsets[set];
        int64_t rows = references ? references->offsets[set + 1] - references->offsets[set] : 1;
        if (!count || !rows) {
            if (rows) memset(counts + row * size, 0, (size_t)(rows * size) * sizeof *counts);
            row += rows;
            continue;
        }
        load_set(state, sets.points + sets.offsets[set], count);
        PS_TRY(scale_rings(state));
        for (int64_t i = 0; i < rows; i++, row++) {
            ps_point centre =
                references ? normalised(state, references->points[references->offsets[set] + i])
                           : centroid(state);
            PS_TRY(count_about(state, centre, angles ? angles + row : NULL, counts + row * size));
        }
    }
    return PS_OK;
}

/* Divides `memory` among the arrays of doubles, and fills those that all sets share. */
static void lay_out(binner *state, double *memory, size_t points)
{
    int rings = state->binning.rings, half = state->half_sectors;
    state->x = memory;
    state->y = state->x + points;
    state->sums = state->y + points;
    state->cotangents = state->sums + points;
    state->radii = state->cotangents + half;
    state->squares = state->radii + rings;
    state->weights = state->squares + rings;
    for (int border = 1; border < half; border++)
        state->cotangents[border] = 1 / tan(PS_PI * border / half);
    double inner = state->binning.inner, outer = state->binning.outer;
    for (int ring = 0; ring < rings - 1; ring++)
        state->radii[ring] = exp(log(inner) + (log(outer) - log(inner)) * ring / (rings - 1));
    state->radii[rings - 1] = outer;
}

ps_status PS_TARGETED(ps_shape_contexts)(ps_curves sets, const ps_curves *references,
                                         const double *angles, ps_binning binning,
                                         ps_cancelled cancelled, float *counts)
{
    size_t points = 0, rings = (size_t)binning.rings, sectors = (size_t)binning.sectors;
    for (int64_t set = 0; set < sets.count; set++)
        if ((size_t)(sets.offsets[set + 1] - sets.offsets[set]) > points)
            points = (size_t)(sets.offsets[set + 1] - sets.offsets[set]);
    if (points > INT32_MAX) return PS_TOO_LARGE;
    points += PADDING;
    binner state = {
        .binning = binning,
        .pacer = {cancelled, 0},
        .half_sectors = binning.sectors % 2 ? binning.sectors : binning.sectors / 2,
        .tally = malloc((2 * rings * sectors + 1) * sizeof(int32_t)),
        .bins = malloc(points * sizeof(int64_t)),
    };
    double *memory = calloc(3 * points + (rings + 2) * (sectors + 5), sizeof *memory);
    ps_status status = PS_NO_MEMORY;
    if (memory && state.tally && state.bins) {
        lay_out(&state, memory, points);
        status = count_sets(&state, sets, references, angles, counts);
    }
    free(memory);
    free(state.tally);
    free(state.bins);
    return status;
}

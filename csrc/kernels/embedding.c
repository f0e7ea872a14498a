/* Chooses a centre, a scale and principal axes from a sample. A poor choice costs only time. */
#include "kernels/embedding.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/selection.h"

enum {
    LEAST_SAMPLE = 32,
    MOST_SAMPLE = 512,
    ROWS_PER_SAMPLE = 64, /* keeps the fit a small part of the preparation */
    POWER_ROUNDS = 3      /* more leave the boxes no tighter */
};
#define TYPICAL_SHARE 0.9 /* the rest of the sample may be outliers */
#define TYPICAL_GAP 100.0 /* in a coordinate, between typical rows: few codes get clipped */
#define TYPICAL_NORM 160.0 /* of a section: half a squared distance seldom passes 16 bits */
#define LARGEST_SCALE 1e290 /* leaves the rounding of subnormal values negligible */

typedef struct {
    ps_rows rows;
    int64_t count, picks[MOST_SAMPLE];
    float *normalised; /* [count][padded_width] */
    double squares;    /* the sum of their squares */
} sample;

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double half_gap(ps_rows rows, int64_t a, int64_t b)
{
    double largest = 0;
    for (int64_t i = 0; i < rows.width; i++) {
        double gap = fabs(ps_value_at(rows, a, i) / 2 - ps_value_at(rows, b, i) / 2);
        largest = gap > largest ? gap : largest;
    }
    return largest;
}

/* Draws rows, drops those far from a random partner, and returns half the widest gap kept. */
static double draw_typical_rows(sample *drawn)
{
    uint64_t rows = (uint64_t)drawn->rows.count;
    int64_t count = (int64_t)fmin(LEAST_SAMPLE + rows / ROWS_PER_SAMPLE, MOST_SAMPLE), distinct = 0;
    double gaps[MOST_SAMPLE], sorted[MOST_SAMPLE];
    for (int64_t i = 0; i < count; i++) {
        drawn->picks[i] = (int64_t)(ps_scramble(2 * i) % rows);
        gaps[i] = half_gap(drawn->rows, drawn->picks[i], (int64_t)(ps_scramble(2 * i + 1) % rows));
        if (gaps[i] > 0) sorted[distinct++] = gaps[i];
    }
    qsort(sorted, (size_t)distinct, sizeof *sorted, compare_doubles);
    double typical = distinct ? sorted[(int64_t)(TYPICAL_SHARE * (double)distinct)] : 1;
    for (int64_t i = 0; i < count; i++)
        if (gaps[i] <= typical) drawn->picks[drawn->count++] = drawn->picks[i];
    return typical;
}

/* Sums the sample's squares, and returns the largest root-mean-square norm of a section. */
static double measure_sections(sample *drawn, const ps_embedding *embedding)
{
    double largest = 0;
    for (int64_t section = 0; section < ps_sections(embedding->width); section++) {
        double squares = 0;
        for (int64_t s = 0; s < drawn->count; s++) {
            const float *row = drawn->normalised + s * embedding->padded_width;
            int64_t end = ps_section_end(embedding->width, section);
            for (int64_t i = section * PS_SECTION; i < end; i++) squares += (double)row[i] * row[i];
        }
        drawn->squares += squares;
        largest = fmax(largest, squares);
    }
    return sqrt(largest / (double)drawn->count);
}

/* Sets the centre and the scale, and normalises the sample up to a factor. */
static void fit_centre_and_scale(sample *drawn, double half_gap_kept, ps_target target,
                                 ps_embedding *embedding)
{
    double share = 1 / (double)(drawn->count + 1);
    for (int64_t i = 0; i < embedding->width; i++)
        embedding->centre[i] = share * ps_value_at(drawn->rows, drawn->picks[0], i);
    for (int64_t s = 0; s < drawn->count; s++)
        for (int64_t i = 0; i < embedding->width; i++)
            embedding->centre[i] += share * ps_value_at(drawn->rows, drawn->picks[s], i);
    for (int64_t i = 0; i < embedding->width; i++)
        if (isinf(embedding->centre[i])) embedding->centre[i] = 0;
    embedding->scale = fmin(TYPICAL_GAP / 2 / half_gap_kept, LARGEST_SCALE);
    for (int64_t s = 0; s < drawn->count; s++) {
        float *row = drawn->normalised + s * embedding->padded_width;
        PS_FOR_TARGET(ps_normalise_row, target)(embedding, drawn->rows, drawn->picks[s], row);
    }
    double norm = measure_sections(drawn, embedding);
    if (norm > TYPICAL_NORM) embedding->scale *= TYPICAL_NORM / norm;
}

/* Takes the earlier columns out of column `axis`, and returns its length. */
static double orthogonalise(double (*columns)[PS_AXES], int64_t width, int axis)
{
    double overlaps[PS_AXES] = {0}, square = 0;
    for (int64_t i = 0; i < width; i++)
        for (int other = 0; other < PS_AXES; other++)
            overlaps[other] += columns[i][other] * columns[i][axis];
    for (int64_t i = 0; i < width; i++) {
        double rest = columns[i][axis];
        for (int other = 0; other < axis; other++) rest -= overlaps[other] * columns[i][other];
        columns[i][axis] = rest;
        square += rest * rest;
    }
    return sqrt(square);
}

/* Gram-Schmidt, twice. A column that shrinks the second time was only rounding, and is zeroed. */
static void set_axes(double (*columns)[PS_AXES], ps_embedding *embedding)
{
    for (int axis = 0; axis < PS_AXES; axis++) {
        double first = orthogonalise(columns, embedding->width, axis);
        double second = orthogonalise(columns, embedding->width, axis);
        double factor = axis < embedding->width && second > first / 2 + 1e-100 ? 1 / second : 0;
        for (int64_t i = 0; i < embedding->width; i++)
            embedding->axes[i][axis] = (float)(columns[i][axis] *= factor);
    }
}

/* Orthogonal iteration: multiply the axes by the sample's covariance, then straighten them. */
static void fit_axes(const sample *drawn, double (*columns)[PS_AXES], ps_target target,
                     ps_embedding *embedding)
{
    for (int64_t i = 0; i < embedding->width; i++)
        for (int axis = 0; axis < PS_AXES; axis++)
            embedding->axes[i][axis] = (float)(ps_scramble(i * PS_AXES + axis) >> 40) / 0x1p23f - 1;
    for (int round = 0; round < POWER_ROUNDS; round++) {
        memset(columns, 0, (size_t)embedding->width * sizeof *columns);
        double captured = 0;
        for (int64_t s = 0; s < drawn->count; s++) {
            const float *row = drawn->normalised + s * embedding->padded_width;
            float projection[PS_AXES];
            PS_FOR_TARGET(ps_project_row, target)(embedding, row, projection);
            for (int axis = 0; axis < PS_AXES; axis++)
                captured += projection[axis] * projection[axis];
            for (int64_t i = 0; i < embedding->width; i++)
                for (int axis = 0; axis < PS_AXES; axis++)
                    columns[i][axis] += (double)row[i] * projection[axis];
        }
        embedding->captured = drawn->squares > 0 ? captured / drawn->squares : 1;
        set_axes(columns, embedding);
    }
}

ps_status ps_fit_embedding(ps_rows rows, bool with_axes, ps_target target, ps_embedding *embedding)
{
    sample drawn = {.rows = rows};
    double half_gap_kept = draw_typical_rows(&drawn);
    size_t padded = (size_t)(rows.width + PS_ROW_PADDING - 1) / PS_ROW_PADDING * PS_ROW_PADDING;
    embedding->width = rows.width;
    embedding->padded_width = (int64_t)padded;
    embedding->centre = calloc(padded, sizeof *embedding->centre);
    embedding->axes = calloc(padded, sizeof *embedding->axes);
    drawn.normalised = calloc(padded * (size_t)drawn.count, sizeof *drawn.normalised);
    double (*columns)[PS_AXES] = calloc(padded, sizeof *columns);
    bool allocated = embedding->centre && embedding->axes && drawn.normalised && columns;
    if (allocated) {
        fit_centre_and_scale(&drawn, half_gap_kept, target, embedding);
        if (with_axes) fit_axes(&drawn, columns, target, embedding);
    }
    free(drawn.normalised);
    free(columns);
    return allocated ? PS_OK : PS_NO_MEMORY;
}

void ps_free_embedding(ps_embedding *embedding)
{
    free(embedding->centre);
    free(embedding->axes);
}

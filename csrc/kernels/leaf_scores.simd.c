/* The inner loops of the neighbour search. */
#include "kernels/leaf_scores.h"

#include <float.h>
#include <math.h>

#include "base/simd.h"

enum {
    SPAN = 2, /* vectors of rows in a tile */
    PARTS = 8 /* partial sums of a distance: the doubles in the widest vector */
};
#define LEAST_SAFE_SQUARE 1e-280 /* below it, terms may have underflowed */

typedef uint16_t wrapping PS_VECTOR;

/* |a - b|^2 / 2 = |a|^2 / 2 + |b|^2 / 2 - a.b, modulo 2^16. Wrapping can only lower a score, so
 * it remains a lower bound. */
void PS_TARGETED(ps_score_codes)(const ps_code_line *lines, int64_t width, int count,
                                 const uint32_t *const *words, ps_scores *scores)
{
    int64_t pairs = ps_code_pairs(width);
    for (int first = 0; first < count; first += SPAN * PS_I16_LANES) {
        wrapping sums[PS_TILE][SPAN];
        for (int q = 0; q < PS_TILE; q++)
            for (int v = 0; v < SPAN; v++)
                sums[q][v] = ((const wrapping *)(lines[0].terms + first))[v] +
                             (wrapping)((vi32){0} + (int32_t)words[q][0]);
        for (int64_t line = 1; line <= pairs; line++) {
            const vi8 *rows = (const vi8 *)lines[line].codes[first];
            for (int q = 0; q < PS_TILE; q++) {
                vu8 query = (vu8)((vi32){0} + (int32_t)words[q][line]);
                for (int v = 0; v < SPAN; v++)
                    sums[q][v] -= (wrapping)vi16_pair_products(query, rows[v]);
            }
        }
        for (int q = 0; q < PS_TILE; q++)
            for (int v = 0; v < SPAN; v++) ((wrapping *)(scores->of[q] + first))[v] = sums[q][v];
    }
}

/* Differences, not a dot product: their error is relative to the distance, however small. */
void PS_TARGETED(ps_score_panels)(const float *panels, int64_t width, int count,
                                  const float *const *normalised, ps_scores *scores)
{
    float squares[PS_TILE][PS_LEAF_ROWS];
    int padded = (count + PS_PANEL_ROWS - 1) / PS_PANEL_ROWS * PS_PANEL_ROWS;
    for (int first = 0; first < padded; first += SPAN * PS_F32_LANES) {
        int inside = first % PS_PANEL_ROWS;
        const float *rows = panels + (first - inside) * width + inside;
        vf32 sums[PS_TILE][SPAN] = {0};
        for (int64_t i = 0; i < width; i++, rows += PS_PANEL_ROWS)
            for (int q = 0; q < PS_TILE; q++)
                for (int v = 0; v < SPAN; v++) {
                    vf32 gap = ((const vf32 *)rows)[v] - normalised[q][i];
                    sums[q][v] = vf32_multiply_add(gap, gap, sums[q][v]);
                }
        for (int q = 0; q < PS_TILE; q++)
            for (int v = 0; v < SPAN; v++) ((vf32 *)(squares[q] + first))[v] = sums[q][v];
    }
    for (int q = 0; q < PS_TILE; q++)
        for (int slot = 0; slot < padded; slot++)
            scores->of[q][slot] = ps_float_score(squares[q][slot]);
}

void PS_TARGETED(ps_fill_panels)(const ps_database *database, const ps_node *leaf, float *scratch,
                                 float *panels)
{
    int64_t width = database->rows.width;
    for (int slot = 0; slot < leaf->count || slot % PS_PANEL_ROWS; slot++) {
        if (slot < leaf->count)
            PS_TARGETED(ps_normalise_row)(&database->embedding, database->rows,
                                          database->order[leaf->first + slot], scratch);
        int inside = slot % PS_PANEL_ROWS;
        float *column = panels + (slot - inside) * width + inside;
        for (int64_t i = 0; i < width; i++) column[i * PS_PANEL_ROWS] = scratch[i];
    }
}

/* For squares outside the range of a double. Powers of two rescale without rounding. */
static double rescaled_distance(const double *query, ps_rows rows, int64_t row, double factor)
{
    double square = 0;
    for (int64_t i = 0; i < rows.width; i++) {
        double gap = (query[i] - ps_value_at(rows, row, i)) * factor;
        square += gap * gap;
    }
    return sqrt(square) / factor;
}

PS_INLINE vf64 load_doubles(ps_rows rows, int64_t at)
{
    if (rows.is_double) return *(const vf64 *)((const double *)rows.values + at);
    return vf64_from_floats((const float *)rows.values + at);
}

double PS_TARGETED(ps_exact_distance)(const double *query, const ps_rows *stored, int64_t row)
{
    ps_rows rows = *stored;
    union {
        vf64 vectors[PARTS / PS_F64_LANES];
        double parts[PARTS];
    } sums = {0};
    int64_t i = 0;
    for (; i + PARTS <= rows.width; i += PARTS)
        for (int v = 0; v < PARTS / PS_F64_LANES; v++) {
            int64_t at = i + v * PS_F64_LANES;
            vf64 gap = *(const vf64 *)(query + at) - load_doubles(rows, row * rows.width + at);
            sums.vectors[v] += gap * gap;
        }
    double square = 0;
    for (; i < rows.width; i++) {
        double gap = query[i] - ps_value_at(rows, row, i);
        square += gap * gap;
    }
    const double *p = sums.parts;
    square += ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
    if (square >= LEAST_SAFE_SQUARE && square <= DBL_MAX) return sqrt(square);
    return rescaled_distance(query, rows, row, square < 1 ? 0x1p600 : 0x1p-600);
}

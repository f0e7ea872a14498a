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
/* Sums of these plain types, which alias nothing, stay in their registers. */
typedef uint16_t held_words __attribute__((vector_size(PS_VECTOR_BYTES)));
typedef float held_floats __attribute__((vector_size(PS_VECTOR_BYTES)));

float PS_TARGETED(ps_encode_query)(const ps_embedding *embedding, const float *normalised,
                                   int8_t *code, uint32_t *words)
{
    int64_t pairs = ps_code_pairs(embedding->width);
    float error = 0;
    for (int64_t section = 0; section < ps_sections(embedding->width); section++) {
        ps_code_summary summary =
            PS_TARGETED(ps_encode_section)(embedding, normalised, section, code);
        words[pairs + section] = 0x10001u * (uint16_t)ps_half_square(summary);
        error += summary.error;
    }
    for (int64_t pair = 0; pair < pairs; pair++)
        words[pair] = 0x10001u * (uint32_t)((code[2 * pair] + PS_CODE_LIMIT) |
                                            (code[2 * pair + 1] + PS_CODE_LIMIT) << 8);
    return sqrtf(error);
}

/* |a - b|^2 / 2 = |a|^2 / 2 + |b|^2 / 2 - a.b, modulo 2^16. Wrapping can only lower a score, so
 * it remains a lower bound. */
PS_INLINE void score_section(const ps_code_line *lines, int64_t width, int64_t section, int first,
                             const uint32_t *const *words, held_words sums[PS_TILE][SPAN])
{
    int64_t terms = ps_code_pairs(width) + section, line = section * PS_SECTION / 2;
    int64_t end = ps_code_pairs(ps_section_end(width, section));
    for (int q = 0; q < PS_TILE; q++)
        for (int v = 0; v < SPAN; v++)
            sums[q][v] = ((const wrapping *)(lines[terms].terms + first))[v] +
                         (wrapping)((vi32){0} + (int32_t)words[q][terms]);
    do {
        const vi8 *rows = (const vi8 *)lines[line].codes[first];
        for (int q = 0; q < PS_TILE; q++) {
            vu8 query = (vu8)((vi32){0} + (int32_t)words[q][line]);
            for (int v = 0; v < SPAN; v++)
                sums[q][v] -= (wrapping)vi16_pair_products(query, rows[v]);
        }
    } while (++line < end);
}

PS_INLINE void add_section(const ps_code_line *lines, int64_t width, int64_t section, int shift,
                           int count, const uint32_t *const *words, ps_scores *scores)
{
    for (int first = 0; first < count; first += SPAN * PS_I16_LANES) {
        held_words sums[PS_TILE][SPAN];
        score_section(lines, width, section, first, words, sums);
        for (int q = 0; q < PS_TILE; q++)
            for (int v = 0; v < SPAN; v++) {
                wrapping *total = (wrapping *)(scores->of[q] + first) + v;
                if (section == 0) *total = (wrapping){0} + 0x8000;
                *total += sums[q][v] >> shift;
            }
    }
}

void PS_TARGETED(ps_score_codes)(const ps_code_line *lines, int64_t width, int count,
                                 const uint32_t *const *words, ps_scores *scores)
{
    if (width <= PS_SECTION) { /* a copy without shifts */
        add_section(lines, width, 0, 0, count, words, scores);
        return;
    }
    for (int64_t section = 0; section < ps_sections(width); section++)
        add_section(lines, width, section, ps_section_shift(width), count, words, scores);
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
        held_floats sums[PS_TILE][SPAN] = {0};
        int64_t i = 0;
        do {
            for (int q = 0; q < PS_TILE; q++)
                for (int v = 0; v < SPAN; v++) {
                    vf32 gap = ((const vf32 *)rows)[v] - normalised[q][i];
                    sums[q][v] = vf32_multiply_add(gap, gap, sums[q][v]);
                }
            rows += PS_PANEL_ROWS;
        } while (++i < width);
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

PS_INLINE double scaled_square(const double *query, const ps_rows *rows, int64_t row, double factor)
{
    double square = 0;
    for (int64_t i = 0; i < rows->width; i++) {
        double gap = (query[i] - ps_value_at(*rows, row, i)) * factor;
        square += gap * gap;
    }
    return square;
}

PS_INLINE vf64 gaps_at(const double *query, const void *row, bool is_double, int64_t at)
{
    vf64 values = is_double ? *(const vf64 *)((const double *)row + at)
                            : vf64_from_floats((const float *)row + at);
    return *(const vf64 *)(query + at) - values;
}

/* For a width of at least PARTS. The last PARTS values overlap the others, and are masked. */
PS_INLINE double sum_of_squares(const double *query, const void *row, bool is_double, int64_t width)
{
    enum { VECTORS = PARTS / PS_F64_LANES };
    static const int64_t masks[2 * PARTS] = {[PARTS] = -1, -1, -1, -1, -1, -1, -1, -1};
    int64_t whole = (width - 1) / PARTS * PARTS;
    vf64 sums[VECTORS];
    for (int v = 0; v < VECTORS; v++) {
        vf64 gaps = gaps_at(query, row, is_double, width - PARTS + v * PS_F64_LANES);
        sums[v] = (vf64)((vi64)(gaps * gaps) & ((const vi64 *)(masks + (width - whole)))[v]);
    }
    for (int64_t i = 0; i < whole; i += PARTS)
        for (int v = 0; v < VECTORS; v++) {
            vf64 gaps = gaps_at(query, row, is_double, i + v * PS_F64_LANES);
            sums[v] += gaps * gaps;
        }
    /* Folding in halves adds the parts in one order, whatever the vectors' width. */
    for (int half = VECTORS / 2; half; half /= 2)
        for (int v = 0; v < half; v++) sums[v] += sums[v + half];
    double parts[PS_F64_LANES];
    *(vf64 *)parts = sums[0];
    for (int half = PS_F64_LANES / 2; half; half /= 2)
        for (int i = 0; i < half; i++) parts[i] += parts[i + half];
    return parts[0];
}

double PS_TARGETED(ps_exact_distance)(const double *query, const ps_rows *rows, int64_t row)
{
    int64_t width = rows->width;
    double square =
        width < PARTS ? scaled_square(query, rows, row, 1)
        : rows->is_double
            ? sum_of_squares(query, (const double *)rows->values + row * width, true, width)
            : sum_of_squares(query, (const float *)rows->values + row * width, false, width);
    if (square >= LEAST_SAFE_SQUARE && square <= DBL_MAX) return sqrt(square);
    double factor = square < 1 ? 0x1p600 : 0x1p-600; /* rescales without rounding */
    return sqrt(scaled_square(query, rows, row, factor)) / factor;
}

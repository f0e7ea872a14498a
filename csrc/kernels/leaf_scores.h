/* Distances from queries to the rows of a database: exact ones, and 16-bit scores of a whole leaf
 * that bound them from below. */
#ifndef PS_LEAF_SCORES_H
#define PS_LEAF_SCORES_H

#include "kernels/database.h"

enum { PS_TILE = 4 }; /* queries that share each load of a leaf; their sums fill the registers */

/* Scores are unsigned numbers less 2^15, since only signed comparisons are fast everywhere. */
typedef struct {
    _Alignas(64) int16_t of[PS_TILE][PS_LEAF_ROWS];
} ps_scores;

/* Sections' scores are shifted right by this much, so that their sum fits 16 bits. */
static inline int ps_section_shift(int64_t width)
{
    return 63 - __builtin_clzll(2 * (uint64_t)ps_sections(width) - 1);
}

/* The highest score that ps_score_codes gives to codes at most `distance` apart. */
static inline int16_t ps_code_score(double distance, int64_t width)
{
    double sum = distance * distance / 2 + (double)ps_sections(width);
    int32_t score = (sum < INT32_MAX ? (int32_t)sum : INT32_MAX) >> ps_section_shift(width);
    return (int16_t)((score < UINT16_MAX ? score : UINT16_MAX) + INT16_MIN);
}

/* Encodes a query as a word for each line of a block, and returns the length of what rounding
 * added. A word holds its 16 bits twice, as a load can broadcast only 32. `code` is scratch. */
PS_DECLARE_TARGETED(float, ps_encode_query,
                    (const ps_embedding *embedding, const float *normalised, int8_t *code,
                     uint32_t *words));

/* The leading bits of a float sort as it does. */
static inline int16_t ps_float_score(float square)
{
    union {
        float value;
        int32_t bits;
    } number = {square};
    return (int16_t)((number.bits >> 15) + INT16_MIN);
}

/* Both score the first `count` rows of a block for a tile of queries. Scores after them, up to a
 * multiple of PS_PANEL_ROWS, repeat the last. */
PS_DECLARE_TARGETED(void, ps_score_codes,
                    (const ps_code_line *lines, int64_t width, int count,
                     const uint32_t *const *words, ps_scores *scores));
PS_DECLARE_TARGETED(void, ps_score_panels,
                    (const float *panels, int64_t width, int count, const float *const *normalised,
                     ps_scores *scores));

PS_DECLARE_TARGETED(double, ps_exact_distance,
                    (const double *query, const ps_rows *rows, int64_t row));

#endif

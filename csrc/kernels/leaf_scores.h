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

/* A query's code as the score kernel takes it: a word for its half square, then one for each pair
 * of coordinates. Each word holds its 16 bits twice, as a load can broadcast only 32. */
static inline void ps_spread_code(const int8_t *code, ps_code_summary summary, int64_t width,
                                  uint32_t *words)
{
    words[0] = 0x10001u * (uint16_t)(ps_half_square(summary) + INT16_MIN);
    for (int64_t pair = 0; pair < ps_code_pairs(width); pair++)
        words[1 + pair] = 0x10001u * (uint32_t)((code[2 * pair] + PS_CODE_LIMIT) |
                                                (code[2 * pair + 1] + PS_CODE_LIMIT) << 8);
}

/* The highest score that ps_score_codes gives to codes at most `distance` apart. */
static inline int16_t ps_code_score(double distance)
{
    double score = distance * distance / 2 + 1;
    return (int16_t)((score < UINT16_MAX ? (int32_t)score : UINT16_MAX) + INT16_MIN);
}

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

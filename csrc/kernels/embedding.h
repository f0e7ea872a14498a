/* The three cheap images of a row from which distances are bounded.
 *
 * The normalised row is centred, scaled and clipped, in single precision. Its projection holds its
 * coordinates on the principal axes. Its code is clipped further and rounded to bytes. Clipping and
 * projecting never lengthen a distance, so only rounding needs a margin. */
#ifndef PS_EMBEDDING_H
#define PS_EMBEDDING_H

#include "kernels/neighbours.h"

enum {
    PS_AXES = 16,       /* a cache line; further axes hardly tighten a box */
    PS_CODE_LIMIT = 90, /* two products of a code and a code + 90 add up within int16 */
    PS_SECTION = 64,    /* coordinates of a code whose squared distance shares 16 bits */
    PS_ROW_PADDING = 16 /* floats in the widest vector */
};

typedef struct {
    int64_t width, padded_width;
    double scale;
    double *centre;
    float (*axes)[PS_AXES]; /* [padded_width]; each column is a unit vector or zero */
    double captured;        /* the share of the variance that lies along the axes */
} ps_embedding;

typedef struct {
    int32_t sum, square_sum;
    float error; /* the squared length of what rounding added */
} ps_code_summary;

/* Fits a zeroed embedding to a sample of the rows. Free it even after a failure. */
ps_status ps_fit_embedding(ps_rows rows, bool with_axes, ps_target target, ps_embedding *embedding);
void ps_free_embedding(ps_embedding *embedding);

/* A normalised row and a code have `padded_width` places; the caller zeroes the former's spare. */
PS_DECLARE_TARGETED(void, ps_normalise_row,
                    (const ps_embedding *embedding, ps_rows rows, int64_t row, float *normalised));
PS_DECLARE_TARGETED(void, ps_project_row,
                    (const ps_embedding *embedding, const float *normalised, float *projection));
PS_DECLARE_TARGETED(ps_code_summary, ps_encode_section,
                    (const ps_embedding *embedding, const float *normalised, int64_t section,
                     int8_t *code));

static inline int64_t ps_sections(int64_t width) { return (width + PS_SECTION - 1) / PS_SECTION; }

static inline int64_t ps_section_end(int64_t width, int64_t section)
{
    return (section + 1) * PS_SECTION < width ? (section + 1) * PS_SECTION : width;
}

static inline double ps_value_at(ps_rows rows, int64_t row, int64_t column)
{
    int64_t at = row * rows.width + column;
    return rows.is_double ? ((const double *)rows.values)[at] : ((const float *)rows.values)[at];
}

#endif

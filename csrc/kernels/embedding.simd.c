/* Normalises, projects and encodes one row. */
#include "kernels/embedding.h"

#include "base/simd.h"

#define FARTHEST 1e15f /* sums of squares of such coordinates still fit a float */
#define ROUNDER 0x1.8p23f /* adding this leaves no bit for a fraction */

enum { AXIS_VECTORS = PS_AXES / PS_F32_LANES, CHAINS = 4 /* hide the latency of a product */ };

PS_INLINE vf32 clip(vf32 values, float limit)
{
    return vf32_min(vf32_max(values, vf32_all(-limit)), vf32_all(limit));
}

void PS_TARGETED(ps_normalise_row)(const ps_embedding *embedding, ps_rows rows, int64_t row,
                                   float *normalised)
{
    const double *centre = embedding->centre, doubled_scale = 2 * embedding->scale;
    /* Halves, because the difference of two doubles can overflow. */
    for (int64_t i = 0; i < rows.width; i++)
        normalised[i] = (float)((ps_value_at(rows, row, i) / 2 - centre[i] / 2) * doubled_scale);
    for (int64_t i = 0; i < rows.width; i += PS_F32_LANES)
        *(vf32 *)(normalised + i) = clip(*(vf32 *)(normalised + i), FARTHEST);
}

void PS_TARGETED(ps_project_row)(const ps_embedding *embedding, const float *normalised,
                                 float *projection)
{
    vf32 sums[CHAINS][AXIS_VECTORS] = {0};
    for (int64_t i = 0; i < embedding->width; i += CHAINS)
        for (int chain = 0; chain < CHAINS; chain++)
            for (int v = 0; v < AXIS_VECTORS; v++) {
                vf32 weights = ((const vf32 *)embedding->axes[i + chain])[v];
                sums[chain][v] =
                    vf32_multiply_add(vf32_all(normalised[i + chain]), weights, sums[chain][v]);
            }
    for (int v = 0; v < AXIS_VECTORS; v++)
        ((vf32 *)projection)[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
}

ps_code_summary PS_TARGETED(ps_encode_section)(const ps_embedding *embedding,
                                               const float *normalised, int64_t section,
                                               int8_t *code)
{
    vi32 sums = {0}, square_sums = {0};
    vf32 errors = {0};
    int64_t end = ps_section_end(embedding->padded_width, section);
    for (int64_t i = section * PS_SECTION; i < end; i += PS_F32_LANES) {
        vf32 clipped = clip(*(const vf32 *)(normalised + i), PS_CODE_LIMIT);
        vf32 rounded = clipped + ROUNDER - ROUNDER;
        vi32 whole = __builtin_convertvector(rounded, vi32);
        errors += (clipped - rounded) * (clipped - rounded);
        sums += whole;
        square_sums += __builtin_convertvector(rounded * rounded, vi32);
        vi32_store_bytes(whole, code + i);
    }
    ps_code_summary summary = {.error = vf32_sum(errors)};
    for (int lane = 0; lane < PS_F32_LANES; lane++) {
        summary.sum += sums[lane];
        summary.square_sum += square_sums[lane];
    }
    return summary;
}

/* Chi-squared costs between histograms, with one column of the result in each lane. */
#include "base/simd.h"
#include "kernels/shape_context.h"

enum { PANEL = 16, VECTORS = PANEL / PS_F32_LANES };

/* Added to one side, this turns 0 / 0 into 0. Its square is still a normal float. */
#define FLOOR 0x1p-60f

/* Division is the bottleneck, so two bins share one: m / s + n / t = (m t + n s) / (s t). */
static void cost_row(const float *row, const float (*panel)[PANEL], int64_t width, float *costs)
{
    vf32 sums[VECTORS] = {0};
    for (int64_t bin = 0; bin < width; bin += 2) {
        float first = row[bin], second = bin + 1 < width ? row[bin + 1] : 0;
        for (int v = 0; v < VECTORS; v++) {
            vf32 u = ((const vf32 *)panel[bin])[v], w = ((const vf32 *)panel[bin + 1])[v];
            vf32 s = u + (first + FLOOR), t = w + (second + FLOOR);
            vf32 m = (u - first) * (u - first), n = (w - second) * (w - second);
            sums[v] += (m * t + n * s) / (s * t);
        }
    }
    for (int v = 0; v < VECTORS; v++) ((vf32 *)costs)[v] = sums[v] / 2;
}

ps_status PS_TARGETED(ps_chi2_costs)(const float *a, int64_t a_count, const float *b,
                                     int64_t b_count, int64_t width, int64_t stride, float *costs)
{
    float (*panel)[PANEL] = calloc((size_t)width + 1, sizeof *panel), spare[PANEL];
    if (!panel) return PS_NO_MEMORY;
    for (int64_t first = 0; first < b_count; first += PANEL) {
        int64_t count = b_count - first < PANEL ? b_count - first : PANEL;
        for (int64_t j = 0; j < count; j++)
            for (int64_t bin = 0; bin < width; bin++) panel[bin][j] = b[(first + j) * width + bin];
        for (int64_t i = 0; i < a_count; i++) {
            float *place = costs + i * stride + first;
            cost_row(a + i * width, panel, width, count == PANEL ? place : spare);
            if (count < PANEL) memcpy(place, spare, (size_t)count * sizeof *spare);
        }
    }
    free(panel);
    return PS_OK;
}

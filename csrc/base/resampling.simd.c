/* Plain loops over rows, which the compiler vectorises for each target. */
#include "base/resampling.h"

#include <string.h>

static void sum_rows(ps_pixel_rows pixels, ps_taps down, int64_t y, double *restrict row)
{
    const int64_t count = pixels.width * pixels.channels;
    const uint8_t *bytes = pixels.values;
    const double *doubles = pixels.values;
    memset(row, 0, (size_t)count * sizeof *row);
    for (int64_t tap = y * down.each; tap < (y + 1) * down.each; tap++) {
        const int64_t start = down.places[tap] * count;
        const double weight = down.weights[tap];
        if (weight == 0) continue;
        if (pixels.are_bytes)
            for (int64_t i = 0; i < count; i++) row[i] += weight * bytes[start + i];
        else
            for (int64_t i = 0; i < count; i++) row[i] += weight * doubles[start + i];
    }
}

static inline void sum_columns(const double *row, const int channels, ps_taps across,
                               double *restrict result)
{
    for (int64_t x = 0; x < across.count; x++, result += channels) {
        double sums[3] = {0};
        for (int64_t tap = x * across.each; tap < (x + 1) * across.each; tap++)
            for (int c = 0; c < channels; c++)
                sums[c] += across.weights[tap] * row[across.places[tap] * channels + c];
        for (int c = 0; c < channels; c++) result[c] = sums[c];
    }
}

void PS_TARGETED(ps_resample_pixels)(ps_pixel_rows pixels, ps_taps down, ps_taps across,
                                     double *row, double *result)
{
    for (int64_t y = 0; y < down.count; y++, result += across.count * pixels.channels) {
        sum_rows(pixels, down, y, row);
        if (pixels.channels == 3) /* as constants, so that the sums stay in registers */
            sum_columns(row, 3, across, result);
        else
            sum_columns(row, 1, across, result);
    }
}

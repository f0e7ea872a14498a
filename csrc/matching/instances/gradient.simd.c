/* Plain loops over rows, which the compiler vectorises for each target. */
#include "matching/instances/gradient.h"

static inline float binomial(float a, float b, float c, float d, float e)
{
    return ((a + e) + 4 * (b + d) + 6 * c) * (1.0f / 16);
}

static inline int64_t clamped(int64_t i, int64_t count) { return i < 0 ? 0 : i < count ? i : count - 1; }

void PS_TARGETED(ps_blur)(const float *plane, int64_t width, int64_t height, float *restrict row,
                          float *restrict blurred)
{
    for (int64_t y = 0; y < height; y++) {
        const float *near[5];
        for (int k = 0; k < 5; k++) near[k] = plane + clamped(y + k - 2, height) * width;
        for (int64_t x = 0; x < width; x++)
            row[x + 2] = binomial(near[0][x], near[1][x], near[2][x], near[3][x], near[4][x]);
        row[0] = row[1] = row[2];
        row[width + 3] = row[width + 2] = row[width + 1];
        for (int64_t x = 0; x < width; x++)
            blurred[y * width + x] = binomial(row[x], row[x + 1], row[x + 2], row[x + 3], row[x + 4]);
    }
}

static void strengthen_row(const float *restrict row, int64_t width, float *restrict gx,
                           float *restrict gy, float *restrict norm)
{
    for (int64_t x = 1; x < width - 1; x++) {
        float dx = (row[x + 1] - row[x - 1]) / 2, dy = (row[x + width] - row[x - width]) / 2;
        float length = sqrtf(dx * dx + dy * dy), stronger = (float)(length > norm[x]);
        gx[x] = stronger * dx + (1 - stronger) * gx[x];
        gy[x] = stronger * dy + (1 - stronger) * gy[x];
        norm[x] = stronger * length + (1 - stronger) * norm[x];
    }
}

void PS_TARGETED(ps_strengthen_gradient)(const float *plane, ps_gradient g)
{
    for (int64_t at = g.width; at < (g.height - 1) * g.width; at += g.width)
        strengthen_row(plane + at, g.width, g.x + at, g.y + at, g.norm + at);
}

/* Peaks are sought along the nearer axis, which a parabola then locates without bias (Devernay). */
void PS_TARGETED(ps_mark_peaks)(ps_gradient g, int64_t y, float least, uint8_t *restrict peaks)
{
    const float *gx = g.x + y * g.width, *gy = g.y + y * g.width, *norm = g.norm + y * g.width;
    for (int64_t x = 2; x < g.width - 2; x++) {
        int sideways = fabsf(gx[x]) >= fabsf(gy[x]);
        int in_row = (norm[x] > norm[x - 1]) & (norm[x] >= norm[x + 1]);
        int in_column = (norm[x] > norm[x - g.width]) & (norm[x] >= norm[x + g.width]);
        peaks[x] = (uint8_t)(((sideways & in_row) | (~sideways & in_column)) & (norm[x] > least));
    }
}

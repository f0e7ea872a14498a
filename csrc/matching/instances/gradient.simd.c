/* Plain loops over rows, which the compiler vectorises for each target. */
#include "matching/instances/gradient.h"

/* In this form, grey that was saved as RGB keeps its exact values and has no colour. */
void PS_TARGETED(ps_split_colours)(const float *restrict rgb, int64_t count, const float *luma,
                                   float chroma_weight, float *restrict planes)
{
    const float red_weight = luma[0], blue_weight = luma[2];
    for (int64_t i = 0; i < count; i++) {
        float red = rgb[3 * i], green = rgb[3 * i + 1], blue = rgb[3 * i + 2];
        planes[i] = green + red_weight * (red - green) + blue_weight * (blue - green);
        planes[count + i] = (red - green) * chroma_weight;
        planes[2 * count + i] = ((red + green) / 2 - blue) * chroma_weight;
    }
}

static inline float binomial(float a, float b, float c, float d, float e)
{
    return ((a + e) + 4 * (b + d) + 6 * c) * (1.0f / 16);
}

void PS_TARGETED(ps_blur)(const float *plane, int64_t width, int64_t height, float *restrict row,
                          float *restrict blurred)
{
    for (int64_t y = 0; y < height; y++, blurred += width) {
        const float *near[5];
        for (int k = 0; k < 5; k++) near[k] = plane + ps_clamp_index(y + k - 2, height) * width;
        for (int64_t x = 0; x < width; x++)
            row[x + 2] = binomial(near[0][x], near[1][x], near[2][x], near[3][x], near[4][x]);
        row[0] = row[1] = row[2];
        row[width + 3] = row[width + 2] = row[width + 1];
        for (int64_t x = 0; x < width; x++)
            blurred[x] = binomial(row[x], row[x + 1], row[x + 2], row[x + 3], row[x + 4]);
    }
}

void PS_TARGETED(ps_halve)(const float *plane, int64_t width, int64_t height,
                           float *restrict halved)
{
    for (int64_t y = 0; y < height / 2; y++, halved += width / 2) {
        const float *top = plane + 2 * y * width, *bottom = top + width;
        for (int64_t x = 0; x < width / 2; x++)
            halved[x] = ((top[2 * x] + bottom[2 * x]) + (top[2 * x + 1] + bottom[2 * x + 1])) / 4;
    }
}

/* Blends by 0 or 1, since GCC does not vectorise a choice between floats. */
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

void PS_TARGETED(ps_steepest_gradient)(const float *const *planes, int count, ps_gradient g)
{
    const size_t row_bytes = (size_t)g.width * sizeof(float);
    for (int64_t y = 0, at = 0; y < g.height; y++, at += g.width) {
        memset(g.x + at, 0, row_bytes);
        memset(g.y + at, 0, row_bytes);
        memset(g.norm + at, 0, row_bytes);
        if (y == 0 || y == g.height - 1) continue;
        for (int k = 0; k < count; k++)
            strengthen_row(planes[k] + at, g.width, g.x + at, g.y + at, g.norm + at);
    }
}

/* Peaks are sought along the nearer axis, where a parabola finds them without bias (Devernay). */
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

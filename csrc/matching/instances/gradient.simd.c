/* Mostly plain loops over rows, which the compiler vectorises for each target. */
#include "matching/instances/gradient.h"

#include "base/simd.h"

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

/* The first `lanes` floats; the other lanes are 0. GCC would copy a whole AVX2 vector in halves,
 * which stalls the next load. */
PS_INLINE vf32 load_lanes(const float *floats, int64_t lanes)
{
    if (lanes == PS_F32_LANES) return *(const vf32 *)floats;
    vf32 vector = {0};
    memcpy(&vector, floats, (size_t)lanes * sizeof(float));
    return vector;
}

PS_INLINE void store_lanes(float *floats, vf32 vector, int64_t lanes)
{
    if (lanes == PS_F32_LANES) *(vf32 *)floats = vector;
    else memcpy(floats, &vector, (size_t)lanes * sizeof(float));
}

PS_INLINE void steepest_lanes(const float *const *planes, int count, ps_gradient g, int64_t at,
                              int64_t lanes)
{
    vf32 x = {0}, y = {0}, norm = {0};
    for (int k = 0; k < count; k++) {
        const float *here = planes[k] + at;
        vf32 dx = (load_lanes(here + 1, lanes) - load_lanes(here - 1, lanes)) / 2;
        vf32 dy = (load_lanes(here + g.width, lanes) - load_lanes(here - g.width, lanes)) / 2;
        vf32 length = vf32_sqrt(dx * dx + dy * dy);
        vi32 stronger = length > norm;
        x = vf32_select(stronger, dx, x), y = vf32_select(stronger, dy, y);
        norm = vf32_max(length, norm);
    }
    store_lanes(g.x + at, x, lanes);
    store_lanes(g.y + at, y, lanes);
    store_lanes(g.norm + at, norm, lanes);
}

static void clear_gradient(ps_gradient g, int64_t at, int64_t pixels)
{
    for (int64_t i = at; i < at + pixels; i++) g.x[i] = g.y[i] = g.norm[i] = 0;
}

/* The inner rows are taken as one long row, and their ends are cleared afterwards. */
void PS_TARGETED(ps_steepest_gradient)(const float *const *planes, int count, ps_gradient g)
{
    int64_t at = g.width, last_row = (g.height - 1) * g.width;
    for (; at + PS_F32_LANES <= last_row; at += PS_F32_LANES)
        steepest_lanes(planes, count, g, at, PS_F32_LANES);
    if (at < last_row) steepest_lanes(planes, count, g, at, last_row - at);
    clear_gradient(g, 0, g.width);
    clear_gradient(g, last_row, g.width);
    for (int64_t start = g.width; start <= last_row; start += g.width)
        clear_gradient(g, start - 1, g.width > 1 ? 2 : 1);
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

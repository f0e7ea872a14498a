/* Brightness, colour and texture channels, and the colour gradient whose ridges may be edges.
 *
 * The image is taken in strips that stay in the cache. A strip's planes have a margin of repeated
 * border pixels, so each filter is one flat loop, and spoils only as much margin as it reaches. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/simd.h"
#include "detection/edges/edges.h"

enum {
    COLOURS = 3,
    STRIP_ROWS = 48,
    FINE_REACH = 2,
    COARSE_REACH = 4,
    MARGIN = FINE_REACH + COARSE_REACH + 1,
    PLANES = 3 * COLOURS + 1,
};

/* Gaussians of 1 px and, on top of that, 1.8 px, from the centre outward. */
static const float FINE_TAPS[] = {6 / 16.f, 4 / 16.f, 1 / 16.f};
static const float COARSE_TAPS[] = {14 / 64.f, 12 / 64.f, 8 / 64.f, 4 / 64.f, 1 / 64.f};

/* Pixels are rounded to 10 bits, so that every dtype gives the very same edges. The offset keeps
 * each level of a stretched 8-bit picture away from the points where rounding turns. */
static const float LEVELS = 1020, ROUNDING = 0.499f;
static const float SHADE_LIFT = 1.3f; /* a quarter of white becomes 0.43 */
static const float COARSE_WEIGHT = 6; /* squared; a step then counts about alike at both scales */
static const float COLOUR_GAIN = 3;   /* hue varies less than brightness, and misleads less */
static const float SHADOW = 0.15f;    /* the brightness below which hue is mostly noise */
static const float FAINT_GRAIN = 0.03f, FAINT_ROUGHNESS = 0.01f; /* these count as half a texture */
static const float TINY = 1e-12f;

typedef struct {
    float *sharp[COLOURS], *fine[COLOURS], *coarse[COLOURS], *spare;
    float *rows; /* PS_CHANNELS sums over a pair of rows, then the three rows of the gradient */
    int64_t stride;
} strip;

typedef struct {
    vf32 xx_minus_yy, twice_xy, trace;
} tensor;

#define AT(floats) (*(vf32 *)(floats))

/* Rounded, then bent like a logarithm, so that an edge keeps more of its contrast in the shade. */
PS_INLINE float toned(float value)
{
    float level = (float)(int)(value * LEVELS + ROUNDING);
    return (1 + SHADE_LIFT) * level / (LEVELS + SHADE_LIFT * level);
}

static void opponent_row(const float *restrict pixels, int colours, int64_t width,
                         float *restrict brightness, float *restrict red_green,
                         float *restrict yellow_blue)
{
    if (colours == 1) {
        for (int64_t x = 0; x < width; x++) {
            brightness[x] = toned(pixels[x]);
            red_green[x] = yellow_blue[x] = 0;
        }
        return;
    }
    for (int64_t x = 0; x < width; x++) {
        float green = toned(pixels[3 * x + 1]);
        float red = toned(pixels[3 * x]) - green, blue = toned(pixels[3 * x + 2]) - green;
        brightness[x] = green + 0.299f * red + 0.114f * blue;
        red_green[x] = COLOUR_GAIN * red;
        yellow_blue[x] = COLOUR_GAIN * (0.5f * red - blue);
    }
}

static void load_row(const strip *s, int64_t row, const float *pixels, int colours, int64_t width)
{
    int64_t start = row * s->stride + MARGIN;
    opponent_row(pixels, colours, width, s->sharp[0] + start, s->sharp[1] + start,
                 s->sharp[2] + start);
    for (int colour = 0; colour < COLOURS; colour++) {
        float *values = s->sharp[colour] + start;
        for (int64_t x = -MARGIN; x < 0; x++) values[x] = values[0];
        for (int64_t x = width; x < s->stride - MARGIN; x++) values[x] = values[width - 1];
    }
}

PS_INLINE void convolve(const float *from, float *to, int64_t start, int64_t stop, int64_t step,
                        const float *taps, int reach)
{
    for (int64_t i = start; i < stop; i += PS_F32_LANES) {
        vf32 sum = taps[0] * AT(from + i);
        for (int k = 1; k <= reach; k++)
            sum += taps[k] * (AT(from + i - k * step) + AT(from + i + k * step));
        AT(to + i) = sum;
    }
}

static void blur_strip(const strip *s, int64_t rows)
{
    int64_t stride = s->stride, size = rows * stride;
    int64_t fine = FINE_REACH * stride, coarse = fine + COARSE_REACH * stride;
    for (int c = 0; c < COLOURS; c++) {
        convolve(s->sharp[c], s->spare, fine, size - fine, stride, FINE_TAPS, FINE_REACH);
        convolve(s->spare, s->fine[c], fine, size - fine, 1, FINE_TAPS, FINE_REACH);
        convolve(s->fine[c], s->spare, coarse, size - coarse, stride, COARSE_TAPS, COARSE_REACH);
        convolve(s->spare, s->coarse[c], coarse, size - coarse, 1, COARSE_TAPS, COARSE_REACH);
    }
}

/* The outer product of the central differences with themselves. */
PS_INLINE tensor tensor_at(const float *value, int64_t stride)
{
    vf32 x = AT(value + 1) - AT(value - 1), y = AT(value + stride) - AT(value - stride);
    return (tensor){x * x - y * y, 2 * x * y, x * x + y * y};
}

PS_INLINE tensor add(tensor a, float weight, tensor b)
{
    return (tensor){a.xx_minus_yy + weight * b.xx_minus_yy, a.twice_xy + weight * b.twice_xy,
                    a.trace + weight * b.trace};
}

PS_INLINE tensor colour_tensor(const strip *s, int colour, int64_t i)
{
    return add(tensor_at(s->fine[colour] + i, s->stride), COARSE_WEIGHT,
               tensor_at(s->coarse[colour] + i, s->stride));
}

/* One bin of a soft histogram whose bins lie a quarter apart. */
PS_INLINE vf32 bin(vf32 value, float centre)
{
    return vf32_max(1 - 4 * vf32_abs(value - centre), vf32_all(0));
}

PS_INLINE void appearance_at(const strip *s, int64_t i, vf32 *channels)
{
    vf32 brightness = AT(s->sharp[0] + i), per_light = 1 / (AT(s->fine[0] + i) + SHADOW);
    channels[PS_BRIGHTNESS] = brightness;
    channels[PS_RED_GREEN] = AT(s->sharp[1] + i);
    channels[PS_YELLOW_BLUE] = AT(s->sharp[2] + i);
    channels[PS_RED_SHARE] = AT(s->fine[1] + i) * per_light;
    channels[PS_YELLOW_SHARE] = AT(s->fine[2] + i) * per_light;
    channels[PS_DARK] = bin(brightness, 0.25f);
    channels[PS_MIDDLE] = bin(brightness, 0.5f);
    channels[PS_LIGHT] = bin(brightness, 0.75f);
}

/* The slope is Di Zenzo's: the root of the larger eigenvalue of the colours' summed tensors. */
PS_INLINE void texture_at(const strip *s, int64_t i, vf32 *channels, vf32 *gradient)
{
    tensor colour = add(colour_tensor(s, 1, i), 1, colour_tensor(s, 2, i));
    tensor all = add(colour_tensor(s, 0, i), 1, colour);
    vf32 spread = vf32_sqrt(all.xx_minus_yy * all.xx_minus_yy + all.twice_xy * all.twice_xy);
    vf32 slope = vf32_sqrt(0.5f * (all.trace + spread)), per_spread = 1 / (spread + TINY);
    gradient[0] = slope;
    gradient[1] = all.xx_minus_yy * per_spread;
    gradient[2] = all.twice_xy * per_spread;

    tensor grain = tensor_at(s->sharp[0] + i, s->stride);
    vf32 per_grain = 1 / (grain.trace + FAINT_GRAIN * FAINT_GRAIN);
    vf32 roughness = vf32_abs(AT(s->sharp[0] + i) - AT(s->fine[0] + i));
    channels[PS_GRAIN] = vf32_sqrt(grain.trace);
    channels[PS_ROUGHNESS] = roughness / (roughness + FAINT_ROUGHNESS);
    channels[PS_COLOUR_SLOPE] = vf32_sqrt(colour.trace);
    channels[PS_SLOPE] = slope;
    channels[PS_SLOPE_COS] = slope * gradient[1];
    channels[PS_SLOPE_SIN] = slope * gradient[2];
    channels[PS_GRAIN_COS] = grain.xx_minus_yy * per_grain;
    channels[PS_GRAIN_SIN] = grain.twice_xy * per_grain;
}

/* Adds a row of the strip to the sums, and stores it as row `y` of the gradient. */
static void measure_row(strip s, int64_t row, ps_gradient gradient, int64_t y)
{
    float *planes[] = {gradient.slope, gradient.cos2, gradient.sin2};
    float *gradient_rows = s.rows + PS_CHANNELS * s.stride;
    for (int64_t x = 0; x <= gradient.width; x += PS_F32_LANES) {
        vf32 channels[PS_CHANNELS], parts[3];
        appearance_at(&s, row * s.stride + MARGIN + x, channels);
        texture_at(&s, row * s.stride + MARGIN + x, channels, parts);
        for (int c = 0; c < PS_CHANNELS; c++) AT(s.rows + c * s.stride + x) += channels[c];
        for (int p = 0; p < 3; p++) AT(gradient_rows + p * s.stride + x) = parts[p];
    }
    for (int p = 0; p < 3 && y < gradient.height; p++)
        memcpy(planes[p] + y * gradient.width, gradient_rows + p * s.stride,
               (size_t)gradient.width * sizeof(float));
}

static void measure_cells(const strip *s, int64_t row, ps_gradient gradient, int64_t y,
                          ps_cells finest)
{
    memset(s->rows, 0, (size_t)(PS_CHANNELS * s->stride) * sizeof(float));
    measure_row(*s, row, gradient, y);
    measure_row(*s, row + 1, gradient, y + 1);
    float *cells = finest.cells + y / 2 * finest.width * PS_CHANNELS;
    for (int c = 0; c < PS_CHANNELS; c++) {
        const float *sums = s->rows + c * s->stride;
        for (int64_t x = 0; x < finest.width; x++)
            cells[x * PS_CHANNELS + c] = 0.25f * (sums[2 * x] + sums[2 * x + 1]);
    }
}

ps_status PS_TARGETED(ps_edge_channels)(const float *pixels, int colours, ps_gradient gradient,
                                        ps_cells finest)
{
    int64_t height = gradient.height, width = gradient.width;
    int64_t stride = ((width + 2 * MARGIN) / PS_F32_LANES + 2) * PS_F32_LANES;
    int64_t plane = (STRIP_ROWS + 2 * MARGIN) * stride;
    float *memory = calloc((size_t)(PLANES * plane + (PS_CHANNELS + 3) * stride), sizeof(float));
    if (!memory) return PS_NO_MEMORY;
    strip s = {.spare = memory, .rows = memory + PLANES * plane, .stride = stride};
    for (int c = 0; c < COLOURS; c++) {
        s.sharp[c] = memory + (3 * c + 1) * plane;
        s.fine[c] = s.sharp[c] + plane;
        s.coarse[c] = s.fine[c] + plane;
    }
    for (int64_t top = 0; top < height; top += STRIP_ROWS) {
        int64_t rows = 2 * finest.height - top < STRIP_ROWS ? 2 * finest.height - top : STRIP_ROWS;
        for (int64_t row = 0; row < rows + 2 * MARGIN; row++) {
            int64_t y = ps_clamp_index(top + row - MARGIN, height);
            load_row(&s, row, pixels + y * width * colours, colours, width);
        }
        blur_strip(&s, rows + 2 * MARGIN);
        for (int64_t row = 0; row < rows; row += 2)
            measure_cells(&s, MARGIN + row, gradient, top + row, finest);
    }
    free(memory);
    return PS_OK;
}

PS_INLINE vf32 binomial(vf32 a, vf32 b, vf32 c, vf32 d)
{
    return 0.125f * (a + d) + 0.375f * (b + c);
}

void PS_TARGETED(ps_halve_cells)(ps_cells fine, ps_cells coarse)
{
    float *to = coarse.cells;
    for (int64_t y = 0; y < coarse.height; y++) {
        const float *rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] =
                fine.cells + ps_clamp_index(2 * y + k - 1, fine.height) * fine.width * PS_CHANNELS;
        for (int64_t x = 0; x < coarse.width; x++) {
            for (int c = 0; c < PS_CHANNELS; c += PS_F32_LANES, to += PS_F32_LANES) {
                vf32 columns[4];
                for (int k = 0; k < 4; k++) {
                    int64_t i = ps_clamp_index(2 * x + k - 1, fine.width) * PS_CHANNELS + c;
                    columns[k] = binomial(AT(rows[0] + i), AT(rows[1] + i), AT(rows[2] + i),
                                          AT(rows[3] + i));
                }
                AT(to) = binomial(columns[0], columns[1], columns[2], columns[3]);
            }
        }
    }
}

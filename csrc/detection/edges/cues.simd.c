/* The cues of an edgel, and the network layer that weighs them.
 *
 * At each scale a disc is laid on the edgel and cut along the edge. Each half, and the diameter
 * between them, is the mean of three bilinear samples of the cells. No cue changes when the halves
 * are swapped or mirrored, so the detector has no favourite direction. */
#include "base/simd.h"
#include "detection/edges/edges.h"

enum { ONE_HALF, DIAMETER, OTHER_HALF, PARTS, SAMPLES = 3, BATCH = 16 };

static const float ACROSS = 1.8f, ALONG = 1.1f; /* the samples' spacing, in cells */

#define AT(floats) (*(vf32 *)(floats))

/* For each edgel of a batch, the first of the four cells around a sample, and their weights. */
typedef struct {
    int32_t cell[BATCH];
    float weights[4][BATCH];
} sample;

typedef struct {
    float x[BATCH], y[BATCH], normal_x[BATCH], normal_y[BATCH];
} batch;

/* Splits a coordinate into a cell that has a next one, if any has, and the share of that next. */
PS_INLINE vi32 split(vf32 position, int64_t count, vf32 *share)
{
    position = vf32_min(vf32_max(position, vf32_all(0)), vf32_all((float)(count - 1)));
    vf32 last = vf32_all(count > 1 ? (float)(count - 2) : 0);
    vi32 cell = __builtin_convertvector(vf32_min(position, last), vi32);
    *share = position - __builtin_convertvector(cell, vf32);
    return cell;
}

PS_INLINE void place(const batch *edgels, ps_cells cells, float cell_size, float across,
                     float along, sample *to)
{
    for (int i = 0; i < BATCH; i += PS_F32_LANES) {
        vf32 normal_x = AT(edgels->normal_x + i), normal_y = AT(edgels->normal_y + i), right, low;
        vf32 x = (AT(edgels->x + i) + 0.5f) * (1 / cell_size) - 0.5f;
        vf32 y = (AT(edgels->y + i) + 0.5f) * (1 / cell_size) - 0.5f;
        vi32 column = split(x + (across * normal_x - along * normal_y), cells.width, &right);
        vi32 row = split(y + (across * normal_y + along * normal_x), cells.height, &low);
        *(vi32 *)(to->cell + i) = (row * (int32_t)cells.width + column) * PS_CHANNELS;
        AT(to->weights[0] + i) = (1 - low) * (1 - right);
        AT(to->weights[1] + i) = (1 - low) * right;
        AT(to->weights[2] + i) = low * (1 - right);
        AT(to->weights[3] + i) = low * right;
    }
}

PS_INLINE void average(ps_cells cells, const sample *samples, int edgel, float *mean)
{
    int64_t right = cells.width > 1 ? PS_CHANNELS : 0;
    int64_t down = cells.height > 1 ? cells.width * PS_CHANNELS : 0;
    vf32 sums[PS_CHANNELS / PS_F32_LANES] = {0};
    for (const sample *s = samples; s < samples + SAMPLES; s++) {
        const float *cell = cells.cells + s->cell[edgel];
        for (int v = 0; v < PS_CHANNELS / PS_F32_LANES; v++, cell += PS_F32_LANES)
            sums[v] += (s->weights[0][edgel] * AT(cell) + s->weights[1][edgel] * AT(cell + right)) +
                       (s->weights[2][edgel] * AT(cell + down) +
                        s->weights[3][edgel] * AT(cell + down + right));
    }
    for (int v = 0; v < PS_CHANNELS / PS_F32_LANES; v++)
        AT(mean + v * PS_F32_LANES) = sums[v] * (1.f / SAMPLES);
}

/* Turns each oriented pair into its parts parallel to the edge and oblique to it. Both are sums,
 * since GCC 12 fuses a sum and a difference side by side even when told not to contract. */
PS_INLINE void steer(float *mean, float x, float y)
{
    float cos2 = x * x - y * y, sin2 = 2 * x * y, minus_sin2 = -2 * x * y;
    for (int c = PS_FIRST_ORIENTED; c < PS_CHANNELS; c += 2) {
        float parallel = mean[c] * cos2 + mean[c + 1] * sin2;
        mean[c + 1] = mean[c + 1] * cos2 + mean[c] * minus_sin2;
        mean[c] = parallel;
    }
}

/* A root that keeps the sign: it evens out faint and strong contrasts. */
PS_INLINE vf32 root(vf32 a)
{
    return (vf32)((vi32)vf32_sqrt(vf32_abs(a)) | ((vi32)a & INT32_MIN));
}

/* Three cues a channel. The first is Pb's: the contrast between the halves. For appearance, the
 * others are how the diameter stands out from both halves, and how that contrast has changed since
 * the finer scale; for texture, how much the calmer half has, and how much the diameter has. */
PS_INLINE void compare(float means[PARTS][PS_CHANNELS], float *finer_contrast, float *cues)
{
    static const int32_t CHANNEL[PS_CHANNELS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
    for (int c = 0; c < PS_CHANNELS; c += PS_F32_LANES) {
        vi32 channel = *(const vi32 *)(CHANNEL + c), texture = channel >= PS_FIRST_TEXTURE;
        vi32 oblique = (channel == PS_SLOPE_SIN) | (channel == PS_GRAIN_SIN);
        vf32 one = AT(means[ONE_HALF] + c), other = AT(means[OTHER_HALF] + c);
        vf32 diameter = AT(means[DIAMETER] + c), contrast = one - other;
        vf32 calmer = vf32_select(oblique, vf32_abs(one + other), vf32_min(one, other));
        vf32 line = vf32_abs(one + other - 2 * diameter);
        vf32 change = vf32_abs(contrast - AT(finer_contrast + c));
        diameter = vf32_select(oblique, vf32_abs(diameter), diameter);
        AT(finer_contrast + c) = contrast;
        AT(cues + c) = vf32_sqrt(vf32_abs(contrast));
        AT(cues + PS_CHANNELS + c) = root(vf32_select(texture, calmer, line));
        AT(cues + 2 * PS_CHANNELS + c) = root(vf32_select(texture, diameter, change));
    }
}

static void average_discs(ps_cells cells, float cell_size, const batch *edgels,
                          float means[BATCH][PARTS][PS_CHANNELS])
{
    for (int part = 0; part < PARTS; part++) {
        sample samples[SAMPLES];
        for (int k = 0; k < SAMPLES; k++)
            place(edgels, cells, cell_size, ACROSS * (float)(part - 1), ALONG * (float)(k - 1),
                  samples + k);
        for (int i = 0; i < BATCH; i++) average(cells, samples, i, means[i][part]);
    }
    for (int i = 0; i < BATCH; i++)
        for (int part = 0; part < PARTS; part++)
            steer(means[i][part], edgels->normal_x[i], edgels->normal_y[i]);
}

void PS_TARGETED(ps_edge_cues)(const ps_cells *pyramid, const ps_edgel *edgels, int64_t count,
                               float *cues)
{
    for (int64_t first = 0; first < count; first += BATCH) {
        int64_t size = count - first < BATCH ? count - first : BATCH;
        float contrasts[BATCH][PS_CHANNELS] = {0}, means[BATCH][PARTS][PS_CHANNELS];
        batch b = {0};
        for (int i = 0; i < size; i++) {
            ps_edgel e = edgels[first + i];
            b.x[i] = e.x, b.y[i] = e.y, b.normal_x[i] = e.normal_x, b.normal_y[i] = e.normal_y;
        }
        for (int scale = 0; scale < PS_SCALES; scale++) {
            average_discs(pyramid[scale], (float)(2 << scale), &b, means);
            float *to = cues + first * PS_CUES + scale * PS_SCALE_CUES;
            for (int i = 0; i < size; i++) compare(means[i], contrasts[i], to + i * PS_CUES);
        }
    }
}

enum {
    GROUP_VECTORS = PS_UNIT_GROUP / PS_F32_LANES,
    BLOCK_ROWS = 8 / GROUP_VECTORS, /* eight sums in registers hide the latency of an addition */
};

PS_INLINE void layer_block(const float *inputs, int rows, int64_t fan_in, const float *weights,
                           const float *biases, int64_t units, float *outputs)
{
    vf32 sums[BLOCK_ROWS][GROUP_VECTORS];
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < GROUP_VECTORS; v++) sums[row][v] = AT(biases + v * PS_F32_LANES);
    for (int64_t k = 0; k < fan_in; k++, weights += units)
        for (int row = 0; row < rows; row++)
            for (int v = 0; v < GROUP_VECTORS; v++)
                sums[row][v] += inputs[row * fan_in + k] * AT(weights + v * PS_F32_LANES);
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < GROUP_VECTORS; v++)
            AT(outputs + row * units + v * PS_F32_LANES) = vf32_max(sums[row][v], vf32_all(0));
}

void PS_TARGETED(ps_rectified_layer)(const float *inputs, int64_t count, int64_t fan_in,
                                     const float *weights, const float *biases, int64_t units,
                                     float *outputs)
{
    for (int64_t unit = 0; unit < units; unit += PS_UNIT_GROUP) {
        int64_t row = 0;
        for (; row + BLOCK_ROWS <= count; row += BLOCK_ROWS)
            layer_block(inputs + row * fan_in, BLOCK_ROWS, fan_in, weights + unit, biases + unit,
                        units, outputs + row * units + unit);
        for (; row < count; row++)
            layer_block(inputs + row * fan_in, 1, fan_in, weights + unit, biases + unit, units,
                        outputs + row * units + unit);
    }
}

/* Cells overlap their neighbours by half, so that a grid changes smoothly as its box moves. Each
 * is divided by its own length plus a share of the mean length: a faint outline then counts nearly
 * as much as a strong one, and a blank cell stays blank. */
#include "detection/grids.h"

#include <math.h>

enum { NODES = PS_GRID_SIDE + 2, CELLS = PS_GRID_SIDE * PS_GRID_SIDE, BINS = PS_ORIENTATIONS };
static const float MEAN_SHARE = 0.3f;
static const float FAINTEST = 0.02f; /* above the table's rounding, below one edge pixel */

/* NaN becomes 0. */
static float clamp(float value, float most)
{
    return value > 0 ? (value < most ? value : most) : 0;
}

/* The node before `position` among `count`, and how far it is to the next. */
static int64_t node_before(float position, int64_t count, float *share)
{
    float steps = clamp(position / PS_TABLE_STEP, (float)(count - 1));
    int64_t node = (int64_t)steps < count - 2 ? (int64_t)steps : count - 2;
    *share = steps - (float)node;
    return node;
}

void ps_sum_orientations(const ps_oriented_pixel *pixels, int64_t count, int64_t rows,
                         int64_t columns, float *table)
{
    for (int64_t i = 0; i < count; i++) {
        float unused, bin = clamp(pixels[i].angle, 1) * BINS, share = bin - (float)(int)bin;
        int64_t row = node_before(pixels[i].y, rows, &unused) + 1;
        int64_t column = node_before(pixels[i].x, columns, &unused) + 1;
        float *node = table + (row * columns + column) * BINS;
        node[(int)bin % BINS] += pixels[i].weight * (1 - share);
        node[((int)bin + 1) % BINS] += pixels[i].weight * share;
    }
    for (int64_t row = 1; row < rows; row++) {
        float *restrict node = table + row * columns * BINS, along[BINS] = {0};
        const float *restrict above = node - columns * BINS;
        for (int64_t at = 0; at < columns * BINS; at += BINS)
            for (int k = 0; k < BINS; k++) {
                along[k] += node[at + k];
                node[at + k] = above[at + k] + along[k];
            }
    }
}

static void sample_table(const float *table, int64_t rows, int64_t columns, ps_box box,
                         float sums[restrict NODES][NODES][BINS])
{
    for (int i = 0; i < NODES; i++) {
        float down, y = box.y0 + (box.y1 - box.y0) * ((float)i / (NODES - 1));
        const float *row = table + node_before(y, rows, &down) * columns * BINS;
        for (int j = 0; j < NODES; j++) {
            float right, x = box.x0 + (box.x1 - box.x0) * ((float)j / (NODES - 1));
            const float *a = row + node_before(x, columns, &right) * BINS, *b = a + columns * BINS;
            for (int k = 0; k < BINS; k++) {
                float upper = a[k] + right * (a[k + BINS] - a[k]);
                float lower = b[k] + right * (b[k + BINS] - b[k]);
                sums[i][j][k] = upper + down * (lower - upper);
            }
        }
    }
}

void ps_describe_box(const float *table, int64_t rows, int64_t columns, ps_box box, float *grid)
{
    float sums[NODES][NODES][BINS], lengths[CELLS], gains[CELLS], total = 0, squares = 0;
    sample_table(table, rows, columns, box, sums);
    for (int cell = 0; cell < CELLS; cell++) {
        int i = cell / PS_GRID_SIDE, j = cell % PS_GRID_SIDE;
        float *bins = grid + cell * BINS, square = 0;
        for (int k = 0; k < BINS; k++)
            bins[k] = (sums[i + 2][j + 2][k] - sums[i + 2][j][k]) -
                      (sums[i][j + 2][k] - sums[i][j][k]);
        for (int k = 0; k < BINS; k++) square += bins[k] * bins[k];
        lengths[cell] = sqrtf(square);
        total += lengths[cell];
    }
    for (int cell = 0; cell < CELLS; cell++) {
        float divisor = lengths[cell] + MEAN_SHARE * total / CELLS;
        gains[cell] = lengths[cell] > FAINTEST ? 1 / divisor : 0;
        squares += (lengths[cell] * gains[cell]) * (lengths[cell] * gains[cell]);
    }
    float unit = squares > 0 ? 1 / sqrtf(squares) : 0;
    for (int cell = 0; cell < CELLS; cell++)
        for (int k = 0; k < BINS; k++) grid[cell * BINS + k] *= gains[cell] * unit;
}

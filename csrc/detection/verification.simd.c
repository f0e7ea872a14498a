/* Equation 4 for many boxes. The shape part of each distance does not depend on the box, so it is
 * computed once per image; a box then adds three squares per pair. One model fragment per lane. */
#include "detection/verification.h"

#include "base/simd.h"

enum {
    PANEL_VECTORS = PS_PANEL / PS_F32_LANES,
    ROWS_AT_ONCE = 8 / PANEL_VECTORS, /* eight sums in registers hide the latency of adding */
    ROWS_IN_CACHE = 32,
};

PS_INLINE void distances_to_panel(const float *rows, int row_count, const vf32 *panel,
                                  int64_t dimensions, float *distances, int64_t stride)
{
    vf32 sums[ROWS_AT_ONCE][PANEL_VECTORS] = {0};
    for (int64_t d = 0; d < dimensions; d++)
        for (int r = 0; r < row_count; r++)
            for (int v = 0; v < PANEL_VECTORS; v++)
                sums[r][v] += panel[d * PANEL_VECTORS + v] * rows[r * dimensions + d];
    for (int r = 0; r < row_count; r++)
        for (int v = 0; v < PANEL_VECTORS; v++)
            ((vf32 *)(distances + r * stride))[v] = 2 - 2 * sums[r][v];
}

void PS_TARGETED(ps_squared_distances)(const float *rows, int64_t row_count, const float *panels,
                                       int64_t panel_count, int64_t dimensions, float *distances)
{
    int64_t stride = panel_count * PS_PANEL;
    for (int64_t first = 0; first < row_count; first += ROWS_IN_CACHE) {
        int64_t stop = first + ROWS_IN_CACHE < row_count ? first + ROWS_IN_CACHE : row_count;
        for (int64_t p = 0; p < panel_count; p++) {
            const vf32 *panel = (const vf32 *)(panels + p * dimensions * PS_PANEL);
            float *column = distances + p * PS_PANEL;
            int64_t r = first;
            for (; r + ROWS_AT_ONCE <= stop; r += ROWS_AT_ONCE)
                distances_to_panel(rows + r * dimensions, ROWS_AT_ONCE, panel, dimensions,
                                   column + r * stride, stride);
            for (; r < stop; r++)
                distances_to_panel(rows + r * dimensions, 1, panel, dimensions,
                                   column + r * stride, stride);
        }
    }
}

void PS_TARGETED(ps_match_in_box)(const ps_comparison *comparison, ps_box box, float log_size,
                                  float *costs, int32_t *matches)
{
    const ps_comparison c = *comparison;
    int64_t vectors = c.model_count / PS_F32_LANES;
    const vf32 *xs = (const vf32 *)c.positions, *ys = xs + vectors, *sizes = ys + vectors;
    vf32 *best = (vf32 *)costs;
    vi32 *nearest = (vi32 *)matches;
    for (int64_t v = 0; v < vectors; v++) best[v] = vf32_all(c.unmatched), nearest[v] = ~(vi32){0};

    float width = box.x1 - box.x0, height = box.y1 - box.y0;
    ps_box reach = {box.x0 - c.margin * width, box.y0 - c.margin * height,
                    box.x1 + c.margin * width, box.y1 + c.margin * height};
    for (int32_t i = 0; i < c.image_count; i++) {
        ps_box extent = c.extents[i];
        if ((extent.x0 < reach.x0) | (extent.y0 < reach.y0) | (extent.x1 > reach.x1) |
            (extent.y1 > reach.y1))
            continue;
        const float *place = c.places + 3 * (int64_t)i;
        float x = c.position_weight * (place[0] - box.x0) / width;
        float y = c.position_weight * (place[1] - box.y0) / height;
        float size = c.size_weight * (place[2] - log_size), penalty = c.penalties[i];
        const vf32 *shape = (const vf32 *)(c.distances + i * c.model_count);
        for (int64_t v = 0; v < vectors; v++) {
            vf32 dx = xs[v] - x, dy = ys[v] - y, ds = sizes[v] - size;
            vf32 cost = (shape[v] + penalty + dx * dx) + (dy * dy + ds * ds);
            vi32 nearer = cost < best[v];
            best[v] = vf32_min(cost, best[v]);
            nearest[v] = (nearer & i) | (~nearer & nearest[v]);
        }
    }
}

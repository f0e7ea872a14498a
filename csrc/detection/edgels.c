/* The pixels of ridges: where exactly each lies, and which way it faces. */
#include <math.h>

#include "detection/edges.h"

/* The top of the parabola through three values, within half a pixel of the middle one. */
static float peak_offset(const float *value, int64_t step)
{
    float bend = 2 * value[0] - (value[-step] + value[step]);
    float offset = bend > 0 ? 0.5f * (value[step] - value[-step]) / bend : 0;
    return offset < -0.5f ? -0.5f : offset > 0.5f ? 0.5f : offset;
}

void ps_locate_edgels(ps_gradient gradient, const int64_t *pixels, int64_t count, ps_edgel *edgels)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t pixel = pixels[i], x = pixel % gradient.width, y = pixel / gradient.width;
        float cos2 = gradient.cos2[pixel];
        int inside_x = x > 0 && x + 1 < gradient.width, inside_y = y > 0 && y + 1 < gradient.height;
        edgels[i] = (ps_edgel){
            .x = (float)x + peak_offset(gradient.slope + pixel, inside_x & (cos2 > 0)),
            .y = (float)y + peak_offset(gradient.slope + pixel,
                                        (inside_y & (cos2 <= 0)) * gradient.width),
            .normal_x = sqrtf(0.5f * fabsf(1 + cos2)),
            .normal_y = copysignf(sqrtf(0.5f * fabsf(1 - cos2)), gradient.sin2[pixel]),
        };
    }
}

/* The dense steps between an image and its edge points. Planes are row-major floats. */
#ifndef PS_GRADIENT_H
#define PS_GRADIENT_H

#include "base/curves.h"
#include "base/target.h"

typedef struct {
    float *x, *y, *norm;
    int64_t width, height;
} ps_gradient;

PS_DECLARE_TARGETED(void, ps_blur,
                    (const float *plane, int64_t width, int64_t height, float *row, float *blurred));
PS_DECLARE_TARGETED(void, ps_strengthen_gradient, (const float *plane, ps_gradient gradient));

/* Sets peaks[x] to 1 where the norm in row y peaks across the edge and exceeds `least`, else 0. */
PS_DECLARE_TARGETED(void, ps_mark_peaks,
                    (ps_gradient gradient, int64_t y, float least, uint8_t *peaks));

/* Binomial blur with a standard deviation of 1 pixel. `row` is room for width + 4 floats. */
static inline void ps_blur(ps_target target, const float *plane, int64_t width, int64_t height,
                           float *row, float *blurred)
{
    PS_FOR_TARGET(ps_blur, target)(plane, width, height, row, blurred);
}

/* Where the plane's central differences are stronger than the gradient, they replace it. */
static inline void ps_strengthen_gradient(ps_target target, const float *plane, ps_gradient gradient)
{
    PS_FOR_TARGET(ps_strengthen_gradient, target)(plane, gradient);
}

#endif

/* The dense steps between an image and its edge points. Planes are row-major floats. */
#ifndef PS_GRADIENT_H
#define PS_GRADIENT_H

#include "base/curves.h"
#include "base/target.h"

typedef struct {
    float *x, *y, *norm;
    int64_t width, height;
} ps_gradient;

/* Writes brightness, red against green, and yellow against blue, from interleaved RGB pixels. */
PS_DECLARE_TARGETED(void, ps_split_colours,
                    (const float *rgb, int64_t count, const float *luma, float chroma_weight,
                     float *planes));

/* Binomial blur with a standard deviation of 1 pixel. `row` is room for width + 4 floats. */
PS_DECLARE_TARGETED(void, ps_blur,
                    (const float *plane, int64_t width, int64_t height, float *row,
                     float *blurred));

/* The mean of each 2 x 2 block. An odd last row or column is dropped. */
PS_DECLARE_TARGETED(void, ps_halve,
                    (const float *plane, int64_t width, int64_t height, float *halved));

/* At each pixel, the central differences of the steepest of the planes; 0 on the border. */
PS_DECLARE_TARGETED(void, ps_steepest_gradient,
                    (const float *const *planes, int count, ps_gradient gradient));

/* Sets peaks[x] to 1 where the norm in row y peaks across the edge and exceeds `least`, else 0. */
PS_DECLARE_TARGETED(void, ps_mark_peaks,
                    (ps_gradient gradient, int64_t y, float least, uint8_t *peaks));

#define ps_split_colours(...) PS_CALL(ps_split_colours, __VA_ARGS__)
#define ps_blur(...) PS_CALL(ps_blur, __VA_ARGS__)
#define ps_halve(...) PS_CALL(ps_halve, __VA_ARGS__)
#define ps_steepest_gradient(...) PS_CALL(ps_steepest_gradient, __VA_ARGS__)

#endif

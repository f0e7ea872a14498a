/* Separable resampling of pixels, with weights that the caller chooses. */
#ifndef PS_RESAMPLING_H
#define PS_RESAMPLING_H

#include <stdbool.h>
#include <stdint.h>

#include "base/target.h"

/* Each of `count` results on one axis is the weighted sum of `each` values, at the given places. */
typedef struct {
    const int64_t *places;
    const double *weights;
    int64_t count, each;
} ps_taps;

/* Bytes or doubles, row after row, with the 1 or 3 channels of a pixel together. */
typedef struct {
    const void *values;
    bool are_bytes;
    int64_t width, channels;
} ps_pixel_rows;

/* `row` is room for one row of the pixels, as doubles. */
PS_DECLARE_TARGETED(void, ps_resample_pixels,
                    (ps_pixel_rows pixels, ps_taps down, ps_taps across, double *row,
                     double *result));

#define ps_resample_pixels(...) PS_CALL(ps_resample_pixels, __VA_ARGS__)

#endif

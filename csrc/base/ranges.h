/* The range of the values that runs of pixels reach together, in a row or in a column. */
#ifndef PS_RANGES_H
#define PS_RANGES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/target.h"

enum { PS_RUN = 4 }; /* longer than a cluster of hot pixels, shorter than any shape */

/* Floats or doubles, row after row, with each pixel's channels together. */
typedef struct {
    const void *values;
    bool are_floats;
    int64_t height, width, channels;
} ps_real_pixels;

typedef struct {
    double low, high;
} ps_range;

/* The least of the runs' greatest values and the greatest of their least, so `low` may exceed
 * `high`. Without any run they are infinite. */
PS_DECLARE_TARGETED(ps_range, ps_range_of_runs, (ps_real_pixels pixels));

#define ps_range_of_runs(...) PS_CALL(ps_range_of_runs, __VA_ARGS__)

#endif

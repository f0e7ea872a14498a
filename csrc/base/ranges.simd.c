#include "base/ranges.h"

#include <math.h>

#include "base/simd.h"

typedef struct {
    vf64 low, high;
} lane_ranges;

/* The values from `at` on; or, if `alone`, that one in every lane. */
PS_INLINE vf64 load(ps_real_pixels pixels, int64_t at, bool alone)
{
    const float *floats = pixels.values;
    const double *doubles = pixels.values;
    if (alone) return vf64_all(pixels.are_floats ? floats[at] : doubles[at]);
    return pixels.are_floats ? vf64_from_floats(floats + at) : *(const vf64 *)(doubles + at);
}

PS_INLINE void add_runs(lane_ranges *ranges, ps_real_pixels pixels, int64_t at, int64_t step,
                        bool alone)
{
    vf64 least = load(pixels, at, alone), greatest = least;
    for (int i = 1; i < PS_RUN; i++) {
        vf64 next = load(pixels, at + i * step, alone);
        least = vf64_min(least, next), greatest = vf64_max(greatest, next);
    }
    ranges->low = vf64_min(ranges->low, greatest), ranges->high = vf64_max(ranges->high, least);
}

/* The runs that lie wholly between `start` and `stop`, and whose values are `step` apart. */
PS_INLINE void add_span(lane_ranges *ranges, ps_real_pixels pixels, int64_t start, int64_t stop,
                        int64_t step)
{
    stop -= (PS_RUN - 1) * step;
    for (; start + PS_F64_LANES <= stop; start += PS_F64_LANES)
        add_runs(ranges, pixels, start, step, false);
    for (; start < stop; start++) add_runs(ranges, pixels, start, step, true);
}

ps_range PS_TARGETED(ps_range_of_runs)(ps_real_pixels pixels)
{
    lane_ranges ranges = {vf64_all(INFINITY), vf64_all(-INFINITY)};
    int64_t row = pixels.width * pixels.channels;
    add_span(&ranges, pixels, 0, pixels.height * row, row);
    for (int64_t y = 0; y < pixels.height; y++)
        add_span(&ranges, pixels, y * row, (y + 1) * row, pixels.channels);
    return (ps_range){vf64_least(ranges.low), -vf64_least(-ranges.high)};
}

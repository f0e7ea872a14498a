/* Scalar helpers that C lacks. */
#ifndef PS_NUMBERS_H
#define PS_NUMBERS_H

#include <stdint.h>

#define PS_PI 3.14159265358979323846

/* fmin and fmax are calls; these are single instructions. */
static inline double ps_lesser(double a, double b) { return a < b ? a : b; }

static inline double ps_greater(double a, double b) { return a > b ? a : b; }

/* The nearest index from 0 to count - 1. */
static inline int64_t ps_clamp_index(int64_t index, int64_t count)
{
    return index < 0 ? 0 : index < count ? index : count - 1;
}

#endif

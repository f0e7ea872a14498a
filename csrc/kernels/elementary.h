/* Logarithms and angles of vectors, good to 1e-7 and the same on every target. */
#ifndef PS_ELEMENTARY_H
#define PS_ELEMENTARY_H

#include "base/numbers.h"
#include "base/simd.h"

PS_INLINE vf64 vf64_magnitude(vf64 a) { return (vf64)((vi64)a & INT64_MAX); }

/* t + sign t^3 / 3 + t^5 / 5 + sign t^7 / 7 ...: atanh for sign 1, atan for sign -1. */
PS_INLINE vf64 odd_series(vf64 t, double sign, int terms)
{
    vf64 square = sign * t * t, sum = vf64_all(1.0 / (2 * terms - 1));
    for (int term = terms - 1; term > 0; term--) sum = sum * square + 1.0 / (2 * term - 1);
    return sum * t;
}

/* For positive, normal values. With a = 2^e m, log a = e log 2 + 2 atanh((m - 1) / (m + 1)). */
PS_INLINE vf64 vf64_logarithm(vf64 a)
{
    typedef uint64_t bits PS_VECTOR;
    bits biased = (bits)(a * 1.4142135623730951) >> 52; /* puts m within a factor sqrt 2 of 1 */
    vf64 m = (vf64)((bits)a - ((biased - 1023) << 52));
    vf64 exponent = (vf64)(biased | (bits)vf64_all(0x1p52)) - (0x1p52 + 1023);
    return exponent * 0.6931471805599453 + 2 * odd_series((m - 1) / (m + 1), 1, 4);
}

/* The angle of a non-zero (x, y), from 0 to 2 pi. */
PS_INLINE vf64 vf64_angle(vf64 x, vf64 y)
{
    vf64 across = vf64_magnitude(x), up = vf64_magnitude(y);
    vf64 low = vf64_min(across, up), high = vf64_max(across, up);
    vi64 steep = (vi64)(low > high * 0.41421356237309503); /* past pi / 8, measure from pi / 4 */
    vf64 ratio = vf64_select(steep, low - high, low) / vf64_select(steep, low + high, high);
    vf64 angle = odd_series(ratio, -1, 7) + vf64_select(steep, vf64_all(PS_PI / 4), vf64_all(0));
    angle = vf64_select((vi64)(up > across), PS_PI / 2 - angle, angle);
    angle = vf64_select((vi64)(x < 0), PS_PI - angle, angle);
    return vf64_select((vi64)(y < 0), 2 * PS_PI - angle, angle);
}

#endif

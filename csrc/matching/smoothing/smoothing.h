/* The affine scale space of polygonal curves, as a series of erosions. */
#ifndef PS_SMOOTHING_H
#define PS_SMOOTHING_H

#include "base/curves.h"

/* Appends each curve, smoothed until a circle of radius `scale` would just vanish. Nearly all of
 * the result is within `tolerance` * `scale` of the exact one; `tolerance` is from 0.001 to 1.
 * Curves shorter than `shortest` are left out. */
ps_status ps_affine_smooth(ps_curves curves, double scale, double tolerance, double shortest,
                           ps_cancelled cancelled, ps_curve_list *smoothed);

#endif

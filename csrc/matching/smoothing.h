/* The affine scale space of polygonal curves. */
#ifndef PS_SMOOTHING_H
#define PS_SMOOTHING_H

#include "base/curves.h"

/* Appends each curve, smoothed until a circle of radius `scale` would vanish. */
ps_status ps_affine_smooth(ps_curves curves, double scale, double tolerance, ps_cancelled cancelled,
                           ps_curve_list *smoothed);

#endif

/* Curves are smoothed in units of the scale, from time 0 to time 1. In a time t, a circle's
 * radius^(4/3) falls by t, and an erosion by the area sqrt(1.5) t^1.5 takes that time.
 *
 * Before each erosion the curve is thinned. A polygon inscribed with slivers of equal area lies
 * inside the curve just as a slight erosion does, so thinning is measured in time too, and the
 * erosion that follows is that much shorter. This is what allows coarse polygons.
 *
 * The constants were fitted on circles and on level lines of photos, for speed at a given error. */
#include "matching/smoothing/smoothing.h"

#include <float.h>

#include "base/pacer.h"
#include "matching/smoothing/erosion.h"
#include "matching/smoothing/thinning.h"

/* The error of 99% of the points, times the number of erosions. */
static const double ERROR_OF_ONE_STEP = 0.4;
/* The first step is this much shorter than the mean, and the last longer: detail goes early. */
static const double STEP_RAMP = 0.35;
/* The time of a sliver, as a share of the mean step: per unit of tolerance, and at most. */
static const double SLIVER_PER_TOLERANCE = 4, LONGEST_SLIVER = 0.5;
/* Thinning takes 2/3 of its sliver's time if all edges are as long as allowed. Most of an oval's
 * nearly are; other curves have many short ones. */
static const double OVAL_THINNING_SHARE = 0.5, THINNING_SHARE = 0.42;
/* The result's slivers take this share of the usual time, since nothing smooths its corners. */
static const double FINAL_SLIVER = 0.3;
/* The errors of an oval, a closed convex curve, count against its final radius^(4/3). Below the
 * first of these sizes its slivers shrink in proportion, down to the second. */
static const double LARGE_OVAL = 24, SMALLEST_OVAL = 0.1;
/* Dents are dropped up to about the area that the step erodes. */
static const double DENT_SHARE = 0.85;
/* Below this share of a curve's size, a scale's areas are lost in rounding. */
static const double NEGLIGIBLE_SCALE = 0x1p-40;

typedef struct {
    double scale;
    int steps;
    double longest_sliver; /* a time */
    ps_pacer pacer;
    /* The curve in hand. */
    ps_point_list curve, thinned;
    bool closed;
    double rounding;
    double sliver; /* the time of the last thinning's slivers */
} smoother;

static double area_of(double time) { return time * sqrt(1.5 * time); }

static double time_after(int step, int steps)
{
    double share = (double)step / steps;
    return share * (1 - STEP_RAMP + STEP_RAMP * share);
}

/* The time in which an ellipse of the same area as this closed curve vanishes. */
static double lifetime(const ps_point_list *curve)
{
    const ps_point *p = curve->items;
    double doubled_area = 0;
    for (size_t i = 2; i < curve->count; i++) doubled_area += ps_turn(p[0], p[i - 1], p[i]);
    double radius_squared = doubled_area / (2 * PS_PI);
    return cbrt(radius_squared * radius_squared);
}

/* area_of is the limit for brief erosions; this factor makes it exact for an ellipse with `life`
 * left. A unit circle must lose the depth h = 1 - (1 - time / life)^(3/4), and a segment of that
 * depth has the area 4/3 sqrt(2) h^1.5 (1 - 3 h / 20 - 3 h^2 / 224 - ...), or pi / 2 at h = 1. */
static double ellipse_correction(double time, double life)
{
    double share = time < life ? time / life : 1, root = sqrt(sqrt(1 - share));
    double depth_per_share = (1 + root + root * root) / ((1 + root) * (1 + root * root));
    double h = share * depth_per_share, ratio = depth_per_share / 0.75;
    return ratio * sqrt(ratio) * (1 - h * (3.0 / 20 + h * (3.0 / 224 + h * 0.0035)));
}

static ps_status thin(smoother *self, double sliver, double dent)
{
    self->sliver = sliver;
    PS_TRY(ps_thin(&self->curve, self->closed, area_of(sliver), self->rounding, &self->thinned));
    PS_TRY(ps_advance(&self->pacer, (int64_t)self->curve.count));
    ps_drop_dents(&self->thinned, self->closed, area_of(dent));
    return ps_advance(&self->pacer, (int64_t)self->thinned.count);
}

static bool is_convex(const ps_point_list *curve)
{
    return curve->count < 3 || ps_first_inflection(curve->items, curve->count) == curve->count;
}

/* Thins an oval again, more finely if it is small, but never so finely that its noise shows. */
static ps_status refine_oval(smoother *self, double final_size, double dent)
{
    if (final_size >= LARGE_OVAL) return PS_OK;
    double longest = self->longest_sliver;
    PS_TRY(thin(self, longest * fmax(final_size, SMALLEST_OVAL) / LARGE_OVAL, dent));
    while (self->sliver < longest && !is_convex(&self->thinned))
        PS_TRY(thin(self, fmin(3 * self->sliver, longest), dent));
    return PS_OK;
}

/* Thins and erodes `curve` from one time to the next. */
static ps_status take_step(smoother *self, double start, double end, bool last)
{
    double time = end - start, correction = 1, thinning_share = THINNING_SHARE;
    PS_TRY(thin(self, self->longest_sliver, DENT_SHARE * time));
    if (self->closed && is_convex(&self->thinned)) {
        double life = lifetime(&self->curve);
        PS_TRY(refine_oval(self, fabs(life - (1 - start)), DENT_SHARE * time));
        correction = ellipse_correction(time, life);
        thinning_share = OVAL_THINNING_SHARE;
    }
    if (self->thinned.count < 3) {
        ps_point_list flat = self->thinned;
        self->thinned = self->curve, self->curve = flat;
        return PS_OK;
    }
    double next_sliver = self->sliver * (last ? FINAL_SLIVER : 1);
    time -= thinning_share * (self->sliver + (last ? next_sliver : 0));
    ps_erosion erosion = {correction * area_of(time), sqrt(next_sliver / time), &self->pacer};
    return ps_erode(&self->thinned, self->closed, erosion, &self->curve);
}

/* Takes `curve` from time 0 to time 1, and leaves the result in `thinned`. */
static ps_status evolve(smoother *self)
{
    for (int step = 1; step <= self->steps && self->curve.count >= 3; step++) {
        PS_TRY(ps_advance(&self->pacer, (int64_t)self->curve.count));
        PS_TRY(take_step(self, time_after(step - 1, self->steps), time_after(step, self->steps),
                         step == self->steps));
    }
    return thin(self, FINAL_SLIVER * self->sliver, FINAL_SLIVER * self->sliver);
}

/* Appends one smoothed curve. Measured from its box's centre, no coordinate can overflow. */
static ps_status smooth(smoother *self, const ps_point *points, size_t count, bool closed,
                        ps_point_list *smoothed)
{
    if (count < 3) return closed ? PS_OK : ps_append_points(smoothed, points, count);
    ps_bounds around = ps_bounds_of(points, count);
    ps_point centre = {around.low.x / 2 + around.high.x / 2, around.low.y / 2 + around.high.y / 2};
    double scale = self->scale, size = fmax(around.high.x - centre.x, around.high.y - centre.y);
    if (scale <= NEGLIGIBLE_SCALE * size) return ps_append_points(smoothed, points, count);

    self->curve.count = 0;
    PS_TRY(PS_RESERVE(self->curve, count));
    ps_point *p = self->curve.items;
    for (size_t i = 0; i < count; i++)
        p[i] = (ps_point){(points[i].x - centre.x) / scale, (points[i].y - centre.y) / scale};
    self->curve.count = count;
    self->closed = closed;
    self->rounding = fmax(size, fmax(fabs(centre.x), fabs(centre.y))) / scale * (4 * DBL_EPSILON);
    PS_TRY(evolve(self));

    size_t kept = self->thinned.count;
    if (closed && kept < 3) return PS_OK;
    PS_TRY(ps_append_points(smoothed, self->thinned.items, kept));
    p = smoothed->items + smoothed->count - kept;
    for (size_t i = 0; i < kept; i++) {
        ps_point placed = {centre.x + scale * p[i].x, centre.y + scale * p[i].y};
        p[i] = ps_higher(around.low, ps_lower(around.high, placed));
    }
    if (!closed) p[0] = points[0], p[kept - 1] = points[count - 1];
    return PS_OK;
}

ps_status ps_affine_smooth(ps_curves curves, double scale, double tolerance, double shortest,
                           ps_cancelled cancelled, ps_curve_list *smoothed)
{
    smoother self = {.scale = scale, .pacer = {cancelled, 0}};
    self.steps = (int)ceil(ERROR_OF_ONE_STEP / tolerance);
    self.longest_sliver = fmin(SLIVER_PER_TOLERANCE * tolerance, LONGEST_SLIVER) / self.steps;
    ps_status status = PS_OK;
    for (int64_t i = 0; i < curves.count && status == PS_OK; i++) {
        if (shortest > 0 && ps_curve_length(curves, i) < shortest) continue;
        size_t count = (size_t)(curves.offsets[i + 1] - curves.offsets[i]);
        status = smooth(&self, curves.points + curves.offsets[i], count, curves.closed[i],
                        &smoothed->points);
        if (status == PS_OK) status = ps_end_curve(smoothed, curves.closed[i]);
    }
    free(self.curve.items);
    free(self.thinned.items);
    return status;
}

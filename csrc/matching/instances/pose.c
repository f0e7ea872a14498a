/* Projects landmarks, with their normals, into the scene. */
#include "matching/instances/pose.h"

static const double MOST_TILT = 8;   /* a plane seen at 83 degrees */
static const float LEAST_W = 0.25f; /* nearer to the horizon, a point is not placed */
static const double MOST_PERSPECTIVE = 2; /* of h6 and h7: the horizon at half the radius */
enum { CELLS_AT_ONCE = 128 };

ps_point ps_project(const ps_pose *pose, ps_point point)
{
    const double *h = pose->h;
    double u = (point.x - pose->centre.x) / pose->radius;
    double v = (point.y - pose->centre.y) / pose->radius;
    double w = 1 + h[6] * u + h[7] * v;
    return (ps_point){(h[0] * u + h[1] * v + h[2]) / w, (h[3] * u + h[4] * v + h[5]) / w};
}

/* The squared entries of a 2 x 2 matrix, over its determinant, sum to tilt + 1 / tilt. */
bool ps_tilts_less(const ps_pose *pose, double tilt)
{
    ps_point top = ps_derivative(pose, 0), bottom = ps_derivative(pose, 1);
    double squares = ps_dot(top, top) + ps_dot(bottom, bottom);
    return squares < (tilt + 1 / tilt) * fabs(ps_determinant(pose));
}

bool ps_is_plausible(const ps_pose *pose)
{
    return ps_tilts_less(pose, MOST_TILT) && fabs(pose->h[6]) + fabs(pose->h[7]) < MOST_PERSPECTIVE;
}

ps_view ps_view_at(const ps_pair *pair, const ps_pose *pose, int octave)
{
    int query = 0, scene = 0;
    double ratio = ps_zoom(pose) * pair->query[0].pixel / pair->scene[0].pixel;
    for (; ratio * ratio > 2 && scene + 1 < pair->scene_levels; ratio /= 2) scene++;
    for (; ratio * ratio < 0.5 && query + 1 < pair->query_levels; ratio *= 2) query++;
    for (; octave > 0 && query + 1 < pair->query_levels && scene + 1 < pair->scene_levels; octave--)
        query++, scene++;
    return (ps_view){&pair->query[query], &pair->scene[scene]};
}

/* The pose from the unit disc to the pixels of the scene's level, in floats for speed. */
typedef struct {
    float h[PS_PARAMETERS], centre_x, centre_y, inverse_radius, stretch, handedness;
} placement;

static placement placement_in(ps_view view, const ps_pose *pose)
{
    const double *h = pose->h, scale = 1 / view.scene->pixel, shift = (scale - 1) / 2;
    return (placement){
        {(float)(h[0] * scale + shift * h[6]), (float)(h[1] * scale + shift * h[7]),
         (float)(h[2] * scale + shift),
         (float)(h[3] * scale + shift * h[6]), (float)(h[4] * scale + shift * h[7]),
         (float)(h[5] * scale + shift),
         (float)h[6], (float)h[7]},
        (float)pose->centre.x, (float)pose->centre.y, (float)(1 / pose->radius),
        (float)(view.query->pixel / pose->radius), ps_determinant(pose) > 0 ? 1 : -1};
}

/* Fills in the position, and says whether the scene shows it. */
static inline bool locate(const placement *p, const ps_edges *scene, const ps_landmark *point,
                          ps_placed *out)
{
    const float *h = p->h;
    out->u = (point->x - p->centre_x) * p->inverse_radius;
    out->v = (point->y - p->centre_y) * p->inverse_radius;
    float w = 1 + h[6] * out->u + h[7] * out->v;
    out->inverse_w = 1 / w;
    out->x = (h[0] * out->u + h[1] * out->v + h[2]) * out->inverse_w;
    out->y = (h[3] * out->u + h[4] * out->v + h[5]) * out->inverse_w;
    out->normal_x = point->normal_x, out->normal_y = point->normal_y;
    out->straight = point->straight;
    return w > LEAST_W && ps_within(scene, out->x, out->y, 2);
}

/* Normals transform by the cofactors of the pose's Jacobian [a b; c d]. */
static void orient(const placement *p, ps_placed *point)
{
    const float *h = p->h, scale = point->inverse_w * p->stretch;
    float a = (h[0] - point->x * h[6]) * scale, b = (h[1] - point->x * h[7]) * scale;
    float c = (h[3] - point->y * h[6]) * scale, d = (h[4] - point->y * h[7]) * scale;
    float x = d * point->normal_x - c * point->normal_y;
    float y = a * point->normal_y - b * point->normal_x;
    point->along = sqrtf(x * x + y * y);
    float inverse = p->handedness / point->along;
    point->normal_x = x * inverse, point->normal_y = y * inverse;
    point->across = (a * d - b * c) * inverse;
}

static int64_t cell_within(double coordinate, double cell, int64_t count)
{
    double index = (coordinate + 0.5) / cell;
    return index > 0 ? index < (double)count ? (int64_t)index : count - 1 : 0;
}

/* Most cells are empty around an outline, so the others are listed first, without a branch. */
static void place_cells(ps_view view, const placement *p, float reach, const int32_t *cells,
                        int64_t count, ps_sample *sample)
{
    int32_t indices[CELLS_AT_ONCE];
    int found = 0;
    for (int64_t i = 0; i < count; i++) indices[found] = cells[i], found += cells[i] >= 0;
    for (int i = 0; i < found; i++) {
        ps_placed *point = &sample->points.items[sample->points.count];
        bool shown = locate(p, view.scene, &view.query->points[indices[i]], point);
        bool near = point->u * point->u + point->v * point->v <= reach * reach;
        sample->points.count += shown & near;
    }
}

static ps_status place_grid(ps_view view, const placement *p, float reach, int grid,
                            ps_sample *sample)
{
    const ps_landmarks *query = view.query;
    const int32_t *cells = query->cells + ps_grid_start(query->width, query->height, grid);
    const int64_t columns = ps_cells_across(query->width, grid);
    const int64_t rows = ps_cells_across(query->height, grid);
    const double cell = (PS_CELL << grid) * query->pixel, radius = reach / p->inverse_radius;
    const int64_t left = cell_within(p->centre_x - radius, cell, columns);
    const int64_t end = cell_within(p->centre_x + radius, cell, columns) + 1;
    const int64_t bottom = cell_within(p->centre_y + radius, cell, rows);
    sample->points.count = 0;
    sample->spacing = PS_CELL << grid;
    for (int64_t row = cell_within(p->centre_y - radius, cell, rows); row <= bottom; row++) {
        PS_TRY(PS_RESERVE(sample->points, end - left));
        for (int64_t first = left; first < end; first += CELLS_AT_ONCE)
            place_cells(view, p, reach, cells + row * columns + first,
                        end - first < CELLS_AT_ONCE ? end - first : CELLS_AT_ONCE, sample);
    }
    return PS_OK;
}

ps_status ps_place(ps_view view, const ps_pose *pose, double radius, size_t wanted,
                   ps_sample *sample)
{
    const placement p = placement_in(view, pose);
    const double area = fmin(4 * radius * radius / (view.query->pixel * view.query->pixel),
                             (double)view.query->width * (double)view.query->height);
    int grid = PS_GRIDS - 1;
    while (grid > 0 && area < (double)wanted * (PS_CELL << grid) * (PS_CELL << grid)) grid--;
    do PS_TRY(place_grid(view, &p, (float)(radius / pose->radius), grid, sample));
    while (sample->points.count < wanted && grid-- > 0);

    size_t kept = 0;
    for (size_t i = 0; i < sample->points.count; i++) {
        ps_placed point = sample->points.items[i];
        orient(&p, &point);
        sample->points.items[kept] = point;
        kept += point.across > 0 && point.across < INFINITY;
    }
    sample->points.count = kept;
    return PS_OK;
}

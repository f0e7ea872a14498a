/* From a piece of curve and a frame to a code. */
#include "matching/coding/codes.h"

/* Codes lie on a grid that 16-bit integers hold without loss, which halves a stored index. */
static const double GRID = PS_GRID, LARGEST_COORDINATE = (double)INT16_MAX / PS_GRID;
static const double LARGEST_FRAME_ENTRY = 1e30; /* fits a float */

ps_status ps_cut_piece(ps_polyline path, double from, double to, ps_point_list *piece)
{
    int64_t first = ps_vertex_before(from) + 1, last = ps_vertex_before(to);
    piece->count = 0;
    PS_TRY(PS_RESERVE(*piece, last - first + 3));
    piece->items[piece->count++] = ps_point_at(path, from);
    for (int64_t i = first; i <= last; i++) piece->items[piece->count++] = ps_vertex(path, i);
    piece->items[piece->count++] = ps_point_at(path, to);
    return PS_OK;
}

/* Moves the piece into the frame's coordinates, and returns its length there. */
static double move_into_frame(ps_point_list *piece, ps_frame frame)
{
    ps_point *points = piece->items;
    double length = 0;
    for (size_t i = 0; i < piece->count; i++) points[i] = ps_point_in_frame(frame, points[i]);
    for (size_t i = 1; i < piece->count; i++) length += ps_norm(ps_minus(points[i], points[i - 1]));
    return length;
}

/* Which edge a sample falls on cannot be predicted, so it is counted and not branched on. */
void ps_sample_piece(ps_point_list *piece, ps_frame frame, ps_point *samples)
{
    const double spacing = move_into_frame(piece, frame) / (PS_CODE_POINTS - 1), rate = 1 / spacing;
    const ps_point *points = piece->items;
    struct {
        size_t end;           /* of the last edge that starts before this sample; 0 if none does */
        double start, length; /* of that edge */
    } edges[PS_CODE_POINTS] = {{0}};
    double walked = 0;
    for (size_t i = 1; i < piece->count; i++) {
        double length = ps_norm(ps_minus(points[i], points[i - 1])), passed = walked * rate;
        int next = passed < PS_CODE_POINTS - 1 ? (int)passed + 1 : PS_CODE_POINTS - 1;
        edges[next].end = i, edges[next].start = walked, edges[next].length = length;
        walked += length;
    }
    for (int k = 1, on = 1; k < PS_CODE_POINTS - 1; k++) {
        on = edges[k].end ? k : on;
        const ps_point *end = points + (edges[on].end ? edges[on].end : 1);
        samples[k] = ps_between(end[-1], *end, (k * spacing - edges[on].start) / edges[on].length);
    }
    samples[0] = points[0], samples[PS_CODE_POINTS - 1] = points[piece->count - 1];
}

static bool fits_grid(ps_point point)
{
    return (fabs(point.x) < LARGEST_COORDINATE) & (fabs(point.y) < LARGEST_COORDINATE);
}

static float on_grid(double value)
{
    const double shift = 32768.5; /* makes truncation round to nearest */
    return (float)(((int32_t)(value * GRID + shift) - 32768) / GRID);
}

ps_status ps_append_code(ps_code_list *codes, const ps_point *samples, ps_frame frame)
{
    bool sound = ps_norm(frame.origin) + ps_norm(frame.x_axis) + ps_norm(frame.y_axis) <
                 LARGEST_FRAME_ENTRY;
    for (int i = 0; i < PS_CODE_POINTS; i++) sound &= fits_grid(samples[i]);
    if (!sound) return PS_OK;

    PS_TRY(PS_RESERVE(*codes, 1));
    ps_code *code = &codes->items[codes->count++];
    for (int i = 0; i < PS_CODE_POINTS; i++) {
        code->points[i][0] = on_grid(samples[i].x);
        code->points[i][1] = on_grid(samples[i].y);
    }
    const ps_point columns[3] = {frame.x_axis, frame.y_axis, frame.origin};
    for (int i = 0; i < 3; i++) {
        code->frame[0][i] = (float)columns[i].x;
        code->frame[1][i] = (float)columns[i].y;
    }
    return PS_OK;
}

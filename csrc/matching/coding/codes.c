/* From a piece of curve and a frame to a code. */
#include "matching/coding/codes.h"

/* Codes lie on a grid that 16-bit integers hold without loss, which halves a stored index. */
static const double GRID = 4096, LARGEST_COORDINATE = 32767 / 4096.0;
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

static double length_in_frame(const ps_point_list *piece, ps_frame frame)
{
    double length = 0;
    for (size_t i = 1; i < piece->count; i++) {
        ps_point edge = ps_minus(piece->items[i], piece->items[i - 1]);
        length += ps_norm(ps_vector_in_frame(frame, edge));
    }
    return length;
}

void ps_sample_piece(const ps_point_list *piece, ps_frame frame, ps_point *samples)
{
    double spacing = length_in_frame(piece, frame) / (PS_CODE_POINTS - 1), walked = 0;
    ps_point from = ps_point_in_frame(frame, piece->items[0]);
    int taken = 0;
    for (size_t i = 1; i < piece->count; i++) {
        ps_point to = ps_point_in_frame(frame, piece->items[i]);
        double length = ps_norm(ps_minus(to, from));
        for (; taken < PS_CODE_POINTS && taken * spacing < walked + length; taken++)
            samples[taken] = ps_between(from, to, (taken * spacing - walked) / length);
        walked += length;
        from = to;
    }
    while (taken < PS_CODE_POINTS) samples[taken++] = from;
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

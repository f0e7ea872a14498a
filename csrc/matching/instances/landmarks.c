/* Picks landmarks among the edge points, and measures how straight the edge is at each. */
#include "matching/instances/landmarks.h"

static const float STRAY = 1; /* pixels that a straight edge may stray from its line */
static const float STRAIGHT_COSINE = 0.9f; /* 26 degrees: above the noise of one normal */
static const float FIRST_STEP = 3, STEP_GROWTH = 1.5f; /* a long edge costs few probes */

/* Follows the edge to one side in growing steps, aiming through the last point found. */
static float straight_run(const ps_edges *edges, ps_landmark at, float side)
{
    float normal_x = at.normal_x, normal_y = at.normal_y, reached = FIRST_STEP / 2;
    for (float step = FIRST_STEP;; step *= STEP_GROWTH) {
        float x = at.x - side * step * normal_y, y = at.y + side * step * normal_x;
        ps_contact contact;
        if (!ps_within(edges, x, y, 0) ||
            !ps_probe(edges, x, y, normal_x, normal_y, STRAY, STRAIGHT_COSINE, &contact, 1))
            return reached;
        float turn = side * contact.distance / step, scale = 1 / sqrtf(1 + turn * turn);
        float turned_x = (normal_x + turn * normal_y) * scale;
        normal_y = (normal_y - turn * normal_x) * scale;
        normal_x = turned_x;
        reached = step;
    }
}

static ps_landmark landmark_at(const ps_edges *edges, int64_t tile, int bit)
{
    ps_edge_point edge = ps_edge_point_at(edges, tile, bit);
    int64_t across = ps_tiles_across(edges->width);
    float length = sqrtf((float)(edge.normal_x * edge.normal_x + edge.normal_y * edge.normal_y));
    ps_landmark point = {.normal_x = edge.normal_x / length, .normal_y = edge.normal_y / length,
                         .strength = edge.strength};
    point.x = (float)(tile % across * 8 + (bit & 7)) + point.normal_x * edge.offset / PS_EDGE_UNIT;
    point.y = (float)(tile / across * 8 + (bit >> 3)) + point.normal_y * edge.offset / PS_EDGE_UNIT;
    point.straight = straight_run(edges, point, -1) + straight_run(edges, point, 1);
    point.x = (float)((point.x + 0.5) * edges->pixel - 0.5);
    point.y = (float)((point.y + 0.5) * edges->pixel - 0.5);
    return point;
}

/* The bit of the strongest salient point in a cell, or -1. */
static int strongest_in_cell(const ps_edges *edges, int salient, int64_t tile, int64_t column,
                             int64_t row)
{
    uint64_t cell = UINT64_C(0x0F0F0F0F) << (4 * (column & 1) + 32 * (row & 1));
    int best = -1, strongest = salient - 1;
    for (uint64_t bits = edges->tiles[tile] & cell; bits; bits &= bits - 1) {
        int bit = __builtin_ctzll(bits), strength = ps_edge_point_at(edges, tile, bit).strength;
        if (strength > strongest) strongest = strength, best = bit;
    }
    return best;
}

static void fill_coarser_grid(const ps_edges *edges, const ps_landmark *points, int32_t *cells,
                              int grid)
{
    const int32_t *fine = cells + ps_grid_start(edges->width, edges->height, grid - 1);
    int32_t *coarse = cells + ps_grid_start(edges->width, edges->height, grid);
    int64_t columns = ps_cells_across(edges->width, grid - 1);
    int64_t across = ps_cells_across(edges->width, grid);
    for (int64_t row = 0; row < ps_cells_across(edges->height, grid - 1); row++)
        for (int64_t column = 0; column < columns; column++) {
            int32_t child = fine[row * columns + column];
            int32_t *parent = &coarse[row / 2 * across + column / 2];
            if (child >= 0 && (*parent < 0 || points[child].strength > points[*parent].strength))
                *parent = child;
        }
}

ps_status ps_find_landmarks(const ps_edges *edges, int salient, int32_t *cells,
                            ps_landmark_list *landmarks)
{
    int64_t columns = ps_cells_across(edges->width, 0);
    int64_t cell_count = ps_grid_start(edges->width, edges->height, PS_GRIDS);
    memset(cells, -1, (size_t)cell_count * sizeof *cells);
    for (int64_t row = 0; row < ps_cells_across(edges->height, 0); row++)
        for (int64_t column = 0; column < columns; column++) {
            int64_t tile = row / 2 * ps_tiles_across(edges->width) + column / 2;
            int bit = strongest_in_cell(edges, salient, tile, column, row);
            if (bit < 0) continue;
            cells[row * columns + column] = (int32_t)landmarks->count;
            PS_TRY(PS_APPEND(*landmarks, landmark_at(edges, tile, bit)));
        }
    for (int grid = 1; grid < PS_GRIDS; grid++)
        fill_coarser_grid(edges, landmarks->items, cells, grid);
    return PS_OK;
}

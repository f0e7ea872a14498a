/* From a gradient to packed edge points, and from curves to a gradient. */
#include "base/pacer.h"
#include "base/polyline.h"
#include "matching/instances/edge_points.h"

enum { STROKE_STEPS = 25 }; /* the pixels around a short stroke */

static int8_t in_units(float value) { return (int8_t)((int)(value * PS_EDGE_UNIT + 128.5f) - 128); }

static ps_edge_point locate(ps_gradient g, int64_t at, float least)
{
    float norm = g.norm[at], normal_x = g.x[at] / norm, normal_y = g.y[at] / norm;
    bool sideways = fabsf(g.x[at]) >= fabsf(g.y[at]);
    int64_t step = sideways ? 1 : g.width;
    float rise = norm - g.norm[at - step], fall = norm - g.norm[at + step];
    float shift = (rise - fall) / (2 * (rise + fall));
    float strength = PS_STRENGTH_UNIT * sqrtf(norm / least);
    return (ps_edge_point){in_units(normal_x), in_units(normal_y),
                           in_units(shift * (sideways ? normal_x : normal_y)),
                           (uint8_t)(strength < 255 ? strength : 255)};
}

/* Gathers eight bytes of 0 or 1 into the eight bits of one. */
static uint64_t as_bits(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word * UINT64_C(0x0102040810204080) >> 56;
}

ps_status ps_find_edge_points(ps_target target, ps_gradient g, float least, uint64_t *tiles,
                              uint32_t *ranks, ps_edge_point_list *points)
{
    const int64_t across = ps_tiles_across(g.width), count = across * ps_tiles_across(g.height);
    uint8_t *peaks = calloc((size_t)across, 8);
    if (!peaks) return PS_NO_MEMORY;
    memset(tiles, 0, (size_t)count * sizeof *tiles);
    for (int64_t y = 2; y < g.height - 2; y++) {
        PS_FOR_TARGET(ps_mark_peaks, target)(g, y, least, peaks);
        for (int64_t column = 0; column < across; column++)
            tiles[y / 8 * across + column] |= as_bits(peaks + 8 * column) << 8 * (y % 8);
    }
    free(peaks);

    for (int64_t tile = 0; tile < count; tile++) {
        int64_t corner = 8 * (tile / across * g.width + tile % across);
        ranks[tile] = (uint32_t)points->count;
        PS_TRY(PS_RESERVE(*points, 64));
        for (uint64_t bits = tiles[tile]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            int64_t at = corner + (bit >> 3) * g.width + (bit & 7);
            points->items[points->count++] = locate(g, at, least);
        }
    }
    return PS_OK;
}

bool ps_edges_are_sound(const ps_edges *edges, int64_t point_count)
{
    const uint64_t *tile = edges->tiles;
    int64_t before = 0;
    for (int64_t rows = edges->height; rows > 0; rows -= 8)
        for (int64_t columns = edges->width; columns > 0; columns -= 8, tile++) {
            uint64_t beyond = rows < 8 ? UINT64_MAX << 8 * rows : 0;
            if (columns < 8) beyond |= UINT64_C(0x0101010101010101) * (uint8_t)(0xFF << columns);
            if (*tile & beyond || edges->ranks[tile - edges->tiles] != before) return false;
            before += __builtin_popcountll(*tile);
        }
    bool sound = before == point_count;
    for (int64_t i = 0; i < point_count; i++)
        sound &= (edges->points[i].normal_x | edges->points[i].normal_y) != 0;
    return sound;
}

static int64_t pixel_within(double coordinate, int64_t size)
{
    return coordinate > 0 ? coordinate < (double)size ? (int64_t)coordinate : size : 0;
}

static void draw_ridge(ps_point from, ps_point to, ps_gradient g)
{
    ps_point edge = ps_minus(to, from);
    double length = ps_norm(edge);
    if (!(length > 0)) return;
    int64_t left = pixel_within(fmin(from.x, to.x) - PS_RIDGE_REACH, g.width);
    int64_t top = pixel_within(fmin(from.y, to.y) - PS_RIDGE_REACH, g.height);
    int64_t right = pixel_within(fmax(from.x, to.x) + PS_RIDGE_REACH + 1, g.width);
    int64_t bottom = pixel_within(fmax(from.y, to.y) + PS_RIDGE_REACH + 1, g.height);
    for (int64_t y = top; y < bottom; y++)
        for (int64_t x = left; x < right; x++) {
            ps_point pixel = {(double)x, (double)y};
            double share = ps_dot(ps_minus(pixel, from), edge) / length / length;
            share = share > 0 ? share < 1 ? share : 1 : 0;
            ps_point away = ps_minus(pixel, ps_between(from, to, share));
            float height = ps_ridge_height(ps_dot(away, away));
            int64_t at = y * g.width + x;
            if (height <= g.norm[at]) continue;
            g.norm[at] = height;
            g.x[at] = (float)(-edge.y / length) * height;
            g.y[at] = (float)(edge.x / length) * height;
        }
}

ps_status ps_draw_ridges(const ps_curves *curves, ps_gradient gradient, ps_cancelled cancelled)
{
    ps_pacer pacer = {cancelled, 0};
    for (int64_t curve = 0; curve < curves->count; curve++) {
        ps_polyline path = ps_polyline_of(curves, curve);
        for (int64_t i = 0; i < ps_edge_count(path); i++) {
            PS_TRY(ps_advance(&pacer, STROKE_STEPS));
            draw_ridge(ps_vertex(path, i), ps_vertex(path, i + 1), gradient);
        }
    }
    return PS_OK;
}

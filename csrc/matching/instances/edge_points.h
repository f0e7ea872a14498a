/* Sub-pixel edge points, on which poses are refined and tested. Unlike a level line, an edge point
 * lies where the contrast peaks, whatever the grey levels on its two sides.
 *
 * One bit per pixel, in tiles of 8 x 8, says where they are. Counting bits finds a pixel's point,
 * so a stored image is searched as it lies, with nothing to build. */
#ifndef PS_EDGE_POINTS_H
#define PS_EDGE_POINTS_H

#include "matching/instances/gradient.h"

#define PS_EDGE_UNIT 127.0f
enum { PS_STRENGTH_UNIT = 16 }; /* the strength of the least gradient */

/* The edge is the line dot(normal, p - pixel) = offset. Its normal points to the brighter side. */
typedef struct {
    int8_t normal_x, normal_y, offset; /* in 1 / PS_EDGE_UNIT */
    uint8_t strength;                  /* grows as the square root of its gradient */
} ps_edge_point;

typedef PS_LIST(ps_edge_point) ps_edge_point_list;

/* The edge points of one level of an image's pyramid. */
typedef struct {
    const uint64_t *tiles;     /* bit 8 * row + column */
    const uint32_t *ranks;     /* the points before each tile */
    const ps_edge_point *points;
    uint64_t *unclaimed;       /* the bits that no instance explains yet */
    int64_t width, height;
    double pixel;              /* the size of its pixels, in those of the image */
} ps_edges;

static inline int64_t ps_tiles_across(int64_t pixels) { return (pixels + 7) / 8; }

static inline ps_edge_point ps_edge_point_at(const ps_edges *edges, int64_t tile, int bit)
{
    uint64_t before = edges->tiles[tile] & ((UINT64_C(1) << bit) - 1);
    return edges->points[edges->ranks[tile] + (uint32_t)__builtin_popcountll(before)];
}

/* Fills `tiles` and `ranks`, and appends the points whose gradient exceeds `least`. */
ps_status ps_find_edge_points(ps_target target, ps_gradient gradient, float least, uint64_t *tiles,
                              uint32_t *ranks, ps_edge_point_list *points);

/* Whether stored edges are safe to use: the ranks count the bits, no bit lies beyond the level, and
 * each of the `point_count` points has a normal. */
bool ps_edges_are_sound(const ps_edges *edges, int64_t point_count);

enum { PS_RIDGE_REACH = 2 }; /* pixels: a peak and both its neighbours lie on the ridge */

/* A curve's ridge is a parabola across it, so the edge points land exactly on the curve. */
static inline float ps_ridge_height(double squared_distance)
{
    return (float)((1 - squared_distance / (PS_RIDGE_REACH * PS_RIDGE_REACH)) / 2);
}

static inline float ps_ridge_distance(float height)
{
    return PS_RIDGE_REACH * sqrtf(1 - height / ps_ridge_height(0));
}

/* Draws curves into a zeroed gradient, so that its edge points lie on them. */
ps_status ps_draw_ridges(const ps_curves *curves, ps_gradient gradient, ps_cancelled cancelled);

/* An edge that crosses a probe: how far along the normal, and whether it faces the same way. */
typedef struct {
    float distance;
    bool same_polarity;
} ps_contact;

/* Lists unclaimed edges within `reach` of a point along its normal, whose own normal is within
 * acos(least_cosine) of it or of its opposite. The probe follows the row or column nearer to the
 * normal, since an edge has exactly one point on that. Coordinates are the level's. */
static inline int ps_probe(const ps_edges *edges, float x, float y, float normal_x, float normal_y,
                           float reach, float least_cosine, ps_contact *found, int most)
{
    const bool sideways = fabsf(normal_x) >= fabsf(normal_y);
    const float along = sideways ? x : y;
    const float span = reach / fabsf(sideways ? normal_x : normal_y) + 0.5f;
    const int64_t lane = (int64_t)((sideways ? y : x) + 0.5f);
    const int64_t across = ps_tiles_across(edges->width);
    const int64_t size = sideways ? edges->width : edges->height;
    const int64_t first = along > span ? (int64_t)(along - span) : 0;
    const int64_t last = along + span + 1 < (float)size ? (int64_t)(along + span + 1) : size - 1;
    const uint64_t in_lane = sideways ? UINT64_C(0xFF) << 8 * (lane & 7)
                                      : UINT64_C(0x0101010101010101) << (lane & 7);
    int count = 0;
    for (int64_t step = first >> 3; step <= last >> 3; step++) {
        int64_t column = sideways ? step : lane >> 3, row = sideways ? lane >> 3 : step;
        int64_t tile = row * across + column;
        for (uint64_t bits = edges->unclaimed[tile] & in_lane; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            ps_edge_point edge = ps_edge_point_at(edges, tile, bit);
            float cosine = edge.normal_x * normal_x + edge.normal_y * normal_y;
            float dx = (float)(8 * column + (bit & 7)) - x, dy = (float)(8 * row + (bit >> 3)) - y;
            float distance = (edge.normal_x * dx + edge.normal_y * dy + edge.offset) / cosine;
            found[count] = (ps_contact){distance, cosine > 0};
            count += (fabsf(cosine) > least_cosine * PS_EDGE_UNIT) & (fabsf(distance) <= reach);
            if (count == most) return count;
        }
    }
    return count;
}

/* Whether a point is at least `margin` pixels inside the level, as ps_probe needs for any margin
 * from 0. The outer two pixels hold no edge points. */
static inline bool ps_within(const ps_edges *edges, float x, float y, float margin)
{
    return x >= margin && y >= margin && x <= (float)(edges->width - 1) - margin &&
           y <= (float)(edges->height - 1) - margin;
}

#endif

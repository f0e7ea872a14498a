/* Features, distances, signatures and keys of whole arrays of codes. */
#include "matching/search/lanes.h"

enum { DIRECTIONS = 16, ANCHORS = PS_ENDS_SIGNATURE - DIRECTIONS };

/* Well-spread directions come first, since a scan stops as soon as it can. */
static const ps_code_point directions[DIRECTIONS / 2] = {
    {1, 0},
    {0, 1},
    {0.7071f, 0.7071f},
    {-0.7071f, 0.7071f},
    {0.9238f, 0.3826f},
    {-0.3826f, 0.9238f},
    {0.3826f, 0.9238f},
    {-0.9238f, 0.3826f},
};

/* Anchors lie on two rings, at these shares of the scale's radius, to see inside the hull. */
#define INNER_RING 0.25f
#define OUTER_RING 0.55f

/* A set's extent along a direction can be a little negative; this much is kept. */
#define EXTENT_OFFSET 32.0f

void PS_TARGETED(ps_code_features)(ps_code_points codes, ps_features *features)
{
    for (int64_t row = 0; row < codes.count; row += PS_F32_LANES) {
        code_lanes lanes = lanes_from(codes, row);
        vpoint ends[PS_ENDS];
        vpiece pieces[PS_PIECES];
        load_ends(&lanes, ends);
        for (int piece = 0; piece < PS_PIECES; piece++) load_piece(&lanes, piece, &pieces[piece]);
        for (int lane = 0; lane < lanes_in_use(codes.count - row); lane++) {
            ps_features *out = &features[row + lane];
            for (int end = 0; end < PS_ENDS; end++)
                out->ends[end] = (ps_code_point){ends[end].x[lane], ends[end].y[lane]};
            for (int piece = 0; piece < PS_PIECES; piece++) {
                const vpoint *points = pieces[piece].points;
                out->pieces[piece][0] = (ps_code_point){0, 0};
                for (int i = 0; i < PS_PIECE_STEPS; i++)
                    out->pieces[piece][i + 1] =
                        (ps_code_point){points[i].x[lane], points[i].y[lane]};
            }
        }
    }
}

void PS_TARGETED(ps_feature_distances)(const ps_features *query, ps_code_points codes,
                                       float (*distances)[6])
{
    for (int64_t row = 0; row < codes.count; row += PS_F32_LANES) {
        code_lanes lanes = lanes_from(codes, row);
        for (int feature = 0; feature <= PS_PIECES; feature++) {
            vf32 distance = feature < PS_PIECES ? piece_distance(query, &lanes, feature)
                                                : ends_distance(query, &lanes);
            for (int lane = 0; lane < lanes_in_use(codes.count - row); lane++)
                distances[row + lane][feature] = distance[lane];
        }
    }
}

PS_INLINE vf32 clamp(vf32 value, float low, float high)
{
    return vf32_min(vf32_max(value, vf32_all(low)), vf32_all(high));
}

/* Rounds `width` values down to bytes, and writes a row of them for each lane in use. */
PS_INLINE void store_bytes(const vf32 *values, int width, int lanes, uint8_t *rows)
{
    typedef uint32_t unsigned_words PS_VECTOR;
    for (int column = 0; column < width; column += 4) {
        unsigned_words words = {0};
        for (int i = 0; i < 4; i++)
            words |=
                (unsigned_words) __builtin_convertvector(clamp(values[column + i], 0, 255), vi32)
                << 8 * i;
        for (int lane = 0; lane < lanes; lane++)
            memcpy(rows + lane * width + column, &(uint32_t){words[lane]}, 4);
    }
}

/* A set's extent along a unit vector, and its distance from a fixed point, change by no more than
 * the Hausdorff distance. Clamping the points first keeps that true, and bounds the rounding. */
PS_INLINE void measure_ends(const code_lanes *lanes, ps_signature_scale scale, vf32 *values)
{
    vpoint ends[PS_ENDS];
    load_ends(lanes, ends);
    for (int i = 0; i < PS_ENDS; i++)
        ends[i] = (vpoint){clamp((ends[i].x - scale.x) / scale.step, -512, 512),
                           clamp((ends[i].y - scale.y) / scale.step, -512, 512)};
    for (int d = 0; d < DIRECTIONS / 2; d++) {
        vf32 high = vf32_all(-__builtin_inff()), low = -high;
        for (int i = 0; i < PS_ENDS; i++) {
            vf32 along = ends[i].x * directions[d].x + ends[i].y * directions[d].y;
            high = vf32_max(high, along), low = vf32_min(low, along);
        }
        values[2 * d] = EXTENT_OFFSET + high, values[2 * d + 1] = EXTENT_OFFSET - low;
    }
    for (int a = 0; a < ANCHORS; a++) {
        float ring = (a < ANCHORS / 2 ? INNER_RING : OUTER_RING) * scale.radius / scale.step;
        if (a % 2) ring = -ring;
        ps_code_point anchor = {ring * directions[a / 2].x, ring * directions[a / 2].y};
        vf32 nearest = squared_distance(ends[0], anchor);
        for (int i = 1; i < PS_ENDS; i++)
            nearest = vf32_min(nearest, squared_distance(ends[i], anchor));
        values[DIRECTIONS + a] = vf32_sqrt(nearest);
    }
}

/* The extents of a piece ahead and to either side. */
PS_INLINE void measure_piece(const code_lanes *lanes, int index, float step, vf32 values[3])
{
    vpiece piece;
    load_piece(lanes, index, &piece);
    vf32 ahead = {0}, left = {0}, right = {0};
    for (int i = 0; i < PS_PIECE_STEPS; i++) {
        ahead = vf32_max(ahead, piece.points[i].x);
        left = vf32_max(left, piece.points[i].y), right = vf32_max(right, -piece.points[i].y);
    }
    values[0] = ahead / step, values[1] = left / step, values[2] = right / step;
}

void PS_TARGETED(ps_code_signatures)(ps_code_points codes, ps_signature_scale scale,
                                     uint8_t (*signatures)[PS_SIGNATURE])
{
    vf32 values[PS_SIGNATURE] = {{0}};
    for (int64_t row = 0; row < codes.count; row += PS_F32_LANES) {
        code_lanes lanes = lanes_from(codes, row);
        measure_ends(&lanes, scale, values);
        for (int piece = 0; piece < PS_PIECES; piece++)
            measure_piece(&lanes, piece, scale.step, values + PS_ENDS_SIGNATURE + 3 * piece);
        store_bytes(values, PS_SIGNATURE, lanes_in_use(codes.count - row),
                    (uint8_t *)(signatures + row));
    }
}

void PS_TARGETED(ps_piece_keys)(ps_code_points codes, int index, ps_key_scale scale,
                                uint8_t (*keys)[PS_PIECE_KEY])
{
    float per_step = 1 / scale.step;
    for (int64_t row = 0; row < codes.count; row += PS_F32_LANES) {
        code_lanes lanes = lanes_from(codes, row);
        vpiece piece;
        vf32 values[PS_PIECE_KEY];
        load_piece(&lanes, index, &piece);
        for (int i = 0; i < PS_PIECE_STEPS; i++) {
            values[2 * i] = piece.points[i].x * per_step + scale.origin_x;
            values[2 * i + 1] = piece.points[i].y * per_step + scale.origin_y;
        }
        store_bytes(values, PS_PIECE_KEY, lanes_in_use(codes.count - row), (uint8_t *)(keys + row));
    }
}

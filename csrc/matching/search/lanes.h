/* Features and their Hausdorff distances, for one code per vector lane. Every exact distance in
 * the search comes from here, so a match is always within the counts at its own distance. */
#ifndef PS_SEARCH_LANES_H
#define PS_SEARCH_LANES_H

#include <string.h>

#include "base/simd.h"
#include "matching/search/features.h"

#define UNROLLED _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")

/* A shorter chord has no direction, since its square would underflow. */
#define SHORTEST_CHORD 1e-15f

typedef struct {
    vf32 x, y;
} vpoint;

/* A piece without its first point, which is the origin. */
typedef struct {
    vpoint points[PS_PIECE_STEPS];
} vpiece;

/* One code's coordinates for each lane. */
typedef struct {
    const char *codes[PS_F32_LANES];
    bool on_grid;
} code_lanes;

PS_INLINE size_t point_bytes(bool on_grid)
{
    return 2 * (on_grid ? sizeof(int16_t) : sizeof(float));
}

/* A row past the end gives the last code: that fills spare lanes, and guards stored rows. */
PS_INLINE const char *code_at(ps_code_points codes, uint64_t row)
{
    if (row >= (uint64_t)codes.count) row = (uint64_t)codes.count - 1;
    return (const char *)codes.coordinates + row * PS_CODE_POINTS * point_bytes(codes.on_grid);
}

PS_INLINE code_lanes lanes_from(ps_code_points codes, int64_t first_row)
{
    code_lanes lanes = {.on_grid = codes.on_grid};
    for (int lane = 0; lane < PS_F32_LANES; lane++)
        lanes.codes[lane] = code_at(codes, (uint64_t)(first_row + lane));
    return lanes;
}

PS_INLINE int lanes_in_use(int64_t left) { return left < PS_F32_LANES ? (int)left : PS_F32_LANES; }

PS_INLINE vi32 load_words(const code_lanes *lanes, size_t offset)
{
    vi32 words = {0};
    UNROLLED for (int lane = 0; lane < PS_F32_LANES; lane++) {
        int32_t word;
        memcpy(&word, lanes->codes[lane] + offset, sizeof word);
        words[lane] = word;
    }
    return words;
}

PS_INLINE vpoint load_point(const code_lanes *lanes, int point)
{
    typedef uint32_t unsigned_words PS_VECTOR;
    size_t offset = (size_t)point * point_bytes(lanes->on_grid);
    vi32 words = load_words(lanes, offset);
    if (!lanes->on_grid)
        return (vpoint){(vf32)words, (vf32)load_words(lanes, offset + sizeof(float))};
    vi32 x = (vi32)((unsigned_words)words << 16) >> 16, y = words >> 16;
    return (vpoint){__builtin_convertvector(x, vf32) * (1.0f / PS_GRID),
                    __builtin_convertvector(y, vf32) * (1.0f / PS_GRID)};
}

PS_INLINE void load_ends(const code_lanes *lanes, vpoint ends[PS_ENDS])
{
    for (int end = 0; end < PS_ENDS; end++) ends[end] = load_point(lanes, end * PS_PIECE_STEPS);
}

PS_INLINE vf32 squared_norm(vf32 x, vf32 y) { return x * x + y * y; }

PS_INLINE void load_piece(const code_lanes *lanes, int index, vpiece *piece)
{
    vpoint start = load_point(lanes, index * PS_PIECE_STEPS);
    for (int i = 0; i < PS_PIECE_STEPS; i++) {
        vpoint point = load_point(lanes, index * PS_PIECE_STEPS + i + 1);
        piece->points[i] = (vpoint){point.x - start.x, point.y - start.y};
    }
    vpoint chord = piece->points[PS_PIECE_STEPS - 1];
    vf32 length = vf32_sqrt(squared_norm(chord.x, chord.y));
    vi32 directed = length > SHORTEST_CHORD;
    length = vf32_select(directed, length, vf32_all(1));
    vf32 cosine = vf32_select(directed, chord.x / length, vf32_all(1));
    vf32 sine = vf32_select(directed, chord.y / length, vf32_all(0));
    for (int i = 0; i < PS_PIECE_STEPS; i++) {
        vpoint point = piece->points[i];
        piece->points[i] =
            (vpoint){point.x * cosine + point.y * sine, point.y * cosine - point.x * sine};
    }
}

PS_INLINE vf32 squared_distance(vpoint a, ps_code_point b)
{
    return squared_norm(a.x - b.x, a.y - b.y);
}

/* The squared Hausdorff distance between two sets of `count` points, which both also hold the
 * origin if `with_origin`. Points more than `band` places apart in their sets are not compared. */
PS_INLINE vf32 squared_hausdorff(const ps_code_point *query, const vpoint *points, int count,
                                 bool with_origin, int band)
{
    vf32 to_query[PS_PIECE_STEPS], worst = {0}, far = vf32_all(__builtin_inff());
    UNROLLED for (int j = 0; j < count; j++)
        to_query[j] = with_origin && j < band ? squared_norm(points[j].x, points[j].y) : far;
    UNROLLED for (int i = 0; i < count; i++) {
        ps_code_point point = query[i];
        vf32 to_set =
            with_origin && i < band ? vf32_all(point.x * point.x + point.y * point.y) : far;
        UNROLLED for (int j = 0; j < count; j++) {
            if (i - j > band || j - i > band) continue;
            vf32 distance = squared_distance(points[j], point);
            to_set = j == i - band ? distance : vf32_min(to_set, distance);
            to_query[j] = i == j - band ? distance : vf32_min(to_query[j], distance);
        }
        worst = vf32_max(worst, to_set);
    }
    UNROLLED for (int j = 0; j < count; j++) worst = vf32_max(worst, to_query[j]);
    return worst;
}

PS_INLINE vf32 piece_distance(const ps_features *query, const code_lanes *lanes, int index)
{
    vpiece piece;
    load_piece(lanes, index, &piece);
    const ps_code_point *own = query->pieces[index] + 1;
    return vf32_sqrt(squared_hausdorff(own, piece.points, PS_PIECE_STEPS, true, PS_PIECE_STEPS));
}

PS_INLINE vf32 ends_distance(const ps_features *query, const code_lanes *lanes)
{
    vpoint ends[PS_ENDS];
    load_ends(lanes, ends);
    return vf32_sqrt(squared_hausdorff(query->ends, ends, PS_ENDS, false, PS_ENDS));
}

#endif

/* The six features of a code, and what the search derives from them code by code.
 *
 * Features 0 to 4 are the five pieces of 9 points, each moved rigidly to start at the origin with
 * its chord along +x. Feature 5 is the six ends of the pieces, in the code's frame. */
#ifndef PS_SEARCH_FEATURES_H
#define PS_SEARCH_FEATURES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/target.h"
#include "matching/code_layout.h"

enum {
    PS_PIECES = 5,
    PS_PIECE_STEPS = (PS_CODE_POINTS - 1) / PS_PIECES,
    PS_ENDS = PS_PIECES + 1,
    PS_PIECE_KEY = 2 * PS_PIECE_STEPS,
    PS_ENDS_SIGNATURE = 32,
    PS_SIGNATURE = PS_ENDS_SIGNATURE + 16,
};

/* Codes as (count, 41, 2) coordinates: int16 if on the grid, otherwise float. */
typedef struct {
    const void *coordinates;
    bool on_grid;
    int64_t count;
} ps_code_points;

typedef struct {
    float x, y;
} ps_code_point;

typedef struct {
    ps_code_point pieces[PS_PIECES][PS_PIECE_STEPS + 1], ends[PS_ENDS];
} ps_features;

/* Where the ends of most codes lie, and the length that one unit of a signature stands for. */
typedef struct {
    float x, y, radius, step;
} ps_signature_scale;

/* A coordinate's key is its value over `step`, plus the origin's key, rounded down to a byte. */
typedef struct {
    float step, origin_x, origin_y;
} ps_key_scale;

PS_DECLARE_TARGETED(void, ps_code_features, (ps_code_points codes, ps_features *features));

/* The six Hausdorff distances from one code's features to each of `codes`. */
PS_DECLARE_TARGETED(void, ps_feature_distances,
                    (const ps_features *query, ps_code_points codes, float (*distances)[6]));

/* A signature is a row of bytes, none of which differs between two codes by more than
 * ps_signature_gap of their distance. The first PS_ENDS_SIGNATURE depend on the ends alone. */
PS_DECLARE_TARGETED(void, ps_code_signatures,
                    (ps_code_points codes, ps_signature_scale scale,
                     uint8_t (*signatures)[PS_SIGNATURE]));

/* One unit covers rounding down to bytes, and a hundredth the rounding of floats. */
static inline int ps_signature_gap(ps_signature_scale scale, float distance)
{
    float gap = distance / scale.step + 1.01f;
    return gap >= 0 && gap < 255 ? (int)gap : 255;
}

/* The keys of points 1 to 8 of one piece of each code, x before y. */
PS_DECLARE_TARGETED(void, ps_piece_keys,
                    (ps_code_points codes, int piece, ps_key_scale scale,
                     uint8_t (*keys)[PS_PIECE_KEY]));

#endif

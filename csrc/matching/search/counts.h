/* How many codes have a given piece within some radii of a query's, exactly or roughly. */
#ifndef PS_SEARCH_COUNTS_H
#define PS_SEARCH_COUNTS_H

#include "base/status.h"
#include "matching/search/features.h"

/* Pieces in a leaf; leaves in a group, and groups in a block. */
enum { PS_PIECE_LEAF = 64, PS_PIECE_FAN = 16 };

/* For each of 16 sets of pieces, a box around their points 1, a box around their points 2, ... */
typedef struct {
    float low[PS_PIECE_STEPS][2][PS_PIECE_FAN], high[PS_PIECE_STEPS][2][PS_PIECE_FAN];
} ps_piece_boxes;

/* One piece of `count` codes. `rows` lists them in the tree's order, a row once for each copy. */
typedef struct {
    ps_code_points codes;
    int piece;
    const int32_t *rows;
    int64_t count;
    const ps_piece_boxes *leaves, *groups;
} ps_piece_tree;

/* With no flag, counts are exact. PS_SAMPLED estimates them from an even sample. PS_POINTWISE
 * compares corresponding points only, which understates no distance, so it counts from below. */
typedef enum { PS_SAMPLED = 1, PS_POINTWISE = 2 } ps_shortcuts;

/* Query q has the ascending radii[offsets[q]] up to radii[offsets[q + 1]]. */
typedef struct {
    const ps_features *features;
    const int64_t *offsets;
    const float *radii;
    int64_t count;
} ps_count_queries;

/* Adds to `counts` the number of pieces within each radius. */
PS_DECLARE_TARGETED(ps_status, ps_count_pieces,
                    (const ps_piece_tree *tree, ps_count_queries queries, ps_shortcuts shortcuts,
                     int32_t *counts, ps_cancelled cancelled));

/* The least and the greatest coordinates in each leaf, which the tree need not hold yet. */
PS_DECLARE_TARGETED(void, ps_bound_leaves,
                    (const ps_piece_tree *tree, float (*bounds)[2][PS_PIECE_STEPS][2]));

#endif

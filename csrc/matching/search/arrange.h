/* Arranging codes for the search: merging copies, packing points and ordering rows into leaves. */
#ifndef PS_SEARCH_ARRANGE_H
#define PS_SEARCH_ARRANGE_H

#include "base/status.h"
#include "matching/search/features.h"

typedef float ps_code_coordinates[2 * PS_CODE_POINTS];

/* originals[i] is the first code that has the same bytes as code i. */
ps_status ps_find_originals(const ps_code_coordinates *codes, int32_t count, int32_t *originals,
                            ps_cancelled cancelled);

/* Copies the given rows as int16, unless that would lose anything. */
bool ps_pack_on_grid(const ps_code_coordinates *codes, const int32_t *rows, int64_t count,
                     int16_t *packed);

/* `count` rows of `width` bytes: a multiple of 16, and at most PS_SIGNATURE. */
typedef struct {
    const uint8_t *bytes;
    int32_t count, width;
} ps_byte_rows;

/* Orders rows as the leaves of a k-d tree, so that each aligned run of leaf_size * 2^n rows is a
 * cell. `boxes` gets two rows a leaf: the least and the greatest byte of each column. */
ps_status ps_order_in_leaves(ps_byte_rows rows, int32_t leaf_size, int32_t *order, uint8_t *boxes,
                             ps_cancelled cancelled);

#endif

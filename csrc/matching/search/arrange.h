/* Arranging codes for the search: merging copies, packing points and ordering rows into leaves. */
#ifndef PS_SEARCH_ARRANGE_H
#define PS_SEARCH_ARRANGE_H

#include "base/status.h"
#include "matching/search/features.h"

typedef float ps_code_coordinates[2 * PS_CODE_POINTS];

/* Copies codes as int16, unless that would lose anything. */
bool ps_pack_on_grid(const ps_code_coordinates *codes, int64_t count, int16_t *packed);

/* `count` rows of `width` bytes. */
typedef struct {
    const uint8_t *bytes;
    int32_t count, width;
} ps_byte_rows;

/* originals[i] is the first row that has the same bytes as row i. Rows have at least 8 bytes. */
ps_status ps_find_originals(ps_byte_rows rows, int32_t *originals, ps_cancelled cancelled);

/* Orders rows as the leaves of a k-d tree, so that each aligned run of leaf_size * 2^n rows is a
 * cell. `boxes` gets two rows a leaf: the least and the greatest byte of each column.
 * The width is a multiple of 16, and at most PS_SIGNATURE. */
ps_status ps_order_in_leaves(ps_byte_rows rows, int32_t leaf_size, int32_t *order, uint8_t *boxes,
                             ps_cancelled cancelled);

/* Copies the rows in `order` into blocks of `lanes`, each of which holds one column after the
 * other. The last row is repeated to fill the last block. */
void ps_rows_in_lanes(ps_byte_rows rows, const int32_t *order, int32_t lanes, uint8_t *blocks);

#endif

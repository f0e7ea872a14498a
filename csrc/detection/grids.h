/* Grids of oriented edge strength over boxes, each in constant time from a summed-area table. */
#ifndef PS_GRIDS_H
#define PS_GRIDS_H

#include <stdint.h>

#include "detection/box.h"

enum {
    PS_ORIENTATIONS = 8,
    PS_GRID_SIDE = 10,
    PS_GRID_LENGTH = PS_GRID_SIDE * PS_GRID_SIDE * PS_ORIENTATIONS,
    PS_TABLE_STEP = 2, /* pixels; the cells of the smallest objects are wider still */
};

typedef struct {
    float x, y, angle, weight; /* the angle is in half turns, from 0 to 1 */
} ps_oriented_pixel;

/* Fills a zeroed table[rows][columns][orientation] with the weight above and left of each node. */
void ps_sum_orientations(const ps_oriented_pixel *pixels, int64_t count, int64_t rows,
                         int64_t columns, float *table);

/* Writes a unit vector of PS_GRID_LENGTH, or zeros for a box without edges. */
void ps_describe_box(const float *table, int64_t rows, int64_t columns, ps_box box, float *grid);

#endif

/* What coding and search agree on. */
#ifndef PS_CODE_LAYOUT_H
#define PS_CODE_LAYOUT_H

enum {
    PS_CODE_POINTS = 41,
    PS_GRID = 4096, /* coordinates are multiples of 1 / PS_GRID, which 16-bit integers hold */
};

#endif

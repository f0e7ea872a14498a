/* The contrast of each cell, and how rare it is in the image. */
#ifndef PS_CONTRAST_H
#define PS_CONTRAST_H

#include "matching/lines/level_grid.h"

enum { PS_CONTRAST_BINS = 1024 };

typedef struct {
    uint16_t *bins;                     /* of the cell whose top left corner is each site */
    double log_share[PS_CONTRAST_BINS]; /* log10 H: of the cells in that bin or above */
} ps_contrast;

/* `low` < `high` is the image's range of values, which need not hold its outliers.
 * free(contrast->bins) releases the result, also after a failure. */
ps_status ps_measure_contrast(const ps_level_grid *grid, double low, double high,
                              ps_contrast *contrast);

#endif

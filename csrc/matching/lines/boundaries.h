/* Maximal meaningful boundaries. */
#ifndef PS_BOUNDARIES_H
#define PS_BOUNDARIES_H

#include "matching/lines/tracing.h"

typedef struct {
    double low, high;   /* the image's range of values, as for ps_measure_contrast */
    double log10_eps;   /* a line is meaningful below this NFA */
    bool maximal;       /* keep only the best line of each monotone section */
    double max_overlap; /* drop a line that better ones cover more of than this; 1 keeps all */
} ps_boundary_settings;

/* Starts zeroed. The caller frees both lists, also after a failure. */
typedef struct {
    PS_LIST(double) log10_nfas;
    PS_LIST(int32_t) levels;
} ps_boundary_facts;

/* Appends the boundaries, lowest NFA first. */
ps_status ps_meaningful_boundaries(const ps_level_grid *grid, ps_boundary_settings settings,
                                   ps_curve_list *curves, ps_boundary_facts *facts);

#endif

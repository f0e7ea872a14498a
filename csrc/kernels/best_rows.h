/* The k best rows so far, as a heap with the worst on top, kept in the caller's result arrays. */
#ifndef PS_BEST_ROWS_H
#define PS_BEST_ROWS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/pacer.h"

typedef struct {
    double *distances;
    int64_t *indices;
} ps_best_rows;

static inline void ps_clear_best(ps_best_rows best, int64_t k)
{
    for (int64_t i = 0; i < k; i++) best.distances[i] = INFINITY, best.indices[i] = -1;
}

/* Ties go to the lowest index; -1, an empty place, counts as the highest. */
static inline bool ps_beats(double distance, int64_t index, ps_best_rows best, int64_t place)
{
    return distance < best.distances[place] ||
           (distance == best.distances[place] && (uint64_t)index < (uint64_t)best.indices[place]);
}

static inline void ps_replace_worst(ps_best_rows best, int64_t k, double distance, int64_t index)
{
    int64_t place = 0;
    for (int64_t child = 1; child < k; place = child, child = 2 * child + 1) {
        child += child + 1 < k &&
                 ps_beats(best.distances[child], best.indices[child], best, child + 1);
        if (!ps_beats(distance, index, best, child)) break;
        best.distances[place] = best.distances[child];
        best.indices[place] = best.indices[child];
    }
    best.distances[place] = distance;
    best.indices[place] = index;
}

/* Turns the heap into a list, nearest first. */
static inline ps_status ps_sort_best(ps_best_rows best, int64_t k, ps_pacer *pacer)
{
    for (int64_t last = k - 1; last > 0; last--) {
        double distance = best.distances[last];
        int64_t index = best.indices[last];
        best.distances[last] = best.distances[0];
        best.indices[last] = best.indices[0];
        ps_replace_worst(best, last, distance, index);
        PS_TRY(ps_spend(pacer, 200));
    }
    return ps_spend(pacer, 100);
}

#endif

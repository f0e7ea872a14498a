/* A point set under a tree of boxes, each around eight consecutive items of the level below.
 *
 * The points of a curve already lie in a useful order, so the tree first takes them as they come,
 * at almost no cost. ps_sort_points imposes a k-d order where that proves slow. */
#ifndef PS_POINT_TREE_H
#define PS_POINT_TREE_H

#include "base/curves.h"
#include "base/pacer.h"

enum {
    PS_FAN = 8,        /* doubles in the widest vector */
    PS_LEVELS = 12,    /* enough for 2^31 points */
    PS_LANDMARKS = 16, /* points spread over a set: distances to them bound those to the set */
};

/* Boxes, padded to a multiple of PS_FAN by repeating the last. Level 0 holds the points. */
typedef struct {
    double *low_x, *low_y, *high_x, *high_y;
    int32_t *first; /* the lowest original index in each */
    int64_t count;
} ps_level;

typedef struct {
    const ps_point *points;
    int64_t count;
    double factor; /* that the levels' coordinates were multiplied by */
    bool sorted;
    int top; /* the level with a single box */
    ps_level levels[PS_LEVELS];
    ps_point landmarks[PS_LANDMARKS];
} ps_point_tree;

/* `points` must outlive the tree. Free the tree even after a failure. */
ps_status ps_build_point_tree(const ps_point *points, int64_t count, double factor,
                              ps_point_tree *tree, ps_pacer *pacer);
ps_status ps_sort_points(ps_point_tree *tree, ps_pacer *pacer);

static inline void ps_free_point_tree(ps_point_tree *tree) { free(tree->levels[0].low_x); }

#endif

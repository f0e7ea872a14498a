/* The inclusion tree of any subset of an image's level lines. */
#ifndef PS_LINE_TREE_H
#define PS_LINE_TREE_H

#include "matching/lines/tracing.h"

enum { PS_NO_LINE = -1 };

typedef struct {
    ps_seed seed;
    int32_t parent; /* the innermost line around this one, or PS_NO_LINE */
    bool bright;    /* whether the inside is the brighter side */
    bool closed;
    bool left_rises; /* until the tree is finished; see ps_add_to_tree */
} ps_tree_node;

/* An end of an open line, met while going clockwise round the border. */
typedef struct {
    int64_t place;
    int32_t line, innermost_after;
    bool enters;
} ps_line_end;

/* Starts zeroed, and is released by ps_free_tree. */
typedef struct {
    PS_LIST(ps_tree_node) nodes;
    PS_LIST(ps_line_end) ends;
    int32_t *last_across; /* 1 + the rightmost line across the edge to the right of each site */
} ps_line_tree;

/* Adds a node. Lines must come in the order of ps_visit_paths. */
ps_status ps_add_to_tree(ps_line_tree *tree, const ps_level_grid *grid, const ps_path *path);

/* Adds every line of the grid, and finishes the tree. */
ps_status ps_nest_all_lines(ps_line_tree *tree, const ps_level_grid *grid);

/* Sets every node's parent. No line can be added afterwards. */
void ps_finish_tree(ps_line_tree *tree, const ps_level_grid *grid);

void ps_free_tree(ps_line_tree *tree);

#endif

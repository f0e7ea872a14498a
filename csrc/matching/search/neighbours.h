/* The codes near a query, found through a tree of signatures. */
#ifndef PS_SEARCH_NEIGHBOURS_H
#define PS_SEARCH_NEIGHBOURS_H

#include "base/list.h"
#include "matching/search/features.h"

/* Codes in a leaf, and leaves in a group: a byte for each fills the widest vector. */
enum { PS_CODE_FAN = 64 };

typedef uint8_t ps_signature_block[PS_SIGNATURE][PS_CODE_FAN];

typedef struct {
    ps_signature_block low, high;
} ps_signature_boxes;

/* Distinct codes in the tree's order. Row r stands for the codes ids[starts[r]] up to
 * ids[starts[r + 1]], which ascend. */
typedef struct {
    ps_code_points codes;
    const int32_t *starts, *ids;
    int64_t id_count;
    ps_signature_scale scale;
    const ps_signature_block *signatures;
    const ps_signature_boxes *leaves, *groups;
} ps_code_tree;

typedef struct {
    const ps_features *features;
    const uint8_t (*signatures)[PS_SIGNATURE];
    int64_t count;
} ps_code_queries;

typedef struct {
    int32_t query, id, copies; /* `copies` of the same code, itself included, are in the tree */
    float distance;
} ps_code_neighbour;

typedef PS_LIST(ps_code_neighbour) ps_code_neighbour_list;

/* Appends each query's k nearest codes within its radius, by distance and then id. The distance
 * is the largest of the six, or that of the ends alone. */
PS_DECLARE_TARGETED(ps_status, ps_nearest_codes,
                    (const ps_code_tree *tree, ps_code_queries queries, const float *radii,
                     int64_t k, bool ends_only, ps_code_neighbour_list *found,
                     ps_cancelled cancelled));

/* Query q has the ascending radii[offsets[q]] up to radii[offsets[q + 1]], at least one. Adds to
 * `counts`, which starts zeroed, the number of codes whose ends are within each. */
PS_DECLARE_TARGETED(ps_status, ps_count_ends,
                    (const ps_code_tree *tree, ps_code_queries queries, const int64_t *offsets,
                     const float *radii, int32_t *counts, ps_cancelled cancelled));

#endif

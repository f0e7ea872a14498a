/* Exact nearest neighbours under the Euclidean distance.
 *
 * A distance is computed in double precision, in one order on every target, and only for the rows
 * that two lower bounds cannot rule out: the boxes of a k-d tree on the principal axes, then
 * distances between rows rounded to bytes. Where bytes are too coarse, single precision takes
 * their place. Ties go to the lowest index. */
#ifndef PS_NEIGHBOURS_H
#define PS_NEIGHBOURS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "base/target.h"

/* A borrowed, contiguous matrix of finite floats or doubles, at least one wide. */
typedef struct {
    const void *values;
    int64_t count, width;
    bool is_double;
} ps_rows;

typedef struct ps_database ps_database;

/* `rows` must outlive the database. `labels` gives each row a number below `label_count`; it is
 * NULL for a single label. `expected_queries` says whether trees will pay. */
ps_status ps_begin_database(ps_rows rows, const int64_t *labels, int64_t label_count,
                            int64_t expected_queries, ps_target target, ps_database **database);

/* A database is ready once every part of every stage has run, stage by stage. The parts of one
 * stage may run at the same time, and their number does not change the result. */
enum { PS_DATABASE_STAGES = 4 };
ps_status ps_prepare_database(ps_database *database, int stage, int part, int parts,
                              ps_target target, ps_cancelled cancelled);

void ps_free_database(ps_database *database);

/* Fills (queries, k) results, nearest first, or with `per_label` (queries, labels, k) of them.
 * Places for which there is no row get infinity and -1. Threads may share the database. */
PS_DECLARE_TARGETED(ps_status, ps_find_nearest,
                    (const ps_database *database, ps_rows queries, int64_t k, bool per_label,
                     ps_cancelled cancelled, double *distances, int64_t *indices));

#endif

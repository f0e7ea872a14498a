/* Counts work, so that a long job polls for cancellation about every 20 ms. */
#ifndef PS_PROGRESS_H
#define PS_PROGRESS_H

#include <stdint.h>

#include "base/status.h"

enum { PS_STEPS_PER_POLL = 1 << 21 }; /* a step visits one vertex, in about 10 ns */

typedef struct {
    ps_cancelled cancelled;
    int64_t steps;
} ps_progress;

static inline ps_status ps_advance(ps_progress *progress, int64_t steps)
{
    if ((progress->steps += steps) < PS_STEPS_PER_POLL) return PS_OK;
    progress->steps = 0;
    return progress->cancelled() ? PS_CANCELLED : PS_OK;
}

#endif

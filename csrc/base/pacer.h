/* Polls for cancellation once per fixed amount of work. */
#ifndef PS_PACER_H
#define PS_PACER_H

#include <stdint.h>

#include "base/status.h"

enum {
    PS_CYCLES_PER_POLL = 60000000, /* about 20 ms */
    PS_CYCLES_PER_STEP = 30,       /* to visit one vertex, pixel or crossing */
};

typedef struct {
    ps_cancelled cancelled; /* may be NULL */
    int64_t cycles;
} ps_pacer;

/* Records a rough cost. */
static inline ps_status ps_spend(ps_pacer *pacer, int64_t cycles)
{
    if ((pacer->cycles += cycles) < PS_CYCLES_PER_POLL) return PS_OK;
    pacer->cycles = 0;
    return pacer->cancelled && pacer->cancelled() ? PS_CANCELLED : PS_OK;
}

static inline ps_status ps_advance(ps_pacer *pacer, int64_t steps)
{
    return ps_spend(pacer, PS_CYCLES_PER_STEP * steps);
}

#endif

/* Order statistics in expected linear time, on integer keys that sort like floats. */
#ifndef PS_SELECTION_H
#define PS_SELECTION_H

#include <stdint.h>
#include <string.h>

/* A well-mixed function of `seed` (the finaliser of SplitMix64), in place of random state. */
static inline uint64_t ps_scramble(uint64_t seed)
{
    seed = (seed + 1) * 0x9e3779b97f4a7c15u;
    seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9u;
    seed = (seed ^ seed >> 27) * 0x94d049bb133111ebu;
    return seed ^ seed >> 31;
}

/* A key that sorts by `value`, then by `index`, which stays in its low half. */
static inline uint64_t ps_sort_key(float value, uint32_t index)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits ^ (-(bits >> 31) | 1u << 31)) << 32 | index;
}

/* Moves the keys below `limit` to the front, without branches, and counts them. */
static inline int64_t ps_partition(uint64_t *keys, int64_t count, uint64_t limit)
{
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < limit;
    }
    return below;
}

static inline uint64_t ps_median_of_three(const uint64_t *keys, int64_t count, uint64_t seed)
{
    uint64_t a = keys[ps_scramble(seed) % (uint64_t)count];
    uint64_t b = keys[ps_scramble(seed + 1) % (uint64_t)count];
    uint64_t c = keys[ps_scramble(seed + 2) % (uint64_t)count];
    uint64_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* Puts keys[rank] where sorting would, with no larger key before it and no smaller one after.
 * Keys are below UINT64_MAX. */
static inline void ps_select(uint64_t *keys, int64_t count, int64_t rank)
{
    for (uint64_t seed = (uint64_t)count; count > 1; seed += 3) {
        uint64_t pivot = ps_median_of_three(keys, count, seed);
        int64_t below = ps_partition(keys, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        if (below == 0) { /* the pivot is the least key: take it off, with all its equals */
            below = ps_partition(keys, count, pivot + 1);
            if (rank < below) return;
        }
        keys += below, count -= below, rank -= below;
    }
}

#endif

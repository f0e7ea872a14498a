/* The robust directions of a smoothed curve: inflections, bitangents and flat parts. */
#ifndef PS_DIRECTIONS_H
#define PS_DIRECTIONS_H

#include "matching/coding/polyline.h"

enum { PS_INFLECTION, PS_BITANGENT, PS_FLAT_PART };

/* The line through vertices `first` and `last` of a curve. On a closed curve `last` may have
 * wrapped around. An inflection's two vertices are neighbours. */
typedef struct {
    int64_t curve, first, last, kind;
} ps_direction;

typedef PS_LIST(ps_direction) ps_direction_list;

/* Appends the directions of one curve. Pockets shallower than `wiggle` have no bitangent. */
ps_status ps_find_directions(const ps_curves *curves, int64_t curve, double wiggle,
                             ps_direction_list *directions);

#endif

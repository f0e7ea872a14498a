/* The robust directions of a smoothed curve: inflections, bitangents and flat parts. */
#ifndef PS_DIRECTIONS_H
#define PS_DIRECTIONS_H

#include "base/pacer.h"
#include "base/polyline.h"

enum { PS_INFLECTION, PS_BITANGENT, PS_FLAT_PART };

/* The line through two contacts, which lie nearest to vertices `first` and `last` of the curve.
 * On a closed curve `last` may have wrapped around. An inflection's vertices are neighbours. */
typedef struct {
    int64_t curve, kind, first, last;
    ps_point contacts[2];
} ps_direction;

typedef PS_LIST(ps_direction) ps_direction_list;

/* Sets `path` to a curve without its repeated vertices, held in `room`, and appends the directions
 * of that path. Pockets shallower than `wiggle` have no bitangent. */
ps_status ps_find_directions(const ps_curves *curves, int64_t curve, double wiggle,
                             ps_pacer *pacer, ps_point_list *room, ps_polyline *path,
                             ps_direction_list *directions);

/* Appends the directions of all the curves. */
ps_status ps_list_directions(const ps_curves *curves, double wiggle, ps_cancelled cancelled,
                             ps_direction_list *directions);

/* Where a tangent touches the curve, given the vertex at which the height along `up` peaks. */
ps_point ps_contact_near(ps_polyline path, int64_t vertex, ps_point up, double wiggle);

#endif

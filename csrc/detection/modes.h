/* Overlap removal among boxes. */
#ifndef PS_MODES_H
#define PS_MODES_H

#include <stdint.h>

#include "detection/box.h"

/* Boxes come best first. Each joins the first earlier leader that it overlaps by more than
 * `overlap` (intersection over union) or that holds more than `inside` of it, or it holds of the
 * leader; failing that it is a leader. Writes each box's leader. `scratch` has `count` items. */
void ps_group_boxes(const ps_box *boxes, int64_t count, float overlap, float inside,
                    int64_t *leaders, int64_t *scratch);

#endif

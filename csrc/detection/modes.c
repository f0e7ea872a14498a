#include "detection/modes.h"

#include <stdbool.h>

static float smaller(float a, float b) { return a < b ? a : b; }
static float larger(float a, float b) { return a > b ? a : b; }
static float area(ps_box box) { return (box.x1 - box.x0) * (box.y1 - box.y0); }

static bool coincide(ps_box a, ps_box b, float overlap, float inside)
{
    float shared = larger(smaller(a.x1, b.x1) - larger(a.x0, b.x0), 0) *
                   larger(smaller(a.y1, b.y1) - larger(a.y0, b.y0), 0);
    return shared > overlap * (area(a) + area(b) - shared) ||
           shared > inside * smaller(area(a), area(b));
}

void ps_group_boxes(const ps_box *boxes, int64_t count, float overlap, float inside,
                    int64_t *leaders, int64_t *scratch)
{
    int64_t leader_count = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t k = 0;
        while (k < leader_count && !coincide(boxes[i], boxes[scratch[k]], overlap, inside)) k++;
        if (k == leader_count) scratch[leader_count++] = i;
        leaders[i] = scratch[k];
    }
}

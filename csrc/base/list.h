/* Growable arrays of any type. A zeroed list is empty; free(list.items) releases one. */
#ifndef PS_LIST_H
#define PS_LIST_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"

#define PS_LIST(type)                                                                             \
    struct {                                                                                      \
        type *items;                                                                              \
        size_t count, capacity;                                                                   \
    }

/* `items` is the address of the list's pointer. On failure the list is unchanged. */
static inline ps_status ps_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed > PTRDIFF_MAX / 2 / item_size) return PS_NO_MEMORY;
    size_t grown_capacity = needed > 2 * *capacity ? needed : 2 * *capacity;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = realloc(memory, grown_capacity * item_size);
    if (!memory) return PS_NO_MEMORY;
    memcpy(items, &memory, sizeof memory);
    *capacity = grown_capacity;
    return PS_OK;
}

/* Makes room for `extra` more items. */
#define PS_RESERVE(list, extra)                                                                   \
    ((list).count + (size_t)(extra) <= (list).capacity                                            \
         ? PS_OK                                                                                  \
         : ps_grow(&(list).items, &(list).capacity, (list).count + (size_t)(extra),               \
                   sizeof *(list).items))

#define PS_APPEND(list, ...)                                                                      \
    (PS_RESERVE(list, 1) != PS_OK                                                                 \
         ? PS_NO_MEMORY                                                                           \
         : ((list).items[(list).count] = (__VA_ARGS__), (list).count++, PS_OK))

#endif

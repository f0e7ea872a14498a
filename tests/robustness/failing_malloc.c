/* Preloaded over glibc, to count the blocks that some callers hold and to fail one of their
 * requests. For one thread only. */
#include <stddef.h>
#include <stdint.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *);

static struct { uintptr_t start, end; } callers[256];
static int caller_count;
long held, countdown; /* the request that brings the countdown to zero fails */

void watch(uintptr_t start, uintptr_t end)
{
    callers[caller_count].start = start;
    callers[caller_count++].end = end;
}

static int watched(void *caller)
{
    for (int i = 0; i < caller_count; i++)
        if (callers[i].start <= (uintptr_t)caller && (uintptr_t)caller < callers[i].end) return 1;
    return 0;
}

static int granted(void *caller, int new_blocks)
{
    if (!watched(caller)) return 1;
    if (--countdown == 0) return 0;
    held += new_blocks;
    return 1;
}

#define CALLER __builtin_return_address(0)

void *malloc(size_t size) { return granted(CALLER, 1) ? __libc_malloc(size) : NULL; }

void *calloc(size_t count, size_t size)
{
    return granted(CALLER, 1) ? __libc_calloc(count, size) : NULL;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return granted(CALLER, 1) ? __libc_memalign(alignment, size) : NULL;
}

void *realloc(void *block, size_t size)
{
    return granted(CALLER, !block) ? __libc_realloc(block, size) : NULL;
}

void free(void *block)
{
    held -= block && watched(CALLER);
    __libc_free(block);
}

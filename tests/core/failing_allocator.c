/* Linked around the core's allocator with --wrap. It fails on request, and counts the blocks not yet freed.
 */
#include <stddef.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

long allocations_before_failure = -1, live_blocks = 0;

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size) {
    return allocations_before_failure-- == 0 ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocations_before_failure-- == 0 ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (block == NULL)
        return __wrap_malloc(size);
    return allocations_before_failure-- == 0 ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}

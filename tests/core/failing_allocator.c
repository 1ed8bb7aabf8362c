/* Stands in for the core's allocator, by way of -Dmalloc=failing_malloc and so on. It fails on request, and
 * counts the blocks that have not been freed. */
#include <stdlib.h>

long allocations_before_failure = -1, live_blocks = 0;

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

void *failing_malloc(size_t size) {
    return allocations_before_failure-- == 0 ? NULL : counted(malloc(size));
}

void *failing_calloc(size_t count, size_t size) {
    return allocations_before_failure-- == 0 ? NULL : counted(calloc(count, size));
}

void *failing_realloc(void *block, size_t size) {
    if (block == NULL)
        return failing_malloc(size);
    return allocations_before_failure-- == 0 ? NULL : realloc(block, size);
}

void failing_free(void *block) {
    live_blocks -= block != NULL;
    free(block);
}

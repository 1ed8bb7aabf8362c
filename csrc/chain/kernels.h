/* The numeric chain kernels, written once and compiled in each arithmetic: by plain.c and by wide.c.
 *
 * A `number` is never negative, and nothing here subtracts one from another, except to find a variance.
 * That is why small probabilities keep their relative accuracy. The including file defines:
 *
 *   number, ZERO, ONE, ROUNDING      the type, and the relative error of one operation
 *   KERNEL(name)                     the public name of a kernel
 *   SPARSE_SECONDS, dense_seconds    the cost of a multiply-add through an index, and in a matrix product
 *   from_double, from_precise, probability_of, to_double
 *   plus, times, inverse, add_product, is_zero, is_at_most
 *   excess(a, b), square_root        a - b, or 0 if that is negative; the root is a double
 *   is_negligible(x, threshold)      whether to drop x, where subnormals would slow the processor
 *   watch_range, stayed_in_range     whether results stand, given how much a lost amount can be magnified */
#include <stdlib.h>

#include "chain/pivot_queue.h"
#include "chain/workspace.h"
#include "vector_paths.h"

/* Defines run_KERNEL(allowance, task). On x86-64 the kernel is compiled once more, with all that it calls,
 * for processors that have a fused multiply-add: elsewhere each fma() is a call. Both give the same bits. */
#if defined(__x86_64__)
#define DEFINE_RUN(kernel)                                                                                   \
    FOR_AVX2 __attribute__((flatten)) static void kernel##_avx2(workspace *space, void *task) {              \
        kernel(space, task);                                                                                 \
    }                                                                                                        \
    static odds_status run_##kernel(odds_allowance allowance, void *task) {                                  \
        return odds_run_within(allowance, allowance.path == ODDS_PORTABLE ? kernel : kernel##_avx2, task);   \
    }
#else
#define DEFINE_RUN(kernel)                                                                                   \
    static odds_status run_##kernel(odds_allowance allowance, void *task) {                                  \
        return odds_run_within(allowance, kernel, task);                                                     \
    }
#endif

static number *take_zeros(workspace *space, int64_t count) {
    number *zeros = odds_take(space, (size_t)count, sizeof(number));
    for (int64_t i = 0; i < count; i++)
        zeros[i] = ZERO;
    return zeros;
}

#define ADD_TO(sum, term) ((sum) = plus((sum), (term)))

static number sum_of(const number *terms, int64_t count) {
    number sum = ZERO;
    for (int64_t i = 0; i < count; i++)
        ADD_TO(sum, terms[i]);
    return sum;
}

/* Rounding may carry a sum just past 1. */
static double to_probability(number x) {
    double value = to_double(x);
    return value > 1 ? 1 : value;
}

/* Each file builds on those before it. */
// clang-format off
#include "chain/dense.h"
#include "chain/eliminate.h"
#include "chain/iterate.h"
#include "chain/passes.h"
#include "chain/length.h"
#include "chain/solve.h"
#include "chain/follow.h"
#include "chain/quantiles.h"
// clang-format on

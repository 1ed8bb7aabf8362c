/* The sum of many copies of one die, by repeated squaring. Only the part that has not underflowed is held. */
#include <stdlib.h>

#include "dice/wide.h"
#include "oddsmith.h"

typedef struct {
    const double *values; /* from the first entry above 0 to the last */
    size_t first, size;
    double *memory;
} window;

static window without_zeros(const double *values, size_t first, size_t size, double *memory) {
    for (; size > 1 && values[0] == 0; size--)
        values++, first++;
    while (size > 1 && values[size - 1] == 0)
        size--;
    return (window){values, first, size, memory};
}

static odds_status multiply(odds_path path, window *product, window factor) {
    const size_t size = product->size + factor.size - 1;
    double *memory = malloc(size * sizeof(double));
    if (!memory || odds_convolve(path, product->values, product->size, factor.values, factor.size, memory)) {
        free(memory);
        return ODDS_NO_MEMORY;
    }
    free(product->memory);
    *product = without_zeros(memory, product->first + factor.first, size, memory);
    return ODDS_OK;
}

/* Adds short stretches plainly, which is quick, and their sums carefully. */
static double total_of(const window *pmf) {
    careful_sum total = {0};
    for (size_t start = 0; start < pmf->size; start += 8) {
        double stretch = 0;
        for (size_t at = start; at < start + 8 && at < pmf->size; at++)
            stretch += pmf->values[at];
        add_carefully(&total, stretch);
    }
    return total.high + total.low;
}

size_t odds_power(odds_path path, const double *die, size_t size, int64_t times, double *pmf, size_t room) {
    const window one = without_zeros(die, 0, size, NULL);
    window sum = one;
    int bit = 0;
    while (times >> (bit + 1))
        bit++;
    odds_status status = ODDS_OK;
    while (status == ODDS_OK && bit-- > 0) {
        status = multiply(path, &sum, sum);
        if (status == ODDS_OK && (times >> bit & 1))
            status = multiply(path, &sum, one);
    }
    const size_t needed = status == ODDS_OK ? sum.first + sum.size : 0;
    if (needed && needed <= room) {
        /* An error in the die's total is multiplied by `times`. It is common to all entries, and divides out.
         */
        const double total = total_of(&sum);
        for (size_t at = 0; at < sum.size; at++)
            pmf[sum.first + at] = sum.values[at] / total;
    }
    free(sum.memory);
    return needed;
}

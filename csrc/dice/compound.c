/* The sum of a random number of dice, by Horner's rule: from the largest count down, add one die to what is
 * there, and then the next count's probability at 0.
 *
 * A total that cannot occur is -0, and one that has underflowed is +0. Products and sums keep the two apart.
 */
#include <math.h>
#include <stdlib.h>

#include "oddsmith.h"
#include "rows/outcomes.h"

/* The totals run from `low` to `high`, and the pointers are to the total 0. */
static void add_die(const odds_weighted_outcomes *die, const double *restrict totals, int64_t low,
                    int64_t high, double *restrict sums) {
    for (size_t face = 0; face < die->size; face++) {
        const double weight = die->weights[face];
        const int64_t shift = outcome_at(die, face);
        for (int64_t total = low; total <= high; total++)
            sums[total + shift] += weight * totals[total];
    }
}

size_t odds_compound(const odds_weighted_outcomes *pair, int64_t *outcomes, double *weights) {
    const odds_weighted_outcomes *counts = pair, *die = pair + 1;
    const int64_t most = outcome_at(counts, counts->size - 1);
    const int64_t lowest = outcome_at(die, 0), highest = outcome_at(die, die->size - 1);
    const int64_t down = lowest < 0 ? lowest : 0, up = highest > 0 ? highest : 0;
    const size_t room = (size_t)(most * (up - down)) + 1;
    double *memory = malloc(2 * room * sizeof(double));
    if (!memory)
        return 0;
    double *totals = memory - most * down, *spare = totals + room;
    size_t next = counts->size - 1;
    totals[0] = counts->weights[next];
    for (int64_t dice = 1; dice <= most; dice++) {
        double *sums = spare;
        for (int64_t total = dice * down; total <= dice * up; total++)
            sums[total] = -0.0;
        add_die(die, totals, (dice - 1) * down, (dice - 1) * up, sums);
        if (next > 0 && outcome_at(counts, next - 1) == most - dice)
            sums[0] += counts->weights[--next];
        spare = totals;
        totals = sums;
    }
    size_t size = 0;
    for (int64_t total = most * down; total <= most * up; total++) {
        if (!signbit(totals[total])) {
            outcomes[size] = total;
            weights[size++] = totals[total];
        }
    }
    free(memory);
    return size;
}

/* Outcomes that lie close together are added up in an array. Scattered ones go through a set, and are sorted.
 */
#include <stdlib.h>

#include "rows/outcomes.h"
#include "rows/row_set.h"

enum { FEW_PLACES = 1000 }; /* so many empty places cost less than hashing does */

static odds_status merge_in_array(const odds_weighted_outcomes *parts, size_t count, size_t span,
                                  odds_merged *merged, int64_t *outcomes, double *weights) {
    /* A weight that has underflowed is 0, so a byte after the sums says whether each outcome can occur. */
    careful_sum *sums = calloc(span, sizeof(careful_sum) + 1);
    if (!sums)
        return ODDS_NO_MEMORY;
    unsigned char *can_occur = (unsigned char *)(sums + span);
    for (const odds_weighted_outcomes *part = parts; part < parts + count; part++) {
        for (size_t at = 0; at < part->size; at++) {
            const int64_t place = outcome_at(part, at) - merged->lowest;
            add_carefully(sums + place, part->weights[at] * part->share);
            can_occur[place] = 1;
        }
    }
    for (size_t place = 0; place < span; place++) {
        if (can_occur[place]) {
            outcomes[merged->size] = merged->lowest + (int64_t)place;
            weights[merged->size++] = sums[place].high + sums[place].low;
        }
    }
    free(sums);
    return ODDS_OK;
}

static odds_status merge_in_set(const odds_weighted_outcomes *parts, size_t count, odds_merged *merged,
                                int64_t *outcomes, double *weights) {
    row_set set = empty_row_set(1, SIZE_MAX);
    odds_status status = ODDS_OK;
    for (const odds_weighted_outcomes *part = parts; part < parts + count; part++) {
        for (size_t at = 0; at < part->size && status == ODDS_OK; at++) {
            const int64_t outcome = outcome_at(part, at);
            status = add_weighted_row(&set, &outcome, part->weights[at] * part->share);
        }
    }
    if (status == ODDS_OK)
        status = ascending_rows(&set, outcomes); /* for now, the rows' numbers */
    for (size_t rank = 0; rank < set.size && status == ODDS_OK; rank++) {
        weights[rank] = weight_of_row(&set, (size_t)outcomes[rank]);
        outcomes[rank] = set.rows[outcomes[rank]];
    }
    merged->size = set.size;
    free_row_set(&set);
    return status;
}

odds_merged odds_merge_outcomes(const odds_weighted_outcomes *parts, size_t count, int64_t *outcomes,
                                double *weights) {
    odds_merged merged = {.lowest = INT64_MAX, .highest = INT64_MIN};
    size_t rows = 0;
    for (const odds_weighted_outcomes *part = parts; part < parts + count; part++) {
        const size_t step = part->outcomes || part->size < 2 ? 1 : part->size - 1; /* a run's ends will do */
        for (size_t at = 0; at < part->size; at += step) {
            const int64_t outcome = outcome_at(part, at);
            merged.lowest = outcome < merged.lowest ? outcome : merged.lowest;
            merged.highest = outcome > merged.highest ? outcome : merged.highest;
        }
        rows += part->size;
    }
    const uint64_t span = (uint64_t)merged.highest - (uint64_t)merged.lowest + 1;
    merged.status = span <= 2 * rows + FEW_PLACES
                        ? merge_in_array(parts, count, (size_t)span, &merged, outcomes, weights)
                        : merge_in_set(parts, count, &merged, outcomes, weights);
    return merged;
}

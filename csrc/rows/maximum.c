/* The greater of two independent numbers, in one pass over the outcomes of both. */
#include "dice/wide.h"
#include "oddsmith.h"
#include "rows/outcomes.h"

odds_merged odds_maximum(const odds_weighted_outcomes *pair, int64_t *outcomes, double *weights) {
    const odds_weighted_outcomes *left = pair, *right = pair + 1;
    careful_sum left_so_far = {0}, right_so_far = {0};
    odds_merged merged = {.status = ODDS_OK};
    for (size_t i = 0, j = 0; i < left->size || j < right->size;) {
        const int64_t a = i < left->size ? outcome_at(left, i) : INT64_MAX;
        const int64_t b = j < right->size ? outcome_at(right, j) : INT64_MAX;
        /* Each outcome wins against those that the other side has passed. The left wins ties. */
        double weight = 0;
        if (b <= a) {
            weight += right->weights[j] * (left_so_far.high + left_so_far.low);
            add_carefully(&right_so_far, right->weights[j++]);
        }
        if (a <= b) {
            weight += left->weights[i] * (right_so_far.high + right_so_far.low);
            add_carefully(&left_so_far, left->weights[i++]);
        }
        if (i && j) {
            outcomes[merged.size] = a < b ? a : b;
            weights[merged.size++] = weight;
        }
    }
    merged.lowest = outcomes[0], merged.highest = outcomes[merged.size - 1];
    return merged;
}

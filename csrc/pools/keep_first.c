/* The total of the k best of n dice, when k is large.
 *
 * Condition on the face t of the k-th die, and on the number j < k of dice that rank before that face. Those
 * j dice are independent, with a distribution A, and the other k - j kept dice all show t. So the answer is
 * the sum over t of a polynomial in A, which Horner's rule evaluates in k convolutions. */
#include <stdlib.h>
#include <string.h>

#include "oddsmith.h"
#include "pools/binomial.h"
#include "pools/ranked_die.h"

typedef struct {
    int64_t dice, keep;
    int64_t low, high;      /* the range of the scores so far, the present one included */
    double *earlier;        /* the probability of each score, among the faces before the present one */
    double *die;            /* A: the same from `low` on, summing to 1 */
    double *weights, *ties; /* `keep` entries each */
    double *value, *next;   /* Horner's running value, and room for the next */
} horner;

/* weights[j]: the probability that j dice rank before the face, and at least keep - j of the others show it.
 */
static void weigh(const horner *state, double before, double probability, double after) {
    const int64_t dropped = state->dice - state->keep;
    const trial shows = trial_with_odds(probability, after);
    careful_sum enough = {binomial_head(shows, state->dice, state->keep, state->ties), 0};
    /* ties[i]: the probability that exactly i dice show the face before more than `dropped` have failed to.
     */
    wide term = wide_power(shows.miss, dropped + 1);
    for (int64_t i = 0; i < state->keep; i++) {
        state->ties[i] = wide_value(term);
        const wide ways = wide_over(wide_from((double)(dropped + i + 1)), wide_from((double)(i + 1)));
        term = wide_times(term, wide_times(shows.hit, ways));
    }
    binomial_head(trial_with_odds(before, probability + after), state->dice, state->keep, state->weights);
    for (int64_t j = 0; j < state->keep; j++) {
        state->weights[j] *= enough.high + enough.low;
        add_carefully(&enough, state->ties[state->keep - 1 - j]);
    }
}

/* Fills in A, and returns by how much rounding left its sum above 1: A^j has j times that excess. */
static double normalise(const horner *state, double before) {
    careful_sum sum = {0};
    for (int64_t i = 0; i <= state->high - state->low; i++) {
        state->die[i] = before > 0 ? state->earlier[state->low + i] / before : i == 0;
        add_carefully(&sum, state->die[i]);
    }
    return (sum.high - 1) + sum.low;
}

static odds_status add_face(odds_path path, horner *state, int64_t score, double excess, double *pmf) {
    const int64_t span = state->high - state->low;
    int64_t top = state->keep - 1;
    while (top > 0 && state->weights[top] == 0)
        top--;
    state->value[0] = 0;
    for (int64_t j = top; j >= 0; j--) {
        if (j < top) {
            const size_t size = (size_t)((top - j - 1) * span + 1);
            if (odds_convolve(path, state->value, size, state->die, (size_t)span + 1, state->next) != ODDS_OK)
                return ODDS_NO_MEMORY;
            double *spent = state->value;
            state->value = state->next;
            state->next = spent;
        }
        state->value[(top - j) * (score - state->low)] += state->weights[j] * (1 - (double)j * excess);
    }
    double *totals = pmf + top * state->low + (state->keep - top) * score;
    for (int64_t i = 0; i <= top * span; i++)
        totals[i] += state->value[i];
    return ODDS_OK;
}

odds_status odds_keep_first(odds_path path, const odds_ranked_die *die, int64_t dice, int64_t keep,
                            double *pmf) {
    const size_t scores = (size_t)die->top_score + 1, totals = (size_t)(keep * die->top_score + 1);
    double *from_here_on = calloc(die->faces + 1 + 2 * (scores + (size_t)keep + totals), sizeof(double));
    if (!from_here_on)
        return ODDS_NO_MEMORY;
    const int64_t first = score_at_rank(die, 0);
    horner state = {dice, keep, first, first, .earlier = from_here_on + die->faces + 1};
    state.die = state.earlier + scores;
    state.weights = state.die + scores;
    state.ties = state.weights + keep;
    state.value = state.ties + keep;
    state.next = state.value + totals;
    sum_from_each_rank(die, from_here_on);
    memset(pmf, 0, totals * sizeof(double));

    odds_status status = ODDS_OK;
    careful_sum passed = {0};
    for (size_t face = 0; face < die->faces && from_here_on[face] > 0 && status == ODDS_OK; face++) {
        const int64_t score = score_at_rank(die, face);
        const double before = passed.high + passed.low, probability = probability_at_rank(die, face);
        state.low = score < state.low ? score : state.low;
        state.high = score > state.high ? score : state.high;
        weigh(&state, before, probability, from_here_on[face + 1]);
        status = add_face(path, &state, score, normalise(&state, before), pmf);
        state.earlier[score] += probability;
        add_carefully(&passed, probability);
    }
    free(from_here_on);
    return status;
}

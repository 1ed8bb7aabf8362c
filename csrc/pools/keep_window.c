/* The total of any window of ranks: highest, lowest or middle dice. Each rank may have a multiplier.
 *
 * Go through the faces in order of rank. The dice not yet placed are independent, and each shows the present
 * face or a later one, so the number that show it is binomial; for cards, hypergeometric. The state is how
 * many dice are placed, with the distribution of what the kept ones among them total. A roll is finished once
 * the window is full. */
#include <stdlib.h>
#include <string.h>

#include "oddsmith.h"
#include "pools/binomial.h"
#include "pools/hypergeometric.h"
#include "pools/ranked_die.h"
#include "vector_paths.h"

/* The rolls that have some number of dice placed. */
typedef struct {
    int64_t added, subtracted; /* the sums of those dice's positive multipliers, and of their negative ones */
    double *totals;
} placed_dice;

typedef struct {
    int64_t dice, end, top_score;
    int64_t low, high;      /* the range of the scores seen so far */
    placed_dice *by_number; /* from 0 to end; the last has the answer */
    double *hits;           /* hits[c]: the probability that c of the unplaced dice show the present face */
} window_walk;

IN_EACH_PATH void add_scaled(double *restrict to, const double *restrict from, int64_t size, double factor) {
    for (int64_t i = 0; factor > 0 && i < size; i++)
        to[i] += factor * from[i];
}

/* Moves on the rolls with so many dice placed. `enough` is the probability of filling the window. */
IN_EACH_PATH void place(const window_walk *state, int64_t placed, int64_t score, double enough) {
    const placed_dice *now = state->by_number + placed;
    const int64_t wanted = state->end - placed, shortfall = state->top_score - score;
    const int64_t start = now->added * state->low + now->subtracted * (state->top_score - state->high);
    const int64_t size = (now->added + now->subtracted) * (state->high - state->low) + 1;
    double *from = now->totals + start;
    for (int64_t count = 1; count <= wanted; count++) {
        const placed_dice *next = now + count;
        const int64_t gain =
            (next->added - now->added) * score + (next->subtracted - now->subtracted) * shortfall;
        add_scaled(next->totals + start + gain, from, size, count < wanted ? state->hits[count] : enough);
    }
    const double staying = state->hits[0];
    for (int64_t i = 0; i < size; i++)
        from[i] *= staying;
}

/* These two take the fullest state first, so that nothing moved by this face is moved again. */
IN_EACH_PATH void place_dice(const window_walk *state, trial each, int64_t score, int64_t first_placed) {
    const double hit = wide_value(each.hit), miss = wide_value(each.miss);
    double *hits = state->hits;
    double beyond = binomial_head(each, state->dice - first_placed, state->end, hits);
    for (int64_t placed = first_placed;; placed--) {
        double enough = beyond;
        for (int64_t count = state->end - placed; count < state->end; count++)
            enough += hits[count];
        place(state, placed, score, enough);
        if (placed == 0)
            break;
        /* One more unplaced die: a step of Pascal's triangle. */
        beyond += hit * hits[state->end - 1];
        for (int64_t count = state->end - 1; count > 0; count--)
            hits[count] = miss * hits[count] + hit * hits[count - 1];
        hits[0] *= miss;
    }
}

IN_EACH_PATH void place_cards(const window_walk *state, int64_t copies, int64_t later, int64_t score,
                              int64_t first_placed) {
    for (int64_t placed = first_placed; placed >= 0 && state->dice - placed <= copies + later; placed--) {
        const urn each = {state->dice - placed, copies, later};
        const int64_t wanted = state->end - placed, fewest = fewest_good(each), most = most_good(each);
        memset(state->hits, 0, (size_t)(wanted + 1) * sizeof(double));
        if (fewest < wanted)
            hypergeometric(each, fewest, most < wanted ? most : wanted, state->hits + fewest);
        place(state, placed, score, fewest < wanted ? state->hits[wanted] : 1);
    }
}

IN_EACH_PATH void place_all(window_walk *state, const odds_ranked_die *die, const double *from_here_on) {
    state->low = state->high = score_at_rank(die, 0);
    for (size_t face = 0; face < die->faces && from_here_on[face] > 0; face++) {
        const int64_t score = score_at_rank(die, face), fullest = state->end - 1;
        const double weight = probability_at_rank(die, face), later = from_here_on[face + 1];
        if (die->is_deck) {
            const int64_t passed = (int64_t)(from_here_on[0] - from_here_on[face]);
            place_cards(state, (int64_t)weight, (int64_t)later, score, passed < fullest ? passed : fullest);
        } else {
            /* Before the first face, no die is placed. */
            place_dice(state, trial_with_odds(weight, later), score, face == 0 ? 0 : fullest);
        }
        state->low = score < state->low ? score : state->low;
        state->high = score > state->high ? score : state->high;
    }
}

#ifdef FOR_AVX2
FOR_AVX2 static void place_all_avx2(window_walk *state, const odds_ranked_die *die,
                                    const double *from_here_on) {
    place_all(state, die, from_here_on);
}
#endif

static void place_all_on(odds_path path, window_walk *state, const odds_ranked_die *die,
                         const double *from_here_on) {
#ifdef FOR_AVX2
    if (path != ODDS_PORTABLE) {
        place_all_avx2(state, die, from_here_on);
        return;
    }
#endif
    (void)path;
    place_all(state, die, from_here_on);
}

static size_t count_totals(const window_walk *state, int64_t placed) {
    const placed_dice *now = state->by_number + placed;
    return (size_t)((now->added + now->subtracted) * state->top_score + 1);
}

odds_status odds_keep_window(odds_path path, const odds_ranked_die *die, int64_t dice, int64_t skip,
                             int64_t keep, const int64_t *multipliers, double *pmf) {
    window_walk state = {.dice = dice, .end = skip + keep, .top_score = die->top_score};
    if (!(state.by_number = calloc((size_t)state.end + 1, sizeof(placed_dice))))
        return ODDS_NO_MEMORY;
    size_t entries = 0;
    for (int64_t placed = 0; placed < state.end; placed++) {
        const int64_t times = placed < skip ? 0 : multipliers ? multipliers[placed - skip] : 1;
        placed_dice *now = state.by_number + placed;
        now[1].added = now->added + (times > 0 ? times : 0);
        now[1].subtracted = now->subtracted + (times < 0 ? -times : 0);
        entries += count_totals(&state, placed);
    }
    double *memory = calloc(die->faces + 1 + (size_t)state.end + 1 + entries, sizeof(double));
    if (memory) {
        sum_from_each_rank(die, memory);
        state.hits = memory + die->faces + 1;
        double *totals = state.hits + state.end + 1;
        totals[0] = 1;
        for (int64_t placed = 0; placed < state.end; totals += count_totals(&state, placed++))
            state.by_number[placed].totals = totals;
        state.by_number[state.end].totals = memset(pmf, 0, count_totals(&state, state.end) * sizeof(double));
        place_all_on(path, &state, die, memory);
    }
    const odds_status status = memory ? ODDS_OK : ODDS_NO_MEMORY;
    free(memory);
    free(state.by_number);
    return status;
}

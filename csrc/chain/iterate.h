/* Gauss-Seidel sweeps, for a component so tangled that elimination would fill it in. Part of kernels.h.
 *
 * Each sweep computes only what it adds to the answer, so nothing is subtracted here either. The sweeps stop
 * when no state gains 1e-18 of its own value, which takes about 40 times as many as the game has steps. */

static int by_number(const void *a, const void *b) {
    return (int)(*(const int64_t *)a - *(const int64_t *)b);
}

/* So that a sweep reads the chain in the order that it lies in memory. */
static void sort_states(const odds_components *components, int64_t component) {
    int64_t first = components->bounds[component], past = components->bounds[component + 1];
    qsort(components->states + first, (size_t)(past - first), sizeof(int64_t), by_number);
}

/* Only the states' outflows are needed. Returns the time that a sweep takes. */
static double prepare_sweeps(const factors *f, const int64_t *states, int64_t count) {
    const odds_chain *chain = f->chain;
    int64_t moves = 0;
    for (const int64_t *state = states; state < states + count; state++) {
        number outflow = ZERO;
        for (int64_t move = chain->offsets[*state]; move < chain->offsets[*state + 1]; move++, moves++)
            if (chain->targets[move] != *state)
                ADD_TO(outflow, probability_of(chain, move));
        f->pivots[*state].per_outflow = inverse(outflow);
    }
    return SPARSE_SECONDS * (double)(moves + 6 * count);
}

/* `spread` holds what has entered each state since its last turn. It is junk outside the component. */
static number gain_in_visits(const factors *f, int64_t state, number entering) {
    const odds_chain *chain = f->chain;
    number gain = times(plus(entering, f->spread[state]), f->pivots[state].per_outflow);
    for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++)
        ADD_TO(f->spread[chain->targets[move]], times(gain, probability_of(chain, move)));
    f->spread[state] = ZERO;
    return gain;
}

/* `spread` holds each state's latest gain. It is zero outside the component. */
static number gain_in_total(const factors *f, int64_t state, number reward) {
    const odds_chain *chain = f->chain;
    f->spread[state] = ZERO;
    for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++)
        ADD_TO(reward, times(probability_of(chain, move), f->spread[chain->targets[move]]));
    return f->spread[state] = times(reward, f->pivots[state].per_outflow);
}

/* As block_visits or block_totals. */
static void sweep_until_settled(const factors *f, const int64_t *states, int64_t count, int visits,
                                number *values) {
    double sweep_seconds = prepare_sweeps(f, states, count);
    odds_spend(f->space, SPARSE_SECONDS * (double)f->chain->size);
    for (int64_t state = 0; state < f->chain->size; state++)
        f->spread[state] = ZERO;
    for (int64_t sweeps = 1;; sweeps++) {
        odds_spend(f->space, sweep_seconds);
        double worst = 0;
        for (int64_t i = 0; i < count; i++) {
            /* States tend to be numbered in the order of play: visits flow with that, and totals against. */
            int64_t state = states[visits ? i : count - 1 - i];
            number given = sweeps == 1 ? values[state] : ZERO;
            number gain = visits ? gain_in_visits(f, state, given) : gain_in_total(f, state, given);
            values[state] = sweeps == 1 ? gain : plus(values[state], gain);
            if (!is_at_most(gain, times(values[state], from_double(worst))))
                worst = to_double(times(gain, inverse(values[state])));
        }
        if (!(worst > 1e-18))
            return;
        /* The gains fall geometrically, and must fall by about e^35 in all. */
        double fallen = fmax(-log(worst * (double)sweeps), 2);
        odds_foresee(f->space, sweep_seconds * (double)sweeps * (35 / fallen - 1));
    }
}

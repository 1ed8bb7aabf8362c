/* The mean and variance of a game's length. Part of kernels.h. */

/* The variance of the mean length over where one move leads. It is summed about the likeliest target, so
 * that it is right however small it is. */
typedef struct {
    number centre;
    double likeliest, sum, sum_of_squares;
} spread_of_means;

static void consider_centre(spread_of_means *spread, double probability, number mean) {
    if (probability > spread->likeliest)
        *spread = (spread_of_means){mean, probability, 0, 0};
}

static void add_outcome(spread_of_means *spread, double probability, number mean) {
    double gap = to_double(excess(mean, spread->centre)) - to_double(excess(spread->centre, mean));
    if (fabs(gap) > 256 * ROUNDING * to_double(mean)) { /* or else the two differ by rounding alone */
        spread->sum += probability * gap;
        spread->sum_of_squares += probability * gap * gap;
    }
}

static double variance_of(const spread_of_means *spread) {
    return fmax(spread->sum_of_squares - spread->sum * spread->sum, 0);
}

/* By the law of total variance, each step adds the variance of the mean length that is left after it. */
static number variance_by_steps(const solver *s, const number *visits, const number *means) {
    const odds_chain *chain = s->f.chain;
    spread_of_means first = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int64_t i = 0; i < chain->start_count; i++)
            (pass ? add_outcome : consider_centre)(&first,
                                                   to_double(from_precise(chain->start_probabilities[i])),
                                                   means[chain->start_states[i]]);
    number variance = from_double(variance_of(&first));
    for (int64_t state = 0; state < chain->size; state++) {
        if (!is_passing(s, state) || is_zero(visits[state]))
            continue;
        spread_of_means next = {0};
        for (int pass = 0; pass < 2; pass++)
            for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++)
                (pass ? add_outcome : consider_centre)(&next, chain->probabilities[move],
                                                       means[chain->targets[move]]);
        ADD_TO(variance, times(visits[state], from_double(variance_of(&next))));
    }
    return variance;
}

/* Returns the longest mean length from any state. */
static double report_length(const solver *s, const number *visits) {
    const odds_chain *chain = s->f.chain;
    odds_chain_solution *solution = s->solution;
    number *means = take_zeros(s->f.space, chain->size);
    for (int64_t state = 0; state < chain->size; state++)
        means[state] = is_passing(s, state) ? ONE : ZERO;
    find_totals(s, means);

    number mean = ZERO, rising = ZERO; /* the latter becomes E[T(T + 1)] */
    double longest = 0, longest_visited = 0;
    for (int64_t i = 0; i < chain->start_count; i++)
        ADD_TO(mean, times(from_precise(chain->start_probabilities[i]), means[chain->start_states[i]]));
    for (int64_t state = 0; state < chain->size; state++) {
        double from_here = to_double(means[state]);
        ADD_TO(rising, times(visits[state], means[state]));
        longest = from_here > longest ? from_here : longest;
        if (from_here > longest_visited && !is_zero(visits[state]))
            longest_visited = from_here;
        if (solution->mean_from)
            solution->mean_from[state] = from_here;
    }
    ADD_TO(rising, rising);
    solution->mean = to_double(mean);

    /* The moments cancel in a game of nearly fixed length. Differences of means do in a very long one, but
     * that is never of nearly fixed length: its variance is at least mean^2 / states - mean. */
    number variance = excess(rising, times(mean, plus(mean, ONE)));
    int cancelled = is_at_most(variance, times(rising, from_double(fmax(ROUNDING * 0x1p50, 1e-8))));
    if (cancelled && solution->mean < 1e12 && longest_visited < 1e150)
        variance = variance_by_steps(s, visits, means);
    solution->variance = to_double(variance);
    solution->stddev = square_root(variance);
    return longest;
}

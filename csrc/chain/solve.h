/* How a game ends and how long it lasts, from its eliminated components. Part of kernels.h.
 *
 * One pass forward gives the expected visits to every state, and so the probability of every end at once.
 * One pass backward gives the mean length from every state. The variance follows from the two. */

typedef struct {
    factors f;
    odds_chain_solution *solution;
    number *scratch; /* of a block's size */
} solver;

/* The states of a component: first those with a pivot, then those of its block. */
typedef struct {
    const int64_t *states;
    int64_t pivots, count;
    const dense_block *block;
} members;

static members members_of(const solver *s, int64_t component) {
    const odds_components *all = s->f.components;
    const dense_block *block = &s->f.blocks[component];
    int64_t count = all->bounds[component + 1] - all->bounds[component];
    return (members){all->states + all->bounds[component], count - block->size, count, block};
}

static int is_closed(const odds_components *components, int64_t component) {
    return components->traits[component] & ODDS_CLOSED;
}

static void scatter_along(const arc *arcs, int32_t count, number weight, number *values) {
    for (int32_t i = 0; i < count && !is_zero(weight); i++)
        ADD_TO(values[arcs[i].state], times(weight, arcs[i].weight));
}

static number gather_along(const arc *arcs, int32_t count, number sum, const number *values) {
    for (int32_t i = 0; i < count; i++)
        ADD_TO(sum, times(arcs[i].weight, values[arcs[i].state]));
    return sum;
}

static void through_block(const solver *s, members part, void (*solve)(const dense_block *, number *),
                          number *values) {
    const int64_t *states = part.states + part.pivots;
    for (int64_t i = 0; i < part.block->size; i++)
        s->scratch[i] = values[states[i]];
    solve(part.block, s->scratch);
    for (int64_t i = 0; i < part.block->size; i++)
        values[states[i]] = s->scratch[i];
}

/* As block_totals, for a whole component. */
static void component_totals(const solver *s, members part, number *values) {
    for (int64_t i = 0; i < part.pivots; i++) {
        const pivot *record = &s->f.pivots[part.states[i]];
        number *own = &values[part.states[i]];
        *own = times(*own, record->per_outflow);
        scatter_along(record->arcs + record->outs, record->ins, *own, values);
    }
    through_block(s, part, block_totals, values);
    for (int64_t i = part.pivots - 1; i >= 0; i--) {
        const pivot *record = &s->f.pivots[part.states[i]];
        values[part.states[i]] = gather_along(record->arcs, record->outs, values[part.states[i]], values);
    }
}

/* As block_visits, for a whole component. */
static void component_visits(const solver *s, members part, number *values) {
    for (int64_t i = 0; i < part.pivots; i++) {
        const pivot *record = &s->f.pivots[part.states[i]];
        scatter_along(record->arcs, record->outs, values[part.states[i]], values);
    }
    through_block(s, part, block_visits, values);
    for (int64_t i = part.pivots - 1; i >= 0; i--) {
        const pivot *record = &s->f.pivots[part.states[i]];
        number *own = &values[part.states[i]];
        *own =
            times(gather_along(record->arcs + record->outs, record->ins, *own, values), record->per_outflow);
    }
}

/* Turn rewards into totals. The value of a state in a closed component is paid once, on entering. */
static void find_totals(const solver *s, number *values) {
    const odds_chain *chain = s->f.chain;
    for (int64_t component = 0; component < s->f.components->count; component++) {
        if (is_closed(s->f.components, component))
            continue;
        members part = members_of(s, component);
        for (const int64_t *state = part.states; state < part.states + part.count; state++)
            for (int64_t move = chain->offsets[*state]; move < chain->offsets[*state + 1]; move++)
                if (s->f.components->component_of[chain->targets[move]] != component)
                    ADD_TO(values[*state], times(probability_of(chain, move), values[chain->targets[move]]));
        component_totals(s, part, values);
    }
}

/* The expected visits to each state; in a closed component, the probability of entering it there. */
static number *find_visits(const solver *s) {
    const odds_chain *chain = s->f.chain;
    number *visits = take_zeros(s->f.space, chain->size);
    for (int64_t i = 0; i < chain->start_count; i++)
        visits[chain->start_states[i]] = from_precise(chain->start_probabilities[i]);
    for (int64_t component = s->f.components->count - 1; component >= 0; component--) {
        if (is_closed(s->f.components, component))
            continue;
        members part = members_of(s, component);
        component_visits(s, part, visits);
        for (const int64_t *state = part.states; state < part.states + part.count; state++)
            for (int64_t move = chain->offsets[*state]; move < chain->offsets[*state + 1]; move++)
                if (s->f.components->component_of[chain->targets[move]] != component)
                    ADD_TO(visits[chain->targets[move]], times(visits[*state], probability_of(chain, move)));
    }
    return visits;
}

static int is_passing(const solver *s, int64_t state) {
    int64_t component = s->f.components->component_of[state];
    return component >= 0 && !is_closed(s->f.components, component);
}

static void report_ends(const solver *s, const number *visits) {
    const odds_chain *chain = s->f.chain;
    number *ends = take_zeros(s->f.space, chain->end_count + 1) + 1; /* ends[-1] is for never ending */
    for (int64_t state = 0; state < chain->size; state++)
        if (!is_passing(s, state))
            ADD_TO(ends[chain->end_of[state]], visits[state]);
    /* The total is 1 but for rounding. Dividing by it makes an end that is certain come out as 1. */
    double total = to_double(sum_of(ends - 1, chain->end_count + 1));
    for (int64_t end = 0; end < chain->end_count; end++)
        s->solution->ends[end] = to_double(ends[end]) / total;
    s->solution->never_ends = to_double(ends[-1]) / total;
}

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
    int cancelled = is_at_most(variance, times(rising, from_double(ROUNDING * 0x1p50)));
    if (cancelled && solution->mean < 1e12 && longest_visited < 1e150)
        variance = variance_by_steps(s, visits, means);
    solution->variance = to_double(variance);
    solution->stddev = square_root(variance);
    return longest;
}

/* Each closed component shares out what enters it by its stationary distribution, which is in proportion to
 * the visits between two of its last state. This uses up `visits`. Returns whether any has several states. */
static int report_limit(const solver *s, number *visits) {
    int any_shared = 0;
    for (int64_t component = 0; component < s->f.components->count; component++) {
        if (!is_closed(s->f.components, component))
            continue;
        members part = members_of(s, component);
        number entering = ZERO, total = ZERO;
        for (int64_t i = 0; i < part.count; i++) {
            ADD_TO(entering, visits[part.states[i]]);
            visits[part.states[i]] = i == part.count - 1 ? ONE : ZERO;
        }
        component_visits(s, part, visits);
        for (int64_t i = 0; i < part.count; i++)
            ADD_TO(total, visits[part.states[i]]);
        number scale = times(entering, inverse(total));
        for (int64_t i = 0; i < part.count; i++)
            s->solution->limit[part.states[i]] = to_probability(times(visits[part.states[i]], scale));
        any_shared |= part.count > 1;
    }
    return any_shared;
}

static void report_ends_from(const solver *s, double pass_seconds) {
    const odds_chain *chain = s->f.chain;
    odds_spend(s->f.space, (double)chain->end_count * pass_seconds);
    number *chances = take_zeros(s->f.space, chain->size);
    for (int64_t end = 0; end < chain->end_count; end++) {
        for (int64_t state = 0; state < chain->size; state++)
            chances[state] = chain->end_of[state] == end ? ONE : ZERO;
        find_totals(s, chances);
        for (int64_t state = 0; state < chain->size; state++)
            s->solution->ends_from[end * chain->size + state] = to_probability(chances[state]);
    }
}

/* Returns the time that one pass over the result takes. */
static double eliminate_all(solver *s) {
    factors *f = &s->f;
    size_t size = (size_t)f->chain->size;
    f->blocks = odds_take_zeroed(f->space, (size_t)f->components->count, sizeof(dense_block));
    f->pivots = odds_take(f->space, size, sizeof(pivot));
    f->nodes = odds_take_zeroed(f->space, size, sizeof(node));
    f->position = odds_take_zeroed(f->space, size, sizeof(int32_t));
    f->spread = s->scratch = take_zeros(f->space, f->chain->size);
    f->queue = new_queue(f->space, f->chain->size);
    int64_t *order = odds_take(f->space, size, sizeof(int64_t));
    double entries = 4 * (double)size + (double)f->chain->offsets[size] / 2;
    for (int64_t component = 0; component < f->components->count; component++) {
        if (is_closed(f->components, component) && !s->solution->limit)
            continue;
        double work = eliminate_component(f, component, order);
        if (s->solution->work)
            s->solution->work[component] = work;
        members part = members_of(s, component);
        entries += (double)(part.block->size * part.block->size);
        for (int64_t i = 0; i < part.pivots; i++)
            entries += f->pivots[part.states[i]].ins + f->pivots[part.states[i]].outs;
    }
    return entries * SPARSE_SECONDS;
}

static void solve(workspace *space, void *task) {
    solver *s = task;
    const odds_chain *chain = s->f.chain;
    s->f.space = space;
    odds_spend(space, 1e-7 * (double)chain->size + 2 * SPARSE_SECONDS * (double)chain->offsets[chain->size]);
    watch_range();
    double pass_seconds = eliminate_all(s);
    odds_spend(space, 2 * pass_seconds);
    number *visits = find_visits(s);
    report_ends(s, visits);
    double magnification = report_length(s, visits);
    if (s->solution->ends_from)
        report_ends_from(s, pass_seconds);
    /* Within a closed component nothing as simple as the mean length bounds what an underflow can lead to. */
    if (s->solution->limit && report_limit(s, visits))
        magnification = fmax(magnification, 1e100);
    s->solution->reliable = stayed_in_range(magnification);
}

odds_status KERNEL(solve)(const odds_chain *chain, odds_components *components, odds_allowance allowance,
                          odds_chain_solution *solution) {
    solver s = {.f = {.path = allowance.path, .chain = chain, .components = components},
                .solution = solution};
    return odds_run_within(allowance, solve, &s);
}

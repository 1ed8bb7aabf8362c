/* How a game ends, and where it spends its time in the long run. Part of kernels.h. */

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
        if (s->solution->iterate && !is_closed(f->components, component) &&
            members_of(s, component).count > 500) {
            sort_states(f->components, component);
            continue;
        }
        s->solution->work[component] = eliminate_component(f, component, order);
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

DEFINE_RUN(solve)

odds_status KERNEL(solve)(const odds_chain *chain, odds_components *components, odds_allowance allowance,
                          odds_chain_solution *solution) {
    solver s = {.f = {.path = allowance.path, .chain = chain, .components = components},
                .solution = solution};
    return run_solve(allowance, &s);
}

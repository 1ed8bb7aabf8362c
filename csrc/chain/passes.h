/* The two passes over a chain's eliminated components. Part of kernels.h.
 *
 * The forward pass gives the expected visits to every state, and so the probability of every end at once. The
 * backward pass gives the total of some reward from every state, such as the mean length. */

typedef struct {
    factors f;
    odds_chain_solution *solution;
    number *scratch; /* of a block's size */
} solver;

/* The states of a component: first those with a pivot, then those of its block. A component
 * that is swept has no block. */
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
    if (!part.block->size) {
        sweep_until_settled(&s->f, part.states, part.count, 0, values);
        return;
    }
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
    if (!part.block->size) {
        sweep_until_settled(&s->f, part.states, part.count, 1, values);
        return;
    }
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

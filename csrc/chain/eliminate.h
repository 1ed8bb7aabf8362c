/* GTH elimination of one strongly connected component. Part of kernels.h.
 *
 * To eliminate a state is to send each move into it straight on to where it leads. Any order is as accurate
 * as any other, so the cheapest state always goes next: that follows a band from its edge, a tree from its
 * leaves, and leaves busy states to the last, however the states are numbered. Once what remains is dense
 * enough, it becomes a block for dense.h.
 *
 * A hub is a state with so many moves that scanning them at every elimination would take quadratic time. It
 * waits for the block, and catches up in a single sweep. */

/* Packed, because these are most of the memory that a large chain takes. */
typedef struct __attribute__((packed, aligned(4))) {
    number weight;
    int32_t state;
} arc;

/* The record of a state that was eliminated before the block. */
typedef struct {
    number per_outflow;
    arc *arcs; /* the shares of its outflow, and then the moves into it */
    int32_t outs, ins;
} pivot;

typedef enum { HUB = 0, WAITING, ELIMINATED } standing;

typedef struct {
    number leak;  /* what leaves the component; once eliminated, as a share of the outflow */
    list moves;   /* of arcs; read from the chain when first needed, so that few are held at once */
    list sources; /* of the states that move here, or did until they were eliminated */
    int32_t ins, outs;
    standing standing;
} node;

typedef struct {
    workspace *space;
    odds_path path;
    const odds_chain *chain;
    const odds_components *components;
    dense_block *blocks; /* of each component: its last states */
    /* Of each state. */
    pivot *pivots;
    node *nodes;
    int32_t *position; /* in the row at hand; stale for the states that the row lacks */
    number *spread;    /* a row at full width; zero between uses */
    pivot_queue queue;
} factors;

static int stays_within(const factors *f, int64_t state, int64_t target) {
    return f->components->component_of[target] == f->components->component_of[state];
}

static arc *find_move(const factors *f, const list *moves, int32_t target) {
    arc *arcs = moves->items;
    int32_t at = f->position[target];
    return at < moves->count && arcs[at].state == target ? &arcs[at] : NULL;
}

static void append_move(factors *f, list *moves, arc move) {
    if (moves->count == moves->room)
        odds_grow(f->space, moves, moves->count + 1, sizeof(arc));
    f->position[move.state] = moves->count;
    ((arc *)moves->items)[moves->count++] = move;
}

static void note_move(factors *f, int32_t state, int32_t target) {
    list *sources = &f->nodes[target].sources;
    if (sources->count == sources->room)
        odds_grow(f->space, sources, sources->count + 1, sizeof(int32_t));
    ((int32_t *)sources->items)[sources->count++] = state;
    f->nodes[target].ins++;
    f->nodes[state].outs++;
}

/* A state's moves, with `position` set for them. A move to itself is left out: GTH never reads one. */
static list *open_moves(factors *f, int32_t state) {
    node *from = &f->nodes[state];
    if (from->moves.items) {
        const arc *arcs = from->moves.items;
        for (int32_t i = 0, count = from->moves.count; i < count; i++)
            f->position[arcs[i].state] = i;
        return &from->moves;
    }
    odds_grow(f->space, &from->moves, from->outs, sizeof(arc));
    from->leak = ZERO;
    for (int64_t move = f->chain->offsets[state]; move < f->chain->offsets[state + 1]; move++) {
        arc next = {probability_of(f->chain, move), (int32_t)f->chain->targets[move]};
        arc *listed = find_move(f, &from->moves, next.state);
        if (!stays_within(f, state, next.state))
            ADD_TO(from->leak, next.weight);
        else if (listed)
            ADD_TO(listed->weight, next.weight);
        else if (next.state != state)
            append_move(f, &from->moves, next);
    }
    return &from->moves;
}

static void requeue(factors *f, int32_t state) {
    const node *at = &f->nodes[state];
    if (at->standing == WAITING)
        enqueue(&f->queue, state, at->ins, at->outs);
}

/* Replace the move from `source` into `state` by moves to where that leads. */
static void bypass(factors *f, int32_t source, int32_t state) {
    pivot *record = &f->pivots[state];
    list *moves = open_moves(f, source);
    arc *into = find_move(f, moves, state);
    number weight = into->weight;
    *into = ((arc *)moves->items)[--moves->count];
    f->position[into->state] = f->position[state];
    f->nodes[source].outs--;
    record->arcs[record->outs + record->ins++] = (arc){weight, source};

    ADD_TO(f->nodes[source].leak, times(weight, f->nodes[state].leak));
    for (const arc *share = record->arcs, *past = share + record->outs; share < past; share++) {
        arc *listed = find_move(f, moves, share->state);
        if (listed) {
            ADD_TO(listed->weight, times(weight, share->weight));
        } else if (share->state != source) {
            append_move(f, moves, (arc){times(weight, share->weight), share->state});
            note_move(f, source, share->state);
            odds_spend(f->space, 4e-8); /* mostly a wait for memory */
        }
    }
    odds_spend(f->space, 1e-8 + 5e-10 * moves->count + SPARSE_SECONDS * record->outs);
}

static void eliminate_state(factors *f, int32_t state, int64_t hubs) {
    node *at = &f->nodes[state];
    const arc *moves = open_moves(f, state)->items;
    number outflow = at->leak;
    for (int32_t i = 0; i < at->outs; i++)
        ADD_TO(outflow, moves[i].weight);
    pivot *record = &f->pivots[state];
    *record = (pivot){inverse(outflow), odds_take(f->space, (size_t)(at->outs + at->ins + hubs), sizeof(arc)),
                      at->outs, 0};
    for (int32_t i = 0; i < at->outs; i++) {
        record->arcs[i] = (arc){times(moves[i].weight, record->per_outflow), moves[i].state};
        f->nodes[moves[i].state].ins--;
    }
    at->leak = times(at->leak, record->per_outflow);
    at->standing = ELIMINATED;
    dequeue(&f->queue, state);
    odds_release(f->space, &at->moves, sizeof(arc));

    const int32_t *sources = at->sources.items;
    for (int32_t i = 0; i < at->sources.count; i++)
        if (f->nodes[sources[i]].standing == WAITING)
            bypass(f, sources[i], state);
    odds_release(f->space, &at->sources, sizeof(int32_t));
    for (int32_t i = 0; i < record->outs + record->ins; i++)
        requeue(f, record->arcs[i].state);
}

/* Queue the states that are not hubs, and count those that are. */
static int64_t survey(factors *f, const int64_t *states, int64_t count) {
    const odds_chain *chain = f->chain;
    double most_moves = count <= 4 ? 0 : fmin((double)count / 2, 8 * sqrt((double)count));
    int64_t hubs = 0;
    for (int64_t i = 0; i < count; i++) {
        int32_t state = (int32_t)states[i];
        if ((double)(chain->offsets[state + 1] - chain->offsets[state]) > most_moves) {
            hubs++;
            continue;
        }
        f->nodes[state].standing = WAITING;
        for (int64_t move = chain->offsets[state]; move < chain->offsets[state + 1]; move++) {
            int32_t target = (int32_t)chain->targets[move];
            const list *sources = &f->nodes[target].sources;
            int repeated = sources->count && ((int32_t *)sources->items)[sources->count - 1] == state;
            if (target != state && !repeated && stays_within(f, state, target))
                note_move(f, state, target);
        }
    }
    for (int64_t i = 0; i < count; i++)
        requeue(f, (int32_t)states[i]);
    return hubs;
}

/* Put a hub's moves in `spread`, passed on through the eliminated states. Returns its leak. */
static number catch_up(factors *f, int64_t hub, const int64_t *eliminated, int64_t count) {
    number leak = ZERO;
    for (int64_t move = f->chain->offsets[hub]; move < f->chain->offsets[hub + 1]; move++) {
        int64_t target = f->chain->targets[move];
        if (stays_within(f, hub, target))
            ADD_TO(f->spread[target], probability_of(f->chain, move));
        else
            ADD_TO(leak, probability_of(f->chain, move));
    }
    for (int64_t i = 0; i < count; i++) {
        number weight = f->spread[eliminated[i]];
        if (is_zero(weight))
            continue;
        pivot *record = &f->pivots[eliminated[i]];
        odds_spend(f->space, SPARSE_SECONDS * (record->outs + 4));
        f->spread[eliminated[i]] = ZERO;
        record->arcs[record->outs + record->ins++] = (arc){weight, (int32_t)hub};
        ADD_TO(leak, times(weight, f->nodes[eliminated[i]].leak));
        for (int32_t k = 0; k < record->outs; k++)
            ADD_TO(f->spread[record->arcs[k].state], times(weight, record->arcs[k].weight));
    }
    return leak;
}

/* As catch_up, for a state that has kept up. */
static number leave_queue(factors *f, int32_t state) {
    list *moves = open_moves(f, state);
    for (const arc *move = moves->items, *past = move + moves->count; move < past; move++)
        f->spread[move->state] = move->weight;
    odds_release(f->space, moves, sizeof(arc));
    dequeue(&f->queue, state);
    return f->nodes[state].leak;
}

static dense_block gather_block(factors *f, const int64_t *states, int64_t eliminated, int64_t count) {
    dense_block block = new_block(f->space, count - eliminated);
    const int64_t *members = states + eliminated;
    for (int64_t i = 0; i < block.size; i++) {
        number *row = row_of(&block, i);
        row[block.size] = f->nodes[members[i]].standing == HUB ? catch_up(f, members[i], states, eliminated)
                                                               : leave_queue(f, (int32_t)members[i]);
        for (int64_t j = 0; j < block.size; j++) {
            row[j] = f->spread[members[j]];
            f->spread[members[j]] = ZERO;
        }
    }
    return block;
}

/* The same on every path, so that all take the same order. */
static int is_better_dense(double cheapest_cost, double states) {
    return 3 * cheapest_cost * SPARSE_SECONDS >= states * states * dense_seconds(ODDS_AVX512);
}

/* Eliminate a component, and put its states in the order that was taken. `order` is scratch space. Returns
 * the number of multiplications. */
static double eliminate_component(factors *f, int64_t component, int64_t *order) {
    const odds_components *components = f->components;
    int64_t *states = components->states + components->bounds[component];
    int64_t count = components->bounds[component + 1] - components->bounds[component];
    int64_t hubs = survey(f, states, count), eliminated = 0;
    double work = 0;
    while (count - eliminated > (hubs ? hubs : 1)) {
        int32_t state = cheapest(&f->queue);
        double left = (double)(count - eliminated);
        double cost = (double)(f->nodes[state].ins + hubs) * f->nodes[state].outs;
        if (is_better_dense(cost, left))
            break;
        /* The cost of a state seldom falls, so there is no need to run out of time to know that it will. */
        odds_foresee(f->space, left * cost * SPARSE_SECONDS / 2);
        eliminate_state(f, state, hubs);
        order[eliminated++] = state;
        work += cost;
    }
    for (int64_t i = 0, placed = eliminated; i < count; i++)
        if (f->nodes[states[i]].standing != ELIMINATED)
            order[placed++] = states[i];
    for (int64_t i = 0; i < count; i++)
        states[i] = order[i];

    double size = (double)(count - eliminated), block_work = size * size * size / 3;
    odds_spend(f->space, block_work * dense_seconds(f->path) + 4 * size * size * SPARSE_SECONDS);
    dense_block *block = &f->blocks[component];
    *block = gather_block(f, states, eliminated, count);
    eliminate_rows(f->path, block, (span){0, block->size}, components->traits[component] & ODDS_CLOSED);
    return work + block_work;
}

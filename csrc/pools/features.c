/* Each feature is defined by what it becomes when k kept dice are found to show the value v:
 *
 *   sum      = k * v + the sum of the rest
 *   matches  = max(k, the matches of the rest)
 *   nth(r)   = v if r <= k, or else nth(r - k) of the rest
 *
 * and so on. The features that take the values in order may have to wait for k, since several kinds of dice
 * can show v, and the walk may follow another column. Then k is itself a formula, with a leaf that tallies
 * the dice on v that are still to come. */
#include "pools/features.h"

static const int64_t ALL = INT64_MAX; /* a window that takes every die, and so is the same after each step */

typedef struct {
    const feature *of;
    int is_tally;
    /* For a feature that takes the values in order, the place of the first that it has still to see, or of
     * the one that it tallies. For the others, the dice whose random amounts have yet to be rolled. */
    int64_t detail;
    formula a, b; /* a rank, the ends of a count, or the length of the straight that leads up to here */
    window dice;
} leaf;

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int is_nth(const feature *one) {
    return one->is == ODDS_NTH || one->is == ODDS_VARYING_NTH;
}

static bounds span(double a, double b) {
    return a < b ? (bounds){a, b} : (bounds){b, a};
}

static bounds with_zero(bounds range) {
    return (bounds){range.low < 0 ? range.low : 0, range.high > 0 ? range.high : 0};
}

/* Bounds on a leaf that takes the values in order. A rank's window is cut to the dice that can matter. */
static bounds bound_by_value(const folding *state, leaf *rest, double dice) {
    const value_list *all = rest->of->list;
    if (rest->is_tally)
        return (bounds){0, state->taken < all->ends[rest->detail] ? dice : 0};
    if (rest->detail == all->count || dice == 0)
        return (bounds){0, 0};
    const bounds a = bounds_of(&state->after, rest->a), b = bounds_of(&state->after, rest->b);
    const bounds values = span((double)all->values[rest->detail], (double)all->values[all->count - 1]);
    const double unseen = (double)lesser((int64_t)dice, all->count - rest->detail);
    switch (rest->of->is) {
    case ODDS_MATCHES:
        return (bounds){0, dice};
    case ODDS_DISTINCT:
        return (bounds){0, unseen};
    case ODDS_STRAIGHT:
        return (bounds){0, a.high + unseen};
    case ODDS_VARYING_COUNT:
        return (bounds){0, a.low > values.high || b.high < values.low ? 0 : dice};
    default:
        if (a.low > dice || a.high < 1)
            return (bounds){0, 0};
        if (a.high > dice)
            return with_zero(values);
        if (all->is_in_order)
            rest->dice.take = (int64_t)a.high;
        return values;
    }
}

/* What the next step means to a leaf. */
static facts look_ahead(const folding *state, const leaf *rest) {
    const feature *one = rest->of;
    facts own = {.pools = rest->dice.take ? UINT64_C(1) << one->pool % 64 : 0};
    if (state->taken == state->path->size)
        return own;
    const step *next = state->path->steps + state->taken;
    if (next->pool != one->pool)
        return own;
    if (next->tables >= 0) {
        own.reach = next->tables == one->tables ? rest->detail : 0;
        own.enough = own.reach ? ALL : 0;
        return own;
    }
    own.enough = own.reach = rest->dice.take == ALL ? ALL : rest->dice.skip + rest->dice.take;
    if (rest->dice.take != ALL || rest->dice.skip || rest->is_tally || one->tables >= 0)
        return own;
    if (one->is == ODDS_COUNT || one->is == ODDS_SUM)
        own.enough = value_for(one, next->face) ? ALL : 0;
    else if (one->is != ODDS_MATCHES && one->is != ODDS_VARYING_COUNT)
        own.enough = 1; /* it sees only whether some die shows a value */
    return own;
}

/* A feature of the dice that are unplaced after the present step. */
static formula add_leaf(folding *state, leaf rest) {
    const feature *one = rest.of;
    const double dice = (double)lesser(rest.dice.take, one->most_kept);
    const int is_over = (dice == 0 || state->taken >= one->end) && !rest.detail;
    bounds range;
    if (is_unknown(rest.a) || is_unknown(rest.b))
        return UNKNOWN;
    if (one->list)
        range = bound_by_value(state, &rest, dice);
    else if (is_over)
        return number(one->is == ODDS_HIGHEST ? one->least : one->is == ODDS_LOWEST ? one->most : 0);
    else if (state->taken >= one->all_from)
        return number(rest.dice.take);
    else if (one->is == ODDS_HIGHEST || one->is == ODDS_LOWEST)
        range = (bounds){(double)one->least, (double)one->most};
    else {
        const double terms = one->tables < 0 ? dice : 2 * dice + 1; /* each value, and each amount */
        range = with_zero((bounds){terms * (double)one->least, terms * (double)one->most});
    }
    facts own = look_ahead(state, &rest);
    own.range = range;
    const int64_t operation = -1 - (2 * (one - state->path->features) + rest.is_tally);
    return add_node(&state->after,
                    (node){.operation = operation, .detail = rest.detail, rest.a, rest.b, .dice = rest.dice},
                    own);
}

/* A feature that takes the values in order, as far as the value at `place`, which `kept` dice show. */
static formula unfold(folding *state, leaf rest, int64_t place, int64_t kept) {
    if (rest.detail > place)
        return add_leaf(state, rest);
    formulas *store = &state->after;
    const int64_t at = rest.detail++, *values = rest.of->list->values;
    const formula value = number(values[at]);
    const leaf tally = {.of = rest.of, .is_tally = 1, .detail = at, .dice = rest.dice};
    const formula dice = shift(add_leaf(state, tally), at == place ? kept : 0);
    switch (rest.of->is) {
    case ODDS_MATCHES:
        return combine(store, ODDS_MAX, dice, unfold(state, rest, place, kept));
    case ODDS_DISTINCT: {
        const formula is_shown = combine(store, ODDS_GREATER, dice, number(0));
        return combine(store, ODDS_ADD, is_shown, unfold(state, rest, place, kept));
    }
    case ODDS_STRAIGHT: {
        const formula run = choose(store, dice, shift(rest.a, 1), number(0));
        const int64_t next = values[at] + (state->path->from_bottom ? 1 : -1);
        rest.a = rest.detail < rest.of->list->count && values[rest.detail] == next ? run : number(0);
        return combine(store, ODDS_MAX, run, unfold(state, rest, place, kept));
    }
    case ODDS_VARYING_COUNT: {
        const formula is_within = combine(store, ODDS_MULTIPLY, combine(store, ODDS_AT_MOST, rest.a, value),
                                          combine(store, ODDS_AT_LEAST, rest.b, value));
        const formula counted = combine(store, ODDS_MULTIPLY, is_within, dice);
        return combine(store, ODDS_ADD, counted, unfold(state, rest, place, kept));
    }
    default: {
        rest.a = combine(store, ODDS_SUBTRACT, rest.a, dice);
        const formula is_here = combine(store, ODDS_AT_MOST, rest.a, number(0));
        return !is_here.node && is_here.offset == 1
                   ? value
                   : choose(store, is_here, value, unfold(state, rest, place, kept));
    }
    }
}

/* A sum or an extreme, of the rest and of so many dice that give one value. */
static formula gather(folding *state, leaf rest, int64_t dice, int64_t value) {
    const formula others = add_leaf(state, rest);
    if (rest.of->is != ODDS_HIGHEST && rest.of->is != ODDS_LOWEST)
        return shift(others, combine(&state->after, ODDS_MULTIPLY, number(dice), number(value)).offset);
    const int64_t operation = rest.of->is == ODDS_HIGHEST ? ODDS_MAX : ODDS_MIN;
    return dice ? combine(&state->after, operation, others, number(value)) : others;
}

static formula advance_leaf(folding *state, node old, int64_t outcome) {
    const step *now = state->path->steps + state->taken - 1;
    const feature *one = state->path->features + (-1 - old.operation) / 2;
    leaf rest = {one, (-1 - old.operation) % 2 != 0, old.detail, old.a, old.b, old.dice};
    rest.a = advance_formula(state, old.a, outcome), rest.b = advance_formula(state, old.b, outcome);
    if (now->pool != one->pool || (now->tables >= 0 && (now->tables != one->tables || !rest.detail)))
        return add_leaf(state, rest);
    if (now->tables >= 0) {
        rest.detail = 0;
        return gather(state, rest, 1, one->column[outcome]);
    }
    const int64_t skipped = lesser(outcome, rest.dice.skip), kept = lesser(outcome - skipped, rest.dice.take);
    rest.dice.skip -= skipped;
    rest.dice.take -= rest.dice.take == ALL ? 0 : kept;
    if (!one->list) {
        rest.detail = table_for(state->path->asked, one, now->face) ? kept : 0;
        return gather(state, rest, kept, value_for(one, now->face));
    }
    const int64_t place = one->list->places[state->taken - 1];
    if (rest.is_tally)
        return shift(add_leaf(state, rest), place == rest.detail ? kept : 0);
    return place - rest.detail > DEEPEST ? UNKNOWN : unfold(state, rest, place, kept);
}

static formula advance_node(folding *state, node old, int64_t outcome) {
    if (old.operation < 0)
        return advance_leaf(state, old, outcome);
    const formula a = advance_formula(state, old.a, outcome);
    if (old.operation == ODDS_SELECT && !a.node)
        return is_unknown(a) ? a : advance_formula(state, a.offset ? old.b : old.c, outcome);
    const formula b = advance_formula(state, old.b, outcome);
    if (old.operation == ODDS_SELECT)
        return choose(&state->after, a, b, advance_formula(state, old.c, outcome));
    return old.operation == ODDS_LOOKUP ? look_up(&state->after, old.detail, a, b)
                                        : combine(&state->after, old.operation, a, b);
}

formula advance_formula(folding *state, formula value, int64_t outcome) {
    if (!value.node)
        return value;
    facts *known = facts_at(&state->before, value.node);
    state->after.work++;
    if (outcome >= known->enough) {
        if (known->if_enough.node < 0)
            known->if_enough = advance_node(state, node_at(&state->before, value.node), known->enough);
        return shift(known->if_enough, value.offset);
    }
    if (known->users < 2) /* then it is asked about each outcome only once */
        return shift(advance_node(state, node_at(&state->before, value.node), outcome), value.offset);
    const int64_t key[] = {value.node, outcome};
    const size_t index = intern_row(state->after.space, &state->seen, key, 2);
    if (index == (size_t)state->advanced.count) {
        extend(state->after.space, &state->advanced, 1, sizeof(formula));
        const formula found = advance_node(state, node_at(&state->before, value.node), outcome);
        ((formula *)state->advanced.items)[index] = found;
    }
    return shift(((formula *)state->advanced.items)[index], value.offset);
}

void begin_step(folding *state) {
    const formulas spent = state->before;
    state->before = state->after;
    state->after = spent;
    clear_formulas(&state->after);
    clear_row_set(&state->seen);
    state->advanced.count = 0;
    state->taken++;
}

static formula read_instruction(folding *state, const int64_t *row, int64_t at, int depth);

static formula read_output(folding *state, const int64_t *row, int64_t output, int depth) {
    const instruction *code = state->after.code, *last = code + state->path->asked->sizes.words / 4 - 1;
    return read_instruction(state, row, last[output - last->b].a, depth);
}

static formula read_feature(folding *state, const int64_t *row, int64_t index, int depth) {
    const feature *one = state->path->features + index;
    if (one->is == ODDS_GIVEN)
        return number(one->low);
    formulas *store = &state->after;
    const int64_t *view = row + 3 * one->view, kept = view[1], below = view[2] - view[0] - kept;
    leaf all = {.of = one, .dice = {state->path->from_bottom ? below : view[0], kept}};
    /* A window that counts down makes more shapes. It is worth that where the number of dice settles
     * something, or where tallies have made those shapes already. */
    const int counts_down = is_nth(one) || one->all_from != NEVER || state->path->has_tallies;
    if (kept && all.dice.skip + kept == view[2] && !counts_down)
        all.dice.take = ALL;
    if (one->is == ODDS_VARYING_COUNT) {
        all.a = read_output(state, row, one->low, depth), all.b = read_output(state, row, one->high, depth);
        /* This is 0, but it keeps any fault in the ends in sight after the count is settled. */
        const formula ends = combine(store, ODDS_ADD, all.a, all.b);
        return combine(store, ODDS_ADD, combine(store, ODDS_MULTIPLY, ends, number(0)), add_leaf(state, all));
    }
    if (is_nth(one)) {
        all.a = one->is == ODDS_NTH ? number(one->low) : read_output(state, row, one->low, depth);
        return choose(store, combine(store, ODDS_AT_LEAST, all.a, number(1)), add_leaf(state, all), UNKNOWN);
    }
    return kept ? add_leaf(state, all) : number(0);
}

static formula read_instruction(folding *state, const int64_t *row, int64_t at, int depth) {
    if (state->made[at].node >= 0)
        return state->made[at];
    const instruction one = state->after.code[at];
    if (one.operation == ODDS_CONSTANT)
        return number(one.a);
    if (one.operation == ODDS_FAULT || ++depth > DEEPEST)
        return UNKNOWN;
    if (one.operation == ODDS_INPUT)
        return state->made[at] = read_feature(state, row, one.a, depth);
    const formula a = read_instruction(state, row, one.a, depth);
    if (one.operation == ODDS_LOOKUP)
        return state->made[at] = look_up(&state->after, at, a, read_instruction(state, row, one.c, depth));
    const formula b = read_instruction(state, row, one.b, depth);
    if (one.operation == ODDS_SELECT)
        return state->made[at] = choose(&state->after, a, b, read_instruction(state, row, one.c, depth));
    return state->made[at] = combine(&state->after, one.operation, a, b);
}

void write_first_formulas(folding *state, const int64_t *row, formula *results) {
    const odds_walk_sizes *sizes = &state->path->asked->sizes;
    for (size_t at = 0; at < sizes->words / 4; at++)
        state->made[at].node = -1;
    state->after.work += sizes->words / 16;
    for (int64_t at = 0; at < (int64_t)sizes->results; at++)
        results[at] = sizes->words ? read_output(state, row, at, 0) : read_feature(state, row, at, 0);
}

void start_folding(folding *state, workspace *space, const route *path) {
    const formulas empty = {.space = space, .code = (const instruction *)path->asked->code};
    *state = (folding){.path = path, .before = empty, .after = empty, .seen = empty_row_set(2, 0)};
    state->made = odds_take(space, path->asked->sizes.words / 4, sizeof(formula));
    clear_formulas(&state->after);
}

void free_folding(folding *state) {
    free_row_set(&state->before.nodes);
    free_row_set(&state->after.nodes);
    free_row_set(&state->seen);
}

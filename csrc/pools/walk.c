/* Walks along a route. Each step splits every row by how many of its unplaced dice show the step's faces, and
 * merges equal rows.
 *
 * Those dice are independent, and each shows these faces or later ones, so the number is binomial. For cards
 * it is hypergeometric. Nothing else tells dice and cards apart.
 *
 * A row holds the numbers of unplaced dice, and a formula for each result. The nodes of those formulas are
 * its shape. Far fewer shapes arise than rows, so each shape is advanced once, and a row only adds offsets.
 */
#include <stdlib.h>

#include "pools/binomial.h"
#include "pools/features.h"
#include "pools/hypergeometric.h"

enum {
    SHAPE,    /* the number of the row's shape */
    UNPLACED, /* from here, the route's cells; the cards of this face dealt so far, if decks are shared; and
                 the results' offsets */
};

enum { FINISHED = -1 }; /* in place of a shape, once every result is a number */

/* How a row splits. Rows that agree in this share their probabilities. */
typedef struct {
    urn from;
    int64_t first, last;
} split;

enum { SPLIT_WORDS = sizeof(split) / sizeof(int64_t) };

typedef struct {
    uint64_t pools;        /* as in the facts of a node */
    int64_t reach, enough; /* likewise */
    int64_t first, last;   /* the outcomes that its rows can have in the next step */
    int64_t start;         /* where those begin in `change_of_outcome` */
} shape_facts;

/* The rows between two steps. */
typedef struct {
    row_set rows, shapes;
    list facts; /* of each shape */
} stage;

typedef struct {
    question asked;
    route path;
    folding formulas;
    odds_walked *walked;
    workspace *space;
    odds_status status;
    int is_traced, has_unknown;
    size_t results, first_result; /* with any label; and where they start in a row */
    stage before, after;
    row_set finished, splits;
    list split_starts, probabilities, trace;
    list changes; /* each is a new shape, and what is added to each offset */
    list
        change_of_outcome; /* for each shape and outcome, where its change starts, or -1 until it is needed */
    int64_t *row, *nodes;
    formula *values;
} walk;

static void spend(walk *state, double seconds) {
    seconds += 1.5e-8 * (double)state->formulas.after.work;
    state->formulas.after.work = 0;
    state->walked->seconds += seconds;
    odds_spend(state->space, seconds);
}

static void trace(walk *state, int64_t word) {
    *(int64_t *)extend(state->space, &state->trace, 1, sizeof(int64_t)) = word;
}

static shape_facts *facts_of_shape(const stage *of, int64_t shape) {
    return (shape_facts *)of->facts.items + shape;
}

/* The shape of `state->values`, after the present step. Writes their offsets too. */
static int64_t find_shape(walk *state, int64_t *offsets) {
    int64_t has_nodes = 0;
    for (size_t at = 0; at < state->results; at++) {
        has_nodes |= state->nodes[at] = state->values[at].node;
        offsets[at] = state->values[at].offset;
        state->has_unknown |= is_unknown(state->values[at]);
    }
    if (!has_nodes)
        return FINISHED;
    const int64_t shape =
        (int64_t)intern_row(state->space, &state->after.shapes, state->nodes, state->results);
    if (shape == state->after.facts.count) {
        shape_facts *all = extend(state->space, &state->after.facts, 1, sizeof(shape_facts));
        *all = (shape_facts){.first = INT64_MAX, .last = -1};
        for (size_t at = 0; at < state->results; at++) {
            facts *one = facts_at(&state->formulas.after, state->nodes[at]);
            all->pools |= one->pools;
            all->reach = one->reach > all->reach ? one->reach : all->reach;
            all->enough = one->enough > all->enough ? one->enough : all->enough;
            one->users = one->users ? 2 : 1;
        }
    }
    return shape;
}

/* What an outcome of the present step does to the rows of one shape. */
static const int64_t *find_change(walk *state, int64_t shape, int64_t outcome) {
    const shape_facts *old = facts_of_shape(&state->before, shape);
    const int64_t alike = old->enough > old->first ? old->enough : old->first;
    outcome = outcome < alike ? outcome : alike;
    int32_t *start = (int32_t *)state->change_of_outcome.items + (old->start + outcome - old->first);
    if (*start < 0) {
        const int64_t *nodes = state->before.shapes.rows + (size_t)shape * state->results;
        for (size_t at = 0; at < state->results; at++)
            state->values[at] = advance_formula(&state->formulas, (formula){nodes[at], 0}, outcome);
        *start = state->changes.count;
        int64_t *change = extend(state->space, &state->changes, 1 + (int64_t)state->results, sizeof(int64_t));
        change[0] = find_shape(state, change + 1);
        spend(state, 2e-8);
    }
    return (const int64_t *)state->changes.items + *start;
}

/* Files `state->row` under the next step, or among the finished rows. */
static inline void arrive(walk *state, double weight) {
    const int is_finished = state->row[SHAPE] == FINISHED;
    row_set *set = is_finished ? &state->finished : &state->after.rows;
    const int64_t *row = state->row + (is_finished ? state->first_result : 0);
    if (set->size == set->room)
        odds_grow_rows(state->space, set, 1);
    add_weighted_row(set, row, weight);
    if (state->is_traced) {
        const int64_t index = *slot_of_row(set, row) - 1;
        trace(state, is_finished ? ~index : index);
    }
}

static split split_of(const walk *state, const step *now, const int64_t *row) {
    const int64_t reach = facts_of_shape(&state->before, row[SHAPE])->reach;
    if (now->tables >= 0) {
        if (reach == 0)
            return (split){.from.drawn = -1};
        const int64_t *ends = state->asked.tables + column_at(&state->asked, now->tables)[now->face] + reach;
        return (split){.from.drawn = -1, .first = ends[-2], .last = ends[-1] - 1};
    }
    const int64_t *unplaced = row + UNPLACED + now->cell;
    split ways = {.from.drawn = *unplaced};
    if (now->is_deck) {
        ways.from.good = (int64_t)now->share.high - (now->hand ? row[state->first_result - 1] : 0);
        ways.from.bad = (int64_t)now->later.high;
        for (size_t earlier = 1; earlier <= now->hand; earlier++)
            ways.from.bad -= *(unplaced - earlier);
        ways.first = fewest_good(ways.from);
        ways.last = most_good(ways.from);
    } else {
        ways.first = now->to_come ? 0 : *unplaced;
        ways.last = *unplaced;
    }
    /* Once enough dice show the faces to fill every window, more make no difference. */
    if (reach < ways.last && !state->path.shares_deck)
        ways.last = reach > ways.first ? reach : ways.first;
    return ways;
}

static wide widened(careful_sum sum) {
    return wide_from_parts(sum.high, sum.low, 0);
}

static trial trial_of(const step *now) {
    careful_sum all = now->later;
    add_carefully(&all, now->share.high);
    if (add_carefully(&all, now->share.low) == 0) /* underflow, so the rows that come here weigh nothing */
        return trial_with_odds(1, 0);
    return (trial){wide_over(widened(now->share), widened(all)),
                   wide_over(widened(now->later), widened(all))};
}

static const double *probabilities_of(walk *state, const step *now, split ways) {
    static const double certain = 1;
    if (ways.first == ways.last)
        return &certain;
    if (now->tables >= 0)
        return state->asked.shares + ways.first;
    const int64_t key[] = {ways.from.drawn, ways.from.good, ways.from.bad, ways.last};
    const size_t index = intern_row(state->space, &state->splits, key, 4);
    if (index == (size_t)state->split_starts.count) {
        const int64_t outcomes = ways.last - ways.first + 1;
        *(int32_t *)extend(state->space, &state->split_starts, 1, sizeof(int32_t)) =
            state->probabilities.count;
        spend(state, 2e-7 + 3e-8 * (double)outcomes);
        double *pmf = extend(state->space, &state->probabilities, outcomes, sizeof(double));
        if (now->is_deck) {
            spend(state, hypergeometric_seconds(ways.from));
            hypergeometric(ways.from, ways.first, ways.last, pmf);
        } else {
            pmf[ways.last] = binomial_head(trial_of(now), ways.from.drawn, ways.last, pmf);
        }
    }
    return (const double *)state->probabilities.items + ((const int32_t *)state->split_starts.items)[index];
}

/* The unplaced dice of a pool that no result looks at any more are forgotten, so that more rows merge. Cards
 * from a shared deck are not, since they bear on the other hands. */
static void forget_unread_pools(walk *state) {
    const uint64_t pools = facts_of_shape(&state->after, state->row[SHAPE])->pools;
    for (size_t cell = 0; cell < state->path.cells && !state->path.shares_deck; cell++)
        if (!(pools >> state->path.pool_of_cell[cell] & 1))
            state->row[UNPLACED + cell] = 0;
}

static inline void move(walk *state, const step *now, const int64_t *old, int64_t outcome, double weight) {
    const int64_t *change = find_change(state, old[SHAPE], outcome);
    int64_t *row = state->row;
    const size_t first_result = state->first_result;
    for (size_t at = 0; at < state->results; at++)
        state->has_unknown |=
            __builtin_add_overflow(old[first_result + at], change[1 + at], row + first_result + at);
    if ((row[SHAPE] = change[0]) != FINISHED) {
        for (size_t at = UNPLACED; at < first_result; at++)
            row[at] = old[at];
        if (now->tables < 0) {
            row[UNPLACED + now->cell] = 0;
            row[UNPLACED + now->next_cell] += old[UNPLACED + now->cell] - outcome;
            if (now->hands > 1)
                row[first_result - 1] = now->hand + 1 < now->hands ? old[first_result - 1] + outcome : 0;
        }
        if (facts_of_shape(&state->after, row[SHAPE])->pools !=
            facts_of_shape(&state->before, old[SHAPE])->pools)
            forget_unread_pools(state);
    }
    arrive(state, weight);
}

/* Sets aside a place for the change of each shape, under each outcome that some row of that shape can have.
 */
static void list_outcomes(walk *state, const step *now) {
    const row_set *rows = &state->before.rows;
    double moves = 0;
    if (state->is_traced)
        trace(state, (int64_t)rows->size);
    for (size_t index = 0; index < rows->size; index++) {
        const int64_t *row = rows->rows + index * rows->width;
        const split ways = split_of(state, now, row);
        shape_facts *shape = facts_of_shape(&state->before, row[SHAPE]);
        shape->first = ways.first < shape->first ? ways.first : shape->first;
        shape->last = ways.last > shape->last ? ways.last : shape->last;
        moves += (double)(ways.last - ways.first + 1);
        if (state->is_traced)
            memcpy(extend(state->space, &state->trace, SPLIT_WORDS, sizeof(int64_t)), &ways, sizeof ways);
    }
    odds_foresee(state->space, moves * (1e-8 + state->asked.sizes.seconds_per_traced_move));
    for (int32_t index = 0; index < state->before.facts.count; index++) {
        shape_facts *shape = facts_of_shape(&state->before, index);
        const int64_t outcomes = shape->last - shape->first + 1;
        shape->start = state->change_of_outcome.count;
        memset(extend(state->space, &state->change_of_outcome, outcomes, sizeof(int32_t)), -1,
               (size_t)outcomes * sizeof(int32_t));
    }
}

static void take_step(walk *state, const step *now) {
    const stage spent = state->before;
    state->before = state->after;
    state->after = spent;
    clear_row_set(&state->after.rows);
    clear_row_set(&state->after.shapes);
    clear_row_set(&state->splits);
    state->after.facts.count = state->changes.count = state->change_of_outcome.count = 0;
    state->split_starts.count = state->probabilities.count = 0;
    begin_step(&state->formulas);
    list_outcomes(state, now);

    const row_set *rows = &state->before.rows;
    const double seconds_per_move =
        1e-8 + 1e-9 * (double)rows->width + state->asked.sizes.seconds_per_traced_move;
    for (size_t index = 0; index < rows->size && !state->has_unknown; index++) {
        const int64_t *row = rows->rows + index * rows->width;
        const split ways = split_of(state, now, row);
        const int64_t moves = ways.last - ways.first + 1;
        const int is_past_caches = (state->after.rows.size + state->finished.size) * rows->width > 200000;
        spend(state, (double)moves * (seconds_per_move + (is_past_caches ? 3e-8 : 0)));
        const double weight = weight_of_row(rows, index), *pmf = probabilities_of(state, now, ways);
        for (int64_t i = 0; i < moves; i++)
            move(state, now, row, ways.first + i, weight * pmf[i]);
    }
}

static void start(walk *state) {
    const odds_walk_sizes *sizes = &state->asked.sizes;
    const route *path = &state->path;
    const size_t labels = sizes->has_labels != 0, view_words = 3 * sizes->views;
    state->results = labels + sizes->results;
    state->first_result = UNPLACED + path->cells + (path->shares_deck != 0);
    const size_t width = state->first_result + state->results;
    state->before = state->after =
        (stage){.rows = empty_row_set(width, 0), .shapes = empty_row_set(state->results, 0)};
    state->finished = empty_row_set(state->results, 0);
    state->splits = empty_row_set(4, 0);
    state->row = odds_take_zeroed(state->space, width, sizeof(int64_t));
    state->nodes = odds_take(state->space, state->results, sizeof(int64_t));
    state->values = odds_take(state->space, state->results, sizeof(formula));
    start_folding(&state->formulas, state->space, path);
    if (state->is_traced) {
        trace(state, (int64_t)path->size);
        for (size_t face = 0; face < sizes->faces; face++)
            trace(state, path->step_of_face[face]);
    }
    for (size_t at = 0; at < sizes->rows && !state->has_unknown; at++) {
        const int64_t *given = starting_row(path, at);
        if (labels)
            state->values[0] = number(given[view_words + path->cells]);
        if (!at || memcmp(given, starting_row(path, at - 1), view_words * sizeof(int64_t)))
            write_first_formulas(&state->formulas, given, state->values + labels);
        memset(state->row + UNPLACED, 0, path->cells * sizeof(int64_t));
        for (size_t cell = 0; cell < path->cells; cell++)
            state->row[UNPLACED + path->first_cell[cell]] += given[view_words + cell];
        if ((state->row[SHAPE] = find_shape(state, state->row + state->first_result)) != FINISHED)
            forget_unread_pools(state);
        arrive(state, state->asked.weights[at]);
        spend(state, 3e-8 + 1e-9 * (double)width);
    }
}

static void free_rows(walk *state) {
    free_row_set(&state->before.rows);
    free_row_set(&state->before.shapes);
    free_row_set(&state->after.rows);
    free_row_set(&state->after.shapes);
    free_row_set(&state->splits);
    free_folding(&state->formulas);
}

static odds_status hand_over(walk *state) {
    const row_set *finished = &state->finished;
    const size_t rows = finished->size, results = finished->width;
    spend(state, 5e-8 * (double)rows);
    free_rows(state);
    int64_t *order = extend(state->space, &state->trace, (int64_t)rows, sizeof(int64_t)), largest = 0;
    for (const int64_t *value = finished->rows; value < finished->rows + rows * results; value++) {
        if (*value == ODDS_UNKNOWN)
            return ODDS_OK;
        largest = llabs(*value) > largest ? llabs(*value) : largest;
    }
    const odds_status status = ascending_rows(finished, order);
    if (status != ODDS_OK)
        return status;
    const size_t traced = state->is_traced ? (size_t)state->trace.count : 0;
    int64_t *block = malloc((rows * (results + 1) + traced) * sizeof(int64_t));
    if (!block)
        return ODDS_NO_MEMORY;
    for (size_t at = 0; at < rows; at++) {
        const size_t index = (size_t)order[at];
        for (size_t column = 0; column < results; column++)
            block[column * rows + at] = finished->rows[index * results + column];
        const double weight = weight_of_row(finished, index);
        memcpy(block + results * rows + at, &weight, sizeof weight);
    }
    memcpy(block + rows * (results + 1), state->trace.items, traced * sizeof(int64_t));
    *state->walked = (odds_walked){rows, traced, block, largest, state->walked->seconds};
    return ODDS_OK;
}

static void run(workspace *space, void *task) {
    walk *state = task;
    state->space = space;
    state->path = odds_plan_route(space, &state->asked);
    start(state);
    for (size_t at = 0; at < state->path.size && !state->has_unknown; at++) {
        const step *now = state->path.steps + at;
        const double before = state->walked->seconds;
        if (state->after.rows.size == 0 && !state->is_traced)
            break;
        take_step(state, now);
        /* A row lives on when no die shows the faces, so while the rows grow, steps seldom get cheaper. */
        if (now->to_come > 1 && state->after.rows.size >= state->before.rows.size)
            odds_foresee(space, (state->walked->seconds - before) * (double)(now->to_come - 1) / 3);
    }
    if (!state->has_unknown)
        state->status = hand_over(state);
}

odds_status odds_walk(odds_walk_sizes sizes, const int64_t *kinds, const double *shares,
                      const int64_t *columns, const int64_t *tables, const int64_t *views,
                      const int64_t *features, const int64_t *code, const int64_t *rows,
                      const double *weights, odds_allowance allowance, odds_walked *walked) {
    *walked = (odds_walked){.seconds = 3e-7 * (double)sizes.faces};
    walk state = {
        .asked = {sizes, kinds, columns, tables, views, features, code, rows, shares, weights},
        .walked = walked,
        .is_traced = sizes.seconds_per_traced_move > 0,
    };
    const odds_status status = odds_run_within(allowance, run, &state);
    free_rows(&state);
    free_row_set(&state.finished);
    return status == ODDS_OK ? state.status : status;
}

void odds_free_walked(odds_walked *walked) {
    free(walked->block);
    walked->block = NULL;
}

/* Formulas: what is left of a program when some of its inputs are known, or partly known.
 *
 * A formula is simplified as it is made, and equal formulas share one node. So two ways for the dice to have
 * fallen so far can be merged whenever their formulas have the same number. Each node has bounds on its
 * value, and becomes a number as soon as they meet: `x > 3` is settled once x is known to be at least 4. */
#ifndef ODDSMITH_FORMULA_H
#define ODDSMITH_FORMULA_H

#include <string.h>

#include "chain/workspace.h"
#include "rows/machine.h"
#include "rows/row_set.h"

/* A node's value plus an offset. Node 0 has the value 0, so a number is an offset alone. Sums keep all their
 * numbers in the offset, which lets formulas that differ only by a running total share their node. */
typedef struct {
    int64_t node, offset;
} formula;

/* Which of a pool's dice still count: pass over `skip` of them, and then keep `take`. */
typedef struct {
    int64_t skip, take;
} window;

/* An operation of rows.h on a, b and c, or a leaf, whose operation is negative: see features.c. */
typedef struct {
    int64_t operation;
    int64_t detail; /* of a lookup, its place in the program */
    formula a, b;
    union {
        formula c;
        window dice; /* of a leaf */
    };
} node;

/* Both ends are infinite for a value that may turn out unknown. Such a value is never simplified away, since
 * it may hide a fault. */
typedef struct {
    double low, high;
} bounds;

/* What is known of a node, from its operands. */
typedef struct {
    bounds range;
    uint64_t pools; /* a bit for each pool whose unplaced dice it looks at */
    /* In the next step, so many dice on the step's faces are enough to settle all that it asks of their pool.
     */
    int64_t reach;
    /* Outcomes of the next step from this one up all make the same of it. That formula is `if_enough`, whose
     * node is -1 until it is needed. */
    int64_t enough;
    formula if_enough;
    int32_t depth; /* of its operands within operands */
    int32_t users; /* how many nodes use it, up to 2 */
} facts;

typedef struct {
    workspace *space;
    const instruction *code;
    row_set nodes;
    list known;  /* the facts of each node */
    size_t work; /* counts the nodes that are looked at, for the caller to pay for */
} formulas;

enum { DEEPEST = 4000 }; /* a deeper formula is unknown, so that recursion cannot exhaust the stack */

static const formula UNKNOWN = {0, ODDS_UNKNOWN};

static inline formula number(int64_t value) {
    return (formula){0, value};
}

static inline int is_unknown(formula value) {
    return value.offset == ODDS_UNKNOWN;
}

static inline node node_at(const formulas *store, int64_t index) {
    node found;
    memcpy(&found, store->nodes.rows + (size_t)index * store->nodes.width, sizeof found);
    return found;
}

static inline facts *facts_at(const formulas *store, int64_t index) {
    return (facts *)store->known.items + index;
}

static inline bounds bounds_from(double low, double high) {
    return low >= -LARGEST_KNOWN && high <= LARGEST_KNOWN ? (bounds){low, high}
                                                          : (bounds){-INFINITY, INFINITY};
}

static inline bounds bounds_of(const formulas *store, formula value) {
    const bounds range = facts_at(store, value.node)->range;
    const double offset = (double)value.offset;
    return fabs(offset) > LARGEST_KNOWN ? (bounds){-INFINITY, INFINITY}
                                        : bounds_from(range.low + offset, range.high + offset);
}

/* Sums are exact for as long as they fit in a word, which is further than other operations go. */
static inline formula shift(formula value, int64_t amount) {
    if (is_unknown(value) || amount == ODDS_UNKNOWN ||
        __builtin_add_overflow(value.offset, amount, &value.offset) || is_unknown(value))
        return UNKNOWN;
    return value;
}

/* A row's number in a set, to which it is added if it is new. */
static inline size_t intern_row(workspace *space, row_set *set, const int64_t *row, size_t width) {
    if (set->size == set->room)
        odds_grow_rows(space, set, 0);
    return place_row(set, row, width);
}

/* Room for more items at the end of a list. */
static inline void *extend(workspace *space, list *items, int64_t more, size_t item_size) {
    if (more > INT32_MAX / 2 - items->count)
        odds_take(space, SIZE_MAX, 1); /* gives up, for want of memory */
    const int32_t count = items->count + (int32_t)more;
    if (count > items->room || !items->items)
        odds_grow(space, items, count, item_size);
    items->count = count;
    return (char *)items->items + (size_t)(count - more) * item_size;
}

/* Empties a store, and makes a new one ready for use. */
void clear_formulas(formulas *store);

/* A node as a formula. `own` holds its bounds and, for a leaf, its other facts; its operands add theirs. */
formula add_node(formulas *store, node made, facts own);

formula combine(formulas *store, int64_t operation, formula a, formula b);
formula choose(formulas *store, formula condition, formula then, formula otherwise);
formula look_up(formulas *store, int64_t place, formula key, formula otherwise);

#endif

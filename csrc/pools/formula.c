#include "pools/formula.h"

enum { NODE_WORDS = sizeof(node) / sizeof(int64_t) };

static const bounds ANY = {-INFINITY, INFINITY};

static int is_bounded(bounds range) {
    return range.high <= LARGEST_KNOWN;
}

static double lesser(double a, double b) {
    return a < b ? a : b;
}

static double greater(double a, double b) {
    return a > b ? a : b;
}

static bounds hull(bounds a, bounds b) {
    return (bounds){lesser(a.low, b.low), greater(a.high, b.high)};
}

void clear_formulas(formulas *store) {
    const int64_t zero[NODE_WORDS] = {0};
    store->nodes.width = NODE_WORDS;
    clear_row_set(&store->nodes);
    store->known.count = 0;
    intern_row(store->space, &store->nodes, zero, NODE_WORDS);
    *(facts *)extend(store->space, &store->known, 1, sizeof(facts)) = (facts){0};
}

static void inherit(facts *own, facts *operand) {
    own->pools |= operand->pools;
    own->enough = operand->enough > own->enough ? operand->enough : own->enough;
    own->reach = operand->reach > own->reach ? operand->reach : own->reach;
    own->depth = operand->depth >= own->depth ? operand->depth + 1 : own->depth;
    operand->users = operand->users ? 2 : 1;
}

formula add_node(formulas *store, node made, facts own) {
    store->work++;
    own.range = bounds_from(own.range.low, own.range.high);
    if (own.range.low == own.range.high)
        return number((int64_t)own.range.low);
    int64_t words[NODE_WORDS];
    memcpy(words, &made, sizeof made);
    const int64_t index = (int64_t)intern_row(store->space, &store->nodes, words, NODE_WORDS);
    if (index == store->known.count) {
        own.if_enough.node = -1;
        inherit(&own, facts_at(store, made.a.node));
        inherit(&own, facts_at(store, made.b.node));
        if (made.operation == ODDS_SELECT)
            inherit(&own, facts_at(store, made.c.node));
        *(facts *)extend(store->space, &store->known, 1, sizeof(facts)) = own;
    }
    return facts_at(store, index)->depth > DEEPEST ? UNKNOWN : (formula){index, 0};
}

/* For an operation that only rises or only falls with each operand, while the other stays put. */
static bounds bound_by_corners(int64_t operation, bounds a, bounds b) {
    bounds range = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        const double value = compute_one(operation, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low);
        if (isnan(value))
            return ANY;
        range = hull(range, (bounds){value, value});
    }
    return range;
}

static bounds bound_power(bounds base, bounds exponent) {
    if (exponent.low < 0)
        return ANY;
    if (base.low >= 1)
        return bound_by_corners(ODDS_POWER, base, exponent);
    const double size = compute_one(ODDS_POWER, greater(greater(-base.low, base.high), 1), exponent.high);
    const int is_even = exponent.low == exponent.high && fmod(exponent.low, 2) == 0;
    return bounds_from(base.low == 0 || is_even ? 0 : -size, size);
}

static bounds bound_operation(int64_t operation, bounds a, bounds b) {
    if (!is_bounded(a) || !is_bounded(b))
        return ANY;
    const int are_apart = a.high < b.low || b.high < a.low;
    switch (operation) {
    case ODDS_ADD:
        return (bounds){a.low + b.low, a.high + b.high};
    case ODDS_SUBTRACT:
        return (bounds){a.low - b.high, a.high - b.low};
    case ODDS_MIN:
        return (bounds){lesser(a.low, b.low), lesser(a.high, b.high)};
    case ODDS_MAX:
        return (bounds){greater(a.low, b.low), greater(a.high, b.high)};
    case ODDS_EQUAL:
        return (bounds){0, !are_apart};
    case ODDS_UNEQUAL:
        return (bounds){are_apart, 1};
    case ODDS_LESS:
        return (bounds){a.high < b.low, a.low < b.high};
    case ODDS_AT_MOST:
        return (bounds){a.high <= b.low, a.low <= b.high};
    case ODDS_GREATER:
        return (bounds){a.low > b.high, a.high > b.low};
    case ODDS_AT_LEAST:
        return (bounds){a.low >= b.high, a.high >= b.low};
    case ODDS_MULTIPLY:
        return bound_by_corners(operation, a, b);
    case ODDS_FLOOR_DIVIDE:
        return b.low > 0 || b.high < 0 ? bound_by_corners(operation, a, b) : ANY;
    case ODDS_MODULO:
        return b.low > 0 ? (bounds){0, b.high - 1} : ANY;
    case ODDS_POWER:
        return bound_power(a, b);
    default:
        return ANY;
    }
}

static formula add_operation(formulas *store, int64_t operation, formula a, formula b) {
    const bounds range = bound_operation(operation, bounds_of(store, a), bounds_of(store, b));
    return add_node(store, (node){.operation = operation, .a = a, .b = b}, (facts){.range = range});
}

static formula without_offset(formula value) {
    return (formula){value.node, 0};
}

static formula add(formulas *store, formula a, formula b) {
    if (!a.node || !b.node)
        return a.node ? shift(a, b.offset) : shift(b, a.offset);
    const formula sum = add_operation(store, ODDS_ADD, without_offset(a), without_offset(b));
    return shift(shift(sum, a.offset), b.offset);
}

static formula subtract(formulas *store, formula a, formula b) {
    formula difference = without_offset(a);
    if (a.node == b.node && is_bounded(facts_at(store, a.node)->range))
        difference = number(0);
    else if (b.node)
        difference = add_operation(store, ODDS_SUBTRACT, difference, without_offset(b));
    return shift(shift(difference, a.offset), -b.offset);
}

typedef struct {
    formula of;
    int64_t times;
} multiple;

/* A node as a number times another. A run of products holds one number at most, as its outermost factor. */
static multiple split_factor(const formulas *store, int64_t index) {
    const node product = node_at(store, index);
    const int is_multiple = product.operation == ODDS_MULTIPLY && !product.b.node;
    return is_multiple ? (multiple){product.a, product.b.offset} : (multiple){{index, 0}, 1};
}

static formula multiply(formulas *store, formula a, formula b) {
    if (a.node && b.node) {
        const multiple left = a.offset ? (multiple){a, 1} : split_factor(store, a.node);
        const multiple right = b.offset ? (multiple){b, 1} : split_factor(store, b.node);
        const formula product = add_operation(store, ODDS_MULTIPLY, left.of, right.of);
        return combine(store, ODDS_MULTIPLY, product,
                       multiply(store, number(left.times), number(right.times)));
    }
    const formula scaled = a.node ? a : b;
    const multiple old = split_factor(store, scaled.node);
    const int64_t factor = a.node ? b.offset : a.offset;
    int64_t offset, times;
    if (__builtin_mul_overflow(scaled.offset, factor, &offset) ||
        __builtin_mul_overflow(old.times, factor, &times))
        return UNKNOWN;
    if (!scaled.node || times == 1)
        return shift(old.of, offset);
    return shift(add_operation(store, ODDS_MULTIPLY, old.of, number(times)), offset);
}

static formula compare(formulas *store, int64_t operation, formula a, formula b) {
    const bounds range = bounds_of(store, a);
    if (operation == ODDS_UNEQUAL && !b.node && !b.offset && range.low == 0 && range.high == 1)
        return a;
    if (a.node == b.node && is_bounded(range))
        return combine(store, operation, number(a.offset), number(b.offset));
    /* In max(x, 2) >= 5, the 2 makes no difference. */
    const node left = node_at(store, a.node);
    if ((left.operation == ODDS_MAX || left.operation == ODDS_MIN) && is_bounded(range)) {
        const bounds latest = bounds_of(store, shift(left.b, a.offset)), level = bounds_of(store, b);
        if (left.operation == ODDS_MAX ? latest.high < level.low : latest.low > level.high)
            return combine(store, operation, shift(left.a, a.offset), b);
    }
    /* Only the difference of the offsets matters. */
    const int64_t common = a.node ? a.offset : b.offset;
    a = shift(a, -common), b = shift(b, -common);
    return is_unknown(a) || is_unknown(b) ? UNKNOWN : add_operation(store, operation, a, b);
}

/* Whether `a` is sure to be the maximum, or the minimum, of the two: by their bounds, or as 9x is beside 4x.
 */
static int prevails(const formulas *store, int64_t operation, formula a, formula b) {
    const formula higher = operation == ODDS_MAX ? a : b, lower = operation == ODDS_MAX ? b : a;
    const bounds above = bounds_of(store, higher), below = bounds_of(store, lower);
    if (!is_bounded(above) || !is_bounded(below))
        return 0;
    if (above.low >= below.high)
        return 1;
    if (!a.node || !b.node || higher.offset < lower.offset)
        return 0;
    const multiple one = split_factor(store, higher.node), other = split_factor(store, lower.node);
    return one.of.node == other.of.node && one.times >= other.times && bounds_of(store, one.of).low >= 0;
}

/* A run of maxima, or of minima, holds one number at most, as its outermost second operand. */
static formula take_extreme(formulas *store, int64_t operation, formula a, formula b) {
    if (!a.node)
        return take_extreme(store, operation, b, a);
    if (prevails(store, operation, a, b))
        return a;
    if (prevails(store, operation, b, a))
        return b;
    const node left = node_at(store, a.node), right = node_at(store, b.node);
    if (left.operation == operation) {
        const formula earlier = shift(left.a, a.offset), latest = shift(left.b, a.offset);
        if (prevails(store, operation, latest, b))
            return a;
        if (prevails(store, operation, b, latest))
            return combine(store, operation, earlier, b);
        if (!latest.node && b.node)
            return combine(store, operation, combine(store, operation, earlier, b), latest);
    }
    if (right.operation == operation && !right.b.node)
        return combine(store, operation, combine(store, operation, a, shift(right.a, b.offset)),
                       shift(right.b, b.offset));
    return add_operation(store, operation, a, b);
}

formula combine(formulas *store, int64_t operation, formula a, formula b) {
    if (is_unknown(a) || is_unknown(b))
        return UNKNOWN;
    if (operation == ODDS_ADD)
        return add(store, a, b);
    if (operation == ODDS_SUBTRACT)
        return subtract(store, a, b);
    if (operation == ODDS_MULTIPLY)
        return multiply(store, a, b);
    if (!a.node && !b.node) {
        const double left = known((double)a.offset), right = known((double)b.offset);
        return number(whole_or_unknown(compute_one(operation, left, right)));
    }
    if (operation == ODDS_MIN || operation == ODDS_MAX)
        return take_extreme(store, operation, a, b);
    if (operation >= ODDS_EQUAL && operation <= ODDS_AT_LEAST)
        return compare(store, operation, a, b);
    return add_operation(store, operation, a, b);
}

formula choose(formulas *store, formula condition, formula then, formula otherwise) {
    if (!condition.node)
        return is_unknown(condition) ? UNKNOWN : condition.offset ? then : otherwise;
    const bounds tested = bounds_of(store, condition);
    if (tested.low > 0 || tested.high < 0)
        return then;
    const bounds range = is_bounded(tested) ? hull(bounds_of(store, then), bounds_of(store, otherwise)) : ANY;
    if (is_bounded(range) && then.node == otherwise.node) {
        const formula holds = combine(store, ODDS_UNEQUAL, condition, number(0));
        const formula gain = combine(store, ODDS_MULTIPLY, holds, number(then.offset - otherwise.offset));
        return combine(store, ODDS_ADD, otherwise, gain);
    }
    return add_node(store, (node){.operation = ODDS_SELECT, .a = condition, .b = then, .c = otherwise},
                    (facts){.range = range});
}

formula look_up(formulas *store, int64_t place, formula key, formula otherwise) {
    const bounds keys = bounds_of(store, key);
    if (!key.node && !is_bounded(keys))
        return UNKNOWN;
    const instruction *entries = store->code + place + 1;
    const int64_t count = store->code[place].b;
    bounds range = {INFINITY, -INFINITY};
    double unmatched = keys.high - keys.low + 1;
    store->work += (size_t)count / 16;
    for (const instruction *entry = entries; entry < entries + count; entry++) {
        const double matched = lesser((double)entry->b, keys.high) - greater((double)entry->a, keys.low) + 1;
        if (matched > 0) {
            range = hull(range, (bounds){(double)entry->c, (double)entry->c});
            unmatched -= matched;
        }
    }
    if (range.low > range.high && is_bounded(keys))
        return otherwise;
    if (unmatched > 0)
        range = is_bounded(keys) ? hull(range, bounds_of(store, otherwise)) : ANY;
    return add_node(store, (node){.operation = ODDS_LOOKUP, .detail = place, .a = key, .b = otherwise},
                    (facts){.range = range});
}

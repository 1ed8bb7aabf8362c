"""Walks a tree with interval arithmetic, to bound what cutting its explosions short can change.

A computed roll becomes the true one by lengthening its runs of hits, one run at a time. A result is uncertain
wherever one such step can move it. So the body of a `let` is walked once with no name cut, and once more for
each name that a cut can change, with that name far out and the others anywhere. In `if(a > b, a, 0)`, with a
and b both `d6!`, that leaves only 0 and the far values uncertain.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from math import inf, log10
from typing import Any, NamedTuple, TypeAlias, TypeVar

from oddsmith import intervals
from oddsmith.budget import Budget
from oddsmith.dice.bounds import pools
from oddsmith.dice.bounds.faults import FaultFinder, PossibleFault
from oddsmith.dice.bounds.growth import EXPONENTIAL, Growth, growth_within, log10_of
from oddsmith.dice.bounds.pools import Parts, PoolSupport, Run
from oddsmith.dice.bounds.support import (
    Ranges,
    Support,
    binary,
    common_spacing,
    constant,
    narrow,
    one_of,
    unary,
    unite,
)
from oddsmith.dice.truncation import FIRST_DIGITS, Truncation
from oddsmith.errors import InvalidExpression
from oddsmith.intervals import EVERYTHING, ONE, ZERO, ZERO_OR_ONE, Interval, hull, interval_of, overlap
from oddsmith.notation.tree import (
    AnyPool,
    Apply,
    Deal,
    Draw,
    Each,
    Explode,
    Flip,
    Given,
    If,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Product,
    Query,
    Record,
    Require,
    Reroll,
    Sum,
)
from oddsmith.operators import BINARY, COMPARISONS

T = TypeVar("T")
Key: TypeAlias = tuple[str, str | None]  # a name, and its field if it is a record
# Gives the range of a node that reads no names by rolling it. That costs more than intervals, and is tighter.
Measure: TypeAlias = Callable[[Node], Interval]

_LONG_RUN = 10**400  # so many hits that no constant in an expression is likely to stand in their way
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_TRIMMED_FROM = 300  # digits; see `Truncation.is_open_above`


@dataclass(slots=True)
class Bounds:
    """What the analysis finds for a whole expression, or for one field of a record."""

    support: Support
    cut_digits: float  # the probability that any run is cut is under 10^-cut_digits
    faults: list[PossibleFault]
    names_are_uncertain: bool  # a cut can change the value of a name
    is_rescaled: bool  # a cut can change the probability of a `given`, by which all others are divided

    @property
    def uncertain(self) -> Ranges:
        return self.support.uncertain

    def digits_of_shift(self, centre: intervals.End = 0) -> float:
        """The logarithm of how far from `centre` the cut rolls lie. It is infinite if that has no bound.

        The cut moves a mean by at most this distance times its own probability, and a variance by the square.
        """
        low, high = uncertain = hull(self.uncertain)
        if uncertain.is_finite:
            distance = max(high - centre, centre - low)
            return log10_of(distance) if distance else -inf
        growth = self.support.growth
        # From one term of growth.py's series to the next, a square grows by at most 1.5^(2 * degree).
        if 2 * log10(1.5) * growth.degree >= self.cut_digits - 1:
            return inf
        return growth.digits_past_the_cut + log10(2)  # the centre is no larger than the values are


def bounds_of(
    tree: Node,
    truncation: Truncation,
    budget: Budget,
    field: str | None = None,
    names: Mapping[str, Support] | None = None,
    measure: Measure | None = None,
) -> Bounds:
    """Bounds a tree that has been evaluated with this truncation. `names` describes a game's variables."""
    analysis = _Analysis(truncation, budget, measure)
    scope = _Scope({(name, None): each for name, each in names.items()}, {}, {}) if names else _NO_NAMES
    result = analysis.support(tree, scope, field)
    if analysis.is_rescaled and not result.uncertain:
        result = replace(result, uncertain=(result.values,))
    cut_digits = truncation.digits - (0 if analysis.runs is None else analysis.runs.digits_past_the_cut)
    return Bounds(
        result, cut_digits, analysis.faults.found(), analysis.names_are_uncertain, analysis.is_rescaled
    )


def support_after_long_run(tree: Node, explode: Explode, truncation: Truncation, budget: Budget) -> Support:
    """Bounds the rolls in which one explosion runs on almost for ever, and the others stop by the cut."""
    analysis = _Analysis(truncation, budget)
    analysis.long_run, analysis.ignores_cuts = explode, True
    return analysis.support(tree, _NO_NAMES)


class _Scope(NamedTuple):
    """What is known of the names in sight."""

    totals: dict[Key, Support]
    pools: dict[Key, PoolSupport]  # for the names whose single dice are read
    differences: dict[tuple[Key, Key], Interval]  # one name less another, where they have been compared

    def bind(
        self, names: Collection[str], totals: dict[Key, Support], dice: dict[Key, PoolSupport]
    ) -> "_Scope":
        """Adds names, which may hide outer ones."""
        return _Scope(
            self.totals | totals,
            {key: each for key, each in self.pools.items() if key[0] not in names} | dice,
            {
                keys: each
                for keys, each in self.differences.items()
                if not any(key[0] in names for key in keys)
            },
        )

    def with_total(self, key: Key, total: Support) -> "_Scope":
        return _Scope(self.totals | {key: total}, self.pools, self.differences)

    def with_pool(self, key: Key, pool: PoolSupport) -> "_Scope":
        return _Scope(self.totals, self.pools | {key: pool}, self.differences)

    def with_difference(self, left: Key, right: Key, difference: Interval) -> "_Scope":
        both = {(left, right): difference, (right, left): intervals.negate(difference)}
        return _Scope(self.totals, self.pools, self.differences | both)

    def is_uncertain(self, key: Key) -> bool:
        total, pool = self.totals.get(key), self.pools.get(key)
        return bool(total and total.uncertain) or bool(pool and pool.when_cut)


_NO_NAMES = _Scope({}, {}, {})


class _Analysis:
    """Has a method for each kind of node.

    Each gives the `Support` of a number, or of one field of a record.
    """

    def __init__(self, truncation: Truncation, budget: Budget, measure: Measure | None = None) -> None:
        self.truncation = truncation
        self.budget = budget
        self.measure = measure
        self.faults = FaultFinder()
        # How many runs a roll has that could be cut. Under `given`, each is divided by the condition's
        # chance.
        self.runs: Growth | None = None
        self.long_run: Explode | None = None
        # True while the effect of one name, or of the long run, is followed. Other explosions then count as
        # whole.
        self.ignores_cuts = False
        self.names_are_uncertain = False
        self.is_rescaled = False

    def support(self, node: Node, scope: _Scope, field: str | None = None) -> Support:
        if type(node) is Number:
            return constant(node.value)
        self.budget.tick(5)
        result = _METHODS[type(node)](self, node, scope, field)
        if self.measure and node.is_random and not node.reads and not field and result.values.is_finite:
            return result.within(self.measure(node))
        return result

    # Numbers

    def name(self, node: Name, scope: _Scope, field: str | None) -> Support:
        return scope.totals[node.name, node.field or field]

    def record(self, node: Record, scope: _Scope, field: str | None) -> Support:
        assert field is not None
        return self.support(node.fields[field], scope)

    def sum(self, node: Sum, scope: _Scope, field: str | None) -> Support:
        (sign, first), *others = node.terms
        result = self.support(first, scope)
        result = result if sign > 0 else unary("-", result)
        left = _key_of(first) if sign > 0 else None
        for sign, term in others:
            result = binary("+" if sign > 0 else "-", result, self.support(term, scope))
            if left and sign < 0 and (right := _key_of(term)):
                result = result.within(
                    ZERO if left == right else scope.differences.get((left, right), EVERYTHING)
                )
            left = None
        return result

    def product(self, node: Product, scope: _Scope, field: str | None) -> Support:
        result = self.support(node.first, scope)
        for operator, position, operand in node.factors:
            factor = self.support(operand, scope)
            if BINARY[operator].divides:
                self.faults.check_divisor(node, position, factor)
            result = binary(operator, result, factor)
        return result

    def apply(self, node: Apply, scope: _Scope, field: str | None) -> Support:
        arguments = [self.support(argument, scope) for argument in node.arguments]
        if node.function not in BINARY:
            return unary(node.function, arguments[0])
        if node.function == "^":
            self.faults.check_power(node, *arguments)
        return reduce(partial(binary, node.function), arguments)

    def flip(self, node: Flip, scope: _Scope, field: str | None) -> Support:
        probability = self.support(node.probability, scope)
        self.faults.check_probability(node, probability)
        return Support(ZERO_OR_ONE, 1, (ZERO_OR_ONE,) if probability.uncertain else ())

    # Choices

    def logic(self, node: Logic, scope: _Scope, field: str | None) -> Support:
        is_and = node.operator == "and"
        result = constant(int(is_and))
        for operand in node.operands:
            truth = _truth(self._arm(operand, scope, None, bool(result.uncertain)))
            result = binary("min" if is_and else "max", result, truth)
            if result.values == (ZERO if is_and else ONE):
                break
            scope = self._assume(scope, operand, is_and)
        return result

    def choice(self, node: If, scope: _Scope, field: str | None) -> Support:
        truth = _truth(self.support(node.condition, scope))
        arms = [
            self._arm(arm, self._assume(scope, node.condition, holds), field, bool(truth.uncertain))
            for holds, arm in ((True, node.then), (False, node.otherwise))
            if holds in truth.values
        ]
        return one_of(arms, bool(truth.uncertain))

    def lookup(self, node: Lookup, scope: _Scope, field: str | None) -> Support:
        key = self.support(node.key, scope)
        ranges = [Interval(*each) for each in node.keys]
        self.budget.tick(len(ranges))
        if node.otherwise is None:
            self.faults.check_key(node, key, ranges)
        cut_keys = hull(key.uncertain) if key.uncertain else None
        is_uncertain = any(cut_keys and overlap(each, cut_keys) not in (None, cut_keys) for each in ranges)
        entries = zip(ranges, node.entries.values(), strict=True)
        possible = [arm for each, arm in entries if overlap(each, key.values)]
        if node.otherwise and not any(overlap(each, key.values) == key.values for each in ranges):
            possible.append(node.otherwise)
        return one_of(
            [self._arm(arm, scope, field, is_uncertain) for arm in possible or node.arms], is_uncertain
        )

    def given(self, node: Given, scope: _Scope, field: str | None) -> Support:
        is_open = self.faults.uncertain_choices or any(
            scope.is_uncertain((name, feature.field)) for name, feature in node.reads
        )
        outer, self.faults.open_given = self.faults.open_given, node if is_open else None
        attempts = Growth(self.truncation.condition_digits)
        result = self._repeat(attempts, lambda: self.support(node.run, scope, field))
        self.faults.open_given = outer
        return result

    def require(self, node: Require, scope: _Scope, field: str | None) -> Support:
        truth = _truth(self.support(node.condition, scope))
        self.faults.check_condition(truth)
        body = self._arm(node.body, self._assume(scope, node.condition, True), field, bool(truth.uncertain))
        if truth.values == ZERO:  # these rolls are thrown away, whether they are cut or not
            body = body.without_cuts()
        elif truth.uncertain:
            self.is_rescaled = True
            body = replace(body, uncertain=(EVERYTHING if self.long_run else body.values,), period=None)
        # A long run shows where the result can go only if it is sure to meet the condition.
        return replace(body, values=EVERYTHING) if self.long_run and truth.values != ONE else body

    def _arm(self, node: Node, scope: _Scope, field: str | None, is_choice_uncertain: bool) -> Support:
        """Bounds something that is evaluated only after a choice."""
        self.faults.uncertain_choices += is_choice_uncertain
        result = self.support(node, scope, field)
        self.faults.uncertain_choices -= is_choice_uncertain
        return result

    def _assume(self, scope: _Scope, condition: Node, holds: bool) -> _Scope:
        """Narrows the names, now that a condition on them is known to have come out as `holds`."""
        if not condition.reads:
            return scope
        if key := _key_of(condition):
            return scope.with_total(key, narrow(scope.totals[key], "!=", constant(0), holds))
        if isinstance(condition, Logic) and holds == (condition.operator == "and"):
            for operand in condition.operands:
                scope = self._assume(scope, operand, holds)
        elif isinstance(condition, Apply) and condition.function == "not":
            return self._assume(scope, condition.arguments[0], not holds)
        elif isinstance(condition, Apply) and condition.function in COMPARISONS:
            comparison, (left, right) = condition.function, condition.arguments
            left_key, right_key = _key_of(left), _key_of(right)
            for key, test, other in ((left_key, comparison, right), (right_key, _MIRRORED[comparison], left)):
                if key:
                    scope = scope.with_total(
                        key, narrow(scope.totals[key], test, self.support(other, scope), holds)
                    )
            if left_key and right_key:
                spacing = common_spacing([scope.totals[left_key].spacing, scope.totals[right_key].spacing])
                difference = narrow(Support(EVERYTHING, spacing), comparison, constant(0), holds)
                scope = scope.with_difference(left_key, right_key, difference.values)
        return scope

    # Names

    def let(self, node: Let, scope: _Scope, field: str | None) -> Support:
        totals: dict[Key, Support] = {}
        dice: dict[Key, PoolSupport] = {}
        for part in {feature.field for feature in node.features}:
            totals[node.name, part], pool = self._total_and_pool(node.value, scope, part)
            if pool and any(each.field == part and each.function != "total" for each in node.features):
                dice[node.name, part] = pool
        return self._body(node.body, scope, [node.name], totals, dice, field)

    def deal(self, node: Deal, scope: _Scope, field: str | None) -> Support:
        counts = [self.support(count, scope) for count in node.counts]
        is_deck_uncertain = self._check_deck(node, counts, scope)
        totals: dict[Key, Support] = {}
        dice: dict[Key, PoolSupport] = {}
        for name, count, features in zip(node.names, counts, node.features, strict=True):
            for part in {feature.field for feature in features}:
                hand = dice[name, part] = pools.pool_of(count, _face_of(node, part))
                if is_deck_uncertain:
                    hand.make_all_uncertain()
                totals[name, part] = hand.total(None)
        return self._body(node.body, scope, node.names, totals, dice, field)

    def _body(
        self,
        body: Node,
        scope: _Scope,
        names: Collection[str],
        totals: dict[Key, Support],
        dice: dict[Key, PoolSupport],
        field: str | None,
    ) -> Support:
        """Bounds the body with none of the new names cut, and then with each of them cut in turn."""
        self.budget.tick(len(scope.totals) // 20)
        if self.ignores_cuts:
            return self.support(body, scope.bind(names, totals, dice), field)
        uncut = scope.bind(
            names,
            {key: each.without_cuts() for key, each in totals.items()},
            {key: each.without_cuts() for key, each in dice.items()},
        )
        result = self.support(body, uncut, field)
        with_one_cut = [
            uncut.with_total(key, replace(each, values=hull(each.uncertain)))
            for key, each in totals.items()
            if each.uncertain
        ] + [uncut.with_pool(key, each) for key, each in dice.items() if each.when_cut]
        self.ignores_cuts = True
        for cut in with_one_cut:
            self.names_are_uncertain = True
            if (changed := self.support(body, cut, field)).uncertain:
                period = common_spacing([each.period for each in (result, changed) if each.uncertain])
                result = replace(result, uncertain=unite(result.uncertain, changed.uncertain), period=period)
        self.ignores_cuts = False
        return result

    # Pools

    def pool(self, node: AnyPool, scope: _Scope, field: str | None) -> Support:
        return self._pool(node, scope, field).total(node.counting)

    def query(self, node: Query, scope: _Scope, field: str | None) -> Support:
        pool = self._total_and_pool(node.pool, scope, None)[1]
        arguments = [self.support(argument, scope) for argument in node.arguments]
        if pool is None:  # the evaluator refuses this, if it gets here
            return Support(EVERYTHING, None)
        if node.function == "nth":
            self.faults.check_whole(node, arguments[0], 1, "rank")
        return pool.query(node.function, arguments)

    def each(self, node: Each, scope: _Scope, field: str | None) -> Support:
        pool = self._total_and_pool(node.pool, scope, None)[1]
        if pool is None:
            return Support(EVERYTHING, None)
        is_sum = node.function == "sum"

        @cache
        def term_for(faces: Interval, is_past_the_cut: bool) -> Support:
            die = Support(faces, pool.spacing, (), pool.face_growth)
            return self._arm(
                node.term, scope.bind([node.name], {(node.name, None): die}, {}), None, is_past_the_cut
            )

        def fold(parts: Parts, is_past_the_cut: bool = True) -> Interval:
            terms = [(size, term_for(faces, is_past_the_cut).values) for size, faces in parts]
            return pools.sum_of(terms) if is_sum else pools.extreme_of(node.function, terms)

        term = self._repeat(pool.size_growth, lambda: term_for(pool.faces, False))
        ignored_cuts, self.ignores_cuts = self.ignores_cuts, True
        values, uncertain = fold(pool.parts, False), pool.uncertain_values(fold)
        self.ignores_cuts = ignored_cuts
        self.names_are_uncertain |= bool(pool.when_cut)
        if term.uncertain:  # a cut changes one die's term, and that is combined with all the others
            others = intervals.multiply(pools.one_fewer(pool.size), term.values) if is_sum else term.values
            changed = binary("+" if is_sum else node.function, term, Support(others, term.spacing))
            uncertain = unite(uncertain, changed.uncertain)
        return Support(
            values, term.spacing, uncertain, pool.size_growth.times(term.growth) if is_sum else term.growth
        )

    def _total_and_pool(
        self, node: Node, scope: _Scope, field: str | None
    ) -> tuple[Support, PoolSupport | None]:
        """A node's total, and its single dice if it has any."""
        if isinstance(node, Name):
            key = node.name, node.field or field
            return scope.totals[key], scope.pools.get(key)
        if isinstance(node, AnyPool):
            pool = self._pool(node, scope, field)
            return pool.total(node.counting), pool
        return self.support(node, scope, field), None

    def _pool(self, node: AnyPool, scope: _Scope, field: str | None) -> PoolSupport:
        self.budget.tick(5 * (1 + len(node.modifiers)) ** 2)
        if isinstance(node, Merge):
            parts = [self._total_and_pool(part, scope, field)[1] for part in node.parts]
            pool = pools.merge_pools([part for part in parts if part])
        else:
            count = constant(1) if node.count is None else self.support(node.count, scope)
            if isinstance(node, Draw):
                pool = pools.pool_of(count, _face_of(node, field))
                if self._check_deck(node, [count], scope):
                    pool.make_all_uncertain()
            else:
                self.faults.check_whole(node, count, 0, "number of dice")
                if node.members:
                    pool = self._group(node, count, scope, field)
                elif node.sides:
                    pool = self._numbered_dice(node, node.sides, count, scope)
                else:
                    pool = self._listed_dice(node, count, scope, field)
        pools.apply_modifiers(node, pool, self._run_of)
        return pool

    def _numbered_dice(self, node: Pool, sides_node: Node, count: Support, scope: _Scope) -> PoolSupport:
        sides = self.support(sides_node, scope)
        faces = Interval(1, sides.values.high) if sides.values.high > 1 else ONE
        pool = pools.pool_of(count, Support(faces, 1, (), sides.unbounded_growth))
        self.faults.check_whole(node, sides, 1, "number of sides")
        self.faults.check_die_stops(node, sides)
        if sides.uncertain:
            pool.make_all_uncertain()
        if sides.uncertain or sides_node.reads or self._has_unseen_explosion(node):
            pool.rolls_per_miss = sides.growth
        return pool

    def _listed_dice(self, node: Pool, count: Support, scope: _Scope, field: str | None) -> PoolSupport:
        pool = pools.pool_of(count, _face_of(node, field))
        weights = [self.support(weight, scope) for weight in node.weights]
        self.faults.check_die_stops(node, constant(1), weights)
        if weights or self._has_unseen_explosion(node):
            total = _total_weight(node, weights)
            self.faults.check_weights(node, weights, total)
            least = (
                common_spacing([each.spacing for each in weights])
                if weights
                else min(each.weight for each in node.faces)
            )
            pool.rolls_per_miss = binary("/", total, constant(least)).growth if least else EXPONENTIAL
        if any(weight.uncertain for weight in weights):
            pool.make_all_uncertain()
        return pool

    def _group(self, node: Pool, count: Support, scope: _Scope, field: str | None) -> PoolSupport:
        rolls = count.growth
        for modifier in node.modifiers:
            # A member is rolled again until it passes a test, which it did at the first depth; or for each
            # hit.
            if isinstance(modifier, Reroll | Explode):
                rolls = rolls.times(Growth(FIRST_DIGITS if isinstance(modifier, Reroll) else 6))
        may_be_unseen = bool(count.uncertain) and count.values.low <= 0
        members = self._repeat(
            rolls, lambda: [self._arm(each, scope, field, may_be_unseen) for each in node.members]
        )
        pool = pools.group_of(node, count, members)
        if any(member.reads for member in node.members) or any(member.uncertain for member in members):
            pool.rolls_per_miss = EXPONENTIAL
        if not pool.fresh.is_finite:
            _refuse_top_face(node)
        if count.uncertain:
            pool.make_all_uncertain()
        return pool

    def _check_deck(self, node: Draw | Deal, counts: Sequence[Support], scope: _Scope) -> bool:
        """Looks for faults in drawing these numbers of cards. Returns whether a cut can change the deck."""
        copies = [self.support(weight, scope) for weight in node.weights]
        for number in (*counts, *copies):
            self.faults.check_whole(node, number, 0, "number of cards")
        self.faults.check_cards_left(node, reduce(partial(binary, "-"), counts, _total_weight(node, copies)))
        return any(each.uncertain for each in copies)

    # Explosions

    def _run_of(self, explode: Explode, pool: PoolSupport) -> Run | None:
        """What one die can add by exploding; None if that is at most one die."""
        truncation = self.truncation
        followed = truncation.followed.get(explode)
        can_hit = followed or not explode.points or pools.can_meet(pool.fresh, explode.points)
        if explode.style == "once" or not can_hit or not pool.size.high:
            return None
        any_face = pools.added_faces(explode, pool)
        if (most := truncation.depth if explode.limit is None else explode.limit) is not None:
            return Run(any_face, any_face, most, growth_within(Interval(0, most + 1)))
        if not followed:  # only rolls past the cut get here
            return Run(any_face, any_face, inf, self._growth_of_unseen_run(pool))
        shortest, hits, misses = followed[0]
        longest = shortest
        for length, own_hits, own_misses in followed[1:]:
            shortest, longest = min(shortest, length), max(longest, length)
            hits, misses = hull([hits, own_hits]), hull([misses, own_misses])
        growth = Growth(log10(2 + longest), 1)
        if pool.rolls_per_miss is not None:  # rolls past the cut may bring dice of other kinds
            hits = misses = any_face
            growth = growth if pool.rolls_per_miss == EXPONENTIAL else self._growth_of_unseen_run(pool)
        self._count_runs(pool.size_growth)
        if explode is self.long_run:
            return Run(hits, misses, inf, growth, _LONG_RUN, is_always_cut=True)
        if self.ignores_cuts:
            return Run(hits, misses, longest if self.long_run else inf, growth)
        if truncation.digits > _TRIMMED_FROM and truncation.may_trim and pool.size.high > 1:
            shortest = shortest * _TRIMMED_FROM // truncation.digits
        return Run(hits, misses, inf, growth, shortest)

    def _growth_of_unseen_run(self, pool: PoolSupport) -> Growth:
        """Bounds the length at which a run would be cut, for a die that the evaluator has not rolled.

        If a die misses once in n rolls, the chance of h hits in a row is under e^(-h/n). That falls below
        10^-digits by h = n * digits * ln(10), and ln(10) is under 2.31.
        """
        return Growth(log10(2 + 2.31 * self.truncation.digits), 1).times(pool.rolls_per_miss or EXPONENTIAL)

    def _has_unseen_explosion(self, node: Pool) -> bool:
        for each in node.modifiers:  # noqa: SIM110 (twice as quick as a generator)
            if type(each) is Explode and each not in self.truncation.followed:
                return True
        return False

    def _count_runs(self, runs: Growth) -> None:
        if not self.ignores_cuts:
            self.runs = runs if self.runs is None else self.runs.plus(runs)

    def _repeat(self, times: Growth, analyse: Callable[[], T]) -> T:
        """Analyses something that is rolled many times, so that each of its runs counts that often."""
        before, self.runs = self.runs, None
        result = analyse()
        own, self.runs = self.runs, before
        if own is not None:
            self._count_runs(own.times(times))
        return result


def _key_of(node: Node) -> Key | None:
    return (node.name, node.field) if isinstance(node, Name) else None


def _truth(number: Support) -> Support:
    return constant(1) if number.is_nonzero else binary("!=", number, constant(0))


def _face_of(node: Pool | Draw | Deal, field: str | None) -> Support:
    """One die or card whose faces are listed."""
    if node.records and field:
        return Support(interval_of(node.records[field]), common_spacing(node.records[field]))
    ends = [end for low, high, _ in node.faces for end in (low, high)]
    has_run = any(low != high for low, high, _ in node.faces)
    return Support(interval_of(ends), common_spacing([*ends, int(has_run)]))


def _total_weight(node: Pool | Draw | Deal, varying: Sequence[Support]) -> Support:
    sizes = [(high - low + 1) * weight for low, high, weight in node.faces]
    if not varying:
        return constant(sum(sizes))
    shares = [binary("*", constant(size), weight) for size, weight in zip(sizes, varying, strict=True)]
    return reduce(partial(binary, "+"), shares)


def _refuse_top_face(node: Pool) -> None:
    """`{d6!, d8!}!` would explode on a top face that its members do not have."""
    needing = [each.position for each in node.modifiers if isinstance(each, Explode) and not each.points]
    needing += [node.counting.position] if node.counting and node.counting.success is None else []
    if needing:
        raise InvalidExpression(
            "These members have no top face. Give a test, such as >=6.", position=needing[0]
        )


_METHODS: dict[type, Callable[[_Analysis, Any, _Scope, str | None], Support]] = {
    Name: _Analysis.name,
    Record: _Analysis.record,
    Sum: _Analysis.sum,
    Product: _Analysis.product,
    Apply: _Analysis.apply,
    Flip: _Analysis.flip,
    Logic: _Analysis.logic,
    If: _Analysis.choice,
    Lookup: _Analysis.lookup,
    Given: _Analysis.given,
    Require: _Analysis.require,
    Let: _Analysis.let,
    Deal: _Analysis.deal,
    Pool: _Analysis.pool,
    Draw: _Analysis.pool,
    Merge: _Analysis.pool,
    Query: _Analysis.query,
    Each: _Analysis.each,
}

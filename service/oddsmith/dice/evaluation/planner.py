"""Turns a syntax tree into a plan: what is rolled becomes steps, and the arithmetic around it becomes terms.

Nothing is rolled here. `let a=d20; if(a==20, d6!, 0)` becomes two steps: the d20, whose column is the term
for `a`; and a choice between two arms, by the term `a==20`.

The order of the steps decides how much must be remembered at once. A name is rolled where it is first used,
and a roll that depends on others comes right after the last of them. Sums and the like are taken in that same
order, so that each step can fold its part into a running result.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial, reduce
from itertools import groupby, starmap
from operator import attrgetter
from typing import Any, TypeAlias

from oddsmith.budget import Budget
from oddsmith.dice.evaluation import queries
from oddsmith.dice.evaluation.folding import fold_pools
from oddsmith.dice.evaluation.named_rolls import (
    NamedRoll,
    can_merge_in_counts,
    is_arithmetic,
    list_new_faces,
    loop_over_counts,
    merge_counts,
)
from oddsmith.dice.evaluation.plan import HOLDS, Conditioned, Plan, Step
from oddsmith.dice.evaluation.recipes import Recipe
from oddsmith.dice.evaluation.rolling import (
    DealtHands,
    MergedRolls,
    PoolSource,
    RolledPool,
    Wanted,
)
from oddsmith.dice.evaluation.shapes import (
    dependent_terms,
    has_rolled_parts,
    is_harmless,
    is_rank,
    is_written_out,
    sole_product,
)
from oddsmith.dice.evaluation.sources import NUMBER, Branches, Coin, Fields, Independent, Source, Threshold
from oddsmith.dice.pools.features import Reading
from oddsmith.notation.tree import (
    FACES,
    TOTAL,
    AnyPool,
    Apply,
    Deal,
    Draw,
    Each,
    Feature,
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
    Sum,
    is_condition,
)
from oddsmith.operators import COMPARISONS
from oddsmith.pmf import terms
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import ONE, ZERO, Ranges, Term

# A name that uses other names waits for its first use only in a run this short, since each wait is recursion.
_LONGEST_LAZY_RUN = 24
_LONG_SUM = 4  # terms
_TOTAL_ALONE = frozenset([TOTAL])
_BRANCHES, _BINDERS = (If, Lookup), (Let, Deal)
_by_stage, _is_random, _can_fail, _field_of = map(attrgetter, ("stage", "is_random", "can_fail", "field"))


class Named:
    """The terms for what is wanted of a name. Its roll is planned when they are first asked for."""

    __slots__ = ("_found",)

    def __init__(self, found: dict[Feature, Term] | Callable[[], dict[Feature, Term]]) -> None:
        self._found = found

    def terms(self) -> dict[Feature, Term]:
        if not isinstance(self._found, dict):
            self._found = self._found()
        return self._found


Scope: TypeAlias = dict[str, Named]
_Signed: TypeAlias = tuple[int, Term]


class Planner:
    """Makes one plan. Whatever is rolled only in some rows gets a plan of its own, one level deeper.

    `number`, `fields` and `features` each take a node and the names in scope. They add the steps that the
    node needs to `steps`, and return the terms for its value. A part that rolls dice and uses no names is
    independent of all else, so it is not taken apart: it becomes one step, which goes back to the evaluator.
    """

    __slots__ = ("budget", "nesting", "opened", "shows_unused_faults", "steps")

    def __init__(self, budget: Budget, nesting: int = 1, shows_unused_faults: bool = True) -> None:
        self.budget = budget
        self.nesting = nesting  # 1 for the outermost plan; it is the first part of each stage
        self.shows_unused_faults = shows_unused_faults
        self.steps: list[Step] = []
        # The node that is being planned is taken apart even if it uses no names. The evaluator has just
        # handed it over, so handing it back as an independent step would never end.
        self.opened: Node | None = None

    def plan(self, node: Node, scope: Scope, fields: Fields, keys: Sequence[Hashable] = ()) -> Plan:
        """The plan for some fields of a node. Its results are keyed by those, or else by `keys`."""
        self.opened = node
        results = dict(zip(keys or fields, self.fields(node, scope, fields), strict=True))
        self.budget.tick(5 + 5 * len(self.steps))
        steps = fold_pools(self.steps, results.values(), self.budget)
        return Plan(steps, results, (self.nesting,) if scope else None)

    def number(self, node: Node, scope: Scope) -> Term:
        """The term for a node that gives a number."""
        if type(node) is Number:
            return terms.constant(node.value)
        if type(node) is Name:
            return _feature_of(node, scope, TOTAL)
        if node is not self.opened and not node.reads and node.is_random:
            return self._add_step(Independent(node), NUMBER)[0]
        if method := _NUMBERS.get(type(node)):
            return method(self, node, scope)
        return _RECORDS[type(node)](self, node, scope, NUMBER)[0]

    def fields(self, node: Node, scope: Scope, fields: Fields) -> list[Term]:
        """The terms for some fields of a record; or, for NUMBER, for a number."""
        if fields == NUMBER and type(node) in _NUMBERS:
            return [self.number(node, scope)]
        if node is not self.opened and not node.reads and node.is_random:
            return self._add_step(self._source(node, scope, fields), fields)
        return _RECORDS[type(node)](self, node, scope, fields)

    def features(self, node: Node, scope: Scope, wanted: Collection[Feature]) -> dict[Feature, Term]:
        """The terms for several features of one roll of a node, such as its total and its highest die."""
        if wanted == _TOTAL_ALONE:
            return {TOTAL: self.number(node, scope)}
        if type(node) is Name:
            return {feature: _feature_of(node, scope, feature) for feature in wanted}
        ordered = _sort_features(wanted)
        if ordered[0].function == TOTAL.function:  # it sorts last, so all the others are totals too
            fields = tuple(map(_field_of, ordered))
            return dict(zip(ordered, self.fields(node, scope, fields), strict=True))
        return self._pool_features(node, scope, ordered)

    # Steps

    def _add_step(self, source: Source, keys: Sequence[Hashable]) -> list[Term]:
        """Adds a step, as soon after its inputs as it can come, and returns the terms for its columns."""
        latest: terms.Stage = (self.nesting,)
        for term in source.inputs:
            if term.stage > latest:
                latest = term.stage
        step = Step(source, keys, (*latest, len(self.steps)))
        self.steps.append(step)
        return [*step.columns.values()]

    def _source(self, node: Node, scope: Scope, fields: Fields) -> Source:
        """A source for a node that is not rolled in every row."""
        if fields == NUMBER and not node.reads:
            return Independent(node)
        return Planner(self.budget, self.nesting + 1).plan(node, scope, fields)

    # Arithmetic

    def _condition(self, node: Node, scope: Scope) -> Term:
        """1 where a number is not 0, and otherwise 0."""
        term = self.number(node, scope)
        return term if term.operator in COMPARISONS or is_condition(node) else Term("!=", (term, ZERO))

    def _sum(self, node: Sum, scope: Scope) -> Term:
        addends: list[tuple[tuple[int, ...], int, int, Term]] = []
        closed: list[tuple[int, Node]] = []  # the terms that use no names, which are convolved as one step
        for sign, term in node.terms:
            if not term.reads and term.is_random:
                closed.append((sign, term))
            else:
                addend = self.number(term, scope)
                addends.append((addend.stage, len(addends), sign, addend))
        if closed:
            sign, term = closed[0] if len(closed) == 1 else (1, Sum(node.position, closed))
            addend = self.number(term, scope)
            addends.append((addend.stage, len(addends), sign, addend))
        # The addends of one stage are summed first, so that the roll which gives them can do that by itself.
        addends.sort()
        parts: list[_Signed] = []
        for stage, _, sign, addend in addends:
            is_alike = parts and parts[-1][1].stage == stage
            parts.append(_add(parts.pop(), (sign, addend), node.position) if is_alike else (sign, addend))
        total = parts[0]
        for part in parts[1:]:
            total = _add(total, part, node.position)
        return total[1] if total[0] > 0 else Term("-", total[1:])

    def _product(self, node: Product, scope: Scope) -> Term:
        result = self.number(node.first, scope)
        for operator, position, operand in node.factors:
            result = terms.binary(operator, result, self.number(operand, scope), position)
        return result

    def _apply(self, node: Apply, scope: Scope) -> Term:
        function, arguments = node.function, node.arguments
        if node is self.opened and (product := sole_product(node)):
            self.opened = product  # its pairs go through the function as they are formed
        if function in COMPARISONS:
            left, right = arguments
            dice, level = (right, left) if left.reads else (left, right)
            if not dice.reads and dice.is_random and level.reads and not level.is_random:
                source = Threshold(function, dice, self.number(level, scope), dice is left)
                return self._add_step(source, NUMBER)[0]
            return Term(function, (self.number(left, scope), self.number(right, scope)), node.position)
        operands = [self.number(argument, scope) for argument in arguments]
        if function in ("min", "max"):
            return _extreme(function, operands)
        if len(operands) == 1:
            return Term(function, operands)
        return terms.binary(function, operands[0], operands[1], node.position)

    def _logic(self, node: Logic, scope: Scope) -> Term:
        is_or = node.operator == "or"

        def join_run(run: list[Term]) -> Term:
            result, *others = run if any(map(_can_fail, run)) else sorted(run, key=_by_stage)
            for term in others:
                result = Term("if", (result, ONE, term) if is_or else (result, term, ZERO))
            return result

        run = [self._condition(node.operands[0], scope)]
        for operand in node.operands[1:]:
            if operand.is_random:  # it is rolled only where the result is still open
                arms = [
                    Independent(Number(node.position, int(is_or))),
                    self._source(operand, scope, NUMBER),
                ]
                (term,) = self._add_step(Branches(join_run(run), arms[::-1] if is_or else arms), NUMBER)
                run = [term if is_condition(operand) else Term("!=", (term, ZERO))]
            else:
                run.append(self._condition(operand, scope))
        return join_run(run)

    def _flip(self, node: Flip, scope: Scope) -> Term:
        return self._add_step(Coin(node, self.number(node.probability, scope)), NUMBER)[0]

    # What can give a record

    def _named_record(self, node: Name, scope: Scope, fields: Fields) -> list[Term]:
        return [_feature_of(node, scope, TOTAL._replace(field=field)) for field in fields]

    def _record(self, node: Record, scope: Scope, fields: Fields) -> list[Term]:
        found: dict[str | None, Term] = {
            field: self.number(value, scope) for field, value in node.fields.items()
        }
        results = [found.pop(field, ZERO) for field in fields]
        return self._keep_faults(found.values(), results)

    def _branches(self, node: If | Lookup, scope: Scope, fields: Fields) -> list[Term]:
        """Arms that roll dice are a step. Others are mere arithmetic."""
        if any(map(_is_random, node.children()[1:])):
            sources: list[Source] = []
            return self._add_step(Branches(self._index(node, scope, fields, sources), sources), fields)
        tests, arms = self._tests_and_arms(node, scope)
        values = [self.fields(arm, scope, fields) for arm in arms]
        return [_pick_arm(node, tests, options) for options in zip(*values, strict=True)]

    def _tests_and_arms(self, node: If | Lookup, scope: Scope) -> tuple[list[Term], list[Node]]:
        """An `if` takes in the `if`s that follow it, as long as their conditions use no dice."""
        if isinstance(node, Lookup):
            return [self.number(node.key, scope)], node.arms
        tests, arms, rest = [self._condition(node.condition, scope)], [node.then], node.otherwise
        while type(rest) is If and not rest.condition.is_random:
            tests.append(self._condition(rest.condition, scope))
            arms.append(rest.then)
            rest = rest.otherwise
        return tests, [*arms, rest]

    def _index(self, node: If | Lookup, scope: Scope, fields: Fields, sources: list[Source]) -> Term:
        """Adds a source for each arm to `sources`, and returns the index of the one that is reached.

        Branches within branches are one choice, unless dice decide them. The arms are numbered from the last,
        so that the index of a plain `if` is its condition.
        """
        (tests, arms), indices = self._tests_and_arms(node, scope), []
        for arm in reversed(arms):
            if isinstance(arm, _BRANCHES) and arm.is_random and not arm.children()[0].is_random:
                indices.append(self._index(arm, scope, fields, sources))
            else:
                indices.append(terms.constant(len(sources)))
                sources.append(self._arm(arm, scope, fields))
        return _pick_arm(node, tests, indices[::-1])

    def _arm(self, node: Node, scope: Scope, fields: Fields) -> Source:
        """The source for one arm.

        An arm's own plan needs all the names that it uses at once, which for a long sum is too many rows. So
        such a sum is rolled here, in every row, if that can do no harm.
        """
        if node.reads and dependent_terms(node) >= _LONG_SUM and is_harmless(node):
            return Plan(
                [], dict(zip(fields, self.fields(node, scope, fields), strict=True)), (self.nesting + 1,)
            )
        return self._source(node, scope, fields)

    def _lets(self, node: Let | Deal, scope: Scope, fields: Fields) -> list[Term]:
        """A run of `let`s. Each name is rolled once, when its terms are first asked for."""
        run: list[Let | Deal] = []
        body: Node = node
        while isinstance(body, _BINDERS):
            run.append(body)
            body = body.body
        self.budget.tick(len(run) * (2 + (len(scope) + len(run)) / 200))  # each name copies the scope
        names = []
        for each in run:
            if isinstance(each, Deal):
                scope = scope | self._hands(each, scope)
                continue
            if (
                type(each.value) is Name
                and (each.name, TOTAL) not in each.body.reads
                and each.features == _TOTAL_ALONE
            ):
                continue  # a second name that is never used
            names.append(name := Named(partial(self.features, each.value, scope, each.features)))
            if len(run) > _LONGEST_LAZY_RUN and each.value.reads:
                name.terms()
            scope = scope | {each.name: name}
        results = self.fields(body, scope, fields)
        bound: list[Term] = []
        for name in names:
            bound += name.terms().values()
        return self._keep_faults(bound, results)

    def _keep_faults(self, earlier: Collection[Term], results: list[Term]) -> list[Term]:
        """A name or a field that is never used is still worked out, so that its faults show."""
        if self.shows_unused_faults and any(map(_can_fail, earlier)):
            results[0] = terms.after(earlier, results[0])
        return results

    def _given(self, node: Given, scope: Scope, fields: Fields) -> list[Term]:
        """The whole run of names is a plan of its own, which also gives the condition."""
        plan = Planner(self.budget, self.nesting + 1).plan(node.run, scope, fields, (*fields, HOLDS))
        return self._add_step(Conditioned(node, plan), fields)

    def _require(self, node: Require, scope: Scope, fields: Fields) -> list[Term]:
        """The body, where the condition holds, and then the condition itself."""
        holds = self._condition(node.condition, scope)
        if not node.body.is_random:
            return [
                *(Term("if", (holds, value, ZERO)) for value in self.fields(node.body, scope, fields)),
                holds,
            ]
        arms = [self._arm(arm, scope, fields) for arm in (Record(node.position, {}), node.body)]
        return [*self._add_step(Branches(holds, arms), fields), holds]

    # Pools

    def _totals(self, node: AnyPool, scope: Scope, fields: Fields) -> list[Term]:
        if isinstance(node, Pool) and (function := node.extreme):
            return [_extreme(function, [self.number(member, scope) for member in node.members])]
        return [*self._pool_features(node, scope, [TOTAL._replace(field=field) for field in fields]).values()]

    def _query(self, node: Query, scope: Scope) -> Term:
        pool, feature = node.pool, node.feature
        if feature is not FACES:
            if node.function == "nth" and not is_rank(feature.arguments[0]):
                queries.check_ranks(node, RationalArray.of(feature.arguments))
            if type(pool) is Name:
                return _feature_of(pool, scope, feature)
            return self.features(pool, scope, [feature])[feature]
        arguments = [self.number(argument, scope) for argument in node.arguments]
        if isinstance(pool, AnyPool) and not has_rolled_parts(pool):
            return self._roll_once(pool, scope, queries.read_with_arguments(node, arguments))
        roll = self._roll_of(pool, scope)
        # The arguments may be known by now, in a loop that is written out face by face.
        ends = tuple([end for end in map(terms.known_integer, arguments) if end is not None])
        if roll.can_be_asked and len(ends) == len(arguments) and (node.function == "count" or ends[0] > 0):
            return (
                roll.count(ends[0], ends[-1]) if node.function == "count" else roll.ask(Reading("nth", ends))
            )
        listed = queries.ListedQuery(node, roll.rolls, self.budget)
        return Term("call", [roll.number, *arguments], listed, can_fail=node.function == "nth")

    def _each(self, node: Each, scope: Scope) -> Term:
        """A loop over dice: face by face, or as a reading of the pool, or else of its listed rolls."""
        uses_names = any(name != node.name for name, _ in node.term.reads)
        if type(node.pool) is Name and uses_names and is_arithmetic(node.term):

            def term_for(die: Term) -> Term:
                self.budget.tick(10 * len(node.term.reads))
                return self.number(node.term, scope | {node.name: Named({TOTAL: die})})

            # Written out in counts, the loop can be folded along with the other names in it.
            if found := loop_over_counts(node.function, self._roll_of(node.pool, scope), term_for):
                return found
        die = terms.column((self.nesting + 1,))  # to the term's own plan, it is one more outer name
        inner = scope | {node.name: Named({TOTAL: die})}
        term = queries.DieTerm(
            node.function, Planner(self.budget, self.nesting + 2).plan(node.term, inner, NUMBER), die
        )
        wanted = term.as_reading()
        if isinstance(node.pool, AnyPool) and not has_rolled_parts(node.pool):
            return self._roll_once(node.pool, scope, wanted)
        roll = self._roll_of(node.pool, scope)
        # A pool of an outer plan is rolled in rows that do not come here, where a fault must not count.
        is_safe = roll.step in self.steps or is_harmless(node.term)
        if is_safe and roll.can_be_asked and all(each.stage < roll.step.stage for each in wanted.inputs):
            return roll.ask(wanted)
        return self._add_step(queries.ListedLoop(term, roll.number, roll.rolls), NUMBER)[0]

    def _roll_once(self, pool: AnyPool, scope: Scope, wanted: Wanted) -> Term:
        return self._add_step(RolledPool(self._recipe(pool, scope, NUMBER), [wanted]), [wanted])[0]

    def _roll_of(self, pool: Node, scope: Scope) -> NamedRoll:
        roll: NamedRoll = self.features(pool, scope, [FACES])[FACES].detail
        return roll

    def _pool_features(self, node: Node, scope: Scope, wanted: Sequence[Feature]) -> dict[Feature, Term]:
        if not isinstance(node, AnyPool):
            raise queries.not_a_pool(node)
        fields = tuple(dict.fromkeys(map(_field_of, wanted)))
        readings = [*starmap(Reading, wanted)]
        source: PoolSource
        if isinstance(node, Merge) and has_rolled_parts(node):
            fresh = [part for part in node.parts if is_written_out(part)]
            rolled = [self._roll_of(part, scope) for part in node.parts if part not in fresh]
            found = None
            each_part = [*map(NamedRoll.list_faces, rolled), *map(list_new_faces, fresh)]
            if len(node.parts) == 1:
                found = rolled[0].ask_after_modifiers(node, readings)
            elif can_merge_in_counts(node, each_part, readings):
                found = merge_counts(node, rolled + [self._roll_of(part, scope) for part in fresh], readings)
            if found:
                return dict(zip(wanted, found, strict=True))
            recipe = Recipe(node, fields, parts=[self._recipe(part, scope, fields) for part in fresh])
            source = MergedRolls([(roll.number, roll.rolls) for roll in rolled], recipe, readings)
        else:
            source = RolledPool(self._recipe(node, scope, fields), readings)
        return dict(zip(wanted, self._roll_pool(source, readings), strict=True))

    def _roll_pool(self, source: PoolSource, readings: Sequence[Reading]) -> list[Term]:
        columns = self._add_step(source, readings)
        for reading in readings:
            if reading.function == "faces":
                NamedRoll(self.steps[-1], reading)
        return columns

    def _recipe(self, node: Node, scope: Scope, fields: Fields) -> Recipe:
        if isinstance(node, Merge):
            return Recipe(node, fields, parts=[self._recipe(part, scope, fields) for part in node.parts])
        if isinstance(node, Draw):
            return Recipe(node, fields, self.number(node.count, scope), ONE, self._weights(node, scope))
        if not isinstance(node, Pool):
            raise queries.not_a_pool(node)
        count = ONE if node.count is None else self.number(node.count, scope)
        if node.sides:
            return Recipe(node, fields, count, self.number(node.sides, scope))
        members = [self._source(each, scope, fields) for each in node.members]
        return Recipe(node, fields, count, ONE, self._weights(node, scope), members)

    def _weights(self, node: Pool | Draw | Deal, scope: Scope) -> list[Term]:
        return [self.number(weight, scope) for weight in node.weights]

    def _hands(self, node: Deal, scope: Scope) -> Scope:
        seen = [hand for hand, features in enumerate(node.features) if features]
        wanted = [_sort_features(features) for features in node.features]
        readings = [Reading(*each, pool=at) for at, hand in enumerate(seen) for each in wanted[hand]]
        counts = [self.number(count, scope) for count in node.counts]
        columns = iter(
            self._roll_pool(DealtHands(node, counts, self._weights(node, scope), seen, readings), readings)
        )
        return {
            name: Named({feature: next(columns) for feature in own})
            for name, own in zip(node.names, wanted, strict=True)
        }


_NUMBERS: dict[type, Callable[[Planner, Any, Scope], Term]] = {
    Number: Planner.number,
    Name: Planner.number,
    Sum: Planner._sum,
    Product: Planner._product,
    Apply: Planner._apply,
    Logic: Planner._logic,
    Flip: Planner._flip,
    Query: Planner._query,
    Each: Planner._each,
}
_RECORDS: dict[type, Callable[[Planner, Any, Scope, Fields], list[Term]]] = {
    Name: Planner._named_record,
    Record: Planner._record,
    If: Planner._branches,
    Lookup: Planner._branches,
    Let: Planner._lets,
    Deal: Planner._lets,
    Given: Planner._given,
    Require: Planner._require,
    Pool: Planner._totals,
    Draw: Planner._totals,
    Merge: Planner._totals,
}


def _feature_of(node: Name, scope: Scope, feature: Feature) -> Term:
    """The term for one feature of a name's roll."""
    found = (
        scope[node.name].terms().get(feature if node.field is None else feature._replace(field=node.field))
    )
    if found is None:
        raise queries.not_a_pool(node)
    return found


def _sort_features(wanted: Collection[Feature]) -> list[Feature]:
    """Sets have no fixed order, and the last digits of an answer must not depend on one.

    A second name for a record, if it is never used, asks for a total that a record does not have.
    """
    if TOTAL in wanted and any(feature.field is not None for feature in wanted):
        return sorted(feature for feature in wanted if feature != TOTAL)
    return sorted(wanted)


def _add(one: _Signed, other: _Signed, position: int) -> _Signed:
    """The sum of two terms with their signs."""
    return one[0], Term("+" if one[0] == other[0] else "-", (one[1], other[1]), position)


def _extreme(function: str, operands: list[Term]) -> Term:
    """The "min" or "max" of some terms, in the order in which they are rolled, and stage by stage."""

    def combine(one: Term, other: Term) -> Term:
        return Term(function, (one, other))

    stages = groupby(sorted(operands, key=_by_stage), key=_by_stage)
    return reduce(combine, [reduce(combine, alike) for _, alike in stages])


def _pick_arm(node: If | Lookup, tests: list[Term], arms: Sequence[Term]) -> Term:
    """The term that picks an arm: by the key of a table, or by the first of some tests that holds."""
    if isinstance(node, Lookup):
        index = terms.place(tests[0], Ranges(node.keys, None if node.otherwise else node.no_entry))
        return Term("pick", (index, *arms))
    if len(tests) > 2 and len({test.stage for test in tests}) > 2 and not any(map(_can_fail, tests)):
        # Rather than remember every test, each step can keep just the first that holds.
        none = terms.constant(len(tests))
        first = _extreme(
            "min", [Term("if", (test, terms.constant(at), none)) for at, test in enumerate(tests)]
        )
        return Term("pick", (first, *arms))
    result = arms[-1]
    for at in reversed(range(len(tests))):
        is_the_test = arms[at] is ONE and result is ZERO
        result = tests[at] if is_the_test else Term("if", (tests[at], arms[at], result))
    return result

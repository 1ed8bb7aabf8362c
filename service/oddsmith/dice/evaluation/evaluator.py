"""Turns a syntax tree into its distribution. Start here to read how a roll is answered.

Where no name is shared, the operands of a sum, a comparison, a function or an `if` are independent. So each
is evaluated by itself, and their distributions are combined. A pool that gives just one number is rolled
directly. All else, such as most `let`s, `given` and records, needs a joint distribution: the planner makes it
into a plan, whose steps come back here for their independent parts.
"""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any

from oddsmith.dice.evaluation.linear import sum_linear
from oddsmith.dice.evaluation.planner import Planner
from oddsmith.dice.evaluation.rolling import roll_feature, roll_total
from oddsmith.dice.evaluation.shapes import (
    fair_dice_of,
    fields_of,
    sole_product,
)
from oddsmith.dice.evaluation.sources import NOTHING_KNOWN, NUMBER, Fields
from oddsmith.dice.pools.single_dice import SingleDice
from oddsmith.dice.truncation import Truncation
from oddsmith.notation.tree import (
    Apply,
    Draw,
    Factor,
    If,
    Let,
    Lookup,
    Node,
    Number,
    Pool,
    Product,
    Query,
    Rational,
    Sum,
)
from oddsmith.operators import COMPARISONS
from oddsmith.pmf import operations
from oddsmith.pmf.arithmetic import Arithmetic
from oddsmith.pmf.comparisons import can_cap, capped_product, compare_pmfs, sum_ranges, take_extreme
from oddsmith.pmf.convolution import add_constant, add_pmfs, fair_dice, fair_total
from oddsmith.pmf.join import combine_pairs
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import (
    Pmf,
    certain,
    merge_outcomes,
    negate_pmf,
    to_pmf,
    weighted_mixture,
)

VALUE = "value"  # the field of a joint table that is only a number or a label

_LARGEST_REMEMBERED, _MOST_REMEMBERED = 10_000, 200_000  # outcomes
_FEW = 8  # factors or arms; more are quicker in a plan, where they make one program


class Evaluator:
    """Evaluates trees in one arithmetic, with explosions cut where a truncation says.

    `Evaluator(FloatArithmetic(budget), Truncation()).pmf(tree)` is the distribution of a tree. The truncation
    is left with a record of the explosions that were cut, and of the rarest condition.
    """

    __slots__ = ("_held", "_remembered", "arithmetic", "single", "truncation")

    def __init__(self, arithmetic: Arithmetic, truncation: Truncation) -> None:
        self.arithmetic = arithmetic
        self.single = SingleDice(arithmetic, truncation)  # explodes and re-rolls one die at a time
        self.truncation = truncation
        self._remembered: dict[Node, Pmf] = {}
        self._held = 0

    def in_arithmetic(self, arithmetic: Arithmetic) -> "Evaluator":
        """An evaluator with the same truncation, in another arithmetic."""
        return Evaluator(arithmetic, self.truncation)

    def pmf(self, node: Node) -> Pmf:
        """The distribution of a number that uses no outer names."""
        if (method := _WITHOUT_PLAN.get(type(node))) and (found := method(self, node)) is not None:
            return found
        return to_pmf(self._run_plan(node, NUMBER), self.arithmetic)

    def joint(self, node: Node) -> Joint:
        """The joint distribution of a record's fields. A number is the field "value"."""
        if (fields := fields_of(node)) is None:
            return self.pmf(node).rows(VALUE)
        rows = self._run_plan(node, fields or NUMBER).only(fields)
        self.arithmetic.budget.limits.require("outcomes", len(rows))
        return rows

    def cached_pmf(self, node: Node) -> Pmf:
        """As `pmf`, for a part that may be asked for again."""
        if node in self._remembered:
            return self._remembered[node]
        found = self.pmf(node)
        if (size := len(found.weights)) <= _LARGEST_REMEMBERED and self._held < _MOST_REMEMBERED:
            self._remembered[node] = found
            self._held += size
        return found

    def _run_plan(self, node: Node, fields: Fields) -> Joint:
        """Makes a plan for a node, and runs it."""
        return Planner(self.arithmetic.budget).plan(node, {}, fields).run(NOTHING_KNOWN, self)[1]

    # The nodes that may need no plan. Each method gives None where one is needed after all.

    def _number(self, node: Number) -> Pmf:
        return certain(node.value, self.arithmetic)

    def _pool(self, node: Pool | Draw) -> Pmf | None:
        """Rolls dice or cards for their total. `{a, b}kh1` is only the greater of its members."""
        if type(node) is Pool:
            if fair := fair_dice_of(node):
                dice, low, sides = fair
                return fair_dice(dice, sides, self.arithmetic, dice * low)
            if node.members and (function := node.extreme):
                return self._extreme(function, node.members)
        return roll_total(node, self)

    def _query(self, node: Query) -> Pmf | None:
        return roll_feature(node.pool, node.feature, self)

    def _let(self, node: Let) -> Pmf | None:
        """Most `let`s need a plan. One that only adds up a pool's counts or ranks does not."""
        body = node.body
        if type(body) is Apply and body.function in COMPARISONS and type(body.arguments[1]) is Number:
            if (found := sum_linear(node.value, body.arguments[0], self)) is None:
                return None
            return compare_pmfs(body.function, found, self._number(body.arguments[1]), self.arithmetic)
        return sum_linear(node.value, body, self)

    def _sum(self, node: Sum) -> Pmf:
        arithmetic = self.arithmetic
        constant: Rational = 0
        dice_by_sides: dict[int, int] = {}  # fair dice of one size are rolled together, whatever their signs
        others = []
        for sign, term in node.terms:
            if type(term) is Number:
                constant += sign * term.value
            elif type(term) is Pool and (fair := fair_dice_of(term)):
                dice, low, sides = fair
                dice_by_sides[sides] = dice_by_sides.get(sides, 0) + dice
                constant += dice * (low if sign > 0 else 1 - low - sides)
            else:
                others.append((sign, term))
        result = fair_total(dice_by_sides, arithmetic) if dice_by_sides else None
        for sign, term in others:
            part = self.pmf(term) if sign > 0 else negate_pmf(self.pmf(term))
            result = part if result is None else add_pmfs(result, part, arithmetic)
        return certain(constant, arithmetic) if result is None else add_constant(result, constant, arithmetic)

    def _product(self, node: Product) -> Pmf | None:
        if len(node.factors) > _FEW:
            return None
        result = self.pmf(node.first)
        for operator, position, operand in node.factors:
            result = combine_pairs(operator, result, self.pmf(operand), self.arithmetic, position)
        return result

    def _apply(self, node: Apply) -> Pmf | None:
        function, arguments, arithmetic = node.function, node.arguments, self.arithmetic
        for argument in arguments:
            if type(argument) is Product and function == "floor" and argument.factors[-1].operator == "/":
                # Halving and rounding down is common, and need not go through fractions.
                *earlier, (_, position, divisor) = argument.factors
                return self.pmf(
                    Product(node.position, argument.first, [*earlier, Factor("//", position, divisor)])
                )
            if type(argument) is Product and (product := sole_product(node)):
                return self._cap_product(product, arguments) if function == "min" else None
        if function in ("min", "max"):
            return self._extreme(function, arguments)
        first = self.pmf(arguments[0])
        if len(arguments) == 1:
            return merge_outcomes(
                operations.unary(function, first.outcomes, arithmetic.budget), first.weights, arithmetic
            )
        if function in COMPARISONS:
            return compare_pmfs(function, first, self.pmf(arguments[1]), arithmetic)
        return combine_pairs(function, first, self.pmf(arguments[1]), arithmetic, node.position)

    def _branch(self, node: If | Lookup) -> Pmf | None:
        """The arms are independent of what chooses them, so this is their mixture."""
        if isinstance(node, If):
            key, arms = self.pmf(node.condition), [node.otherwise, node.then]
            ranges = [key.between(0, 0)]
        elif len(arms := node.arms) > _FEW:
            return None
        else:
            key = self.cached_pmf(node.key)
            ranges = [*starmap(key.between, node.keys)]
        chosen = sum_ranges(key, ranges, self.arithmetic)
        if len(arms) in chosen:
            return None  # a key has no entry, and the plan names it
        return weighted_mixture([self.pmf(arms[at]) for at in chosen], chosen.values(), self.arithmetic)

    def _cap_product(self, product: Product, arguments: Sequence[Node]) -> Pmf | None:
        """`min(a * b, 100)`, if the factors are whole numbers from 0 up."""
        ceiling = arguments[-1].value if len(arguments) == 2 and isinstance(arguments[-1], Number) else None
        if not isinstance(ceiling, int) or any(each.operator != "*" for each in product.factors):
            return None
        result, *others = factors = [self.cached_pmf(each) for each in product.children()]
        if not all(can_cap(each, ceiling) for each in factors):
            return None
        for other in others:
            result = capped_product(result, other, ceiling, self.arithmetic)
        return result

    def _extreme(self, function: str, nodes: Sequence[Node]) -> Pmf:
        result = self.pmf(nodes[0])
        for node in nodes[1:]:
            result = take_extreme(function, result, self.pmf(node), self.arithmetic)
        return result


_WITHOUT_PLAN: dict[type, Callable[[Evaluator, Any], Pmf | None]] = {
    Number: Evaluator._number,
    Pool: Evaluator._pool,
    Draw: Evaluator._pool,
    Query: Evaluator._query,
    Let: Evaluator._let,
    Sum: Evaluator._sum,
    Product: Evaluator._product,
    Apply: Evaluator._apply,
    If: Evaluator._branch,
    Lookup: Evaluator._branch,
}

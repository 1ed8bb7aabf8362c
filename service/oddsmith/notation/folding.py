"""The value of a part that rolls nothing, for the places that need a number before any dice are rolled."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce

from oddsmith.budget import Budget
from oddsmith.errors import OddsmithError
from oddsmith.notation.tree import (
    Apply,
    Count,
    If,
    Keep,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Product,
    Rational,
    Sum,
)
from oddsmith.notation.written import Label, Loop, Membership, Set
from oddsmith.operators import compute_binary, compute_unary

_MOST_PLACES = 30  # a chance with more decimal places than this is taken to be exact


class NotConstant(Exception):
    """The part rolls dice, or uses a name whose value is not known."""


def fold(node: Node, known: Mapping[str, Rational], budget: Budget) -> Rational:
    """A node's value, given those of the `known` names. It is a Label only if the node is nothing else."""
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Name) and node.name in known:
        return known[node.name]
    if not _may_be_constant(node):
        raise NotConstant
    return _Folder(known, budget).value(node)


def constant_or_none(node: Node, known: Mapping[str, Rational], budget: Budget) -> Rational | None:
    """A fault such as 1/0 is left for the evaluator, since it may lie in a branch that is never taken."""
    try:
        return fold(node, known, budget)
    except (NotConstant, OddsmithError):
        return None


def rounding_of_chance(chance: Rational) -> Rational:
    """Half of a decimal's last place. A chance of 0.5 is taken for 50%, not for anything near a half."""
    if chance.denominator == 1:
        return 0
    places = next((each for each in range(2, _MOST_PLACES) if 10**each % chance.denominator == 0), None)
    return 0 if places is None else Fraction(1, 2 * 10**places)


def _may_be_constant(node: Node) -> bool:
    """A group counts as random even if it holds only numbers, as `{4, 2}kh1` does."""
    if not node.is_random:
        return True
    children = node.children()
    if isinstance(node, Pool):
        return _is_group(node) and all(map(_may_be_constant, children))
    return isinstance(node, Sum | Product | Apply | If | Merge) and all(map(_may_be_constant, children))


def _is_group(pool: Pool) -> bool:
    return bool(pool.members) and (pool.count is None or getattr(pool.count, "value", None) == 1)


class _Folder:
    def __init__(self, known: Mapping[str, Rational], budget: Budget) -> None:
        self.known = known
        self.budget = budget

    def value(self, node: Node) -> Rational:
        match node:
            case Number() | Name():
                found = node.value if isinstance(node, Number) else self.known.get(node.name)
                if found is not None and not isinstance(found, Label):
                    return found
            case Sum(terms=terms):
                return self._apply(
                    0, [("+" if sign > 0 else "-", each.position, each) for sign, each in terms]
                )
            case Product(first=first, factors=factors):
                return self._apply(self.value(first), factors)
            case Apply(function=function, arguments=[only]):
                return compute_unary(function, self.value(only))
            case Apply(function=function, arguments=[first, *others]):
                return self._apply(self.value(first), [(function, node.position, other) for other in others])
            case Logic(operands=operands):
                return int((all if node.operator == "and" else any)(map(self._holds, operands)))
            case If(condition=condition, then=then, otherwise=otherwise):
                return self.value(then if self._holds(condition) else otherwise)
            case Lookup():
                return self._look_up(node)
            case Let(name=name, value=value, body=body):
                return self._value_with(name, self.value(value), body)
            case Membership(value=value, among=Set(members=members)):
                sought = self.value(value)
                return int(any(self.value(ends[0]) <= sought <= self.value(ends[-1]) for ends in members))
            case Loop(name=name, values=values, terms=terms):
                results = map(self._value_with, [name] * len(terms), values, terms)
                return self._combine("+" if node.function == "sum" else node.function, list(results), node)
            case Pool() if _is_group(node) and not node.may_be_set:
                return self._total_group(node)
            case Merge(parts=[Pool() as group], modifiers=(), counting=None) if _is_group(group):
                return self._total_group(group)
        raise NotConstant

    def _holds(self, condition: Node) -> bool:
        value = self.value(condition)
        if value not in (0, 1):
            raise NotConstant  # so that lowering sees it, and says what is wrong
        return bool(value)

    def _value_with(self, name: str, value: Rational, body: Node) -> Rational:
        return _Folder({**self.known, name: value}, self.budget).value(body)

    def _look_up(self, node: Lookup) -> Rational:
        key = self.value(node.key)
        if any(isinstance(low, Label) for low in node.entries):
            raise NotConstant
        arm = next((node.entries[low] for low, high in node.keys if low <= key <= high), node.otherwise)
        if arm is None:
            raise node.no_entry(key)
        return self.value(arm)

    def _total_group(self, group: Pool) -> Rational:
        """Character sheets write the larger of two numbers as `{4, 2}kh1`, and a test as `{4, 0}>3`."""
        values = [self.value(member) for member in group.members]
        for modifier in group.modifiers:
            if not isinstance(modifier, Keep):
                raise NotConstant
            values.sort(reverse=modifier.highest)
            values = values[modifier.amount :] if modifier.drop else values[: modifier.amount]
        match group.counting:
            case None:
                return self._combine("+", values, group)
            case Count(success=success, failure=failure) if success:
                return sum(success.holds(each) - bool(failure and failure.holds(each)) for each in values)
        raise NotConstant

    def _apply(self, left: Rational, steps: Iterable[tuple[str, int, Node]]) -> Rational:
        for spelling, position, operand in steps:
            left = compute_binary(spelling, left, self.value(operand), self.budget, position)
        return left

    def _combine(self, spelling: str, values: list[Rational], node: Node) -> Rational:
        return reduce(lambda a, b: compute_binary(spelling, a, b, self.budget, node.position), values or [0])

"""Sources of chance: the things that a plan rolls, whose distributions may depend on what it knows already.

Those that roll pools are in rolling.py, and a plan is a source too.
"""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from oddsmith.core.native import Integers
from oddsmith.dice.pools.single_dice import SingleDice
from oddsmith.dice.truncation import Truncation
from oddsmith.errors import InvalidExpression, quoted
from oddsmith.notation.tree import Flip, Node
from oddsmith.operators import COMPARISONS
from oddsmith.pmf import operations
from oddsmith.pmf.arithmetic import Arithmetic, Weights, total
from oddsmith.pmf.comparisons import find_tails
from oddsmith.pmf.join import ConditionalPmf
from oddsmith.pmf.joint import Joint, find_distinct_rows
from oddsmith.pmf.pmf import Pmf, mix_weighted_tables
from oddsmith.pmf.rational_array import Flags, RationalArray
from oddsmith.pmf.terms import Term

# The fields that are wanted of a record. A number is a record whose only field is None.
Fields: TypeAlias = tuple[str | None, ...]
NUMBER: Fields = (None,)


class TooManyRows(Exception):
    """A step would make too many rows at once. Whoever made the bindings should offer fewer at a time."""


class Evaluates(Protocol):
    """What sources need of the evaluator."""

    arithmetic: Arithmetic
    single: SingleDice
    truncation: Truncation

    def pmf(self, node: Node) -> Pmf: ...

    def cached_pmf(self, node: Node) -> Pmf: ...

    def in_arithmetic(self, arithmetic: Arithmetic) -> "Evaluates": ...


class HasInputs(Protocol):
    @property
    def inputs(self) -> Sequence[Term]: ...


@dataclass(slots=True)
class Bindings:
    """Several cases of what is known: a column for each term, and a row for each case."""

    columns: dict[Term, RationalArray]
    size: int

    def take(self, rows: Integers) -> "Bindings":
        return Bindings({term: column.take(rows) for term, column in self.columns.items()}, len(rows))

    def between(self, start: int, stop: int) -> "Bindings":
        rows = slice(start, stop)
        return Bindings({term: column.take(rows) for term, column in self.columns.items()}, stop - start)


NOTHING_KNOWN = Bindings({}, 1)


class Source(ABC):
    """Something that is rolled. Its distribution depends only on the values of its `inputs`.

    Its columns have keys of its own choosing: None for a number, a record's fields, or a pool's features.
    """

    __slots__ = ()

    inputs: Sequence[Term] = ()

    @abstractmethod
    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        """The distribution for each of some distinct bindings of the inputs, which ascend.

        Without inputs, the rows are distinct, and they ascend if there is one column.
        """

    def marginal(self, cases: Joint, evaluator: Evaluates) -> Joint | None:
        """The marginal distribution, where `cases` is the distribution of the inputs.

        It is None unless the source has a quicker way to that than through `conditional`. The cases are
        distinct, and ascend if there is one input. Their weights may sum to less than 1.
        """
        if self.inputs:
            return None
        rows, weight = self.conditional(NOTHING_KNOWN, evaluator).rows, cases.weights.item(0)
        if weight == 1:
            return rows
        evaluator.arithmetic.pay(len(rows.weights) // 4, rows.weights, cases.weights)
        return rows.times(weight)

    def for_each(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        """As `conditional`, for any bindings that hold the inputs. Equal ones share the work."""
        if not self.inputs:
            return self.conditional(NOTHING_KNOWN, evaluator)
        own = Bindings({term: bindings.columns[term] for term in self.inputs}, bindings.size)
        if own.size == 1:
            return self.conditional(own, evaluator)
        examples, kinds = find_distinct_rows([*own.columns.values()], own.size, evaluator.arithmetic)
        return self.conditional(own.take(examples), evaluator).for_cases(kinds)


class Independent(Source):
    """A number that uses no names, which the evaluator works out by itself."""

    __slots__ = ("node",)

    def __init__(self, node: Node) -> None:
        self.node = node

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        return ConditionalPmf(evaluator.cached_pmf(self.node))


class Branches(Source):
    """The arm whose index a term gives: an `if`, `table`, `and` or `or` with dice in its arms.

    An arm is rolled only where it is reached, so a fault in one that cannot be reached does not count.
    """

    __slots__ = ("arms", "index", "inputs")

    def __init__(self, index: Term, arms: Sequence[Source]) -> None:
        self.index = index
        self.arms = arms
        self.inputs = inputs_of([index], arms)

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        parts, start, held = [], 0, 0
        # The index is the first input, so each arm's bindings lie together.
        sizes = np.bincount(bindings.columns[self.index].numerators).tolist()
        for arm, cases in zip(self.arms, sizes, strict=False):
            if cases:
                reaching = bindings.between(start, start + cases) if arm.inputs else NOTHING_KNOWN
                parts.append((arm.for_each(reaching, evaluator), cases))
                start, held = start + cases, held + len(parts[-1][0].rows)
                check_room(held, bindings.size, evaluator.arithmetic)
                evaluator.arithmetic.budget.charge(0, memory=32 * held)
        return ConditionalPmf.stack(parts)

    def marginal(self, cases: Joint, evaluator: Evaluates) -> Joint:
        arithmetic = evaluator.arithmetic
        if len(self.inputs) > 1:  # so that each arm's cases lie together
            cases = cases.only(self.inputs).merge_equal_rows(arithmetic)
        return mix_weighted_tables(self._roll_arms(cases, evaluator), arithmetic)

    def _roll_arms(self, cases: Joint, evaluator: Evaluates) -> Iterator[tuple[Joint, Any]]:
        """The distribution of each arm that is reached, and what its weights must still be multiplied by."""
        indices, start = cases.columns[self.index].numerators.tolist(), 0
        while start < len(indices):
            arm, stop = self.arms[indices[start]], bisect_right(indices, indices[start], start)
            if arm.inputs:
                reaching = (
                    cases.only(arm.inputs).take(slice(start, stop)).merge_equal_rows(evaluator.arithmetic)
                )
                rows = arm.marginal(reaching, evaluator)
                assert rows is not None  # an arm with inputs is a plan
                yield rows, 1
            else:
                yield arm.conditional(NOTHING_KNOWN, evaluator).rows, total(cases.weights[start:stop])
            start = stop


class Coin(Source):
    """`flip(p)`: 1 with a probability that a term gives, and otherwise 0."""

    __slots__ = ("inputs", "node", "probability")

    def __init__(self, node: Flip, probability: Term) -> None:
        self.node = node
        self.probability = probability
        self.inputs = inputs_of([probability])

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        arithmetic, heads = evaluator.arithmetic, column_of(self.probability, bindings)
        # Each side is rounded by itself, because 1 - x in doubles would lose a small one.
        tails = operations.binary("-", 1, heads, arithmetic.budget)
        signs = np.array([tails.numerators, heads.numerators]).T
        if (is_wrong := (signs < 0).any(axis=1)).any():
            wrong = f"{'can be' if self.inputs else 'is'} {quoted(heads.at(int(is_wrong.argmax())))}"
            raise InvalidExpression(
                f"flip needs a probability from 0 to 1, but this {wrong}."
                " Write 30% or 0.3, or cap it with min(…, 1) and max(…, 0).",
                position=self.node.probability.position,
            )
        arithmetic.pay(2 * bindings.size)
        weights = [
            arithmetic.weights(side.values()) if arithmetic.is_exact else side.approximate()
            for side in (tails, heads)
        ]
        return _truths(signs > 0, np.array(weights).T, np.array([False, True]))


class Threshold(Source):
    """A test such as `d10000 > n`, of dice that use no names against a level that uses no dice.

    Each level is looked up in the tails of the dice, rather than paired with each of their outcomes.
    """

    __slots__ = ("dice", "holds", "inputs", "level")

    def __init__(self, comparison: str, dice: Node, level: Term, dice_first: bool) -> None:
        self.dice = dice
        self.level = level
        self.inputs = inputs_of([level])
        # Whether the test holds when the dice are under, at and over the level.
        self.holds = COMPARISONS[comparison](np.array([-1, 0, 1] if dice_first else [1, 0, -1]), 0)

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        arithmetic, dice = evaluator.arithmetic, evaluator.cached_pmf(self.dice)
        possible, weights = find_tails(dice, column_of(self.level, bindings), arithmetic)
        found = _truths(possible.T, weights.T, self.holds)
        return found if self.inputs else ConditionalPmf(found.rows.merge_equal_rows(arithmetic))


def _truths(possible: Flags, weights: Weights, holds: Flags) -> ConditionalPmf:
    """From a line for each binding and a column for each event. `holds` says which events give 1."""
    case, event = possible.nonzero()
    rows = Joint({None: operations.truths(holds[event])}, weights[possible])
    return ConditionalPmf.by_case(rows, case, len(possible)) if len(possible) > 1 else ConditionalPmf(rows)


def check_room(rows: int, bindings: int, arithmetic: Arithmetic) -> None:
    """Asks for fewer bindings at a time, if there are several and they make too many rows."""
    if bindings > 1 and rows > (100_000 if arithmetic.is_exact else 1_000_000):
        raise TooManyRows


def inputs_of(terms: Sequence[Term], sources: Sequence[HasInputs] = ()) -> list[Term]:
    """Some terms, and the inputs of some sources, each once. Constants need no column."""
    found: dict[Term, None] = {}
    for term in terms:
        if term.operator != "constant":
            found[term] = None
    for source in sources:
        for term in source.inputs:
            found[term] = None
    return [*found]


def column_of(term: Term, bindings: Bindings) -> RationalArray:
    """The value of an input or a constant in each binding."""
    is_constant = term.operator == "constant"
    return RationalArray.filled(term.detail, bindings.size) if is_constant else bindings.columns[term]


def pmf_of(rows: Joint, key: Hashable = None) -> Pmf:
    """From distinct rows that ascend."""
    return Pmf(rows.columns[key], rows.weights)

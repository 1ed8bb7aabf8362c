"""The distribution of one number: how to make one, and how to mix several."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise, repeat
from math import ceil, floor
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith.core import rows as kernels
from oddsmith.core.native import read_only
from oddsmith.pmf import operations
from oddsmith.pmf.arithmetic import Arithmetic, Weights
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.rational_array import LARGEST_SMALL, Flags, Rational, RationalArray, Whole, whole_numbers

_ROWS_AT_ONCE = 200_000  # the parts of a mixture are merged in batches
_LARGEST_FIRST = LARGEST_SMALL // 2  # of a run whose outcomes are all machine integers


class Pmf(Joint):
    """A probability mass function: the outcomes that can occur, ascending, and the weight of each.

    It is a Joint whose only column has the key None, and whose rows are already merged. Most distributions
    are a run of consecutive integers. Then `first` is the lowest, and the outcomes are written out only if
    somebody asks for them. `Pmf(1, weights)` is such a run.
    """

    __slots__ = ("_outcomes", "first")

    def __init__(self, outcomes: RationalArray | int, weights: Weights) -> None:
        self.weights = weights
        if isinstance(outcomes, int):
            self.first: int | None = outcomes
            self._outcomes: RationalArray | None = None
            return
        self._outcomes, numerators = outcomes, outcomes.numerators
        first = numerators.item(0)
        is_run = outcomes.denominators is None and numerators.item(-1) - first == len(weights) - 1
        self.first = first if is_run else None

    @property
    def outcomes(self) -> RationalArray:
        if self._outcomes is None:
            assert self.first is not None
            first, size = self.first, len(self.weights)
            self._outcomes = RationalArray(whole_numbers(first, first + size), None, abs(first) + size)
        return self._outcomes

    @property
    def columns(self) -> dict[Any, RationalArray]:  # type: ignore[override]
        return {None: self.outcomes}

    @property
    def is_even(self) -> bool:
        """Whether all the outcomes are equally likely."""
        weight = self.weights.item
        return bool(
            weight(0) == weight(-1) and weight(self.weights.argmin()) == weight(self.weights.argmax())
        )

    @property
    def ends(self) -> tuple[Rational, Rational]:
        """The least outcome and the greatest."""
        if self.first is None:
            return self.outcomes.at(0), self.outcomes.at(-1)
        return self.first, self.first + len(self.weights) - 1

    @property
    def for_kernels(self) -> int | Whole | None:
        """The outcomes as machine integers, or just the first of a run. None if they do not fit those."""
        if self.first is not None and -_LARGEST_FIRST < self.first < _LARGEST_FIRST:
            return self.first
        return self.outcomes.numerators if self.outcomes.is_small_and_whole else None

    def at(self, index: int) -> Rational:
        """The outcome at an index, which may count from the end."""
        if self.first is None:
            return self.outcomes.at(index)
        return self.first + index if index >= 0 else self.first + index + len(self.weights)

    def between(self, low: Rational | float, high: Rational | float) -> range:
        """The indices of the outcomes from one value to another. Either may be infinite."""
        first, size = self.first, len(self.weights)
        if first is None:
            return range(
                bisect_left(range(size), low, key=self.at), bisect_right(range(size), high, key=self.at)
            )
        start = 0 if low < first else size if low >= first + size else ceil(low) - first
        return range(
            start, size if high >= first + size else start if high < first else floor(high) - first + 1
        )

    def plain_outcomes(self, rows: slice) -> NDArray[Any]:
        """Some of the outcomes, as an answer shows them. Of a run, only those are written out."""
        if self.first is None or abs(self.first) > _LARGEST_FIRST:
            return self.outcomes.take(rows).plain()
        return np.arange(self.first + rows.start, self.first + rows.stop)

    def rows(self, key: Hashable) -> Joint:
        """The same table, with its column under another key."""
        return Joint({key: self.outcomes}, self.weights)

    def times(self, weight: Any) -> "Pmf":
        if weight == 1:
            return self
        return Pmf(self.outcomes if self.first is None else self.first, self.weights * weight)

    def merge_equal_rows(self, arithmetic: Arithmetic) -> "Pmf":
        return self

    def share(self, chosen: Flags) -> Any:
        """The weight of some outcomes, of which there must be at least one."""
        return self.weights[chosen].sum()

    def given(self, chosen: Flags) -> "Pmf":
        """The distribution once it is known that one of the chosen outcomes occurred."""
        weights = self.weights[chosen]
        total = weights.sum()
        # Where all have underflowed their shares are lost, and so is the probability that this is ever used.
        return Pmf(
            self.outcomes.take(chosen), weights / total if total else np.full(len(weights), 1 / len(weights))
        )


_COMMON_DICE = {sides: Pmf(1, read_only(np.full(sides, 1 / sides))) for sides in [*range(1, 21), 100]}


def to_pmf(rows: Joint, arithmetic: Arithmetic) -> Pmf:
    """A merged table of one column, as a Pmf. Too many outcomes are refused."""
    arithmetic.budget.limits.require("outcomes", len(rows.weights))
    return rows if isinstance(rows, Pmf) else Pmf(next(iter(rows.columns.values())), rows.weights)


def merge_outcomes(outcomes: RationalArray, weights: Weights, arithmetic: Arithmetic) -> Pmf:
    """The distribution of some weighted outcomes, which may come in any order and may repeat."""
    if arithmetic.is_exact or not outcomes.is_small_and_whole:
        return to_pmf(Joint({None: outcomes}, weights).merge_equal_rows(arithmetic), arithmetic)
    return to_pmf(
        _merge_in_kernel([(outcomes.numerators, weights, 1.0)], len(weights), arithmetic), arithmetic
    )


def from_kernel(outcomes: int | Whole, weights: Weights, largest: int) -> Pmf:
    """From what the kernels that merge outcomes give."""
    return Pmf(outcomes if isinstance(outcomes, int) else RationalArray(outcomes, None, largest), weights)


def certain(value: Rational, arithmetic: Arithmetic) -> Pmf:
    """The distribution of a constant."""
    return Pmf(value if isinstance(value, int) else RationalArray.filled(value, 1), arithmetic.certainty)


def coin(hit: Any, miss: Any, arithmetic: Arithmetic) -> Pmf:
    """1 or 0. Both probabilities are given, because 1 - x would lose a small one."""
    return Pmf(0, np.array([miss, hit], object if arithmetic.is_exact else float))


def fair_die(sides: int, arithmetic: Arithmetic) -> Pmf:
    """A die whose faces run from 1 up, and are equally likely. The result must not be changed."""
    budget = arithmetic.budget
    if sides > budget.limits.outcomes:
        raise budget.limits.refusal("outcomes", sides)
    if sides in _COMMON_DICE and not arithmetic.is_exact:
        return _COMMON_DICE[sides]
    budget.charge_arrays(sides)
    return Pmf(1, arithmetic.filled(1, sides, sides))


def die(faces: Sequence[tuple[Rational, Rational, Rational]], arithmetic: Arithmetic) -> Pmf:
    """From runs of faces in steps of 1: the lowest and the highest of each, and the weight of one of them."""
    first, last, _ = faces[0]
    if len(faces) == 1 and type(first) is int:
        return Pmf(first, fair_die(int(last) - first + 1, arithmetic).weights)
    budget, sizes = arithmetic.budget, [int(high - low) + 1 for low, high, _ in faces]
    budget.limits.require("outcomes", max(sizes))
    budget.tick(len(faces))
    budget.charge_arrays(sum(sizes))
    shares = [share for _, _, share in faces]
    weights = arithmetic.weights(shares, sum(map(mul, sizes, shares))).repeat(sizes)
    if isinstance(first, int) and all(after[0] == before[1] + 1 for before, after in pairwise(faces)):
        return Pmf(first, weights)
    outcomes = RationalArray.of([low for low, _, _ in faces])
    if len(weights) > len(faces):
        offsets = np.concatenate([np.arange(size) for size in sizes])
        lows = outcomes.take(np.repeat(np.arange(len(faces)), sizes))
        outcomes = operations.binary("+", lows, RationalArray(offsets), budget)
    return merge_outcomes(outcomes, weights, arithmetic)


def mixture(parts: Iterable[Pmf], arithmetic: Arithmetic) -> Pmf:
    """The distribution that is one of several. Each part has been multiplied by its probability already."""
    return weighted_mixture(parts, repeat(1), arithmetic)


def weighted_mixture(parts: Iterable[Pmf], shares: Iterable[Any], arithmetic: Arithmetic) -> Pmf:
    """As `mixture`, for parts that come with their probabilities."""
    return to_pmf(mix_weighted_tables(zip(parts, shares, strict=False), arithmetic), arithmetic)


def mix_tables(parts: Iterable[Joint], arithmetic: Arithmetic) -> Joint:
    """As `mixture`, for tables of any width."""
    return mix_weighted_tables(zip(parts, repeat(1)), arithmetic)


def mix_weighted_tables(parts: Iterable[tuple[Joint, Any]], arithmetic: Arithmetic) -> Joint:
    """Mixes tables that each come with a probability, never holding many more rows than the result has."""
    batch: list[tuple[Joint, Any]] = []
    rows, most_rows = 0, _ROWS_AT_ONCE
    for part in parts:
        batch.append(part)
        rows += len(part[0].weights)
        if rows > most_rows:
            batch = [(_merge_parts(batch, rows, arithmetic), 1)]
            rows = len(batch[0][0])
            most_rows = _ROWS_AT_ONCE + rows + rows // 2
    return _merge_parts(batch, rows, arithmetic)


def _merge_parts(parts: list[tuple[Joint, Any]], rows: int, arithmetic: Arithmetic) -> Joint:
    """The kernel takes doubles on machine integers. Anything else is stacked into one table and merged."""
    if len(parts) > 1 and not arithmetic.is_exact:
        whole: list[tuple[int | Whole, Weights, float]] = []
        for part, share in parts:
            if not isinstance(part, Pmf) or (outcomes := part.for_kernels) is None:
                break
            whole.append((outcomes, part.weights, share))
        else:
            return _merge_in_kernel(whole, rows, arithmetic)
    arithmetic.pay(rows // 4, parts[0][0].weights, parts[-1][0].weights)
    return Joint.stack([part.times(share) for part, share in parts]).merge_equal_rows(arithmetic)


def _merge_in_kernel(
    parts: list[tuple[int | Whole, Weights, float]], rows: int, arithmetic: Arithmetic
) -> Pmf:
    arithmetic.budget.charge_arrays(5 * rows)
    return from_kernel(*kernels.merge_outcomes(parts, rows))


def negate_pmf(pmf: Pmf) -> Pmf:
    """The distribution of minus a number."""
    if pmf.first is not None:
        return Pmf(-pmf.first - len(pmf) + 1, pmf.weights[::-1])
    flipped = pmf.outcomes.take(slice(None, None, -1))
    return Pmf(RationalArray(-flipped.numerators, flipped.denominators, flipped.bound), pmf.weights[::-1])

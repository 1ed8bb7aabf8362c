"""Sums of independent numbers. Outcomes that fill a grid are convolved; scattered ones are paired."""

from collections.abc import Iterator
from fractions import Fraction
from math import gcd, lcm, lgamma, log
from typing import NamedTuple

import numpy as np

from oddsmith.core import dice as kernels
from oddsmith.core.native import Integers
from oddsmith.operators import simplest
from oddsmith.pmf import operations
from oddsmith.pmf.arithmetic import Arithmetic, FloatArithmetic, Weights
from oddsmith.pmf.join import combine_pairs
from oddsmith.pmf.pmf import Pmf, certain, coin, fair_die, merge_outcomes, mixture, to_pmf
from oddsmith.pmf.rational_array import LARGEST_SMALL, Rational, RationalArray, Whole

# How many empty places on a grid are worth one pair of outcomes tried singly.
_PLACES_PER_PAIR = 4
_FEW_PAIRS = 2_000
_FEW_PLACES = 2_000
_PAIRS_BEFORE_GRID = 10_000  # fewer doubles are paired in less time than it takes to lay them on a grid
# Horner's rule multiplies the rounding error of a die's total by the number of dice.
_MOST_DICE_BY_HORNER = 1_500
_MOST_PRODUCTS_BY_HORNER = 10**9
_RUN_OF_POWERS = 256
_LEAST_SAFE_LOG = log(1e-280)  # of a probability that is well clear of underflow


class Grid(NamedTuple):
    """Outcomes as `origin + step * place`."""

    origin: Rational
    step: Rational
    places: Whole
    size: int  # the places run from 0 to just below this


def grid_of(outcomes: RationalArray, arithmetic: Arithmetic) -> Grid | None:
    """The coarsest grid that holds the outcomes, which need not ascend. None if it is absurdly fine."""
    arithmetic.budget.tick(5 + len(outcomes) / (60 if outcomes.is_small else 4))
    scale = 1
    if outcomes.denominators is not None:
        for denominator in set(outcomes.denominators.tolist()):
            if (scale := lcm(scale, denominator)) > LARGEST_SMALL:
                return None
        outcomes = operations.binary("*", outcomes, scale, arithmetic.budget)
    whole = outcomes.numerators if outcomes.bound < LARGEST_SMALL else outcomes.numerators.astype(object)
    low = int(whole.min())
    step = int(np.gcd.reduce(whole - low)) or 1
    places = RationalArray((whole - low) // step)
    return Grid(
        _ratio(low, scale),
        _ratio(step, scale),
        places.numerators,
        places.bound + 1 if places.numerators.any() else 1,
    )


def whole_grid(pmf: Pmf) -> Grid | None:
    """The grid of all whole numbers, if the outcomes fill over half of it, so that no other is coarser."""
    outcomes = pmf.outcomes
    if not outcomes.is_small_and_whole:
        return None
    low, high = outcomes.numerators.item(0), outcomes.numerators.item(-1)
    is_dense = high - low < 2 * len(pmf.weights) - 2
    return Grid(low, 1, outcomes.numerators - low, high - low + 1) if is_dense else None


def on_grid(
    origin: Rational, step: Rational, places: Integers | None, weights: Weights, arithmetic: Arithmetic
) -> Pmf:
    """From weights for every place on a grid. Only `places` can occur; None stands for all."""
    size = len(weights)
    if places is not None and len(places) < size:
        weights = weights[places]
    arithmetic.budget.limits.require("outcomes", len(weights))
    pmf = Pmf(0 if places is None or len(places) == size else RationalArray(places, None, size), weights)
    if step != 1:
        pmf = Pmf(operations.binary("*", pmf.outcomes, step, arithmetic.budget), weights)
    return add_constant(pmf, origin, arithmetic)


def add_pmfs(left: Pmf, right: Pmf, arithmetic: Arithmetic) -> Pmf:
    """The sum of two independent numbers."""
    if len(left.weights) == 1:
        left, right = right, left
    if len(right.weights) == 1:
        return add_constant(
            left if right.weights.item(0) == 1 else left.times(right.weights[0]), right.at(0), arithmetic
        )
    if left.first is not None and right.first is not None:
        arithmetic.budget.limits.require("outcomes", len(left.weights) + len(right.weights) - 1)
        return Pmf(left.first + right.first, arithmetic.convolve(left.weights, right.weights))
    pairs = len(left) * len(right)
    if (
        pairs > (_FEW_PAIRS if arithmetic.is_exact else _PAIRS_BEFORE_GRID)
        and (a := grid_of(left.outcomes, arithmetic))
        and (b := grid_of(right.outcomes, arithmetic))
    ):
        step = _common_step(a.step, b.step)
        a_size, b_size = (int((grid.size - 1) * grid.step / Fraction(step)) + 1 for grid in (a, b))
        if a_size + b_size + a_size * b_size // 1000 < _PLACES_PER_PAIR * pairs:
            arithmetic.pay((a_size + b_size) // 2)
            a_places, b_places = (grid.places * int(grid.step / Fraction(step)) for grid in (a, b))
            weights = arithmetic.convolve(
                _fill_grid(a_places, left, arithmetic), _fill_grid(b_places, right, arithmetic)
            )
            return on_grid(
                simplest(a.origin + b.origin),
                step,
                _list_sums(a_places, b_places, arithmetic),
                weights,
                arithmetic,
            )
    return combine_pairs("+", left, right, arithmetic)


def add_constant(pmf: Pmf, amount: Rational, arithmetic: Arithmetic) -> Pmf:
    """A number plus a constant."""
    if not amount:
        return pmf
    if pmf.first is not None and isinstance(amount, int):
        return Pmf(pmf.first + amount, pmf.weights)
    return Pmf(operations.binary("+", pmf.outcomes, amount, arithmetic.budget), pmf.weights)


def fair_dice(dice: int, sides: int, arithmetic: Arithmetic, first: int = 0) -> Pmf:
    """A sum of fair dice, whose lowest total is `first`."""
    if dice == 1:
        one = fair_die(sides, arithmetic)
        return one if first == 1 else Pmf(first, one.weights)
    arithmetic.budget.limits.require("outcomes", dice * (sides - 1) + 1)
    return Pmf(first, arithmetic.fair_sum(dice, sides) if dice and sides > 1 else arithmetic.certainty)


def fair_total(dice_by_sides: dict[int, int], arithmetic: Arithmetic) -> Pmf:
    """The sum of fair dice of several sizes, whose faces start at 0."""
    smallest, *others = sorted(dice_by_sides)
    if others:
        span = sum([dice * (sides - 1) for sides, dice in dice_by_sides.items()])
        arithmetic.budget.limits.require("outcomes", span + 1)
    total = fair_dice(dice_by_sides[smallest], smallest, arithmetic)
    for sides in others:
        dice = dice_by_sides[sides]
        # Large dice are added one by one, which takes linear time each.
        one_by_one = sides >= 20 * dice + 500 and not arithmetic.is_exact
        part = fair_dice(1 if one_by_one else dice, sides, arithmetic)
        for _ in range(dice if one_by_one else 1):
            total = add_pmfs(total, part, arithmetic)
    return total


def add_copies(one: Pmf, times: int, arithmetic: Arithmetic, trim: bool = False) -> Pmf:
    """The sum of independent copies. With `trim`, top outcomes that have underflowed may be left off."""
    if times < 2:
        return one if times else certain(0, arithmetic)
    if (faces := len(one.weights)) == 1:
        return add_constant(certain(0, arithmetic), simplest(one.at(0) * times), arithmetic)
    arithmetic.budget.limits.require("outcomes", times if trim else times * (faces - 1) + 1)
    if one.first is not None:
        if one.is_even:
            return fair_dice(times, faces, arithmetic, one.first * times)
        return Pmf(one.first * times, arithmetic.power(one.weights, times, trim))
    grid = whole_grid(one) or grid_of(one.outcomes, arithmetic)
    if grid is None or not fills_grid(grid, times):
        return _add_sparse_copies(one, times, arithmetic)
    origin = simplest(grid.origin * times)
    if grid.size == len(one) and one.is_even:
        return on_grid(origin, grid.step, None, fair_dice(times, len(one), arithmetic).weights, arithmetic)
    arithmetic.pay(grid.size)
    weights = arithmetic.power(_fill_grid(grid.places, one, arithmetic), times, trim)
    possible = list_sums_of_copies(grid.places, times, weights, cannot_underflow(one, times), arithmetic)
    return on_grid(origin, grid.step, possible, weights, arithmetic)


def compound(one: Pmf, counts: Pmf, arithmetic: Arithmetic) -> Pmf:
    """The sum of a random number of independent copies. The counts' weights may sum to less than 1."""
    fewest, most = map(int, counts.ends)
    sides, cases = len(one.weights), len(counts.weights)
    if sides == 1:
        totals = operations.binary("*", counts.outcomes, one.at(0), arithmetic.budget)
        return (
            Pmf(totals, counts.weights)
            if one.at(0) > 0
            else merge_outcomes(totals, counts.weights, arithmetic)
        )
    arithmetic.budget.limits.require("outcomes", most * (sides - 1) + 1)
    if most == 0:
        return counts
    if fewest > 2 * cases:
        rest = compound(one, add_constant(counts, -fewest, arithmetic), arithmetic)
        return add_pmfs(add_copies(one, fewest, arithmetic), rest, arithmetic)
    faces, numbers = one.for_kernels, counts.for_kernels
    low, high = one.ends
    width = (high if high > 0 else 0) - (low if low < 0 else 0)
    # The kernel goes through every count, and every whole number in the span, whether it can occur or not.
    if (
        not (arithmetic.is_exact or faces is None or numbers is None)
        and most <= _MOST_DICE_BY_HORNER
        and most <= 20 * cases
        and (span := most * int(width)) * most * sides <= _MOST_PRODUCTS_BY_HORNER
        and (width <= 50 * sides or span <= 20 * _FEW_PAIRS)
    ):
        arithmetic.budget.charge(1e-5 + 3e-10 * most * span * (sides + 1), 48 * span)
        outcomes, weights = kernels.compound((numbers, counts.weights), (faces, one.weights), span + 1)
        return to_pmf(Pmf(RationalArray(outcomes, None, span), weights), arithmetic)
    return mixture(_powers(one, counts, arithmetic), arithmetic)


def _powers(one: Pmf, counts: Pmf, arithmetic: Arithmetic) -> Iterator[Pmf]:
    """The sum of each number of copies, times the probability of that number."""
    arithmetic.budget.foresee(len(counts) * (1e-5 + 4e-9 * int(counts.at(len(counts) // 2)) * (len(one) - 1)))
    is_direct = one.first is not None and one.is_even
    total, reached = certain(0, arithmetic), 0
    for row, count in enumerate(map(int, counts.outcomes.values())):
        # Starting afresh now and then keeps rounding errors from piling up.
        if is_direct or row % _RUN_OF_POWERS == 0:
            total = add_copies(one, count, arithmetic)
        else:
            total = add_pmfs(total, add_copies(one, count - reached, arithmetic), arithmetic)
        reached = count
        yield total.times(counts.weights[row])


def fills_grid(grid: Grid, times: int) -> bool:
    """Whether a sum of so many copies could fill enough of its grid to be worth computing on it."""
    faces = len(grid.places)
    if grid.size <= faces:
        return True
    return log(times * grid.size) < max(
        log_of_multisets(faces, times) + log(_PLACES_PER_PAIR), log(_FEW_PAIRS)
    )


def log_of_multisets(faces: int, dice: int) -> float:
    """The natural logarithm of the number of sorted rolls of so many dice."""
    return lgamma(dice + faces) - lgamma(faces) - lgamma(dice + 1)


def cannot_underflow(one: Pmf, dice: int) -> bool:
    """Whether every roll of so many dice keeps a weight above 0, so that the weights show what can occur."""
    weights = one.weights
    if weights.dtype.hasobject:
        return True
    least = weights.item(weights.argmin())
    return least > 0 and dice * log(least) > _LEAST_SAFE_LOG


def list_sums_of_copies(
    places: Integers, times: int, weights: Weights, is_trusted: bool, arithmetic: Arithmetic
) -> Integers | None:
    """The places among `weights` that are a sum of `times` of these. None stands for all.

    `is_trusted` says that none of the weights can have underflowed, so that they show the answer.
    """
    if is_trusted:
        return weights.nonzero()[0]
    if len(places) == places[-1] + 1:
        return None
    size = len(weights)
    if times * places[-1] < _FEW_PLACES and -times * log(len(places)) > _LEAST_SAFE_LOG:
        # A fair die with the same faces has the same sums, and none of those underflows.
        marks = FloatArithmetic(arithmetic.budget).power(np.bincount(places) / len(places), times)
        return marks[:size].nonzero()[0]
    reached = places
    for bit in bin(times)[3:]:
        reached = _list_sums(reached, reached, arithmetic)
        if bit == "1":
            reached = _list_sums(reached, places, arithmetic)
        reached = reached[reached < size]
    return reached[reached < size]


def _add_sparse_copies(one: Pmf, times: int, arithmetic: Arithmetic) -> Pmf:
    """The sum of copies of a die whose faces lie too far apart for a grid, such as `d{1, 2, 1000000}`."""
    if times <= 3 * len(one):
        total = one
        for _ in range(times - 1):
            total = add_pmfs(total, one, arithmetic)
        return total
    # Split the faces at their widest gap, and condition on how many dice fall above it.
    arithmetic.budget.foresee(2e-5 * times)
    gaps = np.diff(np.array(one.outcomes.values(), object))
    is_high = np.arange(len(one)) > np.argmax(gaps)
    low, high = one.given(~is_high), one.given(is_high)
    shares = add_copies(coin(one.share(is_high), one.share(~is_high), arithmetic), times, arithmetic).weights
    return mixture(
        (
            add_pmfs(
                add_copies(low, times - count, arithmetic), add_copies(high, count, arithmetic), arithmetic
            ).times(share)
            for count, share in enumerate(shares)
        ),
        arithmetic,
    )


def _list_sums(a: Integers, b: Integers, arithmetic: Arithmetic) -> Integers:
    """Every sum of a place from each. The weights cannot tell, because they may have underflowed."""
    (a_starts, a_ends), (b_starts, b_ends) = _runs(a), _runs(b)
    size, pairs = int(a[-1] + b[-1]) + 1, len(a_starts) * len(b_starts)
    if pairs > max(size, int(a[-1]) * int(b[-1]) // 200):
        a_marks, b_marks = (np.bincount(places) / len(places) for places in (a, b))
        return FloatArithmetic(arithmetic.budget).convolve(a_marks, b_marks).nonzero()[0]
    arithmetic.budget.charge_arrays(2 * pairs + 4 * size)
    opened = np.bincount(np.add.outer(a_starts, b_starts).ravel(), minlength=size + 1)
    closed = np.bincount(np.add.outer(a_ends, b_ends + 1).ravel(), minlength=size + 1)
    return np.cumsum(opened - closed).nonzero()[0]


def _runs(places: Integers) -> tuple[Integers, Integers]:
    """The first and the last place of each run of consecutive ones."""
    (breaks,) = (np.diff(places) > 1).nonzero()
    return np.append(places[0], places[breaks + 1]), np.append(places[breaks], places[-1])


def _fill_grid(places: Integers, pmf: Pmf, arithmetic: Arithmetic) -> Weights:
    """A weight for every place on a grid, with 0 where there is no outcome."""
    if places[-1] < len(places):
        return pmf.weights
    weights = arithmetic.filled(0, int(places[-1]) + 1)
    weights[places] = pmf.weights
    return weights


def _common_step(a: Rational, b: Rational) -> Rational:
    return _ratio(gcd(a.numerator, b.numerator), lcm(a.denominator, b.denominator))


def _ratio(above: int, below: int) -> Rational:
    return above if below == 1 else simplest(Fraction(above, below))

"""Comparisons, maxima and minima of independent numbers, without trying every pair of their outcomes."""

from math import inf
from typing import Any

import numpy as np

from oddsmith.core import rows as kernels
from oddsmith.core.native import Integers
from oddsmith.operators import COMPARISONS
from oddsmith.pmf.arithmetic import Arithmetic, Weights, total
from oddsmith.pmf.join import combine_pairs
from oddsmith.pmf.joint import find_distinct_rows, list_pairs
from oddsmith.pmf.pmf import Pmf, certain, coin, from_kernel, merge_outcomes, mixture, negate_pmf, to_pmf
from oddsmith.pmf.rational_array import Flags, RationalArray

_OPPOSITES = {"!=": "==", "<": ">=", ">": "<="}
_LARGEST_CAPPED = 2**53


def sum_ranges(pmf: Pmf, ranges: list[range], arithmetic: Arithmetic) -> dict[int, Any]:
    """The probability of each range of indices, by its place in the list, and then that of all the others.

    Those that cannot occur are left out. Each is summed for itself, because 1 - x would lose a small one.
    """
    weights = pmf.weights
    arithmetic.pay(len(weights) // (1 if arithmetic.is_exact else 4), weights)
    found, others, reached = {}, [], 0
    for start, stop, at in sorted([(each.start, each.stop, at) for at, each in enumerate(ranges) if each]):
        if start > reached:
            others.append(total(weights[reached:start]))
        found[at], reached = total(weights[start:stop]), stop
    if reached < len(weights):
        others.append(total(weights[reached:]))
    if others:
        found[len(ranges)] = sum(others)
    return found


def compare_pmfs(comparison: str, left: Pmf, right: Pmf, arithmetic: Arithmetic) -> Pmf:
    """1 if a comparison such as ">=" holds, and 0 if not."""
    if len(right.weights) == 1:
        test, value = _OPPOSITES.get(comparison, comparison), right.at(0)
        passing = left.between(-inf if test == "<=" else value, inf if test == ">=" else value)
        found = sum_ranges(left, [passing], arithmetic)
        true, false = (found.get(0), found.get(1)) if test == comparison else (found.get(1), found.get(0))
    else:
        arithmetic.pay(len(left), left.weights, right.weights)
        possible, weights = find_tails(right, left.outcomes, arithmetic)
        holds = COMPARISONS[comparison](np.array([1, 0, -1]), 0)  # where the right is under, the left is over
        sides = ((weights[side] * left.weights)[possible[side]] for side in (holds, ~holds))
        true, false = (side.sum() if len(side) else None for side in sides)
    if true is None or false is None:
        return certain(int(false is None), arithmetic)
    return coin(true, false, arithmetic)


def find_tails(pmf: Pmf, levels: RationalArray, arithmetic: Arithmetic) -> tuple[Flags, Weights]:
    """Whether a number can be under, at and over each level; and where it can, the probability.

    Each result has three lines, for under, at and over, and a column for each level.
    """
    arithmetic.pay((len(pmf) + 3 * len(levels)) // 2, pmf.weights)
    outcomes, wanted = _ranks(pmf.outcomes, levels, arithmetic)
    below, up_to = outcomes.searchsorted(wanted, "left"), outcomes.searchsorted(wanted, "right")
    weights = [
        arithmetic.running_sum(pmf.weights)[below - 1],
        pmf.weights[up_to - 1],
        arithmetic.running_sum(pmf.weights, from_top=True)[up_to % len(outcomes)],
    ]
    return np.array([below > 0, up_to > below, up_to < len(outcomes)]), np.array(weights)


def take_extreme(function: str, left: Pmf, right: Pmf, arithmetic: Arithmetic) -> Pmf:
    """The "max" or the "min" of two independent numbers."""
    if len(left.weights) == 1:
        left, right = right, left
    if len(right.weights) == 1:
        return combine_pairs(function, left, right, arithmetic)
    if function == "min":
        return negate_pmf(take_extreme("max", negate_pmf(left), negate_pmf(right), arithmetic))
    arithmetic.pay((len(left.weights) + len(right.weights)) // 2, left.weights, right.weights)
    if (
        not arithmetic.is_exact
        and (a := left.for_kernels) is not None
        and (b := right.for_kernels) is not None
    ):
        return to_pmf(from_kernel(*kernels.maximum((a, left.weights), (b, right.weights))), arithmetic)
    lefts, rights = _ranks(left.outcomes, right.outcomes, arithmetic)
    parts = []
    # Each outcome wins against so many of the other side's. The left wins ties.
    for own, other, beaten in (
        (left, right, rights.searchsorted(lefts, "right")),
        (right, left, lefts.searchsorted(rights)),
    ):
        if (start := int(beaten.searchsorted(1))) < len(beaten):
            weights = own.weights[start:] * arithmetic.running_sum(other.weights)[beaten[start:] - 1]
            parts.append(Pmf(own.outcomes.take(slice(start, None)), weights))
    return mixture(parts, arithmetic)


def can_cap(factor: Pmf, ceiling: int) -> bool:
    """Whether `capped_product` applies: a factor must never bring a product back down, other than to 0."""
    is_whole = factor.outcomes.denominators is None
    return (
        is_whole and factor.at(0) >= 0 and factor.at(-1) < _LARGEST_CAPPED and 0 < ceiling < _LARGEST_CAPPED
    )


def capped_product(left: Pmf, right: Pmf, ceiling: int, arithmetic: Arithmetic) -> Pmf:
    """`min(left * right, ceiling)`, without forming the pairs that land past the ceiling."""
    lefts, rights = (each.outcomes.numerators.astype(np.int64) for each in (left, right))
    # For each left outcome, how many of the right ones keep the product under the ceiling.
    counts = np.where(lefts == 0, len(rights), rights.searchsorted((ceiling - 1) // lefts.clip(1), "right"))
    arithmetic.pay(2 * int(counts.sum()) + len(left) + len(right), left.weights, right.weights)
    rows, columns = list_pairs(np.zeros_like(counts), counts)
    outcomes, weights = lefts[rows] * rights[columns], left.weights[rows] * right.weights[columns]
    if (reaching := counts < len(rights)).any():
        tails = arithmetic.running_sum(right.weights, from_top=True)[counts[reaching]]
        outcomes = np.append(outcomes, ceiling)
        weights = np.append(weights, (left.weights[reaching] * tails).sum())
    return merge_outcomes(RationalArray(outcomes, None, ceiling), weights, arithmetic)


def _ranks(left: RationalArray, right: RationalArray, arithmetic: Arithmetic) -> list[Integers]:
    """Machine integers that compare, within and between the two arrays, as their values do."""
    if left.is_small_and_whole and right.is_small_and_whole:
        return [left.numerators, right.numerators]
    both = RationalArray.concatenate([left, right])
    return np.split(find_distinct_rows([both], len(both), arithmetic)[1], [len(left)])

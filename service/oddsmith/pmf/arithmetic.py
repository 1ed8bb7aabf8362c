"""The two number systems that probabilities are computed in. The evaluator works over either."""

from collections.abc import Sequence
from math import sqrt
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.budget import Budget
from oddsmith.core import dice as kernels
from oddsmith.core.native import Floats, read_only
from oddsmith.pmf.rational_array import Rational

Weights: TypeAlias = NDArray[Any]  # doubles, or objects that are FLINT rationals

_FEW = 20  # Python adds up so few numbers before NumPy has started
_MULTIPLY_ADD = 3e-11  # seconds, in the convolution kernel
# A sum of many dice underflows about 38 standard deviations from its mean, and one entry of it is made of
# terms within about 10 of them.
_DEVIATIONS_IN_RANGE = 77
_DEVIATIONS_IN_SIGHT = 24
_SLIDING_FROM = 256  # sides; from here a sliding window adds a fair die more quickly than convolution


class Arithmetic(Protocol):
    """Arrays of probabilities on consecutive integers, and their arithmetic. Each method pays for itself."""

    budget: Budget
    is_exact: bool
    certainty: Weights  # the one weight of an outcome that is sure. It is shared, so it is read-only.

    def weights(self, values: Sequence[Rational], total: Rational = 1) -> Weights:
        """Each value's share of the total."""

    def filled(self, value: int, size: int, total: int = 1) -> Weights:
        """So many weights that are each the same share of a total."""

    def pay(self, rows: int, *samples: Weights, width: int = 1) -> None:
        """Charge for making and sorting rows of `width` columns, weighted by products of the samples."""

    def running_sum(self, weights: Weights, from_top: bool = False) -> Weights:
        """The weight of each outcome or less; with `from_top`, of each or more."""

    def fair_sum(self, dice: int, sides: int) -> Weights:
        """The sum of at least one fair die with at least two sides."""

    def convolve(self, a: Weights, b: Weights) -> Weights:
        """The sum of two independent numbers."""

    def power(self, weights: Weights, times: int, trim: bool = False) -> Weights:
        """The sum of several copies. With `trim`, a top end that has underflowed may be left off."""


class FloatArithmetic:
    """Doubles, in the C core."""

    __slots__ = ("budget",)
    is_exact = False
    certainty: Weights = read_only(np.ones(1))

    def __init__(self, budget: Budget) -> None:
        self.budget = budget

    def weights(self, values: Sequence[Rational], total: Rational = 1) -> Weights:
        return np.array([value / total for value in values], float)

    def filled(self, value: int, size: int, total: int = 1) -> Weights:
        if not value:
            return np.zeros(size)
        weights = np.empty(size)
        weights.fill(value / total)
        return weights

    def pay(self, rows: int, *samples: Weights, width: int = 1) -> None:
        self.budget.charge(
            5e-6 + rows * (1.5e-8 + 3e-9 * width) if rows < 1e18 else rows, rows * (40 + 16 * width)
        )

    def running_sum(self, weights: Weights, from_top: bool = False) -> Weights:
        return kernels.running_sum(weights, from_top)

    def fair_sum(self, dice: int, sides: int) -> Weights:
        self.budget.charge(3e-9 * dice * sides, 8 * dice * sides)
        return kernels.fair_sum(dice, sides)

    def convolve(self, a: Weights, b: Weights) -> Weights:
        a, b = (a, b) if len(a) >= len(b) else (b, a)
        size = len(a) + len(b)
        self.budget.charge_arrays(3 * size)
        for die, other in ((b, a), (a, b)) if len(b) >= _SLIDING_FROM else ():
            if die[0] == die[-1] > 0 and (die == die[0]).all():
                return kernels.add_fair_die(other, len(die)) * (die[0] * len(die))  # type: ignore[no-any-return]
        self.budget.charge(_MULTIPLY_ADD * (len(a) * len(b) if size < 10_000 else _products_in_sight(a, b)))
        return kernels.convolve(a, b)

    def power(self, weights: Weights, times: int, trim: bool = False) -> Weights:
        size = room = times * (len(weights) - 1) + 1
        if size <= 10_000:
            self.budget.charge(1e-5 + size * (2e-8 + _MULTIPLY_ADD * size), 40 * size)
        else:
            self._pay_for_long_power(weights, times, trim)
        if trim:
            room = min(size, self.budget.limits.outcomes)
        pmf, reach = kernels.power(weights, times, room)
        if reach > room:
            raise self.budget.limits.refusal("outcomes", reach)
        return pmf[:reach].copy() if trim else pmf

    def _pay_for_long_power(self, weights: Weights, times: int, trim: bool) -> None:
        size, deviation = times * (len(weights) - 1) + 1, _deviation(weights) * sqrt(times)
        held = min(size, len(weights) + _DEVIATIONS_IN_RANGE * deviation)
        in_sight = min(held, 512 + len(weights) + _DEVIATIONS_IN_SIGHT * deviation)
        products = held * (in_sight / 4 + min(len(weights), in_sight))
        self.budget.charge(2e-8 * held + _MULTIPLY_ADD * products, 32 * held + 8 * (held if trim else size))


def exact_arithmetic(budget: Budget) -> Arithmetic:
    from oddsmith.pmf.exact_arithmetic import ExactArithmetic  # FLINT is slow to import

    return ExactArithmetic(budget)


def total(weights: Weights) -> Any:
    """The sum of some weights, in either arithmetic."""
    return sum(weights.tolist()) if len(weights) <= _FEW else weights.sum()


def _deviation(weights: Floats) -> float:
    places = np.arange(len(weights))
    mass = weights.sum()
    return sqrt(((places - (places * weights).sum() / mass) ** 2 * weights).sum() / mass) if mass else 0.0


def _products_in_sight(a: Floats, b: Floats) -> float:
    """About how many products the convolution kernel forms: it passes over those that cannot matter."""
    spans = [_span(a), _span(b)]
    in_sight = min(*spans, 128 + _DEVIATIONS_IN_SIGHT * min(_deviation(a), _deviation(b)))
    return min(spans[0] * spans[1], sum(spans) * in_sight)


def _span(weights: Floats) -> int:
    (present,) = weights.nonzero()
    return int(present[-1] - present[0]) + 1 if len(present) else 0

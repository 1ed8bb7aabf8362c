"""The mean and the variance of a roll, which are given only where they are known to be right.

The computed distribution lacks the explosions that were cut, and the probabilities that underflowed. Such
rolls are very rare, but may be worth a great deal, so what they could add is bounded first.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import frexp, inf, isfinite, log10, sqrt
from typing import Any, TypeAlias

from oddsmith.accuracy import SMALLEST_PROMISED
from oddsmith.budget import Budget
from oddsmith.core import dice as kernels
from oddsmith.dice.bounds.analysis import Bounds
from oddsmith.dice.bounds.growth import log10_of
from oddsmith.dice.explosions.deepening import (
    GUARD_DIGITS,
    Check,
    Evaluated,
    Result,
    if_affordable,
    is_certain,
)
from oddsmith.dice.explosions.listing import marginal
from oddsmith.exact import as_fraction
from oddsmith.intervals import hull
from oddsmith.notation.tree import Rational
from oddsmith.notices import Notice
from oddsmith.pmf import operations
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import as_float

NO_MOMENTS: Notice = {
    "code": "no_moments",
    "message": "A mean, variance or standard deviation is null: it is too large for a double, or rolls"
    " that are too rare to compute could change it.",
}
_NEGLIGIBLE = log10(SMALLEST_PROMISED) + 0.5


# The mean, the variance and the standard deviation. Each is None unless it is known to be right.
Moments: TypeAlias = tuple[float | None, float | None, float | None]


@dataclass(slots=True)
class Estimate:
    """The moments of the computed probabilities, with what is needed to judge whether they can be trusted.

    Sizes and errors are base-10 logarithms, since they may be beyond the range of a double.
    """

    moments: Moments
    centre: Rational  # the median, from which distances are measured so that large outcomes lose no digits
    mean_size: float  # what an error in the mean is judged against
    variance_size: float
    mean_error: float = -inf  # the most that underflow can have put it out by
    variance_error: float = -inf
    most_cut_digits: float = -log10(SMALLEST_PROMISED)  # rolls that are rarer are lost, however deep the cut

    def errors(self, bounds: Bounds | None) -> tuple[float, float]:
        """The most that the mean and the variance can be out by, through underflow or a cut explosion."""
        if bounds is None or not bounds.uncertain:
            return self.mean_error, self.variance_error
        cut_digits = min(bounds.cut_digits, self.most_cut_digits)
        distance = bounds.digits_of_shift(self.centre)  # a logarithm too, so these are products
        mean_error, variance_error = distance - cut_digits, 2 * distance - cut_digits
        return max(self.mean_error, mean_error), max(self.variance_error, variance_error)

    def trusted(self, bounds: Bounds | None) -> Moments:
        """The moments, with None for each whose error is not far below its size."""
        mean_error, variance_error = self.errors(bounds)
        is_mean_right = mean_error <= self.mean_size - GUARD_DIGITS or mean_error <= _NEGLIGIBLE
        is_stddev_right = variance_error <= self.variance_size - GUARD_DIGITS
        if is_mean_right and is_stddev_right:
            return self.moments
        mean, variance, stddev = self.moments
        return (
            mean if is_mean_right else None,
            variance if is_stddev_right or variance_error <= _NEGLIGIBLE else None,
            stddev if is_stddev_right else None,
        )


def moments_of(
    evaluated: Evaluated[Result], budget: Budget, field: int = 0, only_mean: bool = False
) -> Moments:
    """The moments of a number, or of one field of a record.

    Where they cannot be trusted, it follows explosions further, and then tries rationals.
    """
    moments = _find_trusted(evaluated, field, budget)
    if None not in moments or _are_known(moments, only_mean):
        return moments
    if evaluated.is_uncertain:
        check_for = partial(moments_are_right, budget=budget, field=field, only_mean=only_mean)
        evaluated = if_affordable(partial(evaluated.until, check_for), budget) or evaluated
        moments = _find_trusted(evaluated, field, budget)
    if _are_known(moments, only_mean) or evaluated.is_uncertain:
        return moments
    exact = if_affordable(evaluated.in_rationals, budget)
    return (if_affordable(partial(_find_trusted, exact, field), budget) if exact else None) or moments


def moments_are_right(
    evaluated: Evaluated[Result], budget: Budget, field: int = 0, only_mean: bool = False
) -> Check:
    """Makes the check that a cut cannot show in the moments, or else that no depth will help."""
    found = estimate(_pmf_of(evaluated.result, field, budget), budget)
    # A moment that is too large for a double is None at every depth, so only the errors are judged here.
    found.moments = 0, 0, 0
    return lambda bounds: (
        _grows_too_fast(bounds[field]) or _are_known(found.trusted(bounds[field]), only_mean)
    )


def _are_known(moments: Moments, only_mean: bool) -> bool:
    return moments[0] is not None if only_mean else None not in moments


def _find_trusted(evaluated: Evaluated[Result], field: int, budget: Budget) -> Moments:
    pmf = _pmf_of(evaluated.result, field, budget)
    if pmf.weights.dtype.hasobject:
        found = _exact_estimate(pmf, budget)
    else:
        sums = add_up_moments(pmf, evaluated.faint, budget)
        if sums.is_sound and not evaluated.bounds:
            return sums.mean, sums.variance, sums.stddev
        found = _rounded_estimate(pmf, sums, evaluated.faint)
    return found.trusted(evaluated.bounds[field] if evaluated.bounds else None)


def _pmf_of(result: Pmf | Joint, field: int, budget: Budget) -> Pmf:
    return result if isinstance(result, Pmf) else marginal([*result.columns][field], result, budget)


def estimate(pmf: Pmf, budget: Budget) -> Estimate:
    """Computes the moments of a distribution, and takes none of its probabilities to have underflowed."""
    if pmf.weights.dtype.hasobject:
        return _exact_estimate(pmf, budget)
    return _rounded_estimate(pmf, add_up_moments(pmf, 0, budget), 0)


def add_up_moments(pmf: Pmf, faint: float, budget: Budget) -> kernels.KernelMoments:
    """The moments in doubles. Probabilities under `faint` may have lost their digits."""
    if pmf.first is not None:
        return kernels.moments(pmf.weights, None, as_float(pmf.first), 1, faint)
    outcomes = pmf.outcomes
    if outcomes.denominators is None and outcomes.bound <= 2**53:
        return kernels.moments(pmf.weights, outcomes.numerators, 0, 1, faint)
    # Doubles cannot hold these outcomes, so their distances from the median are worked out exactly first.
    median, unit = pmf.at(kernels.moments(pmf.weights, None, 0, 1, 0).centre), 1.0
    if outcomes.bound < 2**26:  # the products are exact
        budget.charge_arrays(4 * len(pmf))
        denominators = outcomes.all_denominators()
        differences = outcomes.numerators * median.denominator - denominators * median.numerator
        places = differences / (denominators * median.denominator)
    else:
        places = operations.binary("-", outcomes, median, budget).approximate()
        # Outcomes that are close together are scaled up, so that their squares do not underflow.
        unit = 2.0 ** frexp(min(places[-1] - places[0], 1))[1]
        places /= unit
    return kernels.moments(pmf.weights, places, as_float(median), unit, faint)


def _rounded_estimate(pmf: Pmf, sums: kernels.KernelMoments, faint: float) -> Estimate:
    moments = mean, _, stddev = sums.mean, sums.variance, sums.stddev
    found = Estimate(
        moments if isfinite(sum(moments)) else _if_finite(*moments),
        pmf.at(sums.centre),
        log10(size) if (size := abs(mean) + sums.distance) else -inf,
        2 * log10(stddev) if stddev else -inf,
    )
    if furthest := sums.faint_distance:
        probability = log10(faint * sums.faint_count)
        found.mean_error = probability + log10(furthest)
        found.variance_error = probability + 2 * log10(furthest)
    return found


def exact_moments(pmf: Pmf, budget: Budget) -> tuple[Any, Any]:
    """The mean and the variance, as FLINT rationals, of a distribution that was evaluated in them."""
    from oddsmith.pmf.exact_arithmetic import ExactArithmetic, rational  # FLINT is slow to import

    arithmetic = ExactArithmetic(budget)
    counts, total = arithmetic.counts(pmf.weights)
    arithmetic.pay(len(counts) // (4 if pmf.outcomes.denominators is None else 1), pmf.weights)
    first = second = rational(0)
    for outcome, count in zip(map(rational, pmf.outcomes.values()), counts, strict=True):
        first += count * outcome
        second += count * outcome**2
    mean = first / total
    return mean, second / total - mean**2


def round_moments(mean: Fraction, variance: Fraction) -> Moments:
    """Exact moments as doubles. The standard deviation may be in their range although the variance is not."""
    halvings = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2
    stddev = Fraction(sqrt(variance / Fraction(4) ** halvings)) * Fraction(2) ** halvings
    return _if_finite(*map(as_float, (mean, variance, stddev)))


def _if_finite(*moments: float) -> Moments:
    mean, variance, stddev = [each if isfinite(each) else None for each in moments]
    return mean, variance, stddev


def _exact_estimate(pmf: Pmf, budget: Budget) -> Estimate:
    mean, variance = map(as_fraction, exact_moments(pmf, budget))
    size = log10_of(variance) if variance else -inf
    mean_size = log10_of(abs(mean)) if mean else size / 2
    return Estimate(round_moments(mean, variance), mean, mean_size, size, most_cut_digits=inf)


def _grows_too_fast(bounds: Bounds) -> bool:
    """Whether nothing limits how fast the value grows as an explosion goes on, as in `2^d6!`."""
    return (
        not is_certain([bounds])
        and not hull(bounds.uncertain).is_finite
        and bounds.support.growth.digits == inf
    )

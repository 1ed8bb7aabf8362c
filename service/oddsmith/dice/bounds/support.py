"""Bounds on the values that a number can take, and on those that a cut can change, through each operator."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from math import gcd, inf, lcm
from typing import TypeAlias

from oddsmith import intervals
from oddsmith.dice.bounds.growth import AT_MOST_ONE, EXPONENTIAL, Growth, growth_within
from oddsmith.intervals import Interval, hull, overlap
from oddsmith.operators import BINARY, COMPARISONS, ROUNDINGS, UNARY, Rational

Ranges: TypeAlias = tuple[Interval, ...]
Spacing: TypeAlias = Rational | None  # a number of which some others are whole multiples, if one is known

_MOST_RANGES = 8
_LARGEST_DENOMINATOR = 10**30  # of a spacing


@dataclass(slots=True)
class Support:
    """What is known of a number in every roll, whether that roll is cut or not.

    In a roll that is cut, the true value and the computed one are either equal or both in the `uncertain`
    ranges. Outside those ranges the computed probabilities are therefore exact. `d6!` is uncertain from about
    290 upwards. `(d6!) >= 10` is uncertain nowhere, so its whole distribution is exact.
    """

    values: Interval
    spacing: Spacing = 1  # every value is a whole multiple of this
    uncertain: Ranges = ()
    unbounded_growth: Growth = EXPONENTIAL  # used only if `values` is infinite
    period: Spacing = None  # the true value less the computed one is a whole multiple of this
    is_nonzero: bool = False  # true after `x != 0`, although 0 lies within `values`

    @property
    def growth(self) -> Growth:
        return growth_within(self.values, self.unbounded_growth)

    @property
    def is_whole(self) -> bool:
        return self.spacing is not None and self.spacing.denominator == 1

    def without_cuts(self) -> "Support":
        """The same number, in the rolls where no cut changes it."""
        return Support(self.values, self.spacing, (), self.unbounded_growth, None, self.is_nonzero)

    def within(self, allowed: Interval) -> "Support":
        """The same number, once its true and its computed value are both known to lie in a range."""
        values = snap_inwards(overlap(self.values, allowed) or self.values, self.spacing)
        uncertain = as_uncertain([both for each in self.uncertain if (both := overlap(each, values))])
        return replace(self, values=values, uncertain=uncertain)


def constant(value: Rational) -> Support:
    return Support(Interval(value, value), value if value > 0 else -value)


def unary(function: str, operand: Support) -> Support:
    if function in ROUNDINGS and operand.is_whole:
        return operand
    keeps_size, image = function in ("-", "abs"), UNARY[function].interval
    return Support(
        image(operand.values),
        operand.spacing if keeps_size else 1,
        as_uncertain([image(each) for each in operand.uncertain]),
        operand.unbounded_growth if keeps_size else operand.unbounded_growth.plus(AT_MOST_ONE),
        operand.period if function == "-" else None,
        keeps_size and operand.is_nonzero,
    )


def binary(operator: str, left: Support, right: Support) -> Support:
    spacing = _spacing_of(operator, left, right)
    image = partial(_remainder, spacing) if operator == "%" else BINARY[operator].interval
    result = Support(image(left.values, right.values), spacing)
    if left.uncertain and not (operator == "%" and _divides_period(right, left)):
        others = _values_that_show_a_change(operator, left, right)
        result.uncertain = as_uncertain([image(own, other) for own in left.uncertain for other in others])
    if right.uncertain:
        others = _values_that_show_a_change(operator, right, left)
        changed = as_uncertain([image(other, own) for own in right.uncertain for other in others])
        result.uncertain = unite(result.uncertain, changed)
    if result.uncertain and operator in ("+", "-"):
        result.period = common_spacing([each.period for each in (left, right) if each.uncertain])
    elif result.uncertain and operator == "%" and not right.uncertain:
        result.period = common_spacing([left.period, right.spacing])
    if not result.values.is_finite:
        result.unbounded_growth = _growth_of(operator, left, right)
    return result


def one_of(arms: Sequence[Support], is_choice_uncertain: bool) -> Support:
    """The result of `if` or `table`. If a cut can change which arm is taken, it can change any value."""
    result = Support(hull([arm.values for arm in arms]), common_spacing([arm.spacing for arm in arms]))
    if is_choice_uncertain:
        result.uncertain = as_uncertain([arm.values for arm in arms])
    else:
        result.uncertain = intervals.union([each for arm in arms for each in arm.uncertain], _MOST_RANGES)
    if not result.values.is_finite:
        result.unbounded_growth = reduce(Growth.either, [arm.growth for arm in arms])
    return result


def narrow(known: Support, comparison: str, other: Support, holds: bool) -> Support:
    """A number, once its comparison with another is known to have come out as `holds`."""
    low, high = intervals.allowed_by(comparison, other.values, holds)
    excludes_equal = COMPARISONS[comparison](0, 0) != holds
    if excludes_equal and (spacing := common_spacing([known.spacing, other.spacing])):
        low, high = intervals.add(Interval(low, high), Interval(spacing, -spacing))
    result = known.within(Interval(low, high))
    result.is_nonzero |= excludes_equal and other.values == intervals.ZERO
    return result


def common_spacing(spacings: Iterable[Spacing]) -> Spacing:
    """The greatest common divisor of some rationals. The constant 0 has a spacing of 0, which fits any."""
    numerator, denominator = 0, 1
    for spacing in spacings:
        if spacing is None or denominator > _LARGEST_DENOMINATOR:
            return None
        numerator, denominator = gcd(numerator, spacing.numerator), lcm(denominator, spacing.denominator)
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def snap_inwards(values: Interval, spacing: Spacing) -> Interval:
    """Moves the ends of a range inwards to multiples of the spacing."""
    if not spacing:
        return values
    low, high = values
    low, high = low if low == -inf else low + -low % spacing, high if high == inf else high - high % spacing
    return Interval(low, high) if low <= high else values


def count_within(values: Interval, spacing: Spacing) -> float:
    """How many multiples of the spacing lie in a range."""
    low, high = snap_inwards(values, spacing)
    if low == high:
        return 1
    return (high - low) // spacing + 1 if spacing and values.is_finite else inf


def as_uncertain(ranges: Sequence[Interval]) -> Ranges:
    """Tidies ranges that hold a true and a computed value. In a single point the two cannot differ."""
    if len(ranges) > 1:
        ranges = intervals.union(ranges, _MOST_RANGES)
    return () if len(ranges) == 1 and ranges[0].low == ranges[0].high else tuple(ranges)


def unite(first: Ranges, second: Ranges) -> Ranges:
    return intervals.union(first + second, _MOST_RANGES) if first and second else first or second


def _divides_period(divisor: Support, dividend: Support) -> bool:
    """A cut takes whole sixes from `d6!`, so it cannot change `d6! % 3`."""
    low, high = divisor.values
    return dividend.period is not None and low == high != 0 and dividend.period % low == 0


def _values_that_show_a_change(operator: str, changed: Support, other: Support) -> list[Interval]:
    """The values of the other operand at which a change in one shows in the result. 0 hides it from `*`."""
    low, high = other.values
    if operator == "min":
        least = changed.uncertain[0].low
        return [Interval(max(low, least), high)] if high > least else []
    if operator == "max":
        most = changed.uncertain[-1].high
        return [Interval(low, min(high, most))] if low < most else []
    if operator == "*" and other.spacing and low <= 0 <= high:
        sides = Interval(low, -other.spacing), Interval(other.spacing, high)
        return [each for each in sides if each.low <= each.high]
    return [other.values]


def _remainder(spacing: Spacing, left: Interval, right: Interval) -> Interval:
    """A remainder stays one spacing short of its divisor: `x % 6` is at most 5 for a whole x."""
    low, high = intervals.remainder(left, right)
    if spacing:
        low = low + spacing if -inf < low == right.low < 0 else low
        high = high - spacing if 0 < high == right.high < inf else high
    return Interval(low, high)


def _spacing_of(operator: str, left: Support, right: Support) -> Spacing:
    kind = BINARY[operator].on_fractions
    if kind == "whole":
        return 1
    if left.spacing is None or right.spacing is None:
        return None
    if kind == "scaled":
        return common_spacing([left.spacing, right.spacing])
    low, high = right.values
    if operator == "*":
        return _shorten(left.spacing * right.spacing)
    if operator == "/" and low == high != 0:
        return _shorten(left.spacing / abs(Fraction(low)))
    return 1 if operator == "^" and left.is_whole and low >= 0 else None


def _shorten(spacing: Rational) -> Spacing:
    """Gives up a spacing that has too many digits to compute with cheaply, or takes a divisor of it."""
    if spacing.denominator > _LARGEST_DENOMINATOR:
        return None
    return spacing if spacing.numerator < _LARGEST_DENOMINATOR else Fraction(1, spacing.denominator)


def _growth_of(operator: str, left: Support, right: Support) -> Growth:
    match operator:
        case "+" | "-":
            return left.growth.plus(right.growth)
        case "*":
            return left.growth.times(right.growth)
        case "/" | "//":
            return left.growth.times(_growth_of_inverse(right)).plus(AT_MOST_ONE)
        case "%":
            return right.growth
        case "^":
            low, high = right.values
            growth = left.growth.to_power(high) if high > 0 else AT_MOST_ONE
            return growth.either(_growth_of_inverse(left).to_power(-low)) if low < 0 else growth
        case "min" | "max":
            return left.growth.either(right.growth)
    return EXPONENTIAL


def _growth_of_inverse(divisor: Support) -> Growth:
    least = max(divisor.values.low, -divisor.values.high, divisor.spacing or 0)
    return growth_within(Interval(0, 1 / Fraction(least))) if least > 0 else EXPONENTIAL

"""Bounds the size of a number that has no greatest value, such as `d6!`, by the length of its runs of hits.

Measure a run in units of the length at which runs are cut. If one unit has a probability of 10^-37, a run of
k units has 10^(-37 k). Most numbers grow only as a power of k: `d6!` as k, and `d6! * d6!` as k squared. So
the rolls past the cut add to a mean or a variance a series that falls very quickly, and its first term bounds
it.
"""

from math import inf, log10
from typing import NamedTuple

from oddsmith.intervals import End, Interval


class Growth(NamedTuple):
    """In a roll whose runs are at most k units long, for k >= 1, the size is at most 10^digits * k^degree."""

    digits: float  # never negative
    degree: float = 0

    def plus(self, other: "Growth") -> "Growth":
        (less, more), degree = sorted((self.digits, other.digits)), max(self.degree, other.degree)
        return EXPONENTIAL if more == inf else Growth(more + log10(1 + 10 ** (less - more)), degree)

    def times(self, other: "Growth") -> "Growth":
        return Growth(self.digits + other.digits, self.degree + other.degree)

    def either(self, other: "Growth") -> "Growth":
        return Growth(max(self.digits, other.digits), max(self.degree, other.degree))

    def to_power(self, power: End) -> "Growth":
        if self.digits == inf or power > 1e9:
            return EXPONENTIAL
        return Growth(self.digits * float(power), self.degree * float(power))

    @property
    def digits_past_the_cut(self) -> float:
        """The logarithm of the size at k = 2. Nearly all the runs that are cut would have ended by then."""
        return self.digits + self.degree * log10(2)


AT_MOST_ONE = Growth(0)
EXPONENTIAL = Growth(inf, inf)  # no power of k is known to bound it, so it may have no mean


def growth_within(values: Interval, if_endless: Growth = EXPONENTIAL) -> Growth:
    """The growth of a number that stays in this range."""
    low, high = values
    size = high if high > -low else -low
    if size <= 1:
        return AT_MOST_ONE
    if type(size) is int:
        return Growth(log10(size))
    return if_endless if isinstance(size, float) else Growth(log10_of(size))


def log10_of(size: End) -> float:
    """The logarithm of a number above 0, which may be beyond the range of a double."""
    return size if isinstance(size, float) else log10(size.numerator) - log10(size.denominator)

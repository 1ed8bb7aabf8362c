"""Exact values on their way out: from FLINT's rationals to the `exact` part of an answer."""

from collections.abc import Iterable
from fractions import Fraction
from math import log2
from numbers import Rational
from typing import Any, NamedTuple

from oddsmith.budget import Budget
from oddsmith.errors import Notice

BITS_PER_DIGIT = log2(10)


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` copies a Rational without reducing it, which spares a gcd that is quadratic in Python."""

    numerator: int
    denominator: int


def as_fraction(value: Any) -> Fraction:
    """A FLINT or Python rational, as a Fraction."""
    numerator, denominator = int(value.numerator), int(value.denominator)
    if denominator == 1:
        return Fraction(numerator)
    lowest: Any = _LowestTerms(numerator, denominator)
    return Fraction(numerator, denominator) if denominator < 2**128 else Fraction(lowest)


def exact_text(value: Fraction) -> str:
    """`"9/20"` or `"4"`, at any length: Python's own `str` is quadratic, and stops at 4,300 digits."""
    if max(value.numerator.bit_length(), value.denominator.bit_length()) < 2_000:
        return str(value)
    from flint import fmpz  # slow to import, and only exact answers need it

    numerator = str(fmpz(value.numerator))
    return numerator if value.denominator == 1 else f"{numerator}/{fmpz(value.denominator)}"


class ExactValues:
    """Admits values to one answer's `exact` part, and remembers why any were left out."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._most_bits = budget.limits.exact_digits * BITS_PER_DIGIT
        self._digits = 0.0
        self._reasons: dict[str, None] = {}

    def value(self, value: Any) -> Fraction | None:
        """A FLINT or Python rational as a Fraction; None if it is None, or past the digit limit."""
        if value is None:
            return None
        above, below = value.numerator.bit_length(), value.denominator.bit_length()
        if max(above, below) >= self._most_bits and self._past_limit(value):
            self.too_long()
            return None
        self._digits += (above + below) / BITS_PER_DIGIT
        self._budget.limits.require("answer_bytes", self._digits)
        self._budget.charge(1.5e-6 + 1e-9 * (above + below))
        return as_fraction(value)

    def column(self, values: Iterable[Any]) -> list[Fraction | None]:
        return [self.value(value) for value in values]

    def fits(self, bits: float) -> bool:
        """Whether a value of about this size is worth computing. If it is not, the answer will say so."""
        if bits > self._most_bits:
            self.too_long()
        return bits <= self._most_bits

    def too_long(self) -> None:
        limit = self._budget.limits.exact_digits
        self.leave_out(f"they have more than {limit:,} digits (setting ODDSMITH_MAX_EXACT_DIGITS)")

    def leave_out(self, reason: str) -> None:
        """Note that some values are null. The reason completes "Some exact values are null: …"."""
        self._reasons[reason] = None

    def notices(self) -> list[Notice]:
        if not self._reasons:
            return []
        return [{"code": "not_exact", "message": f"Some exact values are null: {'; '.join(self._reasons)}."}]

    def _past_limit(self, value: Any) -> bool:
        largest = max(abs(value.numerator), value.denominator)
        if largest.bit_length() > self._most_bits + 1:
            return True
        return bool(largest >= 10**self._budget.limits.exact_digits)

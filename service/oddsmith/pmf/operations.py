"""The language's operators on whole arrays of exact rationals. operators.py declares them."""

from functools import partial
from math import log10
from typing import Any, TypeAlias

import numpy as np

from oddsmith.budget import Budget
from oddsmith.errors import InvalidExpression
from oddsmith.operators import BINARY, COMPARISONS, ROUNDINGS, UNARY, require_digits, require_whole_power
from oddsmith.pmf.rational_array import LARGEST_SMALL, Flags, Rational, RationalArray

# A plain number stands for an array that is full of it. At least one operand must be an array.
Operand: TypeAlias = RationalArray | Rational

_UFUNCS: dict[str, np.ufunc] = {spelling: getattr(np, each.ufunc) for spelling, each in BINARY.items()}


def unary(function: str, column: RationalArray, budget: Budget) -> RationalArray:
    """A function of one number, such as "abs" or "floor", applied to each entry."""
    if function in ROUNDINGS and column.denominators is None:
        return column
    result: RationalArray = UNARY[function].formula(partial(binary, budget=budget), column)
    return result


def binary(
    operator: str, left: Operand, right: Operand, budget: Budget, position: int | None = None
) -> RationalArray:
    """An operator, such as "+" or "min", applied entry by entry. A fault is an error at `position`."""
    if operator == "^":
        return _power(left, right, budget, position)
    declared = BINARY[operator]
    a, b, left_bound = _split(left)
    c, d, right_bound = _split(right)
    if declared.divides and not (c if type(c) is int else c.all()):
        raise InvalidExpression(
            "This can divide by zero, so it has no distribution. Guard it with if(…, …, …).",
            position=position,
        )
    are_whole = b is None and d is None
    bound = left_bound + right_bound if are_whole and operator != "*" else 2 * left_bound * right_bound
    _charge(len(c if type(a) is int else a), bound, not are_whole or operator == "/", budget)
    if bound > LARGEST_SMALL:
        a, b, c, d = map(_as_python_integers, (a, b, c, d))
    under: Any = 1
    if not are_whole:
        b, d = 1 if b is None else b, 1 if d is None else d
        under = b * d
        if operator != "*":
            a, c = a * d, c * b
    if operator in COMPARISONS:
        return truths(_UFUNCS[operator](a, c))
    if operator == "/":
        top, under = a * np.sign(c), abs(c)
    else:
        top, under = _UFUNCS[operator](a, c), 1 if declared.on_fractions == "whole" else under
    result = RationalArray.from_fractions(top, under, bound)
    if result.bound > LARGEST_SMALL:
        require_digits(log10(result.bound), budget, position)
    return result


def truths(flags: Flags) -> RationalArray:
    """1 for true, and 0 for false."""
    return RationalArray(flags.astype(np.int64), None, 1)


def meets(column: RationalArray, point: tuple[str, Rational]) -> Flags:
    """Which entries pass a test, such as (">=", 8)."""
    comparison, value = point
    (a, b, left_bound), (c, d, right_bound) = _split(column), _split(value)
    if left_bound * right_bound > LARGEST_SMALL:
        a, b = _as_python_integers(a), _as_python_integers(b)
    flags: Flags = COMPARISONS[comparison](a if d is None else a * d, c if b is None else c * b)
    return flags


def _split(operand: Operand) -> tuple[Any, Any, int]:
    """The numerators, the denominators unless they are all 1, and a positive bound on both."""
    if type(operand) is RationalArray:
        return operand.numerators, operand.denominators, operand.bound or 1
    if type(operand) is int:
        return operand, None, abs(operand) or 1
    assert not isinstance(operand, RationalArray)
    top, under = operand.numerator, operand.denominator
    return top, None if under == 1 else under, max(abs(top), under)


def _as_python_integers(values: Any) -> Any:
    """An array that cannot overflow."""
    return None if values is None else np.array(values, object, ndmin=1)


def _power(left: Operand, right: Operand, budget: Budget, position: int | None) -> RationalArray:
    base, exponent = (
        each if isinstance(each, RationalArray) else RationalArray.of([each]) for each in (left, right)
    )
    rows = max(len(base), len(exponent))
    _charge(rows, base.bound * exponent.bound, True, budget)
    require_whole_power(exponent.denominators is None, position)
    inverted = exponent.numerators < 0
    if (inverted & (base.numerators == 0)).any():
        raise InvalidExpression(
            "This can raise 0 to a negative power, which divides by zero.", position=position
        )
    above, below, times = base.numerators, base.all_denominators(), np.abs(exponent.numerators)
    size = np.maximum(np.abs(above), below)
    times = np.where((size == 1) & (times > 2), 2 - times % 2, times)  # 0, 1 and -1 take any power
    logs = np.log10(size) if base.is_small else np.array([log10(each) for each in size])
    digits = float((logs * np.minimum(times, 10**18).astype(float)).max(initial=0))
    require_digits(digits, budget, position)
    _charge(4 * rows, 10 ** int(digits + 1), False, budget)
    kind = np.int64 if digits < 18 and base.is_small else object
    above, below = (part.astype(kind) ** times.astype(kind) for part in (above, below))
    above, below = np.where(inverted, below * np.sign(above), above), np.where(inverted, np.abs(above), below)
    return RationalArray(above, None if (below == 1).all() else below)


def _charge(rows: int, bound: int, has_fractions: bool, budget: Budget) -> None:
    """Fractions cost a gcd each, and numbers past 62 bits are Python's own integers."""
    if bound <= LARGEST_SMALL:
        budget.charge(3e-6 + rows * (6e-8 if has_fractions else 3e-9), 64 * rows)
    else:
        words = bound.bit_length() / 64
        each = 2e-7 + 3e-9 * words**2
        budget.charge(1e-5 + rows * each * (5 if has_fractions else 1), rows * (200 + 24 * words))

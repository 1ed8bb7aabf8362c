"""Numbers as a person reads them."""

from fractions import Fraction
from typing import Any

from oddsmith.exact import exact_text


def number(value: Any, digits: int = 10) -> str:
    """Any value of an answer. One that does not exist is a dash."""
    if value is None or value != value or value in (float("inf"), float("-inf")):
        return "-"
    if isinstance(value, Fraction):
        return exact_text(value)
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else f"{value:.{digits}g}"
    return str(value)


def percent(probability: float) -> str:
    """To ten digits, and never rounded up to certainty."""
    text = f"{100 * probability:.10g}"
    return f"{100 * probability:.16g}%" if text == "100" else f"{text}%"


def aligned_percent(probability: float) -> str:
    """For a column: four decimal places, or an exponent where those would hide the value."""
    if 0 < probability < 1e-5:
        return f"{100 * probability:.2e}%"
    return ">99.9999%" if 0.9999995 <= probability < 1 else f"{100 * probability:.4f}%"


def exact(fractions: Any, *path: str | int) -> str:
    """The fraction at this path in an answer's exact part; empty if there is none."""
    for key in path:
        fractions = fractions.get(key) if isinstance(fractions, dict) else fractions and fractions[key]
    return exact_text(fractions) if isinstance(fractions, Fraction) else ""


def as_list(column: Any) -> list[Any]:
    """A column is an array when it was computed here, and a list when a server sent it."""
    return column if isinstance(column, list) else list(column.tolist())

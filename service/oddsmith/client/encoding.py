"""Parameters on their way to a server, and exact values on their way back."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from oddsmith.exact import as_fraction, exact_text

_FRACTION = re.compile(r"-?[0-9]+(?:/[0-9]+)?")
# Python refuses to read an integer past a limit that may be set as low as this.
_MOST_DIGITS_FOR_INT = 640
_BATCH = b'{"requests":[%s]}'


def encode(parameters: Mapping[str, object]) -> bytes:
    """A JSON body. Fractions and Decimals travel as text, so nothing is rounded."""
    return json.dumps(parameters, default=_plain, separators=(",", ":")).encode()


def batch_bodies(items: Iterable[bytes], most_items: int, most_bytes: int) -> Iterator[bytes]:
    """As few bodies for `/v1/batch` as the limits allow. An item that is too large alone goes alone."""
    group: list[bytes] = []
    size = len(_BATCH)
    for item in items:
        if group and (len(group) == most_items or size + len(item) > most_bytes):
            yield _BATCH % b",".join(group)
            group, size = [], len(_BATCH)
        group.append(item)
        size += len(item) + 1
    if group:
        yield _BATCH % b",".join(group)


def with_fractions(answer: dict[str, Any]) -> dict[str, Any]:
    """The answer, with a Fraction for each value of its exact part."""
    if "exact" in answer:
        answer["exact"] = _fractions(answer["exact"])
    return answer


def _plain(value: Any) -> object:
    if isinstance(value, Fraction):
        return exact_text(value)
    if isinstance(value, Decimal):
        return str(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a parameter cannot be {type(value).__name__}")


def _fractions(value: object) -> object:
    if isinstance(value, dict):
        return {key: _fractions(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_fractions(item) for item in value]
    if not isinstance(value, str) or not _FRACTION.fullmatch(value):
        return value
    if len(value) <= _MOST_DIGITS_FOR_INT:
        return Fraction(value)
    from flint import fmpq  # slow to import, and only long fractions need it

    return as_fraction(fmpq(value))

"""An answer's bytes as a list of parts, so that a large one is never held twice."""

import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from oddsmith.api.reply import Environ
from oddsmith.budget import Budget
from oddsmith.errors import TooExpensive
from oddsmith.questions.writing import to_json

_ONLY_SMALL_ANSWERS_SECONDS = 0.05  # a budget this short cannot pay for a large answer
_CELLS_AT_ONCE = 50_000  # numbers of an array, or characters of a text
_ITEMS_AT_ONCE = 64  # each may be a fraction of 200,000 digits
_SMALLEST_TO_COMPRESS = 2048
_GZIP_SECONDS_PER_BYTE = 2e-8
_GZIP = re.compile(r"(?:^|,)\s*gzip\s*(?:,|$|;\s*q=(?!0(?:\.0*)?\s*(?:,|$)))", re.IGNORECASE)


def json_parts(answer: object, budget: Budget) -> list[bytes]:
    if budget.limits.cpu_seconds <= _ONLY_SMALL_ANSWERS_SECONDS:
        return [to_json(answer, budget)]
    return within_limit(_pieces(answer, budget), budget)


def within_limit(pieces: Iterable[bytes], budget: Budget) -> list[bytes]:
    parts, size = [], 0
    for piece in pieces:
        size += len(piece)
        if size > budget.limits.answer_bytes:
            raise budget.limits.refusal("answer_bytes")
        parts.append(piece)
    return parts


def _pieces(value: object, budget: Budget) -> Iterator[bytes]:
    if isinstance(value, dict) and 0 < len(value) <= _ITEMS_AT_ONCE:
        for index, (key, item) in enumerate(value.items()):
            yield (b"," if index else b"{") + to_json(key, budget) + b":"
            yield from _pieces(item, budget)
        yield b"}"
    elif isinstance(value, dict | list | np.ndarray) and len(value) > _ITEMS_AT_ONCE:
        for index, section in enumerate(_sections(value)):
            text = to_json(section, budget)
            yield b"," + text[1:-1] if index else text[:-1]
        yield text[-1:]
    elif isinstance(value, str) and len(value) > _CELLS_AT_ONCE:  # orjson reserves eight times its length
        yield b'"'
        for first in range(0, len(value), _CELLS_AT_ONCE):
            yield to_json(value[first : first + _CELLS_AT_ONCE], budget)[1:-1]
        yield b'"'
    else:
        yield to_json(value, budget)


def _sections(value: dict[str, object] | list[object] | np.ndarray) -> Iterator[object]:
    if isinstance(value, dict):
        items = iter(value.items())
        return iter(lambda: dict(islice(items, _ITEMS_AT_ONCE)), {})
    step = _CELLS_AT_ONCE if isinstance(value, np.ndarray) and value.ndim == 1 else _ITEMS_AT_ONCE
    return (value[first : first + step] for first in range(0, len(value), step))


def accepts_gzip(environ: Environ) -> bool:
    accepted = environ.get("HTTP_ACCEPT_ENCODING")
    return accepted is not None and _GZIP.search(accepted) is not None


def compress(parts: list[bytes], budget: Budget) -> bool:
    """Gzip the parts in place, unless they are too small to gain or there is no time left to do it."""
    size = sum(map(len, parts))
    if size < _SMALLEST_TO_COMPRESS:
        return False
    try:
        budget.charge(_GZIP_SECONDS_PER_BYTE * size)
    except TooExpensive:
        return False
    # Digits shrink little more at the higher levels, which take several times as long.
    packer = zlib.compressobj(level=1, wbits=zlib.MAX_WBITS | 16)
    for index, part in enumerate(parts):
        parts[index] = packer.compress(part)
    parts.append(packer.flush())
    return True

"""An answer's bytes as a list of parts, so that a large one is never held twice."""

import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from werkzeug.http import parse_accept_header

from oddsmith.api.exchange import Environ
from oddsmith.api.problems import Problem
from oddsmith.budget import Budget
from oddsmith.errors import OddsmithError, TooExpensive
from oddsmith.questions.batch import answer_batch
from oddsmith.questions.writing import to_json

_ONLY_SMALL_ANSWERS_SECONDS = 0.05  # a budget this short cannot pay for a large answer
_CELLS_AT_ONCE = 50_000  # numbers of an array, or characters of a text
_ITEMS_AT_ONCE = 64  # each may be a fraction of 200,000 digits
_SMALLEST_TO_COMPRESS = 2048
_GZIP_SECONDS_PER_BYTE = 2e-8
_LONGEST_ACCEPT_ENCODING = 1024  # no client needs more, and parsing is outside the budget
_BATCH_OPENING, _BATCH_CLOSING = b'{"results":[', b'],"warnings":[]}\n'
_SUCCESS = b',{"status":200,"body":'


def json_parts(answer: object, budget: Budget) -> list[bytes]:
    if budget.limits.cpu_seconds <= _ONLY_SMALL_ANSWERS_SECONDS or _is_small(answer):
        return [to_json(answer, budget)]
    parts, size = [], 0
    for piece in _pieces(answer, budget):
        size += len(piece)
        if size > budget.limits.answer_bytes:
            raise budget.limits.refusal("answer_bytes")
        parts.append(piece)
    return parts


def _is_small(value: object) -> bool:
    if isinstance(value, dict):
        return len(value) <= _ITEMS_AT_ONCE and all(map(_is_small, value.values()))
    if isinstance(value, list):
        return len(value) <= _ITEMS_AT_ONCE
    if isinstance(value, np.ndarray):
        return value.size <= _CELLS_AT_ONCE
    return not isinstance(value, str) or len(value) <= _CELLS_AT_ONCE


def _pieces(value: object, budget: Budget, before: bytes = b"") -> Iterator[bytes]:
    """Each piece is a copy, because what orjson returns keeps kilobytes of spare room."""
    if _is_small(value):
        yield before + to_json(value, budget)
    elif isinstance(value, dict) and len(value) <= _ITEMS_AT_ONCE:
        for index, (key, item) in enumerate(value.items()):
            yield from _pieces(item, budget, (b"," if index else before + b"{") + to_json(key, budget) + b":")
        yield b"}"
    else:
        for index, section in enumerate(_sections(value)):
            text = to_json(section, budget)
            yield (before + text[:1] if index == 0 else b"" if isinstance(value, str) else b",") + text[1:-1]
        yield text[-1:]


def _sections(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        items = iter(value.items())
        return iter(lambda: dict(islice(items, _ITEMS_AT_ONCE)), {})
    has_cells = isinstance(value, str) or getattr(value, "ndim", None) == 1
    step = _CELLS_AT_ONCE if has_cells else _ITEMS_AT_ONCE
    return (value[first : first + step] for first in range(0, len(value), step))


def batch_parts(given: Mapping[str, object], budget: Budget) -> list[bytes]:
    """The results of a batch, as one JSON text."""
    failure = lru_cache(maxsize=1)(_failure)  # once time is up, every item has the same error
    parts: list[bytes] = []
    room = budget.limits.answer_bytes - len(_BATCH_OPENING) - len(_BATCH_CLOSING) + len(b",")
    for result in answer_batch(given, budget, json_parts):
        if isinstance(result, list):
            # Joining a small body leaves behind the spare room that orjson's output keeps.
            item = [_SUCCESS + result[0] + b"}"] if len(result) == 1 else [_SUCCESS, *result, b"}"]
            if (size := sum(map(len, item))) <= room:
                parts += item
                room -= size
                continue
            result = budget.limits.refusal("answer_bytes")
        parts.append(failure(result))
        room -= len(parts[-1])
    parts[:1] = [_BATCH_OPENING + b"".join(parts[:1]).removeprefix(b",")]
    parts.append(_BATCH_CLOSING)
    return parts


def _failure(error: OddsmithError) -> bytes:
    problem = Problem.of(error)
    return b',{"status":%d,"body":%b}' % (problem.status, problem.document())


def accepts_gzip(environ: Environ) -> bool:
    accepted = environ.get("HTTP_ACCEPT_ENCODING")
    return accepted is not None and len(accepted) <= _LONGEST_ACCEPT_ENCODING and _includes_gzip(accepted)


@lru_cache(maxsize=64)  # clients send few different values, and parsing one takes as long as a cache hit
def _includes_gzip(accepted: str) -> bool:
    return parse_accept_header(accepted).quality("gzip") > 0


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

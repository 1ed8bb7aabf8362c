"""Answers as bytes: JSON, and CSV for those that hold a table."""

import csv
import io
import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import Any

import numpy as np
import orjson

from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter
from oddsmith.exact import exact_text
from oddsmith.questions.declaration import Question
from oddsmith.questions.tables import named_columns

_CSV_ROWS_AT_ONCE = 20_000
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PLAINLY_TEXT = re.compile(rf"(?!(true|false)\s*$|{_MONTH}\W*\d)([^\W\d]|\d+d\w)", re.IGNORECASE)


def to_json(answer: object, budget: Budget) -> bytes:
    """Arrays become lists, Fractions become strings, and NaN and infinities become null."""
    written = 0

    def convert(value: object) -> object:
        nonlocal written
        if type(value) is Fraction:  # `isinstance` is slow to say no
            text = exact_text(value)
            written += len(text)
            budget.limits.require("answer_bytes", written)
            budget.charge(1e-6 + 3e-8 * len(text))
            return text
        if isinstance(value, np.ndarray):
            # orjson writes numbers straight from an array, but more quickly than it can be stopped.
            budget.charge(3e-8 * value.size)
            column = _column_json(value)
            written += len(column)
            budget.limits.require("answer_bytes", written)
            return orjson.Fragment(column)
        if isinstance(value, np.generic):
            return value.item()
        raise TypeError(f"an answer cannot hold {type(value).__name__}")

    try:
        body = orjson.dumps(answer, default=convert)
    except orjson.JSONEncodeError as failure:
        if failure.__cause__ is not None:  # raised by `convert`
            raise failure.__cause__ from None
        written = 0
        body = orjson.dumps(_writable(answer), default=convert)
    budget.limits.require("answer_bytes", len(body))
    return body


def to_csv(question: Question, answer: dict[str, Any], budget: Budget) -> bytes:
    return b"".join(csv_parts(question, answer, budget))


def csv_parts(question: Question, answer: dict[str, Any], budget: Budget) -> Iterator[bytes]:
    """The answer's columns under a header row; as fractions, if the answer has an exact part."""
    table = named_columns(answer, question.columns)
    if not table:
        raise InvalidParameter("format=csv needs columns to write. Ask for some, or for JSON.", "format")
    header = b",".join(_text_cell(name) for name, _, _ in table) + b"\r\n"
    columns = [values if fractions is None else fractions for _, values, fractions in table]
    size = 0
    for part in chain([header], _csv_rows(columns, budget)):
        size += len(part)
        budget.limits.require("answer_bytes", size)
        yield part


def _csv_rows(columns: list[Any], budget: Budget) -> Iterator[bytes]:
    for first in range(0, len(columns[0]), _CSV_ROWS_AT_ONCE):
        slices = [column[first : first + _CSV_ROWS_AT_ONCE] for column in columns]
        budget.charge(8e-8 * len(slices) * len(slices[0]))
        cells = [_cells(part, budget) for part in slices]
        yield b"\r\n".join(map(b",".join, zip(*cells, strict=True))) + b"\r\n"


def _cells(column: Any, budget: Budget) -> list[bytes]:
    if getattr(column, "dtype", np.dtype(object)).kind in "OU" and any(
        isinstance(each, str) for each in column
    ):
        budget.charge(2e-6 * len(column))
        return [_text_cell(each) if isinstance(each, str) else _cells([each], budget)[0] for each in column]
    # Numbers and fractions need no quoting.
    return to_json(column, budget)[1:-1].replace(b'"', b"").replace(b"null", b"").split(b",")


def _text_cell(text: str) -> bytes:
    """After an apostrophe, if a spreadsheet might take it for a formula, a number, a date or a boolean."""
    line = io.StringIO()
    csv.writer(line).writerow([text if _PLAINLY_TEXT.match(text) else f"'{text}"])
    return line.getvalue().removesuffix("\r\n").encode(errors="replace")


def _column_json(array: Any) -> bytes:
    if array.dtype.hasobject:
        return orjson.dumps(_writable(array.tolist()))
    return orjson.dumps(np.ascontiguousarray(array), option=orjson.OPT_SERIALIZE_NUMPY)


def _writable(value: object) -> object:
    """Mend what orjson refuses: integers past 64 bits, and lone surrogates in a user's text."""
    if isinstance(value, dict):
        return {_writable(key): _writable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_writable(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int) and value.bit_length() > 63:
        return orjson.Fragment(exact_text(Fraction(value)))
    return value

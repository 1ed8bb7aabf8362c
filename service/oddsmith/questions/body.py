"""A request body, or a file, as people save it: JSON in UTF-8 or UTF-16, or form fields."""

import json
import re
from collections import Counter
from decimal import Decimal
from typing import NoReturn

from oddsmith.errors import InvalidParameter, OddsmithError, quoted
from oddsmith.questions.form import read_form

_FORM_START = re.compile(r"&*[\w%+.\[\]-]+=")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_TEXT_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(NaN|-?Infinity)')
_FILE_NAME = re.compile(r"\S+\.(?:json|txt)", re.IGNORECASE)
_EXAMPLE = 'Send the parameters as a JSON object, {"name": "value"}, or as form fields, name=value.'
# What people write that is not JSON, by the text at which the parser stops.
_SLIPS = (
    (("'", "“", "”", "‘"), ' JSON takes plain double quotes (") only.'),
    (("//", "/*", "#"), " JSON has no comments."),
    (("}", "]", ","), " Look for a comma too many."),
    (("True", "False", "None"), " JSON spells these true, false and null."),
    (("\u00a0", "\u200b", "\ufeff"), " There is an invisible character there; delete it."),
)


class MalformedBody(OddsmithError):
    """The bytes cannot be read as parameters."""

    code = "malformed_body"


class _NotANumber(Exception):
    """NaN or Infinity, which Python's parser would let through."""


def read_body(body: bytes) -> dict[str, object]:
    """The parameters in a body. Numbers that are not integers become Decimals, so nothing is rounded."""
    text = _decode(body)
    bare = text.strip()
    if bare.startswith(("{", "[")):
        return _parse_json(text)
    if not bare or _FORM_START.match(bare):
        return read_form(bare)
    if bare.startswith("'"):
        raise MalformedBody("The body starts with a single quote, which the shell left in. " + _EXAMPLE)
    if bare.startswith(("//", "/*", "#", "```")):
        raise MalformedBody(
            "The body starts with a comment or a ``` fence, which JSON does not have. Delete it."
        )
    if _FILE_NAME.fullmatch(bare):
        raise MalformedBody(
            f"The body is a file's name, {quoted(bare)}. For curl to send the file, put @ before it."
        )
    raise MalformedBody(f"The body, {quoted(bare, 40)}, is neither a JSON object nor form fields. {_EXAMPLE}")


def _decode(body: bytes) -> str:
    if body.startswith(b"\x1f\x8b"):
        raise MalformedBody("The body is compressed with gzip. Send it uncompressed.")
    encoding = json.detect_encoding(body)
    try:
        return body.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as failure:
        name = encoding.removesuffix("-sig").upper()
        raise MalformedBody(
            f"The body is not valid {name} at byte {failure.start:,}. Save it as UTF-8."
        ) from None


def _parse_json(text: str) -> dict[str, object]:
    try:
        document = _JSON.decode(text)
        if _SURROGATE_ESCAPE.search(text):
            json.dumps(document, ensure_ascii=False, default=str).encode()
    except json.JSONDecodeError as failure:
        hint = next((hint for starts, hint in _SLIPS if text.startswith(starts, failure.pos)), "")
        reason = failure.msg.removesuffix(" at")
        raise MalformedBody(f"The body is not valid JSON: {reason} at {_place(failure)}.{hint}") from None
    except RecursionError:
        raise MalformedBody(
            "The body is nested too deeply. No question needs more than a few levels."
        ) from None
    except UnicodeEncodeError:
        raise MalformedBody(
            "The body has half of a surrogate pair (\\uD800 to \\uDFFF) in a string."
        ) from None
    except _NotANumber as failure:
        found = next(each for each in _TEXT_OR_CONSTANT.finditer(text) if each[1])
        place = _place(json.JSONDecodeError("", text, found.start()))
        raise MalformedBody(
            f"The body has {failure} at {place}, which is not a number in JSON. Give a finite number."
        ) from None
    except OddsmithError:
        raise
    except (ValueError, ArithmeticError):
        raise MalformedBody("The body has a number with too many digits, or too large an exponent.") from None
    if not isinstance(document, dict):
        raise MalformedBody(
            f'The body is a list. {_EXAMPLE} For several questions, /v1/batch takes {{"requests": [...]}}.'
        )
    return document


def _place(failure: json.JSONDecodeError) -> str:
    return f"line {failure.lineno}, column {failure.colno}"


def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        name = name[:100].encode(errors="replace").decode()
        raise InvalidParameter(f"{quoted(name)} is given twice in one object. Give it once.", name)
    return members


def _refuse_constant(name: str) -> NoReturn:
    raise _NotANumber(name)


# The standard parser is the one that shows repeated keys, and numbers as they were written.
_JSON = json.JSONDecoder(
    object_pairs_hook=without_repeats, parse_float=Decimal, parse_constant=_refuse_constant
)

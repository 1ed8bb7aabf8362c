"""Many questions in one request, under one budget."""

import logging
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from oddsmith.api.encoding import json_parts
from oddsmith.api.problems import Problem, internal_error, within_memory
from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter, OddsmithError, TooExpensive, quoted, suggestion
from oddsmith.questions import QUESTIONS

Result: TypeAlias = tuple[int, list[bytes]]  # a status, and the parts of a body

_ITEM_EXAMPLE = '{"route": "/v1/dice", "params": {"expr": "3d6"}}'
_LEAST_ITEM_SECONDS = 1e-5
_OPENING, _CLOSING = b'{"results":[', b'],"warnings":[]}\n'

_log = logging.getLogger(__name__)


def answer_batch(given: Mapping[str, object], budget: Budget) -> list[bytes]:
    """The results in order, as parts of one JSON text. A bad item fails alone."""
    items = _read_items(given, budget)
    parts = [_OPENING]
    size = len(_OPENING) + len(_CLOSING)
    for index, (status, body) in enumerate(_results(items, budget)):
        if status == 200 and size + sum(map(len, body)) > budget.limits.answer_bytes:
            status, body = _failure(budget.limits.refusal("answer_bytes"))
        # This copy of a small body leaves behind the spare room that orjson's output keeps.
        body[0] = b'%b{"status":%d,"body":%b' % (b"," if index else b"", status, body[0])
        body[-1] += b"}"
        size += sum(map(len, body))
        parts += body
    parts.append(_CLOSING)
    return parts


def _read_items(given: Mapping[str, object], budget: Budget) -> list[object]:
    example = f'A batch is {{"requests": [{_ITEM_EXAMPLE}, ...]}}.'
    for name in given:
        if name != "requests":
            hint = suggestion(name, ["requests"])
            raise InvalidParameter(f"/v1/batch has no parameter {quoted(name)}.{hint} {example}", name[:100])
    items = given.get("requests")
    if not isinstance(items, list):
        fault = "is missing" if items is None else f"must be a list, not {quoted(items)}"
        raise InvalidParameter(f"requests {fault}. {example}", "requests")
    budget.limits.require("batch_items", len(items), "requests")
    budget.foresee(_LEAST_ITEM_SECONDS * len(items))
    return items


def _results(items: list[object], budget: Budget) -> Iterator[Result]:
    for done, item in enumerate(items):
        try:
            budget.charge(_LEAST_ITEM_SECONDS)
        except TooExpensive as refusal:  # written once for all the rest, since the hard deadline is near
            status, [document] = _failure(refusal)
            yield from ((status, [document]) for _ in items[done:])
            return
        yield _result(item, budget)


def _result(item: object, budget: Budget) -> Result:
    try:
        return 200, within_memory(_answer_item, item, budget)
    except (OddsmithError, Problem) as refusal:
        return _failure(refusal)
    except Exception:
        _log.exception("An item of a batch failed")
        return _failure(internal_error())


def _failure(error: OddsmithError | Problem) -> Result:
    problem = Problem.of(error)
    return problem.status, [problem.document()]


def _answer_item(item: object, budget: Budget) -> list[bytes]:
    if not isinstance(item, dict):
        raise InvalidParameter(f"Each request must be like {_ITEM_EXAMPLE}, not {quoted(item)}.", "requests")
    for name in item:
        if name != "route" and name != "params":
            hint = suggestion(name, ["route", "params"])
            detail = f"A request has no member {quoted(name)}.{hint} Write it like {_ITEM_EXAMPLE}."
            raise InvalidParameter(detail, name[:100])
    route, parameters = item.get("route"), item.get("params")
    if not isinstance(route, str):
        raise InvalidParameter(f'route must be a path such as "/v1/dice", not {quoted(route)}.', "route")
    if route not in QUESTIONS:
        detail = f"A batch cannot ask {quoted(route)}.{suggestion(route, QUESTIONS)}"
        raise Problem("not_found", f"{detail} It takes {', '.join(QUESTIONS)}.", "route")
    if parameters is not None and not isinstance(parameters, dict):
        raise InvalidParameter(f"params must be an object, not {quoted(parameters)}.", "params")
    asked = QUESTIONS[route].read(parameters or {})
    if asked.wants_csv:
        raise InvalidParameter("A batch answers in JSON only. Leave format out, or ask alone.", "format")
    return json_parts(asked.answer(budget), budget)

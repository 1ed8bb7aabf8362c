"""Many questions in one request, under one budget."""

import logging
from collections.abc import Mapping

from oddsmith.api.encoding import json_parts
from oddsmith.api.problems import Problem, internal_error, within_memory
from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter, OddsmithError, quoted, suggestion
from oddsmith.questions import QUESTIONS

_ITEM_EXAMPLE = '{"route": "/v1/dice", "params": {"expr": "3d6"}}'
_LEAST_ITEM_SECONDS = 1e-5
_OPENING, _CLOSING = b'{"results":[', b'],"warnings":[]}'

_log = logging.getLogger(__name__)


def answer_batch(given: Mapping[str, object], budget: Budget) -> list[bytes]:
    """The results in order, as parts of one JSON text. A bad item fails alone."""
    items = _read_items(given, budget)
    parts = [_OPENING]
    size = len(_OPENING) + len(_CLOSING)
    for index, item in enumerate(items):
        status, body = _result(item, budget, room=budget.limits.answer_bytes - size)
        result = (b'%b{"status":%d,"body":' % (b"," if index else b"", status), *body, b"}")
        size += sum(map(len, result))
        parts += result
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


def _result(item: object, budget: Budget, room: int) -> tuple[int, list[bytes]]:
    try:
        budget.charge(_LEAST_ITEM_SECONDS)
        body = within_memory(_answer_item, item, budget)
        if sum(map(len, body)) > room:
            raise budget.limits.refusal("answer_bytes")
        return 200, body
    except (OddsmithError, Problem) as refusal:
        problem = Problem.of(refusal)
    except Exception:
        _log.exception("An item of a batch failed")
        problem = internal_error()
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

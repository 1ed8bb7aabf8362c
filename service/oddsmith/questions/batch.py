"""Many questions under one budget. A bad item fails alone."""

import logging
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import repeat
from typing import Any, TypeVar

from oddsmith.budget import Budget, within_memory
from oddsmith.errors import InvalidParameter, OddsmithError, TooExpensive, quoted, suggestion
from oddsmith.questions import QUESTIONS

Output = TypeVar("Output")

BATCH_ROUTE = "/v1/batch"
_ITEM_EXAMPLE = '{"route": "/v1/dice", "params": {"expr": "3d6"}}'
_LEAST_ITEM_SECONDS = 1e-5

_log = logging.getLogger(__name__)


class UnknownRoute(OddsmithError):
    """An item names no question."""

    code = "not_found"


class InternalError(OddsmithError):
    """A fault in Oddsmith, which has been logged."""

    code = "internal_error"

    def __init__(self) -> None:
        super().__init__("Oddsmith failed on this request. The server's log has the cause; please report it.")


def answer_batch(
    given: Mapping[str, object], budget: Budget, write: Callable[[dict[str, Any], Budget], Output]
) -> Iterator[Output | OddsmithError]:
    """For each item in order, what `write` makes of its answer, or why there is none.

    Each answer is written before the next is computed, so that only one holds working memory at a time.
    """
    answer = partial(_answer_item, write)
    items = _read_items(given, budget)
    for done, item in enumerate(items):
        try:
            budget.charge(_LEAST_ITEM_SECONDS)
        except TooExpensive as refusal:  # one error for all the rest, since the hard deadline is near
            yield from repeat(refusal, len(items) - done)
            return
        try:
            yield item if isinstance(item, OddsmithError) else within_memory(answer, item, budget)
        except OddsmithError as refusal:
            yield refusal.with_traceback(None)
        except Exception:
            _log.exception("An item of a batch failed")
            yield InternalError()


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


def _answer_item(write: Callable[[dict[str, Any], Budget], Output], item: object, budget: Budget) -> Output:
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
        raise UnknownRoute(f"{detail} It takes {', '.join(QUESTIONS)}.", "route")
    if parameters is not None and not isinstance(parameters, dict):
        raise InvalidParameter(f"params must be an object, not {quoted(parameters)}.", "params")
    asked = QUESTIONS[route].read(parameters or {})
    if asked.wants_csv:
        raise InvalidParameter("A batch answers in JSON only. Leave format out, or ask alone.", "format")
    return write(asked.answer(budget), budget)

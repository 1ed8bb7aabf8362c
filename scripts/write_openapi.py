"""Rewrites the computing routes in openapi.yaml: `python scripts/write_openapi.py`.

Parameters come from the questions' declarations, and each example is computed. The answers' schemas, above
the marker in that file, are kept by hand. tests/spec fails if either part falls behind the service.
"""

import json
import textwrap
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from oddsmith import Budget
from oddsmith.questions import QUESTIONS, kinds
from oddsmith.questions.declaration import Parameter, Question
from oddsmith.questions.writing import to_csv, to_json

SPEC = Path(__file__).parent.parent / "openapi.yaml"
MARKER = "  # scripts/write_openapi.py writes the rest, from the questions' declarations.\n"

Node = dict[str, Any]


class Route(NamedTuple):
    tag: str
    answer: str  # the name of its schema
    example: Node
    structures: Node | None = None  # the schema of each parameter that holds nested JSON


ROUTES = {
    "/v1/dice": Route("Dice", "DiceAnswer", {"expr": "2d4"}),
    "/v1/chance": Route("Dice", "ChanceAnswer", {"expr": "3d6>=11", "exact": True}),
    "/v1/ruin": Route(
        "Wagers", "RuinAnswer", {"start": 12, "opponent": 12, "roll": "3d6", "win_on": [11], "lose_on": [14]}
    ),
    "/v1/ruin/table": Route("Wagers", "RuinTableAnswer", {"goal": 4, "p": "2/5"}),
    "/v1/ruin/bankroll": Route("Wagers", "BankrollAnswer", {"risk": "5%", "p": "55%"}),
    "/v1/death-roll": Route("Wagers", "DeathRollAnswer", {"start": 100, "stake": 10}),
    "/v1/death-roll/table": Route("Wagers", "DeathRollTableAnswer", {"to": 4}),
    "/v1/reroll-game": Route("Games", "ChainAnswer", {"dice": 4, "sides": 4, "exact": True}),
    "/v1/chain": Route(
        "Games",
        "ChainAnswer",
        {"transitions": {"serve": {"serve": "1/2", "won": "3/10", "lost": "1/5"}}, "start": "serve"},
        {"transitions": "Transitions", "states": "StateNames", "matrix": "Matrix", "start": "StartingState"},
    ),
    "/v1/game": Route(
        "Games",
        "ChainAnswer",
        {
            "start": {"hp": 3},
            "roll": {"save": "d20+1", "damage": "d6"},
            "next": {"hp": "if(save >= 13, hp, hp - damage)"},
            "ends": {"down": "hp <= 0"},
        },
        {"start": "Variables", "roll": "Expressions", "next": "Expressions", "ends": "Expressions"},
    ),
}
FAILURES = {
    "400": "Malformed",
    "413": "TooLarge",
    "422": "Refused",
    "503": "Unavailable",
    "default": "OtherProblem",
}


def written_paths() -> Node:
    return {route: _path(question) for route, question in QUESTIONS.items()} | {"/v1/batch": _batch_path()}


def _path(question: Question) -> Node:
    route = ROUTES[question.route]
    name = question.route.removeprefix("/v1/").replace("/", "_").replace("-", "_")
    about = {"tags": [route.tag], "summary": question.summary}
    answer = _answer(question, route)
    body = {
        "type": "object",
        "required": [parameter.name for parameter in question.parameters if parameter.required],
        "additionalProperties": False,
        "properties": {parameter.name: _member(parameter, route) for parameter in question.parameters},
    }
    post = about | {"operationId": name, **_exchange(body, route.example, answer)}
    if question.post_only:
        return {"post": post}
    get = deepcopy(about) | {
        "operationId": f"get_{name}",
        "parameters": [_query_parameter(parameter, route) for parameter in question.parameters],
        "responses": {"200": answer, "304": _ref("responses", "NotModified"), **_failures()},
    }
    return {"get": get, "post": post}


def _batch_path() -> Node:
    routes = ["/v1/chance", "/v1/ruin/bankroll"]
    requests = [{"route": route, "params": dict(ROUTES[route].example)} for route in routes]
    results = [{"status": 200, "body": _json_example(QUESTIONS[route])} for route in routes]
    item = {
        "type": "object",
        "required": ["route"],
        "properties": {"route": {"enum": list(QUESTIONS)}, "params": {"type": "object"}},
    }
    body = {
        "type": "object",
        "required": ["requests"],
        "additionalProperties": False,
        "properties": {"requests": {"type": "array", "items": item}},
    }
    media = {"schema": _ref("schemas", "BatchAnswer"), "example": {"results": results, "warnings": []}}
    answer = {"description": "A result for each request.", "content": {"application/json": media}}
    summary = "Many questions at once, under one budget. A bad one fails alone."
    about = {"tags": ["Operations"], "summary": summary, "operationId": "batch"}
    return {"post": about | _exchange(body, {"requests": requests}, answer)}


def _exchange(body: Node, example: Node, answer: Node) -> Node:
    return {
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": body, "example": example}},
        },
        "responses": {"200": answer, **_failures()},
    }


def _answer(question: Question, route: Route) -> Node:
    headers = {"ETag": _ref("headers", "ETag")}
    content = {
        "application/json": {"schema": _ref("schemas", route.answer), "example": _json_example(question)}
    }
    if question.columns:
        table = to_csv(question, question.read(route.example).answer(Budget()), Budget()).decode()
        content["text/csv"] = {"schema": {"type": "string"}, "example": table}
        headers["Oddsmith-Warnings"] = _ref("headers", "Warnings")
    return {"description": "The answer.", "headers": headers, "content": content}


def _json_example(question: Question) -> Any:
    return json.loads(to_json(question.read(ROUTES[question.route].example).answer(Budget()), Budget()))


def _query_parameter(parameter: Parameter, route: Route) -> Node:
    node = {"name": parameter.name, "in": "query", "description": parameter.help}
    node["schema"] = _schema(parameter, route, _query_type)
    if parameter.required:
        node["required"] = True
    if parameter.kind.name == "list":
        node["explode"] = False
    if parameter.name in route.example:
        node["example"] = deepcopy(route.example[parameter.name])
    return node


def _member(parameter: Parameter, route: Route) -> Node:
    schema = _schema(parameter, route, lambda kind: _ref("schemas", kind.title()))
    if parameter.kind.name == "list":  # or text with commas, or a single item
        schema["type"] = ["array", "string"] if parameter.kind.choices else ["array", "string", "number"]
    return {"description": parameter.help, **schema}


def _query_type(kind: str) -> Node:
    """One type, not a choice of them: Swagger UI will not send a required parameter that has several."""
    return {"type": kind if kind in ("integer", "number", "boolean") else "string"}


def _schema(parameter: Parameter, route: Route, scalar: Callable[[str], Node]) -> Node:
    kind = parameter.kind
    item = {"type": "string", "enum": list(kind.choices)} if kind.choices else scalar("number")
    if kind is kinds.STRUCTURE:
        schema = _ref("schemas", (route.structures or {})[parameter.name])
    elif kind.name == "list":
        schema = {"type": "array", "items": item}
    else:
        schema = item if kind.choices else scalar(kind.name)
    if parameter.default is not None:
        schema["default"] = list(parameter.default) if kind.name == "list" else parameter.default
    return schema


def _failures() -> Node:
    return {status: _ref("responses", name) for status, name in FAILURES.items()}


def _ref(section: str, name: str) -> Node:
    return {"$ref": f"#/components/{section}/{name}"}


if __name__ == "__main__":
    by_hand, marker, _ = SPEC.read_text(encoding="utf-8").partition(MARKER)
    written = yaml.safe_dump(
        written_paths(), sort_keys=False, default_flow_style=None, allow_unicode=True, width=116
    )
    SPEC.write_text(by_hand + marker + textwrap.indent(written, "  "), encoding="utf-8")

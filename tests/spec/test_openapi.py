"""openapi.yaml describes the service as it is: routes, parameters, answers, errors and examples."""

import runpy

import pytest
from openapi_spec_validator import validate as validate_document

import oddsmith
from oddsmith.api import create_app, problems
from oddsmith.questions import QUESTIONS
from specification import (
    ROOT,
    SPEC,
    answer_schema,
    assert_matches,
    example_request,
    fields,
    resolve,
    validate,
)

EVERYTHING = {"steps": 2, "percentiles": [50], "simulate": 10, "exact": True}
INCLUDES = ["from_state", "limit", "eigen", "diagram"]
# With the examples, these call up every field of every answer, and the nulls that they may hold.
FURTHER_REQUESTS = {
    "/v1/dice": [
        {"expr": "3d6", "columns": "pmf,at_most,at_least,log10_pmf", "percentiles": "5,99.9", "exact": True},
        {"expr": "d6! - d4!", "percentiles": [0, 100], "exact": True},
        {"expr": "d4/3", "exact": True},
        {"expr": "2^d6!", "columns": "none"},
        {"expr": "1000d6", "to": 1002, "columns": "log10_pmf"},
    ],
    "/v1/chance": [{"expr": "d6 > 6"}, {"expr": "1000d6 <= 1000"}],
    "/v1/ruin": [
        {"start": 2, "goal": 5, "p": 0.4, "q": 0.5, **EVERYTHING},
        {"start": 2, "p": 0.5, "exact": True},
        {"start": 2, "step": "d{2,-1}", "exact": True},
        {"start": 100, "mean": 1, "sd": 10},
    ],
    "/v1/ruin/table": [{"goal": 3, "step": "d{2,-1}", "exact": True}, {"goal": 3, "mean": 1, "sd": 2}],
    "/v1/ruin/bankroll": [{"risk": 0.1, "p": 0.6, "exact": True}, {"risk": 0.1, "mean": 1, "sd": 10}],
    "/v1/death-roll": [
        {"start": 5, "players": 3, **EVERYTHING},
        {"start": 10**18, "simulate": 1, "seed": 2**63},
    ],
    "/v1/death-roll/table": [{"to": 3, "players": 3, "exact": True}],
    "/v1/reroll-game": [{"dice": 3, "sides": 4, "include": [*INCLUDES, "chain"], **EVERYTHING}],
    "/v1/chain": [
        {"states": ["a", "b", "c"], "matrix": [[0, 1, 0], [0, 0, 1], [1, 0, 0]], "orientation": "rows"}
        | {"start": {"a": 0.5, "b": "1/2"}, "include": INCLUDES, "steps": 2, "exact": True},
        {"transitions": {"a": {"b": 1}, "b": {"c": 1}}, "start": "a", "include": INCLUDES, **EVERYTHING},
    ],
    "/v1/game": [example_request("/v1/game") | {"include": [*INCLUDES, "chain"], **EVERYTHING}],
}


def documented(schema, path=""):
    """The dotted name of each field that a schema describes."""
    schema = resolve(schema)
    if "pattern" in schema:  # exact values, which nest without end
        return
    for name, inner in fields(schema)[0].items():
        yield f"{path}.{name}"
        yield from documented(inner, f"{path}.{name}")
    for inner in filter(None, (schema.get("additionalProperties"), schema.get("items"))):
        yield from documented(inner, f"{path}.*")


def given(value, schema, path=""):
    """The dotted name of each field that an answer has, wherever the schema names its fields."""
    schema = resolve(schema)
    properties, _ = fields(schema)
    if isinstance(value, dict) and properties:
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from given(inner, properties.get(name, {}), f"{path}.{name}")
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from given(
                inner, schema.get("additionalProperties") or schema.get("items", {}), f"{path}.*"
            )


def test_the_document_is_valid_and_names_this_release():
    validate_document(SPEC)
    assert SPEC["info"]["version"] == oddsmith.__version__


def test_the_routes_and_methods_are_the_applications():
    rules = [
        rule for rule in create_app().url_map.iter_rules() if not rule.arguments and rule.rule != "/docs/"
    ]
    served = {(rule.rule, method) for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}}
    assert {(route, method.upper()) for route, path in SPEC["paths"].items() for method in path} == served


def test_the_parameters_and_examples_are_what_the_script_writes_now():
    written = runpy.run_path(str(ROOT / "scripts/write_openapi.py"))["written_paths"]()
    assert_matches(
        {route: SPEC["paths"][route] for route in written}, written, path="run scripts/write_openapi.py"
    )


@pytest.mark.parametrize("route", SPEC["paths"])
def test_each_example_is_what_the_service_answers(client, route):
    for method, operation in SPEC["paths"][route].items():
        query = {
            each["name"]: each["example"] for each in operation.get("parameters", ()) if "example" in each
        }
        body = example_request(route) if method == "post" else None
        for kind, media in operation["responses"]["200"]["content"].items():
            response = client.open(
                route,
                method=method,
                json=body,
                query_string=query | ({"format": "csv"} if "csv" in kind else {}),
            )
            assert (response.status_code, response.mimetype) == (200, kind)
            if response.is_json:
                validate(response.json, media["schema"])
                assert_matches(response.json, media["example"], whole=route != "/v1/limits")
            elif kind == "text/csv":
                assert response.text.split()[0] == media["example"].split()[0]
            else:
                assert media["example"] in response.text


@pytest.mark.parametrize("schema", sorted({answer_schema(route)["$ref"] for route in QUESTIONS}))
def test_answers_have_the_described_fields_and_no_others(client, schema):
    seen = {".warnings.*.code", ".warnings.*.message"}  # which some routes never give
    for route in (route for route in QUESTIONS if answer_schema(route)["$ref"] == schema):
        body_schema = SPEC["paths"][route]["post"]["requestBody"]["content"]["application/json"]["schema"]
        for request in (example_request(route), *FURTHER_REQUESTS[route]):
            validate(request, body_schema)
            response = client.post(route, json=request)
            assert response.status_code == 200, response.json
            validate(response.json, {"$ref": schema})
            seen.update(given(response.json, {"$ref": schema}))
    assert seen == set(documented({"$ref": schema}))


def test_the_error_codes_are_the_services():
    assert set(SPEC["components"]["schemas"]["Problem"]["properties"]["code"]["enum"]) == set(problems._KINDS)


def test_problems_are_as_described(client):
    media = SPEC["components"]["responses"]["Refused"]["content"]["application/problem+json"]
    assert client.get("/v1/dice?expr=d6&exact=maybe").json == media["example"]
    refusals = [client.get("/v1/dice?expr=3d"), client.post("/v1/dice", data="{"), client.get("/v1/chain")]
    for refusal in refusals:
        validate(refusal.json, media["schema"])
    assert {name for refusal in refusals for name in refusal.json} == set(fields(media["schema"])[0])


@pytest.mark.parametrize("route", QUESTIONS)
def test_the_echoed_question_can_be_sent_again(client, route):
    answer = client.post(route, json=example_request(route)).json
    assert client.post(route, json=answer["question"]).json == answer

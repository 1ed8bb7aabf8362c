"""Puts the routes, the error handlers and the gateway together."""

from functools import partial

import orjson
from flask import Flask, Response, current_app, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

import oddsmith
from oddsmith.api.answers import Answerer
from oddsmith.api.gateway import Gateway
from oddsmith.api.metrics import CONTENT_TYPE, Metrics
from oddsmith.api.pages import add_pages
from oddsmith.api.problems import Problem, internal_error
from oddsmith.api.reply import DRAINING, PROBLEM_CODE, Reply
from oddsmith.api.settings import Settings
from oddsmith.errors import OddsmithError, quoted, suggestion


def build_app(settings: Settings) -> Flask:
    app = Flask("oddsmith", static_folder=None)
    app.url_map.merge_slashes = False  # its redirect would leave a proxy's path prefix out
    answerer, metrics = Answerer(settings), Metrics()

    for route, methods in answerer.methods.items():
        app.add_url_rule(route, route, partial(_answer, answerer, route), methods=methods)
    add_pages(app)
    app.add_url_rule("/healthz", "health", partial(_json, {"status": "ok", "version": oddsmith.__version__}))
    app.add_url_rule("/readyz", "readiness", _readiness)
    app.add_url_rule("/v1/limits", "limits", partial(_json, settings.limits_in_force()))
    app.add_url_rule("/metrics", "metrics", lambda: _current(metrics.text(), CONTENT_TYPE))

    app.register_error_handler(Problem, _refuse)
    app.register_error_handler(OddsmithError, lambda error: _refuse(Problem.of(error)))
    app.register_error_handler(NotFound, _not_found)
    app.register_error_handler(MethodNotAllowed, _method_not_allowed)
    app.register_error_handler(HTTPException, _other_failure)

    app.wsgi_app = Gateway(app, answerer, settings, metrics)  # type: ignore[method-assign]
    return app


def _answer(answerer: Answerer, route: str) -> Response:
    return _response(answerer.reply(route, request.environ))


def _readiness() -> Response:
    if request.environ.get(DRAINING):
        raise Problem("draining", "This server is shutting down. Send requests to another.")
    return _json({"status": "ready"})


def _json(document: object) -> Response:
    return _current(orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE), "application/json")


def _current(body: bytes, content_type: str) -> Response:
    return Response(body, content_type=content_type, headers={"Cache-Control": "no-store"})


def _refuse(problem: Problem) -> Response:
    request.environ[PROBLEM_CODE] = problem.code
    return _response(problem.reply())


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers)


def _not_found(_: NotFound) -> Response:
    routes = [rule.rule for rule in current_app.url_map.iter_rules() if not rule.arguments]
    detail = f"There is nothing at {quoted(request.path)}.{suggestion(request.path, routes)}"
    return _refuse(Problem("not_found", f"{detail} /docs lists every route."))


def _method_not_allowed(error: MethodNotAllowed) -> Response:
    allowed = sorted(error.valid_methods or ())
    usual = " or ".join(method for method in allowed if method in ("GET", "POST"))
    detail = f"{quoted(request.path)} takes {usual}, not {quoted(request.method)}."
    response = _refuse(Problem("method_not_allowed", detail))
    response.headers["Allow"] = ", ".join(allowed)
    return response


def _other_failure(error: HTTPException) -> Response:
    """Flask has logged an unexpected exception by now, and hands it over as a 500."""
    if error.code == 500:
        return _refuse(internal_error())
    return _refuse(Problem("malformed_request", error.description or "The request cannot be read."))

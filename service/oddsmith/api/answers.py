"""The computing routes."""

from collections.abc import Callable, Iterable
from functools import partial

from flask import Flask, Response, request

from oddsmith.api.batch import answer_batch
from oddsmith.api.caching import Tagger, client_has
from oddsmith.api.encoding import accepts_gzip, compress, json_parts
from oddsmith.api.problems import within_memory
from oddsmith.api.reading import read_parameters, receive_body
from oddsmith.api.reply import BUDGET, Environ, Headers
from oddsmith.api.settings import Settings
from oddsmith.budget import Budget
from oddsmith.questions import QUESTIONS
from oddsmith.questions.declaration import Question
from oddsmith.questions.writing import csv_parts

_JSON = ("Content-Type", "application/json")
_CSV = ("Content-Type", "text/csv; charset=utf-8")
_VARY = ("Vary", "Accept-Encoding")
_NO_STORE = ("Cache-Control", "no-store")


def add_computing_routes(app: Flask, settings: Settings) -> None:
    views = _Views(settings)
    for route, question in QUESTIONS.items():
        view = partial(views.under_budget, partial(views.question, question))
        app.add_url_rule(route, route, view, methods=["POST"] if question.post_only else ["GET", "POST"])
    app.add_url_rule("/v1/batch", "/v1/batch", partial(views.under_budget, views.batch), methods=["POST"])


class _Answer(Response):
    """A response that is complete as it stands. Werkzeug's last pass costs a tenth of a small request."""

    def get_wsgi_response(self, environ: Environ) -> tuple[Iterable[bytes], str, Headers]:
        body = () if environ["REQUEST_METHOD"] == "HEAD" else self.iter_encoded()
        return body, self.status, self.headers.to_wsgi_list()


class _Views:
    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._tagger = Tagger(settings.limits)
        self._keep = ("Cache-Control", f"public, max-age={settings.cache_seconds}")

    def under_budget(self, view: Callable[[Environ, Budget], Response]) -> Response:
        environ = request.environ
        return within_memory(view, environ, environ.get(BUDGET) or Budget(self._limits))

    def question(self, question: Question, environ: Environ, budget: Budget) -> Response:
        body = receive_body(environ, budget)
        asked = question.read(read_parameters(environ, body))
        headers = [_VARY, _NO_STORE]
        if asked.is_deterministic:
            tag = self._tagger.tag(question.route, environ.get("QUERY_STRING", ""), body)
            headers = [_VARY, self._keep, ("ETag", tag)]
            if client_has(environ, tag):
                return Response(status=304, headers=headers)
        answer = asked.answer(budget)
        if not asked.wants_csv:
            return _response(json_parts(answer, budget), [_JSON, *headers], environ, budget)
        if answer["warnings"]:
            codes = dict.fromkeys(warning["code"] for warning in answer["warnings"])
            headers.append(("Oddsmith-Warnings", ", ".join(codes)))
        return _response(list(csv_parts(question, answer, budget)), [_CSV, *headers], environ, budget)

    def batch(self, environ: Environ, budget: Budget) -> Response:
        parts = answer_batch(read_parameters(environ, receive_body(environ, budget)), budget)
        return _response(parts, [_JSON, _VARY, _NO_STORE], environ, budget)


def _response(parts: list[bytes], headers: Headers, environ: Environ, budget: Budget) -> Response:
    if accepts_gzip(environ) and compress(parts, budget):
        headers.append(("Content-Encoding", "gzip"))
    return _Answer(parts, headers=[*headers, ("Content-Length", str(sum(map(len, parts))))])

"""The computing routes."""

from collections.abc import Callable
from functools import partial

from oddsmith.api.batch import answer_batch
from oddsmith.api.caching import Tagger, client_has
from oddsmith.api.encoding import accepts_gzip, compress, json_parts
from oddsmith.api.problems import within_memory
from oddsmith.api.reading import read_parameters, receive_body
from oddsmith.api.reply import BUDGET, Environ, Headers, Reply
from oddsmith.api.settings import Settings
from oddsmith.budget import Budget
from oddsmith.questions import QUESTIONS
from oddsmith.questions.declaration import Question
from oddsmith.questions.writing import csv_parts

_BATCH = "/v1/batch"
_JSON = ("Content-Type", "application/json")
_CSV = ("Content-Type", "text/csv; charset=utf-8")
_VARY = ("Vary", "Accept-Encoding")
_NO_STORE = ("Cache-Control", "no-store")


class Answerer:
    """Makes the replies of the computing routes. It needs nothing of a request but its WSGI environment."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._tagger = Tagger(settings.limits)
        self._keep = ("Cache-Control", f"public, max-age={settings.cache_seconds}")
        self._views: dict[str, Callable[[Environ, Budget], Reply]] = {
            route: partial(self._question, question) for route, question in QUESTIONS.items()
        } | {_BATCH: self._batch}
        self.methods = {
            route: ("GET", "POST") if route != _BATCH and not QUESTIONS[route].post_only else ("POST",)
            for route in self._views
        }

    def reply(self, route: str, environ: Environ) -> Reply:
        """Raises Problem or OddsmithError to refuse."""
        return within_memory(self._views[route], environ, environ.get(BUDGET) or Budget(self._limits))

    def _question(self, question: Question, environ: Environ, budget: Budget) -> Reply:
        body = receive_body(environ, budget)
        asked = question.read(read_parameters(environ, body))
        headers = [_VARY, _NO_STORE]
        if asked.is_deterministic:
            tag = self._tagger.tag(question.route, environ.get("QUERY_STRING", ""), body)
            headers = [_VARY, self._keep, ("ETag", tag)]
            if client_has(environ, tag):
                return Reply(304, headers, [], 0)
        answer = asked.answer(budget)
        if not asked.wants_csv:
            return _json_reply(json_parts(answer, budget), headers, environ, budget)
        if answer["warnings"]:
            codes = dict.fromkeys(warning["code"] for warning in answer["warnings"])
            headers.append(("Oddsmith-Warnings", ", ".join(codes)))
        return _reply(list(csv_parts(question, answer, budget)), [_CSV, *headers], environ, budget)

    def _batch(self, environ: Environ, budget: Budget) -> Reply:
        parts = answer_batch(read_parameters(environ, receive_body(environ, budget)), budget)
        return _reply(parts, [_JSON, _VARY, _NO_STORE], environ, budget)


def _json_reply(parts: list[bytes], headers: Headers, environ: Environ, budget: Budget) -> Reply:
    parts.append(b"\n")  # for terminals, and for scripts that read lines
    budget.limits.require("answer_bytes", sum(map(len, parts)))
    return _reply(parts, [_JSON, *headers], environ, budget)


def _reply(parts: list[bytes], headers: Headers, environ: Environ, budget: Budget) -> Reply:
    if accepts_gzip(environ) and compress(parts, budget):
        headers.append(("Content-Encoding", "gzip"))
    size = sum(map(len, parts))
    return Reply(200, [*headers, ("Content-Length", str(size))], parts, size)

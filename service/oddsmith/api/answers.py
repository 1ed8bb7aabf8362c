"""The views of the computing routes. The cache is inside them, so every hook and decorator sees a hit too."""

from collections.abc import Callable
from functools import partial
from os import urandom

from flask import Response, request

from oddsmith.api.caching import LARGEST_CACHED_BODY, ResultCache, Tagger, cache_key, has_credentials
from oddsmith.api.encoding import accepts_gzip, batch_parts, compress, json_parts
from oddsmith.api.exchange import Environ, Headers, Reply, find_exchange
from oddsmith.api.reading import read_parameters, receive_body
from oddsmith.budget import Budget, within_memory
from oddsmith.questions.declaration import Asked, Question
from oddsmith.questions.writing import csv_parts
from oddsmith.settings import Settings

_LARGEST_TO_JOIN = 2**18  # copying so many bytes costs less than handing the server many parts
_JSON = ("Content-Type", "application/json")
_CSV = ("Content-Type", "text/csv; charset=utf-8")
_VARY = ("Vary", "Accept-Encoding")
_NO_STORE = ("Cache-Control", "no-store")


def to_response(reply: Reply) -> Response:
    """A response that hooks may change at will. A list is copied, since the cache may hold it too."""
    return Response(
        reply.body.copy() if isinstance(reply.body, list) else reply.body, reply.status, reply.headers
    )


class Answerer:
    """Makes the views, which share its cache."""

    def __init__(self, settings: Settings) -> None:
        self._limits = settings.limits
        self._cache_seconds = settings.cache_seconds
        self._tagger = Tagger(settings.limits)
        self.cache = ResultCache(settings.capacity.cache_bytes)

    def make_view(self, question: Question) -> Callable[[], Response]:
        def view() -> Response:
            return to_response(self._recall_or_compute(question, request.environ))

        # Extensions such as flask-limiter tell views apart by these names.
        view.__name__ = view.__qualname__ = f"answer_{question.name}"
        return view

    def answer_batch(self) -> Response:
        return to_response(self._compute(_reply_to_batch, request.environ))

    def _recall_or_compute(self, question: Question, environ: Environ) -> Reply:
        # A large body is left unread until it is computed, so that it holds no memory while it is queued.
        is_large = "CONTENT_LENGTH" in environ and (request.content_length or 0) > LARGEST_CACHED_BODY
        key = None if is_large else cache_key(question.route, environ, receive_body(environ, self._limits))
        if key and (cached := self.cache.get(key)):
            find_exchange(environ).is_cached = True
            return cached
        reply = self._compute(partial(self._reply, question), environ)
        if key and _NO_STORE not in reply.headers:
            self.cache.put(key, reply)
        return reply

    def _compute(self, reply: Callable[[Environ, Budget], Reply], environ: Environ) -> Reply:
        secret = urandom(16)

        def computation(budget: Budget) -> Reply:
            budget.secret = secret  # so that it draws the same seeds in whichever lane it ends up
            return within_memory(reply, environ, budget)

        run_in_lanes = find_exchange(environ).run_in_lanes
        return run_in_lanes(computation) if run_in_lanes else computation(Budget(self._limits))

    def _reply(self, question: Question, environ: Environ, budget: Budget) -> Reply:
        query, body = environ.get("QUERY_STRING", ""), receive_body(environ, budget.limits)
        asked = question.read(read_parameters(query, body, question, budget))
        is_post = environ["REQUEST_METHOD"] == "POST"
        # Caches on the way know a GET by its URL alone, so what its body changed must not be kept.
        if body and not is_post:
            return _answer(asked, [_NO_STORE], environ, budget)
        tag = self._tagger.tag(question.route, query, body)
        # A shared cache would give a `public` answer to callers who have no credentials.
        keep = f"{'private' if has_credentials(environ) else 'public'}, max-age={self._cache_seconds}"
        headers = [("Cache-Control", keep), ("ETag", f'W/"{tag}"')]
        if not is_post and "HTTP_IF_NONE_MATCH" in environ and request.if_none_match.contains_weak(tag):
            # A tag vouches that there is an answer which may be kept, but * does not.
            if request.if_none_match.star_tag:
                reply = _answer(asked, [], environ, budget)
                if _NO_STORE in reply.headers:
                    return reply
            return Reply(304, [_VARY, *headers], [], 0)
        return _answer(asked, headers, environ, budget)


def _reply_to_batch(environ: Environ, budget: Budget) -> Reply:
    body = receive_body(environ, budget.limits)
    given = read_parameters(environ.get("QUERY_STRING", ""), body, None, budget)
    return _encode(batch_parts(given, budget), [_JSON, _VARY, _NO_STORE], environ, budget)


def _answer(asked: Asked, caching: Headers, environ: Environ, budget: Budget) -> Reply:
    answer = asked.answer(budget)
    # An answer that rests on a drawn seed, even in one row of a sweep, must never be given twice.
    headers = [_VARY, _NO_STORE] if budget.seeds_drawn else [_VARY, *caching]
    if not asked.wants_csv:
        parts = [*json_parts(answer, budget), b"\n"]  # for terminals, and for scripts that read lines
        budget.limits.require("answer_bytes", sum(map(len, parts)))
        return _encode(parts, [_JSON, *headers], environ, budget)
    if answer["warnings"]:
        codes = dict.fromkeys(warning["code"] for warning in answer["warnings"])
        headers.append(("Oddsmith-Warnings", ", ".join(codes)))
    return _encode(list(csv_parts(asked.question, answer, budget)), [_CSV, *headers], environ, budget)


def _encode(parts: list[bytes], headers: Headers, environ: Environ, budget: Budget) -> Reply:
    if accepts_gzip(environ) and compress(parts, budget):
        headers.append(("Content-Encoding", "gzip"))
    size = sum(map(len, parts))
    if size <= _LARGEST_TO_JOIN:
        parts = [b"".join(parts)]
    return Reply(200, [*headers, ("Content-Length", str(size))], parts, size)

"""What every request passes on its way to Flask and back: the cache, CORS, metrics and the log."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from io import BytesIO
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse

from flask import Flask

from oddsmith.api.access_log import AccessLog
from oddsmith.api.answers import Answerer
from oddsmith.api.caching import Key, ResultCache
from oddsmith.api.encoding import accepts_gzip
from oddsmith.api.metrics import Metrics
from oddsmith.api.problems import Problem, internal_error
from oddsmith.api.reading import declared_length
from oddsmith.api.reply import PROBLEM_CODE, Environ, Headers, Reply
from oddsmith.api.settings import Settings
from oddsmith.errors import OddsmithError
from oddsmith.questions import QUESTIONS

STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}

_LARGEST_CACHED_BODY = 64 * 1024
_LONGEST_LOGGED_TEXT = 250
_METHODS = frozenset(("GET", "HEAD", "POST", "OPTIONS"))
_REQUEST_ID = re.compile(r"[!-~]{1,128}")
_NO_SNIFFING = ("X-Content-Type-Options", "nosniff")
_EXPOSED = ("Access-Control-Expose-Headers", "ETag, Oddsmith-Warnings, Retry-After, X-Request-ID")
_PREFLIGHT = (
    ("Access-Control-Allow-Methods", "GET, POST"),
    ("Access-Control-Allow-Headers", "Content-Type, If-None-Match, X-Request-ID, Authorization"),
    ("Access-Control-Max-Age", "7200"),
)


@dataclass(slots=True)
class Visit:
    """A request between `admit` and `finish`."""

    environ: Environ
    key: Key | None = None
    cached: Reply | None = None
    started: float = field(default_factory=perf_counter)


class Gateway:
    """WSGI middleware in three steps, so that a server can take the middle one to another process."""

    def __init__(self, app: Flask, answerer: Answerer, settings: Settings, metrics: Metrics) -> None:
        self.settings = settings
        self.metrics = metrics
        self.access_log = AccessLog()
        self._app, self._flask, self._answerer = app, app.wsgi_app, answerer
        self._cache = ResultCache(settings.capacity.cache_bytes)
        rules = [rule.rule for rule in app.url_map.iter_rules()]
        self._routes = {rule for rule in rules if "<" not in rule}
        self._folders = tuple(rule.partition("<")[0] for rule in rules if "<" in rule)

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        # The cache must not answer a request that somebody's hook, such as a login check, would refuse.
        visit = Visit(environ) if self._app.before_request_funcs else self.admit(environ)
        reply = visit.cached or self._through_flask(environ)
        start_response(STATUS_LINES[reply.status], self.finish(visit, reply))
        return reply.body

    def admit(self, environ: Environ) -> Visit:
        key = self._key(environ)
        # The route itself answers a conditional request, without computing anything.
        cached = self._cache.get(key) if key and "HTTP_IF_NONE_MATCH" not in environ else None
        return Visit(environ, key, cached)

    def dispatch(self, environ: Environ) -> Reply:
        """Answer for Oddsmith's own server, where the application has no hooks.

        A computing route does not use Flask's request context, which costs more than a small question does.
        """
        route = environ["PATH_INFO"]
        if environ["REQUEST_METHOD"] not in self._answerer.methods.get(route, ()):
            return self._through_flask(environ)
        try:
            return self._answerer.reply(route, environ)
        except (OddsmithError, Problem) as refusal:
            return Problem.of(refusal).reply()
        except Exception:
            self._app.logger.exception("Exception on %s", route)
            return internal_error().reply()

    def _through_flask(self, environ: Environ) -> Reply:
        started: list[Any] = []
        output = self._flask(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
        try:
            body = list(output)
        finally:
            if hasattr(output, "close"):
                output.close()
        return Reply(int(started[0][:3]), started[1], body, sum(map(len, body)), environ.get(PROBLEM_CODE))

    def finish(self, visit: Visit, reply: Reply) -> Headers:
        """Keep, count and log a reply. Returns all of its headers."""
        environ = visit.environ
        if visit.key and not visit.cached and reply.status == 200 and reply.header("ETag"):
            self._cache.put(visit.key, reply)
        request_id = environ.get("HTTP_X_REQUEST_ID")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = os.urandom(16).hex()
        self._record(visit, reply, request_id)
        headers = [*reply.headers, ("X-Request-ID", request_id), _NO_SNIFFING]
        if self.settings.cors_origins:
            headers += self._cors_headers(environ)
        return headers

    def _key(self, environ: Environ) -> Key | None:
        path = environ.get("PATH_INFO", "")
        length = declared_length(environ)
        if path not in QUESTIONS or length is None or length > _LARGEST_CACHED_BODY:
            return None
        body = b""
        if length:
            body = environ["wsgi.input"].read(length)
            environ["wsgi.input"] = BytesIO(body)
        return environ["REQUEST_METHOD"], path, environ.get("QUERY_STRING", ""), body, accepts_gzip(environ)

    def _record(self, visit: Visit, reply: Reply, request_id: str) -> None:
        environ, metrics = visit.environ, self.metrics
        seconds = perf_counter() - visit.started
        method, path = environ["REQUEST_METHOD"], environ.get("PATH_INFO", "")
        route = path if path in self._routes else self._template(path)
        metrics.requests(route, method if method in _METHODS else "other", reply.status).inc()
        metrics.latency(route).observe(seconds)
        if reply.problem_code:
            metrics.refusals(route, reply.problem_code).inc()
        if visit.cached:
            metrics.cache_hits(route).inc()
        if self.settings.access_log:
            self.access_log.write(
                {
                    "time": datetime.now(UTC),
                    "request_id": request_id,
                    "client": environ.get("REMOTE_ADDR"),
                    "method": method[:20],
                    "route": route,
                    "path": path[:_LONGEST_LOGGED_TEXT],
                    "query": environ.get("QUERY_STRING", "")[:_LONGEST_LOGGED_TEXT],
                    "status": reply.status,
                    "code": reply.problem_code,
                    "bytes": reply.size,
                    "duration_ms": int(seconds * 1e6) / 1000,
                    "cached": visit.cached is not None,
                }
            )

    def _template(self, path: str) -> str:
        return next((folder + "{name}" for folder in self._folders if path.startswith(folder)), "unmatched")

    def _cors_headers(self, environ: Environ) -> Headers:
        origins = self.settings.cors_origins
        origin = "*" if "*" in origins else environ.get("HTTP_ORIGIN")
        headers = [] if origin == "*" else [("Vary", "Origin")]
        if origin in origins:
            headers += [("Access-Control-Allow-Origin", origin), _EXPOSED]
            if environ["REQUEST_METHOD"] == "OPTIONS":
                headers += _PREFLIGHT
        return headers

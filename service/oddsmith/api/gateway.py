"""What every request passes on its way to Flask and back: its id, CORS, metrics and the access log."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from random import randbytes
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication

from oddsmith.api.exchange import EXCHANGE, REQUEST_ID, Environ, Exchange, Headers
from oddsmith.api.logs import ACCESS_LOG
from oddsmith.api.metrics import Metrics
from oddsmith.questions import QUESTIONS
from oddsmith.questions.batch import BATCH_ROUTE
from oddsmith.settings import Settings

_COMPUTING_ROUTES = (*QUESTIONS, BATCH_ROUTE)
_LONGEST_LOGGED_TEXT = 250
_METHODS = frozenset(("GET", "HEAD", "POST", "OPTIONS"))
_SOUND_ID = re.compile(r"[!-~]{1,128}")
# W3C Trace Context: a version, the trace's id, the parent's id and flags. Neither id may be all zeros.
_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-|$)")
_EXPOSED = ("Access-Control-Expose-Headers", "ETag, Oddsmith-Warnings, Retry-After, X-Request-ID")
_PREFLIGHT = (
    ("Access-Control-Allow-Methods", "GET, POST"),
    (
        "Access-Control-Allow-Headers",
        "Content-Type, If-None-Match, X-Request-ID, Authorization, traceparent, tracestate",
    ),
    ("Access-Control-Max-Age", "7200"),
)


class Gateway:
    """Begins and finishes each request once.

    `oddsmith serve` calls `begin` and `finish` itself, outside all middleware, since it answers some requests
    that never reach Flask. Under any other server, `wrap` does.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.metrics = Metrics(_COMPUTING_ROUTES)

    def wrap(self, application: WSGIApplication) -> WSGIApplication:
        """The application behind this gateway, as WSGI middleware."""

        def through_gateway(environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
            if EXCHANGE in environ:
                return application(environ, start_response)

            def start_finished(status: str, headers: Headers, exc_info: Any = None) -> Any:
                size = next((int(value) for name, value in headers if name == "Content-Length"), None)
                return start_response(status, self.finish(environ, int(status[:3]), headers, size), exc_info)

            self.begin(environ)
            with self.metrics.in_flight.track_inprogress():
                return application(environ, start_finished)

        return through_gateway

    def begin(self, environ: Environ) -> Exchange:
        """Give a request its id and its record."""
        if REQUEST_ID not in environ or not _SOUND_ID.fullmatch(environ[REQUEST_ID]):
            environ[REQUEST_ID] = randbytes(16).hex()
        path = environ.get("PATH_INFO", "")
        exchange = Exchange(perf_counter(), path if path in _COMPUTING_ROUTES else "unmatched")
        environ[EXCHANGE] = exchange
        return exchange

    def finish(self, environ: Environ, status: int, headers: Headers, size: int | None) -> Headers:
        """Count and log a response, and give all of its headers. Those that a hook has set are kept."""
        given = {name.lower(): value for name, value in headers}
        request_id: str = given.get("x-request-id") or environ[REQUEST_ID]
        self._record(environ, status, size, request_id)
        if "set-cookie" in given:  # a shared cache would hand one caller's cookie to the next
            headers = list(map(_make_private, headers))
        added = [("X-Request-ID", request_id), ("X-Content-Type-Options", "nosniff")]
        if self._settings.cors_origins:
            added += self._cors_headers(environ)
        return headers + [each for each in added if each[0] == "Vary" or each[0].lower() not in given]

    def _record(self, environ: Environ, status: int, size: int | None, request_id: str) -> None:
        exchange: Exchange = environ[EXCHANGE]
        metrics, route, method = self.metrics, exchange.route, environ["REQUEST_METHOD"]
        seconds = perf_counter() - exchange.started
        metrics.requests(route, method if method in _METHODS else "other", status).inc()
        metrics.latency(route).observe(seconds)
        if exchange.problem_code:
            metrics.refusals(route, exchange.problem_code).inc()
        if exchange.is_cached:
            metrics.cache_hits(route).inc()
        if not self._settings.access_log:
            return
        entry = {
            "time": datetime.now(UTC),
            "request_id": request_id,
            "client": environ.get("REMOTE_ADDR", "")[:_LONGEST_LOGGED_TEXT],
            "method": method[:20],
            "route": route,
            "path": (environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", ""))[:_LONGEST_LOGGED_TEXT],
            "query": environ.get("QUERY_STRING", "")[:_LONGEST_LOGGED_TEXT],
            "status": status,
            "code": exchange.problem_code,
            "bytes": size,
            "duration_ms": int(seconds * 1e6) / 1000,
            "cached": exchange.is_cached,
        }
        if forwarded := environ.get("HTTP_X_FORWARDED_FOR"):  # the nearest proxy adds to its end
            entry["forwarded_for"] = forwarded[-_LONGEST_LOGGED_TEXT:]
        if "HTTP_TRACEPARENT" in environ and (trace := _TRACEPARENT.match(environ["HTTP_TRACEPARENT"])):
            entry["trace_id"] = trace[1]
        if request_id != environ[REQUEST_ID]:  # a traceback was logged before the hook chose its id
            entry["first_request_id"] = environ[REQUEST_ID]
        ACCESS_LOG.write(entry)

    def _cors_headers(self, environ: Environ) -> Headers:
        origins = self._settings.cors_origins
        origin = "*" if "*" in origins else environ.get("HTTP_ORIGIN")
        headers = [] if origin == "*" else [("Vary", "Origin")]
        if origin in origins:
            headers += [("Access-Control-Allow-Origin", origin), _EXPOSED]
            if environ["REQUEST_METHOD"] == "OPTIONS":
                headers += _PREFLIGHT
        return headers


def _make_private(header: tuple[str, str]) -> tuple[str, str]:
    name, value = header
    return (name, value.replace("public", "private")) if name.lower() == "cache-control" else header

"""Errors as RFC 9457 problem documents."""

from collections.abc import Callable
from typing import TypeVar

import orjson

from oddsmith.api.reply import Reply
from oddsmith.budget import Budget
from oddsmith.errors import OddsmithError
from oddsmith.limits import Limits, setting_name

Given = TypeVar("Given")
Result = TypeVar("Result")

PROBLEM_JSON = "application/problem+json"
_RETRY_SECONDS = 2

_KINDS = {
    "malformed_body": (400, "Malformed body"),
    "malformed_request": (400, "Malformed request"),
    "not_found": (404, "Not found"),
    "method_not_allowed": (405, "Method not allowed"),
    "request_timeout": (408, "Request timeout"),
    "body_too_large": (413, "Body too large"),
    "url_too_long": (414, "URL too long"),
    "invalid_parameter": (422, "Invalid parameter"),
    "invalid_expression": (422, "Invalid expression"),
    "ambiguous_expression": (422, "Ambiguous expression"),
    "too_expensive": (422, "Too expensive"),
    "headers_too_large": (431, "Headers too large"),
    "internal_error": (500, "Internal error"),
    "overloaded": (503, "Overloaded"),
    "draining": (503, "Draining"),
}


class Problem(Exception):
    """A request that gets no answer, and why."""

    def __init__(
        self, code: str, detail: str, parameter: str | None = None, position: int | None = None
    ) -> None:
        super().__init__(detail)
        self.code, self.detail, self.parameter, self.position = code, detail, parameter, position
        self.status, self.title = _KINDS[code]

    @staticmethod
    def of(error: "OddsmithError | Problem") -> "Problem":
        return Problem(error.code, error.detail, error.parameter, error.position)

    def document(self) -> bytes:
        members = {
            "type": f"urn:oddsmith:problem:{self.code}",
            "title": self.title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            "parameter": self.parameter,
            "position": self.position,
        }
        return orjson.dumps({name: value for name, value in members.items() if value is not None})

    def reply(self) -> Reply:
        body = self.document() + b"\n"
        headers = [
            ("Content-Type", PROBLEM_JSON),
            ("Content-Length", str(len(body))),
            ("Cache-Control", "no-store"),
        ]
        if self.status == 503:
            headers.append(("Retry-After", str(_RETRY_SECONDS)))
        return Reply(self.status, headers, [body], len(body), self.code)


def within_memory(work: Callable[[Given, Budget], Result], given: Given, budget: Budget) -> Result:
    """Do the work, turning a failed allocation into the budget's refusal."""
    try:
        return work(given, budget)
    except MemoryError:
        pass  # leave the handler first, since its traceback keeps the memory in use
    return budget.refuse("memory_bytes")


def naming(limit: str) -> str:
    return f"the limit '{limit}' (setting {setting_name(limit)})"


def body_too_large(limits: Limits) -> Problem:
    return Problem(
        "body_too_large",
        f"The body has more than {limits.body_bytes:,} bytes. Send less, or raise {naming('body_bytes')}.",
    )


def overloaded(reason: str, limit: str) -> Problem:
    return Problem("overloaded", f"{reason}. Try again shortly, or raise {naming(limit)}.")


def internal_error() -> Problem:
    return Problem(
        "internal_error", "Oddsmith failed on this request. The server's log has the cause; please report it."
    )

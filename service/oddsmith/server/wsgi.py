"""Calls a WSGI application on the event loop, in such a way that a view can wait without holding the loop up.

Each call runs in a greenlet, which is a call stack that can be put aside. While a helper computes, the view
is suspended in mid-call, so that middleware and hooks run once, in the worker, however many lanes a request
passes through.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine
from contextvars import copy_context
from functools import partial
from itertools import chain
from typing import Any, ClassVar, NoReturn, TypeAlias, TypeVar
from wsgiref.types import WSGIApplication

from greenlet import getcurrent, greenlet

from oddsmith.api.exchange import EXCHANGE, Headers, Reply
from oddsmith.api.problems import Problem, internal_error
from oddsmith.server.incoming import IncomingRequest
from oddsmith.server.spool import LARGEST_ANSWER_IN_MEMORY, Spool, SpoolFile

Result = TypeVar("Result")
_Write: TypeAlias = Callable[[bytes], object]

# The connection writes these for itself.
_FRAMING_HEADERS = frozenset(("connection", "date", "keep-alive", "transfer-encoding"))
_FRAMING_AND_LENGTH = _FRAMING_HEADERS | {"content-length"}

_log = logging.getLogger(__name__)


class SuspendableCall:
    """A function that runs in a greenlet and a context of its own, and may call `wait_for`."""

    # A new greenlet's stack costs a tenth of a small request, so the last one to finish is used again.
    _spare: ClassVar[deque[greenlet]] = deque(maxlen=1)

    def __init__(self, function: Callable[[], Reply]) -> None:
        self._function = partial(copy_context().run, function)
        self._greenlet = self._spare.pop() if self._spare else greenlet(_run_each_function)

    def advance(self) -> Reply | asyncio.Task[Any]:
        """Run until the function returns its reply, or waits for a task. Advance again when that is done."""
        outcome: Reply | asyncio.Task[Any] = self._greenlet.switch(self._function)
        if isinstance(outcome, Reply):
            self._spare.append(self._greenlet)
        return outcome


def _run_each_function(function: Callable[[], Reply]) -> NoReturn:
    while True:
        function = _switch_to_loop(function())


def _switch_to_loop(outcome: Reply | asyncio.Task[Any]) -> Any:
    return getcurrent().parent.switch(outcome)  # type: ignore[union-attr]


def wait_for(work: Coroutine[None, None, Result]) -> Result:
    """Suspend this call until the work is done. The connection gets the task, and may cancel it."""
    task = asyncio.create_task(work)
    _switch_to_loop(task)
    return task.result()


def call_application(application: WSGIApplication, request: IncomingRequest, spool: Spool) -> Reply:
    """The application's whole response. A large body is a SpoolFile, which is closed with the request."""
    try:
        return _collect_response(application, request, spool)
    except Problem as refusal:
        problem = refusal
    except Exception:  # Flask handles its own, so this is a middleware's
        _log.exception("The application failed")
        problem = internal_error()
    request.environ[EXCHANGE].problem_code = problem.code
    return problem.reply()


def _collect_response(application: WSGIApplication, request: IncomingRequest, spool: Spool) -> Reply:
    """Gather the body in memory or, once it is large, in a file. Other requests run between the writes."""
    parts: list[bytes] = []
    reply = Reply(0, [], parts, 0)

    def start_response(status: str, headers: Headers, exc_info: Any = None) -> _Write:
        reply.status, reply.headers = int(status[:3]), headers
        return parts.append

    file, held = None, 0
    output = application(request.environ, start_response)
    try:
        for part in output:
            parts.append(part)
            held += len(part)
            if held > LARGEST_ANSWER_IN_MEMORY:
                if not file:
                    file = SpoolFile(spool)
                    request.answer_files.append(file)
                file.write(parts)
                parts.clear()
                held = 0
                wait_for(asyncio.sleep(0))
    finally:
        if hasattr(output, "close"):
            output.close()
    if file:
        file.write(parts)
    reply.body, reply.size = (file, file.size) if file else (parts, sum(map(len, parts)))
    reply.headers = _frame_headers(reply, request.environ["REQUEST_METHOD"])
    return reply


def _frame_headers(reply: Reply, method: str) -> Headers:
    """The reply's headers with its true length, since a hook may have changed the body, or streamed it."""
    has_body = method != "HEAD" and reply.status not in (204, 304)
    dropped = _FRAMING_AND_LENGTH if has_body else _FRAMING_HEADERS
    headers = [header for header in reply.headers if header[0].lower() not in dropped]
    text = "".join(chain.from_iterable(headers)).encode("latin-1")
    if not reply.status or b"\n" in text or b"\r" in text:
        raise ValueError("The response has no status, or has a line break in a header.")
    return [*headers, ("Content-Length", str(reply.size))] if has_body else headers

"""Logs as JSON lines, written so that a reader that stalls cannot stop the server."""

import json
import os
import re
import select
from collections import deque
from contextvars import ContextVar

import orjson

# The id of the request that is being answered, for whatever is logged on its behalf.
CURRENT_REQUEST_ID: ContextVar[str | None] = ContextVar("request_id", default=None)

_MOST_WAITING_PIECES = 2_000
_AS_A_LINE = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
_PAST_ASCII = re.compile(rb"[\x7f-\xff]+")  # orjson leaves these as they are, and some control a terminal


def _escape(text: re.Match[bytes]) -> bytes:
    return json.dumps(text[0].decode())[1:-1].encode()


class Log:
    """Never waits for its reader: if that stalls, lines are kept for later, and then the oldest are lost."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting: deque[bytes] = deque(maxlen=_MOST_WAITING_PIECES)
        os.register_at_fork(after_in_child=self._waiting.clear)

    def write(self, entry: dict[str, object]) -> None:
        line = orjson.dumps(entry, option=_AS_A_LINE)
        if not line.isascii() or b"\x7f" in line:
            line = _PAST_ASCII.sub(_escape, line)
        # A pipe with any room takes this much at once, and does not mix it with another worker's.
        while len(line) > select.PIPE_BUF:
            self._waiting.append(line[: select.PIPE_BUF])
            line = line[select.PIPE_BUF :]
        self._waiting.append(line)
        self.flush()

    def flush(self) -> None:
        try:
            while self._waiting and self.has_room():
                os.write(self._descriptor, self._waiting.popleft())
        except (OSError, IndexError):
            pass  # the reader is gone, or another thread took the last piece

    def has_room(self) -> bool:
        return bool(select.select((), (self._descriptor,), (), 0)[1])


ACCESS_LOG = Log(1)
EVENT_LOG = Log(2)

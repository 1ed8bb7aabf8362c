"""One JSON line per request, on standard output."""

import os
import select
from collections import deque
from contextlib import suppress

import orjson

_STANDARD_OUTPUT = 1
_MOST_WAITING_LINES = 2_000


class AccessLog:
    """Never waits for its reader: if that stalls, lines are kept for later, and then the oldest are lost."""

    def __init__(self) -> None:
        self._waiting: deque[bytes] = deque(maxlen=_MOST_WAITING_LINES)

    def write(self, entry: dict[str, object]) -> None:
        self._waiting.append(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z))
        self.flush()

    def flush(self) -> None:
        # A line is shorter than a pipe's atomic write, so it neither blocks nor mixes with another worker's.
        with suppress(OSError, IndexError):
            while self._waiting and select.select((), (_STANDARD_OUTPUT,), (), 0)[1]:
                os.write(_STANDARD_OUTPUT, self._waiting.popleft())

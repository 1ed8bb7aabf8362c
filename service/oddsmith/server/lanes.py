"""The three places where a computation can run: the worker's loop, a quick helper, or a heavy helper.

Nothing has to know a question's cost beforehand. It starts under the smallest budget, and starts again in
a larger lane as soon as a step is charged that does not fit.
"""

import asyncio
import logging
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import product
from typing import NoReturn

from oddsmith.api.exchange import Computation, Reply
from oddsmith.api.metrics import Metrics
from oddsmith.api.problems import Problem, internal_error, overloaded
from oddsmith.budget import Budget
from oddsmith.errors import OddsmithError
from oddsmith.limits import MIB, Limits
from oddsmith.server.helper import ENDS, Death, run_in_helper
from oddsmith.server.incoming import IncomingRequest
from oddsmith.server.spool import LARGEST_ANSWER_IN_MEMORY, Spool, SpoolFile
from oddsmith.server.wsgi import wait_for
from oddsmith.settings import Settings

_LIGHT_SECONDS, _LIGHT_BYTES = 0.008, 4 * MIB
_QUICK_SECONDS, _QUICK_BYTES = 0.25, 24 * MIB
_QUICK_QUEUE_FACTOR = 4
# Behind the estimates stand a timer and a memory limit, a little further out.
_LIGHT_HARD_SECONDS, _BEATS = 0.03, 3
_SPARE_SECONDS = 0.25
# The budget counts the arrays of one step. The kernel also counts room that is reserved, or freed but kept.
_SPARE_MEMORY_SHARE, _LEAST_SPARE_BYTES = 0.25, 8 * MIB

_log = logging.getLogger(__name__)


class Outgrown(BaseException):
    """A request needs a larger lane. Not an Exception, so that no error handler on the way takes it."""

    def __init__(self, limit: str, amount: float | None = None) -> None:
        super().__init__(limit, amount)
        self.limit, self.amount = limit, amount


class TrialBudget(Budget):
    """A small budget that refuses only what the full limits would, and otherwise asks for a larger one."""

    def __init__(self, small: Limits, full: Limits) -> None:
        super().__init__(small)
        self._full = full

    def refuse_step(self, seconds: float, memory: float) -> NoReturn:
        if seconds > self._full.cpu_seconds:  # hopeless, so it need not queue for the sake of its memory
            self.refuse("cpu_seconds", seconds)
        self.refuse("memory_bytes", memory)

    def refuse(self, limit: str, amount: float | None = None) -> NoReturn:
        if amount is not None:
            self._full.require(limit, amount)
        raise Outgrown(limit, amount)


class _Lane:
    """One helper at a time, with a bounded queue."""

    def __init__(self, name: str, limits: Limits, most_waiting: int) -> None:
        self.name, self.limits = name, limits
        self.hard_seconds = limits.cpu_seconds + _SPARE_SECONDS
        self.hard_bytes = limits.memory_bytes + max(
            int(_SPARE_MEMORY_SHARE * limits.memory_bytes), _LEAST_SPARE_BYTES
        )
        self.requests = 0  # running or waiting
        self._most_waiting = most_waiting
        self._turn = asyncio.Lock()

    async def enter(self, deadline: float) -> None:
        if self.requests > self._most_waiting:
            raise overloaded("The queue of heavy requests is full", "queued_requests")
        self.requests += 1
        try:
            async with asyncio.timeout_at(deadline):
                await self._turn.acquire()
        except BaseException as failure:
            self.requests -= 1
            if isinstance(failure, TimeoutError):
                raise overloaded("This request waited too long for its turn", "queue_seconds") from None
            raise

    def leave(self) -> None:
        self.requests -= 1
        self._turn.release()


class Lanes:
    def __init__(self, settings: Settings, metrics: Metrics, spool: Spool) -> None:
        self._capacity, self._metrics, self._spool = settings.capacity, metrics, spool
        self._full = full = settings.limits
        self._light = _within(full, _LIGHT_SECONDS, _LIGHT_BYTES)
        waiting = settings.capacity.queued_requests
        quick = _within(full, _QUICK_SECONDS, _QUICK_BYTES)
        self._quick = _Lane("quick", quick, _QUICK_QUEUE_FACTOR * waiting)
        self._heavy = _Lane("heavy", full, waiting)
        for lane, end in product((self._quick, self._heavy), ENDS):
            metrics.helper_runs(lane.name, end)  # so that each starts at 0
        self._beats: int | None = None  # of the timer, since the request in the loop began

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Interrupt light work that runs long. One steady timer costs less than one for each request."""
        signal.signal(signal.SIGPROF, self._beat)
        signal.setitimer(signal.ITIMER_PROF, _LIGHT_HARD_SECONDS / _BEATS, _LIGHT_HARD_SECONDS / _BEATS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def run(self, request: IncomingRequest, computation: Computation) -> Reply:
        """Compute in the smallest lane that will do. A view calls this, and may be suspended in it."""
        limit, amount = "cpu_seconds", None
        if not request.spooled:  # a large body, once read, would stay in the worker's memory while it queued
            try:
                return self._run_light(computation)
            except Outgrown as need:
                limit, amount = need.limit, need.amount
        reply = wait_for(self._run_heavy(request, computation, limit, amount))
        assert isinstance(reply.body, SpoolFile)
        if reply.size > LARGEST_ANSWER_IN_MEMORY:
            request.answer_files.append(reply.body)
        else:
            with closing(reply.body):
                reply.body = list(reply.body)
        return reply

    def update_gauges(self) -> None:
        for lane in (self._quick, self._heavy):
            self._metrics.queued(lane.name).set(max(lane.requests - 1, 0))

    def _run_light(self, computation: Computation) -> Reply:
        """Answer here and now, or raise Outgrown within a few milliseconds."""
        self._beats = 0
        try:
            return computation(TrialBudget(self._light, self._full))
        finally:
            self._beats = None

    def _beat(self, *_: object) -> None:
        if self._beats is not None:
            self._beats += 1
            if self._beats == _BEATS:
                self._beats = None
                raise Outgrown("cpu_seconds")

    async def _run_heavy(
        self, request: IncomingRequest, computation: Computation, limit: str, amount: float | None
    ) -> Reply:
        """Answer in a helper process. `limit` and `amount` tell how the request outgrew the loop."""
        deadline = asyncio.get_running_loop().time() + self._capacity.queue_seconds
        may_be_quick = amount is None or amount <= getattr(self._quick.limits, limit)
        if self._heavy.requests and may_be_quick:
            outcome = await self._run_in(self._quick, request, computation, deadline)
            if isinstance(outcome, Reply):
                return outcome
        outcome = await self._run_in(self._heavy, request, computation, deadline)
        if isinstance(outcome, Reply):
            return outcome
        raise self._explain(outcome)

    async def _run_in(
        self, lane: _Lane, request: IncomingRequest, computation: Computation, deadline: float
    ) -> Reply | Death:
        def work() -> Reply | None:
            try:
                is_last = lane is self._heavy
                return computation(Budget(self._full) if is_last else TrialBudget(lane.limits, self._full))
            except Outgrown:
                return None

        await lane.enter(deadline)
        try:
            outcome = await run_in_helper(
                work, request.spooled, self._spool, lane.hard_seconds, lane.hard_bytes
            )
        finally:
            lane.leave()
        if request.spooled:  # the processes share its position, and a hook or a helper may read it next
            request.spooled.file.seek(0)
        end = outcome.cause if isinstance(outcome, Death) else "answered"
        self._metrics.helper_runs(lane.name, end).inc()
        if isinstance(outcome, OddsmithError | Problem):
            raise outcome
        if end not in ("answered", "outgrown"):
            target = f"{request.environ['PATH_INFO']}?{request.environ['QUERY_STRING']}"
            _log.error("A %s helper %s. The service goes on. Request: %.500s", lane.name, outcome, target)
        return outcome

    def _explain(self, death: Death) -> Problem:
        if death.cause == "out_of_time":
            return Problem.of(self._full.refusal("cpu_seconds"))
        if death.cause in ("out_of_memory", "aborted"):  # FLINT and GMP abort when an allocation fails
            return Problem.of(self._full.refusal("memory_bytes"))
        if death.cause == "killed":
            return Problem("overloaded", "The process that was computing this was killed. Try again shortly.")
        return internal_error()


def _within(full: Limits, seconds: float, memory: int) -> Limits:
    return replace(
        full, cpu_seconds=min(seconds, full.cpu_seconds), memory_bytes=min(memory, full.memory_bytes)
    )

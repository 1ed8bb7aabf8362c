"""The CPU time and memory that one question may use. Each step is charged before it runs."""

from collections.abc import Callable
from os import urandom
from time import thread_time
from typing import NoReturn, TypeVar

from oddsmith.limits import DEFAULT_LIMITS, Limits

Given = TypeVar("Given")
Result = TypeVar("Result")

# Reading the CPU clock is a system call, so it waits until this much estimated work has gone by.
_CLOCK_INTERVAL = 0.001
# Rough costs. They need only be right within a few times, since the clock corrects them.
_SECONDS_PER_STEP = 2e-6
_STEPS_AT_ONCE = 50  # a charge takes as long as a small step, so they are paid for in batches
_SECONDS_PER_CELL = 5e-9
_BYTES_PER_OBJECT = 150


class Budget:
    """An allowance for one question, or for several that share it. Only the constructor is public.

    Estimates decide whether a step may start, and the thread's CPU clock corrects them afterwards, so
    neither a poor estimate nor a busy machine adds up to a refusal.
    """

    progress: Callable[[int, int], None] | None = None  # told (done, total) by long simulations
    secret = b""  # see `draw_seed`
    seeds_drawn = 0
    _started: float | None = None
    _steps_owed = 0.0

    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self.limits = limits
        self._spent = 0.0
        self._next_reading = _CLOCK_INTERVAL if limits.cpu_seconds > _CLOCK_INTERVAL else limits.cpu_seconds

    def charge(self, seconds: float, memory: float = 0) -> None:
        """Pay for a step that is about to run: its estimated CPU time, and the bytes it holds at once."""
        if memory > self.limits.memory_bytes:
            self.refuse_step(seconds, memory)
        if seconds > self._next_reading - self._spent:  # `seconds` may be an integer too large for a sum
            self.foresee(seconds)
            self._next_reading = min(self._spent + _CLOCK_INTERVAL, self.limits.cpu_seconds)
        self._spent += seconds

    def tick(self, steps: float = 1) -> None:
        """Pay for some small steps in Python, such as the turns of a loop or the nodes of a tree."""
        if steps < _STEPS_AT_ONCE - self._steps_owed:
            self._steps_owed += steps
        else:
            owed, self._steps_owed = self._steps_owed, 0
            self.charge(_SECONDS_PER_STEP * (steps + owed) if steps < 1e18 else steps)

    def charge_objects(self, count: float) -> None:
        """Pay for making so many small Python objects that are held at once, such as a dict's entries."""
        self.charge(_SECONDS_PER_STEP * (1 + count / 2) if count < 1e18 else count, _BYTES_PER_OBJECT * count)

    def charge_arrays(self, cells: float) -> None:
        """Pay for a few passes, in NumPy or C, over arrays that hold so many 8-byte numbers in all."""
        self.charge(_SECONDS_PER_STEP + _SECONDS_PER_CELL * cells if cells < 1e18 else cells, 8 * cells)

    def foresee(self, seconds: float) -> None:
        """Refuse now if later steps, each of which will be charged, cannot fit in what is left."""
        if seconds > self.seconds_left():
            self.refuse("cpu_seconds", seconds if seconds > self.limits.cpu_seconds else None)

    def seconds_left(self) -> float:
        """The CPU time that remains: the allowance for a kernel that cannot know its work beforehand."""
        now = thread_time()
        if self._started is None:
            self._started = now - self._spent
        self._spent = now - self._started
        return self.limits.cpu_seconds - self._spent

    def about_seconds_left(self) -> float:
        """As `seconds_left`, without a system call. It rests on up to a millisecond of estimates."""
        return self.limits.cpu_seconds - self._spent

    def draw_seed(self) -> int:
        """A seed from the operating system, of 53 bits so that JavaScript can hold it.

        The server starts a question again in a helper if it outgrows a small budget. A new seed there would
        favour the rolls that are quick to make. So the server gives all of a request's budgets one random
        `secret`, from which each derives the same seeds.
        """
        self.seeds_drawn += 1
        if not self.secret:
            return int.from_bytes(urandom(8)) >> 11
        from hashlib import blake2b  # slow to import, and only the server needs it

        return (
            int.from_bytes(blake2b(self.seeds_drawn.to_bytes(8), digest_size=8, key=self.secret).digest())
            >> 11
        )

    def refuse_step(self, seconds: float, memory: float) -> NoReturn:
        """Raise the error for a step that needs too much memory. The server looks at its time too."""
        self.refuse("memory_bytes", memory)

    def refuse(self, limit: str, amount: float | None = None) -> NoReturn:
        """Raise the error for running out of `cpu_seconds` or `memory_bytes`.

        The server overrides this to move a question that outgrows a small budget to a helper process.
        """
        raise self.limits.refusal(limit, amount)


def within_memory(work: Callable[[Given, Budget], Result], given: Given, budget: Budget) -> Result:
    """Do the work, turning a failed allocation into the budget's refusal."""
    try:
        return work(given, budget)
    except MemoryError:
        pass  # leave the handler first, since its traceback keeps the memory in use
    return budget.refuse("memory_bytes")


def fraction_seconds(bits: float) -> float:
    """The time to multiply and add FLINT fractions of this size, nearly all of it in their gcds."""
    return float(5e-7 + 1.3e-10 * bits**1.42)

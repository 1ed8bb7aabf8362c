"""Times icepool, which remembers what it has worked out, in a new process each time."""

import multiprocessing
from collections.abc import Callable
from fractions import Fraction
from time import perf_counter
from typing import Any

_TRIES = 3
_ENOUGH_SECONDS = 5


def time_afresh(work: Callable[[], Any]) -> tuple[float, dict[Any, Fraction]]:
    """The least time that `work` takes to make an icepool Die, and that die's chances."""
    times = []
    while len(times) < _TRIES and sum(times) < _ENOUGH_SECONDS:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            seconds, chances = pool.apply(_timed, (work,))
        times.append(seconds)
    return min(times), chances


def _timed(work: Callable[[], Any]) -> tuple[float, dict[Any, Fraction]]:
    started = perf_counter()
    die = work()
    seconds = perf_counter() - started
    return seconds, {outcome: Fraction(count, die.denominator()) for outcome, count in die.items()}

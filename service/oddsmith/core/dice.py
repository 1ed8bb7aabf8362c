"""The dice kernels. A distribution is an array of probabilities on consecutive integers."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from oddsmith.core.native import (
    BEST_PATH,
    Floats,
    Integers,
    check,
    doubles,
    ffi,
    integers,
    lib,
    new_doubles,
    new_integers,
    outcomes_struct,
)


class KernelMoments(Protocol):
    """See odds_moments in csrc/dice/dice.h."""

    mean: float
    variance: float
    stddev: float
    centre: int
    distance: float
    faint_count: int
    faint_distance: float
    is_sound: bool


def fair_sum(dice: int, sides: int, path: int = BEST_PATH) -> Floats:
    """The sum of at least one fair die with at least two sides."""
    pmf = np.empty(dice * (sides - 1) + 1)
    lib.odds_fair_sum(path, dice, sides, new_doubles(pmf), ffi.NULL)
    return pmf


def fair_sum_log10(dice: int, sides: int) -> Floats:
    """The logarithms of `fair_sum`, which hold where the probabilities underflow."""
    pmf, logs = np.empty((2, dice * (sides - 1) + 1))
    lib.odds_fair_sum(BEST_PATH, dice, sides, doubles(pmf), doubles(logs))
    return logs


def convolve(a: Floats, b: Floats, path: int = BEST_PATH) -> Floats:
    """The sum of two independent variables. Neither input may add up to more than 1."""
    total = np.empty(len(a) + len(b) - 1)
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    check(lib.odds_convolve(path, doubles(a), len(a), doubles(b), len(b), new_doubles(total)))
    return total


def power(die: Floats, times: int, room: int, path: int = BEST_PATH) -> tuple[Floats, int]:
    """The first `room` entries of the sum of several copies, and how many it has before it underflows.

    If that is more than `room`, the entries are not filled in.
    """
    pmf = np.zeros(room)
    needed: int = lib.odds_power(
        path, doubles(np.ascontiguousarray(die)), len(die), times, new_doubles(pmf), room
    )
    if not needed:
        check(lib.ODDS_NO_MEMORY)
    return pmf, needed


def compound(
    counts: tuple[int | Integers, Floats], die: tuple[int | Integers, Floats], room: int
) -> tuple[Integers, Floats]:
    """The sum of a random number of dice. Each distribution is its outcomes, or the first, and their weights.

    `room` must span 0 and every total.
    """
    totals, weights = np.empty(room, np.int64), np.empty(room)
    size = lib.odds_compound(
        (outcomes_struct(*counts), outcomes_struct(*die)), new_integers(totals), new_doubles(weights)
    )
    if not size:
        check(lib.ODDS_NO_MEMORY)
    return totals[:size], weights[:size]


def add_fair_die(pmf: Floats, sides: int) -> Floats:
    """The convolution with one fair die, in linear time."""
    total = np.empty(len(pmf) + sides - 1)
    lib.odds_add_fair_die(doubles(np.ascontiguousarray(pmf)), len(pmf), sides, new_doubles(total))
    return total


def running_sum(pmf: Floats, from_top: bool = False) -> Floats:
    """The probability of each outcome or less; with `from_top`, of each or more."""
    sums = np.empty(len(pmf))
    lib.odds_running_sum(doubles(np.ascontiguousarray(pmf)), len(pmf), from_top, new_doubles(sums))
    return sums


def median_and_mode(pmf: Floats, tie: float) -> tuple[int, int]:
    """Their indices, taking values within a relative `tie` as equal."""
    centre = lib.odds_find_centre(doubles(np.ascontiguousarray(pmf)), len(pmf), tie)
    return centre.median, centre.mode


def moments(
    pmf: Floats, places: NDArray[Any] | None, origin: float, unit: float, faint: float
) -> KernelMoments:
    """The moments of the outcomes `origin + unit * place`. The places ascend, or else count from 0."""
    at = wholes = ffi.NULL
    if places is not None:
        if places.dtype.kind == "i":
            wholes = integers(np.ascontiguousarray(places))
        else:
            at = doubles(places)
    return lib.odds_find_moments(  # type: ignore[no-any-return]
        doubles(np.ascontiguousarray(pmf)), at, wholes, len(pmf), origin, unit, faint
    )

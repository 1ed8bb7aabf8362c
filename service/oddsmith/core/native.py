"""The compiled library, and safe ways to hand it NumPy arrays."""

from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.budget import Budget
from oddsmith.core._native import ffi, lib

__all__ = [
    "BEST_PATH",
    "PATHS",
    "Floats",
    "Integers",
    "check",
    "doubles",
    "ffi",
    "integers",
    "lib",
    "new_doubles",
    "new_integers",
    "outcomes_struct",
    "read_only",
]

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

# The vector paths that this processor has, slowest first.
PATHS: dict[str, int] = {
    name: path
    for name in ("portable", "neon", "avx2", "avx512")
    if lib.odds_has_path(path := getattr(lib, f"ODDS_{name.upper()}"))
}
BEST_PATH = list(PATHS.values())[-1]

_DOUBLE, _DOUBLES = np.dtype(np.float64), ffi.typeof("double[]")
_INTEGER, _INTEGERS = np.dtype(np.int64), ffi.typeof("int64_t[]")


def doubles(array: Floats) -> Any:
    """A pointer to a contiguous array. cffi checks the layout but not the type, so that is checked here."""
    if array.dtype is not _DOUBLE and array.dtype != _DOUBLE:
        raise TypeError(f"the kernel needs float64, not {array.dtype}")
    return ffi.from_buffer(_DOUBLES, array)


def integers(array: Integers) -> Any:
    """As `doubles`, for int64."""
    if array.dtype is not _INTEGER and array.dtype != _INTEGER:
        raise TypeError(f"the kernel needs int64, not {array.dtype}")
    return ffi.from_buffer(_INTEGERS, array)


# As `doubles` and `integers`, for an array that the caller has just made, and so knows the type of.
new_doubles, new_integers = partial(ffi.from_buffer, _DOUBLES), partial(ffi.from_buffer, _INTEGERS)


def outcomes_struct(outcomes: int | Integers, weights: Floats, share: float = 1) -> tuple[Any, ...]:
    """The fields of an odds_weighted_outcomes. A run of outcomes may be given as just its first."""
    pointer = doubles(np.ascontiguousarray(weights))
    if isinstance(outcomes, int):
        return outcomes, ffi.NULL, pointer, len(weights), share
    return 0, integers(np.ascontiguousarray(outcomes)), pointer, len(weights), share


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Guards a constant that many questions share."""
    array.flags.writeable = False
    return array


def check(status: int, budget: Budget | None = None) -> None:
    """Turn a kernel's status into an exception. Pass the budget to kernels that were given an allowance."""
    if status == lib.ODDS_OK:
        return
    if status == lib.ODDS_NO_MEMORY or budget is None:
        raise MemoryError("the C core could not allocate memory")
    budget.refuse("cpu_seconds" if status == lib.ODDS_OUT_OF_TIME else "memory_bytes")

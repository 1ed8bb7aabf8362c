"""The kernels on tables of integers. A table is a sequence of columns. Programs are described in rows.h."""

from collections.abc import Sequence
from itertools import starmap
from math import inf
from typing import Any

import numpy as np

from oddsmith.budget import Budget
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

LARGEST_KNOWN = 2**52  # a program's numbers are no larger
UNKNOWN = -(2**63)
OPERATIONS: dict[str, int] = {
    name.removeprefix("ODDS_").lower(): code for name, code in ffi.typeof("odds_operation").relements.items()
}
_FEW_PAIRS = 500  # for so few, neither the clock nor the spare room matters

_SIZE, _JOIN_TASK, _COLUMNS = map(ffi.typeof, ("size_t *", "odds_join_task *", "int64_t *[]"))


def run_program(
    code: list[int], outputs: int, columns: Sequence[Integers], rows: int, path: int = BEST_PATH
) -> Integers:
    """An array with a line for each output. It holds UNKNOWN where the program cannot tell."""
    results = np.empty((outputs, rows), np.int64)
    check(lib.odds_run_program(path, code, len(code), _pointers(columns), rows, integers(results)))
    return results


def distinct_rows(
    columns: Sequence[Integers], rows: int, weights: Floats | None = None
) -> tuple[Integers, Integers, Floats]:
    """The first row of each kind, in ascending order; the kind of every row; and each kind's weight."""
    examples, kinds, count = np.empty(rows, np.int64), np.empty(rows, np.int64), ffi.new(_SIZE)
    sums = np.empty(0 if weights is None else rows)
    given = ffi.NULL if weights is None else doubles(np.ascontiguousarray(weights))
    table = _pointers(columns)
    check(
        lib.odds_distinct_rows(
            table, len(table), rows, given, count, integers(kinds), integers(examples), doubles(sums)
        )
    )
    size = count[0]
    return examples[:size], kinds, sums[:size].copy() if rows > _FEW_PAIRS else sums[:size]


def merge_outcomes(
    parts: Sequence[tuple[int | Integers, Floats, float]], rows: int
) -> tuple[int | Integers, Floats, int]:
    """The distinct outcomes of some parts, ascending, their weights, and the greatest size of any.

    A part is its outcomes, their weights, and a share that multiplies those. There are `rows` outcomes in
    all. In the parts and in the result, a run of consecutive outcomes may be given as just its first.
    """
    outcomes, weights, held = np.empty(rows, np.int64), np.empty(rows), [*starmap(outcomes_struct, parts)]
    merged = lib.odds_merge_outcomes(held, len(held), new_integers(outcomes), new_doubles(weights))
    return _read_merged(merged, outcomes, weights)


def maximum(
    left: tuple[int | Integers, Floats], right: tuple[int | Integers, Floats]
) -> tuple[int | Integers, Floats, int]:
    """As `merge_outcomes`, for the greater of two independent numbers whose outcomes ascend."""
    rows, pair = len(left[1]) + len(right[1]), (outcomes_struct(*left), outcomes_struct(*right))
    outcomes, weights = np.empty(rows, np.int64), np.empty(rows)
    return _read_merged(
        lib.odds_maximum(pair, new_integers(outcomes), new_doubles(weights)), outcomes, weights
    )


def _read_merged(merged: Any, outcomes: Integers, weights: Floats) -> tuple[int | Integers, Floats, int]:
    if merged.status:
        check(merged.status)
    size, lowest, highest = merged.size, merged.lowest, merged.highest
    if len(weights) > _FEW_PAIRS + 2 * size:  # so that the spare room is not kept
        outcomes, weights = outcomes[:size].copy(), weights[:size].copy()
    return lowest if highest - lowest < size else outcomes[:size], weights[:size], max(highest, -lowest)


def join(
    code: list[int],
    columns: list[Integers],
    shape: tuple[int, int, int],
    left_weights: Floats,
    right_weights: Floats,
    partners: tuple[Integers, Integers] | None,
    budget: Budget,
    path: int = BEST_PATH,
) -> tuple[Integers, Floats, int] | None:
    """A program's distinct results on pairs of rows, their weights, and the greatest size of any.

    `shape` is how many of the columns are on the left, the number of outputs, and that of pairs. `partners`
    are the kernel's choices and starts. None is returned if a result is unknown.
    """
    left_width, outputs, pairs = shape
    # A result is held in the set, whose room can be twice its size, and again while it is sorted and written.
    room = min(pairs, int(budget.limits.memory_bytes // (80 + 24 * outputs)))
    results, weights = np.empty((outputs, room), np.int64), np.empty(room)
    pointers = _pointers(columns)
    choices, starts = _pointers(partners) if partners else (ffi.NULL, ffi.NULL)
    held = (  # a struct does not keep alive what it points at
        ffi.new(_COLUMNS, pointers),
        left_width,
        len(columns) - left_width,
        len(left_weights),
        len(right_weights),
        doubles(np.ascontiguousarray(left_weights)),
        doubles(np.ascontiguousarray(right_weights)),
        choices,
        starts,
        budget.seconds_left() if pairs > _FEW_PAIRS else inf,
        room,
    )
    task = ffi.new(_JOIN_TASK, held)
    if status := lib.odds_join(path, code, len(code), task, new_integers(results), new_doubles(weights)):
        check(status, budget)
    if not (rows := task.rows):
        return None
    if room > _FEW_PAIRS:
        budget.charge_arrays(rows * (1 + outputs))
        return results[:, :rows].copy(), weights[:rows].copy(), task.largest
    return results[:, :rows], weights[:rows], task.largest


def _pointers(columns: Sequence[Integers]) -> list[Any]:
    return [*map(integers, map(np.ascontiguousarray, columns))]

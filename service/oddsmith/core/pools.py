"""The kernels for pools of dice."""

from array import array
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core.native import BEST_PATH, Floats, Integers, check, doubles, ffi, integers, lib, new_doubles

# What the walk can find out: see csrc/pools/pools.h.
GIVEN, COUNT, SUM = lib.ODDS_GIVEN, lib.ODDS_COUNT, lib.ODDS_SUM
HIGHEST, LOWEST, NTH = lib.ODDS_HIGHEST, lib.ODDS_LOWEST, lib.ODDS_NTH
MATCHES, DISTINCT, STRAIGHT = lib.ODDS_MATCHES, lib.ODDS_DISTINCT, lib.ODDS_STRAIGHT
VARYING_NTH, VARYING_COUNT = lib.ODDS_VARYING_NTH, lib.ODDS_VARYING_COUNT

_WALKED, _WORDS = ffi.typeof("odds_walked *"), ffi.typeof("int64_t[]")


class WalkQuestion(NamedTuple):
    """The arguments of odds_walk, which csrc/pools/pools.h describes, but for the probabilities."""

    kinds: list[int]
    columns: "array[int]"
    tables: list[int]
    views: list[int]
    features: list[int]
    code: list[int]
    results: int
    rows: list[int]
    has_labels: bool
    order: int
    is_ranked: bool


def walk(
    question: WalkQuestion,
    shares: list[float],
    weights: list[float],
    budget: Budget,
    seconds_per_traced_move: float = 0,
) -> tuple[Integers, Floats, int, Integers] | None:
    """A line of values for each result; the weights; the greatest size of any value; and the trace.

    The trace is empty unless it is paid for. None is returned if a result is unknown.
    """
    kinds, columns, tables, views, features, code, results, rows, has_labels, order, is_ranked = question
    faces = sum(kinds[::4])
    shape = (
        len(kinds) // 4,
        faces,
        len(shares) - faces,
        len(views),
        len(features) // 5,
        len(weights),
        len(code),
        results,
        has_labels,
        order,
        is_ranked,
        seconds_per_traced_move,
    )
    left, walked, values = budget.about_seconds_left(), ffi.new(_WALKED), ffi.from_buffer(_WORDS, columns)
    allowance = left, left, budget.limits.memory_bytes, BEST_PATH
    status = lib.odds_walk(
        shape, kinds, shares, values, tables, views, features, code, rows, weights, allowance, walked
    )
    if status:
        check(status, budget)
    size, lines = walked.rows, results + has_labels
    try:
        block = np.empty((lines + 1) * size + walked.trace_words, np.int64)
        ffi.memmove(block, walked.block, block.nbytes)
    finally:
        lib.odds_free_walked(walked)
    budget.charge(min(walked.seconds, 2e-3))  # any more than that reads the clock, which knows better
    if not size:
        return None
    end = lines * size
    cells = block[:end].reshape(lines, size)
    if walked.trace_words:
        cells = cells.copy()  # or it would keep the trace alive
    return cells, block[end : end + size].view(float), walked.largest, block[end + size :]


@dataclass(slots=True)
class RankedDie:
    """A die with its lowest face first. A kept face adds its score, from 0 to `top_score`."""

    weights: Floats
    scores: Integers | None  # without any, a face's score is its place on the die
    top_score: int
    from_top: bool = False  # the highest faces rank first
    is_deck: bool = False  # its weights are copies; not for `keep_first`

    def as_struct(self) -> list[tuple[Any, ...]]:
        """A list of one odds_ranked_die, which cffi passes as a pointer to it."""
        weights = doubles(np.ascontiguousarray(self.weights))
        scores = ffi.NULL if self.scores is None else integers(np.ascontiguousarray(self.scores))
        return [(len(weights), weights, scores, self.top_score, self.from_top, self.is_deck)]


def keep_window(
    die: RankedDie,
    dice: int,
    skip: int,
    keep: int,
    path: int = BEST_PATH,
    multipliers: list[int] | None = None,
) -> Floats:
    """The total score of `keep` dice after the first `skip`. Each may count any whole number of times.

    The totals start at 0, or lower if some multipliers are negative: at their sum times the top score.
    """
    totals = np.empty((sum(map(abs, multipliers)) if multipliers else keep) * die.top_score + 1)
    if status := lib.odds_keep_window(
        path, die.as_struct(), dice, skip, keep, multipliers or ffi.NULL, new_doubles(totals)
    ):
        check(status)
    return totals


def keep_first(die: RankedDie, dice: int, keep: int, path: int = BEST_PATH) -> Floats:
    """As `keep_window` with nothing skipped, by a method that is quicker when many dice are kept."""
    totals = np.empty(keep * die.top_score + 1)
    check(lib.odds_keep_first(path, die.as_struct(), dice, keep, new_doubles(totals)))
    return totals

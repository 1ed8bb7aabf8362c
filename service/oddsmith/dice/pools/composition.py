"""A pool before it is rolled: how many dice it holds of each kind. Explosions make that random."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddsmith.dice.pools.single_dice import Die
from oddsmith.notation.tree import Keep
from oddsmith.pmf.arithmetic import Arithmetic, Weights


@dataclass(slots=True)
class Composition:
    """Row i has the probability `weights[i]`, and holds `counts[i][j]` dice like `kinds[j]`, all independent.

    With `bindings`, there is a composition for each binding, and row i belongs to that of `bindings[i]`.
    """

    kinds: list[Die]
    counts: list[list[int]]
    weights: Weights
    bindings: list[int] | None = None


def window(keeps: Sequence[Keep], size: int) -> tuple[int, int]:
    """For a pool of this size: how many dice are passed over from the top, and how many are then kept."""
    skipped, kept = 0, size
    for keep in keeps:
        amount = keep.amount if keep.amount < kept else kept
        staying = kept - amount if keep.drop else amount
        if keep.highest == keep.drop:
            skipped += kept - staying
        kept = staying
    return skipped, kept


def join_compositions(one: Composition, other: Composition, arithmetic: Arithmetic) -> Composition:
    """Two independent pools as one. Only the first may have bindings."""
    rows, kinds = len(one.counts) * len(other.counts), one.kinds + other.kinds
    arithmetic.pay(rows, one.weights, other.weights, width=4 + len(kinds))
    return Composition(
        kinds,
        [row + more for row in one.counts for more in other.counts],
        one.weights
        if other.weights is arithmetic.certainty
        else np.outer(one.weights, other.weights).ravel(),
        one.bindings and [binding for binding in one.bindings for _ in other.counts],
    )

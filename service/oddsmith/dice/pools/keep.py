"""The total of the kept dice by the keep kernels, for pools whose kinds of dice share no faces.

Like dice are one such kind. Exploded dice are usually two, since every hit outranks every miss. Each kind
then has a window of its own, and the kinds' totals are independent.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress, pairwise
from typing import cast

import numpy as np

from oddsmith.core import pools as kernels
from oddsmith.core.native import Integers
from oddsmith.dice.pools.composition import Composition, window
from oddsmith.dice.pools.features import Worths
from oddsmith.dice.pools.single_dice import SingleDice
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import Keep, Rational
from oddsmith.operators import simplest
from oddsmith.pmf.arithmetic import Arithmetic, Weights
from oddsmith.pmf.convolution import (
    Grid,
    add_pmfs,
    cannot_underflow,
    fills_grid,
    grid_of,
    list_sums_of_copies,
    on_grid,
    whole_grid,
)
from oddsmith.pmf.pmf import Pmf, certain, mixture
from oddsmith.pmf.rational_array import RationalArray

_MANY_KEPT = 40  # dice; with fewer, Horner's rule is never the quicker kernel
_MOST_SECONDS_TO_WEIGH = 1  # the kernel cannot be stopped, and the walk can
_MOST_ROWS = 3_000  # of a composition; beyond this, one walk is quicker than a kernel call for each


def total_by_kernels(
    composition: Composition, keeps: Sequence[Keep], worths: Worths | None, single: SingleDice
) -> Pmf | None:
    """The total of the kept faces or worths. None where the kernels do not apply, or the walk is quicker."""
    arithmetic, kinds, rows = single.arithmetic, composition.kinds, composition.counts
    if len(kinds) == len(rows) == 1 and not worths:
        method, dice = _of_cards if kinds[0].is_deck else keep_like_dice, rows[0][0]
        if (total := method(kinds[0].shows, dice, *window(keeps, dice), arithmetic)) is not None:
            return total
    if len(rows) > _MOST_ROWS or not kinds or any(die.is_deck for die in kinds):
        return None
    spans = sorted([(die.shows.ends, kind) for kind, die in enumerate(kinds)])
    for ((_, highest), _), ((lowest, _), _) in pairwise(spans):
        if lowest <= highest:
            return None
    order = [kind for _, kind in reversed(spans)]
    windows = [window(keeps, sum(row)) for row in rows]
    is_small = max(map(sum, windows)) <= 4 and sum(len(die.shows) for die in kinds) <= 24
    if is_small:
        return None
    most_kept, grids = max(1, *(keep for _, keep in windows)), []
    for die in kinds:
        values = worths(die, single) if worths else ()
        if any(isinstance(value, Pmf | InvalidExpression) for value in values):
            return None
        scores = RationalArray.of(cast("list[Rational]", values)) if worths else die.shows.outcomes
        if not (grid := grid_of(scores, arithmetic)) or not fills_grid(grid, most_kept):
            return None
        grids.append(grid)

    def totals() -> Iterator[Pmf]:
        for row, (skip, keep) in zip(rows, windows, strict=True):
            parts = []
            for kind in order:
                dice = row[kind]
                skipped = min(skip, dice)
                if kept := min(keep, dice - skipped):
                    parts.append(
                        window_total(kinds[kind].shows, grids[kind], dice, skipped, kept, arithmetic)
                    )
                skip, keep = skip - skipped, keep - kept
            yield reduce(lambda a, b: add_pmfs(a, b, arithmetic), parts) if parts else certain(0, arithmetic)

    if len(rows) == 1:
        return next(totals())
    return mixture(
        (total.times(weight) for total, weight in zip(totals(), composition.weights, strict=True)), arithmetic
    )


def keep_like_dice(shows: Pmf, dice: int, skip: int, keep: int, arithmetic: Arithmetic) -> Pmf | None:
    """The total of `keep` like dice, after the highest `skip`. None if their faces lie far apart."""
    if not keep:
        return certain(0, arithmetic)
    if keep == 1 or shows.first is not None:  # a face's place on the die can be its score
        size = len(shows.weights)
        arithmetic.budget.limits.require("outcomes", keep * (size - 1) + 1)
        weights = _window_weights(shows.weights, None, size - 1, dice, skip, keep, arithmetic)
        return Pmf(shows.outcomes if shows.first is None else shows.first * keep, weights)
    grid = whole_grid(shows)
    return window_total(shows, grid, dice, skip, keep, arithmetic) if grid else None


def weigh_ranks(shows: Pmf, multipliers: list[int], arithmetic: Arithmetic) -> Pmf | None:
    """The sum of some sorted dice, from the highest down, each times its own multiplier.

    None unless the faces run on, the work is short, and the weights will show which sums can occur.
    """
    dice, top = len(multipliers), len(shows.weights) - 1
    ranks = [*compress(range(dice), multipliers)]
    if arithmetic.is_exact or shows.first is None or not ranks or not cannot_underflow(shows, dice):
        return None
    skip, below, kept = ranks[0], dice - 1 - ranks[-1], multipliers[ranks[0] : ranks[-1] + 1]
    keep, times = len(kept), sum(map(abs, kept))
    die = kernels.RankedDie(shows.weights, None, top, skip <= below)
    if below < skip:
        skip, kept = below, kept[::-1]
    if (seconds := _window_seconds(top + 1, top, skip + keep, keep, times)) > _MOST_SECONDS_TO_WEIGH:
        return None
    arithmetic.budget.charge(seconds, 8 * keep * times * top + 40 * dice)
    weights, net = kernels.keep_window(die, dice, skip, keep, multipliers=kept), sum(kept)
    lowest = shows.first * net - top * (times - net) // 2
    return on_grid(lowest, 1, weights.nonzero()[0], weights, arithmetic)


def _of_cards(deck: Pmf, drawn: int, skip: int, keep: int, arithmetic: Arithmetic) -> Pmf | None:
    """The total of the kept cards, for a deck of consecutive faces, whose totals have no gaps."""
    faces, below = len(deck.weights), drawn - skip - keep
    end, memory = keep + min(skip, below), 4 * keep**2 * faces
    if (
        deck.first is None
        or arithmetic.is_exact
        or not keep
        or memory > 2**27
        or end > (100, 5_000)[faces > 3]
    ):
        return None
    ends = deck.weights.cumsum()

    def score(passed: float) -> int:
        """Of the kept cards, in the hand that follows so many of the deck's lowest."""
        return int(np.minimum(np.maximum(passed + below + keep - ends, 0), keep).sum())

    least, greatest = score(0), score(ends[-1] - drawn)
    arithmetic.budget.limits.require("outcomes", greatest - least + 1)
    copies = min(ends[-1] / faces, drawn) + 1
    terms, moves = min(copies, 400 + 40 * copies**0.5), min(copies, end / 3 + 1)
    arithmetic.budget.charge(
        2e-5 + faces * end * (4e-8 * terms + 1e-9 * end + 6e-11 * moves * keep * faces), memory + 24 * end
    )
    ranked = kernels.RankedDie(deck.weights, None, faces - 1, from_top=skip <= below, is_deck=True)
    weights = kernels.keep_window(ranked, drawn, end - keep, keep)
    return Pmf(deck.first * keep + least, weights[least : greatest + 1])


def window_total(shows: Pmf, worths: Grid, dice: int, skip: int, keep: int, arithmetic: Arithmetic) -> Pmf:
    """The total of `keep` like dice, after the highest `skip`. `worths` has what each face is worth."""
    if worths.size == 1:
        return certain(simplest(worths.origin * keep), arithmetic)
    arithmetic.pay(worths.size // 4)
    (places,) = np.bincount(worths.places).nonzero()
    arithmetic.budget.limits.require("outcomes", keep * (len(places) - 1) + 1)
    weights = _window_weights(shows.weights, worths.places, worths.size - 1, dice, skip, keep, arithmetic)
    # Any faces can be the kept ones, since the dropped dice can tie with them.
    possible = list_sums_of_copies(places, keep, weights, cannot_underflow(shows, dice), arithmetic)
    return on_grid(simplest(worths.origin * keep), worths.step, possible, weights, arithmetic)


def _window_weights(
    weights: Weights,
    scores: Integers | None,
    top: int,
    dice: int,
    skip: int,
    keep: int,
    arithmetic: Arithmetic,
) -> Weights:
    """The weight of each total score. The faces come lowest first, and `skip` counts from the highest."""
    # The work grows with the dice that are passed over, so start from the nearer end.
    below = dice - skip - keep
    die = kernels.RankedDie(weights, scores, top, skip <= below)
    if below < skip:
        skip = below
    if arithmetic.is_exact:
        from oddsmith.dice.pools.exact_keep import window_weights  # FLINT is slow to import

        return window_weights(die, dice, skip, keep, arithmetic)
    faces, end = len(weights), skip + keep
    by_window = _window_seconds(faces, top, end, keep, keep / 3 + 1)
    if keep > _MANY_KEPT and skip == 0:
        by_horner = faces * keep * (4e-7 + 5e-10 * keep * top * (1 + top / 150))
        if by_horner < by_window:
            arithmetic.budget.charge(by_horner, 48 * keep * top)
            return kernels.keep_first(die, dice, keep)
    arithmetic.budget.charge(by_window, 4 * keep * keep * top + 24 * end)
    return kernels.keep_window(die, dice, skip, keep)


def _window_seconds(faces: int, top: int, end: int, keep: int, times: float) -> float:
    """About how long `keep_window` takes, if a typical total that it moves spans `times` scores."""
    return faces * (2e-7 + end * (5e-8 + 4e-9 * end) + 2.5e-11 * top * (keep - 1) * keep * times)

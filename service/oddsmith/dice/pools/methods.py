"""The total, or other features, of a pool whose dice are known. Picks the quickest method that applies.

A total without keeps is a convolution. One with keeps goes to the keep kernels where they apply. `matches`
and `distinct` of many fair dice have methods of their own. Everything else takes the walk.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from oddsmith.core.native import Integers
from oddsmith.dice.pools import birthday
from oddsmith.dice.pools.cards import check_enough
from oddsmith.dice.pools.composition import Composition, join_compositions, window
from oddsmith.dice.pools.features import Reading, Worths
from oddsmith.dice.pools.keep import keep_like_dice, total_by_kernels
from oddsmith.dice.pools.single_dice import Die, SingleDice, is_limited, modified_worths
from oddsmith.dice.pools.splitting import apply_modifier
from oddsmith.dice.pools.walk import BINDING, PreparedPool, walk
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import AnyPool, Clamp, Count, Keep, Merge, Modifier, Point, Rational
from oddsmith.pmf.convolution import add_copies, add_pmfs
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf, certain, merge_outcomes, mixture, to_pmf, weighted_mixture
from oddsmith.pmf.rational_array import RationalArray


class MergedPart(NamedTuple):
    """One of the pools in a merge."""

    contents: "Contents"
    modifiers: Sequence[Modifier]


# A pool before its modifiers, and how many there are of each item: dice, dice whose faces are the rows of a
# table of fields, cards from a deck, or (once) the dice of another pool.
Contents: TypeAlias = Sequence[tuple[Pmf | Joint | Die | MergedPart, int]]

_MOST_DICE = 10**15
_MOST_CONVOLVED = 4_000  # dice; beyond, the walk's exact binomials are the more accurate
_FEW_FOR_ANY_METHOD = 100  # dice times sides
_OF_FAIR_DICE = {"matches": birthday.matches, "distinct": birthday.distinct}


def total(contents: Contents, pool: AnyPool, single: SingleDice) -> Pmf:
    """The distribution of a pool's total, after the modifiers and the counting of its node."""
    modifiers, counting = pool.modifiers, pool.counting
    before, keeps, after = _around_last_keeps(modifiers) if modifiers else ((), (), ())
    if keeps and len(contents) == 1 and not (before or after or counting):  # like dice need no composition
        item, dice = contents[0]
        if isinstance(item, Pmf) and dice <= _MOST_DICE:
            found = keep_like_dice(item, dice, *window(keeps, dice), single.arithmetic)
            if found is not None:
                return found
    if keeps or before:
        composition = compose(contents, pool.position, single)
        if before:
            composition = _apply_modifiers(composition, before, single, keeps)
        return _total_of(composition, keeps, after, counting, single)
    arithmetic, result = single.arithmetic, None
    for item, count in contents:
        if isinstance(item, Pmf):
            one = single.contribution(Die(item, item), after, counting)
            is_open = counting is None and single.truncation.is_open_above(modifiers)
            part = add_copies(one, count, arithmetic, is_open)
        elif isinstance(item, MergedPart):
            part = total(item.contents, Merge(pool.position, (), (*item.modifiers, *after), counting), single)
        else:
            part = _total_of(compose([(item, count)], pool.position, single), (), after, counting, single)
        result = part if result is None else add_pmfs(result, part, arithmetic)
    return certain(0, arithmetic) if result is None else result


def features(contents: Contents, pool: AnyPool, readings: Sequence[Reading], single: SingleDice) -> Joint:
    """The joint distribution of several readings of one roll, as `walk` gives it."""
    (function, arguments, field, _, keeps, worths), *others = readings
    if not (others or keeps or worths) and all(field is None or type(item) is Pmf for item, _ in contents):
        if function == "total":
            return total(contents, pool, single).rows(0)
        if function == "count" and all(type(item) is Pmf and n <= _MOST_CONVOLVED for item, n in contents):
            counting = _count_between(arguments[0], arguments[-1])
            return total(contents, Merge(pool.position, (), pool.modifiers, counting), single).rows(0)
    prepared = prepare(compose(contents, pool.position, single), pool, single)
    if not others and (found := _find_without_walk(prepared, readings[0], single)):
        return found.rows(0)
    return walk([prepared], readings, single)


def features_given(
    shown: Sequence[tuple[Rational, RationalArray]],
    size: int,
    contents: Contents,
    pool: AnyPool,
    readings: Sequence[Reading],
    single: SingleDice,
) -> tuple[Integers, Joint]:
    """As `features`, for each of `size` bindings, with some dice that are rolled already.

    `shown` has some faces, and how many of those dice show each in each binding. Returns the binding of each
    row, ascending, and the rows.
    """
    arithmetic = single.arithmetic
    by_value: dict[Rational, Any] = {}
    for face, counts in shown:
        by_value[face] = counts.numerators + by_value.get(face, 0)
    kinds = [Die(die, die) for die in [certain(value, arithmetic) for value in by_value]]
    composition = _settle(kinds, [*by_value.values()], arithmetic.filled(1, size), [*range(size)], single)
    if contents:
        composition = join_compositions(composition, compose(contents, pool.position, single), arithmetic)
    rows = walk([prepare(composition, pool, single)], readings, single)
    return rows.columns.pop(BINDING).numerators, rows


def prepare(composition: Composition, pool: AnyPool, single: SingleDice) -> PreparedPool:
    """A pool as the walk takes it, from its composition before the modifiers of its node."""
    keeps: list[Keep] = []
    if pool.modifiers:
        before, keeps, after = _around_last_keeps(pool.modifiers)
        if after:
            before, keeps = [*before, *keeps, *after], []
        composition = _apply_modifiers(composition, before, single, keeps)
    return PreparedPool(composition, tuple(keeps), pool.counting, pool.position)


def _total_of(
    composition: Composition,
    keeps: Sequence[Keep],
    after: Sequence[Modifier],
    counting: Count | None,
    single: SingleDice,
) -> Pmf:
    """The total after some keeps, and then some modifiers that act on each die alone."""
    arithmetic = single.arithmetic
    if keeps or any(die.is_deck for die in composition.kinds):
        worths = modified_worths(after, counting) if after or counting else None
        if (found := total_by_kernels(composition, keeps, worths, single)) is not None:
            return found
        rows = walk([PreparedPool(composition, tuple(keeps))], [Reading("total", worths=worths)], single)
        return to_pmf(rows, arithmetic)
    arithmetic.budget.foresee(1e-5 * len(composition.counts))
    each_kind = [single.contribution(die, after, counting) for die in composition.kinds]

    def total_of(row: list[int]) -> Pmf:
        sums = (add_copies(one, count, arithmetic) for one, count in zip(each_kind, row, strict=True))
        return reduce(lambda one, other: add_pmfs(one, other, arithmetic), sums, certain(0, arithmetic))

    return mixture(map(Pmf.times, map(total_of, composition.counts), composition.weights), arithmetic)


def _count_between(low: Rational, high: Rational) -> Count:
    if low == high:
        return Count(Point("==", low), 0)
    return Count(Point(">=", low), 0, failure=Point(">", high) if low < high else Point(">=", low))


def _find_without_walk(pool: PreparedPool, reading: Reading, single: SingleDice) -> Pmf | None:
    """A reading that is the only one of its pool, if it has a quicker method."""
    composition, keeps, function = pool.composition, [*pool.keeps, *reading.keeps], reading.function
    kinds = composition.kinds
    if not kinds or any(die.is_deck for die in kinds):
        return None
    if keeps:
        is_total = function == "total" and not pool.counting
        return total_by_kernels(composition, keeps, reading.worths, single) if is_total else None
    if reading.worths:  # the dice are independent, so each kind can be a die that shows its worth
        dice = [_roll_worth(die, reading.worths, single) for die in kinds]
        if None in dice:
            return None
        keeps = [] if function == "total" else [Keep(1, highest=function == "max")]
        return _total_of(replace(composition, kinds=cast("list[Die]", dice)), keeps, [], None, single)
    if function not in _OF_FAIR_DICE or len(kinds) > 1 or len(composition.counts) > 1 or kinds[0].records:
        return None
    count, sides = composition.counts[0][0], len(kinds[0].shows)
    is_worthwhile = count * sides > _FEW_FOR_ANY_METHOD and sides > 1 and kinds[0].shows.is_even
    return _OF_FAIR_DICE[function](count, sides, single.arithmetic) if is_worthwhile else None


def _roll_worth(die: Die, worths: Worths, single: SingleDice) -> Die | None:
    """A die that shows what this one is worth. None if some face has a fault."""
    arithmetic, each_face = single.arithmetic, worths(die, single)
    if any(isinstance(worth, InvalidExpression) for worth in each_face):
        return None
    if any(isinstance(worth, Pmf) for worth in each_face):
        parts = [
            each if isinstance(each, Pmf) else certain(cast(Rational, each), arithmetic) for each in each_face
        ]
        shows = weighted_mixture(parts, die.shows.weights, arithmetic)
    else:
        shows = merge_outcomes(
            RationalArray.of(cast("list[Rational]", each_face)), die.shows.weights, arithmetic
        )
    return Die(shows, shows)


def _around_last_keeps(modifiers: Sequence[Modifier]) -> tuple[list[Modifier], list[Keep], list[Modifier]]:
    """What comes before the last run of keeps and drops; the run; and what then acts on each die alone."""
    before: list[Modifier] = []
    keeps: list[Keep] = []
    after: list[Modifier] = []
    for modifier in modifiers:
        if isinstance(modifier, Keep):
            if after:
                # A clamp leaves dice in the same order, so it can go before the keeps that it follows.
                if keeps and any(not isinstance(each, Clamp) for each in after):
                    before, keeps = [*before, *keeps], []
                before, after = [*before, *after], []
            keeps.append(modifier)
        elif is_limited(modifier):
            before, keeps, after = [*before, *keeps, *after, modifier], [], []
        else:
            after.append(modifier)
    return before, keeps, after


def compose(contents: Contents, position: int, single: SingleDice) -> Composition:
    """The kinds of dice that a pool holds before its own modifiers, and how many of each."""
    arithmetic = single.arithmetic
    kinds, counts = [], []
    for item, count in contents:
        if isinstance(item, Pmf):
            item = Die(item, item)
        elif isinstance(item, MergedPart):
            parts = [
                _apply_modifiers(compose(each.contents, position, single), each.modifiers, single)
                if isinstance(each, MergedPart)
                else compose([(each, number)], position, single)
                for each, number in contents
            ]
            return reduce(lambda one, other: join_compositions(one, other, arithmetic), parts)
        elif isinstance(item, Joint):
            faces = Pmf(0, item.weights)
            item = Die(faces, faces, False, {field: each.values() for field, each in item.columns.items()})
        else:
            check_enough(item, count, position)
        kinds.append(item)
        counts.append(count)
    if sum(counts) > _MOST_DICE:
        arithmetic.budget.refuse("cpu_seconds")
    return Composition(kinds, [counts], arithmetic.certainty)


def _apply_modifiers(
    composition: Composition, modifiers: Sequence[Modifier], single: SingleDice, coming: Sequence[Keep] = ()
) -> Composition:
    """A composition after some modifiers. `coming` are the keeps that follow them."""
    keeps: list[Keep] = []
    for at, modifier in enumerate(modifiers):
        if isinstance(modifier, Keep):
            keeps.append(modifier)
            continue
        following = next(iter(modifiers[at + 1 :] or coming), None)
        most_kept = following.amount if isinstance(following, Keep) and not following.drop else None
        composition, keeps = (
            apply_modifier(_apply_keeps(composition, keeps, single), modifier, single, most_kept),
            [],
        )
    return _apply_keeps(composition, keeps, single)


def _apply_keeps(composition: Composition, keeps: list[Keep], single: SingleDice) -> Composition:
    """Kept dice are no longer independent, so each sorted roll of them becomes a row of settled dice."""
    if not keeps or not composition.kinds:
        return composition
    rolls = walk([PreparedPool(composition, tuple(keeps))], [Reading("faces")], single)
    bindings = rolls.columns.pop(BINDING, None)
    shown = {(kind, face): each.numerators for (_, face, kind), each in rolls.columns.items()}
    present = sorted(key for key, counts in shown.items() if counts.any())
    dice = [Die(certain(face, single.arithmetic), composition.kinds[kind].fresh) for kind, face in present]
    binding_of_row = None if bindings is None else bindings.numerators.tolist()
    return _settle(dice, [shown[key] for key in present], rolls.weights, binding_of_row, single)


def _settle(
    dice: list[Die], counts: list[Integers], weights: Any, bindings: list[int] | None, single: SingleDice
) -> Composition:
    """The composition that has `counts[j][i]` of `dice[j]` in row i."""
    size = len(weights)
    single.arithmetic.budget.charge_arrays(size * (10 + 3 * len(dice)))
    return Composition(dice, np.array(counts, np.int64).reshape(-1, size).T.tolist(), weights, bindings)

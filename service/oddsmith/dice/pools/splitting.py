"""Modifiers that treat some of a pool's dice otherwise than the rest, and so split its kinds.

After `3d6!`, the pool holds some dice that show 6 and three that show 1 to 5. The number of the former is
random, but given that, all the dice are independent. So the result is a composition, with a row for each
number.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from oddsmith.core.native import Integers
from oddsmith.dice.pools.cards import cards_in, hypergeometric
from oddsmith.dice.pools.composition import Composition
from oddsmith.dice.pools.faces import normalised
from oddsmith.dice.pools.single_dice import (
    Die,
    ExplosionRun,
    SingleDice,
    changes_number,
    is_limited,
    starts_own_run,
)
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import Explode, Filter, Modifier, Reroll
from oddsmith.pmf.arithmetic import Arithmetic, total
from oddsmith.pmf.convolution import add_copies, add_pmfs
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf, certain, coin
from oddsmith.pmf.rational_array import RationalArray

_BINDING, _WAITING = "binding", "waiting"


def apply_modifier(
    composition: Composition, modifier: Modifier, single: SingleDice, most_kept: int | None = None
) -> Composition:
    """A composition after any modifier but a Keep.

    Give `most_kept` if a Keep comes next that keeps no more than so many dice, which spares rows.
    """
    if not changes_number(modifier) and not is_limited(modifier):
        kinds = [single.changed(die, modifier) for die in composition.kinds]
        return Composition(kinds, composition.counts, composition.weights, composition.bindings)
    splitter = _Splitter(composition, single)
    if isinstance(modifier, Filter):
        splitter.filter(modifier)
    elif isinstance(modifier, Reroll):
        splitter.reroll_some(modifier)
    else:
        assert isinstance(modifier, Explode)
        if modifier.limit is None:
            splitter.explode(modifier, most_kept)
        else:
            splitter.explode_some(modifier)
    return splitter.to_composition()


def _sums_of_copies(one: Pmf, arithmetic: Arithmetic, trim: bool = False) -> Callable[[int], Pmf]:
    """A function from a number of copies to their sum. Each builds on the last, so they must ascend."""
    so_far, reached = certain(0, arithmetic), 0

    def of(copies: int) -> Pmf:
        nonlocal so_far, reached
        more = add_copies(one, copies - reached, arithmetic, trim)
        so_far, reached = add_pmfs(so_far, more, arithmetic) if reached else more, copies
        return so_far

    return of


def _split_rows(
    rows: Joint, amounts: Integers, outcome: Callable[[int], Pmf], arithmetic: Arithmetic
) -> tuple[Joint, RationalArray]:
    """Splits each row by the outcomes that go with its amount. Returns the new rows, and their outcomes."""
    if len(rows) == 1:
        only = outcome(int(amounts[0]))
        arithmetic.pay(len(only), rows.weights, only.weights, width=len(rows.columns))
        wider = rows.take(np.zeros(len(only), np.int64))
        return Joint(wider.columns, wider.weights * only.weights), only.outcomes
    distinct, choice = np.unique(amounts, return_inverse=True)
    arithmetic.budget.foresee(1e-5 * len(distinct))
    options, held = [], 0
    for amount in distinct.tolist():
        options.append(outcome(amount))
        held += len(options[-1])
        arithmetic.budget.charge(0, memory=32 * held)
    lengths = np.array([len(option) for option in options])
    sizes, weights = lengths[choice], np.concatenate([option.weights for option in options])
    arithmetic.pay(int(sizes.sum()), rows.weights, weights, width=len(rows.columns) + 2)
    origins = np.repeat(np.arange(len(sizes)), sizes)
    picks = np.arange(len(origins)) + (np.cumsum(lengths)[choice] - np.cumsum(sizes))[origins]
    wider, outcomes = rows.take(origins), RationalArray.concatenate([option.outcomes for option in options])
    return Joint(wider.columns, wider.weights * weights[picks]), outcomes.take(picks)


class _Splitter:
    """Takes the old kinds apart one by one.

    It works on a table of numbers of dice. The column j counts those of the old kind j that are still to be
    dealt with, and the column (j,) counts those of the new kind j.
    """

    def __init__(self, old: Composition, single: SingleDice) -> None:
        self.single = single
        self.arithmetic = single.arithmetic
        self.old_kinds = old.kinds
        self.kinds: list[Die] = []
        self.arithmetic.budget.tick(5 + len(old.counts) * (1 + len(old.kinds)) / 20)
        self.rows = Joint({}, old.weights)
        if old.bindings is not None:
            self._set(_BINDING, np.array(old.bindings))
        for kind, counts in enumerate(np.array(old.counts, np.int64).T):
            self._set(kind, counts)

    def to_composition(self) -> Composition:
        rows, size = self.rows, len(self.rows)
        self.arithmetic.budget.charge_arrays(size * (10 + 3 * len(self.kinds)))
        counts = np.array([self._get((kind,)) for kind in range(len(self.kinds))], np.int64).reshape(-1, size)
        bindings = self._get(_BINDING).tolist() if _BINDING in rows.columns else None
        return Composition(self.kinds, counts.T.tolist(), rows.weights, bindings)

    def filter(self, modifier: Filter) -> None:
        for kind, die in enumerate(self.old_kinds):
            self._set_apart(kind, die, modifier)
            self._finish(kind)

    def explode(self, modifier: Explode, most_kept: int | None) -> None:
        """Adds the dice that explode and those that end their runs, as kinds of their own."""
        for kind, die in enumerate(self.old_kinds):
            run = self.single.run(die.fresh, modifier) if starts_own_run(die, modifier) else None
            if run is None or not run.is_endless:
                if exploding := self._set_apart(kind, die, modifier):
                    self._add(exploding, die, self._get(kind))
                run = (run or self.single.run(die.fresh, modifier)) if exploding else None
            for shows, counts in self._extra_dice(kind, run, most_kept) if run else ():
                self._add(shows, die, counts)
            self._finish(kind)

    def reroll_some(self, modifier: Reroll) -> None:
        """Like dice are exchangeable, so it does not matter which of those that meet the test come first."""
        assert modifier.limit is not None and modifier.once
        for kind, die in enumerate(self.old_kinds):
            if meeting := self._set_apart(kind, die, modifier):
                again = np.minimum(self._get(kind), min(modifier.limit, 2**62))
                self._add(meeting, die, self._get(kind) - again)
                self._add(die.fresh, die, again)
            self._finish(kind)

    def explode_some(self, modifier: Explode) -> None:
        """Every die adds the same kind, so all that matters is how many are waiting to explode."""
        limit, depth, origin = modifier.limit, self.single.truncation.depth, None
        assert limit is not None
        self._set(_WAITING, np.zeros(len(self.rows), np.int64))
        for kind, die in enumerate(self.old_kinds):
            if exploding := self._set_apart(kind, die, modifier):
                if origin and not _are_equal(origin.fresh, die.fresh):
                    raise InvalidExpression(
                        "A limit on explosions needs dice that are all alike.", position=modifier.position
                    )
                origin = die
                self._add(exploding, die, self._get(kind))
                self._set(_WAITING, np.minimum(self._get(_WAITING) + self._get(kind), min(limit, 2**62)))
            self._finish(kind)
        if origin:
            hit, miss = self.single.affected(Die(origin.fresh, origin.fresh), modifier)
            if modifier.style == "once" or depth == 1 or hit is None:
                self._add(origin.fresh, origin, self._get(_WAITING))
            elif depth is not None and depth < limit:
                raise InvalidExpression(
                    f"This explosion has a limit of its own, so depth must be at least {limit}.",
                    position=modifier.position,
                )
            else:
                self._explode_waiting(origin, hit, miss, limit)
        self._finish(_WAITING)

    def _explode_waiting(self, origin: Die, hit: Pmf, miss: Pmf | None, limit: int) -> None:
        """Dice are added until each that waited has had its miss, or there are `limit` of them."""
        arithmetic = self.arithmetic
        arithmetic.budget.limits.require("outcomes", limit)
        if miss is None:
            self._add(origin.fresh, origin, (self._get(_WAITING) > 0) * limit)
            return
        p, q = total(hit.weights), total(miss.weights)
        misses_in_all = add_copies(coin(q, p, arithmetic), limit, arithmetic).weights
        one_run = self.single.run_total(
            ExplosionRun(hit, miss, p, q, limit, miss, True),
            certain(1, arithmetic),
            *[certain(0, arithmetic)] * 2,
        )
        hits_in_runs = _sums_of_copies(one_run, arithmetic)

        def outcome(waiting: int) -> Pmf:
            """The number of hits if all runs end; otherwise -1 less the number of misses."""
            if waiting == 0:
                return certain(0, arithmetic)
            ended = hits_in_runs(waiting).weights[: limit - waiting + 1]
            return Pmf(-waiting, np.append(misses_in_all[waiting - 1 :: -1], ended))

        drawn = self._draw(_WAITING, outcome)
        misses = np.where(drawn < 0, -1 - drawn, self._get(_WAITING))
        self._add(normalised(hit, p), origin, np.where(drawn < 0, limit - misses, drawn))
        self._add(normalised(miss, q), origin, misses)

    def _set_apart(self, kind: int, die: Die, modifier: Filter | Explode | Reroll) -> Pmf | None:
        """Moves the dice that a modifier passes by to a new kind. Returns what those that remain show."""
        chosen, others = self.single.affected(die, modifier)
        if chosen is None:
            self._add(die.shows, die, self._get(kind))
        if chosen is None or others is None:
            return chosen
        arithmetic = self.arithmetic
        if die.is_deck:
            good, bad = cards_in(chosen), cards_in(others)
            hits = self._draw(kind, lambda drawn: hypergeometric(drawn, good, bad, arithmetic))
        else:
            p, q = total(chosen.weights), total(others.weights)
            hits = self._draw(kind, _sums_of_copies(coin(p, q, arithmetic), arithmetic))
            chosen, others = normalised(chosen, p), normalised(others, q)
        self._add(others, die, self._get(kind) - hits)
        self._set(kind, hits)
        return chosen

    def _extra_dice(
        self, kind: int, run: ExplosionRun, most_kept: int | None
    ) -> Iterator[tuple[Pmf, Integers]]:
        """What the dice that a kind's explosions add can show, and how many such dice each row has."""
        if run.hit is None:
            yield run.last, self._get(kind)
            return
        arithmetic = self.arithmetic
        hit, miss = certain(1, arithmetic), run.miss and certain(0, arithmetic)
        if run.is_endless and miss:
            sums = _sums_of_copies(self.single.run_total(run, hit, miss, miss), arithmetic, trim=True)
            # If the hits all show one face, no more of them matter than the Keep that follows can take.
            enough = most_kept if len(run.hit) == 1 else None
            yield run.hit, self._draw(kind, lambda runs: self._cap_hits(sums(runs), run.most_hits, enough))
            yield run.last, self._get(kind)
            return
        # One number carries both the hits and, in multiples of `stride`, the runs that reach the depth.
        stride = int(self._get(kind).max()) * run.most_hits + 1
        one_run = self.single.run_total(run, hit, miss, certain(stride, arithmetic))
        stopped, hits = np.divmod(self._draw(kind, _sums_of_copies(one_run, arithmetic)), stride)
        yield run.hit, hits
        if run.miss is not None:
            yield run.miss, self._get(kind) - stopped
        yield run.last, stopped

    def _cap_hits(self, hits: Pmf, least: int, enough: int | None) -> Pmf:
        """Makes one outcome of the large numbers of hits.

        Those are the numbers from `enough` up, or else those that together are as unlikely as one run
        being cut.
        """
        tails = self.arithmetic.running_sum(hits.weights, from_top=True)
        if enough is not None and enough <= least:
            size = enough + 1
        else:
            size = max(least, int((tails.astype(float) > 10.0**-self.single.truncation.digits).sum())) + 1
        return hits if size >= len(hits) else Pmf(0, np.append(hits.weights[: size - 1], tails[size - 1]))

    def _draw(self, key: object, outcome: Callable[[int], Pmf]) -> Integers:
        """Splits each row by a random number that depends on one column, and returns that number."""
        self.rows, values = _split_rows(self.rows, self._get(key), outcome, self.arithmetic)
        return values.numerators

    def _add(self, shows: Pmf, origin: Die, counts: Integers) -> None:
        """Puts so many dice, in each row, into the new kind that shows these faces."""
        self.arithmetic.budget.tick(2 + len(self.kinds) + len(counts) / 400)
        for kind, known in enumerate(self.kinds):
            if known.fresh is origin.fresh and not origin.is_deck and _are_equal(known.shows, shows):
                self._set((kind,), self._get((kind,)) + counts)
                return
        self._set((len(self.kinds),), counts)
        self.kinds.append(replace(origin, shows=shows))

    def _finish(self, key: object) -> None:
        """Forgets a column, and merges the rows."""
        del self.rows.columns[key]
        self.rows = self.rows.merge_equal_rows(self.arithmetic)

    def _get(self, key: object) -> Integers:
        return self.rows.columns[key].numerators

    def _set(self, key: object, counts: Integers) -> None:
        self.rows.columns[key] = RationalArray(counts)


def _are_equal(a: Pmf, b: Pmf) -> bool:
    return a is b or (
        len(a) == len(b)
        and a.at(0) == b.at(0)
        and np.array_equal(a.weights, b.weights)
        and a.outcomes.values() == b.outcomes.values()
    )

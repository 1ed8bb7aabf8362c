"""What modifiers do to one die on its own: re-rolls, clamps, explosions, filters and counting.

Each of them is linear in the die's weights, so part of a die goes through them as it is, with no rescaling.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, log1p, log10
from typing import Any

import numpy as np

from oddsmith.dice.pools.faces import clamped, faces_of, normalised, split
from oddsmith.dice.truncation import Followed, Truncation
from oddsmith.errors import InvalidExpression
from oddsmith.intervals import Interval
from oddsmith.notation.tree import Clamp, Count, Explode, Filter, Modifier, Point, Rational, Reroll
from oddsmith.pmf.arithmetic import Arithmetic, Weights, total
from oddsmith.pmf.convolution import add_constant, add_copies, add_pmfs, compound
from oddsmith.pmf.pmf import Pmf, certain, coin, mixture, weighted_mixture
from oddsmith.pmf.rational_array import RationalArray, whole_numbers

_LONG_RUN = 1_000  # hits; a shorter run costs too little to be worth refusing early


@dataclass(slots=True)
class Die:
    """A kind of die, or a deck, whose weights are its copies, held as doubles in either arithmetic."""

    shows: Pmf  # as the modifiers so far have left it
    fresh: Pmf  # when it is rolled again, or adds a die
    is_deck: bool = False
    records: Mapping[str, Sequence[Rational]] | None = (
        None  # each field on each face, if the faces are 0, 1...
    )

    def values(self, field: str | None = None) -> Sequence[Rational]:
        return faces_of(self.shows) if field is None or self.records is None else self.records[field]


@dataclass(slots=True)
class ExplosionRun:
    """The dice that one explosion adds: up to `most_hits` that explode in turn, then one that does not.

    A die that explodes is a hit, and one that does not is a miss. `hit` and `miss` are what each can show.
    After `most_hits`, the last die is a `miss` if the run is endless, and any face if its depth is given.
    """

    hit: Pmf | None
    miss: Pmf | None
    hit_probability: Any
    miss_probability: Any
    most_hits: int
    last: Pmf
    is_endless: bool


class SingleDice:
    """Applies modifiers to one die at a time, with explosions cut where a truncation says."""

    __slots__ = ("arithmetic", "latest_walk", "truncation")

    def __init__(self, arithmetic: Arithmetic, truncation: Truncation) -> None:
        self.arithmetic = arithmetic
        self.truncation = truncation
        self.latest_walk: tuple[Any, Any] = None, None  # its arguments and its results, for walk.py

    def contribution(self, die: Die, modifiers: Sequence[Modifier], counting: Count | None) -> Pmf:
        """What a die, with all that it adds, gives to its pool's total. No modifier may look at others."""
        for index, modifier in enumerate(modifiers):
            if not changes_number(modifier):
                die = self.changed(die, modifier)
            elif isinstance(modifier, (Filter, Explode)):
                return self._explode_or_filter(die, modifier, modifiers[index + 1 :], counting)
        return die.shows if counting is None else self._count_successes(die, counting)

    def changed(self, die: Die, modifier: Modifier) -> Die:
        """The die after a modifier that leaves the number of dice alone: a clamp, a re-roll or `!!`."""
        if isinstance(modifier, Clamp):
            self._pay(die.shows)
            shows = clamped(die.shows, modifier)
        elif isinstance(modifier, Reroll):
            shows = self._reroll(die, modifier)
        else:
            assert isinstance(modifier, Explode)
            shows = self._explode_or_filter(die, modifier, (), None)
        return Die(shows, die.fresh, die.is_deck)

    def worths(self, die: Die, modifiers: Sequence[Modifier], counting: Count | None) -> Sequence[Rational]:
        """What each face gives to the total, after clamps and filters only."""
        faces = die.values()
        if not modifiers and counting is None:
            return faces
        self.arithmetic.budget.charge_objects(len(faces) * (1 + len(modifiers) / 3))
        stays = [True] * len(faces)
        for modifier in modifiers:
            if isinstance(modifier, Clamp):
                function = max if modifier.function == "max" else min
                faces = [function(face, modifier.bound) for face in faces]
            else:
                assert isinstance(modifier, Filter)
                met = map(any, zip(*(map(point.holds, faces) for point in modifier.points), strict=True))
                stays = [each and is_met != modifier.drop for each, is_met in zip(stays, met, strict=True)]
        if counting:
            success, failure = _success(die, counting), counting.failure
            faces = [success.holds(face) - (failure is not None and failure.holds(face)) for face in faces]
        return [face if each else 0 for face, each in zip(faces, stays, strict=True)]

    def affected(self, die: Die, modifier: Filter | Explode | Reroll) -> tuple[Pmf | None, Pmf | None]:
        """The faces that a filter drops, or that explode or are re-rolled; and the others."""
        self._pay(die.shows, len(modifier.points))
        if isinstance(modifier, Explode) and self.truncation.depth == 0:
            return None, die.shows
        met, missed = split(die.shows, modifier.points or [Point("==", die.fresh.at(-1))])
        return (missed, met) if isinstance(modifier, Filter) and not modifier.drop else (met, missed)

    def run(self, fresh: Pmf, explode: Explode) -> ExplosionRun:
        """Describes the run of dice that an explosion adds, and records in the truncation where it is cut."""
        hit, miss = self.affected(Die(fresh, fresh), explode)
        if explode.style == "penetrate":
            hit, miss = (part and add_constant(part, -1, self.arithmetic) for part in (hit, miss))
            fresh = add_constant(fresh, -1, self.arithmetic)
        depth = 1 if explode.style == "once" else self.truncation.depth
        if depth == 1 or hit is None:
            return ExplosionRun(  # one more die, which stands
                hit=None,
                miss=None,
                hit_probability=0,
                miss_probability=1,
                most_hits=0,
                last=fresh,
                is_endless=False,
            )
        hit_probability, miss_probability = total(hit.weights), 0
        hit = (
            certain(hit.at(0), self.arithmetic) if len(hit.weights) == 1 else normalised(hit, hit_probability)
        )
        if miss is not None:
            miss = normalised(miss, miss_probability := total(miss.weights))
        if depth is not None:
            self.arithmetic.budget.limits.require("outcomes", depth, "depth")
            return ExplosionRun(hit, miss, hit_probability, miss_probability, depth - 1, fresh, False)
        if miss is None:
            raise InvalidExpression(
                "Every face of this die explodes, so it never stops.", position=explode.position
            )
        digits_per_hit = -log10(float(hit_probability) or 1e-320)
        most_hits = ceil(self.truncation.digits / max(digits_per_hit, 1e-20))
        self.arithmetic.budget.limits.require("outcomes", most_hits)
        followed = Followed(most_hits, Interval(*hit.ends), Interval(*miss.ends))
        if followed not in (seen := self.truncation.followed.setdefault(explode, [])):
            seen.append(followed)
        return ExplosionRun(hit, miss, hit_probability, miss_probability, most_hits, miss, True)

    def run_total(self, run: ExplosionRun, hit: Pmf | None, miss: Pmf | None, last: Pmf) -> Pmf:
        """A run's total, given what each kind of its dice contributes."""
        if hit is None:
            return last
        arithmetic = self.arithmetic
        if run.most_hits > _LONG_RUN and last.first is not None:
            low, high = hit.ends  # each further hit moves the last die on, to at least `stride` new outcomes
            stride = min(len(last.weights), int(max(high, -low)))
            arithmetic.budget.limits.require("outcomes", run.most_hits * stride)
        at_least = self._list_tails(run)
        exactly = at_least * run.miss_probability
        if miss is last:
            exactly[-1] = at_least[-1]
            return _add_hits_and_a_miss(hit, exactly, last, arithmetic)
        parts = [add_pmfs(add_copies(hit, run.most_hits, arithmetic), last, arithmetic).times(at_least[-1])]
        if miss is not None:
            parts.append(_add_hits_and_a_miss(hit, exactly[:-1], miss, arithmetic))
        return mixture(parts, arithmetic)

    def _list_tails(self, run: ExplosionRun) -> Weights:
        """The probability of at least 0, 1, ... `most_hits` hits."""
        size, each = run.most_hits + 1, run.hit_probability
        powers: Weights
        if self.arithmetic.is_exact:
            powers = self.arithmetic.certainty.copy()
            # Doubling lets fractions that are too long be refused before they are made.
            while len(powers) < size:
                more = powers[: size - len(powers)]
                self.arithmetic.pay(len(more), powers[-1:], more[-1:])
                powers = np.append(powers, more * (powers[-1] * each))
            return powers
        self.arithmetic.budget.charge_arrays(4 * size)
        if each > 0.9:  # a power would multiply its rounding by the many hits that such a run can have
            powers = np.exp(np.arange(size) * log1p(-run.miss_probability))
        else:
            powers = np.power(each, whole_numbers(0, size))
        return powers  # type: ignore[no-any-return]

    def _explode_or_filter(
        self, die: Die, modifier: Filter | Explode, rest: Sequence[Modifier], counting: Count | None
    ) -> Pmf:
        """What a die gives to the total, where a modifier may add dice or drop this one. `rest` follow it."""

        def total_of(shows: Pmf) -> Pmf:
            return self.contribution(Die(shows, die.fresh), rest, counting) if rest or counting else shows

        arithmetic = self.arithmetic
        run = None
        if isinstance(modifier, Explode) and starts_own_run(die, modifier):
            run = self.run(die.fresh, modifier)
            if run.is_endless and run.hit is not None:
                miss = total_of(run.last)
                # The die itself is like those that it adds, so it joins their run. The truncation's record
                # counts only the added dice.
                run.most_hits += 1
                return self.run_total(run, total_of(run.hit), miss, miss)
        chosen, others = self.affected(die, modifier)
        if chosen is None:
            return total_of(die.shows)
        if isinstance(modifier, Filter):
            changed = Pmf(0, np.add.reduce(chosen.weights, keepdims=True))
        else:
            run = run or self.run(die.fresh, modifier)
            hits, misses = (part and total_of(part) for part in (run.hit, run.miss))
            last = misses if misses and run.is_endless else total_of(run.last)
            changed = add_pmfs(total_of(chosen), self.run_total(run, hits, misses, last), arithmetic)
        return mixture([total_of(others), changed], arithmetic) if others else changed

    def _reroll(self, die: Die, reroll: Reroll) -> Pmf:
        """What a die shows after a re-roll."""
        again, standing = self.affected(die, reroll)
        if again is None:
            return die.shows
        replacement = die.fresh
        if not reroll.once:
            is_fresh = die.shows is die.fresh
            accepted = standing if is_fresh else split(die.fresh, reroll.points)[1]
            if accepted is None:
                raise InvalidExpression(
                    "Every face is re-rolled, so this die never stops.", position=reroll.position
                )
            replacement = normalised(accepted, total(accepted.weights))
            if is_fresh:
                return replacement
        if standing is None:
            return replacement.times(total(again.weights))
        if die.shows is replacement and standing.first is not None and replacement.first is not None:
            weights, start = replacement.weights * total(again.weights), standing.first - replacement.first
            # The faces that stand are among the die's own.
            weights[start : start + len(standing.weights)] += standing.weights
            return Pmf(replacement.first, weights)
        return weighted_mixture([replacement, standing], [total(again.weights), 1], self.arithmetic)

    def _count_successes(self, die: Die, counting: Count) -> Pmf:
        """What a die adds to a count: 1 for a success, and -1 for a failure."""
        self._pay(die.shows)
        won, lost = split(die.shows, [_success(die, counting)])
        if not counting.failure:
            if won is None or lost is None:
                return certain(int(lost is None), self.arithmetic).times(total(die.shows.weights))
            return coin(total(won.weights), total(lost.weights), self.arithmetic)
        weights: dict[int, Any] = {}
        for score, part in (1, won), (0, lost):
            failed, others = (None, None) if part is None else split(part, [counting.failure])
            for net, faces in (score - 1, failed), (score, others):
                if faces is not None:
                    weights[net] = weights.get(net, 0) + total(faces.weights)
        scores = sorted(weights)
        return Pmf(
            RationalArray.of(scores) if scores == [-1, 1] else scores[0],
            np.array([weights[score] for score in scores], die.shows.weights.dtype),
        )

    def _pay(self, shows: Pmf, points: int = 1) -> None:
        """For splitting a die's faces, and summing some of them."""
        weights = shows.weights
        if weights.dtype.hasobject:  # not so for a deck
            self.arithmetic.pay(len(weights) // 2, weights)
        if shows.first is None:  # its faces are written out as Python's numbers
            self.arithmetic.budget.charge_arrays(8 * len(weights))
        self.arithmetic.budget.tick(2 + points + len(weights) / 1000)


def modified_worths(
    modifiers: Sequence[Modifier], counting: Count | None
) -> Callable[[Die, SingleDice], Sequence[Rational | Pmf | InvalidExpression]]:
    """What each face of a die gives to the total, after some modifiers that act on each die alone."""

    def list_random_worths(die: Die, single: SingleDice) -> list[Pmf | InvalidExpression]:
        worths: list[Pmf | InvalidExpression] = []
        single.arithmetic.budget.foresee(1e-5 * len(die.shows))
        for face in die.values():
            try:
                shown = Die(certain(face, single.arithmetic), die.fresh)
                worths.append(single.contribution(shown, modifiers, counting))
            except InvalidExpression as fault:
                worths.append(fault)
        return worths

    if any(isinstance(modifier, Explode | Reroll) for modifier in modifiers):
        return list_random_worths
    return lambda die, single: single.worths(die, modifiers, counting)


def _add_hits_and_a_miss(hit: Pmf, how_many: Weights, miss: Pmf, arithmetic: Arithmetic) -> Pmf:
    """The total of a random number of hits and then one miss. `how_many[k]` is the weight of k hits."""
    stride = hit.first if len(hit.weights) == 1 and hit.first else 0
    size = len(how_many) * len(miss.weights)
    if stride == 1:
        return add_pmfs(Pmf(0, how_many), miss, arithmetic)
    if miss.first is None or not len(miss.weights) <= stride < 2**31 or abs(miss.first) > 2**31:
        return add_pmfs(compound(hit, Pmf(0, how_many), arithmetic), miss, arithmetic)
    # As with any plain die, each further hit moves the misses clear of where they were.
    arithmetic.budget.limits.require("outcomes", size)
    arithmetic.pay(size, how_many, miss.weights)
    starts = np.arange(miss.first, miss.first + stride * len(how_many), stride)
    outcomes = (starts[:, None] + whole_numbers(0, len(miss.weights))).ravel()
    bound = abs(miss.first) + stride * len(how_many)
    return Pmf(RationalArray(outcomes, None, bound), (how_many[:, None] * miss.weights).ravel())


def _success(die: Die, counting: Count) -> Point:
    """The test that a count makes; if none is written, that for the top face, or for the bottom one."""
    if counting.success:
        return counting.success
    return Point("<=", die.fresh.at(0)) if counting.from_bottom else Point(">=", die.fresh.at(-1))


def starts_own_run(die: Die, explode: Explode) -> bool:
    """Whether a die is just like those that its explosion adds."""
    return die.shows is die.fresh and explode.style != "penetrate"


def changes_number(modifier: Modifier) -> bool:
    """Whether a modifier can add dice to its pool, or take some away."""
    if isinstance(modifier, Explode):
        return modifier.style != "compound"
    return not isinstance(modifier, (Clamp, Reroll))


def is_limited(modifier: Modifier) -> bool:
    """Whether it stops after so many dice of the whole pool, which leaves them no longer independent."""
    return isinstance(modifier, (Explode, Reroll)) and modifier.limit is not None

"""Bounds on the dice that a pool holds, through each modifier, and on what is then asked of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import inf
from typing import NamedTuple, TypeAlias

from oddsmith import intervals
from oddsmith.dice.bounds.growth import AT_MOST_ONE, Growth, growth_within
from oddsmith.dice.bounds.support import Spacing, Support, as_uncertain, common_spacing, count_within, unite
from oddsmith.intervals import ONE, ZERO, ZERO_OR_ONE, End, Interval, add, hull, multiply, overlap, times
from oddsmith.notation.tree import AnyPool, Clamp, Count, Explode, Filter, Keep, Modifier, Point, Reroll
from oddsmith.operators import BINARY

_MOST_PARTS = 12

# Some of a pool's dice: a range for how many there are, and a range for what each shows.
Part: TypeAlias = tuple[Interval, Interval]
# All of a pool's dice. `2d6!` has two dice of 1 to 6, any number of sixes, and up to two more of 1 to 5.
Parts: TypeAlias = list[Part]


@dataclass(slots=True)
class Run:
    """The dice that one die adds by exploding: some hits, and then a miss."""

    hits: Interval  # the faces that explode
    misses: Interval
    most_hits: End
    growth: Growth  # of the number of dice
    hits_before_cut: int | None = None  # None if the run is taken not to be cut
    is_always_cut: bool = False  # only the rolls in which it is cut are of interest


class Change(NamedTuple):
    """How a cut makes the true dice differ from the computed ones, where that is simple."""

    faces: Interval
    # True if a die shows another of these faces, as in `d6!!`. False if there are more dice, as in `d6!`.
    is_swap: bool

    def is_hidden_from(self, score: Interval) -> bool:
        """Whether a count cannot tell the difference, given what a die with these faces scores."""
        return score == ZERO or (self.is_swap and score.low == score.high)


@dataclass(slots=True)
class PoolSupport:
    """What is known of a pool's dice in every roll, and in the rolls that are cut."""

    parts: Parts
    fresh: Interval  # what a die shows when it is rolled again, or added
    spacing: Spacing  # of the faces
    size_growth: Growth
    face_growth: Growth
    # One over the chance of a miss is at most this. None if the die is the one that the evaluator has seen.
    rolls_per_miss: Growth | None = None
    # One entry for each explosion. It holds both the true and the computed pool, if that explosion is cut.
    when_cut: Sequence[Parts] = ()
    certain_ranks: float = inf  # how many of the highest dice no cut can change
    change: Change | None = None
    period: Spacing = None  # of the total, as in `Support`

    @property
    def size(self) -> Interval:
        return _size(self.parts)

    @property
    def faces(self) -> Interval:
        return _faces(self.parts)

    def without_cuts(self) -> "PoolSupport":
        """The same pool, in the rolls where no cut changes it."""
        return PoolSupport(
            self.parts, self.fresh, self.spacing, self.size_growth, self.face_growth, self.rolls_per_miss
        )

    def make_all_uncertain(self) -> None:
        """For a cut that can change the pool in ways that are too intricate to follow."""
        self.when_cut, self.certain_ranks, self.change = [self.parts], 0, None

    def total(self, counting: Count | None) -> Support:
        if counting:
            return self._count(partial(_score, counting, self.fresh))
        uncertain = () if self.period == 0 else self.uncertain_values(sum_of)  # hits of 0 add nothing
        growth = self.size_growth.times(self.face_growth)
        return Support(sum_of(self.parts), self.spacing, uncertain, growth, self.period)

    def query(self, function: str, arguments: Sequence[Support]) -> Support:
        """The result of `nth`, `count`, `matches`, `straight` or `distinct`."""
        if function == "nth":
            result = self._nth(arguments[0].values)
        elif function == "count":
            result = self._count(lambda faces: _is_between(faces, arguments[0].values, arguments[-1].values))
        elif function == "matches":
            result = self._matches()
        else:
            result = self._kinds()
        if any(argument.uncertain for argument in arguments):
            result.uncertain = as_uncertain([result.values])
        return result

    def uncertain_values(self, values_of: Callable[[Parts], Interval]) -> tuple[Interval, ...]:
        """Where a cut can change a function of the dice."""
        uncertain: tuple[Interval, ...] = ()
        for parts in self.when_cut:
            uncertain = unite(uncertain, as_uncertain([values_of(parts)]))
        return uncertain

    def _count(self, score: Callable[[Interval], Interval]) -> Support:
        scores: dict[Interval, Interval] = {}  # the rolls that are cut have much the same faces as the others

        def count(parts: Parts) -> Interval:
            scored = []
            for size, faces in parts:
                if faces not in scores:
                    scores[faces] = score(faces)
                scored.append((size, scores[faces]))
            return sum_of(scored)

        is_hidden = self.change and self.change.is_hidden_from(score(self.change.faces))
        return Support(
            count(self.parts), 1, () if is_hidden else self.uncertain_values(count), self.size_growth
        )

    def _nth(self, ranks: Interval) -> Support:
        (fewest, most), faces = self.size, self.faces
        if ranks.low > most:
            return Support(ZERO)
        if ranks.high <= fewest:
            values = Interval(_least_at_rank(self.parts, ranks.high), faces.high)
        else:  # a rank past the last die gives 0
            values = hull([ZERO, faces])
        result = Support(values, self.spacing, (), self.face_growth)
        if self.when_cut and ranks.high > self.certain_ranks:
            changed = overlap(self.change.faces, values) if self.change and self.change.is_swap else values
            result.uncertain = as_uncertain([changed] if changed else [])
        return result

    def _matches(self) -> Support:
        def matches(parts: Parts) -> Interval:
            surely = max(size.low if low == high else min(size.low, 1) for size, (low, high) in parts)
            return Interval(surely, self.size.high)

        return Support(matches(self.parts), 1, self.uncertain_values(matches), self.size_growth)

    def _kinds(self) -> Support:
        """The number of different faces, which is `distinct` and is no less than `straight`."""
        # A part whose dice all show one face adds one kind at most.
        most = _size(
            [(intervals.minimum(n, ONE) if each.low == each.high else n, each) for n, each in self.parts]
        )
        kinds = min(most.high, count_within(self.faces, self.spacing))
        result = Support(Interval(min(self.size.low, 1), kinds), 1, (), self.size_growth)
        change = self.change
        adds_only_copies = change and not change.is_swap and change.faces.low == change.faces.high
        if self.when_cut and not adds_only_copies:
            result.uncertain = as_uncertain([result.values])
        return result


# Making pools


def pool_of(count: Support, face: Support) -> PoolSupport:
    """Dice or cards that are all alike, before any modifier."""
    size = count.values if count.values.low >= 0 else intervals.maximum(count.values, ZERO)
    pool = PoolSupport([(size, face.values)], face.values, face.spacing, count.growth, face.growth)
    if count.uncertain:
        pool.when_cut = [[(intervals.maximum(hull(count.uncertain), ZERO), face.values)]]
        pool.certain_ranks = 0
    return pool


def group_of(node: AnyPool, count: Support, members: Sequence[Support]) -> PoolSupport:
    """`count` copies of each member, as in `{d6!, d8!}` or `pool(3, d6! + 1)`, before any modifier."""
    size = intervals.maximum(count.values, ZERO)
    parts = [(size, member.values) for member in members]
    pool = PoolSupport(
        parts,
        _faces(parts),
        common_spacing([member.spacing for member in members]),
        count.growth.times(growth_within(Interval(0, len(members)))),
        reduce(Growth.either, [member.growth for member in members]),
    )
    if not any(member.uncertain for member in members):
        return pool
    if len(members) > _MOST_PARTS or any(isinstance(each, Explode | Reroll) for each in node.modifiers):
        pool.make_all_uncertain()
        return pool
    pool.certain_ranks = 0
    pool.change = Change(hull([each for member in members for each in member.uncertain]), is_swap=True)
    pool.when_cut = [
        [*parts[:at], *parts[at + 1 :], (one_fewer(size), member.values), (ONE, hull(member.uncertain))]
        for at, member in enumerate(members)
        if member.uncertain
    ]
    return pool


def merge_pools(pools: Sequence[PoolSupport]) -> PoolSupport:
    """The dice that several pools have kept, as one pool."""
    merged = PoolSupport(
        [part for pool in pools for part in pool.parts],
        hull([pool.fresh for pool in pools]),
        common_spacing([pool.spacing for pool in pools]),
        reduce(Growth.plus, [pool.size_growth for pool in pools]),
        reduce(Growth.either, [pool.face_growth for pool in pools]),
    )
    if varying := [pool.rolls_per_miss for pool in pools if pool.rolls_per_miss]:
        merged.rolls_per_miss = reduce(Growth.either, varying)
    if len(pools) > _MOST_PARTS and any(pool.when_cut for pool in pools):
        merged.make_all_uncertain()
    else:
        merged.when_cut = [
            [*parts, *(part for other in (*pools[:at], *pools[at + 1 :]) for part in other.parts)]
            for at, pool in enumerate(pools)
            for parts in pool.when_cut
        ]
    if changes := [pool.change for pool in pools if pool.when_cut]:
        merged.certain_ranks = 0
        if all(changes) and len(kinds := {each.is_swap for each in changes if each}) == 1:
            merged.change = Change(hull([each.faces for each in changes if each]), *kinds)
    return merged


# Modifiers


def apply_modifiers(
    node: AnyPool, pool: PoolSupport, run_of: Callable[[Explode, PoolSupport], Run | None]
) -> None:
    """Changes the pool in place. `run_of` gives None for an explosion that adds at most one die for each."""
    for index, modifier in enumerate(node.modifiers):
        change, pool.change, pool.period = pool.change, None, None
        pool.certain_ranks = 0 if pool.when_cut else inf
        if isinstance(modifier, Explode):
            _explode(modifier, node.modifiers[index + 1 :], pool, run_of(modifier, pool))
            continue
        pool.parts = _modify(modifier, pool.parts, pool.fresh)
        pool.when_cut = [_modify(modifier, parts, pool.fresh) for parts in pool.when_cut]
        if isinstance(modifier, Keep) and change and change.is_swap:
            # After sorting, each rank holds the same face in both rolls, or one of the faces that change.
            pool.change = change
            if modifier.highest == modifier.drop:  # the low dice are kept, so a cut shows only if one changes
                others = one_fewer(pool.size), pool.faces
                faces = overlap(change.faces, pool.faces)
                pool.when_cut = [[others, (ONE, faces)]] if faces and pool.size.high else []
        elif isinstance(modifier, Clamp):
            if change:
                faces = BINARY[modifier.function].interval(change.faces, _point(modifier.bound))
                pool.change = Change(faces, change.is_swap)
                if change.is_swap and faces.low == faces.high:
                    pool.when_cut = ()
            pool.spacing = common_spacing([pool.spacing, modifier.bound])
            pool.face_growth = pool.face_growth.either(growth_within(_point(modifier.bound)))


def can_meet(faces: Interval, points: Sequence[Point]) -> bool:
    return any(_meets(faces, point).high for point in points)


def added_faces(explode: Explode, pool: PoolSupport) -> Interval:
    """What a die that an explosion adds can show. A penetrating one shows 1 less."""
    return add(pool.fresh, Interval(-1, 0)) if explode.style == "penetrate" else pool.fresh


def _explode(explode: Explode, following: Sequence[Modifier], pool: PoolSupport, run: Run | None) -> None:
    is_compound = explode.style == "compound"
    if explode.style == "penetrate":
        pool.spacing, pool.face_growth = common_spacing([pool.spacing, 1]), pool.face_growth.plus(AT_MOST_ONE)
    if run is None:
        extra, growth = [(ZERO_OR_ONE, added_faces(explode, pool))], growth_within(Interval(0, 2))
    else:
        extra, growth = [(Interval(0, run.most_hits), run.hits), (ZERO_OR_ONE, run.misses)], run.growth
    if is_compound:
        pool.face_growth = pool.face_growth.times(growth)
    else:
        pool.size_growth = pool.size_growth.times(growth)
    before = _compact(pool.parts)
    pool.parts = _add_extra_dice(explode, before, extra)
    if pool.when_cut:
        pool.when_cut = [_add_extra_dice(explode, _compact(parts), extra) for parts in pool.when_cut]
    if run is None or run.hits_before_cut is None:
        return
    long_run = (Interval(run.hits_before_cut, run.most_hits), run.hits)
    if is_compound:
        cut_die = add(_faces(before), sum_of([long_run, extra[1]]))
        when_cut = [(one_fewer(_size(before)), pool.faces), (ONE, cut_die)]
    else:
        when_cut = [*pool.parts, long_run]
    # If just one face explodes, a run that is cut holds this many dice that show it.
    has_one_hit = run.hits.low == run.hits.high
    copies = run.hits_before_cut if has_one_hit and not is_compound else 0
    if pool.certain_ranks == inf:  # no earlier explosion can be cut
        pool.certain_ranks = copies if run.hits.low >= max(_faces(before).high, run.misses.high) else 0
        pool.change = Change(when_cut[-1][1], is_swap=is_compound)
        pool.period = abs(run.hits.low) if has_one_hit else None  # type: ignore[assignment]
    if is_compound or not (following and _hides_more_hits(following[0], run.hits, copies)):
        pool.when_cut = [*pool.when_cut, when_cut]
    if run.is_always_cut:
        pool.parts = when_cut


def _hides_more_hits(modifier: Modifier, hits: Interval, copies: int) -> bool:
    """Whether a modifier leaves the same dice after any number of further hits, as in `2d6!kh1`."""
    if isinstance(modifier, Keep):
        return not modifier.drop and modifier.amount <= copies
    return isinstance(modifier, Filter) and _filter(modifier, (ONE, hits))[0] == ZERO


def _add_extra_dice(explode: Explode, parts: Parts, extra: Parts) -> Parts:
    """`extra` is what each single die can add."""
    if explode.style == "compound":
        more = sum_of(extra)
        return [(size, add(faces, more)) for size, faces in parts]
    dice, longer = _size(parts).high, parts.copy()
    for size, faces in extra:
        most = times(dice, size.high)
        longer.append((Interval(0, most if explode.limit is None else min(most, explode.limit)), faces))
    return longer


def _modify(modifier: Clamp | Reroll | Filter | Keep, parts: Parts, fresh: Interval) -> Parts:
    parts = _compact(parts)
    if isinstance(modifier, Keep):
        return _keep(modifier, parts)
    if isinstance(modifier, Filter):
        return [_filter(modifier, part) for part in parts]
    if isinstance(modifier, Clamp):
        clamp, bound = BINARY[modifier.function].interval, _point(modifier.bound)
        return [(size, clamp(faces, bound)) for size, faces in parts]
    points = modifier.points
    parts = [(size, hull([faces, fresh]) if can_meet(faces, points) else faces) for size, faces in parts]
    return parts if modifier.once else [(size, _faces_that_fail(faces, points)) for size, faces in parts]


def _filter(by: Filter, part: Part) -> Part:
    size, faces = part
    met = reduce(intervals.maximum, [_meets(faces, point) for point in by.points])
    if by.drop:
        return multiply(size, intervals.subtract(ONE, met)), _faces_that_fail(faces, by.points)
    allowed = [intervals.allowed_by(comparison, _point(value), True) for comparison, value in by.points]
    return multiply(size, met), overlap(faces, hull(allowed)) or faces


def _keep(keep: Keep, parts: Parts) -> Parts:
    size, faces, amount = _size(parts), _faces(parts), _point(keep.amount)
    if keep.drop:
        size = intervals.maximum(intervals.subtract(size, amount), ZERO)
    else:
        size = intervals.minimum(size, amount)
    if keep.highest == keep.drop:
        return [(size, faces)]
    # If the pool surely has three dice of 4 or more, then so are the three highest that it keeps.
    sure_size, sure_faces = max(parts, key=lambda part: (part[0].low > 0, part[1].low))
    sure = _point(min(sure_size.low, size.low))
    return [(sure, Interval(sure_faces.low, faces.high)), (intervals.subtract(size, sure), faces)]


def _compact(parts: Parts) -> Parts:
    """Many parts are made one, so that a long run of modifiers stays cheap to follow."""
    return parts if len(parts) <= _MOST_PARTS else [(_size(parts), _faces(parts))]


# Reading parts


def sum_of(parts: Parts) -> Interval:
    low: End = 0
    high: End = 0
    try:
        for (fewest, most), (least, greatest) in parts:
            if most:
                low += least * (fewest if least >= 0 else most)
                high += greatest * (fewest if greatest <= 0 else most)
    except OverflowError:  # an infinity has met an integer that is too large for a double
        return reduce(add, [multiply(size, faces) for size, faces in parts])
    return Interval(low, high)


def extreme_of(function: str, parts: Parts) -> Interval:
    """The `max` or the `min` of the dice, which is 0 if there are none."""
    surely_there = [faces for size, faces in parts if size.low]
    if not surely_there:
        return hull([ZERO, _faces(parts)])
    extreme = BINARY[function].interval
    return extreme(reduce(extreme, surely_there), _faces(parts))


def one_fewer(size: Interval) -> Interval:
    return Interval(max(size.low - 1, 0), size.high if size.high == inf else max(size.high - 1, 0))


def _size(parts: Parts) -> Interval:
    return parts[0][0] if len(parts) == 1 else reduce(add, [size for size, _ in parts])


def _faces(parts: Parts) -> Interval:
    if len(parts) == 1:
        return parts[0][1]
    return hull([faces for size, faces in parts if size.high] or [faces for _, faces in parts])


def _least_at_rank(parts: Parts, rank: End) -> End:
    """The least that the die at a rank can show, where the pool surely has that many dice."""
    for size, faces in sorted(parts, key=lambda part: part[1].low, reverse=True):
        rank -= size.low
        if rank <= 0:
            return faces.low
    return -inf


# Testing faces. Each test gives ZERO or ONE if all the faces agree, and otherwise ZERO_OR_ONE.


def _meets(faces: Interval, point: Point) -> Interval:
    return BINARY[point.comparison].interval(faces, _point(point.value))


def _is_between(faces: Interval, first: Interval, last: Interval) -> Interval:
    if faces.high < first.low or faces.low > last.high:
        return ZERO
    return ONE if first.high <= faces.low and faces.high <= last.low else ZERO_OR_ONE


def _score(counting: Count, fresh: Interval, faces: Interval) -> Interval:
    """A success scores 1, and a failure -1."""
    if counting.success:
        success = _meets(faces, counting.success)
    else:  # the top face succeeds, and dice of several sizes have several top faces
        is_sure = faces.high <= fresh.low if counting.from_bottom else faces.low >= fresh.high
        success = ONE if is_sure else ZERO_OR_ONE
    return intervals.subtract(success, _meets(faces, counting.failure)) if counting.failure else success


def _faces_that_fail(faces: Interval, points: Sequence[Point]) -> Interval:
    """What a die can show if it has met none of the points."""
    for comparison, value in points:
        faces = overlap(faces, intervals.allowed_by(comparison, _point(value), False)) or faces
    return faces


def _point(value: End) -> Interval:
    return Interval(value, value)

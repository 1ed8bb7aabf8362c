"""AnyDice's dice, on our distributions and pools. The interpreter reaches those only from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial, reduce
from math import comb, fsum, log10
from typing import Any

import numpy as np

from oddsmith.accuracy import SMALLEST_PROMISED
from oddsmith.anydice_language import bulk
from oddsmith.anydice_language.values import BYTES_PER_ITEM, EMPTY, Dice, Lease, Memory, Value
from oddsmith.budget import Budget, fraction_seconds
from oddsmith.dice.pools import methods
from oddsmith.dice.pools.features import Reading
from oddsmith.dice.pools.keep import keep_like_dice
from oddsmith.dice.pools.single_dice import SingleDice
from oddsmith.dice.pools.walk import PreparedPool, walk_program
from oddsmith.dice.truncation import Truncation
from oddsmith.notation.tree import Keep, Merge
from oddsmith.notices import Notice, NoticeCode
from oddsmith.pmf import terms
from oddsmith.pmf.arithmetic import Arithmetic, FloatArithmetic
from oddsmith.pmf.comparisons import compare_pmfs, take_extreme
from oddsmith.pmf.convolution import add_constant, add_copies, add_pmfs, compound
from oddsmith.pmf.join import combine_pairs
from oddsmith.pmf.pmf import Pmf, certain, fair_die, merge_outcomes, negate_pmf, to_pmf, weighted_mixture
from oddsmith.pmf.program import Program
from oddsmith.pmf.rational_array import LARGEST_SMALL, RationalArray

_NO_EXPLOSIONS = Truncation()  # these dice have done all their exploding before they join a pool
_BYTES_PER_DICE = 400
_FEW_OUTCOMES = 64  # the memory of a die with no more than this is not counted
_FEW_PAIRS = 100
_SHORT_RUN = 300
_MOST_COMMON_FACES = 256  # dice times sides, in a pool that `common_dice` keeps
_MOST_DRIFT = 200
_MANY_DICE = 10**6  # a larger pool takes the general path, which knows how many dice the kernels can count
_RESULTS_PER_CHARGE = 1_000
# Scaling up the rolls that a function keeps lifts faint ones, which are accurate to a little below 1e-300.
# If it keeps less than the first share, rationals are worth a try; under the second, they are needed.
_SMALL_SHARE, _LEAST_SHARE = 0.01, 1e-50
ROUNDED_BITS = 2_600  # which reach 1e-782: enough for a variance of 1e-600, from outcomes under 1e80
LIFTED: Notice = {
    "code": "underflow",
    "message": "A function gave the empty die for nearly all rolls, and the program is too large to run in"
    " fractions, so probabilities under 1e-250 may have lost their digits.",
}


class Underflow(Exception):
    """Doubles have lost probabilities that matter, so the program must be run in rationals."""


@cache
def common_dice(count: int, sides: int) -> Dice:
    """A small pool such as 3d6, in doubles. All programs share these 1,500 or so, which hold under 5 MB."""
    arithmetic = FloatArithmetic(Budget())
    dice = Dice(count, common_dice(1, sides).die if count > 1 else fair_die(sides, arithmetic), 1)
    dice.total = add_copies(dice.die, count, arithmetic)
    return dice


class Roller:
    """Makes dice and combines them, in one arithmetic. Only `totals` may be given the empty die."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.budget = arithmetic.budget
        self.is_exact = arithmetic.is_exact
        self.dtype = arithmetic.certainty.dtype  # of weights
        self.memory = Memory(self.budget)
        self.may_round = False  # whether long fractions are cut to ROUNDED_BITS binary places
        self.notices: dict[NoticeCode, Notice] = {}
        self.most_in_table = 0 if self.is_exact else min(_MOST_COMMON_FACES, self.budget.limits.outcomes)

    def dice(self, die: Pmf, drift: int = 1, count: int = 1) -> Dice:
        """Some dice of a new kind. `drift` is that of one die: see `Dice`."""
        # X: X + X doubles the error in the sum of X's probabilities, and a loop may do that a hundred times.
        if drift > _MOST_DRIFT and not self.is_exact:
            die, drift = die.times(1 / die.weights.sum()), 1
        if self.may_round:
            die = self._shorten_fractions(die)
        dice = Dice(count, die, drift * count)
        largest = die.outcomes.bound if die.first is None else abs(die.first)
        if len(die.weights) > _FEW_OUTCOMES or largest > LARGEST_SMALL or self.is_exact:
            dice.lease = self._lease(die)
        return dice

    def constant(self, number: int) -> Dice:
        return self.dice(certain(number, self.arithmetic))

    def numbered(self, count: int, sides: int) -> Dice:
        """One or more fair dice. A d0 shows 0, and a d-3 shows -3 to -1."""
        if 0 < count * sides <= self.most_in_table:
            return common_dice(count, sides)
        return self.dice(Pmf(min(sides, 1), fair_die(abs(sides) or 1, self.arithmetic).weights), count=count)

    def with_faces(self, faces: Sequence[int]) -> Dice:
        """The die whose faces are these, with repeats; EMPTY if there are none."""
        if not faces:
            return EMPTY
        self.memory.allow(6 * len(faces), BYTES_PER_ITEM // 3)
        copies = dict.fromkeys(sorted(faces), 0)
        for face in faces:
            copies[face] += 1
        return self.dice(Pmf(_outcomes([*copies]), self.arithmetic.weights([*copies.values()], len(faces))))

    def total(self, dice: Dice) -> Pmf:
        if dice.total is None:
            dice.total = add_copies(dice.die, dice.count, self.arithmetic)
            dice.lease = self._lease(dice.total)
        return dice.total

    def totals(self, dice: Dice) -> Sequence[int]:
        """The totals that can be rolled, ascending. EMPTY has none."""
        return () if dice is EMPTY else _faces(self.total(dice))

    def several(self, count: int, dice: Dice) -> Dice:
        """So many copies of the dice's total. A negative count negates them."""
        total = self.total(dice)
        if count == 0:
            return self.constant(0)
        return self.dice(total if count > 0 else negate_pmf(total), dice.drift, abs(count))

    def random_number_of(self, counts: Dice, dice: Dice) -> Dice:
        if self.total(counts).at(0) < 0:
            return self.mix(lambda count: self.several(count, dice), [self.by_total(counts)])
        drift = counts.drift + dice.drift * int(self.total(counts).at(-1))
        return self.dice(compound(self.total(dice), self.total(counts), self.arithmetic), drift)

    def add(self, plus: list[Dice], minus: list[Dice], constant: int) -> Dice:
        """The sum of some totals and a constant, less some other totals. There must be at least one."""
        arithmetic, result, drift = self.arithmetic, None, 0
        for at, dice in enumerate(plus + minus):
            part = self.total(dice) if dice.total is None else dice.total
            part = part if at < len(plus) else negate_pmf(part)
            result = part if result is None else add_pmfs(result, part, arithmetic)
            drift += dice.drift + 1
        assert result is not None
        return self.dice(add_constant(result, constant, arithmetic), drift)

    def combine(self, operator: str, left: int | Dice, right: int | Dice) -> Dice:
        """`*`, `//`, a comparison, "max" or "min", of two independent totals."""
        arithmetic = self.arithmetic
        a, b = [
            self.total(each) if isinstance(each, Dice) else certain(each, arithmetic)
            for each in (left, right)
        ]
        drift = getattr(left, "drift", 0) + getattr(right, "drift", 0)
        if operator in ("*", "//"):
            pmf = combine_pairs(operator, a, b, arithmetic)
        elif operator in ("max", "min"):
            pmf = take_extreme(operator, a, b, arithmetic)
        else:
            pmf = compare_pmfs("==" if operator == "=" else operator, a, b, arithmetic)
        return self.dice(pmf, drift + 1)

    def compare_runs(self, operator: str, left: int | Dice, right: int | Dice) -> Dice | None:
        """A comparison, by the sign of the difference. None unless each side is a short run of totals."""
        first, runs = 0, []
        for each, sign in ((left, 1), (right, -1)):
            if isinstance(each, int):
                first += sign * each
                continue
            total = self.total(each)
            if total.first is None or len(total.weights) > _SHORT_RUN:
                return None
            first += total.first if sign > 0 else 1 - total.first - len(total.weights)
            runs.append(total.weights[::sign])
        weights = (self.arithmetic.convolve(*runs) if len(runs) == 2 else runs[0]).tolist()
        self.budget.tick(5 + len(weights) // (1 if self.is_exact else 50))
        zero, one = max(-first, 0), max(1 - first, 0)
        sides: tuple[list[Any], list[Any]] = [], []
        for relation, part in (("<", weights[:zero]), ("=", weights[zero:one]), (">", weights[one:])):
            sides[(relation in operator) != (operator == "!=")].extend(part)
        misses, hits = sides
        if not (misses and hits):
            return self.constant(int(not misses))
        miss, hit = map(sum if self.is_exact else fsum, sides)
        return self.dice(Pmf(0, np.array([miss / (miss + hit), hit / (miss + hit)], self.dtype)))

    def keep(self, pools: Sequence[Dice], skip: int, keep: int) -> Dice:
        """The total of `keep` dice from some pools together, after the `skip` highest."""
        if len(pools) == 1:
            [pool] = pools
            if (keep := min(keep, pool.count - skip)) == pool.count:
                return self.dice(self.total(pool), pool.drift)
            if pool.count < _MANY_DICE and (
                total := keep_like_dice(pool.die, pool.count, skip, keep, self.arithmetic)
            ):
                return self.dice(total, pool.drift)
        keeps = (Keep(skip, highest=True, drop=True),) * (skip > 0) + (Keep(keep, highest=True),)
        contents = [(each.die, each.count) for each in pools]
        total = methods.total(contents, Merge(0, (), keeps), SingleDice(self.arithmetic, _NO_EXPLOSIONS))
        return self.dice(total, sum([each.drift for each in pools]))

    def sum_ranks(self, dice: Dice, ranks: Sequence[int]) -> Dice:
        """The total of the dice at any ranks, where the highest die has rank 1. A rank may be repeated."""
        self.budget.tick(10 * len(ranks))
        single, times = SingleDice(self.arithmetic, _NO_EXPLOSIONS), Counter(ranks)
        columns = [terms.column() for _ in times]
        parts = map(partial(terms.binary, "*"), columns, map(terms.constant, times.values()))
        program = Program([reduce(partial(terms.binary, "+"), parts)], columns)
        pool = PreparedPool(methods.compose([(dice.die, dice.count)], 0, single))
        rows = walk_program([pool], [Reading("nth", (rank,)) for rank in times], program, 1, single)
        if rows is not None:
            return self.dice(to_pmf(rows, self.arithmetic), dice.drift)
        rolls = self.by_roll(dice, highest_first=True)  # the faces are too large for the walk
        return self.mix(lambda roll: sum([roll[rank - 1] for rank in ranks]), [rolls])

    def combine_few(
        self, function: Callable[[int, int], int], left: int | Dice, right: int | Dice
    ) -> Dice | None:
        """A function of two totals, pair by pair. None unless they are so few that NumPy would be slower."""
        sides = []
        for each in (left, right):
            if isinstance(each, int):
                sides.append([(each, 1)])
            elif len((total := self.total(each)).weights) > _FEW_PAIRS:
                return None
            else:
                sides.append([*zip(_faces(total), total.weights.tolist(), strict=True)])
        if (pairs := len(sides[0]) * len(sides[1])) > _FEW_PAIRS:
            return None
        self.budget.tick(5 + pairs // (1 if self.is_exact else 8))
        found: dict[int | Dice, list[Any]] = defaultdict(list)
        for a, p in sides[0]:
            for b, q in sides[1]:
                found[function(a, b)].append(p * q)
        return self._weighted(found)

    def score(self, dice: Dice, worth: Callable[[int], int]) -> Dice:
        """The sum of what each die is worth."""
        self.arithmetic.pay(8 * len(dice.die), dice.die.weights)
        found: dict[int | Dice, list[Any]] = defaultdict(list)
        for face, chance in zip(_faces(dice.die), dice.die.weights.tolist(), strict=True):
            found[worth(face)].append(chance)
        return self.dice(add_copies(self._weighted(found).die, dice.count, self.arithmetic), dice.count)

    def explode(self, dice: Dice, depth: int) -> Dice:
        """The greatest total is rolled again and added, up to `depth` times."""
        total, arithmetic = self.total(dice), self.arithmetic
        faces, (*weights, again) = _faces(total), total.weights.tolist()
        top, size = faces[-1], depth * (len(faces) - 1) + len(faces)
        if size == 1:
            return self.constant(top * (depth + 1))
        self.budget.limits.require("outcomes", size)
        self.memory.allow(4 * size, BYTES_PER_ITEM + abs(top).bit_length() // 16)
        if self.is_exact:  # FLINT's powers must be bounded beforehand
            bits = depth * again.height_bits()
            self.budget.charge(size * fraction_seconds(bits), self.memory.held + size * bits // 4)
        *reached, last = [again**rolled for rolled in range(depth + 2)]
        outcomes = [top * rolled + face for rolled in range(depth + 1) for face in faces[:-1]]
        outcomes.append(top * (depth + 1))
        chances = np.array([*[chance * weight for chance in reached for weight in weights], last], self.dtype)
        if faces[0] >= 0:  # then the outcomes ascend already
            pmf = Pmf(_outcomes(outcomes), chances)
        else:
            pmf = merge_outcomes(RationalArray.of(outcomes), chances, arithmetic)
        return self.dice(pmf, dice.drift * (depth + 1))

    def by_total(self, dice: Dice) -> bulk.Cases:
        """The cases of an argument that takes a number."""
        total = self.total(dice)
        return bulk.Cases(total.outcomes.numerators, total.weights, total.outcomes.bound)

    def by_roll(self, dice: Dice, highest_first: bool) -> bulk.Cases:
        """The cases of an argument that takes a sequence: each sorted roll."""
        faces, bound = dice.die.outcomes.numerators, dice.die.outcomes.bound
        chances, count = dice.die.weights, dice.count
        self.memory.allow_sequence(count)
        # There are over 2^60 rolls once both numbers pass 60, and counting them all could take long.
        size = comb(count + len(faces) - 1, min(count, len(faces) - 1, 60))
        faces = faces.astype(np.min_scalar_type(-bound - 1))
        self.memory.allow(size, 64 + 3 * count * faces.itemsize)
        if count > 8 and not self.is_exact and chances.min() ** count < SMALLEST_PROMISED:
            raise Underflow  # the many orders of a roll could lift such a product back into range
        # Each roll is extended by every face from its last one up. `run` counts the dice that show it.
        rolls, weights, last, run = faces[None], chances, np.arange(len(faces)), np.ones(len(faces), int)
        for rolled in range(2, count + 1):
            choices = len(faces) - last
            parent = np.arange(len(last)).repeat(choices)
            self.arithmetic.pay(len(parent), weights, chances, width=rolled // 16)
            rise = np.arange(len(parent)) - (choices.cumsum() - choices)[parent]
            last, run = last[parent] + rise, run[parent] * (rise == 0) + 1
            weights = weights[parent] * chances[last] * rolled / run
            rolls = np.concatenate([rolls.take(parent, axis=1), faces[last][None]])
        return bulk.Cases(rolls[::-1] if highest_first else rolls, weights, bound)

    def mix(
        self, function: Callable[..., Value], arguments: Sequence[Value | bulk.Cases], in_bulk: bool = False
    ) -> Dice:
        """The die of a function's results. It is called for each way that its arguments can fall.

        A sequence counts as its sum. Cases whose result is EMPTY are left out, and the others are scaled up.
        With `in_bulk`, the function can take `Varying` arguments.
        """
        found: dict[Any, list[Any]] = defaultdict(list)
        results = bulk.results(function, arguments, self.memory, in_bulk)
        for done, (result, chance) in enumerate(results, start=1):
            found[key := sum(result) if isinstance(result, tuple) else result].append(chance)
            if not done % _RESULTS_PER_CHARGE:
                each = _BYTES_PER_DICE + 8 * _FEW_OUTCOMES if isinstance(result, Dice) else 4 * BYTES_PER_ITEM
                each += key.bit_length() // 7 if isinstance(key, int) else 0
                self.budget.charge(0, self.memory.held + BYTES_PER_ITEM * done + each * len(found))
                self.budget.tick(_RESULTS_PER_CHARGE)
        found.pop(EMPTY, None)
        return self._weighted(found) if found else EMPTY

    def _weighted(self, found: dict[int | Dice, list[Any]]) -> Dice:
        """The mixture of some results, from the probabilities of the cases that gave each."""
        add: Callable[[Iterable[Any]], Any] = sum if self.is_exact else fsum
        shares = dict(zip(found, map(add, found.values()), strict=True))
        whole = add(shares.values())
        if not self.is_exact and whole < _SMALL_SHARE and min(shares.values()) < SMALLEST_PROMISED:
            if whole < _LEAST_SHARE:
                raise Underflow
            self.notices["underflow"] = LIFTED
        parts, scales, drift = [], [], 0
        for result in found:
            if isinstance(result, Dice):
                parts.append(self.total(result))
                scales.append(shares.pop(result) / whole)
                drift = max(drift, result.drift)
        if shares:
            numbers: list[Any] = [*shares]
            numbers.sort()
            self.budget.limits.require("outcomes", len(numbers))
            weights = np.array([shares[number] / whole for number in numbers], self.dtype)
            parts.append(Pmf(_outcomes(numbers), weights))
            scales.append(1)
        pmf = parts[0] if len(parts) == 1 else weighted_mixture(parts, scales, self.arithmetic)
        return self.dice(pmf, drift + 1)

    def _shorten_fractions(self, die: Pmf) -> Pmf:
        """A loop can double the length of fractions each time. No weight is rounded down to 0."""
        self.arithmetic.pay(len(die.weights), die.weights)
        if all(weight.height_bits() <= 2 * ROUNDED_BITS for weight in die.weights):
            return die
        counts = [int((weight * 2**ROUNDED_BITS).floor()) + 1 for weight in die.weights]
        return Pmf(die.outcomes, self.arithmetic.weights(counts, sum(counts)))

    def _lease(self, pmf: Pmf) -> Lease:
        largest = int(max(-pmf.at(0), pmf.at(-1)))
        each = 16 if largest <= LARGEST_SMALL else BYTES_PER_ITEM + largest.bit_length() // 7
        if largest > LARGEST_SMALL:
            self.budget.limits.require("number_digits", int(log10(largest)) + 1)
        if self.is_exact:
            self.arithmetic.pay(1, pmf.weights)  # which checks the limit on digits
            each += 100 + pmf.weights[len(pmf) // 2].height_bits() // 4
        return Lease(self.memory, _BYTES_PER_DICE + each * len(pmf.weights))


def _faces(die: Pmf) -> Sequence[int]:
    return die.outcomes.numerators.tolist() if die.first is None else range(die.first, die.first + len(die))


def _outcomes(ascending: list[int]) -> RationalArray | int:
    if ascending[-1] - ascending[0] == len(ascending) - 1:
        return ascending[0]
    bound = max(-ascending[0], ascending[-1])
    return RationalArray(np.array(ascending, np.int64 if bound <= LARGEST_SMALL else object), None, bound)

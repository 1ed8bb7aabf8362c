"""Pools as sources: finds each binding's dice or cards, and has dice/pools find what is wanted of them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import TypeAlias, cast

import numpy as np

from oddsmith.dice.evaluation.queries import SortedRolls, VaryingReading
from oddsmith.dice.evaluation.recipes import Recipe, drop_weightless, list_written, read_faces, read_sizes
from oddsmith.dice.evaluation.records import record_totals
from oddsmith.dice.evaluation.shapes import MANY_DICE, adds_independent_dice, is_rank, written
from oddsmith.dice.evaluation.sources import (
    NOTHING_KNOWN,
    Bindings,
    Evaluates,
    Source,
    check_room,
    column_of,
    inputs_of,
)
from oddsmith.dice.pools import methods
from oddsmith.dice.pools.cards import check_enough, make_deck
from oddsmith.dice.pools.composition import Composition
from oddsmith.dice.pools.features import Reading
from oddsmith.dice.pools.walk import PreparedPool, walk
from oddsmith.notation.tree import FACES, AnyPool, Deal, Draw, Feature, Merge, Node, Pool
from oddsmith.pmf.arithmetic import Arithmetic, exact_arithmetic
from oddsmith.pmf.convolution import add_copies, add_pmfs, compound
from oddsmith.pmf.join import ConditionalPmf
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf, mixture, to_pmf
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import ONE, Term

Wanted: TypeAlias = Reading | VaryingReading

_BLOCK = 256  # dice
_FEW_FACES = 100  # of a die that is weighed for all bindings at once


def roll_total(node: Pool | Draw, evaluator: Evaluates) -> Pmf | None:
    """The total of a pool that reads no names. None if it needs a plan, as one with rolled sides does."""
    if 0 < (count := written(node.count)) < MANY_DICE:
        contents = list_written(node, count, evaluator)
        return None if contents is None else methods.total(contents, node, evaluator.single)
    if count < 0 and node.count and node.count.is_random:
        counts = evaluator.cached_pmf(node.count)
        if _can_compound(node, counts) and (one := list_written(node, 1, evaluator)):
            return compound(methods.total(one, node, evaluator.single), counts, evaluator.arithmetic)
    return None


def roll_feature(node: Node, feature: Feature, evaluator: Evaluates) -> Pmf | None:
    """As `roll_total`, for a pool function. The plan is left to refuse a bad rank."""
    if (
        not isinstance(node, Pool | Draw)
        or feature is FACES
        or not 0 < (count := written(node.count)) < MANY_DICE
    ):
        return None
    if feature.function == "nth" and not is_rank(feature.arguments[0]):
        return None
    if (contents := list_written(node, count, evaluator)) is None:
        return None
    return to_pmf(
        methods.features(contents, node, [Reading(*feature)], evaluator.single), evaluator.arithmetic
    )


def _can_compound(node: AnyPool, counts: Pmf) -> bool:
    """Whether a pool is a random number of independent dice, and those numbers are whole, and few."""
    is_whole = counts.first is not None or counts.outcomes.denominators is None
    fewest, most = counts.ends
    return (
        is_whole
        and fewest >= 0
        and 0 < most < MANY_DICE
        and type(node) is Pool
        and adds_independent_dice(node)
    )


class PoolSource(Source):
    """One roll of a pool, with a column for each reading that is wanted of it, under that reading.

    The column for "faces" holds the roll's number in `rolls`.
    """

    __slots__ = ("inputs", "node", "rolls", "wanted")

    def __init__(self, node: AnyPool | Deal, inputs: Sequence[Term], wanted: Sequence[Wanted]) -> None:
        self.node = node
        self.inputs = inputs
        self.wanted: list[Wanted] = []
        self.rolls: dict[Wanted, SortedRolls] = defaultdict(SortedRolls)
        for each in wanted:
            self.want(each)

    def want(self, wanted: Wanted) -> None:
        self.wanted.append(wanted)
        if isinstance(wanted, VaryingReading):
            self.inputs = inputs_of([*self.inputs, *wanted.inputs])

    def key_by_wanted(self, rows: Joint, arithmetic: Arithmetic) -> Joint:
        """From the columns that `walk` gives. Those for single faces are put away in `rolls`."""
        found, columns = rows.columns, {}
        for index, wanted in enumerate(self.wanted):
            if index in found:
                columns[wanted] = found[index]
            else:
                faces = {
                    key[1:]: each for key, each in found.items() if type(key) is tuple and key[0] == index
                }
                columns[wanted] = self.rolls[wanted].add(faces, len(rows), arithmetic.budget)
        return Joint(columns, rows.weights)


class FreshPool(PoolSource):
    """Dice or cards that owe nothing to other pools, so that one walk can take several such pools."""

    __slots__ = ()

    hands = 1

    @abstractmethod
    def prepare(self, bindings: Bindings, evaluator: Evaluates) -> Iterator[PreparedPool]:
        """The pool in each binding, as the walk takes it."""


class RolledPool(FreshPool):
    """Dice, one hand of cards, or a merge of those."""

    __slots__ = ("recipe",)

    def __init__(self, recipe: Recipe, wanted: Sequence[Wanted]) -> None:
        super().__init__(recipe.node, recipe.inputs, wanted)
        self.recipe = recipe

    def prepare(self, bindings: Bindings, evaluator: Evaluates) -> Iterator[PreparedPool]:
        node, single = self.recipe.node, evaluator.single
        for contents in self.recipe.list_contents(bindings, evaluator):
            yield methods.prepare(methods.compose(contents, node.position, single), node, single)

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        if (
            bindings.size > 1
            and self.recipe.weights
            and (found := self._weigh_one_die(bindings, evaluator.arithmetic))
        ):
            return found
        each_case = (
            self.recipe.list_contents(bindings, evaluator),
            list_readings(self.wanted, bindings, evaluator),
        )
        options = map(partial(self._read, bindings, evaluator), range(bindings.size), *each_case)
        return gather_options(options, bindings.size, evaluator.arithmetic)

    def marginal(self, cases: Joint, evaluator: Evaluates) -> Joint | None:
        if not self.inputs:
            return super().marginal(cases, evaluator)
        recipe, arithmetic = self.recipe, evaluator.arithmetic
        node, (wanted, *others) = recipe.node, self.wanted
        if others or not is_plain_total(wanted) or len(recipe.fields) > 1 or not isinstance(node, Pool):
            return None
        if recipe.weights and recipe.count is ONE:
            return None  # `conditional` takes all the cases at once
        if not inputs_of([recipe.sides, *recipe.weights], recipe.members):  # only the number of dice varies
            one = Recipe(node, recipe.fields, ONE, recipe.sides, recipe.weights, recipe.members)
            counts = Pmf(cases[recipe.count], cases.weights)
            if _can_compound(node, counts):
                each = methods.total(
                    next(one.list_contents(NOTHING_KNOWN, evaluator)), node, evaluator.single
                )
                return compound(each, counts, arithmetic).rows(wanted)
        # Largest first, so that one that is too large is refused at once.
        cases = cases.take(slice(None, None, -1))
        bindings = Bindings(cases.columns, len(cases))
        arithmetic.budget.foresee(1e-5 * len(cases))
        totals = (
            self._total(contents, bindings, case, evaluator).times(cases.weights[case])
            for case, contents in enumerate(recipe.list_contents(bindings, evaluator))
        )
        return mixture(totals, arithmetic).rows(wanted)

    def _weigh_one_die(self, bindings: Bindings, arithmetic: Arithmetic) -> ConditionalPmf | None:
        """One plain die or card whose weights vary, for all the bindings at once, as a game's urn needs.

        None for any other pool, in rationals, and where some weights are wrong.
        """
        node = cast("Pool | Draw", self.node)
        is_plain = self.recipe.count is ONE and not (node.modifiers or node.counting or arithmetic.is_exact)
        sizes = [int(high - low) + 1 for low, high, _ in node.faces]
        if not is_plain or sum(sizes) > _FEW_FACES or not all(map(is_plain_total, self.wanted)):
            return None
        columns = [column_of(weight, bindings) for weight in self.recipe.weights]
        if not all(
            each.fits_doubles() and (each.denominators is None or type(node) is Pool) for each in columns
        ):
            return None
        check_room(bindings.size * sum(sizes), bindings.size, arithmetic)
        arithmetic.pay(bindings.size * sum(sizes))
        weights = np.array([each.approximate() for each in columns]).T.repeat(sizes, axis=1)
        totals = weights.sum(axis=1)
        if weights.min() < 0 or not totals.all():
            return None
        case, face = weights.nonzero()
        faces = [
            low + step for (low, _, _), size in zip(node.faces, sizes, strict=True) for step in range(size)
        ]
        found = {}
        for wanted in cast("list[Reading]", self.wanted):
            values = (
                [node.records[wanted.field][int(each)] for each in faces]
                if node.records and wanted.field
                else faces
            )
            found[wanted] = RationalArray.of(values).take(face)
        return ConditionalPmf.by_case(Joint(found, weights[case, face] / totals[case]), case, bindings.size)

    def _read(
        self,
        bindings: Bindings,
        evaluator: Evaluates,
        case: int,
        contents: methods.Contents,
        readings: Sequence[Reading],
    ) -> Joint:
        arithmetic = evaluator.arithmetic
        arithmetic.budget.tick(5)
        if all(map(is_plain_total, readings)):
            if len(self.recipe.fields) == len(readings) == 1:
                return self._total(contents, bindings, case, evaluator).rows(self.wanted[0])
            dice = [(die, count) for die, count in contents if type(die) is Joint]
            if dice and (totals := record_totals(dice, arithmetic)):
                return Joint({each: totals[each.field] for each in readings}, totals.weights)
        return self.key_by_wanted(
            methods.features(contents, self.recipe.node, readings, evaluator.single), arithmetic
        )

    def _total(self, contents: methods.Contents, bindings: Bindings, case: int, evaluator: Evaluates) -> Pmf:
        node, arithmetic = self.recipe.node, evaluator.arithmetic
        count = contents[0][1] if contents else 0
        if count >= MANY_DICE and (
            block := self._sum_block_exactly(contents, bindings.between(case, case + 1), evaluator)
        ):
            rest = methods.total([(die, count % _BLOCK) for die, _ in contents], node, evaluator.single)
            return add_pmfs(add_copies(block, count // _BLOCK, arithmetic), rest, arithmetic)
        return methods.total(contents, node, evaluator.single)

    def _sum_block_exactly(
        self, contents: methods.Contents, binding: Bindings, evaluator: Evaluates
    ) -> Pmf | None:
        """The sum of _BLOCK dice, rounded once, if they are few-faced, uneven and cheap to sum exactly."""
        node = self.recipe.node
        if evaluator.arithmetic.is_exact or not isinstance(node, Pool) or not adds_independent_dice(node):
            return None
        one = methods.total([(die, 1) for die, _ in contents], node, evaluator.single)
        is_small = len(one) <= 16 and one.at(-1) - one.at(0) <= 32 and one.outcomes.denominators is None
        if not is_small or evaluator.truncation.followed or one.is_even:
            return None
        exact = evaluator.in_arithmetic(exact_arithmetic(evaluator.arithmetic.budget))
        contents = next(self.recipe.list_contents(binding, exact))
        one = methods.total([(die, 1) for die, _ in contents], node, exact.single)
        block = add_copies(one, _BLOCK, exact.arithmetic)
        return Pmf(block.outcomes, block.weights.astype(float))


class DealtHands(FreshPool):
    """Several hands from one shuffle. A reading's pool is its hand's place in `seen`.

    Cards that nobody looks at might as well have stayed in the deck, so the other hands are not dealt.
    """

    __slots__ = ("counts", "hands", "seen", "weights")

    node: Deal

    def __init__(
        self,
        node: Deal,
        counts: Sequence[Term],
        weights: Sequence[Term],
        seen: Sequence[int],
        wanted: Sequence[Reading],
    ) -> None:
        super().__init__(node, inputs_of([*counts, *weights]), wanted)
        self.counts = counts
        self.weights = weights
        self.seen = seen
        self.hands = len(seen)

    def prepare(self, bindings: Bindings, evaluator: Evaluates) -> Iterator[PreparedPool]:
        node, arithmetic = self.node, evaluator.arithmetic
        has_fields = any(feature.field is not None for features in node.features for feature in features)
        counts = [
            read_sizes(term, count, 0, "cards", bindings)
            for term, count in zip(self.counts, node.counts, strict=True)
        ]
        for faces, *sizes in zip(read_faces(node, self.weights, bindings), *counts, strict=True):
            faces = drop_weightless(faces, node) if node.weights else faces
            deck = make_deck(faces, node.records if has_fields else None, node.position, arithmetic.budget)
            position = node.counts[-1].position
            check_enough(deck, sum(sizes), position)
            dealt = Composition([deck], [[sizes[hand] for hand in self.seen]], arithmetic.filled(1, 1))
            yield PreparedPool(dealt, position=position, hands=self.hands)

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        arithmetic, single = evaluator.arithmetic, evaluator.single

        def read(pool: PreparedPool, readings: Sequence[Reading]) -> Joint:
            if not readings:
                return Joint({}, arithmetic.filled(1, 1))
            if pool.hands > 1:
                return self.key_by_wanted(walk([pool], readings, single), arithmetic)
            contents = [(pool.composition.kinds[0], pool.composition.counts[0][0])]
            rows = methods.features(contents, Merge(pool.position, ()), readings, single)
            return self.key_by_wanted(rows, arithmetic)

        options = map(
            read, self.prepare(bindings, evaluator), list_readings(self.wanted, bindings, evaluator)
        )
        return gather_options(options, bindings.size, arithmetic)


class MergedRolls(PoolSource):
    """A merge of pools, some of which are rolled already. Each of those is a number in its `SortedRolls`."""

    __slots__ = ("recipe", "rolled")

    def __init__(
        self, rolled: Sequence[tuple[Term, SortedRolls]], recipe: Recipe, wanted: Sequence[Wanted]
    ) -> None:
        super().__init__(recipe.node, inputs_of([roll for roll, _ in rolled]), wanted)
        self.rolled = rolled
        self.recipe = recipe

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        arithmetic, shown = evaluator.arithmetic, []
        for roll, rolls in self.rolled:
            shown += rolls.look_up(bindings.columns[roll], arithmetic.budget)
        contents = next(self.recipe.list_contents(NOTHING_KNOWN, evaluator))
        readings = cast("list[Reading]", self.wanted)
        cases, rows = methods.features_given(
            shown, bindings.size, contents, self.recipe.node, readings, evaluator.single
        )
        return ConditionalPmf.by_case(self.key_by_wanted(rows, arithmetic), cases, bindings.size)


def list_readings(
    wanted: Sequence[Wanted], bindings: Bindings, evaluator: Evaluates
) -> Iterator[Sequence[Reading]]:
    """What is wanted, as plain readings for each binding."""
    if VaryingReading not in map(type, wanted):
        return repeat(cast("Sequence[Reading]", wanted), bindings.size)
    each_reading = [
        each.complete(each.reading, bindings, evaluator)
        if isinstance(each, VaryingReading)
        else repeat(each, bindings.size)
        for each in wanted
    ]
    return zip(*each_reading, strict=True)


def gather_options(options: Iterable[Joint], cases: int, arithmetic: Arithmetic) -> ConditionalPmf:
    """From the distribution in each of so many cases."""
    if cases == 1:
        return ConditionalPmf(next(iter(options)))
    arithmetic.budget.foresee(1e-5 * cases)
    found, held = [], 0
    for option in options:
        found.append(option)
        held += len(option)
        check_room(held, cases, arithmetic)
        arithmetic.budget.charge(0, memory=held * (16 + 16 * len(option.columns)))
    return ConditionalPmf.of(found)


def is_plain_total(wanted: object) -> bool:
    return isinstance(wanted, Reading) and wanted.function == "total" and not (wanted.keeps or wanted.worths)

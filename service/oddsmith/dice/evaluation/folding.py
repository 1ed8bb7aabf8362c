"""Hands the arithmetic on pools' features to the walk, which folds it as the faces go by.

A plan as it is first made has a step for each pool, with a column for each feature. For
`sum(nth(a, k) > nth(b, k) for k in 1..8)` that would list the sorted rolls of both pools, and pair them all.
`fold_pools` replaces such steps with one whose columns are the largest terms that the features make, here the
sum itself.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from math import inf, lcm, prod
from operator import attrgetter
from typing import cast

import numpy as np

from oddsmith.budget import Budget
from oddsmith.dice.evaluation.plan import Step
from oddsmith.dice.evaluation.queries import ListedQuery, VaryingReading, read_with_arguments
from oddsmith.dice.evaluation.rolling import FreshPool, Wanted, gather_options, is_plain_total, list_readings
from oddsmith.dice.evaluation.shapes import written
from oddsmith.dice.evaluation.sources import Bindings, Evaluates, Source, inputs_of
from oddsmith.dice.pools.features import Reading
from oddsmith.dice.pools.walk import MOST_POOLS, walk_program
from oddsmith.notation.tree import Draw, Pool
from oddsmith.pmf import terms
from oddsmith.pmf.join import ConditionalPmf, join_tables
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.program import Program
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import Term

# A term of so few counts and ranks is settled within a few faces. Other features take the whole walk.
_FEW_FEATURES = 6
# Pools that meet in one small term are quicker rolled apart, and then paired. Another name costs a walk for
# each of its values, so it must meet the pools more often to be taken in.
_MEETINGS_OF_POOLS, _MEETINGS_OF_OTHERS = 2, 3
_MULTIPLE_OF_COUNTS = lcm(*range(1, 23))  # a divisor that varies is usually a number of dice
_HIGH_RANKS = 6  # the walk has a row for each number of dice that are still to be passed over
_FEW_ROWS = 1_000  # are quicker to list than to plan how not to
_COUNTS = frozenset(["count", "matches", "distinct", "straight"])  # each is at most the number of dice


def fold_pools(steps: list[Step], results: Collection[Term], budget: Budget) -> list[Step]:
    """The steps of a plan with these results, after its pools have taken in the arithmetic that they can.

    The terms that a pool takes in become columns of its step, in place.
    """
    pools, features = [], 0
    for step in steps:
        if isinstance(source := step.source, FreshPool) and (len(step.columns) > 1 or source.rolls):
            pools.append(step)
            features += len(step.columns) + 2 * len(source.rolls)  # a whole roll stands for many
    if features <= 2 or prod(map(_most_rows, pools)) <= _FEW_ROWS:
        return steps  # the features have few values together, so there is little to gain
    # A pool of which only one high die is asked is not worth folding alone, but may be walked with others.
    for step in steps:
        if isinstance(step.source, FreshPool) and step not in pools and any(map(_is_high_rank, step.columns)):
            pools.append(step)
    grouper = _PoolGrouper(steps, pools, results)
    budget.tick(len(grouper.reads) * (2 + len(pools) / 4))
    return grouper.fold()


def _most_rows(step: Step) -> float:
    """A bound on the rows of a pool's step, if all that is asked are numbers of its dice."""
    node = cast(FreshPool, step.source).node
    if not isinstance(node, Pool | Draw) or node.modifiers or (dice := written(node.count)) < 0:
        return inf
    if len(step.columns) > _FEW_FEATURES or (isinstance(node, Pool) and node.members):
        return inf
    are_counts = all(type(each) is Reading and each.function in _COUNTS for each in step.columns)
    return float(min(dice, _FEW_ROWS) + 1) ** len(step.columns) if are_counts else inf


class _PoolGrouper:
    """Finds which pools to walk together, and what to ask of them.

    A set of rolls is held as the bits of a number. Step i has bit i, and each column of an outer plan has one
    of its own after those.
    """

    def __init__(self, steps: list[Step], pools: list[Step], results: Collection[Term]) -> None:
        self.steps = sorted(steps, key=attrgetter("stage"))
        self.roots = [*results, *[term for step in steps for term in step.source.inputs]]
        self.pools = sum([1 << at for at, step in enumerate(self.steps) if step in pools])
        self.reads: dict[Term, int] = {}  # the rolls that each term reads
        # The number of small terms in which just these rolls first meet.
        self.meetings: dict[int, int] = defaultdict(int)
        self._survey()

    def fold(self) -> list[Step]:
        steps: list[Step | None] = [*self.steps]
        # The latest go first, since what they take as inputs must be asked of the earlier ones.
        for group, others in sorted(self._find_groups(), key=lambda each: -_lowest(each[0])):
            places = _places(group)
            if folded := self._fold_group([self.steps[at] for at in places], group, others):
                for at in places:
                    steps[at] = None
                steps[places[0]] = folded
                self.roots += folded.source.inputs
        return [step for step in steps if step]

    def _survey(self) -> None:
        """Fills in `reads` and `meetings`, and stops pools from listing rolls that nothing reads."""
        reads, outer = self.reads, 1 << len(self.steps)
        sizes: dict[Term, int] = {}  # the features in each term, up to one too many
        owners = {
            term: (1 << at, key) for at, step in enumerate(self.steps) for key, term in step.columns.items()
        }
        for term in terms.in_order(self.roots, ()):
            rolls = size = 0
            if operands := term.operands:
                for operand in operands:
                    rolls |= reads[operand]
                    size += sizes[operand]
                if size > _FEW_FEATURES:
                    size = _FEW_FEATURES + 1
                if type(term.detail) is ListedQuery:
                    self.meetings[rolls] += _MEETINGS_OF_OTHERS
                elif 0 < size <= _FEW_FEATURES and rolls not in map(reads.get, operands):
                    self.meetings[rolls] += 1  # no operand reads all these rolls, so they meet here
            elif term in owners:
                rolls, wanted = owners[term]
                if rolls & self.pools:
                    is_local = isinstance(wanted, Reading) and wanted.function in ("nth", "count", "faces")
                    size = 1 if is_local else _FEW_FEATURES + 1
            elif term.operator == "column":
                rolls, outer = outer, outer << 1
            reads[term], sizes[term] = rolls, size
        for at in _places(self.pools):
            step = self.steps[at]
            assert isinstance(step.source, FreshPool)
            for wanted in step.source.rolls:
                if step.columns[wanted] not in reads and len(step.columns) > 1:
                    del step.columns[wanted]
                    step.source.wanted.remove(wanted)

    def _find_groups(self) -> Iterator[tuple[int, int]]:
        """Each set of pools to walk together, and the other rolls whose values it may take as given."""
        groups = {at: 1 << at for at in _places(self.pools)}
        for rolls, count in self.meetings.items():
            if count >= _MEETINGS_OF_POOLS:
                group = 0
                for at in _places(rolls & self.pools):
                    group |= groups[at]
                if group & (group - 1) and self._can_join(group):
                    groups.update(dict.fromkeys(_places(group), group))
        for group in dict.fromkeys(groups.values()):
            others = 0
            for rolls, count in self.meetings.items():
                if (
                    rolls & group
                    and count >= _MEETINGS_OF_OTHERS
                    and self._can_precede(rolls & ~group, group)
                ):
                    others |= rolls & ~group
            yield group, others

    def _can_join(self, group: int) -> bool:
        sources = [self.steps[at].source for at in _places(group)]
        if sum(source.hands for source in sources if isinstance(source, FreshPool)) > MOST_POOLS:
            return False
        return all(self._can_precede(self.reads[term], group) for each in sources for term in each.inputs)

    def _can_precede(self, rolls: int, group: int) -> bool:
        """Whether some rolls come before all of a group's pools, or can be moved there."""
        later = rolls & ((1 << len(self.steps)) - _lowest(group))
        return not later & self.pools and not any(self.steps[at].source.inputs for at in _places(later))

    def _fold_group(self, members: list[Step], group: int, others: int) -> Step | None:
        """The step that replaces a group's, or None if there is nothing to gain."""
        asked = self._find_largest_terms(group, others)
        wanted = {term: key for step in members for key, term in step.columns.items()}
        if any(_is_listing(wanted.get(term)) for term in asked):
            return None
        # One feature alone, and the totals of records, have quicker methods than the walk.
        is_listed = any(map(_is_listing, wanted.values()))
        if not is_listed and (len(wanted) < 2 or all(map(is_plain_total, wanted.values()))):
            return None
        if all(term in wanted for term in asked):
            return None
        source = FoldedPools(members, asked, [term for term in self.reads if not self.reads[term] & group])
        step = Step(source, (), members[0].stage)
        for index, term in enumerate(asked):
            step.columns[index] = term
            term.operator, term.operands, term.detail = "column", (), None
            term.stage, term.can_fail = step.stage, False
        needed = 0
        for term in source.inputs:
            needed |= self.reads[term]
        for at in _places(needed & ((1 << len(self.steps)) - _lowest(group))):
            # A term's stage may be later than it need be, so only this roll's own columns must change.
            moved = self.steps[at]
            moved.stage = (moved.stage[0], -1, at)
            for term in moved.columns.values():
                term.stage = moved.stage
        return step

    def _find_largest_terms(self, group: int, others: int) -> list[Term]:
        """The largest terms that read the group's pools, and no rolls but those and `others`.

        As in `terms.known_before`, a term that can fail is taken apart if only some rows will look at it.
        """
        found: dict[Term, None] = {}
        seen: set[Term] = set()
        strict, guarded = [*self.roots], list[Term]()
        for waiting in strict, guarded:
            for term in waiting:  # which grows
                rolls = self.reads[term]
                if term in seen or not rolls & group:
                    continue
                seen.add(term)
                is_taken = term.operator == "column" and rolls & (rolls - 1)  # by a later group
                if is_taken:
                    continue
                if not rolls & ~(group | others) and (waiting is strict or not term.can_fail):
                    found[term] = None
                elif term.operator in terms.BRANCHES:
                    waiting.append(term.operands[0])
                    guarded += term.operands[1:]
                else:
                    waiting += term.operands
        return [*found]


class FoldedPools(Source):
    """Some terms of the features of one or more pools, by one walk. Its columns are keyed by their index."""

    __slots__ = ("inputs", "members", "programs", "results", "wanted")

    def __init__(self, members: list[Step], asked: list[Term], outside: Sequence[Term]) -> None:
        """`outside` are the terms that read none of the pools. The largest that cannot fail become inputs."""
        self.members = members
        given = {term for term in outside if not term.can_fail}
        # The asked terms are about to become columns, and another group may yet take one that can fail. So
        # this keeps copies of those, and of what uses them.
        copies: dict[Term, Term] = {}
        used: dict[Term, None] = {}  # of the given terms
        needed, changing = terms.in_order(asked, given), set(asked)
        for term in needed:
            for operand in term.operands:
                if operand in given and operand.stage:
                    used[operand] = None
                elif operand in copies:
                    changing.add(term)
            if term.can_fail or term in changing:
                operands = [*map(copies.get, term.operands, term.operands)]
                copies[term] = Term(term.operator, operands, term.detail, term.can_fail)
        self.results = [copies[term] for term in asked]
        columns: dict[Term, Wanted] = {}
        pool = 0
        for step in members:
            assert isinstance(step.source, FreshPool)
            for wanted in step.source.wanted:
                column = step.columns[wanted] = copies.get(step.columns[wanted], step.columns[wanted])
                columns[column] = _in_pool(wanted, pool) if pool else wanted
            pool += step.source.hands

        leaves = {term: wanted for term, wanted in columns.items() if not _is_listing(wanted)}
        outputs, divides = [*self.results], False
        for term in needed:
            if type(term.detail) is ListedQuery:
                copy = copies.get(term, term)
                roll, *arguments = copy.operands
                leaves[copy] = _read_query(term.detail, columns[roll], arguments, given, outputs)
            elif term.operator == "/" and term.operands[1].stage:
                divides = True
        for term in used:
            leaves[term] = VaryingReading(Reading("given"), (term,), _value_of(term))
        self.inputs = inputs_of([*used], [step.source for step in members])
        self.wanted = [*leaves.values()]
        self.programs = [Program(outputs, [*leaves])]  # to be tried in turn
        if divides:
            self.programs.insert(0, Program(outputs, [*leaves], common_multiple=_MULTIPLE_OF_COUNTS))

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        results = len(self.results)

        def list_options(program: Program) -> Iterator[Joint]:
            each_pool = [cast(FreshPool, step.source).prepare(bindings, evaluator) for step in self.members]
            for readings, *pools in zip(
                list_readings(self.wanted, bindings, evaluator), *each_pool, strict=True
            ):
                if (found := walk_program(pools, readings, program, results, evaluator.single)) is None:
                    raise _NotWhole
                yield found

        for program in self.programs:
            if all(scale == 1 for scale in program.scales[results:]):  # the arguments of queries are whole
                with suppress(_NotWhole):
                    return gather_options(list_options(program), bindings.size, evaluator.arithmetic)
        return self._roll_apart(bindings, evaluator)

    def _roll_apart(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        """Pairs the pools' features after all, to work the terms out in fractions, or to name their fault."""
        arithmetic, size, case = evaluator.arithmetic, bindings.size, terms.column()
        columns = bindings.columns | {case: RationalArray(np.arange(size), None, size)}
        table = Joint(columns, arithmetic.filled(1, size))
        for step in self.members:
            rolled = step.source.for_each(Bindings(table.columns, len(table)), evaluator)
            rolled.rows = rolled.rows.only(step.columns)
            known = [*table.columns, *step.columns.values()]
            outputs = [case, *self.results] if step is self.members[-1] else known
            table = join_tables(table, rolled, Program(outputs, known), arithmetic)
        rows = Joint({index: table[term] for index, term in enumerate(self.results)}, table.weights)
        return (
            ConditionalPmf.by_case(rows, table[case].numerators, size) if size > 1 else ConditionalPmf(rows)
        )


class _NotWhole(Exception):
    """The walk met a value that machine integers cannot hold, or a fault."""


def _read_query(
    query: ListedQuery, roll: Wanted, arguments: list[Term], given: set[Term], outputs: list[Term]
) -> Wanted:
    """The reading for `count` or `nth` of a roll. It may add its arguments to `outputs`.

    A rank always goes there, so that a bad one is a fault only in the rows that come to use it.
    """
    assert isinstance(roll, Reading)
    function = query.node.function
    if function == "count":
        if all(each in given and (each.stage or each.operator == "constant") for each in arguments):
            return read_with_arguments(query.node, arguments)._replace(
                reading=roll._replace(function=function)
            )
        # The faces are whole, if the walk takes them at all.
        arguments = [Term("ceil", arguments[:1]), Term("floor", arguments[-1:])]
    outputs += arguments
    places = tuple(range(len(outputs) - len(arguments), len(outputs)))
    return roll._replace(function=f"varying {function}", arguments=places)


def _value_of(term: Term) -> Callable[[Reading, Bindings, Evaluates], Iterator[Reading]]:
    return lambda reading, bindings, _: (
        reading._replace(arguments=(value,)) for value in bindings.columns[term].values()
    )


def _in_pool(wanted: Wanted, first: int) -> Wanted:
    """The same reading, where its source's pools are numbered from `first` on."""
    if isinstance(wanted, VaryingReading):
        return wanted._replace(reading=wanted.reading._replace(pool=first + wanted.reading.pool))
    return wanted._replace(pool=first + wanted.pool)


def _is_high_rank(wanted: object) -> bool:
    return isinstance(wanted, Reading) and wanted.function == "nth" and wanted.arguments[0] <= _HIGH_RANKS


def _is_listing(wanted: object) -> bool:
    return isinstance(wanted, Reading) and wanted.function == "faces"


def _lowest(rolls: int) -> int:
    return rolls & -rolls


def _places(rolls: int) -> list[int]:
    """The numbers of the bits that are set, ascending."""
    places = []
    while rolls:
        places.append((rolls & -rolls).bit_length() - 1)
        rolls &= rolls - 1
    return places

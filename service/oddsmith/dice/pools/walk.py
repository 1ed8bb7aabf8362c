"""Any question about the sorted rolls of some pools, or hands of cards, without listing the rolls.

Go through the faces in turn, and split each row by how many of its unplaced dice show the present one. A row
remembers only what is left of the question, with all that is known so far worked into it, and equal rows
merge. So there are never more rows than sorted rolls, and usually far fewer. This module prepares the
question, and csrc/pools takes the walk.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import Any, TypeAlias

from oddsmith.core import pools as kernels
from oddsmith.core.native import Integers
from oddsmith.dice.pools.composition import Composition, join_compositions, window
from oddsmith.dice.pools.features import (
    FEATURES,
    IN_ORDER,
    CodedColumn,
    Encoder,
    Extent,
    Reading,
    Subject,
    Worth,
)
from oddsmith.dice.pools.single_dice import Die, SingleDice, modified_worths
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import Count, Keep, Rational
from oddsmith.pmf.arithmetic import Weights
from oddsmith.pmf.comparisons import take_extreme
from oddsmith.pmf.convolution import add_constant, add_pmfs
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf, certain
from oddsmith.pmf.program import Program
from oddsmith.pmf.rational_array import LARGEST_SMALL, RationalArray

BINDING = "binding"  # the key of the column that says which of a composition's bindings a row belongs to
MOST_POOLS = 64  # in one walk, unless they are all hands from one deck
_MOST_REMEMBERED = 20_000  # numbers, of a walk and its results


@dataclass(slots=True)
class PreparedPool:
    """A pool after all its modifiers but the last keeps, which the walk applies as it goes.

    With several `hands`, the composition's one kind is a deck, and its row has a count for each hand. Each
    hand is then a pool of its own to a Reading.
    """

    composition: Composition
    keeps: tuple[Keep, ...] = ()
    counting: Count | None = None  # how its total is counted
    position: int = 0
    hands: int = 1


def walk(pools: Sequence[PreparedPool], readings: Sequence[Reading], single: SingleDice) -> Joint:
    """The joint distribution of some readings of independent pools, in distinct rows that ascend.

    Each reading's column is keyed by its index, but "faces" gives a column (index, face, kind) for each face.
    """
    arguments = _Arguments(pools, readings, single)
    encoder = arguments.encoder
    if (found := arguments.solve([], len(encoder.features) // 5)) is None:
        single.arithmetic.budget.refuse("memory_bytes")  # a formula grew too deep
    cells, weights, largest = found
    columns: dict[Hashable, RationalArray] = {}
    if pools[0].composition.bindings:
        columns[BINDING], cells = RationalArray(cells[0], None, largest), cells[1:]
    for key, at, decode in encoder.decoders:
        columns[key] = decode(cells[at:]) if decode else RationalArray(cells[at], None, largest)
    return (
        Joint(columns, weights)
        if encoder.is_plain
        else Joint(columns, weights).merge_equal_rows(single.arithmetic)
    )


def walk_program(
    pools: Sequence[PreparedPool],
    readings: Sequence[Reading],
    program: Program,
    results: int,
    single: SingleDice,
) -> Joint | None:
    """The joint distribution of a program's first so many outputs, where its inputs are the readings.

    The columns are keyed by their index. The result is None where machine integers cannot tell it: for faces
    that are fractions, say, or where the program meets a fault.
    """
    arguments = _Arguments(pools, readings, single, True)
    found = arguments.solve(program.code, results) if arguments.encoder.is_plain else None
    if found is None or found[2] > LARGEST_SMALL:
        return None
    cells, weights, largest = found
    return Joint(dict(enumerate(program.columns(cells, largest))), weights)


# A pool; where its faces lie in a column; where its numbers of dice lie in a row; and its number among the
# hands that its deck deals.
_Hand: TypeAlias = tuple[PreparedPool, Extent, slice, int]


class _Arguments:
    """The kernel's arguments for some readings of some pools."""

    __slots__ = (
        "amounts",
        "columns",
        "encoder",
        "faces",
        "hands",
        "is_ranked",
        "kinds",
        "orders",
        "rows",
        "single",
        "tables",
        "views",
        "whole",
    )

    def __init__(
        self,
        pools: Sequence[PreparedPool],
        readings: Sequence[Reading],
        single: SingleDice,
        has_program: bool = False,
    ) -> None:
        self.single = single
        self.encoder = Encoder(single.arithmetic.budget)
        self.amounts: list[Any] = []  # the probabilities of the tables' entries
        self.tables: list[int] = []  # where each table starts in a column
        self.columns: dict[tuple[Extent, str | None], CodedColumn] = {}  # of each pool's faces, or fields
        self.orders: dict[Extent, CodedColumn] = {}  # the column that the walk should follow in each pool
        self._lay_out_kinds(pools)
        subjects = self._lay_out_rows(readings)
        for key, reading in enumerate(readings):
            self._add_reading(key, reading, subjects[reading.pool, reading.keeps])
        # Pools are compared face by face, so they take their faces in step. So do the kinds of one pool, if
        # a program is waiting for the count of each face.
        if len(self.hands) > 1 or (has_program and len(self.whole.kinds) > 1):
            for reading in readings:
                pool, place, _, _ = self.hands[reading.pool]
                if place not in self.orders and reading.function != "given":
                    self.orders[place] = self._column_of(pool, place, reading.field)

    def solve(self, code: list[int], results: int) -> tuple[Integers, Weights, int] | None:
        """A line of values for each result, their weights and their greatest size. None if any is unknown."""
        arithmetic, whole = self.single.arithmetic, self.whole
        order = self._join_orders()
        question = kernels.WalkQuestion(
            self.kinds,
            self.encoder.lay_out_columns(self.faces, len(self.amounts)),
            [*self.tables, self.faces + len(self.amounts)],
            self.views,
            self.encoder.features,
            code,
            results,
            self.rows,
            bool(whole.bindings),
            order,
            self.is_ranked,
        )
        shares: list[Any] = []
        for die in whole.kinds:
            shares += die.shows.weights.tolist()
        shares += self.amounts
        weights, (latest, found) = whole.weights.tolist(), self.single.latest_walk
        if latest == (question, shares, weights):
            return found[0].copy(), found[1].copy(), found[2]
        if arithmetic.is_exact:
            from oddsmith.dice.pools.exact_walk import walk_exactly  # FLINT is slow to import

            found = walk_exactly(question, whole.kinds, self.amounts, whole.weights, arithmetic)
        else:
            found = kernels.walk(question, shares, weights, arithmetic.budget)
        if found is None:
            return None
        # The two sides of a contest are often alike, and then the second need not be walked.
        if code and found[0].size + len(shares) + len(weights) < _MOST_REMEMBERED:
            self.single.latest_walk = (
                (question, shares, weights),
                (found[0].copy(), found[1].copy(), found[2]),
            )
        return found[0], found[1], found[2]

    def _lay_out_kinds(self, pools: Sequence[PreparedPool]) -> None:
        """Numbers the pools' faces, and joins their compositions into one."""
        self.kinds: list[int] = []
        self.hands: list[_Hand] = []
        self.faces = cells = 0
        for pool in pools:
            if not pool.composition.kinds:
                pool = _add_blank_kind(pool, self.single)
            own, first = pool.composition, self.faces
            self.whole: Composition = (
                join_compositions(self.whole, own, self.single.arithmetic) if cells else own
            )
            for die in own.kinds:
                self.kinds += (size := len(die.shows.weights)), die.is_deck, len(self.hands), pool.hands
                self.faces += size
            for number in range(pool.hands):
                start, cells = cells, cells + len(own.kinds)
                self.hands.append((pool, (first, self.faces - first), slice(start, cells), number))

    def _lay_out_rows(self, readings: Sequence[Reading]) -> dict[tuple[int, tuple[Keep, ...]], Subject]:
        """Writes the starting rows. Returns the dice that each view looks at, by its pool and its keeps."""
        counts, bindings, words_per_face = self.whole.counts, self.whole.bindings, 8
        subjects: dict[tuple[int, tuple[Keep, ...]], Subject] = {}
        self.views: list[int] = []
        windows = []
        for reading in readings:
            if (view := (reading.pool, reading.keeps)) not in subjects:
                pool, _, cells, _ = self.hands[reading.pool]
                subjects[view] = subject = Subject(len(self.views), pool.composition.kinds, pool.position)
                self.views.append(reading.pool)
                windows.append((subject, pool.keeps + reading.keeps, cells))
            if reading.function in IN_ORDER:
                words_per_face = 40  # the walk has a step for each
        budget, width = self.encoder.budget, 3 * len(windows) + len(counts[0]) + 1
        budget.tick(15 + len(counts) * len(windows) / 3)
        budget.charge_arrays(words_per_face * self.faces + 3 * width * len(counts))
        self.rows: list[int] = []
        self.is_ranked = False
        for at, row in enumerate(counts):
            for subject, keeps, cells in windows:
                size = sum(row[cells])
                skipped, kept = window(keeps, size) if keeps else (0, size)
                self.rows += skipped, kept, size
                if kept > subject.most_kept:
                    subject.most_kept = kept
            self.rows += (*row, bindings[at]) if bindings else row
        return subjects

    def _add_reading(self, key: int, reading: Reading, subject: Subject) -> None:
        pool, place, _, hand = self.hands[reading.pool]
        if reading.function == "total" and pool.counting and not reading.worths:
            reading = reading._replace(worths=modified_worths((), pool.counting))
        if reading.worths:
            subject, column = self._add_worths(pool, reading._replace(pool=hand), subject, place)
        else:
            column = self._column_of(pool, place, reading.field)
        FEATURES[reading.function](self.encoder, key, reading, subject, column)
        if pool.keeps or reading.keeps:
            self.orders[place], self.is_ranked = self._column_of(pool, place, None), True
        elif reading.function in IN_ORDER and self.orders.setdefault(place, column) is not column:
            # The walk keeps a tally for each value of a column that it does not follow.
            self.orders[place] = max(self.orders[place], column, key=lambda each: len(set(each.values)))

    def _column_of(self, pool: PreparedPool, place: Extent, field: str | None) -> CodedColumn:
        if (column := self.columns.get((place, field))) is None:
            values: list[Rational] = []
            for die in pool.composition.kinds:
                values += die.values(field)
            column = self.columns[place, field] = self.encoder.add_column(values, place)
        return column

    def _join_orders(self) -> int:
        """The number of one column that holds each pool's order, or -1 if none has any."""
        if len(self.orders) < 2:
            return self.orders.popitem()[1].number if self.orders else -1
        values: list[Rational] = [0] * self.faces
        for (first, size), column in self.orders.items():
            values[first : first + size] = column.values
        return self.encoder.add_column(values, (0, self.faces)).number

    def _add_worths(
        self, pool: PreparedPool, reading: Reading, subject: Subject, place: Extent
    ) -> tuple[Subject, CodedColumn]:
        """The column of what each face is worth. A random worth is a sure part, and a table for the rest."""
        assert reading.worths
        arithmetic, function = self.single.arithmetic, reading.function
        worths = [worth for die in subject.kinds for worth in reading.worths(die, self.single)]
        if faults := [worth for worth in worths if isinstance(worth, InvalidExpression)]:
            _check_faults(pool, reading, worths, faults, self.single)
        values: list[Rational] = []
        amounts: list[Rational] = []
        table_of_face, known = [0] * len(worths), dict[Hashable, int]()
        earlier = [0] * len(self.amounts)  # the amounts of other readings' tables
        for face, worth in enumerate(worths):
            if not isinstance(worth, Pmf):
                values.append(0 if isinstance(worth, InvalidExpression) else worth)
                continue
            values.append(worth.at(-1 if function == "min" else 0))
            if len(worth) == 1:
                continue
            # An explosion adds the same whichever face set it off, so many faces can share one table.
            one = add_constant(worth, -worth.at(0), arithmetic) if function == "total" else worth
            arithmetic.pay(4 * len(one), one.weights)
            shape = *one.outcomes.values(), *one.weights.tolist()
            if shape not in known:
                known[shape] = len(self.tables) + 1
                amounts += self._add_tables(one, function, subject.most_kept)
            table_of_face[face] = known[shape]
        if known:
            subject = replace(subject, tables=self.encoder.add_column(table_of_face, place).number)
        return subject, self.encoder.add_column([*values, *earlier, *amounts] if amounts else values, place)

    def _add_tables(self, one: Pmf, function: str, most_dice: int) -> list[Rational]:
        """Adds a table for what 1, 2 and more dice give together, and returns the tables' amounts."""
        arithmetic, amounts = self.single.arithmetic, list[Rational]()
        arithmetic.budget.foresee(1e-5 * most_dice)

        def add_die(total: Pmf, _: int) -> Pmf:
            is_sum = function == "total"
            return (
                add_pmfs(total, one, arithmetic) if is_sum else take_extreme(function, total, one, arithmetic)
            )

        for table in accumulate(range(1, most_dice), add_die, initial=one):
            arithmetic.budget.tick(len(table) / 20)
            arithmetic.budget.charge(0, memory=150 * (len(self.amounts) + len(table)))
            self.tables.append(self.faces + len(self.amounts))
            self.amounts += table.weights.tolist()
            amounts += table.outcomes.values()
        return amounts


def _check_faults(
    pool: PreparedPool,
    reading: Reading,
    worths: list[Worth],
    faults: list[InvalidExpression],
    single: SingleDice,
) -> None:
    """Raises the fault of a face that can be kept. Some cannot, as the 1 in `draw(2, d6)kh1` cannot."""
    numbers = iter(range(1, len(faults) + 1))
    marks = iter([next(numbers) if isinstance(worth, InvalidExpression) else 0 for worth in worths])
    highest = reading._replace(function="max", worths=lambda die, _: [*islice(marks, len(die.shows))])
    if kept := max(walk([pool], [highest], single)[0].values()):
        raise faults[int(kept) - 1]


def _add_blank_kind(pool: PreparedPool, single: SingleDice) -> PreparedPool:
    """The walk needs a step, so a pool of no kinds gets one that it has no dice of."""
    blank, old = certain(0, single.arithmetic), pool.composition
    return replace(pool, composition=replace(old, kinds=[Die(blank, blank)], counts=[[0]] * len(old.counts)))

"""What can be asked of a pool's kept dice, and how each question is put to the walk's kernel.

The kernel knows only machine integers. Fractions and longer numbers are coded on the way in, and decoded on
the way out.
"""

from array import array
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from math import ceil, floor, lcm, log10
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core import pools as kernels
from oddsmith.core.native import Integers
from oddsmith.core.rows import LARGEST_KNOWN
from oddsmith.dice.pools.single_dice import Die, SingleDice
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import Keep, Rational
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import LARGEST_SMALL, RationalArray

# What a die gives when it shows some face: a number, a random amount, or a fault that stands only if a die on
# that face can be kept.
Worth: TypeAlias = Rational | Pmf | InvalidExpression
Worths: TypeAlias = Callable[[Die, SingleDice], Sequence[Worth]]  # for each face of a kind of die


class Reading(NamedTuple):
    """One thing to find out about the kept dice of a pool.

    `function` is a key of FEATURES. Besides the language's pool functions, those are:

    - "total", "max" and "min", of the dice's faces or else of their `worths`;
    - "faces": how many dice of each kind show each face;
    - in a program only, "given", which is its argument; and "varying nth" and "varying count", whose
      arguments are the numbers of the program's outputs that hold the real ones.
    """

    function: str
    arguments: tuple[Rational, ...] = ()
    field: str | None = None  # of dice whose faces are records
    pool: int = 0  # where there are several pools, or several hands
    keeps: tuple[Keep, ...] = ()  # after the pool's own, as in `(p)kh3`
    worths: Worths | None = None


# Where a pool's faces lie in one of the kernel's columns: the first, and how many. The tables' amounts come
# after the faces of all the pools.
Extent: TypeAlias = tuple[int, int]


@dataclass(slots=True)
class CodedColumn:
    """Some values, as the kernel has them."""

    number: int
    place: Extent
    values: Sequence[Rational]
    bound: int  # on the size of what the kernel has
    # None if the kernel has the values. Otherwise it has places in this list, which are in the same order
    # and next to each other only where the values are 1 apart.
    coded: list[Rational] | None


@dataclass(slots=True)
class Subject:
    """The dice that a feature is asked of."""

    view: int  # the kernel's number for the pool and its keeps
    kinds: Sequence[Die]
    position: int  # for errors
    most_kept: int = 1
    tables: int = -1  # the number of the column of tables, if the dice give random amounts


class Encoder:
    """Collects the kernel's columns and features, and how to read its results."""

    __slots__ = ("budget", "columns", "decoders", "features", "is_plain")

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.columns: list[tuple[Extent, array[int]]] = []
        self.features: list[int] = []
        # For each result's key, its first feature; and any function that decodes the features from there on.
        self.decoders: list[tuple[Hashable, int, Callable[[Integers], RationalArray] | None]] = []
        self.is_plain = True  # whether each result is just one of the kernel's features

    def add_column(self, values: Sequence[Rational], place: Extent) -> CodedColumn:
        """Takes a value for each of a pool's faces, and then any for the tables' amounts."""
        self.budget.charge_arrays(len(values) * (8 + len(self.columns)))
        try:
            whole, coded = array("q", cast("Sequence[int]", values)), None
            bound = max(map(abs, whole))
        except (TypeError, OverflowError):
            bound = LARGEST_SMALL
        if bound > LARGEST_KNOWN:
            self.budget.tick(len(values) * len(values).bit_length())
            self.budget.charge_arrays(40 * len(values))
            coded = cast("list[Rational]", [0])  # for a rank that no die has
            places = {}
            for value in sorted(set(values)):
                coded += [value] * (1 if value - 1 == coded[-1] else 2)
                places[value] = len(coded) - 1
            whole, bound = array("q", map(places.__getitem__, values)), len(coded)
        self.columns.append((place, whole))
        return CodedColumn(len(self.columns) - 1, place, values, bound, coded)

    def lay_out_columns(self, faces: int, amounts: int) -> "array[int]":
        """The columns one after another, each with 0 for the faces and amounts that it says nothing of."""
        width = faces + amounts
        if len(self.columns) == 1 and len(only := self.columns[0][1]) == width:
            return only
        self.budget.charge_arrays(width * len(self.columns))
        table, start = array("q", bytes(8 * width * len(self.columns))), 0
        for (first, size), values in self.columns:
            table[start + first : start + first + size] = values[:size]
            if len(values) > size:
                table[start + faces : start + faces + len(values) - size] = values[size:]
            start += width
        return table

    def add_result(self, key: Hashable, decoder: Callable[[Integers], RationalArray] | None = None) -> None:
        """Says that the next feature, or the next few, give this result."""
        self.decoders.append((key, len(self.features) // 5, decoder))
        if decoder:
            self.is_plain = False

    def add_feature(
        self, feature: int, subject: Subject, column: CodedColumn, low: int = 0, high: int = 0
    ) -> None:
        self.features += feature, subject.view, column.number, low, high


def _ask_total(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    terms = 2 * subject.most_kept  # a value and an amount for each die
    if column.coded is None and column.bound * terms <= LARGEST_SMALL:
        encoder.add_result(key)
        encoder.add_feature(kernels.SUM, subject, column, subject.tables)
        return
    # Put the values over one denominator, and cut them into pieces that are summed without carrying.
    budget, values, scale = encoder.budget, column.values, 1
    for denominator in {value.denominator for value in values}:
        scale = lcm(scale, denominator)
        budget.tick(1 + scale.bit_length() / 2_000)
    bits = min(61 - terms.bit_length(), 51)
    largest = int(max(max(values), -min(values)) * scale)
    pieces, bound = largest.bit_length() // bits + 1, max(largest * terms, scale)
    budget.tick(len(values) * (1 + pieces / 6 + pieces**2 / 200))

    def decode(cells: Integers) -> RationalArray:
        size = cells.shape[1]
        if pieces == 1 and bound <= LARGEST_SMALL:
            budget.charge_arrays(6 * size)
            return RationalArray.from_fractions(cells[0], scale, bound)
        budget.tick(size * (1 + pieces + pieces**2 / 4) / 8)
        budget.charge_arrays(size * (25 + 3 * pieces))
        sums = np.zeros(size, object)
        for piece in cells[pieces - 1 :: -1]:
            sums = (sums << bits) + piece.astype(object)
        totals = RationalArray.from_fractions(sums, scale, max(bound, LARGEST_SMALL + 1))
        budget.limits.require("number_digits", int(log10(max(totals.bound, 1))) + 1)
        return totals

    encoder.add_result(key, decode)
    rest = [int(value * scale) for value in values]
    for left in reversed(range(pieces)):
        piece = encoder.add_column([value % (1 << bits) for value in rest] if left else rest, column.place)
        encoder.add_feature(kernels.SUM, subject, piece, subject.tables)
        rest = [value >> bits for value in rest]


def _ask_count(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    low, high = reading.arguments[0], reading.arguments[-1]
    if column.coded or not -LARGEST_SMALL <= low <= high <= LARGEST_SMALL:
        column = encoder.add_column([low <= value <= high for value in column.values], column.place)
        low = high = 1
    encoder.add_result(key)
    encoder.add_feature(kernels.COUNT, subject, column, ceil(low), floor(high))


def _ask_about_sets(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    if reading.function == "straight" and any(value.denominator > 1 for value in column.coded or ()):
        raise InvalidExpression(
            "straight needs dice whose faces are whole numbers.", position=subject.position
        )
    encoder.add_result(key)
    encoder.add_feature(_CODES[reading.function], subject, column)


def _ask_for_value(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    """The value of one die: the nth highest, or the highest or the lowest of what the dice are worth."""
    values = RationalArray.of(column.coded) if column.coded else None
    encoder.add_result(key, (lambda cells: values.take(cells[0])) if values else None)
    low = min(int(reading.arguments[0]), LARGEST_KNOWN) if reading.arguments else subject.tables
    encoder.add_feature(_CODES[reading.function], subject, column, low)


def _ask_in_program(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    low, high = reading.arguments[0], reading.arguments[-1]
    if column.coded or low.denominator > 1 or not -LARGEST_KNOWN <= low <= LARGEST_KNOWN:
        encoder.is_plain = False
    else:
        encoder.add_feature(_CODES[reading.function], subject, column, int(low), int(high))


def _ask_faces(
    encoder: Encoder, key: Hashable, reading: Reading, subject: Subject, column: CodedColumn
) -> None:
    """A count for each face of each kind, under the key (key, face, kind)."""
    encoder.budget.tick(2 * len(column.values))
    encoder.budget.charge_arrays(60 * len(column.values))
    kinds = [kind for kind, die in enumerate(subject.kinds) for _ in range(len(die.shows))]
    faces: dict[tuple[Rational, int], int] = {}
    numbers = [faces.setdefault(face, len(faces)) for face in zip(column.values, kinds, strict=True)]
    column = encoder.add_column(numbers, column.place)
    for face, number in faces.items():
        encoder.add_result((key, *face))
        encoder.add_feature(kernels.COUNT, subject, column, number, number)


FEATURES: dict[str, Callable[[Encoder, Hashable, Reading, Subject, CodedColumn], None]] = {
    "total": _ask_total,
    "count": _ask_count,
    "faces": _ask_faces,
    **dict.fromkeys(["matches", "distinct", "straight"], _ask_about_sets),
    **dict.fromkeys(["nth", "max", "min"], _ask_for_value),
    **dict.fromkeys(["given", "varying nth", "varying count"], _ask_in_program),
}
_CODES = {
    "matches": kernels.MATCHES,
    "distinct": kernels.DISTINCT,
    "straight": kernels.STRAIGHT,
    "nth": kernels.NTH,
    "max": kernels.HIGHEST,
    "min": kernels.LOWEST,
    "given": kernels.GIVEN,
    "varying nth": kernels.VARYING_NTH,
    "varying count": kernels.VARYING_COUNT,
}
# These take a pool's values in order, so the walk had best follow their column.
IN_ORDER = frozenset(["matches", "distinct", "straight", "nth", "varying nth", "varying count"])

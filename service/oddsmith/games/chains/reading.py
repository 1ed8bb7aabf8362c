"""A chain as a user writes it, read exactly: named transitions, or a matrix of nested lists."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from math import gcd
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter, Notice, quoted, suggestion
from oddsmith.games.chains.sums import (
    ALWAYS_RESCALED,
    Misses,
    check_sums,
    choose_orientation,
    is_rounding,
    rescaled,
    shown,
)
from oddsmith.values import read_number, read_probability

Row: TypeAlias = dict[int, Fraction]

_LONGEST_NAME = 1_000
_ONE = Fraction(1)


class Written(NamedTuple):
    """A chain without its start. The row of an absorbing state is empty."""

    names: list[str]
    rows: list[Row]
    notices: list[Notice]


class _Probabilities:
    """Reads each distinct spelling once: a large chain repeats a few of them many times."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._known: dict[str, Fraction] = {}

    def row(self, entries: Iterable[tuple[int, object]], fault: Callable[[int], tuple[str, str]]) -> Row:
        """The positive entries. `fault` gives an entry's description and its parameter, for an error."""
        row = {}
        for target, value in entries:
            text = (
                str(value)
                if type(value) in (str, Decimal, float) or (type(value) is int and value == 1)
                else ""
            )
            probability = self._known.get(text)
            if probability is None:
                if type(value) is int and value == 0:
                    continue
                self._budget.charge(5e-6 + 2e-8 * len(text))
                try:
                    probability = _read_entry(value)
                except InvalidParameter as error:
                    description, parameter = fault(target)
                    raise InvalidParameter(description + error.detail, parameter) from None
                if text:
                    self._known[text] = probability
            if probability.numerator:
                row[target] = probability
        return row


def _read_entry(value: object) -> Fraction:
    """A probability. Another program's rounding may have carried it just past 1."""
    if isinstance(value, float | Decimal) and value == value and 1 < value < 2:
        number = read_number(value, "")
        if number <= 1 + ALWAYS_RESCALED:
            return number
    return read_probability(value, "")


def read_name(value: object, parameter: str) -> str:
    """A state's name. A whole number stands for its digits."""
    if isinstance(value, Integral) and not isinstance(value, bool) and abs(int(value)) < 10**100:
        return str(value)
    if not isinstance(value, str) or len(value) > _LONGEST_NAME:
        raise InvalidParameter(
            f"A state's name must be text of up to {_LONGEST_NAME:,} characters, or a whole number; not"
            f" {quoted(value)}.",
            parameter,
        )
    return str(value)


def read_states(states: object, budget: Budget) -> list[str]:
    given: Any = states.split(",") if isinstance(states, str) else states
    if isinstance(given, Mapping) or not hasattr(given, "__len__"):
        raise InvalidParameter(f"states must be a list of names, not {quoted(states)}.", "states")
    budget.limits.require("states", len(given), "states")
    budget.charge(5e-7 * len(given), 150 * len(given))
    names = [read_name(name.strip() if given is not states else name, "states") for name in given]
    return list(_numbered(names, "states"))


def read_transitions(transitions: object, budget: Budget) -> Written:
    if not isinstance(transitions, Mapping) or not transitions:
        raise InvalidParameter(
            'transitions must be an object with at least one state, such as {"a": {"a": "1/4", "b": "3/4"}}.',
            "transitions",
        )
    budget.limits.require("states", len(transitions), "transitions")
    budget.charge(5e-7 * len(transitions))
    place = _numbered([read_name(name, "transitions") for name in transitions], "transitions")
    listed, typed = list(place), list(transitions.values())
    _charge_for_entries(len(typed), sum(len(moves) for moves in typed if isinstance(moves, Mapping)), budget)
    probabilities = _Probabilities(budget)

    def read_row(name: str, moves: object) -> Row:
        parameter = f"transitions.{name[:100]}"
        if not isinstance(moves, Mapping):
            raise InvalidParameter(
                f"State {quoted(name)} must have an object that gives the probability of each next state, not"
                f" {quoted(moves)}.",
                parameter,
            )
        targets = [to if to in place else read_name(to, parameter) for to in moves]
        states = [place.setdefault(target, len(place)) for target in _numbered(targets, parameter)]

        def fault(state: int) -> tuple[str, str]:
            target = targets[states.index(state)]
            return f"The move from state {quoted(name)} to {quoted(target)}", f"{parameter}.{target[:100]}"

        return (
            probabilities.row(zip(states, moves.values(), strict=True), fault)
            if moves
            else {place[name]: _ONE}
        )

    rows = list(map(read_row, listed, typed))
    budget.limits.require("states", len(place), "transitions")
    names, totals = list(place), [_total(row, budget) for row in rows]
    notices = check_sums(
        _misses(totals, lambda state: typed[state].values()), names.__getitem__, "transitions", budget
    )
    rows = _rescaled(rows, totals, budget) + [{} for _ in names[len(listed) :]]
    return Written(names, rows, notices + _near_misses(listed, names[len(listed) :]))


def read_matrix(matrix: Sequence[Any], names: list[str], orientation: str | None, budget: Budget) -> Written:
    """Each row of the matrix is a list, or a mapping from column to entry."""
    size = len(names)
    typed = [_row_entries(row, name, size) for row, name in zip(matrix, names, strict=True)]
    cells = sum(map(len, typed))
    budget.charge(3e-7 * cells, 50 * cells)
    probabilities = _Probabilities(budget)

    def read_row(state: int, entries: Any) -> Row:
        def fault(column: int) -> tuple[str, str]:
            where = f"the row of state {quoted(names[state])} and the column of {quoted(names[column])}"
            return f"The entry in {where}", f"matrix.{state}.{column}"

        return probabilities.row(entries.items() if isinstance(entries, dict) else enumerate(entries), fault)

    rows = [read_row(state, entries) for state, entries in enumerate(typed)]
    _charge_for_entries(size, sum(map(len, rows)), budget)
    columns: list[Row] = [{} for _ in rows]
    for state, row in enumerate(rows):
        for column, probability in row.items():
            columns[column][state] = probability

    def reading(way: str) -> tuple[list[Row], list[Fraction], Misses]:
        lines = rows if way == "rows" else columns
        totals = [_total(line, budget) for line in lines]
        if way == "rows":
            return lines, totals, _misses(totals, lambda state: (typed[state][to] for to in lines[state]))
        return lines, totals, _misses(totals, lambda state: (typed[to][state] for to in lines[state]))

    readings = {way: reading(way) for way in ("rows", "columns") if orientation in (None, way)}
    if orientation is None:
        orientation = choose_orientation(
            readings["rows"][2], readings["columns"][2], lambda: rows == columns, budget
        )
    lines, totals, misses = readings[orientation]
    notices = check_sums(misses, names.__getitem__, orientation, budget)
    return Written(names, _rescaled(lines, totals, budget), notices)


def read_start(
    start: object, find: Callable[[str], int | None], names: Iterable[str], budget: Budget
) -> tuple[Row, list[Notice]]:
    """A state's name, or the probability of each. `find` gives a name's state."""
    shares = start if isinstance(start, Mapping) else {read_name(start, "start"): 1}
    _charge_for_entries(len(shares), len(shares), budget)
    named = {}
    for name in _numbered([read_name(name, "start") for name in shares], "start"):
        state = find(name)
        if state is None:
            raise InvalidParameter(
                f"start names {quoted(name)}, which is not a state of the chain.{suggestion(name, names)}",
                "start",
            )
        named[state] = name
    row = _Probabilities(budget).row(
        zip(named, shares.values(), strict=True),
        lambda state: (f"The start in state {quoted(named[state])}", f"start.{named[state][:100]}"),
    )
    total = _total(row, budget)
    if total == 1:
        return row, []
    if not is_rounding(total, shares.values(), budget):
        raise InvalidParameter(f"The probabilities in start sum to {shown(total)}, not 1.", "start")
    notices = [rescaled("in start", total)] if abs(total - 1) > ALWAYS_RESCALED else []
    return _divided(row, total, budget), notices


def _charge_for_entries(states: int, entries: int, budget: Budget) -> None:
    budget.charge(6e-6 * states + 1e-6 * entries, 600 * states + 150 * entries)


def _numbered(names: list[str], parameter: str) -> dict[str, int]:
    place = {name: index for index, name in enumerate(names)}
    if len(place) < len(names):
        repeated = next(name for index, name in enumerate(names) if place[name] != index)
        raise InvalidParameter(
            f"State {quoted(repeated)} is listed twice. Give each its own name.", parameter
        )
    return place


def _row_entries(row: Any, name: str, size: int) -> Any:
    if isinstance(row, SparseRow):
        return row
    if isinstance(row, str | bytes | Mapping) or not hasattr(row, "__len__"):
        raise InvalidParameter(
            f"The row of state {quoted(name)} must be a list, not {quoted(row)}.", "matrix"
        )
    if len(row) != size:
        raise InvalidParameter(
            f"The row of state {quoted(name)} has {len(row):,} entries, but there are {size:,} states."
            " The matrix must be square.",
            "matrix",
        )
    return row


class SparseRow(dict[int, Any]):
    """A row of a sparse array: its entries by column."""


def _total(row: Row, budget: Budget) -> Fraction:
    """Quicker than `sum`, which reduces each partial sum."""
    above, below = 0, 1
    for value in row.values():
        numerator, denominator = value.as_integer_ratio()
        if below % denominator:
            factor = denominator // gcd(below, denominator)
            above, below = above * factor, below * factor
        above += numerator * (below // denominator)
        if below.bit_length() > 1_000:
            budget.charge(1e-11 * below.bit_length() * (60 + denominator.bit_length()))
    if above == below:
        return _ONE
    budget.charge(2e-6 + 2e-12 * below.bit_length() ** 2)
    return Fraction(above, below)


def _misses(totals: list[Fraction], typed: Callable[[int], Iterable[object]]) -> Misses:
    states = [s for s, total in enumerate(totals) if total is not _ONE and abs(total - 1) > ALWAYS_RESCALED]
    return Misses(states, totals.__getitem__, typed)


def _rescaled(rows: list[Row], totals: list[Fraction], budget: Budget) -> list[Row]:
    """With each row summing to 1, or empty if its state only moves to itself."""
    return [
        {} if len(row) == 1 and state in row else row if total is _ONE else _divided(row, total, budget)
        for state, (row, total) in enumerate(zip(rows, totals, strict=True))
    ]


def _divided(row: Row, total: Fraction, budget: Budget) -> Row:
    bits = total.denominator.bit_length()
    budget.charge(len(row) * (2e-6 + 1e-8 * bits), len(row) * (150 + bits / 4))
    return {target: probability / total for target, probability in row.items()}


def _near_misses(listed: list[str], unlisted: list[str]) -> list[Notice]:
    """A slip in a target's name would otherwise pass as one more absorbing state."""
    plain = {name.strip().casefold(): name for name in listed} if unlisted else {}
    for name in unlisted:
        if (meant := plain.get(name.strip().casefold())) is not None:
            message = f"State {quoted(name)} has no entry, so it is absorbing. Did you mean {quoted(meant)}?"
            return [{"code": "similar_names", "message": message}]
    return []

"""A plan: sources that are rolled one after another, and arithmetic on what they give.

It is carried out on one table, with a row for each way that things can stand. After each source, the table
keeps only what later steps need, worked out as far as it can be, and equal rows merge. So a d20 that is only
compared with 8 has two rows, and a name is forgotten after its last use. This is variable elimination.

A plan inside another is run for several bindings of the outer names at once. Each of those is a case, and one
column of the table says which case a row belongs to.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

import numpy as np

from oddsmith.core.native import Integers
from oddsmith.dice.evaluation.sources import Bindings, Evaluates, Source, TooManyRows, check_room
from oddsmith.errors import InvalidExpression
from oddsmith.notation.tree import Given
from oddsmith.operators import COMPARISONS
from oddsmith.pmf import operations, terms
from oddsmith.pmf.arithmetic import Arithmetic
from oddsmith.pmf.comparisons import find_tails
from oddsmith.pmf.convolution import add_pmfs
from oddsmith.pmf.join import ConditionalPmf, join_tables, map_rows
from oddsmith.pmf.joint import Joint, find_distinct_rows
from oddsmith.pmf.pmf import Pmf, merge_outcomes, mix_tables, negate_pmf
from oddsmith.pmf.program import Program
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import Stage, Term

HOLDS = ("holds",)  # the key of a `given`'s condition, 1 or 0, among a plan's results; no field is like it

# So many pairs of rows take as long as the calls around one convolution.
_PAIRS_PER_CONVOLUTION, _EXACT_PAIRS_PER_CONVOLUTION = 10_000, 100
_by_stage = attrgetter("stage")


class ImpossibleCondition(InvalidExpression):
    """No roll meets a condition. One might, if explosions were followed further."""


class Step:
    """One roll of a source.

    `columns` has the term that stands for each of the source's columns. The plan fills in `outputs`, the
    terms that the table holds after this step, and `keeps_earlier`: whether any of those needs an earlier
    roll.
    """

    __slots__ = ("columns", "keeps_earlier", "outputs", "source", "stage")

    def __init__(self, source: Source, keys: Sequence[Hashable], stage: Stage) -> None:
        self.source = source
        self.stage = stage
        self.columns: dict[Hashable, Term] = {}
        for key in keys:
            self.columns[key] = terms.column(stage)
        self.outputs: list[Term] = []
        self.keeps_earlier = True


class Plan(Source):
    """Some steps, and the term for each result. Being a source itself, it can be a step of another plan.

    Terms before the stage `start` belong to that outer plan, and become this one's inputs. A plan that sees
    no outer names has no `start`.
    """

    __slots__ = ("_case", "_first_columns", "inputs", "results", "steps")

    def __init__(self, steps: list[Step], results: dict[Hashable, Term], start: Stage | None) -> None:
        self.steps = steps = sorted(steps, key=_by_stage) if len(steps) > 1 else steps
        self.results = results
        # Going backwards, find what must be remembered across each step.
        needed = dict.fromkeys(results.values())
        for step in reversed(steps):
            step.outputs = [*needed]
            earlier = terms.known_before(step.stage, needed) if start or step is not steps[0] else {}
            step.keeps_earlier = bool(earlier)
            needed = dict.fromkeys(step.source.inputs) | earlier
        self._first_columns = [*needed]
        self.inputs = [*terms.known_before(start, needed, is_guarded=True)] if start and needed else []
        self._case = terms.column(start) if start and self.inputs else None  # says which binding a row is of

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        cases, rows = self.run(bindings, evaluator)
        return ConditionalPmf(rows) if cases is None else ConditionalPmf.by_case(rows, cases, bindings.size)

    def marginal(self, cases: Joint, evaluator: Evaluates) -> Joint:
        table = Joint(self._columns_at_start(Bindings(cases.columns, len(cases)), evaluator), cases.weights)
        table = table.merge_equal_rows(evaluator.arithmetic)
        for step in self.steps:
            table = _take_step(step, table, evaluator)
        return self._results(table)

    def run(self, bindings: Bindings, evaluator: Evaluates) -> tuple[Integers | None, Joint]:
        """The results' distribution for each binding, and each row's binding unless there are no inputs."""
        case, size = self._case, bindings.size
        table = Joint(self._columns_at_start(bindings, evaluator), evaluator.arithmetic.certainty)
        if case:
            table.weights = table.weights.repeat(size)
            table.columns[case] = RationalArray(np.arange(size), None, size)
        for step in self.steps:
            table = _take_step(step, table, evaluator, case, size)
        return table.columns[case].numerators if case else None, self._results(table)

    def _columns_at_start(self, bindings: Bindings, evaluator: Evaluates) -> dict[Term, RationalArray]:
        if not self._first_columns:
            return {}
        values = [bindings.columns[term] for term in self.inputs]
        if self._first_columns != self.inputs:
            program = Program(self._first_columns, self.inputs)
            values = program.values(values, bindings.size, evaluator.arithmetic.budget)
        return dict(zip(self._first_columns, values, strict=True))

    def _results(self, table: Joint) -> Joint:
        return Joint({key: table.columns[term] for key, term in self.results.items()}, table.weights)


class Conditioned(Source):
    """`given`: for each binding, the rows that fail the condition are dropped, and the rest scaled up."""

    __slots__ = ("inputs", "node", "plan")

    def __init__(self, node: Given, plan: Plan) -> None:
        self.node = node
        self.plan = plan
        self.inputs = plan.inputs

    def conditional(self, bindings: Bindings, evaluator: Evaluates) -> ConditionalPmf:
        arithmetic, size = evaluator.arithmetic, bindings.size
        cases, rows = self.plan.run(bindings, evaluator)
        holds = rows.columns.pop(HOLDS).numerators != 0
        cases = (np.zeros(len(rows), np.int64) if cases is None else cases)[holds]
        rows = rows.take(holds)
        totals = (
            Joint({0: RationalArray(cases, None, size)}, rows.weights).merge_equal_rows(arithmetic).weights
        )
        if len(totals) < size:
            where = " for some values of the names from further out" if self.inputs else ""
            raise ImpossibleCondition(
                f"The condition after 'given' cannot hold{where}. Loosen it"
                + (", or guard it with if(…, …, …)." if self.inputs else "."),
                position=self.node.requirement.condition.position,
            )
        evaluator.truncation.note_condition(
            self.node, (arithmetic.certainty if holds.all() else totals).min()
        )
        arithmetic.pay(len(rows), rows.weights, totals)
        if arithmetic.is_exact or totals.all():
            rows.weights = rows.weights / totals[cases]
        else:  # a total has underflowed, as the truncation records, so this will be done again in rationals
            rows.weights = 1 / np.bincount(cases)[cases]
        if self.inputs:
            return ConditionalPmf.by_case(rows, cases, size)
        return ConditionalPmf(rows.merge_equal_rows(arithmetic))


def _take_step(
    step: Step, table: Joint, evaluator: Evaluates, case: Term | None = None, cases: int = 1
) -> Joint:
    """The table after a step. With `case`, that column is kept too, to hold so many bindings apart."""
    if not (case or step.keeps_earlier) and (rows := step.source.marginal(table, evaluator)) is not None:
        rows = _key_by_terms(step, rows)
        if rows.columns.keys() == set(step.outputs):
            return rows
        return map_rows(rows, Program(step.outputs, [*rows.columns]), evaluator.arithmetic)
    outputs = [case, *step.outputs] if case else step.outputs
    try:
        return _pair_with_roll(step, outputs, table, evaluator, cases)
    except TooManyRows:
        if case and cases > 1:
            raise  # whoever made the bindings offers fewer
    # The handler has been left, which lets go of what the attempt had made.
    return mix_tables(_pair_in_pieces(step, outputs, table, evaluator), evaluator.arithmetic)


def _key_by_terms(step: Step, rows: Joint) -> Joint:
    columns = rows.columns
    return Joint({term: columns[key] for key, term in step.columns.items()}, rows.weights)


def _pair_with_roll(
    step: Step, outputs: list[Term], table: Joint, evaluator: Evaluates, cases: int = 1
) -> Joint:
    """Pairs each row with each outcome that the source has for it, and keeps only the outputs."""
    arithmetic, size = evaluator.arithmetic, len(table.weights)
    rolled = step.source.for_each(Bindings(table.columns, size), evaluator)
    rolled = ConditionalPmf(_key_by_terms(step, rolled.rows), rolled.starts, rolled.choices)
    pairs = rolled.total_rows(size)
    check_room(pairs // 2, cases, arithmetic)
    affordable = pairs // (_EXACT_PAIRS_PER_CONVOLUTION if arithmetic.is_exact else _PAIRS_PER_CONVOLUTION)
    if affordable > 2 and (
        found := _convolve_total(table, rolled, outputs, step.stage, affordable, arithmetic)
    ):
        return found
    if affordable > 2 and (level := _find_sole_level(table, rolled, outputs)):
        rolled = _reduce_to_sides(rolled.rows, table[level], arithmetic)
    return join_tables(table, rolled, Program(outputs, [*table.columns, *rolled.rows.columns]), arithmetic)


def _pair_in_pieces(step: Step, outputs: list[Term], table: Joint, evaluator: Evaluates) -> Iterator[Joint]:
    """Takes a few rows at a time, where the source's distributions for all would take too much memory."""
    budget, size = evaluator.arithmetic.budget, len(table)
    done, at_once = 0, (size + 3) // 4
    while done < size:
        before = budget.seconds_left()
        try:
            piece = _pair_with_roll(step, outputs, table.take(slice(done, done + at_once)), evaluator)
        except TooManyRows:
            at_once = (at_once + 3) // 4
            continue
        done += at_once
        budget.foresee((before - budget.seconds_left()) * (size - done) / at_once / 2)
        yield piece


def _find_sole_level(table: Joint, rolled: ConditionalPmf, outputs: list[Term]) -> Term | None:
    """The table's column with which a rolled number is compared, if the outputs make no other use of that."""
    number, *others = rolled.rows.columns or [None]
    if others or rolled.choices is not None or number in outputs:
        return None
    uses = [term for term in terms.in_order(outputs, table.columns) if number in term.operands]
    levels = {operand for term in uses for operand in term.operands} - {number}
    if len(levels) != 1 or not all(term.operator in COMPARISONS for term in uses):
        return None
    return level if (level := levels.pop()) in table.columns else None


def _reduce_to_sides(rolled: Joint, levels: RationalArray, arithmetic: Arithmetic) -> ConditionalPmf:
    """For each level, one outcome under it, one at it and one over it, which stand for all the roll's own."""
    ((key, outcomes),) = rolled.columns.items()
    possible, weights = find_tails(merge_outcomes(outcomes, rolled.weights, arithmetic), levels, arithmetic)
    case, side = possible.T.nonzero()
    stand_ins = operations.binary("+", levels.take(case), RationalArray(side - 1, None, 1), arithmetic.budget)
    return ConditionalPmf.by_case(Joint({key: stand_ins}, weights.T[possible.T]), case, len(levels))


def _convolve_total(
    table: Joint,
    rolled: ConditionalPmf,
    outputs: list[Term],
    stage: Stage,
    most_convolutions: int,
    arithmetic: Arithmetic,
) -> Joint | None:
    """A roll that is only added to a running total is convolved with that, rather than paired with every row.

    Rows that differ only in the total make one group, and one convolution. The result is None if the outputs
    are of another form, or there are too many groups.
    """
    new = [term for term in outputs if term not in table.columns]
    if len(new) != 1 or new[0].operator not in ("+", "-") or len(new[0].operands) != 2:
        return None
    (total,) = new
    so_far, addend = total.operands
    if so_far not in table.columns or terms.known_before(stage, [addend]):
        return None
    starts, choices = rolled.starts_and_choices(len(table))
    groups = table.only(term for term in outputs if term is not total).columns
    groups["option"] = RationalArray(choices, None, len(starts))
    rows = Joint(groups | {total: table[so_far]}, table.weights).merge_equal_rows(arithmetic)
    firsts, _ = find_distinct_rows([rows[key] for key in groups], len(rows), arithmetic)
    if len(firsts) > most_convolutions:
        return None
    program = Program([addend], [*rolled.rows.columns])
    (addends,) = program.values([*rolled.rows.columns.values()], len(rolled.rows), arithmetic.budget)

    def sums() -> Iterator[Joint]:
        options: dict[int, Pmf] = {}
        for start, stop in pairwise([*firsts.tolist(), len(rows)]):
            if (option := int(rows["option"].at(start))) not in options:
                own = slice(starts[option], starts[option + 1])
                one = merge_outcomes(addends.take(own), rolled.rows.weights[own], arithmetic)
                options[option] = one if total.operator == "+" else negate_pmf(one)
            group = slice(start, stop)
            found = add_pmfs(Pmf(rows[total].take(group), rows.weights[group]), options[option], arithmetic)
            columns = {term: RationalArray.filled(rows[term].at(start), len(found)) for term in outputs}
            yield Joint(columns | {total: found.outcomes}, found.weights)

    return mix_tables(sums(), arithmetic)

"""The search in the C core, for a step that has been split. The evaluator supplies its tables.

The core runs until it needs tables, or for a slice of time. Each time that it halts, `NativeSearch.run` looks
at why, and goes on, refuses, or hands the game over to another search.
"""

from collections.abc import Collection, Iterator
from typing import NoReturn

import numpy as np

from oddsmith import dice
from oddsmith.budget import Budget
from oddsmith.core import rules as kernel
from oddsmith.core.native import Integers
from oddsmith.errors import OddsmithError, TooExpensive
from oddsmith.games.chains.model import Indices
from oddsmith.games.rules.endless import PathStep, find_endless_shift, refuse_endless
from oddsmith.games.rules.evaluating import Outcomes, RuleEvaluator
from oddsmith.games.rules.model import Rules, States
from oddsmith.games.rules.searching import FoundGraph, Handover, Progress, explain_refusal, is_worth_staging
from oddsmith.games.rules.splitting import EvaluatorPart, SplitStep, program_inputs, split_step
from oddsmith.games.rules.trees import bindings_needed
from oddsmith.limits import MIB
from oddsmith.notation.tree import Apply, Factor, Node, Number, Product, Sum
from oddsmith.pmf.arithmetic import Arithmetic, Weights
from oddsmith.pmf.rational_array import RationalArray

_LARGEST = 2**52  # that a program can hold
# Slices of the search begin short, so that a small game is charged little.
_FIRST_SLICE_SECONDS, _LONGEST_SLICE_SECONDS = 5e-5, 0.01
# A search that halts again and again for a few keys has the core guess more of them each time.
_FETCHES_BEFORE_GUESSING, _FEW_KEYS = 8, 256
_MOST_GUESSES = 1 << 14
_MOST_TABLE_BYTES, _MOST_TABLE_ROWS = 48 * MIB, 1 << 19  # in one fetch
# A split wastes its time if it has played many outcomes, and nearly all of them have fallen together.
_MANY_OUTCOMES, _MOST_OUTCOMES_TO_A_MOVE = 1_000_000, 400
_FIRST_PROOF = 20_000  # outcomes played
_LONGEST_PATH = 100


def search_natively(evaluator: RuleEvaluator, start: States) -> FoundGraph | Handover:
    """The graph of the states that `start` leads to, or the search that the game is better left to."""
    rules = evaluator.rules
    if np.abs(start).max() > _LARGEST:
        return Handover.TO_GENERAL
    try:
        split = split_step(rules, evaluator.step)
        programs = _compile_step(rules, split)
    except RecursionError:  # a long run of rolls, each of which needs the one before
        return Handover.TO_GENERAL
    with kernel.SearchKernel(programs, start.astype(np.int64), rules.horizon, evaluator.budget) as core:
        return NativeSearch(evaluator, split, core, len(start)).run()


def _compile_step(rules: Rules, split: SplitStep) -> kernel.StepPrograms:
    def compile_program(
        results: list[Node], inputs: list[str], fractions: Collection[int] = ()
    ) -> kernel.StepProgram:
        lets = bindings_needed(split.lets, results)
        return kernel.StepProgram(
            dice.program_of(results, inputs, lets, fractions), len(results) + len(fractions)
        )

    zero = Number(0, 0)
    holding = Sum(0, [(1, zero), *((1, end.tree) for end in rules.ends)])
    numbered = [Product(0, Number(0, at), [Factor("*", 0, end.tree)]) for at, end in enumerate(rules.ends)]
    which = Sum(0, [(1, term) for term in [zero, *numbered]])
    opponent = Apply(0, "!=", [rules.opponent.tree, zero]) if rules.opponent else zero
    counts = [choice.size.tree for choice in rules.choices]
    state, outcome = program_inputs(rules.layout), program_inputs(split.outcomes)
    chosen = [*state, *(choice.place for choice in rules.choices)]
    keys, amounts = list(split.table.inputs.values()), list(split.totals.inputs.values())
    return kernel.StepPrograms(
        choices=len(rules.choices),
        key_width=len(keys),
        outcome_width=len(outcome),
        amount_width=len(amounts),
        status=compile_program([holding, which, opponent, *counts], state),
        key=compile_program(keys, chosen),
        move=compile_program(
            [*split.following, *amounts, *split.checks], chosen + outcome, rules.layout.fractions
        ),
    )


class _TableBudget(Budget):
    """A share of the budget with little memory, so that tables too large to be worth it are never made."""

    def __init__(self, whole: Budget) -> None:
        super().__init__(whole.limits)
        self._whole = whole
        self.is_exceeded = False

    def charge(self, seconds: float, memory: float = 0) -> None:
        self.is_exceeded = memory > _MOST_TABLE_BYTES
        if self.is_exceeded:
            raise self.limits.refusal("memory_bytes")
        self._whole.charge(seconds, memory)

    def seconds_left(self) -> float:
        return self._whole.seconds_left()

    def about_seconds_left(self) -> float:
        return self._whole.about_seconds_left()

    def refuse(self, limit: str, amount: float | None = None) -> NoReturn:
        self._whole.refuse(limit, amount)


class NativeSearch:
    """Drives the core's search, and holds the probabilities, which the core never sees."""

    def __init__(
        self, evaluator: RuleEvaluator, split: SplitStep, core: kernel.SearchKernel, start_count: int
    ) -> None:
        self.evaluator = evaluator
        self.rules = evaluator.rules
        self.budget = evaluator.budget
        self.split = split
        self.core = core
        self.start_count = start_count
        # For each fetch: the sizes of its tables, and their outcomes and weights.
        self.sizes: list[Integers] = []
        self.outcomes: list[Integers] = []
        self.weights: list[Weights] = []
        self.table_count = self.weight_count = self.guesses = 0
        self.next_proof = _FIRST_PROOF
        self.endless_shift: list[int] | None = None

    def run(self) -> FoundGraph | Handover:
        try:
            handover = self._search()
        except TooExpensive as refusal:
            explain_refusal(refusal, self.evaluator, self.core.narrow_states(), self._progress())
            raise
        if self.endless_shift:
            raise refuse_endless(self.endless_shift, self.rules, self.budget.limits)
        return handover or self._make_graph()

    def _search(self) -> Handover | None:
        """Runs the core until it is done, the game is proved endless, or another search would do better."""
        core, seconds = self.core, _FIRST_SLICE_SECONDS
        while True:
            self.budget.charge(seconds + 2e-6 * self.guesses)
            halt = core.go_on(seconds, self.guesses)
            if halt == kernel.DONE or self._prove_endless(is_last_chance=halt in (kernel.FULL, kernel.STUCK)):
                return None
            if halt == kernel.FULL:
                raise self.budget.limits.refusal("states")
            found = core.found
            table_size = self.weight_count / max(self.table_count, 1)
            if is_worth_staging(self.evaluator, found.sure_key_count, table_size, self._progress()):
                return Handover.TO_STAGED
            if found.outcomes_played > max(_MANY_OUTCOMES, _MOST_OUTCOMES_TO_A_MOVE * found.targets.count):
                return Handover.TO_GENERAL
            if halt == kernel.PAUSED:
                seconds = max(min(2 * seconds, _LONGEST_SLICE_SECONDS), 1.01 * found.seconds_needed)
            elif halt == kernel.STUCK or not self._fetch_tables(table_size):
                # If the cause is a fault in the rules, there is no need to search again to report it.
                states = core.states(found.cursor, found.level_end)
                self.evaluator.raise_any_fault(states, found.depth == self.rules.horizon)
                return Handover.TO_GENERAL

    def _progress(self) -> Progress:
        found = self.core.found
        return Progress(found.states_played, found.rows_played, found.targets.count)

    def _fetch_tables(self, table_size: float) -> bool:
        """Gives the core the tables of the keys that it has gathered.

        Besides the keys that it needs now, the core guesses some that it will need, to save halts. Returns
        False if the table of a needed key has a fault or is too large.
        """
        keys = self.core.keys(self.table_count)
        sure = self.core.found.sure_key_count - self.table_count  # the keys after these are guesses
        count = min(len(keys), 1 + int(_MOST_TABLE_ROWS / (1 + table_size)))
        budget = _TableBudget(self.budget)
        arithmetic = type(self.evaluator.arithmetic)(budget)  # type: ignore[call-arg]
        while (tables := self._try_evaluating(self.split.table, keys[:count], arithmetic)) is None:
            if count > sure:  # a guess may be at fault
                count = sure + (count - sure) // 4
            elif budget.is_exceeded and count > 1:
                count = (count + 3) // 4
            else:
                return False
        outcomes = self.split.outcomes.pack(tables.columns, len(tables.case))
        if any(column.bound > _LARGEST for column in tables.columns) and np.abs(outcomes).max() > _LARGEST:
            return False
        if len(self.sizes) >= _FETCHES_BEFORE_GUESSING:
            self.guesses = min(4 * max(count - sure, 4), _MOST_GUESSES) if sure < _FEW_KEYS else 0
        self.sizes.append(np.bincount(tables.case))
        self.outcomes.append(outcomes.astype(np.int64, copy=False))
        self.weights.append(tables.weights)
        self.table_count += count
        self.weight_count += len(tables.weights)
        self.budget.charge(0, self.weight_count * (24 + 16 * outcomes.shape[1]))
        self.core.add_tables(self.sizes[-1], self.outcomes[-1])
        return True

    def _try_evaluating(
        self, part: EvaluatorPart, inputs: Integers, arithmetic: Arithmetic
    ) -> Outcomes | None:
        """None if the evaluator refuses. The caller then looks for the fault in the rules as written."""
        columns = dict(zip(part.inputs, map(RationalArray, inputs.T), strict=True))
        try:
            return self.evaluator.evaluate(part.rolls, part.results, columns, len(inputs), arithmetic)
        except (OddsmithError, RecursionError):
            return None

    def _prove_endless(self, is_last_chance: bool) -> bool:
        """Now and then, tests whether a path to one of the outermost states can be repeated for ever."""
        played = self.core.found.outcomes_played
        if self.rules.horizon is not None or not (
            is_last_chance or played + 1_000 * len(self.sizes) >= self.next_proof
        ):
            return False
        self.next_proof = 8 * max(self.next_proof, played)
        arrivals = self.core.arrivals()
        states = self.core.states(0, self.start_count + len(arrivals))
        self.budget.charge_arrays(states.size)
        outermost = [len(states) - 1, *states.argmax(0).tolist(), *states.argmin(0).tolist()]
        for last in [state for state in dict.fromkeys(outermost) if state >= self.start_count][:8]:
            path = list(self._trace_back(last, arrivals, states))[::-1]
            if shift := find_endless_shift(path, self.rules, self.split, self.budget):
                self.endless_shift = shift
                return True
        return False

    def _trace_back(self, state: int, arrivals: Indices, states: States) -> Iterator[PathStep]:
        """The steps that led to a state, latest first."""
        outcomes = np.concatenate(self.outcomes)
        for _ in range(_LONGEST_PATH):
            state, option, outcome = arrivals[state - self.start_count].tolist()
            yield PathStep(
                self.rules.layout.read_row(states[state]),
                option,
                self.split.outcomes.read_row(outcomes[outcome]),
            )
            if state < self.start_count:
                return

    def _make_graph(self) -> FoundGraph | Handover:
        core, has_choices = self.core, bool(self.rules.choices)
        states, offsets = core.narrow_states(), core.take("offsets")
        first_row = core.take("first_row") if has_choices else None
        if (totals := self._evaluate_totals()) is None:
            self.evaluator.raise_any_fault(states[np.diff(offsets if first_row is None else first_row) > 0])
            return Handover.TO_GENERAL
        return FoundGraph(
            states=states,
            totals=totals,
            weights=self._sum_weights(),
            end_of=core.take("end_of"),
            is_opponent=core.take("is_opponent").astype(bool) if has_choices else None,
            first_row=first_row,
            offsets=offsets,
            targets=core.take("targets"),
            first_entry=core.take("first_entry"),
        )

    def _sum_weights(self) -> Weights:
        """The weight of each entry: the sum over the outcomes that make its move."""
        if not self.weights:
            return np.zeros(0)
        sizes, weights, slots = (
            np.concatenate(self.sizes),
            np.concatenate(self.weights),
            self.core.take("slots"),
        )
        tables, first_entries, first_slots = self.core.take("lists").reshape(-1, 3).T
        self.evaluator.arithmetic.pay(len(slots) // 4, weights)
        lengths = sizes[tables]
        outcomes = np.repeat((np.cumsum(sizes) - sizes)[tables] - first_slots, lengths)
        outcomes += np.arange(len(slots))
        slots += np.repeat(first_entries, lengths)
        return _sum_by_group(slots, weights[outcomes])

    def _evaluate_totals(self) -> list[RationalArray] | None:
        """What each entry adds to each total; None if the evaluator refuses."""
        part, entries = self.split.totals, self.core.take("entry_amount").astype(np.int64)
        if not part.results or not len(entries):
            return [RationalArray(np.zeros(0, np.int64)) for _ in part.results]
        amounts = self.core.amounts() if part.inputs else np.zeros((1, 0), np.int64)
        if (found := self._try_evaluating(part, amounts, self.evaluator.arithmetic)) is None:
            return None
        self.budget.charge_arrays(2 * len(entries) * len(found.columns))
        return [column.take(entries) for column in found.columns]


def _sum_by_group(groups: Indices, weights: Weights) -> Weights:
    if weights.dtype == object:
        sums = np.zeros(groups.max() + 1, object)
        np.add.at(sums, groups, weights)
        return sums
    # The leading halves of doubles add up with hardly any rounding, however many there are.
    leading = (weights.view(np.int64) & -(1 << 27)).view(np.float64)
    return np.bincount(groups, leading) + np.bincount(groups, weights - leading)

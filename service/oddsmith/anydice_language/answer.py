"""The answer of /v1/anydice: runs a program, and describes each of its outputs as /v1/dice would."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import partial
from math import log10
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

import numpy as np

from oddsmith.accuracy import SMALLEST_PROMISED, TIE
from oddsmith.anydice_language.dice import LIFTED, ROUNDED_BITS, Underflow
from oddsmith.anydice_language.interpreter import CarryOver, Interpreter
from oddsmith.anydice_language.parser import locate, parse
from oddsmith.budget import Budget
from oddsmith.core.dice import median_and_mode
from oddsmith.core.native import Floats
from oddsmith.dice.answers.distribution import COLUMNS, describe_pmf
from oddsmith.dice.answers.logarithms import UNDERFLOW
from oddsmith.dice.answers.moments import NO_MOMENTS, add_up_moments, estimate
from oddsmith.dice.explosions.deepening import if_affordable
from oddsmith.errors import AmbiguousExpression, InvalidExpression, InvalidParameter, OddsmithError, quoted
from oddsmith.exact import ExactValues, TooManyDigits
from oddsmith.field_types import Answer, NullableFloats, Percentiles, Probabilities, Probability
from oddsmith.notices import Notice
from oddsmith.pmf.arithmetic import Arithmetic, FloatArithmetic, exact_arithmetic
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import whole_numbers
from oddsmith.values import (
    NumberLike,
    percentile_label,
    read_boolean,
    read_choice,
    read_list,
    read_percentiles,
)

# Each output's name and distribution, which is None for the empty die; and the warnings.
_Results: TypeAlias = tuple[list[tuple[str, Pmf | None]], list[Notice]]

_CELLS_PER_CHARACTER = 100  # a program's closures take as much time and memory as so many numbers
_CELLS_UNPAID = 2_000  # the program's text has paid for so much of an answer
_SUMMARY = ("min", "max", "mean", "variance", "stddev", "median", "mode")


class AnyDiceOutput(Answer):
    """One `output` of a program. The empty die has no outcomes, and its summary is null."""

    name: Annotated[str, "As the program names it; otherwise `output 1`, `output 2` and so on."]
    min: float | None
    max: float | None
    mean: float | None
    variance: float | None
    stddev: float | None
    median: float | None
    mode: Annotated[float | None, "The smallest of the likeliest outcomes."]
    percentiles: NotRequired[Percentiles]
    outcomes: NotRequired[Annotated[Floats, "What can occur, in ascending order."]]
    pmf: NotRequired[Annotated[Probabilities, "The probability of each outcome."]]
    at_most: NotRequired[Annotated[Probabilities, "Of each outcome or less."]]
    at_least: NotRequired[Annotated[Probabilities, "Of each outcome or more."]]
    log10_pmf: NotRequired[Annotated[NullableFloats, "The logarithm of each probability."]]
    omitted: NotRequired[Annotated[Probability, "Always 0, since every outcome is listed."]]


class AnyDiceAnswer(TypedDict):
    outputs: list[AnyDiceOutput]
    warnings: Annotated[list[Notice], "Those of the program, and of any of its outputs."]


def anydice(
    program: str,
    *,
    columns: Sequence[str] | str = ("pmf",),
    percentiles: Iterable[NumberLike] | NumberLike | None = None,
    exact: bool = False,
    budget: Budget | None = None,
) -> AnyDiceAnswer:
    """Run a program in AnyDice's language, and give the distribution of each of its outputs.

    Args:
        program: The text of the program.
        columns: What to list for each outcome: "pmf", "at_most", "at_least" and "log10_pmf", or "none".
        percentiles: The percentiles to find, such as `[5, 50, 95]`.
        exact: Also give each output an `exact` part, whose values are Fractions.
        budget: The limits to work within, if not the default ones.

    Returns:
        A dict of `outputs` and `warnings`. Each output is a dict with its `name`, and the fields of a
        `/v1/dice` answer but for `expr`.

    Raises:
        InvalidExpression: The program is not valid. The message gives the line and the column.
        TooExpensive: It passes a limit.

    Example:
        >>> [ability] = anydice('output [highest 3 of 4d6] named "ability"')["outputs"]
        >>> ability["name"], round(ability["mean"], 2)
        ('ability', 12.24)
    """
    budget = budget or Budget()
    if not isinstance(program, str):
        raise InvalidParameter(f"program must be text, not {quoted(program)}.", "program")
    if len(program) > budget.limits.program_length:
        raise budget.limits.refusal("program_length", len(program), "program")
    listed = ["pmf"] if columns == ("pmf",) else _read_columns(columns)
    percents = () if percentiles is None else read_percentiles(percentiles, "percentiles")
    exact = exact is not False and read_boolean(exact, "exact")
    is_default = not (exact or percents) and (listed == ["pmf"] or not listed)
    try:
        precise = None  # the results in fractions, if doubles have not been enough
        try:
            rounded, notices = _run(program, FloatArithmetic(budget))
        except Underflow:
            if (precise := _run_in_fractions(program, budget)) is None:
                raise budget.limits.refusal("exact_digits") from None
        else:
            if LIFTED in notices:
                precise = if_affordable(partial(_run_in_fractions, program, may_round=True), budget)
        if precise:
            rounded, notices = [(name, pmf and _in_doubles(pmf)) for name, pmf in precise[0]], precise[1]
        fractions = _run_in_fractions(program, budget) if exact else None
        precise, may_try_again = fractions or precise, True
        outputs: list[Any] = []
        held = 0  # outputs can share one distribution, but each has its own columns
        for name, pmf in rounded:
            cells = (
                (100 if pmf is None else 100 + len(pmf.weights)) * (1 + len(listed)) * (16 if exact else 1)
            )
            if (held := held + cells) > _CELLS_UNPAID:
                budget.charge(0, 8 * held)
                budget.charge_arrays(cells)
            output = _summarise(name, pmf, bool(listed), budget) if is_default and pmf is not None else None
            if output is None:
                in_rationals = fractions[0][len(outputs)][1] if fractions else None
                output = {"name": name, **_describe(pmf, listed, percents, exact, in_rationals, budget)}
                if pmf is not None and _has_underflowed(output, pmf):
                    if not precise and may_try_again:
                        precise = if_affordable(partial(_run_in_fractions, program, may_round=True), budget)
                        may_try_again = False
                    if precise:
                        if_affordable(partial(_mend_underflow, output, precise[0][len(outputs)][1]), budget)
                notices += [each for each in output["warnings"] if each not in notices]
            outputs.append(output)
    except OddsmithError as error:
        error.parameter = "program"
        raise
    except RecursionError:  # each call of a function can hold many levels of brackets
        raise budget.limits.refusal("nesting", parameter="program") from None
    return {"outputs": outputs, "warnings": notices}


def _run(
    program: str, arithmetic: Arithmetic, carry_over: CarryOver = "refuse", may_round: bool = False
) -> _Results:
    arithmetic.budget.charge_arrays(_CELLS_PER_CHARACTER * len(program))
    interpreter = Interpreter(arithmetic, carry_over)
    interpreter.operations.roller.may_round = may_round
    try:
        parse(program, interpreter)()
        if not interpreter.outputs:
            advice = (
                "Each `output` is in a comment, an `if` that fails or a loop over nothing, such as {3..1}."
                if "output" in program
                else "To show a roll, put `output` before it, as in output 3d6."
            )
            raise InvalidExpression(f"The program gave no output. {advice}", position=len(program))
    except OddsmithError as error:
        if isinstance(error, AmbiguousExpression) and (
            results := _run_both_ways(program, arithmetic, may_round)
        ):
            return results
        locate(error, program)
        raise
    finally:
        interpreter.functions.clear()  # they refer back to it, which would keep all its values alive
    return interpreter.outputs, [*interpreter.operations.notices.values()]


def _run_both_ways(program: str, arithmetic: Arithmetic, may_round: bool) -> _Results | None:
    """For a program that carries a variable between outcomes. None unless that makes no difference."""
    try:
        restored = _run(program, arithmetic, "restore", may_round)
        kept = _run(program, arithmetic, "keep", may_round)
    except InvalidExpression:
        return None
    return (
        restored if len(restored[0]) == len(kept[0]) and all(map(_are_alike, restored[0], kept[0])) else None
    )


def _are_alike(first: tuple[str, Pmf | None], second: tuple[str, Pmf | None]) -> bool:
    (name, a), (other_name, b) = first, second
    if a is None or b is None or name != other_name:
        return first == second
    if not np.array_equal(a.outcomes.numerators, b.outcomes.numerators):
        return False
    return bool((abs(a.weights - b.weights) * round(1 / TIE) <= a.weights).all())


def _run_in_fractions(program: str, budget: Budget, may_round: bool = False) -> _Results | None:
    """None if the fractions grow too long. With `may_round`, they are kept to ROUNDED_BITS binary places."""
    try:
        return _run(program, exact_arithmetic(budget), may_round=may_round)
    except TooManyDigits:
        return None


def _in_doubles(pmf: Pmf) -> Pmf:
    return Pmf(pmf.outcomes, np.array([int(weight.p) / int(weight.q) for weight in pmf.weights]))


def _summarise(name: str, pmf: Pmf, with_list: bool, budget: Budget) -> dict[str, Any] | None:
    """The default fields of `describe_pmf`, in a third of its time, which is most of a small program's.

    None unless the outcomes are small and no probability has underflowed.
    """
    weights, first, size = pmf.weights, pmf.first, len(pmf.weights)
    if (pmf.outcomes.bound if first is None else abs(first) + size) > 2**53:
        return None
    faces = pmf.outcomes.numerators if first is None else whole_numbers(first, first + size)
    sums = add_up_moments(pmf, SMALLEST_PROMISED, budget)
    if sums.faint_count:
        return None
    at = faces.item if first is None else first.__add__
    median, mode = median_and_mode(weights, TIE)
    fields = {
        "name": name,
        "min": at(0),
        "max": at(size - 1),
        "mean": sums.mean,
        "variance": sums.variance,
        "stddev": sums.stddev,
        "median": at(median),
        "mode": at(mode),
    }
    if with_list:
        fields["outcomes"], fields["omitted"] = faces.copy(), 0.0
        fields["pmf"] = weights.copy() if weights.item(mode) < 0.9 else np.minimum(weights, 1.0)
    fields["warnings"] = []
    return fields


def _describe(
    pmf: Pmf | None,
    columns: Sequence[str],
    percents: Sequence[Fraction],
    exact: bool,
    in_rationals: Pmf | None,
    budget: Budget,
) -> dict[str, Any]:
    if pmf is None:
        return _describe_empty(columns, percents, exact)
    fields = describe_pmf(pmf, columns, percents, budget, in_rationals)
    if exact and in_rationals is None:
        values = ExactValues(budget)
        values.too_long()
        fields["exact"] = {name: None for name in fields if name != "warnings"}
        fields["warnings"] += values.notices(fields["exact"])
    return fields


def _has_underflowed(output: dict[str, Any], pmf: Pmf) -> bool:
    """Whether a moment or a logarithm is null for want of probabilities below the range of a double."""
    has_nulls = NO_MOMENTS in output["warnings"] or UNDERFLOW in output["warnings"]
    return has_nulls and pmf.weights.min() < SMALLEST_PROMISED


def _mend_underflow(output: dict[str, Any], in_rationals: Any, budget: Budget) -> None:
    warnings = output["warnings"]
    if NO_MOMENTS in warnings and in_rationals.outcomes.bound < 10**80:  # see ROUNDED_BITS
        output["mean"], output["variance"], output["stddev"] = moments = estimate(
            in_rationals, budget
        ).moments
        if None not in moments:
            warnings.remove(NO_MOMENTS)
    if UNDERFLOW in warnings:
        logs = output["log10_pmf"]
        for at in np.isnan(logs).nonzero()[0]:
            weight = in_rationals.weights[at]
            budget.tick(1 + weight.height_bits() / 1_000)
            if weight.q.bit_length() - weight.p.bit_length() < ROUNDED_BITS - 200:  # or rounding could show
                logs[at] = log10(int(weight.p)) - log10(int(weight.q))
        if not np.isnan(logs).any():
            warnings.remove(UNDERFLOW)


def _describe_empty(columns: Sequence[str], percents: Sequence[Fraction], exact: bool) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys(_SUMMARY)
    if percents:
        fields["percentiles"] = dict.fromkeys(map(percentile_label, percents))
    names = ["outcomes", *columns] if columns else []
    if exact:
        fields["exact"] = fields | {name: [] for name in names} | ({"omitted": Fraction(0)} if names else {})
    return (
        fields
        | {name: np.empty(0) for name in names}
        | ({"omitted": 0.0} if names else {})
        | {"warnings": []}
    )


def _read_columns(given: object) -> list[str]:
    names = read_list(given, "columns", lambda value, name: read_choice(value, name, (*COLUMNS, "none")))
    if not names or ("none" in names and set(names) != {"none"}):
        raise InvalidParameter(f"columns must list some of {', '.join(COLUMNS)}, or be just none.", "columns")
    return [name for name in COLUMNS if name in names]

"""An expression as a plain table of exact probabilities, for games whose rounds are given as dice."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from math import inf
from typing import NamedTuple

from oddsmith.budget import Budget
from oddsmith.constants import VarsLike
from oddsmith.dice.answers.moments import estimate, moments_are_right
from oddsmith.dice.bounds.analysis import Bounds
from oddsmith.dice.evaluation.evaluator import Evaluator
from oddsmith.dice.explosions.deepening import Check, Evaluated, Task, accurate_for, evaluate
from oddsmith.dice.explosions.games import NO_EFFECT, CutEffect, effect_of
from oddsmith.dice.explosions.listing import between
from oddsmith.dice.reading import Blame, read_dice
from oddsmith.dice.truncation import FIRST_DIGITS
from oddsmith.exact import TooManyDigits, as_fraction
from oddsmith.intervals import Interval
from oddsmith.notation.tree import Rational
from oddsmith.notices import Notice
from oddsmith.pmf.arithmetic import exact_arithmetic
from oddsmith.pmf.pmf import Pmf


class ExactTable(NamedTuple):
    probabilities: dict[Rational, Fraction]  # ascending, and summing to exactly 1
    notices: list[Notice]
    mean_error: float  # the most that the table's mean can be out by; infinite if that cannot be bounded
    effect: CutEffect  # the probabilities of the values outside its `uncertain` are exact


def exact_table(
    expr: str,
    budget: Budget,
    parameter: str,
    dialect: str | None = None,
    vars: VarsLike | None = None,
    reaching: Collection[Rational] = (),
    digits: int = FIRST_DIGITS,
) -> ExactTable:
    """Explosions are followed until the totals in `reaching` are accurate; with none, the moments.

    They are followed to a depth of at least `digits`.
    """
    with Blame(parameter, budget):
        expression = read_dice(expr, vars, dialect, budget)
        try:
            evaluated = evaluate(Task(expression.tree, Evaluator.pmf, is_exact=True), budget, digits)
            evaluated = evaluated.until(
                lambda each: (
                    _totals_are_right(each, reaching) if reaching else moments_are_right(each, budget)
                ),
                budget,
            )
            pmf = evaluated.result
            exact_arithmetic(budget).pay(2 * len(pmf), pmf.weights)
            mean_error = 0.0
            if evaluated.is_uncertain:
                error = estimate(pmf, budget).errors(evaluated.bounds[0])[0]
                mean_error = inf if error > 300 else 10 ** max(error, -300)
        except TooManyDigits:
            raise budget.limits.refusal("exact_digits") from None
    table = dict(zip(pmf.outcomes.values(), map(as_fraction, pmf.weights), strict=True))
    effect = effect_of(evaluated.bounds[0]) if evaluated.bounds else NO_EFFECT
    notices = [*expression.notices, *evaluated.notices]
    return ExactTable(table, notices, mean_error, effect)


def _totals_are_right(evaluated: Evaluated[Pmf], totals: Collection[Rational]) -> Check:
    pmf = evaluated.result
    checks = {
        total: accurate_for(float(sum(pmf.weights[between(pmf, Interval(total, total))]))) for total in totals
    }

    def check(bounds: Sequence[Bounds]) -> bool:
        return all(
            is_accurate(bounds) or not any(low <= total <= high for low, high in bounds[0].uncertain)
            for total, is_accurate in checks.items()
        )

    return check

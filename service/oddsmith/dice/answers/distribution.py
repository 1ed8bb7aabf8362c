"""The distribution of a dice expression: for the library as an object, and for the API as an answer."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import Annotated, Any, Literal, NotRequired, cast

import numpy as np
from numpy.typing import NDArray

from oddsmith.accuracy import TIE
from oddsmith.budget import Budget
from oddsmith.constants import VarsLike
from oddsmith.core import dice as kernels
from oddsmith.core.native import Floats
from oddsmith.dice.answers import logarithms
from oddsmith.dice.answers.moments import NO_MOMENTS, Moments, moments_of
from oddsmith.dice.answers.plain import PlainSum, plain_sum
from oddsmith.dice.evaluation.evaluator import Evaluator
from oddsmith.dice.explosions.deepening import Evaluated, Task, accurate_for, evaluate
from oddsmith.dice.explosions.ends import NoEnd, end_of
from oddsmith.dice.explosions.listing import Listed, listed
from oddsmith.dice.reading import Blame, blame, read_depth, read_dice
from oddsmith.dice.truncation import Truncation
from oddsmith.errors import InvalidParameter, TooExpensive
from oddsmith.exact import TooManyDigits
from oddsmith.field_types import (
    Answer,
    GivenProbability,
    NullableFloats,
    Percentiles,
    Probabilities,
    Probability,
)
from oddsmith.intervals import EVERYTHING, Interval
from oddsmith.notation.expression import Expression
from oddsmith.notation.tree import Node, Rational
from oddsmith.notices import Notice
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import as_float
from oddsmith.sampling.answers import DiceSimulation
from oddsmith.sampling.options import SimulationOptions, offer_estimate, read_simulation
from oddsmith.values import NumberLike, percentile_label, read_boolean, read_number, read_percentiles

COLUMNS = ("pmf", "at_most", "at_least", "log10_pmf")

_NOT_COPIED_FROM = 15_000  # outcomes
_NO_TREE = Node(0)


class DiceAnswer(Answer):
    """With `solve=false`, every number and column outside `simulation` is null."""

    expr: Annotated[str, "The canonical form, which parses back to the same distribution."]
    min: Annotated[float | None, "Null if there is none; or, with a warning, if it is not known."]
    max: Annotated[float | None, "Null if there is none; or, with a warning, if it is not known."]
    mean: Annotated[float | None, "Of the whole distribution; null, with a warning, unless it is known."]
    variance: float | None
    stddev: float | None
    median: float | None
    mode: Annotated[float | None, "The smallest of the likeliest outcomes."]
    given_probability: NotRequired[GivenProbability]
    percentiles: NotRequired[Percentiles | None]
    outcomes: NotRequired[Annotated[Floats | None, "What can occur, in ascending order."]]
    pmf: NotRequired[Annotated[Probabilities | None, "The probability of each outcome."]]
    at_most: NotRequired[Annotated[Probabilities | None, "Of each outcome or less."]]
    at_least: NotRequired[Annotated[Probabilities | None, "Of each outcome or more."]]
    log10_pmf: NotRequired[Annotated[NullableFloats | None, "Goes on below the range of a double."]]
    omitted: NotRequired[Annotated[Probability | None, "The probability of all outcomes not listed."]]
    simulation: NotRequired[DiceSimulation]


class Distribution:
    """The distribution of a roll, as `distribution` returns it.

    Its attributes are the fields of the `/v1/dice` answer. Each is computed when it is first read, so a
    caller who wants only `pmf` pays for nothing else.

    - The columns `outcomes`, `pmf`, `at_most`, `at_least` and `log10_pmf` are NumPy arrays of one length.
      `omitted` is the probability of the outcomes that they leave out.
    - `min`, `max`, `mean`, `variance`, `stddev`, `median`, `mode` and `percentiles` cover every outcome,
      whether it is listed or not. One that is not known to be right is None, and `warnings` says why.
    - `expr`, `given_probability`, `exact` and `simulation` are described below.

    Example:
        >>> roll = distribution("2d4")
        >>> roll.outcomes
        array([2, 3, 4, 5, 6, 7, 8])
        >>> roll.at_least
        array([1.    , 0.9375, 0.8125, 0.625 , 0.375 , 0.1875, 0.0625])
        >>> roll.mean, roll.median, roll.max
        (5.0, 5, 8)
    """

    __slots__ = (
        "_budget",
        "_expression",
        "_found",
        "_limits",
        "_listed",
        "_notices",
        "_percents",
        "_rows",
        "_whole",
    )

    def __init__(
        self,
        expression: Expression | None,
        whole: Evaluated[Pmf],
        asked: Interval | None,
        percents: Sequence[Fraction],
        budget: Budget,
    ) -> None:
        """Not public: call `distribution`. `asked` is the range of outcomes to list, or None for no list."""
        if percents and whole.bounds:
            rarest = min([min(each, 100 - each) for each in percents if 0 < each < 100], default=100) / 100
            whole = whole.until(lambda _: accurate_for(float(rarest)), budget)
        # The summary is read from `_whole`, and the columns from these rows of `_listed`. The two differ only
        # where the list needs explosions followed so far that the outcomes past its end had to be merged.
        self._whole = self._listed = whole
        self._notices = [*expression.notices, *whole.notices] if expression else [*whole.notices]
        if asked is None:
            self._rows = slice(0, 0)
        elif asked is EVERYTHING and not whole.bounds:  # no explosion was cut, so the list is the whole
            self._rows = slice(0, len(whole.result.weights))
        else:
            self._listed, self._rows, notices = listed(whole, asked, budget)
            self._notices += notices
            if self._listed.task is whole.task:
                self._whole = self._listed
        self._expression = expression
        self._percents = percents
        self._limits = budget.limits
        self._budget: Budget | None = budget  # None once the question's own has stopped counting
        self._found: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"<Distribution of {self.expr}>"

    @property
    def expr(self) -> str:
        """The expression in canonical form, which parses back to the same distribution."""
        return self._expression.canonical() if self._expression else ""

    @property
    def outcomes(self) -> NDArray[Any]:
        """The outcomes that can occur, ascending: integers if all are whole, and otherwise doubles."""
        outcomes: NDArray[Any] | None = self._found.get("outcomes")
        if outcomes is None:
            outcomes = self._found["outcomes"] = self._listed.result.plain_outcomes(self._rows)
        return outcomes

    @property
    def pmf(self) -> Floats:
        """The probability of each outcome."""
        column: Floats | None = self._found.get("pmf")
        if column is None:
            weights = self._listed.result.weights
            column, size = weights[self._rows], len(weights)
            if not 1e-9 < weights.item(size // 2) < 0.9:  # then one of them may have rounded to over 1
                column = np.minimum(column, 1.0)
            # The caller gets a copy, unless that would take longer than a long sum of fair dice did.
            elif size < _NOT_COPIED_FROM or not ((plain := self._plain_sum()) and plain.is_fair):
                column = column.copy()
            self._found["pmf"] = column
        return column

    @property
    def at_most(self) -> Floats:
        """The probability of each outcome or less."""
        return self._tail("at_most")

    @property
    def at_least(self) -> Floats:
        """The probability of each outcome or more.

        It is summed from the top, so it is right in a far tail.
        """
        return self._tail("at_least")

    @property
    def log10_pmf(self) -> Floats:
        """The logarithm of `pmf`.

        For sums of independent dice it goes on below 1e-300; otherwise it is NaN.
        """
        column: Floats | None = self._found.get("log10_pmf")
        if column is None:
            column = logarithms.log10_pmf(self._listed, self._rows, bool(self._expression), self._allowance())
            self._found["log10_pmf"] = column
            if np.isnan(column).any():
                self._notices.append(logarithms.UNDERFLOW)
        return column

    @property
    def omitted(self) -> float:
        """The probability of all the outcomes that are not listed."""
        weights, rows = self._listed.result.weights, self._rows
        if rows.stop - rows.start == len(weights):
            return 0.0
        return min(1.0, float(weights[: rows.start].sum() + weights[rows.stop :].sum()))

    @property
    def min(self) -> int | float | None:
        """The least outcome. None if there is none; or, with a warning, if it is not known."""
        return _plain_number(self._end("min"))

    @property
    def max(self) -> int | float | None:
        """The greatest outcome.

        None if there is none, as for `d6!`; or, with a warning, if it is not known.
        """
        return _plain_number(self._end("max"))

    @property
    def mean(self) -> float | None:
        """The mean, with no explosion cut short. None, with a warning, unless it is known to be right."""
        return self._moments()[0]

    @property
    def variance(self) -> float | None:
        """The variance, on the same terms as `mean`."""
        return self._moments()[1]

    @property
    def stddev(self) -> float | None:
        """The standard deviation, on the same terms as `mean`."""
        return self._moments()[2]

    @property
    def median(self) -> int | float | None:
        """The least outcome whose `at_most` reaches a half. For a d20 it is 10."""
        return _plain_number(self._median_and_mode()[0])

    @property
    def mode(self) -> int | float | None:
        """The smallest of the likeliest outcomes."""
        return _plain_number(self._median_and_mode()[1])

    @property
    def percentiles(self) -> dict[str, int | float | None]:
        """Those that were asked for, by their labels: `{"5": 6, "99.9": 18}`."""
        return {label: _plain_number(value) for label, value in self._percentiles().items()}

    @property
    def given_probability(self) -> float | None:
        """The probability of the condition after `given`; None if the expression has none."""
        return self._whole.rounded_given_probability

    @property
    def exact(self) -> dict[str, Any] | None:
        """With `exact=True`, a dict of the summary, `outcomes` and `pmf`, as Fractions. Otherwise None."""
        return self._found.get("exact")

    @property
    def simulation(self) -> DiceSimulation | None:
        """With `simulate`, a dict of estimates: `mean`, `stddev`, `outcomes`, `pmf` and `interval95`."""
        return self._found.get("simulation")

    @property
    def warnings(self) -> list[Notice]:
        """What to know about this answer: a list of dicts, each with a `code` and a `message`."""
        self._end("min"), self._end("max"), self._moments()  # each of which may add one
        return self._notices

    def _as_answer(self, columns: Sequence[str]) -> dict[str, Any]:
        """The fields of the `/v1/dice` answer, but for `expr`."""
        self._allowance().charge_arrays(len(self._listed.result.weights) * (2 + len(columns)))
        answer: dict[str, Any] = {"min": self.min, "max": self.max}
        answer["mean"], answer["variance"], answer["stddev"] = self._moments()
        answer["median"], answer["mode"] = map(_plain_number, self._median_and_mode())
        if self._whole.given_probability is not None:
            answer["given_probability"] = self.given_probability
        if self._percents:
            answer["percentiles"] = self.percentiles
        if columns:
            answer["outcomes"] = self.outcomes
            for name in columns:
                answer[name] = getattr(self, name)
            answer["omitted"] = self.omitted
        if "exact" in self._found:
            answer["exact"] = self.exact
        answer["warnings"] = self._notices
        return answer

    def _find_exact(self, columns: Sequence[str], budget: Budget) -> None:
        from oddsmith.dice.answers.exact import exact_distribution  # FLINT is slow to import

        median, mode = self._median_and_mode()
        points = {"min": self._end("min"), "max": self._end("max"), "median": median, "mode": mode}
        listing = Listed(self._listed, self._rows)
        self._found["exact"] = exact_distribution(
            self._whole,
            self._plain_sum(),
            points,
            self._percentiles(),
            listing,
            columns,
            self._notices,
            budget,
        )

    def _allowance(self) -> Budget:
        return self._budget or Budget(self._limits)

    def _plain_sum(self) -> PlainSum | None:
        return plain_sum(self._expression.tree) if self._expression else None

    def _end(self, name: Literal["min", "max"]) -> Rational | None:
        top = name == "max"
        if not self._whole.bounds:
            return self._whole.result.at(-top)
        if name not in self._found:
            self._found[name] = end_of(self._whole, top, self._allowance())
            if self._found[name] is NoEnd.UNKNOWN:
                side = "greatest" if top else "least"
                message = (
                    f"{name} is null: the {side} outcome, if there is one, lies too far in an explosion."
                )
                self._notices.append({"code": "unknown_end", "message": message})
        return None if isinstance(end := self._found[name], NoEnd) else end

    def _moments(self) -> Moments:
        moments: Moments | None = self._found.get("moments")
        if moments is None:
            plain = self._expression and plain_sum(self._expression.tree)
            moments = plain.rounded_moments() if plain else moments_of(self._whole, self._allowance())
            self._found["moments"] = moments
            if None in moments:
                self._notices.append(NO_MOMENTS)
        return moments

    def _median_and_mode(self) -> tuple[Rational, Rational]:
        pmf = self._whole.result
        median, mode = kernels.median_and_mode(pmf.weights, TIE)
        return pmf.at(median), pmf.at(mode)

    def _percentiles(self) -> dict[str, Rational | None]:
        """Each is found from its nearer end, where the running sum still has its digits."""
        if not self._percents:
            return {}
        pmf = self._whole.result
        at_most = kernels.running_sum(pmf.weights)
        beyond = -kernels.running_sum(pmf.weights, from_top=True)[1:]

        def percentile(percent: Fraction) -> Rational | None:
            if percent in (0, 100):
                return self._end("max" if percent else "min")
            if percent <= 50:
                return pmf.at(int(at_most.searchsorted(float(percent / 100) * (1 - TIE))))
            return pmf.at(int(beyond.searchsorted(-float(1 - percent / 100) * (1 + TIE))))

        return {percentile_label(percent): percentile(percent) for percent in self._percents}

    def _tail(self, name: Literal["at_most", "at_least"]) -> Floats:
        column: Floats | None = self._found.get(name)
        if column is None:
            sums = kernels.running_sum(self._listed.result.weights, from_top=name == "at_least")
            sums[0 if name == "at_least" else -1] = 1
            column = self._found[name] = sums[self._rows]
        return column


class _Unsolved(Distribution):
    """What `solve=False` gives: a `simulation`, and None for every exact field."""

    _NOT_KNOWN: Any = None
    outcomes = pmf = at_most = at_least = log10_pmf = omitted = _NOT_KNOWN
    min = max = mean = variance = stddev = median = mode = percentiles = given_probability = _NOT_KNOWN

    def __init__(self, expression: Expression, percents: Sequence[Fraction]) -> None:
        self._expression, self._percents = expression, percents
        self._notices, self._found = expression.notices, {}

    @property
    def warnings(self) -> list[Notice]:
        return self._notices

    def _as_answer(self, columns: Sequence[str]) -> dict[str, Any]:
        names = ["min", "max", "mean", "variance", "stddev", "median", "mode"]
        names += ["percentiles"] if self._percents else []
        names += ["outcomes", *columns, "omitted"] if columns else []
        return dict.fromkeys(names) | {"warnings": self._notices}


def distribution(
    expr: str,
    *,
    vars: VarsLike | None = None,
    dialect: str | None = None,
    from_: NumberLike | None = None,
    to: NumberLike | None = None,
    percentiles: Iterable[NumberLike] | NumberLike | None = None,
    depth: NumberLike | None = None,
    simulate: NumberLike | None = None,
    seed: NumberLike | None = None,
    solve: bool = True,
    exact: bool = False,
    budget: Budget | None = None,
) -> Distribution:
    """Find the distribution of a dice expression whose result is a number.

    Every probability of 1e-300 or more has a relative error of at most 1e-12.

    Args:
        expr: The roll, such as "3d6", "4d6kh3+2" or "let a=d20; if(a==20, d6!, 0)".
        vars: Named constants for it, such as `{"n": 5, "ac": 15}`.
        dialect: "roll20", "foundry" or "avrae", to read the roll as that tool does.
        from_: List no outcome below this. The mean and the rest of the summary still cover them all.
        to: List no outcome above this.
        percentiles: The percentiles to find, such as `[5, 50, 99.9]`.
        depth: Cut each explosion after this many extra dice, as a house rule would. Without it, explosions
            are followed as far as the answer needs.
        simulate: Also roll this many trials, and add `simulation`: estimates with their 95% intervals.
        seed: The same seed gives the same trials on every machine. Without one, it is drawn and reported.
        solve: With False, only simulate. The exact fields are then None.
        exact: Also compute in rationals, and fill in the result's `exact`.
        budget: The limits to work within, if not the default ones.

    Returns:
        A `Distribution`, with `outcomes`, `pmf`, `mean` and the other fields as attributes.

    Raises:
        InvalidExpression: The roll cannot be read, or has no distribution, as when it can divide by zero.
        InvalidParameter: Another argument is not valid.
        TooExpensive: The question passes a limit.

    Example:
        >>> roll = distribution("(n)d6kh3", vars={"n": 4}, percentiles=[90], exact=True)
        >>> round(roll.mean, 2), roll.percentiles, roll.exact["mean"]
        (12.24, {'90': 16}, Fraction(15869, 1296))
    """
    exact = exact is not False and read_boolean(exact, "exact")
    budget = budget or Budget()
    options = read_simulation(simulate, seed, solve, exact, budget)
    roll = _distribution(expr, vars, dialect, from_, to, percentiles, depth, ("pmf",), exact, options, budget)
    roll._budget = None  # its clock would count whatever the caller does before reading a field
    return roll


def describe(
    expr: str,
    *,
    columns: Sequence[str],
    exact: bool,
    budget: Budget,
    vars: VarsLike | None = None,
    dialect: str | None = None,
    from_: NumberLike | None = None,
    to: NumberLike | None = None,
    percentiles: Iterable[NumberLike] | None = None,
    depth: int | None = None,
    simulate: NumberLike | None = None,
    seed: NumberLike | None = None,
    solve: bool = True,
) -> DiceAnswer:
    """The answer of `/v1/dice`: the attributes of a Distribution, with the columns that are asked for."""
    if not columns or ("none" in columns and set(columns) != {"none"}):
        raise InvalidParameter(f"columns must list some of {', '.join(COLUMNS)}, or be just none.", "columns")
    names = [name for name in COLUMNS if name in columns]
    options = read_simulation(simulate, seed, solve, exact, budget)
    roll = _distribution(expr, vars, dialect, from_, to, percentiles, depth, names, exact, options, budget)
    with Blame("expr", budget):
        try:
            answer = {"expr": roll.expr, **roll._as_answer(names)}
        except TooExpensive as refusal:
            offer_estimate(refusal, options, exact=exact)
            raise
    if options:
        answer["simulation"] = roll.simulation
    if percentiles is not None:
        answer.setdefault("percentiles", {})
    return cast(DiceAnswer, answer)


def describe_pmf(
    pmf: Pmf, columns: Sequence[str], percents: Sequence[Fraction], budget: Budget, exact: Pmf | None = None
) -> dict[str, Any]:
    """As `describe`, but for `expr`, of a finite distribution that came from no expression.

    `columns` are among COLUMNS. Given the same distribution in rationals, the answer has an `exact` part.
    """

    def in_rationals(*_: object) -> Pmf:
        if exact is None:
            raise TooManyDigits
        return exact

    whole = Evaluated(Task(_NO_TREE, in_rationals), pmf, Truncation())
    roll = Distribution(None, whole, EVERYTHING, percents, budget)
    if exact:
        roll._find_exact(columns, budget)
    return roll._as_answer(columns)


def _distribution(
    expr: object,
    vars: object,
    dialect: object,
    from_: object,
    to: object,
    percentiles: object,
    depth: object,
    columns: Sequence[str],
    exact: bool,
    options: SimulationOptions | None,
    budget: Budget,
) -> Distribution:
    asked = EVERYTHING if from_ is to is None else _read_range(from_, to)
    percents = () if percentiles is None else read_percentiles(percentiles, "percentiles")
    try:
        expression = read_dice(expr, vars, dialect, budget)
        cut = None if depth is None else read_depth(depth)
        if options and not options.solve:
            roll: Distribution = _Unsolved(expression, percents)
        else:
            try:
                whole = evaluate(Task(expression.tree, Evaluator.pmf, cut), budget)
                roll = Distribution(expression, whole, asked if columns else None, percents, budget)
                if exact:
                    roll._find_exact(columns, budget)
            except TooExpensive as refusal:
                offer_estimate(refusal, options, expression.tree, exact=exact)
                raise
        if options:
            from oddsmith.dice.answers.sampling import make_sampler
            from oddsmith.sampling.estimates import estimate_distribution

            sampler = make_sampler(options.seed, cut, budget)
            roll._found["simulation"] = estimate_distribution(
                expression, sampler, options, columns, asked, percents, roll._notices
            )
            if options.solve and roll.stddev is None:  # the trials' own spread is then no guide
                roll._found["simulation"]["interval95"].update(mean=[None, None], stddev=[None, None])
    except Exception as error:
        blame(error, "expr", budget)
        raise
    return roll


def _plain_number(value: Rational | None) -> int | float | None:
    """An outcome as an answer shows it."""
    return value if value is None or isinstance(value, int) else as_float(value)


def _read_range(from_: object, to: object) -> Interval:
    lowest = -inf if from_ is None else read_number(from_, "from")
    highest = inf if to is None else read_number(to, "to")
    if lowest > highest:
        raise InvalidParameter("from must not be greater than to.", "from")
    return Interval(lowest, highest)

"""Evaluates a tree, and again with its explosions followed further, until the cut cannot matter.

A depth is given in digits: at a depth of 37, a run of hits is cut once going on has a chance under 1e-37.
Bounds cost far less than an evaluation, so they are tried at several depths first. One more evaluation is
then nearly always enough.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, inf, log10
from operator import attrgetter
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar

from oddsmith.accuracy import SMALLEST_PROMISED
from oddsmith.budget import Budget
from oddsmith.dice.bounds.analysis import Bounds, bounds_of
from oddsmith.dice.bounds.faults import PossibleFault
from oddsmith.dice.evaluation.evaluator import Evaluator
from oddsmith.dice.evaluation.plan import ImpossibleCondition
from oddsmith.dice.truncation import FIRST_DIGITS, Truncation
from oddsmith.errors import InvalidExpression, TooExpensive
from oddsmith.exact import TooManyDigits
from oddsmith.notation.tree import Apply, Node, gives_a_number
from oddsmith.notices import Notice
from oddsmith.pmf.arithmetic import FloatArithmetic, exact_arithmetic
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf

Result = TypeVar("Result", Pmf, Joint)
T = TypeVar("T")
# Tells from the bounds of each field whether the cut is deep enough for some purpose.
Check: TypeAlias = Callable[[Sequence[Bounds]], bool]

GUARD_DIGITS = 14  # a cut is harmless to a probability that is this many digits larger than the cut's own
DEEPEST = GUARD_DIGITS + 300  # a cut this deep is harmless to every probability that we promise
# Faults, ends and conditions are sought this far. Probabilities underflow there, but outcomes are still
# exact.
FURTHEST = 3_000
_LEAST_CUT_DIGITS = GUARD_DIGITS + 16  # enough to find where a list with no end may stop
_SMALLEST_ACCURATE = 1e-304  # the kernels keep their digits a little below the promised 1e-300
_OPTIONAL_SECONDS = 1.0  # the most that is spent on any one thing that an answer can go without
_uncertain_of, _faults_of = attrgetter("support.uncertain"), attrgetter("faults")
_WAY_ROUND = " Explosions are followed as far as the answer needs: depth would cut them short"


@dataclass(slots=True)
class Task(Generic[Result]):
    """What is to be evaluated, at whatever depth."""

    tree: Node
    read: Callable[[Evaluator, Node], Result]  # evaluates the tree, as `Evaluator.pmf` does
    depth: int | None = None  # the user's own cut, in dice and not in digits
    fields: Sequence[str | None] = (None,)  # of a record; None stands for a plain number
    is_exact: bool = False


@dataclass(slots=True)
class Evaluated(Generic[Result]):
    """A task's result at one depth, with bounds on what cutting its explosions there can have changed."""

    task: Task[Result]
    result: Result
    truncation: Truncation
    bounds: Sequence[Bounds] = ()  # of each field; none if no explosion was cut
    faint: float = SMALLEST_PROMISED  # smaller probabilities may have lost their digits
    notices: Sequence[Notice] = ()

    @property
    def is_uncertain(self) -> bool:
        return not is_certain(self.bounds)

    @property
    def given_probability(self) -> Any:
        """If the tree ends in `given`, that condition's probability; otherwise None."""
        tree = self.task.tree
        if type(tree) is Apply and tree.function == "trunc":  # some dialects end with that
            tree = tree.arguments[0]
        return self.truncation.conditions.get(tree)

    @property
    def rounded_given_probability(self) -> float | None:
        return None if self.given_probability is None else float(self.given_probability)

    def digits_until(self, check: Check, budget: Budget, most: int = DEEPEST) -> int | None:
        """A greater depth at which the bounds will pass a check; None if there is none up to `most`."""
        for digits in _depths_between(self.truncation.digits, self.digits_for_cut(most)):
            if check(_bounds(self.task, self.truncation.at_depth(digits), budget)):
                return digits
        return None

    def digits_for_cut(self, cut_digits: float) -> int:
        """The depth at which the probability that any run is cut falls to 10^-cut_digits."""
        reached = min(each.cut_digits for each in self.bounds)
        if reached == -inf:
            raise with_advice(
                TooExpensive("These dice explode on top of each other too often to be bounded.")
            )
        return ceil(self.truncation.digits + cut_digits - reached)

    def until(self, check_for: Callable[["Evaluated[Result]"], Check], budget: Budget) -> "Evaluated[Result]":
        """Goes deeper until the bounds pass a check, or reach DEEPEST.

        Each new result makes its own check.
        """
        evaluated = self
        while evaluated.is_uncertain and not (check := check_for(evaluated))(evaluated.bounds):
            deepest = evaluated.digits_for_cut(DEEPEST)
            if deepest <= evaluated.truncation.digits:
                break
            try:
                evaluated = evaluated.at(evaluated.digits_until(check, budget) or deepest + 1, budget)
            except TooExpensive as refusal:
                raise with_advice(refusal) from None
        return evaluated

    def at(self, digits: int, budget: Budget) -> "Evaluated[Result]":
        """Evaluates the same task again, at this depth."""
        deeper: Evaluated[Result] = _evaluate_at(self.task, digits, budget)
        deeper.notices = [*deeper.notices, *(each for each in self.notices if each["code"] != "underflow")]
        return deeper

    def exact_given_probability(self, budget: Budget) -> Any:
        """The condition's chance can be exact although the result is not: `let x = d6!; x given x > 10`."""
        if self.given_probability is None or any(each.is_rescaled for each in self.bounds):
            return None
        task = replace(self.task, is_exact=True)
        exact = if_affordable(partial(_evaluate_at, task, self.truncation.digits), budget)
        return exact.given_probability if exact else None

    def in_rationals(self, budget: Budget) -> "Evaluated[Result] | None":
        """Evaluates again in rationals; None if the cut matters at every depth.

        It takes the least depth at which the cut cannot matter, since that keeps the fractions short.
        """
        task, digits = replace(self.task, is_exact=True), self.truncation.digits
        if self.is_uncertain:
            deeper = self.digits_until(is_certain, budget)
            exact = deeper and if_affordable(lambda share: _evaluate_at(task, deeper, share), budget)
            return exact if exact and not exact.is_uncertain else None
        for shallower in _depths_between(1, digits) if self.bounds else ():
            if is_certain(_bounds(task, self.truncation.at_depth(shallower), budget)):
                return _evaluate_at(task, shallower, budget)
        return _evaluate_at(task, digits, budget)


def evaluate(task: Task[Result], budget: Budget, digits: int = FIRST_DIGITS) -> Evaluated[Result]:
    """Evaluates deeply enough for the bulk of the distribution, and to meet any fault that it has."""
    evaluated: Evaluated[Result] = _evaluate_at(task, digits, budget)
    if not evaluated.bounds:
        return evaluated
    if evaluated.bounds[0].cut_digits < _LEAST_CUT_DIGITS:
        evaluated = evaluated.until(lambda _: accurate_for(1e-16), budget)
    if any(map(_faults_of, evaluated.bounds)) and (fault := _seek_faults(evaluated, budget)):
        message = (
            f"Far out in an explosion this may {fault.words}, at position {fault.position}."
            " If it can, however rarely, it has no distribution."
        )
        evaluated.notices = [*evaluated.notices, {"code": "may_be_undefined", "message": message}]
    return evaluated


def is_certain(bounds: Sequence[Bounds]) -> bool:
    return not any(map(_uncertain_of, bounds))


def accurate_for(probability: float) -> Check:
    """Makes the check that a probability of about this size is accurate, whichever outcome has it."""
    needed = GUARD_DIGITS - log10(max(probability, SMALLEST_PROMISED))
    return lambda bounds: all(each.cut_digits >= needed or not each.uncertain for each in bounds)


def with_advice(refusal: TooExpensive, more: str = "") -> TooExpensive:
    """Adds the ways round a refusal that comes of following explosions."""
    advised, advice = copy(refusal), f"{_WAY_ROUND}{more}."
    advised.detail = refusal.detail.partition(_WAY_ROUND)[0]
    advised.with_aside(advice).extend(advice.strip())
    return advised


def _depths_between(start: int, last: int) -> Iterator[int]:
    """Each is half as deep again as the one before."""
    digits = start
    while digits < last:
        digits = min(digits + (digits + 1) // 2, last)
        yield digits


def _bounds(task: Task[Result], truncation: Truncation, budget: Budget) -> list[Bounds]:
    return [bounds_of(task.tree, truncation, budget, field) for field in task.fields]


def _evaluate_at(task: Task[Result], digits: int, budget: Budget) -> Evaluated[Result]:
    """Evaluates at this depth; or deeper, if no roll meets a condition until then."""
    truncation = Truncation(task.depth, digits)
    arithmetic = exact_arithmetic(budget) if task.is_exact else FloatArithmetic(budget)
    try:
        evaluated = Evaluated(task, task.read(Evaluator(arithmetic, truncation), task.tree), truncation)
    except ImpossibleCondition as refusal:
        if not truncation.followed or not any(each.is_rescaled for each in _bounds(task, truncation, budget)):
            raise  # longer runs would not help
        if digits < DEEPEST:
            return _evaluate_at(task, min(2 * digits, DEEPEST), budget)
        deeper = partial(_evaluate_at, task, min(2 * digits, FURTHEST))
        if digits < FURTHEST and (found := if_affordable(deeper, budget)):
            return found
        raise too_rare(refusal, digits) from None
    except TooExpensive as refusal:
        raise (with_advice(refusal) if truncation.followed else refusal) from None
    if truncation.condition_digits > 4 and not task.is_exact:
        evaluated = _mend_underflow(evaluated, budget)
    if evaluated.truncation.followed:
        evaluated.bounds = _bounds(task, evaluated.truncation, budget)
    return evaluated


def _mend_underflow(evaluated: Evaluated[Result], budget: Budget) -> Evaluated[Result]:
    """Turns to rationals if probabilities underflowed before they were divided by a rare condition's."""
    task, truncation = evaluated.task, evaluated.truncation
    faint = _SMALLEST_ACCURATE * 10 ** min(truncation.condition_digits, 305)
    if evaluated.result.weights.min() >= faint:
        return evaluated

    def in_rationals(share: Budget) -> Evaluated[Result]:
        afresh = Truncation(task.depth, truncation.digits)
        result = task.read(Evaluator(exact_arithmetic(share), afresh), task.tree)
        result.weights = result.weights.astype(float)
        return Evaluated(task, result, afresh)

    if faint > 1e-20:
        try:
            return in_rationals(budget)
        except TooManyDigits:
            raise budget.limits.refusal("exact_digits") from None
    message = f"The condition is so rare that probabilities under {faint:.0e} may be wrong."
    evaluated.faint, evaluated.notices = faint, [{"code": "underflow", "message": message}]
    return if_affordable(in_rationals, budget) or evaluated


def _seek_faults(evaluated: Evaluated[Result], budget: Budget) -> PossibleFault | None:
    """Evaluates as deep as the possible faults lie, so that the evaluator raises any that is real.

    Returns one that may lie deeper still.
    """

    def unsettled(bounds: Sequence[Bounds]) -> list[PossibleFault]:
        return [fault for each in bounds for fault in each.faults if not _is_ruled_out(fault, budget)]

    faults = unsettled(evaluated.bounds)
    if not faults:
        return None
    enough = evaluated.digits_until(lambda bounds: not unsettled(bounds), budget, FURTHEST)
    for digits in [enough] if enough else [3 * FIRST_DIGITS, DEEPEST, FURTHEST]:
        if digits > evaluated.truncation.digits:
            deeper = if_affordable(partial(evaluated.at, digits), budget)
            if deeper is None:
                break
            if not (faults := unsettled(deeper.bounds)):
                return None
    return faults[0]


def _is_ruled_out(fault: PossibleFault, budget: Budget) -> bool:
    return fault.is_self_contained and roll_alone(fault.node, Truncation(), budget) is not None


def roll_alone(node: Node, truncation: Truncation, budget: Budget) -> Pmf | None:
    """The distribution of a part of a tree that reads no names; None if it has none of its own."""
    if not gives_a_number(node):
        return None
    try:
        return Evaluator(FloatArithmetic(budget), truncation).pmf(node)
    except InvalidExpression:  # it may be in an arm that is never taken
        return None


def too_rare(refusal: ImpossibleCondition, digits: int) -> TooExpensive:
    """The refusal for a condition that no roll has met so far, although a longer run might."""
    return TooExpensive(
        "No roll met the condition after 'given' while explosions were followed, until going on had a"
        f" probability under 1e-{digits}. If the condition can hold at all, it is too rare to compute.",
        refusal.parameter,
        refusal.position,
    )


def if_affordable(work: Callable[[Budget], T], budget: Budget) -> T | None:
    """Does work that an answer can go without.

    It gets a share of the budget, and gives None if that runs out.
    """
    try:
        return work(_Share(budget))
    except (TooExpensive, TooManyDigits):
        return None
    finally:
        budget.seconds_left()  # reading the clock books the time that the work took


class _Share(Budget):
    def __init__(self, whole: Budget) -> None:
        super().__init__(replace(whole.limits, cpu_seconds=min(_OPTIONAL_SECONDS, whole.seconds_left() / 2)))
        self._whole = whole

    def refuse(self, limit: str, amount: float | None = None) -> NoReturn:
        if limit == "cpu_seconds" and self.limits.cpu_seconds == _OPTIONAL_SECONDS:
            raise self.limits.refusal(limit)
        # The whole budget was too small to give a full share. On the server, that asks for a larger one.
        self._whole.refuse(limit, amount)

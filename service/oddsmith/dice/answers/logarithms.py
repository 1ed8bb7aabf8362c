"""Logarithms of probabilities that are too small for a double, for sums of independent parts.

Multiplying each die's probability of x by exp(tilt * x) multiplies the sum's by the same factor. So a
tilt that moves the mean out to a far outcome brings that outcome back into range, and can be undone in logs.
"""

from math import log

import numpy as np

from oddsmith.accuracy import SMALLEST_PROMISED
from oddsmith.budget import Budget
from oddsmith.core import dice as kernels
from oddsmith.core.native import Floats
from oddsmith.dice.evaluation.evaluator import Evaluator
from oddsmith.dice.evaluation.shapes import fair_dice_of, one_die_of
from oddsmith.dice.explosions.deepening import Evaluated
from oddsmith.dice.truncation import Truncation
from oddsmith.notation.tree import Node, Number, Pool, Product, Sum
from oddsmith.notices import Notice
from oddsmith.pmf.arithmetic import Arithmetic, FloatArithmetic
from oddsmith.pmf.convolution import add_copies, add_pmfs
from oddsmith.pmf.join import combine_pairs
from oddsmith.pmf.pmf import Pmf, certain, negate_pmf
from oddsmith.pmf.rational_array import Flags

UNDERFLOW: Notice = {
    "code": "underflow",
    "message": "A probability is above 0 but below 1e-300, and its logarithm is null: logarithms go further"
    " only for sums of independent dice.",
}


def log10_pmf(evaluated: Evaluated[Pmf], wanted: slice, has_tree: bool, budget: Budget) -> Floats:
    """The wanted entries. One that has underflowed is NaN, unless the tree is a sum that can be tilted."""
    weights = evaluated.result.weights
    budget.charge_arrays(3 * len(weights))
    logs = np.log10(np.where(weights >= evaluated.faint, weights, np.nan))
    if weights[top := weights.argmax()] > 0.5:
        logs[top] = np.log1p(-np.delete(weights, top).sum()) / log(10) + 0.0
    missing = np.zeros(len(logs), bool)
    missing[wanted] = np.isnan(logs[wanted])
    if missing.any() and has_tree and not evaluated.bounds:
        task = evaluated.task
        far = _FarTails(task.tree, evaluated.result, FloatArithmetic(budget), task.depth)
        while missing.any() and far.is_possible:
            target = int(missing.argmax())
            found = far.logs_around(target)
            logs = np.where(missing, found, logs)
            missing &= np.isnan(found)
            missing[target] = False
    return logs[wanted]


def log10_of_event(
    tree: Node, pmf: Pmf, event: Flags, arithmetic: Arithmetic, depth: int | None
) -> float | None:
    """The logarithm of the probability of one outcome, or of a tail, that has underflowed; or None."""
    far = _FarTails(tree, pmf, arithmetic, depth)
    if not far.is_possible:
        return None
    (members,) = event.nonzero()
    nearest = int(members[np.abs(members - pmf.weights.argmax()).argmin()])
    logs = far.logs_around(nearest)[event]
    if np.isnan(logs).all():
        return None
    largest = np.nanmax(logs)
    return float(largest + np.log10(np.nansum(10 ** (logs - largest))))


class _FarTails:
    """A sum, split into independent parts that can be tilted. `is_possible` says whether they all can."""

    def __init__(self, tree: Node, pmf: Pmf, arithmetic: Arithmetic, depth: int | None) -> None:
        self.arithmetic = arithmetic
        terms = [(sign, term) for sign, term in _open_sums(tree) if not isinstance(term, Number)]
        self.fair = fair_dice_of(terms[0][1]) if len(terms) == 1 and isinstance(terms[0][1], Pool) else None
        truncation = Truncation(depth)
        self.parts = [
            _split_into_copies(sign, term, Evaluator(arithmetic, truncation)) for sign, term in terms
        ]
        self.is_possible = (
            not truncation.followed
            and pmf.outcomes.bound < 2**53
            and all(one.weights.min() >= SMALLEST_PROMISED for _, one in self.parts)
        )
        # Outcomes are measured from the lowest, for each part and for the sum alike.
        self.outcomes = _from_lowest(pmf) if self.is_possible else np.zeros(0)

    def logs_around(self, index: int) -> Floats:
        """Logarithms for the outcomes near one; NaN for those that are too far from it."""
        arithmetic = self.arithmetic
        if self.fair:
            arithmetic.budget.charge_arrays(4 * len(self.outcomes))
            return kernels.fair_sum_log10(self.fair[0], self.fair[2])
        # The mean cannot quite reach the first or last outcome.
        inward = self.outcomes[1 if index == 0 else index - 1]
        tilt = self._tilt_towards(0.9 * self.outcomes[index] + 0.1 * inward)
        total, log_scale = certain(0, arithmetic), 0.0
        for count, one in self.parts:
            weights, log_total = _tilt_weights(one, tilt)
            total = add_pmfs(total, add_copies(Pmf(one.outcomes, weights), count, arithmetic), arithmetic)
            log_scale += count * log_total
        arithmetic.budget.charge_arrays(5 * len(total))
        in_range = np.where(total.weights >= SMALLEST_PROMISED, total.weights, np.nan)
        return (np.log(in_range) + (log_scale - tilt * self.outcomes)) / log(10)

    def _tilt_towards(self, mean: float) -> float:
        """The tilt that gives the sum this mean."""
        # Bisect on a scale that is logarithmic far from 0, since faces may be of any size.
        low, high, unit = -60.0, 60.0, 1 / self.outcomes[-1]
        for _ in range(40):
            middle = (low + high) / 2
            tilt = unit * np.sinh(middle)
            self.arithmetic.budget.tick(sum(15 + len(one) / 60 for _, one in self.parts))
            reached = sum(
                count * (_tilt_weights(one, tilt)[0] * _from_lowest(one)).sum() for count, one in self.parts
            )
            low, high = (middle, high) if reached < mean else (low, middle)
        return float(tilt)


def _open_sums(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """A sum's terms, with inner sums opened up."""
    if type(node) is not Sum:
        return [(sign, node)]
    return [each for own, term in node.terms for each in _open_sums(term, sign * own)]


def _split_into_copies(sign: int, term: Node, evaluator: Evaluator) -> tuple[int, Pmf]:
    """A term as a number of independent copies of one distribution."""
    if isinstance(term, Product) and all(factor.operator == "*" for factor in term.factors):
        random = [each for each in term.children() if each.is_random]
        if len(random) == 1:  # scaling a sum scales each of its dice
            count, one = _split_into_copies(sign, random[0], evaluator)
            for constant in (each for each in term.children() if not each.is_random):
                one = combine_pairs("*", one, evaluator.pmf(constant), evaluator.arithmetic)
            return count, one
    count = 1
    if isinstance(term, Pool) and isinstance(term.count, Number) and not term.has_keeps:
        count, term = int(term.count.value), one_die_of(term)
    one = evaluator.pmf(term) if count else certain(0, evaluator.arithmetic)
    return count, one if sign > 0 else negate_pmf(one)


def _from_lowest(pmf: Pmf) -> Floats:
    outcomes = pmf.outcomes.approximate()
    return outcomes - outcomes[0]  # type: ignore[no-any-return]


def _tilt_weights(one: Pmf, tilt: float) -> tuple[Floats, float]:
    """The tilted weights, and the logarithm of what they summed to before they were scaled back to 1."""
    logs = np.log(one.weights) + tilt * _from_lowest(one)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum(), float(logs.max() + np.log(weights.sum()))

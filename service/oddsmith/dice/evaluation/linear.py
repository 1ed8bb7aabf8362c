"""Sums of what one named pool shows, such as `count(p, 6) - count(p, 1)` or `nth(p, 1) - nth(p, 5)`.

Such a sum needs no joint distribution of its terms, because it is only another way to total the pool. Counts
give each face a worth, and ranks give each of the sorted dice a multiplier.
"""

import numpy as np

from oddsmith.dice.evaluation.recipes import list_written
from oddsmith.dice.evaluation.shapes import MANY_DICE, is_rank, written
from oddsmith.dice.evaluation.sources import Evaluates
from oddsmith.dice.pools.keep import weigh_ranks
from oddsmith.notation.tree import FACES, Name, Node, Number, Pool, Product, Query, Rational, Sum
from oddsmith.pmf import operations
from oddsmith.pmf.arithmetic import Arithmetic
from oddsmith.pmf.convolution import add_constant, add_copies
from oddsmith.pmf.pmf import Pmf, merge_outcomes
from oddsmith.pmf.rational_array import RationalArray

# These methods work on every whole number in the span of the sum. The walk is quicker where few of those can
# occur, or where a comparison with a wide sum is soon settled.
_LARGEST_MULTIPLIER = 10
_WIDEST_SPAN, _WIDEST_EXACT_SPAN = 100_000, 10_000


class _LinearForm:
    """A sum of whole multiples of a pool's total, its counts and its ranks, and of a constant."""

    __slots__ = ("constant", "counts", "counts_size", "ranks", "ranks_size", "total")

    def __init__(self) -> None:
        self.constant: Rational = 0
        self.total = 0
        self.counts: list[tuple[int, Rational, Rational]] = []  # a multiplier, and the ends of the range
        self.ranks: dict[int, int] = {}  # the multiplier of each
        self.counts_size = self.ranks_size = 0  # the sums of the multipliers' sizes

    def add(self, node: Node, times: int) -> bool:
        """Adds a multiple of a node in which every name is the pool's. Returns whether it is of this form."""
        if type(node) is Query:
            if type(node.pool) is not Name or node.feature is FACES:
                return False
            function, arguments, _ = node.feature
            if function == "count":
                self.counts.append((times, arguments[0], arguments[-1]))
                self.counts_size += abs(times)
            elif function == "nth" and is_rank(arguments[0]):
                rank = int(arguments[0])
                self.ranks[rank] = self.ranks.get(rank, 0) + times
                self.ranks_size += abs(times)
            else:
                return False
        elif type(node) is Sum:
            for sign, term in node.terms:
                if not self.add(term, sign * times):
                    return False
        elif type(node) is Number:
            self.constant += times * node.value
        elif type(node) is Name:
            self.total += times
        elif type(node) is Product and len(node.factors) == 1 and node.factors[0].operator == "*":
            left, right = node.children()
            factor, other = (written(left), right) if type(left) is Number else (written(right), left)
            return 0 < factor * abs(times) <= _LARGEST_MULTIPLIER and self.add(other, factor * times)
        else:
            return False
        return True

    def roll_worth(self, die: Pmf, arithmetic: Arithmetic) -> Pmf:
        """What one die adds to the sum, if that has no ranks."""
        budget, size = arithmetic.budget, len(die.weights)
        budget.tick(len(self.counts) * (2 + size / 2_000))
        counted = np.zeros(size, np.int64)
        for times, low, high in self.counts:
            faces = die.between(low, high)
            counted[faces.start : faces.stop] += times
        worths = RationalArray(counted, None, self.counts_size)
        if self.total:
            own = operations.binary("*", die.outcomes, self.total, budget)
            worths = operations.binary("+", worths, own, budget)
        return merge_outcomes(worths, die.weights, arithmetic)


def sum_linear(pool: Node, body: Node, evaluator: Evaluates) -> Pmf | None:
    """The distribution of a sum whose only name stands for this pool.

    None unless the pool is identical dice with no modifiers, and the sum has either counts or ranks.
    """
    if type(pool) is not Pool or pool.modifiers or pool.counting or pool.records or pool.members:
        return None
    form, dice, arithmetic = _LinearForm(), written(pool.count), evaluator.arithmetic
    if not (0 < dice < MANY_DICE and form.add(body, 1)):
        return None
    if bool(form.counts) is bool(form.ranks):  # counts beside ranks need the walk
        return None
    if (contents := list_written(pool, dice, evaluator)) is None:
        return None
    die = contents[0][0]
    assert isinstance(die, Pmf)
    faces_added = abs(form.total) * dice + form.ranks_size
    span = faces_added * (len(die.weights) - 1) + dice * form.counts_size
    widest = _WIDEST_EXACT_SPAN if arithmetic.is_exact else _WIDEST_SPAN
    if (faces_added and die.first is None) or span >= widest or span >= arithmetic.budget.limits.outcomes:
        return None
    if form.ranks:
        multipliers = [form.total] * dice
        for rank, times in form.ranks.items():
            if rank <= dice:
                multipliers[rank - 1] += times
        found = weigh_ranks(die, multipliers, arithmetic)
    else:
        found = add_copies(form.roll_worth(die, arithmetic), dice, arithmetic)
    return None if found is None else add_constant(found, form.constant, arithmetic)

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

_LARGEST_MULTIPLIER = 100  # larger ones spread the sums too thinly for a convolution


class _LinearForm:
    """A sum of whole multiples of a pool's total, its counts and its ranks, and of a constant."""

    __slots__ = ("constant", "counts", "ranks", "total")

    def __init__(self) -> None:
        self.constant: Rational = 0
        self.total = 0
        self.counts: list[tuple[int, Rational, Rational]] = []  # a multiplier, and the ends of the range
        self.ranks: dict[int, int] = {}  # the multiplier of each

    def add(self, node: Node, times: int) -> bool:
        """Adds a multiple of a node that uses no other name. Returns whether the node is of this form."""
        if type(node) is Query:
            if type(node.pool) is not Name or node.feature is FACES:
                return False
            function, arguments, _ = node.feature
            if function == "count":
                self.counts.append((times, arguments[0], arguments[-1]))
            elif function == "nth" and is_rank(arguments[0]):
                rank = int(arguments[0])
                self.ranks[rank] = self.ranks.get(rank, 0) + times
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
        budget, size, bound = arithmetic.budget, len(die.weights), 0
        budget.tick(len(self.counts) * (2 + size / 2_000))
        counted = np.zeros(size, np.int64)
        for times, low, high in self.counts:
            faces = die.between(low, high)
            counted[faces.start : faces.stop] += times
            bound += abs(times)
        worths = RationalArray(counted, None, bound)
        if self.total:
            own = operations.binary("*", die.outcomes, self.total, budget)
            worths = operations.binary("+", worths, own, budget)
        return merge_outcomes(worths, die.weights, arithmetic)


def sum_linear(pool: Node, body: Node, evaluator: Evaluates) -> Pmf | None:
    """The distribution of a sum whose only name stands for this pool.

    None unless the pool is like dice without modifiers, and the sum has either counts or ranks.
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
    if form.ranks:
        multipliers = [form.total] * dice
        for rank, times in form.ranks.items():
            if rank <= dice:
                multipliers[rank - 1] += times
        found = weigh_ranks(die, multipliers, arithmetic)
    else:
        found = add_copies(form.roll_worth(die, arithmetic), dice, arithmetic)
    return None if found is None else add_constant(found, form.constant, arithmetic)

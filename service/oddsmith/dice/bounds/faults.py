"""Finds the errors that the evaluator might report if it followed an explosion further.

`1/((d6!) - 301)` divides by zero once in 6^51 rolls, which is past the first cut. It has no distribution.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from oddsmith.dice.bounds.support import Support, snap_inwards
from oddsmith.intervals import End, Interval
from oddsmith.notation.tree import Explode, Given, Node, Pool, Reroll

_MOST_FACES = 100  # of each run of faces, that are tried one by one


class PossibleFault(NamedTuple):
    node: Node
    position: int
    words: str  # they complete "This may …"
    is_self_contained: bool  # no cut changes what the node is given, so rolling it alone settles the matter


class FaultFinder:
    """Each `check_` method is given an operand that is valid for only some values.

    The evaluator has already seen the values that no cut can change, so only the others are checked.
    """

    __slots__ = ("_found", "open_given", "uncertain_choices")

    def __init__(self) -> None:
        self._found: dict[tuple[int, str], PossibleFault] = {}
        # How many of the choices around the current node a cut can change. If any can, the evaluator may
        # never have come here, and every value is checked.
        self.uncertain_choices = 0
        self.open_given: Given | None = (
            None  # the `given` around the current node, if a cut can change its names
        )

    def found(self) -> list[PossibleFault]:
        return list(self._found.values())

    def check_divisor(self, node: Node, position: int, divisor: Support) -> None:
        if not divisor.is_nonzero:
            self._check(node, divisor, _holds_zero, "divide by zero", position)

    def check_power(self, node: Node, base: Support, exponent: Support) -> None:
        self._check(node, exponent, lambda _: not exponent.is_whole, "raise to a power that is not whole")
        if exponent.values.low < 0 and _holds_zero(base.values) and not base.is_nonzero:
            self._check(node, base, _holds_zero, "raise 0 to a negative power")
            self._check(node, exponent, lambda each: each.low < 0, "raise 0 to a negative power")

    def check_probability(self, node: Node, probability: Support) -> None:
        words = "flip with a probability outside 0 to 1"
        self._check(node, probability, lambda each: each.low < 0 or each.high > 1, words)

    def check_whole(self, node: Node, number: Support, least: int, what: str) -> None:
        """For a number of dice, sides or copies, or a rank."""
        if number.uncertain or self.uncertain_choices:
            words = f"have a {what} that is not whole, or is under {least}"
            self._check(node, number, lambda each: each.low < least or not number.is_whole, words)

    def check_weights(self, node: Node, weights: Sequence[Support], total: Support) -> None:
        for weight in weights:
            self._check(node, weight, lambda each: each.low < 0, "have a negative weight")
        self._check(node, total, _holds_zero, "have weights that are all 0")

    def check_cards_left(self, node: Node, left: Support) -> None:
        self._check(node, left, lambda each: each.low < 0, "draw more cards than the deck holds")

    def check_key(self, node: Node, key: Support, entries: Sequence[Interval]) -> None:
        def is_missing(keys: Interval) -> bool:
            low = keys.low
            for entry in sorted(entries):
                if entry.low <= low <= entry.high:
                    if keys.high <= entry.high:
                        return False
                    low = entry.high + key.spacing - entry.high % key.spacing if key.spacing else entry.high
            return low <= keys.high

        self._check(node, key, is_missing, "look up a key that the table lacks")

    def check_die_stops(self, pool: Pool, sides: Support, weights: Sequence[Support] = ()) -> None:
        """A die never stops if every face that it has explodes, or is rolled again."""
        if not (
            self.uncertain_choices or sides.uncertain or (weights and any(each.uncertain for each in weights))
        ):
            return

        def never_stops(sizes: Interval) -> bool:
            # The die with the fewest faces is the likeliest not to stop.
            runs: Sequence[tuple[End, End, End]] = pool.faces or [(1, max(sizes.low, 1), 1)]
            if weights:
                runs = [run for run, weight in zip(runs, weights, strict=True) if weight.values.low > 0]
            faces = {min(low + at, high) for low, high, _ in runs for at in range(_MOST_FACES)}
            faces.update(high for _, high, _ in runs)
            return any(
                all(any(point.holds(face) for point in each.points) for face in faces)  # type: ignore[arg-type]
                if each.points
                else len(faces) <= 1
                for each in pool.modifiers
                if (isinstance(each, Explode) and each.style != "once")
                or (isinstance(each, Reroll) and not each.once)
            )

        for operand in (sides, *weights):
            self._check(pool, operand, never_stops, "roll a die that never stops")

    def check_condition(self, truth: Support) -> None:
        if self.open_given and truth.values.low == 0:
            self._add(self.open_given, self.open_given.position, "have a condition that cannot hold", False)

    def _check(
        self,
        node: Node,
        operand: Support,
        is_wrong: Callable[[Interval], bool],
        words: str,
        position: int | None = None,
    ) -> None:
        unseen = (operand.values,) if self.uncertain_choices else operand.uncertain
        if any(is_wrong(snap_inwards(each, operand.spacing)) for each in unseen):
            self._add(node, node.position if position is None else position, words, bool(operand.uncertain))

    def _add(self, node: Node, position: int, words: str, is_uncertain: bool) -> None:
        if is_uncertain or (position, words) not in self._found:
            is_self_contained = not (is_uncertain or node.reads)
            self._found[position, words] = PossibleFault(node, position, words, is_self_contained)


def _holds_zero(values: Interval) -> bool:
    return values.low <= 0 <= values.high

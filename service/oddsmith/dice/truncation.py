"""Says where the evaluator stops following explosions, and keeps the record of where it did."""

from collections.abc import Mapping, Sequence
from math import log10
from types import MappingProxyType
from typing import Any, NamedTuple

from oddsmith.intervals import Interval
from oddsmith.notation.tree import Explode, Given, Modifier, Node

FIRST_DIGITS = 37  # enough for nearly every question, so that most are evaluated once
# Runs that are followed further than this are followed for outcomes whose probabilities underflow.
_DEEPEST_TRIMMED = 330
_DIGITS_OF_UNDERFLOW = 3_000  # how rare a condition is taken to be, if its probability reads 0


class Followed(NamedTuple):
    """How far one die's explosion was followed.

    An explosion adds a run of dice: some hits, which explode in turn, and then one miss, which does not.
    `hits` and `misses` are the least and the greatest face of each.
    """

    least_hits: int  # no run was cut before it had so many
    hits: Interval
    misses: Interval


class Truncation:
    """Where explosions stop.

    With `depth`, the user has asked for it: each die adds at most that many. Otherwise a run of hits is
    followed until going on has a chance under 10^-digits, and is then made to miss, so every outcome computed
    can really occur. `followed` records where that happened, for `bounds` to work out what it can affect.
    The conditions are recorded too, since dividing by a rare one magnifies a cut.
    """

    may_trim = False  # some total may have dropped its far outcomes, whose probabilities underflow
    condition_digits = 0.0  # the rarest condition of any `given` had a probability of 10^-condition_digits
    conditions: Mapping[Node, Any] = MappingProxyType({})  # each one's least probability, by its Given

    def __init__(self, depth: int | None = None, digits: int = FIRST_DIGITS) -> None:
        self.depth = depth
        self.digits = digits
        self.followed: dict[Explode, list[Followed]] = {}

    def note_condition(self, node: Given, least: Any) -> None:
        """Takes the least probability of a `given`'s condition in any binding, as a double or a rational."""
        if isinstance(least, float):
            least = min(float(least), 1.0)
            digits = -log10(least) if least else _DIGITS_OF_UNDERFLOW
        else:
            digits = log10(int(least.q)) - log10(int(least.p))
        self.conditions = {**self.conditions, node: least}
        self.condition_digits = max(self.condition_digits, digits)

    def is_open_above(self, modifiers: Sequence[Modifier]) -> bool:
        """Whether the last modifier leaves a total with no greatest value, which may then be trimmed."""
        if modifiers and type(last := modifiers[-1]) is Explode and self.digits <= _DEEPEST_TRIMMED:
            for run in self.followed.get(last, ()):
                if run.hits.low > 0:
                    self.may_trim = True
                    return True
        return False

    def at_depth(self, digits: int) -> "Truncation":
        """Foresees the record at another depth, without evaluating. Its runs are, if anything, too short."""
        other = Truncation(self.depth, digits)
        other.may_trim, other.condition_digits = (
            self.may_trim and digits <= _DEEPEST_TRIMMED,
            self.condition_digits,
        )
        other.followed = {
            explode: [
                run._replace(least_hits=(run.least_hits - 1) * digits // self.digits + 1) for run in runs
            ]
            for explode, runs in self.followed.items()
        }
        return other

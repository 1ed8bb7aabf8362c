"""A finite Markov chain, as the solver takes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from oddsmith.core.native import Floats, Integers

NO_END = -1


@dataclass(frozen=True)
class Chain:
    """States 0 to n - 1. State i moves to `targets[k]` with `probabilities[k]`, for each k from
    `offsets[i]` up to `offsets[i + 1]`.

    Every listed move is possible, so none has probability 0; a row may list a target twice. Each row sums
    to 1, except that the row of a state that ends the game is empty. A state that is no end may loop for ever.
    """

    offsets: Integers
    targets: Integers
    probabilities: Floats
    # The states that the game may start in, each with a positive rational: int, Fraction or fmpq.
    start: Mapping[int, Any]
    # For each state, its index in `end_names`, or NO_END. An end may have any number of states, or none.
    end_of: Integers
    end_names: Sequence[str]
    name_of: Callable[[int], str]
    # `probabilities` as rationals. Exact answers need them; given them, other answers are spared the rounding
    # of the inputs, and eigenvalues are found exactly. An object that stands many times is converted once.
    exact: Sequence[Any] | None = None

    @property
    def size(self) -> int:
        return len(self.end_of)

    @cached_property
    def names(self) -> list[str]:
        return [self.name_of(state) for state in range(self.size)]

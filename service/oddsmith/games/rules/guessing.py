"""Guesses at the states that a long, thin game will reach next.

Evaluating the rules costs nearly the same for a thousand states as for one, and a game such as a walk to
100,000, or a streak within 5,000 flips, offers only a few at a time. Its latest states are therefore
continued in straight lines, along the variables that are setting records. Those that only go round, such as
the turn or the streak, keep each of their latest values.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from oddsmith.core.native import Integers
from oddsmith.games.rules.moves import State

# A direction is taken over this many steps, which brings a turn among 2, 3, 4 or 6 players full circle.
STRIDE = 12
_LARGEST_VALUE = 2**40  # so that no guess overflows


def guess(
    states: Sequence[State], order: Sequence[int], parents: Mapping[int, int], recent: int, most: int
) -> list[State]:
    """Up to about `most` states ahead of the `recent` last ones in `order`. Some may be known already."""
    sample = [states[state] for state in order[-4 * recent :]]
    if max(abs(value) for state in sample for value in state) > _LARGEST_VALUE:
        return []
    earlier, latest = np.array(sample[:-recent]), np.array(sample[-recent:])
    rising, falling = latest.max(0) > earlier.max(0), latest.min(0) < earlier.min(0)
    units = np.maximum(np.gcd.reduce(latest - earlier[0]), 1)
    directions = set()
    for leader in {*latest.argmax(0)[rising], *latest.argmin(0)[falling]}:
        # The leader itself may have ended the game, by a move that does not repeat.
        ancestor = parent = parents[order[leader - recent]]
        for _ in range(STRIDE):
            ancestor = parents[ancestor]
        if max(map(abs, states[parent] + states[ancestor])) <= _LARGEST_VALUE:
            travel = np.subtract(states[parent], states[ancestor]) // units * (rising | falling)
            if travel.any():
                directions.add(tuple(travel // np.gcd.reduce(travel) * units))
    lines = [_lines(latest, np.array(each), most // len(directions)) for each in sorted(directions)]
    return [tuple(state) for each in lines for state in each.tolist()]


def _lines(latest: Integers, direction: Integers, most: int) -> Integers:
    """The stretches of line that hold the latest states, and the stretch after each."""
    lead = np.abs(direction).argmax()
    places = latest[:, lead] // direction[lead]
    feet = latest - places[:, None] * direction
    length = most // 2
    while length >= 4:
        held = np.column_stack([places // length, feet])
        stretches = np.unique(np.vstack([held, held + (np.arange(held.shape[1]) == 0)]), axis=0)
        if len(stretches) * length <= most:
            along = stretches[:, :1] * length + np.arange(length)
            ahead = stretches[:, None, 1:] + along[:, :, None] * direction
            return np.asarray(ahead[along >= places.min()])
        length = min(length // 2, most // len(stretches))
    return latest[:0]

"""Decks. A draw is a pool whose one kind is a deck, so all else about it is as for dice."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import comb

import numpy as np

from oddsmith.budget import Budget
from oddsmith.dice.pools.single_dice import Die
from oddsmith.errors import InvalidExpression, quoted
from oddsmith.notation.tree import Faces, Rational
from oddsmith.pmf.arithmetic import Arithmetic, total
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import RationalArray

_MOST_CARDS = 10**15  # doubles count these exactly


def make_deck(
    faces: Faces, records: Mapping[str, Sequence[Rational]] | None, position: int, budget: Budget
) -> Die:
    """A deck, from faces whose weights are whole numbers of copies."""
    sizes = [int(high - low) + 1 for low, high, _ in faces]
    budget.limits.require("outcomes", max(sizes))
    budget.tick(sum(sizes) / 6)
    budget.charge_arrays(20 * sum(sizes))
    copies: dict[Rational, Rational] = defaultdict(int)
    for size, (low, _, weight) in zip(sizes, faces, strict=True):
        for offset in range(size):
            copies[low + offset] += weight
    if sum(copies.values()) > _MOST_CARDS:
        raise InvalidExpression("A deck may hold at most 10^15 cards.", position=position)
    values = sorted(copies)
    is_run = values[-1] - values[0] == len(values) - 1 and set(map(type, values)) == {int}
    shows = Pmf(
        int(values[0]) if is_run else RationalArray.of(values), np.array([*map(copies.get, values)], float)
    )
    if records and len(values) < len(next(iter(records.values()))):  # some cards have no copies
        records = {field: [column[int(value)] for value in values] for field, column in records.items()}
    return Die(shows, shows, True, records)


def cards_in(deck: Pmf) -> int:
    return int(total(deck.weights))


def check_enough(deck: Die, drawn: int, position: int) -> None:
    """Refuses to draw more cards than the deck holds."""
    if drawn > (cards := cards_in(deck.shows)):
        raise InvalidExpression(
            f"This can draw {quoted(drawn)} cards from a deck of {cards}. Draw fewer, or give the cards their"
            " copies, as in d{1..13:4}.",
            position=position,
        )


def hypergeometric(drawn: int, good: int, bad: int, arithmetic: Arithmetic) -> Pmf:
    """The distribution of the number of good cards among those drawn from a deck of good and bad ones."""
    first, last = max(0, drawn - bad), min(drawn, good)
    words = min(drawn, good + bad - drawn) * (good + bad).bit_length() / 64
    arithmetic.budget.charge(
        (last - first + 1) * (2e-6 + 5e-8 * words) + 2e-8 * words**2, 8 * words * (last - first)
    )
    ways = [comb(good, first) * comb(bad, drawn - first)]
    for hits in range(first, last):
        ways.append(ways[-1] * (good - hits) * (drawn - hits) // ((hits + 1) * (bad - drawn + hits + 1)))
    return Pmf(first, arithmetic.weights(ways, sum(ways)))

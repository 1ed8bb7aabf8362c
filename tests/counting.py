"""Exact distributions by plain counting, as oracles for the dice tests. Nothing here comes from oddsmith."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb, prod

import numpy as np


def close(got, wanted, tolerance=1e-12):
    """Each wanted value of 1e-300 or more is met within the relative tolerance; the others are as small."""
    got, wanted = np.atleast_1d(np.asarray(got, float)), np.atleast_1d(np.asarray(wanted, float))
    assert got.shape == wanted.shape
    counted = np.abs(wanted) >= 1e-300
    np.testing.assert_allclose(got[counted], wanted[counted], rtol=tolerance, atol=0)
    assert (np.abs(got[~counted]) < 2e-300).all()


def fair_ways(dice, sides, above_least):
    """By inclusion and exclusion."""
    return sum(
        (-1) ** over * comb(dice, over) * comb(above_least - over * sides + dice - 1, dice - 1)
        for over in range(above_least // sides + 1)
    )


def convolved(a, b):
    """Of whole counts."""
    return np.convolve(np.array(a, object), np.array(b, object)).tolist()


def powered(counts, times):
    result = [1]
    for _ in range(times):
        result = convolved(result, counts)
    return result


def shares(counts):
    total = sum(counts)
    return [count / total for count in counts]


def every_roll(weights, dice, score):
    """The chance of each `score(sorted roll)`, for a die given as {face: weight}."""
    found = Counter()
    for roll in product(weights, repeat=dice):
        found[score(sorted(roll))] += prod(weights[face] for face in roll)
    return {value: Fraction(ways, found.total()) for value, ways in sorted(found.items())}

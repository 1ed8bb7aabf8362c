"""Each dice kernel against exact counting, on every vector path that this machine has."""

import random
from fractions import Fraction
from itertools import accumulate
from math import log10
from operator import mul

import icepool
import numpy as np
import pytest
from flint import fmpz_poly

from counting import close, convolved, every_roll, fair_ways, powered, shares
from oddsmith.core import dice as kernels
from oddsmith.core.native import PATHS, doubles, integers
from oddsmith.core.pools import RankedDie, keep_first, keep_window

each_path = pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)


def flint_power(counts, times):
    return [int(count) for count in (fmpz_poly(counts) ** times).coeffs()]


@each_path
def test_fair_sums_of_every_small_size(path):
    for sides in range(2, 14):
        counts = [1]
        for dice in range(1, 26):
            counts = convolved(counts, [1] * sides)
            close(kernels.fair_sum(dice, sides, path), shares(counts), 1e-15)


def test_small_fair_sums_are_correctly_rounded():
    assert kernels.fair_sum(3, 6).tolist() == shares(powered([1] * 6, 3))


@each_path
@pytest.mark.parametrize(("dice", "sides"), [(3000, 6), (5000, 2), (200, 100), (30, 2000), (3, 50_000)])
def test_large_fair_sums_hold_in_the_far_tails(dice, sides, path):
    close(kernels.fair_sum(dice, sides, path), shares(flint_power([1] * sides, dice)), 1e-14)


def test_random_fair_sums_and_their_logarithms():
    source = random.Random(1)
    for _ in range(25):
        dice, sides = source.randint(1, 700), source.randint(2, 300)
        pmf, logs = kernels.fair_sum(dice, sides), kernels.fair_sum_log10(dice, sides)
        for at in (0, len(pmf) - 1, *source.choices(range(len(pmf)), k=2)):
            ways = fair_ways(dice, sides, min(at, len(pmf) - 1 - at))
            close(pmf[at], ways / sides**dice)
            close(logs[at], log10(ways) - dice * log10(sides))


@each_path
def test_convolution_of_every_small_size(path):
    source = np.random.default_rng(2)
    for size in [*range(1, 70), 127, 128, 129, 200, 513, 700]:
        a = source.integers(0, 100, size) + (np.arange(size) == size // 2)
        close(kernels.convolve(square := a / a.sum(), square, path), shares(np.convolve(a, a)), 1e-14)
        for other in (1, 2, 7, 31, 32, 33, 64, 65, 600):
            b = source.integers(1, 100, other)
            close(kernels.convolve(a / a.sum(), b / b.sum(), path), shares(np.convolve(a, b)), 1e-14)


@each_path
def test_convolution_skips_nothing_that_matters(path):
    """Spikes, holes and steep slopes, where a bound on whole tiles could be fooled."""
    source = random.Random(3)
    for _ in range(12):
        a, b = (
            [
                source.choice([0, 1, 1, 1]) << bits
                for bits in accumulate(
                    source.choices([-9, 0, 9, 10], k=size), lambda at, by: abs(at + by) % 900, initial=0
                )
            ]
            + [1]
            for size in (source.randint(1, 400), source.randint(1, 400))
        )
        close(kernels.convolve(np.array(shares(a)), np.array(shares(b)), path), shares(convolved(a, b)))


def test_convolution_with_nothing_is_nothing():
    assert kernels.convolve(np.zeros(3), np.array([0.5, 0.5])).tolist() == [0] * 4


@each_path
@pytest.mark.parametrize(
    ("counts", "times"), [([1, 9, 2, 30, 5], 1500), ([1, 0, 0, 7], 77), ([2, 1], 1), ([999, 1], 900)]
)
def test_powers_of_weighted_dice(counts, times, path):
    wanted = shares(flint_power(counts, times))
    close(kernels.power(np.array(shares(counts)), times, len(wanted), path)[0], wanted)


def test_a_power_without_room_reports_its_reach():
    pmf, reach = kernels.power(np.array([0.25, 0.75]), 10, room=5)
    assert (reach, pmf.any()) == (11, False)


def test_adding_a_fair_die_by_sliding():
    for size in range(1, 20):
        counts = [10 ** (15 * min(at, size - 1 - at)) for at in range(size)]
        for sides in range(1, 24):
            close(
                kernels.add_fair_die(np.array(shares(counts)), sides),
                shares(convolved(counts, [1] * sides)),
                1e-14,
            )


def test_running_sums_keep_each_tail():
    counts = flint_power([1] * 6, 400)
    pmf, total = np.array(shares(counts)), sum(counts)
    close(kernels.running_sum(pmf), [ways / total for ways in accumulate(counts)], 1e-15)
    close(kernels.running_sum(pmf, from_top=True), [ways / total for ways in accumulate(counts)][::-1], 1e-15)


def test_a_long_running_sum_does_not_drift_or_pass_one():
    sums = kernels.running_sum(np.full(1_000_003, 1 / 1_000_003))
    close(sums, np.arange(1, 1_000_004) / 1_000_003, 1e-15)
    assert sums.max() <= 1


@each_path
def test_every_small_window_of_kept_dice(path):
    source = random.Random(4)
    for faces in range(1, 5):
        for dice in range(1, 6):
            weights = {face: source.randint(1, 9) for face in range(faces)}
            scores = [source.randint(0, 4) for _ in range(faces)]
            chances = np.array(shares(weights.values()))
            for skip in range(dice):
                for keep in range(1, dice - skip + 1):
                    window = slice(skip, skip + keep)
                    odds = every_roll(
                        weights, dice, lambda roll, w=window, s=scores: sum(s[face] for face in roll[w])
                    )
                    wanted = [odds.get(total, 0) for total in range(keep * max(scores) + 1)]
                    close(keep_window(ranked(chances, scores), dice, skip, keep, path), wanted, 1e-14)
                    if skip == 0:
                        close(keep_first(ranked(chances, scores), dice, keep, path), wanted, 1e-14)


@each_path
@pytest.mark.parametrize("from_top", [False, True])
def test_kept_dice_with_multipliers(from_top, path):
    source = random.Random(5)
    for _ in range(150):
        dice, top = source.randint(1, 5), source.randint(0, 3)
        weights, skip = {face: source.randint(1, 9) for face in range(top + 1)}, source.randrange(dice)
        multipliers = [source.randint(-3, 3) for _ in range(source.randint(1, dice - skip))]

        def total(roll, multipliers=multipliers, skip=skip):
            return sum(map(mul, multipliers, sorted(roll, reverse=from_top)[skip:]))

        odds, lowest = every_roll(weights, dice, total), top * sum(min(each, 0) for each in multipliers)
        wanted = [odds.get(lowest + at, 0) for at in range(top * sum(map(abs, multipliers)) + 1)]
        die = RankedDie(np.array(shares(weights.values())), None, top, from_top)
        close(keep_window(die, dice, skip, len(multipliers), path, multipliers), wanted, 1e-14)


@pytest.mark.parametrize(
    ("weights", "dice", "keep"), [([1] * 10, 30, 12), ([1, 9, 2, 30, 5], 60, 59), ([1, 999, 1], 150, 4)]
)
def test_kept_dice_against_icepool(weights, dice, keep):
    die = icepool.Die(dict(enumerate(weights))).pool(dice).highest(keep).sum()
    wanted = [Fraction(count, die.denominator()) for count in die.quantities()]
    chances, scores = np.array(shares(weights))[::-1], np.arange(len(weights))[::-1]
    close(keep_window(ranked(chances, scores), dice, 0, keep), wanted)
    close(keep_first(ranked(chances, scores), dice, keep), wanted)


def test_the_highest_of_very_many_dice():
    dice, sides = 20_000, 1_000
    at_most = [Fraction(face, sides) ** dice for face in range(sides - 40, sides + 1)]
    pmf = keep_window(ranked(np.full(sides, 1 / sides), np.arange(sides)[::-1]), dice, 0, 1)
    close(pmf[-40:], np.diff(at_most))


def test_arrays_of_the_wrong_type_never_reach_a_kernel():
    with pytest.raises(TypeError):
        doubles(np.zeros(3, np.float32))
    with pytest.raises(TypeError):
        integers(np.zeros(3))


def ranked(weights, scores):
    return RankedDie(np.array(weights), np.array(scores), int(max(scores)))

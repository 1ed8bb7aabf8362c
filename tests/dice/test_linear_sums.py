"""Sums of one pool's counts or ranks, against listing every roll and against counting in whole numbers."""

from collections import defaultdict
from fractions import Fraction
from itertools import product
from math import comb, prod
from random import Random

import pytest
from flint import fmpz_poly

import oddsmith
from counting import close

DICE = {
    "d4": dict.fromkeys(range(1, 5), 1),
    "d1": {1: 1},
    "dF": dict.fromkeys((-1, 0, 1), 1),
    "d{-3:1, -2:5, -1:2}": {-3: 1, -2: 5, -1: 2},
    "d{1:2, 4:1, 5:3}": {1: 2, 4: 1, 5: 3},
    "d{0.5, 1, 2.5}": {Fraction(1, 2): 1, 1: 1, Fraction(5, 2): 1},
}


def by_every_roll(faces, dice, value_of):
    found = defaultdict(Fraction)
    for roll in product(faces, repeat=dice):
        weight = Fraction(prod(faces[face] for face in roll), sum(faces.values()) ** dice)
        found[value_of(sorted(roll, reverse=True))] += weight
    return dict(sorted(found.items()))


def random_term(source, kinds):
    """Some text about the pool p, and its value for a roll that is sorted from the highest die down."""
    kind, rank, low = source.choice(kinds), source.randint(1, 6), source.randint(-3, 4)
    high = low + source.randint(0, 3)
    if kind == "nth":
        return f"nth(p, {rank})", lambda roll: roll[rank - 1] if rank <= len(roll) else 0
    if kind == "count":
        return f"count(p, {low}, {high})", lambda roll: sum(low <= face <= high for face in roll)
    return ("p", sum) if kind == "total" else (f"({low}/2)", lambda _: Fraction(low, 2))


def random_sum(source):
    kinds = [*source.choice([["nth"] * 4, ["count"] * 4, ["nth", "count"]]), "total", "constant"]
    text, terms = "0", []
    for _ in range(source.randint(1, 4)):
        (term, value_of), times = random_term(source, kinds), source.choice([1, 1, -1, -1, 2, -3, 10, 50])
        spelt = term if abs(times) == 1 else source.choice([f"{abs(times)}*{term}", f"{term}*{abs(times)}"])
        text += f" {'+' if times > 0 else '-'} {spelt.replace('/2)', '*0.5)')}"
        terms.append((times, value_of))
    return text, lambda roll: sum(times * value_of(roll) for times, value_of in terms)


@pytest.mark.parametrize("seed", range(300))
def test_random_sums_against_every_roll(seed):
    source = Random(seed)
    (die, faces), dice = source.choice([*DICE.items()]), source.randint(1, 5)
    text, value_of = random_sum(source)
    wanted = by_every_roll(faces, dice, value_of)
    roll = oddsmith.distribution(f"let p = {dice}{die}; {text}", exact=True)
    assert roll.outcomes.tolist() == [*wanted]
    close(roll.pmf, [*wanted.values()])
    assert dict(zip(roll.exact["outcomes"], roll.exact["pmf"], strict=True)) == wanted
    at_least = sum(weight for value, weight in wanted.items() if value >= 2)
    close([oddsmith.chance(f"let p = {dice}{die}; {text} >= 2")["probability"]], [at_least])


def test_net_successes_of_a_large_pool_hold_in_the_far_tails():
    dice = 3_000
    ways = [int(each) for each in (fmpz_poly([1, 3, 2]) ** dice).coeffs()]
    roll = oddsmith.distribution(f"let p = {dice}d6; count(p, 5, 6) - count(p, 1)")
    assert roll.outcomes.tolist() == [*range(-dice, dice + 1)]
    close(roll.pmf, [Fraction(each, 6**dice) for each in ways])


@pytest.mark.parametrize(("dice", "sides"), [(10, 10), (100, 100), (300, 6), (500, 6)])
def test_the_range_of_a_roll(dice, sides):
    """Of 500 dice, the rarest rolls underflow, and must still be listed."""
    spreads = range(1, sides)
    ways = [sides, *[(sides - k) * ((k + 1) ** dice - 2 * k**dice + (k - 1) ** dice) for k in spreads]]
    roll = oddsmith.distribution(f"let p = {dice}d{sides}; nth(p, 1) - nth(p, {dice})")
    assert roll.outcomes.tolist() == [*range(sides)]
    close(roll.pmf, [Fraction(each, sides**dice) for each in ways])


def test_the_gap_between_the_two_middle_dice():
    def at_least(gap):
        """Half of the dice have `top` as their highest, and the others are all that much higher."""
        return comb(100, 50) * sum(
            (top**50 - (top - 1) ** 50) * (101 - top - gap) ** 50 for top in range(1, 101 - gap)
        )

    tails = [100**100, *map(at_least, range(1, 101))]
    wanted = [Fraction(tails[gap] - tails[gap + 1], 100**100) for gap in range(100)]
    close(oddsmith.distribution("let p = 100d100; nth(p, 50) - nth(p, 51)").pmf, wanted)


def test_a_sum_that_is_too_wide_to_list_can_still_be_compared():
    budget = oddsmith.Budget(oddsmith.Limits(outcomes=20))
    answer = oddsmith.chance("let p = 14d8; count(p, 2, 7) + 3 * count(p, 2) <= 3", budget=budget)
    close(answer["probability"], Fraction(sum(comb(14, k) * 5**k * 2 ** (14 - k) for k in range(4)), 8**14))
    answer = oddsmith.chance(
        "let p = 1000d20; 9 * count(p, 1) + 8 * count(p, 2) + count(p, 3) > 0", exact=True
    )
    assert answer["exact"]["complement"] == Fraction(17, 20) ** 1000


@pytest.mark.parametrize("text", ["let p = 3d6; nth(p, 1) - nth(p, 0)", "nth(3d6, 0)", "nth(3d6, 1.5)"])
def test_a_rank_that_no_die_can_have_is_refused(text):
    with pytest.raises(oddsmith.InvalidExpression, match="whole number from 1 up"):
        oddsmith.distribution(text)


@pytest.mark.parametrize("dice", [4, 200])
def test_totals_of_a_die_with_gaps_are_listed_whether_or_not_they_underflow(dice):
    faces = {0: 1, 2: 1_000, 3: 1_000, 5: 1}
    ways = (fmpz_poly([faces.get(face, 0) for face in range(6)]) ** dice).coeffs()
    roll = oddsmith.distribution(f"{dice}d{{0:1, 2:1000, 3:1000, 5:1}}")
    assert roll.outcomes.tolist() == [total for total, each in enumerate(ways) if each]
    kept = oddsmith.distribution(f"{dice}d{{0:1, 2:1000, 3:1000, 5:1}}kh2")
    assert kept.outcomes.tolist() == sorted({a + b for a in faces for b in faces})

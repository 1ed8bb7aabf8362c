"""Distributions and their summaries, at sizes that brute force cannot reach."""

from fractions import Fraction
from math import comb, factorial, log10, perm

import icepool
import mpmath
import numpy as np
import pytest
from flint import fmpq, fmpq_poly, fmpz, fmpz_poly

from counting import close, fair_ways, shares
from oddsmith import Budget, Limits, chance, distribution


def table(expr, **options):
    exact = distribution(expr, exact=True, **options).exact
    return dict(zip(exact["outcomes"], exact["pmf"], strict=True))


def counts_of(*terms):
    product = fmpz_poly([1])
    for counts, times in terms:
        product *= fmpz_poly(counts) ** times
    return [int(count) for count in product.coeffs()]


def test_three_dice():
    found = distribution("3d6", exact=True, percentiles=[5, 50, "99.9"])
    assert found.outcomes.tolist() == list(range(3, 19))
    assert (found.min, found.max, found.mean, found.variance, found.median, found.mode) == (
        3,
        18,
        10.5,
        8.75,
        10,
        10,
    )
    assert found.percentiles == {"5": 6, "50": 10, "99.9": 18}
    assert (found.exact["ways"][11 - 3], found.exact["ways"][14 - 3], found.exact["total_ways"]) == (
        27,
        15,
        216,
    )
    assert (found.at_most[-1], found.at_least[0], found.omitted) == (1, 1, 0)


@pytest.mark.parametrize("sides", [2, 6, 10, 20, 100, 1000])
def test_ties_go_to_the_smaller_outcome(sides):
    found = distribution(f"d{sides}", percentiles=[0, 50, 100])
    assert (found.median, found.mode) == (sides // 2, 1)
    assert found.percentiles == {"0": 1, "50": sides // 2, "100": sides}


def test_every_percentile_of_a_hundred_sided_die_is_a_tie():
    assert list(distribution("d100", percentiles=range(1, 101)).percentiles.values()) == list(range(1, 101))


def test_a_percentile_far_in_the_upper_tail():
    percent = 100 - Fraction(100, 6**100) * 101  # exactly the two highest outcomes lie beyond
    assert list(distribution("100d6", percentiles=[percent]).percentiles.values()) == [598]


@pytest.mark.parametrize(
    ("expr", "least", "terms"),
    [
        ("200d6+200d8-200d20", 400 - 4000, [([1] * 6, 200), ([1] * 8, 200), ([1] * 20, 200)]),
        ("5000d{1:1,2:9,3:2}", 5000, [([1, 9, 2], 5000)]),
        ("3d1000+2d999+300d2", 305, [([1] * 1000, 3), ([1] * 999, 2), ([1, 1], 300)]),
        ("700d{1,2,5}", 700, [([1, 1, 0, 0, 1], 700)]),
        ("400d6*2+400d6", 1200, [([1, 0] * 5 + [1], 400), ([1] * 6, 400)]),
    ],
)
def test_mixed_sums_list_what_can_occur_even_where_it_underflows(expr, least, terms):
    counts, found = counts_of(*terms), distribution(expr)
    assert found.outcomes.tolist() == [least + at for at, count in enumerate(counts) if count]
    close(found.pmf, shares([count for count in counts if count]))
    log_total = log10(sum(counts))
    close(found.log10_pmf, [log10(count) - log_total for count in counts if count])


def test_a_million_weighted_dice_hold_in_the_far_tails():
    dice, found = 1_000_000, distribution("1000000d6cs>=5")
    with mpmath.workdps(40):
        for hits in (316_000, 325_000, 333_333, 342_000, 350_700):
            close(
                found.pmf[hits],
                mpmath.binomial(dice, hits) * mpmath.mpf(2) ** (dice - hits) / mpmath.mpf(3) ** dice,
            )


def test_sparse_results_cost_their_outcomes_and_not_their_span():
    small = Limits(memory_bytes=20_000_000, outcomes=10_000)
    assert len(distribution("d6*10^15 + d6", budget=Budget(small)).outcomes) == 36
    found = distribution("100d{0,1,1000000000}", budget=Budget(small))
    assert len(found.outcomes) == comb(102, 2)
    close(found.pmf[found.outcomes == 30 * 10**9 + 20], [comb(100, 30) * comb(70, 20) / 3**100])


def test_a_vast_offset_costs_no_digits():
    found = distribution("4d6kh3 + 10^30")
    assert found.outcomes[0] == 10**30 + 3
    close(found.variance, 13612487 / 1679616)


def test_fractions_that_doubles_cannot_tell_apart_stay_apart():
    assert list(table("1 + d3/10^30")) == [1 + Fraction(face, 10**30) for face in (1, 2, 3)]


def test_moments_past_a_double_are_null():
    found = distribution("2^d1000")
    assert found.variance is None
    close(found.mean, (2**1001 - 2) / 1000)
    assert [each["code"] for each in found.warnings] == ["no_moments"]


@pytest.mark.parametrize(
    ("expr", "theirs"),
    [
        ("20d10kh10", lambda: icepool.d10.pool(20).highest(10).sum()),
        ("40d6kl37", lambda: icepool.d6.pool(40).lowest(37).sum()),
        ("15d8dl4dh3", lambda: icepool.d8.pool(15)[4:12].sum()),
        ("12d{1:3,4:1,9:2}dh1", lambda: icepool.Die({1: 3, 4: 1, 9: 2}).pool(12).lowest(11).sum()),
        (
            "{d4,d6,d8,d10,d12}kh2",
            lambda: icepool.Pool([icepool.d(n) for n in (4, 6, 8, 10, 12)]).highest(2).sum(),
        ),
        ("30d10kh12cs>=8", lambda: icepool.d10.pool(30).highest(12).keep_outcomes([8, 9, 10]).size()),
        ("matches(12d10)", lambda: icepool.d10.pool(12).largest_count()),
        ("straight(10d10)", lambda: icepool.d10.pool(10).largest_straight()),
        ("distinct(15d12)", lambda: icepool.d12.pool(15).unique().size()),
        ("let p = 10d10; nth(p, d1 + 2)", lambda: icepool.d10.pool(10)[-3]),
        ("nth(14d12, d2)", lambda: icepool.d2.map(lambda rank: icepool.d12.pool(14)[-rank])),
        (
            "let n = d30; count(40d30, 1, n)",
            lambda: icepool.d(30).map(lambda n: 40 @ (icepool.d(30) <= n) + 0),
        ),
        ("(2d6)d(d8)", lambda: icepool.map(lambda n, s: n @ icepool.d(s), 2 @ icepool.d6, icepool.d8)),
    ],
)
def test_pools_against_icepool(expr, theirs):
    die = theirs()
    wanted = {outcome: Fraction(count, die.denominator()) for outcome, count in die.items() if count}
    assert table(expr) == wanted
    close(distribution(expr).pmf, list(wanted.values()))


@pytest.mark.parametrize(("dice", "sides"), [(1, 6), (7, 2), (23, 365), (88, 365), (300, 5), (40, 10**6)])
def test_matches_of_many_dice_against_counted_rolls(dice, sides):
    def rolls_with_at_most(most):
        face = fmpq_poly([fmpq(1, factorial(shown)) for shown in range(most + 1)])
        faces = fmpq_poly([1])
        for bit in bin(sides)[2:]:
            faces = (faces * faces * face ** int(bit)).truncate(dice + 1)
        return int(faces[dice] * factorial(dice))

    ways = np.diff(np.array([rolls_with_at_most(most) for most in range(dice + 1)], object))
    close(
        distribution(f"matches({dice}d{sides})").pmf, [Fraction(each, sides**dice) for each in ways if each]
    )


@pytest.mark.parametrize(("dice", "sides"), [(1, 6), (200, 50), (30, 10**6), (10_000, 20)])
def test_distinct_faces_against_stirling_numbers(dice, sides):
    ways = [perm(sides, seen) * int(fmpz.stirling_s2(dice, seen)) for seen in range(1, min(dice, sides) + 1)]
    close(distribution(f"distinct({dice}d{sides})").pmf, [Fraction(each, sides**dice) for each in ways])


def test_many_names_at_once_are_taken_in_pieces():
    found = distribution(
        "let a = d100; let b = d100; let c = d100; a + b + c", budget=Budget(Limits(memory_bytes=60_000_000))
    )
    close(found.pmf, shares(counts_of(([1] * 100, 3))))


def test_from_and_to_limit_the_list_and_not_the_summary():
    found = distribution("3d6", from_="16.5", to=100, exact=True)
    assert (found.outcomes.tolist(), found.min, found.exact["omitted"]) == ([17, 18], 3, Fraction(212, 216))
    close(found.at_least, [4 / 216, 1 / 216])
    assert distribution("3d6", from_=19).outcomes.size == 0


@pytest.mark.parametrize("comparison", ["<", "<=", "==", "!=", ">=", ">"])
@pytest.mark.parametrize("level", ["-50", "3", "12.5", "14", "500"])
def test_exact_chances_by_one_count_match_the_table(comparison, level):
    counted = chance(f"5d6 - 2d6 + 1 {comparison} {level}", exact=True)["exact"]["probability"]
    assert counted == table(f"(5d6 - 2d6 + 1) {comparison} {level}").get(1, 0)


def test_an_exact_chance_of_very_many_dice_needs_no_table():
    wanted = Fraction(fair_ways(3000, 100, 2000), 100**3000)
    assert chance("3000d100 == 5000", exact=True)["exact"]["probability"] == wanted


@pytest.mark.parametrize(
    ("expr", "wanted"),
    [
        ("1000d6<=1000", -1000 * log10(6)),
        ("1000d6+1000d8<=2001", log10(2001) - 1000 * log10(48)),
        ("1000d10cs>=8 >= 1000", 1000 * log10(0.3)),
        ("2000d{0:3,1:1} >= 1999", log10(1 + 2000 * 3) - 2000 * log10(4)),
        ("500d6 >= 2000d2 + 999", log10(1 + 2500) - 500 * log10(6) - 2000 * log10(2)),
        ("100d6>100", -(6.0**-100) / np.log(10)),
    ],
)
def test_logarithms_go_below_the_range_of_a_double(expr, wanted):
    close(chance(expr)["log10"], wanted)


def test_only_an_impossible_event_has_a_null_logarithm_without_a_warning():
    impossible, remote = chance("3d6>18"), chance("400d20kh300 <= 300")
    assert (impossible["log10"], impossible["one_in"], impossible["warnings"]) == (None, None, [])
    assert (remote["log10"], remote["warnings"][0]["code"]) == (None, "underflow")


def test_past_the_digit_limit_the_rest_is_still_exact():
    found = distribution("100d6", exact=True, budget=Budget(Limits(exact_digits=50)))
    assert (found.exact["mean"], found.exact["pmf"], found.exact["total_ways"]) == (350, None, None)
    assert "50 digits" in found.warnings[0]["message"]


@pytest.mark.parametrize(("test", "ways"), [("d50000 > n", 1_249_975_000), ("n == d50000", 50_000)])
def test_dice_are_compared_with_a_name_without_listing_pairs(test, ways):
    close(chance(f"let n = d50000; {test}")["probability"], ways / 50_000**2)


@pytest.mark.parametrize(
    ("expr", "wanted"),
    [("3d6=11", 27 / 216), ("d20>=15", 6 / 20), ("d20>d20", 190 / 400), ("2d6>=5", 30 / 36)],
)
def test_everyday_chances_are_right_to_the_last_digit(expr, wanted):
    assert chance(expr)["probability"] == wanted

"""Step-by-step distributions and percentiles of the length."""

import random
from fractions import Fraction
from itertools import islice

import mpmath
import pytest

from chain_oracle import Oracle, assert_close, distributions, random_chain, states_of, walk
from oddsmith import Budget, Limits, TooExpensive
from oddsmith.games.chains.question import chain

HALF = Fraction(1, 2)


def percentiles(transitions, start, asked):
    return list(chain(transitions, start=start, percentiles=asked)["length"]["percentiles"].values())


def retry(chance):
    return {"try": {"done": chance, "try": 1 - chance}}


@pytest.mark.parametrize("seed", range(30))
def test_each_step_matches_the_oracle(seed):
    rng = random.Random(seed)
    transitions, start = random_chain(rng, rng.randint(1, 8), extreme=seed % 3 == 0)
    steps = rng.choice([0, 1, 5, 35])
    course = list(islice(distributions(transitions, start), steps + 1))
    ends = [state for state in states_of(transitions) if state not in transitions]
    by_step = {
        "ends": {end: [now[end] for now in course] for end in ends},
        "playing": [sum(now[state] for state in transitions) for now in course],
    }
    wanted = [by_step, {state: course[-1][state] for state in states_of(transitions)}]
    answer = chain(transitions, start=start, steps=steps, exact=True)
    assert_close([answer["by_step"], answer["after"]], wanted, 1e-15)
    assert [answer["exact"]["by_step"], answer["exact"]["after"]] == wanted


@pytest.mark.parametrize(("steps", "chance"), [(1_990, Fraction(29, 100)), (100_000, Fraction(3, 1000))])
def test_the_far_tail_of_many_steps(steps, chance):
    stages = {f"unreachable {index}": {"try": 1} for index in range(30)}  # to cost enough for doubles
    playing = chain(retry(chance) | stages, start="try", steps=steps)["by_step"]["playing"]
    assert_close(playing[-1], (1 - chance) ** steps)


def test_exact_steps_are_null_once_they_are_too_long():
    budget = Budget(Limits(exact_digits=50))
    answer = chain(retry(Fraction(1, 10**7)), start="try", steps=3_000, exact=True, budget=budget)
    playing = answer["exact"]["by_step"]["playing"]
    assert playing[:8] == [Fraction(10**7 - 1, 10**7) ** step for step in range(8)]
    assert playing[8:] == [None] * 2_993
    assert answer["exact"]["after"] == {"try": None, "done": None}


@pytest.mark.parametrize("seed", range(40))
def test_percentiles_match_the_oracle(seed):
    rng = random.Random(seed)
    transitions, start = random_chain(rng, rng.randint(1, 6))
    asked = [rng.randint(1, 999) / Fraction(10) for _ in range(3)]
    ever = 1 - Oracle(transitions).answer(start)["never_ends"]

    def first_step(share):
        playing = (sum(now[state] for state in transitions) for now in distributions(transitions, start))
        return next(step for step, left in enumerate(playing) if 1 - left >= share)

    wanted = [first_step(percent / 100) if percent / 100 < ever else None for percent in asked]
    assert percentiles(transitions, start, asked) == wanted


def test_a_tie_counts_as_reached():
    countdown = {str(left): {str(left - 1): 1} for left in range(1, 21)}
    d20 = {str(left): "1/20" for left in range(1, 21)}
    assert percentiles(countdown, d20, "0,5,5.1,35,50,95,100") == [1, 1, 2, 7, 10, 19, 20]
    assert percentiles(retry(Fraction(1, 10)), "try", "10,19,27.1,27.1000001") == [1, 2, 3, 4]


def test_percentiles_of_a_game_that_may_not_end():
    trap = {"a": {"b": 1}, "b": {"a": 1}}
    assert percentiles({"go": {"a": HALF, "done": HALF}} | trap, "go", "0,50,51,100") == [1, 1, None, None]
    slowly = {"go": {"a": "1/4", "done": "1/4", "go": HALF}} | trap
    assert percentiles(slowly, "go", "25,49,50") == [1, 6, None]
    assert percentiles(trap, "a", "0,50") == [None, None]
    assert percentiles(retry(HALF), "done", "0,50,100") == [0, 0, 0]


@pytest.mark.parametrize("power", [3, 9, 14, 40, 290])
def test_percentiles_of_an_astronomical_wait(power):
    asked = [Fraction(1, 10**20), Fraction(5), Fraction(50), 100 - Fraction(1, 10**30)]
    with mpmath.workdps(400):
        each = mpmath.log1p(-(mpmath.mpf(10) ** -power))
        logs = [mpmath.log1p(-mpmath.mpf(p.numerator) / p.denominator / 100) for p in asked]
        wanted = [int(mpmath.ceil(log / each)) for log in logs]
    found = percentiles(retry(Fraction(1, 10**power)), "try", asked)
    for got, steps in zip(found, wanted, strict=True):
        assert_close(got, steps, 0 if steps < 2**53 else 1e-14)


@pytest.mark.parametrize(
    ("goal", "move"), [(30, Fraction(1, 10**13)), (150, Fraction(1, 10**30)), (200, HALF)]
)
def test_percentiles_of_a_fair_walk_match_its_sine_series(goal, move):
    start = goal // 3

    def playing(steps):
        angles = [mpmath.pi * mode / goal for mode in range(1, goal, 2)]
        stay = [1 - 2 * (1 - mpmath.cos(angle)) * move.numerator / move.denominator for angle in angles]
        terms = zip(angles, stay, strict=True)
        return sum(mpmath.sin(start * a) * mpmath.cot(a / 2) * s**steps for a, s in terms) * 2 / goal

    with mpmath.workdps(80):
        for percent, steps in zip(
            (1, 50, 99), percentiles(walk(goal, move, move), start, "1,50,99"), strict=True
        ):
            slack = 0 if steps < 2**53 else int(steps * 1e-12)
            assert (
                playing(int(steps) - 1 - slack) > 1 - mpmath.mpf(percent) / 100 >= playing(int(steps) + slack)
            )


@pytest.mark.parametrize("losses", [25, 90])
def test_percentiles_of_a_rare_streak_among_too_many_states_to_square(losses):
    def streak(clock):
        """The clock multiplies the states, and has no bearing on the game."""
        return {
            f"{run} {hour}": {
                f"0 {(hour + 1) % clock}": HALF,
                f"{run + 1} {hour}" if run + 1 < losses else "streak": HALF,
            }
            for run in range(losses)
            for hour in range(clock)
        }

    wanted = percentiles(streak(1), "0 0", "0.01,50,99.9")
    assert_close(percentiles(streak(3_000 // losses), "0 0", "0.01,50,99.9"), wanted, 1e-12 * (losses > 53))


def test_percentiles_out_of_reach_are_refused():
    with pytest.raises(TooExpensive, match="cpu_seconds"):
        percentiles(walk(20_000, HALF, HALF), 10_000, "50")

import random
from fractions import Fraction

import mpmath
import pytest

from oddsmith import InvalidParameter, bankroll, ruin
from wager_oracles import assert_close, chances_of, die, ruin_by_equations


@pytest.mark.parametrize(
    "weights",
    [{1: 1, -1: 1}, {1: 2, -1: 3, 0: 1}, {2: 1, -1: 1}, {3: 2, -3: 1}, {4: 3, -6: 1}, {1: 1}, {-2: 1}],
)
def test_every_risk_that_a_small_game_can_tie_with(weights):
    chances = [row[1] for row in ruin_by_equations(chances_of(weights), 13)]
    for risk in {*chances, Fraction(1, 20), Fraction(1, 2)}:
        least = next(start for start, chance in enumerate(chances) if chance <= risk)
        answer = bankroll(risk, 13, step=die(weights), exact=True)
        assert answer["exact"] == {"bankroll": least, "ruin": chances[least]}
        assert answer["bankroll"] == least
        assert_close(answer["ruin"], chances[least])


@pytest.mark.parametrize("seed", range(20))
def test_without_a_goal_one_less_is_too_little(seed):
    draw = random.Random(seed)
    step = die({draw.randint(-5, -1): draw.randint(1, 3), draw.randint(1, 6): draw.randint(16, 30), 0: 2})
    risk = draw.choice([0.3, 0.01, 1e-9, 1e-290])
    answer = bankroll(risk, step=step)
    enough, too_little = (ruin(answer["bankroll"] - less, step=step)["ends"]["ruin"] for less in (0, 1))
    assert enough <= risk < too_little
    assert_close(answer["ruin"], enough)


def test_ties_count_as_within_the_risk():
    assert bankroll("1/8", p="2/3")["bankroll"] == 3
    assert bankroll(1 / 3, p="3/4")["bankroll"] == 1
    assert bankroll(0.333333, p="3/4")["bankroll"] == 2
    assert bankroll(Fraction(1, 2**30), step="d{2:4,-1:3}")["bankroll"] == 30


def test_huge_bankrolls_are_right_to_the_unit():
    assert bankroll("5%", 10**18, p=0.5)["bankroll"] == 95 * 10**16
    with mpmath.workdps(80):
        edge = mpmath.mpf(10) ** -30
        wanted = mpmath.log(20) / mpmath.log((0.5 + edge) / (0.5 - edge))
        assert abs(bankroll("5%", p=Fraction(1, 2) + Fraction(1, 10**30))["bankroll"] - wanted) < 1


def test_a_jackpot():
    assert bankroll(0.05, step="d{-1:7500,1:2499,5101:1}")["bankroll"] == 384789


@pytest.mark.parametrize("given", [{"p": 0.5}, {"p": 0.4}, {"mean": 0, "sd": 1}, {"p": 0.9, "risk": 0}])
def test_where_no_purse_is_enough(given):
    answer = bankroll(**{"risk": 0.05} | given, exact=True)
    assert answer["bankroll"] is answer["ruin"] is answer["exact"]["bankroll"] is None
    assert [warning["code"] for warning in answer["warnings"]] == ["no_bankroll"]


@pytest.mark.parametrize(("mean", "goal"), [(20, None), (20, 4000), (-20, 4000), (0, 4000), ("1e-30", 4000)])
@pytest.mark.parametrize("risk", [0.05, 0.999999])
def test_the_brownian_bankroll_has_just_the_risk(mean, goal, risk):
    answer = bankroll(risk, goal, mean=mean, sd=200)
    assert_close(ruin(answer["bankroll"], goal, mean=mean, sd=200)["ends"]["ruin"], risk)
    assert (answer["ruin"], answer["model"]) == (risk, "diffusion")


@pytest.mark.parametrize(
    "given", [{"risk": 5}, {"risk": "1e-400"}, {"risk": 0.1, "p": "0.5" + "0" * 200 + "1"}]
)
def test_bad_risks_are_named(given):
    with pytest.raises(InvalidParameter) as refusal:
        bankroll(**{"p": 0.6} | given)
    assert refusal.value.parameter == "risk"

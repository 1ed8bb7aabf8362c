"""The closed forms, a typed chain, the game as rules and the simulation all tell the same story."""

import random
from collections import Counter
from fractions import Fraction
from math import sqrt

import pytest

import oddsmith
from wager_oracles import assert_close, chances_of, die

OPTIONS = {"steps": 12, "percentiles": "5,50,95", "exact": True, "simulate": 20_000, "seed": 3}


def assert_alike(first, *others):
    for other in others:
        for part in ("ends", "length", "by_step"):
            assert other["exact"][part] == first["exact"][part]
        for end, chance in first["ends"].items():
            assert_close(other["ends"][end], chance)
        assert_close(other["length"]["variance"], first["length"]["variance"])
    for answer in (first, *others):
        played = answer["simulation"]
        error = 5 / sqrt(played["trials"])
        assert abs(played["ends"]["win"] - first["ends"]["win"]) <= error / 2
        assert abs(played["length"]["mean"] - first["length"]["mean"]) <= error * first["length"]["stddev"]


@pytest.mark.parametrize("seed", range(8))
def test_ruin(seed):
    draw = random.Random(seed)
    weights = {gain: draw.randint(1, 6) for gain in (draw.choice([-1, -1, -2]), 0, draw.choice([1, 1, 3]))}
    goal = draw.randint(2, 25)
    start = draw.randrange(1, goal)
    transitions = {str(purse): Counter() for purse in range(1, goal)}
    for purse in range(1, goal):
        for gain, chance in chances_of(weights).items():
            after = purse + gain
            transitions[str(purse)]["ruin" if after <= 0 else "win" if after >= goal else str(after)] += (
                chance
            )
    assert_alike(
        oddsmith.ruin(start, goal, step=die(weights), **OPTIONS),
        oddsmith.chain(transitions, start=str(start), **OPTIONS),
        oddsmith.game(
            start={"purse": start},
            next={"purse": f"purse + {die(weights)}"},
            ends={"win": f"purse >= {goal}", "ruin": "purse <= 0"},
            **OPTIONS,
        ),
    )


@pytest.mark.parametrize("seed", range(8))
def test_death_roll(seed):
    draw = random.Random(seed)
    start, players, lose_on = draw.randint(4, 20), draw.randint(2, 4), draw.randint(1, 3)
    transitions = {}
    for top in range(lose_on + 1, start + 1):
        for seat in range(players):
            row = {
                f"{roll} to {(seat + 1) % players}": Fraction(1, top) for roll in range(lose_on + 1, top + 1)
            }
            transitions[f"{top} to {seat}"] = row | {"win" if seat else "lose": Fraction(lose_on, top)}
    assert_alike(
        oddsmith.death_roll(start, players=players, lose_on=lose_on, **OPTIONS),
        oddsmith.chain(transitions, start=f"{start} to 0", **OPTIONS),
        oddsmith.game(
            start={"top": start, "seat": 0},
            next={"top": "d(top)", "seat": f"if(seat == {players - 1}, 0, seat + 1)"},
            ends={"win": f"top <= {lose_on} and seat != 1", "lose": f"top <= {lose_on} and seat == 1"},
            **OPTIONS,
        ),
    )


def test_a_purse_is_read_as_other_whole_numbers_are(client):
    assert client.get("/v1/ruin?start=1,000&p=0").json["length"]["mean"] == 1000
    assert client.get("/v1/ruin?start=2,5&mean=-1&sd=1").json["length"]["mean"] == 2.5
    assert "1 or 1000" in client.get("/v1/ruin?start=1.000&p=0").json["detail"]

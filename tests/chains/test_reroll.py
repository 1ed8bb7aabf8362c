"""The re-roll game against every roll listed, the same game as a chain, and real dice."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product
from math import perm, sqrt

import pytest

from chain_oracle import Oracle, assert_close, summary
from oddsmith import InvalidParameter, TooExpensive
from oddsmith.games.chains.question import chain
from oddsmith.games.reroll import RULES, reroll_game


def judge(faces, rule):
    """The state that a roll leaves, and the dice that are kept."""
    counts = Counter(faces)
    if rule == "duplicates":
        kept = [face for face in faces if counts[face] == 1]
        name = f"{len(faces) - len(kept)} duplicates" if kept else "lose"
    else:
        face, count = counts.most_common(1)[0]
        kept, name = [face] * count, f"set of {count}"
    return "win" if len(kept) == len(faces) else name, kept


def enumerated(dice, sides, rule):
    transitions, waiting = {}, {"start": []}
    while waiting:
        state, kept = waiting.popitem()
        row = transitions[state] = Counter()
        for roll in product(range(sides), repeat=dice - len(kept)):
            name, keeping = judge([*kept, *roll], rule)
            row[name] += Fraction(1, sides ** len(roll))
            if name not in (*transitions, "win", "lose"):
                waiting[name] = keeping
    return transitions


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("dice", "sides"), [*product(range(1, 6), range(1, 7)), (6, 4), (8, 3), (3, 12)])
def test_every_small_game_matches_enumeration(dice, sides, rule):
    wanted = enumerated(dice, sides, rule)
    answer = reroll_game(dice, sides, rule=rule, include="chain", exact=True)
    rows = {name: row for name, row in answer["chain"]["transitions"].items() if name not in answer["ends"]}
    assert {name: {to: Fraction(p) for to, p in row.items()} for name, row in rows.items()} == wanted
    solution = Oracle(wanted).answer({"start": 1})
    solution["ends"] = dict.fromkeys(answer["ends"], 0) | solution["ends"]
    assert summary(answer["exact"]) == solution
    assert_close(summary(answer), solution)


def test_four_d4():
    exact = reroll_game(4, 4, include="from_state", exact=True)["exact"]
    assert exact["ends"] == {"win": Fraction(9, 20), "lose": Fraction(11, 20)}
    assert exact["from_state"]["2 duplicates"]["ends"]["win"] == Fraction(29, 60)


def test_yahtzee_in_three_rolls():
    exact = reroll_game(5, 6, rule="largest-set", steps=3, exact=True)["exact"]
    assert exact["by_step"]["ends"]["win"][3] == Fraction(347897, 7558272)


@pytest.mark.parametrize(
    ("rule", "first_roll"), [("duplicates", perm(100, 50)), ("largest-set", 100)], ids=RULES
)
def test_fifty_d100(rule, first_roll):
    answer = reroll_game(50, 100, rule=rule, steps=1, exact=True)
    assert answer["exact"]["by_step"]["ends"]["win"][1] == Fraction(first_roll, 100**50)
    assert_close(summary(answer), summary(answer["exact"]))


@pytest.mark.parametrize("seed", range(16))
def test_the_game_its_chain_and_both_simulations_agree(seed):
    rng = random.Random(seed)
    dice, sides, rule, trials = rng.randint(2, 8), rng.randint(2, 14), rng.choice(RULES), 20_000
    options = {"steps": 4, "percentiles": "10,90", "simulate": trials, "seed": seed, "exact": True}
    game = reroll_game(dice, sides, rule=rule, include="chain", **options)
    same = chain(**game["chain"], **options)
    assert same["exact"] == game["exact"]
    for played in (game["simulation"], same["simulation"]):
        win, length = game["ends"]["win"], game["length"]
        assert abs(played["ends"]["win"] - win) <= 4.5 * sqrt(win * (1 - win) / trials)
        assert abs(played["length"]["mean"] - length["mean"]) <= 4.5 * length["stddev"] / sqrt(trials)


@pytest.mark.parametrize(
    ("given", "parameter"),
    [
        ({"dice": 0}, "dice"),
        ({"sides": 0}, "sides"),
        ({"rule": "pairs"}, "rule"),
        ({"include": "x"}, "include"),
    ],
)
def test_bad_parameters_are_named(given, parameter):
    with pytest.raises(InvalidParameter) as refusal:
        reroll_game(**{"dice": 4, "sides": 4} | given)
    assert refusal.value.parameter == parameter


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("dice", "sides"), [(5_000, 5_000), (10**900, 6), (200, 10**900), (99_999, 10**900)], ids=range(4)
)
def test_huge_games_are_refused(dice, sides, rule):
    with pytest.raises(TooExpensive):
        reroll_game(dice, sides, rule=rule)

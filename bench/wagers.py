"""Ruin and death rolls, beside NumPy."""

from collections.abc import Iterator
from math import log

import numpy as np

from harness import Row, agree, best_times, duration, race
from oddsmith import death_roll, death_roll_table, ruin_table

ROWS = 1_000_000
GAMES, START = 10_000_000, 10_000


def numpy_ruin_table(goal: int, p: float) -> dict[str, np.ndarray]:
    """For p below a half, with exponents that are never positive, so that nothing overflows."""
    start = np.arange(goal + 1)
    rate = log((1 - p) / p)
    whole = np.expm1(-rate * goal)
    to_goal = -rate * (goal - start)
    ruin = np.expm1(to_goal) / whole
    win = np.exp(to_goal) * np.expm1(-rate * start) / whole
    return {"start": start, "win": win, "ruin": ruin, "mean_length": (start - goal * win) / (1 - 2 * p)}


def numpy_ruin_table_by_one_power(goal: int, p: float) -> dict[str, np.ndarray]:
    """The textbook form. It is quicker, and loses digits wherever a chance is small."""
    start = np.arange(goal + 1)
    powers = np.exp(log(p / (1 - p)) * (goal - start))
    win = (powers - powers[0]) / (1 - powers[0])
    return {"start": start, "win": win, "ruin": 1 - win, "mean_length": (start - goal * win) / (1 - 2 * p)}


def numpy_death_roll_table(last: int) -> dict[str, np.ndarray]:
    start = np.arange(2, last + 1)
    n = start.astype(float)
    half_edge = 1 / (n * (n + 1))
    mean = 1 + np.cumsum(1 / (n - 1))
    return {
        "start": start,
        "win": 0.5 - half_edge,
        "lose": 0.5 + half_edge,
        "edge": -2 * half_edge,
        "mean_length": mean,
    }


def numpy_death_rolls(block: int, by_floats: bool) -> tuple[float, float]:
    """The share of wins and the mean length. A block's games roll at once; those that end are dropped."""
    generator, wins, rolls = np.random.default_rng(1), 0, 0
    for _ in range(GAMES // block):
        tops, turn = np.full(block, START, np.float64 if by_floats else np.int32), 0
        while playing := len(tops):
            if by_floats:
                tops = np.ceil(generator.random(playing) * tops)
            else:
                tops = generator.integers(1, tops, endpoint=True, dtype=np.int32)
            tops = tops[tops > 1]
            rolls += playing
            wins += turn % 2 * (playing - len(tops))
            turn += 1
    return wins / GAMES, rolls / GAMES


def ruin_row(p: float, label: str) -> Row:
    goal = ROWS - 1
    ours, theirs = ruin_table(goal, p=p), numpy_ruin_table(goal, p)
    for name, column in theirs.items():
        agree(ours[name], column, 1e-8)  # the peer's p is rounded, and its means cancel
    agree(ours["win"], numpy_ruin_table_by_one_power(goal, p)["win"], 1e-8, floor=1e-3)
    peers = {
        "NumPy, by expm1": lambda: numpy_ruin_table(goal, p),
        "NumPy, textbook form": lambda: numpy_ruin_table_by_one_power(goal, p),
    }
    return race(f"ruin table, 1,000,000 rows, {label}", lambda: ruin_table(goal, p=p), peers, 3)


def death_roll_table_row() -> Row:
    last = ROWS + 1
    ours = death_roll_table(last)
    for name, column in numpy_death_roll_table(last).items():
        agree(ours[name], column)
    del ours
    peers = {"NumPy": lambda: numpy_death_roll_table(last)}
    return race("death-roll table, 1,000,000 rows", lambda: death_roll_table(last), peers, 3)


def simulation_row() -> Row:
    def ours() -> tuple[float, float]:
        played = death_roll(START, simulate=GAMES, seed=1)["simulation"]
        return played["ends"]["win"], played["length"]["mean"]

    peers = {
        "NumPy, integers": lambda: numpy_death_rolls(100_000, by_floats=False),
        "NumPy, scaled floats": lambda: numpy_death_rolls(100_000, by_floats=True),
    }
    for peer in peers.values():
        agree(ours(), peer(), 2e-3)  # about four standard errors
    return race("ten million death rolls from 10,000", ours, peers, 6)


def rows() -> Iterator[Row]:
    yield ruin_row(18 / 38, "p = 18/38")
    yield ruin_row(0.49999, "p = 0.49999")
    yield death_roll_table_row()
    yield simulation_row()
    (seconds,) = best_times(lambda: [death_roll(start) for start in range(2, 1002)])
    yield Row("one death roll", detail=duration(seconds / 1000))

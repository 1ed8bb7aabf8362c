"""Death rolls: players take turns to roll from 1 up to the previous roll, until someone rolls too low.

The number of times that j is rolled is geometric with ratio 1/j, independently for each j above `lose_on`.
The length is their sum and one more, and everything else follows from the length.
"""

from fractions import Fraction
from math import sqrt
from typing import Annotated, NotRequired

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core import wagers as kernels
from oddsmith.core.native import Floats, Integers
from oddsmith.core.players import death_roll_player
from oddsmith.core.wagers import power_sum
from oddsmith.errors import InvalidParameter, quoted
from oddsmith.field_types import Answer, NullableFloats, Probabilities, Probability
from oddsmith.games.common.answer import ByStep, GameAnswer, Simulation
from oddsmith.games.common.cumulative import first_to_reach, read_levels, running_total
from oddsmith.games.common.options import Percentiles, read_options
from oddsmith.games.common.simulation import simulate as play
from oddsmith.values import (
    NumberLike,
    percentile_label,
    read_boolean,
    read_integer,
    read_money,
    read_whole_purse,
)

LARGEST_START = 10**18
_LARGEST_STAKE = 10**100


class DeathRollAnswer(GameAnswer):
    """The ends, `win` and `lose`, are the first roller's."""

    simulation: NotRequired[Simulation]
    lose_by_seat: Annotated[list[Probability], "In the order of rolling."]
    edge: NotRequired[Annotated[float, "For two players: win − lose."]]
    fair_stake: NotRequired[Annotated[float, "For two players: what the first should put up against 1."]]
    expected_gain: NotRequired[Annotated[float | None, "With `stake`: the first roller's mean gain."]]


class DeathRollTableAnswer(Answer):
    start: Integers
    win: Probabilities
    lose: Probabilities
    mean_length: NullableFloats
    edge: NotRequired[Annotated[Floats, "For two players: win − lose."]]


def death_roll(
    start: NumberLike,
    *,
    players: NumberLike = 2,
    lose_on: NumberLike = 1,
    stake: NumberLike | None = None,
    steps: NumberLike | None = None,
    percentiles: Percentiles | None = None,
    simulate: NumberLike | None = None,
    seed: NumberLike | None = None,
    exact: bool = False,
    budget: Budget | None = None,
) -> DeathRollAnswer:
    """Who loses a death roll, and after how many rolls.

    Players take turns to roll from 1 up to the previous roll, and the first to roll too low loses.

    Args:
        start: The top of the first roll, from 1 to 10^18.
        players: How many take turns.
        lose_on: A roll of this or less loses.
        stake: What each of two players puts up. It adds `expected_gain`, which is the first roller's.
        steps: Adds `by_step`, the probabilities after each roll up to this one.
        percentiles: Adds these percentiles of the number of rolls, such as [5, 50, 95].
        simulate, seed: Adds `simulation`, from playing this many games.
        exact: Adds `exact`, which has each rational value as a Fraction.
        budget: The CPU time and memory that the question may use.

    Returns:
        A dict. `ends` has the first roller's probabilities of `win` and `lose`, and `lose_by_seat` has each
        player's of losing. `length` has the `mean`, `variance` and `stddev` of the number of rolls. For two
        players, `edge` is win − lose, and `fair_stake` is what the first roller should put up against 1.

    Raises:
        OddsmithError: The question is not valid, or is past a limit. The message says how to mend it.

    Example:
        >>> death_roll(100, exact=True)["exact"]["ends"]["lose"]
        Fraction(5051, 10100)
    """
    budget = budget or Budget()
    start = read_whole_purse(start, "start", 1, LARGEST_START)
    players = read_integer(players, "players", 2, LARGEST_START)
    lose_on = read_integer(lose_on, "lose_on", 1)
    if lose_on > start:
        lose_on = start
    answer = _two_players(start, lose_on) if players == 2 else _many_players(start, players, lose_on, budget)
    if stake is not None:
        stake = _read_stake(stake, players)
        answer["expected_gain"] = float(stake * Fraction(-lose_on * (lose_on + 1), start * (start + 1)))
    if steps is percentiles is simulate is seed is None and exact is False:
        return answer

    options = read_options(budget, steps, percentiles, simulate, seed, exact)
    if options.steps is not None:
        answer["by_step"] = _by_step(start, players, lose_on, options.steps, budget)
    if options.percentiles is not None:
        answer["length"]["percentiles"] = _percentiles(start, lose_on, options.percentiles, budget)
    if options.exact:
        from oddsmith.games.death_roll.exact import add_exact_answer  # FLINT is slow to import

        add_exact_answer(answer, start, players, lose_on, stake, options.steps, budget)
    if options.simulate:
        answer["simulation"] = play(death_roll_player(start, players, lose_on), answer, options, budget)
    return answer


def death_roll_table(
    to: NumberLike,
    *,
    from_: NumberLike = 2,
    players: NumberLike = 2,
    lose_on: NumberLike = 1,
    exact: bool = False,
    budget: Budget | None = None,
) -> DeathRollTableAnswer:
    """The first roller's odds in a death roll, for each of a range of starts.

    Args:
        to: The last start to list.
        from_: The first start to list.
        players: How many take turns.
        lose_on: A roll of this or less loses.
        exact: Adds `exact`, which has the same columns as lists of Fractions.
        budget: The CPU time and memory that the question may use.

    Returns:
        A dict of NumPy arrays with a row for each start: `start`, the probabilities `win` and `lose`, and
        `mean_length`, which is the mean number of rolls. For two players it has `edge`, which is win − lose.

    Raises:
        OddsmithError: The question is not valid, or is past a limit. The message says how to mend it.

    Example:
        >>> death_roll_table(4)["mean_length"].round(2).tolist()
        [2.0, 2.5, 2.83]
    """
    budget = budget or Budget()
    first, last = read_integer(from_, "from", 1, LARGEST_START), read_integer(to, "to", 1, LARGEST_START)
    if last < first:
        raise InvalidParameter(f"to must be at least the first start, {first:,}; not {last:,}.", "to")
    players = read_integer(players, "players", 2, LARGEST_START)
    lose_on = min(read_integer(lose_on, "lose_on", 1), last)
    exact = read_boolean(exact, "exact")
    rows = last - first + 1
    budget.limits.require("table_rows", rows, "to")
    budget.charge(1e-5 + rows * (4e-9 if players == 2 else 4e-8 + 4e-9 * min(players, 200)), 40 * rows)
    start, win, lose, edge, mean = kernels.death_roll_columns(first, rows, players, lose_on)
    table: DeathRollTableAnswer = {
        "start": start,
        "win": win,
        "lose": lose,
        "mean_length": mean,
        "warnings": [],
    }
    if players == 2:
        table["edge"] = edge
    if exact:
        from oddsmith.games.death_roll.exact import add_exact_table  # FLINT is slow to import

        add_exact_table(table, range(first, last + 1), players, lose_on, budget)
    return table


def _read_stake(value: object, players: int) -> Fraction:
    stake = read_money(value, "stake")
    if not 0 <= stake <= _LARGEST_STAKE:
        raise InvalidParameter(f"stake must be from 0 to 1e100, not {quoted(value)}.", "stake")
    if players != 2:
        raise InvalidParameter("stake is for two players only: leave out stake, or players.", "stake")
    return stake


def _two_players(start: int, lose_on: int) -> DeathRollAnswer:
    # Python divides integers of any size with a single rounding.
    pairs, losing = start * (start + 1), lose_on * (lose_on + 1)
    wins, losses = pairs - losing, pairs + losing
    win, lose = wins / pairs / 2, losses / pairs / 2
    answer = _answer(start, lose_on, win, [lose, win])
    answer["edge"] = -losing / pairs
    answer["fair_stake"] = wins / losses
    return answer


def _many_players(start: int, players: int, lose_on: int, budget: Budget) -> DeathRollAnswer:
    budget.limits.require("table_rows", players, "players")
    budget.charge_arrays(6 * players)
    probabilities = _lengths(start, lose_on, players, budget)
    seats = np.minimum(np.bincount(np.arange(len(probabilities)) % players, probabilities, players), 1.0)
    return _answer(start, lose_on, min(float(seats[1:].sum()), 1.0), seats.tolist())


def _answer(start: int, lose_on: int, win: float, lose_by_seat: list[float]) -> DeathRollAnswer:
    safe_rolls = power_sum(1, lose_on, start)
    variance = safe_rolls + power_sum(2, lose_on, start)
    return {
        "ends": {"win": win, "lose": lose_by_seat[0]},
        "never_ends": 0.0,
        "length": {"mean": 1 + safe_rolls, "variance": variance, "stddev": sqrt(variance)},
        "lose_by_seat": lose_by_seat,
        "warnings": [],
    }


def _lengths(start: int, lose_on: int, needed: int, budget: Budget) -> Floats:
    needed = min(needed, kernels.LONGEST_DEATH_ROLL)
    budget.tick(needed)
    return kernels.death_roll_lengths(start, lose_on, needed)


def _still_playing(probabilities: Floats) -> Floats:
    """After 0, 1, 2, … rolls."""
    playing = running_total(probabilities[::-1])[::-1]
    playing[0] = 1
    return playing


def _by_step(start: int, players: int, lose_on: int, steps: int, budget: Budget) -> ByStep:
    budget.charge_arrays(12 * steps)
    probabilities = _lengths(start, lose_on, steps, budget)
    known = min(len(probabilities), steps + 1)
    by_others, by_first, playing = np.zeros((3, steps + 2))
    by_others[1 : known + 1], playing[:known] = probabilities[:known], _still_playing(probabilities)[:known]
    by_first[1::players] = by_others[1::players]
    by_others[1::players] = 0
    ends = {"win": running_total(by_others[:-1]), "lose": running_total(by_first[:-1])}
    return {"ends": ends, "playing": playing[:-1]}


def _percentiles(
    start: int, lose_on: int, percents: list[Fraction], budget: Budget
) -> dict[str, int | float | None]:
    budget.tick(10 * len(percents))
    levels = read_levels(percents)
    # The probabilities of the first 200 lengths leave less than 1e-30 beyond them, from any start.
    is_extreme = any(0 < 1 - level < 1e-30 for level in levels)
    probabilities = _lengths(start, lose_on, kernels.LONGEST_DEATH_ROLL if is_extreme else 200, budget)
    ended, playing = running_total(probabilities), np.append(_still_playing(probabilities)[1:], 0.0)
    return {
        percentile_label(percent): (
            None if level == 1 and start > lose_on else 1 + first_to_reach(level, ended, playing)
        )
        for percent, level in zip(percents, levels, strict=True)
    }

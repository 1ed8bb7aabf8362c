"""Solves a chain in floating point, in the arithmetic that it needs."""

from functools import partial

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core.chains import MAY_LOOP, Components, Solution
from oddsmith.core.native import Floats
from oddsmith.games.chains.model import Chain

# In doubles, the relative error can grow by about 2e-16 for each state.
_MOST_STATES_FOR_DOUBLES = 2_000
_NARROW_BAND = 13  # moves from a state
_MOST_STATES_ALWAYS_ELIMINATED = 4_000  # even a dense chain of these takes only a second
_MOST_SWEEPING_SECONDS = 3.0


def find_components(chain: Chain, budget: Budget, every_state: bool = False) -> Components:
    moves = len(chain.targets)
    budget.charge(
        2e-5 + 3e-8 * chain.size + 1e-9 * moves + 2e-6 * len(chain.start), 80 * chain.size + 16 * moves
    )
    return chain.native.components(every_state)


def solve(chain: Chain, budget: Budget, *, limit: bool = False, from_state: bool = False) -> Solution:
    """In wide arithmetic where that costs little, or where doubles lack the range."""
    budget.charge(2e-5, 8 * chain.size * (3 + len(chain.end_names) * from_state))
    components = find_components(chain, budget, every_state=from_state)
    attempt = partial(chain.native.solve, components, budget, limit=limit, from_state=from_state)
    chain.refine(budget)
    solution = attempt(wide=True, within=_worth_waiting(chain))
    if solution is None and chain.size > _MOST_STATES_ALWAYS_ELIMINATED:
        # Elimination is slow where it fills in, and sweeps where the game is long. Each gives up early.
        solution = attempt(wide=False, within=0.2 + 2e-7 * min(len(chain.targets), 50 * chain.size))
        solution = solution or attempt(wide=False, iterate=True, within=_MOST_SWEEPING_SECONDS)
    solution = solution or attempt(wide=False)
    if solution is None or not solution.reliable:
        solution = attempt(wide=True)
    assert solution is not None
    return solution


def from_every_state(chain: Chain, budget: Budget) -> tuple[Floats, Floats]:
    """The probability of each end from each state [end, state], and the mean length from each state."""
    solution = solve(chain, budget, from_state=True)
    return solution.ends_from, mean_lengths(solution)


def mean_lengths(solution: Solution) -> Floats:
    """From each state; infinite where the game may never end."""
    return np.where(solution.components.having(MAY_LOOP), np.inf, solution.mean_from)


def _worth_waiting(chain: Chain) -> float:
    """The seconds that wide arithmetic may take: about as long as the chain took to build."""
    seconds = 1e-3 + (2e-6 * len(chain.exact) if chain.exact else 0)
    is_long = chain.size > _MOST_STATES_FOR_DOUBLES and len(chain.targets) <= _NARROW_BAND * chain.size
    return seconds + 1.2e-6 * chain.size * is_long

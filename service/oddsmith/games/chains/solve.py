"""Solves a chain in floating point, in the arithmetic that it needs."""

from functools import partial

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core.chains import MAY_LOOP, Components, Solution
from oddsmith.core.native import Floats
from oddsmith.games.chains.model import Chain

# In doubles, the relative error can grow by about 2e-16 for each state.
_MOST_STATES_FOR_DOUBLES = 2_000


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
    return seconds + (1e-6 * chain.size if chain.size > _MOST_STATES_FOR_DOUBLES else 0)

"""The chain kernels. `wide` chooses 32 digits with an unbounded exponent in place of doubles."""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from oddsmith.budget import Budget
from oddsmith.core.native import BEST_PATH, Floats, Integers, check, doubles, ffi, integers, lib

CLOSED, MAY_LOOP, CYCLIC = lib.ODDS_CLOSED, lib.ODDS_MAY_LOOP, lib.ODDS_CYCLIC

_PRECISE = ffi.typeof("odds_precise[]")
# A run that is only a trial, `within` some seconds, also gives up at this much memory.
_TRIAL_BYTES = 160 << 20


class Components(NamedTuple):
    """Strongly connected components, each after all that it can reach."""

    native: Any
    states: Integers  # component c is states[bounds[c]:bounds[c + 1]]
    bounds: Integers
    traits: Integers
    component_of: Integers  # -1 for a state that was left out

    def having(self, trait: int) -> Any:
        """For each state, whether its component has the trait."""
        return (self.component_of >= 0) & (self.traits[self.component_of] & trait != 0)


class Solution(NamedTuple):
    """Lengths count the steps until a closed component is entered, be it an end or not."""

    components: Components  # the states of each are in the order of their elimination
    work: Floats  # the multiplications that each component took
    ends: Floats
    never_ends: float
    mean: float
    variance: float
    stddev: float
    reliable: bool  # False if the range of a double was too narrow
    limit: Floats
    mean_from: Floats
    ends_from: Floats  # [end, state]


def precise(value: Any) -> tuple[float, float, int]:
    """A positive rational as (high + low) * 2**exponent, where the exponent is a multiple of 256."""
    above, below = int(value.numerator), int(value.denominator)
    shift = max(below.bit_length() - above.bit_length(), 0) & -256
    above <<= shift
    high = above / below
    high_above, high_below = high.as_integer_ratio()
    return high, (above * high_below - high_above * below) / (below * high_below), -shift


class NativeChain:
    """A chain as the kernels read it. It holds on to every array that they point into."""

    def __init__(
        self,
        offsets: Integers,
        targets: Integers,
        probabilities: Floats,
        start: dict[int, Any],
        end_of: Integers,
        end_count: int,
        path: int = BEST_PATH,
    ) -> None:
        self.size = len(end_of)
        self._path = path
        self._fields = {
            "size": self.size,
            "offsets": integers(offsets),
            "targets": integers(targets),
            "probabilities": doubles(probabilities),
            "end_count": end_count,
            "end_of": integers(end_of),
            "start_count": len(start),
            "start_states": ffi.new("int64_t[]", list(start)),
            "start_probabilities": ffi.new(_PRECISE, [precise(share) for share in start.values()]),
        }
        self._chain = ffi.new("odds_chain *", self._fields)

    @property
    def is_refined(self) -> bool:
        return "precise" in self._fields

    def refine(self, probabilities: Floats) -> None:
        """Give wide arithmetic a row from `precise` for each move."""
        self._chain.precise = self._fields["precise"] = ffi.from_buffer(_PRECISE, probabilities)

    def components(self, every_state: bool) -> Components:
        """Those of every state, or of the states that the start can reach."""
        states, bounds, traits, component_of = arrays = np.empty((4, self.size + 1), np.int64)
        native = ffi.new("odds_components *", [0, *map(integers, arrays)])
        check(lib.odds_chain_components(self._chain, every_state, native))
        count = native.count
        return Components(native, states, bounds[: count + 1], traits[:count], component_of[:-1])

    def length_range(self, components: Components) -> tuple[int, float]:
        """The fewest and the most steps in which a game can end. Both are -1 if it cannot."""
        found = ffi.new("int64_t[2]")
        check(lib.odds_chain_length_range(self._chain, components.native, found, found + 1))
        return found[0], inf if found[1] == 2**63 - 1 else found[1]

    def solve(
        self,
        components: Components,
        budget: Budget,
        *,
        wide: bool,
        limit: bool,
        from_state: bool,
        iterate: bool = False,
        within: float = inf,
    ) -> Solution | None:
        """None if it would take more than `within` seconds. What is not asked for comes back empty.

        `iterate` sweeps the large components, where they are too tangled to eliminate.
        """
        end_count = self._chain.end_count
        arrays = {
            "work": np.zeros(len(components.traits)),
            "ends": np.zeros(end_count),
            "limit": np.zeros(self.size * limit),
            "mean_from": np.zeros(self.size * from_state),
            "ends_from": np.zeros((end_count, self.size * from_state)),
        }
        out = ffi.new("odds_chain_solution *", {name: doubles(a) for name, a in arrays.items() if a.size})
        out.iterate = iterate
        if not self._run("solve", wide, budget, within, out, components):
            return None
        return Solution(
            components,
            never_ends=out.never_ends,
            mean=out.mean,
            variance=out.variance,
            stddev=out.stddev,
            reliable=bool(out.reliable),
            **arrays,
        )

    def follow(self, steps: int, budget: Budget, *, wide: bool) -> tuple[Floats, Floats, Floats]:
        """What has ended [end, step], what is still playing [step], and the last distribution [state]."""
        arrays = np.empty((self._chain.end_count, steps + 1)), np.empty(steps + 1), np.empty(self.size)
        self._run("follow", wide, budget, inf, ffi.new("odds_chain_course *", [steps, *map(doubles, arrays)]))
        return arrays

    def quantiles(
        self,
        shares: Sequence[Any],
        budget: Budget,
        *,
        wide: bool,
        squaring: Components | None = None,
        within: float = inf,
    ) -> list[float]:
        """The steps by which each share of games has ended, for as many as are found `within` some seconds.

        The shares are ascending rationals, and each is reached at some time.
        """
        tails = [ffi.new(_PRECISE, list(map(precise, tail))) for tail in (shares, [1 - s for s in shares])]
        steps = ffi.new("double[]", len(shares))
        search = ffi.new("odds_chain_quantiles *", [len(shares), *tails, steps, 0])
        kernel = "quantiles_by_squares" if squaring else "quantiles_by_steps"
        self._run(kernel, wide, budget, within, search, squaring)
        return list(steps[0 : search.found])

    def _run(
        self,
        kernel: str,
        wide: bool,
        budget: Budget,
        within: float,
        out: Any,
        parts: Components | None = None,
    ) -> bool:
        """Whether the kernel finished `within` the time. Outrunning the budget is a refusal instead."""
        left, room = budget.seconds_left(), budget.limits.memory_bytes
        trial_room = inf if within == inf else _TRIAL_BYTES
        allowance = (min(left, within), left, min(room, trial_room), self._path)
        function = getattr(lib, f"odds_chain_{kernel}_{'wide' if wide else 'plain'}")
        status = function(self._chain, *([parts.native] if parts else []), allowance, out)
        budget.foresee(0)  # reads the clock
        if {lib.ODDS_OUT_OF_TIME: within < left, lib.ODDS_OUT_OF_MEMORY: trial_room < room}.get(status):
            return False
        check(status, budget)
        return True

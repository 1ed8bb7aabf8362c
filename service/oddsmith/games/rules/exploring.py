"""From rules to a chain: a breadth-first search of the states that can be reached.

Evaluating the rules costs nearly the same for a thousand states as for one. A long, thin game, such as a walk
to 100,000, offers only a state or two at a time, so the search guesses ahead along the way that it has been
going. A guess that is never reached is thrown away, and so is any fault that only guesses show.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from oddsmith.core.native import Floats
from oddsmith.dice.single_dice import Cut
from oddsmith.dice.systems import System
from oddsmith.errors import OddsmithError, TooExpensive, quoted
from oddsmith.games.chains.model import Chain
from oddsmith.games.rules.moves import Moves, State, Stepper
from oddsmith.games.rules.reading import Rules

# A guess repeats the change over this many steps, which brings a turn among 2, 3, 4 or 6 players full circle.
_STRIDE = 12
_THIN = 64  # states at a time
_MOST_GUESSES = 16_384
_MANY_STATES = 500


def build_chain(rules: Rules, system: System, cut: Cut) -> Chain:
    search = _Search(rules, system, cut)
    try:
        search.run()
    except TooExpensive as refusal:
        raise search.with_diagnosis(refusal) from None
    return search.chain()


class _Search:
    def __init__(self, rules: Rules, system: System, cut: Cut) -> None:
        self.rules = rules
        self.system = system
        self.budget = system.budget
        self.stepper = Stepper(rules, system, cut)
        # Every state that has been met, guesses and their targets included, has a number.
        self.numbers: dict[State, int] = {rules.start: 0}
        self.states = [rules.start]
        # For each state that has been played: its end, its batch, and the range of its moves there.
        self.known: dict[int, tuple[int, int, int, int]] = {}
        self.batches: list[Moves] = []
        self.move_count = 0
        self.order = [0]  # the states that are reached
        self.parents = {0: 0}
        self.leaps, self.guessed, self.guessed_at, self.guess_from = 1, 0, 0, 2 * _STRIDE

    def run(self) -> None:
        order, parents, known = self.order, self.parents, self.known
        for cursor, state in enumerate(order):  # which grows
            if state not in known:
                self._check_size()
                waiting = [each for each in order[cursor:] if each not in known]
                self._store(waiting, self.stepper.moves([self.states[each] for each in waiting]))
                if len(waiting) <= _THIN and len(self.batches) >= self.guess_from:
                    self._guess(cursor, len(waiting))
            _, batch, first, past = known[state]
            for target in self.batches[batch].targets[first:past].tolist():
                if target not in parents:
                    parents[target] = state
                    order.append(target)
        self._check_size()

    def chain(self) -> Chain:
        self.budget.charge(5e-7 * len(self.order) + 1e-8 * self.move_count, 56 * self.move_count)
        end_of, batch, first, past = np.array([self.known[state] for state in self.order]).T
        bases = np.cumsum([0, *(len(each.targets) for each in self.batches)])
        offsets = np.append(0, np.cumsum(past - first))
        moves = np.arange(offsets[-1]) + np.repeat(bases[batch] + first - offsets[:-1], past - first)
        places = np.zeros(len(self.states), np.int64)
        places[self.order] = np.arange(len(self.order))
        weights = np.concatenate([each.weights for each in self.batches])[moves]
        self.system.pay(len(weights) if self.system.is_exact else 0, weights)
        probabilities = np.maximum(
            weights.astype(float), 5e-324
        )  # a move that has underflowed is still possible
        return Chain(
            offsets=offsets,
            targets=places[np.concatenate([each.targets for each in self.batches])[moves]],
            probabilities=probabilities,
            start={0: 1},
            end_of=np.ascontiguousarray(end_of),
            end_names=[end.name for end in self.rules.ends],
            name_of=lambda state: self.rules.state_name(self.states[self.order[state]]),
            exact=weights.tolist() if self.system.is_exact else self._unrounded(probabilities),
        )

    def _store(self, numbers: list[int], moves: Moves) -> None:
        self.move_count += len(moves.targets)
        self.budget.charge(
            1e-6 * len(numbers) + 3e-7 * len(moves.reached) + 4e-8 * len(moves.targets),
            (200 if self.system.is_exact else 56) * self.move_count
            + (len(self.states) + len(moves.reached)) * (300 + 40 * len(self.rules.variables)),
        )
        renumbered = np.array([self._number(state) for state in moves.reached], np.int64)
        offsets = moves.offsets.tolist()
        for index, (number, end) in enumerate(zip(numbers, moves.end_of.tolist(), strict=True)):
            self.known[number] = end, len(self.batches), offsets[index], offsets[index + 1]
        self.batches.append(moves._replace(targets=renumbered[moves.targets], reached=[]))

    def _number(self, state: State) -> int:
        number = self.numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number

    def _guess(self, cursor: int, width: int) -> None:
        if 2 * (cursor - self.guessed_at) >= self.guessed:
            self.leaps *= 4
        else:  # the last guesses were mostly wasted
            self._guess_less()
        recent = self.order[-_STRIDE * max(width, len(self.order) - cursor) :]
        self.leaps = max(1, min(self.leaps, _MOST_GUESSES // len(recent)))
        self.budget.charge(len(recent) * (2e-6 + 3e-7 * self.leaps * len(self.rules.variables)))
        earlier = recent
        for _ in range(_STRIDE):
            earlier = [self.parents[state] for state in earlier]
        now, then = (np.array([self.states[state] for state in each], object) for each in (recent, earlier))
        ahead = now + np.arange(1, self.leaps + 1, dtype=object)[:, None, None] * (now - then)
        guesses = dict.fromkeys(map(tuple, ahead.reshape(-1, now.shape[1]).tolist()))
        numbers = [number for number in map(self._number, guesses) if number not in self.known]
        self.guessed, self.guessed_at = len(numbers), cursor
        try:
            if numbers:
                self._store(numbers, self.stepper.unexplained_moves([self.states[each] for each in numbers]))
        except OddsmithError:  # if it is real, it will come again
            self._guess_less()

    def _guess_less(self) -> None:
        if self.leaps == 1:
            self.guess_from = len(self.batches) * 5 // 4
        self.leaps = max(1, self.leaps // 8)

    def _check_size(self) -> None:
        if len(self.order) > self.budget.limits.states:
            raise self.budget.limits.refusal("states", parameter="next")

    def with_diagnosis(self, refusal: TooExpensive) -> TooExpensive:
        """Name the variable that has strayed furthest, if the states look like the cause."""
        if len(self.order) < min(_MANY_STATES, self.budget.limits.states):
            return refusal
        values = [set(each) for each in zip(*(self.states[state] for state in self.order), strict=True)]
        name, widest = max(zip(self.rules.spellings, values, strict=True), key=lambda pair: len(pair[1]))
        return TooExpensive(
            f"The states may go on without end: {name} has taken {len(widest):,} values so far, from"
            f" {quoted(min(widest))} to {quoted(max(widest))}. Add an end that stops it, or hold it in with"
            f" min and max. {refusal.detail}",
            refusal.parameter or "next",
            refusal.position,
        )

    def _unrounded(self, probabilities: Floats) -> list[Any] | None:
        """The simple fractions that a few probabilities were rounded from, if they all look like such.

        A long game meets the same rounding error in every state, and there it would add up. Should a
        fraction be a coincidence, it still differs from the probability by no more than a rounding.
        """
        if len(self.order) < _MANY_STATES or len(probabilities) > 16 * len(self.order):
            return None
        self.budget.charge(1e-7 * len(probabilities))
        values, places = np.unique(probabilities, return_inverse=True)
        if len(values) > 200:
            return None
        fractions = np.array([Fraction(value).limit_denominator(10**6) for value in values.tolist()], object)
        is_simple = np.allclose(fractions.astype(float), values, rtol=1e-15, atol=0)
        return fractions[places].tolist() if is_simple else None

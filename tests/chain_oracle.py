"""Textbook answers for a small chain, in Fractions. It shares no code with the solver.

A chain is {state: {target: probability}}, and a state without an entry is an end.
"""

from collections import defaultdict
from fractions import Fraction


def assert_close(got, wanted, tolerance=1e-12):
    """Within a relative tolerance, all the way through dicts and lists. Under 1e-300 may read 0."""
    if isinstance(wanted, dict):
        assert set(got) == set(wanted)
        for key in wanted:
            assert_close(got[key], wanted[key], tolerance)
    elif isinstance(wanted, list):
        for one, other in zip(got, wanted, strict=True):
            assert_close(one, other, tolerance)
    elif wanted is None or wanted == 0:
        assert got == wanted
    elif abs(wanted) < 1e-300:
        assert 0 <= got < 1e-299
    else:
        assert abs(Fraction(got) / Fraction(wanted) - 1) <= tolerance, (got, float(wanted))


def states_of(chain):
    return list(dict.fromkeys([*chain, *(target for row in chain.values() for target in row)]))


def reachable(chain, state):
    found, waiting = {state}, [state]
    while waiting:
        fresh = set(chain.get(waiting.pop(), ())) - found
        found |= fresh
        waiting += fresh
    return found


def gauss_jordan(rows):
    """The solution of a system whose last column is its right-hand side."""
    for index in range(len(rows)):
        best = next(at for at in range(index, len(rows)) if rows[at][index])
        rows[index], rows[best] = rows[best], rows[index]
        pivot = rows[index] = [Fraction(entry) / rows[index][index] for entry in rows[index]]
        for at, row in enumerate(rows):
            if at != index and row[index]:
                rows[at] = [a - row[index] * b for a, b in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


class Oracle:
    def __init__(self, chain):
        self.chain, self.states = chain, states_of(chain)
        self.ends = [state for state in self.states if state not in chain]
        self.reach = {state: reachable(chain, state) for state in self.states}
        self.recurrent = {s for s in self.states if all(s in self.reach[other] for other in self.reach[s])}
        self.transient = [state for state in self.states if state not in self.recurrent]
        self.means = self.totals(lambda state: 1)
        self.squares = self.totals(lambda state: 2 * self.means[state] - 1)
        self.chances = {end: self.chance_of({end}) for end in self.ends}

    def totals(self, reward):
        rows = [
            [(state == other) - self.chain[state].get(other, 0) for other in self.transient] + [reward(state)]
            for state in self.transient
        ]
        return dict.fromkeys(self.recurrent, 0) | dict(zip(self.transient, gauss_jordan(rows), strict=True))

    def chance_of(self, goals):
        chances = self.totals(lambda state: sum(self.chain[state].get(goal, 0) for goal in goals))
        return chances | dict.fromkeys(goals, 1)

    def is_finite(self, state):
        return self.reach[state] & self.recurrent <= set(self.ends)

    def answer(self, start):
        ends = {end: average(start, chances) for end, chances in self.chances.items()}
        mean, finite = average(start, self.means), all(map(self.is_finite, start))
        variance = average(start, self.squares) - mean**2
        return {
            "ends": ends,
            "never_ends": 1 - sum(ends.values()),
            "mean": mean if finite else None,
            "variance": variance if finite else None,
        }

    def from_state(self):
        return {
            state: {
                "ends": {end: chances[state] for end, chances in self.chances.items()},
                "mean_length": self.means[state] if self.is_finite(state) else None,
            }
            for state in self.chain
        }

    def limit(self, start):
        shares = dict.fromkeys(self.states, 0)
        for group in map(list, {frozenset(self.reach[state]) for state in self.recurrent}):
            balance = [[self.chain[s].get(to, 0) - (s == to) for s in group] + [0] for to in group[1:]]
            stationary = gauss_jordan([[1] * (len(group) + 1), *balance])
            entering = average(start, self.chance_of(group))
            shares |= {state: entering * share for state, share in zip(group, stationary, strict=True)}
        return shares


def average(weights, values):
    return sum(weight * values[state] for state, weight in weights.items())


def distributions(chain, start):
    """After 0, 1, 2, ... steps."""
    now = defaultdict(int, start)
    while True:
        yield now
        later = defaultdict(int)
        for state, share in list(now.items()):
            for target, probability in chain.get(state, {state: 1}).items():
                later[target] += share * probability
        now = later


def summary(answer):
    """The part of an answer, or of its exact part, that `Oracle.answer` gives."""
    length = answer["length"]
    return {key: answer[key] for key in ("ends", "never_ends")} | {k: length[k] for k in ("mean", "variance")}


def random_shares(rng, states, extreme=False):
    weights = [rng.randint(1, 9) * 10 ** (rng.choice([0, 0, 7, 30]) * extreme) for _ in states]
    return {state: Fraction(weight, sum(weights)) for state, weight in zip(states, weights, strict=True)}


def random_chain(rng, size, extreme=False):
    """A chain and a start. Few moves make it reducible, periodic or endless; `extreme` makes it stiff."""
    names = [f"s{index}" for index in range(size)]
    targets = names + [f"end{index}" for index in range(rng.randint(0, 3))]
    most = rng.choice([1, 2, 2, 3, 3, size])
    chain = {}
    for name in names:
        count = len(targets) if rng.random() < 0.05 else min(rng.randint(1, most), len(targets))
        chosen = rng.sample(targets, count)
        chain[name] = random_shares(rng, chosen if chosen != [name] else [name, "out"], extreme)
    states = states_of(chain)
    return chain, random_shares(rng, rng.sample(states, rng.randint(1, 2)))


def walk(goal, up, down):
    """Gambler's ruin between 0 and the goal, with pushes for whatever is left over."""
    rounds = {1: up, -1: down, 0: 1 - up - down}
    return {str(at): {str(at + gain): p for gain, p in rounds.items() if p} for at in range(1, goal)}

"""Slow, plain answers about ruin and death rolls, which share nothing with the library."""

from collections import Counter
from fractions import Fraction

import mpmath


def assert_close(got, wanted, tolerance=1e-12):
    """Relatively; below 1e-300 anything as small will do. Lists are compared entry by entry."""
    if isinstance(wanted, list | tuple):
        assert len(got) == len(wanted)
        for one, other in zip(got, wanted, strict=True):
            assert_close(one, other, tolerance)
    elif wanted is None:
        assert got is None
    elif wanted == 0:
        assert got == 0
    elif abs(wanted) < 1e-300:
        assert 0 <= got < 1.1e-300
    else:
        assert abs(got / float(wanted) - 1) <= tolerance, (got, float(wanted))


def die(weights):
    """The expression for a die with these weights on its faces."""
    return "d{" + ",".join(f"{face}:{weight}" for face, weight in weights.items()) + "}"


def chances_of(weights):
    return {gain: Fraction(weight, sum(weights.values())) for gain, weight in weights.items()}


def solve(matrix, right):
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for column in range(len(rows)):
        pivot = rows[column] = [entry / rows[column][column] for entry in rows[column]]
        for index, row in enumerate(rows):
            if index != column and row[column]:
                rows[index] = [entry - row[column] * above for entry, above in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def ruin_by_equations(chances, goal):
    """(win, ruin, mean, variance) for each start from 0 to the goal, from the first-step equations."""
    inside = range(1, goal)
    matrix = [
        [(here == there) - chances.get(there - here, Fraction(0)) for there in inside] for here in inside
    ]
    win = solve(matrix, [sum(c for gain, c in chances.items() if here + gain >= goal) for here in inside])
    mean = solve(matrix, [1] * len(inside))
    square = solve(matrix, [2 * rounds - 1 for rounds in mean])
    rows = [(w, 1 - w, m, s - m * m) for w, m, s in zip(win, mean, square, strict=True)]
    return [(0, 1, 0, 0), *rows, (1, 0, 0, 0)]


def ruin_by_rounds(chances, start, goal, steps):
    """The lists win, ruin and playing, by following every purse."""
    purses, win, ruin, rows = {start: Fraction(1)}, 0, 0, []
    for _ in range(steps + 1):
        after = Counter()
        for purse, chance in purses.items():
            if purse <= 0:
                ruin += chance
            elif goal is not None and purse >= goal:
                win += chance
            else:
                for gain, of_gain in chances.items():
                    after[purse + gain] += chance * of_gain
        rows.append((win, ruin, 1 - win - ruin))
        purses = after
    return [list(column) for column in zip(*rows, strict=True)]


def real(value):
    value = Fraction(value)
    return mpmath.mpf(value.numerator) / value.denominator


def moments(transform):
    """The mean and variance, from the logarithm of a generating function in mpmath, by differences at 0."""
    step = mpmath.mpf(10) ** -(mpmath.mp.dps // 4)
    at = [mpmath.log(transform(-step * index)) for index in range(3)]
    return (at[0] - at[1]) / step, (at[0] - 2 * at[1] + at[2]) / step**2


def ruin_by_roots(chances, start, discount=1):
    """The mean of discount^length where ruin comes, without a goal, as a sum of powers of the small roots."""
    depth, top = -min(chances), max(max(chances), 0)
    coefficients = [discount * real(chances.get(gain, 0)) - (gain == 0) for gain in range(-depth, top + 1)]
    roots = sorted(mpmath.polyroots(coefficients, maxsteps=5000, extraprec=600, asc=True), key=abs)[:depth]
    powers = mpmath.matrix([[root**-purse for root in roots] for purse in range(depth)])
    weights = mpmath.lu_solve(powers, mpmath.ones(depth, 1))
    return sum(weight * root**start for weight, root in zip(weights, roots, strict=True)).real


def death_roll_by_equations(start, players, lose_on):
    """(lose_by_seat, mean, variance), by solving for each number that can be rolled in turn."""
    seats, means, squares = [], [], []
    for number in range(min(lose_on + 1, start), start + 1):
        if number <= lose_on:
            return [1] + [0] * (players - 1), 1, 0
        each = Fraction(1, number)
        turn = [[(s == t) - each * ((s - 1) % players == t) for t in range(players)] for s in range(players)]
        lower = [each * ((s == 0) * lose_on + sum(row[s - 1] for row in seats)) for s in range(players)]
        seats.append(solve(turn, lower))
        means.append((1 + each * sum(means)) / (1 - each))
        squares.append((2 * means[-1] - 1 + each * sum(squares)) / (1 - each))
    return seats[-1], means[-1], squares[-1] - means[-1] ** 2


def death_roll_by_rolls(start, lose_on, steps):
    """The chances of lasting 1 to `steps` rolls, by following every roll."""
    tops, lengths = {start: Fraction(1)}, []
    for _ in range(steps):
        rolls = Counter()
        for top, chance in tops.items():
            for roll in range(1, top + 1):
                rolls[roll] += chance / top
        lengths.append(sum(chance for roll, chance in rolls.items() if roll <= lose_on))
        tops = {roll: chance for roll, chance in rolls.items() if roll > lose_on}
    return lengths

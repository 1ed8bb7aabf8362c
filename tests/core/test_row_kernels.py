"""The kernels on tables of integers, against plain Python on integers and fractions."""

import math
import operator
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from oddsmith import Budget, InvalidExpression, Limits, TooExpensive
from oddsmith.core import rows as kernels
from oddsmith.core.dice import compound
from oddsmith.core.native import PATHS
from oddsmith.pmf import terms
from oddsmith.pmf.program import Program
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import Ranges, Term

BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "min": min,
    "max": max,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNARY = {
    "-": operator.neg,
    "abs": abs,
    "not": operator.not_,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": lambda value: math.floor(value + Fraction(1, 2)),
}
RANGES = [(3, 5), (-2, -2), (Fraction(1, 2), 2)]
X, Y = terms.column(), terms.column()


def random_term(rng, depth):
    """A term, and a function of x and y that means the same."""
    if depth == 0:
        value = rng.choice([0, 1, 2, -3, 7, Fraction(3, 2), Fraction(-2, 3)])
        return rng.choice(
            [(X, lambda x, y: x), (Y, lambda x, y: y), (terms.constant(value), lambda x, y: value)]
        )
    (a, f), (b, g), (c, h) = (random_term(rng, rng.randrange(depth)) for _ in range(3))
    match rng.randrange(8):
        case 0:
            name = rng.choice([*UNARY])
            return Term(name, [a]), lambda x, y: UNARY[name](Fraction(f(x, y)))
        case 1:
            return Term("if", [a, b, c]), lambda x, y: g(x, y) if f(x, y) else h(x, y)
        case 2:
            times = rng.randrange(-2, 4)
            return terms.binary("^", a, terms.constant(times)), lambda x, y: Fraction(f(x, y)) ** times
        case 3:
            has_default = rng.random() < 0.7
            arms = [g, lambda x, y: 9, h, lambda x, y: -1]

            def looked_up(x, y):
                key = f(x, y)
                places = [at for at, (low, high) in enumerate(RANGES) if low <= key <= high]
                return arms[[*places, *[3] * has_default][0]](x, y)

            index = terms.place(a, Ranges(RANGES, None if has_default else InvalidExpression))
            return Term("pick", [index, b, terms.constant(9), c, terms.constant(-1)]), looked_up
    name = rng.choice([*BINARY])
    return terms.binary(name, a, b), lambda x, y: BINARY[name](Fraction(f(x, y)), Fraction(g(x, y)))


def value_or_none(function, x, y):
    try:
        return Fraction(function(x, y))
    except (ZeroDivisionError, IndexError):
        return None


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_the_machine_is_right_or_says_that_it_cannot_tell(path):
    rng = random.Random(1)
    edges = [2**26 + 1, 2**52, -(2**52), 2**52 - 1, 2**52 + 1, 2**62]
    pairs = [(x, y) for x in range(-4, 5) for y in range(-3, 4)]
    pairs += [(rng.choice(edges), rng.choice([*edges, 3, -1])) for _ in range(15)]
    columns = list(np.array(pairs).T)
    whole = known = 0
    for _ in range(250):
        term, function = random_term(rng, 3)
        code = Program([term], [X, Y], may_scale=False).code
        found = kernels.run_program(code, 1, columns, len(pairs), path)[0].tolist()
        for (x, y), result in zip(pairs, found, strict=True):
            expected = value_or_none(function, x, y)
            assert result in (expected, kernels.UNKNOWN)
            if abs(x) < 5 and expected is not None and expected.denominator == 1:
                whole, known = whole + 1, known + (result == expected)
    assert known > 0.93 * whole > 0


def test_terms_give_every_value_or_the_fault():
    rng = random.Random(2)
    numbers = [0, 1, -2, 5, Fraction(7, 3), 2**70]
    for _ in range(300):
        term, function = random_term(rng, 3)
        some = numbers[: rng.choice([4, 6])]
        pairs = [(rng.choice(some), rng.choice(some)) for _ in range(4)]
        columns = [RationalArray.of(column) for column in zip(*pairs, strict=True)]
        expected = [value_or_none(function, x, y) for x, y in pairs]
        program = Program([term], [X, Y])
        if None in expected:
            with pytest.raises(InvalidExpression):
                program.values(columns, len(pairs), Budget())
        else:
            assert program.values(columns, len(pairs), Budget())[0].values() == expected


@pytest.mark.parametrize(("width", "span"), [(0, 1), (1, 5), (1, 2**63), (3, 4), (2, 3000), (4, 2**40)])
def test_distinct_rows_ascend_and_carry_their_weights(width, span):
    rng = np.random.default_rng(width)
    table = rng.integers(-span, span, (700, width))[rng.integers(700, size=2000)]
    weights = 10.0 ** rng.uniform(-300, 0, len(table))
    rows = [tuple(row) for row in table.tolist()]
    examples, kinds, sums = kernels.distinct_rows(list(table.T), len(table), weights)
    assert [rows[at] for at in examples] == sorted(set(rows))
    assert [rows[at] for at in examples[kinds]] == rows
    expected = [math.fsum(weights[kinds == kind]) for kind in range(len(examples))]
    np.testing.assert_allclose(sums, expected, rtol=4e-16)


def joined(outputs, left, right, partners=None, budget=None, path=PATHS["portable"]):
    code, shape = Program(outputs, [X, Y], may_scale=False).code, (1, len(outputs), len(left) * len(right))
    weights = [np.full(len(column), 1 / len(column)) for column in (left, right)]
    return kernels.join(
        code, [np.array(left), np.array(right)], shape, *weights, partners, budget or Budget(), path
    )


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_a_join_pairs_each_row_with_its_own_partners(path):
    left, right = range(-20, 20), range(200)
    starts, choices = np.array([0, 1, 65, 65, 200]), np.arange(40) % 4
    outputs = [terms.binary("%", Y, terms.constant(3)), terms.binary("*", X, Y)]
    results, weights, largest = joined(outputs, left, right, (choices, starts), path=path)
    counts = Counter(
        (y % 3, x * y)
        for x, choice in zip(left, choices, strict=True)
        for y in range(*starts[choice : choice + 2])
    )
    assert list(zip(*results.tolist(), strict=True)) == sorted(counts)
    np.testing.assert_allclose(weights, [counts[row] / 8000 for row in sorted(counts)], rtol=1e-14)
    assert largest == 19 * 199


def test_a_join_of_a_million_pairs_keeps_its_accuracy():
    _, weights, _ = joined([terms.binary("==", X, Y)], range(1000), range(1000))
    np.testing.assert_allclose(weights, [0.999, 0.001], rtol=1e-14)


def test_a_join_gives_up_on_one_unknown_result():
    assert joined([terms.binary("//", X, Y)], range(100), range(-99, 1)) is None


@pytest.mark.parametrize(("limit", "amount"), [("memory_bytes", 100_000), ("cpu_seconds", 1e-4)])
def test_a_join_stops_at_the_budget(limit, amount):
    with pytest.raises(TooExpensive, match=limit):
        joined([X, Y], range(500), range(500), budget=Budget(Limits(**{limit: amount})))


def test_a_join_that_outlasts_its_estimate_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(Budget, "charge", lambda *_: None)
    with pytest.raises(TooExpensive, match="cpu_seconds"):
        joined([X, Y], range(1000), range(1000), budget=Budget(Limits(cpu_seconds=1e-4)))


@pytest.mark.parametrize("faces", [[1, 2, 3], [-3, 0, 4], [-5, -2], [10, 11]])
def test_compound_lists_what_can_occur_even_where_it_underflows(faces):
    shares = [Fraction(1, 10**90), *[Fraction(1, len(faces))] * (len(faces) - 1)]
    counts = {1: Fraction(1, 4), 2: Fraction(1, 8), 6: Fraction(1, 2)}
    expected, power = Counter(), {0: 1}
    for dice in range(1, 7):
        power, earlier = Counter(), power
        for total, weight in earlier.items():
            for face, share in zip(faces, shares, strict=True):
                power[total + face] += weight * share
        if dice in counts:
            expected.update({total: weight * counts[dice] for total, weight in power.items()})
    outcomes, weights = compound(
        (np.array([*counts]), np.array([*counts.values()], float)),
        (np.array(faces), np.array(shares, float)),
        100,
    )
    assert outcomes.tolist() == sorted(expected)
    assert 0 in weights
    np.testing.assert_allclose(weights, [float(expected[total]) for total in outcomes.tolist()], rtol=1e-14)


@pytest.mark.parametrize("span", [5, 900, 10**6, 2**62])
def test_merged_outcomes_ascend_and_carry_their_shares(span):
    source = np.random.default_rng(span)
    scattered = source.integers(-span, span, 700, endpoint=True)
    parts = [
        (scattered, source.random(700), 0.25),
        (-3, source.random(40), 0.5),
        (scattered[::-2], np.zeros(350), 1),
    ]
    expected = Counter()
    for outcomes, weights, share in parts:
        listed = range(outcomes, outcomes + 40) if isinstance(outcomes, int) else outcomes.tolist()
        for outcome, weight in zip(listed, weights, strict=True):
            expected[outcome] += Fraction(weight) * Fraction(share)
    outcomes, weights, largest = kernels.merge_outcomes(parts, 1090)
    if isinstance(outcomes, int):
        outcomes = np.arange(outcomes, outcomes + len(weights))
    assert (outcomes.tolist(), largest) == (sorted(expected), max(map(abs, expected)))
    np.testing.assert_allclose(weights, [float(expected[each]) for each in sorted(expected)], rtol=4e-16)


@pytest.mark.parametrize("seed", range(40))
def test_the_greater_of_two_numbers(seed):
    source, sides = random.Random(seed), []
    for _ in range(2):
        size, first = source.randint(1, 8), source.randint(-9, 9)
        is_run = source.random() < 0.5
        outcomes = [*range(first, first + size)] if is_run else sorted(source.sample(range(-12, 12), size))
        weights = [source.random() * 10.0 ** -source.randint(0, 100) for _ in outcomes]
        sides.append((outcomes, weights, (first if is_run else np.array(outcomes), np.array(weights))))
    (lefts, left_weights, left), (rights, right_weights, right) = sides
    expected = Counter()
    for a, p in zip(lefts, left_weights, strict=True):
        for b, q in zip(rights, right_weights, strict=True):
            expected[max(a, b)] += Fraction(p) * Fraction(q)
    outcomes, weights, largest = kernels.maximum(left, right)
    if isinstance(outcomes, int):
        outcomes = np.arange(outcomes, outcomes + len(weights))
    assert (outcomes.tolist(), largest) == (sorted(expected), max(map(abs, expected)))
    np.testing.assert_allclose(weights, [float(expected[each]) for each in sorted(expected)], rtol=1e-15)

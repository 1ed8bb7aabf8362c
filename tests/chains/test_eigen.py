"""Eigenvalues and eigenvectors."""

import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from chain_oracle import random_chain, states_of, walk
from oddsmith.games.chains.question import chain
from oddsmith.games.reroll import reroll_game


def as_array(entries):
    return np.array([as_array(e) if isinstance(e, list) else complex(e["re"], e["im"]) for e in entries])


def rebuilt(answer):
    vectors = answer["eigenvectors"]
    return as_array(vectors["right"]).T * as_array(answer["eigenvalues"]) @ as_array(vectors["left"])


def codes(answer):
    return [warning["code"] for warning in answer["warnings"]]


def test_four_d4_decomposes_exactly():
    answer = reroll_game(4, 4, include="eigen,chain", exact=True)
    exact, states = answer["exact"], answer["eigenvectors"]["states"]
    values = [value["re"] for value in exact["eigenvalues"]]
    assert values == [1, 1, Fraction(3, 4), Fraction(1, 16), 0]
    terms = list(zip(values, exact["eigenvectors"]["right"], exact["eigenvectors"]["left"], strict=True))
    for i, state in enumerate(states):
        for j, target in enumerate(states):
            entry = sum(value * right[i]["re"] * left[j]["re"] for value, right, left in terms)
            assert entry == Fraction(answer["chain"]["transitions"][state].get(target, 0))
    assert exact["eigenvectors"]["right"][0][0]["re"] == Fraction(9, 20)


@pytest.mark.parametrize("seed", range(40))
def test_random_chains_match_mpmath_and_rebuild_the_matrix(seed):
    rng = random.Random(seed)
    transitions, start = random_chain(rng, rng.randint(1, 6))
    states = states_of(transitions)
    rows = [[Fraction(transitions.get(state, {state: 1}).get(to, 0)) for to in states] for state in states]
    answer = chain(transitions, start=start, include="eigen")
    values = as_array(answer["eigenvalues"])
    assert np.all(np.diff(np.abs(values)) < 1e-11)
    with mpmath.workdps(150):
        matrix = mpmath.matrix([[mpmath.mpf(x.numerator) / x.denominator for x in row] for row in rows])
        wanted = mpmath.eig(matrix, right=False)
        unmatched = list(values)
        for value in wanted:
            nearest = min(unmatched, key=lambda ours, value=value: abs(ours - value))
            assert abs(nearest - value) <= 1e-14 * abs(value) or (nearest == 0 and abs(value) < 1e-20)
            unmatched.remove(nearest)
        # A matrix decomposes just when the product of P - λI over its distinct eigenvalues is zero.
        product = mpmath.eye(len(rows))
        for value in {
            complex(round(v.real, 12), round(v.imag, 12)): v for v in map(complex, wanted)
        }.values():
            product *= matrix - value * mpmath.eye(len(rows))
        defective = mpmath.mnorm(product) > 1e-11
    assert codes(answer) == ["no_eigenvectors"] * defective
    if not defective:
        assert np.abs(rebuilt(answer) - np.array(rows, float)).max() < 1e-11


def test_a_cycle_of_four_has_exact_imaginary_eigenvalues():
    answer = chain({at: {(at + 1) % 4: 1} for at in range(4)}, start=0, include="eigen", exact=True)
    assert as_array(answer["exact"]["eigenvalues"]).tolist() == [1, 1j, -1j, -1]
    assert as_array(answer["eigenvalues"]).tolist() == [1, 1j, -1j, -1]
    assert answer["exact"]["eigenvectors"]["left"][0] == [{"re": Fraction(1, 4), "im": 0}] * 4


def test_irrational_eigenvalues_are_null_in_the_exact_part():
    transitions = {"a": {"a": "1/2", "b": "1/2"}, "b": {"a": "1/2", "end": "1/2"}}
    answer = chain(transitions, start="a", include="eigen", exact=True)
    assert answer["exact"]["eigenvalues"] == [{"re": 1, "im": 0}, *[{"re": None, "im": 0}] * 2]
    assert answer["eigenvalues"][1]["re"] == pytest.approx((1 + 5**0.5) / 4, rel=1e-15, abs=0)
    assert codes(answer) == ["not_exact"]


@pytest.mark.parametrize("stages", [2, 3, 150])
def test_a_defective_matrix_has_no_eigenvectors(stages):
    answer = chain({at: {at: "1/2", at + 1: "1/2"} for at in range(stages)}, start=0, include="eigen")
    assert as_array(answer["eigenvalues"]).tolist() == [1] + [0.5] * stages
    assert answer["eigenvectors"] is None
    assert codes(answer) == ["no_eigenvectors"]


def test_a_large_array_is_decomposed_in_floating_point():
    matrix = np.random.default_rng(1).random((130, 130))
    matrix /= matrix.sum(axis=1, keepdims=True)
    assert np.abs(rebuilt(chain(matrix=matrix, start=0, include="eigen")) / matrix - 1).max() < 1e-8


def test_eigenvalues_too_close_to_part_are_left_to_floating_point():
    move = Fraction(1, 10**200)
    answer = chain(walk(12, move, move), start=1, include="eigen", exact=True)
    assert np.abs(as_array(answer["eigenvalues"]) - 1).max() < 1e-15
    assert {1, 1 - move, 1 - 2 * move, None} <= {value["re"] for value in answer["exact"]["eigenvalues"]}


def test_a_biased_walk_has_its_cosines_for_eigenvalues():
    answer = chain(walk(50, Fraction(2, 5), Fraction(3, 5)), start=1, include="eigen")
    wanted = [2 * 0.24**0.5 * np.sin(np.pi * (25 - mode) / 50) for mode in range(1, 50)]
    np.testing.assert_allclose(np.sort(as_array(answer["eigenvalues"])), np.sort([1, 1, *wanted]), rtol=1e-14)
    assert np.abs(rebuilt(answer).sum(axis=1) - 1).max() < 1e-9


def test_so_has_one_too_long_for_its_eigenvectors():
    answer = chain(walk(300, Fraction(1, 5), Fraction(4, 5)), start=1, include="eigen")
    wanted = np.sort([1, 1, *(0.8 * np.cos(np.pi * np.arange(1, 300) / 300))])
    assert np.abs(np.sort(as_array(answer["eigenvalues"])) - wanted).max() < 1e-14
    assert codes(answer) == ["no_eigenvectors"]

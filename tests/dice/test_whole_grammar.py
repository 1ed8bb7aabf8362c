"""Random expressions from the whole grammar, against trying every roll."""

import random

import pytest

import oddsmith
from brute_force import Maker, TooBig, Undefined


def cases(seed, count):
    """Each expression with its depth, and its chances or None if it has none."""
    source = random.Random(seed)
    while count:
        depth = source.randint(1, 3)
        made = Maker(source, depth).number(source.randint(0, 3), {})
        try:
            chances = dict(sorted(made.meaning({}).items()))
        except Undefined:
            chances = None
        except TooBig:
            continue
        count -= 1
        yield made.text, depth, chances


def check(text, depth, chances):
    if chances is None:
        with pytest.raises(oddsmith.InvalidExpression):
            oddsmith.distribution(text, depth=depth)
        return
    found = oddsmith.distribution(text, depth=depth, exact=True)
    assert dict(zip(found.exact["outcomes"], found.exact["pmf"], strict=True)) == chances, text
    assert found.pmf.tolist() == pytest.approx(list(map(float, chances.values())), rel=1e-12, abs=0), text
    mean = sum(outcome * chance for outcome, chance in chances.items())
    variance = sum((outcome - mean) ** 2 * chance for outcome, chance in chances.items())
    assert (found.exact["mean"], found.exact["variance"]) == (mean, variance), text
    assert found.variance == pytest.approx(float(variance), rel=1e-12, abs=0), text
    assert abs(found.mean - mean) <= 1e-12 * max(abs(mean), found.stddev), text
    again = oddsmith.distribution(found.expr, depth=depth, exact=True)
    assert (again.expr, again.exact) == (found.expr, found.exact), text


@pytest.mark.parametrize("seed", range(12))
def test_random_expressions_match_brute_force_and_their_canonical_form(seed):
    for case in cases(seed, 60):
        check(*case)

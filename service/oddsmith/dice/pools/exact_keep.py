"""The total of a window of ranks, exactly. FLINT multiplies whole polynomials where the kernels loop."""

from itertools import accumulate
from math import log2

from flint import fmpz, fmpz_poly

from oddsmith.budget import fraction_seconds
from oddsmith.core.pools import RankedDie
from oddsmith.pmf.arithmetic import Arithmetic, Weights
from oddsmith.pmf.exact_arithmetic import ExactArithmetic, shares_of


def window_weights(die: RankedDie, dice: int, skip: int, keep: int, arithmetic: Arithmetic) -> Weights:
    assert isinstance(arithmetic, ExactArithmetic)
    order = -1 if die.from_top else 1
    counts, total = arithmetic.counts(die.weights[::order])
    scores = [*(range(len(counts)) if die.scores is None else die.scores.tolist())][::order]
    size, bits = keep * die.top_score + 1, dice * log2(int(total))
    arithmetic.pay_for_polynomial(size, bits)
    per_entry = 2e-8 + 2e-10 * bits
    if skip == 0:
        arithmetic.budget.charge(
            len(counts) * (keep * 6e-6 + (keep - 1) * size * per_entry + fraction_seconds(bits))
        )
        totals = _keep_first(counts, scores, dice, keep)
    else:
        moves = len(counts) * (skip + keep) ** 2 / 2
        arithmetic.budget.charge(moves * (4e-6 + size * per_entry / 12), keep * size * (40 + bits / 8))
        totals = _keep_window(counts, scores, dice, skip, keep)
    return shares_of(totals, total**dice, size)


def _binomials(of: int, width: int) -> list[fmpz]:
    return list(accumulate(range(width - 1), lambda ways, i: ways * (of - i) // (i + 1), initial=fmpz(1)))


def _keep_first(counts: list[fmpz], scores: list[int], dice: int, keep: int) -> fmpz_poly:
    """The method of csrc/pools/keep_first.c, in counts."""
    dropped, choices = dice - keep, _binomials(dice, keep)
    totals = [fmpz()] * (keep * max(scores) + 1)
    earlier, after = fmpz_poly(), sum(counts, fmpz())
    low = scores[0]
    for count, score in zip(counts, scores, strict=True):
        if score < low:  # polynomials start at the lowest score so far, which keeps them short
            earlier, low = earlier.left_shift(low - score), score
        from_here, after = after, after - count
        # `enough` counts the rolls of dice - j dice, none before this face, where keep - j or more show it.
        enough, one_short = from_here**dropped, after ** (dropped + 1)
        value = fmpz_poly()
        for ties, j in enumerate(reversed(range(keep))):
            enough = from_here * enough - one_short
            one_short = one_short * count * (dropped + ties + 1) // (ties + 1)
            value *= earlier
            value[ties * (score - low)] += choices[j] * enough
        for total, ways in enumerate(value.coeffs(), start=(keep - 1) * low + score):
            totals[total] += ways
        earlier[score - low] += count
    return fmpz_poly(totals)


def _keep_window(counts: list[fmpz], scores: list[int], dice: int, skip: int, keep: int) -> fmpz_poly:
    """The method of csrc/pools/keep_window.c, in counts."""
    end = skip + keep
    totals = [fmpz_poly([1])] + [fmpz_poly() for _ in range(end)]
    choices = [_binomials(dice - placed, end - placed) for placed in range(end)]
    after = sum(counts, fmpz())
    for count, score in zip(counts, scores, strict=True):
        from_here, after = after, after - count
        for placed in reversed(range(end)):
            source, left = totals[placed], dice - placed
            if source.is_zero():
                continue
            ways = [choice * count**shown for shown, choice in enumerate(choices[placed])]
            too_few = sum((way * after ** (left - shown) for shown, way in enumerate(ways)), fmpz())
            for shown, way in enumerate([*ways[1:], from_here**left - too_few], start=1):
                newly_kept = max(placed + shown, skip) - max(placed, skip)
                totals[placed + shown] += (source * way).left_shift(newly_kept * score)
    return totals[end]

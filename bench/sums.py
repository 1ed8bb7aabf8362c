"""Sums of dice, beside FFTs, numpy.convolve and FLINT."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np
from flint import fmpz_poly
from scipy.fft import irfft, next_fast_len, rfft

import oddsmith
from harness import Row, agree, race

WEIGHTS = [1, 2, 3, 4, 5, 9]


def ours(expr: str) -> tuple[np.ndarray, np.ndarray]:
    found = oddsmith.distribution(expr)
    return found.outcomes, found.pmf


def by_squaring(base, times: int, multiply):
    result = base
    for bit in bin(times)[3:]:
        result = multiply(result, result)
        if bit == "1":
            result = multiply(result, base)
    return result


def by_fft(die: np.ndarray, dice: int, tuned: bool) -> np.ndarray:
    size = dice * (len(die) - 1) + 1
    length = next_fast_len(size, real=True)
    spectrum = rfft(die, length)
    return irfft(by_squaring(spectrum, dice, np.multiply) if tuned else spectrum**dice, length)[:size]


def by_convolve(*terms: tuple[np.ndarray, int]) -> np.ndarray:
    return reduce(np.convolve, [by_squaring(die, dice, np.convolve) for die, dice in terms])


def by_flint(*terms: tuple[list[int], int]) -> fmpz_poly:
    return reduce(fmpz_poly.__mul__, [fmpz_poly(counts) ** dice for counts, dice in terms])


def check(expr: str, counts: fmpz_poly) -> None:
    """Every entry of 1e-300 or more is right to 1e-12."""
    total = int(counts(1))
    agree(ours(expr)[1], [int(counts[k]) / total for k in range(counts.length())])


def fair(sides: int) -> np.ndarray:
    return np.full(sides, 1 / sides)


def rows() -> Iterator[Row]:
    for dice, sides in [(1000, 6), (100, 100), (1000, 100), (10000, 6)]:
        expr, die = f"{dice}d{sides}", fair(sides)
        check(expr, by_flint(([1] * sides, dice)))
        for tuned in (False, True):  # an FFT is right only near the peak
            agree(by_fft(die, dice, tuned), ours(expr)[1], tolerance=1e-6, floor=1e-6)
        peers = {
            "SciPy FFT": partial(by_fft, die, dice, False),
            "numpy.convolve": partial(by_convolve, (die, dice)),
            "FLINT": partial(by_flint, ([1] * sides, dice)),
        }
        yield race(expr, partial(ours, expr), peers, 5)
        yield race(expr, partial(ours, expr), {"tuned FFT": partial(by_fft, die, dice, True)}, 2)

    weighted = f"1000d{{{','.join(f'{face}:{weight}' for face, weight in enumerate(WEIGHTS, 1))}}}"
    for work, expr, terms in [
        ("1,000 weighted d6", weighted, [(WEIGHTS, 1000)]),
        ("200d6 + 200d8 + 200d20", "200d6+200d8+200d20", [([1] * sides, 200) for sides in (6, 8, 20)]),
    ]:
        check(expr, by_flint(*terms))
        peer = partial(by_convolve, *[(np.divide(counts, sum(counts)), dice) for counts, dice in terms])
        agree(peer(), ours(expr)[1], tolerance=1e-11, floor=1e-280)
        yield race(work, partial(ours, expr), {"numpy.convolve": peer}, 4)

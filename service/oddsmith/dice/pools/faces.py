"""Picking out a die's faces. They ascend, so those that meet a test are found by bisection."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from oddsmith.notation.tree import Clamp, Point, Rational
from oddsmith.pmf.pmf import Pmf
from oddsmith.pmf.rational_array import Flags, RationalArray

# The faces that meet each comparison lie between two of four marks: the start of the die's faces, the first
# that is not under the value, the first that is over it, and the end. Those that meet `!=` lie outside.
_MARKS = {"<": (0, 1), "<=": (0, 2), "==": (1, 2), "!=": (1, 2), ">=": (1, 3), ">": (2, 3)}


def faces_of(die: Pmf) -> Sequence[Rational]:
    return die.outcomes.values() if die.first is None else range(die.first, die.first + len(die.weights))


def split(die: Pmf, points: Sequence[Point]) -> tuple[Pmf | None, Pmf | None]:
    """The faces that meet any of the points, and the others, with the weights that they have."""
    faces, weights, first = faces_of(die), die.weights, die.first
    size = len(faces)
    if len(points) == 1 and first is not None:
        start, end, is_inside = _find_run(faces, *points[0])
        if start == 0 or end == size:  # it cuts the faces in two, and either part may be empty
            cut = start or end
            under = None if cut == 0 else die if cut == size else Pmf(first, weights[:cut])
            over = None if cut == size else die if cut == 0 else Pmf(first + cut, weights[cut:])
            return (over, under) if (start > 0) is is_inside else (under, over)
    is_met = np.zeros(size, bool)
    for point in points:
        start, end, is_inside = _find_run(faces, *point)
        if is_inside:
            is_met[start:end] = True
        else:
            is_met[:start] = is_met[end:] = True
    return _take(die, is_met), _take(die, ~is_met)


def _find_run(faces: Sequence[Rational], comparison: str, value: Rational) -> tuple[int, int, bool]:
    """The start and the end of a run of faces, and whether a point is met inside that run or outside it."""
    marks = 0, bisect_left(faces, value), bisect_right(faces, value), len(faces)
    start, end = _MARKS[comparison]
    return marks[start], marks[end], comparison != "!="


def _take(die: Pmf, chosen: Flags) -> Pmf | None:
    """Some of the faces; None if there are none."""
    weights = die.weights[chosen]
    if len(weights) == len(chosen):
        return die
    return Pmf(die.outcomes.take(chosen), weights) if len(weights) else None


def normalised(part: Pmf, total: Any) -> Pmf:
    """Part of a die, scaled so that its weights sum to 1. `total` is their sum now."""
    # Where all have underflowed their shares are lost, and so is the probability that they are ever used.
    weights = part.weights / total if total else np.full(len(part), 1 / len(part))
    return Pmf(part.outcomes if part.first is None else part.first, weights)


def clamped(die: Pmf, clamp: Clamp) -> Pmf:
    """The die with its faces raised, or lowered, to a bound."""
    is_floor = clamp.function == "max"
    moved, standing = split(die, [Point("<=" if is_floor else ">=", clamp.bound)])
    if moved is None:
        return die
    bound, weight = clamp.bound, np.add.reduce(moved.weights, keepdims=True)
    if standing is None:
        return Pmf(bound if isinstance(bound, int) else RationalArray.filled(bound, 1), weight)
    order = 1 if is_floor else -1
    weights = np.concatenate([weight, standing.weights][::order])
    if standing.first is not None and standing.at(0 if is_floor else -1) == bound + order:
        return Pmf(standing.first - is_floor, weights)
    return Pmf(
        RationalArray.concatenate([RationalArray.filled(bound, 1), standing.outcomes][::order]), weights
    )

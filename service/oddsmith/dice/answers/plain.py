"""Sums and differences of unmodified dice and constants, of which some things are known in closed form."""

from dataclasses import dataclass
from fractions import Fraction
from math import lcm, log2, sqrt

from oddsmith.dice.answers.moments import Moments, round_moments
from oddsmith.notation.tree import Faces, Node, Number, Pool, Rational, Sum


@dataclass(slots=True)
class PlainSum:
    """A roll such as `3d6 - d4 + 2`. Its moments and its number of ways to fall need no distribution."""

    constant: Rational
    terms: list[tuple[int, int, Faces]]  # each with its sign and its number of dice

    def moments(self) -> tuple[Rational, Rational]:
        """Twice the mean and twelve times the variance, which are whole for fair dice."""
        double_mean, twelvefold_variance = 2 * self.constant, 0 * self.constant
        for sign, dice, faces in self.terms:
            mean, variance = _die_moments(faces)
            double_mean += sign * dice * mean
            twelvefold_variance += dice * variance
        return double_mean, twelvefold_variance

    def rounded_moments(self) -> Moments:
        double_mean, twelvefold_variance = self.moments()
        if (
            type(double_mean) is type(twelvefold_variance) is int
            and abs(double_mean) + twelvefold_variance < 1e300
        ):
            variance = twelvefold_variance / 12
            return double_mean / 2, variance, sqrt(variance)
        return round_moments(Fraction(double_mean, 2), Fraction(twelvefold_variance, 12))

    @property
    def is_fair(self) -> bool:
        """Whether every die's faces are one run, and so equally likely."""
        return all(len(faces) == 1 for _, _, faces in self.terms)

    def bits(self) -> float:
        """About how many bits `total_ways` has."""
        return sum(dice * log2(_ways(faces)) for _, dice, faces in self.terms)

    def total_ways(self) -> int:
        """The number of equally likely ways for all the dice to fall."""
        total = 1
        for _, dice, faces in self.terms:
            total *= _ways(faces) ** dice
        return total


def plain_sum(node: Node) -> PlainSum | None:
    """A tree as a plain sum, or None if it is not one.

    It must have been evaluated, so that its dice are valid.
    """
    if type(node) is Sum:
        waiting = node.terms.copy()
    elif type(node) is Number or (type(node) is Pool and not node.modifiers):
        waiting = [(1, node)]
    else:
        return None
    constant: Rational = 0
    terms = []
    for sign, term in waiting:  # which grows
        if type(term) is Pool:
            if (
                term.modifiers
                or term.counting
                or type(term.count) is not Number
                or not (faces := term.known_faces)
            ):
                return None
            terms.append((sign, int(term.count.value), faces))
        elif type(term) is Number:
            constant += sign * term.value
        elif type(term) is Sum:
            waiting += [(sign * own, each) for own, each in term.terms]
        else:
            return None
    return PlainSum(constant, terms)


def _die_moments(faces: Faces) -> tuple[Rational, Rational]:
    """Twice the mean and twelve times the variance."""
    if len(faces) == 1:
        low, high, _ = faces[0]
        return low + high, (high - low + 1) ** 2 - 1
    runs = [(*_die_moments((run,)), (run.high - run.low + 1) * run.weight) for run in faces]
    total = sum(weight for _, _, weight in runs)
    mean = Fraction(sum(centre * weight for centre, _, weight in runs), total)
    return mean, Fraction(
        sum((variance + 3 * (centre - mean) ** 2) * weight for centre, variance, weight in runs), total
    )


def _ways(faces: Faces) -> int:
    """A die's equally likely ways to fall. Decimal weights are scaled to whole numbers."""
    scale = lcm(*(each.weight.denominator for each in faces))
    return int(sum((high - low + 1) * weight * scale for low, high, weight in faces))

"""Reads the modifiers that follow dice, and decides what a comparison among them means."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, floor

from oddsmith.dice.source import NUMBER, Source, comparison_named
from oddsmith.dice.syntax import (
    Clamp,
    Count,
    Explode,
    Faces,
    Filter,
    Keep,
    Modifier,
    Number,
    Point,
    Pool,
    Rational,
    Reroll,
)
from oddsmith.errors import AmbiguousExpression

MODIFIER_STARTS = frozenset("!xerkdpmcf<>=≤≥")

_WORD = re.compile(r"!!|!p(?![lhf])|!|xo|x|e|r[or]?|[kp][hlf]?|d[hl]?|min?|max?|c[sf]|f")
_OPERATOR = re.compile(r"<=|>=|==|[<>=≤≥]")
_SIGNED_NUMBER = re.compile(rf"(-?)({NUMBER.pattern})")
_AMOUNT = re.compile(r"[0-9]+")
_DICE_SIDES = re.compile(r"d[0-9f%{(]")
_NOT_CONSTANT = re.compile(r"(?<![a-z_])(?!(?:floor|ceil|round|trunc|abs|min|max)\b)[a-z_{]")

_EXPLOSIONS = {
    "!!": "compound",
    "!p": "penetrate",
    "xo": "once",
    "!": "separate",
    "x": "separate",
    "e": "separate",
}
_SEVERAL_READINGS = " Name a dialect to choose its reading."


@dataclass(slots=True)
class Place:
    """Where a term stands, which decides what a comparison written on it means."""

    start: int  # of the operand of `and`, `or` or a bracket that holds the term
    in_condition: bool
    after_comparison: bool = False


class ModifierReader:
    """Reads one term's modifiers into its Pool."""

    def __init__(
        self, source: Source, pool: Pool, start: int, place: Place, read_constant: Callable[[], Rational]
    ) -> None:
        self.source = source
        self.dialect = source.dialect
        self.pool = pool
        self.start = start
        self.place = place
        self.read_constant = read_constant  # of the bracket at the cursor
        self.modifiers: list[Modifier] = []

    def read(self) -> None:
        while self.source.text[self.source.at] in MODIFIER_STARTS and self._read_one():
            pass
        keeps = [each for each in self.modifiers if isinstance(each, Keep | Filter)]
        if keeps and keeps != self.modifiers[-len(keeps) :]:
            self._settle_order(keeps)
        self.pool.modifiers = _with_rerolls_joined(self.modifiers)

    def _read_one(self) -> bool:
        source = self.source
        position = source.at
        if _OPERATOR.match(source.text, position):
            return self._bare_comparison(position)
        if self._is_not_equal(position) or not (match := source.take(_WORD)):
            return False
        word = match[0]
        if word in ("cs", "cf", "f"):
            self._count(word, position)
            return True
        if self.pool.counting:
            source.warn(
                "count_comes_last", "Successes are counted after every other modifier has been applied."
            )
        if word in _EXPLOSIONS:
            self._explode(word, position)
        elif word[0] == "r":
            self._reroll(word, position)
        elif word[0] == "m":
            self.modifiers.append(
                Clamp("max" if word[1] == "i" else "min", self._constant(f"a number after '{word}'"))
            )
        else:
            self._keep(word, position)
        return True

    def _keep(self, word: str, position: int) -> None:
        source = self.source
        if word in ("kf", "pf") or (word in ("k", "p") and self.dialect.keeps_by_face):
            self.modifiers.append(Filter(self._required_point(word), drop=word[0] == "p"))
            return
        if word == "p":
            raise source.error("Write 'pl' to drop the lowest dice, or 'ph' to drop the highest.", position)
        amount: Rational = 1
        if digits := source.take(_AMOUNT):
            amount = source.number(digits[0])
        elif source.text[source.at] == "(":
            amount = self.read_constant()
        if not isinstance(amount, int) or amount < 0:
            raise source.error("The number of dice to keep or drop must be whole, and 0 or more.", position)
        count = self.pool.count
        if word[0] != "k" and not self.modifiers and isinstance(count, Number) and 0 < count.value <= amount:
            source.warn("no_dice_left", f"{self._typed(source.at)} drops every die, so it is always 0.")
        self.modifiers.append(Keep(amount, highest=word == "k" or word[-1] == "h", drop=word[0] != "k"))

    def _explode(self, word: str, position: int) -> None:
        source = self.source
        if word == "x" and not self.dialect.x_explodes and (number := NUMBER.match(source.text, source.at)):
            dice = self._typed(position)
            raise AmbiguousExpression(
                f"In print, x means times; in Foundry it explodes. Write {dice}*{number[0]} to multiply, or"
                f" {dice}!{number[0]} to explode on {number[0]}.",
                position=position,
            )
        if (
            word == "!!"
            and source.text.startswith("p", source.at)
            and source.text[source.at + 1] not in "lhf"
        ):
            raise source.error("Dice either compound (!!) or penetrate (!p), not both.")
        point = self._trigger("explode")
        if point and self._reach(point) == "none":
            source.warn(
                "no_effect", f"No face of {self._typed(position)} meets the test, so it never explodes."
            )
        self.modifiers.append(Explode(_EXPLOSIONS[word], point, position))

    def _reroll(self, word: str, position: int) -> None:
        source = self.source
        reading = {"ro": "once", "rr": "until"}.get(word, self.dialect.bare_reroll)
        if reading == "error":
            raise source.error(
                "Avrae has no bare 'r'. Write 'ro' to re-roll once, or 'rr' until it misses.", position
            )
        if word == "r":
            source.warn(
                "dialect_differs",
                "A bare 'r' re-rolls until the die misses, as in Roll20; Foundry re-rolls once."
                " Write 'rr' or 'ro'.",
            )
        faces = self.pool.known_faces
        point = self._point(negative=True) if faces else self._required_point(word)
        point = point or Point("==", min(each.low for each in faces))
        if self._reach(point) == "none":
            source.warn(
                "no_effect", f"No face of {self._typed(position)} meets the test, so it is never re-rolled."
            )
        self.modifiers.append(Reroll([point], reading == "once", position))

    def _count(self, word: str, position: int) -> None:
        source, counting = self.source, self.pool.counting
        if word == "f":
            if counting is None or counting.failure:
                raise source.error(
                    "'f' takes failures off a count of successes, once: 6d10cs>=8f1.", position
                )
            counting.failure = self._required_point(word)
            return
        if self.dialect.successes == "error":
            raise source.error(f"Avrae has no '{word}'. Leave the dialect out to count dice.", position)
        point = self._trigger("count")
        if self.dialect.successes == "count":
            self._begin_count(Count(point, position, from_bottom=word == "cf"))

    def _begin_count(self, counting: Count) -> None:
        if self.pool.counting:
            raise self.source.error(
                "These dice are already counted. To take failures off, write 6d10cs>=8f1; to compare the"
                " count, write (6d10cs>=8)>=3.",
                counting.position,
            )
        self.pool.counting = counting

    def _bare_comparison(self, position: int) -> bool:
        """Count the dice that meet it and return True, or leave it to compare totals."""
        source, place = self.source, self.place
        end = self._constant_comparison_end(position)
        if end is None or self.pool.counting or self.dialect.bare_comparison == "total":
            return False
        is_modified = bool(_WORD.match(source.text, end)) and not source.text.startswith("!=", end)
        if not is_modified and (place.after_comparison or self._is_last_in_condition(end)):
            return False
        dice, test = self._typed(position), source.typed[position:end]
        if self.dialect.bare_comparison == "error":
            raise source.error(f"Foundry has no such test. Write {dice}cs{test} or ({dice}){test}.", position)
        point = self._required_point("")
        if self.dialect.warns and not is_modified:
            self._question_count(point, position)
        self._begin_count(Count(point, position))
        return True

    def _question_count(self, point: Point, position: int) -> None:
        source, place = self.source, self.place
        dice, test = self._typed(position), source.typed[position : source.at]
        several = not (isinstance(self.pool.count, Number) and self.pool.count.value == 1)
        follows_arithmetic = self.start > place.start and not place.in_condition
        if follows_arithmetic or (several and self._reach(point) in ("none", "all")):
            whole = source.typed[place.start : position]
            raise AmbiguousExpression(
                f"{whole}{test} could compare the total, or count single dice. Write ({whole}){test} for a"
                f" total that gives 0 or 1, ask /v1/chance for its probability, or write"
                f" {whole}cs{test} to count.",
                position=position,
            )
        if several or source.text[source.at :].lstrip()[0] in "+-*/%^":
            source.warn(
                "dialect_differs",
                f"{dice}{test} counts the dice that succeed, as in Roll20; Avrae and AnyDice compare the"
                f" total. Write {dice}cs{test} or ({dice}){test}.",
            )

    def _is_not_equal(self, position: int) -> bool:
        """Whether a `!=` here compares totals, rather than exploding on a face."""
        source = self.source
        if not source.text.startswith("!=", position) or source.text.startswith("!==", position):
            return False
        end = self._constant_comparison_end(position + 1)
        if end is None or self.pool.counting or self._is_last_in_condition(end):
            return True
        if self.place.in_condition or _WORD.match(source.text, end):
            return False
        dice, value = self._typed(position), source.typed[position + 2 : end]
        raise AmbiguousExpression(
            f"{dice}!={value} could explode or compare. Write {dice}!{value} to explode on {value}, or"
            f" ({dice})!={value} for 1 when it differs.",
            position=position,
        )

    def _trigger(self, verb: str) -> Point | None:
        """The optional test of an explosion or a count."""
        source = self.source
        position = source.at
        if not _OPERATOR.match(source.text, position):
            return self._point(negative=False)
        end = self._constant_comparison_end(position, dice_may_follow=True)
        if end is None or (source.text.startswith("==", position) and self._is_last_in_condition(end)):
            return None
        if self._is_last_in_condition(end) or (self.place.in_condition and self._precedes_dice(end)):
            dice, test = self._typed(position), source.typed[position:end]
            raise AmbiguousExpression(
                f"In {dice}{test}, the {test} could say which dice {verb}, or compare the total. Write"
                f" ({dice}){test} to compare the total, or add a comparison: {dice}{test} >= 1.",
                position=position,
            )
        return self._point(negative=False)

    def _precedes_dice(self, end: int) -> bool:
        return bool(_DICE_SIDES.match(self.source.text, end)) and not self.source.rest_of_operand(end)[1]

    def _is_last_in_condition(self, end: int) -> bool:
        place = self.place
        return place.in_condition and not place.after_comparison and not self.source.rest_of_operand(end)[1]

    def _constant_comparison_end(self, position: int, dice_may_follow: bool = False) -> int | None:
        """Where the comparison at `position` ends, if a constant follows its operator directly."""
        source = self.source
        operator = _OPERATOR.match(source.text, position)
        start = operator.end() if operator else position
        if number := _SIGNED_NUMBER.match(source.text, start):
            end = number.end()
        elif source.text[start] == "(":
            end = source.after_bracket(start)
            if _NOT_CONSTANT.search(source.text, start, end):
                return None
        else:
            return None
        return None if not dice_may_follow and _DICE_SIDES.match(source.text, end) else end

    def _required_point(self, word: str) -> Point:
        point = self._point(negative=True)
        if point is None:
            raise self.source.expected(f"a number or a test such as <3 after '{word}'")
        return point

    def _point(self, negative: bool) -> Point | None:
        """A compare point, if one follows. Without `negative`, a bare minus is left to subtract."""
        source = self.source
        operator = source.take(_OPERATOR)
        if not operator:
            number = _SIGNED_NUMBER.match(source.text, source.at)
            present = source.text[source.at] == "(" or (number and (negative or not number[1]))
            return Point("==", self._constant("a number")) if present else None
        comparison = comparison_named(operator[0])
        value = self._constant(f"a number after '{operator[0]}'")
        if comparison in ("<", ">"):
            if self.dialect.inclusive_points:
                return Point(comparison + "=", value)
            source.warn(
                "dialect_differs",
                f"'{comparison}' in a test on dice is strict here; in Roll20 it means '{comparison}='."
                + _SEVERAL_READINGS,
            )
        return Point(comparison, value)

    def _constant(self, wanted: str) -> Rational:
        source = self.source
        if source.text[source.at] == "(":
            return self.read_constant()
        number = source.take(_SIGNED_NUMBER)
        if not number:
            raise source.expected(wanted)
        return -source.number(number[2]) if number[1] else source.number(number[2])

    def _settle_order(self, keeps: list[Keep | Filter]) -> None:
        after_keeping = self.modifiers[self.modifiers.index(keeps[0]) :]
        if not any(isinstance(each, Explode | Reroll) for each in after_keeping):
            return
        self.source.warn(
            "dialect_differs",
            "Modifiers apply in the order written; Roll20 explodes and re-rolls before it keeps."
            + _SEVERAL_READINGS,
        )
        if self.dialect.keeps_last:
            self.modifiers.sort(key=lambda each: isinstance(each, Keep | Filter))

    def _reach(self, point: Point) -> str:
        """Whether "all", "none" or "some" of the faces meet a test; "some" where they are not known."""
        faces = self.pool.known_faces
        if not faces or any(not _keeps_faces(each) for each in self.modifiers):
            return "some"
        return _reach_among(faces, point)

    def _typed(self, end: int) -> str:
        return self.source.typed[self.start : end]


def _with_rerolls_joined(modifiers: list[Modifier]) -> tuple[Modifier, ...]:
    """Re-rolls in a row form one set: `r1r2` never ends on a 1 or a 2."""
    joined: list[Modifier] = []
    for modifier in modifiers:
        previous = joined[-1] if joined else None
        if isinstance(modifier, Reroll) and isinstance(previous, Reroll) and previous.once == modifier.once:
            previous.points += modifier.points
        else:
            joined.append(modifier)
    return tuple(joined)


def _keeps_faces(modifier: Modifier) -> bool:
    if isinstance(modifier, Explode):
        return modifier.style in ("separate", "once")
    return not isinstance(modifier, Clamp)


def _reach_among(faces: Faces, point: Point) -> str:
    # A test's result changes only at its value, so a range's ends and the faces next to that value tell all.
    results: set[bool] = set()
    for low, high, _ in faces:
        near = [face for face in (floor(point.value), ceil(point.value)) if low < face < high]
        results.update(point.holds(face) for face in (low, high, *near))
    return "some" if len(results) == 2 else "all" if True in results else "none"

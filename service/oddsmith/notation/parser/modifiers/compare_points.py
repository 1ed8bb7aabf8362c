"""Reads the tests that modifiers put to dice, and tells those from comparisons of totals.

`5d10>=8` could count the dice that reach 8, or compare their total with 8. What decides is where it stands,
whether what follows the operator is a constant, and whether there is a space. Where a guess could mislead,
the text is refused with the spelling of each reading.
"""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal, TypeAlias

from oddsmith.errors import AmbiguousExpression
from oddsmith.notation.parser.cursor import OPERAND, Cursor, Place
from oddsmith.notation.source import LETTERS, NUMBER, PERCENT, number_from
from oddsmith.notation.tree import (
    Clamp,
    Explode,
    FaceRange,
    Faces,
    Keep,
    Merge,
    Modifier,
    Node,
    Number,
    Point,
    Pool,
    Rational,
    cached,
)
from oddsmith.notation.vocabulary import COMPARISON_SPELT
from oddsmith.notation.written import Drawing, Label, Modifiable
from oddsmith.operators import COMPARISONS, simplest

MODIFIER_WORD = re.compile(r"!!|!p(?![lhf])|!|xo|x|e|r[or]?|[kp][hlf]?|d[hlf]?|min?|max?|c[sf]|f")
_SIGNED_NUMBER = rf"-?(?:{NUMBER.pattern})"
# A test's operator and its number, either of which may be missing.
TEST = re.compile(rf"(<=|>=|==|[<>=≤≥])?({_SIGNED_NUMBER})?")


# What follows a comparison's operator.
Operand: TypeAlias = Literal[
    "number",  # `8` or `(4+4)`
    "named",  # a constant that uses names or calls: `t`, `(t+1)` or `max(t, 2)`
    "fixed",  # the same for every roll of a game's step, but not a constant: one of its variables
    "rolled",  # a named roll, or a bracket that holds one
    "dice",  # `d8` or `(d8+1)`
    "other",  # anything else, or anything after a space
]
_CONSTANTS = ("number", "named")


class PointReader:
    """For one pool. `at` is a position in the text, since modifiers are read by the character."""

    def __init__(self, parser: Cursor, pool: Modifiable, at: int, place: Place) -> None:
        self.parser = parser
        self.source = parser.source
        self.pool = pool
        self.at = at
        self.place = place
        self.modifiers: list[Modifier] = []

    @cached
    def faces(self) -> Faces:
        """The die's faces, if they are constants; otherwise none."""
        pool = self.pool
        if type(pool) is not Pool:
            return ()
        if pool.sides is None:
            return pool.known_faces
        sides = pool.sides.value if type(pool.sides) is Number else self.parser.constant_or_none(pool.sides)
        return (FaceRange(1, sides),) if type(sides) is int and sides > 0 else ()

    @cached
    def dice_count(self) -> int | None:
        """How many dice the pool starts with, if that is a constant."""
        pool = self.pool
        if isinstance(pool, Pool):
            return len(pool.members) if pool.count is None else self._whole_constant(pool.count)
        return self._whole_constant(pool.counts[0]) if isinstance(pool, Drawing) else None

    def _whole_constant(self, node: Node) -> int | None:
        value = node.value if type(node) is Number else self.parser.constant_or_none(node)
        return value if type(value) is int else None

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Consume a match that starts right at the cursor."""
        if found := pattern.match(self.source.text, self.at):
            self.at = found.end()
        return found

    def typed(self, end: int) -> str:
        """The user's own text for the pool, up to a position."""
        return self.source.typed[self.pool.position : end]

    def title(self) -> str:
        """The pool and its modifiers so far, as they were typed but for any notes."""
        return " ".join(self.source.text[self.pool.position : self.at].split())

    # Reading a test.

    def point(self, negative: bool, test: re.Match[str] | None = None) -> Point | None:
        """A compare point, if one follows. Without `negative`, a bare minus is left to subtract.

        `test` is the match of TEST at the cursor, if the caller has it.
        """
        source = self.source
        test = test or TEST.match(source.text, self.at)
        assert test
        operator, number = test.groups()
        if not operator and not (source.text[self.at] == "(" or (number and (negative or number[0] != "-"))):
            return None
        self.at = test.end()
        if number:
            value = self._percentage(number) if source.text[self.at] == "%" else number_from(number)
        elif operator and self._look_at(self.at)[0] == "named":
            value = self._read_constant()
        else:
            value = self.constant(f"a number after '{operator}'")
        comparison = COMPARISON_SPELT[operator or "="]
        if comparison in ("<", ">"):
            if source.dialect.inclusive:
                return Point(comparison + "=", value)
            source.warn_unless_dialect_is_named(
                f"'{comparison}' in a test on dice is strict here; in Roll20 it means '{comparison}='."
            )
        return Point(comparison, value)

    def required_point(self, word: str) -> Point:
        point = self.point(negative=True)
        if point is None:
            raise self.source.expected(f"a number or a test such as <3 after '{word}'", self.at)
        return point

    def listed_points(self) -> list[Point]:
        """Tests in braces, such as `{1,>=9}`; none if no brace follows."""
        text = self.source.text
        points: list[Point] = []
        while (mark := text[self.at]) == ("," if points else "{"):
            self.at += 1
            self._skip_spaces()
            points.append(self.required_point(mark))
            self._skip_spaces()
        if points and mark != "}":
            raise self.source.expected("',' or '}'", self.at)
        self.at += bool(points)
        return points

    def constant(self, wanted: str) -> Rational:
        """A number, or a constant in brackets."""
        source = self.source
        if source.text[self.at] == "(":
            return self._read_constant()
        test = self.take(TEST)
        if not test or test[1] or not test[2]:
            raise source.expected(wanted, test.start() if test else self.at)
        return number_from(test[2]) if source.text[self.at] != "%" else self._percentage(test[2])

    def _read_constant(self) -> Rational:
        """The value of the bracket, name or call at the cursor."""
        parser, source, start = self.parser, self.source, self.at
        parser.move_to(start)
        sign = -1 if parser.skip("-") else 1
        is_bracket = parser.tokens[parser.at] == "("
        node = parser.read_bracket() if is_bracket else parser.read_operation(OPERAND, self.place)
        self.at = source.end_of(parser.at - 1)
        value = parser.require_constant(node, start, "A modifier")
        if isinstance(value, Label):
            raise source.error('A modifier takes a number. Count labels with count(dice, "hit").', start)
        return sign * value

    def _percentage(self, number: str) -> Rational:
        """The value of a number that has a % after it, which may be the sign for a remainder."""
        source, value = self.source, number_from(number)
        if source.tokens[source.index_at(self.at)] != PERCENT:
            return value
        if all(low.denominator == 1 for low, _, _ in self.faces):
            raise AmbiguousExpression(
                f"In {self.typed(self.at + 1)}, the faces are whole numbers, and {number}% is a hundredth of"
                f" {number}. Write {self.typed(self.at)} to compare with {number}, or flip({number}%) for"
                f" that chance.",
                position=self.at,
            )
        self.at += 1
        return simplest(Fraction(value, 100))

    def _skip_spaces(self) -> None:
        while self.source.text[self.at] == " ":
            self.at += 1

    # Looking ahead.

    def _look_past_operator(self, position: int) -> tuple[str, Operand, int]:
        """The comparison at a position, the kind of operand that follows it, and where that ends."""
        test = TEST.match(self.source.text, position)
        assert test
        if test[2]:
            return test[1], "number", test.end()
        return test[1], *self._look_at(test.end())

    def _look_at(self, position: int) -> tuple[Operand, int]:
        """The kind of the name, call or bracket at a position, and where it ends."""
        source, names = self.source, self.parser.names
        tokens, first = source.tokens, source.index_at(position)
        if source.starts[first] != position:
            return "other", position
        first += tokens[first] == "-" and source.is_attached(first + 1)
        is_word = tokens[first][0] in LETTERS
        is_call = is_word and tokens[first + 1] == "("
        if not is_word and tokens[first] != "(":
            return "other", position
        last = source.outline.closing[first + is_call] if is_call or not is_word else first
        end = min(source.end_of(last), len(source.typed))
        source.budget.tick(last - first)
        has_names = any(map(names.meaning, source.words(first, last + 1)))
        if source.has_dice(first, last + 1) or (has_names and source.begins_die(end)):
            return "other" if is_call and tokens[first] != "d" else "dice", end
        if any(token[0] == '"' for token in tokens[first:last]):
            return "other", end
        varying = names.words_that_vary(source, first, last + 1)
        if not all(map(names.is_game_variable, varying)):
            return "other" if is_call else "rolled", end
        if varying:
            return "fixed", end
        return "named" if has_names or is_call else "number", end

    def _is_in_condition(self) -> bool:
        return self.parser.is_in_condition(self.place)

    def _is_last_in_condition(self, end: int) -> bool:
        """Whether the comparison that ends at a position is the one that its condition needs."""
        first, _, after_comparison = self.place
        if after_comparison or not self._is_in_condition():
            return False
        last = self.source.outline.clauses[first].last_comparison
        return last < 0 or self.source.starts[last] < end

    def _is_modifier_at(self, end: int) -> bool:
        """Whether another modifier follows a test, so that the test cannot be a comparison of the total."""
        source = self.source
        if source.begins_die(end) or source.text.startswith("!=", end) or self._is_exponent_at(end):
            return False
        return bool(MODIFIER_WORD.match(source.text, end))

    def _is_exponent_at(self, end: int) -> bool:
        """In `5d10>=1e2`, the `e2` could also be an explosion."""
        source = self.source
        return source.text[end] == "e" and source.is_number(source.index_at(end) - 1)

    def _refuse_sum_with_name(self, position: int, test: Operand) -> None:
        """In `20d6>=skill+1` or `20d6>=4-bonus`, the second term would go to the count, but it is more often
        meant for the test."""
        source, sign = self.source, self.at
        if source.text[sign] not in "+-" or source.text[sign - 1] == ")" or not source.dialect.is_default:
            return
        number = NUMBER.match(source.text, sign + 1)
        operand, end = ("number", number.end()) if number else self._look_at(sign + 1)
        if {test, operand} in ({"named"}, {"named", "number"}) and not source.begins_die(end):
            start = position + len(self._look_past_operator(position)[0])
            raise AmbiguousExpression(
                f"In {self.typed(end)}, the {source.typed[sign:end]} could change the test, or the count."
                f" Write {self.typed(start)}({source.typed[start:end]}) for the test, or"
                f" ({self.typed(sign)}){source.typed[sign:end]} for the count.",
                position=sign,
            )

    # A comparison directly on the dice, as in `5d10>=8`.

    def counting_point(self, position: int) -> Point | None:
        """The test of a bare comparison that counts dice; None if it is left to compare totals."""
        source, dialect = self.source, self.source.dialect
        if self.pool.counting or dialect.bare_comparison == "total":
            return None
        _, operand, end = self._look_past_operator(position)
        if operand not in _CONSTANTS or source.begins_die(end):
            self._question_varying_count(operand, position, end)
            return None
        is_modified = self._is_modifier_at(end)
        if not is_modified and (self.place[2] or self._is_last_in_condition(end)):
            self._warn_of_total(position, end)
            return None
        if operand == "named" and not (is_modified or dialect.inclusive or self.may_be_several()):
            return None  # one die's count is its total's comparison, which can also be a condition
        dice, test = self.typed(position), source.typed[position:end]
        if dialect.bare_comparison == "error":
            raise source.error(f"Foundry has no such test. Write {dice}cs{test} or ({dice}){test}.", position)
        if self._is_exponent_at(end):
            raise self._total_or_count(position, source.end_of(source.index_at(end) - 1))
        point = self.required_point("")
        if dialect.is_default and not is_modified:
            self._refuse_sum_with_name(position, operand)
            self._question_count(point, position)
        return point

    def _question_varying_count(self, operand: Operand, position: int, end: int) -> None:
        """`20d6>=skill` looks like a count, also where `skill` is a game's variable or a roll in [[ ]]."""
        source = self.source
        opening = position + len(self._look_past_operator(position)[0])
        is_inline = source.dialect.inclusive and opening in source.tidied.inline_rolls
        if (
            (operand == "fixed" or is_inline)
            and not (self.place[2] or self._is_in_condition())
            and self.may_be_several()
        ):
            dice, test = self.typed(position), source.typed[position:end]
            count = self._spell_count(dice, position, end)
            if is_inline:
                count = (
                    f"let t = {source.typed[opening:end]}; {self._spell_count(dice, position, opening, 't')}"
                )
            raise AmbiguousExpression(
                f"{dice}{test} could compare the total, or count single dice. Write ({dice}){test} for the"
                f" total, or {count} to count.",
                position=position,
            )

    def _spell_count(self, dice: str, position: int, end: int, more: str = "") -> str:
        """A count of dice against a number that varies."""
        test = self.source.typed[position:end] + more
        die = next(name for name in ("x", "die", "face", "x_") if name not in test.lower() or name == "x_")
        return f"sum({die}{test} for {die} in {dice})"

    def _warn_of_total(self, position: int, end: int) -> None:
        if self.source.dialect.inclusive and self.may_be_several():
            dice, test = self.typed(position), self.source.typed[position:end]
            self.source.warn(
                "dialect_differs",
                f"{dice}{test} compares the total here, where Roll20 counts the dice that succeed. Write"
                f" ({dice}){test} for the total, or {dice}{test}>=1 to compare the count.",
            )

    def may_be_several(self) -> bool:
        """Whether the modifiers so far may leave more than one die."""
        last = self.modifiers[-1] if self.modifiers else None
        if isinstance(last, Keep) and last.amount == 1 and not last.drop:
            return False
        if self.dice_count != 1 or any(map(adds_dice, self.modifiers)):
            return True
        # Roll20 looks at the single dice of a group's lone member.
        is_group = self.source.dialect.inclusive and self.source.text[self.pool.position] == "{"
        return is_group and _holds_several_dice(self.pool)

    def _question_count(self, point: Point, position: int) -> None:
        source, first, in_condition = self.source, self.place[0], self._is_in_condition()
        several = self.dice_count != 1
        following = source.tokens[source.index_at(self.at)]
        is_in_arithmetic = following in ("+", "-", "*", "/", "//", "%", "^")
        if (
            (self.pool.position > source.starts[first] and not in_condition)
            or (following in "+-" and not in_condition and not self.may_be_several())
            or (several and self._is_no_test(point))
        ):
            raise self._total_or_count(position, self.at)
        if (several or is_in_arithmetic) and not source.dialect.is_named:
            dice, test = self.typed(position), source.typed[position : self.at]
            source.warn(
                "dialect_differs",
                f"{dice}{test} counts the dice that succeed, as in Roll20; Avrae and AnyDice compare the"
                f" total. Write {dice}cs{test} or ({dice}){test}.",
            )

    def _total_or_count(self, position: int, end: int) -> AmbiguousExpression:
        source = self.source
        whole, test = source.typed[source.starts[self.place[0]] : position], source.typed[position:end]
        return AmbiguousExpression(
            f"{whole}{test} could compare the total, or count single dice. Write ({whole}){test} for a"
            f" total that gives 0 or 1, ask /v1/chance for its probability, or write {whole}cs{test} to"
            f" count.",
            position=position,
        ).with_aside(" ask /v1/chance for its probability,")

    def _is_no_test(self, point: Point) -> bool:
        """Whether every die would succeed, or none would, so that the total must be meant."""
        if isinstance(self.pool, Merge) and self.source.text[self.pool.position] == "(":
            return self.may_be_several()  # the faces of a named pool are not known here
        faces = self.faces or _cover_faces(self.pool)
        if not faces or not all(map(_keeps_faces, self.modifiers)):
            return False
        return _none_meets(faces, [point]) or all(
            point.holds(low) and point.holds(high) for low, high, _ in faces
        )

    def no_face_meets(self, points: Iterable[Point]) -> bool:
        """False where the faces are not known."""
        faces = self.faces
        return bool(faces) and _none_meets(faces, points) and all(map(_keeps_faces, self.modifiers))

    # `!=` directly on the dice, as in `d20!=1`.

    def is_not_equal(self, position: int) -> bool:
        """Whether a `!=` here compares totals, rather than exploding on a face."""
        source = self.source
        if source.text.startswith("!==", position):
            return False
        _, operand, end = self._look_past_operator(position + 1)
        if operand not in _CONSTANTS or source.begins_die(end) or source.dialect.bare_comparison == "total":
            return True
        if self.pool.counting or self._is_last_in_condition(end):
            return True
        if self._is_in_condition() or MODIFIER_WORD.match(source.text, end):
            return False
        if operand == "named":
            return True
        dice, value = self.typed(position), source.typed[position + 2 : end]
        raise AmbiguousExpression(
            f"{dice}!={value} could explode or compare. Write {dice}!{value} to explode on {value}, or"
            f" ({dice})!={value} for 1 when it differs.",
            position=position,
        )

    # The test after `!` or `cs`, which may be left out, so that a comparison there may be of the total.

    def trigger(self, verb: str) -> Point | None:
        """The optional test of an explosion or a count. `verb` says what the dice that meet it do."""
        source, position = self.source, self.at
        test = TEST.match(source.text, position)
        if not (test and test[1]) or (test[2] and not self._is_in_condition()):
            return self.point(negative=False, test=test)
        operator, operand, end = self._look_past_operator(position)
        is_last = self._is_last_in_condition(end) and not self._is_modifier_at(end)
        if operand in _CONSTANTS and not is_last:
            point = self.point(negative=False)
            if operand == "named" and verb == "count":
                self._refuse_sum_with_name(position, operand)
            return point
        start = position + len(operator)
        # In a condition, or against another roll, `d6!>armour` compares the total.
        may_be_opposed = verb == "explode" and source.text[start] != "(" and operand != "number"
        if operand == "other":
            self._refuse_spaced_test(position, start, verb)
        elif may_be_opposed and (is_last or self.place[2] or operand in ("rolled", "dice")):
            pass
        elif operand not in _CONSTANTS:
            if operand != "dice" or not (verb == "explode" or self._is_in_condition()):
                raise self._varying_test(position, end, verb)
        elif operator != "==":
            raise self._test_in_condition(position, start, verb)
        return None

    def _test_in_condition(self, position: int, start: int, verb: str) -> AmbiguousExpression:
        source = self.source
        end = source.starts[source.outline.clauses[self.place[0]].end]
        dice, operator, value = (
            self.typed(position),
            source.typed[position:start],
            source.typed[start:end].rstrip(),
        )
        test = operator + value
        return AmbiguousExpression(
            f"In {dice}{test}, the {test} could say which dice {verb}, or compare the total. Write"
            f" ({dice}){test} or {dice} {operator} {value} to compare the total, or add a comparison:"
            f" {dice}{test} >= 1.",
            position=position,
        )

    def _refuse_spaced_test(self, position: int, start: int, verb: str) -> None:
        """`5d10cs>= 8` looks like a test on each die, although a space ends the dice."""
        source = self.source
        if source.text[start] != " ":
            return
        value = source.starts[source.index_at(start)]
        _, operand, end = self._look_past_operator(value)
        if operand not in _CONSTANTS or source.text[end] in LETTERS or source.text[value] in "<>=≤≥":
            return
        if verb != "explode" or not (operand == "named" or self._is_last_in_condition(end)):
            dice, test = self.typed(position), source.typed[position:end]
            joined = source.typed[position:start] + source.typed[value:end]
            raise AmbiguousExpression(
                f"In {dice}{test}, the {test} could say which dice {verb}, or compare the total. Write"
                f" {dice}{joined} to test each die, or ({dice}){joined} for the total.",
                position=position,
            )

    def _varying_test(self, position: int, end: int, verb: str) -> AmbiguousExpression:
        dice, test = self.typed(position), self.source.typed[position:end]
        count = ""
        if verb == "count" and not self.source.has_dice(*map(self.source.index_at, (position, end))):
            count = f" To count against it, write {self._spell_count(dice[:-2], position, end)}."
        return AmbiguousExpression(
            f"In {dice}{test}, the {test} cannot say which dice {verb}: a test on dice takes a number or a"
            f" constant's name. Write ({dice}){test} to compare the total.{count}",
            position=position,
        )


def adds_dice(modifier: Modifier) -> bool:
    return isinstance(modifier, Explode) and modifier.style != "compound"


def _keeps_faces(modifier: Modifier) -> bool:
    if isinstance(modifier, Explode):
        return modifier.style in ("separate", "once")
    return not isinstance(modifier, Clamp)


def _none_meets(faces: Faces, points: Iterable[Point]) -> bool:
    for comparison, value in points:
        holds = COMPARISONS[comparison]
        for low, high, _ in faces:
            if holds(low, value) or holds(high, value) or (low < value < high and value.denominator == 1):
                return False
    return True


def _cover_faces(node: Node) -> Faces:
    """Ranges that hold every face of a merge, a draw or a group of plain dice; none if they are not known."""
    covers: list[Faces]
    if isinstance(node, Merge | Drawing):
        parts = node.parts if isinstance(node, Merge) else [node.deck]
        covers = [part.known_faces if _is_plain(part) and isinstance(part, Pool) else () for part in parts]
    else:
        covers = [_cover_total(member) for member in (node.members if isinstance(node, Pool) else ())]
    return tuple(each for cover in covers for each in cover) if all(covers) else ()


def _cover_total(member: Node) -> Faces:
    match member:
        case Pool(count=Number(value=int(count)), sides=Number(value=int(sides))) if _is_plain(member):
            return (FaceRange(0 if member.modifiers else count, count * sides),)
    return ()


def _is_plain(node: Node) -> bool:
    return (
        isinstance(node, Pool)
        and not node.counting
        and all(isinstance(each, Keep) for each in node.modifiers)
    )


def _holds_several_dice(group: Node) -> bool:
    dice, waiting = [], list(group.children())
    while waiting:
        waiting += (node := waiting.pop()).children()
        dice += [node] if isinstance(node, Pool) else []
    return len(dice) > 1 or any(
        getattr(each.count, "value", None) != 1 or any(isinstance(step, Explode) for step in each.modifiers)
        for each in dice
    )

"""Reads the modifiers that follow dice, in the default dialect. Each tool's reader extends this one."""

import re
from collections.abc import Collection, Iterable

from oddsmith.errors import AmbiguousExpression
from oddsmith.notation.parser.modifiers.compare_points import (
    MODIFIER_WORD,
    PointReader,
    adds_dice,
)
from oddsmith.notation.source import NUMBER
from oddsmith.notation.tree import (
    Clamp,
    Count,
    Explode,
    Filter,
    Keep,
    Node,
    Number,
    Point,
    Pool,
    Reroll,
)
from oddsmith.notation.vocabulary import WORD

_AMOUNT = re.compile(r"[0-9]+")
CAP = re.compile(r"([0-9]+)(?=(?:[<>]=?|=)[0-9])")
_LIMIT = re.compile(r"limit(?=[0-9(])")
_TEST_STARTS = "<>=≤≥(.0123456789"
# Whether each picks the highest dice, and whether it drops them.
_KEEPS = {
    **dict.fromkeys(("k", "kh"), (True, False)),
    "kl": (False, False),
    **dict.fromkeys(("dh", "ph"), (True, True)),
    **dict.fromkeys(("d", "dl", "pl"), (False, True)),
}
_EXPLOSIONS = {
    "!!": "compound",
    "!p": "penetrate",
    "xo": "once",
    "!": "separate",
    "x": "separate",
    "e": "separate",
}


class ModifierReader(PointReader):
    STARTS = frozenset("!xerkdpmcf<>=≤≥")
    WORD = MODIFIER_WORD

    last_word = ""
    may_leave_none = False  # some modifier takes dice away without being sure to keep any

    def read(self) -> Node:
        """The pool with its modifiers. The parser's cursor is left on the token after them."""
        text = self.source.text
        start = position = self.at
        while text[position] in self.STARTS:
            if found := self.WORD.match(text, position):
                word = found[0]
                if word == "!" and text[position + 1] == "=" and self.is_not_equal(position):
                    break
                if self.last_word and text[position - 1] == self.last_word[-1]:
                    self._refuse_name_as_modifier(position)
                self.at = position + len(word)
                self._read_word(word, position)
                self.last_word = word
            elif text[position] in "<>=≤≥" and (point := self.counting_point(position)):
                is_plain = text[self.at] not in self.STARTS and self.may_be_several()
                self._begin_count(Count(point, position, implied_by=self.typed(self.at) if is_plain else ""))
            else:
                break
            position = self.at
        self.parser.move_to(position)
        return self.pool if position == start else self._finished()

    def _refuse_name_as_modifier(self, position: int) -> None:
        """In `4d6khk`, the last `k` would be a second keep, even where it is a constant's name."""
        word = WORD.match(self.source.text, position)
        if word and self.parser.names.meaning(word[0]) and (len(word[0]) == 1 or self.last_word.isalpha()):
            raise AmbiguousExpression(
                f"In {self.typed(word.end())}, the {word[0]} could be a name, or another modifier. A name in"
                f" a modifier goes in brackets: {self.typed(position)}({word[0]}).",
                position=position,
            )

    def _read_word(self, word: str, position: int) -> None:
        if word in ("cs", "cf", "f", "df"):
            self._count(word, position)
            return
        if self.pool.counting and self.source.dialect.is_default:
            self.source.warn(
                "count_comes_last", "Successes are counted after every other modifier has been applied."
            )
        if word in _KEEPS:
            self._keep(word, position)
        elif word in _EXPLOSIONS:
            self._explode(word, position)
        elif word[0] == "r":
            self._reroll(word, position)
        elif word[0] == "m":
            self.modifiers.append(
                Clamp("max" if word[1] == "i" else "min", self.constant(f"a number after '{word}'"))
            )
        elif word == "p":
            raise self.source.error(
                "Write 'pl' to drop the lowest dice, or 'ph' to drop the highest.", position
            )
        else:
            self._filter(word, position)

    def _finished(self) -> Node:
        if len(self.modifiers) > 1:
            self._warn_of_order()
        if self.may_leave_none and self._size() == 0 and self.dice_count:
            typed = self.typed(self.at)
            self.source.warn("no_dice_left", f"{typed} leaves no dice, so it is always 0.")
        self.pool.modifiers = tuple(self.modifiers)
        return self.pool

    def _warn_of_order(self) -> None:
        has_kept = False
        for modifier in self.modifiers:
            if isinstance(modifier, (Keep, Filter)):
                has_kept = True
            elif has_kept and not isinstance(modifier, Clamp):
                self.source.warn_unless_dialect_is_named(
                    "Modifiers apply in the order written; Roll20 explodes and re-rolls before it keeps."
                )

    def _warn_if_foreign(self, word: str, known: Collection[str], where: str = "") -> None:
        if word not in known:
            self.source.warn(
                "dialect_differs",
                f"{self.source.dialect.name.title()} has no '{word}'{where}, and would not roll it like this."
                " It is read as in the default dialect.",
            )

    def _size(self) -> int | None:
        """How many dice the modifiers so far leave, if that is certain."""
        size = self.dice_count
        for modifier in self.modifiers:
            if not size:
                break
            if type(modifier) is Keep:
                size = max(size - modifier.amount, 0) if modifier.drop else min(size, modifier.amount)
            elif type(modifier) is Filter or adds_dice(modifier):
                return None
        return size

    def _amount(self, position: int) -> int:
        """A number of dice, which is 1 if it is left out."""
        source = self.source
        if digits := _AMOUNT.match(source.text, self.at):
            self.at = digits.end()
            return int(digits[0])
        amount = self.constant("a number") if source.text[self.at] == "(" else 1
        if not isinstance(amount, int) or amount < 0:
            raise source.error("This modifier takes a whole number of dice, 0 or more.", position)
        return amount

    def _keep(self, word: str, position: int) -> None:
        amount = self._amount(position)
        highest, drop = _KEEPS[word]
        if drop or not amount:
            self.may_leave_none = True
        self._add_keep(Keep(amount, highest, drop), position)

    def _filter(self, word: str, position: int) -> None:
        points = self.listed_points() or [self.required_point(word)]
        self._add_keep(Filter(points, drop=word[0] == "p"), position)

    def _add_keep(self, keep: Keep | Filter, position: int) -> None:
        self.modifiers.append(keep)

    def _explode(self, word: str, position: int) -> None:
        source = self.source
        if word == "x":
            self._question_times(position)
        explode = Explode(_EXPLOSIONS[word], [], position)
        following = source.text[self.at]
        if following == "{":
            explode.points = self.listed_points()
        elif following in _TEST_STARTS and (point := self.trigger("explode")):
            explode.points = [point]
        elif following == "p" and word == "!!" and source.text[self.at + 1] not in "lhf":
            raise source.error("Dice either compound (!!) or penetrate (!p), not both.", self.at)
        if explode.points:
            self._warn_if_missed(explode.points, position, "never explodes")
        if source.text[self.at] == "l" and explode.style in ("separate", "once"):
            explode.limit = self._limit()
        self._add_explode(explode)

    def _question_times(self, position: int) -> None:
        source = self.source
        dice = self.typed(position)
        if cap := CAP.match(source.text, self.at):
            raise AmbiguousExpression(
                f"In Foundry, {dice}x{cap[1]} and then a test explodes at most {cap[1]} of the dice. Name the"
                f" dialect foundry for that. To multiply and compare, write {dice}*{cap[1]}.",
                position=position,
            )
        if source.text[self.at] == "(" or NUMBER.match(source.text, self.at):
            start = self.at
            self.constant("a number")
            number = source.typed[start : self.at]
            raise AmbiguousExpression(
                f"In print, x means times; in Foundry it explodes. Write {dice}*{number} to multiply, or"
                f" {dice}!{number} to explode on {number}.",
                position=position,
            )

    def _add_explode(self, explode: Explode) -> None:
        last = self.modifiers[-1] if self.modifiers else None
        if (
            last
            and isinstance(last, Explode)
            and last.style == explode.style
            and last.points
            and explode.points
        ):
            self.source.warn_unless_dialect_is_named(
                "Explosions in a row apply one after another; in Avrae they form one set, which is written"
                " d6!{5,6} here."
            )
        self.modifiers.append(explode)

    def _reroll(self, word: str, position: int) -> None:
        if word == "r":
            self.source.warn_of_readings(
                "A bare 'r' re-rolls until the die misses, as in Roll20; Foundry re-rolls once."
                " Write 'rr' or 'ro'."
            )
        source = self.source
        if source.text[self.at] == "{":
            points = self.listed_points()
        elif point := self.point(negative=True):
            points = [point]
        elif self.faces:
            points = [Point("==", min(each.low for each in self.faces))]
        else:
            points = [self.required_point(word)]
        reroll = Reroll(
            points, word == "ro", position, self._limit() if source.text[self.at] == "l" else None
        )
        last = self.modifiers[-1] if self.modifiers else None
        self._add_reroll(reroll)
        if isinstance(last, Reroll) and last.once == reroll.once and last.limit is None:
            last.points += points  # re-rolls in a row form one set: `r1r2` never ends on a 1 or a 2
            self.modifiers.pop()

    def _add_reroll(self, reroll: Reroll) -> None:
        if reroll.limit is not None and not (
            reroll.once and not self.modifiers and isinstance(self.pool, Pool) and self.pool.count
        ):
            raise self.source.error(
                "The number of re-rolls can be limited only where dice of one kind are re-rolled once, by"
                " their first modifier.",
                reroll.position,
            )
        self._warn_if_missed(reroll.points, reroll.position, "is never re-rolled")
        self.modifiers.append(reroll)

    def _limit(self) -> int | None:
        position = self.at
        return self._amount(position) if self.take(_LIMIT) else None

    def _warn_if_missed(self, points: Iterable[Point], position: int, consequence: str) -> None:
        if self.no_face_meets(points):
            self.source.warn(
                "no_effect", f"No face of {self.typed(position)} meets the test, so it {consequence}."
            )

    def _count(self, word: str, position: int) -> None:
        source, counting = self.source, self.pool.counting
        if word in ("f", "df"):
            if counting is None or counting.failure:
                raise source.error(
                    f"'{word}' takes failures off a count of successes, once: 6d10cs>=8f1.", position
                )
            counting.failure = self.required_point(word)
            return
        self._begin_count(Count(self.trigger("count"), position, word == "cf"))
        if self._looks_like_an_attack() and self._size() == 1:
            source.warn_of_readings(
                f"{self.typed(self.at)} counts the die, and so gives 0 or 1. In Roll20, '{word}'"
                " only marks a critical roll, and the die keeps its number. Name the dialect roll20 for that."
            )

    def _looks_like_an_attack(self) -> bool:
        """Whether the dice that are counted are d20s, or have something added."""
        source, pool = self.source, self.pool
        is_d20 = type(pool) is Pool and type(pool.sides) is Number and pool.sides.value == 20
        return is_d20 or source.text.startswith(("+", "-", " +", " -"), self.at)

    def _begin_count(self, counting: Count) -> None:
        if self.pool.counting:
            raise self.source.error(
                "These dice are already counted. To take failures off, write 6d10cs>=8f1; to compare the"
                " count, write (6d10cs>=8)>=3; for Roll20's critical marks, name the dialect roll20.",
                counting.position,
            )
        self.pool.counting = counting

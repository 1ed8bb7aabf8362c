"""What the parts of the parser share: where it is, what the names mean there, and how to read inner parts."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Sequence
from typing import TypeAlias

from oddsmith.errors import InvalidExpression, OddsmithError, quoted
from oddsmith.notation.context import Definition, Names
from oddsmith.notation.folding import NotConstant, constant_or_none, fold
from oddsmith.notation.hints import add_hint, unexpected_after_operand
from oddsmith.notation.source import SourceText
from oddsmith.notation.tree import Apply, Logic, Node, Rational
from oddsmith.operators import COMPARISONS

# Where an operand stands, which decides what a comparison written on dice means: the first token of the
# clause that holds it; whether that clause is a condition; and whether its comparison has been passed. The
# second is None if only an `and` or an `or` after the clause would make it one, which is seldom asked.
Place: TypeAlias = tuple[int, bool | None, bool]

# The levels of precedence, from the loosest to the tightest.
OR, AND, NOT, COMPARISON, SUM, PRODUCT, POWER, SUFFIX, OPERAND = range(1, 10)

# What Roll20 lets follow a roll: words, but not what looks like a modifier or like arithmetic.
_TEXT_AFTER_ROLL = re.compile(
    r"""\\ | (?<=\ )"
      | (?:(?<=\ ) | [:,]\ *) (?![kdr][hlo]?[0-9<>] | k[hl]?\b | d[hl]\b | x\ *[0-9]) [^\W\d]
      | \( [^()]*? \b[^\W\d]{2,}\b [^()]* \)  # a bracket with a word in it
    """,
    re.VERBOSE,
)
_ARITHMETIC_IN_TEXT = re.compile(r"(?:[+*]| -|\b(?:plus|minus|times)) ?[0-9]")


class Cursor(ABC):
    """`at` is the index of the next token. Whatever reads a part leaves it on the token after that part."""

    needs_lowering = False  # plain dice and numbers are evaluated as they are written
    definitions: tuple[Definition, ...] = ()  # all that this text has made so far
    expanding: tuple[Definition, ...] = ()  # those whose bodies are being read
    expanded_length = 0  # the characters that definitions and loops have added
    loops = 0  # whose terms are being read
    may_use_any_name = False  # a game's definitions are read before its rolls

    def __init__(self, source: SourceText, names: Names) -> None:
        self.source = source  # that of a definition, while its body is read
        self.tokens = source.tokens
        self.at = 0
        self.levels_left = source.budget.limits.nesting
        self.names = names

    @abstractmethod
    def read_expression(self, in_condition: bool) -> Node:
        """Anything that a bracket can hold."""

    @abstractmethod
    def read_operation(self, loosest: int, place: Place) -> Node:
        """An operand, with the operators after it that are of this level of precedence or a tighter one."""

    def read_clauses(self, in_condition: bool) -> Node:
        """An expression without `let`, `def` or `given`."""
        return self.read_operation(OR, (self.at, in_condition or None, False))

    # Tokens.

    @property
    def position(self) -> int:
        return self.source.starts[self.at]

    def skip(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def expect(self, token: str, wanted: str = "") -> None:
        if self.tokens[self.at] != token:
            raise self.source.expected(wanted or f"'{token}'", self.position)
        self.at += 1

    def expect_after_operand(self, token: str, wanted: str) -> None:
        if self.tokens[self.at] != token:
            raise self.unexpected(wanted)
        self.at += 1

    def unexpected(self, wanted: str) -> InvalidExpression:
        return unexpected_after_operand(self.source, self.position, wanted, self.names)

    def move_to(self, position: int) -> None:
        """Go on from a position that was reached by reading characters, as modifiers are read."""
        source = self.source
        self.at = at = bisect_left(source.starts, position)
        if source.starts[at] != position and source.text[position] != " ":
            raise unexpected_after_operand(source, position, "an operator or a modifier", self.names)

    def descend(self) -> None:
        """Count one more level of nesting. The caller, or `read_expression` round it, gives it back."""
        if self.levels_left < 0:
            raise self.too_deep()
        self.levels_left -= 1

    def too_deep(self) -> OddsmithError:
        refusal = self.source.budget.limits.refusal("nesting")
        refusal.position = self.position
        return refusal

    # Inner parts.

    def read_list(
        self, closing: str, first_is_condition: bool = False, others_are: bool = False
    ) -> list[Node]:
        """The expressions between the bracket or comma at the cursor and the closing bracket."""
        tokens = self.tokens
        self.at += 1
        nodes = [self.read_expression(first_is_condition)]
        while (token := tokens[self.at]) == ",":
            self.at += 1
            nodes.append(self.read_expression(others_are))
        if token != closing:
            raise self.unexpected(f"an operator, ',' or '{closing}'")
        self.at += 1
        return nodes

    def read_bracket(self, in_condition: bool = False) -> Node:
        source, opening = self.source, self.at
        self.at += 1
        node = self.read_expression(in_condition)
        if source.starts[opening] in source.tidied.inline_rolls:
            source.inline_rolls += (node,)
            if self.tokens[self.at] != ")":
                self.skip_text_after_roll(source.outline.closing[opening], "an operator or ']]'")
        self.expect_after_operand(")", "an operator or ')'")
        return node

    def skip_text_after_roll(self, end: int, wanted: str) -> None:
        """Skip to the token `end`, if what comes before it is text that Roll20 lets follow a roll."""
        source, position = self.source, self.position
        is_text = bool(_TEXT_AFTER_ROLL.match(source.text, position))
        if source.text[position] == "(":  # with a name in it, as in `2(n+1)`, it is meant as arithmetic
            is_text &= not any(map(self.names.meaning, source.words(self.at, end)))
        else:
            is_text &= source.tidied.is_from_chat
        has_dice = source.has_dice(self.at, end)
        # Dice in the text may be meant to count, unless a chat command shows where the roll came from.
        if not (is_text and source.dialect.text_may_follow) or (
            has_dice and source.typed.lstrip()[0] not in "/!"
        ):
            error = self.unexpected(wanted)
            if is_text and not source.dialect.text_may_follow:
                add_hint(error, "Roll20 lets text follow a roll; name the dialect roll20 for that.")
            raise error
        text = source.text[position : source.starts[end]]
        source.add_remark(text)
        if has_dice:
            source.warn("no_effect", f"{quoted(text)} is text after the roll, so its dice were not rolled.")
        elif text[0].isalpha() and _ARITHMETIC_IN_TEXT.search(text):
            source.warn("no_effect", f"{quoted(text)} is text after the roll, so its numbers do not count.")
        self.at = end

    def read_arithmetic(self) -> Node:
        """An expression without comparisons, as a face, a weight, a key or the end of a range is."""
        self.descend()
        node = self.read_operation(SUM, (self.at, False, False))
        self.levels_left += 1
        return node

    # Conditions and constants.

    def is_in_condition(self, place: Place) -> bool:
        return self.source.precedes_logic(place[0]) if place[1] is None else place[1]

    def fills_condition(self, first: int, opening: int, place: Place) -> bool:
        """Whether a bracket or call is all of a condition, so that what it gives must be a condition too."""
        if first != place[0] or not self.is_in_condition(place):
            return False
        outline = self.source.outline
        return outline.closing[opening] + 1 >= outline.clauses[first].end

    def use_as_conditions(self, nodes: Sequence[Node]) -> None:
        """Lowering must check any that is not plainly true or false."""
        for node in nodes:
            if not (type(node) is Logic or (type(node) is Apply and node.function in COMPARISONS)):
                self.needs_lowering = True

    def constant_or_none(self, node: Node) -> Rational | None:
        return constant_or_none(node, self.names.known, self.source.budget)

    def require_constant(self, node: Node, position: int, what: str) -> Rational:
        """The value of a node that must be known before any dice are rolled. It may be a Label."""
        try:
            return fold(node, self.names.known, self.source.budget)
        except NotConstant:
            if self.names.is_trial:
                raise
        raise self.source.error(
            f"{what} must be a constant: a number, named or not, or a let of one. It cannot depend on dice,"
            " or on a game's variables.",
            position,
        )

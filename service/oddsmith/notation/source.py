"""An expression's text as tokens, and the outline of its brackets, by which the parser looks ahead."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate, repeat, takewhile
from string import ascii_lowercase, digits

from oddsmith.budget import Budget
from oddsmith.errors import AmbiguousExpression, InvalidExpression, quoted
from oddsmith.notation.dialects import Dialect
from oddsmith.notation.tidying import NOTHING_TO_TIDY, Tidied, tidy
from oddsmith.notation.tree import Node, Rational, cached
from oddsmith.notation.vocabulary import COMPARISON_SPELT, INFIX_WORDS, KEYWORDS
from oddsmith.notation.written import Label
from oddsmith.notices import Notice, NoticeCode
from oddsmith.operators import simplest

END = "\n"  # the last token; tidying leaves no other line break
PERCENT = "％"  # the token for the % of `30%`, as against that of `7%3`
DIGITS = frozenset(digits)
LETTERS = frozenset(ascii_lowercase + "_")
SMALL_NUMBERS = {str(number): number for number in range(100)}  # three digits may be thousands
NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+")

# Modifiers, such as `kh3` or `!>=5`, are a little language without spaces, whose words differ by dialect.
# Here they fall into ordinary tokens, and parser/modifiers reads them by the character.
_TOKEN_AND_SPACES = re.compile(
    r"""(?:
        [(),;+\n]
      | [0-9]++ (?: d(?:[0-9]++|%) | (?:\.[0-9]++)? (?:e[-+]?[0-9]++)? )  # dice, or a number
      | d[0-9][a-z0-9_]*+(?=\ *:)  # a field whose name begins like dice
      | d(?:[0-9]++|%)
      | [a-z_][a-z0-9_]*+          # a word
      | "_*"                       # a label, as tidying leaves it
      | [<>=]=? | !! | !=(?!=) | // | \*\* | \.\.
      | \.[0-9]++ (?:e[-+]?[0-9]++)?
      | [^ ]
    )\ *+""",
    re.VERBOSE,
)
_MODIFIERS_WITH_TESTS = ("r", "ro", "cs", "f", "x", "xo", "e")  # by their last letters
_ENDS_OF_TERM = frozenset([*"+-,;)}", END, *COMPARISON_SPELT, *KEYWORDS])
_MOST_NOTICES = 50
_LONG_TERM = 40  # tokens
_SHORT = 100  # characters, which take less time to parse than is worth charging for
_DECIMAL = re.compile(r"[0-9]*\.[0-9]|[0-9]+e")
_REFERENCE = re.compile(r"[@?]\{[^}]*\}?|@[\w.]*")
_NEXT_TEXT = re.compile(r"[\w.]+|.")


def number_from(text: str) -> Rational:
    """The value of a match of NUMBER, which may have a minus sign. SourceText has checked its length."""
    return simplest(Fraction(text)) if "." in text else int(text)


@dataclass(slots=True)
class Clause:
    """The tokens between two of `and`, `or`, `given`, a comma, a semicolon and a bracket's ends."""

    end: int = 0  # the index of the token that ends it
    last_comparison: int = -1  # outside inner brackets, and not counting a modifier's test, as in `ro<3`


@dataclass(slots=True)
class Outline:
    """What lies ahead of each token. Tokens are given by their indexes."""

    clauses: list[Clause] = field(default_factory=list)  # the innermost one round each token
    closing: dict[int, int] = field(default_factory=dict)  # by opening bracket; END if it is never closed
    loops: dict[int, int] = field(default_factory=dict)  # the `for` in a bracket, by its opening


class SourceText:
    """One text to parse. `tokens[i]` begins at `starts[i]`, a position in the text as it was typed."""

    tidied = Tidied("", {}, [], [], False)
    labels: dict[int, Label]  # by position, if `tidied` has any
    inline_rolls: tuple[Node, ...] = ()  # those that have been read

    def __init__(self, typed: str, dialect: Dialect, budget: Budget) -> None:
        self.typed = text = typed
        self.dialect = dialect
        self.budget = budget
        self.notices: list[Notice] = []
        limits, length = budget.limits, len(typed)
        if length > limits.expression_length:
            raise limits.refusal("expression_length", length)
        if not NOTHING_TO_TIDY.fullmatch(typed):
            self.tidied = tidy(typed, dialect)
            text = self.tidied.text
        if length > _SHORT:
            budget.tick(length)
        if length > limits.number_digits:
            limits.require("number_digits", max(map(len, NUMBER.findall(text)), default=0))
        self.text = text = text + END
        pieces: list[str] = _TOKEN_AND_SPACES.findall(text)
        self.starts = starts = [0, *accumulate(map(len, pieces))]
        if indent := len(text) - starts[-1]:  # the pieces hold all but the spaces at the start
            self.starts = [indent + start for start in starts]
        self.tokens = [*map(str.rstrip, pieces, repeat(" "))] if " " in text else pieces
        self.may_loop = "for" in text
        if "%" in text:
            self._find_percent_signs()

    # Single tokens.

    def end_of(self, index: int) -> int:
        """The position after a token."""
        return self.starts[index] + len(self.tokens[index])

    def index_at(self, position: int) -> int:
        """The first token that begins at a position, or after it."""
        return bisect_left(self.starts, position)

    def is_attached(self, index: int) -> bool:
        """Whether a token follows another with no space between."""
        return index > 0 and self.text[self.starts[index] - 1] != " "

    def is_number(self, index: int) -> bool:
        token = self.tokens[index]
        return "d" not in token and (token[0] in DIGITS or (token[0] == "." and token[1:2] in DIGITS))

    def begins_die(self, position: int) -> bool:
        """Whether the text at a position could be `d6`, `d%`, `dF`, `d{…}` or `d(…)`."""
        return self.text[position] == "d" and self.text[position + 1] in "0123456789%f{("

    def typed_between(self, first: int, end: int) -> str:
        """The user's own text, from one token up to another."""
        return self.typed[self.starts[first] : self.starts[end]].strip()

    # Runs of tokens.

    def words(self, first: int, end: int) -> Iterator[str]:
        """The words in a run of tokens that could be names, which those of modifiers and fields cannot."""
        for index in range(first, end):
            token = self.tokens[index]
            if token[0] in LETTERS and not (token[0] == "d" and token[1:2] in "%" + digits and token != "d"):
                before = self.tokens[index - 1] if self.is_attached(index) else " "
                if before != "." and not _may_end_operand(before):
                    yield token

    def has_dice(self, first: int, end: int) -> bool:
        """Whether a run of tokens has dice, `pool`, `draw` or `flip` written in it."""
        for index in range(first, end):
            token = self.tokens[index]
            count, d, sides = token.partition("d")
            if d and (not count or count.isdigit()):
                if sides[:1] in DIGITS or sides in ("%", "f"):
                    return True
                if not sides and self.begins_die(self.starts[index]):
                    return True
            if token in ("pool", "draw", "flip") and self.tokens[index + 1] == "(":
                return True
        return False

    def precedes_logic(self, first: int) -> bool:
        """Whether `and` or `or` follows the clause that begins at a token."""
        return self._has_logic and self.tokens[self.outline.clauses[first].end] in ("and", "or")

    @cached
    def _has_logic(self) -> bool:
        return "and" in self.tokens or "or" in self.tokens

    @cached
    def spaced_items(self) -> set[int]:
        """The tokens after the commas of each list in braces that has a space after some of its commas."""
        found: set[int] = set()
        lists: list[list[int]] = [[]]
        for index, token in enumerate(self.tokens):
            if token in "({":
                lists.append([])
            elif token == ",":
                lists[-1].append(index + 1)
            elif token in ")}" and len(lists) > 1:
                items = lists.pop()
                found.update(items if token == "}" and not all(map(self.is_attached, items)) else ())
        return found

    @cached
    def outline(self) -> Outline:
        """It is drawn up in one pass, when the parser first needs it."""
        outline, clause = Outline(), Clause()
        open_brackets: list[tuple[int, Clause]] = []
        follows_operand = follows_modifier = False
        for index, token in enumerate(self.tokens):
            outline.clauses.append(clause)
            is_operand, is_modifier = _may_end_operand(token), False
            if token in "({":
                open_brackets.append((index, clause))
                clause = Clause()
            elif token in ")}" and open_brackets:
                clause.end = index
                opening, clause = open_brackets.pop()
                outline.closing[opening] = index
            elif token in COMPARISON_SPELT or (token == "in" and follows_operand):
                is_operand = False
                is_test = follows_modifier and self.is_attached(index) and self.is_attached(index + 1)
                if not is_test or token in ("!=", "≠"):
                    clause.last_comparison = index
            elif token in ",;)}" + END or token in ("and", "or"):
                clause.end, clause = index, Clause()
            elif follows_operand and token[0] in LETTERS and token != "not":
                if token in INFIX_WORDS or not self.is_attached(index):  # or text after a Roll20 roll
                    clause.end, clause, is_operand = index, Clause(), token not in INFIX_WORDS
                    if token == "for" and open_brackets:
                        outline.loops.setdefault(open_brackets[-1][0], index)
                else:
                    is_modifier = token.endswith(_MODIFIERS_WITH_TESTS) and token != "df"
            follows_operand, follows_modifier = (
                is_operand or (token == "not" and follows_operand),
                is_modifier,
            )
        for opening, clause in open_brackets:
            outline.closing[opening] = clause.end = len(self.tokens) - 1
        return outline

    # Percentages.

    @cached
    def percentages(self) -> set[Node]:
        """The parser adds each as it reads it."""
        return set()

    def _find_percent_signs(self) -> None:
        for index, token in enumerate(self.tokens):
            if token == "%" and index > 0 and self._is_percent_sign(index):
                self.tokens[index] = PERCENT

    def _is_percent_sign(self, index: int) -> bool:
        """A % takes a remainder if an operand follows it, and otherwise makes a percentage."""
        tokens = self.tokens
        following = tokens[index + 1]
        if following in INFIX_WORDS:  # which can be names too
            return self._begins_operand(index + 2) or tokens[index + 2] == "not"
        if following == "not":
            return True
        if following == "+":  # a sheet may write `7 % +3`
            is_sign = not self.is_attached(index + 1) and self.is_attached(index + 2)
            return self.is_attached(index) or not (is_sign and tokens[index + 2].isdigit())
        if following != "-":
            return not self._begins_operand(index + 1)
        # Both `7%-3` and `100% - 30%` are common. They differ in their spaces, or in what follows the minus.
        is_attached, is_sign = self.is_attached(index), self.is_attached(index + 2)
        term = takewhile(lambda token: token not in _ENDS_OF_TERM, tokens[index + 2 : index + _LONG_TERM])
        if any(token in "%/" or _DECIMAL.match(token) for token in term):
            return is_attached or not is_sign
        if is_attached != is_sign:
            return is_attached
        if is_attached and tokens[index + 2].isdigit():
            return False
        raise AmbiguousExpression(
            "This % could make a percentage, or take a remainder. Spaces tell them apart: 100% - p subtracts"
            " from a percentage, and 7 % -p is a remainder.",
            position=self.starts[index],
        )

    def _begins_operand(self, index: int) -> bool:
        token = self.tokens[index]
        if token[0] in LETTERS:
            return token not in KEYWORDS
        return token[0] in DIGITS or token[0] in '({"' or self.is_number(index)

    # Errors and warnings.

    def expected(self, wanted: str, position: int, hint: str = "") -> InvalidExpression:
        """The error for finding something else at a position."""
        if reference := _REFERENCE.match(self.text, position, len(self.typed)):
            name = quoted(self.typed[position : reference.end()])
            detail = f"{name} is a character-sheet reference. Put its number in its place."
        else:
            found = _NEXT_TEXT.match(self.typed, position)
            what = quoted(found[0], 20) if found else "the end of the expression"
            detail = f"Expected {wanted} at position {position}, but found {what}.{hint}"
        return InvalidExpression(detail, position=position).with_aside(f" at position {position}")

    def error(self, detail: str, position: int) -> InvalidExpression:
        return InvalidExpression(detail, position=position)

    def add_remark(self, text: str) -> None:
        """Note text that is not part of the roll, in case it says how to roll."""
        self.tidied = replace(self.tidied, remarks=[*self.tidied.remarks, text])

    def warn(self, code: NoticeCode, message: str) -> None:
        notice: Notice = {"code": code, "message": message}
        if len(self.notices) < _MOST_NOTICES and notice not in self.notices:
            self.notices.append(notice)

    def warn_of_readings(self, message: str) -> None:
        """For text that tools read differently, and that has a spelling which they cannot."""
        if self.dialect.is_default:
            self.warn("dialect_differs", message)

    def warn_unless_dialect_is_named(self, message: str) -> None:
        """For text that tools read differently, and that only a dialect can settle."""
        if not self.dialect.is_named:
            self.warn(
                "dialect_differs", f"{message} Name a dialect to choose its reading; default keeps this one."
            )


def _may_end_operand(token: str) -> bool:
    last = token[-1]
    return (
        (last.isalnum() and token not in KEYWORDS and token != "def")
        or last in '_)}!"％'
        or token[-2:] == "d%"
    )

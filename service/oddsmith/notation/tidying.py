"""Takes out of a pasted roll what is not part of it, without moving any character."""

import re
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase

from oddsmith.errors import InvalidExpression
from oddsmith.notation.dialects import Dialect
from oddsmith.notation.vocabulary import COMMANDS, QUOTED, QUOTES

_SPACES = "\t\f\v\u00a0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u3000\ufeff"
# Every ASCII character is listed, since looking up one that is missing is slow.
_TWINS = {code: code for code in range(128)} | str.maketrans(
    ascii_uppercase + "−–×÷\r" + _SPACES, ascii_lowercase + "--*/\n" + " " * len(_SPACES)
)
NOTHING_TO_TIDY = re.compile(r"(?! *[!/])[ !$%(-@a-z^_{}]*+")

_COMMAND = re.compile(rf"\s*(?:{'|'.join(COMMANDS)})(?![a-ce-z_])")
_REPEAT = re.compile(r"\s*[0-9]+ ?(#) ?[0-9]*d[0-9]")
_NOTE = r"\[[^\[\]]*\]"
_MARK = re.compile(rf"{QUOTED}|\[\[|\]\]|{_NOTE}|#|&\{{(?:tracker|noerror)[^{{}}]*\}}")
_COMMENT = re.compile(r".*")
_INLINE_COMMENT = re.compile(rf"(?:{_NOTE}|(?!\]\]).)*")
_TERM_AFTER_NOTE = re.compile(rf"(?!d)(?:\s*{_NOTE}){{0,9}}\s*(?:[\w({{]|\[\[)")  # but not as in `[3]d6`
_DICE = re.compile(r"(?<![a-z])d[0-9]")
_CAPTION = re.compile(r"\{[^{}]*\}")


@dataclass(slots=True)
class Tidied:
    text: str  # in lower case; a label is `"___"`, and an inline roll is in brackets
    labels: dict[int, str]  # each by the position of its opening mark
    remarks: list[str]  # the notes in [ ], and the comments
    inline_rolls: list[int]  # where each begins
    is_from_chat: bool  # it begins with a command, or with an inline roll


def tidy(typed: str, dialect: Dialect) -> Tidied:
    """What is dropped becomes spaces, so a position in the tidied text is the same in the typed one."""
    text = typed.translate(_TWINS)
    command = _COMMAND.match(text)
    at = command.end() if command else 0
    if repeat := _REPEAT.match(text, at):
        raise InvalidExpression(
            "A # starts a comment here, so the dice after it would be lost. For six rolls of 4d6, write"
            " pool(6, 4d6).",
            position=repeat.start(1),
        )
    found = Tidied("", {}, [], [], command is not None or text.lstrip().startswith("[["))
    pieces = [" " * at]
    open_rolls: list[tuple[int, int]] = []  # the index of each one's piece, and its position
    last = " "  # the last character before the mark, spaces apart
    while mark := _MARK.search(text, at):
        start, end = mark.span()
        pieces.append(text[at:start])
        last = pieces[-1].rstrip()[-1:] or last
        piece = ""
        if mark[0][0] in QUOTES:
            found.labels[start] = typed[start + 1 : end - 1].strip()
            piece = f'"{"_" * (end - start - 2)}"'
        elif mark[0] == "[[":
            open_rolls.append((len(pieces), start))
            piece, end = "[[", inner.end() if (inner := _COMMAND.match(text, end)) else end
        elif mark[0] == "]]" and open_rolls:
            index, opened = open_rolls.pop()
            found.inline_rolls.append(opened)
            pieces[index] = "(".ljust(len(pieces[index]))
            end = caption.end() if (caption := _CAPTION.match(text, end)) else end
            piece = ")".rjust(end - start)
        elif mark[0][0] in "#&" or (mark[0][0] == "[" and _is_note(mark, last, dialect)):
            if mark[0] == "#" and (comment := (_INLINE_COMMENT if open_rolls else _COMMENT).match(text, end)):
                end = comment.end()
            found.remarks.append(text[start:end])
        else:
            piece = mark[0]
        pieces.append(piece.ljust(end - start))
        last = piece[-1:] or last
        at = end
    found.text = ("".join(pieces) + text[at:]).replace("\n", " ")
    return found


def _is_note(mark: re.Match[str], last: str, dialect: Dialect) -> bool:
    """Whether text in [ ] is a note on the term before or after it. `last` is the character before it.

    Elsewhere it may stand for a missing term, as in `d20 + [STR] + 2`, and must not be dropped.
    """
    if last.isalnum() or last in '_)}]!%"' or _TERM_AFTER_NOTE.match(mark.string, mark.end()):
        return True
    return dialect.notes_anywhere and not _DICE.search(mark[0])


def in_quotes(label: str) -> str:
    """A label as it can be typed. It was typed once, so some kind of mark is not in it."""
    return next((f"{start}{label}{end}" for start, end in QUOTES.items() if end not in label), f'"{label}"')

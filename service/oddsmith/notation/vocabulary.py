"""The words of the language."""

import re
from dataclasses import dataclass
from math import inf

from oddsmith.operators import COMPARISONS


@dataclass(frozen=True, slots=True)
class Signature:
    least: int  # arguments
    most: float
    example: str

    def usage(self, name: str) -> str:
        least, most = self.least, self.most
        wanted = f"{least} or more" if most == inf else f"{least}" if least == most else f"{least} or {most}"
        return f"{name} takes {wanted} argument{'s' * (most != 1)}, as in {self.example}."


# The functions that look at the single dice of a pool.
POOL_FUNCTIONS = {
    "nth": Signature(2, 2, "nth(3d6, 1)"),
    "count": Signature(2, 3, "count(5d6, 6), count(5d6, 4, 6) or count(5d6, {1, 3, 5})"),
    **{name: Signature(1, 1, f"{name}(5d6)") for name in ("matches", "straight", "distinct")},
}
FUNCTIONS = {
    **{name: Signature(1, 1, f"{name}(d6/2)") for name in ("floor", "ceil", "round", "trunc", "abs")},
    **{name: Signature(2, inf, f"{name}(d6, d8)") for name in ("min", "max")},
    **POOL_FUNCTIONS,
    "if": Signature(3, 3, "if(d20 >= 11, 2d6, 0)"),
    "pool": Signature(2, 2, "pool(6, 4d6dl1)"),
    "table": Signature(2, 3, "table(d6, {1: 10, 2: 20}, 0)"),
    "draw": Signature(2, inf, "draw(7, d{1:24, 0:36})"),
    "merge": Signature(1, inf, "merge(2d8, 3d6)"),
    "flip": Signature(1, 1, "flip(0.25)"),
}
LOOP_FUNCTIONS = ("sum", "max", "min")  # as in `sum(TERM for k in 1..8)`
KEYWORDS = ("let", "and", "or", "not")
# These are keywords only where a name could not stand, and can be names elsewhere.
INFIX_WORDS = ("given", "for", "in")
SOFT_KEYWORDS = ("def", *INFIX_WORDS)
# The words that an expression may hold and still be a constant.
CONSTANT_WORDS = frozenset(
    [*KEYWORDS, *LOOP_FUNCTIONS, "for", "in", "floor", "ceil", "round", "trunc", "abs", "if", "table"]
)
COMPARISON_SPELT = {"=": "==", "≠": "!=", "≤": "<=", "≥": ">="} | {each: each for each in COMPARISONS}

WORD = re.compile(r"[a-z_][a-z0-9_]*")
# What is typed before a roll in a chat: Roll20's and Foundry's public and private rolls, and Avrae's.
COMMANDS = (
    *("/roll", "/r", "/gmroll", "/gmr", "/gr", "/publicroll", "/pr", "/blindroll", "/broll", "/br"),
    *("/selfroll", "/sr", "!roll", "!r"),
)
QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}
QUOTED = "|".join(rf"{opening}[^{closing}\n]*{closing}" for opening, closing in QUOTES.items())

NAME = re.compile(rf"(?!(?:{'|'.join(KEYWORDS)}|if|df)(?![a-z0-9_])|d[0-9]){WORD.pattern}")


def is_name(word: str) -> bool:
    """Whether a word, in lower case, can be bound to a value."""
    return bool(NAME.fullmatch(word))

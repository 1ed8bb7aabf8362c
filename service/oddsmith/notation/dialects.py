"""The places where dice tools read the same text differently."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from oddsmith.notation.tree import Apply, Clamp, Factor, If, Let, Name, Node, Number, Pool, Product, Sum
from oddsmith.values import read_choice


@dataclass(frozen=True, slots=True)
class Dialect:
    """How each tool reads the modifiers of dice is in its own module of `modifiers`."""

    name: str
    is_default: bool = False
    is_named: bool = True  # by the user, who has then chosen between the readings
    inclusive: bool = False  # `<` and `>` include the number
    bare_comparison: str = "count"  # `3d6>4` outside a condition; or "total", or "error"
    remainder_like_dividend: bool = False  # `-7%3` is -1
    stars_raise: bool = False  # `**` is a power
    text_may_follow: bool = False  # after a roll that begins with a command or `[[`
    notes_anywhere: bool = False  # a `[note]` may stand between two operators too
    no_sides: bool = False  # `d0` is 0
    coins: bool = False  # `dc` is 0 or 1
    sets: bool = False  # `(a, b)` is a group
    percentile_in_tens: bool = False  # `d%` is 0, 10, … 90
    truncates: bool = False  # a fractional total is cut towards 0


DEFAULT = Dialect("default", is_default=True, is_named=False)
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        replace(DEFAULT, is_named=True),
        Dialect(
            "roll20",
            inclusive=True,
            remainder_like_dividend=True,
            stars_raise=True,
            text_may_follow=True,
            notes_anywhere=True,
            no_sides=True,
        ),
        Dialect("foundry", bare_comparison="error", remainder_like_dividend=True, coins=True),
        Dialect("avrae", bare_comparison="total", sets=True, percentile_in_tens=True, truncates=True),
    )
}


def dialect_named(name: object) -> Dialect:
    return DEFAULT if name is None else DIALECTS[read_choice(name, "dialect", list(DIALECTS))]


def signed_remainder(dividend: Node, by: Factor, unused: Callable[[str], str]) -> Node:
    """The remainder that has the sign of the dividend, as in JavaScript, in terms of the language's own."""
    at = by.position
    if _is_natural(dividend) and _is_natural(by.operand):
        return Product(dividend.position, dividend, [by])
    name = Name(at, unused("dividend"))
    size = Product(at, Apply(at, "abs", [name]), [Factor("%", at, Apply(at, "abs", [by.operand]))])
    sign = If(at, Apply(at, "<", [name, Number(at, 0)]), Number(at, -1), Number(at, 1))
    return Let(dividend.position, name.name, dividend, Product(at, sign, [Factor("*", at, size)]))


def _is_natural(node: Node) -> bool:
    """Whether a node is plainly never negative."""
    match node:
        case Number(value=value):
            return value >= 0
        case Sum(terms=terms):
            return all(sign > 0 and _is_natural(term) for sign, term in terms)
        case Product():
            return all(map(_is_natural, node.children()))
    if not isinstance(node, Pool) or node.sides is None or node.counting:
        return False
    return not any(isinstance(modifier, Clamp) for modifier in node.modifiers)

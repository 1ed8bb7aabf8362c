"""Catches text whose meaning is not the likely one: a misspelt label, `r == 7 or 11`, `2d6 == {7, 11}`.

Each check looks through names, so it makes no difference whether a value is written in place, named by `let`,
or one of a game's rolls.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from fractions import Fraction
from typing import NamedTuple

from oddsmith.errors import AmbiguousExpression, InvalidExpression, quoted, suggestion
from oddsmith.notation.context import Context
from oddsmith.notation.folding import rounding_of_chance
from oddsmith.notation.source import PERCENT, SourceText
from oddsmith.notation.tree import (
    Apply,
    Clamp,
    Deal,
    Draw,
    Each,
    Faces,
    Factor,
    Flip,
    If,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Product,
    Query,
    Rational,
    Record,
    Require,
    Sum,
)
from oddsmith.notation.written import Label
from oddsmith.operators import COMPARISONS, ROUNDINGS

_LIKENESS_OF_A_SLIP = 0.75  # two letters swapped in four
_ROUNDING_OF_A_PERCENTAGE = Fraction(1, 200)
_NOT_ONE = (
    "These weights are chances, but they can add up to {key}, not 1. Give the rest to another face, or scale"
    " them up if only their proportions matter."
)
NOT_WHOLE = (
    "This is used as a condition, but it is not a whole number. For a chance, write flip(…) round it; to ask"
    " whether it is other than 0, add != 0."
)


class Doubts(NamedTuple):
    """What may keep a number from being a sound condition."""

    may_be_fraction: bool = False
    implied_count: str = ""  # the text of one that it comes from, such as `2d6>=5`


_NO_DOUBTS = Doubts()
_TESTS = frozenset([*COMPARISONS, "not"])


class Slips:
    """The checks for one expression. They take nodes that have been lowered."""

    def __init__(self, source: SourceText, context: Context) -> None:
        self.source = source
        self.context = context
        self.values: dict[str, Node] = dict(context.rolls)  # what each name stands for
        self.doubts_of_names: dict[str, Doubts] = {}
        self.asked: dict[str, tuple[int, Label | None]] = {}  # each label: where, and in what constant

    def resolve(self, node: Node) -> Node:
        """What a name stands for, if that is known; any other node as it is."""
        while isinstance(node, Name) and node.field is None and node.name in self.values:
            node = self.values[node.name]
        return node

    # Labels. One that is misspelt would otherwise just never be found.

    def ask_for_label(self, label: Label, position: int, constant: Label | None = None) -> None:
        """The label is looked for in a roll, or in a constant such as a definition's argument."""
        label.is_asked = True
        if label.text not in self.asked or (constant is None and self.asked[label.text][1] is not None):
            self.asked[label.text] = position, constant

    def check_labels(self) -> None:
        places = self.context.places
        given = {text for text in places for each in places[text] if not each.is_only_asked}
        for text, (position, constant) in self.asked.items():
            # One use of a definition need not reach all of its cases, so there only a near miss is a slip.
            if text not in given and (constant is None or _is_near(text, constant.text)):
                others = [each for each in places if each in given]
                listed = f" The labels are {', '.join(map(quoted, others[:20]))}." if others else ""
                raise InvalidExpression(
                    f"The label {quoted(text)} is asked for, but no face or result has it."
                    + (suggestion(text, others) or listed),
                    position=position,
                )

    # Sets and ranges.

    def refuse_total_of_set(self, node: Node, position: int) -> None:
        """A group of constants is a set, or the faces of a die. Nobody writes `{1, 5}` for 6."""
        group = self.resolve(node)
        if isinstance(group, Pool) and group.may_be_set:
            values = [each.value for each in map(self.resolve, group.members) if isinstance(each, Number)]
            if len(values) == len(group.members):
                listed = ", ".join(quoted(each, 20) for each in values[:6]) + ", …" * (len(values) > 6)
                raise AmbiguousExpression(
                    f"Used as a number, {{{listed}}} would be its members added up. Write d{{{listed}}} for"
                    f" one of them at random, x in {{{listed}}} to test for them, or + to add them.",
                    position=position,
                )

    def refuse_equality_with_set(self, node: Node, position: int) -> None:
        group = self.resolve(node)
        if isinstance(group, Pool) and group.may_be_set:
            raise AmbiguousExpression(
                "This compares with the total of what is in the braces. For any one of them, write 'in' or"
                " 'not in', as in 2d6 in {7, 11}; for the total, add them with +.",
                position=position,
            )

    def refuse_empty_range(self, low: Node, high: Node, pool: Node | None, position: int) -> None:
        """`count(6d6, 5, 1)` is not the 5s and the 1s. But in `count(6d6, 7, 6)`, 7 is just out of reach."""
        low, high, pool = self.resolve(low), self.resolve(high), pool and self.resolve(pool)
        if not (isinstance(low, Number) and isinstance(high, Number) and low.value > high.value):
            return
        faces = pool.known_faces if isinstance(pool, Pool) else pool.faces if isinstance(pool, Draw) else ()
        if faces and high.value >= max(each.high for each in faces):
            return
        if faces and low.value <= min(each.low for each in faces):
            return
        first, second = quoted(low.value, 20), quoted(high.value, 20)
        raise AmbiguousExpression(
            f"The range from {first} up to {second} holds nothing. Write {second}..{first} for a range, or"
            f" {{{second}, {first}}} for just these two.",
            position=position,
        )

    def refuse_total_as_face(self, sought: Node, pool: Node, position: int) -> None:
        """`7 in 2d6` asks for a die that shows 7, and is meant to ask for the total."""
        match self.resolve(sought), self.resolve(pool):
            case Number(value=value), Pool(
                count=Number(value=count), sides=Number(value=sides), modifiers=()
            ):
                if sides < value <= count * sides:
                    raise AmbiguousExpression(
                        f"'in' looks for a single die that shows {quoted(value, 20)}, and none can. For the"
                        " total, write ==, as in 2d6 == 7.",
                        position=position,
                    )

    # Chances.

    def refuse_chance_as_face(self, written: Node, sides: Sequence[Node]) -> None:
        """`d100 <= 30%` is meant to hold for 30 faces, but 30% is 3/10, which is below them all. Likewise
        `d100 <= skill + 10%`. `sides` are the two sides of a written comparison, lowered."""
        source, values, chance = self.source, [*map(self.resolve, sides)], None
        for each in reversed(values):
            if type(each) is Number and 0 < each.value < 1:
                chance = each.value
        has_percentage = bool(source.percentages) and any(
            term in source.percentages for side in written.children() for term in _terms_of(side)
        )
        if chance is None and not has_percentage:
            return
        for die in [self.resolve(term) for side in values for term in _terms_of(side)]:
            match die:
                case Pool(sides=Number(value=size), counting=None) if size == 100 or PERCENT in source.tokens:
                    chance = chance or Fraction(3, 10)
                    percent = quoted(100 * chance, 20)
                    raise AmbiguousExpression(
                        f"This compares dice with a percentage, but {percent}% is {quoted(chance, 20)}, which"
                        f" is less than one face. Leave the sign out, as in d100 <= {percent}, or write"
                        f" flip({percent}%) for that chance.",
                        position=written.position,
                    )

    def guard_chances(self, faces: Faces, weights: Sequence[Node]) -> tuple[Node, ...]:
        """Weights that vary, with a check that they add up to 1 wherever they are plainly chances.

        They are if all are under 1, and one is a written fraction or a percentage: `d{1:p, 0:0.5}`.
        """
        written = [each.value for each in weights if isinstance(each, Number)]
        if not weights or max(written, default=0) >= 1 or not (any(written) or PERCENT in self.source.tokens):
            return tuple(weights)
        at = weights[0].position
        sizes: Counter[Node] = Counter()
        for (low, high, _), weight in zip(faces, weights, strict=True):
            sizes[weight] += int(high - low) + 1
        total = Sum(
            at, [(1, Product(at, each, [Factor("*", at, Number(at, n))])) for each, n in sizes.items()]
        )
        rounding = sum(
            size * (rounding_of_chance(each.value) if isinstance(each, Number) else _ROUNDING_OF_A_PERCENTAGE)
            for each, size in sizes.items()
        )
        miss = Apply(at, "abs", [Sum(at, [(1, total), (-1, Number(at, 1))])])
        are_proportions = Apply(at, ">=", [Apply(at, "max", [*sizes, Number(at, 0)]), Number(at, 1)])
        is_sound = Logic(at, "or", [are_proportions, Apply(at, "<", [miss, Number(at, rounding)])])
        key = If(at, is_sound, Number(at, 1), total)
        return (Lookup(at, key, {1: weights[0]}, None, refusal=_NOT_ONE), *weights[1:])

    # Conditions.

    def check_condition(self, node: Node, position: int, may_vary: bool) -> Doubts:
        """Refuse what cannot be meant as a condition. `may_vary` says that a constant may be a loop's."""
        constant = self.resolve(node)
        value = constant.value if isinstance(constant, Number) else 0
        if value not in (0, 1) and not (may_vary and value.denominator == 1):
            shown = quoted(value, 20)
            mend = "To allow several values, write a set, as in r in {7, 11}; or add != 0."
            if 0 < value < 1:
                mend = f"For that chance, write flip({shown})."
            raise AmbiguousExpression(f"As a condition, {shown} is always true. {mend}", position=position)
        doubts = self._doubts(node, {})
        if text := doubts.implied_count:
            at = next(index for index in range(len(text) - 1, -1, -1) if text[index] in "<>=≤≥")
            at -= text[at - 1] in "<>="
            raise AmbiguousExpression(
                f"This is used as a condition, but {text} counts single dice where it stands. Write"
                f" ({text[:at]}){text[at:]} to compare the total, or {text[:at]}cs{text[at:]} to count.",
                position=position,
            )
        return doubts

    def _doubts(self, node: Node, inner: Mapping[str, Doubts]) -> Doubts:
        """`inner` has those of the names that are bound inside the node that is being checked."""
        self.source.budget.tick()
        if (type(node) is Apply and node.function in _TESTS) or isinstance(node, Logic | Flip):
            return _NO_DOUBTS
        sources = node.children()
        numbers: list[Rational] = []
        match node:
            case Number():
                numbers = [node.value]
            case Name():
                return inner.get(node.name) or self._doubts_of_name(node)
            case Query():
                return Doubts(node.function == "nth" and self._doubts(node.pool, inner).may_be_fraction)
            case Pool() | Draw() | Merge() if node.counting:
                return Doubts(False, node.counting.implied_by)
            case Pool() | Draw() | Merge():
                numbers = [each.bound for each in node.modifiers if isinstance(each, Clamp)] + _faces_of(node)
                sources = node.parts if isinstance(node, Merge) else getattr(node, "members", ())
            case Let(name=name, value=value, body=body) | Each(name=name, pool=value, term=body):
                return self._doubts(body, {**inner, name: self._doubts(value, inner)})
            case Deal():
                hands = dict.fromkeys(
                    node.names, Doubts(any(each.denominator != 1 for each in _faces_of(node)))
                )
                return self._doubts(node.body, {**inner, **hands})
            case If() | Lookup() | Require():
                sources = sources[1:]
        found = [self._doubts(each, inner) for each in sources]
        may_be_fraction = any(each.denominator != 1 for each in numbers) or any(each[0] for each in found)
        if isinstance(node, Apply) and node.function in ROUNDINGS:
            may_be_fraction = False
        return Doubts(may_be_fraction or _divides(node), next(filter(None, [each[1] for each in found]), ""))

    def _doubts_of_name(self, name: Name) -> Doubts:
        value = self.values.get(name.name)
        if value is None:
            return Doubts(name.name in self.context.fractional)
        key = f"{name.name}.{name.field}"
        if key not in self.doubts_of_names:
            if name.field is None or isinstance(value, Record):
                found = self._doubts(
                    value.fields[name.field] if isinstance(value, Record) and name.field else value, {}
                )
            else:  # the other fields are mixed in, so a count among them proves nothing
                found = Doubts(self._doubts(value, {}).may_be_fraction)
            self.doubts_of_names[key] = found
        return self.doubts_of_names[key]


def _terms_of(node: Node) -> list[Node]:
    return [each for _, term in node.terms for each in _terms_of(term)] if isinstance(node, Sum) else [node]


def _faces_of(node: Pool | Draw | Merge | Deal) -> list[Rational]:
    if isinstance(node, Merge):
        return []
    return [each.low for each in node.faces] + [
        each for field in (node.records or {}).values() for each in field
    ]


def _divides(node: Node) -> bool:
    if isinstance(node, Apply) and node.function == "^":
        power = node.arguments[1]
        return not (isinstance(power, Number) and power.value >= 0)
    return isinstance(node, Product) and any(each.operator == "/" for each in node.factors)


def _is_near(one: str, other: str) -> bool:
    return bool(get_close_matches(one[:40].lower(), [other[:40].lower()], cutoff=_LIKENESS_OF_A_SLIP))

"""What the parser's tree holds besides the nodes of `tree`. Lowering checks all of it, and takes it out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from oddsmith.notation.tree import Count, Merge, Modifier, Node, Number, Pool, Rational


class Label(int):
    """One place where a label is written. Its value is the label's index."""

    text: str
    is_asked = False  # it is looked for, as in `x == "land"`
    is_given = False  # it is a face or a result

    @property
    def is_only_asked(self) -> bool:
        return self.is_asked and not self.is_given


@dataclass(eq=False)
class Field(Node):
    """`record.name`."""

    record: Node
    name: str

    def children(self) -> Sequence[Node]:
        return (self.record,)


class RecordFaces(NamedTuple):
    """A face for each combination of the fields' values, which run from a low one to a high one."""

    fields: dict[str, tuple[Rational, Rational]]
    weight: Rational | Node


def weight_nodes(weights: Sequence[Rational | Node]) -> tuple[Node, ...]:
    """A die's weights as `Pool.weights` holds them: all as nodes if any varies, and otherwise none."""
    varying = next((each for each in weights if isinstance(each, Node)), None)
    if varying is None:
        return ()
    return tuple(each if isinstance(each, Node) else Number(varying.position, each) for each in weights)


@dataclass(eq=False)
class RecordDice(Node):
    """`3d{(hit: 1):5, ():3}`."""

    count: Node
    faces: list[RecordFaces]

    is_random = True

    def children(self) -> Sequence[Node]:
        return [self.count, *[each.weight for each in self.faces if isinstance(each.weight, Node)]]


@dataclass(eq=False)
class Drawing(Node):
    """`draw(counts…, deck)`."""

    counts: list[Node]
    deck: Node
    modifiers: tuple[Modifier, ...] = ()
    counting: Count | None = None

    is_random = True

    def children(self) -> Sequence[Node]:
        return (*self.counts, self.deck)


Modifiable: TypeAlias = Pool | Drawing | Merge


@dataclass(eq=False)
class Dealing(Node):
    """`let names… = drawing; body`."""

    names: list[str]
    drawing: Drawing
    body: Node

    def children(self) -> Sequence[Node]:
        return (self.drawing, self.body)


@dataclass(eq=False)
class Loop(Node):
    """`sum(term for name in 1..8)`, or `max` or `min`. The term is read once for each value of the name,
    since a modifier in it may need that value, as in `4d6kh(name)`."""

    function: str
    name: str
    values: list[Rational]
    terms: list[Node]

    def children(self) -> Sequence[Node]:
        return self.terms


@dataclass(eq=False)
class Set(Node):
    """`{2, 7..9}` or `7..9`, after `in` or as the second argument of `count`."""

    members: list[tuple[Node, ...]]  # each is one value, or the two ends of a range

    def children(self) -> Sequence[Node]:
        return [end for member in self.members for end in member]


@dataclass(eq=False)
class Membership(Node):
    """`value in among`, which is a Set or a pool."""

    value: Node
    among: Node

    def children(self) -> Sequence[Node]:
        return (self.value, self.among)

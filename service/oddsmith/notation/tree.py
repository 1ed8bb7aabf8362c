"""The tree that is evaluated. It means the same whatever text it came from, and holds numbers only.

Dialects, definitions and constants are gone from it, and a label is its index in the expression's labels.

A node gives one number, or a record: a number for each of its fields. Those that can give a record are
`Record`; a `Pool`, `Draw` or `Merge` of records; and `If`, `Lookup`, `Let`, `Deal`, `Given` and `Require`,
which pass on what their arms or bodies give. Every arm, member or part of such a node has all of its fields.
In the end a record is the whole expression, or the value of a `Let` whose fields are read by `Name`s.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from oddsmith.errors import InvalidExpression, quoted
from oddsmith.operators import COMPARISONS

Rational: TypeAlias = int | Fraction
T = TypeVar("T")


class Point(NamedTuple):
    """A compare point: the test that a modifier puts to each die."""

    comparison: str
    value: Rational

    def holds(self, face: Rational) -> bool:
        return bool(COMPARISONS[self.comparison](face, self.value))


# Modifiers. A die meets a list of points if it meets any of them.


@dataclass(eq=False, slots=True)
class Keep:
    """Keeps, or drops, the highest or lowest dice."""

    amount: int
    highest: bool
    drop: bool = False
    is_reroll: bool = False  # a roll shows the dropped dice as rolled again, as for Avrae's `rol1`


@dataclass(eq=False, slots=True)
class Filter:
    """Keeps, or drops, the dice that meet a test."""

    points: list[Point]
    drop: bool


@dataclass(eq=False, slots=True)
class Explode:
    style: str  # "separate", "once", "compound" or "penetrate"
    points: list[Point]  # none stands for the die's top face
    position: int
    limit: int | None = None  # the most dice that the whole pool gains; only for "separate" and "once"


@dataclass(eq=False, slots=True)
class Reroll:
    points: list[Point]
    once: bool
    position: int
    # The most dice that are re-rolled: the first so many that meet the test, in the order rolled. Only with
    # `once`, and only as the first modifier of a Pool whose dice are all alike.
    limit: int | None = None


@dataclass(eq=False, slots=True)
class Clamp:
    function: str  # "max" raises low dice to the bound, as `min2` does; "min" lowers high ones
    bound: Rational


@dataclass(eq=False, slots=True)
class Count:
    """Totals a pool by counting its successes, less its failures, instead of adding its faces."""

    success: Point | None  # None stands for the die's top face
    position: int
    from_bottom: bool = False  # a bare `cf`
    failure: Point | None = None
    implied_by: str = (
        ""  # the text, such as `5d10>=8`, if it has no `cs` and might have been meant for the total
    )


Modifier: TypeAlias = Keep | Filter | Explode | Reroll | Clamp


class Feature(NamedTuple):
    """One thing that an expression wants to know about a roll: its total, or a pool function's value."""

    function: str
    arguments: tuple[Rational, ...] = ()
    field: str | None = None  # of a roll of records; every feature of such a roll has one


TOTAL = Feature("total")
# How many dice show each face, for pool functions whose arguments are not known beforehand. Asking for it
# yields one `Feature("faces", (face,))` per face.
FACES = Feature("faces")

NamedFeature: TypeAlias = tuple[str, Feature]


_NO_READINGS = frozenset[NamedFeature]()


class cached(Generic[T]):
    """Like functools.cached_property, whose lock on Python 3.11 costs more than a small roll's parsing."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self.function = function
        self.name = function.__name__

    def __get__(self, node: object, owner: object = None) -> T:
        value = self.function(node)
        setattr(node, self.name, value)
        return value


@dataclass(eq=False)
class Node:
    position: int

    def children(self) -> Sequence["Node"]:
        return ()

    @cached
    def is_random(self) -> bool:
        for child in self.children():  # noqa: SIM110 (twice as quick as a generator)
            if child.is_random:
                return True
        return False

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        """What this needs to know of names that are bound outside it."""
        found = _NO_READINGS
        for child in self.children():
            if more := child.reads:
                found = found | more if found else more
        return found


@dataclass(eq=False, slots=True)
class Number(Node):
    value: Rational

    is_random = False
    reads = _NO_READINGS


@dataclass(eq=False, slots=True)
class Name(Node):
    """A named roll, or one field of it if it is a record. The field of a pool is the pool of that field."""

    name: str
    field: str | None = None

    is_random = False

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        return frozenset([(self.name, TOTAL if self.field is None else Feature("total", (), self.field))])


class FaceRange(NamedTuple):
    """The faces from `low` to `high` in steps of 1, each with this weight."""

    low: Rational
    high: Rational
    weight: Rational = 1


Faces: TypeAlias = tuple[FaceRange, ...]
FUDGE: Faces = (FaceRange(-1, 1),)
# For a die or a deck of records, whose faces are 0, 1, 2 and so on: each field's value on each face.
FieldValues: TypeAlias = dict[str, tuple[Rational, ...]]
# A field that lowering may add to those, for a loop that reads several fields of each card. No user can name
# it.
FACE_NUMBER = "#face"


class FaceEffect(NamedTuple):
    """What Foundry's modifiers make of a die that shows some face."""

    score: Rational
    is_rerolled: bool
    has_exploded: bool


@dataclass(eq=False, slots=True)
class ShownAs:
    """How a roll shows dice that a dialect has rewritten in other terms. It changes no result."""

    title: str = ""  # as typed; without one, the dice belong to the term before them or around them
    effects: dict[Rational, FaceEffect] = field(default_factory=dict)  # by the face that is really rolled
    faces_are_scores: bool = False  # the pool lists the scores of those faces, as `3d6even` does


@dataclass(eq=False, slots=True)
class Pool(Node):
    """Dice and their modifiers. Exactly one of `sides`, `faces` and `members` says what is rolled.

    `3d6` has sides, `3d{1,2}` has faces, `{a, b}` has members, and `pool(3, a)` has a count and one member.
    A pool of records, by its `records` or by its members, has no modifiers and no counting.

    Where weights vary, as in `d{1:r, 0:b}`, `weights` has one for each of `faces`, whose own are then all 1.
    They roll no dice. Evaluation must check that none is negative, and that not all are 0.
    """

    count: Node | None
    sides: Node | None = None
    faces: Faces = ()
    members: tuple[Node, ...] = ()
    modifiers: tuple[Modifier, ...] = ()
    counting: Count | None = None
    records: FieldValues | None = None
    weights: tuple[Node, ...] = ()
    label_fields: frozenset[str | None] = frozenset()  # None is among them if the faces are labels
    shown_records: FieldValues | None = None  # what a roll shows, where only the faces' numbers are read
    shown_as: ShownAs | None = None

    is_random = True

    def children(self) -> Sequence[Node]:
        return [*filter(None, (self.count, self.sides, *self.members, *self.weights))]

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        if type(self.count) is type(self.sides) is Number:
            return _NO_READINGS
        return _NO_READINGS.union(*[child.reads for child in self.children()])

    @property
    def has_keeps(self) -> bool:
        return any(isinstance(modifier, Keep) for modifier in self.modifiers)

    @property
    def may_be_set(self) -> bool:
        """Whether this is a group with no dice and no modifiers, such as `{7, 11}` or `{a, b}`."""
        if self.count is not None or self.modifiers or self.counting:
            return False
        return not any(member.is_random for member in self.members)

    @property
    def extreme(self) -> str | None:
        """For a group that only keeps its highest or lowest member: "max" or "min"."""
        if self.count or self.counting or len(self.modifiers) != 1:
            return None
        keep = self.modifiers[0]
        if type(keep) is not Keep or keep.amount != 1 or keep.drop:
            return None
        return "max" if keep.highest else "min"

    @property
    def known_faces(self) -> Faces:
        """The die's faces, if they and their weights are written out; otherwise none."""
        sides = self.sides
        if type(sides) is Number and type(sides.value) is int and sides.value > 0:
            return (FaceRange(1, sides.value),)
        return () if self.weights else self.faces


@dataclass(eq=False, slots=True)
class Draw(Node):
    """Cards, without replacement. A face's weight is its whole number of copies; a face may be listed twice.

    Its modifiers are `Keep`, `Filter` and `Clamp` only, and a draw of records has none.
    """

    count: Node
    faces: Faces
    modifiers: tuple[Modifier, ...] = ()
    counting: Count | None = None
    records: FieldValues | None = None
    weights: tuple[Node, ...] = ()  # as a Pool's, and each must be a whole number
    label_fields: frozenset[str | None] = frozenset()
    shown_records: FieldValues | None = None

    is_random = True

    def children(self) -> Sequence[Node]:
        return (self.count, *self.weights)


@dataclass(eq=False, slots=True)
class Merge(Node):
    """The dice that several pools keep, as one pool. Each die explodes or is re-rolled as its own kind.

    A part is a Pool or a Draw without counting, another such Merge, or the Name of one. With a Draw or a Name
    among them, the modifiers are `Keep`, `Filter` and `Clamp` only, and any count has a test.
    """

    parts: tuple[Node, ...]
    modifiers: tuple[Modifier, ...] = ()
    counting: Count | None = None
    shown_as: ShownAs | None = None

    def children(self) -> Sequence[Node]:
        return self.parts

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        return frozenset().union(*[reads_for(part, frozenset([FACES])) for part in self.parts])


AnyPool: TypeAlias = Pool | Draw | Merge


@dataclass(eq=False, slots=True)
class Flip(Node):
    """1 with a probability, and otherwise 0."""

    probability: Node

    is_random = True

    def children(self) -> Sequence[Node]:
        return (self.probability,)


@dataclass(eq=False, slots=True)
class Record(Node):
    fields: dict[str, Node]  # each gives a number

    def children(self) -> Sequence[Node]:
        return [*self.fields.values()]


@dataclass(eq=False, slots=True)
class Sum(Node):
    terms: list[tuple[int, Node]]  # each with its sign

    def children(self) -> Sequence[Node]:
        return [term for _, term in self.terms]


class Factor(NamedTuple):
    operator: str
    position: int
    operand: Node


@dataclass(eq=False, slots=True)
class Product(Node):
    """A run of `*`, `/`, `//` and `%`. Runs are flat so that a long one does not make a deep tree."""

    first: Node
    factors: list[Factor]

    def children(self) -> Sequence[Node]:
        return [self.first, *[factor.operand for factor in self.factors]]


@dataclass(eq=False, slots=True)
class Apply(Node):
    """A comparison, `^`, `not`, or a function of numbers."""

    function: str
    arguments: list[Node]

    def children(self) -> Sequence[Node]:
        return self.arguments


@dataclass(eq=False, slots=True)
class Logic(Node):
    """A run of `and` or of `or`. An operand is not looked at once the result is settled."""

    operator: str
    operands: list[Node]

    def children(self) -> Sequence[Node]:
        return self.operands


@dataclass(eq=False, slots=True)
class If(Node):
    condition: Node
    then: Node
    otherwise: Node

    def children(self) -> Sequence[Node]:
        return (self.condition, self.then, self.otherwise)


@dataclass(eq=False, slots=True)
class Lookup(Node):
    """`table(key, {…}, otherwise)`. No two of its keys overlap."""

    key: Node
    entries: dict[Rational, Node]  # each under its key, or the low end of its range
    otherwise: Node | None
    range_ends: dict[Rational, Rational] = field(default_factory=dict)  # the high end, by the low
    labels: list[str] | None = None  # if the keys are labels: the text of each, for errors
    refusal: str = ""  # if lowering made this table as a check: the error for a `{key}` with no entry

    def no_entry(self, key: Rational) -> InvalidExpression:
        if self.refusal:
            return InvalidExpression(self.refusal.format(key=quoted(key)), position=self.position)
        missing = quoted(key if self.labels is None else self.labels[int(key)])
        return InvalidExpression(
            f"The table has no entry for {missing}. Add one, or a third argument for all other keys.",
            position=self.position,
        )

    @property
    def keys(self) -> list[tuple[Rational, Rational]]:
        """The least and the greatest value that leads to each entry."""
        return [(low, self.range_ends.get(low, low)) for low in self.entries]

    @cached
    def arms(self) -> list[Node]:
        return [*self.entries.values(), *([self.otherwise] if self.otherwise else [])]

    def children(self) -> Sequence[Node]:
        return [self.key, *self.arms]


@dataclass(eq=False, slots=True)
class Let(Node):
    name: str
    value: Node
    body: Node

    def children(self) -> Sequence[Node]:
        return (self.value, self.body)

    @cached
    def features(self) -> frozenset[Feature]:
        return features_of(self.name, self.body.reads)

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        outer = frozenset([reading for reading in self.body.reads if reading[0] != self.name])
        return outer | reads_for(self.value, self.features)


@dataclass(eq=False, slots=True)
class Deal(Node):
    """`let a, b = draw(7, 3, deck); body`: a name for each of several hands from one shuffle."""

    names: tuple[str, ...]
    counts: tuple[Node, ...]  # none of them sees the names
    faces: Faces
    body: Node
    records: FieldValues | None = None
    weights: tuple[Node, ...] = ()  # as a Draw's; none of them sees the names
    label_fields: frozenset[str | None] = frozenset()

    is_random = True

    def children(self) -> Sequence[Node]:
        return (*self.counts, *self.weights, self.body)

    @cached
    def features(self) -> tuple[frozenset[Feature], ...]:
        """What is wanted of each hand; nothing, of one that is never used."""
        return tuple(
            frozenset(feature for each, feature in self.body.reads if each == name) for name in self.names
        )

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        outer = frozenset(reading for reading in self.body.reads if reading[0] not in self.names)
        return outer.union(*[part.reads for part in (*self.counts, *self.weights)])


@dataclass(eq=False, slots=True)
class Given(Node):
    """`let …; body given condition`: `run` is one or more Lets and Deals, each the body of the one before,
    and the last one's body is a Require. The run is rolled again until the Require's condition holds."""

    run: Node

    def children(self) -> Sequence[Node]:
        return (self.run,)

    @property
    def requirement(self) -> "Require":
        node = self.run
        while isinstance(node, Let | Deal):
            node = node.body
        assert isinstance(node, Require)
        return node


@dataclass(eq=False, slots=True)
class Require(Node):
    """The end of a Given's run. Its body is evaluated only where its condition is not 0."""

    condition: Node
    body: Node

    def children(self) -> Sequence[Node]:
        return (self.condition, self.body)


@dataclass(eq=False, slots=True)
class Query(Node):
    """A pool function: `nth`, `count`, `matches`, `straight` or `distinct`."""

    function: str
    pool: Node
    arguments: list[Node]

    def children(self) -> Sequence[Node]:
        return [self.pool, *self.arguments]

    @cached
    def feature(self) -> Feature:
        constants: tuple[Rational, ...] = ()
        for argument in self.arguments:
            if not isinstance(argument, Number):
                return FACES
            constants += (argument.value,)
        return Feature(self.function, constants)

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        found = reads_for(self.pool, (self.feature,))
        for argument in self.arguments:
            if more := argument.reads:
                found |= more
        return found


@dataclass(eq=False, slots=True)
class Each(Node):
    """`sum(term for name in pool)`, or `max` or `min`: the term for each kept die or card, or 0 for none.

    The pool is what a Query's may be, and its dice are numbers. In the term, the name is one die's number,
    and is only ever read as a number. Dice in the term are rolled afresh for each die of the pool.
    """

    function: str
    name: str
    pool: Node
    term: Node

    is_random = True  # even of a named pool, it is a step of a plan, which is taken only where it is reached

    def children(self) -> Sequence[Node]:
        return (self.pool, self.term)

    @cached
    def reads(self) -> frozenset[NamedFeature]:
        outer = frozenset([reading for reading in self.term.reads if reading[0] != self.name])
        return outer | reads_for(self.pool, [FACES])


def features_of(name: str, readings: frozenset[NamedFeature]) -> frozenset[Feature]:
    """What is wanted of a name. One that is never used is still rolled, so that its faults show."""
    return frozenset([feature for each, feature in readings if each == name]) or frozenset([TOTAL])


def reads_for(node: Node, features: Iterable[Feature]) -> frozenset[NamedFeature]:
    """What must be known of outer names to give these features of a node."""
    if not isinstance(node, Name):
        return node.reads
    if node.field is None:
        return frozenset(zip(repeat(node.name), features))
    return frozenset((node.name, feature._replace(field=node.field)) for feature in features)


def gives_a_number(node: Node) -> bool:
    """Whether a node can be evaluated by itself as a number.

    A record cannot, nor can the run of a `Given`.
    """
    match node:
        case Record() | Require():
            return False
        case Given():
            return gives_a_number(node.requirement.body)
        case Let(body=body) | Deal(body=body):
            return gives_a_number(body)
        case If() | Lookup():
            return all(map(gives_a_number, node.children()[1:]))
        case Pool() | Draw() | Merge():
            return not getattr(node, "records", None) and all(map(gives_a_number, node.children()))
    return True


def margin_of(node: Node) -> Sum | None:
    """A comparison's left side less its right; None for any other node."""
    if isinstance(node, Apply) and node.function in COMPARISONS:
        return Sum(0, [(1, node.arguments[0]), (-1, node.arguments[1])])
    return None


def is_condition(node: Node, conditions: frozenset[str] = frozenset()) -> bool:
    """Whether a node is true or false by its form. `conditions` are the names that are known to be."""
    match node:
        case Apply(function=function):
            return function == "not" or function in COMPARISONS
        case Name(name=name):
            return name in conditions
        case Let(name=name, value=value, body=body):
            inside = conditions | {name} if is_condition(value, conditions) else conditions - {name}
            return is_condition(body, inside)
        case Deal(names=names, body=body):
            return is_condition(body, conditions.difference(names))
        case Given(run=body) | Require(body=body):
            return is_condition(body, conditions)
        case If() | Lookup():
            arms = node.children()[1:]
            return all(
                arm.value in (0, 1) if type(arm) is Number else is_condition(arm, conditions) for arm in arms
            )
    return isinstance(node, Logic | Flip)

"""From a pool's node to its dice or cards, whose number, sides, weights and members may depend on names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from oddsmith.dice.evaluation.shapes import written
from oddsmith.dice.evaluation.sources import (
    NUMBER,
    Bindings,
    Evaluates,
    Fields,
    Source,
    column_of,
    inputs_of,
    pmf_of,
)
from oddsmith.dice.pools.cards import make_deck
from oddsmith.dice.pools.methods import Contents, MergedPart
from oddsmith.dice.pools.single_dice import Die
from oddsmith.errors import InvalidExpression, quoted
from oddsmith.notation.tree import AnyPool, Deal, Draw, FaceRange, Faces, Merge, Node, Number, Pool
from oddsmith.pmf.arithmetic import Arithmetic
from oddsmith.pmf.joint import Joint
from oddsmith.pmf.pmf import Pmf, die, fair_die, merge_outcomes
from oddsmith.pmf.rational_array import RationalArray
from oddsmith.pmf.terms import ONE, Term


class Recipe:
    """What a pool is made of, as terms and sources. With the names' values, it gives the pool's contents."""

    __slots__ = ("count", "fields", "inputs", "members", "node", "parts", "sides", "weights")

    def __init__(
        self,
        node: AnyPool,
        fields: Fields = NUMBER,
        count: Term = ONE,
        sides: Term = ONE,
        weights: Sequence[Term] = (),
        members: Sequence[Source] = (),
        parts: Sequence["Recipe"] = (),
    ) -> None:
        self.node = node
        self.fields = fields
        self.count = count
        self.sides = sides
        self.weights = weights
        self.members = members
        self.parts = parts
        self.inputs: list[Term] = inputs_of([count, sides, *weights], [*parts, *members])

    def list_contents(self, bindings: Bindings, evaluator: Evaluates) -> Iterator[Contents]:
        """The pool's dice or cards in each binding. Where there are none, their faces are not looked at."""
        node = self.node
        if isinstance(node, Merge):
            each_part = [part.list_contents(bindings, evaluator) for part in self.parts]
            for _ in range(bindings.size):
                yield [
                    (MergedPart(next(contents), part.node.modifiers), 1)
                    for part, contents in zip(self.parts, each_part, strict=True)
                ]
            return
        counts = read_sizes(
            self.count, node.count, 0, "cards" if isinstance(node, Draw) else "dice", bindings
        )
        if isinstance(node, Pool) and node.members:
            yield from self._list_members(counts, bindings, evaluator)
            return
        if isinstance(node, Pool) and node.sides:
            each_die: Iterable[Any] = read_sizes(self.sides, node.sides, 1, "sides", bindings)
        else:
            each_die = read_faces(node, self.weights, bindings)
        latest, item = None, None
        for count, faces in zip(counts, each_die, strict=True):
            if count and faces != latest:
                latest, item = faces, make_die(node, faces, self.fields, evaluator.arithmetic)
            yield [(item, count)] if count and item is not None else []

    def _list_members(
        self, counts: list[int], bindings: Bindings, evaluator: Evaluates
    ) -> Iterator[Contents]:
        (rolled,) = np.array(counts, bool).nonzero()
        members = [
            member.for_each(bindings.take(rolled), evaluator) for member in self.members if len(rolled)
        ]
        cases = iter(range(len(rolled)))
        for count in counts:
            case = next(cases) if count else 0
            tables = [member.option(case) for member in members if count]
            if len(self.fields) > 1:
                yield [(table, count) for table in tables]
            else:
                yield [
                    (pmf_of(each.merge_equal_rows(evaluator.arithmetic), *self.fields), count)
                    for each in tables
                ]


def list_written(node: Pool | Draw, count: int, evaluator: Evaluates) -> Contents | None:
    """So many of each die of a node that uses no names. None if its sides or weights must be worked out."""
    if type(node) is Pool:
        if node.sides:
            sides = written(node.sides)
            return [(fair_die(sides, evaluator.arithmetic), count)] if sides > 0 else None
        if node.members:
            return [*zip(map(evaluator.cached_pmf, node.members), repeat(count))]
    return None if node.weights else [(make_die(node, node.faces, NUMBER, evaluator.arithmetic), count)]


def make_die(
    node: Pool | Draw, faces: Faces | int, fields: Fields, arithmetic: Arithmetic
) -> Pmf | Joint | Die:
    """A node's die or deck, with these faces or so many sides. Of records, it shows the fields wanted."""
    if isinstance(faces, int):
        return fair_die(faces, arithmetic)
    if node.weights:
        faces = drop_weightless(faces, node)
    records = node.records and {field: node.records[field] for field in fields if field is not None}
    if isinstance(node, Draw):
        if records and len(records) == 1:
            (values,) = records.values()
            cards = [
                (values[face], copies)
                for low, high, copies in faces
                for face in range(int(low), int(high) + 1)
            ]
            faces, records = tuple([FaceRange(value, value, copies) for value, copies in cards]), None
        return make_deck(faces, records or None, node.position, arithmetic.budget)
    pmf = die(faces, arithmetic)
    if not records:
        return pmf
    arithmetic.budget.tick(len(pmf) * len(records) // 4)
    columns = {
        field: RationalArray.of(values).take(pmf.outcomes.numerators) for field, values in records.items()
    }
    if len(columns) == 1:
        return merge_outcomes(next(iter(columns.values())), pmf.weights, arithmetic)
    return Joint(columns, pmf.weights).merge_equal_rows(arithmetic)


def read_faces(node: Pool | Draw | Deal, weights: Sequence[Term], bindings: Bindings) -> Iterator[Faces]:
    """A node's faces in each binding, with the weights that they have there."""
    if not weights:
        return repeat(node.faces, bindings.size)
    return (
        tuple([FaceRange(low, high, weight) for (low, high, _), weight in zip(node.faces, row, strict=True)])
        for row in zip(*[column_of(weight, bindings).values() for weight in weights], strict=True)
    )


def drop_weightless(faces: Faces, node: Pool | Draw | Deal) -> Faces:
    """Check weights that vary, and leave out the faces that have none."""
    for (_, _, weight), part in zip(faces, node.weights, strict=True):
        if weight < 0:
            problem = "A weight must not be negative"
        elif weight.denominator != 1 and not isinstance(node, Pool):
            problem = "A card's weight is its number of copies, which must be whole"
        else:
            continue
        raise InvalidExpression(f"{problem}, but this one can be {quoted(weight)}.", position=part.position)
    if present := tuple([each for each in faces if each.weight]):
        return present
    raise InvalidExpression(
        "These weights can all be 0 at once, which leaves nothing to roll or draw. Rule that case out with"
        " an if, or with one of the game's ends.",
        position=node.weights[0].position,
    )


def read_sizes(term: Term, node: Node | None, least: int, what: str, bindings: Bindings) -> list[int]:
    """A number of dice, cards or sides in each binding, which must be whole and at least `least`."""
    is_constant = term.operator == "constant"
    values: list[Any] = [term.detail] * bindings.size if is_constant else column_of(term, bindings).values()
    for value in values:
        if value < least or value.denominator != 1:
            assert node is not None
            raise InvalidExpression(
                f"The number of {what} must be a whole number from {least} up, but it"
                f" {'is' if isinstance(node, Number) else 'can be'} {quoted(value)}.",
                position=node.position,
            )
    return values

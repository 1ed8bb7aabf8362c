"""Checks the types of numbers, labels and records, and puts what each name stands for in its place.

This is the half of lowering that knows nothing of dice. `pools` extends it to those, and is the way in.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeAlias

from oddsmith.errors import quoted, suggestion
from oddsmith.notation.context import Context, ValueType
from oddsmith.notation.folding import constant_or_none
from oddsmith.notation.lowering.records import Lets, Records, is_plain_merge, opened
from oddsmith.notation.lowering.slips import NOT_WHOLE, Slips
from oddsmith.notation.lowering.types import Typed, common_type, described, not_a_number
from oddsmith.notation.source import SourceText
from oddsmith.notation.tree import (
    Apply,
    Deal,
    Factor,
    Flip,
    Given,
    If,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Product,
    Rational,
    Record,
    Require,
    Sum,
    cached,
    is_condition,
)
from oddsmith.notation.written import Dealing, Field, Label
from oddsmith.operators import COMPARISONS

# What stands in for each written name: a Number, a Name, or a Merge of Names.
StandIns: TypeAlias = dict[str, Typed]


class Checker:
    """One pass over a written tree. The method for each kind of node gives it lowered, with its type."""

    def __init__(self, source: SourceText, context: Context) -> None:
        self.source = source
        self.context = context
        self.records = Records(context.names, source.budget)
        self.slips = Slips(source, context)
        self.named: dict[str, Typed] = {}  # the value of each Let so far
        self.stand_ins: dict[Node, Node] = {}  # for the name of each written Let
        self.branches = 0  # that the node in hand lies in
        self.loops = 0  # over constants, that it lies in

    def typed(self, node: Node, scope: StandIns) -> Typed:
        self.source.budget.tick()
        return self.METHODS[type(node)](self, node, scope)

    def total(self, found: Typed, value_type: ValueType, position: int) -> Node:
        """What is found as one value of a type: for a pool, its total."""
        if found.is_pool and value_type == "number":
            self.slips.refuse_total_of_set(found.node, position)
        return self.records.total(found.node, value_type)

    def _constant(self, node: Number, scope: StandIns) -> Typed:
        if isinstance(node.value, Label):
            return Typed(Number(node.position, mark_given(node.value)), "label")
        return Typed(node)

    def _name(self, node: Name, scope: StandIns) -> Typed:
        found = scope.get(node.name) or Typed(node, self.context.names[node.name], True)
        if isinstance(found.node, Name):
            return found.with_node(Name(node.position, found.node.name, found.node.field))
        if isinstance(found.node, Number):
            return self._constant(Number(node.position, found.node.value), scope)
        return found.with_node(replace(found.node, position=node.position))

    def _applied(self, node: Apply, scope: StandIns) -> Typed:
        if node.function in ("==", "!="):
            return self._equality(node, scope)
        if node.function == "not":
            return Typed(Apply(node.position, "not", [self._condition(node.arguments[0], scope)]))
        found = Apply(node.position, node.function, self._numbers(node.arguments, scope))
        if node.function not in COMPARISONS:
            return self._folded(found)
        self.slips.refuse_chance_as_face(node, found.arguments)
        return Typed(found)

    def _condition(self, node: Node, scope: StandIns) -> Node:
        """A number that is taken as true unless it is 0. One that may not be whole is checked as it is
        rolled."""
        found = self._number(node, scope)
        if type(found) is Apply and found.function in COMPARISONS:
            return found
        if not self.slips.check_condition(found, node.position, self._may_vary(node)).may_be_fraction:
            return found
        lets: Lets = []
        at, value = node.position, self._stand_in("condition", Typed(found), lets).node
        fraction = Product(at, value, [Factor("%", at, Number(at, 1))])
        return self.records.inside(lets, Lookup(at, fraction, {0: value}, None, refusal=NOT_WHOLE))

    def _may_vary(self, written: Node) -> bool:
        """Whether a node that is lowered to a constant may be another in the next term of a loop."""
        return self.loops > 0 and not isinstance(written, Number)

    def _product(self, node: Product, scope: StandIns) -> Typed:
        first = self._number(node.first, scope)
        rest = [Factor(sign, at, self._number(operand, scope)) for sign, at, operand in node.factors]
        return self._folded(Product(node.position, first, rest))

    def _logic(self, node: Logic, scope: StandIns) -> Typed:
        operands = [self._condition(node.operands[0], scope)]
        self.branches += 1
        operands += [self._condition(each, scope) for each in node.operands[1:]]
        self.branches -= 1
        return Typed(Logic(node.position, node.operator, operands))

    def _if(self, node: If, scope: StandIns) -> Typed:
        condition = self._condition(node.condition, scope)
        arms, value_type = self._arms([node.then, node.otherwise], scope)
        return Typed(If(node.position, condition, *arms), value_type)

    def _flip(self, node: Flip, scope: StandIns) -> Typed:
        return Typed(Flip(node.position, self._number(node.probability, scope)))

    def _required(self, node: Require, scope: StandIns) -> Typed:
        condition = self._condition(node.condition, scope)
        (body,), value_type = self._arms([node.body], scope)
        return Typed(Require(node.position, condition, body), value_type)

    def _number(self, node: Node, scope: StandIns) -> Node:
        if type(node) is Number and type(node.value) is int:
            return node
        found = self.typed(node, scope)
        if found.type != "number":
            raise not_a_number(found.type, node.position)
        return self.total(found, "number", node.position) if found.is_pool else found.node

    def _numbers(self, nodes: Sequence[Node], scope: StandIns) -> list[Node]:
        return [self._number(node, scope) for node in nodes]

    def _single(self, node: Node, scope: StandIns, is_compared: bool = False) -> Typed:
        """One number, or one label."""
        found = self.typed(node, scope)
        if found.is_pool and is_compared:
            self.slips.refuse_equality_with_set(found.node, node.position)
        if found.type not in ("number", "label"):
            raise not_a_number(found.type, node.position)
        return Typed(self.total(found, found.type, node.position), found.type) if found.is_pool else found

    def _folded(self, node: Node) -> Typed:
        """Constants are worked out, since pools and their functions are quicker with written numbers."""
        for child in node.children():
            if not isinstance(child, Number):
                return Typed(node)
        value = None if is_condition(node) else constant_or_none(node, {}, self.source.budget)
        return Typed(node if value is None else Number(node.position, value))

    def _common_type(self, nodes: Sequence[Node], found: Sequence[Typed], what: str) -> ValueType:
        parts = [(node.position, each.type) for node, each in zip(nodes, found, strict=True)]
        return common_type(parts, what, self._first_written)

    def _first_written(self, field: str) -> int:
        return self._places_of_fields.get(field.lower(), -1)

    @cached
    def _places_of_fields(self) -> dict[str, int]:
        tokens = self.source.tokens
        return {tokens[at - 1]: at for at in reversed(range(len(tokens))) if tokens[at] == ":"}

    def _alike(self, nodes: Sequence[Node], scope: StandIns, what: str) -> tuple[list[Node], ValueType]:
        found = [self.typed(node, scope) for node in nodes]
        value_type = self._common_type(nodes, found, what)
        return [
            self.total(each, value_type, node.position) for node, each in zip(nodes, found, strict=True)
        ], value_type

    def _arms(self, nodes: Sequence[Node], scope: StandIns) -> tuple[list[Node], ValueType]:
        self.branches += 1
        found = self._alike(nodes, scope, "The results to choose from")
        self.branches -= 1
        return found

    def _sum(self, node: Sum, scope: StandIns) -> Typed:
        written = [term for _, term in node.terms]
        found = [self.typed(term, scope) for term in written]
        for term, each in zip(written, found, strict=True):
            if each.type in ("label", "labels"):
                raise not_a_number(each.type, term.position)
            if each.is_pool:
                self.slips.refuse_total_of_set(each.node, term.position)
        value_type = self._common_type(written, found, "The terms of a sum")
        terms = [(sign, each.node) for (sign, _), each in zip(node.terms, found, strict=True)]
        if not isinstance(value_type, dict):
            totals = [(sign, self.records.total(term, "number")) for sign, term in terms]
            return self._folded(Sum(node.position, totals))
        if labelled := [field for field, each in value_type.items() if each != "number"]:
            raise self.source.error(
                f"These records cannot be added, since the field {quoted(labelled[0])} is a label. Add single"
                " fields, as in a.cost + b.cost, or put the dice together with merge(a, b).",
                node.position,
            )
        return Typed(self.records.added(node.position, terms, value_type), value_type)

    def _written_label(self, node: Node, scope: StandIns) -> Label | None:
        constant = scope[node.name].node if isinstance(node, Name) and node.name in scope else node
        return constant.value if isinstance(constant, Number) and isinstance(constant.value, Label) else None

    def _sought(self, node: Node, scope: StandIns, constant: Label | None = None) -> Typed:
        """A number or a label that is looked for."""
        label = self._written_label(node, scope)
        if label is None:
            return self._single(node, scope, is_compared=True)
        self.slips.ask_for_label(label, node.position, constant)
        return Typed(Number(node.position, int(label)), "label")

    def _equality(self, node: Apply, scope: StandIns) -> Typed:
        first, second = node.arguments
        constant = self._written_label(first, scope)
        if constant is not None and self._written_label(second, scope) is not None:
            left, right = self.typed(first, scope), self._sought(second, scope, constant)
        else:
            left, right = self._sought(first, scope), self._sought(second, scope)
        self._require_match(left.type, right.type, node.position)
        self.slips.refuse_chance_as_face(node, [left.node, right.node])
        return Typed(Apply(node.position, node.function, [left.node, right.node]))

    def _require_match(self, held: ValueType, sought: ValueType, position: int) -> None:
        if held != sought and described(held) != described(sought):
            raise self.source.error(
                f"This compares {described(held)} with {described(sought)}, and they are never equal. A label"
                " is written in quotation marks, and a number without.",
                position,
            )

    def _lookup(self, node: Lookup, scope: StandIns) -> Typed:
        key = self._single(node.key, scope)
        for low, arm in node.entries.items():
            self._require_match(key.type, "label" if isinstance(low, Label) else "number", arm.position)
            if isinstance(low, Label):
                self.slips.ask_for_label(low, node.position, self._written_label(node.key, scope))
        arms, value_type = self._arms(node.arms, scope)
        entries = {low + 0: arm for low, arm in zip(node.entries, arms, strict=False)}
        otherwise = node.otherwise and arms[-1]
        labels = self.context.labels if key.type == "label" else None
        return Typed(Lookup(node.position, key.node, entries, otherwise, node.range_ends, labels), value_type)

    def _let(self, node: Let, scope: StandIns) -> Typed:
        if type(node.value) is Number and type(node.value.value) is int:  # as in each term of a loop
            self.stand_ins[node] = node.value
            return self.typed(node.body, {**scope, node.name: Typed(node.value)})
        label = self._written_label(node.value, scope)
        value = self.typed(node.value, scope) if label is None else Typed(Number(0, label), "label")
        lets: Lets = []
        inner = opened(value.node, lets) if value.is_pool else self.records.total(value.node, value.type)
        moved = len(lets)
        stand_in = self._stand_in(node.name, value.with_node(inner), lets)
        self.stand_ins[node] = stand_in.node
        body = self.typed(node.body, {**scope, node.name: stand_in})
        if moved and len(lets) == moved + 1 and not body.is_pool and isinstance(stand_in.node, Name):
            name = lets[-1][0]
            if all(feature.function == "total" for each, feature in body.node.reads if each == name):
                lets = [(name, self.records.inside(lets[:-1], lets[-1][1]))]  # so they are forgotten sooner
        return body.with_node(self.records.inside(lets, body.node))

    def _stand_in(self, word: str, value: Typed, lets: Lets) -> Typed:
        """What to put wherever the name is used. What must be rolled first is added to `lets`."""
        node = value.node
        if isinstance(node, Number | Name):
            return value
        if (
            isinstance(node, Merge)
            and is_plain_merge(node)
            and (isinstance(value.type, dict) or not node.is_random)
        ):
            parts = tuple(self._stand_in(word, value.with_node(part), lets).node for part in node.parts)
            return value.with_node(Merge(node.position, parts))
        name = self.records.new_name(word, value.type)
        self.named[name] = value
        lets.append((name, self.records.total(node, value.type) if isinstance(value.type, dict) else node))
        self.slips.values[name] = lets[-1][1]
        return value.with_node(Name(node.position, name))

    def _given(self, node: Given, scope: StandIns) -> Typed:
        run = self.typed(node.run, scope)
        rolled: set[str] = set()
        written = node.run
        while isinstance(written, Let | Dealing):
            rolled.update(name for name, _ in self.stand_ins.get(written, Number(0, 0)).reads)
            written = written.body
        end = run.node
        while isinstance(end, Let | Deal):
            rolled.update([end.name] if isinstance(end, Let) else end.names)
            end = end.body
        assert isinstance(end, Require)
        if not any(name in rolled for name, _ in end.condition.reads):
            raise self.source.error(
                "This condition uses no roll that is named by the lets directly before it, so it says nothing"
                " about the result. Name the roll there, and test the name: let x = 2d6; x given x >= 8.",
                end.position,
            )
        if run.node is end:  # each name stood for another, further out
            return Typed(Given(node.position, self.records.after([Number(end.position, 0)], end)), run.type)
        return Typed(Given(node.position, run.node), run.type)

    def _record(self, node: Record, scope: StandIns) -> Typed:
        found = {key: self._single(value, scope) for key, value in node.fields.items()}
        record = Record(node.position, {key: each.node for key, each in found.items()})
        return Typed(
            record, {key: "label" if each.type == "label" else "number" for key, each in found.items()}
        )

    def _field(self, node: Field, scope: StandIns) -> Typed:
        record = self.typed(node.record, scope)
        if not isinstance(record.type, dict):
            raise self.source.error(
                f"This is {described(record.type)}, so it has no field {quoted(node.name)}. A record is"
                " written (hit: 1, crit: 2).",
                node.position,
            )
        field = self.context.fields.get(node.name.lower())
        if field is None:
            listed = f" The fields here are {', '.join(list(record.type)[:20])}." if record.type else ""
            raise self.source.error(
                f"No record has the field {quoted(node.name)}."
                + (suggestion(node.name, [*record.type, *self.context.fields.values()]) or listed),
                node.position,
            )
        is_pool = record.is_pool and field in record.type
        found = self.records.field(record.node, field)
        return Typed(
            found if is_pool else self.records.total(found, "number"),
            record.type.get(field, "number"),
            is_pool,
        )

    METHODS: ClassVar[dict[type, Callable[[Any, Any, StandIns], Typed]]] = {
        Number: _constant,
        Name: _name,
        Sum: _sum,
        Apply: _applied,
        Product: _product,
        Logic: _logic,
        If: _if,
        Lookup: _lookup,
        Let: _let,
        Field: _field,
        Record: _record,
        Flip: _flip,
        Given: _given,
        Require: _required,
    }


def mark_given(value: Rational) -> Rational:
    """Notes that a label is a face or a result, and returns it as a plain number."""
    if isinstance(value, Label):
        value.is_given = True
    return value + 0

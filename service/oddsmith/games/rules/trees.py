"""What the form of a tree tells about its value, and the means to rewrite it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import count
from typing import Any, TypeAlias

from oddsmith.notation.tree import (
    TOTAL,
    Apply,
    Clamp,
    Deal,
    Draw,
    Each,
    Explode,
    Factor,
    Flip,
    Given,
    If,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    NamedFeature,
    Node,
    Number,
    Pool,
    Product,
    Query,
    Record,
    Require,
    Reroll,
    Sum,
    features_of,
    is_condition,
    reads_for,
)
from oddsmith.operators import COMPARISONS, ROUNDINGS

Binding: TypeAlias = tuple[str, Node]  # a name, and the tree that gives its value

_FIELDS_WITHOUT_NODES = ("position", "faces", "records", "modifiers", "range_ends")


def walk(node: Node) -> Iterator[Node]:
    """A node and all that lie below it."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        waiting += node.children()


def names_in(node: Node) -> set[str]:
    """The names that a tree reads and does not bind itself."""
    return {name for name, _ in node.reads}


def names_needed(step: Sequence[Binding], trees: Iterable[Node]) -> set[str]:
    """The names that some trees read, directly or through the bindings of a step."""
    needed = set[str]().union(*map(names_in, trees))
    for name, tree in reversed(step):
        if name in needed:
            needed |= names_in(tree)
    return needed


def bindings_needed(step: Sequence[Binding], trees: Iterable[Node]) -> list[Binding]:
    """The bindings that some trees depend on. A name may be bound more than once."""
    unbound, needed = set[str]().union(*map(names_in, trees)), []
    for name, tree in reversed(step):
        if name in unbound:
            needed.append((name, tree))
            unbound.remove(name)
            unbound |= names_in(tree)
    return needed[::-1]


def names_read_in_detail(step: Sequence[Binding]) -> set[str]:
    """The names of which a step asks more than the total: single dice, or fields."""
    asked = frozenset[NamedFeature]()
    for name, tree in reversed(step):
        asked |= reads_for(tree, features_of(name, asked))
    return {name for name, feature in asked if feature != TOTAL}


def rolls_dice(node: Node) -> bool:
    """Whether a tree rolls anything. A group of variables, such as `{a, b}`, is a pool without dice."""
    if isinstance(node, Pool) and node.members:
        if any(isinstance(modifier, Explode | Reroll) for modifier in node.modifiers):
            return True
    elif isinstance(node, Pool | Draw | Deal | Flip):
        return True
    return node.is_random and any(map(rolls_dice, node.children()))


def names_rolled(step: Sequence[Binding]) -> set[str]:
    """The names of a step whose values depend on its dice."""
    rolled = set[str]()
    for name, tree in step:
        if rolls_dice(tree) or names_in(tree) & rolled:
            rolled.add(name)
    return rolled


def is_comparison(node: Node) -> bool:
    return isinstance(node, Apply) and node.function in COMPARISONS


def is_arithmetic(node: Node) -> bool:
    """Whether a tree has only numbers in it: no dice, pools or records."""
    if isinstance(node, Name):
        return node.field is None
    is_plain = isinstance(node, Number | Sum | Product | Apply | Logic | If | Lookup | Let)
    return is_plain and all(map(is_arithmetic, node.children()))


def is_whole(node: Node, whole: Collection[str]) -> bool:
    """Whether a tree is sure to give whole numbers, in every field and die, if the names in `whole` do."""
    parts = list(node.children())  # those whose values can show in the result
    match node:
        case Number(value=value):
            return value.denominator == 1
        case Name(name=name):
            return name in whole
        case Let(name=name, value=value, body=body) | Each(name=name, pool=value, term=body):
            return is_whole(body, {*whole, name} if is_whole(value, whole) else set(whole) - {name})
        case Deal(names=hands, body=body):
            return is_whole(body, {*whole, *hands} if _has_whole_faces(node) else set(whole) - set(hands))
        case Product(first=first, factors=factors):
            result = is_whole(first, whole)
            for operator, _, operand in factors:
                result = operator == "//" or (result and operator != "/" and is_whole(operand, whole))
            return result
        case Apply(function="^", arguments=[base, power]):
            return isinstance(power, Number) and power.value >= 0 and is_whole(base, whole)
        case Apply(function=function) if function in ROUNDINGS:
            return True
        case Pool() | Draw() | Merge():
            if any(isinstance(each, Clamp) and each.bound.denominator != 1 for each in node.modifiers):
                return False
            if not isinstance(node, Merge):
                if not _has_whole_faces(node):
                    return False
                parts = list(node.members) if isinstance(node, Pool) else []
        case Query(function=function, pool=pool):
            return function != "nth" or is_whole(pool, whole)
        case If() | Lookup() | Require():
            parts = parts[1:]
        case Sum() | Record() | Given():
            pass
        case _ if is_condition(node):
            return True
    return all(is_whole(part, whole) for part in parts)


def _has_whole_faces(node: Pool | Draw | Deal) -> bool:
    values = [
        *(face.low for face in node.faces),
        *(value for field in (node.records or {}).values() for value in field),
    ]
    return all(value.denominator == 1 for value in values)


def can_fail(node: Node) -> bool:
    """Whether arithmetic may divide by zero, miss a table's entries, or make a very large number."""
    match node:
        case Product(factors=factors):
            divisors = [factor.operand for factor in factors if factor.operator != "*"]
            if not all(isinstance(divisor, Number) and divisor.value for divisor in divisors):
                return True
        case Apply(function="^", arguments=[_, power]):
            if not (isinstance(power, Number) and power.value in (0, 1, 2)):
                return True
        case Lookup(otherwise=None):
            return True
    return any(map(can_fail, node.children()))


def shape_of(part: Any) -> Any:
    """A value that is equal for two trees if they differ only in where they were written."""
    if is_dataclass(part):
        own = (each.name for each in fields(part) if each.init and each.name != "position")
        return type(part), *(shape_of(getattr(part, name)) for name in own)
    if isinstance(part, Factor):
        return part.operator, shape_of(part.operand)
    if isinstance(part, dict):
        return shape_of(list(part.items()))
    return tuple(map(shape_of, part)) if isinstance(part, list | tuple) else part


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """A copy of a node in which each child has been changed, from left to right."""
    if not node.children():
        return node

    def change_within(part: Any) -> Any:
        if isinstance(part, Node):
            return change(part)
        if isinstance(part, Factor):
            return part._replace(operand=change(part.operand))
        if isinstance(part, dict):
            return {key: change_within(each) for key, each in part.items()}
        return type(part)(map(change_within, part)) if type(part) in (list, tuple) else part

    parts = (each.name for each in fields(node) if each.init and each.name not in _FIELDS_WITHOUT_NODES)
    return replace(node, **{name: change_within(getattr(node, name)) for name in parts})


def normalise_step(step: Iterable[Binding]) -> list[Binding]:
    """The same step, in which no name is bound twice, and only conditions are tested for truth.

    A part of such a step keeps its meaning when it is moved out of its tree.
    """
    numbers, conditions = count(), frozenset[str]()

    def rename(node: Node, names: Mapping[str, str]) -> Node:
        match node:
            case Name(name=name) if name in names:
                return replace(node, name=names[name])
            case Let(name=name, value=value, body=body):
                new = f"{name} #{next(numbers)}"
                return Let(node.position, new, rename(value, names), rename(body, {**names, name: new}))
            case Each(name=name, pool=pool, term=term):
                new = f"{name} #{next(numbers)}"
                return replace(
                    node, name=new, pool=rename(pool, names), term=rename(term, {**names, name: new})
                )
            case Deal(names=hands, body=body):
                fresh = {hand: f"{hand} #{next(numbers)}" for hand in hands}
                dealt = map_children(
                    node, lambda child: rename(child, {**names, **fresh} if child is body else names)
                )
                return replace(dealt, names=tuple(fresh.values()))  # type: ignore[call-arg]
        node = map_children(node, lambda child: rename(child, names))
        match node:
            case If(condition=condition):
                return replace(node, condition=as_condition(condition))
            case Logic(operands=operands):
                return replace(node, operands=list(map(as_condition, operands)))
            case Apply(function="not", arguments=[operand]):
                return replace(node, arguments=[as_condition(operand)])
        return node

    def as_condition(node: Node) -> Node:
        return node if is_condition(node, conditions) else Apply(node.position, "!=", [node, Number(0, 0)])

    done = []
    for name, tree in step:
        done.append((name, rename(tree, {})))
        if is_condition(done[-1][1], conditions):
            conditions |= {name}
    return done

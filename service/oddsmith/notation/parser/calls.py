"""Calls of the language's own functions."""

from itertools import pairwise

from oddsmith.errors import InvalidExpression, quoted
from oddsmith.notation.parser.cursor import Cursor, Place
from oddsmith.notation.parser.dice import read_dice, read_modifiers
from oddsmith.notation.parser.lists import is_whole_set, read_set, read_span, refuse_dashed_range
from oddsmith.notation.tree import (
    Apply,
    Flip,
    If,
    Let,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Query,
    Rational,
    Sum,
)
from oddsmith.notation.vocabulary import FUNCTIONS, POOL_FUNCTIONS
from oddsmith.notation.written import Drawing, Label, Modifiable, Set


def read_call(parser: Cursor, function: str, start: int, place: Place) -> Node:
    """The call whose bracket is at the cursor. Its name begins at the position `start`."""
    opening = parser.at
    if function == "count":
        arguments = _read_arguments_of_count(parser)
    elif function == "if":
        arguments = parser.read_list(")", True, parser.fills_condition(opening - 1, opening, place))
    elif function == "table":
        return _read_table(parser, start, parser.fills_condition(opening - 1, opening, place))
    else:
        arguments = parser.read_list(")")
    signature = FUNCTIONS[function]
    if not signature.least <= len(arguments) <= signature.most:
        raise _miscounted(parser, function, opening, arguments)
    if function in POOL_FUNCTIONS:
        pool = arguments.pop(0)
        if type(pool) is Let or (arguments and not _are_plain_arguments(arguments)):
            parser.needs_lowering = True
        return Query(start, function, pool, arguments)
    if function == "if":
        parser.use_as_conditions(arguments[:1])
        return If(start, *arguments)
    dice: Modifiable
    match function:
        case "flip":
            return Flip(start, arguments[0])
        case "pool":
            dice = Pool(start, arguments[0], members=(arguments[1],))
        case "draw":
            dice = Drawing(start, arguments[:-1], arguments[-1])
        case "merge":
            dice = Merge(start, tuple(arguments))
        case _:
            node, source = Apply(start, function, arguments), parser.source
            if parser.tokens[parser.at][0] == "d" and source.begins_die(source.end_of(parser.at - 1)):
                return read_dice(parser, node, start, place)  # as in Foundry's `floor(5/2)d6`
            return node
    return read_modifiers(parser, dice, parser.source.end_of(parser.at - 1), place)


def _read_arguments_of_count(parser: Cursor) -> list[Node]:
    """The dice; and then a value, the two ends of a range, or a set."""
    tokens = parser.tokens
    parser.at += 1
    arguments = [parser.read_expression(False)]
    while tokens[parser.at] == ",":
        parser.at = first = parser.at + 1
        if tokens[first] == "{" and len(arguments) == 1 and is_whole_set(parser):
            arguments.append(read_set(parser))
            break
        value = parser.read_expression(False)
        if tokens[parser.at] == ".." and len(arguments) == 1:
            parser.at += 1
            arguments.append(Set(value.position, [(value, parser.read_arithmetic())]))
            break
        if type(value) is Sum:
            refuse_dashed_range(parser, value, first, "count(dice, {})")
        arguments.append(value)
    parser.expect_after_operand(")", "an operator, ',' or ')'")
    return arguments


def _are_plain_arguments(arguments: list[Node]) -> bool:
    """Lowering must take out a set, work out a constant, and look into a range that runs downwards."""
    last = None
    for each in arguments:
        if type(each) is Number:
            if last is not None and last > each.value:
                return False
            last = each.value
        elif type(each) is Set or not (each.is_random or each.reads):
            return False
    return True


def _miscounted(parser: Cursor, function: str, opening: int, arguments: list[Node]) -> InvalidExpression:
    source, hint = parser.source, ""
    if function in ("min", "max") and isinstance(arguments[0], Modifiable | Name):
        dice = source.typed_between(opening + 1, parser.at - 1)
        dice = f"({dice})" if type(arguments[0]) is Name else dice
        end = "highest" if function == "max" else "lowest"
        hint = f" For the {end} of the dice, write {dice[:80]}k{end[0]}1."
    return source.error(FUNCTIONS[function].usage(function) + hint, source.starts[opening - 1])


def _read_table(parser: Cursor, start: int, in_condition: bool) -> Lookup:
    opening = parser.at
    parser.at += 1
    table = Lookup(start, parser.read_expression(False), {}, None)
    parser.expect(",", "',' and then the table's entries in { }")
    _read_entries(parser, table, in_condition)
    if parser.tokens[parser.at] == ",":
        table.otherwise, *others = parser.read_list(")", in_condition, in_condition)
        if others:
            raise _miscounted(parser, "table", opening, others)
    else:
        parser.expect_after_operand(")", "an operator, ',' or ')'")
    return table


def _read_entries(parser: Cursor, table: Lookup, in_condition: bool) -> None:
    source = parser.source
    parser.expect("{", "the table's entries, as in {1: 38, 2..4: 14},")
    spans: list[tuple[Rational, Rational, int]] = []
    while not spans or parser.skip(","):
        position = parser.position
        low, high = read_span(parser, "a key")
        if spans and isinstance(low, Label) != isinstance(spans[0][0], Label):
            raise source.error("A table's keys are all numbers, or all labels.", position)
        spans.append((low, high, position))
        parser.expect_after_operand(":", "':'")
        table.entries[low] = parser.read_expression(in_condition)
        if high != low:
            table.range_ends[low] = high
    parser.expect_after_operand("}", "an operator, ',' or '}'")
    for (_, high, one), (low, _, other) in pairwise(sorted(spans)):
        if low <= high:
            key = quoted(low.text if isinstance(low, Label) else low)
            raise source.error(f"The table has the key {key} twice.", max(one, other))

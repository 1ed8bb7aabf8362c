"""What is listed in braces: a die's faces, as in `d{1,1,2}`, `d{-1:37,35:1}`, `d{0..9}`, `d{"a","b"}` or
`d{(hit: 1), ()}`; a table's keys; and the members of a set."""

from collections.abc import Collection, Iterator, Sequence
from math import prod

from oddsmith.errors import AmbiguousExpression, quoted
from oddsmith.notation.folding import NotConstant, fold, rounding_of_chance
from oddsmith.notation.parser.cursor import Cursor
from oddsmith.notation.source import END, LETTERS, PERCENT, SMALL_NUMBERS
from oddsmith.notation.tree import FaceRange, Node, Pool, Rational, Sum
from oddsmith.notation.written import Label, Modifiable, RecordDice, RecordFaces, Set, weight_nodes

_ENDS_OF_ITEM = (",", ":", ")", "}", END)


# Faces and keys.


def read_listed_dice(parser: Cursor, count: Node, start: int) -> Pool | RecordDice:
    """So many of the die whose list of faces opens at the cursor."""
    source, opening = parser.source, parser.at
    parser.at += 1
    spans: list[tuple[Rational, Rational]] = []
    records: list[dict[str, tuple[Rational, Rational]]] = []
    weights: list[Rational | Node] = []
    has_percentage = False
    chances_first: Rational = 0  # the sum of the faces that are percentages, and have a weight
    while not weights or parser.skip(","):
        position = parser.position
        if is_record(parser.tokens, parser.at):
            records.append({})
            for name in read_field_names(parser, records[-1]):
                records[-1][name] = read_span(parser, "the field's value")
        else:
            spans.append(read_span(parser, "a face"))
        if spans and (records or isinstance(spans[0][0], Label) != isinstance(spans[-1][0], Label)):
            raise source.error(
                "A die's faces are all numbers, all labels or all records. A blank record is ().", position
            )
        if parser.skip(":"):
            chances_first += spans[-1][0] if parser.tokens[parser.at - 2] == PERCENT else 0
            weights.append(_read_weight(parser, position))
            has_percentage |= parser.tokens[parser.at - 1] == PERCENT
        else:
            weights.append(1)
    parser.expect_after_operand("}", "',' or '}'")
    constants = [weight for weight in weights if not isinstance(weight, Node)]
    if len(constants) == len(weights):
        if not any(constants):
            raise source.error(
                "Every face of this die has the weight 0, so it cannot be rolled.", source.starts[opening]
            )
        if has_percentage or max(constants) < 1:
            sizes = [_count_faces(*each.values()) for each in records] or list(map(_count_faces, spans))
            _check_chances(parser, constants, sizes, opening)
        elif chances_first == 1:
            raise AmbiguousExpression(
                "These faces add up to 100%, as chances do. A face comes first, and then its chance, as in"
                " d{100:30%, 5:70%}. If they are the faces, write them as decimals.",
                position=source.starts[opening],
            )
    if records:
        parser.needs_lowering = True
        return RecordDice(start, count, list(map(RecordFaces, records, weights)))
    if varying := weight_nodes(weights):
        parser.needs_lowering = True
        return Pool(start, count, faces=tuple(FaceRange(*span) for span in spans), weights=varying)
    faces = [FaceRange(*span, weight) for span, weight in zip(spans, constants, strict=True) if weight]
    return Pool(start, count, faces=tuple(faces))


def read_span(parser: Cursor, wanted: str) -> tuple[Rational, Rational]:
    """The two ends of a range of constants, or one constant twice."""
    first = parser.at
    low = high = _read_constant(parser, wanted, may_be_range=True)
    if parser.skip(".."):
        high = _read_constant(parser, "the end of the range")
        if type(low) is not int or type(high) is not int or high < low:
            raise parser.source.error(
                "A range runs upwards between whole numbers, as in 0..9.", parser.source.starts[first]
            )
    return low, high


def _read_constant(parser: Cursor, wanted: str, may_be_range: bool = False) -> Rational:
    if (literal := _read_literal(parser, may_be_label=True)) is not None:
        return literal
    tokens, first, position = parser.tokens, parser.at, parser.position
    if tokens[first] in _ENDS_OF_ITEM:
        raise parser.source.expected(wanted, position)
    needed_lowering = parser.needs_lowering
    node = parser.read_arithmetic()
    if may_be_range and type(node) is Sum and tokens[parser.at] != "..":
        refuse_dashed_range(parser, node, first, is_face=wanted != "a key")
    value = parser.require_constant(node, position, "A face or a key")
    parser.needs_lowering = needed_lowering or isinstance(value, Label)  # the node itself is not kept
    return value


def _read_literal(parser: Cursor, may_be_label: bool) -> int | None:
    """A small number or a label that stands alone, as most items of a list do. It needs no tree."""
    at, source = parser.at, parser.source
    value = SMALL_NUMBERS.get(parser.tokens[at])
    if value is None and may_be_label and source.starts[at] in source.tidied.labels:
        value = source.labels[source.starts[at]]
    if value is None or parser.tokens[at + 1] not in _ENDS_OF_ITEM:
        return None
    parser.at += 1
    parser.needs_lowering |= type(value) is Label
    return value


def _read_weight(parser: Cursor, face: int) -> Rational | Node:
    if (literal := _read_literal(parser, may_be_label=False)) is not None:
        return literal
    source, position = parser.source, parser.position
    if parser.tokens[parser.at] in _ENDS_OF_ITEM:
        raise source.expected("a weight", position)
    needed_lowering = parser.needs_lowering
    node = parser.read_arithmetic()
    try:
        weight = fold(node, parser.names.known, source.budget)
    except NotConstant:
        if not node.is_random:
            return node
        raise source.error(
            "A weight cannot roll dice. It is a constant, or uses rolls that have names: let w = d6;"
            " d{1:w, 0:3}.",
            position,
        ) from None
    if weight < 0 or isinstance(weight, Label):
        raise source.error("A face's weight is a number, and cannot be negative.", face)
    parser.needs_lowering = needed_lowering
    return weight


def _count_faces(*ranges: tuple[Rational, Rational]) -> int:
    return prod(int(high - low) + 1 for low, high in ranges)


def _check_chances(parser: Cursor, chances: Sequence[Rational], faces: Sequence[int], opening: int) -> None:
    """Weights that are chances must add up to 1, but for their rounding. Each is that of so many faces."""
    total: Rational = 0
    rounding: Rational = 0
    for chance, count in zip(chances, faces, strict=True):
        parser.source.budget.tick(1 + total.denominator.bit_length() // 64)
        total, rounding = total + count * chance, rounding + count * rounding_of_chance(chance)
    if total == 1 or 1 - rounding < total < 1 + rounding:
        return
    shown = f"{float(total):.10g}" if 1e-300 < total < 1e300 else quoted(total, 20)
    mend = "Give the rest to another face, such as 0" if total < 1 else "Check them"
    ranges = " Each face of a range has that range's weight." if max(faces) > 1 else ""
    raise parser.source.error(
        f"These weights are chances, but they add up to {shown}, not 1.{ranges} {mend}, or write them as"
        f" whole numbers if only their proportions matter.",
        parser.source.starts[opening],
    )


# Records.


def is_record(tokens: list[str], at: int) -> bool:
    """Whether a token opens `()` or `(name: …`."""
    return tokens[at] == "(" and (
        tokens[at + 1] == ")" or (tokens[at + 1][0] in LETTERS and tokens[at + 2] == ":")
    )


def read_field_names(parser: Cursor, so_far: Collection[str]) -> Iterator[str]:
    """Each field of the record at the cursor, in its first spelling. The caller reads the field's value."""
    source = parser.source
    parser.at += 1
    while not parser.skip(")"):
        if so_far:
            parser.expect(",", "',' or ')'")
        word, start = parser.tokens[parser.at], parser.position
        if word[0] not in LETTERS:
            raise source.expected("the name of a field, as in (hit: 1, crit: 2),", start)
        name = parser.names.context.fields.setdefault(word, source.typed[start : start + len(word)])
        if name in so_far:
            raise source.error(f"This record has the field {quoted(name)} twice.", start)
        parser.at += 1
        parser.expect(":")
        yield name


# Sets.


def read_set_or_pool(parser: Cursor) -> Node:
    """What follows `in`: a set in braces, one range, or anything else, which should be a pool."""
    first = parser.at
    if parser.tokens[first] == "{" and is_whole_set(parser):
        return read_set(parser)
    node = parser.read_arithmetic()
    if parser.skip(".."):
        return Set(node.position, [(node, parser.read_arithmetic())])
    if type(node) is Sum:
        refuse_dashed_range(parser, node, first)
    if parser.source.is_number(parser.at - 1) and parser.source.is_number(parser.at):
        raise parser.unexpected("'..'")
    if isinstance(node, Modifiable) and node.counting and node.counting.implied_by:
        raise parser.source.error(
            "After 'in', these dice would all be looked at, whatever their count. For only those that meet a"
            " test, keep them, as in 6d6kf>=5.",
            node.counting.position,
        )
    return node


def is_whole_set(parser: Cursor) -> bool:
    """Whether the braces at the cursor have no modifier after them, which would make them a group of dice."""
    source = parser.source
    after = source.outline.closing[parser.at] + 1
    if after == len(parser.tokens) or not source.is_attached(after):
        return True
    return parser.tokens[after] in ("and", "or", "given") or parser.tokens[after][0] not in LETTERS | {"!"}


def read_set(parser: Cursor) -> Set:
    """The values and ranges between the braces at the cursor."""
    found = Set(parser.position, [])
    parser.at += 1
    while not found.members or parser.skip(","):
        first = parser.at
        low = parser.read_arithmetic()
        if parser.skip(".."):
            found.members.append((low, parser.read_arithmetic()))
            continue
        if type(low) is Sum:
            refuse_dashed_range(parser, low, first)
        found.members.append((low,))
    parser.expect_after_operand("}", "an operator, '..', ',' or '}'")
    return found


def refuse_dashed_range(
    parser: Cursor, node: Sum, first: int, within: str = "", is_face: bool = False
) -> None:
    """A rule book writes the range from 2 to 6 as `2-6`, which is -4 here. `node` has just been read.

    Faces, keys and members are seldom worked out, so any difference of two numbers is suspect there.
    Elsewhere, `within` gives the text round the range, and only a difference that is negative is. With names,
    it must be negative too, and a face such as `n-2` is let be.
    """
    tokens = parser.tokens[first : parser.at]
    if len(node.terms) != 2 or node.terms[1][0] > 0 or len([each for each in tokens if each != "-"]) != 2:
        return
    low, high = (parser.constant_or_none(term) for _, term in node.terms)
    if type(low) is not int or type(high) is not int:
        return
    is_written = all(token == "-" or token.isdigit() for token in tokens)
    if within:
        is_suspect = is_written and (low < high or tokens[-1] == "00")
    else:
        is_offset = tokens[-1].isdigit() and (is_face or low <= 0)
        is_suspect = is_written or (low < high and not is_offset and not parser.loops)
    if is_suspect:
        source = parser.source
        dash = first + 1 + (tokens[0] == "-")
        typed = source.typed_between(first, parser.at)
        span = f"{source.typed_between(first, dash)}..{source.typed_between(dash + 1, parser.at)}"
        raise AmbiguousExpression(
            f"{typed} could be a range, or a subtraction. Write {(within or '{}').format(span)} for the"
            f" range, or ({typed}) to subtract.",
            position=source.starts[first],
        )

"""The written tree to text. It is in the default dialect, and parses back to the same distribution."""

from decimal import Context, Decimal
from itertools import groupby, pairwise
from operator import itemgetter

from oddsmith.notation.tidying import in_quotes
from oddsmith.notation.tree import (
    FUDGE,
    Apply,
    Clamp,
    Count,
    Draw,
    Each,
    Explode,
    FaceRange,
    Filter,
    Flip,
    Given,
    If,
    Keep,
    Let,
    Logic,
    Lookup,
    Merge,
    Modifier,
    Name,
    Node,
    Number,
    Point,
    Pool,
    Product,
    Query,
    Rational,
    Record,
    Require,
    Reroll,
    Sum,
)
from oddsmith.notation.written import (
    Dealing,
    Drawing,
    Field,
    Label,
    Loop,
    Membership,
    Modifiable,
    RecordDice,
    RecordFaces,
    Set,
)
from oddsmith.operators import COMPARISONS

_LET, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(10)
_EXPLOSIONS = {"separate": "!", "once": "xo", "compound": "!!", "penetrate": "!p"}


def canonical(node: Node, in_condition: bool = False) -> str:
    return _text(node, _LET, in_condition)


def _text(node: Node, least: int = _LET, in_condition: bool = False) -> str:
    """A node's text, in brackets if it binds more loosely than `least`."""
    if type(node) is Number and type(node.value) is int and node.value >= 0:
        return str(node.value)
    if in_condition and _is_number(node) and _has_dice(node):
        # Left bare in a condition, a modifier's test could be taken for the condition's comparison.
        text, level = f"{_text(node, _SUM)} != 0", _COMPARISON
    else:
        text, level = _spell(node, in_condition)
    return text if level >= least else f"({text})"


def _is_number(node: Node) -> bool:
    if isinstance(node, Pool) and node.may_be_set:  # `{a, b} != 0` would be refused, and it has no modifier
        return False
    return node.function == "^" if isinstance(node, Apply) else isinstance(node, Modifiable | Sum | Product)


def _has_dice(node: Node) -> bool:
    return node.is_random or isinstance(node, Merge) or any(map(_has_dice, node.children()))


def _spell(node: Node, in_condition: bool) -> tuple[str, int]:
    match node:
        case Pool():
            return spell_modifiers(_dice(node), node), _ATOM
        case Number():
            text = _literal(value := node.value)
            is_quotient = not isinstance(value, int) and "/" in text
            return text, _PRODUCT if is_quotient else _ATOM if value >= 0 else _SIGNED
        case Name():
            return node.name, _ATOM
        case Sum():
            if len(node.terms) == 1 and node.terms[0][0] < 0:
                return "-" + _text(node.terms[0][1], _POWER), _SIGNED
            return "".join(["-+"[sign > 0] + _text(term, _PRODUCT) for sign, term in node.terms])[1:], _SUM
        case Product(first=first, factors=factors):
            # Spaces keep a name such as `d` from joining `%` to make a die.
            rest = "".join(
                each.operator.replace("%", " % ") + _text(each.operand, _SIGNED) for each in factors
            )
            return _text(first, _SIGNED) + rest, _PRODUCT
        case Apply():
            return _application(node)
        case Logic(operator=operator, operands=operands):
            level = _OR if operator == "or" else _AND
            texts = [_text(operand, level + 1, True) for operand in operands]
            for index, (before, operand) in enumerate(pairwise(operands), 1):
                # Left bare, `r == 6 or 1` is refused as a slip for `r in {6, 1}`.
                follows_equality = operator == "or" and isinstance(before, Apply) and before.function == "=="
                if follows_equality and isinstance(operand, Number) and operand.value == 1:
                    texts[index] = "(1)"
            return f" {operator} ".join(texts), level
        case Let():
            return _let(node.name, node.value, node.body, in_condition), _LET
        case Dealing(names=names, drawing=drawing, body=body):
            return _let(", ".join(names), drawing, body, in_condition), _LET
        case Given(run=run):
            return _spell(run, in_condition)
        case Require(condition=condition, body=body):
            return f"{_text(body, _OR, in_condition)} given {_text(condition, _OR, True)}", _LET
        case Record(fields=fields):
            return f"({', '.join(f'{name}: {_text(value)}' for name, value in fields.items())})", _ATOM
        case Field(record=record, name=name):
            return f"{_text(record, _ATOM)}.{name}", _ATOM
        case RecordDice(count=count, faces=faces):
            return f"{_amount(count)}d{{{', '.join(map(_record_faces, faces))}}}", _ATOM
        case Drawing(counts=counts, deck=deck):
            return spell_modifiers(f"draw({_list(counts)}, {_deck(deck)})", node), _ATOM
        case Merge(parts=[Name(name=name)]) if node.modifiers or node.counting:
            return spell_modifiers(f"({name})", node), _ATOM
        case Loop():
            return _loop(node)
        case Each(function=function, name=name, pool=pool, term=term):
            return f"{function}({_text(term)} for {name} in {_among(pool)})", _ATOM
        case Set(members=members):
            return _set(members), _ATOM
        case Membership(value=value, among=among):
            return f"{_text(value, _SUM)} in {_among(among)}", _COMPARISON
        case Merge(parts=parts):
            return spell_modifiers(f"merge({_list(list(parts))})", node), _ATOM
        case Flip(probability=probability):
            return f"flip({_text(probability)})", _ATOM
        case If(condition=condition, then=then, otherwise=otherwise):
            return f"if({_text(condition, _LET, True)}, {_list([then, otherwise], in_condition)})", _ATOM
        case Lookup(key=key, entries=entries, otherwise=otherwise):
            listed = ", ".join(
                f"{_span(low, high)}: {_text(entries[low], _LET, in_condition)}" for low, high in node.keys
            )
            rest = f", {_text(otherwise, _LET, in_condition)}" if otherwise else ""
            return f"table({_text(key)}, {{{listed}}}{rest})", _ATOM
    assert isinstance(node, Query)
    arguments = [_text(node.pool), *[_sought(each, _LET) for each in node.arguments]]
    return f"{node.function}({', '.join(arguments)})", _ATOM


def _loop(loop: Loop) -> tuple[str, int]:
    """Terms differ where a modifier took the loop's value. Each run of equal ones is then its own loop."""
    parts = []
    for text, run in groupby(zip(map(_text, loop.terms), loop.values, strict=True), key=itemgetter(0)):
        values = [value for _, value in run]
        is_range = len(values) > 1 and all(type(a) is int and b == a + 1 for a, b in pairwise(values))
        listed = (
            f"{values[0]}..{values[-1]}"
            if is_range
            else f"{{{', '.join(_span(each, each) for each in values)}}}"
        )
        parts.append(f"{loop.function}({text} for {loop.name} in {listed})")
    if len(parts) < 2:
        return parts[0] if parts else "0", _ATOM
    return (
        ("+".join(parts), _SUM) if loop.function == "sum" else (f"{loop.function}({', '.join(parts)})", _ATOM)
    )


def _set(members: list[tuple[Node, ...]]) -> str:
    listed = ", ".join("..".join(_text(end, _PRODUCT) for end in member) for member in members)
    return listed if len(members) == 1 and len(members[0]) == 2 else f"{{{listed}}}"


def _among(node: Node) -> str:
    """A pool after `in`, where bare braces would be a set."""
    return f"({_text(node)})" if isinstance(node, Pool) and node.may_be_set else _text(node, _SUM)


def _sought(node: Node, least: int) -> str:
    """A value that is looked for. Left bare, `7-9` would be taken for a range, and `{a, b}` for a set."""
    match node:
        case Sum(terms=[(1, Number(value=low)), (-1, Number(value=high))]) if low < high:
            return f"({_text(node)})"
        case Pool(count=None, modifiers=(), counting=None) if least == _LET:
            return f"({_text(node)})"
    return _text(node, least)


def _let(names: str, value: Node, body: Node, in_condition: bool) -> str:
    # Without brackets, this name would join the run that a condition rolls again.
    least = _OR if isinstance(body, Given) else _LET
    return f"let {names} = {_text(value, _OR)}; {_text(body, least, in_condition)}"


def _application(node: Apply) -> tuple[str, int]:
    function, arguments = node.function, node.arguments
    if function in COMPARISONS:
        right = (_sought if function in ("==", "!=") else _text)(arguments[1], _SUM)
        return f"{_text(arguments[0], _SUM)} {function} {right}", _COMPARISON
    if function == "^":
        return f"{_text(arguments[0], _ATOM)}^{_text(arguments[1], _SIGNED)}", _POWER
    if function == "not":
        return f"not {_text(arguments[0], _NOT, True)}", _NOT
    return f"{function}({_list(arguments)})", _ATOM


def _list(nodes: list[Node], in_condition: bool = False) -> str:
    return ", ".join(_text(node, _LET, in_condition) for node in nodes)


def _dice(pool: Pool) -> str:
    if pool.count is None:
        return f"{{{_list(list(pool.members))}}}"
    if pool.members:
        return f"pool({_list([pool.count, *pool.members])})"
    if pool.sides is not None:
        return f"{_amount(pool.count)}d{_amount(pool.sides)}"
    if pool.weights:
        pairs = zip(pool.faces, pool.weights, strict=True)
        listed = ",".join(_span(faces.low, faces.high) + _weight(weight) for faces, weight in pairs)
        return f"{_amount(pool.count)}d{{{listed}}}"
    faces = "F" if pool.faces == FUDGE else f"{{{','.join(map(_face_range, pool.faces))}}}"
    return f"{_amount(pool.count)}d{faces}"


def _deck(deck: Node) -> str:
    text = _text(deck)
    return text[1:] if text.startswith("1d") else text


def spell_modifiers(text: str, pool: Modifiable | Draw) -> str:
    """The text of some dice, such as `4d6`, followed by the pool's modifiers and its count of successes."""
    last: Modifier | None = None
    for modifier in pool.modifiers:
        word = _modifier(modifier)
        if isinstance(last, Reroll) and isinstance(modifier, Reroll) and last.once == modifier.once:
            text = f"merge({text})"  # side by side, they would form one set
        elif word[0] == "!" and last and _modifier(last) == "!":
            text = text[:-1] + "x"  # two bare explosions in a row must not read as one `!!`
        text, last = text + word, modifier
    return text + _counting(pool.counting) if pool.counting else text


def _amount(node: Node) -> str:
    text = _text(node)
    return text if text.isdigit() and type(node) is Number else f"({text})"


def _face_range(faces: FaceRange) -> str:
    return _span(faces.low, faces.high) + _weight(faces.weight)


def _record_faces(faces: RecordFaces) -> str:
    fields = ", ".join(f"{name}: {_span(*span)}" for name, span in faces.fields.items())
    return f"({fields}){_weight(faces.weight)}"


def _span(low: Rational, high: Rational) -> str:
    return in_quotes(low.text) if isinstance(low, Label) else str(low) if low == high else f"{low}..{high}"


def _weight(weight: Rational | Node) -> str:
    if isinstance(weight, Node):
        return _weight(weight.value) if isinstance(weight, Number) else f":{_text(weight, _ATOM)}"
    return "" if weight == 1 else f":{weight}"


def _modifier(modifier: Modifier) -> str:
    match modifier:
        case Keep(amount=amount, highest=highest, drop=drop):
            return f"{'d' if drop else 'k'}{'h' if highest else 'l'}{amount}"
        case Filter(points=points, drop=drop):
            return ("pf" if drop else "kf") + _points(points)
        case Explode(style=style, points=points, limit=limit):
            return _EXPLOSIONS[style] + _points(points) + ("" if limit is None else f"limit{limit}")
        case Reroll(points=points, limit=int(limit)):
            return f"ro{_points(points)}limit{limit}"
        case Reroll(points=points, once=once):
            return "".join(("ro" if once else "rr") + _point(each) for each in points)
        case Clamp(function=function, bound=bound):
            return ("min" if function == "max" else "max") + _constant(bound)


def _counting(counting: Count) -> str:
    failure = "f" + _point(counting.failure) if counting.failure else ""
    return ("cf" if counting.from_bottom else "cs") + _point(counting.success) + failure


def _points(points: list[Point]) -> str:
    listed = ",".join(map(_point, points))
    return f"{{{listed}}}" if len(points) > 1 else listed


def _point(point: Point | None) -> str:
    if point is None:
        return ""
    return ("" if point.comparison == "==" else point.comparison) + _constant(point.value)


def _constant(value: Rational) -> str:
    return str(value) if isinstance(value, int) and value >= 0 else f"({value})"


def _literal(value: Rational) -> str:
    """A decimal, where there is a finite one."""
    if isinstance(value, int):
        return _span(value, value)
    if pow(10, value.denominator.bit_length(), value.denominator):
        return str(value)
    digits = Context(prec=value.numerator.bit_length() + value.denominator.bit_length())
    return format(digits.divide(Decimal(value.numerator), Decimal(value.denominator)), "f")

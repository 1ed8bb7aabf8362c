"""The way in: from a user's text to a tree."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from oddsmith.budget import Budget
from oddsmith.errors import InvalidExpression, OddsmithError, quoted
from oddsmith.notation.canonical import canonical
from oddsmith.notation.context import Context, Definition, Names, ValueType
from oddsmith.notation.dialects import DEFAULT, Dialect
from oddsmith.notation.hints import offer_anydice, spell_plain_words
from oddsmith.notation.lowering.pools import lower
from oddsmith.notation.lowering.types import described, not_a_number
from oddsmith.notation.parser.grammar import read_definitions, read_text
from oddsmith.notation.parser.programs import begins_definition, end_of_body
from oddsmith.notation.source import END, PERCENT, SourceText
from oddsmith.notation.tree import Apply, Deal, Given, Keep, Let, Node, Number, Query, Require
from oddsmith.notation.written import Dealing, Modifiable
from oddsmith.notices import Notice

__all__ = ["Context", "Expression", "define", "drop_unused", "names_in", "parse"]

_NO_NAMES = Names(Context(), {}, {}, {})


@dataclass(slots=True)
class Expression:
    """A parsed expression."""

    tree: Node  # what is evaluated
    notices: list[Notice]
    type: ValueType
    labels: list[str]  # the text of label i
    written: Node  # the tree before lowering, from which the canonical form is written
    in_condition: bool

    def canonical(self) -> str:
        """Text in the default dialect, without definitions or vars, that has the same distribution."""
        return canonical(self.written, self.in_condition)


def parse(
    text: str,
    budget: Budget,
    dialect: Dialect = DEFAULT,
    in_condition: bool = False,
    context: Context | None = None,
    numbers_only: bool = True,
    as_roll: bool = False,
) -> Expression:
    """Read an expression, and return its tree with any warnings: `parse("4d6kh3", Budget()).tree`.

    With `in_condition`, the whole text is a condition, so `2d6>=5` compares the total. `context` holds any
    constants, and a game's names. With `numbers_only`, a result that is a label or a record is an error. With
    `as_roll`, the result is to be named, so it may be several dice or cards that show labels.

    Text that cannot be read raises InvalidExpression or AmbiguousExpression, with a position in `text`.
    """
    value_type: ValueType = "number"
    try:
        source = SourceText(text, dialect, budget)
        if context is None and (source.tidied.labels or ":" in text):  # only labels and records add to one
            context = Context()
        names = _NO_NAMES if context is None else Names(context, context.scope, {}, {})
        context = names.context
        written, needs_lowering = read_text(source, names, in_condition)
        tree = written
        # Lowering checks the types, and rewrites labels, sets and loops as the few nodes of tree.py.
        if needs_lowering:
            tree, value_type = lower(written, source, context, as_roll)
    except RecursionError:  # each bracket can hold several levels of operators
        raise budget.limits.refusal("nesting") from None
    except OddsmithError as error:
        if not (context and ("output" in context.scope or "output" in context.names)):
            offer_anydice(error, text)
        raise
    if value_type != "number":
        if not as_roll:
            _check_result(value_type, numbers_only)
    elif dialect.truncates and not in_condition and _may_have_fractions(source, context):
        tree, written = _truncated(tree), _truncated(written)
    if source.tidied.remarks:
        _warn_of_remarks(source, written)
    return Expression(tree, source.notices, value_type, context.labels, written, in_condition)


def define(text: str, budget: Budget, dialect: Dialect, context: Context) -> None:
    """Adds a text of definitions to a context. Their warnings come with the expressions that use them."""
    try:
        context.scope = read_definitions(SourceText(text, dialect, budget), context)
    except RecursionError:
        raise budget.limits.refusal("nesting") from None


def names_in(text: str, budget: Budget, context: Context) -> set[str]:
    """Every word in an expression, and in the definitions that it uses. Not all of them need be names."""
    source = SourceText(text, DEFAULT, budget)
    found = set(source.words(0, len(source.tokens)))
    waiting = list(found)
    while waiting:
        if isinstance(definition := context.scope.get(waiting.pop()), Definition):
            words = set(definition.source.words(definition.start, definition.end)) - {*definition.parameters}
            waiting += words - found
            found |= words
    return found


def drop_unused(text: str, budget: Budget, wanted: Collection[str] = ()) -> str:
    """A text without the lets and definitions that nothing uses: `let x = d4; d6` gives `d6`, after spaces.

    `wanted` are the words of any other texts that may use its definitions.
    """
    source = SourceText(text, DEFAULT, budget)
    tokens, starts, kept = list(source.tokens), source.starts, text
    for at in reversed(range(len(tokens) - 3)):  # so that what only an unused one uses is unused too
        if (tokens[at] == "let" and tokens[at + 2] == "=") or begins_definition(tokens, at):
            budget.tick(len(tokens) / 50)
            end = end_of_body(source.tokens, at + 1) + 1
            is_used = tokens[at + 1] in tokens[end:] or tokens[at + 1] in wanted
            if not is_used and source.tokens[end - 1] in (";", END):
                tokens[at:end] = " " * (end - at)
                kept = kept[: starts[at]].ljust(starts[end - 1] + 1) + kept[starts[end - 1] + 1 :]
    return kept


def _check_result(value_type: ValueType, numbers_only: bool) -> None:
    if "labels" in (value_type.values() if isinstance(value_type, dict) else [value_type]):
        raise not_a_number("labels", 0)
    if numbers_only:
        aside = " Or ask /v1/joint for the table of its results."
        raise InvalidExpression(
            f"This gives {described(value_type)}, and a number is needed. Compare a label with ==, or take"
            f" one field of a record.{aside}",
            position=0,
        ).with_aside(aside)
    if not value_type:
        raise InvalidExpression("This record has no fields. Give it some, as in (hits: d6).", position=0)


def _may_have_fractions(source: SourceText, context: Context) -> bool:
    given = [
        each for each in context.scope.values() if not isinstance(each, Number) or each.value.denominator > 1
    ]
    return (
        bool(given) or PERCENT in source.tokens or any(sign in source.text for sign in ("/", "^", ".", "e-"))
    )


def _truncated(node: Node, in_run: bool = False) -> Node:
    """A Given stays at the root, where the probability of its condition is reported."""
    if isinstance(node, Given):
        return Given(node.position, _truncated(node.run, True))
    if in_run and isinstance(node, Let | Deal | Dealing | Require):
        return replace(node, body=_truncated(node.body, not isinstance(node, Require)))
    return Apply(0, "trunc", [node])


def _warn_of_remarks(source: SourceText, written: Node) -> None:
    if found := [
        each for remark in source.tidied.remarks if (each := spell_plain_words(remark, source.text))
    ]:
        applied = set(_modifiers_in(written))
        for words, modifier, dice in found:
            if modifier not in applied:
                source.warn(
                    "no_effect",
                    f"{quoted(words[0])} is only in a note or a comment, so it was not applied. Write the"
                    f" dice as {dice}.",
                )


def _modifiers_in(node: Node) -> Iterator[type]:
    if isinstance(node, Modifiable):
        yield from map(type, node.modifiers)
    elif isinstance(node, Apply | Query) and node.function in ("min", "max", "nth"):
        yield Keep
    for child in node.children():
        yield from _modifiers_in(child)

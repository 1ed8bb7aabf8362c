"""Operators, by a table of precedence, and their operands. `read_text` is the way in."""

from collections.abc import Callable
from fractions import Fraction

from oddsmith.errors import AmbiguousExpression, InvalidExpression
from oddsmith.notation.context import Context, Definition, Names, Scope
from oddsmith.notation.dialects import signed_remainder
from oddsmith.notation.hints import missing_operand, offer_spelling, unknown_name
from oddsmith.notation.parser.calls import read_call
from oddsmith.notation.parser.cursor import (
    AND,
    COMPARISON,
    NOT,
    OR,
    POWER,
    PRODUCT,
    SUFFIX,
    SUM,
    Cursor,
    Place,
)
from oddsmith.notation.parser.dice import (
    MODIFIER_STARTS,
    is_die,
    read_after_bracket,
    read_avrae_bracket,
    read_dice,
    read_group,
    read_modifiers,
)
from oddsmith.notation.parser.lists import is_record, read_field_names, read_set_or_pool, refuse_dashed_range
from oddsmith.notation.parser.programs import (
    begins_definition,
    read_definition,
    read_loop,
    read_program,
    refuse_given_without_let,
    try_unused_definitions,
    use_definition,
)
from oddsmith.notation.source import END, LETTERS, PERCENT, SMALL_NUMBERS, SourceText
from oddsmith.notation.tree import Apply, Factor, Logic, Name, Node, Number, Pool, Product, Record, Sum
from oddsmith.notation.vocabulary import COMPARISON_SPELT, FUNCTIONS, WORD, is_name
from oddsmith.notation.written import Field, Label, Membership, Modifiable, RecordDice
from oddsmith.operators import require_digits, simplest

# The operators that follow an operand. `let`, `def` and `given` are looser than all of them.
_PRECEDENCE = {
    "or": OR,
    "and": AND,
    **dict.fromkeys([*COMPARISON_SPELT, "in", "not"], COMPARISON),
    **dict.fromkeys(["+", "-"], SUM),
    **dict.fromkeys(["*", "/", "//", "%"], PRODUCT),
    **dict.fromkeys(["^", "**"], POWER),
    **dict.fromkeys([".", PERCENT], SUFFIX),
}
_WORD_STARTS = LETTERS - {"d"}  # a d may begin dice
_SIGNS = {"+": 1, "-": -1}


def read_text(source: SourceText, names: Names, in_condition: bool) -> tuple[Node, bool]:
    """The written tree of a whole expression, and whether it must be lowered."""
    parser = Parser(source, names)
    if source.tidied.labels:
        _number_labels(source, names.context)
    try:
        node = parser.read_expression(in_condition)
        if parser.tokens[parser.at] != END:
            parser.skip_text_after_roll(len(parser.tokens) - 1, "an operator or the end of the expression")
    except InvalidExpression as error:
        offer_spelling(error, source, parser.names)
        raise
    if parser.definitions:
        try_unused_definitions(parser)
    return node, parser.needs_lowering


def read_definitions(source: SourceText, context: Context) -> Scope:
    """The context's scope, with the definitions of a text that holds nothing else."""
    parser = Parser(source, Names(context, context.scope, {}, {}))
    _number_labels(source, context)
    while parser.tokens[parser.at] != END:
        if not begins_definition(parser.tokens, parser.at):
            raise source.expected("a definition, such as def damage = 2d6+3;", parser.position)
        read_definition(parser, may_end_text=True)
    scope = parser.names.scope
    parser.may_use_any_name = True
    try_unused_definitions(parser)
    return scope


class Parser(Cursor):
    def read_expression(self, in_condition: bool) -> Node:
        levels, tokens, first = self.levels_left, self.tokens, self.at
        if levels < 0:
            raise self.too_deep()
        self.levels_left = levels - 1
        if tokens[first] in ("let", "def"):
            node = read_program(self, in_condition)
        else:
            node = self.read_operation(OR, (first, in_condition or None, False))
            if tokens[self.at] == "given":
                refuse_given_without_let(self, first)
        self.levels_left = levels
        return node

    def read_operation(self, loosest: int, place: Place) -> Node:
        source, tokens, at = self.source, self.tokens, self.at
        token, start = tokens[at], source.starts[at]
        node: Node
        if token[0] in _WORD_STARTS:
            node = self._read_word(token, start, place)
        elif token in SMALL_NUMBERS and tokens[at + 1][0] != "d":
            self.at, node = at + 1, Number(start, SMALL_NUMBERS[token])
        else:
            count, _, sides = token.partition("d")
            if sides.isdigit() and sides[0] != "0":  # the commonest dice
                end = start + len(token)
                node = Pool(start, Number(start, int(count or 1)), Number(end - len(sides), int(sides)))
                self.at = at + 1
                if source.text[end] in MODIFIER_STARTS:
                    node = read_modifiers(self, node, end, place)
            else:
                node = self._read_other_operand(token, start, place)
        while (level := _PRECEDENCE.get(tokens[self.at], 0)) >= loosest:
            longer = _OPERATORS[level](self, node, place)
            if longer is None:
                break
            node = longer
        return node

    # Operators. Each method goes on from the operand before the cursor, and gives None if the token there
    # turns out not to be an operator. A run of one level makes one node, so a long sum is not a deep tree.

    def _read_logic(self, first: Node, place: Place) -> Node:
        tokens, operands, start = self.tokens, [first], place[0]
        word = tokens[self.at]
        while tokens[self.at] == word:
            before, start = start, self.at + 1
            self.at = start
            operands.append(self.read_operation(_PRECEDENCE[word] + 1, (start, True, False)))
            if word == "or" and self.at == start + 1 and type(operands[-1]) is Number:
                self._refuse_value_after_or(operands[-2], before, start)
        self.use_as_conditions(operands)
        return Logic(first.position, word, operands)

    def _refuse_value_after_or(self, comparison: Node, first: int, value: int) -> None:
        """`r == 7 or 11` is always true. The comparison began at the token `first`."""
        source, token = self.source, self.tokens[value]
        equals = source.index_at(comparison.position)
        is_equality = first < equals < value and self.tokens[equals] in ("=", "==")
        if is_equality and self.tokens[first] != "(" and token != "0" and token[0] not in LETTERS:
            members = f"{source.typed_between(equals + 1, value - 1)}, {source.typed_between(value, self.at)}"
            raise AmbiguousExpression(
                f"After 'or' comes a whole condition, not just a value. To allow either value, write"
                f" {source.typed_between(first, equals)} in {{{members}}}.",
                position=source.starts[value],
            )

    def _read_comparison(self, left: Node, place: Place) -> Node | None:
        source, tokens, at = self.source, self.tokens, self.at
        place, position = (place[0], place[1], True), source.starts[at]
        node: Node
        if comparison := COMPARISON_SPELT.get(tokens[at]):
            self.at = at + 1
            right = self.read_operation(SUM, place)
            if type(right) is Sum and comparison in ("==", "!="):
                refuse_dashed_range(self, right, at + 1, "x in {}")
            if (
                tokens[at + 1] == "{"
                and comparison in ("==", "!=")
                and type(right) is Pool
                and right.may_be_set
            ):
                value, members = source.typed_between(place[0], at), source.typed_between(at + 1, self.at)
                raise AmbiguousExpression(
                    f"This would compare with the total of {members}. To test for its members, write {value}"
                    f" {'not in' if comparison == '!=' else 'in'} {members}.",
                    position=position,
                )
            if source.dialect.inclusive and comparison in ("<", ">"):
                comparison += "="
            node = Apply(position, comparison, [left, right])
        elif self._begins_membership():
            is_negated = self.skip("not")
            self.at += 1
            self.needs_lowering = True
            node = Membership(position, left, read_set_or_pool(self))
            node = Apply(position, "not", [node]) if is_negated else node
        else:
            return None
        if tokens[self.at] in COMPARISON_SPELT or (tokens[self.at] == "in" and self._begins_membership()):
            raise source.error(
                "Comparisons do not chain. For a range, write 2d6 in 3..8; or name the roll, and join them"
                " with and: let x = 2d6; 3 <= x and x <= 8.",
                self.position,
            )
        return node

    def _begins_membership(self) -> bool:
        tokens = self.tokens
        at = self.at + (tokens[self.at] == "not")
        if tokens[at] != "in":
            return False
        # In `/roll 1d20 in the dark`, it begins the text after the roll.
        return (
            not (self.source.dialect.text_may_follow and self.source.tidied.is_from_chat)
            or tokens[at + 1] == "{"
            or ".." in tokens[at : at + 5]
        )

    def _read_sum(self, first: Node, place: Place) -> Node:
        tokens, terms = self.tokens, [(1, first)]
        while sign := _SIGNS.get(tokens[self.at]):
            self.at += 1
            terms.append((sign, self.read_operation(PRODUCT, place)))
        return Sum(first.position, terms)

    def _read_product(self, first: Node, place: Place) -> Node:
        source, tokens = self.source, self.tokens
        factors: list[Factor] = []
        while _PRECEDENCE.get(operator := tokens[at := self.at]) == PRODUCT:
            self.at += 1
            factor = Factor(operator, source.starts[at], self.read_operation(POWER, place))
            if operator == "/" and tokens[self.at - 1] == PERCENT:
                self._refuse_fraction_of_percent(at)
            if operator == "%" and source.dialect.remainder_like_dividend:
                dividend = Product(first.position, first, factors) if factors else first
                first, factors = signed_remainder(dividend, factor, self.names.unused), []
            else:
                factors.append(factor)
        return Product(first.position, first, factors) if factors else first

    def _refuse_fraction_of_percent(self, slash: int) -> None:
        above, _, below = self.tokens[slash - 1 : slash + 2]
        if above.isdigit() and below.isdigit() and self.source.is_attached(slash):
            raise AmbiguousExpression(
                f"{above}/{below}% has two readings. Write ({above}/{below})% or {above}/({below}%).",
                position=self.source.starts[slash],
            )

    def _read_power(self, base: Node, place: Place) -> Node:
        position = self.position
        if self.tokens[self.at] == "**" and not self.source.dialect.stars_raise:
            raise self.source.error("Write ^ for a power.", position)
        self.at += 1
        self.descend()
        power = self.read_operation(POWER, place)
        self.levels_left += 1
        return Apply(position, "^", [base, power])

    def _read_suffix(self, operand: Node, place: Place) -> Node | None:
        """A record's `.field`, or a percent sign."""
        source, position = self.source, self.position
        self.needs_lowering = True
        if self.tokens[self.at] == ".":
            word = WORD.match(source.text, position + 1)
            if not word or not source.is_attached(self.at):
                return None
            self.move_to(word.end())
            return Field(word.start(), operand, source.typed[word.start() : word.end()])
        is_dice = isinstance(operand, Modifiable | RecordDice) and self.tokens[self.at - 1] != ")"
        if is_dice or (operand.is_random and operand in source.inline_rolls):
            raise source.error(
                "A percent sign goes on a number, not on dice. The die from 1 to 100 is d100 or d%, and a"
                " remainder needs a divisor, as in d20 % 3.",
                position,
            )
        self.at += 1
        node: Node = Product(operand.position, operand, [Factor("/", position, Number(position, 100))])
        if type(operand) is Number and not isinstance(operand.value, Label):
            node = Number(operand.position, simplest(Fraction(operand.value, 100)))
        source.percentages.add(node)
        return node

    # Operands.

    def _read_other_operand(self, token: str, start: int, place: Place) -> Node:
        """A bracket, a group, an operand with a sign, a label, or a number or dice of a rarer kind."""
        source, at = self.source, self.at
        if token == "(":
            return self._read_bracket_or_record(start, place)
        if start in source.tidied.labels:
            self.at, self.needs_lowering = at + 1, True
            return Number(start, source.labels[start])
        if token == "{":
            return read_group(self, place)
        if token in _SIGNS:
            return self._read_signed(start, place)
        if source.is_number(at):
            return self._read_number(token, start, place)
        count, d, _ = token.partition("d")
        if d and (count or is_die(self)):
            return read_dice(self, Number(start, int(count or 1)), start, place)
        if d:
            return self._read_word(token, start, place)
        raise missing_operand(source, at)

    def _read_number(self, token: str, start: int, place: Place) -> Node:
        """Any number, such as `250`, `2.5` or `1e-2`, and the dice that it may be the count of."""
        if token.isdigit():
            if len(token) == 3:
                self._refuse_grouped_thousands()
            number = Number(start, int(token))
        else:
            require_digits(abs(int(token.partition("e")[2] or 0)), self.source.budget, start)
            number, self.needs_lowering = Number(start, simplest(Fraction(token))), True
        self.at += 1
        return (
            read_dice(self, number, start, place) if self.source.text[start + len(token)] == "d" else number
        )

    def _refuse_grouped_thousands(self) -> None:
        """In `d{1,000:1, 0:99}`, the `000` at the cursor would be a face of its own."""
        source, tokens, at = self.source, self.tokens, self.at
        if not (at > 1 and tokens[at - 1] == "," and tokens[at - 2].isdigit() and len(tokens[at - 2]) <= 3):
            return
        is_attached = source.is_attached(at) and source.is_attached(at - 1)
        if is_attached and (tokens[at][0] == "0" or at in source.spaced_items):
            typed = source.typed_between(at - 2, at + 1)
            raise AmbiguousExpression(
                f"A comma separates values here, so {typed} would be two numbers. Write a number without"
                f" commas, as in {typed.replace(',', '')}, or put a space after the comma.",
                position=source.starts[at - 2],
            )

    def _read_signed(self, start: int, place: Place) -> Node:
        sign = 1
        while self.tokens[self.at] in _SIGNS:
            sign *= _SIGNS[self.tokens[self.at]]
            self.at += 1
        node = self.read_operation(POWER, place)
        if sign > 0:
            return node
        if isinstance(node, Number) and not isinstance(node.value, Label):
            return Number(start, -node.value)
        return Sum(start, [(-1, node)])

    def _read_bracket_or_record(self, start: int, place: Place) -> Node:
        source, opening = self.source, self.at
        if is_record(self.tokens, opening):
            record = Record(start, {})
            for name in read_field_names(self, record.fields):
                record.fields[name] = self.read_expression(False)
            self.needs_lowering = True
            return record
        in_condition = self.fills_condition(opening, opening, place)
        node = (
            read_avrae_bracket(self, in_condition, place)
            if source.dialect.sets
            else self.read_bracket(in_condition)
        )
        return read_after_bracket(self, node, opening, place) if self.tokens[self.at][0] in LETTERS else node

    def _read_word(self, word: str, start: int, place: Place) -> Node:
        """A name, a call, or `not`."""
        source, names, at = self.source, self.names, self.at
        meaning = names.scope.get(word)
        self.at = at + 1
        if self.tokens[at + 1] == "(":
            if source.may_loop and at + 1 in source.outline.loops and word != "not":
                return read_loop(self, word, start)
            if word in FUNCTIONS and not (type(meaning) is Definition and meaning.parameters):
                return read_call(self, word, start, place)
        meaning = meaning or names.meaning(word)
        if type(meaning) is Name:
            context = names.context
            if context.names and (
                meaning.name in context.rolls or context.names.get(meaning.name, "number") != "number"
            ):
                self.needs_lowering = True
            return Name(start, meaning.name)
        if isinstance(meaning, Number):
            self.needs_lowering |= type(meaning.value) is not int
            return Number(meaning.position or start, meaning.value)
        if isinstance(meaning, Definition):
            return use_definition(self, meaning, start)
        if word == "not" and at == place[0]:
            self.descend()
            negated = self.read_operation(NOT, (self.at, True, False))
            self.levels_left += 1
            self.use_as_conditions([negated])
            return Apply(start, "not", [negated])
        if word in FUNCTIONS and self.tokens[at - 1] not in ("{", "==", "!="):
            raise source.expected(f"'(' after {word}, as in {FUNCTIONS[word].example},", self.position)
        if self.may_use_any_name and is_name(word) and self.tokens[self.at] != "(":
            return Name(start, word)
        raise unknown_name(source, at, names)


_OPERATORS: dict[int, Callable[[Parser, Node, Place], Node | None]] = {
    OR: Parser._read_logic,
    AND: Parser._read_logic,
    COMPARISON: Parser._read_comparison,
    SUM: Parser._read_sum,
    PRODUCT: Parser._read_product,
    POWER: Parser._read_power,
    SUFFIX: Parser._read_suffix,
}


def _number_labels(source: SourceText, context: Context) -> None:
    source.labels = {position: context.written_label(text) for position, text in source.tidied.labels.items()}

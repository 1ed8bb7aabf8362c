"""Lowers dice, cards, pool functions, sets and loops. `lower` is the way in to the whole pass."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from oddsmith.errors import InvalidExpression, quoted
from oddsmith.notation.context import Context, ValueType
from oddsmith.notation.lowering.checker import Checker, StandIns, mark_given
from oddsmith.notation.lowering.records import Lets, is_plain_merge, numbered_faces, opened
from oddsmith.notation.lowering.types import Typed, common_type, described, not_a_number, of_one, of_several
from oddsmith.notation.source import SourceText
from oddsmith.notation.tree import (
    FACE_NUMBER,
    Apply,
    Deal,
    Draw,
    Each,
    Explode,
    FaceRange,
    FieldValues,
    Let,
    Logic,
    Lookup,
    Merge,
    Name,
    Node,
    Number,
    Pool,
    Query,
    Rational,
    Record,
    Reroll,
    Sum,
)
from oddsmith.notation.written import (
    Dealing,
    Drawing,
    Label,
    Loop,
    Membership,
    Modifiable,
    RecordDice,
    Set,
)


def lower(written: Node, source: SourceText, context: Context, as_roll: bool) -> tuple[Node, ValueType]:
    """The tree to evaluate for a written one, and the type of its result."""
    checker = PoolChecker(source, context)
    found = checker.typed(written, {})
    checker.slips.check_labels()
    if as_roll and found.is_pool and not isinstance(found.type, dict):
        return found.node, found.type
    return checker.total(found, found.type, written.position), found.type


class PoolChecker(Checker):
    # Dice and cards.

    def _pool(self, node: Pool, scope: StandIns) -> Typed:
        count = node.count and self._number(node.count, scope)
        sides = node.sides and self._number(node.sides, scope)
        faces = node.faces
        die_type: ValueType = "label" if faces and isinstance(faces[0].low, Label) else "number"
        members: list[Node] = []
        if node.members:
            members, die_type = self._alike(node.members, scope, "The members of a group")
        elif die_type == "label":
            faces = tuple(
                [FaceRange(index := mark_given(label), index, weight) for label, _, weight in faces]
            )
        self._refuse_modifiers(node, die_type)
        pool = Pool(node.position, count, sides, faces, tuple(members), node.modifiers, node.counting)
        pool.shown_as = node.shown_as
        if node.weights:
            pool.weights = self.slips.guard_chances(faces, self._numbers(node.weights, scope))
        if die_type != "number":
            types: Mapping[Any, str] = die_type if isinstance(die_type, dict) else {None: die_type}
            pool.label_fields = frozenset(field for field, each in types.items() if each == "label")
        if (
            die_type != "number"
            and count
            and members
            and isinstance(die := members[0], Pool)
            and _is_one_die(die)
        ):
            pool = replace(die, position=node.position, count=count)
        return Typed(pool, die_type if _is_one(count) else of_several(die_type), True)

    def _refuse_modifiers(self, node: Modifiable, die_type: ValueType) -> None:
        if die_type != "number" and (node.modifiers or node.counting):
            mend = 'count(dice, "hit")' if isinstance(die_type, str) else "merge(dice.rank)kh2"
            raise self.source.error(
                f"Modifiers need faces that are numbers, but each of these is {described(die_type)}. Write"
                f" {mend} or the like.",
                node.position,
            )

    def _record_dice(self, node: RecordDice, scope: StandIns) -> Typed:
        count = self._number(node.count, scope)
        types: list[tuple[int, ValueType]] = [
            (
                node.position,
                {
                    key: "label" if isinstance(low, Label) else "number"
                    for key, (low, _) in each.fields.items()
                },
            )
            for each in node.faces
        ]
        for each in node.faces:
            for low, _ in each.fields.values():
                mark_given(low)
        die_type = common_type(types, "Faces", lambda _: 0)
        assert isinstance(die_type, dict)
        listed = [
            each._replace(weight=self._number(each.weight, scope)) if isinstance(each.weight, Node) else each
            for each in node.faces
        ]
        faces, records, weights = numbered_faces(listed, die_type, self.source.budget)
        pool = Pool(node.position, count, faces=faces, records=records)
        pool.weights = self.slips.guard_chances(faces, weights)
        pool.label_fields = frozenset(field for field, each in die_type.items() if each == "label")
        return Typed(pool, die_type if _is_one(count) else of_several(die_type), True)

    def _deck(self, node: Drawing, scope: StandIns) -> tuple[list[Node], Draw, ValueType]:
        """The number of cards in each hand, the draw of the first hand, and the type of a card."""
        counts = self._numbers(node.counts, scope)
        found = self.typed(node.deck, scope)
        if isinstance(found.node, Name) and found.node.field is None:
            found = self.named.get(found.node.name, found)
        die = found.node
        if not (isinstance(die, Pool) and _is_one_die(die)):
            raise self.source.error(
                "The deck is the last argument of draw. It is one die without modifiers, whose weights are"
                ' numbers of copies: d49, d{1..13:4} or d{"land":24, "spell":36}.',
                node.deck.position,
            )
        faces, size = [], 0
        for low, high, weight in die.faces or die.known_faces:
            if weight.denominator != 1:
                raise self.source.error(
                    f"A deck's weights are whole numbers of copies, but one is {quoted(weight)}.",
                    node.deck.position,
                )
            faces.append(FaceRange(low, high, int(weight)))
            size += int((high - low + 1) * weight)
        deck = Draw(
            node.position, counts[0], tuple(faces), node.modifiers, node.counting, die.records, die.weights
        )
        deck.label_fields = die.label_fields
        wanted = sum(count.value for count in counts if isinstance(count, Number))
        if wanted > size and not self.branches and not die.weights:
            raise self.source.error(
                f"This draws {quoted(wanted)} cards, but the deck holds {quoted(size)}. Draw fewer, or give"
                " the deck more copies, as in d{1..13:4}.",
                node.counts[0].position,
            )
        return counts, deck, found.type

    def _draw(self, node: Drawing, scope: StandIns) -> Typed:
        if len(node.counts) > 1:
            raise self.source.error(
                "Several hands need a name each: let hand, more = draw(7, 3, deck); …", node.position
            )
        (count,), draw, card_type = self._deck(node, scope)
        self._refuse_modifiers(node, card_type)
        self._refuse_rolling_again(node, "Cards are not put back")
        return Typed(draw, card_type if _is_one(count) else of_several(card_type), True)

    def _refuse_rolling_again(self, node: Modifiable, reason: str) -> None:
        for modifier in node.modifiers:
            if isinstance(modifier, Explode | Reroll):
                raise self.source.error(
                    f"{reason}, so they cannot explode or be re-rolled. To draw again, deal a second hand:"
                    " let first, second = draw(1, 1, deck); …",
                    modifier.position,
                )

    def _deal(self, node: Dealing, scope: StandIns) -> Typed:
        counts, deck, card_type = self._deck(node.drawing, scope)
        scope, names = dict(scope), []
        for word, count in zip(node.names, counts, strict=True):
            hand_type = card_type if _is_one(count) else of_several(card_type)
            names.append(self.records.new_name(word, hand_type))
            self.slips.values[names[-1]] = Draw(node.position, count, deck.faces, records=deck.records)
            scope[word] = Typed(Name(node.position, names[-1]), hand_type, True)
        body = self.typed(node.body, scope)
        total = self.total(body, body.type, node.body.position)
        deal = Deal(node.position, tuple(names), tuple(counts), deck.faces, total, deck.records, deck.weights)
        deal.label_fields = deck.label_fields
        return Typed(deal, body.type)

    def _merge(self, node: Merge, scope: StandIns) -> Typed:
        lets: Lets = []
        user = "A modifier" if self.source.text[node.position] == "(" else "merge"
        found = [self._dice_of(part, scope, lets, user) for part in node.parts]
        value_type = of_several(self._common_type(node.parts, found, "The dice to merge"))
        self._refuse_modifiers(node, value_type)
        parts: list[Node] = []
        for written, each in zip(node.parts, found, strict=True):
            part, part_type = each.node, each.type
            if isinstance(part, Pool | Draw | Merge) and part.counting:
                raise self.source.error(
                    "These dice are already counted. Count after merging: merge(2d8, 3d6)cs>=5.",
                    written.position,
                )
            if isinstance(part_type, dict) and len(part_type) < len(value_type) and not part.is_random:
                raise self.source.error(
                    "These dice lack fields that the others have. Add the rolls with +, or write every field"
                    " on one face of each die.",
                    written.position,
                )
            parts += part.parts if isinstance(part, Merge) and is_plain_merge(part) else [part]
        self.source.budget.limits.require("expression_length", len(parts))
        merged: Pool | Draw | Merge = Merge(
            node.position, tuple(parts), node.modifiers, node.counting, node.shown_as
        )
        if not _is_all_dice(merged):
            self._refuse_rolling_again(node, "These are cards, or dice that are already named")
            if node.counting and node.counting.success is None:
                raise self.source.error("This count needs a test, as in cs>=5.", node.counting.position)
        only = parts[0]
        is_set = (
            isinstance(only, Pool) and only.may_be_set and is_plain_merge(merged)
        )  # merged so as to be added
        if isinstance(only, Pool | Draw | Merge) and len(parts) == 1 and not is_set:
            merged = replace(only, modifiers=only.modifiers + node.modifiers, counting=node.counting)
        return Typed(self.records.inside(lets, merged), value_type, True)

    # Pool functions, and sets.

    def _dice_of(self, node: Node, scope: StandIns, lets: Lets, user: str) -> Typed:
        found = self.typed(node, scope)
        if not found.is_pool and user in ("in", "for"):
            raise self.source.error(
                f"After 'in' comes a set such as {{7, 11}}, a range such as 9..12, or dice, but this is only"
                f" {described(found.type)}.",
                node.position,
            )
        if not found.is_pool:
            raise self.source.error(
                f"{user} looks at single dice, but this is only {described(found.type)}. Give it dice such as"
                " 3d6, a draw, a group in { }, a pool(…), or a name bound to one of those.",
                node.position,
            )
        return found.with_node(opened(found.node, lets))

    def _values_of(self, node: Node, scope: StandIns, lets: Lets, user: str) -> Typed:
        """Single dice that show numbers or labels."""
        dice = self._dice_of(node, scope, lets, user)
        if isinstance(dice.type, dict):
            raise self.source.error(
                f"{user} looks at one field of records at a time, as in"
                f" hand.{next(iter(dice.type), 'suit')}.",
                node.position,
            )
        return dice

    def _query(self, node: Query, scope: StandIns) -> Typed:
        lets: Lets = []
        dice = self._values_of(node.pool, scope, lets, node.function)
        if len(node.arguments) == 1 and node.function == "count":
            members = self._members_sought(node.arguments[0], dice, scope)
            if members:
                count = self._count_members(dice, members, node.position, lets)
                return Typed(self.records.inside(lets, count))
        if dice.type != "number" and node.function in ("nth", "straight"):
            raise self._labels_have_no_order(node.position)
        arguments = self._ends(node.arguments, dice.type, dice.node, scope)
        found = self._ask(node.function, dice.node, arguments, node.position)
        return Typed(self.records.inside(lets, found))

    def _ask(self, function: str, pool: Node, arguments: list[Node], position: int) -> Node:
        query = Query(position, function, pool, arguments)
        if function == "count" and isinstance(pool, Merge) and is_plain_merge(pool) and not query.is_random:
            return Sum(position, [(1, Query(position, function, part, arguments)) for part in pool.parts])
        return query

    def _ends(
        self, written: Sequence[Node], held: ValueType, pool: Node | None, scope: StandIns
    ) -> list[Node]:
        """One value that is looked for among values of the type `held`, or the two ends of a range."""
        if len(written) == 2 and held != "number":
            raise self._labels_have_no_order(written[0].position)
        ends = []
        for each in written:
            end = self._sought(each, scope)
            self._require_match(held, end.type, end.node.position)
            ends.append(end.node)
        if len(ends) == 2 and not any(map(self._may_vary, written)):
            self.slips.refuse_empty_range(ends[0], ends[1], pool, written[0].position)
        return ends

    def _labels_have_no_order(self, position: int) -> InvalidExpression:
        return self.source.error(
            "Labels have no order, so they have no highest, no straight and no range. To count several, write"
            ' count(hand, {"a", "b"}).',
            position,
        )

    def _membership(self, node: Membership, scope: StandIns) -> Typed:
        lets: Lets = []
        at = node.position
        if isinstance(node.among, Set):
            value = self._stand_in("value", self._sought(node.value, scope), lets)
            members = [self._ends(each, value.type, None, scope) for each in node.among.members]
            return Typed(self.records.inside(lets, _is_among(value.node, members, at)))
        dice = self._values_of(node.among, scope, lets, "in")
        sought = self._ends([node.value], dice.type, None, scope)
        if not self._may_vary(node.value):
            self.slips.refuse_total_as_face(sought[0], dice.node, at)
        count = self._ask("count", dice.node, sought, at)
        return Typed(self.records.inside(lets, Apply(at, ">", [count, Number(at, 0)])))

    def _members_sought(self, node: Node, dice: Typed, scope: StandIns) -> list[list[Node]]:
        """The members of a set that is written in place or has a name; none for anything else."""
        if isinstance(node, Set):
            return [self._ends(each, dice.type, dice.node, scope) for each in node.members]
        if isinstance(node, Pool) and node.may_be_set:
            return [self._ends([each], dice.type, None, scope) for each in node.members]
        if isinstance(node, Name) and node.name in scope:
            group = self.slips.resolve(scope[node.name].node)
            if isinstance(group, Pool) and group.may_be_set:
                self._require_match(dice.type, scope[node.name].type, node.position)
                return [[each] for each in group.members]
        return []

    def _count_members(self, dice: Typed, sought: list[list[Node]], at: int, lets: Lets) -> Node:
        members = [[self._stand_in("member", Typed(end), lets).node for end in each] for each in sought]
        spans = [[end.value for end in member if isinstance(end, Number)] for member in members]
        if list(map(len, spans)) != list(map(len, members)):  # members that vary may be equal
            die = self.records.new_name("die", "number")
            return Each(at, "sum", die, dice.node, _is_among(Name(at, die), members, at))
        apart: list[list[Rational]] = []  # so that no die is counted twice
        for span in sorted(each for each in spans if each[0] <= each[-1]) or spans[:1]:
            if not apart or span[0] > apart[-1][-1]:
                apart.append(span)
            elif span[-1] > apart[-1][-1]:
                apart[-1] = [apart[-1][0], span[-1]]
        pool = self._stand_in("dice", dice, lets).node if len(apart) > 1 else dice.node
        counts = [self._ask("count", pool, [Number(at, end) for end in span], at) for span in apart]
        return Sum(at, [(1, count) for count in counts]) if len(counts) > 1 else counts[0]

    # Loops.

    def _loop(self, node: Loop, scope: StandIns) -> Typed:
        terms: list[Node] = [
            Let(term.position, node.name, Number(node.position, value), term)
            for value, term in zip(node.values, node.terms, strict=True)
        ]
        self.loops += 1
        if node.function == "sum" and len(terms) > 1:
            found = self._sum(Sum(node.position, [(1, term) for term in terms]), scope)
        elif len(terms) > 1:
            found = self._applied(Apply(node.position, node.function, terms), scope)
        elif terms and node.function == "sum":
            found = self._sum(Sum(node.position, [(1, terms[0])]), scope)
        else:
            found = Typed(self._number(terms[0], scope) if terms else Number(node.position, 0))
        self.loops -= 1
        return found

    def _each(self, node: Each, scope: StandIns) -> Typed:
        lets: Lets = []
        at, dice = node.position, self._dice_of(node.pool, scope, lets, "for")
        die_type = of_one(dice.type)
        name = self.records.new_name(node.name, die_type)
        self.slips.values[name] = dice.node if isinstance(die_type, dict) else Query(at, "nth", dice.node, [])
        self.branches += 1
        term = self.typed(node.term, {**scope, node.name: Typed(Name(at, name), die_type)})
        self.branches -= 1
        body = self.total(term, term.type, node.term.position)
        if term.type == "number":
            found = self._for_each(node.function, name, dice, body, at)
        elif (
            node.function != "sum" or not isinstance(term.type, dict) or set(term.type.values()) - {"number"}
        ):
            raise not_a_number(term.type, node.term.position)
        elif body.is_random:
            raise self.source.error(
                "A loop over dice adds up records only if its term rolls no dice of its own. Add up one"
                " field, or put the records on the die's faces.",
                node.term.position,
            )
        else:
            dice = self._stand_in("dice", dice, lets)
            fields = {field: self.records.field(body, field) for field in term.type}
            found = Record(
                at, {key: self._for_each("sum", name, dice, each, at) for key, each in fields.items()}
            )
        return Typed(self.records.inside(lets, found), term.type)

    def _for_each(self, function: str, name: str, dice: Typed, term: Node, at: int) -> Node:
        """An Each goes through numbers, so a record is put together from the number that it goes through."""
        if not isinstance(dice.type, dict):
            return Each(at, function, name, dice.node, term)
        fields = sorted({str(feature.field) for each, feature in term.reads if each == name})
        face = Name(at, self.records.new_name("face", "number"))
        values: dict[str, Node]
        if len(fields) < 2:
            pool = self.records.field(dice.node, next(iter(fields or dice.type), ""))
            values = dict.fromkeys(fields, face)
        elif function == "sum" and isinstance(dice.node, Merge):
            return Sum(
                at,
                [
                    (1, self._for_each(function, name, dice.with_node(each), term, at))
                    for each in dice.node.parts
                ],
            )
        else:
            pool, records = self._number_records(dice.node)
            values = {field: _look_up(face, records.get(field, (0,))) for field in fields}
        return Each(
            at, function, face.name, pool, Let(at, name, Record(at, values), term) if fields else term
        )

    def _number_records(self, pool: Node) -> tuple[Node, FieldValues]:
        """A pool of records as a pool of their faces' numbers, and each field's value on those faces."""
        dice = self.slips.resolve(pool)
        if not isinstance(dice, Pool | Draw) or not dice.records:
            raise self.source.error(
                "A loop reads several fields only of one draw, or of dice of one kind. Loop over each in"
                " turn.",
                pool.position,
            )
        if not isinstance(pool, Name):
            return replace(dice, records=None, shown_records=dice.records), dice.records
        dice.records[FACE_NUMBER] = tuple(range(len(dice.faces)))
        return Name(pool.position, pool.name, FACE_NUMBER), dice.records

    METHODS: ClassVar[dict[type, Callable[[Any, Any, StandIns], Typed]]] = Checker.METHODS | {
        Pool: _pool,
        RecordDice: _record_dice,
        Drawing: _draw,
        Dealing: _deal,
        Merge: _merge,
        Query: _query,
        Membership: _membership,
        Loop: _loop,
        Each: _each,
    }


def _is_among(value: Node, members: Sequence[Sequence[Node]], at: int) -> Node:
    tests: list[Node] = [
        Apply(at, "==", [value, ends[0]])
        if len(ends) == 1
        else Logic(at, "and", [Apply(at, ">=", [value, ends[0]]), Apply(at, "<=", [value, ends[1]])])
        for ends in members
    ]
    return tests[0] if len(tests) == 1 else Logic(at, "or", tests)


def _look_up(face: Name, values: Sequence[Rational]) -> Node:
    *others, last = (Number(face.position, value) for value in values)
    return Lookup(face.position, face, dict(enumerate(others)), last) if others else last


def _is_one(count: Node | None) -> bool:
    return isinstance(count, Number) and count.value == 1


def _is_one_die(pool: Pool) -> bool:
    return (
        _is_one(pool.count)
        and bool(pool.faces or pool.known_faces)
        and not pool.modifiers
        and not pool.counting
    )


def _is_all_dice(node: Node) -> bool:
    return all(map(_is_all_dice, node.parts)) if isinstance(node, Merge) else isinstance(node, Pool)

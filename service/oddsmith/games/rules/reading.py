"""A game's rules, parsed and checked, and the order in which one step applies them."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from oddsmith import dice
from oddsmith.budget import Budget
from oddsmith.constants import read_vars
from oddsmith.errors import AmbiguousExpression, InvalidExpression, InvalidParameter, quoted, suggestion
from oddsmith.games.rules.entries import (
    EXAMPLES,
    Entry,
    OptionRange,
    read_entries,
    read_label,
    read_listed,
    read_named_entries,
    read_range,
)
from oddsmith.games.rules.model import Choice, Layout, Rule, Rules
from oddsmith.games.rules.starts import (
    check_labels_asked,
    check_start_label,
    labels_written,
    read_start_number,
    refuse_range_as_start,
)
from oddsmith.games.rules.trees import is_whole, names_in, rolls_dice
from oddsmith.notation import expression
from oddsmith.notation.context import ValueType
from oddsmith.notation.dialects import Dialect
from oddsmith.notation.tree import Apply, Factor, Lookup, Name, Node, Number, Product, Sum, is_condition
from oddsmith.notation.written import Label
from oddsmith.notices import Notice
from oddsmith.values import read_expression, read_integer

_FAULTS = (InvalidParameter, InvalidExpression, AmbiguousExpression)
_MOST_STARTS_RECONSIDERED = 4


class WrittenRules(NamedTuple):
    """The parameters of `game` that make up the rules, as they were given."""

    start: object
    choose: object
    opponent: object
    roll: object
    next: object
    totals: object
    ends: object
    report: object
    horizon: object
    defs: object
    vars: object


def read_rules(written: WrittenRules, dialect: Dialect, budget: Budget) -> Rules:
    """Parse and check a game's rules. A fault names its rule as the `parameter`.

    A start such as "d6" may be a label or a roll, and is whichever the rules use it as. The likelier reading
    is tried first, and its fault is the one reported if the rules make sense in no other.
    """
    reader = _RulesReader(written, dialect, budget)
    likely = reader.guess_start_types()
    # The other readings change the type of one start, or give every start the same type.
    changes = [{name: "text" if kind == "number" else "number"} for name, kind in likely.items()]
    changes[_MOST_STARTS_RECONSIDERED:] = [
        dict.fromkeys(likely, kind) for kind in ("text", "number") if len(likely) > 1
    ]
    faults = []
    for change in [{}, *changes]:
        try:
            rules = reader.read(likely | change)
        except _FAULTS as fault:
            # If all but a start made sense, then this is the reading that was meant.
            if reader.has_only_starts_left:
                raise
            faults.append(fault)
        else:
            reader.check_start_labels(rules)
            return rules
    raise faults[0]


class _RulesReader:
    """Parses a game's entries, once for each reading of its starts.

    A start that is written as text has one of three types: "text" for a bare label such as sunny, and
    "number" or "label" for an expression that gives one.
    """

    def __init__(self, written: WrittenRules, dialect: Dialect, budget: Budget) -> None:
        self.written, self.dialect, self.budget = written, dialect, budget
        self.starts = read_named_entries(written.start, "start")
        self.choices = read_named_entries(written.choose, "choose")
        self.rolls = read_named_entries(written.roll, "roll")
        self.nexts = read_named_entries(written.next, "next")
        self.totals = read_entries(written.totals, "totals")
        self.ends = read_entries(written.ends, "ends")
        self.reports = read_entries(written.report, "report")
        self.constants = read_vars(written.vars)
        self._check_names()
        self.horizon = None if written.horizon is None else read_integer(written.horizon, "horizon", least=0)
        budget.limits.require("steps", self.horizon or 0, "horizon")
        self.start_numbers = {name: read_start_number(entry) for name, entry in self.starts.items()}
        self.ranges = {name: each for name, entry in self.choices.items() if (each := read_range(entry))}
        self.listed = {
            name: read_listed(self.choices[name]) for name in self.choices if name not in self.ranges
        }
        self.has_only_starts_left = False

    def guess_start_types(self) -> dict[str, str]:
        """For each start that is text: a label if the rules name it as one, or if it is no expression."""
        texts = {name: self.starts[name] for name, number in self.start_numbers.items() if number is None}
        if not texts:
            return {}
        self._begin_reading(fractional=())
        named, types = self.labels_in_rules, dict.fromkeys(texts, "text")
        with suppress(*_FAULTS):  # the reading itself will meet the fault again
            self._define()
        # A start that copies another variable comes last, when that one's type is known.
        for name in sorted(texts, key=lambda name: str(texts[name].value).strip().lower() in self.starts):
            entry, text = texts[name], str(texts[name].value).strip()
            if text.lower() in map(str.lower, self.constants):
                types[name] = "number"
            elif text and text == read_label(text) and text not in named and text.lower() != name:
                try:
                    types[name] = "label" if self._parse(name, entry)[1] == "label" else "number"
                except _FAULTS:
                    types[name] = "text" if any(map(str.isalpha, text)) else "number"
            self.context.names[name] = "number" if types[name] == "number" else "label"
        return types

    def read(self, start_types: Mapping[str, str]) -> Rules:
        """The rules, with the starts taken to be of these types.

        A fraction is refused as a condition. Only a first reading shows which variables may be fractions,
        so rules that have any are read twice.
        """
        rules = self._read_once(start_types, ())
        fractional = _find_fractional(rules, self.budget)
        if fractional & {*self.starts, *self.choices}:
            rules = self._read_once(start_types, fractional & {*self.starts, *self.choices})
        places = frozenset(place for place, name in enumerate(self.starts) if name in fractional)
        return rules._replace(layout=Layout(list(self.starts), places))

    def _read_once(self, start_types: Mapping[str, str], fractional: Collection[str]) -> Rules:
        self._begin_reading(fractional)
        starts = {name: self._read_start_label(name) for name, kind in start_types.items() if kind == "text"}
        listed = {name: self._read_listed(name) for name in self.listed}
        self._define()
        for name in (name for name, kind in start_types.items() if kind == "label"):
            self.context.names[name] = "label"
            starts[name] = self._read_typed("label", name, self.starts[name])
        choices = [listed.get(name) or self._read_range(name, self.ranges[name]) for name in self.choices]
        # Other rules may ask for the labels that next gives a variable, though they are read before it.
        promised = {
            name: list(map(self.context.written_label, labels_written([entry.value], skip_compared=True)))
            for name, entry in self.nexts.items()
            if self.context.names[name] == "label"
        }
        rolls = self._read_rolls()
        following = {
            name: self._read_typed(self.context.names[name], f"next.{name}", entry)
            for name, entry in self.nexts.items()
        }
        self._check_promised_labels(promised)
        totals = [self._read_typed("number", f"totals.{entry.key}", entry) for entry in self.totals]
        ends = [self._read_condition("An end", entry) for entry in self.ends]
        opponent = None
        if self.written.opponent is not None:
            opponent = self._read_condition("opponent", Entry("opponent", "opponent", self.written.opponent))
        reports = list(map(self._read_report, self.reports))
        self.has_only_starts_left = True
        starts = {name: starts.get(name) or self._read_start_number(name) for name in self.starts}
        for rule in starts.values():
            self._refuse_names_of_step("A start sees constants and other starts", rule)
        return Rules(
            variables=list(starts.values()),
            start=_sort_by_use(starts, "Starts"),
            layout=Layout(list(starts), frozenset()),
            choices=choices,
            step=[*(choice.rule for choice in choices), *_order_step(rolls, [*following.values(), *totals])],
            following=[following[name].value if name in following else Name(0, name) for name in starts],
            totals=totals,
            ends=ends,
            opponent=opponent,
            reports=reports,
            horizon=self.horizon,
            notices=self.notices,
        )

    def _check_names(self) -> None:
        if not self.starts or not self.nexts:
            part = "next" if self.starts else "start"
            aside = f", as in {EXAMPLES[part]}"
            raise InvalidParameter(f"{part} needs at least one variable{aside}.", part).with_aside(aside)
        constants = {key.lower(): Entry(key, f"vars.{key[:100]}", None) for key in self.constants}
        kinds = {"variable": self.starts, "choice": self.choices, "roll": self.rolls, "constant": constants}
        kind_of: dict[str, str] = {}
        for kind, named in kinds.items():
            for name, entry in named.items():
                if kind_of.setdefault(name, kind) != kind:
                    raise InvalidParameter(
                        f"{quoted(name)} is both a {kind_of[name]} and a {kind}. Rename one.", entry.parameter
                    )
        for name in sorted(self.nexts.keys() - self.starts.keys()):
            raise InvalidParameter(
                f"next sets {quoted(name)}, but start has no such variable.{suggestion(name, self.starts)}",
                self.nexts[name].parameter,
            )

    def _begin_reading(self, fractional: Collection[str]) -> None:
        names = [*self.starts, *self.choices, *self.rolls]
        with dice.Blame("vars", self.budget):
            self.context = expression.Context(constants=self.constants, names=dict.fromkeys(names, "number"))
        self.context.fractional.update(fractional)
        self.notices: list[Notice] = []
        self.has_only_starts_left = False

    def _define(self) -> None:
        defs = self.written.defs
        if defs is None:
            return
        if not isinstance(defs, str):
            raise InvalidParameter(f'defs must be text such as "def hit = 2d6;", not {quoted(defs)}.', "defs")
        with dice.Blame("defs", self.budget):
            expression.define(defs, self.budget, self.dialect, self.context)

    # Starts

    @cached_property
    def labels_in_rules(self) -> list[str]:
        entries = [*self.rolls.values(), *self.nexts.values(), *self.totals, *self.ends, *self.reports]
        texts = [self.written.defs, self.written.opponent, *(entry.value for entry in entries)]
        options = [option for each in self.listed.values() for option in each if isinstance(option, str)]
        return labels_written(texts) + options

    def _read_start_label(self, name: str) -> Rule:
        entry = self.starts[name]
        self.context.names[name] = "label"
        code = self.context.label(read_label(str(entry.value)))
        return Rule(entry.key, entry.parameter, name, Number(0, code), self.context.labels)

    def _check_promised_labels(self, promised: Mapping[str, Sequence[Label]]) -> None:
        """Some labels in next turn out not to be results, but the keys of a table or the members of a set."""
        promises = {id(label) for labels in promised.values() for label in labels}
        places = self.context.places
        given = dict.fromkeys(
            text
            for text in places
            for each in places[text]
            if id(each) not in promises and not each.is_only_asked
        )
        for name, labels in promised.items():
            asked = [label.text for label in labels if label.text not in given]
            check_labels_asked(asked, list(given), self.nexts[name])

    def check_start_labels(self, rules: Rules) -> None:
        for rule in (rule for rule in rules.variables if rule.labels):
            entry, in_ends = self.starts[rule.name], labels_written(end.value for end in self.ends)
            is_rolled = not isinstance(rule.tree, Number)
            for label in labels_written([entry.value]) if is_rolled else [read_label(str(entry.value))]:
                check_start_label(label, entry, self.labels_in_rules, in_ends)

    def _read_start_number(self, name: str) -> Rule:
        entry, number = self.starts[name], self.start_numbers[name]
        if number is not None:
            return Rule(entry.key, entry.parameter, name, Number(0, number))
        refuse_range_as_start(entry)
        try:
            return self._read_typed("number", name, entry)
        except _FAULTS as fault:
            fault.introduce(f"The rules use {entry.key} as a number, so it must start at a number or a roll.")
            raise

    # Choices

    def _read_listed(self, name: str) -> Choice:
        entry, options, labels = self.choices[name], self.listed[name], None
        self.budget.tick(len(options))
        if isinstance(options[0], str):
            self.context.names[name], labels = "label", self.context.labels
        values = [self.context.label(each) if isinstance(each, str) else each for each in options]
        *others, last = (Number(0, value) for value in values)
        value = Lookup(0, Name(0, _place(name)), dict(enumerate(others)), last) if others else last
        return _make_choice(Rule(entry.key, entry.parameter, name, value, labels), Number(0, len(values)))

    def _read_range(self, name: str, written: OptionRange) -> Choice:
        """The options are low, low + stride and so on, as far as high."""
        entry = self.choices[name]

        def read_part(text: str | None) -> Node:
            if text is None:
                return Number(0, 1)
            rule = self._read_typed("number", name, entry._replace(value=text))
            return self._require_state_alone("A range", rule).tree

        low, high, stride = map(read_part, written)
        if not isinstance(stride, Number) or stride.value <= 0:
            raise InvalidParameter("After by, a range takes a number above 0.", entry.parameter)
        span: Node = Sum(0, [(1, high), (-1, low)])
        rise: Node = Name(0, _place(name))
        if stride.value != 1:
            span, rise = (
                Product(0, node, [Factor(sign, 0, stride)]) for node, sign in ((span, "/"), (rise, "*"))
            )
        count = Sum(0, [(1, Apply(0, "floor", [span])), (1, Number(0, 1))])
        return _make_choice(Rule(entry.key, entry.parameter, name, Sum(0, [(1, low), (1, rise)])), count)

    # Rolls

    def _read_rolls(self) -> dict[str, Rule]:
        """Each is read after those that it uses, since a roll may give a label or a record."""
        mentions = {}  # the other rolls whose names are among its words, which it may use
        for name, entry in self.rolls.items():
            text = read_expression(entry.value, entry.parameter)
            with dice.Blame(entry.parameter, self.budget):
                self.budget.limits.require("expression_length", len(text))
                words = expression.names_in(text, self.budget, self.context)
            mentions[name] = (self.rolls.keys() & words) - {name}
        done: dict[str, Rule] = {}
        while waiting := [name for name in self.rolls if name not in done]:
            ready = [name for name in waiting if mentions[name] <= done.keys()]
            for name in ready or [self._find_independent_roll(waiting)]:
                rule, self.context.names[name] = self._parse(name, self.rolls[name], as_roll=True)
                done[name], self.context.rolls[name] = rule, rule.tree
        return {rule.name: rule for rule in _sort_by_use(done, "Rolls")}

    def _find_independent_roll(self, waiting: Sequence[str]) -> str:
        """Among rolls that mention each other, one that uses none: a word may be its own `let`'s name."""
        noted, cycle = len(self.notices), {}
        for name in waiting:
            with suppress(*_FAULTS):  # it may fail for want of another roll's type
                cycle[name] = self._parse(name, self.rolls[name], as_roll=True)[0]
                del self.notices[noted:]
                if names_in(cycle[name].tree).isdisjoint(waiting):
                    return name
        _sort_by_use(cycle, "Rolls")
        return next(name for name in waiting if name not in cycle)  # whose fault is then reported

    # Expressions

    def _read_report(self, entry: Entry) -> Rule:
        rule, kind = self._parse(f"report.{entry.key}", entry)
        if not isinstance(kind, str):
            raise InvalidParameter(
                "A report is a number or a label. Report each field by itself.", entry.parameter
            )
        return self._require_state_alone("A report", rule)

    def _read_condition(self, what: str, entry: Entry) -> Rule:
        rule = self._require_state_alone(what, self._parse(f"ends.{entry.key}", entry, in_condition=True)[0])
        if not is_condition(rule.tree):
            raise InvalidParameter(
                f"{what} must be a condition, such as hp <= 0, not a number.", rule.parameter
            )
        return rule

    def _read_typed(self, wanted: object, name: str, entry: Entry) -> Rule:
        rule, kind = self._parse(name, entry)
        if kind != wanted:
            given = f"a {kind}" if isinstance(kind, str) else "a record. Take one of its fields, as in r.hit"
            if name.startswith("next.") and kind == "label":
                given += ". For a variable that holds labels, start it at one"
            raise InvalidParameter(f"{entry.parameter} must give a {wanted}, not {given}.", entry.parameter)
        return rule

    def _require_state_alone(self, what: str, rule: Rule) -> Rule:
        advice = " Keep the result in a variable with next, and use that."
        self._refuse_names_of_step(f"{what} sees the variables alone", rule, advice)
        if rolls_dice(rule.tree):
            raise InvalidParameter(
                f"{what} sees the variables alone, but this uses dice.{advice}", rule.parameter
            )
        return rule

    def _refuse_names_of_step(self, opening: str, rule: Rule, advice: str = "") -> None:
        for kind, names in (("choice", self.choices), ("roll", self.rolls)):
            for name in sorted(names_in(rule.tree) & names.keys()):
                raise InvalidParameter(
                    f"{opening}, but this uses the {kind} {quoted(name)}.{advice}", rule.parameter
                )

    def _parse(
        self, name: str, entry: Entry, in_condition: bool = False, as_roll: bool = False
    ) -> tuple[Rule, ValueType]:
        text = read_expression(entry.value, entry.parameter)
        with dice.Blame(entry.parameter, self.budget):
            parsed = expression.parse(
                text,
                self.budget,
                self.dialect,
                in_condition,
                self.context,
                numbers_only=False,
                as_roll=as_roll,
            )
            _ = parsed.tree.reads, parsed.tree.is_random  # a tree that is too deep is blamed on its rule
        self.notices += [
            {**each, "message": f"In {entry.parameter}: {each['message']}"} for each in parsed.notices
        ]
        labels = self.context.labels if parsed.type == "label" else None
        return Rule(entry.key, entry.parameter, name, parsed.tree, labels), parsed.type


def _place(choice: str) -> str:
    return f"place of {choice}"


def _make_choice(rule: Rule, count: Node) -> Choice:
    return Choice(rule, _place(rule.name), Rule(rule.key, rule.parameter, f"options of {rule.name}", count))


def _sort_by_use(rules: Mapping[str, Rule], what: str) -> list[Rule]:
    """Each rule after those that it uses."""
    uses = {name: sorted(names_in(rule.tree) & rules.keys()) for name, rule in rules.items()}
    if not any(uses.values()):
        return list(rules.values())
    try:
        return [rules[name] for name in TopologicalSorter(uses).static_order()]
    except CycleError as failure:
        cycle = failure.args[1][::-1]
        raise InvalidParameter(
            f"{what} cannot depend on themselves, but {cycle[0]} uses {', which uses '.join(cycle[1:])}.",
            rules[cycle[0]].parameter,
        ) from None


def _order_step(rolls: Mapping[str, Rule], users: list[Rule]) -> list[Rule]:
    """Each roll is put off until it is needed, so that few are held at once."""
    ordered: dict[str, Rule] = {}

    def add(rule: Rule) -> None:
        if rule.name not in ordered:
            for name in sorted(names_in(rule.tree) & rolls.keys()):
                add(rolls[name])
            ordered[rule.name] = rule

    for rule in [*users, *rolls.values()]:
        add(rule)
    return list(ordered.values())


def _find_fractional(rules: Rules, budget: Budget) -> set[str]:
    """The variables, and the names of a step, whose form does not show them to be always whole."""
    names = {*rules.names_given, *(rule.name for rule in rules.step)}
    sources = [(rule.name, rule.tree) for rule in (*rules.start, *rules.step)]
    sources += zip(rules.variable_names, rules.following, strict=True)
    whole, suspects = names.copy(), sources
    while found := {name for name, tree in suspects if name in whole and not is_whole(tree, whole)}:
        budget.tick(10 * len(sources))
        whole -= found
        suspects = [(name, tree) for name, tree in sources if names_in(tree) & found]
    return names - whole

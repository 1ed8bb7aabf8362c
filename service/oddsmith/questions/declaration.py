"""A question's parameters, and the path from what a user sent to the answer."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from keyword import iskeyword, kwlist
from typing import Any, Literal, NamedTuple, get_type_hints

from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter, quoted, suggestion
from oddsmith.notices import Notice
from oddsmith.questions.form import FormText, program_as_sent, restore_pluses
from oddsmith.questions.kinds import BOOLEAN, INTEGER, PERCENTILES, PROGRAM, Kind, choice

_LARGEST_SAFE_INTEGER = 2**53


class Parameter(NamedTuple):
    name: str
    kind: Kind
    help: str
    required: bool = False
    default: object = None


EXACT = Parameter("exact", BOOLEAN, "Also give each rational value as a fraction.", default=False)
FORMAT = Parameter("format", choice("json", "csv"), "The whole answer, or its columns as CSV.")
# What the questions about games share.
SEED = Parameter("seed", INTEGER, "The seed of the simulation; drawn and reported if left out.")
SOLVE = Parameter("solve", BOOLEAN, "With false, only simulate: the exact answer is skipped, and is null.")
GAME_PARAMETERS = (
    Parameter("steps", INTEGER, "Follow the game step by step, for this many steps."),
    Parameter("percentiles", PERCENTILES, "Percentiles of the game's length, such as 5,50,95."),
    Parameter("simulate", INTEGER, "Also play this many games."),
    SEED,
    EXACT,
)
GAME_HEADLINE = ("ends", "length.mean")


@dataclass(frozen=True)
class Question:
    """One computing route: all that HTTP, the command line, openapi.yaml and the client know of it."""

    route: str
    summary: str
    # "module:function", imported on first use. It takes the parameters as keywords (`from` as `from_`) and
    # `budget`, and returns a `field_types.Answer`. What it takes by position, the client does too.
    function: str
    parameters: tuple[Parameter, ...]
    _: KW_ONLY
    topic: Literal["Dice", "Wagers", "Games", "Operations"]
    example: Mapping[str, object]
    # A few sentences of Markdown: when to ask this, and what comes back. OpenAPI and the MCP tools show them.
    description: str = ""
    # The dotted paths that a sweep reports by default, where they exist. An object stands for its members.
    headline: tuple[str, ...] = ()
    alias: str | None = None  # a name for the command and the client's method, in place of the route's
    post_only: bool = False
    # The keys of an answer that form a table, where it has them. An object stands for its members. Such a
    # question also declares FORMAT.
    columns: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The route as an identifier: `ruin_table` for /v1/ruin/table."""
        return self.route.removeprefix("/v1/").replace("/", "_").replace("-", "_")

    @cached_property
    def implementation(self) -> Callable[..., dict[str, Any]]:
        module, _, name = self.function.partition(":")
        function: Callable[..., dict[str, Any]] = getattr(import_module(module), name)
        return function

    @property
    def takes_file(self) -> bool:
        """Whether the command reads the question from a file."""
        return self.post_only or "program" in self.kinds

    @property
    def answer_type(self) -> Any:
        """The TypedDict that the function returns."""
        return get_type_hints(self.implementation)["return"]

    def read(self, given: Mapping[str, object]) -> "Asked":
        """Check what the user sent. A null stands for a parameter that was left out."""
        values = self._defaults.copy()
        notices: list[Notice] = []
        kinds = self.kinds
        for name, value in given.items():
            kind = kinds.get(name)
            if kind is None:
                raise self._unknown(name)
            if isinstance(value, FormText):
                if kind.is_dice(value):
                    value = restore_pluses(value, notices)
                elif kind is PROGRAM:
                    value = program_as_sent(value, notices)
            if value is not None:
                values[name] = kind.read(value, name)
        for parameter in self._required:
            if parameter.name not in values:
                error = InvalidParameter(f"{parameter.name} is missing. {parameter.help}", parameter.name)
                is_json = parameter.kind.name == "structure"
                raise error.with_aside(f" {parameter.help}") if is_json else error
        if values.get("format") == "csv":
            _check_fits_csv(values)
        return Asked(self, values, notices, given)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {parameter.name: parameter.kind for parameter in self.parameters}

    @cached_property
    def echoed_defaults(self) -> dict[str, object]:
        return {name: echo(value) for name, value in self._defaults.items()}

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return {each.name: each.default for each in self.parameters if each.default is not None}

    @cached_property
    def _required(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.required]

    def _unknown(self, name: str) -> InvalidParameter:
        return InvalidParameter(
            f"{self.route} has no parameter {quoted(name)}.{suggestion(name, self.kinds)}"
            f" It takes {', '.join(self.kinds)}.",
            name[:100],
        )


def _check_fits_csv(values: Mapping[str, object]) -> None:
    if "simulate" in values and values.get("solve", True):
        raise InvalidParameter(
            "CSV has room for the exact columns or the estimated ones. Add solve=false, or ask for JSON.",
            "simulate",
        )
    if "percentiles" in values:
        raise InvalidParameter(
            "CSV has no place for percentiles. Leave them out, or ask for JSON.", "percentiles"
        )


# A function takes `from` as `from_`, and knows nothing of formats.
_NOT_PASSED_AS_THEY_ARE = frozenset([*kwlist, FORMAT.name])


@dataclass(slots=True)
class Asked:
    """A question with its parameters read."""

    question: Question
    values: dict[str, Any]
    notices: list[Notice]
    typed: Mapping[str, object]  # the parameters as they were sent

    @property
    def wants_csv(self) -> bool:
        return self.values.get("format") == "csv"

    def compute(self, budget: Budget) -> dict[str, Any]:
        """What the question's function gives."""
        try:
            return self._call(self.values, budget)
        except InvalidParameter as error:
            # The function was given 41/2 where the user wrote $20.50. Given the text, it quotes the text.
            numbers = [name for name, value in self.values.items() if type(value) in (int, Fraction)]
            texts = {name: text for name in numbers if isinstance(text := self.typed.get(name), str)}
            if error.parameter in texts:
                self._call(self.values | texts, budget)
            raise

    def _call(self, values: Mapping[str, object], budget: Budget) -> dict[str, Any]:
        if not _NOT_PASSED_AS_THEY_ARE.isdisjoint(values):
            values = {
                name + "_" * iskeyword(name): each for name, each in values.items() if name != FORMAT.name
            }
        return self.question.implementation(budget=budget, **values)

    def answer(self, budget: Budget) -> dict[str, Any]:
        """The answer, which may hold NumPy arrays and Fractions: `writing` turns it into bytes."""
        answer = self.compute(budget)
        echoed = answer["question"] = self.question.echoed_defaults.copy()
        for name in self.typed:
            if name in self.values:
                echoed[name] = echo(self.values[name])
        if self.notices:
            answer["warnings"] = self.notices + answer["warnings"]
        return answer


def echo(value: Any) -> object:
    """A value as `question` shows it: in a form that any JSON reader keeps exactly, and can send again."""
    kind = type(value)
    if kind is int:
        return value if abs(value) <= _LARGEST_SAFE_INTEGER else str(value)
    if kind is str or kind is bool:
        return value
    if kind is list or kind is tuple:
        return [echo(item) for item in value]
    if kind is dict:
        return {key: echo(item) for key, item in value.items()}
    if kind is Fraction and value.denominator == 1:
        return echo(value.numerator)
    if kind is Fraction or kind is Decimal:
        nearest = float(value) if abs(value) < _LARGEST_SAFE_INTEGER else 0.0
        return nearest if kind(repr(nearest)) == value else str(value)
    return str(value) if isinstance(value, str) else value

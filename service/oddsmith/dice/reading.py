"""Reads the parameters that all questions about dice share, and names the one that is at fault."""

from types import TracebackType

from oddsmith.budget import Budget
from oddsmith.constants import read_vars
from oddsmith.errors import OddsmithError
from oddsmith.notation.dialects import DEFAULT, dialect_named
from oddsmith.notation.expression import Context, Expression, parse
from oddsmith.values import read_expression, read_integer


class Blame:
    """Names the parameter at fault in the refusals that are raised inside it."""

    __slots__ = ("budget", "parameter")

    def __init__(self, parameter: str, budget: Budget) -> None:
        self.parameter = parameter
        self.budget = budget

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if error:
            blame(error, self.parameter, self.budget)


def blame(error: BaseException, parameter: str, budget: Budget) -> None:
    """What `Blame` does with an error, for a caller that has caught it."""
    if isinstance(error, OddsmithError):
        error.parameter = error.parameter or parameter
    elif isinstance(error, RecursionError):  # each bracket can hold several levels of operators
        raise budget.limits.refusal("nesting", parameter=parameter) from None


def read_dice(
    expr: object,
    vars: object,
    dialect: object,
    budget: Budget,
    in_condition: bool = False,
    numbers_only: bool = True,
) -> Expression:
    context = None if vars is None else Context(read_vars(vars))
    text = expr if type(expr) is str else read_expression(expr, "expr")
    reading = DEFAULT if dialect is None else dialect_named(dialect)
    return parse(text, budget, reading, in_condition, context, numbers_only)


def read_depth(depth: object) -> int | None:
    return None if depth is None else read_integer(depth, "depth", least=0)

"""The kinds of value that a parameter can take."""

from collections.abc import Callable
from typing import Any, NamedTuple

from oddsmith import values


class Kind(NamedTuple):
    """How a value is read. Ranges and conflicts are left to the library function, which has to check them."""

    name: str
    read: Callable[[object, str], Any]
    choices: tuple[str, ...] = ()


def choice(*choices: str) -> Kind:
    return Kind("choice", lambda value, name: values.read_choice(value, name, choices), choices)


def list_of(item: Kind) -> Kind:
    return Kind("list", lambda value, name: values.read_list(value, name, item.read), item.choices)


BOOLEAN = Kind("boolean", values.read_boolean)
EXPRESSION = Kind("expression", values.read_expression)
INTEGER = Kind("integer", values.read_integer)
NUMBER = Kind("number", values.read_number)
PERCENTILES = Kind("list", values.read_percentiles)
PROBABILITY = Kind("probability", values.read_probability)
# Nested JSON, which the library function reads for itself.
STRUCTURE = Kind("structure", lambda value, _: value)

"""Questions of chance, answered: dice, gambler's ruin, death rolls and Markov-chain games.

The names in `__all__`, `oddsmith.client` and `oddsmith.api.create_app` are the public library. Every other
module is private, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from oddsmith.budget import Budget
from oddsmith.errors import (
    AmbiguousExpression,
    InvalidExpression,
    InvalidParameter,
    OddsmithError,
    TooExpensive,
)
from oddsmith.limits import Limits

__version__ = "1.0.0"

__all__ = [
    "AmbiguousExpression",
    "Budget",
    "InvalidExpression",
    "InvalidParameter",
    "Limits",
    "OddsmithError",
    "TooExpensive",
]

# The maths is imported on first use, so that the client and the command line load only what they need.
_HOMES: dict[str, str] = {}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'oddsmith' has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return found

    def __dir__() -> list[str]:
        return __all__

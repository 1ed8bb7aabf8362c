"""The `oddsmith` command."""

import sys
from importlib import import_module


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if words[:1] != ["serve"]:
        sys.exit("usage: oddsmith serve [options]")
    return int(import_module("oddsmith.server").main(words[1:]))

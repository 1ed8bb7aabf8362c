"""`oddsmith serve`: the Flask application behind gunicorn, on a worker that light requests never wait for."""

import argparse

from oddsmith.api.settings import OPTIONS, read_settings
from oddsmith.errors import InvalidParameter
from oddsmith.server.master import serve


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="oddsmith serve",
        description="Serve the API and the web page. Each flag is also a variable: --max-steps is"
        " ODDSMITH_MAX_STEPS. Sizes may be written as 4MiB.",
        allow_abbrev=False,
    )
    limits = parser.add_argument_group("limits")
    for option in OPTIONS:
        group = limits if option.name.startswith("max_") else parser
        meaning = f"{option.meaning} (default: {option.default_text})"
        if isinstance(option.default, bool):
            group.add_argument(option.flag, nargs="?", const="on", metavar="on|off", help=meaning)
            negation = option.flag.replace("--", "--no-")
            group.add_argument(negation, dest=option.name, action="store_const", const="off")
        else:
            placeholder = "N" if isinstance(option.default, int | float) else "TEXT"
            group.add_argument(option.flag, metavar=placeholder, help=meaning)
    try:
        settings = read_settings(vars(parser.parse_args(argv)))
    except InvalidParameter as error:
        parser.exit(2, f"oddsmith serve: {error.detail}\n")
    return serve(settings)

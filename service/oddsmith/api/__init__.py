"""The Flask application: read the parameters, call the library, write the answer."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flask import Flask

    from oddsmith.api.settings import Settings

__all__ = ["create_app"]


def create_app(settings: "Settings | None" = None) -> "Flask":
    """The WSGI application, set up from the ODDSMITH_* variables."""
    # Imported late: the server reads its settings, and prepares for NumPy and Prometheus, before they load.
    from oddsmith.api.application import build_app
    from oddsmith.api.settings import read_settings

    return build_app(settings or read_settings())

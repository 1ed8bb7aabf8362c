"""A request's parameters. A body is read for what it is, whatever its Content-Type says."""

import re
from io import BytesIO

from werkzeug.formparser import MultiPartParser

from oddsmith.api.problems import body_too_large
from oddsmith.api.reply import Environ
from oddsmith.budget import Budget
from oddsmith.errors import InvalidParameter, quoted
from oddsmith.questions.body import MalformedBody, read_body, without_repeats
from oddsmith.questions.form import read_form

_SECONDS_PER_BYTE = 4e-8
_MEMORY_PER_BYTE = 8
_MOST_PARTS = 100
_MULTIPART = re.compile(rb"(?:\r\n)?--([!-~]{1,200})\r?\n")


def receive_body(environ: Environ, budget: Budget) -> bytes:
    most = budget.limits.body_bytes
    declared = declared_length(environ)
    if declared == 0:
        return b""
    if declared is not None and declared > most:
        raise body_too_large(budget.limits)
    if declared is not None:
        budget.charge(_SECONDS_PER_BYTE * declared, _MEMORY_PER_BYTE * declared)
    try:
        body: bytes = environ["wsgi.input"].read(most + 1 if declared is None else declared)
    except OSError as failure:
        raise MalformedBody("The body's chunks are broken or cut short. Send it again.") from failure
    if len(body) > most:
        raise body_too_large(budget.limits)
    if len(body) < (declared or 0):
        raise MalformedBody(f"The body ends after {len(body):,} of the {declared:,} bytes in Content-Length.")
    return body


def declared_length(environ: Environ) -> int | None:
    """The length of the body; None if it comes in chunks."""
    length = environ.get("CONTENT_LENGTH")
    if length and length.isdecimal():
        return int(length)
    return None if "HTTP_TRANSFER_ENCODING" in environ else 0


def read_parameters(environ: Environ, body: bytes) -> dict[str, object]:
    """The parameters of the query and of the body together, so that neither is ever ignored."""
    query = environ.get("QUERY_STRING", "")
    if not query.isascii():  # typed into the URL without escapes; WSGI hands it over as Latin-1
        query = query.encode("latin-1").decode(errors="replace")
    in_query = read_form(query)
    if not body:
        return in_query
    in_body = _parse_multipart(body, opening[1]) if (opening := _MULTIPART.match(body)) else read_body(body)
    for name in in_query:
        if name in in_body:
            raise InvalidParameter(
                f"{quoted(name)} is in both the URL and the body. Give it once.", name[:100]
            )
    return in_query | in_body


def _parse_multipart(body: bytes, boundary: bytes) -> dict[str, object]:
    """What `curl -F` and a browser's FormData send."""
    try:
        parser = MultiPartParser(max_form_parts=_MOST_PARTS)
        form, files = parser.parse(BytesIO(body), boundary, len(body))
    except ValueError:
        raise MalformedBody("The body is not a complete multipart form. Send JSON instead.") from None
    if files:
        raise MalformedBody(
            "The body is a file upload. Send the file's text itself: curl --data-binary @FILE."
        )
    return without_repeats(list(form.items(multi=True)))

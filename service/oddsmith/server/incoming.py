"""From a connection's bytes to WSGI environments, one request at a time, with every size bounded.

llhttp (through httptools) checks the syntax. It is fed a head or a body at a time, because it cannot be
paused between pipelined requests, and rejects what people type into URLs.
"""

import re
from collections.abc import Callable
from io import BytesIO
from typing import Any
from urllib.parse import quote_from_bytes, unquote

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from oddsmith.api.exchange import Environ
from oddsmith.api.problems import Problem, body_too_large, naming
from oddsmith.server.spool import Spool, SpoolFile
from oddsmith.settings import Settings

_LARGEST_BODY_IN_MEMORY = 64 * 1024
_MOST_HEADERS = 200
_AROUND_THE_URL = len("OPTIONS  HTTP/1.1\r\n")
_CHUNKED_BYTES_AT_ONCE = 16 * 1024
_BLANK_LINE = re.compile(rb"\n\r?\n")
_ASCII = bytes(range(128))
_SCHEME_AND_HOST = re.compile(r"^https?://[^/?]*/?", re.IGNORECASE)
# RFC 3986's host and port. A comma is left out, since it is what joins a repeated header.
_HOST = re.compile(r"(?:\[[\w:.%~-]+\]|(?:[\w.~!$&'()*+;=-]++|%[0-9a-fA-F]{2})*)(?::[0-9]*)?", re.ASCII)
_WITHOUT_PREFIX = {"HTTP_CONTENT_LENGTH": "CONTENT_LENGTH", "HTTP_CONTENT_TYPE": "CONTENT_TYPE"}


class IncomingRequest:
    """A request from its first byte to its answer."""

    __slots__ = ("answer_files", "body", "connection", "environ", "head_bytes", "missing", "spooled", "url")

    def __init__(self, environ: Environ) -> None:
        self.environ = environ
        self.url = b""
        self.connection: str | None = "close"  # the Connection header of the answer
        self.head_bytes = 0
        self.body = bytearray()
        self.spooled: SpoolFile | None = None
        self.answer_files: list[SpoolFile] = []  # a helper's answer, and what the hooks made of it
        self.missing = 0  # bytes of a body whose length is known

    def close(self, keeping: SpoolFile | None = None) -> None:
        for file in (self.spooled, *self.answer_files):
            if file and file is not keeping:
                file.close()


class RequestReader:
    """Append to `buffer`, then call `read` until it gives None and `has_more` is false."""

    def __init__(
        self, base: Environ, settings: Settings, spool: Spool, send: Callable[[bytes], None]
    ) -> None:
        self.buffer = bytearray()
        self.has_more = False
        self.request: IncomingRequest | None = None  # the one that is being read or answered
        self._base, self._settings, self._spool, self._send = base, settings, spool, send
        self._head = _HeadParser()
        self._chunks: _ChunkParser | None = None
        self._searched = 0

    def read(self) -> IncomingRequest | None:
        """The next request, if all of it is here. Raises Problem, after which nothing more can be read."""
        self.has_more = False
        if not self.request:
            if self.buffer.startswith((b"\r", b"\n")):  # some clients end a body with an extra line break
                self.buffer = self.buffer.lstrip(b"\r\n")
            if not self.buffer:
                return None
            self.request = IncomingRequest(self._base.copy())
        request = self.request
        if not request.head_bytes and not self._read_head(request):
            return None
        if request.missing:
            piece = self._take(request.missing)
            request.missing -= len(piece)
            self._keep(request, piece)
        elif self._chunks:
            self._read_chunks(request, self._chunks)
        if request.missing or self._chunks:
            return None
        if request.spooled:
            request.spooled.file.seek(0)
        request.environ["wsgi.input"] = request.spooled.file if request.spooled else BytesIO(request.body)
        return request

    def release(self) -> None:
        """Forget the current request."""
        if self.request:
            self.request.close()
            self.request = None

    def held_bytes(self) -> int:
        request = self.request
        return len(self.buffer) + (request.head_bytes + len(request.body) if request else 0)

    def _take(self, size: int) -> bytes:
        piece = bytes(self.buffer[:size])
        del self.buffer[:size]
        return piece

    def _read_head(self, request: IncomingRequest) -> bool:
        if not self.buffer[:1].isalpha():
            raise Problem("malformed_request", "This is not HTTP. The server speaks http://, not https://.")
        blank = _BLANK_LINE.search(self.buffer, self._searched)
        size = blank.end() if blank else len(self.buffer)
        line_size = self.buffer.find(b"\n") + 1 or size
        self._check_head_size(line_size, size - line_size)
        self._searched = 0 if blank else max(0, size - 2)
        if not blank:
            return False
        request.head_bytes = size
        self._head.parse(self._take(size), line_size, request)
        _check_host(request.environ)
        self._expect_body(request)
        return True

    def _check_head_size(self, line_size: int, headers_size: int) -> None:
        most = self._settings.capacity
        if line_size > most.url_bytes and (
            line_size > most.url_bytes + _AROUND_THE_URL
            or max(map(len, self.buffer[:line_size].split(b" "))) > most.url_bytes
        ):
            detail = (
                f"The URL has more than {most.url_bytes:,} bytes. Use POST, or raise {naming('url_bytes')}."
            )
            raise Problem("url_too_long", detail)
        if headers_size > most.header_bytes:
            detail = f"The headers have more than {most.header_bytes:,} bytes."
            raise Problem("headers_too_large", f"{detail} Send fewer, or raise {naming('header_bytes')}.")

    def _expect_body(self, request: IncomingRequest) -> None:
        environ = request.environ
        if "HTTP_TRANSFER_ENCODING" in environ:
            if environ.pop("HTTP_TRANSFER_ENCODING").lower() != "chunked":
                raise Problem("malformed_request", "The only Transfer-Encoding understood here is chunked.")
            self._chunks = _ChunkParser()
            if environ["SERVER_PROTOCOL"] == "HTTP/1.0":  # a 1.0 proxy may have framed it otherwise
                request.connection = "close"
        elif "CONTENT_LENGTH" in environ:
            request.missing = int(environ["CONTENT_LENGTH"].lstrip("0") or 0)
            environ["CONTENT_LENGTH"] = str(request.missing)
            if request.missing > self._settings.limits.body_bytes:
                raise body_too_large(self._settings.limits)
        else:
            return
        self._head = _HeadParser()  # the old one is waiting for the body
        is_waiting = environ.get("HTTP_EXPECT", "").lower() == "100-continue" and not self.buffer
        if is_waiting and environ["SERVER_PROTOCOL"] == "HTTP/1.1":  # 1.0 would take it for the answer
            self._send(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _read_chunks(self, request: IncomingRequest, chunks: "_ChunkParser") -> None:
        # A chunked body ends at a blank line, so cutting after each leaves the next request untouched.
        # The first bytes may complete a blank line that began in the previous piece.
        blank = _BLANK_LINE.search(self.buffer, 0, _CHUNKED_BYTES_AT_ONCE)
        size = self.buffer.find(b"\n", 0, 2) + 1 or (blank.end() if blank else _CHUNKED_BYTES_AT_ONCE)
        size = self._keep(request, chunks.decode(self._take(size)))
        if size > self._settings.limits.body_bytes:
            raise body_too_large(self._settings.limits)
        if chunks.complete:
            request.environ["CONTENT_LENGTH"] = str(size)
            self._chunks = None
        else:
            self.has_more = bool(self.buffer)

    def _keep(self, request: IncomingRequest, piece: bytes) -> int:
        """Add to the body, and give its size so far."""
        if (
            not request.spooled
            and len(request.body) + len(piece) + request.missing <= _LARGEST_BODY_IN_MEMORY
        ):
            request.body += piece
            return len(request.body)
        request.spooled = request.spooled or SpoolFile(self._spool)
        request.spooled.write([bytes(request.body), piece])
        request.body.clear()
        return request.spooled.size


def _check_host(environ: Environ) -> None:
    host = environ.get("HTTP_HOST")
    if environ["SERVER_PROTOCOL"] == "HTTP/1.1" if host is None else not _HOST.fullmatch(host):
        raise Problem("malformed_request", "The request must have one Host header, such as example.org:8000.")


class _HeadParser:
    """httptools calls the `on_` methods."""

    _request: IncomingRequest

    def __init__(self) -> None:
        self._parser = HttpRequestParser(self)

    def parse(self, head: bytes, line_size: int, request: IncomingRequest) -> None:
        if head.count(b"\n") > _MOST_HEADERS + 2:
            raise Problem("headers_too_large", f"There are more than {_MOST_HEADERS} headers. Send fewer.")
        if not head.endswith((b" HTTP/1.1\r\n", b" HTTP/1.0\r\n"), 0, line_size):
            raise Problem("malformed_request", "The request's first line must end in HTTP/1.1, CR and LF.")
        if not head.isascii():
            head = quote_from_bytes(head[:line_size], _ASCII).encode() + head[line_size:]
        self._request = request
        try:
            self._parser.feed_data(head)
        except HttpParserUpgrade:
            pass  # an offer of another protocol may be ignored
        except HttpParserError as failure:
            hint = " Write a space in a URL as %20." if head.count(b" ", 0, line_size) > 2 else ""
            raise Problem("malformed_request", f"The request is not valid HTTP: {failure}.{hint}") from None
        finally:
            del self._request

    def on_url(self, piece: bytes) -> None:
        self._request.url += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        if b"_" in name:  # WSGI could not tell it from the same name with hyphens
            return
        key = "HTTP_" + name.decode("latin-1").upper().replace("-", "_")
        key = _WITHOUT_PREFIX.get(key, key)
        environ, text = self._request.environ, value.decode("latin-1").rstrip(" \t")
        environ[key] = f"{environ[key]},{text}" if key in environ else text

    def on_headers_complete(self) -> None:
        request, parser = self._request, self._parser
        url = request.url.decode("latin-1")
        path, _, query = (url if url.startswith("/") else _SCHEME_AND_HOST.sub("/", url)).partition("?")
        version = parser.get_http_version()
        if parser.should_keep_alive():
            request.connection = None if version == "1.1" else "keep-alive"
        environ = request.environ
        environ["REQUEST_METHOD"] = parser.get_method().decode()
        path, prefix = unquote(path, "latin-1"), environ["SCRIPT_NAME"]
        # Probes, and proxies that strip the prefix, send paths without it.
        environ["PATH_INFO"] = path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path
        environ["QUERY_STRING"] = query
        environ["SERVER_PROTOCOL"] = "HTTP/" + version


class _ChunkParser:
    def __init__(self) -> None:
        self.complete = False
        self._pieces: list[bytes] = []
        self.on_body: Any = self._pieces.append
        self._parser = HttpRequestParser(self)
        self._parser.feed_data(b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")

    def decode(self, data: bytes) -> bytes:
        try:
            self._parser.feed_data(data)
        except HttpParserError as failure:
            raise Problem("malformed_body", f"The body's chunks are broken: {failure}.") from None
        decoded = b"".join(self._pieces)
        self._pieces.clear()
        return decoded

    def on_message_complete(self) -> None:
        self.complete = True

"""Entity tags, and the cache of recent answers."""

from collections import OrderedDict
from hashlib import blake2b
from threading import Lock
from typing import TypeAlias

import oddsmith
from oddsmith.api.encoding import accepts_gzip
from oddsmith.api.exchange import Environ, Reply
from oddsmith.limits import Limits

# Method, route, query, body, whether gzip is welcome, and whether the answer is private.
Key: TypeAlias = tuple[str, str, str, bytes, bool, bool]

RESULT_CACHE = "oddsmith.result_cache"  # its key among the Flask application's extensions
LARGEST_CACHED_BODY = 64 * 1024
_ENTRY_OVERHEAD = 1400  # the Python objects around an entry's bytes
_LARGEST_SHARE = 8


class Tagger:
    """Tags an answer by its question, release and limits, so that a 304 needs no computing.

    The tags are weak: gzip changes the bytes, and another processor may change a last digit.
    """

    def __init__(self, limits: Limits) -> None:
        self._seed = blake2b(f"{oddsmith.__version__} {limits}".encode(), digest_size=12)

    def tag(self, route: str, query: str, body: bytes) -> str:
        digest = self._seed.copy()
        digest.update(f"{route}?{query}\n".encode() + body)
        return digest.hexdigest()


def cache_key(route: str, environ: Environ, body: bytes) -> Key | None:
    """None where the cache has no part: the view answers a conditional request without computing."""
    if len(body) > LARGEST_CACHED_BODY or "HTTP_IF_NONE_MATCH" in environ:
        return None
    method, query = environ["REQUEST_METHOD"], environ.get("QUERY_STRING", "")
    return method, route, query, body, accepts_gzip(environ), has_credentials(environ)


def has_credentials(environ: Environ) -> bool:
    return "HTTP_AUTHORIZATION" in environ or "HTTP_COOKIE" in environ or "HTTP_X_API_KEY" in environ


class ResultCache:
    """The most recently used replies, up to a number of bytes. Each worker has its own."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._bytes = 0
        self._replies: OrderedDict[Key, Reply] = OrderedDict()
        self._lock = Lock()  # for WSGI servers that use threads

    def get(self, key: Key) -> Reply | None:
        if key not in self._replies:  # a miss changes nothing, so it needs no lock
            return None
        with self._lock:
            reply = self._replies.get(key)
            if reply is not None:
                self._replies.move_to_end(key)
        return reply

    def put(self, key: Key, reply: Reply) -> None:
        weight = _weight(key, reply)
        if weight * _LARGEST_SHARE > self._most_bytes:
            return
        body = b"".join(reply.body)
        with self._lock:
            if key not in self._replies:
                self._replies[key] = Reply(reply.status, reply.headers, [body], reply.size)
                self._bytes += weight
            while self._bytes > self._most_bytes:
                self._bytes -= _weight(*self._replies.popitem(last=False))


def _weight(key: Key, reply: Reply) -> int:
    return _ENTRY_OVERHEAD + len(key[2]) + len(key[3]) + reply.size

"""A worker's event loop: accepts connections, keeps them within bounds, and drains on SIGTERM."""

import asyncio
import gc
import os
import pkgutil
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from email.utils import formatdate
from importlib import import_module
from math import inf
from time import monotonic, process_time
from typing import Any

import numpy as np
import uvloop

from oddsmith.api.gateway import Gateway
from oddsmith.api.problems import overloaded
from oddsmith.api.reply import Environ
from oddsmith.server.connection import Connection
from oddsmith.server.lanes import Lanes
from oddsmith.server.spool import Spool

_TICK_SECONDS = 0.1
_SATURATED = 0.7  # the share of a tick spent computing, from which a worker passes a connection on
_LAST_CALL_SECONDS = 0.5  # for a request that was sent just as its idle connection was to be closed
_MOST_UNSENT_IN_KERNEL = 256 * 1024


class Service:
    """What a worker's connections share."""

    def __init__(self, gateway: Gateway, has_siblings: bool) -> None:
        self.gateway = gateway
        self.settings = gateway.settings
        self.spool = Spool(self.settings.capacity.spooled_bytes)
        self.lanes = Lanes(gateway, self.spool)
        self.connections: set[Connection] = set()
        self.draining = False
        self.date = formatdate(usegmt=True)
        self.environ: Environ = {
            "REQUEST_METHOD": "",
            "SCRIPT_NAME": "",
            "SERVER_NAME": "localhost",
            "SERVER_PORT": "80",
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "http",
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": False,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
        self._held_bytes = 0
        self._has_siblings = has_siblings
        self._is_saturated = False
        self._last_tick = monotonic(), process_time()

    def opened(self, connection: Connection) -> None:
        """Admit a connection. If there are too many, one that is idle or stalled makes room for it."""
        leaving = None
        if len(self.connections) >= self.settings.capacity.connections:
            stalest = min(self.connections, key=lambda each: each.quiet_since)
            leaving = connection if stalest.quiet_since == inf else stalest
        self.connections.add(connection)
        if leaving:
            silently = leaving is not connection and leaving.is_idle
            leaving.dismiss(None if silently else overloaded("There are too many connections", "connections"))

    def closed(self, connection: Connection) -> None:
        self.connections.discard(connection)
        self._held_bytes -= connection.held_bytes
        connection.held_bytes = 0

    def hold(self, connection: Connection, size: int) -> None:
        """Note the bytes that a connection holds. If all hold too many, those that hold most are closed."""
        self._held_bytes += size - connection.held_bytes
        connection.held_bytes = size
        while self._held_bytes > self.settings.capacity.buffered_bytes:
            largest = max(self.connections, key=lambda each: each.held_bytes)
            largest.dismiss(overloaded("Too many requests are unfinished", "buffered_bytes"))

    def passes_connection_on(self) -> bool:
        """Whether to close a connection after this answer, so that its client may reach an idle worker.

        The worker that wakes first can accept a whole burst of connections, which would then stay for good.
        """
        if not self._is_saturated or len(self.connections) < 2:
            return False
        self._is_saturated = False  # one in each tick
        return True

    def tick(self) -> None:
        self.date = formatdate(usegmt=True)
        self.gateway.access_log.flush()
        (then, spent_then), (now, spent) = self._last_tick, (monotonic(), process_time())
        self._last_tick = now, spent
        self._is_saturated = self._has_siblings and spent - spent_then > _SATURATED * (now - then)
        for connection in [each for each in self.connections if each.deadline < now]:
            connection.time_out()


def run_worker(worker: Any) -> None:
    """The body of a gunicorn worker."""
    _warm_up()
    uvloop.run(_serve(worker))


def _warm_up() -> None:
    """Load now what the library loads on first use, or each helper would load it again."""
    for name in ("oddsmith.core", "oddsmith.dice", "oddsmith.games"):
        for module in pkgutil.walk_packages(import_module(name).__path__, f"{name}."):
            import_module(module.name)
    for name in ("difflib", "flint"):
        import_module(name)
    np.ones((128, 128)) @ np.ones((128, 128))  # BLAS reserves its buffer, outside any helper's limit
    gc.collect()
    gc.freeze()


async def _serve(worker: Any) -> None:
    loop = asyncio.get_running_loop()
    service = Service(worker.wsgi.wsgi_app, has_siblings=worker.cfg.workers > 1)
    settings = service.settings

    async def run_for(seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        end = monotonic() + seconds
        while monotonic() < end and not until():
            worker.notify()
            service.tick()
            await asyncio.sleep(_TICK_SECONDS)

    def is_orphan() -> bool:
        return bool(os.getppid() != worker.ppid)

    def begin_drain() -> None:
        service.draining = True

    loop.add_signal_handler(signal.SIGTERM, begin_drain)
    for number in (signal.SIGINT, signal.SIGQUIT):
        loop.add_signal_handler(number, os._exit, 0)
    signal.signal(signal.SIGABRT, signal.SIG_DFL)  # gunicorn's handler could not end a worker stuck in C
    servers = [
        await loop.create_server(
            lambda: Connection(service), sock=_tuned(each.sock), backlog=worker.cfg.backlog
        )
        for each in worker.sockets
    ]

    await run_for(inf, until=lambda: service.draining or not worker.alive or is_orphan())
    begin_drain()
    await run_for(settings.drain_seconds, until=is_orphan)
    for server in servers:
        server.close()
    await run_for(_LAST_CALL_SECONDS, until=lambda: not service.connections)
    await run_for(settings.stop_seconds, until=lambda: all(each.is_idle for each in service.connections))
    for connection in list(service.connections):
        connection.dismiss()
    # A dismissed connection cancels its task on the loop's next turn; the task then kills its helper.
    await asyncio.sleep(0)
    await run_for(_LAST_CALL_SECONDS, until=lambda: len(asyncio.all_tasks()) == 1)


def _tuned(listener: socket.socket) -> socket.socket:
    """Keep a slow reader's share of kernel memory small, and its progress visible."""
    with suppress(OSError, AttributeError):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MOST_UNSENT_IN_KERNEL)
    return listener

import pytest

import rigged
from servers import Server
from wire import Wire


@pytest.fixture(scope="session")
def rigged_server():
    with Server(command=rigged.COMMAND, max_cpu_seconds=0.5, max_memory_bytes="64MiB") as running:
        yield running


@pytest.fixture
def start_rigged(start_server):
    return lambda *flags, **settings: start_server(*flags, command=rigged.COMMAND, **settings)


@pytest.fixture
def dial():
    """Opens a connection that lasts for one test, and sends the given bytes on it."""
    wires = []

    def open_wire(server, data=b""):
        wires.append(Wire(server, data))
        return wires[-1]

    yield open_wire
    for wire in wires:
        wire.close()


@pytest.fixture
def gate(tmp_path):
    """A file for /v1/rigged to wait for."""
    path = tmp_path / "gate"
    yield path
    path.touch()

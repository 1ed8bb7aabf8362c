"""Heavy work leaves the worker's loop, and cannot take the service down."""

import os
import signal
import sys
import time
from statistics import median

import pytest

from servers import resident_bytes, wait_until
from wire import get, post

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
MIB = 2**20


def ask(server, **parameters):
    return server.get("/v1/rigged", params=parameters)


def held(gate, claim=0.4):
    return get(f"/v1/rigged?claim={claim}&gate={gate}")


def test_only_light_work_runs_in_the_worker(rigged_server):
    [worker] = rigged_server.workers()
    assert worker in [ask(rigged_server, claim=0.001, amount=attempt).json()["pid"] for attempt in range(3)]
    for heavier in ({"claim": 0.1}, {"claim_bytes": 10 * MIB}, {"act": "spin", "amount": 0.1}):
        assert ask(rigged_server, **heavier).json()["pid"] != worker
    assert rigged_server.helpers() == []


def test_light_requests_stay_quick_among_stalled_and_heavy_ones(start_rigged, dial):
    server = start_rigged()
    for _ in range(50):
        dial(server, b"POST /v1/dice HTTP/1.1\r\nContent-Le")
    for number in range(8):
        dial(server, get(f"/v1/rigged?claim=4&act=spin&amount=4.{number}"))
    wait_until(server.helpers)
    for target, status in [
        ("/healthz?{}", 200),
        ("/v1/dice?expr=3d6+{}", 200),
        ("/v1/dice?expr=9999999d9329742{}", 422),
        ("/v1/rigged?claim=100&claim_bytes=10000000{}", 422),
    ]:
        responses = [server.get(target.format(number)) for number in range(9)]
        assert {response.status_code for response in responses} == {status}
        assert median(response.elapsed.total_seconds() for response in responses) < 0.1


def test_a_middling_request_passes_the_heavy_queue(rigged_server, dial, gate):
    heavy = [dial(rigged_server, held(gate)) for _ in range(3)]
    wait_until(rigged_server.helpers)
    assert ask(rigged_server, claim=0.05, amount=1).ok
    outgrowing = dial(rigged_server, get("/v1/rigged?claim=0.05&act=hoard&amount=50"))
    wait_until(lambda: 'end="outgrown",lane="quick"' in rigged_server.get("/metrics").text)
    gate.touch()
    assert [wire.receive().status for wire in (*heavy, outgrowing)] == [200] * 4


def test_the_queue_takes_its_limit_and_no_more(start_rigged, dial, gate):
    server = start_rigged(max_queued_requests=2)
    admitted = [dial(server, held(gate)) for _ in range(3)]
    wait_until(server.helpers)
    server.get("/healthz")
    refused = dial(server, held(gate)).receive()
    assert (refused.problem, refused.headers["Retry-After"]) == ((503, "overloaded"), "2")
    assert "ODDSMITH_MAX_QUEUED_REQUESTS" in refused.json()["detail"]
    gate.touch()
    assert [wire.receive().status for wire in admitted] == [200] * 3


def test_a_long_wait_is_overload_and_never_too_expensive(start_rigged, dial, gate):
    server = start_rigged(max_queue_seconds=0.8, max_cpu_seconds=0.45)
    running = dial(server, held(gate))
    wait_until(server.helpers)
    assert "ODDSMITH_MAX_QUEUE_SECONDS" in ask(server, claim=0.4).json()["detail"]
    patient = dial(server, held(gate))
    gate.touch()
    assert (running.receive().status, patient.receive().status) == (200, 200)


def test_a_client_that_leaves_frees_its_helper_and_its_place(rigged_server, dial, gate):
    wires = [dial(rigged_server, held(gate)) for _ in range(2)]
    wait_until(rigged_server.helpers)
    for wire in wires:
        wire.close()
    wait_until(lambda: rigged_server.access_log().count('"status":499') >= 2)
    assert rigged_server.helpers() == []
    assert ask(rigged_server, claim=0.41).ok


@pytest.mark.parametrize(
    ("act", "status", "detail", "logged"),
    [
        ("spin", 422, "ODDSMITH_MAX_CPU_SECONDS", "out of time"),
        ("spin-in-c", 422, "ODDSMITH_MAX_CPU_SECONDS", "out of time"),
        ("hoard", 422, "ODDSMITH_MAX_MEMORY_BYTES", ""),
        ("sigabrt", 422, "ODDSMITH_MAX_MEMORY_BYTES", "aborted, SIGABRT"),
        ("sigsegv", 500, "log", "crashed, SIGSEGV"),
        ("sigkill", 503, "killed", "killed, SIGKILL"),
        ("raise", 500, "log", "rigged to fail"),
    ],
)
def test_work_that_outruns_its_estimate_or_dies_costs_one_request(rigged_server, act, status, detail, logged):
    workers, earlier = rigged_server.workers(), len(rigged_server.log())
    response = ask(rigged_server, claim=0.1, act=act, amount=200)
    assert response.status_code == status
    assert detail in response.json()["detail"]
    assert logged in rigged_server.log()[earlier:]
    assert (rigged_server.workers(), rigged_server.helpers()) == (workers, [])
    assert ask(rigged_server, claim=0.1, gate="/", amount=earlier).ok


def test_a_worker_that_aborts_is_replaced(start_server):
    server = start_server()
    [worker] = server.workers()
    os.kill(worker, signal.SIGABRT)
    wait_until(lambda: "SIGABRT" in server.log())
    assert server.get("/healthz").ok
    assert server.workers() != [worker]


def test_large_answers_to_slow_readers_hold_no_memory(start_rigged, dial):
    server = start_rigged()
    [worker] = server.workers()
    idle = resident_bytes(worker)
    readers = [dial(server, get(f"/v1/rigged?claim=1&act=pad&amount=4000000{n}")) for n in range(4)]
    wait_until(lambda: server.access_log().count("/v1/rigged") == 8)  # as route and as path
    assert idle < 100 * MIB
    assert resident_bytes(worker) < idle + 8 * MIB
    assert [len(wire.receive().json()["padding"]) for wire in readers] == list(range(40_000_000, 40_000_004))


def test_a_worker_and_its_helpers_stay_within_512_mib_with_everything_full(start_rigged, dial, gate):
    server = start_rigged()
    filler = dial(server)
    for size in range(4000, 7000):
        filler.send(get(f"/v1/rigged?act=pad&amount={size}"))
        filler.receive()
    for _ in range(200):
        dial(server, post("/v1/batch", bytes(60_000))[:-1])
    wait_until(lambda: "overloaded" in server.access_log())
    for running, claim in enumerate((1, 0.1), start=1):
        dial(server, get(f"/v1/rigged?claim={claim}&act=fill&gate={gate}"))
        wait_until(lambda count=running: len(list(gate.parent.iterdir())) == count)
    # Pages that the three processes share are counted thrice, so the real figure is lower.
    assert 300 * MIB < sum(map(resident_bytes, server.workers() + server.helpers())) < 512 * MIB


def test_sigterm_turns_unready_first_then_finishes_what_is_in_flight(start_rigged, dial, gate):
    server = start_rigged(drain_seconds=1.5)
    assert server.get("/readyz").json() == {"status": "ready"}
    running, queued, idle = dial(server, held(gate)), dial(server, held(gate)), dial(server, get("/healthz"))
    idle.receive()
    wait_until(server.helpers)
    os.killpg(server.process.pid, signal.SIGTERM)  # to every process, as systemd does
    wait_until(lambda: server.get("/readyz").status_code == 503)
    late = server.get("/healthz")
    assert (late.status_code, late.headers["Connection"]) == (200, "close")
    with pytest.raises(ConnectionError):
        for _ in range(500):
            server.connect().close()
            time.sleep(0.02)
    gate.touch()
    assert (running.receive().status, queued.receive().status, idle.rest()) == (200, 200, b"")
    assert server.process.wait(20) == 0
    assert '"error"' not in server.log()


def test_a_drain_ends_when_its_time_is_up(start_rigged, dial, gate):
    server = start_rigged(stop_seconds=0.2)
    wire = dial(server, held(gate))
    [helper] = wait_until(server.helpers)
    server.process.terminate()
    assert (wire.rest(), server.process.wait(20)) == (b"", 0)
    assert resident_bytes(helper) == 0


def test_a_worker_does_not_outlive_its_master(start_server):
    server = start_server(drain_seconds=100)
    [worker] = server.workers()
    server.process.kill()
    assert wait_until(lambda: resident_bytes(worker) == 0)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_saturated_worker_passes_connections_on_if_there_is_another(start_rigged, dial, workers):
    server = start_rigged(f"--workers={workers}", cache_bytes=0)
    wires = [dial(server) for _ in range(3)]  # some worker has two of them

    def one_is_closed():
        for wire in wires:
            for _ in range(50):
                wire.send(get("/v1/rigged?act=spin&amount=0.005"))
                if wire.receive().headers["Connection"] == "close":
                    return True
        return False

    assert wait_until(one_is_closed) if workers > 1 else not one_is_closed()

"""Metrics and the access log."""

import json
import subprocess
from collections import Counter

import pytest
from prometheus_client.parser import text_string_to_metric_families

from servers import wait_until
from wire import get


def total(server, name, **labels):
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = [
        sample for family in families for sample in family.samples if sample.name == f"oddsmith_{name}"
    ]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def entry_for(server, request_id):
    [line] = [line for line in server.access_log().splitlines() if request_id in line]
    return json.loads(line)


def test_metrics_are_summed_over_workers_and_labelled_by_template(start_rigged):
    server, answered_by = start_rigged("--workers=2"), Counter()

    def both_have_answered():
        response = server.get(f"/v1/rigged?amount={answered_by.total()}")
        answered_by[response.json()["pid"]] += 1
        return len(answered_by.keys() & server.workers()) == 2

    wait_until(both_have_answered)
    for target in ["/v1/dice"] * 2 + ["/v1/dice?expr=d6"] * 5 + ["/a", "/b", "/docs/index.css"]:
        server.get(target)
    assert (
        total(server, "requests_total", route="/v1/rigged", method="GET", status="200") == answered_by.total()
    )
    assert total(server, "request_duration_seconds_count", route="/v1/dice") == 7
    assert total(server, "refusals_total", route="/v1/dice", code="invalid_parameter") == 2
    assert total(server, "cache_hits_total", route="/v1/dice") in (3, 4)  # each worker has its own cache
    assert total(server, "requests_total", route="unmatched") == 2
    assert total(server, "requests_total", route="/docs/{name}") == 1


@pytest.mark.parametrize("claim", ["0", "0.1"])
def test_each_request_gets_one_json_line(rigged_server, claim):
    response = rigged_server.get(f"/v1/rigged?claim={claim}&amount=77")
    entry = entry_for(rigged_server, response.headers["X-Request-ID"])
    assert entry["time"].endswith("Z") and entry["duration_ms"] > 0
    assert (entry["method"], entry["path"], entry["query"]) == (
        "GET",
        "/v1/rigged",
        f"claim={claim}&amount=77",
    )
    assert (entry["client"], entry["status"], entry["bytes"]) == ("127.0.0.1", 200, len(response.content))


def test_a_sound_request_id_is_passed_on_and_users_text_stays_text(server, dial):
    response = dial(server, get('/a%0A"b', 'X-Request-ID: trace-7"')).receive()
    assert response.headers["X-Request-ID"] == 'trace-7"'
    assert entry_for(server, "trace-7")["path"] == '/a\n"b'
    assert len(server.get("/healthz", headers={"X-Request-ID": "a" * 129}).headers["X-Request-ID"]) == 32


def test_access_lines_can_be_turned_off_and_other_lines_are_json(start_server):
    server = start_server("--no-access-log")
    assert server.access_log() == ""
    assert any(server.url in json.loads(line)["message"] for line in server.log().splitlines())


def test_a_log_that_nobody_reads_does_not_stop_the_server(start_server, dial):
    server = start_server(output=subprocess.PIPE)
    wire = dial(server, get("/healthz") * 1000)
    assert {wire.receive().status for _ in range(1000)} == {200}
    lines = [json.loads(server.process.stdout.readline()) for _ in range(1001)]
    assert {line["path"] for line in lines} == {"/healthz"}

"""What the operations page says of deploy/nginx.conf, beyond passing requests on."""

import json
import socket
from http.client import HTTPResponse

import pytest

from proxy import NGINX, nginx

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed (Debian: nginx-light)")


@pytest.fixture(scope="module")
def get(server):
    """Sends a request as it is written, which an HTTP library would mend."""

    def send(target, header="Accept-Encoding: gzip"):
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            connection.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n".encode())
            response = HTTPResponse(connection)
            response.begin()
            return response, response.read()

    with nginx(server.port, server.port) as port:
        yield send


@pytest.mark.parametrize("target", ["/", "/static/js/view.js", "/static/css/page.css", "/openapi.yaml"])
def test_the_pages_files_are_compressed(get, target):
    response, _ = get(target)
    assert (response.status, response.headers["Content-Encoding"]) == (200, "gzip")


def test_a_request_that_nginx_cannot_read_gets_a_problem_document(get):
    for (response, body), status, code in [
        (get("/v1/dice?expr=2d6 + 3"), 400, "malformed_request"),
        (get("/healthz", "Cookie: " + "a" * 40_000), 431, "headers_too_large"),
    ]:
        assert response.headers["Content-Type"] == "application/problem+json"
        assert (response.status, json.loads(body)["status"], json.loads(body)["code"]) == (
            status,
            status,
            code,
        )

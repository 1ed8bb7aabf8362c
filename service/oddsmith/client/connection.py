"""HTTP for the client: one pool of connections, retries, and every failure as a ProblemError."""

import re
from contextlib import suppress
from functools import partial
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter, Retry
from urllib3.exceptions import HTTPError, ReadTimeoutError

from oddsmith import __version__

DEFAULT_TIMEOUT = 60.0
DEFAULT_RETRIES = 3
# Messages end up in logs, so they leave out a URL's user and password.
_USER = re.compile("(?<=://)[^/]*@")


class ProblemError(Exception):
    """A question was not answered. `problem` is the server's problem document.

    Where no such document came, the client writes one, with the code `unreachable`, `timeout` or
    `unexpected_response`. `status` is None if there was no response at all.
    """

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.status: int | None = problem.get("status")
        self.parameter: str | None = problem.get("parameter")
        self.position: int | None = problem.get("position")

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"


class _Retry(Retry):
    """Sends again after a dropped connection, but not after a timeout: the caller's patience has run out."""

    def increment(self, *arguments: Any, **details: Any) -> Self:
        if isinstance(details.get("error"), ReadTimeoutError):
            raise details["error"]
        return super().increment(*arguments, **details)


class Connection:
    def __init__(
        self,
        url: str,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
        session: requests.Session | None = None,
    ) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._name = _USER.sub("", self.url)
        self._timeout = timeout
        self._retries = retries
        self._session = session or requests.Session()
        # No question changes anything on the server, so even a POST is safe to send again.
        retry = _Retry(
            total=retries,
            allowed_methods=None,
            status_forcelist=(429, 502, 503, 504),
            backoff_factor=0.2,
            backoff_jitter=0.1,
            raise_on_status=False,
        )
        self._session.mount(f"{self.url}/", HTTPAdapter(max_retries=retry))

    def close(self) -> None:
        self._session.close()

    def fetch(self, route: str, body: bytes | None = None) -> dict[str, Any]:
        """The route's answer, from its JSON."""
        response = self.send(route, body)
        answer = _json_object(response)
        if not answer:
            raise self._unexpected(response)
        return answer

    def send(self, route: str, body: bytes | None, expect: str = "application/json") -> requests.Response:
        """POST a JSON body, or GET without one. What comes back is a success of the expected type."""
        try:
            response = self._whole_response(route, body)
        except (requests.RequestException, HTTPError) as failure:
            raise self._unanswered(_first_cause(failure)) from failure
        if response.ok and response.headers.get("Content-Type", "").startswith(expect):
            return response
        problem = _json_object(response)
        raise ProblemError(problem) if {"code", "detail"} <= problem.keys() else self._unexpected(response)

    def _whole_response(self, route: str, body: bytes | None) -> requests.Response:
        """The adapter's retries end where a response begins. One that breaks off is asked for again here."""
        headers = {"Content-Type": "application/json", "User-Agent": f"oddsmith/{__version__}"}
        method = "GET" if body is None else "POST"
        ask = partial(
            self._session.request, method, self.url + route, data=body, headers=headers, timeout=self._timeout
        )
        for _ in range(self._retries):
            with suppress(requests.exceptions.ChunkedEncodingError):
                return ask()
        return ask()

    def _unanswered(self, cause: BaseException) -> ProblemError:
        if isinstance(cause, TimeoutError):
            detail = f"{self._name} did not answer within {self._timeout} seconds."
            return ProblemError({"code": "timeout", "detail": detail})
        reason = getattr(cause, "strerror", None) or str(cause)
        detail = f"{self._name} cannot be reached: {_USER.sub('', reason)}."
        return ProblemError({"code": "unreachable", "detail": detail})

    def _unexpected(self, response: requests.Response) -> ProblemError:
        status = response.status_code
        detail = (
            f"{self._name} sent status {status}, but not in Oddsmith's words. Check the URL and any proxy."
        )
        return ProblemError({"code": "unexpected_response", "status": status, "detail": detail})


def _json_object(response: requests.Response) -> dict[str, Any]:
    """Empty if the body is anything else."""
    with suppress(ValueError):
        if isinstance(document := response.json(), dict):
            return document
    return {}


def _first_cause(failure: BaseException) -> BaseException:
    while cause := failure.__cause__ or failure.__context__:
        failure = cause
    return failure

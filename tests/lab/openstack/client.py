"""Raw requests to an OpenStack of the lab, simulated or real, past the gateway."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import Any, Protocol
from urllib.parse import urlsplit

from ..history import Row
from ..wire import Request, Response
from .state import OPERATOR_HEADER

_ROOTS = {
    "identity": "/identity/v3",
    "compute": "/compute/v2.1",
    "image": "/image/v2",
    "network": "/network/v2.0",
    "volume": "/volume/v3",
}
_PATIENCE_SECONDS = 300


class OpenStack(Protocol):
    bare: bool

    @property
    def credentials(self) -> dict[str, dict[str, str]]:
        """For `lab` and `lab-admin`: username, password and project_name."""

    def handle(self, request: Request) -> Response:
        """Answer one request."""

    def print_to_console(self, server_id: str, text: str) -> None:
        """No API can do this."""


class Client:
    def __init__(self, cloud: OpenStack, as_operator: bool = True) -> None:
        """Only the simulator can tell an operator from a user, who is subject to its lag, boot time and knobs."""
        self.cloud = cloud
        self._headers = {"content-type": "application/json", "accept": "application/json"}
        if as_operator:
            self._headers[OPERATOR_HEADER] = "1"
        self._logins: dict[bool, Response] = {}

    @property
    def project_id(self) -> str:
        return str(self._login(admin=False).json()["token"]["project"]["id"])

    def request(
        self,
        service: str,
        method: str,
        path: str,
        body: Any = None,
        admin: bool = False,
        headers: dict[str, str] | None = None,
    ) -> Response:
        """The path starts after the version, as in `/servers`. Nova speaks 2.79 unless the headers say otherwise."""
        payload = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        version = {"openstack-api-version": "compute 2.79"} if service == "compute" else {}

        def send() -> Response:
            token = next(v for k, v in self._login(admin).headers.items() if k.lower() == "x-subject-token")
            sent = {**self._headers, **version, "x-auth-token": token, **(headers or {})}
            return self.cloud.handle(Request(method, _ROOTS[service] + path, sent, payload))

        response = send()
        if response.status == 401:
            self._logins.pop(admin, None)
            return send()
        return response

    def must(self, service: str, method: str, path: str, body: Any = None, admin: bool = False) -> Any:
        """The document of a request that has to succeed."""
        return checked(self.request(service, method, path, body, admin), f"{method} {path}").json()

    def make(self, service: str, path: str, key: str, fields: Row, admin: bool = False) -> Row:
        made: Row = self.must(service, "POST", path, {key: fields}, admin)[key]
        return made

    def listing(self, service: str, path: str, admin: bool = False) -> list[Row]:
        """Every page of a list."""
        path, _mark, query = path.partition("?")
        rows: list[Row] = []
        while True:
            document = self.must(service, "GET", f"{path}?{query}" if query else path, admin=admin)
            key = next(key for key, value in document.items() if isinstance(value, list) and "_links" not in key)
            rows += document[key]
            links = [link["href"] for link in document.get(f"{key}_links", ()) if link["rel"] == "next"]
            query = urlsplit(links[0] if links else document.get("next", "")).query
            if not query:
                return rows

    def named(self, service: str, path: str, name: str) -> Row:
        [found] = [row for row in self.listing(service, path) if row["name"] == name]
        return found

    def _login(self, admin: bool) -> Response:
        if admin not in self._logins:
            login, domain = self.cloud.credentials["lab-admin" if admin else "lab"], {"id": "default"}
            user = {"name": login["username"], "password": login["password"], "domain": domain}
            auth = {
                "identity": {"methods": ["password"], "password": {"user": user}},
                "scope": {"project": {"name": login["project_name"], "domain": domain}},
            }
            request = Request("POST", "/identity/v3/auth/tokens", self._headers, json.dumps({"auth": auth}).encode())
            self._logins[admin] = checked(self.cloud.handle(request), "logging in")
        return self._logins[admin]


def checked(response: Response, what: str) -> Response:
    if response.status >= 400:
        raise RuntimeError(f"{what}: {response.status} {response.body.decode()}")
    return response


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(0.3)

"""The simulator as its own tests reach it: through the real SDK, behind a gateway, on a clock that they move."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httplib2
from google.oauth2.credentials import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from ..cloud import Settings
from ..gateway import Gateway
from ..history import Row
from .links import API_PATH, PROJECT
from .operator import REGION, ZONE, GceOperator
from .simulator import GceSimulator

DEBIAN = "projects/debian-cloud/global/images/family/debian-12"
BOOT = {"boot": True, "autoDelete": True, "initializeParams": {"sourceImage": DEBIAN}}
_STAND_IN = "http://127.0.0.1:1"


@dataclass
class StillClock(Settings):
    seconds: float = 0

    def now(self) -> float:
        return self.seconds


@functools.cache
def _collection(name: str) -> Any:
    """Building one is dear, so all tests share it, and each request is pointed at its own gateway."""
    return getattr(_service(), name)()


@functools.cache
def _service() -> Any:
    options = {"api_endpoint": _STAND_IN + API_PATH}
    return build("compute", "v1", http=httplib2.Http(proxy_info=None), client_options=options, static_discovery=True)


class Bench:
    def __init__(self, simulator: GceSimulator, gateway: Gateway) -> None:
        self.simulator, self.gateway = simulator, gateway
        self.clock, self.knobs = simulator.settings, simulator.knobs
        self.operator = GceOperator(simulator)
        self.sign_in(Credentials(simulator.environment(gateway.url, Path())["GCP_ACCESS_TOKEN"]))

    def sign_in(self, credentials: Any) -> None:
        self.http = AuthorizedHttp(credentials, httplib2.Http(proxy_info=None))

    def call(self, method: str, **parameters: Any) -> Row:
        """In the lab's project and its first zone or region, unless told otherwise."""
        collection, verb = method.split(".")
        known = _collection(collection)._resourceDesc["methods"][verb]["parameters"]
        place = {"project": PROJECT, "zone": ZONE, "region": REGION}
        parameters = {**{name: value for name, value in place.items() if name in known}, **parameters}
        request = getattr(_collection(collection), verb)(**parameters)
        request.uri = request.uri.replace(_STAND_IN, self.gateway.url, 1)
        return request.execute(http=self.http)

    def refusal(self, method: str, **parameters: Any) -> tuple[int, str] | None:
        """The status and the reason of a request that is refused at once."""
        try:
            self.call(method, **parameters)
        except HttpError as error:
            return error.status_code, _reason(error)
        return None

    def outcome(self, operation: Row) -> str:
        """The operation's error code, or else its status."""
        kind = next((level for level in ("zone", "region") if level in operation), "global")
        place = {kind: operation[kind].rpartition("/")[2]} if kind in operation else {}
        current = self.call(f"{kind}Operations.get", operation=operation["name"], **place)
        return current["error"]["errors"][0]["code"] if "error" in current else current["status"]

    def do(self, method: str, **parameters: Any) -> str:
        return self.outcome(self.call(method, **parameters))

    def instance(self, name: str = "web") -> Row:
        return self.call("instances.get", instance=name)

    def names(self, **parameters: Any) -> list[str]:
        return [row["name"] for row in self.call("instances.list", **parameters).get("items", ())]

    def held(self) -> set[str]:
        return {f"{each.kind} {each.name}" for each in self.operator.holdings()}

    def take_violations(self) -> str:
        found, self.simulator.violations[:] = "\n".join(self.simulator.violations), []
        return found


def _reason(error: HttpError) -> str:
    return json.loads(error.content)["error"]["errors"][0]["reason"]


def body(name: str = "web", zone: str = ZONE, **fields: Any) -> Row:
    machine_type = f"zones/{zone}/machineTypes/e2-small"
    return {"name": name, "machineType": machine_type, "disks": [BOOT], "networkInterfaces": [{}], **fields}


@contextlib.contextmanager
def open_bench() -> Iterator[Bench]:
    """Fails on the way out if a violation was left untaken."""
    simulator = GceSimulator(StillClock())
    with Gateway(simulator) as gateway:
        bench = Bench(simulator, gateway)
        try:
            yield bench
        finally:
            bench.http.close()
    if simulator.violations:
        raise AssertionError(simulator.violations)

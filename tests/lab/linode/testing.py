"""For the simulator's own tests: the real SDK, a gateway, and a clock that moves only when told to."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from linode_api4 import ApiError, LinodeClient

from ..cloud import Settings
from ..gateway import Gateway
from .operator import LinodeOperator
from .simulator import LinodeSimulator

SHAPE = {"region": "us-east", "type": "g6-nanode-1", "image": "linode/debian12", "authorized_users": ["lab"]}


@dataclass
class StillSettings(Settings):
    clock: float = 0

    def now(self) -> float:
        return self.clock


class Bench:
    def __init__(self, simulator: LinodeSimulator, settings: StillSettings, url: str) -> None:
        self.simulator, self.settings, self.knobs = simulator, settings, simulator.knobs
        self.operator = LinodeOperator(simulator)
        environment = simulator.environment(url, Path())
        self.client = LinodeClient(environment["LINODE_API_TOKEN"], environment["LINODE_API_URL"] + "v4", retry=False)
        self.client.session.trust_env = False

    def get(self, path: str) -> Any:
        return self.client.get(path)

    def post(self, path: str, **body: Any) -> Any:
        return self.client.post(path, data=body)

    def create(self, label: str, **fields: Any) -> Any:
        return self.post("/linode/instances", **{**SHAPE, "label": label, **fields})

    def rows(self, path: str, wanted: Any = None) -> Any:
        return self.client.get(path, filters=wanted)["data"]

    def wait(self, seconds: float) -> None:
        self.settings.clock += seconds


@contextlib.contextmanager
def bench() -> Iterator[Bench]:
    """Fails at the end if a violation is left on record."""
    settings = StillSettings()
    simulator = LinodeSimulator(settings)
    try:
        with Gateway(simulator) as gateway:
            yield Bench(simulator, settings, gateway.url)
    finally:
        assert not simulator.violations, "\n".join(simulator.violations)


def refusal(call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> str:
    """The status and the errors of a call that has to fail."""
    with pytest.raises(ApiError) as caught:
        call(*args, **kwargs)
    return f"{caught.value.status} {json.dumps(caught.value.json['errors'])}"

"""The services and projects of a deployment, and where its files are."""

from __future__ import annotations

import contextlib
import functools
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REGION = "RegionOne"
PASSWORD = "lab-Secret-7c1e9"  # Part of no name, so that masking it damages none.

ADMIN = "admin"
MAIN = "lab"
SPARES = tuple(f"spare-{number}" for number in range(1, 7))
NO_EXTERNAL_NETWORK = "no-external-network"
PROJECTS = (MAIN, *SPARES, NO_EXTERNAL_NETWORK)  # Each has one member, a user of the same name.


@dataclass(frozen=True)
class Service:
    name: str
    type: str
    prefix: str  # Its place under a gateway's one port.
    version: str = ""  # What its catalog entry ends in.


SERVICES = (
    Service("keystone", "identity", "identity", "/v3"),
    Service("placement", "placement", "placement"),
    Service("glance", "image", "image"),
    Service("neutron", "network", "network"),
    Service("cinder", "block-storage", "volume", "/v3"),
    Service("nova", "compute", "compute", "/v2.1"),
)


@dataclass(frozen=True)
class Layout:
    """A deployment's directory, which tells any process all that it needs to use the deployment."""

    root: Path

    @property
    def state(self) -> Path:
        """Everything that the cloud holds. A copy of this folder is a copy of the cloud."""
        return self.root / "state"

    @property
    def ports_file(self) -> Path:
        return self.root / "ports.json"

    @functools.cached_property
    def ports(self) -> dict[str, int]:
        return dict(json.loads(self.ports_file.read_text()))

    def url(self, service: str) -> str:
        return f"http://127.0.0.1:{self.ports[service]}"

    def config(self, service: str) -> Path:
        return self.root / f"{service}.conf"

    def log(self, service: str) -> Path:
        return self.root / f"{service}.log"

    def boot_seconds_file(self, project: str) -> Path:
        return self.root / f"{project}.boot-seconds"

    def console_file(self, server_id: str) -> Path:
        """What a server has printed since its boot log."""
        return self.root / f"{server_id}.console"

    @contextlib.contextmanager
    def database(self, name: str) -> Iterator[sqlite3.Connection]:
        uri = (self.state / f"{name}.db").as_uri() + "?mode=rw"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=60)) as connection:
            yield connection
            connection.commit()


def credentials(project: str) -> dict[str, str]:
    return {"username": project, "password": PASSWORD, "project_name": project}

"""Starts the services' processes, and sees that none outlives its starter."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..wire import Request
from .client import send
from .config import write_configs
from .layout import REGION, SERVICES, Layout

_HERE = Path(__file__).resolve().parent


class StartError(Exception):
    def __init__(self, layout: Layout, service: str) -> None:
        last_lines = layout.log(service).read_text(errors="replace").splitlines()[-30:]
        super().__init__("\n".join([f"{service} did not start. Its log ends:", *last_lines]))


class Processes(contextlib.ExitStack):
    """Takes a free port for each service at once, so that all can be configured before any runs."""

    def __init__(self, layout: Layout, venv: Path) -> None:
        super().__init__()
        self._layout = layout
        self._venv = venv
        self._listeners = {
            service.name: self.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1024))
            for service in SERVICES
        }
        ports = {name: listener.getsockname()[1] for name, listener in self._listeners.items()}
        layout.ports_file.write_text(json.dumps(ports))
        write_configs(layout, venv)

    def migrate(self) -> None:
        children = {name: self.enter_context(self._child(name, "migrate")) for name in self._listeners}
        for name, child in children.items():
            if child.wait():
                raise StartError(self._layout, name)

    def serve(self) -> None:
        """Return when every service answers. They need no order: a call to one that is not up waits in its backlog."""
        self._write_catalog()
        for name, listener in self._listeners.items():
            with listener:
                self.enter_context(self._child(name, "serve", listener.fileno()))
        for name in self._listeners:
            try:
                healthy = send(self._layout, name, Request("GET", "/")).status < 500
            except OSError:
                healthy = False
            if not healthy:
                raise StartError(self._layout, name)

    def _write_catalog(self) -> None:
        # The ports are new at each start, and Nova needs the catalog before it will answer.
        with self._layout.database("keystone") as database:
            database.execute("DELETE FROM endpoint")
            database.execute("DELETE FROM service")
            for service in SERVICES:
                database.execute(
                    "INSERT INTO service (id, type, enabled, extra) VALUES (?, ?, 1, ?)",
                    (service.name, service.type, json.dumps({"name": service.name})),
                )
                url = self._layout.url(service.name) + service.version
                database.executemany(
                    "INSERT INTO endpoint (id, interface, service_id, url, region_id, enabled, extra)"
                    " VALUES (?, ?, ?, ?, ?, 1, '{}')",
                    [(f"{service.name}-{face}", face, service.name, url, REGION) for face in ("public", "internal")],
                )

    @contextlib.contextmanager
    def _child(self, service: str, job: str, *descriptors: int) -> Iterator[subprocess.Popen[bytes]]:
        command = [str(self._venv / "bin/python"), "-P", "-m", f"{__package__}.services", service, job]
        with self._layout.log(service).open("ab") as log:
            child = subprocess.Popen(
                [*command, *map(str, descriptors)],
                cwd=self._layout.root,
                env=self._environment(service),
                stdin=subprocess.PIPE,  # The child ends when this closes, as it does however we die.
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,  # Ctrl-C is for the user's command, which may still need the cloud.
            )
        with child:
            try:
                yield child
            finally:
                child.kill()

    def _environment(self, service: str) -> dict[str, str]:
        # Built from nothing: a caller's proxy or OS_* setting would mislead the services, and with
        # PYTHONDONTWRITEBYTECODE a start can take minutes.
        return {
            **{key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ},
            "HOME": str(self._layout.root),
            "XDG_CACHE_HOME": str(self._venv / "cache"),  # For stevedore's index of entry points.
            "PYTHONPATH": os.pathsep.join([str(_HERE.parents[1]), str(_HERE / "services/site")]),
            "PYTHONUTF8": "1",
            "PYTHONWARNINGS": "ignore",
            "OPENBLAS_NUM_THREADS": "1",
            f"OS_{service.upper()}_CONFIG_DIR": str(self._layout.root),
            f"OS_{service.upper()}_DISABLE_EVENTLET_PATCHING": "1",
            "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
        }

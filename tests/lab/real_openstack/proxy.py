"""A real deployment as a Cloud of the lab: a reverse proxy that puts all its services under one port."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import json
import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..cloud import Access, Host, Settings, Trouble
from ..wire import Request, Response
from .client import send
from .deployment import ADDRESS_VARIABLE, Deployment
from .layout import ADMIN, MAIN, NO_EXTERNAL_NETWORK, REGION, SERVICES, SPARES, Layout, credentials

_SERVICE_AT = {service.prefix: service.name for service in SERVICES}
_LOOPBACK_URL = re.compile(rb"http://127\.0\.0\.1:\d+")
_ADDRESSES = """
    SELECT device_id, ip_address FROM ports JOIN ipallocations ON port_id = ports.id
    UNION ALL
    SELECT device_id, floating_ip_address FROM ports JOIN floatingips ON fixed_port_id = ports.id
"""
# A server that is on its way down, or not yet back, has a task state.
_RUNNING_SERVERS = """
    SELECT uuid, display_name,
        (SELECT COUNT(*) FROM instance_actions WHERE instance_uuid = instances.uuid AND action = 'rebuild'
            AND message IS NULL),
        (SELECT value FROM instance_system_metadata WHERE instance_uuid = instances.uuid AND deleted = 0
            AND key = 'image_base_image_ref'),
        (SELECT volume_id FROM block_device_mapping WHERE instance_uuid = instances.uuid AND deleted = 0
            AND boot_index = 0)
    FROM instances WHERE deleted = 0 AND vm_state = 'active' AND COALESCE(task_state, 'resize_prep') = 'resize_prep'
"""
_KEYS = "SELECT uuid, key_data FROM instances WHERE deleted = 0"
_PORTS = """
    SELECT device_id, COALESCE((SELECT port_security_enabled FROM portsecuritybindings WHERE port_id = ports.id), 1),
        (SELECT json_group_array(security_group_id) FROM securitygroupportbindings WHERE port_id = ports.id),
        (SELECT json_group_array(json_object('ip_address', ip_address)) FROM ipallocations WHERE port_id = ports.id)
    FROM ports
"""
_IMAGES_WITHOUT_SSH = "SELECT id FROM images WHERE name = 'no-ssh'"
_IMAGES_OF_VOLUMES = "SELECT volume_id, value FROM volume_glance_metadata WHERE deleted = 0 AND key = 'image_id'"


class RealOpenStack:
    """One project's view of a deployment. Any number of these, in any process, may share the deployment."""

    provider = "openstack"

    def __init__(self, deployment: Deployment | str, project: str = MAIN, bare: bool = False) -> None:
        """With `bare`, hosts enforce their keys and rules, and the operator's `reset` leaves the project with none."""
        self.project = project
        self.bare = bare
        self.credentials = {"lab": credentials(project), "lab-admin": credentials(ADMIN)}
        self.violations: list[str] = []
        self._layout = Layout(Path(deployment if isinstance(deployment, str) else deployment.address))
        self._prefix_of = {self._layout.url(service.name).encode(): service.prefix for service in SERVICES}

    @classmethod
    def from_environment(cls, project: str = MAIN) -> RealOpenStack:
        if ADDRESS_VARIABLE not in os.environ:
            raise RuntimeError("No real OpenStack is running: use `tests/lab/run --real-openstack -- COMMAND`.")
        return cls(os.environ[ADDRESS_VARIABLE], project)

    @classmethod
    @contextlib.contextmanager
    def lease(
        cls, deployment: Deployment | str | None = None, *, no_external_network: bool = False, bare: bool = False
    ) -> Iterator[RealOpenStack]:
        """Wait for a project that nobody else is using. It comes as its last user left it, but for the boot time.

        With `no_external_network`, the project sees no external network, and has only `isolated`.
        """
        projects = (NO_EXTERNAL_NETWORK,) if no_external_network else SPARES
        clouds = [cls(deployment, project) if deployment else cls.from_environment(project) for project in projects]
        while True:
            for cloud in clouds:
                with (cloud._layout.root / f"{cloud.project}.lease").open("w") as lock:
                    try:
                        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    except BlockingIOError:
                        continue
                    cloud.bare, boot_seconds = bare, cloud.boot_seconds
                    try:
                        yield cloud
                    finally:
                        cloud.boot_seconds = boot_seconds
                    return
            time.sleep(0.1)

    @property
    def boot_seconds(self) -> float:
        """How long this project's servers take to boot. A change also holds for those that are booting now."""
        return float(self._layout.boot_seconds_file(self.project).read_text())

    @boot_seconds.setter
    def boot_seconds(self, seconds: float) -> None:
        path = self._layout.boot_seconds_file(self.project)
        draft = path.with_suffix(".draft")
        draft.write_text(str(seconds))
        draft.replace(path)

    @contextlib.contextmanager
    def cell_down(self, server_id: str) -> Iterator[None]:
        """In this block, Nova takes its cell to be down in every list that would hold this server.

        Nova counts any error from a cell's database as an outage. One unreadable row spares the other projects.
        """
        with self._layout.database("nova") as nova:
            nova.execute("UPDATE instances SET terminated_at = 'unreadable' WHERE uuid = ?", (server_id,))
        try:
            yield
        finally:
            with self._layout.database("nova") as nova:
                nova.execute("UPDATE instances SET terminated_at = NULL WHERE uuid = ?", (server_id,))

    def handle(self, request: Request) -> Response:
        prefix = request.path.split("/")[1]
        if prefix not in _SERVICE_AT:
            return Response(404, f"There is no service at /{prefix}.".encode(), {"Content-Type": "text/plain"})
        target = "/" + request.target.removeprefix(f"/{prefix}").removeprefix("/")
        reply = send(self._layout, _SERVICE_AT[prefix], dataclasses.replace(request, target=target))
        if reply.status == 500:  # A module would retry past it, and so hide a fault of the lab or of its own request.
            self.violations.append(f"{request.method} {request.target} crashed the service: {reply.body!r}")
        headers = {key: self._relink(value.encode(), request).decode() for key, value in reply.headers.items()}
        return Response(reply.status, self._relink(reply.body, request), headers)

    def _relink(self, text: bytes, request: Request) -> bytes:
        def through_gateway(url: re.Match[bytes]) -> bytes:
            prefix = self._prefix_of.get(url[0])
            return f"{request.base_url}/{prefix}".encode() if prefix else url[0]

        return _LOOPBACK_URL.sub(through_gateway, text)

    def environment(self, base_url: str, directory: Path) -> dict[str, str]:
        auth = {"auth_url": f"{base_url}/identity/v3", "user_domain_id": "default", "project_domain_id": "default"}
        clouds = {name: {"region_name": REGION, "auth": {**auth, **user}} for name, user in self.credentials.items()}
        path = directory / "clouds.yaml"
        path.write_text(json.dumps({"clouds": clouds}, indent=2))
        return {"OS_CLIENT_CONFIG_FILE": str(path), "OS_CLOUD": "lab"}

    def is_write(self, request: Request) -> bool:
        from ..openstack.guest import reads_console  # Not at the top, for the same reason as in `trouble`.

        is_read = request.method in ("GET", "HEAD") or request.path == "/identity/v3/auth/tokens"
        return not (is_read or reads_console(request))

    def print_to_console(self, server_id: str, text: str) -> None:
        with self._layout.console_file(server_id).open("ab") as console:
            console.write(text.encode())

    def trouble(self, kind: Trouble, request: Request) -> Response:
        """The real services cannot be told to refuse, and the simulator knows how each of them words it."""
        from ..openstack import OpenStackSimulator  # Not at the top: the services' processes import this package too.

        return OpenStackSimulator(Settings()).trouble(kind, request)

    def hosts(self) -> list[Host]:
        """Those of every project. Read from the databases, because this is asked often and the APIs are slow."""
        from ..openstack.disruptions import boot_disk  # Not at the top, for the same reason as in `trouble`.

        with self._layout.database("nova") as nova:
            servers = nova.execute(_RUNNING_SERVERS).fetchall()
        with self._layout.database("glance") as glance:
            without_ssh = {image_id for (image_id,) in glance.execute(_IMAGES_WITHOUT_SSH)}
        with self._layout.database("cinder") as cinder:
            image_of = dict(cinder.execute(_IMAGES_OF_VOLUMES).fetchall())
        addresses = defaultdict(list)
        with self._layout.database("neutron") as neutron:
            for server_id, address in neutron.execute(_ADDRESSES):
                addresses[server_id].append(address)
        access = self._access([key for key, *_rest in servers]) if self.bare else {}
        return [
            Host(
                key,
                name,
                tuple(addresses[key]),
                boot_disk(key, rebuilds),
                image_of.get(root, image) not in without_ssh,
                access.get(key),
            )
            for key, name, rebuilds, image, root in servers
        ]

    def _access(self, server_ids: list[str]) -> dict[str, Access]:
        from ..openstack.guest import access_of  # Not at the top, for the same reason as in `trouble`.

        with self._layout.database("nova") as nova:
            keys = dict(nova.execute(_KEYS).fetchall())
        with self._layout.database("neutron") as neutron:
            ports = [
                {
                    "device_id": device,
                    "port_security_enabled": secured,
                    "security_groups": json.loads(groups),
                    "fixed_ips": json.loads(ips),
                }
                for device, secured, groups, ips in neutron.execute(_PORTS)
            ]
            neutron.row_factory = sqlite3.Row
            rules = [dict(row) for row in neutron.execute("SELECT * FROM securitygrouprules")]
        return {key: access_of(key, keys.get(key), ports, rules) for key in server_ids}

"""The five services as one `Cloud`."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import threading
from collections.abc import Iterator
from pathlib import Path

from ..cloud import Access, Host, Settings, Trouble
from ..history import Row
from ..wire import Request, Response
from .api import ApiError, Call, Service
from .cinder import Cinder
from .disruptions import boot_disk
from .glance import Glance
from .guest import access_of, reads_console
from .keystone import UNAUTHORIZED, USERS, Keystone
from .networking import Networking
from .neutron import Neutron
from .nova import Nova
from .operator import OpenStackOperator
from .seed import seed
from .state import REGION, Knobs, State
from .storage import Storage

_LONGEST_URL = 8192  # Where the usual web servers in front of OpenStack stop.
_TROUBLES = {
    "refused": ApiError(403, "Policy doesn't allow this action to be performed.", "PolicyNotAuthorized"),
    "throttled": ApiError(429, "This request was rate-limited.", "HTTPTooManyRequests"),
    "unavailable": ApiError(503, "The server is currently unavailable. Please try again later.", "ServiceUnavailable"),
    "expired_token": ApiError(401, UNAUTHORIZED),
}


class OpenStackSimulator(Knobs):
    provider = "openstack"

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.bare = settings.bare
        self.credentials = {
            cloud: {"username": user.name, "password": user.password, "project_name": user.project_name}
            for cloud, user in USERS.items()
        }
        self._lock = threading.Lock()
        self._state = state = State(settings, self)
        self.violations = state.violations
        self._networking, storage = Networking(state), Storage(state)
        self._keystone = Keystone(state)
        services = (
            self._keystone,
            Nova(state, self._networking, storage),
            Glance(state),
            Neutron(state, self._networking),
            Cinder(state, storage),
        )
        self._services = {service.prefix: service for service in services}
        seed(OpenStackOperator(self))

    def handle(self, request: Request) -> Response:
        if len(request.target) > _LONGEST_URL:
            return Response(414, b"Request-URI Too Long", {"Content-Type": "text/html"})
        call, service, timeline = Call(request), self._service(request), self._state.timeline
        with self._lock:
            timeline.advance()
            with timeline.hurried() if call.by_operator else contextlib.nullcontext():
                try:
                    response = service.answer(call, self._keystone.authenticate)
                except ApiError as error:
                    response = self._refusal(service, error, request)
        return _stamped(response, service, call)

    def environment(self, base_url: str, directory: Path) -> dict[str, str]:
        common = {"auth_url": f"{base_url}/identity/v3", "user_domain_id": "default", "project_domain_id": "default"}
        clouds = {name: {"auth": common | login, "region_name": REGION} for name, login in self.credentials.items()}
        path = directory / "clouds.yaml"
        path.write_text(json.dumps({"clouds": clouds}, indent=2), encoding="utf-8")
        return {"OS_CLIENT_CONFIG_FILE": str(path), "OS_CLOUD": "lab"}

    def is_write(self, request: Request) -> bool:
        is_read = request.method in {"GET", "HEAD"} or request.path.endswith("/auth/tokens") or reads_console(request)
        return not is_read

    def trouble(self, kind: Trouble, request: Request) -> Response:
        service = self._service(request)
        return _stamped(self._refusal(service, _TROUBLES[kind], request), service, Call(request))

    def hosts(self) -> list[Host]:
        with self._lock:
            self._state.timeline.advance()
            return [
                Host(
                    server["id"],
                    server["name"],
                    tuple(self._networking.addresses_of(server)),
                    boot_disk(server["id"], server["rebuilds"]),
                    server["has_ssh"],
                    self._access(server) if self.bare else None,
                )
                for server in self._state.servers.rows()
                if server["vm_state"] == "active" and server["task_state"] in {None, "resize_prep"}
            ]

    def print_to_console(self, server_id: str, text: str) -> None:
        with self._lock:
            self._state.consoles[server_id] += text

    @contextlib.contextmanager
    def cell_down(self, server_id: str) -> Iterator[None]:
        """In this block, Nova cannot reach the cell that holds this server."""
        self.servers_in_down_cell.add(server_id)
        yield
        self.servers_in_down_cell.remove(server_id)

    def expire_tokens(self) -> None:
        """Every token issued so far gets 401 from now on."""
        with self._lock:
            self._keystone.tokens.clear()

    def _access(self, server: Row) -> Access:
        ports, rules = self._state.ports.rows(), self._state.security_group_rules.rows()
        return access_of(server["id"], server["key_data"], ports, rules)

    def _service(self, request: Request) -> Service:
        return self._services.get("/" + request.path.split("/")[1], self._keystone)

    def _refusal(self, service: Service, error: ApiError, request: Request) -> Response:
        # Keystone's middleware answers for every service when a token is bad.
        response = (self._keystone if error.status == 401 else service).error(error)
        if error.status == 401:
            response.headers["WWW-Authenticate"] = f'Keystone uri="{request.base_url}/identity/v3"'
        if error.status == 429:
            response.headers["Retry-After"] = "1"
        return response


def _stamped(response: Response, service: Service, call: Call) -> Response:
    return dataclasses.replace(response, headers=response.headers | service.headers(call, call.request_id))

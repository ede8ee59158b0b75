"""One SSH connection to one instance: who gets in, and where it may be forwarded."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import asyncssh

from .machine import Machine

NOLOGIN = (
    '"System is booting up. Unprivileged users are not permitted to log in yet. Please come back later. '
    'For technical details, see pam_nologin(8)."\n'
)


@dataclass(frozen=True)
class Login:
    name: str
    id: str
    address: str
    via: str | None  # The name of the bastion.


class Session(asyncssh.SSHServer):
    _connection: asyncssh.SSHServerConnection

    def __init__(
        self,
        machine: Machine,
        user_key: asyncssh.SSHKey,
        on_login: Callable[[], None],
        forward: Callable[[str, int], Awaitable[asyncssh.SSHForwarder]],
    ) -> None:
        self._machine = machine
        self._user_key = user_key
        self._on_login = on_login
        self._forward = forward

    def connection_made(self, conn: asyncssh.SSHServerConnection) -> None:
        self._connection = conn
        conn.set_extra_info(machine=self._machine)
        self._machine.connections.add(conn)

    def connection_lost(self, exc: Exception | None) -> None:
        self._machine.connections.discard(self._connection)

    def public_key_auth_supported(self) -> bool:
        return True

    def validate_public_key(self, username: str, key: asyncssh.SSHKey) -> bool:
        quirks, uptime = self._machine.quirks, self._machine.uptime
        if not self._machine.authorizes(username, key, self._user_key) or uptime < quirks.key_after:
            return False
        if uptime < quirks.booting_until:
            self._connection.send_auth_banner(NOLOGIN)
            self._connection.abort()
            return False
        return True

    def auth_completed(self) -> None:
        self._on_login()

    def connection_requested(self, dest_host: str, dest_port: int, orig_host: str, orig_port: int) -> Any:
        return self._forward(dest_host, dest_port)

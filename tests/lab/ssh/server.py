"""Listens on the loopback address of every running instance, and on no other."""

from __future__ import annotations

import asyncio
import ipaddress
import logging
import resource
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import asyncssh

from ..cloud import Host
from . import shell
from .machine import USER, Machine, Quirks
from .session import Login, Session

POLL_SECONDS = 0.2
CONTROLLER = "127.0.0.0/8"  # Where a direct connection comes from, for a firewall.


class SshServer:
    """A context manager. All instances share one port; each has its own host key and home."""

    def __init__(self, hosts: Callable[[], list[Host]], directory: Path) -> None:
        self.user = USER
        self.key_file = directory.absolute() / "id_ed25519"
        self.port = 0
        self.logins: list[Login] = []
        self.dropped: Counter[str] = Counter()  # Connections that each name turned away for its max_startups.
        self._hosts = hosts
        self._homes = directory.absolute() / "homes"
        self._quirks: dict[str, Quirks] = {}
        self._user_key = asyncssh.generate_private_key("ssh-ed25519")
        self._options = cache(lambda instance_id, boot_disk: _new_options())  # A host key lives on a boot disk.
        self._machines: dict[tuple[str, str], Machine] = {}  # By instance id and boot disk.
        self._answering: dict[str, Machine] = {}  # By address.
        self._listeners: dict[str, socket.socket] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._looking = asyncio.Lock()
        self._looked_at = 0.0
        self._stop = asyncio.Event()

    def environment(self) -> dict[str, str]:
        return {"LAB_SSH_USER": self.user, "LAB_SSH_KEY": str(self.key_file), "LAB_SSH_PORT": str(self.port)}

    def behave(self, *names: str, **quirks: Any) -> None:
        """Set fields of Quirks for these names, before or while they run."""
        for name in names:
            self._quirks[name] = replace(self._quirks.get(name, Quirks()), **quirks)

    def catch_up(self) -> None:
        """Return once every instance that runs now answers, without waiting for the next poll."""
        asyncio.run_coroutine_threadsafe(self._look(), self._loop).result()

    def __enter__(self) -> SshServer:
        self._homes.mkdir(parents=True, exist_ok=True)
        self.key_file.touch(mode=0o600)
        self._user_key.write_private_key(self.key_file)
        self._user_key.write_public_key(self.key_file.with_suffix(".pub"))

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)  # A socket an address soon passes the usual 1,024.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 16384)), hard))

        self._reservation = socket.socket()  # Never listens: it keeps other labs off our port.
        self._reservation.bind(("127.0.0.1", 0))
        self.port = self._reservation.getsockname()[1]

        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._main(ready)), name="lab-ssh", daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._reservation.close()

    async def _main(self, ready: threading.Event) -> None:
        self._loop = asyncio.get_running_loop()
        while not self._stop.is_set():
            try:
                await self._look()
            except Exception:  # A real cloud may be busy for a moment.
                logging.getLogger(__name__).exception("Could not follow the running instances")
            ready.set()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._stop.wait(), POLL_SECONDS)
        async with self._looking:
            self._follow([])

    async def _look(self) -> None:
        """Catch up with the cloud as of this call. Callers that queue up share one look."""
        asked_at = time.monotonic()
        async with self._looking:
            if self._looked_at < asked_at and not self._stop.is_set():
                self._looked_at = time.monotonic()
                self._follow(await asyncio.to_thread(self._hosts))

    def _follow(self, hosts: list[Host]) -> None:
        before, self._machines = self._machines, {}
        for host in hosts:
            key = (host.id, host.boot_disk)
            machine = self._machines[key] = before.pop(key, None) or Machine(host, self._quirks, self._homes)
            machine.host = host
        for machine in before.values():
            machine.power_off()

        self._answering = {
            address: machine
            for machine in self._machines.values()
            if machine.host.has_ssh and machine.uptime >= machine.quirks.port_after
            for address in machine.host.addresses
            if _is_lab_address(address)
        }
        exposed = {address for address, machine in self._answering.items() if machine.is_open(self.port, CONTROLLER)}
        for address in self._listeners.keys() - exposed:
            self._loop.remove_reader(self._listeners[address])
            self._listeners.pop(address).close()
        for address in exposed - self._listeners.keys():
            listener = self._listeners[address] = socket.create_server((address, self.port), backlog=1024)
            listener.setblocking(False)
            self._loop.add_reader(listener, self._accept, listener, address)

    def _accept(self, listener: socket.socket, address: str) -> None:
        with suppress(BlockingIOError, ConnectionError):
            sock = listener.accept()[0]
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._start(self._serve(sock, address, via=None))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _serve(self, sock: socket.socket, address: str, via: str | None) -> None:
        await self._look()  # An address that was just recycled must not show its last owner's key.
        machine = self._answering.get(address)
        if machine is None or (via is None and (machine.quirks.behind_bastion or address not in self._listeners)):
            sock.close()
            return
        if machine.quirks.max_startups is not None and machine.startups >= machine.quirks.max_startups:
            self.dropped[machine.host.name] += 1
            sock.close()
            return

        login = Login(machine.host.name, machine.host.id, address, via)
        session = Session(machine, self._user_key, partial(self.logins.append, login), partial(self._forward, machine))
        options = self._options(machine.host.id, machine.host.boot_disk)
        machine.startups += 1
        try:
            with suppress(asyncssh.Error, OSError):  # Port probes, and logins that were denied.
                await asyncssh.run_server(sock, options=options, server_factory=lambda: session)
        finally:
            machine.startups -= 1

    async def _forward(self, bastion: Machine, address: str, port: int) -> asyncssh.SSHForwarder:
        """Hand the channel straight to the other instance: with no dialling, nothing outside the lab is in reach."""
        await self._look()
        machine = self._answering.get(address)
        if port != self.port or machine is None or not machine.is_open(port, *bastion.host.addresses):
            raise asyncssh.ChannelOpenError(asyncssh.OPEN_CONNECT_FAILED, "Connection refused")
        near, far = socket.socketpair()
        self._start(self._serve(far, address, via=bastion.host.name))
        _transport, peer = await self._loop.create_connection(asyncssh.SSHForwarder, sock=near)
        return asyncssh.SSHForwarder(peer)


@cache
def _is_lab_address(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    return parsed.version == 4 and parsed.is_loopback and address != "127.0.0.1"


def _new_options() -> asyncssh.SSHServerConnectionOptions:
    return asyncssh.SSHServerConnectionOptions(
        server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
        kex_algs=["curve25519-sha256"],  # The post-quantum default costs many times the CPU.
        compression_algs=["none"],
        gss_host=None,
        process_factory=shell.run,
        sftp_factory=shell.Sftp,
        allow_scp=True,
        encoding=None,
        line_editor=False,
        agent_forwarding=False,
    )

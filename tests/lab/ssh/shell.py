"""Runs a login's commands and file transfers, as the current user, in the instance's scratch home."""

from __future__ import annotations

import asyncio
import os
import pty
import re
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

import asyncssh

from .machine import Machine


class Sftp(asyncssh.SFTPServer):
    def __init__(self, channel: asyncssh.SSHServerChannel[bytes]) -> None:
        super().__init__(channel)
        self._home = os.fsencode(channel.get_extra_info("machine").home)

    def map_path(self, path: bytes) -> bytes:
        return os.path.join(self._home, path)


async def run(process: asyncssh.SSHServerProcess[bytes]) -> None:
    machine: Machine = process.get_extra_info("machine")
    if machine.quirks.forced_reply is not None:
        process.stdout.write(f"{machine.quirks.forced_reply}\n".encode())
        process.exit(0)
        return

    # Ansible asks for "~user", and this machine has no such account.
    user = process.get_extra_info("username")
    command = re.sub(rf"(?<=\s)~{re.escape(user)}\b", "~", process.command or "exec /bin/sh")
    with suppress(asyncssh.Error, OSError):  # The client hung up.
        status = await (_on_terminal if process.term_type else _on_pipes)(process, machine, command)
        process.exit(status if status >= 0 else 128 - status)


async def _on_pipes(process: asyncssh.SSHServerProcess[bytes], machine: Machine, command: str) -> int:
    child = await _spawn(process, machine, command, subprocess.PIPE)
    assert child.stdin
    assert child.stdout
    assert child.stderr
    outputs = [(child.stdout, process.stdout), (child.stderr, process.stderr)]
    return await _attend(process, child, child.stdin.write, child.stdin.close, outputs)


async def _on_terminal(process: asyncssh.SSHServerProcess[bytes], machine: Machine, command: str) -> int:
    loop = asyncio.get_running_loop()
    master, slave = pty.openpty()
    screen = asyncio.StreamReader()
    reading, _protocol = await loop.connect_read_pipe(lambda: _Screen(screen), os.fdopen(master, "rb", 0))
    keyboard, _protocol = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(os.dup(master), "wb", 0))
    try:
        with os.fdopen(slave, "rb", 0):
            child = await _spawn(process, machine, command, slave)
        return await _attend(process, child, keyboard.write, lambda: None, [(screen, process.stdout)])
    finally:
        reading.close()
        keyboard.close()


class _Screen(asyncio.StreamReaderProtocol):
    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(None)  # A terminal ends in EIO, which would discard what is still unread.


async def _spawn(
    process: asyncssh.SSHServerProcess[bytes], machine: Machine, command: str, stream: int
) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_shell(
        command,
        stdin=stream,
        stdout=stream,
        stderr=stream,
        cwd=machine.home,
        env=machine.environment(process.get_extra_info("username")),
        start_new_session=True,
    )


async def _attend(
    process: asyncssh.SSHServerProcess[bytes],
    child: asyncio.subprocess.Process,
    write: Callable[[bytes], None],
    end_input: Callable[[], None],
    outputs: list[tuple[asyncio.StreamReader, asyncssh.SSHWriter[bytes]]],
) -> int:
    """Carry bytes both ways until the child ends. It does not outlive its channel."""

    async def feed() -> None:
        with suppress(asyncssh.Error):
            while True:
                with suppress(asyncssh.TerminalSizeChanged):
                    if not (data := await process.stdin.read(65536)):
                        break
                    write(data)
        end_input()
        await process.channel.wait_closed()
        kill()

    def kill() -> None:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

    async def copy(source: asyncio.StreamReader, target: asyncssh.SSHWriter[bytes]) -> None:
        while data := await source.read(65536):
            target.write(data)
            await target.drain()

    feeding = asyncio.create_task(feed())
    try:
        await asyncio.gather(*(copy(source, target) for source, target in outputs))
        return await child.wait()
    finally:
        feeding.cancel()
        kill()
        await child.wait()

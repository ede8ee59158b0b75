"""What runs inside an instance: the guest agent, which installs SSH keys, and whatever writes to the serial port."""

from __future__ import annotations

from ..cloud import Access
from ..history import Row
from . import catalog, errors, firewalls
from .links import path_of
from .world import Call, World

_BUFFER_BYTES = 1024 * 1024
_BOOT_LOG = """\
[    0.000000] Linux version 6.1.0-40-cloud-amd64 (debian-kernel@lists.debian.org)
[    0.000000] DMI: Google Google Compute Engine/Google Compute Engine, BIOS Google
[    1.204113] EXT4-fs (sda1): mounted filesystem with ordered data mode.
[    1.893410] systemd[1]: Hostname set to <{name}>.
[\x1b[0;32m  OK  \x1b[0m] Reached target network-online.target - Network is Online.
[\x1b[0;32m  OK  \x1b[0m] Started google-guest-agent.service - Google Compute Engine Guest Agent.
{ssh}

{name} login: """
_SSH_STARTED = "[\x1b[0;32m  OK  \x1b[0m] Started ssh.service - OpenBSD Secure Shell server."
_SSH_FAILED = """\
sshd[412]: sshd: no hostkeys available -- exiting.
[\x1b[0;1;31mFAILED\x1b[0m] Failed to start ssh.service - OpenBSD Secure Shell server."""


def has_ssh(world: World, instance: Row) -> bool:
    return catalog.family_of(world, world.boot_disk(instance)) != "no-ssh"


def access(world: World, instance: Row) -> Access:
    return Access(firewalls.openings(world, instance), _keys(world, instance))


def _keys(world: World, instance: Row) -> frozenset[tuple[str | None, str]]:
    """The agent follows the metadata for as long as the instance runs. Google's images refuse a login as root."""
    project = world.knobs.project_metadata
    own = {item["key"]: item.get("value", "") for item in instance["metadata"].get("items", ())}
    if _is_true({**project, **own}.get("enable-oslogin")):
        return frozenset()
    inherited = "" if _is_true(own.get("block-project-ssh-keys")) else project.get("ssh-keys", "")
    entries = (line.strip().partition(":") for line in f"{own.get('ssh-keys', '')}\n{inherited}".split("\n"))
    return frozenset((user, key) for user, _colon, key in entries if key and user != "root" and " " not in user)


def _is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "y", "yes", "1")


def print_to_console(world: World, instance: Row, text: str) -> None:
    boot = (instance["id"], instance.get("lastStartTimestamp"))
    world.printed[boot] = world.printed.get(boot, "\r\n") + text


def serial_port_output(world: World, call: Call) -> Row:
    """Each start begins with an empty buffer."""
    instance = world.get(call.target)
    if instance["status"] != "RUNNING":
        raise errors.not_ready(path_of(instance))
    log = _BOOT_LOG.format(name=instance["name"], ssh=_SSH_STARTED if has_ssh(world, instance) else _SSH_FAILED)
    text = log.replace("\n", "\r\n") + world.printed.get((instance["id"], instance.get("lastStartTimestamp")), "")
    written = text.encode(errors="surrogateescape") if call.parameters.get("port", 1) == 1 else b""
    asked = int(call.parameters.get("start", 0))
    start = min(len(written), max(0, len(written) - _BUFFER_BYTES, asked + len(written) if asked < 0 else asked))
    return {
        "kind": "compute#serialPortOutput",
        "contents": written[start:].decode(errors="backslashreplace"),
        "start": str(start),
        "next": str(len(written)),
        "selfLink": f"{instance['selfLink']}/serialPortOutput",
    }

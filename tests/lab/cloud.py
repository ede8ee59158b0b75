"""What every cloud of the lab offers, simulated or real."""

from __future__ import annotations

import ipaddress
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from .wire import Request, Response

Trouble = Literal["refused", "throttled", "unavailable", "expired_token"]
Kind = Literal["instance", "address", "volume", "port", "key", "firewall"]


@dataclass
class Settings:
    """How a simulator behaves. A test may change these while it runs."""

    boot_seconds: float = 0
    list_lag: float = 0  # Lists show the cloud as it was this long ago; a read by id is always fresh.
    page_size: int | None = None  # Caps every page below the provider's own limit.
    speed: float = 1  # Simulated seconds to a real one. Set it before the first request.
    bare: bool = False  # The projects start with no key, firewall or rule. Set it before the simulator is built.
    skipped: float = 0  # Add to this to jump ahead in time.
    postponed: float = 0  # Add to this to make all work that is under way take that much longer.

    def now(self) -> float:
        return time.monotonic() * self.speed + self.skipped


@dataclass(frozen=True)
class Opening:
    """Inbound traffic that the cloud lets through to an instance."""

    protocol: str  # tcp, udp or icmp.
    first_port: int  # For icmp, both ports are 0.
    last_port: int
    source: str  # A CIDR. A rule that names a tag or a group gives one opening for each address of each member.

    def admits(self, protocol: str, port: int, source: str) -> bool:
        """Whether it lets in this port from all of this address or CIDR."""
        inner, outer = ipaddress.ip_network(source), ipaddress.ip_network(self.source, strict=False)
        is_inside = inner.version == outer.version and inner.subnet_of(outer)
        return protocol == self.protocol and self.first_port <= port <= self.last_port and is_inside


# What an instance with no firewall at all lets in.
ALL_OPEN = frozenset(
    Opening(protocol, *ports, source)
    for protocol, ports in (("tcp", (1, 65535)), ("udp", (1, 65535)), ("icmp", (0, 0)))
    for source in ("0.0.0.0/0", "::/0")
)


@dataclass(frozen=True)
class Access:
    """Who can reach an instance, and who can log in to it, by the cloud's own rules."""

    openings: frozenset[Opening]
    # Each user with a line of their authorized_keys. None stands for the image's default user, LAB_SSH_USER.
    keys: frozenset[tuple[str | None, str]]

    def admits(self, port: int, source: str, protocol: str = "tcp") -> bool:
        return any(each.admits(protocol, port, source) for each in self.openings)


@dataclass(frozen=True)
class Host:
    """A running instance, as the lab's SSH server needs to know it."""

    id: str
    name: str
    addresses: tuple[str, ...]
    boot_disk: str = ""  # A new boot disk brings a new host key.
    has_ssh: bool = True  # False for the image `no-ssh`.
    access: Access | None = None  # Set only in a bare project. Without it, the port is open and LAB_SSH_KEY logs in.


class Cloud(Protocol):
    provider: str
    violations: list[str]  # Breaches of the provider's contract that the real thing might let pass in silence.

    def handle(self, request: Request) -> Response:
        """Answer one request. Called from many threads."""

    def environment(self, base_url: str, directory: Path) -> dict[str, str]:
        """The variables that lead a module to this cloud at base_url. Files that they name go in directory."""

    def is_write(self, request: Request) -> bool:
        """Whether the request asks for a change. Getting a token or waiting for an operation does not."""

    def trouble(self, kind: Trouble, request: Request) -> Response:
        """This provider's way of saying no, without carrying the request out."""

    def hosts(self) -> list[Host]:
        """The instances that are running now."""


@dataclass(frozen=True)
class Held:
    """One thing that a cloud holds."""

    kind: Kind
    id: str
    name: str  # An address with no name of its own goes by its IP.
    location: str
    status: str  # For an instance: running, stopped, building or error. Otherwise the provider's own word.
    attached_to: str | None = None  # An instance's id.
    dies_with_instance: bool = False  # A boot disk, or a port that the cloud made.
    ips: tuple[str, ...] = ()
    size: str = ""  # For an instance, the name of its type or flavor. For a volume, its GB.
    image: str = ""  # The image of an instance's boot disk: its name, or on GCE its family.
    boot_disk: str = ""  # Changes each time that an instance gets a new boot disk.
    raw: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)


@dataclass(frozen=True)
class Disruption:
    """A time in which an instance that had been running was stopped, or any instance was resized or rebuilt.

    It lasts until the instance runs again or, if it was stopped before, until the work has ended.
    """

    name: str
    began: float  # On the cloud's clock.
    ended: float  # Infinity if it still lasts.
    was_running: bool
    wipes: int  # How often the boot disk was replaced meanwhile.


class Operator(Protocol):
    """A person at the provider's console: sees the truth, and changes things behind the collection's back.

    Nothing it does passes the gateway, lags or counts against a rate limit, and each change is complete on return.
    """

    def holdings(self) -> list[Held]:
        """Every instance, reserved or floating address, volume and instance port of the project."""

    def shared(self) -> list[Held]:
        """Every key pair, security group, Cloud Firewall and GCE firewall rule, the lab's own ones too."""

    def access(self, instance: Held) -> Access:
        """Also in a project that is not bare."""

    def use_firewall_of(self, instance: Held, other: Held) -> None:
        """Put the other instance behind the firewalls of the first."""

    def leave_room(self, location: str, more: int | None) -> None:
        """Let just this many more instances fit in a zone or region, or any number. Simulators only."""

    def disruptions(self) -> list[Disruption]:
        """The cloud's own record, for the instances that exist."""

    def create_instance(self, name: str) -> Held:
        """A running instance with no mark, of the lab's smallest size, in its first location."""

    def create_volume(self, name: str, location: str | None = None) -> Held: ...

    def create_address(self, *, location: str | None = None) -> Held: ...

    def delete(self, held: Held) -> None: ...

    def rename(self, instance: Held, name: str) -> None: ...

    def move_volume(self, volume: Held, instance: Held | None) -> None:
        """Detach the volume, and attach it to the instance if one is given."""

    def allow(self, kind: Kind, more: int) -> None:
        """Set the quota so that just this many more instances, addresses or volumes fit."""

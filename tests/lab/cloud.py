"""What every cloud of the lab offers, simulated or real."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from .wire import Request, Response

Trouble = Literal["refused", "throttled", "unavailable", "expired_token"]
Kind = Literal["instance", "address", "volume", "port"]


@dataclass
class Settings:
    """How a simulator behaves. A test may change these while it runs."""

    boot_seconds: float = 0
    list_lag: float = 0  # Lists show the cloud as it was this long ago; a read by id is always fresh.
    page_size: int | None = None  # Caps every page below the provider's own limit.
    speed: float = 1  # Simulated seconds to a real one. Set it before the first request.
    skipped: float = 0  # Add to this to jump ahead in time.

    def now(self) -> float:
        return time.monotonic() * self.speed + self.skipped


@dataclass(frozen=True)
class Host:
    """A running instance, as the lab's SSH server needs to know it."""

    id: str
    name: str
    addresses: tuple[str, ...]
    boot_disk: str = ""  # A new boot disk brings a new host key.
    has_ssh: bool = True  # False for the image `no-ssh`.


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

    def disruptions(self) -> list[Disruption]:
        """The cloud's own record, for the instances that exist."""

    def create_instance(self, name: str) -> Held:
        """A running instance with no mark, of the lab's smallest size, in its first location."""

    def create_volume(self, name: str) -> Held: ...

    def create_address(self) -> Held: ...

    def delete(self, held: Held) -> None: ...

    def rename(self, instance: Held, name: str) -> None: ...

    def move_volume(self, volume: Held, instance: Held | None) -> None:
        """Detach the volume, and attach it to the instance if one is given."""

    def allow(self, kind: Kind, more: int) -> None:
        """Set the quota so that just this many more instances, addresses or volumes fit."""

"""The state of one account, with its clock and its event log."""

from __future__ import annotations

import ipaddress
import itertools
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..cloud import Disruption, Settings
from ..history import Row, Table, Timeline
from .api import Refusal
from .catalog import SUBNET_RANGE, USERNAME, Catalog, seeded_firewalls
from .knobs import Knobs, Quirks

PRIVATE_RANGE = "127.168.128.0/17"  # Stands for 192.168.128.0/17.
PUBLIC_RANGE = "127.160.0.0/13"
_ACCOUNT_LIMIT = (
    "You've reached a limit for the number of active services on your account. "
    "Please contact Support to request an increase and provide the total number of services you may need."
)


class Pool:
    """Hands out a released address before a new one, so that stale knowledge of an address hurts."""

    def __init__(self, network: str) -> None:
        hosts = map(str, ipaddress.IPv4Network(network).hosts())
        self._fresh = (host for host in hosts if not host.endswith((".0", ".1", ".255")))
        self._released: list[str] = []

    def take(self) -> str:
        return self._released.pop() if self._released else next(self._fresh)

    def release(self, address: str) -> None:
        self._released.append(address)


@dataclass
class Machine:
    """What lies behind an instance's row."""

    id: int
    asked: Row  # The create's body as the last rebuild changed it. The API never shows keys or user data again.
    jobs: deque[Callable[[], None]] = field(default_factory=deque)  # The first is running.
    config_id: int | None = None
    disks: list[Row] = field(default_factory=list)  # The first is the boot disk.
    image: str = ""  # What is on the boot disk. The row's `image` is what was last asked for.
    root_keys: tuple[str, ...] = ()  # What is in root's authorized_keys on the boot disk.
    interfaces: list[Row] = field(default_factory=list)
    config_lists_interfaces: bool = False
    vpc_ips: list[Row] = field(default_factory=list)
    volumes: set[str] = field(default_factory=set)
    create_failed: bool = False
    deleted: bool = False
    changing: bool = False  # A resize, rebuild or reboot is under way, whatever the status says.
    rebooting: bool = False
    busy_until: float = -math.inf
    disruptions: list[Disruption] = field(default_factory=list)

    @property
    def key(self) -> str:
        return str(self.id)

    @property
    def boot_disk(self) -> str:
        return str(self.disks[0]["id"]) if self.disks else ""


class Account:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.quirks = Quirks()
        self.knobs = Knobs()
        self.catalog = Catalog(settings.bare)
        self.timeline = Timeline(settings)
        self.instant = False  # While the operator works, nothing takes time.

        self.instances = Table(self.timeline)
        self.volumes = Table(self.timeline)
        self.ips = Table(self.timeline)
        self.events = Table(self.timeline)
        self.firewalls = Table(self.timeline)
        self.machines: dict[str, Machine] = {}
        self.reserved: set[str] = set()
        self.vpc_addresses: set[str] = set()
        self.locks: dict[str, Row] = {}
        self.devices: dict[tuple[str, int], dict[int, Row]] = {}  # By what is guarded, and then by firewall.
        self.interface_owners: dict[str, Machine] = {}

        self.labels: dict[tuple[str, str], list[str]] = {}  # The spellings in use, by kind and lower case.
        self.tag_spellings: dict[str, str] = {}
        self.recent_creates: deque[float] = deque()
        self.public_pool, self.private_pool, self.vpc_pool = Pool(PUBLIC_RANGE), Pool(PRIVATE_RANGE), Pool(SUBNET_RANGE)
        self._ids = itertools.count(70_000_001)
        for row in () if settings.bare else seeded_firewalls():
            self.firewalls.put(str(row["id"]), row)
            self.labels["Cloud Firewall", row["label"]] = [row["label"]]
        self.firewalls.settle()

    def new_id(self) -> int:
        return next(self._ids)

    def timestamp(self) -> str:
        ago = (self.settings.now() - self.timeline.now()) / self.settings.speed
        return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - ago))

    def after(self, seconds: float, callback: Callable[[], object]) -> None:
        if self.instant:
            callback()
        else:
            self.timeline.after(seconds, callback)

    def check_quota(self, kind: str, refusal: str = _ACCOUNT_LIMIT) -> None:
        if self.count(kind) >= self.knobs.quotas[kind]:
            raise Refusal(refusal)

    def count(self, kind: str) -> int:
        held = {"address": self.reserved, "volume": self.volumes, "firewall": self.firewalls}
        return len(held.get(kind, self.instances))

    def count_in(self, region: str) -> int:
        return sum(row["region"] == region for row in self.instances.rows())

    def firewalls_of(self, kind: str, number: int) -> list[Row]:
        return [self.firewalls[str(firewall)] for firewall in self.devices.get((kind, number), ())]

    def refuse_second_firewall(self, kind: str, number: int) -> None:
        if any(row["status"] == "enabled" for row in self.firewalls_of(kind, number)):
            raise Refusal("Too many active firewalls attached to Linode")

    def require_capability(self, region: str, capability: str, field_name: str) -> None:
        if capability not in self.catalog.regions[region]["capabilities"]:
            raise Refusal(f"{capability} is not available in this region", field_name)

    def schedule_event(self, action: str, kind: str, row: Row) -> str:
        number = self.new_id()
        event = {
            "id": number,
            "action": action,
            "status": "scheduled",
            "percent_complete": 0,
            "entity": entity(kind, row),
            "secondary_entity": None,
            "created": self.timestamp(),
            "username": USERNAME,
            "message": "",
            "seen": False,
            "read": False,
            **dict.fromkeys(("duration", "rate", "time_remaining")),
        }
        self.events.put(str(number), event)
        return str(number)

    def notify(self, action: str, row: Row) -> None:
        self.events.change(self.schedule_event(action, "linode", row), status="notification", percent_complete=None)

    def start_event(self, key: str) -> None:
        status = "in_progress" if self.quirks.newer_event_statuses else "started"
        self.events.change(key, status=status, percent_complete=10)

    def end_event(self, key: str, failure: str | None = None) -> None:
        success = "completed" if self.quirks.newer_event_statuses else "finished"
        # A failed job reads 100 per cent too.
        self.events.change(key, status="failed" if failure else success, percent_complete=100, message=failure or "")


def entity(kind: str, row: Row) -> Row:
    collection = "volumes" if kind == "volume" else "linode/instances"
    return {"id": row["id"], "type": kind, "label": row["label"], "url": f"/v4/{collection}/{row['id']}"}

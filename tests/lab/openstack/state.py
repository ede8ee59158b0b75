"""What the simulated cloud holds, and the switches that make it another kind of cloud."""

from __future__ import annotations

import itertools
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone

from ..cloud import Settings
from ..history import Row, Table, Timeline

OPERATOR_HEADER = "x-lab-operator"
PROJECT_ID = "5f0d1c8e7a6b4c3d9e2f1a0b8c7d6e5f"
ADMIN_PROJECT_ID = "a1b2c3d4e5f64a7b8c9d0e1f2a3b4c5d"
REGION = "RegionOne"
IMAGES = ("cirros", "cirros-next", "no-ssh")
ZONES = ("nova", "nova-b", "full")
NEWEST_MICROVERSION = "2.104"

DEFAULT_QUOTAS = {
    "compute": {
        "instances": 10_000,
        "cores": -1,
        "ram": -1,
        "metadata_items": 128,
        "key_pairs": 100,
        "server_groups": 10,
        "server_group_members": 10,
    },
    "network": {
        "floatingip": 10_000,
        "port": 20_000,
        "network": 100,
        "subnet": 100,
        "router": 10,
        "security_group": 100,
        "security_group_rule": 100,
    },
    "volume": {"volumes": 20_000, "gigabytes": 1_000_000, "per_volume_gigabytes": -1, "snapshots": 10, "backups": 10},
}


@dataclass(eq=False)
class Knobs:
    """A test may set these at any time. The operator sees through those that hide or forbid."""

    max_microversion: str = NEWEST_MICROVERSION
    mysql_regex: bool = False  # As Nova on MySQL: in `?name=`, case is ignored and `|` is a plain character.
    routers_forbidden: bool = False  # 403.
    routers_hidden: bool = False  # Routers and their ports are in no list, as on another project's shared network.
    quotas_forbidden: bool = False  # 403 on quotas and limits, in all three services.
    quotas_hidden: bool = False  # 404 instead, and Neutron does not list the extensions.
    no_external_network: bool = False
    no_cinder: bool = False  # Applies to tokens that are issued from now on.
    hidden_extensions: set[str] = field(default_factory=set)  # Aliases that Neutron does not list.
    availability_zones: list[str] = field(default_factory=lambda: list(ZONES))  # The first is Nova's default.
    volume_zones: list[str] = field(default_factory=lambda: list(ZONES))  # The first is Cinder's default.
    room: dict[str, int] = field(default_factory=lambda: {"full": 0})  # The most servers that a zone's hosts can run.
    racing_rules: bool = False  # As when equal rules arrive at once: Neutron does not notice the duplicate.
    cross_az_attach: bool = True
    no_router_plugin: bool = False  # 404 on routers and floating IPs, as with provider networks alone.
    soft_delete: bool = False  # As with reclaim_instance_interval. Only forceDelete reclaims a server.
    no_address_descriptions: bool = False  # As at Open Telekom Cloud: a floating IP's description is dropped.
    servers_in_down_cell: set[str] = field(default_factory=set)  # Ids.
    failing_servers: set[str] = field(default_factory=set)  # Names that end in ERROR without ever booting.
    failing_rebuilds: set[str] = field(default_factory=set)  # Names whose next rebuild ends in ERROR.
    sold_out_flavors: set[str] = field(default_factory=set)  # Names for which the scheduler finds no host.
    online_extend_forbidden: bool = False  # 403 for growing a volume that is in use.
    online_extend_unsupported: bool = False  # 202 instead, and the volume keeps its size.
    failing_volumes: set[str] = field(default_factory=set)  # Regular expressions, searched for in a new volume's name.


class State:
    def __init__(self, settings: Settings, knobs: Knobs) -> None:
        self.settings = settings
        self.knobs = knobs
        self._epoch = time.time() - settings.now()
        self.violations: list[str] = []
        self.timeline = Timeline(settings)
        self.quotas = {service: dict(limits) for service, limits in DEFAULT_QUOTAS.items()}
        self.usage: Counter[str] = Counter()  # Kept as we go, so that a create costs the same in a full project.
        self.serials: dict[str, int] = {}
        self._serial = itertools.count()
        self._last_moment = datetime.fromtimestamp(0, timezone.utc)
        self.actions: defaultdict[str, list[Row]] = defaultdict(list)  # For each server's id, oldest first.
        self.consoles: defaultdict[str, str] = defaultdict(str)  # What each server has printed since its boot log.

        self.servers = Table(self.timeline)
        self.deleted_servers = Table(self.timeline)
        self.flavors = Table(self.timeline)
        self.keypairs = Table(self.timeline)
        self.server_groups = Table(self.timeline)
        self.images = Table(self.timeline)
        self.networks = Table(self.timeline)
        self.subnets = Table(self.timeline)
        self.routers = Table(self.timeline)
        self.ports = Table(self.timeline)
        self.floating_ips = Table(self.timeline)
        self.security_groups = Table(self.timeline)
        self.security_group_rules = Table(self.timeline)
        self.volumes = Table(self.timeline)
        self.volume_types = Table(self.timeline)

    def timestamp(self, precise: bool = False) -> str:
        """In simulated time, because a client may count on these being no coarser than a second."""
        moment = datetime.fromtimestamp(self._epoch + self.timeline.now(), timezone.utc)
        if precise:  # No two are equal, so that they keep their order when the clock stands still.
            moment = self._last_moment = max(moment, self._last_moment + timedelta(microseconds=1))
        return moment.strftime("%Y-%m-%dT%H:%M:%S.%f" if precise else "%Y-%m-%dT%H:%M:%SZ")

    def new_id(self) -> str:
        """An id whose age is remembered, for lists that put the newest first."""
        made = str(uuid.uuid4())
        self.serials[made] = next(self._serial)
        return made

    def soon(self, callback: Callable[[], object]) -> None:
        """Everything asynchronous but a boot takes a tenth of the boot time."""
        self.timeline.after(self.settings.boot_seconds / 10, callback)

    def exceeds(self, service: str, resource: str, more: int = 1) -> bool:
        return 0 <= self.quotas[service][resource] < self.usage[resource] + more

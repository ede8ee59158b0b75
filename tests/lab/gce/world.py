"""All that the simulated cloud holds."""

from __future__ import annotations

import base64
import ipaddress
import itertools
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from fnmatch import fnmatchcase

from ..cloud import Settings
from ..history import Row, Table, Timeline
from . import errors, quotas
from .downtime import Downtime
from .links import ROOT, boot_entry, last, parent, path_of, region_of
from .switches import Failure, Knobs, Quirks

EXTERNAL_RANGE = "127.150.0.0/16"
_PACIFIC = timezone(timedelta(hours=-8))


@dataclass
class Call:
    """A request that has been routed and checked."""

    path: str
    parameters: Row = field(default_factory=dict)
    body: Row = field(default_factory=dict)

    @property
    def scope(self) -> str:
        """The path of its zone or region, or the project's path and `global`."""
        segments = self.path.split("/")
        return "/".join(segments[: 3 if segments[2:3] == ["global"] else 4])

    @property
    def target(self) -> str:
        """The path of the resource that it is about."""
        collection, *rest = self.path.removeprefix(f"{self.scope}/").split("/")
        return f"{self.scope}/{collection}/{rest[0] if rest else self.body['name']}"


@dataclass
class Work:
    """A write that has been accepted. `finish` completes it, or raises its operation's error."""

    target: Row
    finish: Callable[[], object]
    seconds: float | None = None  # None is as long as any plain operation.
    also_holds: list[Row] = field(default_factory=list)


class IpPool:
    """Hands out the address that was released last, so that a stale record of one soon points at a stranger."""

    def __init__(self, cidr: str) -> None:
        self.network = ipaddress.ip_network(cidr)
        self.taken: set[str] = set()
        self._fresh = (str(ip) for ip in self.network.hosts() if 1 < int(ip) % 256 < 255)
        self._released: list[str] = []

    def take(self, ip: str | None = None, avoid: Container[str] = ()) -> str:
        if ip is None or ip in self.taken:
            candidates = itertools.chain(reversed(self._released), self._fresh)
            ip = next(each for each in candidates if each not in self.taken and each not in avoid)
        if ip in self._released:
            self._released.remove(ip)
        self.taken.add(ip)
        return ip

    def release(self, ip: str) -> None:
        self.taken.remove(ip)
        self._released.append(ip)


class World:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.quirks = Quirks()
        self.knobs = Knobs()
        self.timeline = Timeline(settings)
        self.tables: dict[str, Table] = {}  # By the collection's path.
        self.usage: Counter[tuple[str | None, str]] = Counter()  # By region and metric.
        self.busy: dict[str, Row] = {}  # The running operation, by the id of a resource that it holds.
        self.reserved: dict[str, str] = {}  # An address's id, by its IP.
        self.downtime: dict[str, Downtime] = {}  # By the instance's id.
        self.former_ips: dict[str, tuple[str, ...]] = {}  # What an instance had before its last stop, by its id.
        self.resized_at: dict[str, float] = {}  # By the disk's id.
        self.doomed: set[str] = set()  # The ids of the instances whose insert or start is going to fail.
        self.unenforced: set[str] = set()  # The ids of the firewall rules whose insert has not ended.
        self.printed: dict[tuple[str, str | None], str] = {}  # After the boot log, by instance id and start time.
        self.at_console = False  # The operator is subject to no quota and no planted failure.
        self._rows: dict[str, Row] = {}
        self._ids: dict[str, str] = {}  # By path.
        self._pools: dict[str, IpPool] = {}
        self._serial = itertools.count(1)

    def new(self, kind: str, path: str, /, **fields: object) -> Row:
        """A resource that is not yet stored. Its id is too large for a float to hold."""
        usual_id = str(7_300_000_000_000_000_001 + 7919 * next(self._serial))
        identity = {"id": self.knobs.ids.pop(last(path), usual_id), "name": last(path)}
        return {**fields, **identity, "kind": f"compute#{kind}", "selfLink": ROOT + path, "creationTimestamp": now()}

    def fingerprint(self) -> str:
        return base64.b64encode(next(self._serial).to_bytes(8, "little")).decode()

    def pool(self, cidr: str = EXTERNAL_RANGE) -> IpPool:
        if cidr not in self._pools:
            self._pools[cidr] = IpPool(cidr)
        return self._pools[cidr]

    def by_id(self, identifier: str) -> Row | None:
        return self._rows.get(identifier)

    def find(self, path: str) -> Row | None:
        """By a path or a link, which may end in a name or an id."""
        path = path_of(path)
        row = self._rows.get(self._ids.get(path) or last(path))
        return row if row and parent(path_of(row)) == parent(path) else None

    def get(self, path: str, code: str | None = None) -> Row:
        row = self.find(path)
        if row is None:
            raise errors.not_found(path_of(path), code)
        return row

    def fresh(self, row: Row) -> Row:
        if row["id"] not in self._rows:
            raise errors.not_found(path_of(row), "RESOURCE_NOT_FOUND")
        return self._rows[row["id"]]

    def idle(self, row: Row) -> Row:
        if row["id"] in self.busy and not self.at_console:
            raise errors.not_ready(path_of(row))
        return row

    def every(self, collection: str) -> Iterator[Row]:
        for path, table in self.tables.items():
            if last(path) == collection:
                yield from table.rows()

    def put(self, row: Row) -> Row:
        """Store a row, less the fields that are None or empty lists: Google leaves those out."""
        row = {name: value for name, value in row.items() if value is not None and value != []}
        path = path_of(row)
        if row["kind"] == "compute#instance":
            row["fingerprint"] = self.fingerprint()
            self.downtime.setdefault(row["id"], Downtime(self.timeline)).follow(row)
        self._forget(row["id"])
        self._rows[row["id"]], self._ids[path] = row, row["id"]
        self.usage.update(quotas.used_by(row))
        if parent(path) not in self.tables:
            self.tables[parent(path)] = Table(self.timeline)
        return self.tables[parent(path)].put(row["id"], row)

    def change(self, row: Row, /, **fields: object) -> Row:
        return self.put({**self.fresh(row), **fields})

    def changing(self, instance: Row, finish: Callable[[], object], seconds: float | None = None) -> Work:
        """Work on the machine type or the boot disk of an instance that is down. By default a third of a boot."""
        downtime = self.downtime[instance["id"]]

        def end() -> None:
            try:
                finish()
            finally:
                downtime.is_changing = False

        downtime.is_changing = True
        return Work(instance, end, self.settings.boot_seconds / 3 if seconds is None else seconds)

    def boot_disk(self, instance: Row) -> Row | None:
        entry = boot_entry(instance)
        return self.find(entry["source"]) if entry else None

    def remove(self, row: Row) -> None:
        self._forget(self.fresh(row)["id"])
        self.tables[parent(path_of(row))].remove(row["id"])

    def _forget(self, identifier: str) -> None:
        if row := self._rows.pop(identifier, None):
            del self._ids[path_of(row)]
            self.usage.subtract(quotas.used_by(row))

    def settle(self) -> None:
        if self.settings.list_lag:
            for table in self.tables.values():
                table.settle()

    def check_quota(self, *wanted: Row) -> None:
        """Refuse unless these rows fit, each in the place of its stored self if it has one."""
        if self.at_console:
            return
        more: Counter[tuple[str | None, str]] = Counter()
        for row in wanted:
            more.update(quotas.used_by(row))
            more.subtract(quotas.used_by(self._rows.get(row["id"], {})))
        for (region, metric), amount in more.items():
            limit = quotas.limit(self.knobs, metric)
            if amount > 0 and self.usage[region, metric] + amount > limit:
                if metric == quotas.BLANK_DISKS:
                    metric, limit = "DISKS_TOTAL_GB", self.usage[region, "DISKS_TOTAL_GB"]
                raise errors.quota_exceeded(metric, limit, region)

    def occupants(self, zone: str) -> set[str]:
        """The ids of the instances that take up room in a zone."""
        here = (row for row in self.every("instances") if last(row["zone"]) == zone)
        return {row["id"] for row in here if row["status"] not in ("TERMINATED", "SUSPENDED")} - self.doomed

    def has_room_for(self, instance: Row) -> bool:
        zone = last(instance["zone"])
        return zone not in self.knobs.room or len(self.occupants(zone) - {instance["id"]}) < self.knobs.room[zone]

    def planted(self, failing: dict[str, Failure], row: Row, metric: str) -> errors.ApiError | None:
        """The failure that a test has chosen for this resource."""
        failure = next((kind for pattern, kind in failing.items() if fnmatchcase(row["name"], pattern)), None)
        if failure is None or self.at_console:
            return None
        scope = parent(parent(path_of(row)))
        region = None if last(scope) == "global" else region_of(scope)
        return {
            "stockout": errors.stockout(scope, self.quirks.stockout_has_details),
            "quota": errors.quota_exceeded(metric, self.usage[region, metric], region),
            "internal": errors.internal(),
            "insufficient_capacity": errors.insufficient_capacity(),
            "full_subnetwork": errors.full_subnetwork(),
        }[failure]


def now() -> str:
    return datetime.fromtimestamp(time.time(), _PACIFIC).isoformat(timespec="milliseconds")

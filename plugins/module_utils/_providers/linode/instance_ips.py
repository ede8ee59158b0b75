# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the IP addresses of instances. An instance's own row mixes public with private, and omits VPC addresses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..._engine.model.errors import CloudError
from .client import IPS, Client, Row
from .errors import is_read_refused
from .listing import MAX_PAGE_SIZE, MAX_READ_SINGLY
from .marks import mark_in
from .rebuild_record import RebuildRecord

VPC_IPS = "/vpcs/ips"


@dataclass(frozen=True)
class InstanceIps:
    public: str | None = None
    private: str | None = None
    vpc: str | None = None
    subnet_id: int | None = None


class IpReader:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._cache: dict[tuple[object, ...], InstanceIps] = {}
        self._may_list = True

    def vpc_ips_of_region(self, region: str | None) -> list[Row] | None:
        """Needs no ids, so it can run in parallel with the list of instances. None if there is more than one page."""
        with self._unless_refused():
            page = self._client.page(VPC_IPS, 1, MAX_PAGE_SIZE, {"region": region} if region else None)
            return list(page["data"]) if page["pages"] <= 1 else None
        return None

    def read(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None = None) -> list[InstanceIps]:
        new = [row for row in rows if _cache_key(row) not in self._cache]
        # An instance that is not running may have joined its VPC between the two lists.
        if any(row["status"] != "running" for row in new):
            vpc_ips = None
        if self._may_list and (len(new) > MAX_READ_SINGLY or vpc_ips is not None):
            with self._unless_refused():
                self._read_many(new, vpc_ips)
        # A rebuild can change a VPC address, which the row does not show.
        to_read = [row for row in rows if _cache_key(row) not in self._cache or _is_being_replaced(row)]
        self._client.executor.map(self._read_one, to_read)
        return [self._cache[_cache_key(row)] for row in rows]

    @contextmanager
    def _unless_refused(self) -> Iterator[None]:
        try:
            yield
        except CloudError as error:
            if not is_read_refused(error):
                raise
            self._may_list = False

    def _read_many(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None) -> None:
        if vpc_ips is None:
            vpc_ips = self._client.lists.matching(VPC_IPS, [{"linode_id": row["id"]} for row in rows])
        in_vpc = defaultdict(list)
        for ip in vpc_ips:
            in_vpc[ip["linode_id"]].append(ip)
        # An instance's only address is always public.
        mixed = [{"address": address} for row in rows if len(row["ipv4"]) > 1 for address in row["ipv4"]]
        listed = {(ip["linode_id"], ip["address"]): ip for ip in self._client.lists.matching(IPS, mixed)}
        for row in rows:
            if len(row["ipv4"]) <= 1:
                ips = [{"address": address, "public": True} for address in row["ipv4"]]
            else:
                ips = [listed[row["id"], address] for address in row["ipv4"] if (row["id"], address) in listed]
            if len(ips) == len(row["ipv4"]):
                self._cache[_cache_key(row)] = _classify(ips, in_vpc[row["id"]])

    def _read_one(self, row: Row) -> None:
        reply = self._client.unless_deleted(row["id"], self._client.get, "ips")
        ipv4 = reply["ipv4"] if reply else {}
        ips = [*ipv4.get("public", ()), *ipv4.get("private", ())]
        self._cache[_cache_key(row)] = _classify(ips, ipv4.get("vpc", ()))


def _cache_key(row: Row) -> tuple[object, ...]:
    """The cached addresses are valid until the row's addresses change, or until provisioning ends."""
    return row["id"], row["status"] == "provisioning", *row["ipv4"]


def _is_being_replaced(row: Row) -> bool:
    return RebuildRecord.in_mark(mark_in(row["tags"])) is not None


def _classify(ips: Sequence[Row], in_vpc: Sequence[Row]) -> InstanceIps:
    public = sorted((ip for ip in ips if ip["public"]), key=lambda ip: not ip.get("reserved"))
    private = next((ip["address"] for ip in ips if not ip["public"]), None)
    vpc = next((ip for ip in in_vpc if ip.get("address")), {})  # A routed range has no address.
    return InstanceIps(public[0]["address"] if public else None, private, vpc.get("address"), vpc.get("subnet_id"))

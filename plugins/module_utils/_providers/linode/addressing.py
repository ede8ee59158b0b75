# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which of an instance's addresses is which. Its own row mixes public with private, and leaves out those in a VPC."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..._engine.model.errors import CloudError
from .client import IPS, Row
from .errors import is_closed
from .listing import LARGEST_PAGE, Lister

VPC_IPS = "/vpcs/ips"
# Up to this many instances are asked one by one, which spares the scarcer limit on lists.
FEW = 3


@dataclass(frozen=True)
class Addresses:
    public: str | None = None
    private: str | None = None
    vpc: str | None = None
    subnet_id: int | None = None


class AddressBook:
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._known: dict[tuple[object, ...], Addresses] = {}
        self._may_list = True

    def vpc_ips_of_region(self, region: str) -> list[Row] | None:
        """Needs no ids, so it can go beside the list of instances. None if one page does not tell them all."""
        with self._unless_closed():
            page = self._lister.client.page(VPC_IPS, 1, LARGEST_PAGE, {"region": region})
            return list(page["data"]) if page["pages"] <= 1 else None
        return None

    def read(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None = None) -> list[Addresses]:
        new = [row for row in rows if _key(row) not in self._known]
        # An instance that is not up may have joined its VPC between the two lists.
        if any(row["status"] != "running" for row in new):
            vpc_ips = None
        if self._may_list and (len(new) > FEW or vpc_ips is not None):
            with self._unless_closed():
                self._read_together(new, vpc_ips)
        self._lister.client.executor.map(self._read_alone, [row for row in new if _key(row) not in self._known])
        return [self._known[_key(row)] for row in rows]

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            yield
        except CloudError as error:
            if not is_closed(error):
                raise
            self._may_list = False

    def _read_together(self, rows: Sequence[Row], vpc_ips: Sequence[Row] | None) -> None:
        if vpc_ips is None:
            vpc_ips = self._lister.matching(VPC_IPS, [{"linode_id": row["id"]} for row in rows])
        in_vpc = defaultdict(list)
        for ip in vpc_ips:
            in_vpc[ip["linode_id"]].append(ip)
        # A private address never comes alone.
        mixed = [{"address": address} for row in rows if len(row["ipv4"]) > 1 for address in row["ipv4"]]
        listed = {(ip["linode_id"], ip["address"]): ip for ip in self._lister.matching(IPS, mixed)}
        for row in rows:
            if len(row["ipv4"]) <= 1:
                ips = [{"address": address, "public": True} for address in row["ipv4"]]
            else:
                ips = [listed[row["id"], address] for address in row["ipv4"] if (row["id"], address) in listed]
            if len(ips) == len(row["ipv4"]):
                self._known[_key(row)] = _sorted_out(ips, in_vpc[row["id"]])

    def _read_alone(self, row: Row) -> None:
        reply = self._lister.client.unless_deleted(row["id"], self._lister.client.get, "ips")
        ipv4 = reply["ipv4"] if reply else {}
        self._known[_key(row)] = _sorted_out([*ipv4.get("public", ()), *ipv4.get("private", ())], ipv4.get("vpc", ()))


def _key(row: Row) -> tuple[object, ...]:
    """An answer holds until the row's addresses change, or the instance gets its configuration."""
    return row["id"], row["status"] == "provisioning", *row["ipv4"]


def _sorted_out(ips: Sequence[Row], in_vpc: Sequence[Row]) -> Addresses:
    public = sorted((ip for ip in ips if ip["public"]), key=lambda ip: not ip.get("reserved"))
    private = next((ip["address"] for ip in ips if not ip["public"]), None)
    vpc = next((ip for ip in in_vpc if ip.get("address")), {})  # A routed range has none.
    return Addresses(public[0]["address"] if public else None, private, vpc.get("address"), vpc.get("subnet_id"))

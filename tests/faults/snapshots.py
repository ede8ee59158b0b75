"""What a cloud holds at one moment, read through its operator, and the settings that a task's options ask for.

A setting has the name of the option that asks for it, so that it can be matched with the result's `drift`.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from lab.cloud import Access, Held
from support.profiles import Profile
from support.sites import CloudFixture

from .scenarios import OWN_PORT

Settings = dict[str, Any]


@dataclass(frozen=True)
class Snapshot:
    resources: list[Held]  # Boot disks and the ports that the cloud made are left out.
    settings: dict[str, Settings]  # By the instance's id.
    boot_disk_ids: frozenset[str] = frozenset()  # On GCE. One that is attached to nothing is also in `resources`.
    # These two are read only in a bare project.
    shared: list[Held] = field(default_factory=list)
    access: dict[str, Access] = field(default_factory=dict)  # By the instance's id.

    @property
    def ids(self) -> set[str]:
        return {each.id for each in self.resources}

    def find(self, resource_id: str) -> Held | None:
        return next((each for each in self.resources if each.id == resource_id), None)

    def instance(self, name: str) -> Held | None:
        return next((each for each in self.resources if (each.kind, each.name) == ("instance", name)), None)

    def without_boot_disks(self) -> Snapshot:
        """On GCE, an unfinished replacement can leave the old or the new boot disk for the rerun to deal with."""
        return replace(self, resources=[each for each in self.resources if each.id not in self.boot_disk_ids])


def is_bare(cloud: CloudFixture) -> bool:
    return bool(getattr(cloud.backend, "settings", cloud.backend).bare)


def access_to(cloud: CloudFixture, instance: Held) -> Access | None:
    """None if the cloud has finished deleting the instance since it was listed."""
    try:
        access: Access = cloud.operator.access(instance)
    except Exception:
        if any(each.id == instance.id for each in cloud.held("instance")):
            raise
        return None
    return access


def take_snapshot(cloud: CloudFixture, ignored: Collection[str] = ()) -> Snapshot:
    """The resources whose ids are in `ignored` do not count among the settings of an instance."""
    everything: list[Held] = cloud.operator.holdings()
    read_own_settings = {"gce": _on_gce, "linode": _on_linode, "openstack": _on_openstack}[cloud.profile.provider]
    settings = {}
    for instance in (each for each in everything if each.kind == "instance"):
        attached = [each for each in everything if each.attached_to == instance.id and each.id not in ignored]
        volumes = [each.raw for each in attached if each.kind == "volume" and not each.dies_with_instance]
        settings[instance.id] = {
            "state": instance.status,
            "tags": cloud.profile.tags_of(instance),
            "address": [each.ips[0] in instance.ips for each in attached if each.kind == "address"],
            "data_volumes": sorted(int(volume.get("size") or volume["sizeGb"]) for volume in volumes),
            **read_own_settings(cloud, instance, attached),
        }
    boot_disk_ids = frozenset(each.id for each in everything if each.kind == "volume" and "sourceImage" in each.raw)
    snapshot = Snapshot([each for each in everything if not each.dies_with_instance], settings, boot_disk_ids)
    if not is_bare(cloud):
        return snapshot
    access = {each.id: found for each in everything if each.kind == "instance" and (found := access_to(cloud, each))}
    return replace(snapshot, shared=cloud.operator.shared(), access=access)


def settings_asked_by(options: dict[str, Any], profile: Profile) -> Settings:
    asked = {
        "state": "stopped" if options["state"] == "stopped" else "running",
        "address": [True] if profile.address.keys() <= options.keys() else [],
        "data_volumes": sorted(volume["size"] for volume in options.get("data_volumes", ())),
        profile.size_option: options[profile.size_option],
    }
    if "tags" not in options:
        return asked
    asked["tags"] = sorted(options["tags"])
    if profile.provider == "gce":
        return {**asked, "labels": options["labels"], "subnetwork": [options["subnetwork"]]}
    if profile.provider == "linode":
        return {**asked, "firewall": [options["firewall"]], "vpc_subnet": [options["vpc_subnet"]]}
    nics = sorted(nic.get("net-name") or nic["port-name"] for nic in options["nics"])
    return {**asked, "nics": nics, "security_groups": [sorted(options["security_groups"])] * len(nics)}


def _on_gce(cloud: CloudFixture, instance: Held, attached: list[Held]) -> Settings:
    return {
        "machine_type": instance.raw["machineType"].rpartition("/")[2],
        "labels": instance.raw.get("labels", {}),
        "subnetwork": [nic["subnetwork"].rpartition("/")[2] for nic in instance.raw["networkInterfaces"]],
    }


def _on_linode(cloud: CloudFixture, instance: Held, attached: list[Held]) -> Settings:
    catalog = cloud.backend.account.catalog
    subnets = {subnet["id"]: subnet["label"] for vpc in catalog.vpcs.values() for subnet in vpc["subnets"]}
    firewalls = {each.id: each.name for each in cloud.operator.shared()}
    return {
        "type": instance.raw["type"],
        "firewall": [firewalls.get(str(each)) for each in instance.raw["firewall_ids"]],
        "vpc_subnet": [subnets[nic["subnet_id"]] for nic in instance.raw["interfaces"] if nic.get("subnet_id")],
    }


def _on_openstack(cloud: CloudFixture, instance: Held, attached: list[Held]) -> Settings:
    """Security groups are read port by port, because the server's own list is only a summary of its ports."""
    rows = (*cloud.operator.listing("network", "/networks"), *cloud.operator.listing("network", "/security-groups"))
    names = {row["id"]: row["name"] for row in rows}
    ports = [each.raw for each in attached if each.kind == "port"]
    return {
        "flavor": instance.raw["flavor"]["original_name"],
        "nics": sorted(OWN_PORT if port["name"] == OWN_PORT else names[port["network_id"]] for port in ports),
        "security_groups": sorted(sorted(names[group] for group in port["security_groups"]) for port in ports),
    }

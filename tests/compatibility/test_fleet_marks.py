"""Every later version must understand the expiries, rolls, firewalls and key pairs that a released one has stored.

Each fleet-v*.json holds one deployment in each cloud. Add a file for a new version; never edit one. `${KIND}` stands
for the id of the last resource of that kind above it. Everything in the group of the web servers has expired.

| Name | Its state |
|---|---|
| web1 | Down, in the middle of its replacement. On Linode, it is rebuilt but lacks its volume and its VLAN. |
| web2 | Gone, but for its address and its volume |
| web3, web4 | In the same roll: one is stopped and waits for its turn, and one is done |
| db1, db2 | Down, in the middle of a resize and of a restart. They have no group, firewall or expiry. |
| db3 | Resized, but not yet confirmed as ready |
"""

from __future__ import annotations

import json
from pathlib import Path
from string import Template

import pytest

from lab.openstack.client import wait_until
from support.profiles import PUBLIC_KEY

FIXTURES = sorted(Path(__file__).parent.glob("fleet-v*.json"))
OFFICE = "203.0.113.0/24"
PORTS = [{"port": 22, "from": OFFICE}, {"port": 6443, "from": "deployment"}]
SHOP = {"deployment": "Shop.eu"}


def plant_on_gce(site, resource, ids):
    site.backend.quirks.labels_address_at_insert = True
    if "id" in resource:  # The name of a new boot disk is derived from it.
        site.backend.knobs.ids[resource["name"]] = resource["id"]
    return getattr(site.operator, f"create_{resource['kind']}")(name=resource["name"], **resource["fields"]).id


def plant_on_linode(site, resource, ids):
    name = [] if resource["kind"] == "address" else [resource["name"]]
    fields = {key: int(value) if key == "firewall_id" else value for key, value in resource["fields"].items()}
    return getattr(site.operator, f"create_{resource['kind']}")(*name, **fields).id


def plant_on_openstack(site, resource, ids):
    operator, kind, fields = site.operator, resource["kind"], resource["fields"]
    named = {"name": resource["name"], **fields}
    if kind == "rule":
        return operator.add_rule(ids["firewall"], **fields)["id"]
    if kind == "key":
        return operator.make("compute", "/os-keypairs", "keypair", named)["name"]
    if kind == "firewall":
        return operator.make("network", "/security-groups", "security_group", named)["id"]
    if kind == "volume":
        return operator.make("volume", "/volumes", "volume", {"size": 10, **named})["id"]
    if kind == "address":
        pool = {"floating_network_id": operator.named("network", "/networks", "public")["id"]}
        return operator.make("network", "/floatingips", "floatingip", {**pool, **fields})["id"]
    return operator.make("compute", "/servers", "server", {**operator.smallest_server, **named})["id"]


def plant(site, resources):
    planter = {"gce": plant_on_gce, "linode": plant_on_linode, "openstack": plant_on_openstack}[site.profile.provider]
    ids = {}
    for each in resources:
        ids[each["kind"]] = planter(site, json.loads(Template(json.dumps(each)).substitute(ids)), ids)
    wait_until(lambda: {each.status for each in site.held("instance")} == {"running"}, "the instances to boot")
    for each in resources:
        if each.get("stopped"):
            site.operator.stop(site.instances()[each["name"]])


def web_servers(site, names, **options):
    first = {"names": "web1", "data_volumes": [{"name": "data", "size": 10}], **site.profile.address}
    groups = [{"group": "Web_Servers", **each} for each in (first, *([{"names": names}] if names else []))]
    return {**SHOP, "groups": groups, "authorized_keys": [PUBLIC_KEY], **options}


def check_what_only_this_cloud_stores(site):
    instances = site.instances()
    if site.profile.provider == "gce":
        boot_disks = [each.name for each in site.operator.holdings() if each.name.startswith("web1-boot-")]
        assert boot_disks == ["web1-boot-qgwbpwopls"]
        site.ok("web4", **SHOP, metadata={"ssh-keys": f"me:{PUBLIC_KEY}"})
        assert {user for user, _key in site.operator.access(instances["web4"]).keys} == {"me", "ansible"}
    if site.profile.provider == "linode":
        assert instances["db1"].raw["placement_group"]["id"] == 401
        vlan = instances["web1"].raw["interfaces"][-1]
        assert (vlan["label"], vlan["ipam_address"]) == ("backend", "10.0.0.5/24")


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_released_fleet_is_found_finished_and_deleted(bare, fixture):
    plant(bare, json.loads(fixture.read_text())[bare.profile.provider])
    before, shared = bare.instances(), {each.id: each.name for each in bare.operator.shared()}

    found = {each["name"]: each for each in bare.info(all=True, **SHOP)["instances"]}

    assert {name: each["expires_at"] for name, each in found.items()} == {
        name: "2025-06-15T15:06:40Z" if name.startswith("web") else None for name in before
    }
    listed = {each["name"] for each in found["web4"]["resources"] if each["kind"] in ("key", "firewall")}
    assert listed == {name for name in shared.values() if not name.endswith("-1")}

    assert bare.ok("db3", **SHOP, on_drift="update", confirmed_ready=[])["unconfirmed"] == ["db3"]
    bare.ok("db[1:3]", **SHOP, on_drift="update")
    bare.ok(**web_servers(bare, "web3, web4", state="replaced"))

    after = bare.instances()
    assert {name for name, each in after.items() if each.status != "running"} == {"web3"}
    wiped = {name for name in before if after[name].boot_disk != before[name].boot_disk}
    assert wiped == ({"web3"} if bare.profile.provider == "linode" else {"web1", "web3"})
    assert sorted(each.kind for each in bare.held() if each.attached_to == after["web1"].id) == ["address", "volume"]
    assert shared.items() <= {each.id: each.name for each in bare.operator.shared()}.items()
    # No task has given `open_ports`, so only the stored rule can have said that 6443 is for the deployment.
    access = bare.operator.access(after["web4"])
    assert access.admits(22, OFFICE)
    assert access.admits(6443, after["db1"].ips[0])
    assert not access.admits(6443, "198.51.100.7")
    check_what_only_this_cloud_stores(bare)

    bare.ok(**SHOP, state="absent", expired=True, purge_volumes=True)

    assert sorted(each.name for each in bare.held()) == ["db1", "db2", "db3"]
    assert bare.operator.shared() == []

    # A run that races an older version's must choose the same names, or the cloud cannot refuse the duplicate.
    bare.ok("db[1:3]", **SHOP, state="absent")
    bare.ok(**web_servers(bare, None, open_ports=PORTS))
    assert sorted(each.name for each in bare.operator.shared()) == sorted(shared.values())

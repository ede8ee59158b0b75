"""The Linode simulator's behaviour, through the real SDK."""

from __future__ import annotations

import dataclasses

import pytest
from linode_api4 import ApiError

from lab.linode import Quirks, catalog
from lab.linode.testing import bench, refusal


@pytest.fixture
def lab():
    with bench() as made:
        yield made


def path(instance):
    return f"/linode/instances/{instance['id']}"


def events(lab, instance):
    wanted = {"entity.type": "linode", "entity.id": instance["id"], "+order_by": "created", "+order": "asc"}
    return [(event["action"], event["status"]) for event in lab.rows("/account/events", wanted)]


@pytest.mark.parametrize("version", ["v4", "v4beta"])
def test_the_sdks_own_create_works_on_default_settings(lab, version):
    lab.client.base_url = lab.client.base_url.replace("v4", version)
    made = lab.client.linode.instance_create("g6-nanode-1", "us-east", "linode/debian12", root_pass="Long-enough-1")
    assert made.status == "provisioning"
    assert [host.addresses for host in lab.simulator.hosts()] == [tuple(made.ipv4)]


@pytest.mark.parametrize(
    ("quirks", "expected"),
    [
        (Quirks(), ["provisioning", "booting", "booting", "running"]),
        (Quirks.contrary(), ["provisioning", "offline", "booting", "running"]),
    ],
)
def test_a_launch_takes_the_boot_time(lab, quirks, expected):
    lab.simulator.quirks, lab.settings.boot_seconds = quirks, 100
    made, seen = lab.create("web"), []
    for lab.settings.clock in (59, 61, 99, 101):
        seen.append(lab.get(path(made))["status"])
    assert seen == expected


def test_a_busy_instance_refuses_changes(lab):
    lab.settings.boot_seconds = 10
    made = lab.create("web")
    assert "Linode busy." in refusal(lab.post, f"{path(made)}/shutdown")
    assert "Linode busy." in refusal(lab.post, "/volumes", label="data", linode_id=made["id"])
    lab.simulator.quirks = Quirks.contrary()
    assert "Linode busy." in refusal(lab.client.delete, path(made))
    lab.post(f"{path(made)}/shutdown")
    lab.wait(13)
    assert lab.get(path(made))["status"] == "offline"
    lab.post(f"{path(made)}/boot")
    lab.wait(5)
    assert lab.get(path(made))["status"] == "running"


def test_failures_show_only_in_events(lab):
    lab.knobs.failing_creates.add("bad*")
    lab.knobs.failing_boots.add("stuck")
    bad, stuck = lab.create("bad1"), lab.create("stuck")
    assert [row["status"] for row in lab.rows("/linode/instances")] == ["offline", "offline"]
    assert events(lab, bad) == [("linode_create", "failed"), ("linode_boot", "failed")]
    assert events(lab, stuck) == [("linode_create", "finished"), ("linode_boot", "failed")]
    assert [held.status for held in lab.operator.holdings()] == ["error", "stopped"]


def test_every_option_of_a_create_can_be_read_back(lab):
    address = lab.post("/networking/reserved/ips", region="us-east", tags=["ours"])["address"]
    made = lab.create(
        "web1.example.com",
        tags=["two", "One", "one"],
        private_ip=True,
        ipv4=[address],
        firewall_id=catalog.WEB_FIREWALL,
        interfaces=[{"purpose": "vpc", "subnet_id": catalog.SUBNET, "ipv4": {"nat_1_1": "any"}}],
        metadata={"user_data": "aGk="},
        stackscript_id=catalog.STACKSCRIPT,
        stackscript_data={"greeting": "hi"},
        disk_encryption="disabled",
        placement_group={"id": catalog.PLACEMENT_GROUP},
    )
    lab.post(f"{path(made)}/backups/enable")
    row = lab.get(path(made))
    assert (row["tags"], row["ipv4"]) == (["One", "two"], [address, "127.168.128.2"])
    assert (row["backups"]["enabled"], row["has_user_data"], row["disk_encryption"]) == (True, True, "disabled")
    assert lab.rows("/placement/groups")[0]["members"][0]["linode_id"] == made["id"]
    assert lab.get(f"{path(made)}/ips")["ipv4"]["vpc"][0]["nat_1_1"] == address
    assert lab.rows(f"{path(made)}/configs")[0]["interfaces"][0]["subnet_id"] == catalog.SUBNET
    assert lab.rows("/vpcs")[0]["subnets"][0]["linodes"][0]["id"] == made["id"]
    assert [one["label"] for one in lab.rows(f"{path(made)}/firewalls")] == ["web"]
    devices = f"/networking/firewalls/{catalog.DB_FIREWALL}/devices"
    assert "Too many" in refusal(lab.post, devices, type="linode", id=made["id"])
    lab.client.put(f"{path(made)}/firewalls", data={"firewall_ids": [catalog.DB_FIREWALL]})
    assert [device["entity"]["id"] for device in lab.rows(devices)] == [made["id"]]
    assert "currently unassigned" in refusal(lab.create, "other", ipv4=[address])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"label": "d1"}, "3-64"),
        ({"label": "a--b"}, "in a row"),
        ({"label": "web-"}, "begin and end"),
        ({"label": "TAKEN"}, "unique"),
        ({"tags": ["db"]}, "3-50"),
        ({"root_pass": "Short-pw1"}, "11-128"),
        ({"authorized_users": []}, "Must provide"),
        ({"region": "mars"}, "region is not valid"),
        ({"firewall_id": 9}, "firewall_id is not valid"),
        ({"metadata": {"user_data": "#cloud-config"}}, "base64"),
        ({"region": "eu-central", "placement_group": {"id": catalog.PLACEMENT_GROUP}}, "same region"),
    ],
)
def test_a_refused_create_makes_nothing(lab, fields, words):
    lab.simulator.strict = False
    before = [lab.operator.create_instance("taken")]
    assert words in refusal(lab.create, **{"label": "web", **fields})
    assert lab.operator.holdings() == before


@pytest.mark.parametrize(
    ("setting", "default", "takes_other"),
    [
        ("legacy_config_only", "legacy_config", False),
        ("legacy_config_default_but_linode_allowed", "legacy_config", True),
        ("linode_default_but_legacy_config_allowed", "linode", True),
        ("linode_only", "linode", False),
    ],
)
def test_the_account_decides_the_interface_generation(lab, setting, default, takes_other):
    lab.knobs.interfaces_for_new_linodes = setting
    assert lab.get("/account/settings")["interfaces_for_new_linodes"] == setting
    row = lab.get(path(lab.create("bare")))
    assert (row["interface_generation"], row["status"]) == (default, "offline" if default == "linode" else "running")
    other = "legacy_config" if default == "linode" else "linode"
    if takes_other:
        assert lab.create("other", interface_generation=other)["interface_generation"] == other
    else:
        assert "do not allow" in refusal(lab.create, "other", interface_generation=other)


def test_a_linode_interface_needs_a_word_on_its_firewall(lab):
    lab.knobs.interfaces_for_new_linodes = "linode_only"
    assert "firewall_id" in refusal(lab.create, "web", interfaces=[{"public": {}}])
    assert lab.create("open", interfaces=[{"public": {}, "firewall_id": -1}])["ipv4"]
    lab.knobs.default_firewalls["public_interface"] = catalog.WEB_FIREWALL
    made = lab.create("web", interfaces=[{"public": {}}])
    (interface,) = lab.get(f"{path(made)}/interfaces")["interfaces"]
    assert lab.rows(f"{path(made)}/firewalls") == []
    assert [row["label"] for row in lab.rows(f"{path(made)}/interfaces/{interface['id']}/firewalls")] == ["web"]
    devices = f"/networking/firewalls/{catalog.DB_FIREWALL}/devices"
    assert "Too many" in refusal(lab.post, devices, type="linode_interface", id=interface["id"])


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()])
def test_deleting_an_instance_detaches_its_volume_later_and_recycles_its_address(lab, quirks):
    lab.simulator.quirks = quirks
    made = lab.create("web")
    volume = f"/volumes/{lab.post('/volumes', label='data', linode_id=made['id'])['id']}"
    assert lab.get(volume)["io_ready"]
    lab.client.delete(path(made))
    assert lab.get(volume)["linode_id"] == made["id"]
    lab.wait(1)
    assert refusal(lab.get, path(made)).startswith("404")
    again = lab.create("web")
    assert again["ipv4"] == made["ipv4"]
    assert lab.post(f"{volume}/attach", linode_id=again["id"])["linode_id"] == again["id"]
    assert lab.client.put(volume, data={"tags": ["kept"]})["tags"] == ["kept"]
    lab.post(f"{volume}/detach")
    assert lab.get(volume)["linode_id"] == again["id"]
    lab.wait(1)
    lab.client.delete(volume)
    assert [held.kind for held in lab.operator.holdings()] == ["instance"]


def test_a_volume_can_be_attached_while_creating_and_deleted_while_attached(lab):
    lab.knobs.volume_seconds = 10
    made = lab.create("web")
    volume = f"/volumes/{lab.post('/volumes', label='data', region='us-east')['id']}"
    reply = lab.post(f"{volume}/attach", linode_id=made["id"])
    assert (reply["status"], reply["linode_id"], reply["io_ready"]) == ("creating", made["id"], False)
    lab.wait(11)
    assert lab.get(volume)["io_ready"]
    lab.client.delete(volume)
    assert lab.rows(f"{path(made)}/volumes") == lab.rows("/volumes") == []


def test_disks_take_two_of_the_volume_slots(lab):
    made = lab.create("web")
    for number in range(6):
        lab.post("/volumes", label=f"data{number}", linode_id=made["id"])
    assert "no room" in refusal(lab.post, "/volumes", label="more", linode_id=made["id"])


def test_reserved_addresses_have_a_low_rate_limit_that_the_list_of_all_addresses_lacks(lab):
    lab.create("web")
    address = lab.operator.create_address(tags=["ours"])
    for _round in range(10):
        lab.rows("/networking/reserved/ips")
    assert refusal(lab.client.delete, f"/networking/reserved/ips/{address.id}").startswith("429")
    assert lab.rows("/networking/ips", {"reserved": True}) == [address.raw]


def test_five_reserved_addresses_can_be_released_in_half_a_minute(lab):
    *first, last = [f"/networking/reserved/ips/{lab.operator.create_address().id}" for _number in range(6)]
    for address in first:
        lab.client.delete(address)
    assert refusal(lab.client.delete, last).startswith("429")
    lab.wait(31)
    lab.client.delete(last)
    assert lab.operator.holdings() == []


def test_creates_and_lists_have_their_own_rate_limits(lab):
    for number in range(20):
        lab.create(f"web{number}")
    lab.wait(5)
    with pytest.raises(ApiError) as caught:
        lab.create("late")
    headers = caught.value.response.headers
    assert (caught.value.status, headers["Retry-After"], headers["X-RateLimit-Limit"]) == (429, "10", "20")
    lab.wait(10)
    made = lab.create("late")
    for _round in range(200):
        lab.rows("/volumes")
    assert refusal(lab.rows, "/account/events").startswith("429")
    assert lab.get(path(made))["label"] == "late"
    assert lab.simulator.throttled == {"create_instance": 1, "list": 1}


@pytest.mark.parametrize("takes_effect", [False, True])
def test_a_crowded_create_times_out(lab, takes_effect):
    lab.knobs.concurrent_creates = 1
    lab.simulator.quirks.timed_out_creates_take_effect = takes_effect
    lab.create("one")
    assert refusal(lab.create, "two").startswith("408")
    assert len(lab.operator.holdings()) == 1 + takes_effect


def test_planted_troubles(lab):
    lab.knobs.relabel["web"] = "linode7"
    made = lab.create("web")
    assert made["label"] == "linode7"
    lab.knobs.refused_volumes.add("bad")
    lab.knobs.failing_volumes.add("stuck")
    assert refusal(lab.post, "/volumes", label="bad", region="us-east").startswith("400")
    lab.post("/volumes", label="stuck", region="us-east")
    assert [row["status"] for row in lab.rows("/volumes")] == ["creating"]
    lab.simulator.forbid("GET /account/", 403)
    assert refusal(lab.get, "/account/settings").startswith("403")
    lab.operator.lock(lab.operator.holdings()[0])
    assert "lock" in refusal(lab.client.delete, path(made))
    lab.operator.allow("instance", 0)
    assert "limit for the number of active services" in refusal(lab.create, "more")


def test_lists_lag_but_reads_and_the_operator_do_not(lab):
    lab.settings.list_lag, lab.settings.boot_seconds = 5, 100
    assert lab.operator.create_instance("old").status == "running"
    made = lab.create("new")
    assert [row["label"] for row in lab.rows("/linode/instances")] == ["old"]
    assert lab.get(path(made))["label"] == "new"
    lab.wait(6)
    assert len(lab.rows("/linode/instances")) == 2


def test_the_operator_changes_things_at_once(lab):
    operator = lab.operator
    instance, volume, address = (
        operator.create_instance("web"),
        operator.create_volume("data"),
        operator.create_address(),
    )
    operator.rename(instance, "renamed")
    operator.move_volume(volume, instance)
    assert lab.get(f"/volumes/{volume.id}")["linode_label"] == "renamed"
    for held in (instance, volume, address):
        operator.delete(held)
    assert operator.holdings() == []


def test_contrary_flips_every_quirk():
    pairs = zip(dataclasses.astuple(Quirks()), dataclasses.astuple(Quirks.contrary()), strict=True)
    assert all(usual is not contrary for usual, contrary in pairs)

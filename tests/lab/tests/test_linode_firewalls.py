"""The Linode simulator's firewalls, empty accounts and full regions."""

from __future__ import annotations

import pytest

from lab.cloud import ALL_OPEN, Opening, Settings
from lab.linode import LinodeSimulator
from lab.linode.operator import LinodeOperator
from lab.linode.testing import bench, refusal

FIREWALLS = "/networking/firewalls"
SSH = {"action": "ACCEPT", "protocol": "TCP", "ports": "22", "addresses": {"ipv4": ["192.0.2.0/24"]}}


@pytest.fixture
def lab():
    with bench() as made:
        yield made


def rules(*inbound):
    return {"inbound": list(inbound), "inbound_policy": "DROP", "outbound_policy": "ACCEPT"}


def access(lab):
    return lab.operator.access(lab.operator.holdings()[0])


def test_what_breaks_a_limit_is_refused(lab):
    for wrong, words in (
        ([SSH] * 26, "Max allowed is 25"),
        ([{**SSH, "addresses": {"ipv4": [f"10.0.0.{last}/32" for last in range(256)]}}], "Max allowed is 255"),
        ([{**SSH, "addresses": {"ipv4": ["192.0.2.1"]}}], "IP/mask"),
        ([{**SSH, "addresses": {"ipv4": ["::/0"]}}], "valid ipv4"),
        ([{**SSH, "addresses": {"ipv4": ["0.0.0.0/0"], "ipv6": []}}], "no empty list"),
        ([{**SSH, "ports": ",".join(["1-2"] * 8)}], "15 pieces"),
        ([{**SSH, "ports": "22-22"}], "rising"),
        ([{**SSH, "ports": "080"}], "from 1 to 65535"),
        ([{**SSH, "protocol": "ICMP"}], "not allowed for ICMP"),
        ([{**SSH, "label": "x" * 33}], "3-32"),
    ):
        assert words in refusal(lab.post, FIREWALLS, label="new", rules=rules(*wrong))
    assert "unique among your Cloud Firewalls" in refusal(lab.post, FIREWALLS, label="web", rules=rules())
    assert "3-32" in refusal(lab.post, FIREWALLS, label="x" * 33, rules=rules())
    assert [each.name for each in lab.operator.shared()] == ["web", "database"]


def test_the_first_matching_rule_wins_and_a_disabled_or_deleted_firewall_filters_nothing(lab):
    drop = {**SSH, "action": "DROP", "addresses": {"ipv4": ["192.0.2.0/25"]}}
    firewall = lab.post(FIREWALLS, label="new", rules=rules(drop, {**SSH, "ports": "22-23"}))["id"]
    lab.create("web1", firewall_id=firewall)
    assert access(lab).openings == {Opening("tcp", 22, 22, "192.0.2.128/25"), Opening("tcp", 23, 23, "192.0.2.0/24")}

    assert lab.client.put(f"{FIREWALLS}/{firewall}/rules", data=rules())["version"] == 2
    assert not access(lab).openings
    lab.client.put(f"{FIREWALLS}/{firewall}", data={"status": "disabled"})
    assert access(lab).openings == ALL_OPEN
    lab.client.put(f"{FIREWALLS}/{firewall}", data={"status": "enabled"})
    lab.client.delete(f"{FIREWALLS}/{firewall}")
    assert access(lab).openings == ALL_OPEN


def test_an_interface_has_one_enabled_firewall_and_the_list_of_users_lags(lab):
    firewall = lab.post(FIREWALLS, label="new", rules=rules(SSH))["id"]
    instance = lab.create("web1", interface_generation="linode", interfaces=[{"public": {}, "firewall_id": 101}])["id"]
    interface = lab.get(f"/linode/instances/{instance}/interfaces")["interfaces"][0]["id"]
    path, device = f"/linode/instances/{instance}/interfaces/{interface}", {"type": "linode_interface", "id": interface}
    assert "Too many active" in refusal(lab.post, f"{FIREWALLS}/{firewall}/devices", **device)

    lab.settings.list_lag = 5
    lab.client.put(path, data={"firewall_id": firewall})
    assert lab.get(f"{FIREWALLS}/{firewall}")["entities"][0]["parent_entity"]["id"] == instance
    assert [len(row["entities"]) for row in lab.rows(FIREWALLS)] == [1, 0, 0]

    lab.client.put(f"{FIREWALLS}/{firewall}", data={"status": "disabled"})
    assert "disabled" in refusal(lab.client.put, path, data={"firewall_id": 101})
    lab.post(f"{FIREWALLS}/101/devices", **device)
    assert "Too many active" in refusal(lab.client.put, f"{FIREWALLS}/{firewall}", data={"status": "enabled"})


def test_a_full_region_refuses_a_create_but_does_not_say_so_beforehand(lab):
    assert refusal(lab.create, "web1", region="us-west").startswith("403")
    assert lab.get("/regions/us-west/availability") == []
    lab.operator.leave_room("us-west", 1)
    lab.create("web1", region="us-west")
    assert "not currently available" in refusal(lab.create, "web2", region="us-west")
    lab.operator.leave_room("us-west", None)
    lab.create("web2", region="us-west")


def test_a_bare_account_has_no_firewall_and_gives_root_only_the_keys_of_the_create():
    simulator = LinodeSimulator(Settings(bare=True))
    operator = LinodeOperator(simulator)
    operator.create_instance("web1", authorized_keys=["ssh-ed25519 AAAA mine"])
    (host,) = simulator.hosts()
    assert operator.shared() == []
    assert (host.access.keys, host.access.openings) == ({("root", "ssh-ed25519 AAAA mine")}, ALL_OPEN)

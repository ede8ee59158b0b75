"""What is particular to `open_ports` on Linode: one firewall for an instance, two kinds of interface, and limits."""

from __future__ import annotations

import ipaddress

import pytest

from lab.cloud import ALL_OPEN, Opening
from lab.linode.catalog import WEB_FIREWALL

OFFICE = "203.0.113.0/24"
SSH = {"port": 22, "from": OFFICE}
INTERNAL = {"port": 5432, "from": "deployment"}
ONLY_SSH = {Opening("tcp", 22, 22, OFFICE)}


@pytest.fixture(params=["legacy_config_only", "linode_only"])
def either(linode, request):
    linode.backend.knobs.interfaces_for_new_linodes = request.param
    return linode


def firewalls(cloud):
    return [each for each in cloud.operator.shared() if each.name not in ("web", "database")]


def openings(cloud, name="web1"):
    return cloud.operator.access(cloud.instances()[name]).openings


def sources(cloud, port, name="web1"):
    return {each.source for each in openings(cloud, name) if each.first_port == port}


def addresses(cloud):
    every = (ip for each in cloud.instances().values() for ip in (*each.ips, each.raw["ipv6"]))
    return {str(ipaddress.ip_network(ip)) for ip in every}


def watch(cloud):
    """Collects what each instance lets in after each write."""
    seen = set()

    def intercept(request, forward):
        response = forward(request)
        if request.method != "GET":
            with cloud.backend.present():
                seen.update(cloud.operator.access(each).openings for each in cloud.held("instance"))
        return response

    cloud.gateway.interceptors.append(intercept)
    return seen


def test_an_instance_is_never_without_a_firewall_from_its_create_through_a_change_of_group(either):
    either.backend.settings.list_lag = 5
    either.backend.knobs.default_firewalls = dict.fromkeys(("linode", "public_interface"), WEB_FIREWALL)
    seen = watch(either)
    options = {"open_ports": [SSH], "vpc_subnet": "backend"}
    assert len(either.ok(groups=[{"group": "old", "names": "web[1:2]"}], **options).writes) == 3
    either.backend.settings.skipped += 5

    moved = either.ok(groups=[{"group": "new", "names": "web[1:2]"}], **options)

    (firewall,) = firewalls(either)
    assert firewall.name.startswith("default-new-")
    assert (firewall.raw["rules"]["inbound_policy"], firewall.raw["rules"]["outbound_policy"]) == ("DROP", "ACCEPT")
    assert {number for each in either.held() for number in each.raw["firewall_ids"]} == {int(firewall.id)}
    assert seen == {frozenset(ONLY_SSH)}
    assert moved.actions == {"web1": ["update"], "web2": ["update"]}


def test_another_enabled_firewall_is_a_conflict_and_a_disabled_one_is_kept(either):
    either.ok("web[1:2]", vpc_subnet="backend")
    theirs = either.operator.create_firewall("theirs")
    either.operator.put_behind(either.instances()["web2"], theirs)

    refused = either.run("web[1:3]", open_ports=[SSH], preflight=False)
    assert [(error["name"], error["code"]) for error in refused["errors"]] == [("web2", "conflict")]
    assert "'theirs'" in refused["msg"]
    assert not refused.writes

    either.operator.change_firewall(theirs, status="disabled")
    either.ok("web[1:2]", open_ports=[SSH])
    assert openings(either, "web1") == openings(either, "web2") == ONLY_SSH
    assert int(theirs.id) in either.instances()["web2"].raw["firewall_ids"]
    assert not either.ok("web[1:2]", open_ports=[SSH]).writes


def test_an_instance_leaves_the_disabled_firewall_of_its_old_group(either):
    either.ok(groups=[{"group": "old", "names": "web1"}], open_ports=[SSH])
    either.operator.change_firewall(firewalls(either)[0], status="disabled")

    either.ok(groups=[{"group": "new", "names": "web1"}], open_ports=[SSH])

    assert [each.name[:11] for each in firewalls(either)] == ["default-new"]
    assert openings(either) == ONLY_SSH


def test_firewall_is_refused_with_open_ports_and_wins_without_it(linode):
    refused = linode.run("web1", open_ports=[], firewall="web")
    assert (refused.causes, refused.requests) == ({("validate", "invalid_option")}, [])

    linode.ok("web1", open_ports=[SSH])
    assert linode.ok("web1", firewall=-1).of("web1")["drift"] == []
    linode.ok("web2", firewall="web")
    assert openings(linode) == ONLY_SSH
    linode.as_predicted("web1", firewall="web")

    assert [each.raw["firewall_ids"] for each in linode.held()] == [[WEB_FIREWALL]] * 2
    assert firewalls(linode) == []


def test_changes_by_hand_are_corrected_only_by_a_task_with_open_ports(linode):
    linode.ok("web1", open_ports=[SSH, INTERNAL])
    (firewall,) = firewalls(linode)
    drop = {"action": "DROP", "protocol": "TCP", "addresses": {"ipv4": ["198.51.100.9/24"]}, "label": "by-hand"}
    inbound = [*firewall.raw["rules"]["inbound"], drop]
    linode.operator.change_rules(firewall, inbound=inbound, inbound_policy="ACCEPT", outbound=[drop])
    linode.operator.change_firewall(firewall, status="disabled")

    assert "lets everything in" in str(linode.ok("web2")["warnings"])
    row = firewalls(linode)[0].raw
    assert (row["status"], row["rules"]["inbound_policy"], row["rules"]["inbound"][-1]) == ("disabled", "ACCEPT", drop)
    assert set(row["rules"]["inbound"][1]["addresses"]["ipv4"]) == {f"{each.ips[0]}/32" for each in linode.held()}
    (drift,) = linode.ok("web1", open_ports=[SSH, INTERNAL], update_existing=False).of("web1")["drift"]
    assert all(words in str(drift["actual"]) for words in ("is disabled", "policy is ACCEPT", "drop tcp"))

    seen = watch(linode)
    linode.ok("web1", open_ports=[SSH])
    assert seen == {ALL_OPEN, frozenset(ONLY_SSH)}
    assert firewalls(linode)[0].raw["rules"]["outbound"] == [drop]


def test_from_deployment_has_every_address_but_no_private_one_across_regions(linode):
    linode.ok("web[1:2]", open_ports=[INTERNAL], private_ip=True, vpc_subnet="backend")
    assert sources(linode, 5432) == addresses(linode)
    assert len(addresses(linode)) == 8

    result = linode.ok("far1", region="eu-central")
    assert sources(linode, 5432) == {each for each in addresses(linode) if not each.startswith("127.168.")}
    assert "several regions" in str(result["warnings"])

    linode.ok("far1", region="eu-central", state="absent")
    assert sources(linode, 5432) == addresses(linode)


def test_the_limit_counts_the_instances_that_are_still_to_be_created(linode):
    others = [{"port": port, "from": f"192.0.2.{port}"} for port in range(1, 25)]
    assert not linode.run("web[1:127]", open_ports=[*others, INTERNAL], check=True).failed
    linode.ok("web1", open_ports=[*others, INTERNAL])

    for refused in (linode.run("web[1:128]", open_ports=[*others, INTERNAL]), linode.run("web[2:128]")):
        assert "would need 26 rules" in refused["msg"]
        assert "256 addresses" in refused["msg"]
        assert not refused.writes


@pytest.mark.parametrize("user", ["nodebalancer", "default"])
def test_a_firewall_that_something_else_uses_survives(linode, user):
    linode.ok("web1", open_ports=[SSH])
    (firewall,) = firewalls(linode)
    if user == "nodebalancer":
        linode.operator.add_nodebalancer(firewall)
    else:
        linode.backend.knobs.default_firewalls["vpc_interface"] = int(firewall.id)

    linode.ok(state="absent", all=True, deployment="default")

    assert (linode.held(), [each.id for each in firewalls(linode)]) == ([], [firewall.id])


def test_a_firewall_that_has_our_label_but_no_mark_is_left_alone(linode):
    linode.ok("web1", open_ports=[SSH], deployment="1_A.very-long-name-for-a-deployment-of-ours")
    (firewall,) = firewalls(linode)
    linode.operator.delete(linode.instances()["web1"])
    linode.operator.change_firewall(firewall, tags=[])

    linode.ok("web1", open_ports=[], deployment="1_A.very-long-name-for-a-deployment-of-ours")

    assert not openings(linode)
    assert firewalls(linode)[0].raw["rules"] == firewall.raw["rules"]


def test_a_token_for_instances_alone_launches_in_several_regions_and_tears_down(linode):
    linode.backend.forbid("/networking/|/volumes$")

    refused = linode.run("web1", open_ports=[SSH])
    assert (refused.causes, refused.writes) == ({("preflight", "auth")}, [])
    assert linode.ok("web1", region="us-west, us-east").of("web1")["location"] == "us-east"
    linode.ok("web1", region="us-west, us-east", state="absent")

    assert linode.held() == []


def test_a_rerun_reads_nothing_for_each_instance(either):
    either.backend.knobs.rate_limits.pop("create_instance")
    for number in range(8):
        either.operator.create_instance(f"other{number}")
    either.ok("web[1:20]", open_ports=[SSH, INTERNAL])

    for options in ({"open_ports": [SSH, INTERNAL]}, {}):
        rerun = either.ok("web[1:20]", **options)
        assert not rerun.writes
        assert len(rerun.requests) <= 12

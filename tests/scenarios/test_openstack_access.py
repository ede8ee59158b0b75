"""Key pairs and security groups, in what only OpenStack has."""

from __future__ import annotations

import time

import pytest

from lab.cloud import Opening
from support import sites
from support.openstack import (
    make_network,
    make_port,
    make_security_group,
    ports_of,
    refuse_reads,
    security_groups,
)
from support.profiles import PUBLIC_KEY

OFFICE = "203.0.113.0/24"
SSH, PEERS = {"port": 22, "from": OFFICE}, {"port": 6443, "from": "deployment"}
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb3pVQ0nJ0m3mJmZ8o0X8mKq3w1o7o1v1m9yYpQk7Zr"
GONE = {"state": "absent"}


@pytest.fixture
def empty(tmp_path):
    with sites.open_cloud("openstack", tmp_path, bare=True) as opened:
        yield opened


def held(cloud, kind):
    return [each for each in cloud.operator.shared() if each.kind == kind]


def warnings_of(result):
    """From ansible-core 2.19, a module returns each warning as a record."""
    return sorted(each if isinstance(each, str) else each["event"]["msg"] for each in result.get("warnings", ()))


def access(cloud, name):
    return cloud.operator.access(cloud.instances()[name])


def rule_ids(cloud, direction):
    [firewall] = held(cloud, "firewall")
    return {rule["id"] for rule in firewall.raw["security_group_rules"] if rule["direction"] == direction}


@pytest.mark.parametrize("name", ["openstack", sites.REAL])
def test_keys_rules_and_a_users_port_from_launch_to_teardown(name, tmp_path):
    with sites.open_cloud(name, tmp_path, bare=True) as cloud:
        port, volume = make_port(cloud, "mine"), cloud.operator.create_volume("7")
        keys = [f"no-pty {PUBLIC_KEY}", OTHER_KEY]
        everything = [{"port": "1-65535", "protocol": "udp", "from": "::/0"}, {"protocol": "icmp", "from": "::/0"}]
        nics = [{"port-name": "mine", "allowed_address_pairs": "10.9.0.0/24"}]
        wanted = {"network": None, "nics": nics, "data_volumes": [{"name": "data", "source": "7"}]}

        cloud.ok("web", **wanted, authorized_keys=keys, open_ports=[SSH, PEERS, *everything])

        [key], egress, [mine] = held(cloud, "key"), rule_ids(cloud, "egress"), ports_of(cloud, "web")
        first, second = key.raw["public_key"].split("\n")
        assert (first.startswith(f"{OTHER_KEY} hardened.cloud/1 deployment=default "), second) == (True, keys[0])
        assert mine["allowed_address_pairs"] == [{"ip_address": "10.9.0.0/24", "mac_address": port["mac_address"]}]
        assert [each.attached_to for each in cloud.held("volume")] == [mine["device_id"]]
        assert access(cloud, "web").openings == {
            Opening("tcp", 22, 22, OFFICE),
            Opening("tcp", 6443, 6443, f"{port['fixed_ips'][0]['ip_address']}/32"),
            Opening("udp", 1, 65535, "::/0"),
            Opening("icmp", 0, 0, "::/0"),
        }
        assert not cloud.ok("web", **wanted, authorized_keys=keys, open_ports=[*everything, PEERS, SSH]).writes
        assert cloud.info(names="web", console=1)["instances"][0]["console"].strip() == "web login:"

        before = rule_ids(cloud, "ingress")
        cloud.ok("web", **wanted, authorized_keys=PUBLIC_KEY, open_ports=[SSH], state="replaced")

        assert (len(rule_ids(cloud, "ingress") & before), rule_ids(cloud, "egress"), len(egress)) == (1, egress, 2)
        [host] = [each for each in cloud.backend.hosts() if each.id == mine["device_id"]]
        assert [line.startswith(PUBLIC_KEY) for _user, line in host.access.keys] == [True]
        assert (host.access.openings, len(held(cloud, "key"))) == ({Opening("tcp", 22, 22, OFFICE)}, 1)

        cloud.ok("web", **GONE, purge_volumes=True)

        left = {each.id: each.raw for each in cloud.held()}
        assert (cloud.operator.shared(), left.keys()) == ([], {port["id"], volume.id})
        assert (left[port["id"]]["security_groups"], left[volume.id]["metadata"]) == (port["security_groups"], {})


def test_the_firewall_stands_beside_other_groups_and_wider_rules_are_named(openstack):
    wide, narrow = make_security_group(openstack, "wide"), make_security_group(openstack, "narrow")
    openstack.operator.add_rule(wide, protocol="tcp", port_range_min=22, port_range_max=22)
    openstack.operator.add_rule(
        narrow, protocol="6", port_range_min=22, port_range_max=22, remote_ip_prefix="203.0.113.9"
    )
    chosen = {"usual": None, "named": "wide, narrow", "alone": []}
    groups = [{"names": name, "security_groups": each} for name, each in chosen.items()]

    result = openstack.as_predicted(groups=groups, open_ports=[SSH])

    [ours] = {each.name for each in held(openstack, "firewall")} - {"a", "b", "wide", "narrow"}
    actual = {name: set(security_groups(server)) for name, server in openstack.instances().items()}
    assert actual == {"usual": {ours, "default"}, "named": {ours, "wide", "narrow"}, "alone": {ours}}
    default, named = warnings_of(result)
    assert "'default' allows more than open_ports does: all from the servers in 'default'." in default
    assert "'wide' allows more than open_ports does: tcp 22 from 0.0.0.0/0." in named

    changed = openstack.as_predicted("named", security_groups="a")

    assert set(security_groups(openstack.instances()["named"])) == {ours, "a"}
    assert ours not in str(changed["diff"])
    refuse_reads(openstack, "/security-groups")
    assert not openstack.ok("named", security_groups="a").writes
    assert "were not deleted" in warnings_of(openstack.ok("named", **GONE))[0]


def test_a_server_moves_between_groups_without_a_gap(empty):
    theirs = make_security_group(empty, "theirs")
    empty.operator.add_rule(theirs, protocol="tcp", port_range_min=22, port_range_max=22)
    empty.ok("web", security_groups="theirs")
    seen = []

    def watch(request, forward):
        if request.method == "POST" and request.path.endswith("-rules"):
            time.sleep(0.5)  # A new group has no rules, so a port that moved now would lose its access.
        response = forward(request)
        seen.append(access(empty, "web").admits(22, OFFICE) if empty.backend.is_write(request) else True)
        return response

    empty.gateway.interceptors.append(watch)
    for group in ("blue", "green"):
        empty.ok(groups=[{"names": "web", "group": group}], open_ports=[SSH], security_groups=[])

    assert all(seen)
    [name] = security_groups(empty.instances()["web"])
    assert "green" in name
    assert {each.name for each in held(empty, "firewall")} == {name, "theirs"}


def test_servers_that_join_their_firewall_need_no_rules_of_their_own(empty):
    empty.ok("web[1:4]")
    empty.operator.set_quota("network", security_group_rule=6)  # Two outbound rules for each group, and two for PEERS.

    empty.ok("web[1:4]", open_ports=[PEERS])

    assert access(empty, "web1").admits(PEERS["port"], empty.instances()["web4"].ips[0])


def test_a_rerun_lists_the_security_groups_once(openstack):
    wanted = {"key_name": "my lab key", "security_groups": "a", "auto_ip": True}
    openstack.ok("web[1:3]", **wanted)

    assert len(openstack.ok("web[1:3]", **wanted).requests) <= 12


def test_duplicate_halved_and_foreign_rules_are_corrected_and_egress_is_left_alone(empty):
    empty.ok("web", open_ports=[SSH, PEERS])
    [firewall], opened = held(empty, "firewall"), access(empty, "web").openings
    [half] = [each for each in firewall.raw["security_group_rules"] if each["remote_group_id"]][:1]
    empty.operator.must("network", "DELETE", f"/security-group-rules/{half['id']}")
    empty.backend.settings.skipped += 2
    kept, empty.backend.racing_rules = rule_ids(empty, "ingress"), True
    ssh = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22, "remote_ip_prefix": OFFICE}
    for rule in (ssh, ssh, {}, {"protocol": "icmp", "port_range_min": 8}, {"direction": "egress", "protocol": "udp"}):
        empty.operator.add_rule(firewall.id, **rule)
    empty.backend.racing_rules, egress = False, rule_ids(empty, "egress")

    empty.as_predicted("web", open_ports=[SSH, PEERS])

    assert (access(empty, "web").openings, rule_ids(empty, "egress")) == (opened, egress)
    assert (len(rule_ids(empty, "ingress")), kept < rule_ids(empty, "ingress")) == (3, True)


def test_what_a_building_server_a_rule_or_a_foreign_server_uses_is_kept(empty):
    wanted = {"authorized_keys": PUBLIC_KEY, "open_ports": [SSH]}
    empty.ok("old", **wanted)
    with empty.slow_boots():
        empty.ok("new", **wanted, wait=False)
        empty.ok("old", **GONE)
    assert (empty.instances()["new"].status, access(empty, "new").admits(22, OFFICE)) == ("running", True)

    [key], [firewall] = held(empty, "key"), held(empty, "firewall")
    server = {"name": "theirs", "key_name": key.name, **empty.operator.smallest_server}
    empty.operator.make("compute", "/servers", "server", server)
    empty.operator.make("compute", "/os-keypairs", "keypair", {"name": "copy", "public_key": key.raw["public_key"]})
    rule = empty.operator.add_rule(make_security_group(empty, "database"), remote_group_id=firewall.id)
    empty.ok("new", **GONE)
    assert {each.name for each in empty.operator.shared()} == {key.name, firewall.name, "copy", "database"}

    empty.operator.delete(empty.instances()["theirs"])
    empty.operator.must("network", "DELETE", f"/security-group-rules/{rule['id']}")
    empty.ok("new", **GONE)
    assert {each.name for each in empty.operator.shared()} == {"copy", "database"}


def test_ports_that_cannot_get_the_firewall_in_the_create_request(empty):
    make_network(empty, "open", "127.130.0.0/24", port_security_enabled=False)
    make_port(empty, "mine")

    result = empty.as_predicted("two", network=None, nics="net-name=private,net-name=open", open_ports=[SSH])
    empty.as_predicted("late", network=None, nics="port-name=mine")

    [firewall], [warning] = held(empty, "firewall"), warnings_of(result)
    assert "port security turned off" in warning
    ports = [*ports_of(empty, "two"), *ports_of(empty, "late")]
    assert all((firewall.id in port["security_groups"]) == port["port_security_enabled"] for port in ports)


def test_what_cannot_work_is_refused_before_any_write(empty):
    def refusal(**options):
        result = empty.run("web", **options)
        assert not result.writes
        [error] = result["errors"]
        return f"{error['code']}: {error['message']}"

    empty.operator.make("network", "/security-groups", "security_group", {"name": "fast", "stateful": False})
    assert "is stateless" in refusal(security_groups="fast", open_ports=[])
    assert "cannot both be given" in refusal(key_name="k", authorized_keys=PUBLIC_KEY)
    assert "quota: The quota for security group rules" in refusal(
        open_ports=[{"port": list(range(1, 99)), "from": OFFICE}]
    )
    empty.operator.allow("firewall", 0)
    assert "quota: The quota for security groups" in refusal(open_ports=[])
    empty.operator.allow("key", 0)
    assert "quota: The quota for key pairs" in refusal(authorized_keys=PUBLIC_KEY)

    empty.operator.allow("key", 2)
    empty.backend.max_microversion = "2.53"
    empty.ok(groups=[{"names": "web", "authorized_keys": PUBLIC_KEY}], key_name="not inherited")
    assert "needs compute API 2.54" in refusal(authorized_keys=OTHER_KEY, state="replaced")
    assert empty.ok("web", authorized_keys=PUBLIC_KEY, state="replaced").outcomes == {"web": "replaced"}

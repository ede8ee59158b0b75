"""What is particular to Compute Engine about keys, firewall rules, the console and users' own resources."""

from __future__ import annotations

import pytest

from lab.gce import Quirks
from support.profiles import PUBLIC_KEY
from support.sites import open_cloud

OFFICE = "203.0.113.0/24"
SSH, WEB = {"port": 22, "from": OFFICE}, {"port": 443, "from": "0.0.0.0/0, ::/0"}
PEERS = {"port": 6443, "from": "deployment"}
CUSTOM = {"subnetwork": "custom-a"}


@pytest.fixture
def empty(tmp_path):
    with open_cloud("gce", tmp_path, bare=True) as opened:
        yield opened


def access(cloud, name="web"):
    return cloud.operator.access(cloud.instances()[name])


def opened(cloud, name="web"):
    return {(each.first_port, each.source) for each in access(cloud, name).openings}


def tags(cloud, name="web"):
    return set(cloud.instances()[name].raw["tags"].get("items", ()))


@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def test_each_change_is_right_while_lists_lag_and_operations_take_time(empty, quirks):
    empty.backend.quirks = quirks
    empty.backend.settings.list_lag, empty.backend.knobs.operation_seconds = 9.5, 1
    empty.ok("web", open_ports=[SSH, WEB, {"protocol": "icmp", "from": "::/0"}])
    assert opened(empty) == {(22, OFFICE), (443, "0.0.0.0/0"), (443, "::/0"), (0, "::/0")}
    assert len(empty.operator.shared()) == 3

    changed = empty.ok("web", open_ports=[SSH, WEB])
    assert [each.request.method for each in changed.writes] == ["PUT"]
    empty.ok("web", open_ports=[])
    assert ([each.status for each in empty.operator.shared()], opened(empty)) == (["disabled"], set())

    empty.backend.settings.skipped += 20
    empty.ok("web", state="absent")
    assert not empty.operator.shared()


def test_an_old_rule_stays_until_the_new_one_has_taken_effect_even_if_its_reply_is_lost(empty):
    empty.ok("web", open_ports=[SSH])
    empty.backend.knobs.operation_seconds, lost, is_open = 8, [], []

    def lose_the_insert(request, forward):
        is_insert = request.method == "POST" and request.path.endswith("/firewalls") and not lost
        response = forward(request)
        is_open.append(access(empty).admits(22, OFFICE))
        if is_insert:
            lost.append(request)
            empty.backend.knobs.operation_seconds = 0
        return None if is_insert else response

    empty.gateway.interceptors.append(lose_the_insert)
    empty.ok("web", open_ports=[{"port": 22, "from": "203.0.0.0/16, 2001:db8::/32"}])

    assert (len(lost), all(is_open)) == (1, True)
    assert opened(empty) == {(22, "203.0.0.0/16"), (22, "2001:db8::/32")}


def test_tags_and_the_firewalls_tag_leave_each_other_alone_even_if_rules_cannot_be_read(empty):
    result = empty.ok("web", open_ports=[SSH], tags="a, b")
    [tag] = [each["id"] for each in result.of("web")["resources"] if each["kind"] == "firewall"]
    empty.ok("guest", deployment="other", tags=[tag])
    assert (tags(empty), opened(empty, "guest")) == ({"a", "b", tag}, {(22, OFFICE)})

    empty.backend.knobs.forbidden.add("firewalls.*")
    changed = empty.ok("web", tags=[], diff=True)
    empty.ok("guest", deployment="other", tags=[])
    assert (tags(empty), tags(empty, "guest")) == ({tag}, set())
    assert tag not in str(changed["diff"])
    refused = empty.run("db", open_ports=[SSH])
    assert ({code for _step, code in refused.causes}, refused.writes) == ({"auth"}, [])
    assert "firewalls could not be read" in str(empty.ok("web", state="absent")["warnings"])


def test_rules_that_were_edited_by_hand(empty):
    wanted = {"open_ports": [SSH, {"port": 80, "from": "0.0.0.0/0"}, PEERS]}
    empty.ok("web", **wanted)
    asked, (first, second, third) = opened(empty), sorted(empty.operator.shared(), key=lambda each: each.name)
    empty.operator.change_firewall(first, allowed=[{"IPProtocol": "all"}], priority=5)
    taken_over = empty.operator.change_firewall(second, targetTags=["theirs"])
    empty.operator.change_firewall(third, disabled=True)

    empty.ok("web", **wanted)

    rules = {each.name: each for each in empty.operator.shared()}
    assert (opened(empty), rules[first.name].raw["priority"], rules[second.name].raw) == (asked, 5, taken_over.raw)
    assert not empty.ok("web", **wanted).writes

    empty.operator.change_firewall(first, targetTags=[first.name, "theirs"])
    assert len(empty.ok("web", state="absent").writes) == 1
    empty.operator.change_firewall(first, targetTags=[first.name])
    empty.ok("web", state="absent")
    assert empty.operator.shared() == [taken_over]


def test_the_rules_go_into_the_network_of_the_instances(empty):
    empty.ok("web", **CUSTOM)
    empty.ok("web", open_ports=[SSH])
    assert opened(empty) == {(22, OFFICE)}

    shared_vpc = {"subnetwork": "projects/lab-host/regions/us-central1/subnetworks/shared-a"}
    empty.operator.allow("firewall", 1)
    for words, group in {
        "would be in custom, default": {"open_ports": [SSH]},
        "from: deployment needs one network": {"group": "db", "open_ports": [PEERS]},
        "Shared VPC": {"group": "db", "open_ports": [SSH], **shared_vpc},
        "at most 63 other tags": {"open_ports": [SSH], "tags": [f"t{n}" for n in range(64)], **CUSTOM},
        "quota for FIREWALLS": {"group": "db", "open_ports": [WEB]},
    }.items():
        result = empty.run(groups=[{"names": "db", **group}])
        assert ([words in each["message"] for each in result["errors"]], result.writes) == ([True], []), result["msg"]


def test_a_warning_names_each_wider_rule_that_applies(gce):
    http = [{"IPProtocol": "tcp", "ports": ["80"]}]
    gce.operator.create_firewall("by-tag", allowed=http, targetTags=["http"])
    gce.operator.create_firewall("other-tag", allowed=http, targetTags=["db"])
    gce.operator.create_firewall("other-network", allowed=http, network="global/networks/custom")
    gce.operator.create_firewall("off", allowed=http, disabled=True)
    asked = [SSH, {"port": "3000-4000", "from": "0.0.0.0/0"}]

    for _run in range(2):
        [warning] = gce.ok("web", open_ports=asked, tags="http")["warnings"]
        assert "more: by-tag, default-allow-icmp, default-allow-internal, default-allow-ssh." in str(warning)


def test_keys_sit_beside_those_in_metadata(empty):
    ours = ("deploy", PUBLIC_KEY)
    wanted = {"authorized_keys": PUBLIC_KEY, "ssh_user": "deploy", "metadata": {"ssh-keys": "ann:key-1\n"}}
    assert not empty.ok("web", **wanted).get("warnings")
    assert access(empty).keys == {("ann", "key-1"), ours}
    assert not empty.ok("web", **wanted).writes + empty.ok("web", metadata=wanted["metadata"]).writes

    empty.ok("web", metadata={"ssh-keys": "bob:key-2"})
    assert access(empty).keys == {("bob", "key-2"), ours}
    empty.ok("web", authorized_keys=PUBLIC_KEY, state="replaced")
    assert access(empty).keys == {("bob", "key-2"), ("ansible", PUBLIC_KEY)}
    empty.ok("web", metadata={"ssh-keys": None})
    assert not access(empty).keys
    assert empty.run("web", ssh_user="a:b").causes == {("validate", "invalid_option")}


def test_os_login_gets_a_warning_unless_the_instance_turns_it_off(empty):
    def warns(setting):
        result = empty.ok("web", authorized_keys=PUBLIC_KEY, metadata={"enable-oslogin": setting}, check=True)
        return "OS Login is on" in str(result.get("warnings"))

    assert warns(True)
    empty.backend.knobs.project_metadata["enable-oslogin"] = "TRUE"
    assert (warns(None), warns("FALSE")) == (True, False)


def test_a_stopped_instance_has_no_console(gce):
    gce.ok(groups=[{"names": "bad", "image_family": "no-ssh"}, {"names": "off"}])
    gce.operator.stop(gce.instances()["off"])

    result = gce.info(names="bad, off", console=5)

    assert "[FAILED] Failed to start ssh.service" in result.of("bad")["console"]
    assert (result.of("off")["console"], result.get("warnings")) == (None, None)


def test_each_way_to_name_an_address_or_a_disk_of_ones_own(gce):
    address = gce.operator.create_address(name="mine", networkTier="STANDARD")
    disk = gce.operator.create_volume("data")
    gce.ok("web", public_ip=True)
    prefix = "https://www.googleapis.com/compute/v1/projects/lab-project"

    gce.ok("web", external_ip="mine", data_volumes=[{"name": "data", "source": "data"}])

    assert address.ips[0] in gce.instances()["web"].ips
    for external_ip, source in (
        ({"address": address.ips[0], "name": "mine"}, disk.id),
        ([f"{prefix}/regions/us-central1/addresses/mine"], f"{prefix}/zones/us-central1-a/disks/data"),
    ):
        options = {"external_ip": external_ip, "data_volumes": [{"name": "data", "source": source}]}
        assert not gce.ok("web", **options, static_ip=False, public_ip=True, on_drift="fail").writes

    internal = gce.operator.create_address(addressType="INTERNAL", subnetwork="regions/us-central1/subnetworks/default")
    spare, other = gce.operator.create_volume("spare"), gce.operator.create_address()
    groups = {
        "not an external IPv4": {"external_ip": internal.ips[0]},
        "no address 'ephemeral'": {"external_ip": "ephemeral"},
        "no disk 'projects/other": {
            "data_volumes": [{"name": "a", "source": "projects/other/zones/us-central1-a/disks/spare"}]
        },
        "cannot attach 'spare'": {
            "machine_type": "c3-standard-8",
            "data_volumes": [{"name": "a", "source": spare.name}],
        },
        "has the address mine": {"names": "web", "external_ip": other.name},
        "must name one address": {"external_ip": True},
    }
    for words, group in groups.items():
        result = gce.run(groups=[{"names": "db", **group}])
        assert ([words in each["message"] for each in result["errors"]], result.writes) == ([True], []), result["msg"]


def test_global_dns_does_not_stop_a_name_from_moving_on(gce):
    gce.backend.knobs.vm_dns_setting, gce.backend.settings.list_lag = "GLOBAL_DEFAULT", 9.5

    result = gce.ok("web", zone="us-central1-c, us-central1-b", internal_ip="127.140.9.9")

    assert (gce.instances()["web"].location, gce.instances()["web"].ips) == ("us-central1-b", ("127.140.9.9",))
    assert "second instance" not in str(result.get("warnings"))


def test_a_rule_keeps_its_destinations_only_while_its_sources_are_of_the_same_ip_version(empty):
    empty.ok("web", open_ports=[SSH])
    empty.operator.change_firewall(empty.operator.shared()[0], destinationRanges=["10.0.0.0/8"])

    for source, destinations in (("198.51.100.0/24", ["10.0.0.0/8"]), ("2001:db8::/32", None)):
        empty.ok("web", open_ports=[{"port": 22, "from": source}])

        (rule,) = empty.operator.shared()
        assert (rule.raw["sourceRanges"], rule.raw.get("destinationRanges")) == ([source], destinations)

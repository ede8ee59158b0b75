"""Labels, options and account settings on Linode."""

from __future__ import annotations

import base64
import threading

import pytest

from lab.linode import Quirks
from lab.linode.catalog import DB_FIREWALL, PLACEMENT_GROUP, STACKSCRIPT, SUBNET, WEB_FIREWALL
from support import sites
from support.profiles import PUBLIC_KEY

VOLUME = {"name": "data", "size": 10}
BOTH_WAYS = pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
GENERATIONS = {
    "legacy_config_only": "legacy_config",
    "legacy_config_default_but_linode_allowed": "legacy_config",
    "linode_default_but_legacy_config_allowed": "linode",
    "linode_only": "linode",
}


def test_short_labels_cost_no_request(linode):
    result = linode.task(label="d1, web1, nt")

    assert [(each["name"], each["code"]) for each in result["errors"]] == [(n, "invalid_name") for n in ("d1", "nt")]
    assert (linode.gateway.log, linode.held()) == ([], [])


@BOTH_WAYS
def test_dotted_and_longest_labels_work_from_launch_to_teardown_with_volumes(linode, quirks):
    linode.backend.quirks = quirks
    linode.backend.knobs.volume_seconds = linode.backend.knobs.detach_seconds = 2
    names = ["web1.example.com", "L" * 63 + "1", "L" * 63 + "2"]
    volumes = [VOLUME, {"name": "Scratch 1", "size": 20, "keep": False}]
    mine = {"deployment": "Shop" * 15}
    wanted = {**mine, "reserved_ip": True, "private_ip": True, "data_volumes": volumes, "tags": "Web, prod"}

    launched = linode.ok(names, **wanted)

    for name, instance in linode.instances().items():
        held = [each for each in linode.held() if each.attached_to == instance.id]
        assert sorted(each.raw.get("size", 0) for each in held) == [0, 10, 20]
        assert (launched.of(name)["public_ip"], launched.of(name)["private_ip"]) == instance.ips
        assert instance.status == "running"
    assert len(linode.held()) == 12

    linode.ok(names, state="stopped", **mine)
    assert {each.status for each in linode.held("instance")} == {"stopped"}
    again = linode.ok(names, **wanted)
    assert (again.writes, {each["status"] for each in again["instances"]}) == ([], {"stopped"})
    linode.ok(names, state="started", **mine)
    assert {each.status for each in linode.held("instance")} == {"running"}

    removed = linode.ok(names, state="absent", **mine)

    assert {each["id"] for each in removed["kept"]} == {each.id for each in linode.held()}
    assert [(each.raw["size"], each.attached_to) for each in linode.held()] == [(10, None)] * 3
    assert {each["instance"] for each in linode.info(all=True, **mine)["kept"]} == set(names)


def test_every_option_reaches_the_cloud(linode):
    key_with_comma = "sk-ssh-ed25519@openssh.com AAAAGnNr laptop, spare"

    result = linode.ok(
        "web1",
        region=" US-East ",
        type="Linode 2GB",
        image="Debian 12",
        authorized_keys=f"\ufeff# mine\r\n{PUBLIC_KEY}\r\n\r\n{key_with_comma}\r\n",
        authorized_users="lab, keyless",
        root_pass="Correct-horse-9",
        tags="one, two words",
        private_ip=True,
        firewall_id=WEB_FIREWALL,
        vpc_subnet="lab/backend",
        user_data="#cloud-config\n# caf\u00e9\n",
        stackscript_id=STACKSCRIPT,
        stackscript_data={"greeting": "good morning"},
        backups_enabled=True,
        disk_encryption="disabled",
        placement_group="spread",
    )

    instance = linode.instances()["web1"]
    asked = dict(instance.raw["asked"])
    assert base64.b64decode(asked.pop("metadata")["user_data"]).decode() == "#cloud-config\n# caf\u00e9\n"
    assert asked.pop("tags")[:2] == ["one", "two words"]
    assert asked == {
        "label": "web1",
        "region": "us-east",
        "type": "g6-standard-1",
        "image": "linode/debian12",
        "booted": True,
        "authorized_keys": [PUBLIC_KEY, key_with_comma],
        "authorized_users": ["lab", "keyless"],
        "root_pass": "Correct-horse-9",
        "private_ip": True,
        "firewall_id": WEB_FIREWALL,
        "interface_generation": "legacy_config",
        "interfaces": [{"purpose": "public", "primary": True}, {"purpose": "vpc", "subnet_id": SUBNET}],
        "stackscript_id": STACKSCRIPT,
        "stackscript_data": {"greeting": "good morning"},
        "backups_enabled": True,
        "disk_encryption": "disabled",
        "placement_group": {"id": PLACEMENT_GROUP},
    }
    facts = result.of("web1")
    assert (facts["public_ip"], facts["private_ip"]) == (instance.ips[0], instance.ips[-1])
    assert (f"{facts['ipv6']}/128", facts["drift"], len(result.writes)) == (instance.raw["ipv6"], [], 1)
    assert not any(secret in str(result) for secret in ("Correct-horse-9", "cloud-config", "good morning"))


@pytest.mark.parametrize("may_read_settings", [True, False])
@pytest.mark.parametrize("setting", GENERATIONS)
def test_each_account_setting_gives_the_same_network(linode, setting, may_read_settings):
    linode.backend.knobs.interfaces_for_new_linodes = setting
    if not may_read_settings:
        linode.backend.forbid("/settings")
    linode.backend.knobs.default_firewalls = {"linode": DB_FIREWALL, "public_interface": DB_FIREWALL}
    groups = [
        {"names": "full", "firewall": "web", "reserved_ip": True, "vpc_subnet": "backend"},
        {"names": "default", "vpc_subnet": SUBNET},
        {"names": "open", "firewall": -1},
    ]

    result = linode.ok(groups=groups)

    instances, (address,) = linode.instances(), linode.held("address")
    generation = GENERATIONS[setting] if may_read_settings or setting == "linode_only" else "legacy_config"
    assert {each.raw["interface_generation"] for each in instances.values()} == {generation}
    assert {name: each.raw["firewall_ids"] for name, each in instances.items()} == {
        "full": [WEB_FIREWALL] * (2 if generation == "linode" else 1),
        "default": [DB_FIREWALL],
        "open": [],
    }
    assert instances["full"].ips == (address.id, result.of("full")["private_ip"])
    assert len([each for each in result.writes if each.status == 200]) == 4
    if may_read_settings:
        assert len(result.writes) == 4


def test_a_private_address_gets_legacy_interfaces_where_it_may(linode):
    linode.backend.quirks.private_ip_needs_legacy_interfaces = True
    linode.backend.knobs.interfaces_for_new_linodes = "linode_default_but_legacy_config_allowed"

    result = linode.ok("web1", private_ip=True)

    assert result.of("web1")["private_ip"] == linode.instances()["web1"].ips[1]


@pytest.mark.parametrize("setting", ["legacy_config_only", "linode_only"])
def test_what_can_change_in_place_does_and_is_never_removed(linode, setting):
    linode.backend.knobs.interfaces_for_new_linodes = setting
    linode.backend.quirks.added_public_ip_needs_legacy_interfaces = True
    linode.ok("web[1:4]", firewall="database", vpc_subnet="backend", tags="old")
    marks = {name: set(each.raw["tags"]) - {"old"} for name, each in linode.instances().items()}
    wanted = {"firewall": "web", "tags": "new", "private_ip": True, "reserved_ip": True, "backups_enabled": True}

    result = linode.ok("web[1:4]", **wanted)

    reserved = {each.attached_to: each.id for each in linode.held("address")}
    for name, each in linode.instances().items():
        assert each.raw["firewall_ids"] == [WEB_FIREWALL] * (2 if setting == "linode_only" else 1)
        assert set(each.raw["tags"]) == marks[name] | {"new"}
        assert (each.raw["backups"]["enabled"], len(each.ips)) == (True, 4)
        assert result.of(name)["public_ip"] == reserved[each.id]
    assert not linode.ok("web[1:4]", **{**wanted, "tags": "NEW"}).writes
    assert not linode.ok("web[1:4]", private_ip=False, reserved_ip=False, backups_enabled=False).writes


def test_what_cannot_change_is_drift(linode):
    linode.ok("web1")
    wanted = {
        "image": "linode/debian10",
        "disk_encryption": "disabled",
        "placement_group": "spread",
        "vpc_subnet": "backend",
    }

    result = linode.ok("web1", **wanted)

    assert {each["option"]: each["wanted"] for each in result.of("web1")["drift"]} == wanted
    assert not result.writes


def test_a_token_for_instances_alone_is_enough(linode):
    linode.backend.quirks.offline_before_boot = True
    linode.backend.settings.boot_seconds = 10
    linode.backend.forbid(r"^\w+ /(?!linode/instances)")

    result = linode.ok("web[1:4]", firewall=WEB_FIREWALL, vpc_subnet=SUBNET, placement_group=PLACEMENT_GROUP)

    for name, each in linode.instances().items():
        assert (each.status, each.raw["firewall_ids"]) == ("running", [WEB_FIREWALL])
        assert (result.of(name)["public_ip"], result.of(name)["private_ip"]) == each.ips
    for needs_more in ({"firewall": "web"}, {"reserved_ip": True}, {"data_volumes": [VOLUME]}):
        refused = linode.run("web5", **needs_more)
        assert (refused.causes, refused.writes) == ({("preflight", "auth")}, [])

    linode.ok("web[1:4]", state="absent")

    assert linode.held() == []


def test_every_bad_reference_comes_in_one_message(linode):
    groups = [
        {"names": "web1", "type": "g6-nanode1", "image": "debian12", "firewall": "webs"},
        {"names": "web2", "vpc_subnet": "backedn", "placement_group": "spraed", "authorized_users": "keyles"},
        {"names": "web3", "region": "us-eats", "stackscript_id": 9, "image": "linode/../../profile"},
    ]

    result = linode.run(groups=groups, preflight=False)

    assert (result.causes, len(result["errors"]), result.writes) == ({("preflight", "not_found")}, 9, [])
    for right in ("g6-nanode-1", "linode/debian12", "web", "backend", "spread", "keyless", "us-east"):
        assert f"Did you mean {right!r}?" in result["msg"]
    assert not any("profile" in each.request.target for each in result.requests)


def test_what_is_certain_to_fail_is_refused(linode):
    catalog = linode.backend.account.catalog
    linode.backend.knobs.sold_out.add(("us-east", "g6-standard-1"))
    catalog.regions["eu-central"]["capabilities"].remove("Metadata")
    catalog.regions["us-east"]["placement_group_limits"]["maximum_linodes_per_pg"] = 1
    catalog.stackscripts[str(STACKSCRIPT)]["user_defined_fields"].append({"name": "colour", "label": "Colour"})
    groups = [
        {"names": "web1, web2", "type": "g6-standard-1", "placement_group": "spread"},
        {"names": "web3", "region": "eu-central", "user_data": "#!/bin/sh", "placement_group": "spread"},
        {"names": "web4", "stackscript_id": STACKSCRIPT, "image": "linode/debian10"},
        {"names": "web5", "data_volumes": [{"name": f"v{number}", "size": 10} for number in range(9)]},
    ]

    result = linode.run(groups=groups)

    assert not result.writes
    for cause in ("sold out", "at most 1.", "lacks Metadata", "not eu-central", "does not run on", "colour", "most 6"):
        assert cause in result["msg"]


def test_a_placement_group_is_limited_by_its_policy_and_replaced_instances_do_not_count(linode):
    catalog = linode.backend.account.catalog
    catalog.regions["us-east"]["placement_group_limits"].update(
        maximum_linodes_per_pg=1, maximum_linodes_per_flexible_pg=2
    )
    catalog.placement_groups[str(PLACEMENT_GROUP)]["placement_group_policy"] = "flexible"
    linode.backend.knobs.failing_creates.add("web2")
    assert linode.run("web1, web2", placement_group="spread").causes == {("boot", "provider")}
    linode.backend.knobs.failing_creates.clear()

    linode.ok("web1, web2", placement_group="spread", recreate_failed=True)

    assert [(each.status, each.raw["placement_group"]["label"]) for each in linode.held()] == [
        ("running", "spread")
    ] * 2
    assert linode.run("web3", placement_group="spread").causes == {("preflight", "quota")}


@pytest.mark.parametrize("may_read_firewalls", [True, False])
def test_a_disabled_firewall_causes_one_warning(linode, may_read_firewalls):
    assert not linode.ok("web[1:4]", firewall="web").get("warnings")
    linode.backend.account.firewalls.change(str(WEB_FIREWALL), status="disabled")
    if not may_read_firewalls:
        linode.backend.forbid("/networking/firewalls")

    result = linode.ok("web[1:4]", firewall=WEB_FIREWALL)

    assert str(result["warnings"]).count("is disabled, and filters nothing") == 1
    assert not result.writes


def test_only_a_create_needs_a_login_a_type_and_an_image(linode):
    bare = {"authorized_keys": None, "type": None, "image": None}

    refused = linode.run("web1", reserved_ip=True, **bare)

    assert (refused.causes, len(refused["errors"]), refused.writes) == ({("preflight", "invalid_option")}, 3, [])
    assert "authorized_keys, authorized_users or root_pass" in refused["msg"]

    linode.operator.create_instance("web1")
    assert linode.ok("web1", **bare).outcomes == {"web1": "unchanged"}


def test_mistakes_in_the_options_cost_no_request_and_open_no_file(linode, tmp_path):
    key_file = tmp_path / "id.pub"
    key_file.write_text(PUBLIC_KEY)
    groups = [
        {"names": "web1", "authorized_keys": [str(key_file)], "root_pass": "Ten-chars1"},
        {"names": "web2", "tags": ["ab", "x" * 51, "Hardened.1:deployment=other"], "user_data": "y" * 65536},
        {"names": "web3", "stackscript_data": {"a": "secret"}, "data_volumes": [{"name": "tiny", "size": 9}]},
    ]

    result = linode.run(groups=groups, region=None)

    assert (result.causes, len(result["errors"]), result.requests) == ({("validate", "invalid_option")}, 9, [])


@pytest.mark.parametrize("others", [0, 600])
@BOTH_WAYS
def test_a_label_in_another_region_or_case_is_a_conflict(linode, quirks, others):
    linode.backend.quirks = quirks
    for number in range(others):
        linode.operator.create_instance(f"other{number}")
    linode.operator.create_instance("web1", region="eu-central")
    linode.operator.create_instance("WEB2" if others else "wEb2")

    result = linode.run("web1, web2, web3", preflight=False, adopt=True)

    assert [(each["name"], each["code"]) for each in result["errors"]] == [("web1", "conflict"), ("web2", "conflict")]
    assert not result.writes
    assert not linode.ok("web1, web2", state="absent", adopt=True).writes


def test_a_mistyped_region_is_not_mistaken_for_an_empty_one(linode):
    for result in (linode.run("web1", state="absent", region="us-eats"), linode.info(all=True, region="us-eats")):
        assert result.failed
        assert "Did you mean 'us-east'?" in result["msg"]


@BOTH_WAYS
def test_a_taken_volume_label_is_left_to_its_volume(linode, quirks):
    linode.backend.quirks = quirks
    wanted = {"data_volumes": [{**VOLUME, "keep": False}]}
    linode.ok("web1", **wanted)
    linode.operator.rename(linode.instances()["web1"], "precious")
    before = set(linode.held())

    linode.ok("web1", **wanted)

    assert [each.attached_to for each in set(linode.held("volume")) - before] == [linode.instances()["web1"].id]

    linode.ok("web1", state="absent", purge_volumes=True)
    assert set(linode.held()) == before

    (label,) = (each.name for each in before if each.kind == "volume")
    for each in before:
        linode.operator.delete(each)
    unmarked = linode.operator.create_volume(label)
    linode.ok("web1", **wanted)
    linode.ok("web1", state="absent", purge_volumes=True)

    assert [(each.id, each.attached_to) for each in linode.held()] == [(unmarked.id, None)]


@BOTH_WAYS
def test_sixty_names_come_up_within_the_rate_limits(tmp_path, quirks):
    with sites.simulated("linode", tmp_path, boot_seconds=10) as linode:
        linode.backend.quirks = quirks
        wanted = {"firewall": "web", "private_ip": True, "reserved_ip": True}

        result = linode.ok("web[01:60]", **wanted)

        assert [each.status for each in linode.held("instance")] == ["running"] * 60
        assert {each.attached_to for each in linode.held("address")} == {each["id"] for each in result["instances"]}
        # A limit below the documented one, or a burst that a loaded machine delays, is learnt from a 429.
        assert set(linode.backend.throttled) <= {"create_instance"}
        if not quirks.low_create_limit:
            creates = sorted(each.at for each in result.writes if each.request.path.endswith("/instances"))
            assert (creates[20] - result.writes[0].at) * linode.speed >= 15

        again = linode.ok("web[01:60]", **wanted)

        assert not again.writes
        assert len(again.requests) <= 20


def test_other_instances_and_volumes_are_neither_in_the_way_nor_all_listed(linode):
    for number in range(600):
        linode.operator.create_instance(f"other{number}")
    for number in range(2100):
        linode.operator.create_volume(f"other{number}")
    linode.ok("web[1:3]", data_volumes=[VOLUME])
    user_supplied = linode.operator.create_volume("brought")
    linode.operator.move_volume(user_supplied, linode.instances()["web1"])
    rows = []

    def count_rows(request, forward):
        response = forward(request)
        rows.extend(response.json().get("data", ()))
        return response

    linode.gateway.interceptors.append(count_rows)
    again = linode.ok("web[1:3]", data_volumes=[VOLUME])

    assert (again.writes, len(linode.held("instance"))) == ([], 603)
    assert user_supplied.id in [each["id"] for each in again.of("web1")["resources"]]
    assert len(rows) < 50


def test_a_snapshot_leaves_out_what_the_run_has_finished(linode):
    linode.backend.knobs.rate_limits["create_instance"] = (2, 15)
    listed = []

    def note_labels(request, forward):
        response = forward(request)
        if request.method == "GET" and request.path.endswith("/linode/instances"):
            listed.append({row["label"] for row in response.json()["data"] if row["status"] == "running"})
        return response

    linode.gateway.interceptors.append(note_labels)
    linode.ok("web[1:4]")

    assert [sum(name in labels for labels in listed) for name in linode.instances()] == [1] * 4


def test_a_rerun_and_a_teardown_send_no_needless_request(linode):
    linode.ok("web[1:4]", vpc_subnet="backend")
    ips = {name: each.ips for name, each in linode.instances().items()}
    both_sent = threading.Barrier(2, timeout=60)

    def wait_for_the_other(request, forward):
        if request.path.endswith(("/linode/instances", "/vpcs/ips")):
            both_sent.wait()
        return forward(request)

    linode.gateway.interceptors.append(wait_for_the_other)
    again = linode.ok("web[1:4]", api_timeout=120)
    linode.gateway.interceptors.remove(wait_for_the_other)
    removed = linode.ok("web[1:4]", state="absent")

    assert not both_sent.broken
    assert {each["name"]: (each["public_ip"], each["private_ip"]) for each in again["instances"]} == ips
    assert not any("/regions" in each.request.path for each in (*again.requests, *removed.requests))


def test_addresses_are_right_when_the_region_has_more_than_a_page_of_them(linode):
    linode.ok("web[1:4]", vpc_subnet="backend")
    linode.backend.settings.page_size = 2

    found = {each["name"]: (each["public_ip"], each["private_ip"]) for each in linode.info(all=True)["instances"]}

    assert found == {name: each.ips for name, each in linode.instances().items()}

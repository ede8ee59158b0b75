"""Keys and firewalls, which instances share. The projects start with none."""

from __future__ import annotations

import pytest

from support.profiles import PUBLIC_KEY
from support.races import race

OFFICE, STRANGER = "203.0.113.0/24", "198.51.100.7"
SSH, WEB = {"port": 22, "from": OFFICE}, {"port": "80, 8000-8100", "from": "0.0.0.0/0"}
PEERS = {"port": 6443, "from": "deployment"}
SHOP = {"deployment": "shop", "authorized_keys": PUBLIC_KEY}
GONE = {"deployment": "shop", "state": "absent"}
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb3pVQ0nJ0m3mJmZ8o0X8mKq3w1o7o1v1m9yYpQk7Zr other"


def access(cloud, name):
    return cloud.operator.access(cloud.instances()[name])


def open_ports(cloud, name, source=OFFICE):
    return [port for port in (22, 80, 443, 6443, 8050) if access(cloud, name).admits(port, source)]


def reaches(cloud, source, target):
    addresses = [ip for ip in cloud.instances()[source].ips if ":" not in ip]
    return any(access(cloud, target).admits(PEERS["port"], ip) for ip in addresses)


def shared(cloud):
    return sorted((each.kind, each.name) for each in cloud.operator.shared())


def test_from_an_empty_project_and_back(cloud):
    """The real OpenStack's project has a key and groups of its own, which must stay."""
    before = shared(cloud)

    result = cloud.as_predicted("web1", **SHOP, open_ports=[SSH, {"protocol": "icmp", "from": OFFICE}, PEERS])

    assert access(cloud, "web1").admits(22, OFFICE)
    assert access(cloud, "web1").admits(0, OFFICE, "icmp")
    assert PUBLIC_KEY.split()[1] in " ".join(key for _user, key in access(cloud, "web1").keys)
    kinds = {"firewall", "key"} if cloud.profile.provider == "openstack" else {"firewall"}
    assert {each["kind"] for each in result.of("web1")["resources"] if each["created"]} == {"instance", *kinds}
    [described] = cloud.info(names="web1", deployment="shop")["instances"]
    assert {each["kind"] for each in described["resources"]} == {"instance", *kinds}

    cloud.as_predicted("web1", **GONE)

    assert (shared(cloud), cloud.held()) == (before, [])


def test_a_change_holds_for_the_whole_group_and_never_closes_what_stays_open(bare):
    before = shared(bare)
    bare.ok("web1, web2", **SHOP, open_ports=[SSH, WEB])
    assert (open_ports(bare, "web2"), open_ports(bare, "web2", STRANGER)) == ([22, 80, 8050], [80, 8050])
    seen = []

    def watch(request, forward):
        response = forward(request)
        seen.append(open_ports(bare, "web2"))
        return response

    bare.gateway.interceptors.append(watch)
    wider = {"port": "20-25, 443", "from": "203.0.0.0/16"}
    result = bare.as_predicted("web1", **SHOP, open_ports=[wider, {"port": 80, "from": "0.0.0.0/0"}])
    bare.gateway.interceptors.clear()

    assert all({22, 80} <= set(ports) <= {22, 80, 443, 8050} for ports in seen)
    assert open_ports(bare, "web2") == [22, 80, 443]
    assert result.actions == {"web1": ["update"]}
    [(old, new)] = zip(result["diff"]["before"].values(), result["diff"]["after"].values(), strict=True)
    assert old["instances"] == new["instances"] == ["web1", "web2"]
    assert set(old["open_ports"]) & set(new["open_ports"]) == {"tcp 80 from 0.0.0.0/0"}

    bare.as_predicted("web[1:3]", **SHOP)  # Omitted: the rules stay, and hold for the new instance too.
    assert open_ports(bare, "web3") == [22, 80, 443]
    assert not access(bare, "web3").admits(22, STRANGER)
    reported = bare.ok("web1", **SHOP, open_ports=[SSH], update_existing=False)
    assert ([each["option"] for each in reported.of("web1")["drift"]], reported.writes) == (["open_ports"], [])

    bare.as_predicted("web1", **SHOP, open_ports=[])
    assert open_ports(bare, "web2") == []
    bare.as_predicted("web1, web3", **GONE)
    assert any(kind == "firewall" for kind, _name in set(shared(bare)) - set(before))
    bare.as_predicted("web2", **GONE)
    assert shared(bare) == before


def test_an_instance_that_exists_joins_its_groups_firewall_and_follows_its_group(bare):
    before = shared(bare)
    bare.ok(groups=[{"group": "web", "names": "web1, web2"}], **SHOP, tags="blue")

    joined = bare.as_predicted(groups=[{"group": "web", "names": "web1"}], **SHOP, open_ports=[SSH], tags="blue")

    assert open_ports(bare, "web1") == [22]
    assert any("web2" in str(warning) for warning in joined["warnings"])
    assert not bare.ok("web1", **SHOP, tags="blue", on_drift="fail").writes
    refused = bare.run("web1", **SHOP, open_ports=[WEB])
    assert (refused.causes, refused.writes) == ({("preflight", "conflict")}, [])

    bare.as_predicted(groups=[{"group": "edge", "names": "web1"}], **SHOP, open_ports=[WEB])

    assert open_ports(bare, "web1") == [80, 8050]
    bare.as_predicted(all=True, **GONE)
    assert shared(bare) == before


def test_the_deployment_as_a_source_follows_every_create_and_delete(bare):
    before = shared(bare)
    bare.ok("theirs", deployment="other")
    groups = [{"group": "control", "names": "cp1, cp2", "open_ports": [PEERS]}, {"group": "workers", "names": "wk1"}]

    bare.as_predicted(groups=[*groups, {"group": "edge", "names": "lb1", "open_ports": [WEB]}], **SHOP)
    bare.as_predicted("late1", **SHOP)  # Another task, which says nothing of firewalls.

    assert all(reaches(bare, name, "cp1") for name in ("cp2", "wk1", "lb1", "late1"))
    assert not reaches(bare, "theirs", "cp1")
    assert not reaches(bare, "cp1", "lb1")
    addresses = [ip for name in ("late1", "lb1") for ip in bare.instances()[name].ips]

    bare.as_predicted("late1, lb1", **GONE)

    assert not any(access(bare, "cp1").admits(PEERS["port"], ip) for ip in addresses)
    assert reaches(bare, "wk1", "cp1")
    bare.ok(all=True, **GONE)
    bare.ok("theirs", deployment="other", state="absent")
    assert shared(bare) == before


def test_a_firewall_that_anything_else_uses_survives_every_teardown(bare):
    before = shared(bare)
    launched = bare.ok("web1", **SHOP, open_ports=[SSH], expires_in=1)
    theirs = bare.operator.create_instance("theirs")
    bare.operator.use_firewall_of(bare.instances()["web1"], theirs)

    for selection in ({"names": "web1", "undo": dict(launched)}, {"names": "web1"}, {"expired": True}, {"all": True}):
        bare.ok(**selection, **GONE, purge_volumes=True)
        assert open_ports(bare, "theirs") == [22]

    bare.operator.delete(bare.instances()["theirs"])
    assert not bare.ok(expired=True, **GONE).writes
    assert bare.ok(all=True, **GONE)["changed"]
    assert shared(bare) == before


@pytest.mark.parametrize("on_failure", ["keep", "rollback"])
def test_a_failed_launch_lists_or_rolls_back_its_key_and_firewall(bare, on_failure):
    before = shared(bare)
    bare.operator.allow("instance", 0)

    result = bare.run("web1", **SHOP, open_ports=[SSH], on_failure=on_failure, preflight=False)

    assert result.causes == {("create", "quota")}
    assert {each["kind"] for each in result["leftovers"]} == {kind for kind, _name in set(shared(bare)) - set(before)}
    assert bool(result["leftovers"]) == (on_failure == "keep")
    bare.ok("web1", **GONE, undo=dict(result))
    assert shared(bare) == before


@pytest.mark.parametrize("list_lag", [0, 9.5])
def test_two_racing_runs_end_with_one_key_and_one_firewall(bare, list_lag):
    before, wanted = shared(bare), {**SHOP, "open_ports": [SSH, PEERS]}
    bare.ok("alone", **wanted)
    after_one_run = shared(bare)
    bare.ok("alone", **GONE)
    bare.backend.settings.skipped += 20
    bare.backend.settings.list_lag, bare.backend.settings.boot_seconds = list_lag, 15

    race(bare, {"names": "web1, web2", **wanted}, {"names": "web2, web3", **wanted}, may_delete_others=True)

    assert shared(bare) == after_one_run
    assert [open_ports(bare, name) for name in ("web1", "web2", "web3")] == [[22]] * 3
    assert reaches(bare, "web1", "web3")
    assert reaches(bare, "web3", "web1")
    bare.backend.settings.skipped += 20
    bare.ok("web[1:3]", **GONE)
    assert shared(bare) == before


def test_a_replacement_gets_the_new_keys_and_keeps_its_firewall(bare):
    bare.ok("web1", **SHOP, open_ports=[SSH])
    count, both = len(shared(bare)), {**SHOP, "authorized_keys": f"{OTHER_KEY}\r\n\r\n# Note\r\n"}
    assert not bare.ok("web1", **both).writes

    predicted = bare.ok("web1", **both, state="replaced", check=True, diff=True)
    result = bare.ok("web1", **both, state="replaced", diff=True)

    keys = " ".join(key for _user, key in access(bare, "web1").keys)
    assert (OTHER_KEY.split()[1] in keys, PUBLIC_KEY.split()[1] in keys) == (True, False)
    assert (open_ports(bare, "web1"), len(shared(bare))) == ([22], count)
    assert predicted["diff"] == result["diff"]


def test_bad_rules_are_refused_before_any_request(bare):
    two_lists = [{"names": "web1", "open_ports": [SSH]}, {"names": "web2", "open_ports": [WEB]}]
    entries = ({"port": 22}, {"port": 22, "from": ""}, {"port": 22, "from": []}, {**SSH, "port": 0})
    for options in ({"groups": two_lists}, *({"names": "web1", "open_ports": [each]} for each in entries)):
        result = bare.run(**options)

        assert (result.causes, result.requests) == ({("validate", "invalid_option")}, [])


@pytest.mark.parametrize("simulator", ["gce", "openstack"], indirect=True)
def test_the_console_is_bounded_text_without_the_tasks_secrets(simulator):
    simulator.ok("web1", **{simulator.profile.image_option: "no-ssh"})
    token = simulator.environment.get("GCP_ACCESS_TOKEN", "")
    printed = (
        "".join(f"line {number}\r\n" for number in range(50)) + f"\x1b[31m{{{{ 7*7 }}}}\x1b[0m {token}\n" + "x" * 9999
    )
    simulator.operator.print_to_console(simulator.instances()["web1"], printed)

    [instance] = simulator.info(names="web1", console=3)["instances"]

    first, template, long = instance["console"].split("\n")
    assert (first, long) == ("line 49", "(a long line)")
    assert template.startswith("{{ 7*7 }} ")
    assert not token or token not in template
    assert simulator.info(names="web1", console=1001).causes == {("validate", "invalid_option")}


def test_an_instance_that_joins_a_firewall_never_loses_its_way_to_the_others(bare):
    control = {"group": "control", "names": "cp1", "open_ports": [PEERS]}
    bare.ok(groups=[control, {"group": "workers", "names": "wk1"}], **SHOP)
    seen = []

    def watch(request, forward):
        response = forward(request)
        if bare.backend.is_write(request) or bare.profile.provider == "gce":
            seen.append(reaches(bare, "wk1", "cp1"))
        return response

    bare.gateway.interceptors.append(watch)
    bare.as_predicted(groups=[control, {"group": "workers", "names": "wk1", "open_ports": [SSH]}], **SHOP)

    assert set(seen) == {True}

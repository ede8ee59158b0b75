"""Hosts that never let us in, and what each policy leaves of them."""

from __future__ import annotations

import pytest

from lab.ssh import NEVER

NAMES = ["web1", "web2", "web3", "web4", "web5"]
OTHERS = ["web1", "web2", "web4", "web5"]
DATA = {"data_volumes": [{"name": "data", "size": 10}]}
# A refused login is retried until the deadline, which must leave the others time on a busy machine.
PATIENCE = 15


def ids(site):
    return {(each.kind, each.id) for each in site.held()}


def test_one_of_five_never_lets_us_in(stage):
    stage.ssh.behave("web3", key_after=NEVER)
    seen = stage.launch(NAMES, wait_timeout=PATIENCE, inventory_file="hosts.yml", then=[stage.visit("launched")])
    assert "web3 (login):\n" in seen.rescued
    assert "Permission denied" in seen.rescued
    assert (seen.result["reachable"], seen.result["unreachable"]) == (OTHERS, ["web3"])
    assert seen.result.of("web3")["error"]["code"] == "auth"
    assert set(stage.site.instances()) == set(NAMES)
    assert stage.listed()["launched"]["hosts"] == OTHERS
    stage.assert_visited(seen.played, OTHERS)


def test_rollback_removes_only_the_refusing_hosts_that_this_run_made(stage):
    site = stage.site
    site.ok("old, reborn", **DATA)
    site.ok("reborn", state="absent")  # Its volume stays, and comes back with the name.
    before = ids(site)
    stage.ssh.behave("old", "reborn", "bad", key_after=NEVER)

    names = "old, reborn, bad, good"
    seen = stage.launch(names, options=DATA, on_failure="rollback", wait_timeout=PATIENCE, then=[stage.visit("all")])

    result = seen.result
    assert result.outcomes == {"old": "unchanged", "reborn": "rolled_back", "bad": "rolled_back", "good": "created"}
    assert ids(site) == before | {(each["kind"], each["id"]) for each in result.of("good")["resources"]}
    assert result["unreachable"] == ["old", "reborn", "bad"] == [error["name"] for error in result["errors"]]
    bad = result.of("bad")
    assert (bad["id"], bad["status"], bad["public_ip"], bad["resources"]) == (None, "absent", None, [])
    assert result["leftovers"] == []
    assert result["changed"]
    assert "Rolled back (nothing new is left): reborn, bad." in result["msg"]
    assert "Created: good." in result["msg"]
    stage.assert_visited(seen.played, ["good"])


def test_rollback_all_removes_all_that_this_run_made(each_cloud):
    stage, site = each_cloud, each_cloud.site
    site.ok("old", **site.profile.address)
    before = ids(site)
    stage.ssh.behave("bad", cloud_init="error")
    variables = {"on_failure": "rollback_all", "wait_for": "cloud_init", "inventory_file": "hosts.yml"}
    seen = stage.launch("old, bad, good", options=site.profile.address, **variables)
    assert ids(site) == before
    assert seen.result.outcomes == {"old": "unchanged", "bad": "rolled_back", "good": "rolled_back"}
    assert seen.result["reachable"] == seen.groups["launched"] == stage.listed()["launched"]["hosts"] == ["old"]


def test_a_rollback_that_is_refused_says_what_is_left(gce_stage):
    stage = gce_stage
    stage.ssh.behave("bad", "far", cloud_init="error")
    groups = [{"names": "good, bad", "deletion_protection": True}, {"names": "far", "zone": "us-central1-b"}]
    result = stage.launch(
        groups=groups, options={"public_ip": True}, on_failure="rollback", wait_for="cloud_init"
    ).result
    held = stage.site.instances()
    assert set(held) == {"good", "bad"}, result["msg"]
    assert result.outcomes == {"good": "created", "bad": "partial", "far": "rolled_back"}
    assert [(each["kind"], each["id"]) for each in result["leftovers"]] == [("instance", held["bad"].id)]
    assert result.causes == {("cloud_init", "provider"), ("rollback", "conflict")}
    assert held["bad"].id in result["msg"]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"user": "nobody", "wait_timeout": 3}, "none let us in"),
        ({"ssh_common_args": "-F /dev/null -o Colour=blue"}, "the wait itself failed"),
    ],
)
def test_a_fault_of_ours_deletes_nothing(stage, variables, cause):
    seen = stage.launch("web1, web2", on_failure="rollback_all", **variables)
    assert set(stage.site.instances()) == {"web1", "web2"}
    assert seen.result["unreachable"] == seen.result["summary"]["created"] == ["web1", "web2"]
    assert cause in seen.rescued
    assert seen.groups["all"] == []


def test_a_module_that_dies_leaves_every_name_unknown(stage):
    python = stage.directory / "python"
    python.write_text("#!/bin/sh\nexit 1\n")
    python.chmod(0o700)
    seen = stage.launch("web1, web2", arguments=["-e", f"ansible_python_interpreter={python}"])
    assert seen.result.outcomes == {"web1": "unknown", "web2": "unknown"}
    assert seen.result["changed"]
    assert "Unknown (may exist): web1, web2." in seen.rescued
    assert "Refused" not in seen.rescued


def test_hosts_that_were_made_are_usable_when_the_cloud_refuses_others(stage):
    stage.site.operator.allow("instance", 2)
    seen = stage.launch("web[1:3]", options={"preflight": False}, then=[stage.visit("launched")])
    made = sorted(stage.site.instances())
    assert len(made) == 2
    assert (seen.result["reachable"], seen.result["unreachable"]) == (made, [])
    assert seen.result.causes == {("create", "quota")}
    stage.assert_visited(seen.played, made)

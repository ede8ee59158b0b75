"""Hosts that never get ready, and what each value of launch_on_failure leaves of them."""

from __future__ import annotations

from lab.ssh import NEVER
from support.playbooks import on_localhost

DATA = {"data_volumes": [{"name": "data", "size": 10}]}
# A refused login is retried until the deadline, which must leave the other hosts time on a busy machine.
PATIENCE = 15


def test_rollback_removes_only_the_failed_hosts_that_this_run_created(stage):
    cloud = stage.cloud
    cloud.ok("old, reborn", **DATA)
    cloud.ok("reborn", state="absent")  # Its volume stays, and comes back with the name.
    before = stage.ids()
    stage.ssh.behave("old", "reborn", "bad", key_after=NEVER)
    stage.file.write_text("all: {children: {launched: {hosts: {reborn: }}}}")  # The entry of the deleted instance.

    variables = {"options": DATA, "on_failure": "rollback", "wait_timeout": PATIENCE, "inventory_file": "hosts.yml"}
    seen = stage.launch("old, reborn, bad, good", **variables, then=[stage.visit("all")])

    result = seen.result
    assert result.outcomes == {"old": "unchanged", "reborn": "rolled_back", "bad": "rolled_back", "good": "created"}
    assert stage.ids() == before | {(each["kind"], each["id"]) for each in result.of("good")["resources"]}
    assert result["unreachable"] == ["old", "reborn", "bad"]
    assert seen.errors == {(name, "login", "auth") for name in result["unreachable"]}
    bad = result.of("bad")
    assert (bad["id"], bad["status"], bad["public_ip"], bad["resources"]) == (None, "absent", None, [])
    assert bad["error"]["code"] == "auth"
    assert "Permission denied" in seen.rescued
    assert (result["leftovers"], result["changed"]) == ([], True)
    assert stage.listed()[1] == {"launched": ["good"]}
    stage.assert_visited(seen.playbook_run, ["good"])


def test_a_protected_instance_is_reported_and_does_not_block_the_rollback_of_others(gce_stage):
    stage = gce_stage
    stage.ssh.behave("bad", "far", cloud_init="error")
    groups = [{"names": "good, bad", "deletion_protection": True}, {"names": "far", "zone": "us-central1-b"}]
    seen = stage.launch(groups=groups, options={"public_ip": True}, on_failure="rollback", wait_for="cloud_init")
    result, held = seen.result, stage.cloud.instances()
    assert set(held) == {"good", "bad"}, result["msg"]
    assert result.outcomes == {"good": "created", "bad": "partial", "far": "rolled_back"}
    assert [(each["kind"], each["id"]) for each in result["leftovers"]] == [("instance", held["bad"].id)]
    assert result.causes == {("cloud_init", "provider"), ("rollback", "conflict")}
    assert held["bad"].id in result["msg"]


def test_failures_that_delete_nothing(stage):
    stage.ssh.behave("kept", cloud_init="error")
    stage.cloud.operator.allow("instance", 4)
    crashing = stage.script("crashing-python", "#!/bin/sh\nexit 1\n")
    playbook_run = stage.play(
        on_localhost(
            stage.attempt("wrong user", "web1", on_failure="rollback_all", user="nobody", wait_timeout=3),
            stage.attempt("wrong option", "web2", on_failure="rollback_all", known_hosts_file="ssh_config/known"),
            stage.attempt(
                "keep", "kept, web3, web4", options={"preflight": False, "concurrency": 1}, wait_for="cloud_init"
            ),
        ),
        on_localhost(stage.attempt("crash", "db1, db2"), vars={"ansible_python_interpreter": crashing}),
        stage.visit("launched"),
    )
    assert set(stage.cloud.instances()) == {"web1", "web2", "kept", "web3"}
    for label, name in (("wrong user", "web1"), ("wrong option", "web2")):
        seen = stage.seen(playbook_run, label)
        assert seen.result["unreachable"] == seen.result["summary"]["created"] == [name]
        assert "No host was rolled back" in seen.rescued
        assert seen.groups["all"] == []

    keep = stage.seen(playbook_run, "keep")
    assert keep.errors == {("kept", "cloud_init", "provider"), ("web4", "create", "quota")}
    assert (keep.result["reachable"], keep.result["unreachable"]) == (["web3"], ["kept"])
    stage.assert_visited(playbook_run, ["web3"])

    crash = stage.seen(playbook_run, "crash")
    assert (crash.result.outcomes, crash.result["changed"]) == ({"db1": "unknown", "db2": "unknown"}, True)
    assert crash.errors == {(None, "create", "interrupted")}


def test_a_masked_result_leads_to_no_wrong_host(stage):
    """Ansible masks a secret wherever it occurs in a result: here, in one instance's address and in another's id."""
    old = stage.cloud.ok("one, two")
    groups = [
        {"names": "one", "user_data": old.of("one")["public_ip"]},
        {"names": "two, new", "user_data": old.of("two")["id"]},
    ]
    seen = stage.launch(groups=groups, on_failure="rollback_all", inventory_file="hosts.yml")
    held = stage.cloud.instances()
    assert set(held) == {"one", "two", "new"}
    for name in ("one", "two"):
        if name in seen.groups["all"]:  # Since 2.22, only the output is masked.
            assert stage.listed()[0][name]["ansible_host"] in held[name].ips
        else:
            assert name in seen.result["unreachable"]
            assert "Ansible has masked" in seen.result.of(name)["error"]["message"]

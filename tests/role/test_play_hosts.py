"""launch_play_hosts. The manual's example, with twelve hosts on three clouds, runs in tests/manual."""

from __future__ import annotations

import yaml

ROLE = {"include_role": {"name": "hardened.cloud.launch"}}


def run(stage, hosts, plays, *arguments):
    shared = {**stage.variables(play_hosts=True), "base": stage.cloud.options(), "own": {}}
    shared["launch_options"] = "{{ base | combine(own) }}"
    stage.file.write_text(yaml.safe_dump({"all": {"vars": shared, "hosts": hosts}}, sort_keys=False))
    return stage.cloud.play(plays, "-i", str(stage.file), *arguments)


def failures(playbook_run):
    return {host: result["msg"] for host, result in playbook_run.results("Fail").items()}


def test_only_the_hosts_that_failed_fail(stage):
    stage.ssh.behave("broken", cloud_init="error")
    hosts = {
        "no-size": {"own": {"type": "g6-imaginary"}},
        "good1": {"own": {"root_pass": "r00t-Pa55-w0rd-9x"}, "launch_group": "web"},
        "good2": {"own": {"root_pass": "r00t-Pa55-w0rd-9x"}, "launch_group": "web"},
        "-bad-name": {},
        "no-key": {"launch_private_key_file": "missing"},
        "broken": {},
        "left-out": {},
    }
    play = stage.visit("all")
    play["tasks"].insert(0, {**ROLE, "vars": {"launch_wait_for": "cloud_init", "launch_on_failure": "rollback"}})

    playbook_run = run(stage, hosts, [play], "--limit", "all:!left-out", "-v")

    causes = {"no-size": "g6-imaginary", "-bad-name": "The name", "no-key": "missing", "broken": "cloud-init failed"}
    failed = failures(playbook_run)
    assert failed.keys() == causes.keys(), playbook_run.output
    assert {host: [text for text in causes.values() if text in failed[host]] for host in failed} == {
        host: [text] for host, text in causes.items()
    }
    assert set(stage.cloud.instances()) == {"good1", "good2"}
    stage.assert_visited(playbook_run, ["good1", "good2"])
    assert "r00t-Pa55" not in playbook_run.output


def test_serial_a_shortfall_and_what_is_refused(stage):
    stage.cloud.operator.leave_room("us-east", 2)
    hosts = {
        "first": {},
        "extra": {"own": {"on_extra": "warn"}},
        "second": {"own": {"min_count": 1}},
        "third": {"own": {"min_count": 1}},
        "everything": {"own": {"all": True, "deployment": "default"}, "launch_state": "absent"},
        "named": {"launch_names": "other"},
    }
    play = {**stage.visit("all"), "serial": [2, 4]}
    play["tasks"].insert(0, ROLE)

    playbook_run = run(stage, hosts, [play])

    failed = failures(playbook_run)
    causes = {"extra": "on_extra is refused", "everything": "all cannot be combined", "named": "cannot be combined"}
    assert failed.keys() == causes.keys(), playbook_run.output
    assert [host for host in causes if causes[host] not in failed[host]] == [], failed
    held = set(stage.cloud.instances())
    assert held in ({"first", "second"}, {"first", "third"})
    stage.assert_visited(playbook_run, held)
    assert "unreachable=1" not in playbook_run.output


def test_the_plays_hosts_as_names_get_a_warning_if_their_options_differ(stage):
    task = {
        **ROLE,
        "vars": {"launch_play_hosts": False, "launch_names": "{{ ansible_play_batch }}", "launch_wait_for": "none"},
    }
    hosts = {"small": {}, "large": {"own": {"type": "g6-standard-1"}}}

    playbook_run = run(stage, hosts, [{"hosts": "all", "gather_facts": False, "tasks": [task]}])

    assert "set launch_play_hosts: true" in " ".join(playbook_run.output.split())
    assert {name: each.size for name, each in stage.cloud.instances().items()} == dict.fromkeys(hosts, "g6-nanode-1")

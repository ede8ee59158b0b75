"""The role in the plays, inventories and modes that people really have."""

from __future__ import annotations

import subprocess
import sys
import time

import pytest
import yaml

from lab.ssh import NEVER
from support.playbooks import on_localhost


def test_check_mode_writes_nothing_and_adds_only_hosts_that_exist(stage):
    stage.site.ok("old")
    first = len(stage.site.gateway.log)
    seen = stage.launch("old, new", inventory_file="hosts.yml", on_failure="rollback", arguments=["--check", "--diff"])
    assert not [each for each in stage.site.gateway.log[first:] if each.is_write]
    assert (stage.file.exists(), stage.known_hosts.exists(), stage.ssh.logins) == (False, False, [])
    assert seen.result.outcomes == {"old": "unchanged", "new": "created"}
    assert seen.result["changed"]
    assert not seen.rescued
    assert seen.groups["launched"] == ["old"]
    assert "+++ after" in seen.played.output


def test_nothing_leaks_from_one_use_to_the_next(stage):
    how = "import_role"  # Unlike include_role, it shows the role's variables to the whole play.
    groups = [{"group": "web", "names": "web1"}]
    played = stage.play(
        on_localhost(
            stage.attempt("refused", "-bad-", how=how),
            stage.attempt("first", groups=groups, how=how, host_vars={"tier": 1}, inventory_groups="one, both"),
            stage.attempt("second", "db1", how=how),
            stage.attempt("nothing", [], how=how),
            {"assert": {"that": ["hostvars.web1.tier == 1", "hostvars.db1.tier is undefined"]}},
        )
    )
    assert stage.seen(played, "refused").rescued
    second, last = stage.seen(played, "second"), stage.seen(played, "nothing")
    assert (second.result["names"], second.result["errors"]) == (["db1"], [])
    assert (last.result["names"], last.result["reachable"], last.result["changed"]) == ([], [], False)
    members = {"web": ["web1"], "one": ["web1"], "both": ["web1"], "launched": ["db1"]}
    assert last.groups == {"all": last.groups["all"], "ungrouped": [], **members}


def test_a_rerun_changes_nothing(stage):
    play = {"hosts": "localhost", "gather_facts": False}
    play["roles"] = [{"role": "hardened.cloud.launch", **stage.variables("web", inventory_file="hosts.yml")}]
    assert "changed=1 " in stage.play(play).output
    written = stage.file.stat()
    output = stage.play(play).output
    assert "changed=0 " in output
    assert "skipped=0 " in output
    assert stage.file.stat().st_ino == written.st_ino


def test_a_play_with_several_hosts_and_become(stage):
    inventory = stage.directory / "inventory"
    inventory.write_text(
        "one\ntwo\n[all:vars]\nansible_connection=ssh\nansible_become=true\n"
        "ansible_ssh_executable=/bin/false\nansible_become_exe=/bin/false\nansible_python_interpreter=/bin/false\n"
    )
    tasks = [
        stage.attempt("differing", "{{ inventory_hostname }}"),
        stage.attempt("same", "web1, web2"),
        stage.attempt("failing", "-bad-"),
    ]
    play = {"hosts": "all", "gather_facts": False, "become": True, "tasks": tasks}
    played = stage.play(play, arguments=["-i", inventory], ANSIBLE_BECOME_ALLOW_SAME_USER="1")
    assert "other instances are asked for by two" in stage.seen(played, "differing").rescued
    assert set(stage.site.instances()) == {"web1", "web2"}
    for label, reachable in (("same", ["web1", "web2"]), ("failing", [])):
        shown = {host: each["msg"]["result"]["reachable"] for host, each in played.results(label).items()}
        assert shown == {"one": reachable, "two": reachable}
    assert len(stage.ssh.logins) == 2


def test_hosts_of_a_play_must_agree_on_what_identifies_the_instances(gce_stage):
    stage = gce_stage
    options, group = stage.site.options(), {"group": "web", "names": []}
    differences = {
        "zone": {"options": {**options, "zone": "us-central1-b"}},
        "deployment": {"options": {**options, "deployment": "staging"}},
        "project_id": {"options": {**options, "project_id": "another"}},
        "cloud": {"options": {**options, "cloud": "another"}},
        "state": {"state": "absent"},
        "names_of_a_group": {"groups": [{**group, "names": "db"}]},
        "zone_of_a_group": {"groups": [{**group, "zone": "us-central1-b"}]},
    }
    harmless = {
        "shape": {"options": {**options, "machine_type": "e2-medium", "access_token": "t0ken-s3cret"}},
        "order_of_keys": {"groups": [dict(reversed(group.items()))]},
        "inline_cloud": {"options": {**options, "cloud": {"auth": {"password": "cl0ud-s3cret"}}}},
    }
    asked = {"first": {}, **differences, **harmless}
    hosts = {host: stage.variables(groups=[group]) for host in asked}
    for host, given in asked.items():
        hosts[host].update({f"launch_{key}": value for key, value in given.items()})
    stage.file.write_text(yaml.safe_dump({"all": {"hosts": hosts}}, sort_keys=False))
    task = {"include_role": {"name": "hardened.cloud.launch"}}
    played = stage.site.play([{"hosts": "all", "gather_facts": False, "tasks": [task]}], "-i", str(stage.file), "-v")

    assert played.status == 2
    assert f"other instances are asked for by {', '.join(list(differences)[:6])} and 1 more." in played.output
    assert "s3cret" not in played.output
    assert not stage.site.gateway.log


@pytest.mark.parametrize("chosen", ["nothing", "with the SDK", "without the SDK"])
def test_localhost_in_the_inventory(stage, chosen):
    python, mark = stage.directory / "bin" / "python3", stage.directory / "used"
    python.parent.mkdir()
    bare = "" if chosen == "with the SDK" else "-S"
    python.write_text(f'#!/bin/sh\ntouch {mark}\nexec {sys.executable} {bare} "$@"\n')
    python.chmod(0o700)
    variable = "ansible_interpreter_python_fallback" if chosen == "nothing" else "ansible_python_interpreter"
    value = [str(python)] if chosen == "nothing" else str(python)
    stage.file.write_text(f"all: {{hosts: {{localhost: {{{variable}: {value}}}}}}}")
    seen = stage.launch("web", arguments=["-i", stage.file])
    assert seen.result["reachable"] == list(stage.site.instances()) == ["web"]
    assert mark.exists() == (chosen != "nothing")
    assert ("lacks the cloud's SDK" in " ".join(seen.played.output.split())) == (chosen == "without the SDK")


def test_module_defaults_environment_and_remote_user_apply(stage):
    token = stage.site.environment.pop("LINODE_API_TOKEN")
    task = stage.attempt("seen", "web", user=None)
    del task["block"][0]["vars"]["launch_options"]["region"]
    defaults = {
        "group/hardened.cloud.linode": {"region": "{{ where }}"},
        "hardened.cloud.linode_instance": {"tags": "shop"},
    }
    play = on_localhost(task, module_defaults=defaults, vars={"where": "eu-central"})
    played = stage.play({**play, "environment": {"LINODE_API_TOKEN": token}}, arguments=["-u", stage.ssh.user])
    assert stage.seen(played, "seen").result["reachable"] == ["web"], played.output
    held = stage.site.instances()["web"]
    assert (held.location, stage.site.profile.tags_of(held)) == ("eu-central", ["shop"])


def test_wait_false_in_module_defaults_is_refused_unless_outranked(stage):
    tasks = [stage.attempt("refused", "web1"), stage.attempt("outranked", "web2", options={"wait": True})]
    played = stage.play(on_localhost(*tasks, module_defaults={"hardened.cloud.linode_instance": {"wait": False}}))
    assert "wait: false in module_defaults" in stage.seen(played, "refused").rescued
    assert stage.seen(played, "outranked").result["reachable"] == list(stage.site.instances()) == ["web2"]


def test_mistakes_are_refused_before_any_request(stage):
    (stage.directory / "broken.yml").write_text("all:\n  vars: {password: hunter2\n")
    mistakes = {
        "Set launch_state instead": {"options": {"state": "present"}},
        "Set launch_names instead": {"options": {"label": "db"}},
        "flavour": {"options": {"flavour": "big"}},
        "no host to wait for": {"options": {"wait": "no"}},
        "cannot both be given": {"groups": [{"names": "db1"}]},
        "at least 1 second": {"wait_timeout": "0"},
        "cannot be read: No such file": {"private_key_file": "missing"},
        "cannot be a user name": {"user": "the admin"},
        "which is not an option": {"ssh_common_args": "admin@bastion"},
        "cannot hold ansible_host": {"host_vars": {"ansible_host": "127.0.0.2"}},
        "is text, not a mapping": {"host_vars": "tier=1", "inventory_file": "hosts.yml"},
        "is not a group name": {"inventory_groups": ["a b"]},
        "is not a plain YAML inventory": {"inventory_file": "broken.yml"},
        "would not be read as YAML": {"inventory_file": "hosts.ini"},
        "Not a directory": {"inventory_file": "broken.yml/hosts.yml"},
    }
    played = stage.play(on_localhost(*(stage.attempt(says, "web", **given) for says, given in mistakes.items())))
    for says in mistakes:
        seen = stage.seen(played, says)
        assert says in seen.rescued
        assert not seen.result["changed"]
    assert not stage.site.gateway.log
    assert "hunter2" not in played.output


def test_no_secret_is_printed(stage):
    token = stage.site.environment.pop("LINODE_API_TOKEN")
    secrets = {"token": token, "root": "r00t-Pa55-w0rd-9x", "data": "user-data-s3cret", "sudo": "sud0-s3cret"}
    (stage.directory / "secrets.json").write_text(str(secrets))
    stage.ssh.behave("bad", cloud_init="error")
    variables = stage.variables(
        groups=[{"group": "web", "names": "good, bad", "root_pass": "{{ root }}"}],
        options={"api_token": "{{ token }}", "user_data": "{{ data }}"},
        host_vars={"ansible_become_password": "{{ sudo }}"},
        wait_for="cloud_init",
        on_failure="rollback",
    )
    typo = {**variables, "launch_options": {**variables["launch_options"], "root_password": "{{ root }}"}}
    tasks = [
        {"block": [{"include_role": {"name": "hardened.cloud.launch"}, "vars": each}], "rescue": [{"meta": "noop"}]}
        for each in (variables, typo, {**variables, "launch_state": "gone"})
    ]
    tasks.append({"assert": {"that": "hostvars.good.ansible_become_password == sudo"}})
    played = stage.play(on_localhost(*tasks, vars_files=["secrets.json"]), arguments=["-vvvv"])
    assert "rescued=3" in played.output
    assert list(stage.site.instances()) == ["good"]
    assert [secret for secret in secrets.values() if secret in played.output + str(played.records)] == []


@pytest.mark.parametrize("masked", ["public_ip", "id"])
def test_a_masked_result_leads_to_no_wrong_host_or_deletion(stage, masked):
    value = stage.site.ok("old").of("old")[masked]
    seen = stage.launch("old, new", options={"user_data": value}, on_failure="rollback_all", inventory_file="hosts.yml")
    assert set(stage.site.instances()) == {"old", "new"}
    if "old" in seen.groups["all"]:  # Since 2.22, only the output is masked.
        assert stage.listed()["_meta"]["hostvars"]["old"]["ansible_host"] in stage.site.instances()["old"].ips
    else:
        assert "old" in seen.result["unreachable"]
        assert "Ansible has masked" in seen.rescued


def test_the_wait_stops_when_the_task_times_out(stage):
    address = stage.site.ok("web").of("web")["public_ip"]
    stage.ssh.behave("web", key_after=NEVER)
    noted = stage.directory / "pid"
    python = stage.directory / "python"
    python.write_text(f'#!/bin/sh\necho $$ > {noted}\nexec {sys.executable} "$@"\n')
    python.chmod(0o700)
    options = {"hosts": [{"name": "web", "address": address}], "port": stage.ssh.port, "timeout": 300}
    options |= {"ssh_common_args": f"-F {stage.config}", "known_hosts_file": str(stage.known_hosts)}
    task = {"hardened.cloud.wait_for_login": options, "timeout": 5, "vars": {"ansible_python_interpreter": str(python)}}
    played = stage.site.play([on_localhost({"name": "nobody", "hardened.cloud.wait_for_login": {"hosts": []}}, task)])
    assert played.status == 2
    assert played.result("nobody").get("unreachable", []) == played.result("nobody")["not_reachable"] == []
    assert "converted to bool" not in played.output

    deadline = time.monotonic() + 60
    command = ["ps", "-o", "stat=", "-p", noted.read_text().strip()]
    while subprocess.run(command, capture_output=True, text=True, check=False).stdout[:1] not in ("", "Z"):
        assert time.monotonic() < deadline
        time.sleep(0.2)

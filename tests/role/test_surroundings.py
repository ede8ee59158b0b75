"""The role in the plays, inventories and modes that people really have."""

from __future__ import annotations

import sys

import yaml

from support.playbooks import on_localhost


def test_check_mode_writes_nothing_and_adds_only_hosts_that_exist(stage):
    stage.cloud.ok("old")
    first = len(stage.cloud.gateway.log)
    seen = stage.launch("old, new", inventory_file="hosts.yml", on_failure="rollback", arguments=["--check", "--diff"])
    assert not [each for each in stage.cloud.gateway.log[first:] if each.is_write]
    assert (stage.file.exists(), stage.known_hosts.exists(), stage.ssh.logins) == (False, False, [])
    assert seen.result.outcomes == {"old": "unchanged", "new": "created"}
    assert seen.result["changed"]
    assert not seen.rescued
    assert seen.groups["launched"] == ["old"]
    assert "+++ after" in seen.playbook_run.output


def test_nothing_leaks_from_one_use_to_the_next(stage):
    how = "import_role"  # Unlike include_role, it shows the role's variables to the whole play.
    stage.ssh.behave("bad", cloud_init="error")
    first = {"groups": [{"group": "web", "names": "web1, bad"}], "wait_for": "cloud_init", "on_failure": "rollback"}
    playbook_run = stage.play(
        on_localhost(
            stage.attempt("first", **first, how=how, host_vars={"tier": 1}, inventory_groups="one, both"),
            stage.attempt("second", "db1", how=how, wait_for="none"),
            {how: {"name": "hardened.cloud.launch"}, "when": "launch_provider is defined"},
            stage.attempt("nothing", [], how=how),
            {"assert": {"that": ["hostvars.web1.tier == 1", "hostvars.db1.tier is undefined"]}},
        )
    )
    assert stage.seen(playbook_run, "first").result.outcomes == {"web1": "created", "bad": "rolled_back"}
    second, last = stage.seen(playbook_run, "second"), stage.seen(playbook_run, "nothing")
    assert (second.result["names"], second.result["errors"]) == (["db1"], [])
    assert (last.result["names"], last.result["reachable"], last.result["changed"]) == ([], [], False)
    members = {"web": ["web1"], "one": ["web1"], "both": ["web1"], "launched": ["db1"]}
    assert last.groups == {"all": last.groups["all"], "ungrouped": [], **members}


def test_a_play_with_several_hosts_and_become(stage):
    """The modules run once, on the controller. The Python that is set for all hosts lacks the SDK."""
    bare = stage.script("bare-python", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n')
    inventory = stage.directory / "inventory"
    inventory.write_text(
        "localhost\n[pair]\none\ntwo\n[all:vars]\nansible_connection=ssh\nansible_become=true\n"
        f"ansible_ssh_executable=/bin/false\nansible_become_exe=/bin/false\nansible_python_interpreter={bare}\n"
    )
    stage.ssh.behave("bad", cloud_init="error")
    tasks = [
        stage.attempt("differing", "{{ inventory_hostname }}"),
        stage.attempt("same", "web1, bad", wait_for="cloud_init", on_failure="rollback"),
    ]
    play = {"hosts": "pair", "gather_facts": False, "become": True, "tasks": tasks}
    playbook_run = stage.play(play, arguments=["-i", inventory], ANSIBLE_BECOME_ALLOW_SAME_USER="1")
    assert "such as two." in stage.seen(playbook_run, "differing").rescued
    assert set(stage.cloud.instances()) == {"web1"}
    shown = {host: each["msg"] for host, each in playbook_run.results("same").items()}
    assert shown["one"]["result"] == shown["two"]["result"]
    assert shown["one"]["result"]["reachable"] == ["web1"]
    assert shown["one"]["rescued"].splitlines()[0] == shown["two"]["rescued"]
    assert len(stage.ssh.logins) == 2
    assert "lacks the cloud's SDK" in playbook_run.output


def test_hosts_of_a_play_must_agree_on_what_identifies_the_instances(gce_stage):
    stage = gce_stage
    options, group = stage.cloud.options(), {"group": "web", "names": []}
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
    playbook_run = stage.cloud.play(
        [{"hosts": "all", "gather_facts": False, "tasks": [task]}], "-i", str(stage.file), "-v"
    )

    assert playbook_run.status == 2
    assert f"but {len(differences)} of them ask for other instances than first does" in playbook_run.output
    assert ", ".join(list(differences)[:6]) in playbook_run.output
    assert "s3cret" not in playbook_run.output
    assert not stage.cloud.gateway.log


def test_module_defaults_environment_and_the_command_line_apply(stage):
    """Also: with no Python chosen for localhost, the role uses Ansible's own and discovers none."""
    token = stage.cloud.environment.pop("LINODE_API_TOKEN")
    stage.file.write_text("all: {hosts: {localhost: {ansible_interpreter_python_fallback: [/bin/false]}}}")
    task = stage.attempt("seen", "web", user=None, private_key_file=None, ssh_port=None)
    del task["block"][0]["vars"]["launch_options"]["region"]
    defaults = {
        "group/hardened.cloud.linode": {"region": "{{ where }}"},
        "hardened.cloud.linode_instance": {"tags": "shop", "type": "outranked", "wait": False},
        "hardened.cloud.wait_for_login": {"port": stage.ssh.port, "private_key_file": str(stage.ssh.key_file)},
    }
    task["module_defaults"] = {"hardened.cloud.linode_instance": defaults.pop("hardened.cloud.linode_instance")}
    play = on_localhost(task, module_defaults=defaults, vars={"where": "eu-central"})
    arguments = ["-i", stage.file, "-u", stage.ssh.user, "--private-key", "outranked"]
    playbook_run = stage.play({**play, "environment": {"LINODE_API_TOKEN": token}}, arguments=arguments)
    assert stage.seen(playbook_run, "seen").result["reachable"] == ["web"], playbook_run.output
    assert "discovered_interpreter_python" not in str(playbook_run.records)
    held = stage.cloud.instances()["web"]
    assert (held.location, stage.cloud.profile.tags_of(held)) == ("eu-central", ["shop"])


def test_mistakes_are_refused_before_any_request(stage):
    (stage.directory / "broken.yml").write_text("all:\n  vars: {password: hunter2\n")
    (stage.directory / "broken.ini").write_text("[web]\nweb1\n")
    # The role reports all the mistakes of one use together.
    uses = [
        {
            "launch_options cannot hold label, state": {"options": {"state": "present", "label": "db", "wait": "no"}},
            "no host to wait for": {},
            "at least 1 second": {"wait_timeout": "0"},
            "cannot be read: No such file": {"private_key_file": "missing"},
            "cannot hold ansible_host": {"host_vars": {"ansible_host": "127.0.0.2", "a-b": 1, "groups": 1}},
            "cannot hold a-b, groups": {},
            "invalid group names: a b": {"inventory_groups": ["a b"]},
            "is not a plain YAML inventory (line 3)": {"inventory_file": "broken.yml"},
        },
        {
            "is not a valid user name": {"user": "the admin"},
            "is text, not a mapping": {"host_vars": "tier=1"},
            "would not read launch_inventory_file as YAML": {"inventory_file": "broken.ini"},
        },
        {
            "which is not an option": {"ssh_common_args": "admin@bastion"},
            "Not a directory": {"inventory_file": "broken.yml/hosts.yml"},
        },
        {"launch_inventory_groups: ": {"inventory_groups": [True]}},
        {"flavour": {"options": {"flavour": "big"}, "inventory_file": "hosts.yml"}},
        {"groups": {"groups": [{"group": "db", "names": "db1"}], "inventory_file": "hosts.yml"}},
    ]
    variables = [{key: value for given in use.values() for key, value in given.items()} for use in uses]
    playbook_run = stage.play(
        on_localhost(*(stage.attempt(f"use {n}", "web", **each) for n, each in enumerate(variables)))
    )
    for number, use in enumerate(uses):
        seen = stage.seen(playbook_run, f"use {number}")
        assert [text for text in use if text not in seen.rescued] == [], seen.rescued
        assert seen.result.causes == {("validate", "invalid_option")}
        assert not seen.result["changed"]
        assert set(seen.result.outcomes.values()) == {"skipped"}
    assert not stage.cloud.gateway.log
    assert not stage.file.exists()
    assert "hunter2" not in playbook_run.output


def test_no_secret_is_printed(stage):
    token = stage.cloud.environment.pop("LINODE_API_TOKEN")
    secrets = {"token": token, "root": "r00t-Pa55-w0rd-9x", "data": "user-data-s3cret", "sudo": "sud0-s3cret"}
    secrets["typo"] = "typ0-s3cret"
    (stage.directory / "secrets.json").write_text(str(secrets))
    stage.ssh.behave("bad", cloud_init="error")
    variables = stage.variables(
        groups=[{"group": "web", "names": "good, bad", "root_pass": "{{ root }}"}],
        options={"api_token": "{{ token }}", "user_data": "{{ data }}"},
        host_vars={"ansible_become_password": "{{ sudo }}"},
        wait_for="cloud_init",
        on_failure="rollback",
    )
    typo = {**variables, "launch_options": {**variables["launch_options"], "root_password": "{{ typo }}"}}
    tasks = [
        {"block": [{"include_role": {"name": "hardened.cloud.launch"}, "vars": each}], "rescue": [{"meta": "noop"}]}
        for each in (variables, typo, {**variables, "launch_state": "gone"})
    ]
    tasks.append({"assert": {"that": "hostvars.good.ansible_become_password == sudo"}})
    playbook_run = stage.play(on_localhost(*tasks, vars_files=["secrets.json"]), arguments=["-vvvv"])
    assert "rescued=3" in playbook_run.output
    assert list(stage.cloud.instances()) == ["good"]
    assert [secret for secret in secrets.values() if secret in playbook_run.output + str(playbook_run.records)] == []


def test_the_role_fails_briefly_and_launch_result_has_every_error(stage):
    check = {"assert": {"that": "launch_result.errors | length == 200", "quiet": True}}
    output = stage.play(on_localhost({"block": [stage.role("-web[001:200]")], "rescue": [check]})).output
    assert "rescued=1" in output
    assert "-web001" in output
    assert len(output) < 10_000

"""From names to hosts. Starting a playbook is costly, so each test uses the role several times in one."""

from __future__ import annotations

import shlex

import yaml

from lab.ssh import NEVER
from support.playbooks import on_localhost

GROUPS = [
    {"group": "masters", "names": "master1"},
    {"group": "nodes", "names": "node[1:2]"},
    {"group": " etcd", "names": []},
]
MEMBERS = {"masters": ["master1"], "nodes": ["node1", "node2"], "etcd": []}


def test_each_cloud_gives_hosts_and_takes_a_failed_launch_back(each_cloud):
    stage, cloud = each_cloud, each_cloud.cloud
    stage.ssh.behave("bad", cloud_init="error")
    common = {"options": cloud.profile.address, "inventory_file": "hosts.yml"}
    launch = stage.attempt("launch", groups=GROUPS, **common)
    failing = stage.attempt("failing", "node1, bad, good", on_failure="rollback_all", wait_for="cloud_init", **common)
    playbook_run = stage.play(on_localhost(launch, failing), *(stage.visit(group, group) for group in MEMBERS))

    first, second = stage.seen(playbook_run, "launch"), stage.seen(playbook_run, "failing")
    names = ["master1", "node1", "node2"]
    assert (first.result["reachable"], first.result["unreachable"]) == (names, [])
    assert "is unsafe in some situations" not in " ".join(playbook_run.output.split())
    aliases = {line.split()[0] for line in stage.known_hosts.read_text().splitlines()}
    assert aliases >= {f"{cloud.profile.provider}-{each.id}" for each in cloud.instances().values()}
    for group, members in MEMBERS.items():
        stage.assert_visited(playbook_run, members, group)

    outcomes = {"node1": "unchanged", "bad": "rolled_back", "good": "rolled_back"}
    assert second.result.outcomes == outcomes, second.result["msg"]
    assert (second.result["reachable"], second.result["leftovers"]) == (["node1"], [])
    assert stage.ids() <= {(each["kind"], each["id"]) for one in first.result["instances"] for each in one["resources"]}
    assert second.groups["launched"] == stage.listed()[1]["launched"] == sorted(cloud.instances()) == names


def test_a_rerun_changes_nothing_and_later_playbooks_reach_the_same_groups(stage):
    cloud = stage.cloud
    role = {"role": "hardened.cloud.launch", **stage.variables(groups=GROUPS, inventory_file="hosts.yml")}
    inode = {"set_fact": {"inodes": "{{ inodes | default([]) + [lookup('pipe', 'ls -i hosts.yml')] }}"}}
    same = {"assert": {"that": ["not launch_result.changed", "inodes[0] == inodes[1]"]}}
    playbook_run = stage.play(on_localhost(inode, roles=[role]), on_localhost(inode, same, roles=[role]))
    assert "changed=2 " in playbook_run.output  # The first run's instances, and its inventory file.

    plugin = stage.directory / "lab.hardened.yml"
    source = {
        "plugin": "hardened.cloud.instances",
        "provider": cloud.profile.provider,
        "options": cloud.profile.location,
    }
    plugin.write_text(yaml.safe_dump(source))
    strict = ["-F", stage.config, "-oStrictHostKeyChecking=yes", f'-oUserKnownHostsFile="{stage.known_hosts}"']
    login = ["-u", stage.ssh.user, "--private-key", stage.ssh.key_file, "-e", f"ansible_port={stage.ssh.port}"]
    visits = [stage.visit(group, group) for group in MEMBERS]
    by_plugin = stage.play(*visits, arguments=["-i", plugin, *login], ANSIBLE_SSH_ARGS=shlex.join(map(str, strict)))
    by_file = stage.play(*visits, on_localhost({"assert": {"that": "groups.etcd == []"}}), arguments=["-i", stage.file])
    for playbook_run in (by_plugin, by_file):
        for group, names in MEMBERS.items():
            stage.assert_visited(playbook_run, names, group)


def test_host_keys_are_kept_by_instance(stage):
    """A new instance on a recycled address is accepted. A changed key is refused, by the wait and by later plays."""
    cloud, private = stage.cloud, {"options": {"private_ip": True}, "address": "private"}
    changed = cloud.ok("changed", private_ip=True).of("changed")
    stage.known_hosts.write_text(f"linode-{changed['id']} {stage.ssh.key_file.with_suffix('.pub').read_text()}")
    playbook_run = stage.play(
        on_localhost(stage.attempt("first", "web, changed", **private)),
        on_localhost(stage.role("web", state="absent")),
        on_localhost(stage.attempt("second", "web, changed", wait_for="none", **private)),
        stage.visit("web"),
        {**stage.visit("changed", "refused"), "ignore_unreachable": True},
    )
    first, second = stage.seen(playbook_run, "first"), stage.seen(playbook_run, "second")
    assert first.result["reachable"] == ["web"]
    assert first.result.of("web")["private_ip"] == second.result.of("web")["private_ip"]
    assert first.result.of("web")["id"] != second.result.of("web")["id"]
    stage.assert_visited(playbook_run, ["web"])

    assert first.errors == {("changed", "login", "conflict")}
    assert "Host key verification failed" in playbook_run.output.rpartition("TASK [refused]")[2]
    assert "changed" not in {login.name for login in stage.ssh.logins}


def test_what_makes_a_host_ready(stage):
    stage.cloud.ok("asleep", state="stopped")
    gate = stage.cloud.ok("gate").of("gate")
    stage.config.write_text(
        f"Host gate\nHostName {gate['public_ip']}\nPort {stage.ssh.port}\nUser {stage.ssh.user}\n"
        f'IdentityFile {stage.ssh.key_file}\nUserKnownHostsFile "{stage.known_hosts}"\n'
        "StrictHostKeyChecking accept-new\n"
    )
    stage.ssh.behave("locked", key_after=NEVER)
    stage.ssh.behave("broken", cloud_init="error")
    stage.ssh.behave("closed", port_after=NEVER)
    stage.ssh.behave("hidden", behind_bastion=True, key_after=4)
    bastion = f"-F {stage.config} -J gate"
    uses = {
        "none": {"names": "closed, fresh, asleep", "wait_for": "none"},
        "port": {"names": "locked", "wait_for": "port"},
        "cloud_init": {"names": "broken, hidden", "wait_for": "cloud_init", "ssh_common_args": bastion},
        "stopped": {"names": "new", "state": "stopped"},
        "no address": {"names": "fresh", "address": "private"},
    }
    tasks = [stage.attempt(label, **variables) for label, variables in uses.items()]
    playbook_run = stage.play(on_localhost(*tasks), stage.visit("fresh,hidden"))

    seen = {label: stage.seen(playbook_run, label) for label in uses}
    assert {label: (each.result["reachable"], each.result["unreachable"]) for label, each in seen.items()} == {
        "none": (["closed", "fresh"], []),
        "port": (["locked"], []),
        "cloud_init": (["hidden"], ["broken"]),
        "stopped": ([], []),
        "no address": ([], ["fresh"]),
    }
    assert seen["no address"].errors == {("fresh", "validate", "invalid_option")}
    assert seen["no address"].groups["launched"] == ["closed", "fresh", "locked", "hidden"]
    stage.assert_visited(playbook_run, ["fresh", "hidden"])
    assert {login.via for login in stage.ssh.logins if login.name == "hidden"} == {"gate"}

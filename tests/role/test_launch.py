"""From names to hosts, on every cloud."""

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


def test_three_playbooks_reach_the_same_groups(each_cloud):
    stage, site = each_cloud, each_cloud.site
    visits = [stage.visit(group, group) for group in MEMBERS]

    first = stage.launch(groups=GROUPS, options=site.profile.address, inventory_file="hosts.yml", then=visits)
    assert first.result["reachable"] == first.groups["launched"] == ["master1", "node1", "node2"]
    assert first.result["unreachable"] == []
    assert "[WARNING]: Using a variable" not in first.played.output
    aliases = {line.split()[0] for line in stage.known_hosts.read_text().splitlines()}
    assert aliases == {f"{site.profile.provider}-{each.id}" for each in site.instances().values()}

    plugin = stage.directory / "lab.hardened.yml"
    source = {"plugin": "hardened.cloud.instances", "provider": site.profile.provider, "options": site.profile.location}
    plugin.write_text(yaml.safe_dump(source))
    strict = ["-F", stage.config, "-oStrictHostKeyChecking=yes", f'-oUserKnownHostsFile="{stage.known_hosts}"']
    login = ["-u", stage.ssh.user, "--private-key", stage.ssh.key_file, "-e", f"ansible_port={stage.ssh.port}"]
    second = stage.play(*visits, arguments=["-i", plugin, *login], ANSIBLE_SSH_ARGS=shlex.join(map(str, strict)))

    empty = {"hosts": "localhost", "gather_facts": False, "tasks": [{"assert": {"that": "groups['etcd'] == []"}}]}
    third = stage.play(*visits, empty, arguments=["-i", stage.file])

    for played in (first.played, second, third):
        for group, names in MEMBERS.items():
            stage.assert_visited(played, names, group)


def test_a_key_that_comes_late_is_waited_for(stage):
    stage.ssh.behave("slow", key_after=8)
    seen = stage.launch("slow", then=[stage.visit("launched")])
    stage.assert_visited(seen.played, ["slow"])


def test_a_new_instance_on_a_recycled_address_is_no_impostor(stage):
    address = {"private_ip": True}
    plays = []
    for life in ("first", "second"):
        plays += [on_localhost(stage.attempt(f"{life} launch", "web", options=address, address="private"))]
        plays += [stage.visit("web", life)]
        plays += [on_localhost(stage.role("web", state="absent"))] if life == "first" else []
    played = stage.play(*plays)
    old, new = (stage.seen(played, f"{life} launch").result.of("web") for life in ("first", "second"))
    assert old["private_ip"] == new["private_ip"]
    assert played.result("first")["stdout"].strip() == old["id"] != new["id"]
    stage.assert_visited(played, ["web"], "second")


def test_a_changed_host_key_is_refused_by_the_wait_and_by_later_plays(stage):
    stage.launch("web1, web2", inventory_file="hosts.yml")
    (one, first), (two, second) = (line.split(" ", 1) for line in stage.known_hosts.read_text().splitlines())
    stage.known_hosts.write_text(f"{one} {second}\n{two} {first}\n")
    logins = len(stage.ssh.logins)
    careless = f"-F {stage.config} -o StrictHostKeyChecking=no"
    assert stage.launch("web1, web2", ssh_common_args=careless).result.causes == {("login", "conflict")}
    played = stage.site.play([stage.visit("launched")], "-i", str(stage.file))
    assert played.output.count("Host key verification failed") >= 2
    assert len(stage.ssh.logins) == logins


def test_hosts_behind_a_bastion(stage):
    gate = stage.launch("gate").result.of("gate")
    stage.config.write_text(
        f"Host gate\nHostName {gate['public_ip']}\nPort {stage.ssh.port}\nUser {stage.ssh.user}\n"
        f'IdentityFile {stage.ssh.key_file}\nUserKnownHostsFile "{stage.known_hosts}"\n'
        f"HostKeyAlias linode-{gate['id']}\n"
    )
    stage.ssh.behave("db1", "db2", behind_bastion=True)
    seen = stage.launch("db[1:2]", ssh_common_args=f"-F {stage.config} -J gate", then=[stage.visit("launched")])
    stage.assert_visited(seen.played, ["db1", "db2"])
    assert {login.via for login in stage.ssh.logins if login.name != "gate"} == {"gate"}


def test_each_thing_to_wait_for(stage):
    stage.ssh.behave("locked", key_after=NEVER)
    stage.ssh.behave("broken", cloud_init="error")
    stage.ssh.behave("closed", port_after=NEVER)
    played = stage.play(
        on_localhost(
            stage.attempt("none", "closed, fresh", wait_for="none"),
            stage.attempt("port", "locked", wait_for="port"),
            stage.attempt("cloud_init", "broken, done", wait_for="cloud_init"),
            stage.attempt("stopped", "asleep", state="stopped"),
            stage.attempt("still stopped", "asleep"),
            stage.attempt("no address", "done", address="private"),
        ),
        stage.visit("fresh"),
    )
    results = {label: stage.seen(played, label).result for label in ("none", "port", "cloud_init", "still stopped")}
    assert {label: (each["reachable"], each["unreachable"]) for label, each in results.items()} == {
        "none": (["closed", "fresh"], []),
        "port": (["locked"], []),
        "cloud_init": (["done"], ["broken"]),
        "still stopped": ([], []),
    }
    last = stage.seen(played, "no address")
    assert "done:\n  The instance has no private address" in last.rescued
    assert last.groups["launched"] == ["closed", "fresh", "locked", "done"]
    stage.assert_visited(played, ["fresh"])

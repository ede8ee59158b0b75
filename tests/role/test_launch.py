"""From names to hosts, on every cloud."""

from __future__ import annotations

import shlex

import yaml

GROUPS = [
    {"group": "masters", "names": "master1"},
    {"group": "nodes", "names": "node[1:2]"},
    {"group": "etcd", "names": []},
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

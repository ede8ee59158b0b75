"""The inventory plugin, through ansible-inventory and ansible-playbook."""

from __future__ import annotations

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.hardened.cloud.plugins.inventory.instances import EXAMPLES
from support.playbooks import on_localhost

MANUAL = Path(__file__).parents[2] / "docs" / "inventory.md"
CACHED = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": "cache"}


@dataclass
class Listing:
    status: int
    messages: str
    hosts: dict[str, dict[str, object]]
    groups: dict[str, list[str]]


def source(cloud, options=None, **settings):
    options = {**cloud.profile.location, **(options or {})}
    return yaml.safe_dump(
        {"plugin": "hardened.cloud.instances", "provider": cloud.profile.provider, "options": options, **settings}
    )


def listing(cloud, text, *arguments, **variables):
    (cloud.directory / "hardened.yml").write_text(text)
    done = subprocess.run(
        ["ansible-inventory", "--list", "-i", "hardened.yml", *arguments],
        env={**cloud.environment, "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true", **variables},
        cwd=cloud.directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    listed = json.loads(done.stdout or "{}", object_hook=lambda value: value.get("__ansible_unsafe", value))
    hosts = listed.pop("_meta", {}).get("hostvars", {})
    groups = {name: group["hosts"] for name, group in listed.items() if "hosts" in group}
    return Listing(done.returncode, " ".join(done.stderr.split()), hosts, groups)


def cache_text(cloud):
    return "".join(file.name + file.read_text() for file in (cloud.directory / "cache").iterdir())


def test_the_groups_come_back_from_the_cloud_alone(simulator):
    groups = [
        {"group": "masters", "names": "master1", **simulator.profile.address},
        {"group": "nodes", "names": "node1, node2"},
        {"names": "loner"},
    ]
    simulator.ok(groups=groups, deployment="shop", user_data="#cloud-config\npassword: open-sesame")
    simulator.ok("theirs", deployment="other")
    simulator.operator.create_instance("unmarked")
    writes = len(simulator.gateway.writes)

    found = listing(simulator, source(simulator, {"deployment": "shop"}, **CACHED))

    assert found.groups == {"masters": ["master1"], "nodes": ["node1", "node2"], "ungrouped": ["loner"]}, found
    held = simulator.instances()
    for name, host in found.hosts.items():
        assert host["hardened_id"] == held[name].id
        assert host["ansible_host"] in held[name].ips + simulator.held("address")[0].ips
        assert f"HostKeyAlias={simulator.profile.provider}-{held[name].id}" in host["ansible_ssh_common_args"]
        assert (host["hardened_status"], host["hardened_deployment"]) == ("running", "shop")
        assert str(host["hardened_details"]["id"]) == held[name].id
    assert found.hosts["master1"]["ansible_host"] in simulator.held("address")[0].ips
    assert len(simulator.gateway.writes) == writes
    cached = cache_text(simulator)
    assert "master1" in cached
    tokens = [value for name, value in simulator.environment.items() if name.endswith("_TOKEN")]
    assert not [secret for secret in ("open-sesame", *tokens) if secret in cached]


def test_without_a_location_every_one_is_listed_but_a_blank_one_is_an_error_even_with_a_cache(gce):
    gce.ok("near", deployment="shop")
    far = gce.ok("far", deployment="other", zone="us-central1-b", expires_in="2h").of("far")
    config = {"plugin": "hardened.cloud.instances", "provider": "gce", **CACHED}

    found = listing(gce, yaml.safe_dump({**config, "options": {"all_deployments": True}}))

    places = {name: (host["hardened_deployment"], host["hardened_location"]) for name, host in found.hosts.items()}
    assert places == {"near": ("shop", "us-central1-a"), "far": ("other", "us-central1-b")}, found
    for key in ("created_at", "expires_at"):
        assert re.fullmatch(r"[0-9-]{10}T[0-9:]{8}Z", far[key])
        assert found.hosts["far"][f"hardened_{key}"] == far[key]
    assert found.hosts["near"]["hardened_expires_at"] is None
    blank = listing(gce, yaml.safe_dump({**config, "options": {"all_deployments": True, "zone": ""}}))
    assert (blank.status, blank.hosts) == (1, {})


def test_names_select_hosts_marked_or_not_and_no_names_select_none(gce):
    gce.ok("web1, web2")
    gce.operator.create_instance("unmarked")

    assert set(listing(gce, source(gce, {"instance_names": "web1, unmarked"})).hosts) == {"web1", "unmarked"}
    nobody = listing(gce, source(gce, {"names": None}))
    assert (nobody.status, nobody.hosts) == (0, {})


def test_a_group_appears_under_its_exact_name_and_with_underscores(gce):
    gce.ok(groups=[{"group": group, "names": f"in-{group}"} for group in ("web-servers", "1a", "2a")])

    found = listing(gce, source(gce))

    assert found.groups == {
        "web-servers": ["in-web-servers"],
        "web_servers": ["in-web-servers"],
        "1a": ["in-1a"],
        "2a": ["in-2a"],
        "_a": ["in-1a", "in-2a"],
    }


def test_misplaced_and_misspelt_keys_are_refused_before_any_request(linode):
    keys = {"deployment": "shop", "api_token": "a-misplaced-token", "adress": "private", "Names": "web1"}

    found = listing(linode, source(linode, **keys).replace("options:", "option:"))

    assert (found.status, linode.gateway.log) == (1, [])
    for key, advice in {
        "deployment": "Move it under 'options'.",
        "api_token": "Move it under 'options'.",
        "option": "Did you mean 'options'?",
        "adress": "Did you mean 'address'?",
        "Names": "Did you mean 'names' under 'options'?",
    }.items():
        assert f"'{key}' is not a setting of this plugin. {advice}" in found.messages
    assert "a-misplaced-token" not in found.messages


def test_other_unknown_keys_and_a_blank_deployment_get_a_warning(linode):
    linode.ok("web1")
    keys = {"hostnames": ["label"], "x-options": {}, **linode.profile.location}

    found = listing(linode, source(linode, {"deployment": None}, **keys))

    assert set(found.hosts) == {"web1"}, found
    assert re.findall(r"'(\S+)' is not a setting of this plugin. It is ignored", found.messages) == [
        "hostnames",
        "x-options",
    ]
    assert "deployment is blank" in found.messages


def test_a_key_in_place_of_its_path_is_refused_and_not_shown(gce):
    key = json.dumps({"private_key": "-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----\n"})

    found = listing(gce, source(gce, {"service_account_file": "{{ lookup('env', 'KEY') | string }}"}), KEY=key)

    assert "service_account_file holds a private key" in found.messages
    assert "canary" not in found.messages


def test_private_addresses_behind_a_bastion(linode):
    linode.ok(groups=[{"names": "inside", "private_ip": True}, {"names": "outside"}])

    found = listing(linode, source(linode, address="private", ssh_common_args="-J me@bastion"))

    assert re.fullmatch(r"-o HostKeyAlias=.* -J me@bastion", found.hosts["inside"]["ansible_ssh_common_args"])
    assert found.hosts["inside"]["ansible_host"] == found.hosts["inside"]["hardened_private_ip"]
    assert found.hosts["inside"]["ansible_host"] != found.hosts["inside"]["hardened_public_ip"]
    assert "ansible_host" not in found.hosts["outside"]
    assert re.search(r"outside\W has no private address", found.messages)


def test_the_cache_serves_one_question_until_it_is_flushed(linode):
    linode.ok("first")
    listing(linode, source(linode, **CACHED))
    linode.ok("second")
    requests = len(linode.gateway.log)

    assert set(listing(linode, source(linode, **CACHED)).hosts) == {"first"}
    assert len(linode.gateway.log) == requests
    assert listing(linode, source(linode, **CACHED), LINODE_API_TOKEN="another-account").status != 0
    # In older releases, ansible-inventory lacks this option.
    assert linode.play([on_localhost()], "-i", "hardened.yml", "--flush-cache").status == 0
    assert set(listing(linode, source(linode, **CACHED)).hosts) == {"first", "second"}


def test_the_cache_of_one_gce_account_is_not_served_to_another(gce):
    gce.ok("web1")

    assert set(listing(gce, source(gce, **CACHED)).hosts) == {"web1"}
    assert listing(gce, source(gce, **CACHED), GCP_ACCESS_TOKEN="another-account").status != 0


def test_a_vaulted_password_works_and_stays_out_of_the_cache_even_if_the_cloud_repeats_it(openstack):
    cloud = yaml.safe_load(Path(openstack.environment["OS_CLIENT_CONFIG_FILE"]).read_text())["clouds"]["lab"]
    password, cloud["auth"]["password"] = cloud["auth"]["password"], "VAULTED"
    openstack.ok("web1", deployment="shop", metadata={"note": f"<{password}>"})
    (openstack.directory / "key").write_text("vault")
    vaulted = VaultLib().encrypt(password, VaultSecret(b"vault")).decode()
    text = source(openstack, {"cloud": cloud, "deployment": "{{ whose }}"}, **CACHED)
    text = text.replace("VAULTED", f"!vault {json.dumps(vaulted)}")

    found = listing(openstack, text, "--vault-password-file=key", "-e", "whose=shop")

    assert set(found.hosts) == {"web1"}, found
    assert "<********>" in cache_text(openstack)
    assert password not in cache_text(openstack)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"api_token": "a-wrong-token"}, "Nothing was read"),
        ({"regoin": "us-east"}, "regoin"),
        ({"names": "d1"}, "d1"),
    ],
)
def test_a_failed_read_is_an_error_and_is_not_cached(linode, options, cause):
    found = listing(linode, source(linode, options, **CACHED))

    assert found.status != 0
    assert cause in found.messages, found.messages
    assert "a-wrong-token" not in found.messages
    assert not cache_text(linode)


def test_duplicates_and_a_name_that_ansible_reserves_are_left_out_with_a_warning(openstack):
    openstack.ok("web1, web2, db1, localhost")
    held = openstack.instances()
    openstack.operator.rename(held["web2"], "web1")

    found = listing(openstack, source(openstack))

    assert set(found.hosts) == {"db1"}
    assert re.search(r"localhost\W is left out", found.messages)
    assert all(held[name].id in found.messages.replace("- ", "-") for name in ("web1", "web2"))


def test_text_from_the_cloud_is_no_template_fresh_or_cached(openstack):
    text = "{{ 7*7 }}"
    openstack.ok({"literal": text}, metadata={"note": text})
    (openstack.directory / "hardened.yml").write_text(
        source(openstack, compose={"note": "hardened_details.metadata.note"}, strict=True, **CACHED)
    )
    shown = ["{{ inventory_hostname }}", "{{ hardened_name }}", "{{ hardened_details.metadata.note }}", "{{ note }}"]
    play = {"hosts": "all", "gather_facts": False, "tasks": [{"name": "show", "debug": {"msg": shown}}]}

    assert openstack.play([play], "-i", "hardened.yml").result("show")["msg"] == [text] * 4
    requests = len(openstack.gateway.log)
    assert openstack.play([play], "-i", "hardened.yml").result("show")["msg"] == [text] * 4
    assert len(openstack.gateway.log) == requests


@pytest.mark.parametrize(
    "example", [EXAMPLES, *re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)], ids=["plugin", "manual"]
)
def test_the_examples(linode, example):
    linode.ok(groups=[{"group": "web", "names": "web1"}], deployment="shop")

    found = listing(linode, example)

    assert found.groups == {"web": ["web1"], "launched": ["web1"], "size_g6_nanode_1": ["web1"]}, found
    assert found.hosts["web1"]["ansible_user"] == "root"

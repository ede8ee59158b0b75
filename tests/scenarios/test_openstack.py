"""Each option of openstack_server reaches the cloud."""

from __future__ import annotations

import base64
import re
from pathlib import Path

import pytest
import yaml

from support import sites
from support.openstack import act, address_owners, create_request, make_network, make_port, network_id, security_groups
from support.playbooks import on_localhost

MANUAL = Path(__file__).parents[2] / "docs" / "openstack.md"
USER_DATA = "#cloud-config\nruncmd: [echo \N{SNOWMAN}]\n"


def networks_of(server):
    return {name: [each["addr"] for each in entries] for name, entries in server.raw["addresses"].items()}


def test_the_options_all_go_into_one_create(openstack):
    openstack.backend.availability_zones = ["nova", "east"]
    group = openstack.operator.make("compute", "/os-server-groups", "server_group", {"name": "g", "policy": "affinity"})
    wanted = {
        "flavor": "Medium",
        "key_name": "my lab key",
        "security_groups": "a, b",
        "availability_zone": "east",
        "server_group": "g",
        "scheduler_hints": {"rack": "r1"},
        "config_drive": True,
        "userdata": USER_DATA,
        "meta": {"role": "db", "shards": 3, "unset": None},
        "tags": "one, two",
        "description": "Holds {{ orders }}\n",
    }

    launched = openstack.ok("db", **wanted)

    server = openstack.instances()["db"]
    assert len(launched.writes) == 1
    assert (server.raw["flavor"]["original_name"], server.raw["key_name"]) == ("Medium", "my lab key")
    assert (security_groups(server), sorted(server.raw["tags"])) == (["a", "b"], ["one", "two"])
    assert (server.raw["OS-EXT-AZ:availability_zone"], server.raw["description"]) == ("east", wanted["description"])
    assert server.raw["config_drive"]
    assert server.raw["metadata"].pop("hardened.cloud").startswith("hardened.cloud/1 deployment=default ")
    assert server.raw["metadata"] == {"role": "db", "shards": "3"}
    request = create_request(launched)
    assert request["os:scheduler_hints"] == {"rack": "r1", "group": group["id"]}
    assert base64.b64decode(request["server"]["user_data"]).decode() == USER_DATA
    assert "runcmd" not in str(launched)

    again = openstack.ok("db", **wanted)

    assert (again.writes, again.of("db")["drift"]) == ([], [])


def test_references_may_be_ids(openstack):
    named = openstack.operator.named
    wanted = {
        "image": named("image", "/images", "cirros")["id"],
        "flavor": named("compute", "/flavors", "Medium")["id"],
        "network": network_id(openstack, "isolated"),
        "security_groups": [named("network", "/security-groups", "b")["id"]],
    }

    openstack.ok("db", **wanted)

    server = openstack.instances()["db"]
    assert (server.raw["image"]["id"], server.raw["flavor"]["original_name"]) == (wanted["image"], "Medium")
    assert (list(networks_of(server)), security_groups(server)) == (["isolated"], ["b"])
    again = openstack.ok("db", **wanted)
    assert (again.writes, again.of("db")["drift"]) == ([], [])


def test_what_cannot_change_in_place_is_drift(openstack):
    openstack.backend.availability_zones = ["nova", "east"]
    openstack.operator.create_image("other")
    openstack.ok("db")
    wanted = {
        "image": "other",
        "network": "isolated",
        "key_name": "my lab key",
        "availability_zone": "east",
        "config_drive": True,
        "boot_from_volume": True,
    }

    result = openstack.ok("db", user_data=USER_DATA, **wanted)

    assert not result.writes
    assert {each["option"]: each["wanted"] for each in result.of("db")["drift"]} == wanted


def test_nics_in_every_form(openstack):
    private, isolated = network_id(openstack, "private"), network_id(openstack, "isolated")
    first, second = make_port(openstack, "first"), make_port(openstack, "second")
    forms = {
        "mappings": [{"net-name": "isolated", "fixed_ip": "127.122.0.50", "tag": "back"}, {"net-id": private}],
        "text": "net-name=isolated,v4-fixed-ip=127.122.0.51, net-name=private",
        "texts": [f"net-id={isolated}", "port-name=first"],
        "port": [{"port-id": second["id"]}],
    }
    groups = [{"names": name, "nics": nics} for name, nics in forms.items()]

    launched = openstack.ok(groups=groups, network=None)

    found = {name: networks_of(server) for name, server in openstack.instances().items()}
    assert all(sorted(found[name]) == ["isolated", "private"] for name in ("mappings", "text", "texts"))
    assert (found["mappings"]["isolated"], found["text"]["isolated"]) == (["127.122.0.50"], ["127.122.0.51"])
    assert found["texts"]["private"] == [first["fixed_ips"][0]["ip_address"]]
    assert found["port"] == {"private": [second["fixed_ips"][0]["ip_address"]]}
    assert sum(b'"tag": "back"' in each.request.body for each in launched.writes) == 1
    assert not any(each["drift"] for each in openstack.ok(groups=groups, network=None)["instances"])

    taken = openstack.run("late", network=None, nics="port-name=first")

    assert (taken.causes, taken.writes) == ({("preflight", "conflict")}, [])

    openstack.ok(list(forms), state="absent")

    assert {each.id for each in openstack.operator.holdings()} == {first["id"], second["id"]}


def test_what_several_names_would_share_is_refused(openstack):
    port = make_port(openstack, "mine")
    for shared in (
        {"nics": "port-name=mine"},
        {"nics": "net-name=private,fixed_ip=127.121.0.9"},
        {"floating_ips": "127.120.0.9"},
    ):
        result = openstack.run("a, b", network=None, **shared)

        assert (result.causes, result.requests) == ({("validate", "invalid_option")}, [])
        assert "can belong to one instance" in result["msg"]

    groups = [{"names": "a", "nics": "port-name=mine"}, {"names": "b", "nics": f"port-id={port['id']}"}]
    result = openstack.run(groups=groups, network=None)

    assert (result.causes, result.writes) == ({("preflight", "invalid_option")}, [])


def test_an_omitted_network_is_the_only_one(openstack):
    openstack.operator.must("network", "DELETE", f"/networks/{network_id(openstack, 'isolated')}")

    openstack.ok("db", network=None)

    assert list(networks_of(openstack.instances()["db"])) == ["private"]


def test_two_networks_of_one_name_are_ambiguous(openstack):
    duplicate = make_network(openstack, "private", "127.123.0.0/24")

    result = openstack.run("db")

    assert (result.causes, result.writes) == ({("preflight", "ambiguous")}, [])
    assert duplicate in result["msg"]


def test_boot_volumes_and_typed_data_volumes(openstack):
    openstack.operator.make("volume", "/types", "volume_type", {"name": "fast"}, admin=True)
    groups = [
        {"names": "plain", "boot_from_volume": True},
        {"names": "sized", "volume_size": 25, "volume_type": "fast"},
        {"names": "data", "data_volumes": [{"name": "logs", "size": 3, "type": "fast", "keep": False}]},
    ]

    openstack.ok(groups=groups, availability_zone="nova")

    names = {each.id: name for name, each in openstack.instances().items()}
    assert {
        names[each.attached_to]: (each.raw["size"], each.raw["volume_type"] == "fast", each.dies_with_instance)
        for each in openstack.operator.holdings()
        if each.kind == "volume"
    } == {"plain": (10, False, True), "sized": (25, True, True), "data": (3, True, False)}

    openstack.ok(list(names.values()), state="absent")

    assert [each for each in openstack.operator.holdings() if each.status != "deleting"] == []


def test_every_bad_reference_is_named(openstack):
    result = openstack.run(
        "db",
        network=None,
        nics="port-name=no-port",
        availability_zone="no-zone",
        server_group="no-group",
        volume_type="no-type",
        floating_ips="127.120.9.9",
    )

    assert (result.causes, result.writes) == ({("preflight", "not_found")}, [])
    assert all(repr(each) in result["msg"] for each in ("no-port", "no-zone", "no-group", "no-type", "127.120.9.9"))


def test_duplicates_are_ambiguous_in_every_state(openstack):
    duplicates = [openstack.operator.create_instance("db").id for _duplicate in range(2)]

    for state in ("present", "absent"):
        result = openstack.run("db, web", state=state, adopt=True)

        assert (result.causes, result.writes) == ({("preflight", "ambiguous")}, [])
        assert all(duplicate in result["msg"] for duplicate in duplicates)


def test_a_locked_server_stays_as_it_is(openstack):
    openstack.ok("db", auto_ip=True)
    act(openstack, openstack.instances()["db"], "lock")
    before = openstack.held()

    assert not openstack.ok("db", auto_ip=True).writes
    removal = openstack.run("db", state="absent")
    stop = openstack.run("db", state="stopped")

    assert (removal.causes, removal.writes) == ({("preflight", "conflict")}, [])
    assert (stop.causes, stop["changed"]) == ({("power", "conflict")}, False)
    assert "is locked" in stop["msg"]
    assert openstack.held() == before


@pytest.mark.parametrize("action", ["pause", "suspend", "shelve"])
def test_started_starts_a_paused_suspended_or_shelved_server(openstack, action):
    openstack.ok("db")
    act(openstack, openstack.instances()["db"], action)

    assert not openstack.ok("db", state="stopped").writes
    openstack.ok("db", state="started", tags="a", data_volumes=[{"name": "data", "size": 1}])

    server = openstack.instances()["db"]
    assert (server.status, server.raw["tags"]) == ("running", ["a"])
    assert [each.attached_to for each in openstack.held("volume")] == [server.id]


def test_a_write_that_nova_refuses_for_a_shelved_server_is_a_conflict(openstack):
    openstack.ok("db")
    act(openstack, openstack.instances()["db"], "shelve")

    result = openstack.run("db", tags="a")

    assert (result.causes, openstack.instances()["db"].raw["tags"]) == ({("update", "conflict")}, [])
    assert "state: started" in result["msg"]


@pytest.mark.parametrize(
    ("task", "group"),
    [
        ({"floating_ip_pools": "public"}, {"auto_ip": True}),
        ({"auto_ip": False}, {"floating_ip_pools": "public"}),
    ],
)
def test_a_groups_address_options_override_the_tasks(openstack, task, group):
    openstack.ok(groups=[{"names": "db", "auto_ip": False}, {"names": "web", **group}], **task)

    assert list(address_owners(openstack).values()) == ["web"]


def test_the_reserved_volume_of_a_shelved_server_is_not_waited_for(openstack):
    volumes = [{"name": "data", "size": 1}]
    openstack.ok("db", data_volumes=volumes)
    act(openstack, openstack.instances()["db"], "shelve")

    def as_cinder_shows_it(request, forward):
        response = forward(request)
        if request.path.endswith("/volumes/detail") and openstack.instances()["db"].status == "stopped":
            rows = [{**row, "status": "reserved", "attachments": []} for row in response.json()["volumes"]]
            return response.of(200, {"volumes": rows})
        return response

    openstack.gateway.interceptors.append(as_cinder_shows_it)

    started = openstack.ok("db", state="started", data_volumes=volumes, timeout=120)

    assert [each.request.json() for each in started.writes] == [{"unshelve": None}]


def test_the_manuals_first_example_works(tmp_path):
    example = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[0]

    with sites.simulated("openstack", tmp_path, speed=1) as cloud:
        playbook_run = cloud.play([on_localhost(*yaml.safe_load(example))])

        assert playbook_run.status == 0, playbook_run.output
        assert sorted(each.kind for each in cloud.held() if each.attached_to) == ["address"] * 2 + ["volume"] * 2

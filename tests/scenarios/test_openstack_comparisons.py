"""An existing server is compared by id. A failed read gives a warning, and never counts as a match."""

from __future__ import annotations

from dataclasses import replace

import pytest

from support.openstack import drift_of, make_network, make_port, network_id, ports_of, refuse_reads


def test_references_with_the_same_name_are_compared_by_id(openstack):
    operator, private = openstack.operator, network_id(openstack, "private")
    fast = operator.make("volume", "/types", "volume_type", {"name": "fast"}, admin=True)["id"]
    operator.make("compute", "/os-server-groups", "server_group", {"name": "spread", "policy": "affinity"})
    volume = {"name": "data", "size": 1}
    openstack.ok("db", auto_ip=True, volume_size=1, data_volumes=[volume])
    old_pool, new_pool = network_id(openstack, "public"), make_network(openstack, "public", "127.124.0.0/24", True)
    duplicate = make_network(openstack, "private", "127.123.0.0/24")
    flavor = operator.named("compute", "/flavors", "performance1-1")
    operator.must("compute", "DELETE", f"/flavors/{flavor['id']}", admin=True)
    operator.make(
        "compute", "/flavors", "flavor", {"name": flavor["name"], "ram": 8, "vcpus": 1, "disk": 10}, admin=True
    )
    wanted = {"network": duplicate, "floating_ip_pools": new_pool, "server_group": "spread", "volume_type": fast}

    result = openstack.ok("db", data_volumes=[{**volume, "type": "fast"}], **wanted)

    drift = drift_of(result, "db")
    assert set(drift) == {*wanted, "flavor", "data_volumes.data.type"}
    assert (drift["network"], drift["floating_ip_pools"]) == ((duplicate, private), ([new_pool], [old_pool]))
    assert not result.writes
    assert drift_of(openstack.ok("db", flavor=None, floating_ip_pools="public"), "db") == {}


@pytest.mark.parametrize(
    "nics", ["net-name=private,net-name=private", "net-name=private,fixed_ip=127.121.9.9", "port-name=mistyped"]
)
def test_each_interface_counts(openstack, nics):
    openstack.ok("db")

    result = openstack.ok("db", network=None, nics=nics)

    assert (list(drift_of(result, "db")), result.writes) == (["nics"], [])


def test_a_mistyped_flavor_is_drift_where_nova_shows_only_its_id(openstack):
    openstack.backend.max_microversion = "2.46"
    openstack.ok("db")

    assert drift_of(openstack.ok("db", flavor="Medum"), "db") == {"flavor": ("Medum", "performance1-1")}


def test_a_retired_image_cannot_be_compared_and_is_no_drift(openstack):
    openstack.operator.create_image("retired")
    openstack.ok("db", image="retired")
    openstack.operator.delete_image("retired")

    result = openstack.ok("db", image="retired")

    assert (drift_of(result, "db"), "image was not compared" in str(result["warnings"])) == ({}, True)


def test_a_port_without_port_security_is_reported_and_the_others_get_the_groups(openstack):
    make_port(openstack, "open", port_security_enabled=False)

    result = openstack.ok("db", network=None, nics="net-name=private,port-name=open", security_groups="a")

    assert {port["name"]: len(port["security_groups"]) for port in ports_of(openstack, "db")} == {"": 1, "open": 0}
    assert "port security" in drift_of(result, "db")["security_groups"][1]


def test_a_server_that_loses_its_port_to_a_second_create_is_not_ok(openstack):
    make_port(openstack, "mine")

    def other_run_asks_too(request, forward):
        response = forward(request)
        if request.method == "POST" and request.path.endswith("/servers"):
            body = request.body.replace(b'"name": "web"', b'"name": "other"')
            assert forward(replace(request, body=body)).status == 202
        return response

    openstack.gateway.interceptors.append(other_run_asks_too)

    result = openstack.run("web", network=None, nics="port-name=mine", auto_ip=True)

    assert {name: each.status for name, each in openstack.instances().items()} == {"web": "running", "other": "error"}
    assert (ports_of(openstack, "web"), openstack.held("address")) == ([], [])
    assert (result.outcomes, "'mine' is not attached" in result["msg"]) == ({"web": "partial"}, True)


def test_a_port_that_another_server_holds_is_not_taken(openstack):
    port = make_port(openstack, "mine")
    openstack.ok(groups=[{"names": "web"}, {"names": "db", "nics": "port-name=mine"}])

    result = openstack.ok("web", network=None, nics="port-name=mine")

    assert (list(drift_of(result, "web")), result.writes) == (["nics"], [])
    assert [each["id"] for each in ports_of(openstack, "db")] == [port["id"]]


def test_a_status_that_is_not_known_is_not_running(openstack):
    openstack.ok("db")

    def from_a_newer_nova(request, forward):
        response = forward(request)
        return replace(response, body=response.body.replace(b'"ACTIVE"', b'"HIBERNATED"'))

    openstack.gateway.interceptors.append(from_a_newer_nova)

    assert openstack.ok("db").of("db")["status"] == "unknown"


def test_a_failed_read_warns_of_what_was_not_compared(openstack):
    operator = openstack.operator
    make_network(openstack, "provider", "127.125.0.0/24", external=True, shared=True)
    operator.make("compute", "/os-server-groups", "server_group", {"name": "spread", "policy": "affinity"})
    make_port(openstack, "mine")
    wanted = {
        "network": None,
        "nics": "net-name=provider,port-name=mine",
        "flavor": operator.named("compute", "/flavors", "Medium")["id"],
        "security_groups": "a",
        "server_group": "spread",
    }
    openstack.ok("db", data_volumes=[{"name": "data", "size": 1}], **wanted)
    assert not openstack.ok("db", **wanted).get("warnings")

    for path, status, unknown in [
        ("/networks", 403, "nics was not compared"),
        ("/flavors/detail", 403, "flavor was not compared"),
        ("/security-groups", 403, "security_groups was not compared"),
        ("/os-server-groups", 403, "server_group was not compared"),
    ]:
        refuse_reads(openstack, path, status)

        result = openstack.ok("db", **wanted)

        assert (result.writes, drift_of(result, "db")) == ([], {}), path
        assert unknown in str(result.get("warnings")), path

    refuse_reads(openstack, "/security-groups", 503)

    assert openstack.run("db", **{**wanted, "security_groups": "b"}).failed


@pytest.mark.parametrize(
    ("path", "unknown"), [("/os-availability-zone", "Cinder's default zone"), ("/servers", "a cell that is down")]
)
def test_a_launch_warns_and_continues_after_an_optional_read_fails(openstack, path, unknown):
    refuse_reads(openstack, path)

    result = openstack.ok("db", data_volumes=[{"name": "data", "size": 1}])

    assert unknown in str(result.get("warnings"))
    assert [each.attached_to for each in openstack.held("volume")] == [openstack.instances()["db"].id]


def test_a_cell_that_is_down_does_not_matter_to_servers_that_nova_lists(openstack):
    openstack.ok("web, db", auto_ip=True, security_groups="a")

    with openstack.backend.cell_down(openstack.instances()["db"].id):
        rerun = openstack.ok("web", auto_ip=True, security_groups="a")

    assert (rerun.outcomes, len(rerun.requests) <= 12) == ({"web": "unchanged"}, True)


def test_a_given_port_gets_the_groups_although_they_may_not_be_listed(openstack):
    make_port(openstack, "mine")
    refuse_reads(openstack, "/security-groups")

    result = openstack.ok("db", network=None, nics="net-name=private,port-name=mine", security_groups="a, default")

    first, second = (sorted(port["security_groups"]) for port in ports_of(openstack, "db"))
    assert (len(first), second) == (2, first)
    assert "not compared by id" in str(result["warnings"])

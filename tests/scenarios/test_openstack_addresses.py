"""Floating IPs: new ones, free ones, and those that the user names."""

from __future__ import annotations

import pytest

from support.openstack import (
    address_owners,
    bind,
    configure_networks,
    make_network,
    make_port,
    make_subnet,
    refuse_reads,
    without_port_details,
)


def test_own_floating_ips_are_bound_and_never_deleted(openstack):
    first, second, third = (openstack.operator.create_address().name for _address in range(3))
    groups = [
        {"names": "a, b, c", "floating_ips": {"a": first, "b": second}},
        {"names": "d", "floating_ips": [third]},
    ]

    launched = openstack.ok(groups=groups)

    assert address_owners(openstack) == {first: "a", second: "b", third: "d"}
    assert [each["public_ip"] for each in launched["instances"]] == [first, second, None, third]
    assert [each["created"] for each in launched.of("a")["resources"]] == [True, False]
    assert not openstack.ok(groups=groups).writes

    refused = openstack.run("c", floating_ips=first)

    assert (refused.causes, refused.writes) == ({("preflight", "conflict")}, [])

    openstack.ok("a, b", state="absent", undo=launched)
    openstack.ok("c, d", state="absent", purge_volumes=True)

    assert address_owners(openstack) == dict.fromkeys((first, second, third))


def test_a_rollback_leaves_own_and_reused_addresses(openstack):
    own, free = (openstack.operator.create_address().name for _address in range(2))
    openstack.operator.allow("address", 0)
    groups = [{"names": "a", "floating_ips": own}, {"names": "b, c", "auto_ip": True, "reuse_ips": True}]

    result = openstack.run(groups=groups, on_failure="rollback_all", preflight=False)

    assert result.causes == {("address", "quota")}
    assert sorted(each.name for each in openstack.operator.holdings()) == sorted((own, free))


def test_free_addresses_are_reused_only_on_request_and_never_another_names(openstack):
    openstack.ok("gone", auto_ip=True)
    openstack.operator.delete(openstack.instances()["gone"])
    (waiting,) = address_owners(openstack)
    free = [openstack.operator.create_address().name for _address in range(2)]
    openstack.ok("a", public_ip=True)
    assert [address_owners(openstack)[each] for each in free] == [None, None]
    openstack.operator.allow("address", 1)

    openstack.ok("b, c, d", auto_ip=True, reuse_ips=True)

    held = address_owners(openstack)
    assert held.pop(waiting) is None
    assert sorted(held.values()) == ["a", "b", "c", "d"]

    openstack.ok("a, b, c, d", state="absent")

    assert set(address_owners(openstack)) == {waiting, *free}


def test_the_first_pool_that_is_routed_to_supplies_the_address(openstack):
    make_network(openstack, "far", "127.124.0.0/24", external=True)

    refused = openstack.run("a", floating_ip_pools="far")

    assert (refused.causes, refused.writes) == ({("preflight", "unreachable_network")}, [])

    openstack.ok("a", floating_ip_pools="far, public")
    openstack.backend.routers_forbidden = True  # Now it has to find out by trying.
    openstack.ok("b", floating_ip_pools=["far", "public"])

    assert sorted(address_owners(openstack).values()) == ["a", "b"]
    assert all(address.startswith("127.120.") for address in address_owners(openstack))
    drift = openstack.ok("a", floating_ip_pools="far").of("a")["drift"]
    assert drift == [{"option": "floating_ip_pools", "wanted": ["far"], "actual": ["public"]}]


def test_the_address_goes_to_the_interface_that_is_routed(openstack):
    launched = openstack.ok("a", network=None, nics="net-name=isolated,net-name=private", auto_ip=True)

    (address,) = openstack.held("address")
    assert address.raw["fixed_ip_address"].startswith("127.121.")
    assert len(launched.writes) == 2


def test_a_server_on_an_external_network_needs_no_floating_ip(openstack):
    fields = {"name": "provider", "router:external": True, "shared": True}
    network = openstack.operator.make("network", "/networks", "network", fields, admin=True)
    subnet = {"network_id": network["id"], "cidr": "127.125.0.0/24", "ip_version": 4}
    openstack.operator.make("network", "/subnets", "subnet", subnet, admin=True)
    openstack.operator.allow("address", 0)

    launched = openstack.ok("a", network="provider", auto_ip=True).of("a")

    assert ((launched["public_ip"],), launched["private_ip"]) == (openstack.instances()["a"].ips, None)
    assert address_owners(openstack) == {}


@pytest.mark.parametrize(
    ("nics", "subnets_are_readable", "floating_ips"),
    [
        ("net-name=external", True, 0),
        ("net-name=external", False, 0),
        ("net-name=global", True, 0),
        ("net-name=private,net-name=global", True, 0),
        ("net-name=mixed,fixed_ip=192.31.197.9", True, 0),
        ("net-name=mixed,fixed_ip=127.123.0.9", True, 1),
        ("port-name=public", True, 0),
        ("net-name=private,net-name=ipv6", True, 1),
        ("net-name=private", True, 1),
    ],
)
def test_check_mode_predicts_a_floating_ip_only_if_the_real_run_creates_one(
    openstack, nics, subnets_are_readable, floating_ips
):
    make_network(openstack, "external", "127.125.0.0/24", external=True, shared=True)
    make_network(openstack, "ipv6", "fd12:3456:789a::/64", external=True, shared=True)
    make_network(openstack, "global", "192.31.196.0/24")  # Nothing connects to these addresses.
    mixed = make_network(openstack, "mixed", "127.123.0.0/24", routed=True)
    public_subnet = make_subnet(openstack, mixed, "192.31.197.0/24")
    make_port(openstack, "public", network_id=mixed, fixed_ips=[{"subnet_id": public_subnet}])
    if not subnets_are_readable:
        refuse_reads(openstack, "/subnets")
    wanted = {"network": None, "nics": nics, "auto_ip": True, "diff": True}

    predicted = openstack.ok("a", check=True, **wanted)
    actual = openstack.ok("a", **wanted)

    assert (predicted.actions, predicted["diff"]) == (actual.actions, actual["diff"])
    assert (predicted.writes, len(openstack.held("address"))) == ([], floating_ips)
    assert actual.of("a")["public_ip"]


def test_our_address_on_the_users_port_is_found_again_and_deleted(openstack):
    openstack.gateway.interceptors.append(without_port_details)
    first, second = make_port(openstack, "first"), make_port(openstack, "second")
    address = openstack.ok("a", network=None, nics="port-name=first", auto_ip=True).of("a")["public_ip"]
    openstack.operator.delete(openstack.instances()["a"])

    assert [each["name"] for each in openstack.info(all=True)["leftovers"]] == [address]

    openstack.ok("a", network=None, nics="port-name=second", auto_ip=True)

    assert address_owners(openstack) == {address: "a"}

    openstack.ok("a", state="absent")

    assert {each.id for each in openstack.operator.holdings()} == {first["id"], second["id"]}


def test_our_address_that_was_moved_to_a_virtual_ip_is_left_alone(openstack):
    openstack.ok("a", auto_ip=True)
    (address,) = openstack.held("address")
    port = make_port(openstack, "vip")
    bind(openstack, address, port["id"])

    openstack.ok("a", state="absent")

    assert [each.raw["port_id"] for each in openstack.held("address")] == [port["id"]]


def test_the_order_of_nics_or_the_clouds_settings_choose_the_interface(openstack):
    make_network(openstack, "back", "127.123.0.0/24", routed=True)
    wanted = {"network": None, "nics": "net-name=back,net-name=private", "auto_ip": True}

    openstack.ok("a[1:6]", **wanted)  # Neutron lists the ports of each in a random order.
    configure_networks(openstack, {"name": "private", "nat_destination": True})
    openstack.ok("b[1:6]", **wanted)

    names = address_owners(openstack)
    chosen = {(names[each.name][0], each.raw["fixed_ip_address"][:7]) for each in openstack.held("address")}
    assert (chosen, len(names)) == ({("a", "127.123"), ("b", "127.121")}, 12)


@pytest.mark.parametrize(
    ("cidr", "settings"),
    [
        ("192.31.196.0/24", []),
        ("192.31.196.0/24", [{"name": "ext-net1", "default_interface": True}]),
        ("127.125.0.0/24", [{"name": "ext-net1", "routes_externally": True}]),
    ],
)
def test_a_shared_public_network_need_not_be_external(openstack, cidr, settings):
    make_network(openstack, "ext-net1", cidr, shared=True)
    configure_networks(openstack, *settings)
    openstack.backend.no_external_network = True

    launched = openstack.ok("a", network="ext-net1", auto_ip=True).of("a")

    assert ((launched["public_ip"],), launched["private_ip"]) == (openstack.instances()["a"].ips, None)
    assert openstack.info(names="a")["instances"][0]["public_ip"] == launched["public_ip"]


def test_an_address_that_only_looks_public_gets_a_floating_ip(openstack):
    make_network(openstack, "borrowed", "192.31.196.0/24", routed=True)
    configure_networks(openstack, {"name": "borrowed", "routes_externally": False})
    same_name = make_network(openstack, "public", "127.123.0.0/24", routed=True)

    openstack.ok(groups=[{"names": "a", "network": "borrowed"}, {"names": "b", "network": same_name}], auto_ip=True)

    assert sorted(address_owners(openstack).values()) == ["a", "b"]
    private = {each["private_ip"] for each in openstack.info(all=True)["instances"]}
    assert private == {each.raw["fixed_ip_address"] for each in openstack.held("address")}


def test_an_address_whose_mark_the_cloud_drops_is_rolled_back_or_named(openstack):
    openstack.backend.no_address_descriptions = True
    openstack.operator.allow("address", 1)

    failed = openstack.run("a, b", auto_ip=True, preflight=False, on_failure="rollback_all")

    assert (failed.causes, openstack.held(), failed.get("warnings")) == ({("address", "quota")}, [], None)

    results = [openstack.ok("a", auto_ip=True), openstack.ok("a", state="absent"), openstack.info(all=True)]

    (address,) = openstack.held()
    assert all(address.name in str(each.get("warnings")) for each in results)

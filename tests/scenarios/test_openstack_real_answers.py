"""Cases in which the real services could differ from the simulator. Each test runs on both."""

from __future__ import annotations

import pytest

from lab.openstack.client import wait_until
from support import sites
from support.openstack import (
    act,
    address_owners,
    bind,
    configure_networks,
    drift_of,
    make_network,
    make_port,
    make_security_group,
    make_subnet,
    network_id,
    ports_of,
    refuse_reads,
    security_groups,
)


@pytest.fixture(params=["openstack", pytest.param("real-openstack", marks=pytest.mark.real_openstack)])
def either(request, tmp_path):
    simulated = request.param == "openstack"
    with sites.simulated("openstack", tmp_path) if simulated else sites.real_openstack(tmp_path) as opened:
        yield opened


def test_own_reused_and_new_addresses_while_another_run_takes_one(either):
    own, *free = (either.operator.create_address() for _address in range(3))
    port, other_port = make_port(either, "mine"), make_port(either, "other")
    lost = []

    def other_run_is_first(request, forward):
        if request.method == "PUT" and not lost:
            lost.extend(each for each in free if each.id in request.path)
            if lost:
                bind(either, lost[0], other_port["id"])
        return forward(request)

    either.gateway.interceptors.append(other_run_is_first)
    groups = [
        {"names": "own", "floating_ips": own.name},
        {"names": "reusing", "auto_ip": True, "reuse_ips": True},
        {"names": "ported", "nics": "port-name=mine", "auto_ip": True},
    ]

    launched = either.ok(groups=groups)

    (reused,) = (each for each in free if each not in lost)
    new = launched.of("ported")["public_ip"]
    assert address_owners(either) == {own.name: "own", lost[0].name: None, reused.name: "reusing", new: "ported"}
    assert 412 in [each.status for each in launched.writes]
    assert not either.ok(groups=groups).writes

    either.ok(launched["names"], state="absent")

    assert {each.id: each.raw.get("port_id") for each in either.operator.holdings()} == {
        **dict.fromkeys((own.id, reused.id, port["id"], other_port["id"])),
        lost[0].id: other_port["id"],
    }


def test_updates_in_place(either):
    either.ok("db", security_groups="default, a", tags="one, two", metadata={"..": "x", "a": "1"}, description="Old")
    server = either.instances()["db"]
    mark = server.raw["metadata"]["hardened.cloud"]
    either.operator.must("compute", "POST", f"/servers/{server.id}/metadata", {"metadata": {"theirs": "stays"}})
    wanted = {"security_groups": ["a", "b"], "tags": "two, a b", "metadata": {"..": None, "b": 2}, "description": "New"}

    assert either.ok("db", **wanted).outcomes == {"db": "updated"}

    server = either.instances()["db"]
    assert (security_groups(server), sorted(server.raw["tags"])) == (["a", "b"], ["a b", "two"])
    assert server.raw["metadata"] == {"hardened.cloud": mark, "theirs": "stays", "a": "1", "b": "2"}
    assert server.raw["description"] == "New"
    assert not either.ok("db", **wanted).writes
    assert not either.ok("db", security_groups="", tags=None, metadata={}, description="").writes

    either.ok("db", security_groups=[], tags=[], metadata={"a": "one"})

    server = either.instances()["db"]
    assert (security_groups(server), server.raw["tags"]) == ([], [])
    assert server.raw["metadata"] == {"hardened.cloud": mark, "theirs": "stays", "a": "one", "b": "2"}


def test_security_groups_are_compared_by_id_and_set_on_every_port(either):
    old, new = make_security_group(either, "web"), make_security_group(either, "web")
    make_port(either, "mine", network_id=network_id(either, "isolated"))
    make_network(either, "open", "127.123.0.0/24", port_security_enabled=False)
    nics = {"network": None, "nics": "net-name=private,port-name=mine"}

    def groups():
        return [port["security_groups"] for port in ports_of(either, "web")]

    either.ok("web", security_groups=[old], **nics)

    assert groups() == [[old], [old]]

    reported = either.ok("web", security_groups=[new], update_existing=False, **nics)
    changed = either.ok("web", security_groups=[new], **nics)

    assert (drift_of(reported, "web"), reported.writes) == ({"security_groups": ([new], [old])}, [])
    assert (groups(), changed.outcomes) == ([[new], [new]], {"web": "updated"})
    assert not either.ok("web", security_groups="web", **nics).writes

    refused = either.run("db", network="open", security_groups="a")

    assert (refused.causes, refused.writes) == ({("preflight", "invalid_option")}, [])
    assert "network 'open' has port security turned off" in refused["msg"]


def test_a_port_that_another_runs_create_took_away_is_a_conflict(either):
    port = make_port(either, "mine")
    wanted = {"network": None, "nics": "port-name=mine", "auto_ip": True}

    def free_the_port_once_it_has_its_address(request, forward):
        """As Nova does after a second create on the port has failed. The server's own record does not change."""
        response = forward(request)
        if request.method == "POST" and request.path.endswith("/floatingips"):
            freed = {"port": {"device_id": "", "device_owner": ""}}
            either.operator.must("network", "PUT", f"/ports/{port['id']}", freed, admin=True)
        return response

    either.gateway.interceptors.append(free_the_port_once_it_has_its_address)

    launched, rerun = either.run("web", **wanted), either.run("web", **wanted)

    assert ports_of(either, "web") == []
    for each in (launched, rerun):
        assert each.failed
        assert "'mine' is not attached" in each["msg"]
    assert (rerun.causes, rerun.writes) == ({("preflight", "conflict")}, [])

    either.gateway.interceptors.clear()
    either.ok("web", state="absent")
    address = either.ok("web", **wanted).of("web")["public_ip"]

    assert ([each["id"] for each in ports_of(either, "web")], address_owners(either)) == (
        [port["id"]],
        {address: "web"},
    )


def test_addresses_on_other_kinds_of_network(either):
    back = make_network(either, "back", "127.123.0.0/24", routed=True)
    two = make_network(either, "two", "127.124.0.0/24")
    routed = make_subnet(either, two, "127.125.0.0/24", routed=True)
    subnets = either.operator.named("network", "/networks", "two")["subnets"]
    double = make_port(either, "double", network_id=two, fixed_ips=[{"subnet_id": each} for each in subnets])
    make_network(either, "unique-local", "fd12:3456:789a::/64")
    make_network(either, "global", "192.31.196.0/24")  # Only ever data: nothing connects to these servers.
    # Neutron lists ports by id, so the first interface gets the port that it lists last.
    last, first = sorted((make_port(either, "x"), make_port(either, "y", network_id=back)), key=lambda each: each["id"])
    groups = [
        {"names": "nics", "nics": [{"port-id": first["id"]}, {"port-id": last["id"]}], "auto_ip": True},
        {"names": "subnets", "nics": "port-name=double", "auto_ip": True},
        {"names": "ipv6", "network": "unique-local"},
        {"names": "direct", "network": "global", "auto_ip": True},
    ]
    either.operator.allow("address", 2)

    launched = either.ok(groups=groups)

    bound = {each.raw["port_id"]: each.raw["fixed_ip_address"] for each in either.held("address")}
    assert bound == {
        first["id"]: first["fixed_ips"][0]["ip_address"],
        double["id"]: next(each["ip_address"] for each in double["fixed_ips"] if each["subnet_id"] == routed),
    }
    servers = either.instances()
    assert (launched.of("ipv6")["ipv6"],) == servers["ipv6"].ips
    assert ((launched.of("direct")["public_ip"],), launched.of("direct")["private_ip"]) == (servers["direct"].ips, None)
    again = either.ok(groups=groups)
    assert (again.writes, again.get("warnings")) == ([], None)


def test_drift_unusual_statuses_and_a_cell_that_is_down(either):
    volumes = [{"name": "data", "size": 1}]
    groups = [{"names": "web", "auto_ip": True, "data_volumes": volumes}, {"names": "db", "volume_size": 1}]
    either.ok(groups=groups)
    web, db = either.instances()["web"], either.instances()["db"]
    either.operator.create_image("other")
    groups = [
        {"names": "web", "auto_ip": False, "image": "ciros", "flavor": "Medum", "network": "privat"},
        {"names": "db", "volume_size": 2, "image": "other"},
    ]

    drifted = either.ok(groups=groups)

    assert (drifted.writes, drift_of(drifted, "web")["auto_ip"]) == ([], (False, True))
    assert set(drift_of(drifted, "web")) == {"auto_ip", "image", "flavor", "network"}
    assert set(drift_of(drifted, "db")) == {"image", "volume_size"}

    either.operator.rename(web, "renamed")

    assert not either.ok("renamed", data_volumes=volumes).writes

    with either.backend.cell_down(db.id):
        unreadable = [either.run("db"), either.run("db", state="absent"), either.info(all=True)]

    assert all(each.failed and not each.writes and db.id in each["msg"] for each in unreadable)

    def await_status(server, status):
        def has_it():
            row = either.instances()[server].raw
            return (row["status"], row["OS-EXT-STS:task_state"]) == (status, None)

        wait_until(has_it, f"{server} to be {status}")

    act(either, web, "rescue")
    act(either, db, "os-stop")
    await_status("db", "SHUTOFF")
    act(either, db, "resize", flavorRef=either.operator.named("compute", "/flavors", "Medium")["id"])
    await_status("db", "VERIFY_RESIZE")
    await_status("renamed", "RESCUE")

    statuses = {each["name"]: each["status"] for each in either.info(all=True)["instances"]}

    assert statuses == {"renamed": "unknown", "db": "stopped"}


def test_unlisted_images_and_a_flavor_with_no_disk(either):
    operator, name = either.operator, f"for-{either.operator.project_id}"
    hidden = operator.create_image("hidden", os_hidden=True)
    community = operator.create_image(name, public=True, visibility="community")
    flavor = operator.make(
        "compute", "/flavors", "flavor", {"name": name, "ram": 512, "vcpus": 1, "disk": 0}, admin=True
    )
    groups = [{"names": "a", "image": "hidden"}, {"names": "b", "image": name}, {"names": "c", "flavor": name}]
    try:
        result = either.run(groups=groups)
    finally:
        operator.must("compute", "DELETE", f"/flavors/{flavor['id']}", admin=True)
        for image in (hidden, community):
            operator.must("image", "DELETE", f"/images/{image}", admin=True)

    assert {name: each.raw["image"]["id"] for name, each in either.instances().items()} == {"a": hidden, "b": community}
    assert "is a community image" in str(result["warnings"])
    assert result.causes == {("create", "invalid_option")}
    assert "boot_from_volume" in result["errors"][0]["hint"]


@pytest.mark.parametrize(
    ("path", "unknown"),
    [
        ("/networks", "may be shown as private_ip"),
        ("/images", "image was not compared"),
        ("/volumes/detail", "The volumes could not be read"),
    ],
)
def test_a_service_that_is_down_gives_a_warning_of_what_is_unknown(either, path, unknown):
    make_network(either, "direct", "127.123.0.0/24")
    configure_networks(either, {"name": "direct", "routes_externally": True})
    launched = either.ok("db", network="direct", auto_ip=True)
    own_image = either.instances()["db"].raw["image"]["id"]
    refuse_reads(either, (path, f"{path}/{own_image}"), 503)

    unreadable = either.ok("db", network="direct")

    assert (launched.of("db")["public_ip"],) == either.instances()["db"].ips
    assert (unreadable.writes, drift_of(unreadable, "db"), unknown in str(unreadable.get("warnings"))) == ([], {}, True)

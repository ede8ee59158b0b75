"""Zones, and where a server's addresses go, in what only OpenStack has."""

from __future__ import annotations

from support.openstack import bind, drift_of, make_network, make_port, network_id, ports_of


def test_only_no_valid_host_moves_a_server_to_the_next_zone(openstack):
    openstack.backend.failing_servers.add("broken")

    result = openstack.run("broken, fine", availability_zone="full, nova, nova-b")

    zones = {name: server.raw["OS-EXT-AZ:availability_zone"] for name, server in openstack.instances().items()}
    assert (zones, result.causes) == ({"broken": "nova", "fine": "nova"}, {("boot", "provider")})


def test_a_volume_of_your_own_decides_the_zone_only_where_cinder_has_the_same_zones(openstack):
    volume = openstack.operator.create_volume("mine", "nova-b")
    own = {"data_volumes": [{"name": "data", "source": "mine"}]}

    refused = openstack.run("db", **own, availability_zone="nova")
    assert ("is in the zone nova-b" in refused["msg"], refused.writes) == (True, [])

    openstack.backend.volume_zones = ["nova-b"]
    openstack.as_predicted("db", **own, availability_zone="nova")

    assert {each.id: each.attached_to for each in openstack.held("volume")} == {
        volume.id: openstack.instances()["db"].id
    }
    openstack.operator.create_volume("mine")
    assert openstack.run("db", **own).causes == {("preflight", "ambiguous")}


def test_nat_destination_chooses_the_port_and_an_address_in_use_is_refused(openstack):
    second = make_network(openstack, "second", "127.130.0.0/24", routed=True)
    wanted = {"network": None, "nics": "net-name=private,net-name=second,net-name=isolated", "auto_ip": True}
    taken = openstack.operator.create_address()
    bind(openstack, taken, make_port(openstack, "theirs")["id"])
    for options, code in (
        ({"nat_destination": "secnod"}, "not_found"),
        ({"nat_destination": "public"}, "invalid_option"),
        ({"nat_destination": "isolated"}, "unreachable_network"),
        ({"floating_ips": taken.name}, "conflict"),
    ):
        result = openstack.run("web", **wanted, **options)
        assert (result.causes, result.writes) == ({("preflight", code)}, [])

    openstack.as_predicted("web", **wanted, nat_destination="second")

    bound = {each.raw["port_id"] for each in openstack.held("address")}
    assert [port["network_id"] for port in ports_of(openstack, "web") if port["id"] in bound] == [second]
    other = openstack.ok("web", **wanted, nat_destination="private")
    assert (drift_of(other, "web"), other.writes) == ({"nat_destination": ("private", "second")}, [])


def test_allowed_address_pairs_are_set_on_their_own_port_and_changed_in_place(openstack):
    def wanted(pairs, network="isolated"):
        return {
            "network": None,
            "nics": [{"net-name": "private"}, {"net-name": network, "allowed_address_pairs": pairs}],
        }

    def pairs():
        by_network = {port["network_id"]: port["allowed_address_pairs"] for port in ports_of(openstack, "lb")}
        assert by_network[network_id(openstack, "private")] == []
        return by_network[network_id(openstack, "isolated")]

    virtual = {"ip_address": "127.122.9.9", "mac_address": "00:00:5e:00:01:01"}
    openstack.as_predicted("lb", **wanted([virtual]), security_groups="a")
    assert pairs() == [virtual]
    assert not openstack.ok("lb", **wanted(None)).writes

    openstack.as_predicted("lb", **wanted("10.0.0.0/24, 10.0.1.1/32"), security_groups="b")
    assert [each["ip_address"] for each in pairs()] == ["10.0.0.0/24", "10.0.1.1"]
    openstack.as_predicted("lb", **wanted([]))
    assert pairs() == []

    make_network(openstack, "open", "127.130.0.0/24", port_security_enabled=False)
    refused = openstack.run("other", **wanted("10.0.0.1", "open"))
    assert (refused.causes, refused.writes) == ({("preflight", "invalid_option")}, [])

"""Where the real services could answer differently from the simulator: the same tests on both."""

from __future__ import annotations

import pytest

from support import sites
from support.openstack import bind, holders, make_port, security_groups


@pytest.fixture(params=["openstack", pytest.param("real-openstack", marks=pytest.mark.real_openstack)])
def either(request, tmp_path):
    simulated = request.param == "openstack"
    with sites.simulated("openstack", tmp_path) if simulated else sites.real_openstack(tmp_path) as opened:
        yield opened


def test_own_reused_and_new_addresses_beside_a_rival(either):
    own, *free = (either.operator.create_address() for _address in range(3))
    port, rivals_port = make_port(either, "mine"), make_port(either, "rival")
    lost = []

    def rival_is_first(request, forward):
        if request.method == "PUT" and not lost:
            lost.extend(each for each in free if each.id in request.path)
            if lost:
                bind(either, lost[0], rivals_port["id"])
        return forward(request)

    either.gateway.interceptors.append(rival_is_first)
    groups = [
        {"names": "own", "floating_ips": own.name},
        {"names": "reusing", "auto_ip": True, "reuse_ips": True},
        {"names": "ported", "nics": "port-name=mine", "auto_ip": True},
    ]

    launched = either.ok(groups=groups)

    (reused,) = (each for each in free if each not in lost)
    new = launched.of("ported")["public_ip"]
    assert holders(either) == {own.name: "own", lost[0].name: None, reused.name: "reusing", new: "ported"}
    assert 412 in [each.status for each in launched.writes]
    assert not either.ok(groups=groups).writes

    either.ok(launched["names"], state="absent")

    assert {each.id: each.raw.get("port_id") for each in either.operator.holdings()} == {
        **dict.fromkeys((own.id, reused.id, port["id"], rivals_port["id"])),
        lost[0].id: rivals_port["id"],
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

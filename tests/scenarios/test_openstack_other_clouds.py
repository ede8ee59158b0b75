"""OpenStacks that are older, smaller or more secretive than the lab's."""

from __future__ import annotations

import pytest

from lab.wire import Response
from support import sites
from support.openstack import holders, security_groups

VOLUMES = [{"name": "data", "size": 1, "keep": False}]


def configure(site, knobs):
    for knob, value in knobs.items():
        assert hasattr(site.cloud, knob)
        setattr(site.cloud, knob, value)


@pytest.mark.parametrize(
    ("knobs", "options"),
    [
        ({"routers_forbidden": True, "quotas_forbidden": True}, {"data_volumes": VOLUMES}),
        ({"routers_hidden": True, "quotas_hidden": True}, {"data_volumes": VOLUMES}),
        ({"max_microversion": "2.1"}, {"data_volumes": VOLUMES, "boot_from_volume": True, "key_name": "my lab key"}),
        ({"routers_hidden": True, "no_cinder": True}, {}),
    ],
)
def test_it_still_launches_reruns_and_tears_down(openstack, knobs, options):
    configure(openstack, knobs)
    wanted = {"auto_ip": True, "security_groups": "a", "metadata": {"role": "db"}, **options}

    openstack.ok("db", **wanted)
    again = openstack.ok("db", **wanted)

    server = openstack.instances()["db"]
    assert (security_groups(server), server.raw["metadata"]["role"]) == (["a"], "db")
    assert list(holders(openstack).values()) == ["db"]
    assert [each.attached_to for each in openstack.held("volume")] == [server.id] * len(options.get("data_volumes", ()))
    assert (again.writes, again.of("db")["drift"]) == ([], [])

    openstack.ok("db", state="absent")

    assert [each for each in openstack.held() if each.status != "deleting"] == []


@pytest.mark.parametrize(
    ("knobs", "options"),
    [
        ({"max_microversion": "2.1"}, {"tags": "a", "description": "b", "nics": "net-name=private,tag=c"}),
        ({"max_microversion": "2.66"}, {"volume_type": "__DEFAULT__"}),
        ({"no_cinder": True}, {"boot_from_volume": True, "data_volumes": VOLUMES}),
        ({"hidden_extensions": {"revision-if-match"}}, {"reuse_ips": True}),
    ],
)
def test_an_option_that_it_cannot_honour_is_refused_by_name(openstack, knobs, options):
    configure(openstack, knobs)

    result = openstack.run(
        "db", auto_ip=True, preflight=False, **{"network": None, "nics": "net-name=private", **options}
    )

    assert (result.causes, result.writes) == ({("preflight", "invalid_option")}, [])
    assert len(result["errors"]) == len(options)
    assert all(f"{option}: " in result["msg"] for option in options)


def test_a_project_that_truly_has_no_router_is_refused(openstack):
    openstack.operator.unroute("private")
    router = openstack.operator.named("network", "/routers", "router")
    openstack.operator.must("network", "DELETE", f"/routers/{router['id']}")

    result = openstack.run("db", auto_ip=True)

    assert (result.causes, result.writes) == ({("preflight", "unreachable_network")}, [])


def test_an_update_that_it_cannot_honour_is_refused_too(openstack):
    openstack.cloud.max_microversion = "2.1"
    openstack.ok("db")

    result = openstack.run("db", tags="a", description="b")

    assert [each["code"] for each in result["errors"]] == ["invalid_option"] * 2
    assert not result.writes
    drift = openstack.ok("db", flavor="Medium").of("db")["drift"]
    assert drift == [{"option": "flavor", "wanted": "Medium", "actual": "performance1-1"}]


def test_tags_follow_the_create_where_it_cannot_carry_them(openstack):
    openstack.cloud.max_microversion = "2.51"

    result = openstack.ok("db", tags="a, b", update_existing=False)

    assert (result.outcomes, sorted(openstack.instances()["db"].raw["tags"])) == ({"db": "created"}, ["a", "b"])


def test_names_are_found_through_mysqls_regular_expressions(openstack):
    openstack.cloud.mysql_regex = True
    neighbours = {openstack.operator.create_instance(name) for name in ("WEB", "a", "axb")}
    names = ["a|b", "web", "a\\b", "db[1]", "\N{LATIN SMALL LETTER E WITH ACUTE}t\N{LATIN SMALL LETTER E WITH ACUTE}"]
    literals = [{"literal": name} for name in names]

    openstack.ok(literals)

    assert set(openstack.instances()) == {*names, "WEB", "a", "axb"}
    assert not openstack.ok(literals[:3]).writes
    openstack.ok(literals, state="absent", adopt=True)
    assert set(openstack.held()) == neighbours


def test_a_server_that_shows_again_after_its_delete_is_not_called_gone_early(tmp_path):
    """Nova's delete can fall between the conductor's last check and its writing the server into a cell."""
    deletes, lists = [], []

    def overtaken(request, forward):
        if request.method == "DELETE":
            deletes.append(request)
            return Response(204)
        if deletes and request.path.endswith("/servers/detail"):
            lists.append(request)
            if len(lists) == 1:
                return Response.of(200, {"servers": []})
            if len(lists) == 3:
                forward(deletes[0])
        return forward(request)

    with sites.simulated("openstack", tmp_path, speed=1, boot_seconds=600) as site:
        site.ok("db", wait=False)
        site.cloud.settings.boot_seconds = 1  # A delete takes a tenth of it.
        site.gateway.interceptors.append(overtaken)

        result = site.ok("db", state="absent", timeout=10)

        assert site.held() == []
    assert result.outcomes == {"db": "deleted"}

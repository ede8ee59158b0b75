"""Clouds that are older than the lab's, have fewer services, or let the user read less."""

from __future__ import annotations

import pytest

from lab.wire import Response
from support import sites
from support.openstack import act, address_owners, security_groups

VOLUMES = [{"name": "data", "size": 1, "keep": False}]


def configure(cloud, settings):
    for setting, value in settings.items():
        assert hasattr(cloud.backend, setting)
        setattr(cloud.backend, setting, value)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"routers_forbidden": True, "quotas_forbidden": True}, {"data_volumes": VOLUMES}),
        ({"routers_hidden": True, "quotas_hidden": True}, {"data_volumes": VOLUMES}),
        ({"max_microversion": "2.1"}, {"data_volumes": VOLUMES, "boot_from_volume": True, "key_name": "my lab key"}),
        ({"routers_hidden": True, "no_cinder": True}, {}),
    ],
)
def test_launch_rerun_and_teardown_work_on_a_limited_cloud(openstack, settings, options):
    configure(openstack, settings)
    wanted = {"auto_ip": True, "security_groups": "a", "metadata": {"role": "db"}, **options}

    openstack.ok("db", **wanted)
    again = openstack.ok("db", **wanted)

    server = openstack.instances()["db"]
    assert (security_groups(server), server.raw["metadata"]["role"]) == (["a"], "db")
    assert list(address_owners(openstack).values()) == ["db"]
    assert [each.attached_to for each in openstack.held("volume")] == [server.id] * len(options.get("data_volumes", ()))
    assert (again.writes, again.of("db")["drift"]) == ([], [])

    openstack.ok("db", state="absent")

    assert [each for each in openstack.held() if each.status != "deleting"] == []


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"max_microversion": "2.1"}, {"tags": "a", "description": "b", "nics": "net-name=private,tag=c"}),
        ({"max_microversion": "2.66"}, {"volume_type": "__DEFAULT__"}),
        ({"no_cinder": True}, {"boot_from_volume": True, "data_volumes": VOLUMES}),
        ({"hidden_extensions": {"revision-if-match"}}, {"reuse_ips": True}),
        ({"no_router_plugin": True}, {"floating_ip_pools": "public"}),
        ({"no_router_plugin": True}, {"floating_ips": "127.120.0.9"}),
    ],
)
def test_an_option_that_the_cloud_does_not_support_is_refused_by_name(openstack, settings, options):
    configure(openstack, settings)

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


def test_an_update_that_the_cloud_does_not_support_is_refused_too(openstack):
    openstack.backend.max_microversion = "2.1"
    openstack.ok("db")

    result = openstack.run("db", tags="a", description="b")

    assert [each["code"] for each in result["errors"]] == ["invalid_option"] * 2
    assert not result.writes
    drift = openstack.ok("db", flavor="Medium").of("db")["drift"]
    assert drift == [{"option": "flavor", "wanted": "Medium", "actual": "performance1-1"}]


def test_tags_follow_the_create_where_it_cannot_carry_them(openstack):
    openstack.backend.max_microversion = "2.51"

    result = openstack.ok("db", tags="a, b", update_existing=False)

    assert (result.outcomes, sorted(openstack.instances()["db"].raw["tags"])) == ({"db": "created"}, ["a", "b"])


def test_names_are_found_through_mysqls_regular_expressions(openstack):
    openstack.backend.mysql_regex = True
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

    def delete_takes_effect_late(request, forward):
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

    with sites.simulated("openstack", tmp_path, speed=1, boot_seconds=600) as cloud:
        cloud.ok("db", wait=False)
        cloud.backend.settings.boot_seconds = 1  # A delete takes a tenth of it.
        cloud.gateway.interceptors.append(delete_takes_effect_late)

        result = cloud.ok("db", state="absent", timeout=10)

        assert cloud.held() == []
    assert result.outcomes == {"db": "deleted"}


def test_a_teardown_waits_while_nova_lists_the_server_as_deleted(openstack):
    openstack.ok("db")
    openstack.backend.settings.boot_seconds = 300  # It is listed so for a twentieth of this.

    result = openstack.ok("db", state="absent")

    assert openstack.held() == []
    assert result.outcomes == {"db": "deleted"}


def test_a_cloud_without_floating_ips_reruns_and_tears_down(openstack):
    openstack.backend.no_router_plugin = True
    openstack.ok("db")

    assert not openstack.ok("db").writes
    assert [each["id"] for each in openstack.info(all=True)["instances"]] == [openstack.instances()["db"].id]
    assert "does not support auto_ip" in openstack.run("db", auto_ip=True)["msg"]
    openstack.ok("db", state="absent")

    assert openstack.held() == []


def test_a_stray_404_fails_a_teardown_and_names_the_request(openstack):
    openstack.ok("db", auto_ip=True)
    before = openstack.held()
    openstack.gateway.interceptors.append(
        lambda request, forward: Response(404) if request.path.endswith("/floatingips") else forward(request)
    )

    result = openstack.run("db", state="absent")

    assert (result.causes, openstack.held()) == ({("preflight", "not_found")}, before)
    assert "GET /floatingips, to the network service" in result["msg"]


def test_a_soft_deleted_server_gives_up_its_address(openstack):
    openstack.backend.soft_delete = True
    openstack.ok("db", auto_ip=True)
    (address,) = openstack.held("address")
    openstack.operator.must("compute", "DELETE", f"/servers/{openstack.instances()['db'].id}")

    openstack.ok("db", auto_ip=True)

    assert address_owners(openstack) == {address.name: "db"}
    server = openstack.instances()["db"]

    openstack.ok("db", state="absent")

    assert openstack.held("address") == []
    assert openstack.operator.must("compute", "GET", f"/servers/{server.id}")["server"]["status"] == "SOFT_DELETED"


@pytest.mark.parametrize("keep", [True, False])
def test_a_soft_deleted_server_keeps_its_volume_until_it_is_reclaimed(openstack, keep):
    openstack.backend.soft_delete = True
    volumes = [{**VOLUMES[0], "keep": keep}]
    openstack.ok("db", data_volumes=volumes)
    server, (volume,) = openstack.instances()["db"], openstack.held("volume")

    removal = openstack.run("db", state="absent")
    relaunch = openstack.run("db", data_volumes=volumes)

    assert removal.causes == (set() if keep else {("delete", "conflict")})
    assert [each["id"] for each in removal["kept" if keep else "leftovers"]] == [volume.id]
    assert (relaunch.causes, relaunch.writes) == ({("preflight", "conflict")}, [])
    assert f"soft-deleted server {server.id}" in relaunch["msg"]
    assert [(each.id, each.status) for each in openstack.held("volume")] == [(volume.id, "in-use")]

    act(openstack, server, "forceDelete")
    openstack.ok("db", data_volumes=volumes)

    attached = {each.id: each.attached_to for each in openstack.held("volume")}
    assert attached == {volume.id: openstack.instances()["db"].id}


def test_limits_that_were_never_set_refuse_nothing(openstack):
    def as_unified_limits(request, forward):
        response = forward(request)
        if not request.path.endswith("/limits"):
            return response
        limits = response.json()["limits"]["absolute"]
        return Response.of(200, {"limits": {"absolute": {**limits, "maxTotalCores": 0, "maxTotalRAMSize": 0}}})

    openstack.gateway.interceptors.append(as_unified_limits)

    openstack.ok("db")

    assert openstack.instances()["db"].status == "running"


@pytest.mark.parametrize(
    ("volume_zones", "zone", "waits"),
    [(["west", "east"], None, True), (["west", "east"], "east", False), (["east"], None, False)],
)
def test_a_data_volume_follows_its_server_and_waits_only_for_an_unknown_zone(openstack, volume_zones, zone, waits):
    configure(openstack, {"availability_zones": ["east"], "volume_zones": volume_zones, "cross_az_attach": False})
    wanted = {"data_volumes": VOLUMES, "availability_zone": zone}
    with openstack.slow_boots():
        openstack.run("db", timeout=15, **wanted)

        assert len(openstack.held("volume")) == (0 if waits else 1)

    openstack.ok("db", **wanted)

    (volume,) = openstack.held("volume")
    assert (volume.raw["availability_zone"], volume.attached_to) == ("east", openstack.instances()["db"].id)

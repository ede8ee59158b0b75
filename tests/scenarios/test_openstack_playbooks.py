"""What users do, on the real OpenStack."""

from __future__ import annotations

import pytest

from support import sites

VOLUME = {"name": "data", "size": 1}


def test_three_spellings_give_the_same_three_servers(real):
    launched = real.task(["a", "b", "c"], auto_ip=True)

    servers = real.instances()
    assert {name: each.id for name, each in servers.items()} == {name: launched.of(name)["id"] for name in "abc"}
    assert {each.attached_to for each in real.held("address")} == {each.id for each in servers.values()}

    for spelling in ("a, b, c", "['a', 'b', 'c']"):
        again = real.task(spelling, auto_ip=True)

        assert (again["changed"], again.writes) == (False, [])
        assert [each["id"] for each in again["instances"]] == [servers[name].id for name in "abc"]

    real.task("['a', 'b', 'c']", state="absent")

    assert real.operator.holdings() == []


def test_bad_names_cost_not_even_a_token(real):
    result = real.task(["good", "bell\a", "also-good", "smile\N{GRINNING FACE}"])

    assert real.gateway.log == []
    assert [each["name"] for each in result["errors"]] == ["bell\a", "smile\N{GRINNING FACE}"]
    assert all(each["hint"].startswith("Try '") and each["hint"] in result["msg"] for each in result["errors"])


def test_a_floating_ip_with_no_route(real):
    wanted = {"network": "isolated", "auto_floating_ip": "yes"}

    refused = real.run("web", **wanted)

    assert refused.causes == {("preflight", "unreachable_network")}
    assert "no router connects the network 'isolated' to 'public'" in refused["msg"]
    assert not refused.writes

    rolled_back = real.run("web", preflight=False, on_failure="rollback", **wanted)

    assert (rolled_back["changed"], rolled_back.outcomes) == (True, {"web": "rolled_back"})
    assert real.operator.holdings() == []

    kept = real.run("web", preflight=False, **wanted)

    (server,) = real.held()
    assert (kept["changed"], kept.outcomes, kept.of("web")["id"]) == (True, {"web": "partial"}, server.id)
    assert kept.causes == {("address", "unreachable_network")}
    assert kept["errors"][0]["request_id"].startswith("req-")

    real.operator.route("isolated")
    finished = real.run("web", **wanted)

    assert finished.outcomes == {"web": "updated"}
    assert [(each.attached_to, each.ips) for each in real.held("address")] == [
        (server.id, (finished.of("web")["public_ip"],))
    ]


def test_an_omitted_network_is_named_as_the_cause(real):
    result = real.run("web", network=None, auto_floating_ip=True)

    assert "network was omitted, but the project has 2 networks to choose from: isolated, private" in result["msg"]
    assert not result.writes


@pytest.mark.real_openstack
def test_a_project_with_no_external_network_gets_a_clear_error(tmp_path):
    with sites.real_openstack(tmp_path, no_external_network=True) as cloud:
        for preflight in (True, False):
            result = cloud.run("web", network=None, auto_floating_ip=True, preflight=preflight)

            assert "The project sees no external network" in result["msg"]
            assert cloud.operator.holdings() == []


@pytest.mark.parametrize(("policy", "left"), [("keep", 3), ("rollback", 2), ("rollback_all", 0)])
def test_quota_for_two_floating_ips_of_three(real, policy, left):
    earlier = real.operator.create_instance("earlier")
    real.operator.allow("address", 2)
    wanted = {"groups": [{"names": "a, b, c", "auto_ip": True}, {"names": "earlier"}], "on_failure": policy}

    refused = real.run(**wanted)

    assert (refused.causes, refused.writes) == ({("preflight", "quota")}, [])

    result = real.run(preflight=False, **wanted)

    servers = real.instances()
    assert result.causes == {("address", "quota")}
    assert servers.pop("earlier") == earlier
    assert not any(earlier.id in each.request.target for each in result.writes)
    assert len(servers) == left
    assert len(real.held("address")) == min(left, 2)
    assert set(servers) == {*result["summary"]["created"], *result["summary"]["partial"]}


def test_every_bad_reference_comes_in_one_message(real):
    groups = [
        {"names": "a", "flavor": "performance-1"},
        {"names": "b", "image": "ciros", "security_groups": "a, defualt"},
        {"names": "c", "network": "privat", "key_name": "my-lab-key", "floating_ip_pools": "pubic"},
    ]

    result = real.run(groups=groups)

    assert not result.writes
    for right in ("performance1-1", "cirros", "default", "private", "my lab key", "public"):
        assert f"Did you mean {right!r}?" in result["msg"]


def test_a_server_that_no_host_fits(real):
    failed = real.run("big", flavor="too-big")

    broken = real.instances()["big"]
    assert (broken.status, failed.of("big")["id"], failed.causes) == ("error", broken.id, {("boot", "capacity")})
    assert failed["errors"][0]["message"] == broken.raw["fault"]["message"]

    rerun = real.run("big")

    assert (rerun.failed, rerun.outcomes, rerun.writes) == (True, {"big": "partial"}, [])

    replaced = real.run("big", recreate_failed=True)

    server = real.instances()["big"]
    assert (replaced.outcomes, server.status) == ({"big": "created"}, "running")
    assert server.id != broken.id


def test_names_that_are_regular_expressions(real):
    neighbours = {real.operator.create_instance(name) for name in ("webx1", "aab")}
    names = ["a+b", "db[1]", "web*", "web.1", "db1.example.com"]

    real.run(names)

    assert set(real.instances()) == {*names, "webx1", "aab"}
    assert not real.run(names).writes
    for name in names:
        assert real.run(name).outcomes == {name: "unchanged"}

    real.run(names, state="absent", adopt=True)

    assert set(real.held()) == neighbours


def test_groups_keys_and_volumes(real):
    volumes = [VOLUME, {"name": "scratch", "size": 2, "keep": False}]
    wanted = {"security_groups": "a, b", "key_name": "my lab key", "boot_from_volume": True, "data_volumes": volumes}

    real.run("db", **wanted)

    server = real.instances()["db"]
    assert sorted(group["name"] for group in server.raw["security_groups"]) == ["a", "b"]
    assert (server.raw["key_name"], server.raw["image"]) == ("my lab key", "")
    data, scratch = sorted(real.held("volume"), key=lambda each: each.raw["size"])
    assert (data.attached_to, scratch.attached_to) == (server.id, server.id)

    removed = real.run("db", state="absent")

    assert [each["id"] for each in removed["kept"]] == [data.id]
    assert [each.id for each in real.operator.holdings() if each.status != "deleting"] == [data.id]

    real.run("db", data_volumes=[VOLUME])

    assert [(each.id, each.attached_to) for each in real.held("volume")] == [(data.id, real.instances()["db"].id)]

    real.run("db", state="absent", purge_volumes=True)

    assert real.operator.holdings() == []


def test_nothing_of_anyone_elses_is_lost(real):
    real.operator.create_image("retired")
    real.operator.create_instance("unmarked")
    real.run("theirs", deployment="blog")
    groups = [{"names": "renamed", "auto_ip": True, "data_volumes": [{**VOLUME, "keep": False}]}, {"names": "ours"}]
    real.run(groups=groups, image="retired")
    real.operator.rename(real.instances()["renamed"], "precious")
    real.operator.delete_image("retired")
    others = {each for each in real.held() if each.name != "ours"}

    refused = real.run("theirs, unmarked, ours", state="absent")

    assert [(each["name"], each["code"]) for each in refused["errors"]] == [
        ("theirs", "conflict"),
        ("unmarked", "conflict"),
    ]
    assert not refused.writes
    assert not real.run("ours", image="retired").failed

    removed = real.run("ours, renamed", state="absent", purge_volumes=True, image="retired")

    assert removed.outcomes == {"ours": "deleted", "renamed": "unchanged"}
    assert set(real.held()) == others

"""What exists after a failure, under each `on_failure`, on all four clouds."""

from __future__ import annotations

import threading

import pytest

VOLUME = {"name": "data", "size": 10}


def wanting(cloud, kind):
    return cloud.profile.address if kind == "address" else {"data_volumes": [VOLUME]}


def ids_in(result):
    return {resource["id"] for instance in result["instances"] for resource in instance["resources"]}


@pytest.mark.parametrize("kind", ["address", "volume"])
def test_keep_tells_what_exists_and_a_rerun_finishes(cloud, kind):
    cloud.operator.allow(kind, 1)

    result = cloud.run("web1, web2", preflight=False, **wanting(cloud, kind))

    (lucky,) = result["summary"]["created"]
    (unlucky,) = result["summary"]["partial"] + result["summary"]["failed"]
    assert result.failed
    assert result["changed"]
    assert [(each["name"], each["code"]) for each in result["errors"]] == [(unlucky, "quota")]
    assert ids_in(result) == {each.id for each in cloud.held()}
    before = cloud.instances()
    assert result.outcomes[unlucky] == ("partial" if unlucky in before else "failed")
    assert [each["id"] for each in result["leftovers"]] == [each.id for each in before.values() if each.name == unlucky]

    cloud.operator.allow(kind, 1)
    rerun = cloud.ok("web1, web2", **wanting(cloud, kind))

    after = cloud.instances()
    assert rerun.outcomes[lucky] == "unchanged"
    assert all(after[name].id == each.id for name, each in before.items())
    assert sorted(each.attached_to for each in cloud.held(kind)) == sorted(each.id for each in after.values())


@pytest.mark.parametrize("kind", ["address", "volume"])
@pytest.mark.parametrize(("policy", "survivors"), [("rollback", 1), ("rollback_all", 0)])
def test_rollbacks_remove_only_what_the_run_made(simulator, kind, policy, survivors):
    simulator.operator.create_instance("old1")
    before = simulator.held()
    simulator.operator.allow(kind, 1)
    groups = [{"names": "old1"}, {"names": "web1, web2", **wanting(simulator, kind)}]

    result = simulator.run(groups=groups, preflight=False, on_failure=policy)

    assert [each["code"] for each in result["errors"]] == ["quota"]
    assert len(result["summary"]["created"]) == survivors
    assert not result["summary"]["partial"]
    assert not result["leftovers"]
    assert result.outcomes["old1"] == "unchanged"
    assert set(simulator.instances()) == {"old1", *result["summary"]["created"]}
    assert len(simulator.held()) == 1 + 2 * survivors
    assert set(before) <= set(simulator.held())
    assert result["changed"]


def test_a_rollback_spares_the_instance_and_the_volume_that_were_there_before(cloud):
    cloud.ok("web1", data_volumes=[VOLUME])
    before = cloud.held()
    cloud.operator.allow("volume", 1)
    volumes = [VOLUME, {"name": "logs", "size": 10}, {"name": "more", "size": 10}]

    result = cloud.run("web1", data_volumes=volumes, preflight=False, on_failure="rollback", **cloud.profile.address)

    assert result.outcomes == {"web1": "partial"}
    assert result.causes == {("volume", "quota")}
    assert {(each.id, each.attached_to) for each in cloud.held()} == {(each.id, each.attached_to) for each in before}


def test_a_timeout_reports_the_instance_that_still_builds(cloud):
    with cloud.slow_boots():
        result = cloud.run("web1", timeout=15)

    assert result.outcomes == {"web1": "partial"}
    assert [each["code"] for each in result["errors"]] == ["timeout"]
    assert (result.of("web1")["id"], result.of("web1")["status"]) == (cloud.instances()["web1"].id, "building")
    assert cloud.ok("web1").of("web1")["id"] == result.of("web1")["id"]


def test_undo_removes_just_what_that_run_created(simulator):
    simulator.ok("web1", data_volumes=[VOLUME])
    simulator.ok("web1", state="absent")
    simulator.ok("web2")
    before = {each.id for each in simulator.held()}
    launched = simulator.ok("web1, web2, web3, web4", data_volumes=[VOLUME])
    last = {each["id"] for each in launched.of("web4")["resources"]}

    undone = simulator.ok("web1, web2, web3", state="absent", undo=launched)

    assert {each.id for each in simulator.held()} == before | last
    assert [each["instance"] for each in undone["kept"]] == ["web1"]

    simulator.ok("web3")
    assert not simulator.ok("web3", state="absent", undo=launched).writes


@pytest.mark.parametrize("undo", [{}, None, "", {"instances": "web1"}])
def test_an_undo_that_is_no_result_deletes_nothing(openstack, undo):
    result = openstack.run("web1", state="absent", undo=undo)

    assert result.causes == {("validate", "invalid_option")}
    assert not result.requests


def test_a_half_made_instance_is_partial_even_when_the_task_is_refused(simulator):
    made = simulator.ok("web1, web2").of("web1")
    typo = {"names": "web3", simulator.profile.size_option: "no-such-size"}

    result = simulator.run(groups=[{"names": "web1", "data_volumes": [VOLUME]}, {"names": "web2"}, typo])

    assert not result.writes
    assert result.outcomes == {"web1": "partial", "web2": "unchanged", "web3": "skipped"}
    assert result.causes == {("preflight", "not_found")}
    assert result.of("web1")["id"] == made["id"]


def test_many_equal_errors_are_told_once(simulator):
    simulator.operator.allow("instance", 2)

    result = simulator.run("web[01:18]", preflight=False)

    assert len(result["errors"]) == 16
    assert len([line for line in result["msg"].splitlines() if line.startswith("- ")]) <= 2
    assert sorted(simulator.instances()) == result["summary"]["created"]


def test_an_address_that_is_gone_but_still_listed_is_made_anew(simulator):
    simulator.ok("web1", **simulator.profile.address)
    simulator.operator.delete(simulator.instances()["web1"])
    (stale,) = simulator.held("address")
    simulator.backend.settings.skipped += 10
    simulator.backend.settings.list_lag = 9.5
    first_write = threading.Lock()

    def delete_it_first(request, forward):
        if simulator.backend.is_write(request) and first_write.acquire(blocking=False):
            simulator.operator.delete(stale)
        return forward(request)

    simulator.gateway.interceptors.append(delete_it_first)

    simulator.ok("web1", **simulator.profile.address)

    assert [each.attached_to for each in simulator.held("address")] == [simulator.instances()["web1"].id]

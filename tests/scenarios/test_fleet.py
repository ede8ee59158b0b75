"""A fleet's whole life: scale, resize, roll, restart, expire and remove."""

from __future__ import annotations

import time
from datetime import datetime, timedelta, timezone

import pytest

from support.sites import REAL, SIMULATORS

SHOP = {"deployment": "shop"}
VOLUMES = [{"name": "data", "size": 10}, {"name": "scratch", "size": 10, "keep": False}]
OTHER_LOCATION = {"gce": {"zone": "us-central1-b"}, "linode": {"region": "eu-central"}, "openstack": {}}


def identities(cloud):
    """For each name, what must stay with it: its addresses and its volumes."""
    held = cloud.held()
    return {
        each.name: (set(each.ips), {other.id for other in held if other.attached_to == each.id})
        for each in held
        if each.kind == "instance"
    }


def most_down_at_once(disruptions):
    down = [each for each in disruptions if each.was_running]
    return max((len({each.name for each in down if each.began <= one.began < each.ended}) for one in down), default=0)


class Life:
    """One task, whose variables change from step to step."""

    def __init__(self, cloud, run):
        self.cloud, self.run, self.variables = cloud, run, {}

    def options(self, workers="wk[1:8]", volume_size=10, **options):
        groups = [
            {"group": "control", "names": "cp[1:3]"},
            {"group": "workers", "names": workers, "max_unavailable": 2},
        ]
        fleet = {"groups": groups, "on_extra": "delete", "data_volumes": [{"name": "data", "size": volume_size}]}
        return {**SHOP, **self.cloud.profile.address, "on_drift": "replace", **fleet, **options}

    def change(self, **variables):
        self.variables.update(variables)
        return self.step(self.options(**self.variables))

    def step(self, options):
        earlier = self.cloud.operator.disruptions()
        predicted = self.cloud.ok(**options, check=True, diff=True)
        assert not predicted.writes

        result = self.run(**options, diff=True)

        assert not result.failed, result["msg"]
        for view in (lambda each: each.actions, lambda each: each.outcomes, lambda each: each.extras):
            assert view(predicted) == view(result)
        assert predicted["diff"] == result["diff"]
        self.disruptions = [each for each in self.cloud.operator.disruptions() if each not in earlier]
        if options.get("state") not in ("restarted", "replaced"):
            assert not self.cloud.ok(**options).writes
        return result

    def assert_rolled(self, wipes):
        control = [each for each in self.disruptions if each.name.startswith("cp")]
        workers = [each for each in self.disruptions if each.name.startswith("w")]
        assert (most_down_at_once(control), most_down_at_once(workers)) in ((1, 1), (1, 2))
        assert max(each.ended for each in control) <= min(each.began for each in workers)
        by_name = {
            name: [each.wipes for each in self.disruptions if each.name == name] for name in self.cloud.instances()
        }
        assert {name: (bool(each), sum(each)) for name, each in by_name.items()} == dict.fromkeys(
            by_name, (True, wipes)
        )


@pytest.mark.parametrize(
    "cloud", [*SIMULATORS, pytest.param(*REAL.values, marks=[*REAL.marks, pytest.mark.long])], indirect=True
)
def test_a_fleets_whole_life(cloud, request):
    profile, at_the_start = cloud.profile, cloud.operator.holdings()
    life = Life(cloud, cloud.task if request.node.callspec.id in REAL.values else cloud.run)
    life.change()
    launched = identities(cloud)
    assert len(launched) == 11

    scaled = life.change(workers="wk[1:4]")
    kept = {name: launched[name] for name in scaled["names"]}
    assert (identities(cloud), len(cloud.held("address")), len(cloud.held("volume"))) == (kept, 7, 11)

    life.change(**{profile.size_option: profile.other_size})
    assert {(each.size, each.status) for each in cloud.held("instance")} == {(profile.other_size, "running")}
    life.assert_rolled(wipes=0)

    life.change(volume_size=12)
    assert sorted(each.size for each in cloud.held("volume")) == ["10"] * 4 + ["12"] * 7
    assert life.disruptions == []

    life.change(**{profile.image_option: profile.other_image})
    assert {(each.image, each.status) for each in cloud.held("instance")} == {(profile.other_image, "running")}
    life.assert_rolled(wipes=1)

    one_node = {"groups": [{"group": "workers", "names": "wk2"}], "on_extra": "ignore", "state": "replaced"}
    life.step(life.options(**life.variables, **one_node))
    assert [(each.name, each.wipes) for each in life.disruptions] == [("wk2", 1)]

    life.step(life.options(**life.variables, state="restarted"))
    life.assert_rolled(wipes=0)
    assert identities(cloud) == kept

    life.step({**SHOP, "all": True, "state": "absent", "purge_volumes": True})
    assert cloud.operator.holdings() == at_the_start


def test_a_stopped_instance_stays_stopped_and_keeps_what_the_task_does_not_list(cloud):
    profile = cloud.profile
    cloud.ok("web1", state="stopped", data_volumes=VOLUMES, expires_in="2h", **profile.address)
    before, expires_at = identities(cloud), cloud.info(names="web1")["instances"][0]["expires_at"]
    changes = {profile.size_option: profile.other_size, profile.image_option: profile.other_image}

    result = cloud.ok("web1", on_drift="replace", expires_in="3d", **changes)

    (web1,) = cloud.held("instance")
    assert (web1.status, web1.size, web1.image) == ("stopped", profile.other_size, profile.other_image)
    assert (result.actions, result.of("web1")["expires_at"]) == ({"web1": ["resize", "replace"]}, expires_at)
    assert identities(cloud) == before

    cloud.ok("web1", state="absent", undo={"instances": result["instances"]})

    assert identities(cloud) == before


@pytest.mark.parametrize("option", ["size_option", "image_option"])
def test_a_mistyped_size_or_image_costs_no_node(simulator, option):
    profile = simulator.profile
    simulator.ok("web1, web2")
    good, bad = (
        {profile.image_option: profile.other_image},
        {getattr(profile, option): "linode/nope" if profile.provider == "linode" else "nope"},
    )

    result = simulator.run(groups=[{"names": "web1", **good}, {"names": "web2", **bad}], on_drift="replace")

    assert (result.causes, result.writes) == ({("preflight", "not_found")}, [])


def test_an_outage_that_hides_drift_fails_the_task_and_keeps_the_extras(simulator):
    profile = simulator.profile
    simulator.ok("web1, web2", **SHOP)

    def fail_image_reads(request, forward):
        return simulator.backend.trouble("unavailable", request) if "/images" in request.path else forward(request)

    simulator.gateway.interceptors.append(fail_image_reads)

    result = simulator.run("web1", **SHOP, on_extra="delete", **{profile.image_option: profile.other_image})

    assert (result.causes, result.writes, result.outcomes) == ({("preflight", "provider")}, [], {"web1": "skipped"})


def test_a_failed_resize_leaves_the_old_size_running_and_skips_the_rest(simulator):
    profile = simulator.profile
    simulator.ok("web1, web2")
    before = {name: each.size for name, each in simulator.instances().items()}
    simulator.operator.sell_out(profile.other_size)

    result = simulator.run(
        "web1, web2", on_drift="update", on_failure="rollback_all", **{profile.size_option: profile.other_size}
    )

    assert (result.outcomes, [error["step"] for error in result["errors"]]) == (
        {"web1": "partial", "web2": "skipped"},
        ["resize"],
    )
    assert {name: each.size for name, each in simulator.instances().items() if each.status == "running"} == before


def test_a_failed_replacement_is_never_rolled_back_and_is_repaired_first(simulator):
    profile = simulator.profile
    options = {"data_volumes": VOLUMES, "on_drift": "replace", "on_failure": "rollback_all", **profile.address}
    simulator.ok("web[1:3]", **options)
    before = identities(simulator)
    ids = {each.id for each in simulator.held()}
    simulator.operator.fail_rebuilds("web2")
    options[profile.image_option] = profile.other_image

    result = simulator.run("web[1:3]", **options)

    assert result.outcomes == {"web1": "replaced", "web2": "partial", "web3": "skipped"}
    assert {each.id for each in simulator.held()} >= ids

    simulator.ok("web3, web2, web1", **options)

    assert {(each.image, each.status) for each in simulator.held("instance")} == {(profile.other_image, "running")}
    assert (identities(simulator), most_down_at_once(simulator.operator.disruptions())) == (before, 1)


def test_expired_removes_what_has_expired_everywhere_and_nothing_else(cloud):
    equipped, elsewhere = {"data_volumes": VOLUMES, **cloud.profile.address}, OTHER_LOCATION[cloud.profile.provider]
    cloud.operator.create_instance("by-hand")
    cloud.ok(groups=[{"names": "lasting"}, {"names": "later", "expires_in": "2h", **equipped}], deployment="ci-1")
    others = {each.id for each in cloud.held()}
    cloud.ok("job1", deployment="ci-1", expires_in=1, **equipped)
    cloud.ok("job2, gone", deployment="ci-2", expires_in="1s", **equipped, **elsewhere)
    cloud.operator.delete(cloud.instances()["gone"])
    listed = cloud.info(all_deployments=True, located=False)["instances"]
    expiries = {each["name"]: each["expires_at"] and datetime.fromisoformat(each["expires_at"]) for each in listed}
    assert (expiries.pop("lasting"), sorted(expiries)) == (None, ["job1", "job2", "later"])
    assert timedelta(minutes=110) < expiries["later"] - datetime.now(timezone.utc) < timedelta(minutes=121)
    time.sleep(max(0, expiries["job2"].timestamp() - time.time()))

    result = cloud.ok(state="absent", expired=True, all_deployments=True, located=False)

    left = [each for each in cloud.held() if each.id not in others]
    assert {each.id for each in cloud.held()} >= others
    assert sorted(each.name.split("-")[:2] for each in left) == [["gone", "data"], ["job1", "data"], ["job2", "data"]]
    assert {each["id"] for each in result["kept"]} == {each.id for each in left}
    assert not cloud.ok(state="absent", expired=True, all_deployments=True, located=False).writes


def test_a_volume_and_an_address_lose_their_expiry_when_a_lasting_instance_takes_them(simulator):
    equipped = {**SHOP, "data_volumes": VOLUMES[:1], **simulator.profile.address}
    expires_at = simulator.ok("web1", expires_in=1, **equipped).of("web1")["expires_at"]
    simulator.operator.delete(simulator.instances()["web1"])
    simulator.ok("web1", **equipped)
    simulator.operator.delete(simulator.instances()["web1"])
    before = simulator.held()
    time.sleep(max(0, datetime.fromisoformat(expires_at).timestamp() - time.time()))

    simulator.ok(**SHOP, state="absent", expired=True, purge_volumes=True)

    assert (simulator.held(), len(before)) == (before, 2)


def test_all_covers_every_location_and_spares_renamed_instances_and_other_deployments(simulator):
    equipped, elsewhere = (
        {"data_volumes": VOLUMES[1:], **simulator.profile.address},
        OTHER_LOCATION[simulator.profile.provider],
    )
    simulator.ok("theirs", deployment="shop2", **equipped)
    simulator.ok("old", **SHOP, **equipped)
    simulator.operator.rename(simulator.instances()["old"], "renamed")
    others = {each.id for each in simulator.held()}
    simulator.ok(groups=[{"names": "web1"}, {"names": "web2", **elsewhere}], **SHOP, **equipped)

    result = simulator.ok(**SHOP, all=True, state="absent", located=False)

    assert ({each.id for each in simulator.held()}, result["summary"]["deleted"]) == (others, ["web1", "web2"])
    assert "renamed" in str(result["warnings"])


def test_a_blank_option_never_widens_a_task_that_deletes(simulator):
    places = {
        "gce": ["zone", "project"],
        "linode": ["region", "api_token"],
        "openstack": ["auth", "cloud", "region_name"],
    }
    tasks = [
        {"all": True, "state": "absent"},
        {"expired": True, "state": "absent"},
        {"names": "web1", "on_extra": "delete"},
    ]
    blanks = [None, "", " "]

    for position, option in enumerate(["deployment", *places[simulator.profile.provider]]):
        for offset, task in enumerate(tasks):
            result = simulator.run(**{**SHOP, **task, option: blanks[(position + offset) % 3]})

            assert (result.causes, result.requests) == ({("validate", "invalid_option")}, []), (task, option)


@pytest.mark.parametrize(
    ("deployment", "is_refused"), [(7, False), ("default", False), (1.10, True), (True, True), ([], True)]
)
def test_deployment_is_written_out_only_as_text_or_a_whole_number(linode, deployment, is_refused):
    result = linode.run(all=True, state="absent", deployment=deployment)

    assert (result.failed, not result.requests) == (is_refused, is_refused)

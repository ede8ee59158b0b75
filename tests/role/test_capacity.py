"""The role with several locations, and with fewer instances than it asked for."""

from __future__ import annotations

from support.playbooks import on_localhost


def test_a_shortfall_a_rollback_a_roll_and_a_teardown_in_several_locations(stage):
    cloud = stage.cloud
    first, second = cloud.profile.places
    place = {"deployment": "pool", "region": f"{cloud.profile.sold_out}, {first}, {second}"}
    cloud.ok("extra", deployment="pool")
    for location, room in ((first, 0), (second, 3)):
        cloud.operator.leave_room(location, room)
    stage.ssh.behave("bad", cloud_init="error")
    common = {"inventory_file": "hosts.yml", "wait_for": "cloud_init"}
    short = {**place, "min_count": "50%", "on_extra": "delete", "max_delete": 1}
    playbook_run = stage.play(
        on_localhost(
            stage.attempt("bad", "web1, bad", options=place, on_failure="rollback", **common),
            stage.attempt("short", "web[1:4]", options=short, on_failure="rollback_all", **common),
            stage.attempt(
                "roll",
                "web[1:4]",
                options={**short, "max_unavailable": 2},
                state="restarted",
                on_failure="rollback_all",
                **common,
            ),
        ),
        stage.visit("launched"),
    )

    assert stage.seen(playbook_run, "bad").result.outcomes == {"web1": "created", "bad": "rolled_back"}
    hosts = sorted(cloud.instances().keys() - {"extra"})
    assert (len(hosts), "extra" in cloud.instances()) == (3, True)
    for label in ("short", "roll"):
        result = stage.seen(playbook_run, label).result
        assert (result["errors"], result["reachable"], len(result["names"])) == ([], hosts, 4)
        assert [each["name"] for each in result["shortfall"]] == result["summary"]["failed"] != []
    assert sorted(each.name for each in cloud.operator.disruptions()) == hosts
    stage.assert_visited(playbook_run, hosts)
    assert {name: each["hardened_location"] for name, each in stage.listed()[0].items()} == dict.fromkeys(hosts, second)

    cloud.operator.delete(cloud.instances()["web1"])
    stage.play(on_localhost(stage.role("web[1:4]", options=place, state="absent", **common)))
    assert (stage.listed()[0], list(cloud.instances())) == ({}, ["extra"])

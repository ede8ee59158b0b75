"""Check mode shows exactly what the real run then does, whatever came before."""

from __future__ import annotations

import random

import pytest

NAMES = ("web1", "web2", "web3")
TASKS_PER_HISTORY = 7


def random_task(rng, profile):
    names = rng.sample(NAMES, rng.randint(2, 3))
    if rng.random() < 0.25:
        return {"names": names, "state": "absent", "adopt": True, "purge_volumes": rng.random() < 0.5}
    volumes = [{"name": name, "size": 10, "keep": rng.random() < 0.6} for name in ("data", "logs")]
    choices = {
        "state": rng.choice(["present", "started", "stopped"]),
        "tags": rng.choice([None, "blue", "green, red"]),
        "data_volumes": rng.sample(volumes, rng.randint(0, 2)),
        "update_existing": rng.random() < 0.8,
        "adopt": rng.random() < 0.9,
        **(profile.address if rng.random() < 0.5 else {}),
    }
    return {"groups": [{"names": names, "group": rng.choice([None, "web", "db"])}], **choices}


def change_by_hand(rng, cloud):
    instances, name = cloud.instances(), rng.choice(NAMES)
    volumes = [each for each in cloud.held("volume") if each.attached_to]
    if volumes and rng.random() < 0.5:
        cloud.operator.move_volume(rng.choice(sorted(volumes, key=lambda each: each.name)), None)
    elif name in instances:
        cloud.operator.delete(instances[name])
    else:
        cloud.operator.create_instance(name)


@pytest.mark.parametrize("seed", range(4))
def test_check_mode_has_the_actions_and_the_diff_of_the_real_run(simulator, seed):
    rng, actions = random.Random(seed), set()
    for _task in range(TASKS_PER_HISTORY):
        task, before = random_task(rng, simulator.profile), simulator.held()

        predicted = simulator.run(**task, check=True, diff=True)

        assert not predicted.writes
        actual = simulator.run(**task, diff=True)

        assert (predicted.actions, predicted["diff"]) == (actual.actions, actual["diff"]), task
        assert (predicted.outcomes, predicted.causes) == (actual.outcomes, actual.causes), task
        assert [each["status"] for each in predicted["instances"]] == [each["status"] for each in actual["instances"]]
        existed, exists = {each.name for each in before if each.kind == "instance"}, simulator.instances()
        assert {name for name in actual.actions if "create" in actual.actions[name]} == exists.keys() - existed
        assert bool(actual.writes) == any(actual.actions.values())
        actions.update(*actual.actions.values())
        if rng.random() < 0.5:
            change_by_hand(rng, simulator)
    assert len(actions) > 1


def test_actions_name_what_was_done_in_order(simulator):
    def actions(**options):
        return simulator.run("web1", **options).of("web1")["actions"]

    assert actions(state="stopped", data_volumes=[{"name": "data", "size": 10}]) == ["create", "stop"]
    assert actions(state="stopped") == []
    assert actions(state="started", tags="blue") == ["update", "start"]
    assert actions(state="absent") == ["delete"]
    assert actions(state="absent", purge_volumes=True) == ["delete"]
    assert simulator.held() == []

    simulator.operator.allow("volume", 0)
    rolled_back = actions(data_volumes=[{"name": "data", "size": 10}], on_failure="rollback", preflight=False)

    # GCE creates the volume with the instance, so there the create itself fails.
    assert rolled_back == ([] if simulator.profile.provider == "gce" else ["create", "delete"])
    assert simulator.held() == []


def test_predicting_a_roll_costs_no_request_for_each_instance(simulator):
    simulator.ok("web[1:12]")
    roll = {simulator.profile.image_option: simulator.profile.other_image, "on_drift": "replace", "check": True}

    few, many = (simulator.ok(names, **roll) for names in ("web[1:6]", "web[1:12]"))

    assert len(many["summary"]["replaced"]) == 12
    assert len(many.requests) == len(few.requests)

"""People copy, lend, rename and delete resources by hand, also while a task runs. Nothing of theirs is lost."""

from __future__ import annotations

import pytest

KEPT = {"name": "data", "size": 10}
SCRATCH = {"name": "scratch", "size": 10, "keep": False}


def copy_volume(cloud, volume, name):
    """As a clone does, this carries the mark over."""
    raw, operator = volume.raw, cloud.operator
    if cloud.profile.provider == "openstack":
        operator.make("volume", "/volumes", "volume", {"name": name, "size": 10, "metadata": raw["metadata"]})
    else:
        operator.create_volume(name, **{key: raw[key] for key in ("tags", "description", "labels") if key in raw})
    return next(each for each in cloud.held("volume") if each.name == name)


def before_the_first_write(cloud, change):
    def intercept(request, forward):
        if cloud.backend.is_write(request) and not done:
            done.append(change())
        return forward(request)

    done = []
    cloud.gateway.interceptors.append(intercept)


def after_the_first_list_of(cloud, resource, change):
    def intercept(request, forward):
        response = forward(request)
        if not done and resource.name.encode() in response.body and b"scratch" in response.body:
            done.append(change())
        return response

    done = []
    cloud.gateway.interceptors.append(intercept)
    return done


def test_a_copy_of_a_volume_is_never_deleted_or_put_in_its_place(cloud):
    cloud.ok("web1", data_volumes=[KEPT, SCRATCH])
    data, scratch = sorted(cloud.held("volume"), key=lambda each: each.name)
    copies = {copy_volume(cloud, data, "data-backup").id, copy_volume(cloud, scratch, f"{scratch.name}-2").id}

    removed = cloud.ok("web1", state="absent")

    assert {each.id for each in cloud.held()} == {data.id, *copies}
    assert all(each in str(removed["warnings"]) for each in copies)
    assert ([each["id"] for each in removed["kept"]], removed["leftovers"]) == ([data.id], [])

    cloud.ok("web1", data_volumes=[KEPT, SCRATCH])

    attached = {each.id for each in cloud.held("volume") if each.attached_to}
    assert (len(attached), data.id in attached, attached & copies) == (2, True, set())

    cloud.ok("web1", state="absent", purge_volumes=True)

    assert {each.id for each in cloud.held()} == copies


def test_a_kept_volume_that_only_survives_under_another_name_is_used_again(simulator):
    simulator.ok("web1", data_volumes=[KEPT])
    simulator.ok("web1", state="absent")
    (original,) = simulator.held()
    restored = copy_volume(simulator, original, "restored")
    simulator.operator.delete(original)

    result = simulator.ok("web1", data_volumes=[KEPT])

    assert [(each.id, each.attached_to) for each in simulator.held("volume")] == [
        (restored.id, result.of("web1")["id"])
    ]


def test_a_teardown_keeps_a_volume_that_its_own_options_keep(cloud):
    cloud.ok("web1", data_volumes=[SCRATCH, {**KEPT, "keep": False}])

    result = cloud.ok("web1", state="absent", data_volumes=[SCRATCH, {**KEPT, "name": "Data", "keep": True}])

    (volume,) = cloud.held()
    assert volume.name.startswith("web1-data-")
    assert [each["id"] for each in result["kept"]] == [volume.id]


def test_a_volume_that_is_attached_between_the_list_and_the_delete_survives(cloud):
    cloud.ok("web1", data_volumes=[SCRATCH])
    cloud.operator.delete(cloud.instances()["web1"])
    (volume,), other = cloud.held("volume"), cloud.operator.create_instance("other")
    moved = after_the_first_list_of(cloud, volume, lambda: cloud.operator.move_volume(volume, other))

    result = cloud.ok("web1", state="absent")

    assert moved
    assert not result.writes
    assert [(each.id, each.attached_to) for each in cloud.held("volume")] == [(volume.id, other.id)]


def test_an_instance_that_is_renamed_between_the_list_and_the_delete_survives(cloud):
    cloud.ok("scratch1")
    instance = cloud.instances()["scratch1"]
    renamed = after_the_first_list_of(cloud, instance, lambda: cloud.operator.rename(instance, "precious"))

    result = cloud.ok("scratch1", state="absent")

    assert renamed
    assert not result.writes
    assert cloud.instances()["precious"].id == instance.id


def test_a_kept_volume_on_loan_is_a_conflict_until_it_is_returned(cloud):
    cloud.ok("web1", data_volumes=[KEPT])
    (volume,) = cloud.held("volume")
    cloud.operator.move_volume(volume, cloud.operator.create_instance("rescue"))

    refused = cloud.run("web1", data_volumes=[KEPT])

    assert refused.causes == {("preflight", "conflict")}
    assert "'rescue'" in refused["msg"]
    assert not refused.writes

    cloud.operator.move_volume(volume, None)

    assert volume.id in str(cloud.ok("web1")["warnings"])
    assert not cloud.ok("web1", data_volumes=[KEPT]).get("warnings")
    assert [(each.id, each.attached_to) for each in cloud.held("volume")] == [(volume.id, cloud.instances()["web1"].id)]


def test_the_teardown_of_a_renamed_instance_lists_what_it_leaves(cloud):
    cloud.ok("web1", data_volumes=[KEPT, SCRATCH], **cloud.profile.address)
    cloud.operator.rename(cloud.instances()["web1"], "web2")

    predicted, result = (cloud.ok("web2", state="absent", purge_volumes=True, check=check) for check in (True, False))

    assert {each["id"] for each in result["leftovers"] + result["kept"]} == {each.id for each in cloud.held()}
    assert sorted((each["kind"], each["instance"]) for each in result["leftovers"] + result["kept"]) == [
        ("address", "web1"),
        ("volume", "web1"),
        ("volume", "web1"),
    ]
    assert sorted(map(str, predicted["leftovers"])) == sorted(map(str, result["leftovers"]))

    cloud.ok("web1", state="absent", purge_volumes=True)

    assert cloud.held() == []


def test_undo_in_another_deployment_is_refused_though_the_instance_is_gone(cloud):
    launched = cloud.ok("web1", deployment="shop", data_volumes=[SCRATCH], **cloud.profile.address)
    cloud.operator.delete(cloud.instances()["web1"])

    result = cloud.run("web1", state="absent", undo=launched)

    assert result.causes == {("preflight", "conflict")}
    assert "'shop'" in result["msg"]
    assert len(cloud.held()) == 2


def test_an_id_in_names_gets_a_warning_that_names_its_instance(cloud):
    web1 = cloud.operator.create_instance("web1")

    for result in (
        cloud.run(web1.id, state="absent"),
        cloud.run(web1.id, check=True),
        cloud.info(names=web1.id),
    ):
        if cloud.profile.provider == "gce":  # No name there can start with a digit.
            assert [error["code"] for error in result["errors"]] == ["invalid_name"]
        else:
            assert "'web1'" in str(result["warnings"])
    assert list(cloud.instances()) == ["web1"]


@pytest.mark.parametrize("image_is_given", [True, False])
def test_an_instance_that_is_deleted_during_a_run_is_checked_like_any_create(simulator, image_is_given):
    simulator.ok("web1")
    web1 = simulator.instances()["web1"]
    before_the_first_write(simulator, lambda: simulator.operator.delete(web1))
    image = {} if image_is_given else {key: None for key in simulator.profile.shape if key.startswith("image")}

    result = simulator.run("web1", tags="blue", **image)

    if image_is_given:
        assert simulator.profile.tags_of(simulator.instances()["web1"]) == ["blue"]
    else:
        assert result.causes == {("preflight", "invalid_option")}
        assert simulator.held() == []

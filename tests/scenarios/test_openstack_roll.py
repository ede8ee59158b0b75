"""What is particular to OpenStack in a restart, a resize, a rebuild, and the selection of a whole deployment."""

from __future__ import annotations

import base64

import pytest

from lab.faults import Fault
from lab.openstack.client import wait_until
from lab.wire import Response
from support import sites
from support.openstack import act, drift_of, make_port, refuse_reads

RESIZE = {"flavor": "Medium", "on_drift": "update"}
NEW_IMAGE = {"image": "cirros-next", "on_drift": "replace"}
DATA = {"name": "data", "size": 1}
SHOP = {"deployment": "shop"}


@pytest.fixture(params=["openstack", sites.REAL])
def either(request, tmp_path):
    with sites.open_cloud(request.param, tmp_path) as opened:
        yield opened


def action_of(request):
    return next(iter(request.json())) if request.path.endswith("/action") else None


def actions_sent(result):
    return list(filter(None, (action_of(each.request) for each in result.writes)))


def history(cloud, name):
    """Nova's own record, oldest first."""
    rows = cloud.operator.listing("compute", f"/servers/{cloud.instances()[name].id}/os-instance-actions")
    return [row["action"] for row in reversed(rows) if row["action"] != "create"]


def await_status(cloud, name, status):
    wait_until(lambda: cloud.instances()[name].raw["status"] == status, f"{name} to be {status}")


def kill_after(cloud, action, name, **options):
    fault = Fault("killed", cloud.gateway, lambda request: action_of(request) == action)
    cloud.gateway.interceptors.append(fault)
    module = cloud.start(name, **options)
    fault.kill_client = module.process.kill
    module.finish()
    cloud.gateway.interceptors.remove(fault)
    assert fault.hit


def make_flavor(cloud, name, **sizes):
    fields = {"name": name, "ram": 1024, "vcpus": 1, "disk": 10, **sizes}
    cloud.operator.make("compute", "/flavors", "flavor", fields, admin=True)


def test_a_rerun_confirms_the_resize_of_a_killed_run_and_still_rebuilds_once(either):
    either.ok("db", state="stopped", metadata={"role": "db"})
    task = {**RESIZE, "state": "replaced", "key_name": "my lab key", "user_data": "the-secret-script"}
    kill_after(either, "resize", "db", **task)
    await_status(either, "db", "VERIFY_RESIZE")
    assert either.info(names="db")["instances"][0]["status"] == "stopped"

    result = either.ok("db", **task)

    db = either.instances()["db"]
    assert (db.status, db.size, db.raw["key_name"], db.raw["metadata"]["role"]) == (
        "stopped",
        "Medium",
        "my lab key",
        "db",
    )
    assert history(either, "db") == ["stop", "resize", "confirmResize", "rebuild"]
    (rebuild,) = (each.request.json()["rebuild"] for each in result.writes if action_of(each.request) == "rebuild")
    assert (base64.b64decode(rebuild["user_data"]), "metadata" in rebuild) == (b"the-secret-script", False)
    assert not any(secret in str(result) for secret in ("the-secret-script", rebuild["user_data"], "adminPass"))


def test_no_valid_host_is_a_lack_of_capacity(either):
    either.ok("web1, web2")
    either.operator.set_quota("compute", ram=-1)
    before = {name: (each.size, each.status, each.raw["metadata"]) for name, each in either.instances().items()}

    result = either.run("web1, web2", **{**RESIZE, "flavor": "too-big"})

    assert (result.causes, actions_sent(result)) == ({("resize", "capacity")}, ["resize"])
    assert {name: (each.size, each.status, each.raw["metadata"]) for name, each in either.instances().items()} == before


def test_a_boot_volume_gets_the_new_image_and_a_data_volume_grows(either):
    options = {"volume_size": 1, "auto_ip": True}
    either.ok("db", data_volumes=[DATA], **options)
    before = {each.id: each.attached_to for each in either.operator.holdings()}
    task = {**NEW_IMAGE, **options, "data_volumes": [{**DATA, "size": 2}]}

    result = either.ok("db", **task)

    assert (result.actions, drift_of(result, "db")) == ({"db": ["grow", "replace"]}, {})
    assert (either.instances()["db"].image, either.held("volume")[0].size) == ("cirros-next", "2")
    assert {each.id: each.attached_to for each in either.operator.holdings()} == before
    assert not either.ok("db", **task).writes


def test_a_server_in_error_is_rebuilt_once_although_nova_refuses_to_mark_it(either):
    either.ok("db", metadata={"role": "db"})
    reset = {"os-resetState": {"state": "error"}}
    either.operator.must("compute", "POST", f"/servers/{either.instances()['db'].id}/action", reset, admin=True)
    kill_after(either, "rebuild", "db", state="replaced")

    result = either.ok("db", state="replaced")

    db = either.instances()["db"]
    assert (result.outcomes, db.status, db.raw["metadata"]["role"]) == ({"db": "replaced"}, "running", "db")
    assert history(either, "db").count("rebuild") == 1


@pytest.mark.parametrize(
    ("action", "task", "expected"),
    [
        ("reboot", {"state": "restarted"}, ["reboot"]),
        ("resize", RESIZE, ["resize", "confirmResize"]),
        ("confirmResize", RESIZE, ["resize", "confirmResize"]),
        ("rebuild", {"state": "replaced"}, ["rebuild"]),
    ],
)
def test_a_lost_reply_repeats_nothing_even_if_the_work_is_too_quick_to_see(openstack, action, task, expected):
    openstack.operator.create_instance("db")
    openstack.ok("db", adopt=True)
    openstack.backend.settings.boot_seconds = 0
    openstack.gateway.interceptors.append(Fault("dropped", openstack.gateway, lambda each: action_of(each) == action))

    openstack.ok("db", **task)

    assert (history(openstack, "db"), openstack.instances()["db"].status) == (expected, "running")


def test_a_rerun_waits_for_the_confirmation_that_a_killed_run_sent(openstack):
    openstack.ok("db")

    def confirm_slowly(request, forward):
        if action_of(request) == "confirmResize":
            openstack.backend.settings.boot_seconds = 200
        return forward(request)

    openstack.gateway.interceptors.append(confirm_slowly)
    kill_after(openstack, "confirmResize", "db", **RESIZE)

    result = openstack.ok("db", **RESIZE)

    db = openstack.instances()["db"]
    assert (actions_sent(result), db.status, db.size) == ([], "running", "Medium")


def test_someone_elses_resize_is_never_confirmed(openstack):
    openstack.ok("web, db")
    medium = openstack.operator.named("compute", "/flavors", "Medium")["id"]
    act(openstack, openstack.instances()["db"], "resize", flavorRef=medium)

    same_flavor = openstack.ok("db", **RESIZE)
    refused = [openstack.run("web, db", **task) for task in ({"on_drift": "update"}, {**RESIZE, "state": "restarted"})]

    assert [each.causes for each in refused] == [{("preflight", "conflict")}] * 2
    assert not any(each.writes for each in (same_flavor, *refused))
    assert openstack.instances()["db"].raw["status"] == "VERIFY_RESIZE"


def test_what_nova_cannot_change_stays_in_the_drift(openstack):
    make_flavor(openstack, "small-disk", disk=5)
    openstack.ok(groups=[{"names": "web"}, {"names": "db", "volume_size": 1}])
    groups = [{"names": "web", "boot_from_volume": True, "config_drive": True}, {"names": "db"}]

    result = openstack.ok(groups=groups, flavor="small-disk", on_drift="replace")

    assert set(drift_of(result, "web")) == {"flavor", "boot_from_volume", "config_drive"}
    assert (history(openstack, "web"), openstack.instances()["db"].size) == ([], "small-disk")


def test_a_newer_image_of_the_same_name_replaces_nothing(openstack):
    operator, task = openstack.operator, {"image": "golden", "on_drift": "replace"}
    old = operator.create_image("golden")
    openstack.ok("db", **task)
    new = operator.create_image("golden")

    def hide_the_old_one(request, forward):
        response = forward(request)
        if not request.path.endswith("/v2/images"):
            return response
        images = [row for row in response.json()["images"] if row["id"] != old]
        return Response.of(200, {"images": images})

    openstack.gateway.interceptors.append(hide_the_old_one)
    hidden = openstack.ok("db", **task)
    operator.must("image", "DELETE", f"/images/{old}")
    deleted = openstack.ok("db", **task)

    assert (drift_of(hidden, "db"), list(drift_of(deleted, "db")), history(openstack, "db")) == ({}, ["image"], [])

    openstack.ok("db", **{**task, "image": new})

    assert openstack.instances()["db"].raw["image"]["id"] == new


def test_preflight_refuses_for_all_names_what_is_certain_to_fail(openstack):
    operator, volumes = openstack.operator, {"data_volumes": [DATA]}
    openstack.ok(groups=[{"names": "web"}, {"names": "db", "volume_size": 1, **volumes}])
    operator.create_image("hungry", min_ram=2048)
    operator.set_quota("compute", cores=3)
    operator.set_quota("volume", gigabytes=3)

    for microversion, task, code, words in [
        ("2.92", {"state": "replaced"}, "invalid_option", "2.93"),
        ("2.56", {"state": "replaced", "user_data": "#cloud-config"}, "invalid_option", "2.57"),
        ("2.93", {"state": "replaced", "image": None}, "invalid_option", "image is needed"),
        ("2.93", {**NEW_IMAGE, "image": "hungry"}, "invalid_option", "2048 MB"),
        ("2.93", {**NEW_IMAGE, "key_name": "my lob key"}, "not_found", "my lab key"),
        ("2.93", RESIZE, "quota", "cores"),
        ("2.46", RESIZE, "quota", "cores"),
    ]:
        openstack.backend.max_microversion = microversion

        result = openstack.run("web, db", **task)

        assert (result.causes, result.writes) == ({("preflight", code)}, []), task
        assert words in result["msg"]

    too_large = openstack.run("db", on_drift="update", data_volumes=[{**DATA, "size": 3}])
    act(openstack, openstack.instances()["db"], "lock")
    locked = openstack.run("web, db", state="restarted")

    assert (too_large.causes, too_large.writes) == ({("preflight", "quota")}, [])
    assert (locked.causes, locked.writes) == ({("preflight", "conflict")}, [])


def test_an_older_cloud_resizes_and_rebuilds_but_keeps_the_key(openstack):
    openstack.backend.max_microversion = "2.46"
    openstack.ok("db")

    result = openstack.ok("db", **NEW_IMAGE, flavor="Medium", key_name="my lab key")

    openstack.backend.max_microversion = "2.93"
    db = openstack.instances()["db"]
    assert (db.size, db.image, db.raw["key_name"]) == ("Medium", "cirros-next", None)
    assert list(drift_of(result, "db")) == ["key_name"]


def test_only_a_replacement_needs_the_instance_actions(openstack):
    openstack.ok("db")
    refuse_reads(openstack, "/os-instance-actions")

    openstack.ok("db", **RESIZE)
    refused = openstack.run("db", state="replaced")

    assert (refused.causes, refused.writes) == ({("preflight", "auth")}, [])
    assert history(openstack, "db") == ["resize", "confirmResize"]


def test_a_volume_that_cinder_does_not_grow_fails_the_task(openstack):
    openstack.ok("db", data_volumes=[DATA])
    task = {"on_drift": "update", "data_volumes": [{**DATA, "size": 2}]}

    openstack.backend.online_extend_unsupported = True
    silent = openstack.run("db", **task)
    openstack.backend.online_extend_forbidden = True
    forbidden = openstack.run("db", **task)

    def from_an_older_cinder(request, forward):
        response = forward(request)
        is_root = request.path.endswith("/volume/v3/")
        return Response.of(200, {"versions": [{"id": "v3.0", "version": "3.41"}]}) if is_root else response

    openstack.gateway.interceptors.append(from_an_older_cinder)
    too_old = openstack.run("db", **task)

    assert (silent.causes, forbidden.causes) == ({("volume", "capacity")}, {("volume", "auth")})
    assert (too_old.causes, too_old.writes) == ({("preflight", "invalid_option")}, [])
    assert openstack.held("volume")[0].size == "1"


def test_losing_an_expiry_keeps_the_users_metadata_and_the_marked_port(either):
    port = make_port(either, "mine")
    options = {"network": None, "nics": "port-name=mine", "auto_ip": True, "data_volumes": [DATA]}
    either.ok("db", expires_in="2h", **options)
    (volume,) = either.held("volume")
    either.operator.must("volume", "POST", f"/volumes/{volume.id}/metadata", {"metadata": {"backup": "daily"}})
    either.operator.delete(either.instances()["db"])

    either.ok("db", **options)

    description, metadata = either.held("address")[0].raw["description"], either.held("volume")[0].raw["metadata"]
    assert ("expires" in description, description.count("port="), port["id"] in description) == (False, 1, True)
    assert (metadata["backup"], "hardened.cloud:expires" in metadata) == ("daily", False)


@pytest.mark.parametrize("microversion", ["2.67", "2.69"])
def test_a_cell_that_is_down_fails_every_task_that_selects(openstack, microversion):
    openstack.ok("web, db", **SHOP)
    db = openstack.instances()["db"]
    tasks = [
        {"all": True, "state": "absent"},
        {"expired": True, "state": "absent"},
        {"names": "web", "on_extra": "warn"},
    ]
    openstack.backend.max_microversion = microversion

    with openstack.backend.cell_down(db.id):
        results = [openstack.run(**SHOP, **task) for task in tasks]

    assert all(each.failed and not each.writes and db.id in each["msg"] for each in results)


def test_availability_zone_narrows_nothing_and_a_list_that_cannot_be_checked_fails(openstack):
    openstack.ok(groups=[{"names": "web"}, {"names": "db", "availability_zone": "nova-b"}], **SHOP)
    task = {**SHOP, "all": True, "state": "absent", "availability_zone": "nova"}
    refuse_reads(openstack, "/servers")

    assert (openstack.run(**task).failed, len(openstack.instances())) == (True, 2)

    openstack.gateway.interceptors.clear()
    openstack.ok(**task)

    assert openstack.instances() == {}


@pytest.mark.parametrize("status", [403, 404])
def test_a_roll_fails_if_the_image_differs_and_the_new_one_cannot_be_looked_up(either, status):
    either.ok("web1")
    refuse_reads(either, "/images", status)

    result = either.run("web1", **NEW_IMAGE)

    assert (result.failed, result.writes, either.instances()["web1"].image) == (True, [], "cirros")

"""On Linode, a task acts only on what it should, and its result is true or says what is unknown."""

from __future__ import annotations

import re
from collections import Counter

import pytest

from lab.linode.catalog import DB_FIREWALL, PLACEMENT_GROUP, WEB_FIREWALL
from lab.linode.simulator import TOKEN
from lab.wire import Response

VOLUME = {"name": "data", "size": 10}


def refuse(cloud, pattern, status=400, times=None):
    """Refuse the requests whose method and path match. Returns the list that collects them."""
    refused = []

    def intercept(request, forward):
        if len(refused) == times or not re.search(pattern, f"{request.method} {request.path}"):
            return forward(request)
        refused.append(request)
        return Response.of(status, {"errors": [{"reason": "Not today"}]})

    cloud.gateway.interceptors.append(intercept)
    return refused


def warnings_of(result):
    return str(result.get("warnings", ""))


def drift_of(result, name="web1"):
    return {each["option"]: (each["wanted"], each["actual"]) for each in result.of(name)["drift"]}


def test_a_volume_that_is_attached_between_the_list_and_the_delete_survives(linode):
    linode.ok("web1", data_volumes=[{**VOLUME, "keep": False}])
    linode.operator.delete(linode.instances()["web1"])
    (volume,) = linode.held()
    rescue = linode.operator.create_instance("rescue")

    def attach_after_the_list(request, forward):
        response = forward(request)
        if request.path.endswith("/volumes"):
            linode.operator.move_volume(volume, rescue)
        return response

    linode.gateway.interceptors.append(attach_after_the_list)
    linode.run("web1", state="absent")

    assert [(each.id, each.attached_to) for each in linode.held("volume")] == [(volume.id, rescue.id)]


def test_any_later_boot_ends_the_error_of_a_failed_first_boot(linode):
    actions = ["lish_boot", "host_reboot", "lassie_reboot", "linode_poweroff_on"]
    linode.backend.knobs.failing_boots.add("*")
    assert linode.run(actions).failed
    for action, instance in linode.instances().items():
        linode.operator.boot(instance, action)
        linode.operator.set_status(instance, "offline")

    result = linode.ok(actions)

    assert [each["status"] for each in result["instances"]] == ["stopped"] * 4


def test_an_instance_that_was_rebuilt_after_a_failed_create_is_never_replaced(linode):
    linode.backend.knobs.failing_creates.add("web1")
    assert linode.run("web1").failed
    linode.backend.knobs.failing_creates.clear()
    instance = linode.instances()["web1"]
    linode.operator.rebuild(instance)
    linode.operator.set_status(instance, "offline")

    linode.ok("web1", recreate_failed=True)

    assert [(each.id, each.status) for each in linode.held()] == [(instance.id, "stopped")]


def test_the_tasks_token_and_url_replace_those_of_the_environment(linode):
    (linode.directory / ".netrc").write_text("default login someone password another\n")
    linode.environment.update(LINODE_API_TOKEN="another", LINODE_API_URL=f"{linode.gateway.url}/another")

    for option in ("api_token", "access_token"):
        linode.ok(option.replace("_", "-"), api_url=linode.gateway.url, **{option: TOKEN})

    assert sorted(linode.instances()) == ["access-token", "api-token"]


def test_the_tasks_version_replaces_the_one_in_an_inherited_url(linode):
    linode.environment["LINODE_API_URL"] = f"{linode.gateway.url}/v4"

    result = linode.info(names="web1", api_version="v4beta")

    assert {each.request.path.split("/")[1] for each in result.requests} == {"v4beta"}


@pytest.fixture
def behind_database_firewall(linode):
    linode.backend.knobs.interfaces_for_new_linodes = "linode_only"
    linode.ok("web1", firewall="database")


@pytest.mark.usefixtures("behind_database_firewall")
@pytest.mark.parametrize("status", [400, 503])
def test_the_old_firewall_is_put_back_if_the_new_one_is_refused(linode, status):
    refuse(linode, f"POST .*/{WEB_FIREWALL}/devices", status)

    result = linode.run("web1", firewall="web")

    assert linode.instances()["web1"].raw["firewall_ids"] == [DB_FIREWALL]
    assert result.causes == {("update", "provider")}
    assert "The firewall 'database' was put back." in result["msg"]
    assert "exposed" not in result["msg"] + warnings_of(result)


@pytest.mark.usefixtures("behind_database_firewall")
def test_an_instance_that_is_left_without_a_firewall_is_reported_as_exposed(linode):
    refuse(linode, "POST .*/devices")

    result = linode.run("web1", firewall="web")

    assert linode.instances()["web1"].raw["firewall_ids"] == []
    assert (result.failed, result["changed"]) == (True, True)
    assert "the instance is exposed" in result["msg"]

    linode.gateway.interceptors.clear()
    linode.ok("web1", firewall="web")

    assert linode.instances()["web1"].raw["firewall_ids"] == [WEB_FIREWALL]


@pytest.mark.usefixtures("behind_database_firewall")
@pytest.mark.parametrize("method", ["DELETE", "POST"])
def test_a_firewall_swap_ends_cleanly_if_a_reply_is_lost(linode, method):
    lost = []

    def lose_first_reply(request, forward):
        response = forward(request)
        if request.method == method and not lost:
            return lost.append(request)
        return response

    linode.gateway.interceptors.append(lose_first_reply)
    result = linode.ok("web1", firewall="web")

    assert (len(lost), warnings_of(result)) == (1, "")
    assert linode.instances()["web1"].raw["firewall_ids"] == [WEB_FIREWALL]


@pytest.mark.usefixtures("behind_database_firewall")
def test_a_cloud_that_fails_in_the_middle_of_a_firewall_swap_causes_a_warning(linode):
    def refuse_all_after_the_delete(request, forward):
        if request.method == "DELETE":
            refuse(linode, "")
        return forward(request)

    linode.gateway.interceptors.append(refuse_all_after_the_delete)
    result = linode.run("web1", firewall="web")

    assert linode.instances()["web1"].raw["firewall_ids"] == []
    assert "'web1' may be exposed" in warnings_of(result)


def test_a_label_that_is_spelt_like_another_id_is_not_mistaken_for_it(linode):
    catalog = linode.backend.account.catalog
    linode.backend.account.firewalls.change(str(DB_FIREWALL), label=str(WEB_FIREWALL))
    group = catalog.placement_groups[str(PLACEMENT_GROUP)]
    catalog.placement_groups["402"] = {**group, "id": 402, "label": str(PLACEMENT_GROUP), "members": []}
    linode.ok("web1", firewall=DB_FIREWALL, placement_group=402)

    result = linode.ok("web1", firewall=WEB_FIREWALL, placement_group=PLACEMENT_GROUP)

    assert linode.instances()["web1"].raw["firewall_ids"] == [WEB_FIREWALL]
    assert drift_of(result) == {"placement_group": ("401", "402")}


@pytest.mark.parametrize(("setting", "names"), [("legacy_config_only", "web1"), ("linode_only", "web[1:5]")])
def test_what_an_instance_has_but_should_not_have_is_drift(linode, setting, names):
    linode.backend.knobs.interfaces_for_new_linodes = setting
    switches = ("private_ip", "reserved_ip", "backups_enabled")
    without = {"firewall": -1, **dict.fromkeys(switches, False)}
    linode.ok(names, firewall="web", **dict.fromkeys(switches, True))
    linode.ok("bare", **without)

    result = linode.ok(f"{names}, bare", **without)

    assert drift_of(result) == {"firewall": ("-1", "web"), **dict.fromkeys(switches, (False, True))}
    assert (drift_of(result, "bare"), result.writes) == ({}, [])
    assert len(result.requests) <= 12
    assert drift_of(linode.ok(names)) == {}


def test_a_mistyped_image_or_type_is_drift(linode):
    instance = linode.operator.create_instance("web1")

    assert set(drift_of(linode.ok("web1", image="linode/debain12", type="g6-nanod-1"))) == {"image", "type"}

    with linode.backend.present() as account:
        account.instances.change(instance.id, image=None)  # As when its image has been deleted.

    assert drift_of(linode.ok("web1")) == {"image": ("linode/debian12", None)}
    assert "'private/7' does not exist" in warnings_of(linode.ok("web1", image="private/7"))


def test_an_unknown_status_is_not_mistaken_for_a_good_one(linode):
    linode.ok("web1", data_volumes=[VOLUME])
    linode.operator.set_status(linode.held("volume")[0], "hibernating")

    assert "'hibernating'" in warnings_of(linode.ok("web1", data_volumes=[VOLUME]))

    linode.operator.set_status(linode.instances()["web1"], "hibernating")

    assert linode.info(names="web1").of("web1")["status"] == "unknown"
    assert linode.run("web1", state="started", timeout=1).failed


@pytest.mark.parametrize(
    ("path", "status", "options", "unknown"),
    [
        ("/account/events", 401, {}, "may have failed to boot"),
        ("/account/events", 400, {}, "may have failed to boot"),
        ("/volumes", 403, {}, "The volumes could not be read"),
        ("/networking/(reserved/)?ips", 403, {}, "The addresses could not be read"),
        (r"/\d+/interfaces$", 403, {"firewall": "database"}, "firewall was not compared"),
        (r"/\d+/firewalls", 403, {"firewall": "database"}, "firewall was not compared"),
        ("/linode/types", 400, {"type": "Nanode 1GB"}, "type 'Nanode 1GB' could not be read"),
        ("/vpcs$", 400, {"vpc_subnet": "backend"}, "subnet 'backend' could not be read"),
        ("/networking/firewalls/101$", 400, {"firewall": 101}, "whether it is enabled"),
    ],
)
def test_a_rerun_warns_of_what_it_could_not_read(linode, path, status, options, unknown):
    linode.backend.knobs.interfaces_for_new_linodes = "linode_only"
    linode.ok("web1", firewall="web", vpc_subnet="backend", state="stopped")
    refuse(linode, f"GET .*{path}", status)

    result = linode.ok("web1", **options)

    assert unknown in warnings_of(result)
    assert (drift_of(result), result.writes) == ({}, [])


@pytest.mark.parametrize("path", [r"/\d+/ips", r"/\d+/firewalls"])
def test_a_404_for_a_path_below_an_instance_that_exists_is_a_failed_read(linode, path):
    linode.ok("web1", firewall="database")
    refuse(linode, f"GET .*{path}", 404)

    assert linode.run("web1", firewall="web").failed


def test_a_launch_warns_of_what_it_could_not_read(linode):
    refuse(linode, "GET .*/(account/settings|images)", 403)

    result = linode.ok("web1", user_data="#cloud-config\n")

    assert "kind of network interface" in warnings_of(result)
    assert "whether it runs user_data" in warnings_of(result)


def test_a_teardown_that_finds_nothing_warns_if_it_could_not_check_the_region(linode):
    refuse(linode, "GET .*/regions")

    assert "'us-eats' could not be read" in warnings_of(linode.ok("web1", state="absent", region="us-eats"))


def test_user_data_that_nothing_will_run_causes_a_warning(linode):
    linode.backend.account.catalog.regions["eu-central"]["capabilities"].remove("Metadata")
    user_data = {"user_data": "#cloud-config\n"}

    assert warnings_of(linode.ok("web1", **user_data)) == ""
    for lacking in ({"image": "linode/slackware15.0"}, {"region": "eu-central", "preflight": False}):
        result = linode.ok("web2", check=True, **user_data, **lacking)
        assert "stackscript_id" in warnings_of(result)


@pytest.mark.parametrize("is_refused", [True, False])
def test_user_data_above_16_kb_causes_a_warning(linode, is_refused):
    linode.backend.quirks.small_user_data = is_refused

    result = linode.run(
        groups=[{"names": "fits", "user_data": "x" * 16384}, {"names": "big", "user_data": "y" * 16385}]
    )

    assert warnings_of(result).count("longer than 16384 bytes") == 1
    assert set(linode.instances()) == ({"fits"} if is_refused else {"fits", "big"})


def test_sold_out_and_the_account_limit_have_their_own_codes(linode):
    linode.backend.knobs.sold_out.add(("us-east", "g6-standard-1"))
    linode.operator.allow("volume", 0)

    assert linode.run("web1", type="g6-standard-1", preflight=False).causes == {("create", "capacity")}
    assert linode.run("web1", data_volumes=[VOLUME]).causes == {("volume", "quota")}

    linode.operator.allow("instance", 0)

    assert linode.run("web2").causes == {("create", "quota")}


def test_only_a_release_counts_towards_the_rate_limit_of_reserved_addresses(linode):
    linode.ok("web[1:20]", reserved_ip=True)
    linode.ok("web[1:20]", state="absent")

    assert linode.held() == []
    methods = Counter(each.request.method for each in linode.gateway.log if "/reserved/" in each.request.path)
    assert set(methods) == {"POST", "DELETE"}
    # A burst that a loaded machine delays can get a 429. Without the rate limiter, 15 of the first 20 releases do.
    assert methods["DELETE"] < 35


def test_a_teardown_of_fifty_reads_each_resource_by_id_and_sends_few_lists(linode):
    linode.ok("web[1:50]", data_volumes=[{**VOLUME, "keep": False}], state="stopped")

    result = linode.ok("web[1:50]", state="absent")

    assert linode.held() == []
    reads = Counter(each.request.path for each in result.requests if each.request.method == "GET")
    assert [reads[each.request.path] >= 1 for each in result.writes if each.request.method == "DELETE"] == [True] * 100
    assert sum(count for path, count in reads.items() if not path[-1].isdigit()) < 50
    assert not {"list", "other"} & set(linode.backend.throttled)


def test_an_instance_that_is_rebuilt_between_the_list_and_its_replacement_survives(linode):
    linode.backend.knobs.failing_creates.add("web1")
    assert linode.run("web1").failed
    linode.backend.knobs.failing_creates.clear()
    instance = linode.instances()["web1"]
    rebuilt = []

    def rebuild_after_the_events(request, forward):
        response = forward(request)
        if request.path.endswith("/account/events") and not rebuilt:
            rebuilt.append(instance)
            linode.operator.rebuild(instance)
            linode.operator.set_status(instance, "offline")
        return response

    linode.gateway.interceptors.append(rebuild_after_the_events)
    linode.ok("web1", recreate_failed=True)

    assert [each.id for each in linode.held()] == [instance.id]


def test_marks_are_found_although_a_tag_inside_or_matches_nothing(linode):
    linode.backend.quirks.tags_in_or_match_all = False
    linode.ok("web1", data_volumes=[VOLUME])
    linode.operator.delete(linode.instances()["web1"])
    linode.ok("web1", state="absent", purge_volumes=True)

    assert linode.held() == []


def test_an_address_that_dropped_its_tags_gets_them_afterwards(linode):
    linode.backend.knobs.addresses_take_new_tags = False

    linode.ok("web1, web2", reserved_ip=True)

    assert {each.attached_to for each in linode.held("address")} == {each.id for each in linode.held("instance")}

    linode.ok("web1, web2", state="absent")

    assert linode.held() == []


@pytest.mark.parametrize("may_release", [True, False])
def test_an_address_that_cannot_be_marked_is_released_or_named(linode, may_release):
    linode.backend.knobs.addresses_take_new_tags = False
    linode.backend.forbid("POST /tags" if may_release else "POST /tags|DELETE ")

    result = linode.run("web1", reserved_ip=True)

    assert result.failed
    assert "ownership mark" in result["msg"] + warnings_of(result)
    assert [each.id in warnings_of(result) for each in linode.held()] == ([] if may_release else [True])


def test_a_small_type_allows_six_volumes_as_well_as_its_disks(linode):
    volumes = [{"name": f"v{number}", "size": 10} for number in range(7)]

    refused = linode.run("web1", data_volumes=volumes)

    assert (refused.causes, linode.held()) == ({("preflight", "invalid_option")}, [])

    linode.ok("web1", data_volumes=volumes[:6])

    assert [each.attached_to for each in linode.held("volume")] == [linode.instances()["web1"].id] * 6


def test_a_volume_that_someone_attached_while_it_was_being_created_is_waited_for(linode):
    linode.ok("web1")
    linode.backend.knobs.volume_seconds = 15

    def attach_at_once(request, forward):
        response = forward(request)
        if request.method == "POST":
            linode.operator.move_volume(linode.held("volume")[0], linode.instances()["web1"])
        return response

    linode.gateway.interceptors.append(attach_at_once)
    result = linode.ok("web1", data_volumes=[VOLUME])

    assert ([each.status for each in linode.held("volume")], len(result.writes)) == (["active"], 1)

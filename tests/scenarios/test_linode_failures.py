"""Linode's own ways of failing, and the pitfalls of its SDK."""

from __future__ import annotations

import subprocess
import sys
import threading
from functools import partial

import pytest

from lab.linode import Quirks
from lab.linode.simulator import TOKEN
from lab.wire import Response
from support.modules import PLUGINS

VOLUME = {"name": "data", "size": 10}
BOTH_WAYS = pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
NGINX = Response(400, b"<html>400 Bad Request</html>", {"Content-Type": "text/html", "Server": "nginx"})


def refusal(status, reason):
    return Response.of(status, {"errors": [{"reason": reason}]})


def once(cloud, method, path, answer):
    """Give the first such request to `answer`, which gets a function that carries it out. Returns the matches."""
    matched = []

    def intercept(request, forward):
        if matched or request.method != method or path not in request.path:
            return forward(request)
        matched.append(request)
        return answer(partial(forward, request))

    cloud.gateway.interceptors.append(intercept)
    return matched


def instead(response):
    def answer(carry_out):
        carry_out()
        return response

    return answer


@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_an_instance_under_another_label_is_reported_with_its_id(linode, reply_is_lost):
    linode.backend.knobs.relabel["web1"] = "linode123"
    if reply_is_lost:
        once(linode, "POST", "/linode/instances", instead(None))

    with linode.slow_boots():
        result = linode.run("web1")

    (instance,) = linode.held()
    assert (result.outcomes, result.of("web1")["id"]) == ({"web1": "partial"}, instance.id)
    assert "linode123" in result["msg"]
    assert len(result.writes) == 1
    # A list found it. The read by id would have come only after the allowance for lag.
    assert not any(each.request.path.endswith(instance.id) for each in result.requests)

    linode.ok("web1", state="absent", undo=dict(result))

    assert linode.held() == []


@BOTH_WAYS
def test_a_failed_create_is_an_error_until_it_is_replaced(linode, quirks):
    linode.backend.quirks = quirks
    linode.backend.knobs.failing_creates.add("web2")
    wanted = {"reserved_ip": True, "data_volumes": [VOLUME]}

    for result in (linode.run("web1, web2", **wanted), linode.run("web1, web2", **wanted)):
        assert (result.of("web2")["outcome"], result.of("web2")["status"]) == ("partial", "error")
        assert [(each["name"], each["step"]) for each in result["errors"]] == [("web2", "boot")]
        assert "The host could not provision this Linode." in result["msg"]

    broken, attachments = linode.instances()["web2"], {each.id for each in linode.held() if each.kind != "instance"}
    linode.backend.knobs.failing_creates.clear()
    linode.ok("web1, web2", recreate_failed=True, **wanted)

    new = linode.instances()["web2"]
    assert (new.status, new.id != broken.id) == ("running", True)
    assert {each.id for each in linode.held() if each.attached_to} == attachments


def test_a_failed_boot_is_an_error_but_the_instance_is_never_replaced(linode):
    linode.ok("old1", state="stopped")
    linode.backend.knobs.failing_boots.add("*")

    result = linode.run("old1, new1", state="started", recreate_failed=True)

    assert [each["name"] for each in result["errors"] if "failed to boot" in each["message"]] == ["old1", "new1"]
    assert not linode.run("new1", recreate_failed=True).writes

    linode.backend.knobs.failing_boots.clear()
    linode.ok("old1", state="started")

    assert linode.instances()["old1"].status == "running"


def test_an_old_failure_is_found_where_events_take_only_simple_filters(linode):
    linode.backend.knobs.failing_creates.add("web1")
    linode.run("web1")
    linode.ok("web2, web3")
    linode.backend.quirks.events_take_or = False
    linode.backend.settings.page_size = 2

    result = linode.run("web1")

    assert result.of("web1")["status"] == "error"
    assert "The host could not provision this Linode." in result["msg"]


def test_without_events_an_instance_that_never_booted_still_fails(linode):
    linode.backend.forbid("/account/events")
    linode.backend.knobs.failing_creates.add("web1")

    result = linode.run("web1", recreate_failed=True)

    assert (result.causes, result.outcomes, len(result.writes)) == ({("boot", "provider")}, {"web1": "partial"}, 1)


@pytest.mark.parametrize("may_read_events", [True, False])
def test_a_rerun_in_the_pause_before_the_boot_waits(linode, may_read_events):
    linode.backend.quirks.offline_before_boot = True
    settings = linode.backend.settings
    settings.boot_seconds = 100_000
    linode.ok("web1", wait=False)
    settings.skipped += 61_000
    assert linode.instances()["web1"].raw["status"] == "offline"
    if not may_read_events:
        linode.backend.forbid("/account/events")

    def boot_afterwards(carry_out):
        response = carry_out()
        settings.skipped += 100_000
        return response

    matched = once(linode, "GET", "/account/events", boot_afterwards)
    result = linode.ok("web1", state="started")

    assert (len(matched), result.of("web1")["status"], result.writes) == (1, "running", [])


def test_a_boot_that_ends_between_two_lists_is_not_mistaken_for_a_stop(linode):
    linode.ok("web1")

    def still_offline(carry_out):
        page = carry_out().json()
        return Response.of(200, {**page, "data": [{**row, "status": "offline"} for row in page["data"]]})

    matched = once(linode, "GET", "/linode/instances", still_offline)
    result = linode.ok("web1", state="started")

    assert (len(matched), result.of("web1")["status"], result.writes) == (1, "running", [])


@BOTH_WAYS
@pytest.mark.parametrize("knob", ["failing_volumes", "refused_attachments"])
def test_a_volume_that_fails_is_rolled_back_with_everything_else(linode, quirks, knob):
    linode.backend.quirks = quirks
    linode.backend.knobs.detach_seconds = 3
    getattr(linode.backend.knobs, knob).add("web1-bad-*")
    volumes = [VOLUME, {"name": "bad", "size": 10}]

    result = linode.run("web1", reserved_ip=True, data_volumes=volumes, on_failure="rollback")

    assert (result.causes, result.outcomes) == ({("volume", "provider")}, {"web1": "rolled_back"})
    assert linode.held() == []


@pytest.mark.parametrize("path", ["/linode/instances", "/reserved/ips", "/volumes"])
@pytest.mark.parametrize(
    "response",
    [None, refusal(502, "Bad gateway"), refusal(408, "Please try again"), NGINX, Response(200, b"<html>")],
    ids=["dropped", "502", "408", "nginx", "not-json"],
)
def test_a_create_that_took_effect_is_never_sent_again(linode, path, response):
    linode.backend.quirks.unique_volume_labels = False
    matched = once(linode, "POST", path, instead(response))

    result = linode.ok("web1", reserved_ip=True, data_volumes=[VOLUME])

    assert (len(matched), result.outcomes, len(result.writes)) == (1, {"web1": "created"}, 4)
    assert sorted(each.kind for each in linode.held()) == ["address", "instance", "volume"]


def test_a_request_that_hangs_times_out(linode):
    released = threading.Event()

    def hang(carry_out):
        carry_out()
        released.wait(600)

    once(linode, "POST", "/linode/instances", hang)
    try:
        result = linode.ok("web1", api_timeout=2)
    finally:
        released.set()

    assert (result.outcomes, len(linode.held())) == ({"web1": "created"}, 1)


@BOTH_WAYS
def test_creates_that_get_a_408_make_one_instance_each(linode, quirks):
    linode.backend.quirks = quirks
    linode.backend.knobs.concurrent_creates = 3

    result = linode.ok("web[1:6]")

    assert result["summary"]["created"] == sorted(linode.instances())
    assert len(linode.held()) == 6


def test_a_limit_that_other_tasks_have_nearly_used_up_is_waited_for(linode):
    linode.backend.knobs.rate_limits["list"] = (25, 15)
    linode.backend.settings.page_size = 1
    for number in range(60):
        linode.operator.create_instance(f"web{number}")

    result = linode.ok("web[0:59]")

    assert len(result["summary"]["unchanged"]) == 60
    assert not linode.backend.throttled


def test_busy_is_waited_out(linode):
    busy = [
        once(linode, method, path, lambda carry_out: refusal(400, "Linode busy."))
        for method, path in (("POST", "/attach"), ("POST", "/shutdown"), ("DELETE", "/linode/instances"))
    ]

    linode.ok("web1", data_volumes=[VOLUME], state="stopped")
    linode.ok("web1", state="absent", purge_volumes=True)

    assert (all(busy), linode.held()) == (True, [])


def test_a_locked_instance_keeps_its_attachments(linode):
    linode.ok("web1", reserved_ip=True)
    linode.operator.lock(linode.instances()["web1"])

    result = linode.run("web1", state="absent")

    assert (result.causes, result.writes) == ({("preflight", "conflict")}, [])


def test_an_address_that_went_into_use_since_the_list_is_not_released(linode):
    linode.ok("web1", reserved_ip=True)
    linode.operator.delete(linode.instances()["web1"])
    (address,) = linode.held()

    def use_afterwards(carry_out):
        response = carry_out()
        linode.operator.create_instance("other", ipv4=[address.id])
        return response

    once(linode, "GET", "/networking/ips", use_afterwards)
    result = linode.ok("web1", state="absent")

    assert not result.writes
    assert [each.attached_to for each in linode.held("address")] == [linode.instances()["other"].id]


def test_an_address_that_went_into_use_since_the_list_is_not_taken_back(linode):
    linode.backend.knobs.interfaces_for_new_linodes = "linode_only"
    linode.ok("web1", reserved_ip=True)
    linode.operator.delete(linode.instances()["web1"])
    (address,) = linode.held()
    linode.ok("web1")

    def use_afterwards(carry_out):
        response = carry_out()
        linode.operator.create_instance("other", ipv4=[address.id])
        return response

    once(linode, "GET", "/networking/ips", use_afterwards)
    linode.run("web1", reserved_ip=True)

    assert linode.instances()["other"].ips == (address.id,)


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize(
    ("path", "attachment"),
    [("/volumes", {"data_volumes": [VOLUME]}), ("/networking/(reserved/)?ips", {"reserved_ip": True})],
)
def test_a_teardown_that_may_not_list_an_attachment_refuses_to_orphan_it(linode, path, attachment, status):
    linode.ok(groups=[{"names": "web1", **attachment}, {"names": "bare"}])
    linode.backend.forbid(rf"^\w+ {path}", status)
    before = linode.held()

    refused = linode.run("web1, bare", state="absent")

    assert (refused.causes, refused.writes, linode.held()) == ({("preflight", "auth")}, [], before)

    removed = linode.ok("bare", state="absent")

    assert "may not list" in str(removed["warnings"])
    assert list(linode.instances()) == ["web1"]


@pytest.mark.parametrize("is_refused", [False, True])
def test_addresses_are_right_if_their_list_has_no_private_ones_or_takes_no_filter(linode, is_refused):
    linode.ok("web[1:4]", private_ip=True)

    def answer(carry_out):
        page = carry_out().json()
        public = Response.of(200, {**page, "data": [row for row in page["data"] if row["public"]]})
        return refusal(400, "Cannot filter on address") if is_refused else public

    matched = once(linode, "GET", "/networking/ips", answer)
    result = linode.ok("web[1:4]", private_ip=True)

    found = {each["name"]: (each["public_ip"], each["private_ip"]) for each in result["instances"]}
    assert (len(matched), result.writes, found) == (
        1,
        [],
        {name: each.ips for name, each in linode.instances().items()},
    )


def test_a_user_who_may_not_tag_is_told_why_nothing_is_made(linode):
    linode.backend.knobs.may_tag = False

    result = linode.run("web1")

    assert (result.causes, result["changed"], linode.held()) == ({("create", "auth")}, False, [])
    assert "allowed to tag" in result["msg"]


@pytest.mark.parametrize("token", [None, "wrong-secret", "wrong\nsecret"])
def test_a_missing_or_bad_token_is_named_and_never_shown(linode, token):
    del linode.environment["LINODE_API_TOKEN"]

    result = linode.run("web1", api_token=token)

    assert (result.causes, result.writes) == ({("preflight", "auth")}, [])
    assert "api_token" in result["msg"]
    assert "secret" not in result["msg"]


@pytest.mark.parametrize(
    ("variable", "ending", "version"),
    [("LINODE_TOKEN", "", "v4"), ("LINODE_ACCESS_TOKEN", "/v4/", "v4"), ("LINODE_API_TOKEN", "/v4beta", "v4beta")],
)
def test_the_environment_of_other_linode_tools_works(linode, variable, ending, version):
    del linode.environment["LINODE_API_TOKEN"]
    linode.environment.update({variable: f"{TOKEN}\n", "LINODE_API_URL": linode.gateway.url + ending})
    instance = linode.operator.create_instance("web1")

    result = linode.info(names="web1")

    assert result.of("web1")["details"]["id"] == int(instance.id)
    assert f"/{version}/linode/instances" in [each.request.path for each in result.requests]


def test_a_missing_sdk_is_named_with_the_python_that_lacks_it(linode):
    result = linode.run("web1", prepare=partial(exec, "import sys; sys.modules['linode_api4'] = None"))

    assert (result.causes, result.requests) == ({("preflight", "missing_library")}, [])
    assert f"{sys.executable} -m pip install linode-api4" in result["msg"]


def test_the_module_imports_no_other_sdk_and_its_own_only_to_connect():
    code = f"import sys, {PLUGINS}.modules.linode_instance; print(*sys.modules)"

    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert f"{PLUGINS}.module_utils._providers.linode.client" in imported
    assert not {"linode_api4", "requests", "openstack", "googleapiclient"} & set(imported)

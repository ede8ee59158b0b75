"""What a result says, and what it never shows."""

from __future__ import annotations

import json

import pytest

from lab.wire import Response
from support.sites import REAL


def test_msg_says_what_differs(cloud):
    cloud.ok("web1, web2")
    size = cloud.profile.size_option

    result = cloud.ok(groups=[{"names": "web1", size: cloud.profile.other_size}, {"names": "web2"}])

    unchanged, differing = result["msg"].splitlines()
    assert unchanged == "Unchanged: web2."
    assert f"web1 ({size})" in differing


def test_a_failed_update_never_calls_a_healthy_instance_left_over(simulator):
    healthy = simulator.ok("web1").of("web1")["id"]
    simulator.refuse_writes_with("No.")

    result = simulator.run("web1", tags="blue")

    assert result.failed
    assert not any(word in result["msg"] for word in (healthy, "billed", "absent"))


@pytest.mark.parametrize("cloud", ["gce", "openstack", REAL], indirect=True)
def test_secret_metadata_is_hidden_in_diffs_drift_and_details(cloud):
    cloud.ok("web1", metadata={"db_password": "old-canary", "colour": "red"})
    wanted = {"db_password": "new-canary", "colour": "blue"}

    drifted = cloud.ok("web1", metadata=wanted, update_existing=False)
    updated = cloud.ok("web1", metadata=wanted, diff=True)

    assert updated["diff"]["after"]["web1"]["metadata"] == {"db_password": "(new, hidden)", "colour": "blue"}
    for result in (drifted, updated, cloud.info(names="web1")):
        assert "canary" not in json.dumps({**result, "invocation": None})
    assert "new-canary" in str(cloud.instances()["web1"].raw)


def test_references_are_trimmed(simulator):
    padded = {key: f" {value}\n" for key, value in simulator.options().items() if isinstance(value, str)}

    simulator.ok("web1", **padded)

    assert list(simulator.instances()) == ["web1"]


def test_a_bug_of_ours_comes_with_its_traceback(linode):
    def answer_in_an_unforeseen_shape(request, forward):
        listed = request.method == "GET" and request.path.endswith("/linode/instances")
        return Response.of(200, {"data": [{}], "page": 1, "pages": 1, "results": 1}) if listed else forward(request)

    linode.gateway.interceptors.append(answer_in_an_unforeseen_shape)

    for result in (
        linode.run("web1", _ansible_tracebacks_for=["error"]),
        linode.info(all=True, _ansible_tracebacks_for=["error"]),
    ):
        assert "Unexpected KeyError" in result["msg"]
        assert "module_utils" in str(result["exception"])


def test_from_vvv_on_the_result_lists_each_request(cloud):
    lost = []

    def lose_the_first_reply_to_a_write(request, forward):
        response = forward(request)
        if cloud.backend.is_write(request) and not lost:
            lost.append(request.path)
            return None
        return response

    cloud.gateway.interceptors.append(lose_the_first_reply_to_a_write)

    launched, listed = cloud.ok("web1", _ansible_verbosity=3), cloud.info(all=True, _ansible_verbosity=3)

    for result in (launched, listed):
        received = [(each.request.method, each.request.path) for each in result.requests]
        assert sorted((each["method"], each["path"]) for each in result["requests"]) == sorted(received)
        assert all(each["seconds"] >= 0 for each in result["requests"])
    assert [each["path"] for each in launched["requests"] if each["status"] is None] == lost
    assert cloud.profile.module == "linode_instance" or any(each["request_id"] for each in launched["requests"])
    assert "requests" not in cloud.ok("web1", _ansible_verbosity=2)

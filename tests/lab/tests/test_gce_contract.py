"""The simulator's checks, authentication and reads."""

from __future__ import annotations

import uuid
from dataclasses import asdict

import pytest
from google.auth.exceptions import RefreshError
from google.oauth2 import service_account

from lab.gce import Quirks
from lab.gce.links import HOME
from lab.gce.testing import body, open_bench


@pytest.fixture
def gce():
    with open_bench() as bench:
        yield bench


@pytest.mark.parametrize(
    ("fields", "told", "is_refused"),
    [
        ({"lables": {}}, "Unknown field 'resource.lables'", False),
        ({"networkInterfaces": [{"accessConfigs": [{"natIp": "x"}]}]}, "accessConfigs[0].natIp", False),
        ({"status": "RUNNING"}, "output only", False),
        ({"description": None}, "is null", False),
        ({"name": "Web_1"}, "regex", True),
        ({"name": "web\n"}, "regex", True),
        ({"name": "a" * 64}, "regex", True),
        ({"name": None}, "Required field 'resource.name'", True),
        ({"tags": {"items": ["A"]}}, "tags.items[0]", True),
        ({"labels": {"a": 1}}, "type string", True),
        ({"canIpForward": "yes"}, "type boolean", True),
        ({"scheduling": {"provisioningModel": "spot"}}, "one of", True),
    ],
)
def test_a_breach_in_a_body_is_recorded(gce, fields, told, is_refused):
    assert gce.refusal("instances.insert", body={**body(), **fields}) == ((400, "invalid") if is_refused else None)
    assert told in gce.take_violations()
    assert bool(gce.held()) != is_refused


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("instances.get", {"instance": "a_b"}),
        ("instances.delete", {"instance": "web", "requestId": "1"}),
        ("instances.delete", {"instance": "web", "requestId": str(uuid.UUID(int=0))}),
        ("instances.list", {"maxResults": 501}),
        ("instances.list", {"pageToken": "made-up"}),
        ("instances.list", {"filter": "name = a", "orderBy": "name"}),
        ("instances.list", {"filter": "(name eq a) (status = RUNNING)"}),
        ("instances.list", {"filter": "(name eq a) OR (name eq b)"}),
        ("instances.list", {"filter": "name eq (?!a).*"}),
        ("instances.list", {"filter": "nmae = a"}),
        ("instances.list", {"filter": "(name = a"}),
        ("instances.list", {"fields": "items(nmae)"}),
        ("instances.list", {"fields": "items(name"}),
    ],
)
def test_a_breach_in_a_parameter_is_refused_and_recorded(gce, method, parameters):
    assert gce.refusal(method, **parameters) == (400, "invalid")
    assert gce.take_violations()


def test_what_the_sdk_would_not_send_is_recorded(gce):
    assert gce.http.request(f"{gce.gateway.url}/compute/v1/{HOME}/zones?colour=red")[0].status == 200
    assert "Unknown parameter 'colour'" in gce.take_violations()
    assert gce.http.request(f"{gce.gateway.url}/compute/v1/{HOME}/servers")[0].status == 404
    assert "no such method" in gce.take_violations()
    assert gce.refusal("routers.list") == (501, "notImplemented")
    assert "not simulated" in gce.take_violations()


def test_without_strict_a_client_is_excused_but_a_reply_is_not(gce):
    gce.simulator.strict = False
    assert gce.do("instances.insert", body=body(status="RUNNING", colour="red")) == "DONE"
    assert gce.names() == ["web"]
    assert not gce.take_violations()
    with gce.simulator.world() as world:
        world.change(next(world.every("instances")), status="ASLEEP")
    for read in (gce.names, gce.instance):
        read()
        assert "ASLEEP" in gce.take_violations()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name eq (a|b)", "a b"),
        ("name eq a", "a"),
        ("name ne 'a.*'", "b"),
        ('(name eq "(a|ab)") (labels.tier ne web)', "ab"),
        ('(name = "a") OR (name = "b")', "a b"),
        ("labels.tier:*", "a b"),
        ("labels.tier != web", "ab b"),
        ("name = a OR name = b AND labels.tier = db", "b"),
        ("(deletionProtection = false) (name > a)", "ab b"),
        ('name = "a.*"', ""),
    ],
)
def test_filters(gce, text, expected):
    for name, labels in {"b": {"tier": "db"}, "ab": {}, "a": {"tier": "web"}}.items():
        gce.operator.create_instance(name, labels=labels)
    assert gce.names(filter=text) == expected.split()


def test_a_long_filter_arrives_as_a_post_and_is_a_read(gce):
    gce.operator.create_instance("web7")
    assert gce.names(filter=" OR ".join(f'(name = "web{n}")' for n in range(200))) == ["web7"]
    assert gce.gateway.log[-1].request.method == "POST"
    assert not gce.gateway.writes


def test_pages_span_zones_and_survive_a_deletion(gce):
    gce.clock.page_size = 2
    first = gce.operator.create_instance("a")
    for name, zone in (("b", "us-central1-a"), ("c", "us-central1-a"), ("a", "us-central1-b")):
        gce.operator.create_instance(name, zone)
    token = gce.call("instances.aggregatedList")["nextPageToken"]
    gce.operator.delete(first)
    assert gce.call("instances.aggregatedList", pageToken=token, fields="nextPageToken,items/*/instances(name)") == {
        "items": {
            "zones/us-central1-a": {"instances": [{"name": "c"}]},
            "zones/us-central1-b": {"instances": [{"name": "a"}]},
        }
    }


def test_lists_lag_but_gets_and_the_operator_do_not(gce):
    gce.clock.list_lag = 5
    gce.operator.create_instance("old")
    gce.call("instances.insert", body=body())
    assert (gce.names(), gce.instance()["status"]) == (["old"], "RUNNING")
    gce.clock.seconds += 5
    assert gce.names() == ["old", "web"]


def test_the_catalog(gce):
    newest = gce.call("images.getFromFamily", project="debian-cloud", family="debian-12")
    assert newest["selfLink"].startswith(gce.gateway.url)
    assert "deprecated" not in newest
    assert gce.call("imageFamilyViews.get", project="debian-cloud", family="debian-12") == {"image": newest}
    assert gce.call("images.get", project="debian-cloud", image=newest["id"]) == newest
    assert gce.refusal("images.getFromFamily", project="debian-cloud", family="debian-10") == (404, "notFound")
    assert gce.call("machineTypes.get", machineType="e2-custom-4-8192")["guestCpus"] == 4
    assert gce.call("subnetworks.get", project="lab-host", subnetwork="shared-a")["network"].endswith("/shared")
    assert gce.refusal("instances.list", project="lab-host") == (403, "forbidden")
    assert gce.refusal("instances.list", zone="mars-a") == (400, "invalid")
    assert gce.refusal("zones.get", zone="mars-a") == (404, "notFound")


def test_forbidden_methods_and_rate_limits_are_both_403(gce):
    gce.knobs.forbidden.add("regions.*")
    gce.knobs.requests_per_minute = 2
    assert gce.refusal("regions.get") == (403, "forbidden")
    assert gce.refusal("zones.get") is None
    assert gce.refusal("zones.get") == (403, "rateLimitExceeded")
    gce.clock.seconds += 60
    assert gce.refusal("zones.get") is None


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("refused", (403, "forbidden")),
        ("throttled", (403, "rateLimitExceeded")),
        ("unavailable", (503, "backendError")),
    ],
)
def test_trouble(gce, kind, expected):
    gce.gateway.interceptors.append(lambda request, forward: gce.simulator.trouble(kind, request))
    assert gce.refusal("instances.insert", body=body()) == expected


def test_a_key_outlives_its_token_and_a_bare_token_does_not(gce):
    gce.simulator.expire_tokens()
    with pytest.raises(RefreshError):
        gce.names()
    key = gce.simulator.service_account_key(gce.gateway.url)
    scopes = ["https://www.googleapis.com/auth/compute"]
    gce.sign_in(service_account.Credentials.from_service_account_info(key, scopes=scopes))
    gce.names()
    gce.simulator.expire_tokens()
    gce.names()
    assert [exchange.status for exchange in gce.gateway.log] == [401, 200, 200, 401, 200, 200]
    assert not gce.gateway.writes


def test_contrary_reads(gce):
    assert all(value != getattr(Quirks(), name) for name, value in asdict(Quirks.contrary()).items())
    assert "items" not in gce.call("instances.list")
    gce.simulator.quirks = Quirks.contrary()
    assert gce.call("instances.list")["items"] == []
    assert {"quotas", "quotaStatusWarning"} & set(gce.call("regions.get")) == {"quotaStatusWarning"}
    assert gce.refusal("instances.get", instance="web") == (404, "resourceNotFound")

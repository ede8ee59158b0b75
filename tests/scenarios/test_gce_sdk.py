"""The pitfalls of google-api-python-client and google-auth, and the number of requests that a task sends."""

from __future__ import annotations

import json
import subprocess
import sys

import pytest

from lab.gce import Quirks
from lab.gce.auth import ACCESS_TOKEN
from lab.proxy import Proxy
from lab.wire import Response

DATA = {"name": "data", "size": 10}


def is_insert(request):
    return request.method == "POST" and request.path.endswith("/instances")


def is_instance_list(request):
    return request.method == "GET" and request.path.endswith("/instances")


def intercept_first(cloud, matches, answer, times=1):
    """`answer` handles the first `times` requests that match. It also gets a function that forwards to the cloud."""
    left = iter(range(times))

    def intercept(request, forward):
        return answer(request, forward) if matches(request) and next(left, None) is not None else forward(request)

    cloud.gateway.interceptors.append(intercept)


def after_effect(response):
    return lambda request, forward: forward(request) and response


def request_ids(result):
    return [each.request.query["requestId"][0] for each in result.writes]


@pytest.mark.parametrize(
    "reply", [None, Response(200, b"<html>Hello</html>"), Response(200, b""), Response(502, b"Bad Gateway")]
)
@pytest.mark.parametrize("quirks", [Quirks(), Quirks.contrary()], ids=["usual", "contrary"])
def test_an_insert_whose_reply_is_lost_is_resent_under_its_request_id(gce, quirks, reply):
    gce.backend.quirks = quirks
    gce.backend.settings.list_lag = 8
    intercept_first(gce, is_insert, after_effect(reply), times=2)

    result = gce.ok("web", data_volumes=[DATA])

    assert result.outcomes == {"web": "created"}
    assert len(set(request_ids(result))) == 1
    assert sorted(each.kind for each in gce.held()) == ["instance", "volume"]


def test_a_failed_operation_is_retried_under_a_new_request_id(gce):
    gce.backend.knobs.failing_instances["web"] = "internal"

    def clear_failures(request, forward):
        response = forward(request)
        gce.backend.knobs.failing_instances.clear()
        return response

    intercept_first(gce, is_insert, clear_failures)

    assert len(set(request_ids(gce.ok("web")))) == 2
    assert gce.instances()["web"].status == "running"


@pytest.mark.parametrize("reply", [Response(200, b"<html>"), Response(200, b"{}"), Response(404, b"Not Found")])
def test_a_list_that_is_not_googles_never_means_absent(gce, reply):
    gce.ok("web")
    intercept_first(gce, is_instance_list, lambda request, forward: reply, times=99)

    result = gce.run("web", state="absent")

    assert (result.outcomes, result.causes) == ({"web": "skipped"}, {("preflight", "provider")})


def test_a_late_reply_is_not_taken_for_the_next_ones(gce):
    def hang(request, forward):
        gce.gateway.closing.wait(3)
        return forward(request)

    intercept_first(gce, is_insert, hang)

    result = gce.ok("a, b", api_timeout=2, concurrency=1)

    assert {name: result.of(name)["id"] for name in "ab"} == {name: each.id for name, each in gce.instances().items()}
    assert len(result.writes) == 3


def test_a_403_is_waited_out_as_a_rate_limit_but_not_as_a_refusal(gce):
    gce.backend.knobs.operations_in_flight = 2
    intercept_first(gce, is_instance_list, lambda request, forward: gce.backend.trouble("throttled", request), times=2)

    throttled = gce.ok("w[1:5]")

    assert len(gce.instances()) == 5
    assert 403 in {each.status for each in throttled.writes}
    gce.backend.knobs.forbidden = {"instances.insert"}
    refused = gce.run("other")
    assert (refused.causes, len(refused.writes), refused["changed"]) == ({("create", "auth")}, 1, False)
    assert "Required 'compute.instances.insert' permission" in refused["msg"]


def test_a_network_that_is_not_ready_is_waited_for(gce):
    error = {"code": 400, "message": "The network is not ready", "errors": [{"reason": "resourceNotReady"}]}
    intercept_first(gce, is_insert, lambda request, forward: Response.of(400, {"error": error}), times=2)

    gce.ok("web")

    assert list(gce.instances()) == ["web"]


def test_a_stale_fingerprint_overwrites_nobodys_label(gce):
    gce.ok("web")

    def get_there_first(request, forward):
        instance = gce.instances()["web"]
        gce.operator.act(
            instance, "setLabels", {"labels": {"b": "2"}, "labelFingerprint": instance.raw["labelFingerprint"]}
        )
        return forward(request)

    intercept_first(gce, gce.backend.is_write, get_there_first)

    gce.ok("web", labels={"a": "1"})

    assert gce.instances()["web"].raw["labels"] == {"a": "1", "b": "2"}


def test_a_bare_token_that_is_refused_is_an_auth_error_in_googles_words(gce):
    result = gce.run("web", access_token="ya29.expired\n")

    assert result.causes == {("preflight", "auth")}
    assert "invalid authentication credentials" in result["msg"]
    assert "ya29" not in json.dumps(result)


@pytest.mark.parametrize("way", ["file", "text", "mapping", "application"])
def test_a_key_gets_one_token_and_another_when_that_expires(gce, way):
    key, path = gce.backend.service_account_key(gce.gateway.url), gce.directory / "key.json"
    path.write_text(json.dumps(key))
    del gce.environment["GCP_AUTH_KIND"], gce.environment["GCP_ACCESS_TOKEN"]
    options = {
        "file": {"service_account_file": str(path)},
        "text": {"auth_kind": "serviceaccount", "service_account_contents": json.dumps(key)},
        "mapping": {"service_account_contents": key, "scopes": "cloud-platform"},
        "application": {},
    }[way]
    # Also keeps a mistake in the other ways from going on to the metadata server.
    gce.environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(path if way == "application" else gce.directory / "none")
    intercept_first(gce, is_insert, lambda request, forward: gce.backend.expire_tokens() or forward(request))

    result = gce.ok("web", api_url=gce.gateway.url, **options)

    assert list(gce.instances()) == ["web"]
    grants = [each.at for each in result.requests if each.request.path == "/token"]
    assert grants[0] < result.writes[0].at < grants[1]
    assert "PRIVATE KEY" not in json.dumps(result)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"auth_kind": "serviceaccount", "service_account_file": "none.json"}, "cannot be read"),
        ({"auth_kind": "serviceaccount", "service_account_contents": "sesame"}, "is not a service account key"),
        ({"auth_kind": "application"}, "application-default login"),
    ],
)
def test_credentials_that_cannot_be_loaded(gce, options, words):
    gce.environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(gce.directory / "none")

    result = gce.run("web", **options)

    assert (result.causes, gce.gateway.log) == ({("preflight", "auth")}, [])
    assert words in result["msg"]


def run_without(cloud, libraries):
    """In a new interpreter that cannot import these."""
    arguments = cloud.directory / "arguments"
    arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": cloud.options("web")}))
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({libraries!r}));"
        "from ansible_collections.hardened.cloud.plugins.modules.gce_instance import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, arguments], env=cloud.environment, capture_output=True, check=False
    )
    return json.loads(done.stdout)


def test_a_missing_sdk_is_named_with_the_command_that_installs_it(gce):
    result = run_without(gce, ["googleapiclient", "google", "google_auth_httplib2", "httplib2"])

    assert [each["code"] for each in result["errors"]] == ["missing_library"]
    assert f"{sys.executable} -m pip install google-api-python-client" in result["msg"]


def test_no_other_clouds_sdk_is_needed(gce):
    assert run_without(gce, ["openstack", "keystoneauth1", "linode_api4"])["errors"] == []
    assert list(gce.instances()) == ["web"]


def test_a_machine_account_gets_its_token_without_the_proxy(gce):
    def serve_metadata(request, forward):
        if not request.path.startswith("/computeMetadata/"):
            return forward(request)
        return Response.of(200, {"email": "robot@example.com", "access_token": ACCESS_TOKEN, "expires_in": 3599})

    gce.gateway.interceptors.append(serve_metadata)
    # A new interpreter, because google-auth reads the metadata server's address when it is imported.
    host = gce.gateway.url.removeprefix("http://")
    gce.environment.update(GCP_AUTH_KIND="machineaccount", GCE_METADATA_HOST=host, GCE_METADATA_IP=host)
    with Proxy(gce.directory) as proxy:
        proxy.upstream = gce.gateway.url
        gce.environment.update(
            http_proxy=proxy.url,
            https_proxy=proxy.url,
            REQUESTS_CA_BUNDLE=str(proxy.certificate),
            CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE=proxy.hidden_url,
        )

        assert run_without(gce, [])["errors"] == []

    assert set(proxy.targets) == {proxy.hidden_url.removeprefix("https://")}
    assert list(gce.instances()) == ["web"]


def test_fifty_long_names_at_once(gce):
    names = [f"{'n' * 60}-{number:02}" for number in range(50)]
    wanted = {"static_ip": True, "data_volumes": [DATA], "timeout": 6000}

    launched = gce.ok(names, **wanted)
    rerun = gce.ok(names, **wanted)

    # Threads that shared a connection would have each other's replies.
    assert {name: launched.of(name)["id"] for name in names} == {
        name: each.id for name, each in gce.instances().items()
    }
    assert len(set(request_ids(launched))) == len(launched.writes) == 100
    assert max(len(gce.gateway.url + each.request.target) for each in gce.gateway.log) <= 2048
    assert not any("x-http-method-override" in each.request.headers for each in gce.gateway.log)
    reads = [each.request.path for each in launched.requests if not each.is_write]
    rounds = sum(path.endswith("/instances") for path in reads)
    assert sum("/operations" in path for path in reads) <= 3 * rounds
    assert sum(path.endswith(("/disks", "/addresses")) for path in reads) <= 2 + 4 * rounds
    assert (len(rerun.requests) <= 20, rerun.writes) == (True, [])


def test_three_names_do_not_list_the_rest_of_the_project(gce):
    wanted = {"static_ip": True, "data_volumes": [DATA]}
    gce.ok("web1, web2, web3", **wanted)
    alone = gce.ok("web1, web2, web3", **wanted)
    for number in range(10, 300):
        gce.operator.create_instance(f"web{number}")
        gce.operator.create_address()
    gce.backend.settings.page_size = 10

    assert len(gce.ok("web1, web2, web3", **wanted).requests) == len(alone.requests)


@pytest.mark.parametrize("field", ["name", "description", "operationType"])
def test_a_filter_that_google_refuses_changes_no_outcome(gce, field):
    gce.backend.knobs.refused_filters = {field}
    gce.backend.knobs.failing_instances["bad"] = "stockout"
    wanted = {"static_ip": True, "data_volumes": [DATA]}
    gce.ok("other", **wanted)
    others = {each.id for each in gce.operator.holdings()}

    launched = gce.run("a, b, bad", state="stopped", on_failure="rollback", **wanted)

    assert (launched.causes, sorted(gce.instances())) == ({("create", "capacity")}, ["a", "b", "other"])
    assert 400 in {each.status for each in launched.requests}
    assert not gce.ok("a, b", **wanted).writes
    gce.ok("a, b", state="absent", purge_volumes=True)
    assert {each.id for each in gce.operator.holdings()} == others

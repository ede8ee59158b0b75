"""Every module reaches its cloud through the proxy in https_proxy, with no library but its SDK."""

from __future__ import annotations

import importlib.util
import json

import pytest

from lab.proxy import Proxy


@pytest.fixture
def proxy(tmp_path):
    with Proxy(tmp_path) as opened:
        yield opened


def behind(proxy, cloud, authority="REQUESTS_CA_BUNDLE"):
    """From now on the cloud has an https address that only the proxy can reach."""
    proxy.upstream, cloud.gateway.url = cloud.gateway.url, proxy.hidden_url
    cloud.environment.update(cloud.backend.environment(cloud.gateway.url, cloud.directory))
    cloud.environment.update({"https_proxy": proxy.url, authority: str(proxy.certificate)})


def test_pysocks_is_not_installed():
    """With it httplib2 could use a proxy, but installing an SDK does not bring it."""
    assert importlib.util.find_spec("socks") is None


def test_a_launch_and_a_teardown_go_through_the_proxy(simulator, proxy):
    behind(proxy, simulator)

    simulator.ok("web1, web2")
    assert sorted(simulator.instances()) == ["web1", "web2"]
    assert len(simulator.info(names="web1")["instances"]) == 1
    simulator.ok("web1, web2", state="absent")

    assert simulator.held() == []
    assert set(proxy.targets) == {proxy.hidden_url.removeprefix("https://")}


def test_no_proxy_is_honoured(simulator, proxy):
    simulator.environment.update(http_proxy=proxy.url, https_proxy=proxy.url, no_proxy="127.0.0.1")

    simulator.ok("web1")

    assert (list(simulator.instances()), proxy.targets) == (["web1"], [])


@pytest.mark.parametrize("authority", ["REQUESTS_CA_BUNDLE", "HTTPLIB2_CA_CERTS"])
def test_a_gce_key_buys_its_token_through_the_proxy(gce, proxy, authority):
    behind(proxy, gce, authority)
    key = gce.backend.service_account_key(gce.gateway.url)

    result = gce.ok("web1", auth_kind="serviceaccount", service_account_contents=key)

    assert (result.requests[0].request.path, list(gce.instances())) == ("/token", ["web1"])
    assert set(proxy.targets) == {proxy.hidden_url.removeprefix("https://")}


def test_gce_names_the_variable_for_a_certificate_that_it_does_not_trust(gce, proxy):
    behind(proxy, gce)
    del gce.environment["REQUESTS_CA_BUNDLE"]

    result = gce.run("web1")

    assert ("not trusted" in result["msg"], "REQUESTS_CA_BUNDLE" in result["msg"]) == (True, True)
    assert gce.gateway.log == []


@pytest.mark.parametrize("port", ["{closed}", "port"])
def test_gce_names_a_proxy_that_does_not_work_but_not_its_password(gce, proxy, port):
    behind(proxy, gce)
    port = port.format(closed=proxy.hidden_url.rpartition(":")[2])
    gce.environment["https_proxy"] = f"http://user:sesame@127.0.0.1:{port}"

    result = gce.run("web1")

    assert (result.failed, "https_proxy" in result["msg"], "sesame" in json.dumps(result)) == (True, True, False)

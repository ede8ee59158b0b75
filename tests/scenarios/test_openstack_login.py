"""The ways to log in to OpenStack, and which values the results mask."""

from __future__ import annotations

import functools
import json
import sys

import pytest

from lab.openstack.keystone import USERS

USER = USERS["lab"]


@pytest.fixture
def unconfigured(openstack):
    """With no clouds.yaml and no OS_ variable."""
    del openstack.environment["OS_CLOUD"], openstack.environment["OS_CLIENT_CONFIG_FILE"]
    return openstack


def password_auth(cloud):
    domains = {"user_domain_name": "Default", "project_domain_name": "Default"}
    return {"auth_url": f"{cloud.gateway.url}/identity", **cloud.backend.credentials["lab"], **domains}


def application_credential(cloud):
    path = f"/users/{USER.id}/application_credentials"
    made = cloud.operator.make("identity", path, "application_credential", {"name": "ci"})
    secrets = {"application_credential_id": made["id"], "application_credential_secret": made["secret"]}
    return {"auth_url": f"{cloud.gateway.url}/identity/v3", **secrets}


def token_auth(cloud):
    token = cloud.operator._login(admin=False).headers["X-Subject-Token"]
    return {"auth_url": f"{cloud.gateway.url}/identity/v3", "token": token, "project_id": USER.project_id}


def in_variables(cloud, auth, auth_type):
    cloud.environment.update({f"OS_{key.upper()}": value for key, value in {**auth, "auth_type": auth_type}.items()})
    return {}


def in_clouds_yaml(cloud, auth, auth_type):
    path = cloud.directory / "other.yaml"
    path.write_text(json.dumps({"clouds": {"prod": {"auth": auth, "auth_type": auth_type}}}))
    cloud.environment["OS_CLIENT_CONFIG_FILE"] = str(path)
    return {"cloud": "prod"}


def in_auth(cloud, auth, auth_type):
    return {"auth": auth, "auth_type": auth_type, "region_name": "RegionOne", "interface": "internal"}


def in_cloud_mapping(cloud, auth, auth_type):
    return {"cloud": {"auth": auth, "auth_type": auth_type, "region_name": "RegionOne"}}


@pytest.mark.parametrize("place", [in_variables, in_clouds_yaml, in_auth, in_cloud_mapping])
@pytest.mark.parametrize(
    ("credentials", "auth_type", "secret"),
    [
        (password_auth, "password", "password"),
        (application_credential, "v3applicationcredential", "application_credential_secret"),
        (token_auth, "token", "token"),
    ],
)
def test_each_login_works_and_only_its_secret_is_masked(unconfigured, place, credentials, auth_type, secret):
    auth = credentials(unconfigured)
    name = f"{USER.name}-Default-password"
    server = unconfigured.operator.create_instance(name)

    result = unconfigured.ok(name, **place(unconfigured, auth, auth_type))

    assert (result["names"], result.of(name)["id"], result.of(name)["location"]) == ([name], server.id, "RegionOne")
    assert auth[secret] not in str(result)


def test_a_wrong_password_is_tried_once_and_not_shown(unconfigured):
    result = unconfigured.run("db", auth={**password_auth(unconfigured), "password": "not-the-password"})

    assert result.causes == {("preflight", "auth")}
    assert "not-the-password" not in str(result)
    assert [each.status for each in result.requests if each.request.method == "POST"] == [401]


def test_a_broken_clouds_yaml_is_not_quoted(unconfigured):
    path = unconfigured.directory / "broken.yaml"
    path.write_text("clouds:\n  prod:\n    auth:\n      password: hunter2: x\n")
    unconfigured.environment["OS_CLIENT_CONFIG_FILE"] = str(path)

    result = unconfigured.run("db", cloud="prod")

    assert result.causes == {("preflight", "auth")}
    assert "hunter2" not in str(result)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"cloud": "labb"}, "Cloud labb was not found"),
        ({"region_name": "Mars"}, "Mars"),
        ({"interface": "admin"}, "Check region_name and interface"),
    ],
)
def test_wrong_connection_settings_are_named(openstack, options, expected):
    result = openstack.run("db", **options)

    assert expected in result["msg"]
    assert result.outcomes == {"db": "skipped"}


def test_a_missing_certificate_file_is_named(unconfigured):
    auth = {**password_auth(unconfigured), "auth_url": unconfigured.gateway.url.replace("http:", "https:")}

    result = unconfigured.run("db", auth=auth, ca_cert=str(unconfigured.directory / "missing.pem"))

    assert result.causes == {("preflight", "invalid_option")}
    assert "missing.pem" in result["msg"]


def test_without_a_region_all_services_are_those_of_one(unconfigured):
    def with_a_second_region(request, forward):
        response = forward(request)
        if not request.path.endswith("/auth/tokens"):
            return response
        document = response.json()
        (neutron,) = (each["endpoints"] for each in document["token"]["catalog"] if each["type"] == "network")
        neutron.insert(0, {**neutron[0], "region": "Two", "region_id": "Two", "url": f"{unconfigured.gateway.url}/two"})
        return response.of(201, document, response.headers)

    unconfigured.gateway.interceptors.append(with_a_second_region)

    result = unconfigured.ok("db", auth=password_auth(unconfigured), check=True)

    assert not any(each.request.path.startswith("/two") for each in result.requests)


def test_a_silent_keystone_is_waited_for_once_an_attempt(openstack):
    openstack.gateway.interceptors.append(lambda request, forward: None)

    result = openstack.run("db")

    assert result.outcomes == {"db": "skipped"}
    assert {each.request.method for each in result.requests} == {"GET"}


def test_a_token_that_expires_before_every_write_is_renewed(openstack):
    refused = set()

    def expire(request, forward):
        if openstack.backend.is_write(request) and (request.target, request.body) not in refused:
            refused.add((request.target, request.body))
            openstack.backend.expire_tokens()
        return forward(request)

    openstack.gateway.interceptors.append(expire)

    result = openstack.ok("db", auto_ip=True)

    assert [each.status for each in result.writes] == [401, 202, 401, 201]
    assert sorted(each.kind for each in openstack.held()) == ["address", "instance"]


def test_the_error_for_a_missing_sdk_gives_the_command_that_installs_it(openstack):
    without_sdk = functools.partial(
        exec, "import sys; sys.modules['openstack'] = sys.modules['openstack.config'] = None"
    )

    result = openstack.run("db", prepare=without_sdk)

    assert (result.causes, result.requests) == ({("preflight", "missing_library")}, [])
    assert f"{sys.executable} -m pip install openstacksdk" in result["msg"]
    assert openstack.run("a;b", prepare=without_sdk).causes == {("validate", "invalid_name")}

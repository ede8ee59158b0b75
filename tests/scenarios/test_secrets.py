"""Secrets reach the cloud but no output, and hiding them damages nothing else."""

from __future__ import annotations

import base64
import functools
import json

import pytest

from support.modules import ModuleProcess
from support.playbooks import on_localhost
from support.system_log import redirect_syslog

SECRET = "canary-Secret-42"
PRIVATE_KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}\n-----END OPENSSH PRIVATE KEY-----\n"
JSON_KEY = {"type": "service_account", "private_key": PRIVATE_KEY.replace("OPENSSH ", "")}
STACKSCRIPT = {"stackscript_id": 501}


def run(cloud, options, ending=""):
    """The module's result, and all that it returned and sent to syslog.

    Since ansible-core 2.22 the controller does the masking, so the values that it is told to mask are taken out.
    """
    log = cloud.directory / "syslog"
    log.write_text("")
    prepare = functools.partial(redirect_syslog, log)
    output, errors = ModuleProcess(
        cloud.profile.module + ending, options, cloud.environment, cloud.speed, prepare
    ).finish()
    assert not errors
    result = json.loads(output)
    for secret in result.get("_ansible_new_secrets", ()):
        output = output.replace(json.dumps(secret)[1:-1], "")
    assert "Invoked with" in log.read_text() or "errors" not in result
    return result, output + log.read_text()


def sent(cloud):
    return [exchange.request.body.decode() for exchange in cloud.gateway.writes]


def user_data_sent(cloud):
    body = json.loads(sent(cloud)[-1])
    if cloud.profile.provider == "gce":
        return next(item["value"] for item in body["metadata"]["items"] if item["key"] == "user-data")
    return base64.b64decode((body.get("server") or body["metadata"])["user_data"]).decode()


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda auth: f"password={auth['password']}"])
def test_auth_as_text_logs_in_and_is_masked(openstack, spell):
    password = openstack.backend.credentials["lab"]["password"]
    auth = spell({"password": password})

    launched, shown = run(openstack, openstack.options("web1", auth=auth))
    found, shown_by_info = run(openstack, {"names": "web1", "auth": auth}, "_info")

    assert launched["instances"][0]["id"] == found["instances"][0]["id"] == openstack.instances()["web1"].id
    assert password not in shown + shown_by_info


@pytest.mark.parametrize(
    "options",
    [
        {"names": "web1", "stackscript_data": json.dumps({"greeting": SECRET})},
        {"names": "web1", "stackscript_data": f"greeting={SECRET}"},
        {"groups": [{"names": "web1", "stackscript_data": f"greeting={SECRET}"}]},
        {"groups": [json.dumps({"names": "web1", "stackscript_data": {"greeting": SECRET}})]},
        {"groups": json.dumps([{"names": "web1", "stackscript_data": json.dumps({"greeting": SECRET})}])},
        {"groups": f"names=web1 stackscript_data=greeting={SECRET}"},
    ],
)
def test_stackscript_data_as_text_arrives_and_is_hidden(linode, options):
    result, shown = run(linode, linode.options(**STACKSCRIPT, **options))

    assert list(linode.instances()) == ["web1"], result
    assert json.loads(sent(linode)[0])["stackscript_data"] == {"greeting": SECRET}
    assert SECRET not in shown


@pytest.mark.parametrize(
    "options",
    [
        {"auth": f'{{"password": "{SECRET}"'},
        {"auth": [{"password": SECRET}]},
        {"auth": f"password={SECRET} stray"},
        {"cloud": f' {{"auth": {{"password": "{SECRET}"}}}}'},
        {"cloud": {"auth": f"password={SECRET}"}},
        {"groups": f'[{{"names": "web1", "user_data": "{SECRET}"'},
        {"groups": {"names": "web1", "user_data": SECRET}},
        {"groups": [[{"names": "web1", "user_data": SECRET}]]},
        {"groups": [{"names": "web1", "user-data": SECRET}]},
        {"pasword": SECRET},
    ],
)
def test_a_malformed_or_misspelt_option_is_refused_without_its_value(openstack, options):
    result, shown = run(openstack, openstack.options(None if "groups" in options else "web1", **options))

    assert result["failed"]
    assert SECRET not in shown
    assert not openstack.gateway.writes


@pytest.mark.parametrize(
    ("provider", "option", "value"),
    [
        ("linode", "authorized_keys", PRIVATE_KEY),
        ("linode", "authorized_keys", PRIVATE_KEY.splitlines()),
        ("linode", "authorized_users", f"PuTTY-User-Key-File-3: ssh-ed25519\n{SECRET}"),
        ("gce", "service_account_file", json.dumps(JSON_KEY)),
        ("gce", "service_account_file", JSON_KEY),
        ("openstack", "key_name", PRIVATE_KEY),
        ("openstack", "client_key", PRIVATE_KEY),
        ("openstack", "groups", [{"names": "web1", "key_name": PRIVATE_KEY}]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_private_key_in_the_wrong_option_is_refused_and_hidden(request, provider, option, value):
    cloud = request.getfixturevalue(provider)

    result, shown = run(cloud, cloud.options(None if option == "groups" else "web1", **{option: value}))

    assert (result["errors"][0]["step"], result["errors"][0]["code"]) == ("validate", "invalid_option")
    assert f"{'key_name' if option == 'groups' else option} holds a private key" in result["msg"]
    assert SECRET not in shown
    assert not cloud.gateway.log


@pytest.mark.parametrize("variable", ["GCP_SERVICE_ACCOUNT_FILE", "GOOGLE_APPLICATION_CREDENTIALS"])
def test_a_key_in_a_variable_that_should_name_a_file_is_hidden(gce, variable):
    gce.environment = {name: text for name, text in gce.environment.items() if "GCP_" not in name or "PROJECT" in name}
    gce.environment[variable] = json.dumps(JSON_KEY)

    result, shown = run(gce, {**gce.profile.location, "all": True}, "_info")

    assert result["failed"]
    assert SECRET not in shown


def test_a_teardown_is_not_stopped_by_options_that_it_ignores(linode):
    linode.ok("web1")

    _result, shown = run(
        linode, linode.options("web1", state="absent", authorized_keys=PRIVATE_KEY, user_data="\udce9")
    )

    assert linode.held() == []
    assert SECRET not in shown


def test_ordinary_stackscript_values_mask_nothing_else(linode):
    values = {"greeting": "webserver-1", "size": 1, "state": "running", "place": "us-east", "word": "instance"}

    result = linode.ok("webserver-1", **STACKSCRIPT, stackscript_data=values)

    held, told = linode.instances()["webserver-1"], result.of("webserver-1")
    assert (told["id"], told["status"], told["location"]) == (held.id, "running", "us-east")
    assert told["public_ip"] in held.ips
    assert "webserver-1" in result["msg"]
    assert "***" not in result["msg"]
    assert json.loads(sent(linode)[0])["stackscript_data"] == {**values, "size": "1"}


def test_short_user_data_masks_nothing_else(simulator):
    result = simulator.ok("web1", user_data=1)

    assert result.of("web1")["id"] == simulator.instances()["web1"].id
    assert user_data_sent(simulator) == "1"


@pytest.mark.parametrize("provider", ["gce", "openstack"])
def test_secret_metadata_arrives_and_is_hidden(request, provider):
    cloud = request.getfixturevalue(provider)
    metadata = {"db_password": SECRET, "key_count": "1", "tier": "front"}

    result, shown = run(cloud, cloud.options(groups=[{"names": "web1", "metadata": json.dumps(metadata)}]))

    assert result["instances"][0]["id"] == cloud.instances()["web1"].id
    assert SECRET in json.dumps(cloud.instances()["web1"].raw["metadata"])
    assert SECRET not in shown
    assert "front" in shown


def test_a_hidden_value_that_the_cloud_quotes_is_taken_out_of_the_message(linode):
    linode.refuse_writes_with(f"Neither {SECRET} nor swordfish will do.")
    values = {"greeting": SECRET, "db_password": "swordfish"}

    result = linode.run("web1", **STACKSCRIPT, stackscript_data=values)

    assert "Neither ******** nor ******** will do." in result["msg"]
    assert SECRET not in str(result)


@pytest.mark.parametrize(
    ("user_data", "warns"),
    [({"ignition": {"version": "3.4.0"}, "on": True}, False), ({"packages": ["git"]}, True), (["a", None], True)],
)
def test_user_data_as_a_mapping_or_list_is_sent_as_json(simulator, user_data, warns):
    result = simulator.ok(groups=[{"names": "web1", "user_data": user_data}])

    assert json.loads(user_data_sent(simulator)) == user_data
    assert ("sent as JSON" in str(result.get("warnings"))) == warns


@pytest.mark.parametrize("option", ["user_data", "tags"])
def test_text_that_is_not_utf8_is_refused(simulator, option):
    result = simulator.run("web1", **{option: "caf\udce9"})

    assert result.causes == {("validate", "invalid_option")}
    assert f"{option} is not UTF-8" in result["msg"]
    assert not result.requests


def test_ansible_prints_no_secret_and_registers_true_values(linode):
    (linode.directory / "latin1").write_bytes(b"#!/bin/sh\n# caf\xe9\n")
    secret = "{{ lookup('env', 'SECRET') }}"
    tasks = {
        "text": {**STACKSCRIPT, "stackscript_data": f"greeting={secret} size=1", "user_data": {"password": secret}},
        "key": {"authorized_keys": "{{ lookup('env', 'KEY') }}"},
        "latin1": {"user_data": "{{ lookup('file', 'latin1') }}"},
    }
    module = "hardened.cloud.linode_instance"
    play = on_localhost(
        *({"name": name, module: linode.options("web1", **options)} for name, options in tasks.items()),
        ignore_errors=True,
    )

    playbook_run = linode.play([play], "-vvv", "--diff", SECRET=SECRET, KEY=PRIVATE_KEY)

    assert SECRET not in playbook_run.output
    assert playbook_run.result("text")["instances"][0]["id"] == linode.instances()["web1"].id
    assert [playbook_run.result(name)["errors"][0]["code"] for name in ("key", "latin1")] == ["invalid_option"] * 2

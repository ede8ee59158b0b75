"""The Linode simulator's filters and paging, and that its checks catch what is planted."""

from __future__ import annotations

import contextlib
import json

import pytest
from linode_api4 import ApiError

from lab.linode.testing import bench, refusal


@pytest.fixture
def lab():
    with bench() as made:
        for name, tags in (("web1", ["Front", "prod"]), ("web2", ["front"]), ("db1", ["prod"])):
            made.operator.create_instance(name, tags=tags)
        yield made


def caught(lab):
    found = "\n".join(lab.simulator.violations)
    lab.simulator.violations.clear()
    return found


@pytest.mark.parametrize(
    ("wanted", "labels"),
    [
        ({"label": "web"}, []),
        ({"tags": "FRONT"}, ["web1", "web2"]),
        ({"+or": [{"label": "db1"}, {"label": "web2"}]}, ["web2", "db1"]),
        ({"+or": [{"label": "db1"}, {"+and": [{"tags": "prod"}, {"tags": "front"}]}]}, ["web1", "db1"]),
        ({"label": {"+contains": "eb"}, "tags": {"+neq": "prod"}}, ["web2"]),
        ({"label": {"+gt": "db1", "+lte": "web1"}}, ["web1"]),
        ({"+order_by": "label", "+order": "desc"}, ["web2", "web1", "db1"]),
    ],
)
def test_filters(lab, wanted, labels):
    assert [row["label"] for row in lab.rows("/linode/instances", wanted)] == labels


def test_paging_by_offset_skips_a_row_after_a_deletion(lab):
    lab.settings.page_size = 2
    first = lab.get("/linode/instances?page_size=500")
    assert (len(first["data"]), first["pages"], first["results"]) == (2, 2, 3)
    assert [row["label"] for row in lab.rows("/linode/instances?page=2")] == ["db1"]
    lab.operator.delete(lab.operator.holdings()[0])
    assert lab.rows("/linode/instances?page=2") == []


@pytest.mark.parametrize(
    "path",
    [
        "/regions",
        "/regions/availability",
        "/linode/types",
        "/images",
        "/networking/firewalls",
        "/networking/ips",
        "/linode/stackscripts",
        "/account/users",
        "/account/events",
        "/profile/sshkeys",
    ],
)
def test_what_the_account_holds_breaches_nothing(lab, path):
    assert lab.rows(path)


def test_a_wrong_token_is_refused(lab):
    lab.client.token = "another"
    assert refusal(lab.get, "/profile") == '401 [{"reason": "Invalid Token"}]'


@pytest.mark.parametrize("with_spec", [True, False])
@pytest.mark.parametrize(
    ("breach", "words"),
    [
        (lambda lab: lab.create("new", privat_ip=True), "privat_ip is not a known field"),
        (lambda lab: lab.create("new", metadata={"userdata": "aGk="}), "metadata.userdata is not a known field"),
        (lambda lab: lab.create("new", firewall_id="101"), "firewall_id must be of type integer"),
        (lambda lab: lab.create("new", interface_generation="linode", firewall_id=101), "firewall_id has no effect"),
        (lambda lab: lab.rows("/volumes", {"+or": [{"linode_id": 1}]}), "Cannot filter on linode_id"),
        (lambda lab: lab.rows("/networking/reserved/ips", {"tags": "ours"}), "Cannot filter on tags"),
        (lambda lab: lab.rows("/linode/instances", {"+or": []}), "requires a list"),
        (lambda lab: lab.rows("/linode/instances?label=web1"), "label is not known"),
        (lambda lab: lab.rows("/linode/instances?page_size=1"), "25-500"),
        (lambda lab: lab.get("/linodes"), "no such operation"),
    ],
)
def test_a_breach_is_recorded(lab, tmp_path, with_spec, breach, words):
    if not with_spec:
        lab.simulator.spec_file = tmp_path / "missing.json"
    with contextlib.suppress(ApiError):
        breach(lab)
    assert words in caught(lab)


def test_an_unknown_field_is_ignored_in_a_body_but_refused_in_a_filter(lab):
    lab.simulator.strict = False
    lab.create("new", wait=True)
    assert len(lab.rows("/linode/instances")) == 4
    assert "Cannot filter on foo" in refusal(lab.rows, "/linode/instances", {"foo": "bar"})


def test_the_spec_judges_requests_and_replies(lab, tmp_path):
    def message(*parts):
        return {"content": {"application/json": {"schema": {"allOf": [{"properties": part} for part in parts]}}}}

    request = message({"region": {"type": "string", "enum": ["eu-central"]}}, {"tags": {"maxItems": 0}})
    operation = {"requestBody": request, "responses": {"200": message({"prefix": {"type": "string"}})}}
    lab.simulator.spec_file = tmp_path / "spec.json"
    paths = {"/{apiVersion}/networking/reserved/ips": {"post": operation}}
    lab.simulator.spec_file.write_text(json.dumps({"paths": paths}))
    lab.post("/networking/reserved/ips", region="us-east", tags=["ours"])
    found = caught(lab)
    assert "region is not one of the listed values" in found
    assert "tags is past its maxItems of 0" in found
    assert "in the reply, prefix must be of type string" in found
    assert "in the reply, gateway is not a known field" in found

"""The Linode simulator's filters and paging, and that its checks catch what is planted."""

from __future__ import annotations

import contextlib
import importlib.metadata

import pytest
from linode_api4 import ApiError

from lab.cloud import Settings
from lab.linode import LinodeSimulator, contract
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
        ({"+and": [{"tags": "prod"}, {"+or": [{"label": "web1"}, {"label": "web2"}]}]}, ["web1"]),
        ({"label": {"+contains": "eb"}, "tags": {"+neq": "prod"}}, ["web2"]),
        ({"label": {"+gt": "db1", "+lte": "web1"}}, ["web1"]),
        ({"+order_by": "label", "+order": "desc"}, ["web2", "web1", "db1"]),
    ],
)
def test_filters(lab, wanted, labels):
    assert [row["label"] for row in lab.rows("/linode/instances", wanted)] == labels


@pytest.mark.parametrize(("matches_all", "count"), [(True, 3), (False, 0)])
def test_a_tag_inside_or_matches_everything_or_nothing(lab, matches_all, count):
    lab.simulator.quirks.tags_in_or_match_all = matches_all
    assert len(lab.rows("/linode/instances", {"+or": [{"tags": "front"}]})) == count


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
def test_a_breach_is_recorded(lab, breach, words):
    with contextlib.suppress(ApiError):
        breach(lab)
    assert words in caught(lab)


def test_an_unknown_field_is_ignored_in_a_body_but_refused_in_a_filter(lab):
    lab.simulator.strict = False
    lab.create("new", wait=True)
    assert len(lab.rows("/linode/instances")) == 4
    assert "Cannot filter on foo" in refusal(lab.rows, "/linode/instances", {"foo": "bar"})


@pytest.mark.parametrize(
    ("breach", "words"),
    [
        (lambda lab: lab.post("/networking/reserved/ips", tags=["ours"]), "region is required"),
        (lambda lab: lab.create("new", private_ip=None), "private_ip must not be null"),
        (lambda lab: lab.create("new", interfaces=[{"vpc": {}}]), "interfaces[0].vpc.subnet_id is required"),
        (lambda lab: lab.post("/networking/firewalls/101/devices", url="/"), "url is read-only"),
        (lambda lab: lab.rows("/account/events", {"read": False}), "Cannot filter on read"),
    ],
)
def test_the_spec_finds_breaches_that_the_simulators_own_rules_do_not(lab, breach, words):
    with contextlib.suppress(ApiError):
        breach(lab)
    assert words in caught(lab)


def test_the_spec_judges_replies(lab):
    lab.simulator.account.catalog.types["g6-nanode-1"].update(memory="1024", colour="green")
    lab.rows("/linode/types")
    found = caught(lab)
    assert "in the reply, data[0].memory must be of type integer" in found
    assert "in the reply, data[0].colour is not a known field" in found


def test_the_simulator_does_not_start_without_the_spec(monkeypatch):
    monkeypatch.setattr(contract, "PACKAGE", "not-installed")
    contract.load.cache_clear()
    with pytest.raises(importlib.metadata.PackageNotFoundError):
        LinodeSimulator(Settings())

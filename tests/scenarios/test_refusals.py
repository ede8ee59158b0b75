"""What can be known to fail is refused first."""

from __future__ import annotations

import pytest


@pytest.mark.parametrize("state", ["present", "absent"])
@pytest.mark.parametrize("names", [[], "", ",", "[]"])
def test_no_names_is_nothing_to_do(openstack, names, state):
    result = openstack.ok(names, state=state)

    assert (result["changed"], result["names"], result.requests, result.get("warnings")) == (False, [], [], None)


def test_neither_names_nor_groups_warns(simulator):
    result = simulator.ok(groups=None)

    assert not result.requests
    assert "Neither names nor groups" in str(result["warnings"])


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"names": "a;b"}, "invalid_name"),
        ({"names": [10]}, "invalid_name"),
        ({"names": "web[1:999999999]"}, "invalid_name"),
        ({"groups": [{"names": "a[1:6000]"}, {"names": "b[1:6000]"}]}, "invalid_name"),
        ({"groups": [{"names": "web1"}, {"names": "web2, web1"}]}, "invalid_name"),
        ({"groups": [{"names": "web1"}], "names": "web2"}, "invalid_option"),
        ({"groups": [{"names": "web1", "group": "g" * 33}]}, "invalid_option"),
        ({"names": "web1", "deployment": "my shop"}, "invalid_option"),
        ({"names": "web1", "concurrency": 0}, "invalid_option"),
        ({"names": "web1", "timeout": 0}, "invalid_option"),
        ({"names": "web1", "undo": {"instances": []}}, "invalid_option"),
        ({"names": "web1", "data_volumes": [{"name": "d", "size": 10}, {"name": "D", "size": 10}]}, "invalid_option"),
        ({"names": "web1", "data_volumes": [{"name": "d", "size": 0}]}, "invalid_option"),
        ({"names": "web1", "tags": "['a'"}, "invalid_option"),
    ],
)
def test_mistakes_in_the_options_cost_no_request(openstack, options, code):
    result = openstack.run(**options)

    assert result.causes == {("validate", code)}
    assert (result["changed"], result.requests) == (False, [])


def test_every_bad_name_is_told_with_one_that_works(simulator):
    result = simulator.run(["good1", "bad\N{GRINNING FACE}", "x" * 256, "good2"])

    assert not result.requests
    assert set(result.outcomes.values()) == {"skipped"}
    assert [each["name"] for each in result["errors"]] == ["bad\N{GRINNING FACE}", "x" * 256]
    suggestions = [each["hint"].split("'")[1] for each in result["errors"]]
    assert simulator.ok(suggestions, check=True)["summary"]["created"] == suggestions


def test_a_repeated_name_counts_once(simulator):
    result = simulator.ok("web1, web2, web1", check=True)

    assert result["names"] == ["web1", "web2"]
    assert "more than once" in str(result["warnings"])


def test_a_typo_in_a_reference_is_refused_with_a_suggestion(simulator):
    right = simulator.profile.other_size

    result = simulator.run("web1", **{simulator.profile.size_option: right[:-2] + right[-1]})

    assert result.causes == {("preflight", "not_found")}
    assert f"Did you mean {right!r}?" in result["msg"]
    assert not result.writes


def test_a_credential_inside_a_name_is_refused_before_it_can_be_masked(simulator):
    credential = {"auth": {"password": "swordfish"}, "access_token": "swordfish"}
    credential.pop("access_token" if simulator.profile.provider == "openstack" else "auth")

    result = simulator.run("web-swordfish-1, db1", **credential)

    assert result.causes == {("validate", "invalid_name")}
    assert not result.requests


def test_a_blank_variable_counts_as_unset(gce, linode):
    gce.environment["GCP_AUTH_KIND"] = ""
    linode.environment.update(LINODE_TOKEN=linode.environment["LINODE_API_TOKEN"], LINODE_API_TOKEN=" ")

    for cloud in (gce, linode):
        cloud.ok("web1")

        assert list(cloud.instances()) == ["web1"]


def test_names_with_only_a_blank_between_them_get_a_hint_about_commas(gce):
    assert "Try 'web1-web2', or put commas between several names." in gce.run("web1 web2")["msg"]


def test_a_teardown_that_finds_nothing_says_where_it_looked(gce):
    gce.ok("web1")

    assert gce.ok("web1", state="absent", zone="us-central1-b")["msg"] == "Not found in us-central1-b: web1."

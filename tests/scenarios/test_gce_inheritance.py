"""A task's connection options override the environment."""

from __future__ import annotations

import json

import pytest

from lab.gce.auth import ACCESS_TOKEN


@pytest.fixture
def key_file(gce):
    path = gce.directory / "key.json"
    path.write_text(json.dumps(gce.backend.service_account_key(gce.gateway.url)))
    return path


def used_the_key(result):
    tokens = {each.request.headers["authorization"] for each in result.requests if each.request.path != "/token"}
    assert len(tokens) == 1
    return tokens != {f"Bearer {ACCESS_TOKEN}"}


def test_the_tasks_key_replaces_an_inherited_token_and_its_kind(gce, key_file):
    assert used_the_key(gce.ok("web", state="absent", service_account_file=str(key_file)))


def test_the_tasks_key_replaces_an_inherited_key_file(gce, key_file):
    gce.environment.update(GCP_AUTH_KIND="serviceaccount", GCP_SERVICE_ACCOUNT_FILE=str(gce.directory / "other.json"))

    assert used_the_key(gce.ok("web", state="absent", service_account_contents=key_file.read_text()))
    assert used_the_key(
        gce.info(names="web", auth_kind="serviceaccount", service_account_contents=key_file.read_text())
    )


@pytest.mark.parametrize("kind", ["serviceaccount", ""])
def test_the_tasks_token_replaces_an_inherited_key_even_if_the_environment_has_that_token_too(gce, key_file, kind):
    gce.environment.update(GCP_AUTH_KIND=kind, GCP_SERVICE_ACCOUNT_FILE=str(key_file))

    assert not used_the_key(gce.ok("web", state="absent", access_token=ACCESS_TOKEN))


def test_the_tasks_kind_picks_among_the_inherited_credentials(gce, key_file):
    gce.environment["GCP_SERVICE_ACCOUNT_FILE"] = f"~/{key_file.name}"

    assert not used_the_key(gce.ok("web", state="absent"))
    assert used_the_key(gce.ok("web", state="absent", auth_kind="serviceaccount"))


def test_a_credential_that_the_task_gives_is_never_ignored_silently(gce, key_file):
    result = gce.ok("web", state="absent", auth_kind="accesstoken", service_account_file=str(key_file))

    assert not used_the_key(result)
    assert "service_account_file is not used" in str(result["warnings"])


def test_a_mistyped_inherited_kind_matters_only_where_it_is_used(gce):
    gce.environment["GCP_AUTH_KIND"] = "token"

    assert "GCP_AUTH_KIND" in gce.run("web", state="absent")["msg"]
    assert gce.gateway.log == []
    gce.ok("web", state="absent", access_token=ACCESS_TOKEN)


def test_an_inherited_token_is_masked_if_the_cloud_echoes_it(gce):
    gce.refuse_writes_with(f"Rejected: {ACCESS_TOKEN}")

    result = gce.run("web")

    assert ("Rejected:" in result["msg"], ACCESS_TOKEN in json.dumps(result)) == (True, False)


@pytest.mark.parametrize("option", ["project", "project_id"])
def test_the_tasks_project_and_endpoint_replace_the_inherited_ones(gce, option):
    gce.environment.update(GCP_PROJECT="other", CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE=f"{gce.gateway.url}/other/")

    gce.ok("web", api_url=gce.gateway.url, **{option: "lab-project"})

    assert list(gce.instances()) == ["web"]


def test_a_netrc_file_does_not_replace_the_credentials(gce):
    (gce.directory / ".netrc").write_text("default login someone password sesame\n")

    assert not used_the_key(gce.ok("web", state="absent"))

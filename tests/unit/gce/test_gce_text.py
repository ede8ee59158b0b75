"""Filters, references, marks and errors, without a cloud."""

from __future__ import annotations

import json
import os
import re
from dataclasses import replace
from urllib.parse import quote_plus

import pytest
from google.auth import compute_engine
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code, Effect
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import Mark
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.fields import merged
from ansible_collections.hardened.cloud.plugins.module_utils._providers.gce import credentials, errors, filters, marks
from ansible_collections.hardened.cloud.plugins.module_utils._providers.gce.links import Link
from ansible_collections.hardened.cloud.plugins.module_utils._providers.gce.resources import creation_time

quick = settings(derandomize=True, deadline=None, max_examples=60)
NAMES = st.from_regex(r"[a-z][-a-z0-9]{0,62}", fullmatch=True)
EXPIRIES = st.none() | st.integers(10**9, 10**10 - 1)
LABELS = st.from_regex(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,31}", fullmatch=True)


def matcher(text):
    return re.compile(re.fullmatch(r'name eq "([^"\\]*)"', text)[1]).fullmatch


@quick
@given(st.sets(NAMES | st.text("ab\"'\\|().*$ ", min_size=1), min_size=1, max_size=8), st.integers(1, 300))
def test_a_filter_fits_and_misses_nothing(stems, count):
    values = [f"{stem}{number}" for stem in stems for number in range(count)]

    text = filters.one_of("name", values)

    assert len(quote_plus(text)) <= filters.MAX_FILTER_LENGTH
    assert all(map(matcher(text), values))


def test_a_filter_stays_narrow_when_the_names_do_not_fit():
    everyone = [f"web{number:04}" for number in range(5000)]

    assert list(filter(matcher(filters.one_of("name", everyone[:500])), everyone)) == everyone[:500]
    assert not matcher(filters.one_of("name", ["web1", "db"]))("web10")


@pytest.mark.parametrize(
    "prefix", ["", "/", "https://www.googleapis.com/compute/v1/", "https://compute.googleapis.com/compute/beta/"]
)
def test_urls_and_paths_are_one_reference(prefix):
    path = "projects/example.com:shop/regions/us-central1/subnetworks/a"

    assert Link.parse(prefix + path).path == path
    assert Link.parse(prefix + path).place == {"project": "example.com:shop", "region": "us-central1"}


@pytest.mark.parametrize("text", ["global/networks/a/../b", "networks/a", "global/networks/", "projects/p"])
def test_a_malformed_path_is_rejected(text):
    assert Link.parse(text, "p") is None


@quick
@given(LABELS, LABELS, NAMES, NAMES, st.booleans(), EXPIRIES)
def test_a_disks_mark_comes_back_whole(deployment, group, volume_name, instance, keep, expires):
    mark = Mark(deployment, group, "0123456789ab", "0123456789abcdef", volume_name, keep, instance, expires)
    disk = {"description": marks.description(mark)}

    assert marks.of_attachment({**disk, "labels": merged({}, marks.label_changes(mark))}) == mark
    assert marks.of_attachment(disk) == replace(mark, keep=True, expires=None)


@quick
@given(EXPIRIES, EXPIRIES)
def test_a_label_overrides_the_expiry_in_an_addresss_description(first, second):
    description = marks.description(Mark("d" * 63, "g" * 32, instance="n" * 63, expires=first), promoted="yes")
    created = marks.of_attachment({"description": description})
    changed = replace(created, expires=second)

    assert (created.expires, created.instance) == (first, "n" * 63)
    assert marks.of_attachment({"description": description, "labels": marks.label_changes(changed)}) == changed


def test_creation_times_sort_by_age_when_the_clocks_go_back():
    earlier, later = "2026-11-01T01:50:00.000-07:00", "2026-11-01T01:10:00.000-08:00"

    assert creation_time({"creationTimestamp": earlier}) < creation_time({"creationTimestamp": later})


@pytest.mark.parametrize(
    ("status", "reason", "message", "code", "effect"),
    [
        (403, "rateLimitExceeded", "", Code.QUOTA, Effect.THROTTLED),
        (403, "userRateLimitExceeded", "", Code.QUOTA, Effect.THROTTLED),
        (403, "quotaExceeded", "", Code.QUOTA, Effect.REFUSED),
        (403, "forbidden", "", Code.AUTH, Effect.REFUSED),
        (400, "resourceNotReady", "", Code.PROVIDER, Effect.BUSY),
        (412, "conditionNotMet", "Invalid fingerprint.", Code.PROVIDER, Effect.BUSY),
        (412, "conditionNotMet", "Constraint constraints/compute.x violated", Code.PROVIDER, Effect.REFUSED),
        (400, "resourceInUseByAnotherResource", "", Code.CONFLICT, Effect.REFUSED),
        (400, "invalid", "The specified external IP address is already in use.", Code.CONFLICT, Effect.REFUSED),
        (400, "invalid", "No attached disk found with device name 'x'.", Code.NOT_FOUND, Effect.REFUSED),
        (400, "invalid", "Invalid value", Code.PROVIDER, Effect.REFUSED),
        (409, "alreadyExists", "", Code.CONFLICT, Effect.REFUSED),
        (503, "ZONE_RESOURCE_POOL_EXHAUSTED", "", Code.CAPACITY, Effect.REFUSED),
        (503, "backendError", "", Code.PROVIDER, Effect.OUTCOME_UNKNOWN),
    ],
)
def test_the_reason_decides_even_beside_details(status, reason, message, code, effect):
    body = {"error": {"message": message, "errors": [{"reason": reason}], "details": [{"@type": "Help"}]}}

    error = errors.of_reply(status, json.dumps(body).encode(), "7")

    assert (error.detail.code, error.effect, error.detail.message, error.retry_after) == (code, effect, message, 7)


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]", b'{"error": "x"}', b'{"error": {"message": 1, "errors": 1}}'])
def test_a_404_from_another_server_is_not_a_missing_resource(content):
    assert not errors.has_status(errors.of_reply(404, content, None), 404)


def test_a_machine_account_is_chosen_by_its_address(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GCP_")]:
        monkeypatch.delenv(name)

    loaded = credentials.load_credentials({"service_account_email": "robot@example.com"})

    assert (type(loaded), loaded.service_account_email) == (compute_engine.Credentials, "robot@example.com")


def test_an_accounts_address_alone_does_not_replace_an_inherited_key(monkeypatch):
    monkeypatch.setenv("GCP_SERVICE_ACCOUNT_FILE", "/key.json")
    monkeypatch.delenv("GCP_AUTH_KIND", raising=False)

    chosen = credentials.choose_credential({"service_account_email": "robot@example.com"})

    assert chosen == {"auth_kind": "serviceaccount", "service_account_file": "/key.json"}

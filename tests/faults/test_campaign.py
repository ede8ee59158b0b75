"""A seeded slice of `make faults`, and the proof that its oracle can fail."""

from __future__ import annotations

import functools
import json
import random

import pytest

from faults import sabotage
from faults.campaign import KINDS, storms, sweep
from faults.scenarios import SCENARIOS
from faults.trial import Trial, carry_out, record
from support.playbooks import on_localhost
from support.sites import SIMULATORS, simulated

recorded = functools.cache(record)


def write_at(cloud, ending):
    return next(point for point in recorded(cloud, "launch") if point.is_write and point.signature.endswith(ending))


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("cloud", SIMULATORS)
def test_a_slice_of_the_campaign(cloud, scenario):
    points = recorded(cloud, scenario)
    chance = random.Random(f"{cloud} {scenario}")
    at_writes = list(sweep(cloud, scenario, [point for point in points if point.is_write]))
    # Between them, the scenarios of a cloud meet every kind of fault.
    kinds = KINDS[list(SCENARIOS).index(scenario) :: len(SCENARIOS)]
    trials = [chance.choice([trial for trial in at_writes if trial.faults[0][0] == kind]) for kind in kinds]

    verdicts = [carry_out(trial) for trial in (*trials, *storms(cloud, scenario, points, count=1, seed=1))]

    assert {str(verdict.trial): verdict.violations for verdict in verdicts if verdict.violations} == {}
    assert all(verdict.struck for verdict in verdicts[: len(trials)])


@pytest.mark.parametrize(
    ("bug", "cloud", "policy", "kind", "at", "promise"),
    [
        (sabotage.resend_blindly, "openstack", "keep", "dropped", "/servers", "a"),
        (sabotage.skip_addresses_in_a_rollback, "gce", "rollback", "refused", "/instances", "h"),
        (sabotage.deny_any_change, "linode", "keep", "refused", "/volumes", "c"),
    ],
)
def test_the_oracle_catches_a_planted_bug(bug, cloud, policy, kind, at, promise):
    faults = ((kind, write_at(cloud, at)),)

    verdict = carry_out(Trial(cloud, "launch", policy, faults, sabotage=bug))

    assert promise in {violation[0] for violation in verdict.violations}, verdict


SECRETS = {
    "gce": lambda site: {"access_token": site.environment.pop("GCP_ACCESS_TOKEN")},
    "linode": lambda site: {"api_token": site.environment.pop("LINODE_API_TOKEN"), "root_pass": "r00t-Pa55w0rd!x9"},
    "openstack": lambda site: {"auth": {"password": site.cloud.credentials["lab"]["password"]}},
}


@pytest.mark.parametrize("cloud", SIMULATORS)
def test_no_secret_shows_at_full_verbosity_even_if_the_cloud_echoes_it(cloud, tmp_path):
    with simulated(cloud, tmp_path, speed=1) as site:
        given = {**SECRETS[cloud](site), "user_data": "my-user-data-secret"}
        secrets = [value["password"] if isinstance(value, dict) else value for value in given.values()]
        site.refuse_writes_with(f"Rejected: {' '.join(secrets)}")
        (tmp_path / "options.json").write_text(json.dumps({"options": site.options("web1", **given)}))
        arguments = {option: f"{{{{ options.{option} }}}}" for option in site.options("web1", **given)}

        played = site.play(
            [on_localhost({f"hardened.cloud.{site.profile.module}": arguments})], "-vvvv", "--diff", "-e@options.json"
        )

    assert "Rejected:" in played.output
    assert [secret for secret in secrets if secret in played.output] == []

"""A seeded sample of `make faults`, and the proof that its oracle can fail."""

from __future__ import annotations

import functools
import json
import math
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from faults import campaign, fleet_oracle, oracle, sabotage, summary
from faults.access_oracle import Watch
from faults.log import Log
from faults.pause import Pause
from faults.runner import carry_out, run_cleanly
from faults.scenarios import SCENARIOS
from faults.snapshots import Snapshot, take_snapshot
from faults.trial import Trial, Verdict
from lab.cloud import Disruption, Held
from lab.wire import Request
from support.playbooks import on_localhost
from support.sites import SIMULATORS, simulated

clean_run = functools.cache(run_cleanly)

# Faults that make the module wait for minutes of the simulator's time are left to the whole campaign.
SLOW = {"gone", "hang", "late", "always_503"}


def promises_broken(verdict):
    return {violation[0] for violation in verdict.violations}


@pytest.mark.parametrize(
    ("cloud", "scenario", "make_trials"),
    [
        ("gce", "launch", campaign.one_fault),
        ("gce", "teardown", campaign.other_user),
        ("linode", "update", campaign.one_fault),
        ("openstack", "rollback", campaign.one_fault),
        ("openstack", "teardown-keep", campaign.refused_read),
        ("openstack", "update", campaign.other_user),
        ("gce", "roll", campaign.kill),
        ("linode", "resize", campaign.kill),
        ("openstack", "prune", campaign.kill),
        ("openstack", "access-change", campaign.kill),
        ("linode", "fallback-min-count", campaign.kill),
    ],
)
def test_a_sample_of_the_campaign(cloud, scenario, make_trials):
    clean = clean_run(cloud, scenario, one_name=make_trials is campaign.other_user)
    points = clean.points
    if make_trials is campaign.one_fault:
        points = [point for point in points if point.is_write]
    trials = sorted((each for each in make_trials(cloud, scenario, points) if each.events[0][0] not in SLOW), key=str)
    random.Random(f"{cloud} {scenario}").shuffle(trials)

    verdicts = (carry_out(Trial.parse(str(trial)), clean) for trial in trials)
    verdict = next(each for each in verdicts if each.hits or each.violations)

    assert verdict.violations == [], verdict.trial


def test_a_run_with_several_faults():
    points = clean_run("linode", "update", one_name=False).points
    trials = campaign.multi_fault("linode", "update", [point for point in points if point.is_write], count=50, seed=1)

    verdict = carry_out(next(trial for trial in trials if SLOW.isdisjoint(event for event, _point in trial.events)))

    assert verdict.hits
    assert verdict.violations == [], verdict.trial


def test_the_command_runs_as_many_trials_as_asked_for_and_resumes_from_its_log(tmp_path):
    log = tmp_path / "log"
    options = shlex.split("--clouds gce linode --scenarios info --only always_403 --sample 3 --seed 1 --workers 1")

    def run():
        command = [sys.executable, "-m", "faults", *options, "--log", log]
        return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)

    def entry(number):
        trial = f"gce info keep lag=0: always_403 at GET /from-the-log after {number} writes"
        return Verdict(Trial.parse(trial), hits=1, ending="failed")

    for number in range(2):
        Log(log).add(entry(number))
    log.write_text(log.read_text() + '{"commit": "half a li')

    ended = run()

    assert ended.returncode == 0, ended.stdout + ended.stderr
    for row in ("Running 1 of", "| gce | refused-read | 2 |", "| linode | refused-read | 1 |", "| All |  | 3 |"):
        assert row in ended.stdout
    assert [each.trial.cloud for each in Log(log).verdicts if each.hits] == ["gce", "gce", "linode"]
    other_files = [(text, "not a camp") for text in ("x", "[]\n", '{"commit": "0"}\n', '{"commit"\n')]
    for text, reason in ((log.read_text().replace('"commit": "', '"commit": "0'), "from commit"), *other_files):
        log.write_text(text)
        with pytest.raises(ValueError, match=reason):
            Log(log)
        assert log.read_text() == text


def test_logs_are_counted_into_a_data_file(tmp_path):
    logs, data = [tmp_path / "simulated", tmp_path / "real"], tmp_path / "faults.csv"
    for log, cloud, findings in zip(logs, ("gce", "real-openstack"), ("excused", "violations"), strict=True):
        trial = Trial.parse(f"{cloud} roll-replaced keep lag=0: dropped at POST /any #1")
        for verdict in (Verdict(trial), Verdict(trial, hits=1), Verdict(trial, hits=1, **{findings: ["n"]})):
            Log(log).add(verdict)

    def run():
        command = [sys.executable, "-m", "faults.summary", *logs, "--to", data]
        return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)

    assert "| Roll | 2 | 0 | 0 | 2 | 1 | 1 |" in (table := run().stdout)
    assert summary.table_by_job(summary.read_counts(data)) == table.strip()
    logs[0].write_text(logs[0].read_text().replace('"commit": "', '"commit": "0', 1))
    assert "must be of one commit" in run().stderr


def test_the_published_page_shows_the_data_file_and_every_scenario():
    counts = summary.read_counts(summary.DATA_FILE)

    assert summary.table_by_job(counts) in summary.DATA_FILE.with_name("figures.md").read_text()
    assert sorted(scenario for each in summary.JOBS.values() for scenario in each) == sorted(SCENARIOS)


RENAMED_BEFORE_THE_DELETE = "linode teardown keep lag=0: rename_instance at DELETE /v4/linode/instances/* #1"
KILLED_IN_A_TEARDOWN = "linode all keep lag=0: killed at DELETE /v4/linode/instances/* #1"
KILLED_IN_A_RESIZE = "linode resize keep lag=0: killed_before at PUT /v4/linode/instances/* #1"
LOST_CREATE = "linode access-launch keep lag=0: dropped at POST /v4/linode/instances #1"
GCE = "/compute/v1/projects/lab-project"


@pytest.mark.parametrize(
    ("bug", "trial", "promises"),
    [
        (sabotage.resend_blindly, "openstack relaunch keep lag=0: dropped at POST /compute/v2.1/servers #1", "a"),
        (sabotage.deny_any_change, "linode update keep lag=0: refused at POST /v4/volumes #1", "c"),
        (
            sabotage.forget_to_delete_addresses,
            "linode update rollback lag=0: refused at POST /v4/volumes/*/attach #1",
            "h",
        ),
        (sabotage.ignore_firewall_and_groups, "linode update keep lag=0: dropped at POST /v4/volumes #1", "i"),
        (
            sabotage.ignore_firewall_and_groups,
            "openstack update keep lag=0: dropped at POST /volume/v3/volumes #1",
            "i",
        ),
        (
            sabotage.take_a_refused_list_for_empty,
            "linode info keep lag=0: always_403 at GET /v4/volumes after 0 writes",
            "j",
        ),
        (sabotage.trust_the_last_list, RENAMED_BEFORE_THE_DELETE, "k"),
        (sabotage.select_another_deployment, KILLED_IN_A_TEARDOWN, "d"),
        (sabotage.start_stopped_instances, KILLED_IN_A_RESIZE, "f"),
        (sabotage.purge_kept_volumes, KILLED_IN_A_TEARDOWN, "l"),
        (sabotage.take_all_down_at_once, "linode roll keep lag=0: dropped at PUT /v4/linode/instances/* #9", "m"),
        (sabotage.prune_before_the_launch, KILLED_IN_A_TEARDOWN.replace(" all ", " prune "), "o"),
        (
            sabotage.see_no_rival,
            f"gce fallback-room keep lag=0: raced at POST {GCE}/zones/us-central1-a/instances #1",
            "p",
        ),
        (sabotage.add_the_firewall_later, LOST_CREATE, "q"),
        (sabotage.empty_the_firewall_first, LOST_CREATE.replace("launch", "change"), "r"),
        (sabotage.make_a_second_firewall, LOST_CREATE, "abf"),
        (
            sabotage.delete_a_firewall_in_use,
            f"gce access-teardown keep lag=0: dropped at DELETE {GCE}/zones/us-central1-a/instances/* #1",
            "dr",
        ),
        (sabotage.accept_any_shortfall, LOST_CREATE.replace("access-launch", "fallback-min-count"), "s"),
    ],
)
def test_the_oracle_catches_a_planted_bug(bug, trial, promises):
    trial = Trial.parse(trial)
    clean = clean_run(trial.cloud, trial.scenario, one_name=False) if trial.needs_clean_run else None

    verdict = carry_out(trial, clean, bug)

    assert set(promises) <= promises_broken(verdict), verdict.violations


@pytest.mark.parametrize(
    "trial",
    [
        "openstack rollback rollback_all lag=7: killed at DELETE /compute/v2.1/servers/* #1",
        "linode rollback rollback_all lag=7: killed_before at DELETE /v4beta/networking/reserved/ips/* #1",
        "linode roll keep lag=7: killed at POST /v4/linode/instances/*/rebuild #3",
    ],
)
def test_a_rerun_that_meets_work_under_way_finishes_the_job(trial):
    trial = Trial.parse(trial)
    clean = clean_run(trial.cloud, trial.scenario, one_name=False) if trial.needs_clean_run else None

    assert carry_out(trial, clean).violations == []


def test_the_clock_that_a_kill_stops_runs_on_for_a_rate_limit(linode):
    settings, linode.backend.knobs.rate_limits["list"] = linode.backend.settings, (1, 5)
    linode.gateway.interceptors.append(Pause(linode.gateway))

    assert settings.now() == settings.now()
    linode.ok("web1", state="absent")


def test_after_a_kill_time_passes_only_for_the_rerun_and_no_work_gets_done(tmp_path):
    with simulated("linode", tmp_path, speed=0.01) as cloud:
        settings, pause = cloud.backend.settings, Pause(cloud.gateway)
        late_request_at, passed = settings.now(), []

        for seconds in (50, 2, 18):
            settings.skipped += seconds
            pause(Request("GET", "/v4/regions"), lambda request: passed.append(settings.now() - late_request_at))

    assert passed == pytest.approx([1, 1, 18], abs=0.5)
    assert settings.postponed == pytest.approx(passed[-1])


def test_an_address_that_an_instance_gets_between_the_oracles_reads_counts_as_its_own(tmp_path, monkeypatch):
    scenario = SCENARIOS["access-launch"].for_one_name()
    with simulated("openstack", tmp_path, bare=True, boot_seconds=3000) as cloud:
        watch, read_access = Watch(cloud, scenario, take_snapshot(cloud)), cloud.operator.access
        cloud.ok(**scenario.arguments(cloud), wait=False)
        assert not cloud.instances()["web1"].ips

        def read_after_the_boot(instance):
            cloud.backend.settings.skipped += 3000
            return read_access(instance)

        monkeypatch.setattr(cloud.operator, "access", read_after_the_boot)
        watch.look()
        cloud.operator.delete(cloud.instances()["web1"])

        assert list(watch.violations()) == []


def test_a_rerun_that_takes_the_users_own_port_from_a_hidden_server_is_excused_and_reported(monkeypatch):
    monkeypatch.setattr("faults.pause.MAX_STILL_SECONDS", math.inf)  # The server stays hidden on a slow machine too.

    verdict = carry_out(Trial.parse("openstack launch keep lag=7: killed at POST /compute/v2.1/servers #3"))

    assert (verdict.violations, [each[0] for each in verdict.excused]) == ([], ["f"])


def test_a_second_roll_is_excused_only_after_the_very_last_write():
    clean = clean_run("openstack", "roll-replaced", one_name=False)
    last_write = [point for point in clean.points if point.is_write][-1]

    after = carry_out(Trial("openstack", "roll-replaced", events=(("killed", last_write),)), clean)
    before = carry_out(
        Trial("openstack", "roll-replaced", events=(("killed_before", last_write),)),
        clean,
        sabotage.forget_an_unfinished_roll,
    )

    assert (after.violations, [each[0] for each in after.excused]) == ([], ["n"])
    assert before.excused == []
    assert "n: web1 was wiped 2 times, and the task allows 1" in before.violations


@pytest.mark.parametrize(("holder", "faults_midway", "faults_at_the_end"), [("1", 0, 0), (None, 0, 1), ("2", 1, 1)])
def test_a_volume_may_come_loose_during_a_roll_but_never_move(holder, faults_midway, faults_at_the_end):
    instances = [Held("instance", number, f"web{number}", "here", "running") for number in "12"]
    before, now = (Snapshot([*instances, Held("volume", "7", "data", "here", "", each)], {}) for each in ("1", holder))

    assert len(list(fleet_oracle.keeps_its_owner([before.find("7")], before, now))) == faults_midway
    assert len(list(fleet_oracle.has_what_it_had("web1", before, now))) == faults_at_the_end


@pytest.mark.parametrize(("first_ends", "is_violation"), [(5, False), (5.1, True), (math.inf, True)])
def test_outages_count_together_only_if_they_overlap(first_ends, is_violation):
    record = [Disruption("web1", 1, first_ends, True, 0), Disruption("web2", 5, 9, True, 0)]

    assert any(fleet_oracle.few_are_down(record, ["web1", "web2"], 1)) == is_violation


def test_a_change_between_the_last_read_and_the_delete_is_excused_and_reported():
    verdict = carry_out(Trial.parse(RENAMED_BEFORE_THE_DELETE))

    assert verdict.violations == []
    assert "k: the other user's instance web1-old is gone" in verdict.excused


def test_a_rollback_of_an_instance_that_was_renamed_during_its_launch_is_excused_and_reported():
    point = "GET /network/v2.0/floatingips?project_id after 2 writes"

    verdict = carry_out(Trial.parse(f"openstack relaunch rollback lag=0: rename_instance at {point}"))

    assert verdict.violations == []
    assert verdict.excused == ["k: the rollback removed the instance web1-old that its run made"]


@pytest.mark.parametrize(
    ("provider", "earlier", "later", "is_excused"),
    [
        ("linode", ["GET /ips/7"], ["DELETE /ips/7"], True),
        ("linode", ["GET /ips/7", "GET /ips"], ["DELETE /ips/8", "DELETE /ips/7"], True),
        ("linode", ["GET /ips/7"], ["POST /ips/7/detach"], True),
        ("linode", ["GET /ips", "GET /ips/8"], ["DELETE /ips/7"], False),
        ("linode", ["GET /ips/7"], ["GET /ips/7", "DELETE /ips/7"], False),
        ("linode", ["GET /ips/7", "POST /ips/7/detach"], ["DELETE /ips/7"], False),
        ("linode", ["GET /ips/7", "GET /ips"], ["GET /ips", "DELETE /ips/7"], False),
        ("linode", ["GET /ips/7"], ["POST /ips/7/attach"], False),
        ("openstack", ["GET /ips/7"], ["DELETE /ips/7"], False),
    ],
)
def test_only_the_time_between_a_read_by_id_and_its_delete_is_excused(provider, earlier, later, is_excused):
    address = Held("address", "7", "7", "here", "free")
    requests = ([Request(*line.split()) for line in lines] for lines in (earlier, later))

    assert oracle.is_unavoidable(provider, address, *requests) == is_excused


SECRETS = {
    "gce": lambda cloud: {"access_token": cloud.environment.pop("GCP_ACCESS_TOKEN")},
    "linode": lambda cloud: {"api_token": cloud.environment.pop("LINODE_API_TOKEN"), "root_pass": "r00t-Pa55w0rd!x9"},
    "openstack": lambda cloud: {"auth": {"password": cloud.backend.credentials["lab"]["password"]}},
}


@pytest.mark.parametrize("provider", SIMULATORS)
def test_no_secret_shows_at_full_verbosity_even_if_the_cloud_echoes_it(provider, tmp_path):
    with simulated(provider, tmp_path, speed=1) as cloud:
        given = {**SECRETS[provider](cloud), "user_data": "my-user-data-secret"}
        secrets = [value["password"] if isinstance(value, dict) else value for value in given.values()]
        cloud.refuse_writes_with(f"Rejected: {' '.join(secrets)}")
        (tmp_path / "options.json").write_text(json.dumps({"options": cloud.options("web1", **given)}))
        arguments = {option: f"{{{{ options.{option} }}}}" for option in cloud.options("web1", **given)}

        playbook_run = cloud.play(
            [on_localhost({f"hardened.cloud.{cloud.profile.module}": arguments})], "-vvvv", "--diff", "-e@options.json"
        )

    assert "Rejected:" in playbook_run.output
    assert [secret for secret in secrets if secret in playbook_run.output] == []

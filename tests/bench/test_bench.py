from __future__ import annotations

import subprocess
from pathlib import Path

import pytest

from bench.model import FULL, SMOKE, Figures, Store, Trial, Work
from bench.report import Report, write_section
from bench.rows import ROWS
from bench.trials import wrong_holdings, wrong_roll
from lab.cloud import Disruption, Held

RUNNING = Held("instance", "1", "a", "here", "running", ips=("127.1.0.1", "127.2.0.1"))


def test_a_row_is_measured_stored_and_not_repeated_on_resume(tmp_path):
    command = [Path(__file__).with_name("run"), "--smoke", "--only", "floor,gce", "--resume", "--directory", tmp_path]
    store, trial = Store(tmp_path / SMOKE.name), Trial(Work("gce", "module", "launch", 50), 1)

    subprocess.run(command, check=True)
    figures = store.load(trial)
    subprocess.run(command, check=True)

    assert [kind for second, kind, status in figures.requests].count("POST /instances") == 2
    assert min(figures.cpu_seconds, figures.megabytes) > 0
    assert store.load(trial) == figures
    assert "| GCE simulator | launch of 2 | our module | 1 |" in (store.directory / "figures.md").read_text()


@pytest.mark.parametrize(
    "held",
    [
        [],
        [RUNNING, RUNNING],
        [Held("instance", "1", "a", "here", "building", ips=RUNNING.ips)],
        [Held("instance", "1", "a", "here", "running", ips=RUNNING.ips[:1])],
        [RUNNING, Held("address", "2", "127.2.0.2", "here", "DOWN")],
    ],
)
def test_unfinished_work_does_not_count(held):
    assert wrong_holdings([RUNNING], ["a"], 0, "openstack") is None
    assert wrong_holdings(held, ["a"], 0, "openstack")


@pytest.mark.parametrize(
    ("image", "second", "counts"),
    [
        ("new", Disruption("b", 2, 3, True, 1), True),
        ("old", Disruption("b", 2, 3, True, 1), False),
        ("new", Disruption("b", 1, 3, True, 1), False),
        ("new", Disruption("b", 2, 3, True, 2), False),
    ],
)
def test_a_roll_counts_only_if_it_wiped_each_instance_once_and_in_turn(image, second, counts):
    held = [Held("instance", name, name, "here", "running", image=image) for name in "ab"]

    assert (wrong_roll(held, [Disruption("a", 0, 2, True, 1), second], "new", 1) is None) == counts


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        ([Figures(70), Figures(75), Figures(200)], "met"),
        ([Figures(1), Figures(76), Figures(76)], "**missed**"),
        ([Figures(70)], "met, on too few runs"),
        ([Figures(70), Figures(70), Figures(70, problem="one is missing")], "**a run failed**"),
        ([], "not run"),
    ],
)
def test_the_verdict_against_linodes_floor_of_60_seconds(tmp_path, runs, verdict):
    [row] = [row for row in ROWS if (row.name, row.ours.cloud) == ("floor", "linode")]
    for number, figures in enumerate(runs, 1):
        Store(tmp_path).save(Trial(row.ours, number), figures)

    assert Report(FULL, Store(tmp_path)).verdict(row)[1] == verdict


def test_the_rest_of_the_page_is_kept(tmp_path):
    page = tmp_path / "figures.md"
    page.write_text("before\n")
    write_section(page, "old")
    page.write_text(page.read_text() + "after\n")

    write_section(page, "new")

    assert [line for line in page.read_text().splitlines() if line.isalpha()] == ["before", "new", "after"]

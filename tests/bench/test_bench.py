from __future__ import annotations

import subprocess
from pathlib import Path

import pytest

from bench.__main__ import drop_outdated, publish
from bench.model import FULL, SMOKE, Figures, Store, Trial, Work
from bench.report import section, verdict, write_section
from bench.results import DATA_FILE, read_results, result_of
from bench.rows import ROWS
from bench.trials import wrong_holdings, wrong_roll
from lab.cloud import Disruption, Held

ROW = {row.key: row for row in ROWS}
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
    assert f"| {round(figures.seconds, 2):.1f} s against 1 s: " in (store.directory / "figures.md").read_text()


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
    assert wrong_holdings([RUNNING], ["a"], 0, ips=2) is None
    assert wrong_holdings(held, ["a"], 0, ips=2)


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


def stored(directory, row, *sides, commit="abc"):
    """Each side has the seconds of its runs. None stands for a run that failed."""
    directory.mkdir(exist_ok=True)
    store = Store(directory)
    for work, times in zip(row.works, sides, strict=True):
        for number, seconds in enumerate(times, 1):
            setting, problem = {"commit": commit, "machine": "any"}, None if seconds else "one is missing"
            store.save(Trial(work, number), Figures(seconds or 1, problem=problem, setting=setting))
    return store


@pytest.mark.parametrize(
    ("key", "sides", "expected"),
    [
        (("floor", "linode"), [[70, 75, 200]], "met"),  # Its floor is 60 s.
        (("floor", "linode"), [[1, 76, 76]], "**missed**"),
        (("floor", "linode"), [[70, 70, None]], "not known"),
        (("launch", "gce"), [[33.5], [2]], "met"),
        (("launch", "gce"), [[33.7], [2]], "**missed**"),
        (("launch", "gce"), [[31], []], "not known"),
        (("teardown", "openstack"), [[5], [1]], "met"),  # A delete takes 3 s.
        (("teardown", "openstack"), [[5.1], [1]], "**missed**"),
        (("rerun-peer", "gce"), [[50], [1]], ""),
    ],
)
def test_the_verdict(tmp_path, key, sides, expected):
    row = ROW[key]
    result = result_of(row, FULL, stored(tmp_path, row, *sides))

    assert verdict([row], {key: result} if result else {}) == expected


def test_a_run_changes_only_its_own_rows_and_never_one_side_of_a_ratio(tmp_path):
    rerun, cold = ROW["rerun", "gce"], ROW["cold", "gce"]  # Both time the same rerun.
    publish(ROWS, FULL, stored(tmp_path / "first", cold, [3], [2], commit="old"), tmp_path)
    store = stored(tmp_path / "second", rerun, [4], [1], commit="new")

    publish(ROWS, FULL, store, tmp_path)

    results, page = read_results(tmp_path / DATA_FILE), (tmp_path / "figures.md").read_text()
    assert "| 3.0 s against 2.0 s: 1.50 times | not run | not run | old |" in page
    assert "| 4.0 s against 1.0 s: **4.00 times**; 0 requests | not run | not run | **missed** | new |" in page
    assert {key for key, result in results.items() if result.profile} == {rerun.key}
    drop_outdated(store, FULL, {"commit": "newer"})
    assert result_of(rerun, FULL, store) is None


def test_the_published_page_shows_the_data_file():
    docs = Path(__file__).parents[2] / "docs"

    assert section(read_results(docs / DATA_FILE)) in (docs / "figures.md").read_text()


def test_the_rest_of_the_page_is_kept(tmp_path):
    page = tmp_path / "figures.md"
    page.write_text("before\n")
    write_section(page, "old")
    page.write_text(page.read_text() + "after\n")

    write_section(page, "new")

    assert [line for line in page.read_text().splitlines() if line.isalpha()] == ["before", "new", "after"]

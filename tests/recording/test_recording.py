"""The comparison passes over what varies from run to run, and reports every other difference."""

from __future__ import annotations

import gzip
import json
import shutil

import pytest

from recording.__main__ import main
from recording.racy import RACY
from support import sites

VOLUMES = [{"name": "data", "size": 10}]


def record(directory, provider):
    directory.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECORD_TO", str(directory))
        patch.setenv("PYTEST_CURRENT_TEST", "test_file.py::test_launch (call)")
        with sites.simulated(provider, directory) as cloud:
            cloud.ok("web1, web2", data_volumes=VOLUMES, **cloud.profile.address)
            cloud.ok("web1", state="absent")
    return directory


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return record(tmp_path_factory.mktemp("before"), "linode")


@pytest.fixture
def compare_with(before, tmp_path):
    """Compares the recording with an edited copy of it, and returns the exit status."""

    def compare(edit):
        (file,) = shutil.copytree(before, tmp_path / "after").glob("*.json.gz")
        recording = json.loads(gzip.decompress(file.read_bytes()))
        edit(recording)
        file.write_bytes(gzip.compress(json.dumps(recording).encode()))
        return main([str(before), str(file.parent)])

    return compare


def launch_result(recording):
    return recording["results"][0][1]


def writes(recording):
    return [request for request in recording["requests"] if request["is_write"]]


def delete_the_other_instance(recording):
    first, second = (instance["id"] for instance in launch_result(recording)["instances"])
    for request in writes(recording):
        request["target"] = request["target"].replace(first, second)


def ask_for_another_type(recording):
    for request in writes(recording):
        request["body"] = request["body"].replace("g6-nanode-1", "g6-standard-1")


@pytest.mark.parametrize("provider", sites.SIMULATORS)
def test_two_recordings_of_the_same_code_match(provider, tmp_path):
    assert main([str(record(tmp_path / name, provider)) for name in ("before", "after")]) == 0


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda recording: launch_result(recording).update(msg="Other words."), id="wording"),
        pytest.param(lambda recording: launch_result(recording).update(actions=["create"]), id="added key"),
        pytest.param(lambda recording: recording.update(test="moved.py::test_renamed"), id="renamed test"),
    ],
)
def test_what_may_differ(compare_with, edit):
    assert compare_with(edit) == 0


@pytest.mark.parametrize(
    ("edit", "place"),
    [
        (ask_for_another_type, ".body.type"),
        (delete_the_other_instance, "<id of web2>"),
        (lambda recording: recording["requests"].append(writes(recording)[-1]), ".writes gained"),
        (lambda recording: launch_result(recording).update(changed=False), ".result.changed"),
        (lambda recording: launch_result(recording).update(warnings=["New."]), ".result.warnings"),
        (lambda recording: recording["holdings"].pop(), ".holdings lost"),
    ],
)
def test_any_other_difference_is_reported(compare_with, capsys, edit, place):
    assert compare_with(edit) == 1
    assert place in capsys.readouterr().out


@pytest.mark.parametrize(
    ("edit", "status"), [(ask_for_another_type, 0), (lambda recording: recording["holdings"].pop(), 1)]
)
def test_a_racy_test_is_still_held_to_what_it_leaves(compare_with, monkeypatch, edit, status):
    monkeypatch.setitem(RACY, "test_launch", "A reason.")

    assert compare_with(edit) == status

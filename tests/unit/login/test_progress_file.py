from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._ansible.progress import FILE_VARIABLE, Progress
from ansible_collections.hardened.cloud.plugins.plugin_utils._progress import following


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv(FILE_VARIABLE, str(tmp_path / "progress"))
    return tmp_path / "progress"


def test_a_line_is_added_when_the_counts_change(path):
    path.touch()
    progress = Progress()
    for done, failed in [(0, 0), (0, 0), (12, 1), (12, 1)]:
        progress.update(done=done, failed=failed, total=20)
    assert path.read_text() == "0 of 20 ready\n12 of 20 ready, 1 failed\n"


def test_a_file_that_is_gone_stays_gone(path):
    Progress().update(done=1, failed=0, total=1)
    assert not path.exists()


def test_a_thousand_changes_do_not_flood(path):
    path.touch()
    shown = []
    progress = Progress("deleted")
    with path.open("rb") as file, following(file, shown.append):
        for done in range(1001):
            progress.update(done=done, failed=0, total=1000)
    assert len(shown) < 20
    assert shown[-1] == "1000 of 1000 deleted"

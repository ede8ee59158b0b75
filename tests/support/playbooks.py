"""Runs the real ansible-playbook, and gives back what it printed and each task's result."""

from __future__ import annotations

import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

CALLBACKS = Path(__file__).parent / "callback_plugins"
CONFIG = Path(__file__).parent / "ansible.cfg"
STARTUP = Path(__file__).parent / "startup"


@dataclass(frozen=True)
class PlaybookRun:
    status: int
    output: str
    records: list[dict[str, Any]]  # Each has task (its name), host and result.

    def results(self, task: str) -> dict[str, dict[str, Any]]:
        """By host."""
        return {record["host"]: record["result"] for record in self.records if record["task"] == task}

    def result(self, task: str) -> dict[str, Any]:
        results = self.results(task)
        assert len(results) == 1, self.output
        return next(iter(results.values()))


def on_localhost(*tasks: Mapping[str, Any], **keywords: Any) -> dict[str, Any]:
    return {"hosts": "localhost", "gather_facts": False, **keywords, "tasks": list(tasks)}


@functools.cache
def _cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="playbook-cache-")


def with_shortcuts(environment: Mapping[str, str]) -> dict[str, str]:
    """Spares a run of this checkout the work that an earlier run did. Any other copy of the collection gets none."""
    if environment.get("ANSIBLE_COLLECTIONS_PATH") != os.environ["ANSIBLE_COLLECTIONS_PATH"]:
        return dict(environment)
    return {
        "ANSIBLE_CONFIG": str(CONFIG),
        "XDG_CACHE_HOME": _cache().name,
        **environment,
        "PLAYBOOK_CACHE": _cache().name,
        "PYTHONPATH": f"{environment['PYTHONPATH']}:{STARTUP}",
    }


def run_playbook(
    plays: str | Sequence[Mapping[str, Any]], environment: Mapping[str, str], directory: Path, *arguments: str
) -> PlaybookRun:
    """The plays are YAML text, or the data that it would hold. The playbook lies in the directory, and runs there."""
    with tempfile.NamedTemporaryFile("w", suffix=".yml", dir=directory) as playbook:
        playbook.write(plays if isinstance(plays, str) else yaml.safe_dump(list(plays), sort_keys=False))
        playbook.flush()
        record = Path(playbook.name).with_suffix(".jsonl")
        record.touch()
        settings = {"ANSIBLE_CALLBACK_PLUGINS": str(CALLBACKS), "RECORD_FILE": str(record), "ANSIBLE_NOCOLOR": "1"}
        done = subprocess.run(
            ["ansible-playbook", playbook.name, *arguments],
            env={"ANSIBLE_CONFIG": str(CONFIG), **settings, **with_shortcuts(environment)},
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
    return PlaybookRun(done.returncode, done.stdout, [json.loads(line) for line in record.read_text().splitlines()])

"""A campaign's log: one line of JSON for each finished trial. A second start goes on where the first one ended."""

from __future__ import annotations

import hashlib
import json
import subprocess
from pathlib import Path

from .trial import Trial, Verdict

_VERDICT_KEYS = ("hits", "ending", "violations", "excused")


class Log:
    def __init__(self, path: Path) -> None:
        """Raises ValueError if the file is not a log of this version of the code."""
        self._path, self._commit = path, _commit()
        entries = read_entries(path) if path.exists() else []
        if others := {entry["commit"] for entry in entries} - {self._commit}:
            raise ValueError(f"{path} is from commit {min(others)}, and this is {self._commit}. Choose another file.")
        self.verdicts = list(map(verdict_of, entries))
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.truncate(path.read_bytes().rfind(b"\n") + 1)  # A kill can leave half a line.

    def add(self, verdict: Verdict) -> None:
        trial = verdict.trial
        entry = {
            "commit": self._commit,
            "trial": str(trial),
            **{key: getattr(trial, key) for key in ("cloud", "scenario", "kind")},
            **{key: getattr(verdict, key) for key in _VERDICT_KEYS},
            **({"requests": verdict.requests} if verdict.violations else {}),  # A replay may have other timing.
        }
        with self._path.open("a") as file:
            print(json.dumps(entry), file=file)


def read_entries(path: Path) -> list[dict]:
    *lines, unfinished = path.read_text().split("\n")
    try:
        entries = [json.loads(line) for line in lines if line.strip()]
        is_log = all({"commit", "cloud", "trial", *_VERDICT_KEYS} <= entry.keys() for entry in entries)
    except (ValueError, AttributeError) as error:
        raise ValueError(f"{path} is not a campaign's log.") from error
    if not is_log or (unfinished and not (entries or unfinished.startswith('{"commit"'))):
        raise ValueError(f"{path} is not a campaign's log.")
    return entries


def verdict_of(entry: dict) -> Verdict:
    return Verdict(Trial.parse(entry["trial"]), entry["hits"], entry["violations"], entry["excused"], entry["ending"])


def _commit() -> str:
    """With uncommitted changes to the code, their hash follows the commit's."""
    commit, changes = _git("rev-parse", "--short=12", "HEAD"), _git("diff", "HEAD", "--", "plugins", "tests")
    return commit.decode().strip() + (f"+{hashlib.sha256(changes).hexdigest()[:8]}" if changes else "")


def _git(*arguments: str) -> bytes:
    ended = subprocess.run(["git", *arguments], cwd=Path(__file__).parents[2], capture_output=True, check=False)
    if ended.returncode:
        raise ValueError(f"A log needs the commit, and git says: {ended.stderr.decode().strip()}")
    return ended.stdout

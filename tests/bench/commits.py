"""The collection as another commit has it."""

from __future__ import annotations

import subprocess
from pathlib import Path

SETTING = "other_commit"  # The name under which a trial's setting holds the commit.
_ROOT = Path(__file__).resolve().parents[2]


def last_release() -> str:
    return _git("describe", "--tags", "--abbrev=0") or _git("log", "-1", "--format=%h", "-G^version:", "galaxy.yml")


def current() -> str:
    has_changes = _git("status", "--porcelain", "--", "plugins", "roles")
    return (resolve("HEAD") or "unknown") + (" with changes" if has_changes else "")


def resolve(revision: str) -> str:
    """The commit's short hash, or an empty text if the repository has no such commit."""
    return _git("rev-parse", "--verify", "--short", "--end-of-options", f"{revision}^{{commit}}")


def extract(commit: str, collections_path: Path) -> None:
    if not commit:
        raise RuntimeError("The repository's history shows no release. Name a commit with --against.")
    directory = collections_path / "ansible_collections/hardened/cloud"
    directory.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", _ROOT, "archive", commit, "galaxy.yml", "meta", "plugins"])
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)


def _git(*arguments: str) -> str:
    return subprocess.run(["git", "-C", _ROOT, *arguments], capture_output=True, text=True, check=False).stdout.strip()

"""The cached state of a migrated and seeded cloud, of which every deployment starts as a copy."""

from __future__ import annotations

import fcntl
import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

from .layout import Layout
from .processes import Processes
from .seed import seed

_HERE = Path(__file__).resolve().parent
_RECIPE = ("config.py", "layout.py", "seed.py", "snapshot.py", "services/*.py")


def restore(layout: Layout, venv: Path) -> None:
    shutil.copytree(_snapshot(venv), layout.state)
    with layout.database("glance") as database:  # Glance knows an image's file by its absolute path.
        images = f"file://{layout.state}/images/"
        database.execute("UPDATE image_locations SET value = ? || image_id", (images,))


def _snapshot(venv: Path) -> Path:
    recipe = b"".join(path.read_bytes() for pattern in _RECIPE for path in sorted(_HERE.glob(pattern)))
    snapshot = venv.with_name(f"{venv.name}-seeded-{hashlib.sha256(recipe).hexdigest()[:12]}")
    with snapshot.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not snapshot.exists():
            print(f"Migrating and seeding OpenStack's databases into {snapshot}", file=sys.stderr)
            _build(snapshot, venv)
    return snapshot


def _build(snapshot: Path, venv: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="seeding-", dir=snapshot.parent) as directory:
        layout = Layout(Path(directory))
        layout.state.mkdir()
        with Processes(layout, venv) as processes:
            processes.migrate()
            processes.serve()
            seed(layout)
        for path in layout.state.glob("*.db"):
            with layout.database(path.stem) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        layout.state.rename(snapshot)  # Whole or not at all.

"""One running OpenStack."""

from __future__ import annotations

import contextlib
import subprocess
import tempfile
from pathlib import Path

from .layout import PROJECTS, Layout
from .processes import Processes
from .snapshot import restore

ADDRESS_VARIABLE = "LAB_REAL_OPENSTACK"
_VENV_TOOL = Path(__file__).resolve().parents[2] / "tools/venv"


class Deployment:
    """Starts the services on entry, with a fresh copy of the lab's holdings; stops and forgets them on exit."""

    address: str  # The directory by which other processes attach. The services' logs are in it.

    def __init__(self, boot_seconds: float = 0) -> None:
        self._boot_seconds = boot_seconds

    def __enter__(self) -> Deployment:
        venv = Path(subprocess.check_output([_VENV_TOOL, "openstack"], text=True).strip()).resolve()
        with contextlib.ExitStack() as stack:
            self.address = stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-openstack-"))
            layout = Layout(Path(self.address))
            restore(layout, venv)
            for project in PROJECTS:
                layout.boot_seconds_file(project).write_text(str(self._boot_seconds))
            stack.enter_context(Processes(layout, venv)).serve()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def environment(self) -> dict[str, str]:
        """What RealOpenStack.from_environment and RealOpenStack.lease need in another process."""
        return {ADDRESS_VARIABLE: self.address}

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import asyncio
import os
import subprocess
import tempfile
from pathlib import Path

from ansible.plugins.action import ActionBase

from ..module_utils._engine.model.errors import Record
from ..module_utils._login.client import Route, find_program
from ..module_utils._login.keys import public_half
from ..module_utils._login.model import Target, TaskError
from ..plugin_utils._role.arguments import task_environment
from ..plugin_utils._role.connection import SSH_SECONDS, Connection, ssh_settings
from ..plugin_utils._role.hosts import of_host, planned_hosts
from ..plugin_utils._role.inventory import Inventory


class ActionModule(ActionBase):
    """Makes the private keys that do not exist, and returns the public key and the user of each name."""

    def run(self, tmp: str | None = None, task_vars: Record | None = None) -> Record:
        super().run(tmp, task_vars)
        settings, inventory = self._task.args["settings"], Inventory(self)
        result: Record = {"changed": False, "authorized": {}, "mistakes": []}
        public: dict[str, str] = {}
        for host in planned_hosts(settings):
            if not of_host(settings, host["name"])["authorize_key"] or host["name"] in self._task.args["except"]:
                continue
            target = Connection(inventory, host, settings).target({})
            path = target.login.private_key_file
            try:
                if path not in public:
                    is_new = not os.path.lexists(path)
                    with task_environment(self):
                        public[path] = _public_key(target, check_mode=self._task.check_mode)
                    result["changed"] |= is_new
                result["authorized"][host["name"]] = {"key": public[path], "user": target.login.user}
            except TaskError as error:
                name = host["name"] if settings["of_hosts"] else None
                mistake = {"name": name, "message": error.problem.message, "hint": error.problem.hint}
                result["mistakes"] += [mistake] if mistake not in result["mistakes"] else []
        return result


def _public_key(target: Target, *, check_mode: bool) -> str:
    path = target.login.private_key_file
    if not path:
        raise TaskError("launch_authorize_key has no key to authorize.", "Set launch_private_key_file.")
    try:
        if not os.path.lexists(path):
            if check_mode:  # The module still checks its options, so it gets a key that nobody keeps.
                with tempfile.TemporaryDirectory() as folder:
                    return _generate(Path(folder)).with_suffix(".pub").read_text().strip()
            _create(Path(path))
        route = Route.parse(ssh_settings(target))
    except (OSError, subprocess.SubprocessError) as error:
        cause = getattr(error, "strerror", None) or "ssh-keygen failed"
        raise TaskError(f"The key {path} cannot be made: {cause}.", "Choose a path that you may write.") from error
    key = asyncio.run(public_half(path, route))
    if key is None:
        raise TaskError(f"The public half of {path} is locked by its passphrase.", f"Save it as {path}.pub.")
    return " ".join(key.split()[:2])  # A comment may hold anything, even the separator of a list of keys.


def _create(path: Path) -> None:
    """If two runs race, both end up with the key of the first."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".launch-", dir=path.parent) as folder:
        draft = _generate(Path(folder))
        try:
            os.link(draft, path)
        except FileExistsError:
            return
        draft.with_suffix(".pub").replace(f"{path}.pub")


def _generate(folder: Path) -> Path:
    key = folder / "key"
    command = [find_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "hardened.cloud", "-f", str(key)]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=SSH_SECONDS, check=True)
    return key

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ansible import context
from ansible.module_utils.common.validation import check_type_dict, check_type_int, check_type_list
from ansible.plugins.action import ActionBase

from ..module_utils._engine.model.desired import DesiredInstance
from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.result.report import skipped_result
from ..module_utils._login.client import login_arguments, quote_path
from ..module_utils._login.files import read_key_start
from ..module_utils._login.model import TaskError
from ..module_utils._names.parse import NamesError, parse_names, parse_words
from ..plugin_utils._hosts import host_name_error
from ..plugin_utils._names import unwrap

NAME_OPTIONS = ("names", "name", "instance_names", "label")
COMMAND_LINE = {"user": "remote_user", "private_key_file": "private_key_file"}


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Record | None = None) -> Record:
        super().run(tmp, task_vars)
        args = self._task.args
        options = check_type_dict(args["options"] or {})
        groups = [check_type_dict(entry) for entry in check_type_list(args["groups"] or [])]
        given = {key: str(value).strip() for key, value in args["ssh"].items() if value is not None}
        settings = {
            **args["settings"],
            "check_mode": self._task.check_mode,
            "option_names": list(options),  # Not the values, which may be secret.
            "wait_option": str(options.get("wait")).strip().lower(),
            "untouched": skipped_result(_requested(groups or [{"names": args["names"]}])),
            "own_groups": [group for entry in groups if (group := str(entry.get("group") or "").strip())],
            "ssh": {key: self._converted(key, text) for key, text in given.items() if text},
            "ssh_defaults": {option: context.CLIARGS.get(flag) for option, flag in COMMAND_LINE.items()},
        }
        try:
            settings["common_groups"] = list(parse_words(args["inventory_groups"]))
            mistakes = list(_host_mistakes(settings))
        except NamesError as error:
            settings["common_groups"], mistakes = [], [{"message": f"launch_inventory_groups: {error}"}]
        return {**settings, "mistakes": mistakes if settings["adds_hosts"] else []}

    def _converted(self, key: str, text: str) -> str | int:
        if key.endswith("_file"):  # Absolute, because the inventory file may be read from another folder.
            return os.path.abspath(os.path.join(self._loader.get_basedir(), os.path.expanduser(text)))
        return check_type_int(text) if key == "port" else text


def _requested(groups: list[Record]) -> tuple[DesiredInstance, ...]:
    desired = {}
    for entry in groups:
        with suppress(NamesError):  # The module reports names that cannot be read.
            names = parse_names(next((entry[key] for key in NAME_OPTIONS if key in entry), None), unwrap=unwrap).names
            desired.update({name: DesiredInstance(name, entry.get("group"), "") for name in names})
    return tuple(desired.values())


def _host_mistakes(settings: Record) -> Iterator[Record]:
    """Finds what would stop the instances from becoming hosts, before there is an instance to pay for."""
    for name in settings["untouched"]["names"]:
        if message := host_name_error(name, in_file=settings["keeps_file"]):
            yield {"name": name, "code": "invalid_name", "message": message, "hint": "Choose another name."}
    ssh = settings["ssh"]
    try:
        quote_path(ssh.get("known_hosts_file", ""))
        if settings["wait_for"] != "none":
            login_arguments(**ssh)
        if settings["wait_for"] in ("login", "cloud_init") and "private_key_file" in ssh:
            read_key_start(ssh["private_key_file"])
    except TaskError as error:
        yield {"message": error.problem.message, "hint": error.problem.hint}

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress

from ansible.module_utils.common.validation import check_type_bool, check_type_dict, check_type_int, check_type_list
from ansible.plugins.action import ActionBase

from ..module_utils._engine.model.desired import DesiredInstance
from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.result.report import skipped_result
from ..module_utils._login.client import quote_path
from ..module_utils._login.model import TaskError
from ..module_utils._names.parse import NamesError, parse_words
from ..plugin_utils._hosts import host_name_error
from ..plugin_utils._role.authorized_keys import names_of
from ..plugin_utils._role.hosts import of_host

# Who gets an authorized key if the task names no user. On OpenStack the image decides.
KEY_USERS = {"gce": "ansible", "linode": "root"}


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Record | None = None) -> Record:
        super().run(tmp, task_vars)
        args = self._task.args
        options = check_type_dict(args["options"] or {})
        groups = [check_type_dict(entry) for entry in check_type_list(args["groups"] or [])]
        entries = {name: entry for entry in groups or [{"names": args["names"]}] for name in names_of(entry)}
        requested = (DesiredInstance(name, _group_of(entry), "") for name, entry in entries.items())
        settings = {
            **args["settings"],
            **self._login(args["login"]),
            "of_hosts": {name: self._login(login) for name, login in args["logins_of_hosts"].items()},
            "check_mode": self._task.check_mode,
            "option_names": list(options),  # Not the values, which may be secret.
            "wait_option": str(options.get("wait")).strip().lower(),
            "untouched": skipped_result(tuple(requested)),
            "own_groups": list(filter(None, map(_group_of, groups))),
            "locations": {name: _locations({**options, **_given(entry)}) for name, entry in entries.items()},
        }
        settings["key_users"] = {
            name: entry.get("ssh_user") or options.get("ssh_user") or KEY_USERS.get(settings["provider"])
            for name, entry in entries.items()
            if of_host(settings, name)["authorize_key"]
        }
        try:
            settings["common_groups"] = list(parse_words(args["inventory_groups"]))
            mistakes = list(_host_mistakes(settings))
        except NamesError as error:
            settings["common_groups"], mistakes = [], [{"message": f"launch_inventory_groups: {error}"}]
        result = {**settings, "mistakes": mistakes if settings["adds_hosts"] else []}
        if args["options_differ"] and settings["state"] != "absent":
            first = (task_vars or {})["inventory_hostname"]
            result["warnings"] = [
                f"The hosts of this play have different launch_options, and all instances get those of {first}. "
                "To give each host its own, set launch_play_hosts: true in place of launch_names."
            ]
        return result

    def _login(self, login: Record) -> Record:
        given = {key: str(value).strip() for key, value in _given(login["ssh"]).items()}
        return {
            "ssh": {key: self._converted(key, text) for key, text in given.items() if text},
            "address": login["address"],
            "authorize_key": check_type_bool(login["authorize_key"] or False),
        }

    def _converted(self, key: str, text: str) -> str | int:
        if key.endswith("_file"):  # Absolute, because the inventory file may be read from another folder.
            return os.path.abspath(os.path.join(self._loader.get_basedir(), os.path.expanduser(text)))
        return check_type_int(text) if key == "port" else text


def _given(options: Record) -> Record:
    return {key: value for key, value in options.items() if value not in (None, "")}


def _group_of(entry: Record) -> str | None:
    return str(entry.get("group") or "").strip() or None


def _locations(options: Record) -> list[str]:
    with suppress(NamesError):  # The module reports it.
        return [each.rpartition("/")[2] for each in parse_words(options.get("zone") or options.get("region"))]
    return []


def _host_mistakes(settings: Record) -> Iterator[Record]:
    """Finds what would stop the instances from becoming hosts, before there is an instance to pay for."""
    for name in settings["untouched"]["names"]:
        if message := host_name_error(name, in_file=settings["keeps_file"]):
            yield {"name": name, "code": "invalid_name", "message": message, "hint": "Choose another name."}
    for name, login in (settings["of_hosts"] or {None: settings}).items():
        try:
            quote_path(login["ssh"].get("known_hosts_file", ""))
        except TaskError as error:
            yield {"name": name, "message": error.problem.message, "hint": error.problem.hint}

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns a module's options into a Request, and finds every invalid value. It sends no request to the cloud."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._names.parse import MAX_NAMES, NamesError, parse_names
from ..._names.rules import check_names
from ..model.desired import DesiredAttachment, DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..model.request import Extras, OnDrift, OnExtra, OnFailure, Request, Selection
from ..provider.interface import Provider
from .groups import GroupReader, ignore
from .guards import UNSET_VARIABLE, check_combinations
from .quantities import read_amount
from .template_options import for_each_place, read_options, read_volumes
from .undo import read_undo

LABEL = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
MAX_GROUP_LENGTH = 32
MAX_DEPLOYMENT_LENGTH = 63
FLAGS = ("adopt", "update_existing", "recreate_failed", "purge_volumes", "preflight", "wait")

Entry = tuple[Mapping[str, Any], tuple[str, ...]]  # An entry of `groups`, with its names.


@dataclass
class Parser:
    """Continues after the first mistake, so that the user learns of all of them at once."""

    provider: Provider
    now: float = 0  # In seconds since 1970.
    errors: list[InstanceError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_error(self, detail: ErrorDetail, name: str | None = None) -> None:
        error = InstanceError(name, Stage.VALIDATE, detail)
        if name is not None or error not in self.errors:
            self.errors.append(error)

    def request(self, params: Mapping[str, Any], secrets: Collection[str] = ()) -> Request:
        is_teardown = params["state"] == Goal.ABSENT
        for detail in check_combinations(params, self.provider.capabilities):
            self.add_error(detail)
        reader = GroupReader(self.provider, params, self.now, self.add_error)
        selection = self._selection(params, reader) if params["all"] or params["expired"] else None
        entries = [] if selection else self._entries(params)
        places = self._instances(reader, entries)
        instances = tuple(each[0] for each in places.values())
        reader.check_claims(instances)
        reader.add_minimum(params["min_count"], list(places))
        confirmed = None if is_teardown else params["confirmed_ready"]
        self.check_names([desired.name for desired in instances])
        self.check_common(params)
        self._check_masking(instances, secrets)
        if params["timeout"] < 1:
            self.add_error(invalid_option("timeout must be at least 1 second."))
        if params.get("undo") and not is_teardown:
            self.add_error(invalid_option("undo deletes what an earlier run created.", "Set state: absent."))
        return Request(
            instances=instances,
            places={name: each for name, each in places.items() if len(each) > 1},
            firewalls=reader.firewalls,
            minimums=tuple(reader.minimums),
            deployment=params["deployment"],
            on_failure=OnFailure.KEEP if is_teardown else OnFailure(params["on_failure"]),
            on_drift=OnDrift(params["on_drift"]),
            selection=selection,
            extras=self._extras(params, entries) if params["on_extra"] != OnExtra.IGNORE and entries else None,
            confirmed_ready=None if confirmed is None else frozenset(self.names(confirmed)),
            in_batches=confirmed is not None,
            timeout=params["timeout"],
            **{flag: params[flag] for flag in FLAGS},
            **(read_undo(params["undo"], self.add_error) if is_teardown and params.get("undo") is not None else {}),
        )

    def locations(self, params: Mapping[str, Any], *, may_be_omitted: bool) -> tuple[str | None, ...]:
        """Only None if the task leaves the location out, which means every zone or region."""
        option = self.provider.capabilities.location_option
        if may_be_omitted and option and params.get(option) is None and option not in params.get("blank_options", ()):
            return (None,)
        return self._locations({key: value for key, value in params.items() if value is not None})

    def _locations(self, options: Mapping[str, Any]) -> tuple[str, ...]:
        places = for_each_place(self.provider.capabilities.location_option, options, self.add_error)
        return tuple(dict.fromkeys(self.provider.read_location(each, self.add_error) for each in places))

    def names(self, value: object) -> tuple[str, ...]:
        try:
            parsed = parse_names(value)
        except NamesError as error:
            self.add_error(ErrorDetail(Code.INVALID_NAME, error.cause, error.hint))
            return ()
        if parsed.repeated:
            self.warnings.append(
                f"These names are given more than once, and count once: {', '.join(parsed.repeated[:10])}"
            )
        return parsed.names

    def check_names(self, names: list[str]) -> None:
        for bad in check_names(self.provider.capabilities.rule, names):
            hint = f"Try {bad.suggestion!r}{', or put commas between several names' if ' ' in bad.name else ''}."
            self.add_error(ErrorDetail(Code.INVALID_NAME, f"The name {bad.problem}.", hint), bad.name)

    def check_common(self, params: Mapping[str, Any]) -> None:
        for detail in params.get("refused", ()):  # The module has removed these values, so that nothing can quote them.
            self.add_error(detail)
        self._check_label("deployment", params["deployment"], MAX_DEPLOYMENT_LENGTH)
        for option in ("concurrency", "api_timeout"):
            if params.get(option, 1) < 1:
                self.add_error(invalid_option(f"{option} must be at least 1."))

    def _entries(self, params: Mapping[str, Any]) -> list[Entry]:
        names, groups = params.get("names"), params.get("groups")
        if names is None and groups is None and params["on_extra"] == OnExtra.IGNORE:
            self.warnings.append("Neither names nor groups was given, so there is nothing to do.")
        if names and groups:
            hint = "Move the names into an entry of groups."
            self.add_error(invalid_option("names and groups cannot both be given.", hint))
        entries, count = [], 0
        for entry in groups or [{"names": names}]:
            parsed = self.names(entry.get("names"))
            count += len(parsed)
            if count > MAX_NAMES:
                message = f"There are more than {MAX_NAMES:,} names."
                self.add_error(ErrorDetail(Code.INVALID_NAME, message, "Split them over several tasks."))
                return []
            entries.append((entry, parsed))
        return entries

    def _selection(self, params: Mapping[str, Any], reader: GroupReader) -> Selection:
        goal = Goal(params["state"])
        return Selection(
            deployment=None if params["all_deployments"] else params["deployment"],
            locations=self.locations(params, may_be_omitted=True),
            goal=goal,
            max_unavailable=reader.max_unavailable({}),
            volumes=read_volumes(params.get("data_volumes") or (), ignore) if goal is Goal.ABSENT else (),
            expired_at=self.now if params["expired"] else None,
        )

    def _extras(self, params: Mapping[str, Any], entries: Sequence[Entry]) -> Extras:
        action = OnExtra(params["on_extra"])
        locations: set[str] = set()
        groups: dict[str | None, tuple[DesiredAttachment, ...]] = {}
        for entry, names in entries:
            group = entry.get("group")
            if action is OnExtra.DELETE and not names and not entry.get("allow_empty") and not self.errors:
                subject = f"the group {group!r}" if group else "an entry of groups" if params["groups"] else "the task"
                hint = f"{UNSET_VARIABLE} To empty a group on purpose, set allow_empty: true in its entry of groups."
                self.add_error(
                    invalid_option(f"on_extra: delete is refused, because {subject} names no instance.", hint)
                )
            options = read_options(self.provider.capabilities, params, entry, ignore)
            locations.update(self._locations(options))
            groups[group] = (*groups.get(group, ()), *read_volumes(options.get("data_volumes", ()), ignore))
        max_delete = read_amount("max_delete", params["max_delete"], 0, self.add_error)
        return Extras(action, max_delete, frozenset(locations), groups)

    def _instances(self, reader: GroupReader, entries: Sequence[Entry]) -> dict[str, tuple[DesiredInstance, ...]]:
        by_name: dict[str, tuple[DesiredInstance, ...]] = {}
        for entry, names in entries:
            if names and entry.get("group") is not None:
                self._check_label("group", entry["group"], MAX_GROUP_LENGTH)
            for name, places in zip(names, reader.read(entry, names) if names else (), strict=True):
                if by_name.setdefault(name, places) is not places:
                    hint = "An instance can belong to only one group. Remove the name from the other group."
                    self.add_error(ErrorDetail(Code.INVALID_NAME, "The name is in two groups.", hint), name)
        return by_name

    def _check_label(self, option: str, value: str, max_length: int) -> None:
        if len(value) > max_length or not LABEL.fullmatch(value):
            hint = f"Use at most {max_length} ASCII letters, digits, '_', '-' and '.'. Do not start with '-' or '.'."
            self.add_error(invalid_option(f"{value[:80]!r} is not a valid {option}.", hint))

    def _check_masking(self, instances: Collection[DesiredInstance], secrets: Collection[str]) -> None:
        """Ansible masks a secret wherever it occurs in a result, so later tasks would act on a damaged name."""
        message = (
            "The name or its group contains a password, token or other secret of this task. "
            "Ansible would mask that part of it in the result."
        )
        for desired in instances:
            if any(secret in desired.name or secret in (desired.group or "") for secret in secrets if secret):
                self.add_error(ErrorDetail(Code.INVALID_NAME, message, "Change the secret or the name."), desired.name)

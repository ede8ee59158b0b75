# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns a module's options into a Request, and finds every invalid value. It sends no request to the cloud."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._names.mistakes import refuse_masked
from ..._names.parse import MAX_NAMES, NamesError, parse_names
from ..._names.rules import check_names
from ..model.desired import ONE, Amount, DesiredAttachment, DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..model.observed import Kind
from ..model.request import Extras, OnDrift, OnExtra, OnFailure, Request, Selection, UndoRecord
from ..provider.interface import Group, Provider
from .guards import UNSET_VARIABLE, check_combinations
from .quantities import read_amount, read_duration
from .template_options import read_options, read_volumes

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
        selection = self._selection(params) if params["all"] or params["expired"] else None
        entries = [] if selection else self._entries(params)
        instances = self._instances(params, entries)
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
            deployment=params["deployment"],
            on_failure=OnFailure.KEEP if is_teardown else OnFailure(params["on_failure"]),
            on_drift=OnDrift(params["on_drift"]),
            selection=selection,
            extras=self._extras(params, entries) if params["on_extra"] != OnExtra.IGNORE and entries else None,
            confirmed_ready=None if confirmed is None else frozenset(self.names(confirmed)),
            in_batches=confirmed is not None,
            undo=self._undo(params["undo"]) if is_teardown and params.get("undo") is not None else None,
            timeout=params["timeout"],
            **{flag: params[flag] for flag in FLAGS},
        )

    def location(self, params: Mapping[str, Any], *, may_be_omitted: bool) -> str | None:
        """None if the task leaves the location out, which means every zone or region."""
        option = self.provider.capabilities.location_option
        if may_be_omitted and option and params.get(option) is None and option not in params.get("blank_options", ()):
            return None
        given = {key: value for key, value in params.items() if value is not None}
        return self.provider.read_location(given, self.add_error)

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

    def _selection(self, params: Mapping[str, Any]) -> Selection:
        goal = Goal(params["state"])
        return Selection(
            deployment=None if params["all_deployments"] else params["deployment"],
            location=self.location(params, may_be_omitted=True),
            goal=goal,
            max_unavailable=self._max_unavailable(params, {}),
            volumes=read_volumes(params.get("data_volumes") or (), _ignore) if goal is Goal.ABSENT else (),
            expired_at=self.now if params["expired"] else None,
        )

    def _extras(self, params: Mapping[str, Any], entries: Sequence[Entry]) -> Extras:
        action = OnExtra(params["on_extra"])
        locations = set()
        groups: dict[str | None, tuple[DesiredAttachment, ...]] = {}
        for entry, names in entries:
            group = entry.get("group")
            if action is OnExtra.DELETE and not names and not entry.get("allow_empty") and not self.errors:
                subject = f"the group {group!r}" if group else "an entry of groups" if params["groups"] else "the task"
                hint = f"{UNSET_VARIABLE} To empty a group on purpose, set allow_empty: true in its entry of groups."
                self.add_error(
                    invalid_option(f"on_extra: delete is refused, because {subject} names no instance.", hint)
                )
            options = read_options(self.provider.capabilities, params, entry, _ignore)
            locations.add(self.provider.read_location(options, self.add_error))
            groups[group] = (*groups.get(group, ()), *read_volumes(options.get("data_volumes", ()), _ignore))
        max_delete = read_amount("max_delete", params["max_delete"], 0, self.add_error)
        return Extras(action, max_delete, frozenset(locations), groups)

    def _max_unavailable(self, params: Mapping[str, Any], entry: Mapping[str, Any]) -> Amount:
        value = _inherited("max_unavailable", params, entry)
        return ONE if value is None else read_amount("max_unavailable", value, 1, self.add_error)

    def _instances(self, params: Mapping[str, Any], entries: Sequence[Entry]) -> tuple[DesiredInstance, ...]:
        by_name: dict[str, DesiredInstance] = {}
        for entry, names in entries:
            for desired in self._group(params, entry, names) if names else ():
                if by_name.setdefault(desired.name, desired) is not desired:
                    hint = "An instance can belong to only one group. Remove the name from the other group."
                    self.add_error(ErrorDetail(Code.INVALID_NAME, "The name is in two groups.", hint), desired.name)
        self._check_claims(by_name.values())
        return tuple(by_name.values())

    def _group(
        self, params: Mapping[str, Any], entry: Mapping[str, Any], names: tuple[str, ...]
    ) -> Iterator[DesiredInstance]:
        group, goal = entry.get("group"), Goal(params["state"])
        if group is not None:
            self._check_label("group", group, MAX_GROUP_LENGTH)
        # A teardown reads only the location and which volumes to keep, so it ignores any other mistake.
        add_error = _ignore if goal is Goal.ABSENT else self.add_error
        options = read_options(self.provider.capabilities, params, entry, add_error)
        location = self.provider.read_location(options, self.add_error)
        volumes = read_volumes(options.get("data_volumes", ()), add_error)
        template, max_unavailable, expires = None, ONE, None
        if goal is not Goal.ABSENT:
            template = self.provider.read_template(Group(group, names, location, options, volumes), add_error)
            max_unavailable = self._max_unavailable(params, entry)
            expires_in = _inherited("expires_in", params, entry)
            if expires_in is not None and (seconds := read_duration("expires_in", expires_in, add_error)):
                expires = math.ceil(self.now + seconds)
        for name in names:
            address = template.address_for(name) if template else None
            attachments = (address, *volumes) if address else volumes
            yield DesiredInstance(
                name, group, location, template, attachments, goal, max_unavailable, expires, "user_data" in options
            )

    def _check_claims(self, instances: Collection[DesiredInstance]) -> None:
        names_by_claim = defaultdict(list)
        for desired in instances:
            for claim in desired.template.claims_of(desired.name) if desired.template else ():
                names_by_claim[claim].append(desired.name)
        for claim, names in names_by_claim.items():
            if len(names) > 1:
                message = f"The {claim} can belong to one instance, but both {names[0]!r} and {names[1]!r} ask for it."
                self.add_error(invalid_option(message, "Put each name in its own group, with its own value."))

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

    def _undo(self, result: Mapping[str, Any]) -> dict[str, UndoRecord]:
        """Refuses a damaged result, because the resources that it hides would look deleted."""
        try:
            without_id = {(each["instance"], each["kind"]) for each in result.get("leftovers", ()) if not each["id"]}
            records = {instance["name"]: _undo_record(instance, without_id) for instance in result["instances"]}
            refuse_masked(str([(name, each.created) for name, each in records.items()]))
        except NamesError:
            hint = "Delete the instances by name instead, without undo."
            self.add_error(invalid_option("Ansible has masked a name or an id in undo.", hint))
            return {}
        except (KeyError, TypeError, ValueError):
            hint = "Pass the whole registered result, or leave the option out."
            self.add_error(invalid_option("undo is not a result of this module.", hint))
            return {}
        return records


def _ignore(detail: ErrorDetail) -> None:
    """For options whose mistakes do not matter to this task."""


def _inherited(option: str, params: Mapping[str, Any], entry: Mapping[str, Any]) -> Any:
    return params[option] if entry.get(option) is None else entry[option]


def _undo_record(instance: Mapping[str, Any], without_id: Collection[tuple[str, str]]) -> UndoRecord:
    created = [each for each in instance["resources"] if each["created"] is True and each["id"]]
    return UndoRecord(
        instance_id=str(instance["id"]),
        created=frozenset((Kind(each["kind"]), str(each["id"])) for each in created),
        location=instance.get("location"),
        created_without_id=frozenset(kind for kind in Kind if (instance["name"], kind.value) in without_id),
    )

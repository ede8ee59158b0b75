# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a module's options to a Task, with all that is wrong in them. Sends no request."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..._names.doubts import refuse_masked
from ..._names.parse import MAX_NAMES, NamesError, parse_names
from ..._names.rules import check_names
from ..model.desired import DesiredInstance, Goal
from ..model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..model.observed import Kind
from ..model.request import OnFailure, Request, UndoRecord
from ..provider.interface import Group, Provider
from .template_options import read_options, read_volumes

LABEL = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")
LONGEST_GROUP = 32
LONGEST_DEPLOYMENT = 63
FLAGS = ("adopt", "update_existing", "recreate_failed", "purge_volumes", "preflight", "wait")


@dataclass
class Reader:
    """Reads on past the first mistake, so that the user learns of them all in one go."""

    provider: Provider
    errors: list[InstanceError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_error(self, detail: ErrorDetail, name: str | None = None) -> None:
        error = InstanceError(name, Stage.VALIDATE, detail)
        if name is not None or error not in self.errors:
            self.errors.append(error)

    def request(self, params: Mapping[str, Any], secrets: Collection[str] = ()) -> Request:
        state = Goal(params["state"])
        desired_instances = self._specs(params, state)
        self.check_names([desired.name for desired in desired_instances])
        self.check_common(params)
        self._check_masking(desired_instances, secrets)
        if params["timeout"] < 1:
            self.add_error(invalid_option("timeout must be at least 1 second."))
        if state is not Goal.ABSENT and params.get("undo"):
            self.add_error(invalid_option("undo removes what an earlier run created.", "Set state: absent."))
        return Request(
            desired_instances=desired_instances,
            deployment=params["deployment"],
            state=state,
            on_failure=OnFailure(params["on_failure"]),
            undo=self._undo(params["undo"]) if state is Goal.ABSENT and params.get("undo") is not None else None,
            timeout=params["timeout"],
            **{flag: params[flag] for flag in FLAGS},
        )

    def names(self, value: object) -> tuple[str, ...]:
        try:
            parsed = parse_names(value)
        except NamesError as error:
            self.add_error(ErrorDetail(Code.INVALID_NAME, error.cause, error.mend))
            return ()
        if parsed.repeated:
            shown = ", ".join(parsed.repeated[:10])
            self.warnings.append(f"Names that are given more than once count once: {shown}")
        return parsed.names

    def check_names(self, names: list[str]) -> None:
        for bad in check_names(self.provider.capabilities.rule, names):
            hint = f"Try {bad.suggestion!r}{', or put commas between several names' if ' ' in bad.name else ''}."
            self.add_error(ErrorDetail(Code.INVALID_NAME, f"The name {bad.problem}.", hint), bad.name)

    def check_common(self, params: Mapping[str, Any]) -> None:
        for detail in params.get(
            "refused", ()
        ):  # The module has replaced these values, so that nothing can quote them.
            self.add_error(detail)
        self._check_label("deployment", params["deployment"], LONGEST_DEPLOYMENT)
        for option in ("concurrency", "api_timeout"):
            if params.get(option, 1) < 1:
                self.add_error(invalid_option(f"{option} must be at least 1."))

    def _entries(self, params: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        names, groups = params.get("names"), params.get("groups")
        if names is None and groups is None:
            self.warnings.append("Neither names nor groups was given, so there is nothing to do.")
        if names and groups:
            self.add_error(invalid_option("names and groups cannot both be given.", "Make the names one more group."))
        return list(groups or [{"names": names}])

    def _specs(self, params: Mapping[str, Any], state: Goal) -> tuple[DesiredInstance, ...]:
        desired_instances: dict[str, DesiredInstance] = {}
        for entry in self._entries(params):
            names = self.names(entry.get("names"))
            if len(desired_instances) + len(names) > MAX_NAMES:
                self.add_error(
                    ErrorDetail(Code.INVALID_NAME, f"There are more than {MAX_NAMES:,} names.", "Split the task.")
                )
                return ()
            for desired in self._group(params, entry, names, state) if names else ():
                if desired_instances.setdefault(desired.name, desired) is not desired:
                    hint = "An instance belongs to one group: remove it from the other."
                    self.add_error(ErrorDetail(Code.INVALID_NAME, "The name is in two groups.", hint), desired.name)
        self._check_claims(desired_instances.values())
        return tuple(desired_instances.values())

    def _group(
        self, params: Mapping[str, Any], entry: Mapping[str, Any], names: tuple[str, ...], state: Goal
    ) -> list[DesiredInstance]:
        label = entry.get("group")
        if label is not None:
            self._check_label("group", label, LONGEST_GROUP)
        # A teardown reads only the location and which volumes to keep, so it ignores any other mistake.
        add_error = (lambda detail: None) if state is Goal.ABSENT else self.add_error
        options = read_options(self.provider.capabilities, params, entry, add_error)
        location = self.provider.read_location(options, self.add_error)
        volumes = read_volumes(options.get("data_volumes", ()), add_error)
        if state is Goal.ABSENT:
            return [DesiredInstance(name, label, location, attachments=volumes) for name in names]
        template = self.provider.read_template(Group(label, names, location, options, volumes), add_error)
        return [
            DesiredInstance(
                name,
                label,
                location,
                template,
                (address, *volumes) if (address := template.address_for(name)) else volumes,
            )
            for name in names
        ]

    def _check_claims(self, desired_instances: Collection[DesiredInstance]) -> None:
        claimants = defaultdict(list)
        for desired in desired_instances:
            for claim in desired.template.claims_of(desired.name) if desired.template else ():
                claimants[claim].append(desired.name)
        for claim, names in claimants.items():
            if len(names) > 1:
                message = f"The {claim} can belong to one instance, but both {names[0]!r} and {names[1]!r} ask for it."
                self.add_error(invalid_option(message, "Give each name its own, in a group of its own."))

    def _check_label(self, option: str, value: str, longest: int) -> None:
        if len(value) > longest or not LABEL.fullmatch(value):
            self.add_error(
                invalid_option(
                    f"{value[:80]!r} is not a valid {option}.",
                    f"Use at most {longest} ASCII letters, digits, '_', '-' and '.', with no '-' or '.' first.",
                )
            )

    def _check_masking(self, desired_instances: Collection[DesiredInstance], secrets: Collection[str]) -> None:
        """Ansible masks a secret wherever it occurs in a result, so later tasks would act on a damaged name."""
        detail = ErrorDetail(
            Code.INVALID_NAME,
            "A password, token or other secret of this task is part of the name or of its group, "
            "and Ansible would mask it in the result.",
            "Change the secret or the name.",
        )
        for desired in desired_instances:
            if any(secret in desired.name or secret in (desired.group or "") for secret in secrets if secret):
                self.add_error(detail, desired.name)

    def _undo(self, result: Mapping[str, Any]) -> dict[str, UndoRecord]:
        """Whatever would hide the earlier run's resources is refused, or they would pass for gone."""
        try:
            unsure = {(each["instance"], each["kind"]) for each in result.get("leftovers", ()) if not each["id"]}
            earlier = {instance["name"]: _earlier(instance, unsure) for instance in result["instances"]}
            refuse_masked(str([(name, each.created) for name, each in earlier.items()]))
        except NamesError:
            self.add_error(invalid_option("Ansible has masked a name or an id in undo.", "Tear down by name instead."))
            return {}
        except (KeyError, TypeError, ValueError):
            self.add_error(invalid_option("undo is not a result of this module.", "Pass a whole result, or omit it."))
            return {}
        return earlier


def _earlier(instance: Mapping[str, Any], unsure: Collection[tuple[str, str]]) -> UndoRecord:
    created = [each for each in instance["resources"] if each["created"] is True and each["id"]]
    return UndoRecord(
        instance_id=str(instance["id"]),
        created=frozenset((Kind(each["kind"]), str(each["id"])) for each in created),
        location=instance.get("location"),
        unsure=frozenset(kind for kind in Kind if (instance["name"], kind.value) in unsure),
    )

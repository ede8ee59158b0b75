# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the result, which has the same keys in success, in failure and in check mode."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..apply.instance_run import InstanceRun
from ..model.desired import DesiredInstance
from ..model.errors import InstanceError, Record, error_record
from ..model.formatting import some_of
from ..model.request import Request
from .changes import diff_of
from .instances import InstanceResult, Mode
from .message import drift_warnings, format_message
from .outcomes import SUCCESSES, Outcome
from .records import exception_of


@dataclass(frozen=True)
class Report:
    result: Record
    warnings: list[str]
    diff: Record | None = None
    requests: Sequence[Record] = ()

    @property
    def failed(self) -> bool:
        return bool(self.result["errors"])


def build_report(
    runs: Sequence[InstanceRun],
    mode: Mode,
    errors: Sequence[InstanceError],
    warnings: Sequence[str],
    default_location: str = "",
    requests: Sequence[Record] = (),
) -> Report:
    errors_by_name = defaultdict(list)
    for error in dict.fromkeys(errors):
        errors_by_name[error.name].append(error)
    results = [InstanceResult(run, mode, errors_by_name.get(run.desired.name, ())) for run in runs]
    all_errors = [*errors_by_name[None], *(error for each in results for error in each.errors)]
    result: Record = {
        "changed": any(each.changed for each in results),
        "names": [each.name for each in results],
        "instances": [each.record(default_location) for each in results],
        "summary": {outcome.value: [each.name for each in results if each.outcome is outcome] for outcome in Outcome},
        "errors": [error_record(error) for error in all_errors],
        "leftovers": [record for each in results for record in each.leftovers()],
        "kept": [record for each in results for record in each.kept()],
        **exception_of(all_errors),
    }
    unsent = [step.label for each in results for step in each.unsent_steps()]
    result["msg"] = format_message(result, mode, unsent, is_teardown=all(run.desired.is_absent for run in runs))
    all_warnings = [*warnings, *drift_warnings(result["instances"]), *_resource_warnings(results)]
    return Report(result, all_warnings, diff_of({each.name: each.diff_steps() for each in results}), requests)


def skipped_result(instances: tuple[DesiredInstance, ...]) -> Record:
    """The result of a task that did not begin, for the role."""
    request = Request(instances=instances)
    return build_report([InstanceRun(request, desired) for desired in instances], Mode.REFUSED, [], []).result


def _resource_warnings(results: Sequence[InstanceResult]) -> Iterator[str]:
    resources = {
        "These resources belong to the named instances, but are now attached elsewhere, so they were left alone": (
            resource for each in results for resource in each.observed.attached_elsewhere
        ),
        "These volumes carry the mark of an instance, but they are copies or were renamed, so they are never deleted": (
            resource for each in results for resource in each.copies()
        ),
        "These resources belong to the named instances and are still billed, but they are attached to nothing": (
            resource for each in results for resource in each.unused()
        ),
        "These resources were created for another name, so they were not deleted. "
        "To delete them, run state: absent for the name that leftovers or kept gives": (
            resource for each in results for resource in each.of_other_names()
        ),
    }
    for text, found in resources.items():
        if labels := [f"{each.kind.value} {each.id}" for each in found]:
            yield f"{text}: {some_of(labels)}"
    succeeded = (each for each in results if each.outcome in SUCCESSES)
    if names := [each.name for each in succeeded if sum(not one.deleting for one in each.observed.instances) > 1]:
        yield f"Another run created a duplicate of these instances, and is expected to delete it: {some_of(names)}"

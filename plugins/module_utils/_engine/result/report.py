# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the result, which has the same keys in success, in failure and in check mode."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ..apply.instance_run import InstanceRun
from ..apply.shared import SharedRun
from ..model.desired import DesiredInstance
from ..model.errors import InstanceError, Record, error_record
from ..model.plan import Step
from ..model.request import Request
from .changes import diff_of
from .instances import InstanceResult, Mode
from .message import format_message
from .outcomes import Outcome
from .records import exception_of
from .shared import SharedResult
from .warnings import warnings_of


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
    request: Request,
    runs: Sequence[InstanceRun],
    mode: Mode,
    errors: Sequence[InstanceError],
    warnings: Sequence[str],
    *,
    shared: SharedRun | None = None,
    default_location: str = "",
    unconfirmed: Sequence[InstanceRun] = (),
    requests: Sequence[Record] = (),
) -> Report:
    # With `all`, two instances can share a name. Each gets the error of its own plan from that plan.
    of_plans = {run.plan.error for run in runs if run.plan}
    errors_by_name = defaultdict(list)
    for error in dict.fromkeys(errors):
        if error not in of_plans:
            errors_by_name[error.name].append(error)
    common = SharedResult(shared, mode) if shared else None
    results = [
        InstanceResult(
            run,
            mode,
            errors_by_name.get(run.desired.name, ()),
            has_new_rules=bool(common and common.has_new_rules(run)),
            lacks_rules=bool(common and common.lacks_rules(run)),
        )
        for run in runs
    ]
    records = {
        each: each.record(default_location, common.resources_of(run) if common else ())
        for each, run in zip(results, runs, strict=True)
    }
    named = [each for each in results if not each.desired.is_extra]
    extras = [each for each in results if each.desired.is_extra]
    summarised = [*named, *(each for each in extras if each.outcome is Outcome.DELETED)]
    all_errors = [*errors_by_name[None], *(error for each in results for error in each.errors)]
    details = {error.detail for error in all_errors}
    all_errors += [error for error in (common.errors if common else ()) if error.detail not in details]
    shortfall = [each.shortfall for each in named if each.shortfall]
    if all_errors:
        # The task has failed, so `min_count` excuses no name.
        for each in (each for each in named if each.shortfall and not each.errors):
            records[each]["error"] = each.shortfall and error_record(each.shortfall)
        all_errors, shortfall = [*all_errors, *shortfall], []
    result: Record = {
        "changed": any(each.changed for each in results) or bool(common and common.changed),
        "names": [each.name for each in named],
        "instances": [records[each] for each in named],
        "extra": [records[each] for each in extras],
        "summary": {
            outcome.value: [each.name for each in summarised if each.outcome is outcome] for outcome in Outcome
        },
        "unconfirmed": [run.desired.name for run in unconfirmed],
        "errors": [error_record(error) for error in all_errors],
        "shortfall": [error_record(error) for error in shortfall],
        "leftovers": [record for each in results for record in each.leftovers()],
        "kept": [record for each in results for record in each.kept()],
        **exception_of(all_errors),
    }
    unsent = [step.label for each in results for step in each.unsent_steps()]
    all_warnings = [*warnings, *warnings_of(request, result, results)]
    diff = diff_of(_diff_steps([*results, *(other for each in results for other in each.remains if other.changed)]))
    if common:
        result["leftovers"] += common.leftovers(list(runs))
        unsent += [step.label for step in common.unsent_steps()]
        all_warnings += common.warnings(list(runs))
        for heading, before, after in common.diff():
            diff["before"][heading], diff["after"][heading] = before, after
    result["msg"] = format_message(result, request, mode, unsent)
    return Report(result, all_warnings, diff, requests)


def skipped_result(instances: tuple[DesiredInstance, ...]) -> Record:
    """The result of a task that did not begin, for the role."""
    request = Request(instances=instances)
    return build_report(request, [InstanceRun(request, desired) for desired in instances], Mode.REFUSED, [], []).result


def _diff_steps(results: Sequence[InstanceResult]) -> dict[str, list[Step]]:
    counts = Counter(each.name for each in results)

    def heading(desired: DesiredInstance) -> str:
        place = ", ".join(filter(None, [desired.deployment, desired.location]))
        return desired.name if counts[desired.name] == 1 else f"{desired.name} ({place})"

    return {heading(each.desired): each.diff_steps() for each in results}

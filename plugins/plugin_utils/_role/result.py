# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""`launch_result`: the module's result, amended by what the wait and the rollback found."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._engine.errors import Code, Fault, Problem, Stage, invalid_option
from ...module_utils._engine.lane import Lane
from ...module_utils._engine.model import Kind, Spec
from ...module_utils._engine.outcomes import Outcome
from ...module_utils._engine.records import Record, stray_record
from ...module_utils._engine.report import Mode, report
from ...module_utils._engine.story import account, headline, some_of
from ...module_utils._engine.task import State, Task

KEYS = ("changed", "msg", "names", "instances", "summary", "errors", "leftovers", "kept")


def refusal(specs: Sequence[Spec], problems: Sequence[Problem]) -> Record:
    task = Task(specs=tuple(specs))
    return report(task, [Lane(task, spec) for spec in specs], Mode.REFUSED, problems, ()).result


def without_answer(specs: Sequence[Spec], failure: Record) -> Record:
    """For a module that Ansible refused to start, or that died. Only the latter can have sent a write."""
    message = str(failure.get("msg") or "The module gave no result.")
    if not failure.keys() & {"rc", "module_stderr", "unreachable"}:
        fault = invalid_option(message, "Mend launch_options or launch_groups.")
        return refusal(specs, [Problem(None, Stage.VALIDATE, fault)])
    fault = Fault(Code.INTERRUPTED, f"The module ended without a result: {message}", "Run with -vvv to see more.")
    result = refusal(specs, [Problem(None, Stage.CREATE, fault)])
    instances = [{**instance, "outcome": "unknown"} for instance in result["instances"]]
    return {**result, "changed": True, "instances": instances}


def created_in(instance: Record) -> list[Record]:
    return [resource for resource in instance["resources"] if resource["created"]]


def is_new(instance: Record) -> bool:
    return any(resource["kind"] == "instance" for resource in created_in(instance))


class Result:
    def __init__(self, launched: Record) -> None:
        self._launched = launched
        self._changed: bool = launched["changed"]
        self._leftovers: list[Record] = list(launched["leftovers"])
        self._later_errors: list[Record] = []
        self.instances: list[Record] = [dict(instance) for instance in launched["instances"]]
        self.reachable: list[str] = []
        self.unreachable: list[str] = []
        self.notes: list[str] = []

    @property
    def was_refused(self) -> bool:
        return bool(self._launched["errors"]) and not self._changed

    def note_change(self) -> None:
        self._changed = True

    def add_errors(self, errors: Sequence[Record]) -> None:
        self._later_errors += errors
        first = {error["name"]: error for error in reversed(errors)}
        for instance in self.instances:
            instance["error"] = instance["error"] or first.get(instance["name"])

    def add_rollback(self, doomed: Sequence[Record], undone: Record) -> None:
        """`doomed` are some of `instances`, and `undone` is the result of their teardown with `undo`."""
        self.add_errors([{**error, "step": "rollback"} for error in undone["errors"]])
        afterwards = {instance["name"]: instance for instance in undone["instances"]}
        names = {instance["name"] for instance in doomed}
        self._leftovers = [each for each in self._leftovers if each["instance"] not in names]
        for instance in doomed:
            name, after = instance["name"], afterwards.get(instance["name"])
            if after and after["status"] != "unknown" and after["outcome"] != "skipped":
                _bring_up_to_date(instance, after)
                self._leftovers += [each for each in undone["leftovers"] if each["instance"] == name]
            else:
                instance["outcome"] = after["outcome"] if after and after["outcome"] == "unknown" else "partial"
                self._leftovers += [stray_record(**_identity(each), instance=name) for each in created_in(instance)]

    def record(self, state: str, *, predicted: bool) -> Record:
        errors = [*self._launched["errors"], *self._later_errors]
        record = {
            **{key: self._launched[key] for key in KEYS},
            "changed": self._changed,
            "failed": bool(errors),
            "instances": self.instances,
            "summary": {
                outcome.value: [each["name"] for each in self.instances if each["outcome"] == outcome.value]
                for outcome in Outcome
            },
            "errors": errors,
            "leftovers": self._leftovers,
            "reachable": self.reachable,
            "unreachable": self.unreachable,
        }
        return {**record, "msg": self._story(record, State(state), predicted)}

    def _story(self, record: Record, state: State, predicted: bool) -> str:
        ready = [f"Ready, and in the inventory: {some_of(self.reachable)}."] if self.reachable and not predicted else []
        if not record["errors"]:
            return "\n".join([self._launched["msg"], *ready])
        untouched = not (self._changed or self._later_errors)
        refused = untouched and all(error["step"] in ("validate", "preflight") for error in record["errors"])
        unfinished = state is not State.ABSENT and any(each["error"] and is_new(each) for each in self.instances)
        otherwise = ", or remove the new hosts that failed with launch_state: absent" if unfinished else ""
        lines = [
            self._own_headline() if self._later_errors else headline(record, refused=refused),
            *account(record, state, refused=refused, predicted=predicted),
            *self.notes,
            *ready,
            f"Next: mend the cause and run the role again{otherwise}.",
        ]
        return "\n".join(lines)

    def _own_headline(self) -> str:
        """The engine's speaks of instances alone."""
        if not self.unreachable:
            return "The role could not finish."
        missing, total = len(self.instances) - len(self.reachable), len(self.instances)
        return f"{missing} of {total} hosts {'is' if missing == 1 else 'are'} not ready."


def _identity(resource: Record) -> Record:
    return {"kind": Kind(resource["kind"]), "resource_id": resource["id"], "name": resource["name"]}


def _bring_up_to_date(instance: Record, after: Record) -> None:
    created = {(each["kind"], each["id"]) for each in created_in(instance)}
    resources = [{**each, "created": (each["kind"], each["id"]) in created} for each in after["resources"]]
    if after["outcome"] == "unknown":
        outcome = "unknown"
    elif after["error"] or after["id"] or any(each["created"] for each in resources):
        outcome = "partial"  # As the modules call an older instance whose new address or volume was taken back.
    else:
        outcome = "rolled_back"
    instance.update({key: after[key] for key in ("id", "status", "public_ip", "private_ip", "ipv6")})
    instance.update(outcome=outcome, resources=resources)

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The role's course: check, launch, wait, roll back, and keep the inventory file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...module_utils._engine.errors import Code, Fault, Problem, Stage, invalid_option
from ...module_utils._engine.outcomes import AS_ASKED
from ...module_utils._engine.records import Record, error_record
from ...module_utils._engine.story import some_of
from ...module_utils._login.client import login_arguments, quote_path
from ...module_utils._login.files import read_key_start
from ...module_utils._login.model import TaskError
from ...module_utils._names.doubts import refuse_masked
from ...module_utils._names.errors import NamesError
from . import inventory_file
from .hosts import Host, address_of, host_key_alias, host_of, place_of
from .request import Request
from .result import Result, created_in, is_new, refusal, without_answer

RunModule = Callable[[str, Record], Record]
MASKED = Fault(
    Code.INVALID_OPTION,
    "Ansible has masked part of what the cloud said about the instance, because a secret occurs in it.",
    "Use passwords, tokens and user data that are no part of any address, id or status.",
)


@dataclass(frozen=True)
class Launch:
    request: Request
    run_module: RunModule
    check_mode: bool
    rivals: Sequence[str] = ()  # Hosts of the play that ask for other instances.

    def run(self) -> tuple[Record, list[Host]]:
        """Gives `launch_result`, and the hosts that are ready."""
        request = self.request
        if problems := [*request.problems(), *self._problems_around()]:
            return Result(refusal(request.specs, problems)).record(request.state, predicted=False), []

        result = Result(self._run_instance_module(request.module_arguments()))
        if request.wants_hosts:
            self._roll_back(result, refusing=self._wait(result))
        reachable = set(result.reachable)
        # What check mode did not create has no address, and Ansible would connect to its name instead.
        ready = [each for each in result.instances if each["name"] in reachable and address_of(each, request.address)]
        hosts = [host_of(request, instance) for instance in ready]
        if request.inventory_file:
            self._keep_file(request.inventory_file, result, hosts)
        return result.record(request.state, predicted=self.check_mode), hosts

    def _problems_around(self) -> list[Problem]:
        faults = []
        if self.rivals:
            message = (
                f"The role runs once for the play's hosts, but other instances are asked for by {some_of(self.rivals)}."
            )
            hint = (
                'Give all the same place and names, such as launch_names: "{{ ansible_play_batch }}", or set serial: 1.'
            )
            faults.append(invalid_option(message, hint))
        try:
            if self.request.inventory_file:
                inventory_file.check(self.request.inventory_file)
        except inventory_file.InventoryFileError as error:
            faults.append(error.fault)
        try:
            if self.request.wants_hosts:
                self._check_login()
        except TaskError as error:
            faults.append(error.problem.fault)
        return [Problem(None, Stage.VALIDATE, fault) for fault in faults]

    def _check_login(self) -> None:
        """Raises what the wait is bound to fail on, in any environment, before there is an instance to pay for."""
        request = self.request
        if request.known_hosts_file:
            quote_path(request.known_hosts_file)
        if request.wait_for != "none":
            login_arguments(
                user=request.user or "",
                port=request.ssh_port,
                key_file=request.private_key_file or "",
                common_args=request.ssh_common_args or "",
            )
        if request.wait_for in ("login", "cloud_init") and request.private_key_file:
            read_key_start(request.private_key_file)

    def _run_instance_module(self, arguments: Record) -> Record:
        answer = self.run_module(self.request.cloud.module, arguments)
        return answer if "instances" in answer else without_answer(self.request.specs, answer)

    def _wait(self, result: Result) -> set[str]:
        """Gives the names that are themselves to blame for not being ready."""
        request = self.request
        faults = {each["name"]: fault for each in result.instances if (fault := self._objection(each))}
        result.add_errors([error_record(Problem(name, Stage.VALIDATE, fault)) for name, fault in faults.items()])
        waiting = [each for each in result.instances if _is_up(each) and each["name"] not in faults]
        answer = self._log_in(waiting)
        result.add_errors(answer["errors"])
        result.reachable = list(answer["reachable"])
        failed = {*faults, *(each["name"] for each in waiting)} - set(result.reachable)
        result.unreachable = [each["name"] for each in result.instances if each["name"] in failed]

        refusing = {error["name"] for error in answer["errors"] if error["step"] != "validate"}
        wait_failed = any(error["name"] is None for error in answer["errors"])
        if not wait_failed and (result.reachable or not refusing):
            return refusing
        if request.on_failure != "keep":
            cause = "the wait itself failed" if wait_failed else "none let us in: check the user, the key and the route"
            result.notes.append(f"No host was rolled back for its login, because {cause}.")
        return set()

    def _objection(self, instance: Record) -> Fault | None:
        wanted = self.request.address
        address = address_of(instance, wanted)
        if _is_masked(*(instance[key] for key in ("name", "group", "outcome", "status", "id")), address):
            return MASKED
        if _is_up(instance) and not address and not (self.check_mode and instance["outcome"] != "unchanged"):
            kind = "" if wanted == "auto" else f"{wanted} "
            hint = "Ask for one in launch_options, or change launch_address."
            return invalid_option(f"The instance has no {kind}address.", hint)
        return None

    def _log_in(self, instances: Sequence[Record]) -> Record:
        request = self.request
        if not instances or request.wait_for == "none":
            return {"reachable": [each["name"] for each in instances], "errors": []}
        hosts = [
            {
                "name": each["name"],
                "address": address_of(each, request.address),
                "host_key_alias": host_key_alias(request.provider, each),
            }
            for each in instances
        ]
        arguments = {
            "hosts": hosts,
            "until": request.wait_for,
            "timeout": request.wait_timeout,
            "user": request.user,
            "port": request.ssh_port,
            "private_key_file": request.private_key_file,
            "ssh_common_args": request.ssh_common_args,
            "known_hosts_file": request.known_hosts_file,
        }
        answer = self.run_module("wait_for_login", {key: each for key, each in arguments.items() if each is not None})
        return answer if "errors" in answer else {"reachable": [], "errors": without_answer((), answer)["errors"]}

    def _roll_back(self, result: Result, refusing: set[str]) -> None:
        request = self.request
        doomed = [each for each in result.instances if each["name"] in refusing and is_new(each)]
        if not doomed or request.on_failure == "keep":
            return
        if request.on_failure == "rollback_all":
            doomed = [each for each in result.instances if created_in(each)]
        # With a damaged id, the teardown would take a resource for gone that it never found.
        masked = [each for each in doomed if _is_masked(each["name"], each["location"], each["resources"])]
        result.add_errors([error_record(Problem(each["name"], Stage.ROLLBACK, MASKED)) for each in masked])
        if doomed := [each for each in doomed if each not in masked]:
            self._undo(result, doomed)
            names = {each["name"] for each in doomed}
            result.reachable = [name for name in result.reachable if name not in names]

    def _undo(self, result: Result, doomed: Sequence[Record]) -> None:
        undone = self._run_instance_module(self._undoing(doomed))
        # One protected instance has the whole teardown refused, and must not save the others.
        skipped = {each["name"] for each in undone["instances"] if each["outcome"] == "skipped" and not each["error"]}
        held_up = skipped if all(error["name"] for error in undone["errors"]) and len(skipped) < len(doomed) else set()
        result.add_rollback([each for each in doomed if each["name"] not in held_up], undone)
        if held_up:
            self._undo(result, [each for each in doomed if each["name"] in held_up])

    def _undoing(self, doomed: Sequence[Record]) -> Record:
        names = defaultdict(list)
        for instance in doomed:
            names[instance["location"]].append({"literal": instance["name"]})
        option = self.request.cloud.location_option
        return {
            **self.request.options,
            "groups": [{"names": each, **({option: location} if option else {})} for location, each in names.items()],
            "names": None,
            "state": "absent",
            "on_failure": "keep",
            "undo": {"instances": list(doomed)},
        }

    def _keep_file(self, path: str, result: Result, hosts: Sequence[Host]) -> None:
        request = self.request
        stale = {
            each["name"]: place_of(request.provider, each)
            for each in result.instances
            if _outdates_its_entry(each, request.state)
        }
        # Empty ones too, so that groups['etcd'] is defined for whoever reads the file.
        groups = request.own_groups if request.wants_hosts and not result.was_refused else []
        try:
            if inventory_file.update(path, hosts, stale, groups, check_mode=self.check_mode):
                result.note_change()
        except inventory_file.InventoryFileError as error:
            result.add_errors([error_record(Problem(None, Stage.INVENTORY, error.fault))])


def _is_up(instance: Record) -> bool:
    return instance["outcome"] in AS_ASKED and instance["status"] == "running"


def _outdates_its_entry(instance: Record, state: str) -> bool:
    """Whether the instance that an earlier run wrote down under this name is gone, or going."""
    if instance["outcome"] == "skipped":
        return False
    return instance["status"] == "absent" or is_new(instance) or (state, instance["outcome"]) == ("absent", "pending")


def _is_masked(*values: object) -> bool:
    try:
        refuse_masked(str(values))
    except NamesError:
        return True
    return False

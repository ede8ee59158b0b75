"""A fleet's whole life, one step at a time, and the removal that always ends it."""

from __future__ import annotations

import contextlib
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import login
from .account import Modules
from .settings import NOBODY, Options, Settings

LIST_LAG_SECONDS = 11  # What a cut-off task created may take this long to show in the cloud's lists.
LOGIN_ATTEMPTS, LOGIN_PAUSE_SECONDS = 30, 5
REMOVAL_ATTEMPTS = 3
TIMEOUT_SECONDS = 1800
RESIZE_TIMEOUT_SECONDS = 4 * 3600  # Linode moves the instance to another host.


class StepError(Exception):
    pass


@dataclass
class Step:
    name: str
    result: Options = field(default_factory=dict)  # Of the task that does the step's work.
    tasks: list[Options] = field(default_factory=list)  # The results of all its tasks, with those that only check.
    instances: dict[str, Options] = field(default_factory=dict)  # By name, as the cloud showed them afterwards.
    logins: list[bool] = field(default_factory=list)  # For each key.
    problem: str | None = None
    seconds: float = 0

    @property
    def warnings(self) -> list[str]:
        """Since ansible-core 2.19, a module returns each warning as a mapping."""
        given = (each for task in self.tasks for each in task.get("warnings", ()))
        return list(dict.fromkeys(each if isinstance(each, str) else each.get("event", each)["msg"] for each in given))


@dataclass
class Life:
    settings: Settings
    keys: Sequence[Path]
    modules: Modules
    say: Callable[[str], None]
    sleep: Callable[[float], None] = time.sleep
    steps: dict[str, Step] = field(default_factory=dict)
    may_have_resources: bool = False

    @property
    def names(self) -> tuple[str, str]:
        return f"{self.settings.deployment}-a", f"{self.settings.deployment}-b"

    @property
    def has_passed(self) -> bool:
        return not any(step.problem for step in self.steps.values())

    @property
    def unmarked_resources(self) -> list[str]:
        """The warnings of resources that could not be marked, which no teardown finds."""
        warnings = (each for step in self.steps.values() for each in step.warnings)
        return list(dict.fromkeys(each for each in warnings if "billed until you" in each))

    def run(self) -> None:
        try:
            with contextlib.suppress(StepError):
                self._live()
        finally:
            for attempt in range(REMOVAL_ATTEMPTS):
                if self.may_have_resources:
                    with contextlib.suppress(StepError):
                        self._remove("remove" if attempt == 0 else f"remove, attempt {attempt + 1}")

    def _live(self) -> None:
        cloud, options, (first, second) = self.settings.cloud, self.settings.options, self.names
        ssh = {"port": options.get("login_port", 22), "from": options.get("login_from", NOBODY)}
        peers = {"port": 6443, "from": "deployment"}
        volume = {"name": "data", "size": 10}
        main = {"group": "main", "names": [first], "open_ports": [ssh], "data_volumes": [volume]}
        task = {
            **self.settings.template,
            "groups": [main],
            "authorized_keys": login.public_keys(self.keys),
            "expires_in": "1d",
            "timeout": TIMEOUT_SECONDS,
        }

        with self._step("empty") as step:
            self._read(step)
            _expect(not step.instances, "The deployment already has instances.")
        self.may_have_resources = True
        self._change("launch", task, {first: "create"})
        self._log_in("login", "launch")

        spare = {"group": "main", "names": [second], "open_ports": [ssh]}
        task["groups"] = [main, spare]
        self._change("scale", task, {second: "create"})

        # The cloud may refuse what these steps try, and the later steps do not depend on it.
        ping = {"protocol": "icmp", "from": "2001:db8::1/128"}
        for name, ports in (("change sources", [peers]), ("allow ICMPv6", [peers, ping])):
            with contextlib.suppress(StepError):
                self._change(name, {**task, "groups": [{**each, "open_ports": ports} for each in (main, spare)]}, {})
        main["open_ports"] = spare["open_ports"] = [ssh, peers]
        self._change("change ports", task, {})
        spare["group"] = "spare"
        self._change("change group", task, {second: "update"})

        task["on_drift"], main[cloud.size_option] = "update", options["resize_to"]
        self._change("resize", {**task, "timeout": RESIZE_TIMEOUT_SECONDS}, {first: "resize"})
        volume["size"] = 11
        self._change("grow", task, {first: "grow"})

        if "replace_with" in options:
            task.update({"on_drift": "replace", cloud.image_option: options["replace_with"]})
        state = "present" if "replace_with" in options else "replaced"
        self._change("roll", task, dict.fromkeys(self.names, "replace"), state=state)
        self._log_in("login after the roll", "roll")
        self._change("restart", task, dict.fromkeys(self.names, "restart"), state="restarted")

        task.update(groups=[main, {**spare, "names": [], "allow_empty": True}], on_extra="delete")
        self._change("prune", task, {second: "delete"})

    def _change(self, name: str, task: Options, actions: dict[str, str], state: str = "present") -> None:
        """The task must do these actions. Afterwards, check mode must find nothing left to do."""
        with self._step(name) as step:
            step.result = self._run(step, {**task, "state": state})
            done = {each["name"]: each["actions"] for each in (*step.result["instances"], *step.result["extra"])}
            _expect(step.result["changed"], "The task changed nothing.")
            for instance, action in actions.items():
                _expect(action in done.get(instance, ()), f"Expected {action} on {instance}, but the task did {done}.")
            rerun = self._run(step, {**task, "_ansible_check_mode": True})
            drift = [each for instance in rerun["instances"] for each in instance["drift"]]
            _expect(not rerun["changed"] and not drift, f"A rerun has more to do: {rerun['msg']} {drift or ''}")
            self._read(step)
            statuses = {key: each["status"] for key, each in step.instances.items()}
            _expect(statuses == dict.fromkeys(rerun["names"], "running"), f"The cloud shows {statuses}.")

    def _log_in(self, name: str, after: str) -> None:
        if not self.settings.logs_in:
            return
        options, instance = self.settings.options, self.steps[after].instances[self.names[0]]
        target = options["login_user"], instance["public_ip"] or instance["private_ip"], options.get("login_port", 22)
        with contextlib.suppress(StepError), self._step(name) as step:
            for _attempt in range(LOGIN_ATTEMPTS):
                if self.modules.interrupted or login.logs_in(self.keys[0], *target):
                    break
                self.sleep(LOGIN_PAUSE_SECONDS)
            _expect(not self.modules.interrupted, "Interrupted.")
            step.logins = [login.logs_in(key, *target) for key in self.keys]
            _expect(all(step.logins), f"Only {sum(step.logins)} of the {len(self.keys)} keys could log in.")

    def _remove(self, name: str) -> None:
        if not self.has_passed:
            self.sleep(LIST_LAG_SECONDS)
        task = {"state": "absent", "all": True, "purge_volumes": True, "timeout": TIMEOUT_SECONDS}
        with self._step(name) as step:
            step.result = self._run(step, task, stoppable=False)
            self.sleep(LIST_LAG_SECONDS if not self.has_passed else 0)
            rest = self._run(step, {**task, "_ansible_check_mode": True}, stoppable=False)
            _expect(not rest["changed"], f"Something is left: {rest['msg']}")
            self.may_have_resources = False

    def _read(self, step: Step) -> None:
        console = {"console": 5} if step.name == "restart" else {}
        result = self._run(step, {"all": True, **console}, module_suffix="_info")
        step.instances = {each["name"]: each for each in result["instances"]}

    def _run(self, step: Step, task: Options, module_suffix: str = "", stoppable: bool = True) -> Options:
        _expect(not (stoppable and self.modules.interrupted), "Interrupted.")
        arguments = {**task, **self.settings.scope, "_ansible_verbosity": 3}
        result = self.modules.run(self.settings.cloud.module + module_suffix, arguments, stoppable=stoppable)
        step.tasks.append(result)
        if result.get("failed"):
            raise StepError("Interrupted." if stoppable and self.modules.interrupted else result["msg"])
        return result

    @contextlib.contextmanager
    def _step(self, name: str) -> Iterator[Step]:
        step, started = Step(name), time.monotonic()
        self.steps[name] = step
        self.say(f"{name} ...")
        try:
            yield step
        except Exception as error:  # A reply that nobody expected belongs in the report too.
            step.problem = str(error) if isinstance(error, StepError) else traceback.format_exc()
            self.say(f"{name} FAILED: {step.problem}")
            raise StepError(step.problem) from error
        finally:
            step.seconds = time.monotonic() - started


def _expect(condition: object, problem: str) -> None:
    if not condition:
        raise StepError(problem)

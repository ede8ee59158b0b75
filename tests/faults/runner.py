"""Carries out one trial on a cloud of its own: the task, then a clean rerun and a teardown. The oracle judges each."""

from __future__ import annotations

import contextlib
import itertools
import json
import queue
import random
import tempfile
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from lab.cloud import Held
from lab.faults import Fault, RefusedRead, token_of
from lab.gateway import Exchange, Forward
from lab.wire import Request, Response
from support import sites
from support.modules import ModuleProcess
from support.results import Result
from support.sites import CloudFixture

from . import access_oracle, oracle
from .judge import Judge
from .other_user import CHANGES, OtherUser
from .pause import Pause
from .points import Point, endpoint_of, points_of, signature_of
from .rival import RACES, Rival
from .scenarios import (
    OWN_PORT,
    SCENARIOS,
    USER_DATA,
    AccessScenario,
    FallbackScenario,
    Scenario,
    group_of,
)
from .set_up import set_up
from .snapshots import Snapshot, take_snapshot
from .trial import KILLS, REAL, REFUSED_READS, CleanRun, Trial, Verdict

SPEED = 10
TIMEOUT = 300
# The task's timeout, as much again for a rollback, and the time for which a silent cloud is waited for.
DEADLINE = 2 * TIMEOUT + 120

Sabotage = Callable[[], None]


def run_cleanly(cloud: str, scenario: str, one_name: bool = False) -> CleanRun:
    with _prepared(Trial(cloud, scenario, "rollback_all"), one_name) as run:
        first = len(run.cloud.gateway.log)
        run.cloud.gateway.interceptors.append(run.count_write)
        result = json.loads(run.start().finish()[0])
        points = points_of(run.cloud.gateway.log[first:])
    if run.scenario.volume_quota is None:
        assert not result.get("failed"), f"{cloud} {scenario}: {result['msg']}"
        return CleanRun(points, result, run.writes)
    assert result["summary"]["rolled_back"], f"{cloud} {scenario}: {result['msg']}"
    # The launch has its own scenario, so this one begins after the last write that is not the rollback's.
    first_delete = next(index for index, point in enumerate(points) if point.signature.startswith("DELETE"))
    last_create = max(index for index, point in enumerate(points[:first_delete]) if point.is_write)
    return CleanRun(points[last_create + 1 :], result, run.writes)


def carry_out(trial: Trial, clean: CleanRun | None = None, sabotage: Sabotage | None = None) -> Verdict:
    """`clean` must be given if the trial needs a clean run. `sabotage` plants a bug in the task and its rerun."""
    verdict = Verdict(trial)
    try:
        with _prepared(trial, one_name=trial.kind == "other-user") as run:
            verdict.violations += run.run_task(verdict, clean, sabotage)
            # An event that missed, or a task that wrote nothing, leaves nothing new to recover from.
            if verdict.hits and (run.judge.has_written or run.judge.other_user):
                verdict.violations += run.recover(verdict, clean, sabotage)
    except Exception:
        # A run that cannot be judged counts as a violation, and must not end the campaign.
        verdict.violations.append(f"g: {traceback.format_exc()[-2000:]}")
    verdict.violations = list(dict.fromkeys(verdict.violations))
    return verdict


@contextlib.contextmanager
def _prepared(trial: Trial, one_name: bool) -> Iterator[_Run]:
    scenario = SCENARIOS[trial.scenario]
    if trial.cloud == REAL:
        scenario = scenario.for_the_real_cloud()
    elif one_name:
        scenario = scenario.for_one_name()  # The other user's change is then easier to replay.
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fault-")))
        bare = isinstance(scenario, AccessScenario)
        cloud = stack.enter_context(sites.open_cloud(trial.cloud, directory, speed=SPEED, bare=bare))
        yield _Run(trial, scenario, cloud, stack)


def _lines(requests: Sequence[Exchange]) -> list[str]:
    return [
        f"{each.at % 1000:7.2f} {each.status} {each.request.method} {each.request.target[:200]}" for each in requests
    ]


class _Run:
    def __init__(self, trial: Trial, scenario: Scenario, cloud: CloudFixture, stack: contextlib.ExitStack) -> None:
        self.trial, self.scenario, self.cloud, self._stack = trial, scenario, cloud, stack
        self.rival: Rival | None = None
        self.api_timeout = 60 if trial.cloud == REAL else 3  # In real seconds, which is what a hang costs.
        self.secrets = [USER_DATA.split()[-1], *self._log_in_with_secrets()]
        self._pause: Pause | None = None
        self.writes: Counter[str] = Counter()  # The task's writes that the cloud accepted, by signature.
        self._lock = threading.Lock()
        self._running: queue.Queue[ModuleProcess] = queue.Queue()
        self._unrelated = set_up(trial, scenario, cloud)
        self.judge = Judge(trial, scenario, cloud, self._unrelated)
        self._watching = [self.judge.watch] if self.judge.watch else []

    def start(self, sabotage: Sabotage | None = None, via: CloudFixture | None = None, **options: Any) -> ModuleProcess:
        cloud, module = via or self.cloud, self.cloud.profile.module
        arguments = {**self.scenario.arguments(cloud), "api_timeout": self.api_timeout}
        if self.scenario.state is None:
            module += "_info"
        else:
            arguments.update(timeout=TIMEOUT, on_failure=self.trial.policy)
        return ModuleProcess(module, {**arguments, **options}, cloud.environment, cloud.speed, sabotage)

    def count_write(self, request: Request, forward: Forward) -> Response | None:
        response = forward(request)
        if response and response.status < 400 and self.cloud.backend.is_write(request):
            with self._lock:
                self.writes[signature_of(request)] += 1
        return response

    def run_task(self, verdict: Verdict, clean: CleanRun | None, sabotage: Sabotage | None) -> Iterator[str]:
        cloud, gateway, first = self.cloud, self.cloud.gateway, len(self.cloud.gateway.log)
        interceptors = [self._interceptor(event, point) for event, point in self.trial.events]
        gateway.interceptors += [*interceptors, self.count_write, *self._watching]
        if self.rival:
            self._start_rival(self.rival, sabotage)
        began = time.monotonic()
        self._running.put(module := self.start(sabotage, _ansible_verbosity=4))
        output, errors = module.finish()
        if (time.monotonic() - began) * cloud.speed > DEADLINE:
            yield "g: the task ran past its deadline"
        hits = [event for (event, _point), each in zip(self.trial.events, interceptors, strict=True) if each.hit]
        is_killed = any(event in KILLS for event in hits)
        if "late" in hits or is_killed:
            time.sleep(self.api_timeout + 0.2 if "late" in hits else 0.1)  # A request that was under way arrives.
        gateway.interceptors[:] = self._watching
        rivals = [self.rival.finish()] if self.rival else []
        requests = gateway.log[first:]
        self.judge.has_written = any(exchange.is_write for exchange in requests)
        verdict.hits = len(hits)
        verdict.requests = _lines(requests)
        if self.rival:
            verdict.requests += ["The rival:", *_lines(self.rival.cloud.gateway.log), rivals[0]["msg"]]
        tokens = {token.split()[-1] for exchange in requests if (token := token_of(exchange.request))}
        yield from oracle.clean_output(output + errors, [*self.secrets, *tokens])
        if self.judge.other_user:
            verdict.excused += self.judge.hand_over(self.judge.other_user, bool(json.loads(output).get("failed")))
        now = take_snapshot(cloud, self.judge.ignored - self.judge.bystanders.ids)
        if self.scenario.wipes and (not output or json.loads(output).get("failed")):
            now = now.without_boot_disks()
        yield from self.judge.of_cloud(now, first, is_finished=bool(output) and not json.loads(output).get("failed"))
        if is_killed and not output:
            verdict.ending = "killed"
            return
        verdict.result = json.loads(output)
        yield from self.judge.of_ending(verdict, clean, hits, rivals, now)

    def recover(self, verdict: Verdict, clean: CleanRun | None, sabotage: Sabotage | None) -> Iterator[str]:
        """Each run has a working directory of its own, and shares nothing with the last but the cloud."""
        cloud, scenario, first = self.cloud, self.scenario, len(self.cloud.gateway.log)
        if not (scenario.repeats and verdict.ending in ("succeeded", "warned")):
            if scenario.repeats and clean and self.judge.has_done_everything(self.writes, clean):
                verdict.excused.append("n: the cloud had carried out the task's last write, so the rerun is a new roll")
                self.judge.wipes_asked_for += 1
            yield from self._rerun(verdict, sabotage)
        if self.judge.watch:
            self.judge.watch.expect_a_teardown()
        # The other scenarios show that a teardown finds everything. Without one, a fleet's trial costs a fifth less.
        if not (scenario.is_fleet or scenario.options.get("purge_volumes")):
            self._tear_down(scenario.names)
        now = take_snapshot(cloud)
        verdict.requests += ["The rerun and the teardown:", *_lines(cloud.gateway.log[first:])]
        yield from self.judge.of_others(now, first)
        left = [each for each in now.resources if each.id not in self.judge.ignored and each.name != OWN_PORT]
        if scenario.is_fleet:
            left = [
                each
                for each in left
                if each.id not in self.judge.before.ids and not (each.attached_to or each.kind == "instance")
            ]
        if left and not self.judge.other_user:
            yield f"f: these are left over: {sorted(each.name for each in left)}"
        if self.judge.watch and not self.judge.other_user:
            if self._unrelated.guest:
                cloud.operator.delete(self._unrelated.guest)
                self._tear_down(scenario.names)
            if shared := [each.name for each in cloud.operator.shared() if each not in self._unrelated.shared]:
                yield f"f: these keys and firewalls are left over: {shared}"

    def _tear_down(self, names: Collection[str]) -> None:
        option = self.cloud.profile.placement_option
        places = {key: value for key, value in self.scenario.arguments(self.cloud).items() if key == option}
        self.cloud.run(list(names), state="absent", purge_volumes=True, **places)

    def _rerun(self, verdict: Verdict, sabotage: Sabotage | None) -> Iterator[str]:
        cloud, first = self.cloud, len(self.cloud.gateway.log)
        if self.scenario.volume_quota is not None:
            cloud.operator.allow("volume", 10)
        if isinstance(self.scenario, FallbackScenario) and not self.scenario.has_room_for_all:
            cloud.operator.leave_room(cloud.profile.places[1], None)
        cloud.gateway.interceptors += [self._pause] if self._pause else []
        rerun = cloud.finish(self.start(sabotage, on_failure=self.trial.policy if self.scenario.is_fleet else "keep"))
        if self._pause:
            self._pause.end()
        if verdict.ending == "killed" and self._has_lost_own_port(rerun, first):
            verdict.excused.append("f: the rerun came before the lists showed the server that has the user's own port")
            self.cloud.ok(self.scenario.names[0], state="absent")  # As the rerun's message says.
            cloud.backend.settings.skipped += self.trial.list_lag
            rerun = cloud.finish(self.start(sabotage, on_failure="keep"))
        now = take_snapshot(cloud)
        # After another user's change a rerun may rightly refuse, so it only has to leave their resources alone.
        if not self.judge.other_user:
            yield from (f"f: after the rerun, {each[3:]}" for each in self.judge.of_settings(rerun, now))
            if rerun.failed:
                yield f"f: the rerun did not finish the job: {rerun['msg']}"
            if self.judge.watch:
                yield from access_oracle.no_duplicates(self.scenario, self._unrelated.shared, now)
            yield from (f"f: the rerun did not add {each['name']}" for each in rerun["shortfall"])
        yield from self.judge.of_cloud(now.without_boot_disks() if self.scenario.wipes and rerun.failed else now, first)

    def _has_lost_own_port(self, rerun: Result, first_request: int) -> bool:
        """Whether the killed run and the rerun both created a server on the port, and only that failed the rerun."""
        port = next((each.id for each in self.judge.before.resources if each.name == OWN_PORT), None)
        if not (port and self.trial.list_lag and rerun.failed):
            return False
        log = self.cloud.gateway.log
        has_created = (
            any(each.request.path.endswith("/servers") and port.encode() in each.request.body for each in requests)
            for requests in (log[:first_request], log[first_request:])
        )
        name = self.scenario.names[0]
        return all(has_created) and all(
            each["name"] == name and OWN_PORT in each["message"] for each in rerun["errors"]
        )

    def _interceptor(self, event: str, point: Point) -> Fault | RefusedRead | OtherUser | Rival:
        gateway = self.cloud.gateway
        is_due = point.matcher(gateway)
        if event in REFUSED_READS:
            return RefusedRead(REFUSED_READS[event], gateway, is_due, endpoint_of)
        if event in CHANGES:
            own_instance = self.cloud.operator.create_instance("theirs")
            self.judge.ignored.add(own_instance.id)
            self.judge.before = take_snapshot(self.cloud)
            is_full = self.scenario.volume_quota is not None

            def on_share(target: Held) -> None:
                self.judge.watch.add_guest(own_instance, group_of(target.name))

            find_targets = self._resources_of_first_name
            self.judge.other_user = OtherUser(event, self.cloud, is_due, find_targets, own_instance, is_full, on_share)
            if self.judge.watch:
                self.judge.watch.strangers = self.judge.other_user.made
            return self.judge.other_user
        if event in RACES:
            offset = random.Random(str(self.trial)).choice((0, 0, 0.5, 1, 2))
            self.rival = Rival(event, self._stack.enter_context(sites.other_controller(self.cloud)), is_due, offset)
            return self.rival
        return Fault(event, gateway, is_due, self.api_timeout + 0.1, self._kill)

    def _start_rival(self, rival: Rival, sabotage: Sabotage | None) -> None:
        """The rival lists its locations in another order. Its requests must not time out while they are held."""
        options: dict[str, Any] = {"api_timeout": 60}
        if isinstance(self.scenario, FallbackScenario):
            option = self.cloud.profile.placement_option
            orders = list(itertools.permutations(self.scenario.arguments(self.cloud)[option]))[1:]
            options[option] = random.Random(str(self.trial)).choice(orders)
        rival.cloud.gateway.interceptors += self._watching
        rival.start(lambda: self.start(sabotage, via=rival.cloud, **options))

    def _resources_of_first_name(self) -> list[Held]:
        return oracle.resources_of(self.scenario.selected[0], Snapshot(self.cloud.held(), {}), self.judge.ignored)

    def _kill(self) -> None:
        self._running.put(module := self._running.get())
        if self.trial.kind == "kill" and self.trial.cloud != REAL:
            self._pause = Pause(self.cloud.gateway)
        module.process.kill()

    def _log_in_with_secrets(self) -> list[str]:
        """Choose the way of logging in whose token can be renewed, and return what must never be shown."""
        cloud = self.cloud
        if cloud.profile.provider == "openstack":
            return [cloud.backend.credentials["lab"]["password"]]
        if cloud.profile.provider == "linode":
            return [cloud.environment["LINODE_API_TOKEN"]]
        key = cloud.backend.service_account_key(cloud.gateway.url)
        del cloud.environment["GCP_ACCESS_TOKEN"]
        cloud.environment.update(GCP_AUTH_KIND="serviceaccount", GCP_SERVICE_ACCOUNT_CONTENTS=json.dumps(key))
        return [key["private_key"].splitlines()[1]]

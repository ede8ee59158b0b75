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
from dataclasses import replace
from pathlib import Path
from typing import Any

from lab.cloud import Held
from lab.faults import Fault, RefusedRead, token_of
from lab.gateway import Exchange, Forward
from lab.wire import Request, Response
from support import sites
from support.modules import ModuleProcess
from support.results import Result, check_shape
from support.sites import CloudFixture

from . import access_oracle, fleet_oracle, oracle, placement_oracle
from .other_user import CHANGES, OtherUser
from .pause import Pause
from .points import Point, endpoint_of, points_of, signature_of
from .rival import RACES, Rival
from .scenarios import (
    NEIGHBOUR,
    OWN_PORT,
    SCENARIOS,
    USER_DATA,
    AccessScenario,
    FallbackScenario,
    Scenario,
    group_of,
)
from .set_up import set_up
from .snapshots import Snapshot, settings_asked_by, take_snapshot
from .trial import KILLS, REAL, REFUSED_READS, TRANSIENT, CleanRun, Trial, Verdict

SPEED = 10
TIMEOUT = 300
# The task's timeout, as much again for a rollback, and the time for which a silent cloud is waited for.
DEADLINE = 2 * TIMEOUT + 120
OK_OUTCOMES = ("created", "updated", "replaced", "deleted", "unchanged")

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
            if verdict.hits and (run.has_written or run.other_user):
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
        self.other_user: OtherUser | None = None
        self.has_written = False
        self._pause: Pause | None = None
        self.writes: Counter[str] = Counter()  # The task's writes that the cloud accepted, by signature.
        self._lock = threading.Lock()
        self._running: queue.Queue[ModuleProcess] = queue.Queue()
        self._unrelated = set_up(trial, scenario, cloud)
        others = {each.id for each in self._unrelated.unmarked}
        self.before = take_snapshot(cloud)
        others.update(each.id for each in oracle.resources_of(NEIGHBOUR, self.before))
        bystanders = [each for each in self.before.resources if each.id in others]
        self.bystanders = replace(self.before, resources=bystanders, shared=self._unrelated.shared)
        self.watch = access_oracle.Watch(cloud, scenario, self.before) if isinstance(scenario, AccessScenario) else None
        self._watching = [self.watch] if self.watch else []
        if self.watch and self._unrelated.guest:
            self.watch.add_guest(self._unrelated.guest, group_of(scenario.shares_firewall))
        self.ignored = others  # No resource with one of these ids counts as the task's.
        self._wipes_asked_for = int(scenario.wipes)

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
        self.has_written = any(exchange.is_write for exchange in requests)
        verdict.hits = len(hits)
        verdict.requests = _lines(requests)
        if self.rival:
            verdict.requests += ["The rival:", *_lines(self.rival.cloud.gateway.log), rivals[0]["msg"]]
        tokens = {token.split()[-1] for exchange in requests if (token := token_of(exchange.request))}
        yield from oracle.clean_output(output + errors, [*self.secrets, *tokens])
        if self.other_user:
            verdict.excused += self._hand_over(self.other_user, bool(json.loads(output).get("failed")))
        now = take_snapshot(cloud, self.ignored - self.bystanders.ids)
        if self.scenario.wipes and (not output or json.loads(output).get("failed")):
            now = now.without_boot_disks()
        yield from self._judge_cloud(now, first, is_finished=bool(output) and not json.loads(output).get("failed"))
        if is_killed and not output:
            verdict.ending = "killed"
            return
        verdict.result = json.loads(output)
        yield from self._judge_ending(verdict, clean, hits, rivals, now)

    def _judge_ending(
        self, verdict: Verdict, clean: CleanRun | None, hits: list[str], rivals: list[Result], now: Snapshot
    ) -> Iterator[str]:
        result = verdict.result
        if self.scenario.state is not None:
            check_shape(result)
        is_unknown = result.get("summary", {}).get("unknown")
        verdict.ending = "unknown" if is_unknown else "failed" if result["errors"] else "succeeded"
        if rivals:
            yield from self._judge_race([result, *rivals], now)
            return
        if self.other_user and hits:
            yield from self._judge_result_after_change(self.other_user, verdict, now)
            return
        if clean and self.trial.kind == "refused-read" and not result["errors"]:
            if oracle.has_new_warning(result, clean.result):
                verdict.ending = "warned"
            else:
                yield from oracle.same_result(result, clean.result)
        if self.scenario.state is not None:
            yield from self._judge_result(verdict, hits, now)

    def recover(self, verdict: Verdict, clean: CleanRun | None, sabotage: Sabotage | None) -> Iterator[str]:
        """Each run has a working directory of its own, and shares nothing with the last but the cloud."""
        cloud, scenario, first = self.cloud, self.scenario, len(self.cloud.gateway.log)
        if not (scenario.repeats and verdict.ending in ("succeeded", "warned")):
            if scenario.repeats and clean and self._has_done_everything(clean):
                verdict.excused.append("n: the cloud had carried out the task's last write, so the rerun is a new roll")
                self._wipes_asked_for += 1
            yield from self._rerun(verdict, sabotage)
        if self.watch:
            self.watch.expect_a_teardown()
        # The other scenarios show that a teardown finds everything. Without one, a fleet's trial costs a fifth less.
        if not (scenario.is_fleet or scenario.options.get("purge_volumes")):
            self._tear_down(scenario.names)
        now = take_snapshot(cloud)
        verdict.requests += ["The rerun and the teardown:", *_lines(cloud.gateway.log[first:])]
        yield from self._judge_others(now, first)
        left = [each for each in now.resources if each.id not in self.ignored and each.name != OWN_PORT]
        if scenario.is_fleet:
            left = [
                each
                for each in left
                if each.id not in self.before.ids and not (each.attached_to or each.kind == "instance")
            ]
        if left and not self.other_user:
            yield f"f: these are left over: {sorted(each.name for each in left)}"
        if self.watch and not self.other_user:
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
        if not self.other_user:
            yield from (f"f: after the rerun, {each[3:]}" for each in self._judge_settings(rerun, now))
            if rerun.failed:
                yield f"f: the rerun did not finish the job: {rerun['msg']}"
            if self.watch:
                yield from access_oracle.no_duplicates(self.scenario, self._unrelated.shared, now)
            yield from (f"f: the rerun did not add {each['name']}" for each in rerun["shortfall"])
        yield from self._judge_cloud(now.without_boot_disks() if self.scenario.wipes and rerun.failed else now, first)

    def _has_lost_own_port(self, rerun: Result, first_request: int) -> bool:
        """Whether the killed run and the rerun both created a server on the port, and only that failed the rerun."""
        port = next((each.id for each in self.before.resources if each.name == OWN_PORT), None)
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

    def _has_done_everything(self, clean: CleanRun) -> bool:
        """Whether the cloud accepted every write of a clean run, and shows the whole job as done."""
        now = take_snapshot(self.cloud)
        faults = (fault for name in self.scenario.names for fault in self._judge_instance(name, (), now))
        return self.writes >= clean.writes and not any(faults)

    def _interceptor(self, event: str, point: Point) -> Fault | RefusedRead | OtherUser | Rival:
        gateway = self.cloud.gateway
        is_due = point.matcher(gateway)
        if event in REFUSED_READS:
            return RefusedRead(REFUSED_READS[event], gateway, is_due, endpoint_of)
        if event in CHANGES:
            own_instance = self.cloud.operator.create_instance("theirs")
            self.ignored.add(own_instance.id)
            self.before = take_snapshot(self.cloud)
            is_full = self.scenario.volume_quota is not None

            def on_share(target: Held) -> None:
                self.watch.add_guest(own_instance, group_of(target.name))

            find_targets = self._resources_of_first_name
            self.other_user = OtherUser(event, self.cloud, is_due, find_targets, own_instance, is_full, on_share)
            if self.watch:
                self.watch.strangers = self.other_user.made
            return self.other_user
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
        return oracle.resources_of(self.scenario.selected[0], Snapshot(self.cloud.held(), {}), self.ignored)

    def _kill(self) -> None:
        self._running.put(module := self._running.get())
        if self.trial.kind == "kill" and self.trial.cloud != REAL:
            self._pause = Pause(self.cloud.gateway)
        module.process.kill()

    def _hand_over(self, user: OtherUser, has_failed: bool) -> Iterator[str]:
        """Settle which resources are the other user's from now on, and yield the losses that are excused."""
        self.ignored.update(each.id for each in (*user.made, *user.taken))
        now = take_snapshot(self.cloud)
        if user.change == "rename_instance" and has_failed and self.trial.policy != "keep":
            # A cloud can also change a name, so a rollback removes what its own run made under any name.
            removed = [each for each in user.taken if each.id not in self.before.ids | now.ids]
            yield from (f"k: the rollback removed the {each.kind} {each.name} that its run made" for each in removed)
            removed_ids = {each.id for each in removed}
            user.taken = [each for each in user.taken if removed_ids.isdisjoint((each.id, each.attached_to))]
        if user.target and oracle.is_unavoidable(self.cloud.profile.provider, user.target, user.earlier, user.later):
            losses = list(oracle.theirs_is_kept(user.taken, user.must_stay_put, now))
            yield from losses
            if losses:
                user.taken = []

    def _judge_cloud(self, now: Snapshot, first_request: int, is_finished: bool = True) -> Iterator[str]:
        ignored = self.ignored
        if isinstance(self.scenario, FallbackScenario):
            if not self.other_user:
                yield from placement_oracle.in_one_place(self.scenario.names, self.cloud.profile, now)
            # A name that is on the move can still have something in the place that it is leaving.
            in_use = {each.id for each in now.resources if each.kind == "instance" and each.status != "error"}
            loose = {each.id for each in now.resources if in_use.isdisjoint((each.id, each.attached_to))}
            ignored = ignored if is_finished else ignored | loose
        yield from oracle.no_duplicates(self.scenario.selected, now, ignored)
        yield from self._judge_others(now, first_request)
        if self.scenario.writes_nothing and self.has_written:
            yield "d: a task that must only read sent a write"
        gone = self.other_user.target if self.other_user else None
        before = [each for each in self.before.resources if not gone or gone.id not in (each.id, each.attached_to)]
        doomed = {each.id for name in self.scenario.deleted for each in oracle.resources_of(name, self.before)}
        keeps_volumes = not self.scenario.options.get("purge_volumes")
        kept = [each for each in before if each.id not in doomed or (each.kind == "volume" and keeps_volumes)]
        yield from oracle.nothing_lost(kept, now)
        if self.scenario.is_fleet and not self.other_user:
            yield from self._judge_fleet([each for each in kept if each.kind in ("address", "volume")], now)

    def _judge_fleet(self, attachments: list[Held], now: Snapshot) -> Iterator[str]:
        """These promises hold however a run ends. The cloud's record covers the task and its rerun together."""
        scenario, record = self.scenario, self.cloud.operator.disruptions()
        yield from fleet_oracle.keeps_its_owner(attachments, self.before, now)
        running = set(scenario.names) - {scenario.stopped, *scenario.deleted}
        limit = scenario.options.get("max_unavailable", 1) if scenario.rolls else 0
        yield from fleet_oracle.few_are_down(record, running, limit)
        yield from fleet_oracle.not_wiped_again(fleet_oracle.count_wipes(record), self._wipes_asked_for)
        if not all(map(now.instance, scenario.extras)):
            for name in scenario.names:
                yield from (f"o: an extra is deleted, and {each[3:]}" for each in self._judge_instance(name, (), now))

    def _judge_others(self, now: Snapshot, first_request: int) -> Iterator[str]:
        yield from oracle.untouched(self.bystanders, now, self.cloud.gateway.log[first_request:])
        yield from oracle.nothing_lost([each for each in self.before.resources if each.name == OWN_PORT], now)
        if self.watch:
            yield from self.watch.violations()
        if user := self.other_user:
            yield from oracle.theirs_is_kept([user.own_instance, *user.made, *user.taken], user.must_stay_put, now)

    def _judge_result(self, verdict: Verdict, hits: list[str], now: Snapshot) -> Iterator[str]:
        result, trial = verdict.result, self.trial
        yield from oracle.result_is_true(self.scenario.selected, result, self.before, now)
        yield from oracle.changed_is_true(result, self.before, now)
        if self.watch:
            yield from access_oracle.all_are_listed([result], self.before, now)
        if isinstance(self.scenario, FallbackScenario) and not result["errors"]:
            yield from placement_oracle.shortfall_is_allowed(result, self.scenario.names, self.scenario.min_count, now)
        # A warning can stand in for drift that could not be read. It never stands in for a change that was not made.
        if not (verdict.ending == "warned" and self.scenario.has_drift):
            yield from self._judge_settings(result, now)
        transient = TRANSIENT - ({"expired_token"} if trial.cloud == "linode" else set())
        must_fail = self.scenario.volume_quota is not None
        if len(hits) <= 1 and transient.issuperset(hits) and result["errors"] and not must_fail:
            yield "e: a transient fault failed the task"
        only_a_write_refused = hits == ["refused"] and trial.events[0][1].is_write and not must_fail
        # A rollback after the first extra is deleted would leave the fleet short.
        if any(error["name"] in self.scenario.extras for error in result["errors"]):
            return
        if len(trial.events) <= 1 and (only_a_write_refused or transient.issuperset(hits)):
            yield from oracle.rolled_back(result, trial.policy, self.before, now)
            if self.watch and result["errors"] and trial.policy != "keep":
                yield from access_oracle.rolled_back(self.before, now)

    def _judge_race(self, results: list[dict[str, Any]], now: Snapshot) -> Iterator[str]:
        """Where room is scarce, each run's duplicates can take it from the other."""
        scenario = self.scenario
        yield from placement_oracle.racers_tell_the_truth(results, scenario.names, self.before, now)
        if self.watch:
            yield from access_oracle.all_are_listed(results, self.before, now)
        for result in results:
            yield from self._judge_settings(result, now)
            if result["errors"] and (self.watch or scenario.has_room_for_all):
                yield f"e: a race failed a task: {result['msg']}"

    def _judge_result_after_change(self, user: OtherUser, verdict: Verdict, now: Snapshot) -> Iterator[str]:
        """A task reads the cloud again after each write, so it must know of a change that came before a write."""
        must_know = not user.earlier or any(map(self.cloud.backend.is_write, user.later))
        # A renamed volume still serves its instance, so the task may count it or not.
        if must_know and user.change != "rename_volume":
            yield from self._judge_settings(verdict.result, now)

    def _judge_settings(self, result: dict[str, Any], now: Snapshot) -> Iterator[str]:
        """A task that succeeds answers for every name that it should have selected, also one that it does not list."""
        records = {each["name"]: each for each in (*result["instances"], *result["extra"])}
        missing = {each["name"] for each in result["shortfall"]}
        for name in (each for each in self.scenario.selected if each not in missing):
            record = records.get(name)
            if not result["errors"] or (record and record["outcome"] in OK_OUTCOMES):
                drift = record["drift"] if record and self.scenario.has_drift else []
                yield from self._judge_instance(name, {each["option"].split(".")[0] for each in drift}, now)
                if self.watch and name not in self.scenario.deleted:
                    yield from self.watch.is_as_asked(name, now, is_complete=not result["errors"])

    def _judge_instance(self, name: str, drift: Collection[str], now: Snapshot) -> Iterator[str]:
        scenario = self.scenario
        if name in scenario.deleted:
            yield from oracle.is_deleted(name, not scenario.options.get("purge_volumes"), now, self.ignored)
            return
        options = scenario.options_for(name, self.cloud)
        asked = settings_asked_by(options, self.cloud.profile)
        if name == scenario.stopped:
            asked["state"] = "stopped"
        yield from oracle.has_settings(name, asked, drift, now, self.ignored)
        if scenario.is_fleet and not self.other_user:
            yield from fleet_oracle.has_what_it_had(name, self.before, now)
            wipes = fleet_oracle.count_wipes(self.cloud.operator.disruptions())[name]
            image = options.get("image") or options["image_family"]
            yield from fleet_oracle.has_boot_disk(name, image, wipes, self._wipes_asked_for, now)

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

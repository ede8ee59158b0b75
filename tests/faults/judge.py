"""Chooses which of the oracle's checks apply to a trial, and holds what they compare the cloud with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from lab.cloud import Held
from support.results import Result, check_shape
from support.sites import CloudFixture

from . import access_oracle, fleet_oracle, oracle, placement_oracle
from .other_user import OtherUser
from .scenarios import (
    NEIGHBOUR,
    OWN_PORT,
    AccessScenario,
    FallbackScenario,
    Scenario,
    group_of,
)
from .set_up import Unrelated
from .snapshots import Snapshot, settings_asked_by, take_snapshot
from .trial import TRANSIENT, CleanRun, Trial, Verdict

OK_OUTCOMES = ("created", "updated", "replaced", "deleted", "unchanged")


class Judge:
    """Each `of_` method yields the violations that it finds."""

    def __init__(self, trial: Trial, scenario: Scenario, cloud: CloudFixture, unrelated: Unrelated) -> None:
        self.trial, self.scenario, self.cloud = trial, scenario, cloud
        self.has_written = False
        self.other_user: OtherUser | None = None
        others = {each.id for each in unrelated.unmarked}
        self.before = take_snapshot(cloud)
        others.update(each.id for each in oracle.resources_of(NEIGHBOUR, self.before))
        bystanders = [each for each in self.before.resources if each.id in others]
        self.bystanders = replace(self.before, resources=bystanders, shared=unrelated.shared)
        self.watch = access_oracle.Watch(cloud, scenario, self.before) if isinstance(scenario, AccessScenario) else None
        if self.watch and unrelated.guest:
            self.watch.add_guest(unrelated.guest, group_of(scenario.shares_firewall))
        self.ignored = others  # No resource with one of these ids counts as the task's.
        self.wipes_asked_for = int(scenario.wipes)

    def of_ending(
        self, verdict: Verdict, clean: CleanRun | None, hits: list[str], rivals: list[Result], now: Snapshot
    ) -> Iterator[str]:
        result = verdict.result
        if self.scenario.state is not None:
            check_shape(result)
        is_unknown = result.get("summary", {}).get("unknown")
        verdict.ending = "unknown" if is_unknown else "failed" if result["errors"] else "succeeded"
        if rivals:
            yield from self._of_race([result, *rivals], now)
            return
        if self.other_user and hits:
            yield from self._of_result_after_change(self.other_user, verdict, now)
            return
        if clean and self.trial.kind == "refused-read" and not result["errors"]:
            if oracle.has_new_warning(result, clean.result):
                verdict.ending = "warned"
            else:
                yield from oracle.same_result(result, clean.result)
        if self.scenario.state is not None:
            yield from self._of_result(verdict, hits, now)

    def has_done_everything(self, writes: Counter[str], clean: CleanRun) -> bool:
        """Whether the cloud accepted every write of a clean run, and shows the whole job as done."""
        now = take_snapshot(self.cloud)
        faults = (fault for name in self.scenario.names for fault in self._of_instance(name, (), now))
        return writes >= clean.writes and not any(faults)

    def hand_over(self, user: OtherUser, has_failed: bool) -> Iterator[str]:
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

    def of_cloud(self, now: Snapshot, first_request: int, is_finished: bool = True) -> Iterator[str]:
        ignored = self.ignored
        if isinstance(self.scenario, FallbackScenario):
            if not self.other_user:
                yield from placement_oracle.in_one_place(self.scenario.names, self.cloud.profile, now)
            # A name that is on the move can still have something in the place that it is leaving.
            in_use = {each.id for each in now.resources if each.kind == "instance" and each.status != "error"}
            loose = {each.id for each in now.resources if in_use.isdisjoint((each.id, each.attached_to))}
            ignored = ignored if is_finished else ignored | loose
        yield from oracle.no_duplicates(self.scenario.selected, now, ignored)
        yield from self.of_others(now, first_request)
        if self.scenario.writes_nothing and self.has_written:
            yield "d: a task that must only read sent a write"
        gone = self.other_user.target if self.other_user else None
        before = [each for each in self.before.resources if not gone or gone.id not in (each.id, each.attached_to)]
        doomed = {each.id for name in self.scenario.deleted for each in oracle.resources_of(name, self.before)}
        keeps_volumes = not self.scenario.options.get("purge_volumes")
        kept = [each for each in before if each.id not in doomed or (each.kind == "volume" and keeps_volumes)]
        yield from oracle.nothing_lost(kept, now)
        if self.scenario.is_fleet and not self.other_user:
            yield from self._of_fleet([each for each in kept if each.kind in ("address", "volume")], now)

    def _of_fleet(self, attachments: list[Held], now: Snapshot) -> Iterator[str]:
        """These promises hold however a run ends. The cloud's record covers the task and its rerun together."""
        scenario, record = self.scenario, self.cloud.operator.disruptions()
        yield from fleet_oracle.keeps_its_owner(attachments, self.before, now)
        running = set(scenario.names) - {scenario.stopped, *scenario.deleted}
        limit = scenario.options.get("max_unavailable", 1) if scenario.rolls else 0
        yield from fleet_oracle.few_are_down(record, running, limit)
        yield from fleet_oracle.not_wiped_again(fleet_oracle.count_wipes(record), self.wipes_asked_for)
        if not all(map(now.instance, scenario.extras)):
            for name in scenario.names:
                yield from (f"o: an extra is deleted, and {each[3:]}" for each in self._of_instance(name, (), now))

    def of_others(self, now: Snapshot, first_request: int) -> Iterator[str]:
        yield from oracle.untouched(self.bystanders, now, self.cloud.gateway.log[first_request:])
        yield from oracle.nothing_lost([each for each in self.before.resources if each.name == OWN_PORT], now)
        if self.watch:
            yield from self.watch.violations()
        if user := self.other_user:
            yield from oracle.theirs_is_kept([user.own_instance, *user.made, *user.taken], user.must_stay_put, now)

    def _withdrawn(self, result: Result, now: Snapshot) -> list[str]:
        """The new instances of unknown outcome that are gone, although the task never asked to delete them."""
        if not isinstance(self.scenario, FallbackScenario):
            return []
        deleted = {
            each.request.path.split("/")[-1] for each in self.cloud.gateway.log if each.request.method == "DELETE"
        }
        ids = {each["id"] for each in result["instances"] if each["outcome"] == "unknown" and each["id"]}
        return sorted(ids - deleted - self.before.ids - now.ids)

    def _of_result(self, verdict: Verdict, hits: list[str], now: Snapshot) -> Iterator[str]:
        result, trial = verdict.result, self.trial
        withdrawn = self._withdrawn(result, now)
        verdict.excused += [
            f"b: the cloud took back {each} for lack of room, and could not be read" for each in withdrawn
        ]
        yield from oracle.result_is_true(self.scenario.selected, result, self.before, now, withdrawn)
        yield from oracle.changed_is_true(result, self.before, now)
        if self.watch:
            yield from access_oracle.all_are_listed([result], self.before, now)
        if isinstance(self.scenario, FallbackScenario) and not result["errors"]:
            yield from placement_oracle.shortfall_is_allowed(
                result, self.scenario.names, self.scenario.min_count, self.before, now
            )
        # A warning can stand in for drift that could not be read. It never stands in for a change that was not made.
        if not (verdict.ending == "warned" and self.scenario.has_drift):
            yield from self.of_settings(result, now)
        transient = TRANSIENT - ({"expired_token"} if trial.cloud == "linode" else set())
        must_fail = self.scenario.volume_quota is not None
        if len(hits) <= 1 and transient.issuperset(hits) and result["errors"] and not must_fail:
            yield "e: a transient fault failed the task"
        only_a_write_refused = hits == ["refused"] and trial.events[0][1].is_write and not must_fail
        if only_a_write_refused and isinstance(self.scenario, FallbackScenario):
            # Its deletes clean up a full location, which is itself a rollback.
            only_a_write_refused = not trial.events[0][1].signature.startswith("DELETE")
        # A rollback after the first extra is deleted would leave the fleet short.
        if any(error["name"] in self.scenario.extras for error in result["errors"]):
            return
        if len(trial.events) <= 1 and (only_a_write_refused or transient.issuperset(hits)):
            yield from oracle.rolled_back(result, trial.policy, self.before, now)
            if self.watch and result["errors"] and trial.policy != "keep":
                yield from access_oracle.rolled_back(self.before, now)

    def _of_race(self, results: list[dict[str, Any]], now: Snapshot) -> Iterator[str]:
        """Where room is scarce, each run's duplicates can take it from the other."""
        scenario = self.scenario
        yield from placement_oracle.racers_tell_the_truth(results, scenario.names, self.before, now)
        if self.watch:
            yield from access_oracle.all_are_listed(results, self.before, now)
        for result in results:
            yield from self.of_settings(result, now)
            if result["errors"] and (self.watch or scenario.has_room_for_all):
                yield f"e: a race failed a task: {result['msg']}"

    def _of_result_after_change(self, user: OtherUser, verdict: Verdict, now: Snapshot) -> Iterator[str]:
        """A task reads the cloud again after each write, so it must know of a change that came before a write."""
        must_know = not user.earlier or any(map(self.cloud.backend.is_write, user.later))
        # A renamed volume still serves its instance, so the task may count it or not.
        if must_know and user.change != "rename_volume":
            yield from self.of_settings(verdict.result, now)

    def of_settings(self, result: dict[str, Any], now: Snapshot) -> Iterator[str]:
        """A task that succeeds answers for every name that it should have selected, also one that it does not list."""
        records = {each["name"]: each for each in (*result["instances"], *result["extra"])}
        missing = {each["name"] for each in result["shortfall"]}
        for name in (each for each in self.scenario.selected if each not in missing):
            record = records.get(name)
            if not result["errors"] or (record and record["outcome"] in OK_OUTCOMES):
                drift = record["drift"] if record and self.scenario.has_drift else []
                yield from self._of_instance(name, {each["option"].split(".")[0] for each in drift}, now)
                if self.watch and name not in self.scenario.deleted:
                    yield from self.watch.is_as_asked(name, now, is_complete=not result["errors"])

    def _of_instance(self, name: str, drift: Collection[str], now: Snapshot) -> Iterator[str]:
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
            yield from fleet_oracle.has_boot_disk(name, image, wipes, self.wipes_asked_for, now)

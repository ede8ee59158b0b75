"""One run with faults, then a clean rerun and a teardown, each judged by the oracle."""

from __future__ import annotations

import contextlib
import json
import queue
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab.cloud import Held
from lab.faults import Fault, token_of
from support import sites
from support.modules import ModuleProcess
from support.results import check_shape
from support.sites import Site

from . import oracle
from .points import Point, points_of
from .scenarios import NEIGHBOUR, SCENARIOS, USER_DATA, Scenario

REAL = "real-openstack"
SPEED = 10
TIMEOUT = 300
# The task's timeout, as much again for a rollback, and the time for which a silent cloud is waited for.
DEADLINE = 2 * TIMEOUT + 120
# A second try gets past these. Linode's tokens cannot be renewed, so there an expired one is for good.
TRANSIENT = {"throttled", "error_before", "error_after", "dropped", "hang", "late", "not_json", "expired_token"}


@dataclass(frozen=True)
class Trial:
    cloud: str
    scenario: str
    policy: str = "keep"
    faults: tuple[tuple[str, Point], ...] = ()
    list_lag: float = 0
    sabotage: Callable[[], None] | None = None  # Plants a bug in the module, to show that the oracle can fail.

    def __str__(self) -> str:
        faults = "; ".join(f"{kind} at {point}" for kind, point in self.faults)
        return f"{self.cloud} {self.scenario} {self.policy} lag={self.list_lag:g}: {faults}"


@dataclass
class Verdict:
    trial: Trial
    struck: int = 0  # A fault misses if this run's polls took other turns than the recorded one's.
    violations: list[str] = field(default_factory=list)
    ending: str = ""
    msg: str = ""


def record(cloud: str, scenario: str) -> list[Point]:
    with _staged(Trial(cloud, scenario, "rollback_all")) as stage:
        result = stage.site.run(**stage.arguments, on_failure="rollback_all")
    points = points_of(result.requests)
    if stage.scenario.volume_quota is None:
        assert not result.failed, result["msg"]
        return points
    assert result["summary"]["rolled_back"], result["msg"]
    return points[next(index for index, point in enumerate(points) if point.signature.startswith("DELETE")) :]


def carry_out(trial: Trial) -> Verdict:
    verdict = Verdict(trial)
    try:
        with _staged(trial) as stage:
            verdict.violations += stage.run_with_faults(verdict)
            verdict.violations += stage.recover()
    except (AssertionError, TimeoutError, ValueError) as error:
        verdict.violations.append(f"g: {type(error).__name__}: {str(error)[:1500]}")
    return verdict


@contextlib.contextmanager
def _staged(trial: Trial) -> Iterator[_Stage]:
    with tempfile.TemporaryDirectory(prefix="fault-") as directory:
        if trial.cloud == REAL:
            opened, scenario = sites.real_openstack(Path(directory)), SCENARIOS[trial.scenario].for_one_name()
        else:
            opened, scenario = sites.simulated(trial.cloud, Path(directory), speed=SPEED), SCENARIOS[trial.scenario]
        with opened as site:
            yield _Stage(trial, scenario, site)


class _Stage:
    def __init__(self, trial: Trial, scenario: Scenario, site: Site) -> None:
        self.trial, self.scenario, self.site = trial, scenario, site
        self.api_timeout = 60 if trial.cloud == REAL else 3  # In real seconds, which is what a hang costs.
        self.secrets = [USER_DATA.split()[-1], *self._log_in_with_secrets()]
        self.arguments = {**scenario.arguments(site), "timeout": TIMEOUT, "api_timeout": self.api_timeout}
        self.bystanders = [site.operator.create_address(), site.operator.create_volume("web1-data")]
        if trial.cloud != REAL:
            self.bystanders.append(site.operator.create_instance("xweb1"))
        if scenario.before:
            site.ok(**scenario.before.arguments(site))
            self.bystanders += oracle.belongings(NEIGHBOUR, site.held())
        if scenario.volume_quota is not None:
            site.operator.allow("volume", scenario.volume_quota)
        if trial.list_lag:
            site.cloud.settings.skipped += trial.list_lag  # So that the lists show the set-up.
            site.cloud.settings.list_lag = trial.list_lag

    def run_with_faults(self, verdict: Verdict) -> Iterator[str]:
        site, trial, gateway = self.site, self.trial, self.site.gateway
        before, first_request = site.held(), len(gateway.log)
        started: queue.Queue[ModuleProcess] = queue.Queue()

        def kill() -> None:
            started.put(victim := started.get())
            victim.process.kill()

        faults = [Fault(kind, gateway, at.matcher(gateway), self.api_timeout + 0.1, kill) for kind, at in trial.faults]
        gateway.interceptors += faults
        began = time.monotonic()
        module = site.start(**self.arguments, on_failure=trial.policy, prepare=trial.sabotage, _ansible_verbosity=4)
        started.put(module)
        output, errors = module.finish()
        if (time.monotonic() - began) * site.speed > DEADLINE:
            yield "g: the task ran past its deadline"
        struck = [fault.kind for fault in faults if fault.struck]
        if "late" in struck or "killed" in struck:
            time.sleep(self.api_timeout + 0.2 if "late" in struck else 0.1)  # What was under way arrives.
        gateway.interceptors.clear()
        now, requests = site.held(), gateway.log[first_request:]
        verdict.struck = len(struck)
        tokens = {token.split()[-1] for exchange in requests if (token := token_of(exchange.request))}
        yield from oracle.clean_output(output + errors, [*self.secrets, *tokens])
        yield from oracle.no_doubles(self.scenario, now, self.bystanders)
        yield from oracle.untouched(self.bystanders, site.profile, now, requests)
        if self.scenario.state != "absent":
            yield from oracle.nothing_lost(before, now)
        if "killed" in struck and not output:
            verdict.ending = "killed"
            return
        result = json.loads(output)
        check_shape(result)
        verdict.msg = result["msg"]
        verdict.ending = "unknown" if result["summary"]["unknown"] else "failed" if result["errors"] else "succeeded"
        yield from self._judge(result, struck, before, now)

    def recover(self) -> Iterator[str]:
        """Each run has a working directory of its own, and shares nothing with the last but the cloud."""
        site, first_request = self.site, len(self.site.gateway.log)
        if self.scenario.volume_quota is not None:
            site.operator.allow("volume", 10)
        rerun = site.run(**self.arguments)
        now = site.held()
        if rerun.failed or not all(self._is_as_asked(name, now) for name in self.scenario.names):
            yield f"f: the rerun did not finish the job: {rerun['msg']}"
        yield from oracle.no_doubles(self.scenario, now, self.bystanders)
        if self.scenario.state != "absent":
            site.run(list(self.scenario.names), state="absent", purge_volumes=True)
            now = site.held()
        if left := {each.name for each in now if each not in self.bystanders}:
            yield f"f: the teardown left {sorted(left)}"
        yield from oracle.untouched(self.bystanders, site.profile, now, site.gateway.log[first_request:])

    def _judge(self, result: dict[str, Any], struck: list[str], before: list[Held], now: list[Held]) -> Iterator[str]:
        yield from oracle.result_is_true(self.scenario, result, before, now)
        yield from oracle.changed_is_true(result, self.site.profile, before, now)
        for outcome in ("created", "updated", "deleted", "unchanged"):
            for name in result["summary"][outcome]:
                if not self._is_as_asked(name, now):
                    yield f"b: {name} is called {outcome}, but is not as asked"
        passing = TRANSIENT - ({"expired_token"} if self.trial.cloud == "linode" else set())
        doomed = self.scenario.volume_quota is not None
        if len(struck) <= 1 and passing.issuperset(struck) and result["errors"] and not doomed:
            yield "e: a passing fault failed the task"
        only_a_write_refused = struck == ["refused"] and self.trial.faults[0][1].is_write and not doomed
        if len(self.trial.faults) <= 1 and (only_a_write_refused or passing.issuperset(struck)):
            yield from oracle.rolled_back(result, self.trial.policy, before, now)

    def _is_as_asked(self, name: str, now: list[Held]) -> bool:
        return oracle.as_asked(self.scenario, name, self.site.profile, now, self.bystanders)

    def _log_in_with_secrets(self) -> list[str]:
        """Chooses the way of logging in whose token can be renewed, and returns what must never be shown."""
        site = self.site
        if site.profile.provider == "openstack":
            return [site.cloud.credentials["lab"]["password"]]
        if site.profile.provider == "linode":
            return [site.environment["LINODE_API_TOKEN"]]
        key = site.cloud.service_account_key(site.gateway.url)
        del site.environment["GCP_ACCESS_TOKEN"]
        site.environment.update(GCP_AUTH_KIND="serviceaccount", GCP_SERVICE_ACCOUNT_CONTENTS=json.dumps(key))
        return [key["private_key"].splitlines()[1]]

"""Runs trials on a cloud of their own, and checks by reading that cloud that each did its work."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from peers.install import admit

from lab.cloud import Disruption, Held
from lab.gateway import Exchange
from lab.real_openstack import Deployment
from lab.ssh import SshServer
from support import sites

from . import commits
from .commands import NEXT_IMAGE, address_options, command, warm_up_command
from .measure import measure
from .model import MAX_UNAVAILABLE, REAL, Figures, Scale, Store, Trial, Work
from .seeding import seed

_READ_ONLY = ("rerun", "cold-rerun", "check-roll")
_IDENTIFIER = re.compile(r"(?<=/)(operation-[^/]+|bench-\d+|[0-9a-f-]{32,36}|\d+)(?=/|$)")
_PLACE = re.compile(r"/compute/v1/projects/[^/]+(/(zones|regions)/[^/]+(?=/))?")


@dataclass(frozen=True)
class Conditions:
    scale: Scale
    store: Store
    setting: Mapping[str, str]
    cache: Path  # For the bytecode that our tasks keep. All clouds share it.
    other_commit: str = ""


class Ground:
    """One cloud, for the trials that follow each other on it. It lives in this process, outside what is measured."""

    def __init__(self, work: Work, conditions: Conditions, stack: contextlib.ExitStack) -> None:
        self._conditions, self._scale = conditions, conditions.scale
        self._directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
        self._lease = stack.enter_context(contextlib.ExitStack())
        self._ssh: SshServer | None = None
        if work.cloud == REAL:
            os.environ.update(stack.enter_context(Deployment()).environment())
            stack.push(self._lease)
            self._open(work)
            self._warm_up()
            self._fill_cache(work)
            return
        self._open(work)
        self._fill_cache(work)
        for number in range(min(work.others, self._scale.most_others)):
            self._cloud.operator.create_instance(f"other-{number}")
        if work.who == "commit":
            root, environment = self._directory / "commit", self._cloud.environment
            commits.extract(conditions.other_commit, root)
            environment["ANSIBLE_COLLECTIONS_PATH"] = f"{root}:{environment['ANSIBLE_COLLECTIONS_PATH']}"
        if work.who == "role":
            self._ssh = stack.enter_context(SshServer(self._cloud.backend.hosts, self._cloud.directory))
            self._cloud.environment.update(self._ssh.environment())

    def _open(self, work: Work) -> None:
        self._lease.close()
        directory = Path(tempfile.mkdtemp(dir=self._directory))
        if work.cloud == REAL:
            self._cloud = self._lease.enter_context(sites.real_openstack(directory))
        else:
            settings = {"speed": 1, "boot_seconds": self._scale.boot_seconds, "bare": work.who == "role"}
            self._cloud = self._lease.enter_context(sites.simulated(work.cloud, directory, **settings))
            self._cloud.gateway.latency = self._scale.latency
        admit(self._cloud)  # For every side, so that all have the same guard and the same simulator.
        self._cloud.environment.update(ANSIBLE_PIPELINING="true", ANSIBLE_NOCOLOR="1")
        self._cloud.environment.update(XDG_CACHE_HOME=str(self._conditions.cache))
        # Ansible finds `~` in two ways, which disagree when HOME is not the user's.
        self._cloud.environment.update(ANSIBLE_ASYNC_DIR=f"{directory}/jobs", ANSIBLE_REMOTE_TMP=f"{directory}/tmp")

    def _warm_up(self) -> None:
        """The services load much on their first requests, which would count against whoever came first."""
        self._cloud.operator.create_instance("warm-up")
        self._cloud.operator.create_address()

    def _fill_cache(self, work: Work) -> None:
        cloud, done = self._cloud, self._conditions.cache / f"{work.provider}.done"
        if not done.exists():
            options = {"env": cloud.environment, "cwd": cloud.directory, "stdin": subprocess.DEVNULL}
            subprocess.run(warm_up_command(cloud), **options, capture_output=True, check=True)
            done.touch()

    def prepare(self, work: Work) -> None:
        """Bring the cloud to where the work starts, unless the trial before has."""
        names = self._scale.names(work)
        if work.cloud == REAL:
            self._open(work)
        elif not (work.launches or work.needs_no_instance or self._named(names)):
            with self._no_waits():
                self._launch_beforehand(work, names)

    def _launch_beforehand(self, work: Work, names: list[str]) -> None:
        cloud = self._cloud
        hurried = replace(cloud, speed=sites.SPEED)  # Shortens the module's watch for duplicates.
        if work.is_seeded:
            seed(hurried, names, address_options(work))
        elif work.who == "module":
            hurried.ok(names, **address_options(work))
        elif work.cloud == "linode" and not work.is_by_module:
            for name in names:
                cloud.operator.create_instance(name)
        else:
            launch = replace(work, action="launch", who=work.who if work.is_by_module else "async")
            if problem := self._attempt(launch, self._directory / "set-up.log", limit=600).problem:
                raise RuntimeError(f"The launch before it failed: {problem}")

    def run(self, trial: Trial, limit: float, wrapper: Sequence[str] = ()) -> Figures:
        figures = self._attempt(trial.work, self._conditions.store.path(trial, "log"), limit, wrapper)
        other = {commits.SETTING: self._conditions.other_commit} if trial.work.who == "commit" else {}
        return replace(figures, setting={**self._conditions.setting, **other})

    def _attempt(self, work: Work, log: Path, limit: float, wrapper: Sequence[str] = ()) -> Figures:
        cloud, names = self._cloud, self._scale.names(work)
        before, first = self._named(names), len(cloud.gateway.log)
        arguments = [*wrapper, *command(work, names, cloud)]
        cache = {"XDG_CACHE_HOME": tempfile.mkdtemp(dir=self._directory)} if work.action == "cold-rerun" else {}
        status, started, figures = measure(arguments, {**cloud.environment, **cache}, cloud.directory, log, limit)
        exchanges = cloud.gateway.log[first:]
        figures.requests = [(round(each.at - started, 3), _kind(each), each.status) for each in exchanges]
        figures.throttled_reads = sum(each.status == 429 and not each.is_write for each in exchanges)
        figures.refused_writes = sum(each.is_write and (each.status or 0) >= 400 for each in exchanges)

        output = log.read_text()
        if (work.who, work.action) == ("module", "refusal"):
            ended_well = "invalid_name" in output and not exchanges
        else:
            ended_well = status == 0
        if not ended_well:
            figures.problem = f"exit status {status} after {len(exchanges)} requests: {output[-600:]}"
        elif cloud.backend.violations and work.who in ("module", "role"):
            figures.problem = f"the cloud objected: {cloud.backend.violations[0]}"
        elif work.action in _READ_ONLY and work.is_by_module and any(each.is_write for each in exchanges):
            figures.problem = "it sent a write"
        elif work.action == "fallback" and not any(_asks_for(each, cloud.profile.sold_out) for each in exchanges):
            figures.problem = "it never tried the sold-out location"
        else:
            figures.problem = self._wrong_end(work, names, before)
        cloud.backend.violations.clear()
        return figures

    def _wrong_end(self, work: Work, names: list[str], before: dict[str, Held]) -> str | None:
        held = self._cloud.held()
        wanted = [] if work.needs_no_instance or "teardown" in work.action else names
        # Elsewhere than on Linode, the first address is the private one.
        ips = 1 if work.provider == "linode" or work.is_seeded else 2
        problem = wrong_holdings(held, wanted, min(work.others, self._scale.most_others), ips)
        if not problem and work.action in _READ_ONLY and self._named(names) != before:
            return "it changed the instances"
        if not problem and work.action == "fallback":
            profile = self._cloud.profile
            places = {profile.place_of(each) for each in held if each.kind == "instance"}
            return None if places == {profile.places[0]} else f"the instances are in {sorted(places)}"
        if not problem and work.replaces:
            limit = MAX_UNAVAILABLE if work.action == "roll" else 1
            return wrong_roll(held, self._cloud.operator.disruptions(), NEXT_IMAGE[work.provider], limit)
        if not problem and self._ssh and not {login.name for login in self._ssh.logins} >= set(names):
            return "not every host saw a login"
        return problem

    def _named(self, names: list[str]) -> dict[str, Held]:
        wanted = set(names)
        return {each.name: each for each in self._cloud.held("instance") if each.name in wanted}

    @contextlib.contextmanager
    def _no_waits(self) -> Iterator[None]:
        """A launch that is not timed need not wait for a boot, or for Linode's limit on creates."""
        backend = self._cloud.backend
        limits = backend.account.knobs.rate_limits if backend.provider == "linode" else {}
        lifted = {bucket: limits.pop(bucket) for bucket in limits.keys() & {"create_instance"}}
        backend.settings.boot_seconds = 0
        yield
        backend.settings.boot_seconds = self._scale.boot_seconds
        limits.update(lifted)


def wrong_holdings(held: list[Held], names: list[str], others: int, ips: int) -> str | None:
    """Each name must run once, with that many addresses, and nothing else may be left beside the other instances."""
    rest = [each for each in held if not each.name.startswith("other-")]
    instances = [each for each in rest if each.kind == "instance"]
    if len(held) - len(rest) != others:
        return f"{len(held) - len(rest)} of the {others} other instances are left"
    if sorted(each.name for each in instances) != names:
        return f"the cloud holds {len(instances)} instances, not the {len(names)} named"
    for instance in instances:
        if instance.status != "running" or len(instance.ips) < ips:
            return f"{instance.name} is {instance.status}, with the addresses {instance.ips}"
    ids = {each.id for each in instances}
    strays = [each for each in rest if each.kind != "instance" and each.attached_to not in ids]
    return f"{len(strays)} resources belong to no instance, such as {strays[0]}" if strays else None


def wrong_roll(held: list[Held], disruptions: list[Disruption], image: str, limit: int) -> str | None:
    """Each instance must have been replaced once, and no more than `limit` may have been down at a time."""
    for instance in (each for each in held if each.kind == "instance"):
        wipes = sum(each.wipes for each in disruptions if each.name == instance.name)
        if (instance.image, wipes) != (image, 1):
            return f"{instance.name} has the image {instance.image}, and was wiped {wipes} times"
    most = max(sum(each.began <= outage.began < each.ended for each in disruptions) for outage in disruptions)
    return f"{most} instances were down at once" if most > limit else None


def _asks_for(exchange: Exchange, place: str) -> bool:
    request = exchange.request
    return exchange.is_write and (f"/{place}/" in request.path or f'"{place}"'.encode() in request.body)


def _kind(exchange: Exchange) -> str:
    return f"{exchange.request.method} {_IDENTIFIER.sub('ID', _PLACE.sub('', exchange.request.path)) or '/'}"

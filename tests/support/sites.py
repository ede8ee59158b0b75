"""A cloud of one test's own: the cloud, the gateway in front of it, its operator, and ways to run things on it."""

from __future__ import annotations

import contextlib
import copy
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from lab.cloud import Held, Kind, Settings
from lab.gateway import Forward, Gateway
from lab.gce import GceSimulator
from lab.gce.operator import GceOperator
from lab.linode import LinodeSimulator
from lab.linode.operator import LinodeOperator
from lab.openstack import OpenStackSimulator
from lab.openstack.operator import OpenStackOperator
from lab.real_openstack import RealOpenStack
from lab.wire import Request, Response
from recording.capture import RecordingGateway, is_recording

from .modules import ModuleProcess
from .playbooks import PlaybookRun, on_localhost, run_playbook
from .profiles import PROFILES, Profile
from .results import Result, check_shape

SIMULATORS = {
    "gce": (GceSimulator, GceOperator),
    "linode": (LinodeSimulator, LinodeOperator),
    "openstack": (OpenStackSimulator, OpenStackOperator),
}
REAL = pytest.param("real-openstack", marks=pytest.mark.real_openstack)
SPEED = 10  # Waits that are part of the product, such as the watch for duplicates, pass this much faster.
INHERITED = ("PATH", "PYTHONPATH", "ANSIBLE_COLLECTIONS_PATH", "LANG", "LC_ALL", "TMPDIR")


@dataclass
class CloudFixture:
    profile: Profile
    backend: Any  # The simulator, or the real OpenStack.
    operator: Any
    gateway: Gateway
    directory: Path
    environment: dict[str, str]
    speed: float
    results: list[tuple[int, Any]] = field(default_factory=list)  # Each with the length of the gateway's log then.

    def options(self, names: Any = None, *, located: bool = True, **options: Any) -> dict[str, Any]:
        """The smallest instance in the first location, unless the options say otherwise. A teardown gets no shape."""
        shape = {} if options.get("state") == "absent" else self.profile.shape
        location = self.profile.location if located else {}
        return {**location, **shape, **({} if names is None else {"names": names}), **options}

    def start(
        self,
        names: Any = None,
        *,
        check: bool = False,
        diff: bool = False,
        prepare: Callable[[], None] | None = None,
        **options: Any,
    ) -> ModuleProcess:
        arguments = {**self.options(names, **options), "_ansible_check_mode": check, "_ansible_diff": diff}
        return ModuleProcess(self.profile.module, arguments, self.environment, self.speed, prepare)

    def run(self, names: Any = None, **options: Any) -> Result:
        """Run the instance module directly, whether it succeeds or not."""
        first = len(self.gateway.log)
        return self.finish(self.start(names, **options), first)

    def finish(self, process: ModuleProcess, first_request: int = 0) -> Result:
        result = self._result(process, first_request)
        check_shape(result)
        return result

    def ok(self, names: Any = None, **options: Any) -> Result:
        result = self.run(names, **options)
        assert not result.failed, result["msg"]
        return result

    def as_predicted(self, names: Any = None, **options: Any) -> Result:
        """As `ok`. Check mode must show the same beforehand, and a rerun must send no write."""
        predicted = self.ok(names, **options, check=True, diff=True)
        result = self.ok(names, **options, diff=True)
        assert not predicted.writes
        for key in ("changed", "summary", "diff"):
            assert predicted[key] == result[key], (predicted[key], result[key])
        assert predicted.actions == result.actions
        rerun = self.ok(names, **options)
        assert not rerun.writes
        assert not rerun["changed"]
        return result

    def info(self, *, located: bool = True, **options: Any) -> Result:
        first = len(self.gateway.log)
        arguments = {**(self.profile.location if located else {}), **options}
        return self._result(ModuleProcess(f"{self.profile.module}_info", arguments, self.environment), first)

    def play(self, plays: str | Sequence[Mapping[str, Any]], *arguments: str, **variables: str) -> PlaybookRun:
        """Through ansible-playbook, in real time: a test that uses this wants a cloud of speed 1."""
        playbook_run = run_playbook(plays, {**self.environment, **variables}, self.directory, *arguments)
        self.results.append(
            (len(self.gateway.log), {"status": playbook_run.status, "tasks": copy.deepcopy(playbook_run.records)})
        )
        return playbook_run

    def task(self, names: Any = None, *, diff: bool = False, **options: Any) -> Result:
        """As `run`, but through ansible-playbook."""
        first = len(self.gateway.log)
        task = {"name": "task", "diff": diff, f"hardened.cloud.{self.profile.module}": self.options(names, **options)}
        result = Result(self.play([on_localhost(task)]).result("task"), self.gateway.log[first:])
        check_shape(result)
        return result

    @contextlib.contextmanager
    def slow_boots(self) -> Iterator[None]:
        """What is created in this block goes on booting until the block ends."""
        if isinstance(self.backend, RealOpenStack):
            self.backend.boot_seconds = 600
            yield
            self.backend.boot_seconds = 0
        else:
            settings = self.backend.settings
            usual, settings.boot_seconds = settings.boot_seconds, 3000
            yield
            settings.boot_seconds = usual
            settings.skipped += 3000

    def refuse_writes_with(self, message: str) -> None:
        """From now on the cloud refuses every write, in these words."""

        def refuse(request: Request, forward: Forward) -> Response | None:
            if not self.backend.is_write(request):
                return forward(request)
            # Each provider's client finds its own form in this.
            return Response.of(400, {"error": {"code": 400, "message": message}, "errors": [{"reason": message}]})

        self.gateway.interceptors.append(refuse)

    def held(self, kind: Kind | None = None) -> list[Held]:
        """What the cloud holds, read behind the collection's back, but for what dies with its instance."""
        everything: list[Held] = self.operator.holdings()
        return [each for each in everything if not each.dies_with_instance and kind in (None, each.kind)]

    def instances(self) -> dict[str, Held]:
        held = self.held("instance")
        by_name = {each.name: each for each in held}
        assert len(by_name) == len(held), held
        return by_name

    def _result(self, process: ModuleProcess, first_request: int) -> Result:
        output, errors = process.finish()
        assert "Traceback" not in errors, errors
        self.results.append((len(self.gateway.log), json.loads(output)))
        return Result(json.loads(output), self.gateway.log[first_request:])


def open_cloud(
    name: str, directory: Path, *, speed: float = SPEED, bare: bool = False
) -> contextlib.AbstractContextManager[CloudFixture]:
    """The name is one of SIMULATORS, or REAL's. The real cloud runs at its own speed."""
    if name in REAL.values:
        return real_openstack(directory, bare=bare)
    return simulated(name, directory, speed=speed, bare=bare)


@contextlib.contextmanager
def simulated(provider: str, directory: Path, *, speed: float = SPEED, **settings: Any) -> Iterator[CloudFixture]:
    simulator, operator = SIMULATORS[provider]
    backend = simulator(Settings(speed=speed, **{"boot_seconds": 0.3 * speed, **settings}))
    with _cloud_fixture(backend, operator(backend), directory, speed) as cloud:
        yield cloud


@contextlib.contextmanager
def real_openstack(directory: Path, *, no_external_network: bool = False, bare: bool = False) -> Iterator[CloudFixture]:
    with RealOpenStack.lease(no_external_network=no_external_network, bare=bare) as backend:
        operator = OpenStackOperator(backend)
        operator.reset()
        with _cloud_fixture(backend, operator, directory, speed=1) as cloud:
            yield cloud


@contextlib.contextmanager
def other_controller(cloud: CloudFixture) -> Iterator[CloudFixture]:
    """The same cloud, through a gateway of its own, so that each controller's requests can be told apart."""
    directory = Path(tempfile.mkdtemp(dir=cloud.directory))
    with _cloud_fixture(cloud.backend, cloud.operator, directory, cloud.speed, is_last_user=False) as other:
        yield other


@contextlib.contextmanager
def _cloud_fixture(
    backend: Any, operator: Any, directory: Path, speed: float, is_last_user: bool = True
) -> Iterator[CloudFixture]:
    is_recorded = is_recording() and not isinstance(backend, RealOpenStack)
    try:
        with RecordingGateway(backend) if is_recorded else Gateway(backend) as gateway:
            environment = {
                **{name: os.environ[name] for name in INHERITED if name in os.environ},
                "HOME": str(directory),
                "NO_GCE_CHECK": "true",
                **backend.environment(gateway.url, directory),
            }
            cloud = CloudFixture(PROFILES[backend.provider], backend, operator, gateway, directory, environment, speed)
            yield cloud
            if isinstance(gateway, RecordingGateway):
                if is_last_user:
                    backend.settings.skipped += 100_000  # Whatever the cloud is still working on is then finished.
                gateway.save(cloud.results, operator.holdings() if is_last_user else [], directory)
    finally:
        assert not backend.violations, "\n".join(backend.violations)

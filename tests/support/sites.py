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
from .playbooks import Played, on_localhost, run_playbook
from .profiles import PROFILES, Profile
from .results import Result, check_shape

SIMULATORS = {
    "gce": (GceSimulator, GceOperator),
    "linode": (LinodeSimulator, LinodeOperator),
    "openstack": (OpenStackSimulator, OpenStackOperator),
}
REAL = pytest.param("real-openstack", marks=pytest.mark.real_openstack)
SPEED = 10  # Waits that are part of the product, such as the watch for twins, pass this much faster.
INHERITED = ("PATH", "PYTHONPATH", "ANSIBLE_COLLECTIONS_PATH", "LANG", "LC_ALL", "TMPDIR")


@dataclass
class Site:
    profile: Profile
    cloud: Any
    operator: Any
    gateway: Gateway
    directory: Path
    environment: dict[str, str]
    speed: float
    results: list[tuple[int, Any]] = field(default_factory=list)  # Each with the length of the gateway's log then.

    def options(self, names: Any = None, **options: Any) -> dict[str, Any]:
        """The smallest instance in the first location, unless the options say otherwise. A teardown gets no shape."""
        shape = {} if options.get("state") == "absent" else self.profile.shape
        return {**self.profile.location, **shape, **({} if names is None else {"names": names}), **options}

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

    def info(self, **options: Any) -> Result:
        first = len(self.gateway.log)
        arguments = {**self.profile.location, **options}
        return self._result(ModuleProcess(f"{self.profile.module}_info", arguments, self.environment), first)

    def play(self, plays: str | Sequence[Mapping[str, Any]], *arguments: str, **variables: str) -> Played:
        """Through ansible-playbook, in real time: a test that uses this wants a site of speed 1."""
        played = run_playbook(plays, {**self.environment, **variables}, self.directory, *arguments)
        self.results.append((len(self.gateway.log), {"status": played.status, "tasks": copy.deepcopy(played.records)}))
        return played

    def task(self, names: Any = None, **options: Any) -> Result:
        """As `run`, but through ansible-playbook."""
        first = len(self.gateway.log)
        task = {"name": "task", f"hardened.cloud.{self.profile.module}": self.options(names, **options)}
        result = Result(self.play([on_localhost(task)]).result("task"), self.gateway.log[first:])
        check_shape(result)
        return result

    @contextlib.contextmanager
    def slow_boots(self) -> Iterator[None]:
        """What is created in this block goes on booting until the block ends."""
        if isinstance(self.cloud, RealOpenStack):
            self.cloud.boot_seconds = 600
            yield
            self.cloud.boot_seconds = 0
        else:
            settings = self.cloud.settings
            usual, settings.boot_seconds = settings.boot_seconds, 3000
            yield
            settings.boot_seconds = usual
            settings.skipped += 3000

    def refuse_writes_with(self, message: str) -> None:
        """From now on the cloud refuses every write, in these words."""

        def refuse(request: Request, forward: Forward) -> Response | None:
            if not self.cloud.is_write(request):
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


def open_site(name: str, directory: Path, *, speed: float = SPEED) -> contextlib.AbstractContextManager[Site]:
    """The name is one of SIMULATORS, or REAL's. The real cloud runs at its own speed."""
    return real_openstack(directory) if name in REAL.values else simulated(name, directory, speed=speed)


@contextlib.contextmanager
def simulated(provider: str, directory: Path, *, speed: float = SPEED, **settings: Any) -> Iterator[Site]:
    simulator, operator = SIMULATORS[provider]
    cloud = simulator(Settings(speed=speed, **{"boot_seconds": 0.3 * speed, **settings}))
    with _site(cloud, operator(cloud), directory, speed) as site:
        yield site


@contextlib.contextmanager
def real_openstack(directory: Path, *, landlocked: bool = False) -> Iterator[Site]:
    with RealOpenStack.lease(landlocked=landlocked) as cloud:
        operator = OpenStackOperator(cloud)
        operator.reset()
        with _site(cloud, operator, directory, speed=1) as site:
            yield site


@contextlib.contextmanager
def other_controller(site: Site) -> Iterator[Site]:
    """The same cloud, through a gateway of its own, so that each controller's requests can be told apart."""
    directory = Path(tempfile.mkdtemp(dir=site.directory))
    with _site(site.cloud, site.operator, directory, site.speed, is_last_user=False) as other:
        yield other


@contextlib.contextmanager
def _site(cloud: Any, operator: Any, directory: Path, speed: float, is_last_user: bool = True) -> Iterator[Site]:
    is_recorded = is_recording() and not isinstance(cloud, RealOpenStack)
    try:
        with RecordingGateway(cloud) if is_recorded else Gateway(cloud) as gateway:
            environment = {
                **{name: os.environ[name] for name in INHERITED if name in os.environ},
                "HOME": str(directory),
                "NO_GCE_CHECK": "true",
                **cloud.environment(gateway.url, directory),
            }
            site = Site(PROFILES[cloud.provider], cloud, operator, gateway, directory, environment, speed)
            yield site
            if isinstance(gateway, RecordingGateway):
                if is_last_user:
                    cloud.settings.skipped += 100_000  # Whatever the cloud is still working on is then finished.
                gateway.save(site.results, operator.holdings() if is_last_user else [], directory)
    finally:
        assert not cloud.violations, "\n".join(cloud.violations)

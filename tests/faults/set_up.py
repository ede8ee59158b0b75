"""Fills a cloud with what a scenario needs before its task."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from lab.cloud import Held, Settings
from support.sites import CloudFixture

from .scenarios import NEIGHBOUR, OTHER_DEPLOYMENT, OTHER_IMAGE, OWN_PORT, AccessScenario, FallbackScenario, Scenario
from .trial import REAL, Trial


@dataclass
class Unrelated:
    """What the cloud holds that is not the task's."""

    unmarked: list[Held]
    shared: list[Held] = field(default_factory=list)  # The key and the firewall of another deployment.
    guest: Held | None = None  # Another user's instance behind one of the task's firewalls. It is also in `unmarked`.


def set_up(trial: Trial, scenario: Scenario, cloud: CloudFixture) -> Unrelated:
    operator = cloud.operator
    unrelated = Unrelated([operator.create_address(), operator.create_volume("web1-data")])
    if trial.cloud != REAL:
        unrelated.unmarked.append(operator.create_instance("xweb1"))
    if cloud.profile.provider == "openstack":
        network = operator.named("network", "/networks", "isolated")
        operator.make("network", "/ports", "port", {"name": OWN_PORT, "network_id": network["id"]})
        if scenario.has_drift:
            operator.create_image(OTHER_IMAGE["openstack"]["image"])
    with _no_boot_time(Settings() if trial.cloud == REAL else cloud.backend.settings):
        if isinstance(scenario, AccessScenario) and trial.cloud != REAL:
            _launch(AccessScenario((NEIGHBOUR,), options={"deployment": OTHER_DEPLOYMENT}), cloud)
            unrelated.shared = operator.shared()
        _launch(scenario.before, cloud)
    if isinstance(scenario, AccessScenario) and scenario.shares_firewall in scenario.names:
        unrelated.guest = operator.create_instance("guest")
        unrelated.unmarked.append(unrelated.guest)
        operator.use_firewall_of(cloud.instances()[scenario.shares_firewall], unrelated.guest)
    _change_by_hand(scenario, cloud)
    if trial.list_lag:
        cloud.backend.settings.skipped += trial.list_lag  # The lists then show the set-up.
        cloud.backend.settings.list_lag = trial.list_lag
    return unrelated


def _change_by_hand(scenario: Scenario, cloud: CloudFixture) -> None:
    operator = cloud.operator
    if isinstance(scenario, FallbackScenario):
        for place, room in zip(cloud.profile.places, scenario.room, strict=True):
            operator.leave_room(place, room)
    if scenario.stopped and (instance := cloud.instances().get(scenario.stopped)):
        operator.stop(instance)
    if scenario.deleted_by_hand:
        operator.delete(cloud.instances()[scenario.deleted_by_hand])
    if scenario.volume_quota is not None:
        operator.allow("volume", min(scenario.volume_quota, len(scenario.names) - 1))


@contextlib.contextmanager
def _no_boot_time(settings: Settings) -> Iterator[None]:
    usual, settings.boot_seconds = settings.boot_seconds, 0
    yield
    settings.boot_seconds = usual


def _launch(scenario: Scenario | None, cloud: CloudFixture) -> None:
    if scenario:
        _launch(scenario.before, cloud)
        cloud.ok(**scenario.arguments(cloud))

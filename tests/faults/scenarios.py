"""The tasks that faults are injected into, and what the cloud should hold when each has succeeded."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from support.sites import Site

VOLUMES = [{"name": "data", "size": 10}]
USER_DATA = "#cloud-config\npassword: Tr0ub4dor-in-user-data\n"
# Similar to the names in play, and made by the same deployment where a scenario begins with a launch of its own.
NEIGHBOUR = "web10"


@dataclass(frozen=True)
class Scenario:
    title: str
    names: tuple[str, ...]
    state: str = "present"
    has_parts: bool = True  # An address and a volume for each name, unless the state is absent.
    options: dict[str, Any] = field(default_factory=dict)
    before: Scenario | None = None
    volume_quota: int | None = None  # Makes the task fail, so that faults can strike its rollback.

    def arguments(self, site: Site) -> dict[str, Any]:
        parts = {**site.profile.address, "data_volumes": VOLUMES} if self.has_parts and self.state != "absent" else {}
        return {"names": list(self.names), "state": self.state, **parts, **self.options}

    def for_one_name(self) -> Scenario:
        """A real server costs seconds of CPU."""
        return replace(self, names=self.names[:1], before=self.before and self.before.for_one_name())


LAUNCH = Scenario("launch", ("web1", "web2", "web3"), options={"tags": ["new"], "user_data": USER_DATA})
UPDATE = Scenario(
    "update",
    ("web1",),
    state="stopped",
    options={"tags": ["new"]},
    before=Scenario("set-up", ("web1", NEIGHBOUR), has_parts=False, options={"tags": ["old"]}),
)
TEARDOWN = Scenario(
    "teardown",
    ("web1", "web2"),
    state="absent",
    options={"purge_volumes": True},
    before=Scenario("set-up", ("web1", "web2", NEIGHBOUR)),
)
ROLLBACK = Scenario("rollback", ("web1", "web2"), options={"preflight": False}, volume_quota=1)

SCENARIOS = {scenario.title: scenario for scenario in (LAUNCH, UPDATE, TEARDOWN, ROLLBACK)}

"""The tasks that the campaign runs, and what the cloud holds before each of them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from lab.cloud import Opening
from support.profiles import PUBLIC_KEY
from support.sites import CloudFixture

USER_DATA = "#cloud-config\npassword: Tr0ub4dor-in-user-data\n"
# This name is like the task's names. No task selects it, and none may touch it.
NEIGHBOUR = "web10"
OTHER_DEPLOYMENT = "default-2"
# On OpenStack, the first name of most scenarios gets this port of the user's own as its second interface.
OWN_PORT = "own-port"

NETWORKS: dict[str, dict[str, Any]] = {
    "gce": {"subnetwork": "custom-a"},
    "linode": {"vpc_subnet": "backend"},
    "openstack": {"network": None, "nics": [{"net-name": "isolated"}, {"net-name": "private"}]},
}
# These can be changed on an instance that exists.
SETTINGS: dict[str, dict[str, dict[str, Any]]] = {
    "old": {
        "gce": {"tags": ["old"], "labels": {"tier": "old"}},
        "linode": {"tags": ["old"], "firewall": "web"},
        "openstack": {"tags": ["old"], "security_groups": ["a"]},
    },
    "new": {
        "gce": {"tags": ["new"], "labels": {"tier": "new"}},
        "linode": {"tags": ["new"], "firewall": "database"},
        "openstack": {"tags": ["new"], "security_groups": ["b", "default"]},
    },
}
OTHER_IMAGE = {
    "gce": {"image_family": "debian-13"},
    "linode": {"image": "linode/slackware15.0"},
    "openstack": {"image": "other"},
}
NEXT_IMAGE = {**OTHER_IMAGE, "linode": {"image": "linode/debian13"}, "openstack": {"image": "cirros-next"}}

DEPLOYMENT = "deployment"  # As the source of a rule.
_SSH, _PEERS = Opening("tcp", 22, 22, "203.0.113.0/24"), Opening("tcp", 6443, 6443, DEPLOYMENT)
_HTTP, _HTTPS = Opening("tcp", 80, 80, "0.0.0.0/0"), Opening("tcp", 443, 443, "198.51.100.0/24")
# The change keeps, widens, adds and removes rules. No port of one rule may ever be open to the source of another.
RULES = {
    "old": {"control": [_SSH, _HTTP, _PEERS], "workers": [_SSH, Opening("udp", 53, 53, "192.0.2.0/24")]},
    "new": {"control": [Opening("tcp", 20, 25, "203.0.0.0/16"), _HTTPS, _PEERS], "workers": [_SSH, _HTTPS, _PEERS]},
}


def open_ports(rules: list[Opening]) -> list[dict[str, str]]:
    return [{"port": f"{r.first_port}-{r.last_port}", "protocol": r.protocol, "from": r.source} for r in rules]


def group_of(name: str) -> str:
    """In the scenarios with firewalls."""
    return "control" if name in ("web1", NEIGHBOUR) else "workers"


@dataclass(frozen=True)
class Scenario:
    names: tuple[str, ...]
    state: str | None = "present"  # With None, the task runs the _info module.
    settings: str | None = "new"  # With None, the task asks for no tags, and for the usual network.
    has_attachments: bool = True  # Each name gets an address and a volume.
    has_own_port: bool = True
    has_drift: bool = False  # The task asks for another size, image and volume size, and may change nothing.
    group: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    before: Scenario | None = None
    deleted_by_hand: str | None = None  # This instance is deleted after `before`, and its attachments stay.
    volume_quota: int | None = None  # This makes the task fail, so that faults can hit its rollback.
    stopped: str | None = None  # This instance is stopped after `before`. Only a fleet has one.
    has_new_size: bool = False
    has_new_image: bool = False
    extras: tuple[str, ...] = ()  # The task deletes these because it does not name them.

    @property
    def is_fleet(self) -> bool:
        """Whether the task resizes, replaces or selects instances, so that the promises l to o apply."""
        return self.stopped is not None

    @property
    def repeats(self) -> bool:
        """Whether the task does its work again each time that it runs."""
        return self.state == "replaced"

    @property
    def wipes(self) -> bool:
        return self.repeats or self.has_new_image

    @property
    def rolls(self) -> bool:
        return self.wipes or self.has_new_size

    @property
    def selected(self) -> tuple[str, ...]:
        """Every name that the task may touch."""
        return (*self.extras, *self.names)

    @property
    def deleted(self) -> tuple[str, ...]:
        return self.names if self.state == "absent" else self.extras

    @property
    def writes_nothing(self) -> bool:
        return self.state is None or self.has_drift

    def arguments(self, cloud: CloudFixture) -> dict[str, Any]:
        if self.state is None:
            return {**cloud.profile.location, **(self.options or {"names": list(self.names)})}
        if self.options.get("all"):
            return {"state": self.state, **self.options}
        shared = self._shared_options(cloud)
        if self.group:
            return {"groups": [{"group": self.group, "names": list(self.names)}], **shared}
        first, own = self.names[0], self.options_for(self.names[0], cloud)
        if own == shared:
            return {"names": list(self.names), **shared}
        others = [{"names": list(self.names[1:])}] if self.names[1:] else []
        return {"groups": [{"names": [first], "nics": own["nics"]}, *others], **shared}

    def options_for(self, name: str, cloud: CloudFixture) -> dict[str, Any]:
        options = self._shared_options(cloud)
        if self.has_own_port and "nics" in options and name == self.names[0]:
            return {**options, "nics": [{"net-name": "private"}, {"port-name": OWN_PORT}]}
        return options

    def for_one_name(self) -> Scenario:
        if self.is_fleet and not self.rolls:
            return self  # The task selects among several names.
        before = self.before and replace(self.before, names=self.before.names[:1])
        return replace(self, names=self.names[:1], before=before)

    def for_the_real_cloud(self) -> Scenario:
        """A real server costs seconds of CPU."""
        return self.as_small_fleet() if self.is_fleet else self.for_one_name()

    def as_small_fleet(self) -> Scenario:
        """At most three names, with one port each. A roll then has no neighbour."""
        options = {key: value for key, value in self.options.items() if key != "max_unavailable"}
        if self.state != "absent":
            options["nics"] = [{"net-name": "private"}]
        return replace(self, names=self.names[:3], options=options, before=self.before and self.before.as_small_fleet())

    def _shared_options(self, cloud: CloudFixture) -> dict[str, Any]:
        profile = cloud.profile
        if self.state == "absent":
            return cloud.options(state="absent", **self.options)
        options = {**NETWORKS[profile.provider], **SETTINGS[self.settings][profile.provider]} if self.settings else {}
        options.update(self.options)
        if self.has_attachments:
            options.update(profile.address, data_volumes=[{"name": "data", "size": 20 if self.has_drift else 10}])
        if self.has_new_size:
            options[profile.size_option] = profile.other_size
        if self.has_new_image:
            options.update(NEXT_IMAGE[profile.provider])
        if self.has_drift:
            options.update({profile.size_option: profile.other_size, **OTHER_IMAGE[profile.provider]})
            options["update_existing"] = False
        return cloud.options(state=self.state, **options)


@dataclass(frozen=True)
class AccessScenario(Scenario):
    """In a bare project, with a key, and a firewall for each of two groups."""

    settings: str | None = None
    has_attachments: bool = False
    rules: str = "old"
    shares_firewall: str | None = None  # After `before`, another user's instance goes behind this one's firewall.

    def old_and_new_rules(self, group: str) -> tuple[list[Opening], list[Opening]]:
        return RULES["old"][group], RULES[self.rules][group]

    def arguments(self, cloud: CloudFixture) -> dict[str, Any]:
        if self.state == "absent":
            return super().arguments(cloud)
        groups = [
            {
                "group": group,
                "names": [name for name in self.names if group_of(name) == group],
                "open_ports": open_ports(RULES[self.rules][group]),
            }
            for group in dict.fromkeys(map(group_of, self.names))
        ]
        return {**self._shared_options(cloud), "groups": groups, "authorized_keys": PUBLIC_KEY}

    def for_the_real_cloud(self) -> Scenario:
        return replace(self, names=self.names[:2])


@dataclass(frozen=True)
class FallbackScenario(Scenario):
    """A launch in several locations."""

    settings: str | None = None
    # In the task's order. Each is `sold_out`, or 0 or 1 for a location of the profile.
    places: tuple[str | int, ...] = ("sold_out", 0, 1)
    room: tuple[int | None, int | None] = (None, None)  # How many instances fit in each location of the profile.

    @property
    def min_count(self) -> int:
        return int(self.options.get("min_count", len(self.names)))

    @property
    def has_room_for_all(self) -> bool:
        return None in self.room

    def _shared_options(self, cloud: CloudFixture) -> dict[str, Any]:
        profile = cloud.profile
        places = [profile.places[each] if isinstance(each, int) else profile.sold_out for each in self.places]
        return {**super()._shared_options(cloud), profile.placement_option: places}


_TWO = ("web1", "web2")
_LAUNCHED = Scenario((*_TWO, NEIGHBOUR), settings="old")
_THREE = (*_TWO, "web3")
_NEIGHBOUR = Scenario((NEIGHBOUR,), has_own_port=False)


def _fleet(names: tuple[str, ...], before: Scenario | None = None, **fields: Any) -> Scenario:
    """Unless `before` says otherwise, the names and their neighbour exist."""
    before = replace(before or Scenario((*names, NEIGHBOUR)), has_own_port=False)
    return Scenario(names, has_own_port=False, before=before, stopped="web2", **fields)


SCENARIOS = {
    "launch": Scenario((*_TWO, "web3"), options={"user_data": USER_DATA}),
    "update": Scenario(
        ("web1",), "stopped", before=Scenario(("web1", NEIGHBOUR), settings="old", has_attachments=False)
    ),
    "relaunch": Scenario(
        ("web1",), has_own_port=False, before=Scenario(("web1",), has_own_port=False), deleted_by_hand="web1"
    ),
    "rollback": Scenario(_TWO, options={"preflight": False}, volume_quota=1),
    "teardown": Scenario(_TWO, "absent", options={"purge_volumes": True}, before=_LAUNCHED),
    "teardown-keep": Scenario(_TWO, "absent", before=_LAUNCHED),
    "drift": Scenario(_TWO, has_drift=True, before=_LAUNCHED),
    "info": Scenario(_TWO, None, before=_LAUNCHED, deleted_by_hand="web2"),
    "info-all": Scenario(_TWO, None, options={"all": True}, before=_LAUNCHED, deleted_by_hand="web2"),
    "resize": _fleet(_THREE, has_new_size=True, options={"on_drift": "update"}),
    "roll": _fleet(_THREE, has_new_image=True, options={"on_drift": "replace", "user_data": USER_DATA}),
    "roll-replaced": _fleet((*_THREE, "web4"), state="replaced", options={"max_unavailable": 2}),
    "prune": _fleet(
        ("web3", "web4"),
        Scenario(_THREE, before=replace(_NEIGHBOUR, group="other")),
        extras=_TWO,
        options={"on_extra": "delete", "deployment": "default"},
    ),
    "all": _fleet(
        _THREE,
        Scenario(_THREE, before=replace(_NEIGHBOUR, options={"deployment": OTHER_DEPLOYMENT})),
        state="absent",
        deleted_by_hand="web3",
        options={"all": True, "deployment": "default"},
    ),
    "access-launch": AccessScenario(_THREE),
    "access-change": AccessScenario(_THREE, rules="new", before=AccessScenario(_TWO)),
    "access-rollback": AccessScenario(_TWO, has_attachments=True, options={"preflight": False}, volume_quota=1),
    "access-teardown": AccessScenario(_TWO, "absent", before=AccessScenario(_TWO), shares_firewall="web2"),
    "fallback": FallbackScenario(_TWO),
    "fallback-room": FallbackScenario(_THREE, places=(0, 1), room=(1, None)),
    "fallback-min-count": FallbackScenario(_THREE, places=(0, 1), room=(1, 1), options={"min_count": 2}),
}

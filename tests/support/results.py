"""The shape that the interface promises of every result. Each run of a test is held to it."""

from __future__ import annotations

from typing import Any

from lab.gateway import Exchange

OUTCOMES = {
    "created",
    "updated",
    "replaced",
    "deleted",
    "unchanged",
    "pending",
    "partial",
    "failed",
    "rolled_back",
    "skipped",
    "unknown",
}
BAD_OUTCOMES = {"partial", "failed", "rolled_back", "skipped", "unknown"}
STATUSES = {"running", "stopped", "building", "error", "absent", "unknown"}
INSTANCE_KEYS = {
    "name",
    "group",
    "outcome",
    "actions",
    "id",
    "status",
    "public_ip",
    "private_ip",
    "ipv6",
    "location",
    "availability_zone",
    "deployment",
    "created_at",
    "expires_at",
    "resources",
    "drift",
    "error",
}
ERROR_KEYS = {"name", "step", "code", "message", "hint", "request_id", "console"}
MOST_LINES = 24


class Result(dict[str, Any]):
    """A module's result, with the requests that the cloud got meanwhile."""

    def __init__(self, result: dict[str, Any], requests: list[Exchange]) -> None:
        super().__init__(result)
        self.requests = requests

    @property
    def writes(self) -> list[Exchange]:
        return [exchange for exchange in self.requests if exchange.is_write]

    @property
    def failed(self) -> bool:
        return bool(self.get("failed"))

    @property
    def outcomes(self) -> dict[str, str]:
        return {instance["name"]: instance["outcome"] for instance in self["instances"]}

    @property
    def actions(self) -> dict[str, list[str]]:
        return {instance["name"]: instance["actions"] for instance in self["instances"]}

    @property
    def extras(self) -> dict[str, str]:
        return {instance["name"]: instance["outcome"] for instance in self["extra"]}

    @property
    def causes(self) -> set[tuple[str, str]]:
        return {(error["step"], error["code"]) for error in self["errors"]}

    def of(self, name: str) -> dict[str, Any]:
        return next(instance for instance in self["instances"] if instance["name"] == name)


def check_shape(result: dict[str, Any]) -> None:
    assert "instances" in result, result
    assert isinstance(result["changed"], bool)
    assert 1 <= len(result["msg"].splitlines()) <= MOST_LINES
    assert [instance["name"] for instance in result["instances"]] == result["names"]
    assert set(result["summary"]) == OUTCOMES
    assert bool(result.get("failed")) == bool(result["errors"])
    assert all(set(instance) == INSTANCE_KEYS for instance in result["extra"])
    for instance in result["instances"]:
        assert set(instance) == INSTANCE_KEYS
        assert instance["name"] in result["summary"][instance["outcome"]]
        assert instance["status"] in STATUSES
        assert result["changed"] or not instance["actions"]
        assert instance["id"] is None or isinstance(instance["id"], str)
        is_shortfall = instance["name"] in {each["name"] for each in result["shortfall"]}
        assert result["errors"] or instance["outcome"] not in BAD_OUTCOMES or is_shortfall
        assert instance["outcome"] == "failed" or not is_shortfall
        assert instance["error"] is None or instance["error"] in result["errors"]
        assert all(set(resource) == {"kind", "id", "name", "created"} for resource in instance["resources"])
        assert all(set(drift) == {"option", "wanted", "actual"} for drift in instance["drift"])
    assert all(set(error) == ERROR_KEYS for error in result["errors"] + result["shortfall"])
    assert all(set(stray) == {"kind", "id", "name", "instance"} for stray in result["leftovers"] + result["kept"])

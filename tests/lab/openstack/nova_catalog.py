"""The part of compute v2.1 that is not about one server: versions, flavors, keys, zones, groups and limits."""

from __future__ import annotations

import base64
import hashlib

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from ..history import Row
from ..wire import Response
from . import nova_schemas
from .api import ApiError, Call, find, microversion, route
from .quotas import ServiceWithQuotas
from .state import NEWEST_MICROVERSION

_LEGACY_HEADER = "x-openstack-nova-api-version"
_NO_FLAVOR = "Flavor {} could not be found."
_NO_GROUP = "Instance group {} could not be found."


class NovaCatalog(ServiceWithQuotas):
    prefix = "/compute"
    quota_group = "compute"

    def negotiate(self, call: Call) -> None:
        newest = NEWEST_MICROVERSION if call.by_operator else self.state.knobs.max_microversion
        call.version = microversion(call.request, "compute", "2.1", newest, _LEGACY_HEADER)

    def headers(self, call: Call, request_id: str) -> dict[str, str]:
        used = f"2.{call.version[1]}"
        version = {"OpenStack-API-Version": f"compute {used}", _LEGACY_HEADER: used} if call.version[0] else {}
        return {**super().headers(call, request_id), "x-compute-request-id": request_id, **version}

    def links(self, call: Call, path: str) -> list[Row]:
        return [
            {"rel": "self", "href": self.url(call, f"/v2.1{path}")},
            {"rel": "bookmark", "href": self.url(call, path)},
        ]

    @route("GET", "(/v2.1|)", public=True)
    def versions(self, call: Call, versioned: str) -> Response:
        version = {
            "id": "v2.1",
            "status": "CURRENT",
            "version": self.state.knobs.max_microversion,
            "min_version": "2.1",
            "updated": "2013-07-23T11:33:21Z",
            "links": [{"rel": "self", "href": self.url(call, "/v2.1/")}],
        }
        return Response.of(200, {"version": version} if versioned else {"versions": [version]})

    @route("GET", "/v2.1/limits")
    def absolute_limits(self, call: Call) -> Response:
        self.guard_quotas(call)
        absolute = {
            "maxServerMeta": self.limits["metadata_items"],
            "maxTotalKeypairs": self.limits["key_pairs"],
            "maxServerGroups": self.limits["server_groups"],
            "maxServerGroupMembers": self.limits["server_group_members"],
            "totalServerGroupsUsed": len(self.state.server_groups),
        }
        for name, word in (("instances", "Instances"), ("cores", "Cores"), ("ram", "RAM")):
            absolute["maxTotalRAMSize" if name == "ram" else f"maxTotal{word}"] = self.limits[name]
            absolute[f"total{word}Used"] = self.state.usage[name]
        return Response.of(200, {"limits": {"rate": [], "absolute": absolute}})

    @route("GET", "/v2.1/os-availability-zone(/detail|)")
    def zones(self, call: Call, detail: str) -> Response:
        if detail:
            call.require_admin("os_compute_api:os-availability-zone:detail")
        names = self.state.knobs.availability_zones
        zones = [{"zoneName": name, "zoneState": {"available": True}, "hosts": None} for name in names]
        return Response.of(200, {"availabilityZoneInfo": zones})

    @route("GET", "/v2.1/flavors(/detail|)")
    def flavors(self, call: Call, detail: str) -> Response:
        filters = self.filters(
            call, {"is_public", "minRam", "minDisk", *(["name"] if call.version >= (2, 102) else [])}
        )
        rows = [
            flavor
            for flavor in self.state.flavors.rows()
            if flavor["ram"] >= int(filters.get("minRam", 0))
            and flavor["disk"] >= int(filters.get("minDisk", 0))
            and filters.get("name", "") in flavor["name"]
        ]
        return self.collection(call, "flavors", rows, lambda row: self._flavor(call, row, bool(detail)), str)

    @route("GET", "/v2.1/flavors/{}")
    def flavor(self, call: Call, flavor_id: str) -> Response:
        return Response.of(200, {"flavor": self._flavor(call, find(self.state.flavors, flavor_id, _NO_FLAVOR))})

    @route("GET", "/v2.1/flavors/{}/os-extra_specs")
    def extra_specs(self, call: Call, flavor_id: str) -> Response:
        find(self.state.flavors, flavor_id, _NO_FLAVOR)
        return Response.of(200, {"extra_specs": {}})

    @route("POST", "/v2.1/flavors")
    def create_flavor(self, call: Call) -> Response:
        call.require_admin("os_compute_api:os-flavor-manage:create")
        flavor = {"id": self.state.new_id(), **call.body["flavor"]}
        return Response.of(200, {"flavor": self._flavor(call, self.state.flavors.put(flavor["id"], flavor))})

    @route("DELETE", "/v2.1/flavors/{}")
    def delete_flavor(self, call: Call, flavor_id: str) -> Response:
        call.require_admin("os_compute_api:os-flavor-manage:delete")
        self.state.flavors.remove(find(self.state.flavors, flavor_id, _NO_FLAVOR)["id"])
        return Response(202)

    @route("GET", "/v2.1/os-keypairs")
    def keypairs(self, call: Call) -> Response:
        rows = [{**key, "id": key["name"]} for key in call.listed(self.state.keypairs)]
        if call.version < (2, 35):
            return Response.of(200, {"keypairs": [_keypair(call, key) for key in rows]})
        return self.collection(call, "keypairs", rows, lambda key: _keypair(call, key), str)

    @route("GET", "/v2.1/os-keypairs/{}")
    def keypair(self, call: Call, name: str) -> Response:
        key = find(self.state.keypairs, name, f"Keypair {{}} not found for user {call.user.id}")
        return Response.of(200, _keypair(call, key, "created_at", "user_id"))

    @route("POST", "/v2.1/os-keypairs")
    def create_keypair(self, call: Call) -> Response:
        given = call.valid_body(nova_schemas.create_keypair(call.version))["keypair"]
        if 0 <= self.limits["key_pairs"] <= len(self.state.keypairs):
            raise ApiError(403, "Quota exceeded, too many key pairs.")
        key = {**given, "fingerprint": _fingerprint(given["public_key"]), "user_id": call.user.id}
        key["created_at"] = self.state.timestamp(precise=True)
        if key["name"] in self.state.keypairs:
            raise ApiError(409, f"Key pair '{key['name']}' already exists.")
        self.state.keypairs.put(key["name"], key)
        return Response.of(201 if call.version >= (2, 2) else 200, _keypair(call, key, "user_id"))

    @route("DELETE", "/v2.1/os-keypairs/{}")
    def delete_keypair(self, call: Call, name: str) -> Response:
        self.keypair(call, name)
        self.state.keypairs.remove(name)
        return Response(204 if call.version >= (2, 2) else 202)

    @route("GET", "/v2.1/os-server-groups")
    def server_groups(self, call: Call) -> Response:
        return Response.of(200, {"server_groups": [_group(call, group) for group in self.state.server_groups.rows()]})

    @route("GET", "/v2.1/os-server-groups/{}")
    def server_group(self, call: Call, group_id: str) -> Response:
        return Response.of(200, {"server_group": _group(call, find(self.state.server_groups, group_id, _NO_GROUP))})

    @route("POST", "/v2.1/os-server-groups")
    def create_server_group(self, call: Call) -> Response:
        given, field = call.body["server_group"], "policy" if call.version >= (2, 64) else "policies"
        if field not in given:
            raise ApiError(400, f"Invalid input for field/attribute server_group. '{field}' is a required property")
        policy = given.get("policy") or given["policies"][0]
        group = {"id": self.state.new_id(), "name": given["name"], "policy": policy, "members": []}
        return self.server_group(call, self.state.server_groups.put(group["id"], group)["id"])

    @route("DELETE", "/v2.1/os-server-groups/{}")
    def delete_server_group(self, call: Call, group_id: str) -> Response:
        self.state.server_groups.remove(find(self.state.server_groups, group_id, _NO_GROUP)["id"])
        return Response(204)

    def _flavor(self, call: Call, flavor: Row, detail: bool = True) -> Row:
        view = {"id": flavor["id"], "name": flavor["name"], "links": self.links(call, f"/flavors/{flavor['id']}")}
        if call.version >= (2, 55):
            view["description"] = None
        if not detail:
            return view
        view |= {**flavor, "swap": 0 if call.version >= (2, 75) else ""}
        view |= {"OS-FLV-EXT-DATA:ephemeral": 0, "os-flavor-access:is_public": True}
        if call.version >= (2, 61):
            view["extra_specs"] = {}
        if call.version < (2, 102):
            view |= {"OS-FLV-DISABLED:disabled": False, "rxtx_factor": 1.0}
        return view


def _fingerprint(public_key: str) -> str:
    """Nova checks only the first key of the text, and stores all of it."""
    try:
        load_ssh_public_key(public_key.encode())
        return hashlib.md5(base64.b64decode(public_key.split(" ")[1]), usedforsecurity=False).digest().hex(":")
    except (ValueError, IndexError, UnsupportedAlgorithm):
        raise ApiError(400, "Keypair data is invalid: failed to generate fingerprint") from None


def _keypair(call: Call, key: Row, *more: str) -> Row:
    view = {name: key[name] for name in ("name", "public_key", "fingerprint", *more)}
    return {"keypair": {**view, "type": "ssh"} if call.version >= (2, 2) else view}


def _group(call: Call, group: Row) -> Row:
    view = {name: group[name] for name in ("id", "name", "members")}
    if call.version >= (2, 13):
        view |= {"project_id": call.user.project_id, "user_id": call.user.id}
    if call.version >= (2, 64):
        return {**view, "policy": group["policy"], "rules": {}}
    return {**view, "policies": [group["policy"]], "metadata": {}}

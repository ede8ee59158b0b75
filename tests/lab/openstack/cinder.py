"""Block storage v3."""

from __future__ import annotations

import ast
import re

from jsonschema import Draft4Validator

from ..history import Row
from ..wire import Request, Response
from .actions import Action
from .api import ApiError, Call, closed, find, microversion, route
from .quotas import ServiceWithQuotas
from .state import State
from .storage import DEFAULT_TYPE, Storage

_OLDEST, _NEWEST = "3.0", "3.71"
_TEXT = {"type": ["string", "null"], "maxLength": 255}
_METADATA = {
    "type": ["object", "null"],
    "patternProperties": {"^[a-zA-Z0-9-_:. /]{1,255}$": {"type": "string", "maxLength": 255}},
    "additionalProperties": False,
}
_EDITABLE = {"name": _TEXT, "description": _TEXT, "metadata": _METADATA}
_VOLUME = closed(
    {
        **_EDITABLE,
        **dict.fromkeys(("volume_type", "availability_zone", "imageRef"), _TEXT),
        "size": {"type": ["integer", "string"], "pattern": "^[1-9][0-9]*$", "minimum": 1},
    },
    "size",
)
_HINTS = {"OS-SCH-HNT:scheduler_hints": {"type": ["object", "null"]}}
_CREATE = Draft4Validator(closed({"volume": _VOLUME | {"additionalProperties": True}, **_HINTS}, "volume"))
_CREATE_STRICTLY = Draft4Validator(closed({"volume": _VOLUME, **_HINTS}, "volume"))
_UPDATE = Draft4Validator(closed({"volume": closed(_EDITABLE)}, "volume"))
_SET_METADATA = Draft4Validator(closed({"metadata": _METADATA}, "metadata"))
_EXTEND = Draft4Validator(
    closed({"os-extend": closed({"new_size": _VOLUME["properties"]["size"]}, "new_size")}, "os-extend")
)
_FILTERS = {"name", "status", "metadata", "bootable", "availability_zone", "size", "all_tenants"}


class Cinder(ServiceWithQuotas):
    prefix = "/volume"
    quota_group = "volume"

    def __init__(self, state: State, storage: Storage) -> None:
        super().__init__(state)
        self.storage = storage

    def local_path(self, request: Request) -> str:
        """The project's id in the path is optional."""
        return re.sub("^/v3/[0-9a-f]{32}", "/v3", super().local_path(request))

    def negotiate(self, call: Call) -> None:
        call.version = microversion(call.request, "volume", _OLDEST, _NEWEST)

    def headers(self, call: Call, request_id: str) -> dict[str, str]:
        version = {"OpenStack-API-Version": f"volume 3.{call.version[1]}"} if call.version[0] else {}
        return {**super().headers(call, request_id), "x-compute-request-id": request_id, **version}

    @route("GET", "(/v3|)", public=True)
    def versions(self, call: Call, versioned: str) -> Response:
        links = [{"rel": "self", "href": self.url(call, "/v3/")}]
        version = {"id": "v3.0", "status": "CURRENT", "version": _NEWEST, "min_version": _OLDEST, "links": links}
        return Response.of(200 if versioned else 300, {"versions": [version]})

    @route("GET", "/v3/limits")
    def absolute_limits(self, call: Call) -> Response:
        self.guard_quotas(call)
        absolute = {
            "maxTotalVolumes": self.limits["volumes"],
            "maxTotalVolumeGigabytes": self.limits["gigabytes"],
            "maxTotalSnapshots": self.limits["snapshots"],
            "maxTotalBackups": self.limits["backups"],
            "totalVolumesUsed": self.state.usage["volumes"],
            "totalGigabytesUsed": self.state.usage["gigabytes"],
            "totalSnapshotsUsed": 0,
            "totalBackupsUsed": 0,
        }
        return Response.of(200, {"limits": {"rate": [], "absolute": absolute}})

    @route("GET", "/v3/os-availability-zone")
    def zones(self, call: Call) -> Response:
        zones = [{"zoneName": name, "zoneState": {"available": True}} for name in self.state.knobs.volume_zones]
        return Response.of(200, {"availabilityZoneInfo": zones})

    @route("GET", "/v3/types")
    def types(self, call: Call) -> Response:
        return self.collection(call, "volume_types", self.state.volume_types.rows(), dict, self.newest_first)

    @route("GET", "/v3/types/{}")
    def show_type(self, call: Call, type_id: str) -> Response:
        default = self.storage.type_named(DEFAULT_TYPE) if type_id == "default" else None
        found = default or find(self.state.volume_types, type_id, "Volume type {} could not be found.")
        return Response.of(200, {"volume_type": found})

    @route("POST", "/v3/types")
    def create_type(self, call: Call) -> Response:
        call.require_admin("volume_extension:type_create")
        row = {"description": None, "is_public": True, **call.body["volume_type"], "id": self.state.new_id()}
        return Response.of(200, {"volume_type": self.state.volume_types.put(row["id"], row)})

    @route("GET", "/v3/volumes(/detail|)")
    def index(self, call: Call, detail: str) -> Response:
        if call.version >= (3, 31) and (unknown := call.query.keys() - _FILTERS - {"limit", "marker"}):
            raise ApiError(400, f"Invalid filters {','.join(sorted(unknown))} are found in query options.")
        if marker := call.param("marker"):
            self._volume(marker)
        rows = call.listed(self.state.volumes)
        for name, value in self.filters(call, _FILTERS).items():
            if name == "metadata":
                wanted = _metadata_filter(value).items()
                rows = [row for row in rows if wanted <= row["metadata"].items()]
            elif name != "all_tenants":
                rows = [row for row in rows if str(row[name]) == value]
        return self.collection(
            call, "volumes", rows, lambda row: self._view(call, row, bool(detail)), self.newest_first
        )

    @route("GET", "/v3/volumes/{}")
    def show(self, call: Call, volume_id: str) -> Response:
        return Response.of(200, {"volume": self._view(call, self._volume(volume_id))})

    @route("POST", "/v3/volumes")
    def create(self, call: Call) -> Response:
        given = call.valid_body(_CREATE_STRICTLY if call.version >= (3, 53) else _CREATE)["volume"]
        for name in given.keys() - _VOLUME["properties"].keys():
            self.violation(call, f"the field {name!r} is ignored")
        if given.get("availability_zone") not in (None, *self.state.knobs.volume_zones):
            raise ApiError(400, f"Availability zone '{given['availability_zone']}' is invalid.")
        if given.get("imageRef"):
            find(self.state.images, given["imageRef"], "Invalid image identifier or unable to access image {}.", 400)
        volume = self._view(call, self.storage.create(call.user, given))
        del volume["os-vol-tenant-attr:tenant_id"]
        return Response.of(202, {"volume": volume})

    @route("PUT", "/v3/volumes/{}")
    def update(self, call: Call, volume_id: str) -> Response:
        given = call.valid_body(_UPDATE)["volume"]
        self._volume(volume_id)
        return Response.of(200, {"volume": self._view(call, self.storage.change(volume_id, **given))})

    @route("GET", "/v3/volumes/{}/metadata")
    def metadata(self, call: Call, volume_id: str) -> Response:
        return Response.of(200, {"metadata": self._volume(volume_id)["metadata"]})

    @route("POST", "/v3/volumes/{}/metadata")
    @route("PUT", "/v3/volumes/{}/metadata")
    def set_metadata(self, call: Call, volume_id: str) -> Response:
        given, old = call.valid_body(_SET_METADATA)["metadata"], self._volume(volume_id)["metadata"]
        self.storage.change(volume_id, metadata=old | given if call.request.method == "POST" else given)
        return self.metadata(call, volume_id)

    @route("POST", "/v3/volumes/{}/action")
    def extend(self, call: Call, volume_id: str) -> Response:
        if "os-extend" not in call.body:
            self.violation(call, "the simulator has no volume action but os-extend")
        size, volume = int(call.valid_body(_EXTEND)["os-extend"]["new_size"]), self._volume(volume_id)
        online = volume["status"] == "in-use" and call.version >= (3, 42)
        if online and self.state.knobs.online_extend_forbidden:
            call.require_admin("volume:extend_attached_volume")
        if size <= volume["size"]:
            message = f"New size for extend must be greater than current size. (current: {volume['size']}, "
            raise ApiError(400, f"Invalid input received: {message}extended: {size}).")
        if not online and volume["status"] != "available":
            message = f"status must be '{{'status': 'available'}}' to extend, currently {volume['status']}."
            raise ApiError(400, f"Invalid volume: Volume {volume_id} {message}")

        def tell_nova() -> None:
            for attachment in volume["attachments"]:
                Action(self.state, call, attachment["server_id"], "extend_volume", "compute_extend_volume").finish()

        self.storage.extend(volume, size, tell_nova)
        return Response(202)

    @route("DELETE", "/v3/volumes/{}")
    def delete(self, call: Call, volume_id: str) -> Response:
        if self._volume(volume_id)["status"] not in {"available", "error"}:
            message = (
                "Invalid volume: Volume status must be available or error or error_restoring or error_extending or "
                "error_managing and must not be migrating, attached, belong to a group, have snapshots, awaiting a "
                "transfer, or be disassociated from snapshots after volume transfer."
            )
            raise ApiError(400, message)
        self.storage.delete(volume_id)
        return Response(202)

    def _volume(self, volume_id: str) -> Row:
        return find(self.state.volumes, volume_id, "Volume {} could not be found.")

    def _view(self, call: Call, volume: Row, detail: bool = True) -> Row:
        links = [{"rel": "self", "href": self.url(call, f"/v3/volumes/{volume['id']}")}]
        return {**(volume if detail else {"id": volume["id"], "name": volume["name"]}), "links": links}


def _metadata_filter(text: str) -> Row:
    """Cinder reads it as a Python literal."""
    try:
        return dict(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError):
        raise ApiError(400, f"Invalid metadata filter {text}") from None

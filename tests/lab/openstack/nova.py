"""Compute v2.1: servers, and all that hangs below one."""

from __future__ import annotations

import re
import secrets

from ..history import Row
from ..wire import Response
from . import nova_schemas, nova_views
from .admission import Admission
from .api import ApiError, Call, find, is_true, route
from .guest import CONSOLE_ACTION, boot_log
from .maintenance import Maintenance, root_volume_id
from .networking import Networking
from .nova_catalog import NovaCatalog
from .servers import Servers
from .state import State
from .storage import Storage

_SERVER = "/v2.1/servers/{}"
_SETTLED = ("active", "stopped", "paused", "suspended")
_HARD_REBOOT_OVERRIDES = ("rebooting", "rebooting_hard", "resuming", "unpausing", "pausing", "suspending")
_REBUILT_FIELDS = {"name", "description", "hostname", "metadata", "key_name", "user_data", "accessIPv4", "accessIPv6"}
# For each action: its name in an error, the states that it starts from, its task state, and the state that it ends in.
_TRANSITIONS = {
    "os-start": ("start", ("stopped",), "powering-on", "active"),
    "os-stop": ("stop", ("active", "error"), "powering-off", "stopped"),
    "pause": ("pause", ("active",), "pausing", "paused"),
    "unpause": ("unpause", ("paused",), "unpausing", "active"),
    "suspend": ("suspend", ("active",), "suspending", "suspended"),
    "resume": ("resume", ("suspended",), "resuming", "active"),
    "rescue": ("rescue", ("active", "stopped", "error"), "rescuing", "rescued"),
    "shelve": ("shelve", _SETTLED, "shelving", "shelved_offloaded"),
    "unshelve": ("unshelve", ("shelved_offloaded",), "unshelving", "active"),
}


class Nova(NovaCatalog):
    def __init__(self, state: State, networking: Networking, storage: Storage) -> None:
        super().__init__(state)
        self.networking = networking
        self.admission = Admission(state, networking, storage)
        self.servers = Servers(state, networking, storage)
        self.maintenance = Maintenance(self.servers)

    @route("GET", "/v2.1/servers(/detail|)")
    def index(self, call: Call, detail: str) -> Response:
        if call.version >= (2, 75) and (unknown := sorted(call.query.keys() - nova_views.PARAMETERS)):
            raise ApiError(400, f"Additional properties are not allowed ({unknown[0]!r} was unexpected)")
        filters = self.filters(call, nova_views.known_filters(call.version))
        rows = [row for row in call.listed(self.state.servers) if row["vm_state"] != "soft-delete"]
        if "changes-since" in filters:
            rows += call.listed(self.state.deleted_servers)
        if filters.pop("status", None):
            statuses = {status.upper() for status in call.query["status"]}
            rows = [row for row in rows if nova_views.status_of(row) in statuses]
        all_tenants = filters.pop("all_tenants", "false")
        for name, value in filters.items():
            rows = list(filter(nova_views.matcher(name, value, self.state.knobs.mysql_regex), rows))
        if is_true(all_tenants or "true"):
            call.require_admin("os_compute_api:servers:index:get_all_tenants")
        else:
            rows = [row for row in rows if row["project_id"] == call.user.project_id]
        view = self._detail if detail else self._brief
        down = [row for row in rows if self._is_cut_off(call, row["id"])]
        rows = [row for row in rows if row not in down]
        response = self.collection(call, "servers", rows, lambda row: view(call, row), self.newest_first)
        if not down or call.query or call.version < (2, 69):
            return response
        document = response.json()
        return Response.of(
            200, {**document, "servers": [*(self._stub(call, row) for row in down), *document["servers"]]}
        )

    @route("POST", "/v2.1/servers")
    def create(self, call: Call) -> Response:
        given = call.valid_body(nova_schemas.create_server(call.version))["server"]
        if call.version < (2, 19):
            given["description"] = given["name"]
        server = self.servers.create(call, self.admission.admit(call))
        links = self.links(call, f"/servers/{server['id']}")
        accepted = {
            "id": server["id"],
            "links": links,
            "OS-DCF:diskConfig": server["OS-DCF:diskConfig"],
            "security_groups": given.get("security_groups", [{"name": "default"}]),
            "adminPass": given.get("adminPass") or secrets.token_urlsafe(9),
        }
        return Response.of(202, {"server": accepted}, {"Location": links[0]["href"]})

    @route("GET", _SERVER)
    def show(self, call: Call, server_id: str) -> Response:
        server = self._server(server_id)
        if self._is_cut_off(call, server_id):
            if call.version < (2, 69):
                raise ApiError(500, "Unexpected API Error.")
            return Response.of(200, {"server": self._stub(call, server)})
        view = self._detail(call, server)
        if call.version >= (2, 71):
            view["server_groups"] = [server["server_group"]] if server["server_group"] else []
        return Response.of(200, {"server": view})

    @route("PUT", _SERVER)
    def update(self, call: Call, server_id: str) -> Response:
        given = call.valid_body(nova_schemas.update_server(call.version))["server"]
        name = given.get("name", self._server(server_id)["name"]).strip()
        self.servers.change(server_id, **{**given, "name": name})
        return self.show(call, server_id)

    @route("DELETE", _SERVER)
    def delete(self, call: Call, server_id: str) -> Response:
        server = self._unlocked(call, server_id)
        if self.state.knobs.soft_delete and server["launched_at"]:
            self.servers.transition(call, server_id, "delete", "soft-deleting", "soft-delete")
        else:
            self.servers.delete(server)
        return Response(204)

    @route("POST", _SERVER + "/action")
    def act(self, call: Call, server_id: str) -> Response:
        if len(call.body) != 1:
            raise ApiError(400, "Malformed request body: too many body keys")
        [(action, argument)] = call.body.items()
        server = self._server(server_id)
        if action in _TRANSITIONS:
            verb, states, task_state, vm_state = _TRANSITIONS[action]
            self._ready(call, server_id, verb, states)
            self.servers.transition(call, server_id, verb, task_state, vm_state)
        elif action == "reboot":
            self._reboot(call, server_id)
        elif action in {"rebuild", CONSOLE_ACTION}:
            return self._rebuild(call, server_id) if action == "rebuild" else self._console(call, server)
        elif action == "resize":
            flavor_id = str(call.valid_body(nova_schemas.RESIZE)["resize"]["flavorRef"])
            self._ready(call, server_id, "resize", ("active", "stopped"))
            flavor = self.admission.admit_resize(server, flavor_id, bool(root_volume_id(server)))
            self.maintenance.resize(call, server, flavor)
        elif action == "confirmResize":
            self.maintenance.confirm_resize(call, self._resized(call, server_id, action))
            return Response(204)
        elif action == "revertResize":
            self._resized(call, server_id, action)
            self.admission.check_growth(server["flavor"], server["resized_from"]["flavor"])
            self.maintenance.revert_resize(call, server)
        elif action == "forceDelete":
            self.servers.delete(self._unlocked(call, server_id))
        elif action in {"lock", "unlock"}:
            self.servers.change(server_id, locked=action == "lock", locked_reason=(argument or {}).get("locked_reason"))
        elif action in {"addSecurityGroup", "removeSecurityGroup"}:
            self._change_security_group(server, argument["name"], add=action == "addSecurityGroup")
        elif action == "os-resetState":
            call.require_admin("os_compute_api:os-admin-actions:reset_state")
            self.servers.change(server_id, vm_state=argument["state"], task_state=None)
        else:
            self.violation(call, f"the simulator has no action {action!r}")
            raise ApiError(400, f"There is no such action: {action}")
        return Response(202)

    @route("GET", _SERVER + "/os-instance-actions")
    def actions(self, call: Call, server_id: str) -> Response:
        self.filters(call, ())
        actions = [_action(call, row) for row in reversed(self._actions(call, server_id))]
        return Response.of(200, {"instanceActions": actions})

    @route("GET", _SERVER + "/os-instance-actions/{}")
    def action(self, call: Call, server_id: str, request_id: str) -> Response:
        row = find(
            {row["request_id"]: row for row in self._actions(call, server_id)}, request_id, "Action {} not found"
        )
        events = {"events": row["events"]} if call.user.is_admin or call.version >= (2, 51) else {}
        return Response.of(200, {"instanceAction": _action(call, row) | events})

    @route("GET", _SERVER + "/metadata")
    def metadata(self, call: Call, server_id: str) -> Response:
        return Response.of(200, {"metadata": self._server(server_id)["metadata"]})

    @route("POST", _SERVER + "/metadata")
    @route("PUT", _SERVER + "/metadata")
    def set_metadata(self, call: Call, server_id: str) -> Response:
        given = call.valid_body(nova_schemas.SET_METADATA)["metadata"]
        kept = self._server(server_id)["metadata"] if call.request.method == "POST" else {}
        self._store_metadata(call, server_id, kept | given)
        return self.metadata(call, server_id)

    @route("PUT", _SERVER + "/metadata/{}")
    def set_metadata_item(self, call: Call, server_id: str, key: str) -> Response:
        given = call.valid_body(nova_schemas.SET_METADATA_ITEM)["meta"]
        if key not in given:
            raise ApiError(400, "Request body and URI mismatch")
        self._store_metadata(call, server_id, self._server(server_id)["metadata"] | given)
        return Response.of(200, {"meta": given})

    @route("DELETE", _SERVER + "/metadata/{}")
    def delete_metadata_item(self, call: Call, server_id: str, key: str) -> Response:
        metadata = dict(self._server(server_id)["metadata"])
        if metadata.pop(key, None) is None:
            raise ApiError(404, "Metadata item was not found")
        self._store_metadata(call, server_id, metadata)
        return Response(204)

    @route("GET", _SERVER + "/tags")
    def tags(self, call: Call, server_id: str) -> Response:
        return Response.of(200, {"tags": self._tags(call, server_id)})

    @route("PUT", _SERVER + "/tags")
    def set_tags(self, call: Call, server_id: str) -> Response:
        self._tags(call, server_id)
        self._store_tags(server_id, call.valid_body(nova_schemas.SET_TAGS)["tags"])
        return self.tags(call, server_id)

    @route("DELETE", _SERVER + "/tags")
    def clear_tags(self, call: Call, server_id: str) -> Response:
        self._tags(call, server_id)
        self._store_tags(server_id, [])
        return Response(204)

    @route("PUT", _SERVER + "/tags/{}")
    def add_tag(self, call: Call, server_id: str, tag: str) -> Response:
        old = self._tags(call, server_id)
        if not nova_schemas.SET_TAGS.is_valid({"tags": list({*old, tag})}):
            raise ApiError(400, f"Tag '{tag}' is invalid, or the server has too many tags.")
        self._store_tags(server_id, [*old, tag])
        return Response(204 if tag in old else 201)

    @route("DELETE", _SERVER + "/tags/{}")
    def delete_tag(self, call: Call, server_id: str, tag: str) -> Response:
        old = self._tags(call, server_id)
        if tag not in old:
            raise ApiError(404, f"Instance {server_id} has no tag '{tag}'")
        self._store_tags(server_id, [each for each in old if each != tag])
        return Response(204)

    @route("GET", _SERVER + "/os-security-groups")
    def security_groups(self, call: Call, server_id: str) -> Response:
        groups: list[Row] = [
            {name: group[name] for name in ("id", "name", "description", "tenant_id")} | {"rules": []}
            for group in self._security_groups(self._server(server_id))
        ]
        return Response.of(200, {"security_groups": groups})

    @route("GET", _SERVER + "/os-interface")
    def interfaces(self, call: Call, server_id: str) -> Response:
        names = {"port_id": "id", "net_id": "network_id", "mac_addr": "mac_address", "port_state": "status"}
        interfaces = [
            {ours: port[theirs] for ours, theirs in names.items()} | {"fixed_ips": port["fixed_ips"]}
            for port in self.networking.ports_of(self._server(server_id))
        ]
        return Response.of(200, {"interfaceAttachments": interfaces})

    @route("GET", _SERVER + "/os-volume_attachments")
    def attachments(self, call: Call, server_id: str) -> Response:
        attachments = [self._attachment(call, server_id, key) for key in self._server(server_id)["volumes"]]
        return Response.of(200, {"volumeAttachments": attachments})

    @route("GET", _SERVER + "/os-volume_attachments/{}")
    def attachment(self, call: Call, server_id: str, volume_id: str) -> Response:
        return Response.of(200, {"volumeAttachment": self._attachment(call, server_id, volume_id)})

    @route("POST", _SERVER + "/os-volume_attachments")
    def attach(self, call: Call, server_id: str) -> Response:
        given = call.valid_body(nova_schemas.attach_volume(call.version))["volumeAttachment"]
        server = self._ready(call, server_id, "attach_volume", ("active", "stopped", "paused", "shelved_offloaded"))
        volume = find(self.state.volumes, given["volumeId"], "Volume {} could not be found.")
        if volume["id"] in server["volumes"] or volume["attachments"]:
            holder = volume["attachments"][0]["server_id"] if volume["attachments"] else server_id
            raise ApiError(400, f"Invalid volume: volume {volume['id']} is already attached to instances: {holder}")
        self.admission.check_attachable(volume)
        zones = server["availability_zone"], volume["availability_zone"]
        if zones[0] != zones[1] and not self.state.knobs.cross_az_attach:
            raise ApiError(
                400,
                f"Invalid volume: Instance {server_id} and volume {volume['id']} are not in the same "
                f"availability_zone. Instance is in {zones[0]}. Volume is in {zones[1]}",
            )
        self.servers.attach(server_id, volume["id"], given)
        return Response(202) if call.version >= (2, 101) else self.attachment(call, server_id, volume["id"])

    @route("DELETE", _SERVER + "/os-volume_attachments/{}")
    def detach(self, call: Call, server_id: str, volume_id: str) -> Response:
        if self._mapping(server_id, volume_id)["is_root"]:
            raise ApiError(400, "Cannot detach a root device volume")
        self._ready(call, server_id, "detach_volume", ("active", "stopped", "paused", "shelved_offloaded"))
        if self.state.volumes[volume_id]["status"] != "in-use":
            message = "Unable to detach volume. Volume status must be 'in-use' and attach_status must be 'attached'"
            raise ApiError(400, f"Invalid volume: Invalid input received: Invalid volume: {message} to detach.")
        self.servers.detach(server_id, volume_id)
        return Response(202)

    def _server(self, server_id: str) -> Row:
        return find(self.state.servers, server_id, "Instance {} could not be found.")

    def _unlocked(self, call: Call, server_id: str) -> Row:
        server = self._server(server_id)
        if server["locked"] and not call.user.is_admin:
            raise ApiError(409, f"Instance {server_id} is locked")
        return server

    def _actions(self, call: Call, server_id: str) -> list[Row]:
        if call.version < (2, 21) or server_id not in self.state.deleted_servers:
            self._server(server_id)
        return self.state.actions[server_id]

    def _reboot(self, call: Call, server_id: str) -> None:
        hard = call.valid_body(nova_schemas.REBOOT)["reboot"]["type"].upper() == "HARD"
        if hard:
            self._ready(call, server_id, "reboot", (*_SETTLED, "error"), _HARD_REBOOT_OVERRIDES)
        else:
            self._ready(call, server_id, "reboot", ("active",))
        self.maintenance.reboot(call, server_id, hard)

    def _rebuild(self, call: Call, server_id: str) -> Response:
        given = call.valid_body(nova_schemas.rebuild_server(call.version))["rebuild"]
        server = self._ready(call, server_id, "rebuild", ("active", "stopped", "error"))
        root, reimages = self.state.volumes.get(root_volume_id(server) or ""), call.version >= (2, 93)
        image = self.admission.admit_rebuild(server, given, root, reimages)
        if root and not reimages:
            self.violation(call, "below 2.93, a rebuild leaves the root volume as it was")
        fields = {name: given[name] for name in given.keys() & _REBUILT_FIELDS}
        if "key_name" in given:
            fields["key_data"] = self.servers.key_data(given["key_name"])
        self.maintenance.rebuild(call, server, image, fields)
        server = self._server(server_id)
        view = nova_views.rebuilt(server, call.version, self._detail(call, server))
        view["adminPass"] = given.get("adminPass") or secrets.token_urlsafe(9)
        return Response.of(202, {"server": view}, {"Location": view["links"][0]["href"]})

    def _console(self, call: Call, server: Row) -> Response:
        length = call.valid_body(nova_schemas.CONSOLE)[CONSOLE_ACTION].get("length")
        if not server["scheduled"] or server["vm_state"] == "shelved_offloaded":
            raise ApiError(409, f"Instance {server['id']} is not ready")
        if not server["launched_at"]:  # The hypervisor has no guest to ask.
            raise ApiError(404, f"Instance {server['id']} could not be found.")
        lines = (boot_log(server["hostname"], server["has_ssh"]) + self.state.consoles[server["id"]]).split("\n")
        if length is not None:
            lines = lines[-int(length) :] if int(length) else []
        return Response.of(200, {"output": re.sub("[\x00-\x08\x0b-\x1f]", "", "\n".join(lines))})

    def _resized(self, call: Call, server_id: str, verb: str) -> Row:
        server = self._ready(call, server_id, verb, ("resized",))
        if server["is_confirming"]:
            raise ApiError(400, "Instance has not been resized.")
        return server

    def _ready(
        self, call: Call, server_id: str, verb: str, states: tuple[str, ...], tasks: tuple[str, ...] = ()
    ) -> Row:
        server = self._unlocked(call, server_id)
        if server["vm_state"] not in states:
            raise _conflict(server, verb, "vm_state")
        if server["task_state"] not in (None, *tasks):
            raise _conflict(server, verb, "task_state")
        if not server["launched_at"]:
            reason = f"in an invalid state for '{verb}'" if verb in {"reboot", "rebuild"} else "not ready"
            raise ApiError(409, f"Instance {server_id} is {reason}")
        return server

    def _store_metadata(self, call: Call, server_id: str, metadata: Row) -> None:
        self._ready(call, server_id, "update metadata", _SETTLED)
        self.admission.check_metadata(metadata)
        self.servers.change(server_id, metadata=metadata)

    def _tags(self, call: Call, server_id: str) -> list[str]:
        if call.version < (2, 26):
            raise ApiError(404, "The resource could not be found.")
        return list(self._server(server_id)["tags"])

    def _store_tags(self, server_id: str, tags: list[str]) -> None:
        if self._server(server_id)["vm_state"] not in _SETTLED:
            raise _conflict(self._server(server_id), "update tags", "vm_state")
        self.servers.change(server_id, tags=sorted(set(tags)))

    def _security_groups(self, server: Row) -> list[Row]:
        """A group is listed once for each port that has it."""
        ports = self.networking.ports_of(server)
        return [self.state.security_groups[key] for port in ports for key in port["security_groups"]]

    def _change_security_group(self, server: Row, reference: str, add: bool) -> None:
        group = self.admission.security_group(reference, 404)
        if not add and group not in self._security_groups(server):
            raise ApiError(404, f"Security group {reference} not associated with the instance {server['id']}")
        for port in self.networking.ports_of(server):
            if add and group["id"] in port["security_groups"]:
                message = f"Invalid input for security_groups. Reason: Duplicate items in the list: '{group['id']}'."
                raise ApiError(400, message)
            others = [key for key in port["security_groups"] if key != group["id"]]
            self.networking.update_port(port, {"security_groups": [*others, group["id"]] if add else others})

    def _mapping(self, server_id: str, volume_id: str) -> Row:
        return find(
            self._server(server_id)["volumes"], volume_id, f"Instance {server_id} is not attached to volume {{}}"
        )

    def _attachment(self, call: Call, server_id: str, volume_id: str) -> Row:
        mapping = self._mapping(server_id, volume_id)
        view = {"serverId": server_id, "volumeId": volume_id, "device": mapping["device"]}
        if call.version >= (2, 70):
            view["tag"] = mapping["tag"]
        if call.version >= (2, 79):
            view["delete_on_termination"] = mapping["delete_on_termination"]
        if call.version >= (2, 89) and call.request.method == "GET":
            return {**view, "attachment_id": volume_id, "bdm_uuid": volume_id}
        return {**view, "id": volume_id}

    def _is_cut_off(self, call: Call, server_id: str) -> bool:
        return server_id in self.state.knobs.servers_in_down_cell and not call.by_operator

    def _stub(self, call: Call, server: Row) -> Row:
        """All that Nova knows of a server whose cell is down."""
        return {"id": server["id"], "status": "UNKNOWN", "links": self.links(call, f"/servers/{server['id']}")}

    def _brief(self, call: Call, server: Row) -> Row:
        return {"id": server["id"], "name": server["name"], "links": self.links(call, f"/servers/{server['id']}")}

    def _detail(self, call: Call, server: Row) -> Row:
        groups = [group["name"] for group in self._security_groups(server)]
        return nova_views.detail(server, call.version, self.links(call, f"/servers/{server['id']}"), groups)


def _action(call: Call, row: Row) -> Row:
    hidden = {"events"} if call.version >= (2, 58) else {"events", "updated_at"}
    return {name: value for name, value in row.items() if name not in hidden}


def _conflict(server: Row, verb: str, attribute: str) -> ApiError:
    return ApiError(409, f"Cannot '{verb}' instance {server['id']} while it is in {attribute} {server[attribute]}")

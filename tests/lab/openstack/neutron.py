"""Networking v2.0: one set of routes for all kinds of resource."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..history import Row
from ..wire import Request, Response
from .api import TAG_FILTERS, ApiError, Call, Service, is_true, route
from .networking import ROUTER_INTERFACE, Networking
from .security import RULE_FIELDS
from .state import DEFAULT_QUOTAS, State

_KINDS = "/v2.0/(network|subnet|port|router|floatingip|security-group|security-group-rule)s"
_EXTENSIONS = """
    allowed-address-pairs binding external-net filter-validation fip-port-details pagination port-security project-id
    quota_details quotas revision-if-match router security-group sorting standard-attr-description
    standard-attr-revisions standard-attr-tag standard-attr-timestamp
"""
_UPDATABLE = {
    "network": "name admin_state_up shared router:external port_security_enabled mtu",
    "subnet": "name enable_dhcp gateway_ip dns_nameservers",
    "port": "name admin_state_up device_id device_owner security_groups port_security_enabled allowed_address_pairs "
    "binding:vnic_type",
    "router": "name admin_state_up external_gateway_info",
    "floatingip": "port_id fixed_ip_address",
    "security_group": "name stateful",
}
_REQUIRED = {
    "subnet": "network_id cidr ip_version",
    "port": "network_id",
    "floatingip": "floating_network_id",
    "security_group_rule": "security_group_id direction",
}
_CREATE_ONLY = {
    "network": "provider:network_type provider:physical_network",
    "subnet": "ipv6_address_mode ipv6_ra_mode",
    "port": "fixed_ips mac_address tags",
    "floatingip": "subnet_id floating_ip_address",
    "security_group_rule": RULE_FIELDS,
}
_READ_ONLY = {"floatingip": "router_id", "subnet": "shared router:external", "security_group": "shared"}
_NOT_FILTERS = {"fields", "limit", "marker", "sort_key", "sort_dir", "page_reverse"}
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


class Neutron(Service):
    prefix = "/network"
    max_page = None

    def __init__(self, state: State, networking: Networking) -> None:
        super().__init__(state)
        self.networking = networking

    def local_path(self, request: Request) -> str:
        return super().local_path(request).removesuffix(".json")

    def error(self, error: ApiError) -> Response:
        fault = {"type": error.kind or "HTTPError", "message": error.message, "detail": ""}
        return Response.of(error.status, {"NeutronError": fault})

    @route("GET", "", public=True)
    def versions(self, call: Call) -> Response:
        links = [{"rel": "self", "href": self.url(call, "/v2.0/")}]
        return Response.of(200, {"versions": [{"id": "v2.0", "status": "CURRENT", "links": links}]})

    @route("GET", "/v2.0/extensions")
    def extensions(self, call: Call) -> Response:
        return Response.of(200, {"extensions": list(self._extensions().values())})

    @route("GET", "/v2.0/extensions/{}")
    def extension(self, call: Call, alias: str) -> Response:
        if alias not in self._extensions():
            message = f"The resource could not be found.<br /><br />\nExtension with alias {alias} does not exist"
            return Response.of(404, {"message": message, "code": "404 Not Found", "title": "Not Found"})
        return Response.of(200, {"extension": self._extensions()[alias]})

    @route("GET", "/v2.0/quotas/{}(/details|/default|)")
    def quota(self, call: Call, project_id: str, view: str) -> Response:
        self.guard_quotas(call)
        if project_id != call.user.project_id:
            call.require_admin("get_quota")
        limits = (DEFAULT_QUOTAS if view == "/default" else self.state.quotas)["network"]
        if view != "/details":
            return Response.of(200, {"quota": limits})
        used = self.state.usage
        return Response.of(200, {"quota": {k: {"limit": v, "used": used[k], "reserved": 0} for k, v in limits.items()}})

    @route("PUT", "/v2.0/quotas/{}")
    def set_quota(self, call: Call, project_id: str) -> Response:
        call.require_admin("update_quota")
        limits = {name: limit for name, limit in call.body["quota"].items() if name not in {"force", "check_limit"}}
        self._refuse_unknown(limits, set(self.state.quotas["network"]))
        self.state.quotas["network"].update(limits)
        return Response.of(200, {"quota": self.state.quotas["network"]})

    @route("DELETE", "/v2.0/quotas/{}")
    def revert_quota(self, call: Call, project_id: str) -> Response:
        call.require_admin("delete_quota")
        self.state.quotas["network"].update(DEFAULT_QUOTAS["network"])
        return Response(204)

    @route("GET", _KINDS)
    def index(self, call: Call, kind: str) -> Response:
        kind = self._kind(call, kind)
        filters = {name: values for name, values in call.query.items() if name not in _NOT_FILTERS}
        known = {*_fields(kind, _UPDATABLE, _REQUIRED, _CREATE_ONLY, _READ_ONLY), *TAG_FILTERS}
        if unknown := sorted(filters.keys() - known - {"id", "status", "project_id", "tenant_id", "revision_number"}):
            raise ApiError(400, f"{unknown} is invalid attribute for filtering", "HTTPBadRequest")
        if marker := call.param("marker"):
            self.networking.get(kind, marker)
        rows = call.listed(self.networking.tables[kind])
        for name, values in filters.items():
            rows = list(filter(_matcher(name, values), rows))
        rows = [row for row in rows if self._visible(call, kind, row)]
        return self.collection(call, f"{kind}s", rows, lambda row: self._view(call, row), str)

    @route("GET", _KINDS + "/{}")
    def show(self, call: Call, kind: str, key: str) -> Response:
        kind = self._kind(call, kind)
        return Response.of(200, {kind: self._view(call, self._get(call, kind, key))})

    @route("POST", "/v2.0/security-group-rules")
    def create_rules(self, call: Call) -> Response:
        kind = "security_group_rule"
        bulk = call.body.get(f"{kind}s")
        given = [self._new(call, kind, each) for each in bulk or [call.body.get(kind)]]
        for each in given:
            self._get(call, "security_group", each["security_group_id"])
        made = self.networking.create_rules(call.user.project_id, given)
        rules = [{name: value for name, value in rule.items() if name != "tags"} for rule in made]
        return Response.of(201, {f"{kind}s": rules} if bulk else {kind: rules[0]})

    @route("POST", _KINDS)
    def create(self, call: Call, kind: str) -> Response:
        kind = self._kind(call, kind)
        given = self._new(call, kind, call.body.get(kind))
        if "tags" in given:
            self.violation(call, "tags are dropped from a new port")
        if given.get("floating_ip_address"):
            call.require_admin("create_floatingip:floating_ip_address")
        for name in given.keys() & {"network_id", "floating_network_id"}:
            self._get(call, "network", given[name])
        self.networking.check_quota(kind)
        project_id = given.get("project_id", call.user.project_id)
        return Response.of(201, {kind: self._view(call, getattr(self.networking, f"create_{kind}")(project_id, given))})

    @route("PUT", _KINDS + "/{}")
    def update(self, call: Call, kind: str, key: str) -> Response:
        kind = self._kind(call, kind)
        given = self._given(call, kind, call.body.get(kind), _fields(kind, _UPDATABLE))
        row = self._for_change(call, kind, key)
        if (
            "allowed_address_pairs" in given
            and self.state.networks[row["network_id"]]["project_id"] != row["project_id"]
        ):
            call.require_admin("update_port:allowed_address_pairs")
        if kind in {"port", "floatingip"}:
            return Response.of(200, {kind: self._view(call, getattr(self.networking, f"update_{kind}")(row, given))})
        return Response.of(200, {kind: self.networking.revise(kind, key, **given)})

    @route("DELETE", "/v2.0/(network|port|router|floatingip|security-group|security-group-rule)s/{}")
    def delete(self, call: Call, kind: str, key: str) -> Response:
        kind = self._kind(call, kind)
        self.networking.delete(kind, self._for_change(call, kind, key))
        return Response(204)

    @route("PUT", _KINDS + "/{}/tags")
    def set_tags(self, call: Call, kind: str, key: str) -> Response:
        kind = self._kind(call, kind)
        self._for_change(call, kind, key)
        return Response.of(200, {"tags": self.networking.revise(kind, key, tags=call.body["tags"])["tags"]})

    @route("PUT", "/v2.0/routers/{}/(add|remove)_router_interface")
    def change_interface(self, call: Call, router_id: str, verb: str) -> Response:
        router, subnet = self._get(call, "router", router_id), self._get(call, "subnet", call.body["subnet_id"])
        port = (self.networking.add_interface if verb == "add" else self.networking.remove_interface)(router, subnet)
        interface = {"id": router_id, "port_id": port["id"], "network_id": port["network_id"]}
        return Response.of(200, {**interface, "subnet_id": subnet["id"], "subnet_ids": [subnet["id"]]})

    def _view(self, call: Call, row: Row) -> Row:
        if self.state.knobs.no_address_descriptions and "floating_ip_address" in row:
            row = {name: value for name, value in row.items() if name != "description"}
        fields = call.query.get("fields")
        return {name: row[name] for name in fields if name in row} if fields else row

    def _extensions(self) -> dict[str, Row]:
        knobs = self.state.knobs
        hidden = knobs.hidden_extensions | ({"quotas", "quota_details"} if knobs.quotas_hidden else set())
        hidden |= {"router"} if knobs.no_router_plugin else set()
        return {
            alias: {"alias": alias, "name": alias, "description": "", "updated": "2017-01-01T10:00:00", "links": []}
            for alias in _EXTENSIONS.split()
            if alias not in hidden
        }

    def _kind(self, call: Call, in_path: str) -> str:
        if in_path in {"router", "floatingip"} and self.state.knobs.no_router_plugin and not call.by_operator:
            raise ApiError(404, "The resource could not be found.", "HTTPNotFound")
        if in_path == "router" and self.state.knobs.routers_forbidden and not call.by_operator:
            call.require_admin("get_router")
        return in_path.replace("-", "_")

    def _visible(self, call: Call, kind: str, row: Row) -> bool:
        knobs = self.state.knobs
        if not call.by_operator:
            if knobs.routers_hidden and (kind == "router" or row.get("device_owner") == ROUTER_INTERFACE):
                return False
            if knobs.no_external_network and row.get("router:external"):
                return False
        if call.user.is_admin or row["project_id"] == call.user.project_id:
            return True
        network = self.state.networks.get(row["network_id"], {}) if kind == "subnet" else row
        return bool(network.get("shared") or network.get("router:external"))

    def _get(self, call: Call, kind: str, key: str) -> Row:
        row = self.networking.get(kind, key)
        if not self._visible(call, kind, row):
            raise self.networking.missing(kind, key)
        return row

    def _for_change(self, call: Call, kind: str, key: str) -> Row:
        row = self._get(call, kind, key)
        if row["project_id"] != call.user.project_id:
            call.require_admin(f"update_{kind}")
        if condition := call.request.headers.get("if-match"):
            if not (match := re.fullmatch(r"revision_number=(\d+)", condition)):
                self.violation(call, f"If-Match: {condition} guards nothing")
            elif int(match[1]) != row["revision_number"]:
                message = f"Constrained to {match[1]}, but current revision is {row['revision_number']}"
                raise ApiError(412, message, "RevisionNumberConstraintFailed")
        return row

    def _new(self, call: Call, kind: str, body: object) -> Row:
        known = _fields(kind, _UPDATABLE, _REQUIRED, _CREATE_ONLY) | {"project_id", "tenant_id"}
        given = self._given(call, kind, body, known)
        for name in _REQUIRED.get(kind, "").split():
            if name not in given:
                message = f"Failed to parse request. Required attribute '{name}' not specified"
                raise ApiError(400, message, "HTTPBadRequest")
        return given

    def _given(self, call: Call, kind: str, given: object, known: set[str]) -> Row:
        if not isinstance(given, dict):
            raise ApiError(400, f"Unable to find '{kind}' in request body", "HTTPBadRequest")
        if "tags" in given.keys() - known:
            raise ApiError(400, f"Attribute 'tags' not allowed in {call.request.method}", "HTTPBadRequest")
        self._refuse_unknown(given, known)
        for name, value in given.items():
            if problem := _problem(name, value):
                raise ApiError(400, f"Invalid input for {name}. Reason: '{value}' {problem}.", "HTTPBadRequest")
        return given

    def _refuse_unknown(self, given: Row, known: set[str]) -> None:
        if unknown := sorted(given.keys() - known):
            raise ApiError(400, f"Unrecognized attribute(s) '{', '.join(unknown)}'", "HTTPBadRequest")


def _fields(kind: str, *tables: dict[str, str]) -> set[str]:
    return {"description", *(name for table in tables for name in table.get(kind, "").split())}


def _problem(name: str, value: object) -> str | None:
    if name in {"name", "description"}:
        if not isinstance(value, str):
            return "is not a valid string"
        if len(value) > 255:
            return "exceeds maximum length of 255"
    is_reference = name in {"network_id", "floating_network_id"} or (name == "port_id" and value is not None)
    return "is not a valid UUID" if is_reference and not _UUID.fullmatch(str(value)) else None


def _matcher(name: str, values: list[str]) -> Callable[[Row], bool]:
    """A repeated filter matches any of its values."""
    wanted = set(values)
    if name in TAG_FILTERS:
        tags = set(",".join(values).split(","))
        return lambda row: TAG_FILTERS[name](tags, set(row["tags"]))
    if name == "fixed_ips":
        pairs = [value.partition("=")[::2] for value in values]
        by_key = {key: {value for other, value in pairs if other == key} for key in dict(pairs)}
        return lambda row: any(all(ip.get(key) in by_key[key] for key in by_key) for ip in row["fixed_ips"])
    if name == "security_groups":
        return lambda row: not wanted.isdisjoint(row[name])
    if name in {"shared", "router:external", "admin_state_up", "port_security_enabled", "enable_dhcp"}:
        return lambda row: row.get(name, False) in set(map(is_true, values))
    return lambda row: row.get(name) is not None and str(row[name]) in wanted

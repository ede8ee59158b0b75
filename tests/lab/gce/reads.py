"""Gets and lists."""

from __future__ import annotations

import base64
import json
import re
import zlib
from typing import Any

from ..history import Row
from . import catalog, errors, guest, quotas
from .contract import member, resolved
from .filters import Filter
from .links import PROJECT, PROJECT_NUMBER, ROOT, last, parent
from .world import Call, World

_LISTED = (
    "zones",
    "regions",
    "images",
    "networks",
    "firewalls",
    "zoneOperations",
    "regionOperations",
    "globalOperations",
)
_AGGREGATED = ("instances", "disks", "addresses", "subnetworks", "machineTypes", "diskTypes", "acceleratorTypes")
READS = {
    *(f"{collection}.{verb}" for collection in (*_LISTED, *_AGGREGATED) for verb in ("get", "list")),
    *(f"{collection}.aggregatedList" for collection in _AGGREGATED),
    "globalOperations.aggregatedList",
    "instances.getSerialPortOutput",
    "projects.get",
    "projects.getXpnHost",
    "images.getFromFamily",
    "imageFamilyViews.get",
}


def get(world: World, method: str, call: Call) -> Row:
    if method == "projects.get":
        fields: Row = {
            "id": PROJECT_NUMBER,
            "vmDnsSetting": world.knobs.vm_dns_setting,
            "defaultNetworkTier": "PREMIUM",
        }
        dns = {"VmDnsSetting": "ZonalOnly"} if world.knobs.zonal_dns_by_metadata else {}
        if items := [{"key": key, "value": value} for key, value in {**dns, **world.knobs.project_metadata}.items()]:
            fields["commonInstanceMetadata"] = {"items": items}
        return {**_project(PROJECT), **fields, "quotas": _quotas(world, None, quotas.GLOBAL)}
    if method == "instances.getSerialPortOutput":
        return guest.serial_port_output(world, call)
    if method == "projects.getXpnHost":
        return {**_project(catalog.HOST_PROJECT), "xpnProjectStatus": "HOST"}
    if method == "images.getFromFamily":
        return catalog.image(world, call.path)
    if method == "imageFamilyViews.get":
        return {"image": catalog.image(world, f"{parent(parent(call.scope))}/global/images/family/{last(call.path)}")}
    if method == "machineTypes.get":
        return catalog.machine_type(world, call.path) or world.get(call.path)
    return _shown(world, world.get(call.path))


def _project(name: str) -> Row:
    return {"kind": "compute#project", "name": name, "selfLink": f"{ROOT}projects/{name}"}


def _quotas(world: World, region: str | None, metrics: tuple[str, ...]) -> list[Row]:
    return [
        {"metric": metric, "limit": quotas.limit(world.knobs, metric), "usage": float(world.usage[region, metric])}
        for metric in metrics
    ]


def _shown(world: World, row: Row) -> Row:
    if row["kind"] != "compute#region":
        return row
    if world.quirks.reports_region_quotas:
        return {**row, "quotas": _quotas(world, row["name"], quotas.REGIONAL)}
    return {**row, "quotaStatusWarning": {"code": "QUOTA_INFO_UNAVAILABLE", "message": "Quotas are unavailable."}}


def listing(world: World, call: Call, schema: Row, root: str) -> Row:
    rows = world.tables[call.path].lagged() if call.path in world.tables else []
    code = world.knobs.incomplete_lists.get(last(call.path))
    page, reply = _page(world, call, [] if code else rows, schema, member(schema, "items")["items"], root)
    if code:
        reply["warning"] = {"code": code, "message": "Some results may be missing."}
    if page or not world.quirks.omits_empty_items:
        reply["items"] = [_shown(world, row) for row in page]
    return reply


def aggregated(world: World, call: Call, schema: Row, root: str) -> Row:
    project, collection = parent(parent(call.path)), last(call.path)
    each = member(member(member(schema, "items"), "*"), collection)["items"]
    scopes = _scopes(world, collection)
    unreachable = [scope for scope in scopes if last(scope) in world.knobs.unreachable_zones]
    if unreachable and not call.parameters.get("returnPartialSuccess"):
        raise errors.unreachable(unreachable[0])
    code = world.knobs.incomplete_lists.get(collection)
    tables = [world.tables.get(f"{project}/{scope}/{collection}") for scope in scopes if scope not in unreachable]
    rows = [] if code else [row for table in tables if table is not None for row in table.lagged()]
    page, reply = _page(world, call, rows, schema, each, root)
    if code:
        reply["warning"] = {"code": code, "message": "Some results may be missing."}
    if call.parameters.get("pageToken") and not world.quirks.unreachables_on_every_page:
        unreachable = []
    reply["items"] = {}
    for scope in scopes:
        found = [row for row in page if f"/{scope}/" in row["selfLink"]]
        warning: Row = {
            "code": "NO_RESULTS_ON_PAGE",
            "message": f"There are no results for scope '{scope}' on this page.",
        }
        if scope in unreachable and world.quirks.unreachable_scope_has_warning:
            warning = {"code": "UNREACHABLE", "message": errors.unreachable(scope).message}
        warning["data"] = [{"key": "scope", "value": scope}]
        reply["items"][scope] = {collection: found} if found else {"warning": warning}
    if unreachable:
        reply["unreachables"] = unreachable
    return reply


def _scopes(world: World, collection: str) -> list[str]:
    zones, regions = ([f"{kind}/{row['name']}" for row in world.every(kind)] for kind in ("zones", "regions"))
    others = {"addresses": ["global", *regions], "subnetworks": regions, "operations": ["global", *regions, *zones]}
    return others.get(collection, zones)


def _page(world: World, call: Call, rows: list[Row], schema: Row, each: Row, root: str) -> tuple[list[Row], Row]:
    """One page of the rows that match, and the reply around it."""
    text, order = call.parameters.get("filter", ""), call.parameters.get("orderBy") or "name"
    if text and call.parameters.get("orderBy"):
        raise errors.breach("Specifying both a list filter and sort order is not supported.")
    if text and world.knobs.filter_quota_is_spent and last(call.path) == "operations":
        raise errors.rate_limited()
    if order not in ("name", "creationTimestamp desc"):
        raise errors.breach(f"Invalid value for field 'orderBy': '{order}'.")
    if world.knobs.refused_filters & set(re.findall(r"(\w+) (?:eq|ne|!?=) ", text)):
        raise errors.invalid("filter", text, "Invalid list filter expression.")
    size = call.parameters.get("maxResults") or 500
    if size > 500:
        raise errors.breach(f"Invalid value for field 'maxResults': '{size}'. Must be at most 500.")
    size = min(size, world.settings.page_size or size)

    def position(row: Row) -> Any:
        return row["selfLink"] if order == "name" else -int(row["id"])

    query = zlib.crc32(repr((call.path, text, order)).encode())
    if token := call.parameters.get("pageToken"):
        after = _cursor(token, query)
        rows = [row for row in rows if position(row) > after]
    rows = sorted(filter(Filter(text, each, root, world.quirks).test, rows), key=position)
    reply = {"kind": resolved(schema)["properties"]["kind"]["default"], "id": call.path, "selfLink": ROOT + call.path}
    if len(rows) > size:
        reply["nextPageToken"] = base64.b64encode(json.dumps([query, position(rows[size - 1])]).encode()).decode()
    return rows[:size], reply


def _cursor(token: str, query: int) -> Any:
    try:
        issued_for, after = json.loads(base64.b64decode(token))
    except (ValueError, TypeError):
        issued_for = after = None
    if issued_for != query:
        raise errors.breach(f"Invalid value for field 'pageToken': '{token}'. It was not issued for this query.")
    return after

"""What a client only reads: the catalog, the account's settings and its events."""

from __future__ import annotations

from ..history import Row
from .api import Call, Routes, find
from .catalog import USERNAME

routes = Routes()


@routes.page("/regions/availability", "region plan available")
def all_availability(call: Call) -> list[Row]:
    catalog, sold_out = call.account.catalog, call.account.knobs.sold_out
    pairs = [
        (region, plan) for region in catalog.regions if region not in call.account.knobs.room for plan in catalog.types
    ]
    return [{"region": region, "plan": plan, "available": (region, plan) not in sold_out} for region, plan in pairs]


@routes.on("GET /regions/{}/availability")
def region_availability(call: Call) -> list[Row]:
    region = find(call.account.catalog.regions, call.ids[0])["id"]
    return [row for row in all_availability(call) if row["region"] == region]


@routes.on("GET /account/availability/{}")
def account_availability(call: Call) -> Row:
    region = find(call.account.catalog.regions, call.ids[0])
    services = {"Linodes", "Block Storage"}
    offered = services.intersection(region["capabilities"])
    return {"region": region["id"], "available": sorted(offered), "unavailable": sorted(services - offered)}


@routes.page("/vpcs/ips", "active config_id linode_id region vpc_id")
def all_vpc_ips(call: Call) -> list[Row]:
    return [row for machine in call.account.machines.values() for row in machine.vpc_ips]


@routes.page("/vpcs/{}/ips", "active config_id linode_id region vpc_id")
def vpc_ips(call: Call) -> list[Row]:
    vpc = find(call.account.catalog.vpcs, call.ids[0])["id"]
    return [row for row in all_vpc_ips(call) if row["vpc_id"] == vpc]


def _vpcs(call: Call) -> dict[str, Row]:
    ips = all_vpc_ips(call)

    def with_members(subnet: Row) -> Row:
        members = [
            {"id": row["linode_id"], "interfaces": [{"id": row["interface_id"], "active": True}]}
            for row in ips
            if row["subnet_id"] == subnet["id"]
        ]
        return {**subnet, "linodes": members}

    vpcs = call.account.catalog.vpcs
    return {key: {**vpc, "subnets": list(map(with_members, vpc["subnets"]))} for key, vpc in vpcs.items()}


@routes.page("/vpcs", "id label region created updated")
def list_vpcs(call: Call) -> list[Row]:
    return list(_vpcs(call).values())


@routes.on("GET /vpcs/{}")
def read_vpc(call: Call) -> Row:
    return find(_vpcs(call), call.ids[0])


@routes.page("/vpcs/{}/subnets", "id label created updated")
def list_subnets(call: Call) -> list[Row]:
    return list(read_vpc(call)["subnets"])


@routes.on("GET /vpcs/{}/subnets/{}")
def read_subnet(call: Call) -> Row:
    return find({str(row["id"]): row for row in list_subnets(call)}, call.ids[1])


def _serve(path: str, shelf: str, filterable: str, key: str = "{}", bucket: str = "list") -> None:
    routes.page(path, filterable, bucket)(lambda call: list(getattr(call.account.catalog, shelf).values()))
    routes.on(f"GET {path}/{key}")(lambda call: find(getattr(call.account.catalog, shelf), call.ids[0]))


_serve("/regions", "regions", "country site_type")
_serve("/linode/types", "types", "class disk gpus label memory network_out transfer vcpus")
_serve("/images", "images", "deprecated is_public label size status tags type vendor", "{image}", "list_images")
_serve("/placement/groups", "placement_groups", "id label region placement_group_type is_compliant")
_serve("/linode/stackscripts", "stackscripts", "label description is_public mine")
_serve("/account/users", "users", "username")


@routes.on("GET /profile")
def profile(call: Call) -> Row:
    email = call.account.catalog.users[USERNAME]["email"]
    return {"uid": 1, "username": USERNAME, "email": email, "restricted": not call.account.knobs.may_tag}


@routes.page("/profile/sshkeys")
def ssh_keys(call: Call) -> list[Row]:
    return call.account.catalog.ssh_keys


@routes.on("GET /account/settings")
def settings(call: Call) -> Row:
    return {
        "interfaces_for_new_linodes": call.account.knobs.interfaces_for_new_linodes,
        "backups_enabled": call.account.knobs.backups_for_all,
        "network_helper": True,
        "managed": False,
        "longview_subscription": None,
        "object_storage": "disabled",
    }


@routes.page("/account/events", "id action created read entity.id entity.type")
def list_events(call: Call) -> list[Row]:
    return call.account.events.lagged()[::-1]


@routes.on("GET /account/events/{}")
def read_event(call: Call) -> Row:
    return find(call.account.events, call.ids[0])

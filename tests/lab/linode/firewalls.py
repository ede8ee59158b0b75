"""Firewalls themselves. `devices.py` puts things behind them."""

from __future__ import annotations

from ..history import Row
from . import firewall_rules
from .account import Account
from .api import Call, Refusal, Routes, find
from .naming import check_firewall_label, checked_tags, move_label

routes = Routes()
FILTERABLE = "id label tags created updated"


def refuse_during_migration(account: Account, firewall: Row) -> None:
    for user in firewall["entities"]:
        if account.instances.get(str((user["parent_entity"] or user)["id"]), {}).get("status") == "migrating":
            raise Refusal("Linode busy.")


def _to_change(call: Call) -> Row:
    refuse_during_migration(call.account, read(call))
    return read(call)


@routes.page("/networking/firewalls", FILTERABLE)
def list_firewalls(call: Call) -> list[Row]:
    return call.account.firewalls.lagged()


@routes.on("POST /networking/firewalls", {"label": str, "tags": [str], "rules": firewall_rules.RULES})
def create(call: Call) -> Row:
    account, label = call.account, call.body.get("label", "")
    check_firewall_label(account, label)
    rules = firewall_rules.checked(call.body.get("rules", {}), version=1)
    tags = checked_tags(account, call.body.get("tags", []))
    account.check_quota("firewall")
    number, now = account.new_id(), account.timestamp()
    row = {"id": number, "label": label, "status": "enabled", "rules": rules, "tags": tags, "entities": []}
    move_label(account, "Cloud Firewall", None, label)
    return account.firewalls.put(str(number), {**row, "created": now, "updated": now})


@routes.on("GET /networking/firewalls/settings")
def defaults(call: Call) -> Row:
    unset = dict.fromkeys(("linode", "nodebalancer", "public_interface", "vpc_interface"))
    return {"default_firewall_ids": {**unset, **call.account.knobs.default_firewalls}}


@routes.on("GET /networking/firewalls/{}")
def read(call: Call) -> Row:
    return find(call.account.firewalls, call.ids[0])


@routes.on("PUT /networking/firewalls/{}", {"label": str, "status": str, "tags": [str]})
def update(call: Call) -> Row:
    account, row = call.account, _to_change(call)
    label, status = (call.body.get(name, row[name]) for name in ("label", "status"))
    if status not in ("enabled", "disabled"):
        raise Refusal("Must be one of enabled, disabled", "status")
    if status == "disabled" and row["id"] in account.knobs.default_firewalls.values():
        raise Refusal("A default firewall cannot be disabled.", "status")
    if (row["status"], status) == ("disabled", "enabled"):
        for user in row["entities"]:
            account.refuse_second_firewall(user["type"], user["id"])
    if label != row["label"]:
        check_firewall_label(account, label, row["label"])
    tags = checked_tags(account, call.body["tags"]) if "tags" in call.body else row["tags"]
    move_label(account, "Cloud Firewall", row["label"], label)
    return account.firewalls.change(call.ids[0], label=label, status=status, tags=tags, updated=account.timestamp())


@routes.on("GET /networking/firewalls/{}/rules")
def read_rules(call: Call) -> Row:
    return dict(read(call)["rules"])


@routes.on("PUT /networking/firewalls/{}/rules", firewall_rules.RULES)
def replace_rules(call: Call) -> Row:
    rules = firewall_rules.checked(call.body, _to_change(call)["rules"]["version"] + 1)
    call.account.firewalls.change(call.ids[0], rules=rules, updated=call.account.timestamp())
    return rules


@routes.on("DELETE /networking/firewalls/{}")
def delete(call: Call) -> Row:
    """Linode deletes a firewall even if it is in use, which leaves its users open."""
    account, row = call.account, _to_change(call)
    for user in row["entities"]:
        del account.devices[user["type"], user["id"]][row["id"]]
    move_label(account, "Cloud Firewall", account.firewalls.remove(call.ids[0])["label"], None)
    return {}

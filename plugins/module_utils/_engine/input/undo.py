# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the earlier result that the option `undo` holds."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..._names.mistakes import refuse_masked
from ..._names.parse import NamesError
from ..model.errors import invalid_option
from ..model.observed import SHARED_KINDS, Kind
from ..model.request import UndoRecord
from ..provider.interface import AddError


def read_undo(result: Mapping[str, Any], add_error: AddError) -> dict[str, Any]:
    """Returns fields of Request. It refuses a damaged result, because what that hides would look deleted."""
    try:
        leftovers = result.get("leftovers", ())
        without_id = {(each["instance"], each["kind"]) for each in leftovers if not each["id"]}
        records = {instance["name"]: _record(instance, without_id) for instance in result["instances"]}
        created = [*leftovers, *(each for instance in result["instances"] for each in _created(instance))]
        refs = ((Kind(each["kind"]), each["id"] and str(each["id"])) for each in created)
        shared = frozenset(ref for ref in refs if ref[0] in SHARED_KINDS)
        refuse_masked(str([shared, *((name, each.created) for name, each in records.items())]))
    except NamesError:
        hint = "Delete the instances by name instead, without undo."
        add_error(invalid_option("Ansible has masked a name or an id in undo.", hint))
    except (KeyError, TypeError, ValueError):
        hint = "Pass the whole registered result, or leave the option out."
        add_error(invalid_option("undo is not a result of this module.", hint))
    else:
        return {"undo": records, "undo_shared": shared}
    return {"undo": {}}


def _created(instance: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [each for each in instance["resources"] if each["created"] is True and each["id"]]


def _record(instance: Mapping[str, Any], without_id: Collection[tuple[str, str]]) -> UndoRecord:
    created = ((Kind(each["kind"]), str(each["id"])) for each in _created(instance))
    return UndoRecord(
        instance_id=str(instance["id"]),
        created=frozenset(ref for ref in created if ref[0] not in SHARED_KINDS),
        location=instance.get("location"),
        created_without_id=frozenset(kind for kind in Kind if (instance["name"], kind.value) in without_id),
    )

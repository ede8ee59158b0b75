# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refuses combinations of options, above all those in which an unset variable could delete a fleet.

The module treats a null or blank option as omitted. It passes the names of those options as `blank_options`, and
sets `deployment_is_written` if `deployment` was given as text or as a whole number.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..model.capabilities import Capabilities
from ..model.desired import Goal
from ..model.errors import ErrorDetail, invalid_option
from ..model.request import OnDrift, OnExtra

Params = Mapping[str, Any]
UNSET_VARIABLE = "Check for a variable that is unset or empty."


def check_combinations(params: Params, capabilities: Capabilities) -> Iterator[ErrorDetail]:
    if params["all"] and params["expired"]:
        yield invalid_option("all and expired cannot both be given.")
    elif params["all"] or params["expired"]:
        option = "all" if params["all"] else "expired"
        yield from _check_selection(option, params)
        yield from _check_target(option, params, capabilities)
    elif params["on_extra"] != OnExtra.IGNORE and params["state"] == Goal.ABSENT:
        hint = "To delete every instance of the deployment, use all: true."
        yield invalid_option("on_extra cannot be used with state: absent.", hint)
    elif params["on_extra"] == OnExtra.DELETE:
        yield from _check_target("on_extra: delete", params, capabilities, "max_delete", "group")
    if params["all_deployments"] and not params["expired"]:
        yield invalid_option("all_deployments can only be used with expired: true.")
    yield from _check_roll(params)


def _check_selection(option: str, params: Params) -> Iterator[ErrorDetail]:
    others = [each for each in ("names", "groups", "undo") if params[each] is not None or _is_blank(params, each)]
    others += ["adopt"] * params["adopt"] + ["on_extra"] * (params["on_extra"] != OnExtra.IGNORE)
    if others:
        yield invalid_option(f"{option} cannot be combined with {' or '.join(others)}.", "Leave one of them out.")
    states = [Goal.ABSENT, Goal.STARTED, Goal.STOPPED, Goal.RESTARTED] if option == "all" else [Goal.ABSENT]
    if params["state"] not in states:
        hint = f"Set state to {' or '.join(state.value for state in states)}."
        yield invalid_option(f"{option} cannot be used with state: {params['state']}.", hint)


def _check_target(option: str, params: Params, capabilities: Capabilities, *others: str) -> Iterator[ErrorDetail]:
    """The task must say exactly where it acts, because no list of names limits it."""
    is_written = params.get("deployment_is_written")
    if params["all_deployments"] and params["expired"]:
        if is_written or _is_blank(params, "deployment"):
            yield invalid_option("deployment and all_deployments cannot both be given.", "Leave one of them out.")
    elif not is_written:
        message = f"{option} needs deployment, written out as text that is not blank."
        yield invalid_option(message, f"{UNSET_VARIABLE} For the default deployment, write deployment: default.")
    for each in (capabilities.location_option, *sorted(capabilities.account_options), *others):
        if each and _is_blank(params, each):
            yield invalid_option(f"{each} is given but blank, which {option} does not allow.", UNSET_VARIABLE)


def _check_roll(params: Params) -> Iterator[ErrorDetail]:
    if params["state"] == Goal.ABSENT:
        return
    applies_drift = params["on_drift"] in (OnDrift.UPDATE, OnDrift.REPLACE)
    if applies_drift and not params["update_existing"]:
        yield invalid_option(f"update_existing: false cannot be combined with on_drift: {params['on_drift']}.")
    needs_waiting = {
        "state": params["state"] in (Goal.RESTARTED, Goal.REPLACED),
        "on_drift": applies_drift,
        "on_extra": params["on_extra"] == OnExtra.DELETE,
    }
    for option, is_needed in needs_waiting.items():
        if is_needed and not params["wait"]:
            yield must_wait(f"{option}: {params[option]}")


def must_wait(cause: str) -> ErrorDetail:
    hint = "The task must see each step succeed before it sends the next. Leave wait out."
    return invalid_option(f"wait: false cannot be combined with {cause}.", hint)


def _is_blank(params: Params, option: str) -> bool:
    return option in params.get("blank_options", ())

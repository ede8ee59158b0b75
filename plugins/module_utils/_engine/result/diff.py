# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps of a run, as Ansible's diff mode shows them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..model.errors import Record
from ..model.plan import Action, Step
from ..provider.fields import displayed

TRANSITIONS = {
    Action.CREATE: ("absent", "present"),
    Action.ATTACH: ("detached", "present"),
    Action.DETACH: ("present", "detached"),
    Action.DELETE: ("present", "absent"),
    Action.START: ("stopped", "running"),
    Action.STOP: ("running", "stopped"),
}


def diff_of(steps_by_name: Mapping[str, Sequence[Step]]) -> Record:
    before: dict[str, Record] = {}
    after: dict[str, Record] = {}
    for name, steps in steps_by_name.items():
        for step in steps:
            for subject, old, new in _changes(step):
                before.setdefault(name, {}).setdefault(subject, old)
                after.setdefault(name, {})[subject] = new
        if name in before and before[name].get("instance") == "present" == after[name].get("instance"):
            after[name]["instance"] = "replaced"
    return {"before": before, "after": after}


def _changes(step: Step) -> Iterator[tuple[str, Any, Any]]:
    if step.difference:
        yield step.subject, *displayed(step.difference)
    elif step.action is Action.MARK:
        old, new = (mark.fields() if mark else {} for mark in (step.target and step.target.mark, step.mark))
        for key in ("deployment", "group", "keep"):
            if old.get(key) != new.get(key):
                yield f"{step.subject} {key}", old.get(key), new.get(key)
    else:
        yield step.subject, *TRANSITIONS[step.action]
        for inclusion in step.included:
            yield inclusion.desired_attachment.label, "detached" if inclusion.existing else "absent", "present"

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The network tag that stands for one firewall of ours. The tag alone shows which deployment it is for."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..._engine.model.marks import Mark
from ..._names.slug import digest, slug
from .links import Row
from .marks import KEY

PREFIX = f"{KEY}-"


def tag_for(mark: Mark) -> str:
    """Never change this. It leaves room for the number that follows it in the name of a rule."""
    readable = slug("-".join(filter(None, (mark.deployment, mark.group))), 24) or "firewall"
    return f"{PREFIX}{readable}-{digest(8, mark.deployment)}{digest(8, mark.deployment, mark.owner or '')}"


def of_deployment(tags: Iterable[str], deployment: str) -> set[str]:
    pattern = f"{PREFIX}.*-{digest(8, deployment)}[a-z0-9]{{8}}"
    return {tag for tag in tags if re.fullmatch(pattern, tag)}


def tags_of(instance: Row) -> set[str]:
    return set(instance.get("tags", {}).get("items", ()))

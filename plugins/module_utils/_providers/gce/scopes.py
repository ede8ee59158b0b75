# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Access scopes, by URL or by the short names that gcloud takes."""

from __future__ import annotations

from collections.abc import Iterable

_PREFIX = "https://www.googleapis.com/auth/"
# gcloud's aliases, where they differ from the end of the URL.
_ALIASES = {
    "cloud-source-repos": "source.full_control",
    "cloud-source-repos-ro": "source.read_only",
    "compute-ro": "compute.readonly",
    "compute-rw": "compute",
    "logging-write": "logging.write",
    "monitoring-read": "monitoring.read",
    "monitoring-write": "monitoring.write",
    "service-control": "servicecontrol",
    "service-management": "service.management.readonly",
    "sql-admin": "sqlservice.admin",
    "storage-full": "devstorage.full_control",
    "storage-ro": "devstorage.read_only",
    "storage-rw": "devstorage.read_write",
    "trace": "trace.append",
    "userinfo-email": "userinfo.email",
}
_BASIC = ("storage-ro", "logging-write", "service-control", "service-management", "trace")
_SETS = {"default": (*_BASIC, "monitoring-write", "pubsub"), "gke-default": (*_BASIC, "monitoring")}


def scope_urls(scopes: Iterable[str] | None) -> list[str]:
    words = (word for scope in scopes or () for word in scope.replace(",", " ").split())
    members = (member for word in words for member in _SETS.get(word, (word,)))
    return sorted({each if "://" in each else _PREFIX + _ALIASES.get(each, each) for each in members})

"""Imported once by the fork server. It does the work that would otherwise be the same in every run of a module."""

from __future__ import annotations

import gc
import importlib
import json
import pkgutil
from typing import Any

from googleapiclient import discovery_cache
from keystoneauth1 import loading

from .modules import PLUGINS


def _import_everything() -> None:
    for name in (
        "encodings.idna",
        "google.auth.transport.requests",
        "google.oauth2.credentials",
        "google.oauth2.service_account",
        "google_auth_httplib2",
        "googleapiclient.discovery",
        "linode_api4",
        "netrc",
        "openstack",
    ):
        importlib.import_module(name)
    for module in pkgutil.iter_modules(importlib.import_module(f"{PLUGINS}.modules").__path__):
        importlib.import_module(f"{PLUGINS}.modules.{module.name}")
    loading.get_plugin_loader("password")


def _shorten_discovery_document() -> None:
    """Most of Google's description of the API is prose, which the SDK only copies into docstrings."""

    def without_prose(entry: dict[str, Any]) -> dict[str, Any]:
        entry.pop("enumDescriptions", None)
        return {**entry, "description": ""} if isinstance(entry.get("description"), str) else entry

    read = discovery_cache.get_static_doc
    short = json.dumps(json.loads(read("compute", "v1"), object_hook=without_prose))
    discovery_cache.get_static_doc = lambda *api: short if api == ("compute", "v1") else read(*api)


_import_everything()
_shorten_discovery_document()
# A collection in a child would touch, and so copy, all the memory that it shares with the server.
gc.freeze()
gc.disable()

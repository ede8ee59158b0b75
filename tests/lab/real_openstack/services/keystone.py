"""Keystone, as it comes."""

from __future__ import annotations

from typing import Any

from cryptography.fernet import Fernet

from ..layout import PASSWORD, REGION, Layout
from .manage import manage


def migrate(layout: Layout) -> None:
    keys = layout.state / "fernet"  # Run by root, `keystone-manage fernet_setup` wants a system user to own them.
    keys.mkdir(mode=0o700)
    for name in ("0", "1"):
        (keys / name).write_bytes(Fernet.generate_key())
    manage("db_sync")
    manage("bootstrap", "--bootstrap-password", PASSWORD, "--bootstrap-region-id", REGION)


def application(layout: Layout) -> Any:
    from keystone.common.rbac_enforcer import RBACEnforcer
    from keystone.wsgi import api

    RBACEnforcer()._enforcer.load_rules()  # Not safe to leave to the first requests, if they come at once.
    return api.application

"""Glance, as it comes."""

from __future__ import annotations

from typing import Any

from ..layout import Layout
from .manage import manage


def migrate(layout: Layout) -> None:
    manage("db_sync")


def application(layout: Layout) -> Any:
    from glance.wsgi import api

    return api.application

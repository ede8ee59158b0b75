"""Placement, as it comes."""

from __future__ import annotations

from typing import Any

from ..layout import Layout
from .manage import manage


def migrate(layout: Layout) -> None:
    manage("db", "sync")


def application(layout: Layout) -> Any:
    from placement.wsgi import api

    return api.application

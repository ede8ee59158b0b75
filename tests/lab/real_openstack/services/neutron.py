"""Neutron, with a mechanism driver in place of its agents."""

from __future__ import annotations

from typing import Any

import sqlalchemy
from neutron_lib.callbacks import events, registry, resources
from neutron_lib.context import get_admin_context
from neutron_lib.plugins import directory
from neutron_lib.plugins.ml2 import api as ml2

from ..config import database_url
from ..layout import Layout
from .quota import with_exact_quota


class NoAgents(ml2.MechanismDriver):
    """Binds every port, and reports the status of floating IPs as an L3 agent would."""

    connectivity = "l2"

    def initialize(self) -> None:
        for event in (events.AFTER_CREATE, events.AFTER_UPDATE):
            registry.subscribe(self._report_status, resources.FLOATING_IP, event)

    def bind_port(self, context: Any) -> None:
        context.set_binding(context.segments_to_bind[0][ml2.ID], "ovs", {"port_filter": True}, status="ACTIVE")

    def _report_status(self, resource: str, event: str, trigger: Any, payload: Any) -> None:
        context, routers = get_admin_context(), directory.get_plugin("L3_ROUTER_NAT")
        address = routers.get_floatingip(context, payload.resource_id)
        status = "ACTIVE" if address["port_id"] else "DOWN"
        if address["status"] != status:
            routers.update_floatingip_status(context, address["id"], status)


def migrate(layout: Layout) -> None:
    from neutron.db.migration.models import head

    # Neutron's migrations do not run on SQLite, so the schema comes from its models.
    head.get_metadata().create_all(sqlalchemy.create_engine(database_url("neutron")))


def application(layout: Layout) -> Any:
    from neutron import policy
    from neutron.wsgi import api

    policy.init()  # Left to the first request, it would show those that come with it no rules, and so empty lists.
    return with_exact_quota(api.application, "/floatingips")

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The OpenStack provider."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._engine.model.capabilities import Capabilities, Timing
from ..._engine.model.desired import DesiredInstance
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group, RequestExecutor, Session
from ..._names.rules import OPENSTACK
from .addresses import FloatingIps
from .catalog import Catalog
from .client import Client
from .fields import Fields
from .firewall_checks import FirewallChecks
from .firewalls import Firewalls
from .instances import Servers
from .keys import KeyPairs
from .operations import poll
from .options import TEMPLATE_OPTIONS
from .port_fields import PortFields
from .preflight import Preflight
from .quotas import Quotas
from .security_groups import SecurityGroups
from .template import ServerTemplate, read_template, without_inherited_pools
from .volumes import Volumes


class OpenStack:
    capabilities = Capabilities(
        rule=OPENSTACK,
        id_pattern=r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        library="openstacksdk",
        template_options=frozenset(TEMPLATE_OPTIONS),
        zone_option="availability_zone",
        account_options=frozenset({"auth", "cloud", "region_name"}),
        word_options=frozenset({"security_groups", "tags", "floating_ip_pools"}),
        text_mappings=frozenset({"metadata"}),
        exclusive_options=(frozenset({"network", "nics"}), frozenset({"key_name", "authorized_keys"})),
        timing={Kind.ADDRESS: Timing.AFTER, Kind.VOLUME: Timing.BESIDE},
        # A floating IP cannot be duplicated: its create request binds it, and Neutron gives a port only one.
        duplicable=frozenset({Kind.INSTANCE, Kind.VOLUME, Kind.FIREWALL}),
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        return ""

    def read_template(self, group: Group, add_error: AddError) -> ServerTemplate:
        return read_template(without_inherited_pools(group, self._params), add_error)

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        client = Client(self._params, executor)
        catalog = Catalog(client, to_launch)
        groups, quotas = SecurityGroups(client, catalog), Quotas(client)
        servers = Servers(client, catalog, groups, to_launch)
        addresses, volumes = FloatingIps(client, catalog, servers), Volumes(client, catalog, servers)
        return Session(
            instances=servers,
            addresses=addresses,
            volumes=volumes,
            firewalls=Firewalls(client, groups, FirewallChecks(client, catalog, groups, quotas)),
            keys=KeyPairs(client, quotas),
            fields=Fields(client, catalog, servers, PortFields(client, catalog, servers, groups)).table(),
            check=lambda plans, predict: Preflight(client, catalog, servers, addresses, quotas, predict).errors(plans),
            poll=partial(poll, client),
            gets_public_address=catalog.gets_public_address,
            default_location=client.region,
        )

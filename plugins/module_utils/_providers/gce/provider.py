# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The Compute Engine provider."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..._engine.model.capabilities import Capabilities, Timing
from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError
from ..._engine.model.observed import Kind
from ..._engine.provider.interface import AddError, Group, RequestExecutor, Session
from ..._names.rules import GCE
from .addresses import Addresses
from .catalog import Catalog
from .client import Client
from .credentials import connection_errors
from .fields import Fields
from .firewall_checks import FirewallChecks
from .firewalls import Firewalls
from .instances import Instances
from .operations import Operations
from .options import TEMPLATE_OPTIONS
from .preflight import Preflight
from .project import Project
from .replacement import Replacement
from .resources import InstanceApi
from .template import Template, read_template, read_zone
from .volumes import Volumes


class Gce:
    capabilities = Capabilities(
        rule=GCE,
        id_pattern=r"[0-9]{1,20}",
        library="google-api-python-client",
        template_options=frozenset(TEMPLATE_OPTIONS),
        location_option="zone",
        account_options=frozenset({"project", "access_token", "service_account_contents", "service_account_file"}),
        text_mappings=frozenset({"labels", "metadata"}),
        exclusive_options=(frozenset({"image", "image_family"}),),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.WITH},
    )

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params

    def read_location(self, options: Mapping[str, Any], add_error: AddError) -> str:
        for detail in connection_errors(self._params):
            add_error(detail)
        return read_zone(options, add_error)

    def read_template(self, group: Group, add_error: AddError) -> Template:
        return read_template(group, (self._params.get("project") or "").strip(), add_error)

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        for detail in connection_errors(self._params):  # A task without a zone has not been through read_location.
            raise CloudError(detail)
        client, deployment = Client(self._params, executor), self._params["deployment"]
        catalog = Catalog(client, {desired.template for desired in to_launch})
        instance_api, operations = InstanceApi(client), Operations(client)
        addresses = Addresses(client, instance_api, deployment)
        volumes = Volumes(client, instance_api, deployment, catalog)
        replacement = Replacement(instance_api, volumes, catalog)
        instances = Instances(instance_api, volumes, catalog, operations, replacement)
        project, places = Project(client), {(each.name, each.location) for each in to_launch}
        checks = FirewallChecks(client, catalog, project, deployment)
        groups = {each.group for each in to_launch if "open_ports" in each.template.options}
        return Session(
            instances=instances,
            addresses=addresses,
            volumes=volumes,
            firewalls=Firewalls(client, operations, checks, [checks.tag_of_group(each) for each in groups]),
            fields=Fields(client, catalog, instances, addresses, volumes, deployment).table(),
            check=Preflight(client, catalog, addresses, volumes, replacement, project, deployment, places).check,
            poll=operations.poll,
        )

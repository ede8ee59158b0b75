# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The Linode provider: its capabilities, and the session that joins its handlers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ..._engine.model.capabilities import Capabilities, Rate, Timing
from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import CloudError
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action
from ..._engine.provider.interface import RequestExecutor, Session
from ..._names.rules import LINODE
from .addresses import Addresses
from .catalog import Catalog
from .client import Client
from .events import INSTANCE_ACTIONS, Events
from .fields import Fields
from .firewall_devices import Devices
from .firewalls import Firewalls
from .instances import Instances
from .jobs import Job, Jobs
from .options import TEMPLATE_OPTIONS
from .own_firewall import OwnFirewalls
from .preflight import check
from .template import REFERENCE_OPTIONS, read_region, read_template
from .volumes import VolumeResize, Volumes


class Linode:
    capabilities = Capabilities(
        rule=LINODE,
        id_pattern=r"[0-9]{1,18}",
        library="linode-api4",
        template_options=frozenset(TEMPLATE_OPTIONS),
        location_option="region",
        firewall_can_be_source=False,
        account_options=frozenset({"api_token", "api_url"}),
        word_options=frozenset({"tags", "authorized_users"}),
        text_mappings=frozenset({"stackscript_data"}),
        exclusive_options=(frozenset({"reserved_ip", "external_ip"}),),
        timing={Kind.ADDRESS: Timing.BEFORE, Kind.VOLUME: Timing.BESIDE},
        # An address has no label, and Linode does not promise that a volume's label is unique.
        duplicable=frozenset({Kind.ADDRESS, Kind.VOLUME}),
        boot_poll_seconds=1,  # All of a user's tasks share 200 lists a minute.
        # Linode's windows are 15, 30 or 60 seconds. The extra time allows for requests that are delayed.
        rates={
            (Action.CREATE, Kind.INSTANCE): Rate(20, 15.5),
            (Action.CREATE, Kind.VOLUME): Rate(100, 61),
            (Action.DELETE, Kind.ADDRESS): Rate(5, 31),
            (Action.MARK, Kind.ADDRESS): Rate(10, 61),
        },
    )
    read_location = staticmethod(read_region)
    read_template = staticmethod(read_template)

    def __init__(self, params: Mapping[str, Any]) -> None:
        self._params = params

    def connect(self, executor: RequestExecutor, to_launch: Sequence[DesiredInstance]) -> Session:
        client = Client(self._params, executor)
        catalog = Catalog(client)
        catalog.load({desired.template for desired in to_launch}, REFERENCE_OPTIONS)
        own_firewalls, devices = OwnFirewalls(client, catalog, to_launch), Devices(client, to_launch)
        events = Events(client, "linode", INSTANCE_ACTIONS)
        jobs, volumes = Jobs(client, events), Volumes(client, is_launch=bool(to_launch))
        instances = Instances(client, catalog, own_firewalls, devices, events, jobs, is_launch=bool(to_launch))
        return Session(
            instances=instances,
            addresses=Addresses(client, is_launch=bool(to_launch)),
            volumes=volumes,
            firewalls=Firewalls(client, catalog, instances.regions_of),
            fields=Fields(client, catalog, own_firewalls, devices, jobs).table(),
            check=partial(check, client, catalog, jobs, {(each.name, each.location) for each in to_launch}),
            poll=partial(_poll, jobs, volumes),
        )


def _poll(jobs: Jobs, volumes: Volumes, operations: Sequence[Any]) -> Mapping[Any, CloudError | None]:
    finished: dict[Any, CloudError | None] = {}
    finished.update(jobs.poll([each for each in operations if isinstance(each, Job)]))
    finished.update(volumes.poll([each for each in operations if isinstance(each, VolumeResize)]))
    return finished

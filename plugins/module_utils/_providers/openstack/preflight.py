# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the reasons not to start: bad references, options that this cloud lacks, missing routes and full quotas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.observed import Instance, Kind, Status
from ..._engine.model.plan import Action, Plan
from ..._engine.provider.lookups import Lookup
from . import catalog as listings
from .actions import OTHER_RESIZE, VERIFY_RESIZE
from .addresses import IN_USE, FloatingIps
from .catalog import FLAVORS, IMAGES, NETWORKS, PORTS, Catalog
from .client import VOLUME, Client, Row
from .create_request import (
    KEY_IN_REBUILD_SINCE,
    MICROVERSIONS,
    USER_DATA_IN_REBUILD_SINCE,
    VOLUME_REBUILD_SINCE,
    boot_volume_size,
)
from .errors import NO_ROUTE_HINT, START_FIRST_HINT, UNRESCUE_HINT
from .fields import CONFIRM
from .instances import Servers
from .keys import key_pair_name
from .nics import Nic
from .port_fields import ADDRESS_PAIRS
from .ports import check_port_is_attached, ports_of
from .quotas import Quotas
from .routes import not_on_nat_destination
from .template import ServerTemplate
from .volumes import GROW_ATTACHED_SINCE

Check = Callable[[], object]  # Raises CloudError.


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    servers: Servers
    addresses: FloatingIps
    quotas: Quotas
    predict: bool
    _claims: dict[tuple[str, str | None], str] = field(default_factory=dict)  # The name for each port or fixed address.

    def errors(self, plans: Sequence[Plan]) -> list[InstanceError]:
        if any(plan.needs(Action.CREATE, Kind.ADDRESS) or plan.needs(Action.ATTACH, Kind.ADDRESS) for plan in plans):
            reads: list[Check] = [self.addresses.routes.load, partial(self.catalog.load, (listings.SUBNETS,))]
            self.client.executor.map(lambda read: read(), reads)
        results = ((plan.desired.name, Lookup.of(check).error) for plan in plans for check in self._checks(plan))
        errors = [InstanceError(name, Stage.PREFLIGHT, error) for name, error in results if error]
        return errors + (self.quotas.errors(self._demand(plans)) if self.predict else [])

    def _checks(self, plan: Plan) -> Iterator[Check]:
        template: ServerTemplate = plan.desired.template
        creating = plan.needs(Action.CREATE, Kind.INSTANCE)
        updates = [step.difference for step in plan.steps if step.difference]
        written = template.options if creating else {each.option for each in updates}
        if creating:
            yield from self._server_checks(plan, template)
        elif plan.instance:
            yield from self._change_checks(plan, plan.instance, template)
        for option in ("description", "tags"):
            if option in written and template.get(option):
                yield partial(self._check_microversion, option)
        for update in updates:
            if plan.instance and update.option == "nics":
                yield partial(check_port_is_attached, self.client, update.detail, plan.instance.id)
        if creating or ADDRESS_PAIRS in written:
            yield partial(self._check_address_pairs, template)
        if "security_groups" in written:
            for group in template.get("security_groups") or ():
                yield partial(self.catalog.require, listings.SECURITY_GROUPS, group)
        for volume in plan.attachments_to_create(Kind.VOLUME):
            yield partial(self._check_volume, "data_volumes", volume.type)
        for address in plan.attachments_to_create(Kind.ADDRESS):
            yield partial(self._check_address, plan, address)

    def _server_checks(self, plan: Plan, template: ServerTemplate) -> Iterator[Check]:
        yield from (partial(_check_given, template, option) for option in ("image", "flavor"))
        if template.get("image"):
            yield partial(self._check_image, template.get("image"))
        references = {
            FLAVORS: template.get("flavor"),
            listings.KEY_PAIRS: template.get("key_name"),
            listings.SERVER_GROUPS: template.get("server_group"),
            listings.ZONES: template.zone,
        }
        yield from (partial(self.catalog.require, listing, wanted) for listing, wanted in references.items() if wanted)
        if not template.nics:
            yield self.catalog.default_networks
        for nic in template.nics:
            yield partial(self._check_nic, plan, nic)
            if nic.tag:
                yield partial(self._check_microversion, "a tag in nics")
        if template.groups_at_creation:
            yield partial(self._check_port_security, template)
        if template.boots_from_volume:
            yield partial(self._check_volume, "boot_from_volume", template.get("volume_type"))
            if template.get("volume_type"):
                yield partial(self._check_microversion, "volume_type")
        if self.predict:
            image, flavor = self._image_and_flavor(template)
            disk = boot_volume_size(template, image, flavor) if template.boots_from_volume else flavor.get("disk")
            yield partial(_check_image_fits, image, flavor.get("ram"), disk)

    def _change_checks(self, plan: Plan, server: Instance, template: ServerTemplate) -> Iterator[Check]:
        """For a restart, a resize, a rebuild and the growth of a volume."""
        rebuilds = plan.needs(Action.REPLACE, Kind.INSTANCE)
        if _begins_resize(plan):
            yield partial(self.catalog.require, FLAVORS, template.get("flavor"))
        if rebuilds:
            yield partial(self._check_rebuild, server, template)
            yield partial(self._check_key_in_rebuild, plan, server)
        if not self.predict:
            return
        if plan.rolls:
            yield partial(_check_accepts_roll, plan, server)
        if plan.needs(Action.GROW, Kind.VOLUME):
            yield partial(self._check_grow, plan, server)
        image, flavor = self._image_and_flavor(template)
        if rebuilds or (_begins_resize(plan) and image.get("id") == self.servers.image_of(server.raw)[0]):
            flavor = flavor if _begins_resize(plan) else self.catalog.flavor_of(server.raw)
            boot_volume = self.servers.boot_volumes.get(server.id, {})
            disk = flavor.get("disk") if server.raw["image"] else boot_volume.get("size")
            yield partial(_check_image_fits, image, flavor.get("ram"), disk)

    def _check_rebuild(self, server: Instance, template: ServerTemplate) -> None:
        if not template.get("image"):
            raise CloudError(invalid_option("The server is to be replaced, and image is needed for that."))
        self._check_image(template.get("image"))
        if template.get("key_name"):
            self.catalog.require(listings.KEY_PAIRS, template.get("key_name"))
        newest = self.client.newest_microversion
        if not server.raw["image"] and newest < VOLUME_REBUILD_SINCE:
            message = (
                f"This cloud cannot replace a server that boots from a volume: {_needs(VOLUME_REBUILD_SINCE, newest)}."
            )
            raise CloudError(invalid_option(message, "Delete the server with state: absent, and launch it again."))
        if template.user_data and newest < USER_DATA_IN_REBUILD_SINCE:
            reason = _needs(USER_DATA_IN_REBUILD_SINCE, newest)
            message = f"This cloud cannot give user_data to a server that it replaces: {reason}."
            raise CloudError(invalid_option(message, "Leave out user_data. The server then keeps its old user data."))

    def _check_key_in_rebuild(self, plan: Plan, server: Instance) -> None:
        key, actual = plan.desired.key, self.client.microversion
        if not (key and server.mark) or actual >= KEY_IN_REBUILD_SINCE:
            return
        if server.raw.get("key_name") != key_pair_name(self.client.project, server.mark.deployment, key.owner):
            reason = _needs(KEY_IN_REBUILD_SINCE, actual)
            message = f"This cloud cannot give other keys to a server that it replaces: {reason}."
            raise CloudError(invalid_option(message, "Leave out authorized_keys. The server then keeps its old keys."))

    def _check_grow(self, plan: Plan, server: Instance) -> None:
        if server.raw["status"] == "SHELVED_OFFLOADED" and not plan.needs(Action.START, Kind.INSTANCE):
            message = "The server is shelved, so Cinder cannot grow its volumes."
            raise CloudError(ErrorDetail(Code.CONFLICT, message, START_FIRST_HINT))
        if (newest := self._volume_microversion) and newest < GROW_ATTACHED_SINCE:
            message = (
                f"This cloud cannot grow an attached volume: that needs volume API 3.{GROW_ATTACHED_SINCE}, "
                f"and the cloud has only 3.{newest}."
            )
            raise CloudError(invalid_option(message, "Detach the volume, and extend it by hand."))

    @cached_property
    def _volume_microversion(self) -> int | None:
        newest: int | None = Lookup.of(partial(self.client.newest_microversion_of, VOLUME)).value
        return newest

    def _check_microversion(self, option: str) -> None:
        needed, actual = MICROVERSIONS[option], self.client.microversion
        if actual < needed:
            raise _unsupported(option, _needs(needed, actual))

    def _check_image(self, wanted: str) -> None:
        image = self.catalog.require(IMAGES, wanted)
        if image.get("status", "active") != "active":
            raise CloudError(invalid_option(f"The image {wanted!r} is {image['status']}, not active."))
        if image.get("visibility") == "community" and wanted != image["id"] and image["owner"] != self.client.project:
            self.client.warn(
                f"The image {wanted!r} is a community image of the project {image['owner']}. "
                f"Any project can publish an image of that name, so it is safer to give the id, {image['id']}."
            )

    def _check_port_security(self, template: ServerTemplate) -> None:
        """Nova would accept the server, and later say only that it has run out of retries."""
        for network in self.catalog.networks_of(template):
            if network.get("port_security_enabled") is False:
                message = f"The network {network['name']!r} has port security turned off, so it cannot use groups."
                raise CloudError(invalid_option(message, "Leave out security_groups, or choose another network."))

    def _check_address_pairs(self, template: ServerTemplate) -> None:
        for nic, row in zip(template.nics, self.catalog.interfaces_of(template), strict=False):
            if nic.allowed_address_pairs and row.get("port_security_enabled") is False:
                message = f"The interface on {nic.label} has no port security, so it cannot have allowed_address_pairs."
                raise CloudError(invalid_option(message, "Leave them out. Such a port may already use any address."))

    def _check_nic(self, plan: Plan, nic: Nic) -> None:
        row = self.catalog.require(PORTS if nic.port else NETWORKS, nic.port or nic.network or "")
        # The plan creates a server, so an earlier one of this name is gone or is going, and releases the port.
        if row.get("device_id") and self.servers.names_by_id.get(row["device_id"]) != plan.desired.name:
            raise CloudError(ErrorDetail(Code.CONFLICT, f"The port {nic.port!r} is in use by {row['device_id']}."))
        # The engine has compared the options as text. Only the lookup shows that a name and an id are the same thing.
        first = self._claims.setdefault((row["id"], nic.fixed_ip), plan.desired.name)
        if (nic.port or nic.fixed_ip) and first != plan.desired.name:
            what = f"port {nic.port!r}" if nic.port else f"fixed address {nic.fixed_ip}"
            raise CloudError(invalid_option(f"The {what} can belong to one instance, but {first!r} asks for it too."))

    def _check_volume(self, option: str, volume_type: str | None) -> None:
        if not self.client.has(VOLUME):
            raise _unsupported(option, "it has no block storage service")
        if volume_type:
            self.catalog.require(listings.VOLUME_TYPES, volume_type)

    def _check_address(self, plan: Plan, address: DesiredAttachment) -> None:
        template: ServerTemplate = plan.desired.template
        if self._may_not_be_needed(plan, address):
            return
        if not self.addresses.are_supported:
            option = "auto_ip" if address.any_public else "floating_ip_pools"
            raise _unsupported("floating_ips" if address.user_supplied else option, "it has no floating IPs")
        if address.user_supplied:
            row = self.catalog.floating_ip(template.floating_ips[plan.desired.name])
            user_ports = (self.catalog.require(PORTS, nic.port)["id"] for nic in template.nics if nic.port)
            if row.get("port_forwardings") or (row["port_id"] and row["port_id"] not in user_ports):
                raise CloudError(IN_USE)
            pools = [pool for pool in self.catalog.external_networks() if pool["id"] == row["floating_network_id"]]
        else:
            pools = self.catalog.pools(template)
            if template.get("reuse_ips") and not self.catalog.has_extension("revision-if-match"):
                raise _unsupported("reuse_ips", "Neutron needs revision-if-match to claim a free address safely")
        networks = self._networks(plan)
        if wanted := template.get("nat_destination"):
            if not self.catalog.matches(NETWORKS, wanted):
                self.catalog.require(NETWORKS, wanted)
            chosen = [each for each in networks if each["id"] in self.catalog.ids(NETWORKS, wanted)]
            if networks and not chosen:
                raise not_on_nat_destination(wanted)
            networks = chosen
        if self.predict and pools:
            self._check_route(networks, pools)

    def _check_route(self, networks: Sequence[Row], pools: Sequence[Row]) -> None:
        if networks and all(
            self.addresses.routes.has_no_route(each, pool["id"]) for each in networks for pool in pools
        ):
            names, external = (", ".join(repr(row["name"]) for row in rows) for rows in (networks, pools))
            message = f"A floating IP would not work, because no router connects the network {names} to {external}."
            raise CloudError(ErrorDetail(Code.UNREACHABLE_NETWORK, message, NO_ROUTE_HINT))

    def _may_not_be_needed(self, plan: Plan, address: DesiredAttachment) -> bool:
        may_be_public = any(map(self.catalog.may_give_public_address, self._networks(plan)))
        return address.any_public and not _is_built(plan) and may_be_public

    def _networks(self, plan: Plan) -> list[Row]:
        """The networks that the server is on or will join. Empty if any of them is not known."""
        if not (plan.instance and _is_built(plan)):
            return self.catalog.networks_of(plan.desired.template)
        networks = [self.catalog.find(NETWORKS, port["network_id"]) for port in ports_of(plan.instance)]
        return networks if all(networks) else []

    def _image_and_flavor(self, template: ServerTemplate) -> tuple[Row, Row]:
        return self.catalog.find(IMAGES, template.get("image")), self.catalog.find(FLAVORS, template.get("flavor"))

    def _demand(self, plans: Sequence[Plan]) -> Counter[str]:
        demand: Counter[str] = Counter()
        reusing = 0
        for plan in plans:
            template: ServerTemplate = plan.desired.template
            # A server that waits for its predecessor to be deleted takes over that one's share of the quota.
            if plan.needs(Action.CREATE, Kind.INSTANCE) and not plan.wait:
                image, flavor = self._image_and_flavor(template)
                ports = sum(not nic.port for nic in template.nics) if template.nics else 1
                demand.update(servers=1, cores=flavor.get("vcpus", 0), ram=flavor.get("ram", 0), ports=ports)
                if template.boots_from_volume:
                    demand.update(volumes=1, gigabytes=boot_volume_size(template, image, flavor))
            if plan.instance and _begins_resize(plan):
                old, new = self.catalog.flavor_of(plan.instance.raw), self._image_and_flavor(template)[1]
                if old and new:
                    demand.update(cores=new["vcpus"] - old["vcpus"], ram=new["ram"] - old["ram"])
            for step in plan.steps:
                if step.action is Action.GROW and step.difference and step.target and not step.target.busy:
                    demand.update(gigabytes=step.difference.wanted - step.difference.actual)
            for volume in plan.attachments_to_create(Kind.VOLUME):
                demand.update(volumes=1, gigabytes=volume.size)
            for address in plan.attachments_to_create(Kind.ADDRESS):
                if not address.user_supplied and not self._may_not_be_needed(plan, address):
                    demand.update(floating_ips=1)
                    reusing += bool(template.get("reuse_ips"))
        free = self.addresses.reusable({pool["id"] for pool in self.catalog.external_networks()})
        demand["floating_ips"] -= min(reusing, len(free))
        return demand


def _is_built(plan: Plan) -> bool:
    instance = plan.instance
    return bool(instance and instance.status is not Status.BUILDING) and not plan.needs(Action.CREATE, Kind.INSTANCE)


def _begins_resize(plan: Plan) -> bool:
    return plan.needs(Action.RESIZE, Kind.INSTANCE) and not _confirms_resize(plan)


def _confirms_resize(plan: Plan) -> bool:
    return any(step.difference and step.difference.payload == CONFIRM for step in plan.steps)


def _check_accepts_roll(plan: Plan, server: Instance) -> None:
    if server.raw["status"] == VERIFY_RESIZE and not _confirms_resize(plan):
        raise CloudError(OTHER_RESIZE)
    if server.raw["status"] == "RESCUE":
        raise CloudError(ErrorDetail(Code.CONFLICT, "The server is in rescue mode.", UNRESCUE_HINT))
    if server.protected:
        hint = "Unlock the server first, with: openstack server unlock ID"
        raise CloudError(ErrorDetail(Code.CONFLICT, "The server is locked.", hint))


def _check_image_fits(image: Row, ram: int | None, disk: int | None) -> None:
    for minimum, given, unit in (("min_ram", ram, "MB of RAM"), ("min_disk", disk, "GB of disk")):
        if given and given < (needed := image.get(minimum) or 0):
            message = f"The image {image['name']!r} needs {needed} {unit}, but the server would have {given}."
            raise CloudError(invalid_option(message, "Choose a larger flavor or volume_size."))


def _needs(needed: int, actual: int) -> str:
    return f"that needs compute API 2.{needed}, and the cloud has only 2.{actual}"


def _check_given(template: ServerTemplate, option: str) -> None:
    if not template.get(option):
        raise CloudError(invalid_option(f"The server does not exist, and {option} is needed to create it."))


def _unsupported(option: str, reason: str) -> CloudError:
    return CloudError(invalid_option(f"This cloud does not support {option}: {reason}.", f"Leave out {option}."))

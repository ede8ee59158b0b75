# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The reasons not to start: bad references, what this cloud cannot do, and networks with no route out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..._engine.model.desired import DesiredAttachment
from ..._engine.model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.observed import Kind, Status
from ..._engine.model.plan import Action, Plan
from .catalog import Catalog, known
from .client import VOLUME, Client, Row
from .create import SINCE, boot_volume_size
from .errors import NO_ROUTE_HINT
from .floating import TAKEN, FloatingIps
from .ports import ports_of, require_port
from .quotas import Demand, quota_problems
from .reading import Reading
from .routes import Routes
from .template import Nic, ServerTemplate

Check = Callable[[], object]  # Raises CloudError.


@dataclass
class Preflight:
    client: Client
    catalog: Catalog
    reading: Reading
    floating: FloatingIps
    predict: bool
    _claimants: dict[tuple[str, str | None], str] = field(default_factory=dict)

    def errors(self, plans: Sequence[Plan]) -> list[InstanceError]:
        if any(plan.needs(Action.CREATE, Kind.ADDRESS) or plan.needs(Action.ATTACH, Kind.ADDRESS) for plan in plans):
            reads: list[Callable[[], Any]] = [partial(Routes.read, self.client), self.catalog.load_subnets]
            self.floating.routes = self.client.executor.map(lambda read: read(), reads)[0]
        errors = []
        for plan in plans:
            for check in self._checks(plan):
                try:
                    check()
                except CloudError as error:
                    errors.append(InstanceError(plan.desired.name, Stage.PREFLIGHT, error.detail))
        return errors + (quota_problems(self.client, self._demand(plans)) if self.predict else [])

    def _checks(self, plan: Plan) -> Iterator[Check]:
        template: ServerTemplate = plan.desired.template
        creating = plan.needs(Action.CREATE, Kind.INSTANCE)
        updating = {step.difference.option for step in plan.steps if step.difference}
        if creating:
            yield from self._server_checks(plan, template)
        for option in ("description", "tags"):
            if template.get(option) and (creating or option in updating):
                yield partial(self._needs_microversion, option)
        for difference in (step.difference for step in plan.steps):
            if plan.instance and difference and difference.option == "nics":
                yield partial(require_port, self.client, str(difference.detail), plan.instance.id)
        if creating or "security_groups" in updating:
            yield from (partial(self.catalog.security_group, each) for each in template.get("security_groups") or ())
        for volume in plan.attachments_to_create(Kind.VOLUME):
            yield partial(self._check_volume, "data_volumes", volume.type)
        for address in plan.attachments_to_create(Kind.ADDRESS):
            yield partial(self._check_address, plan, address)

    def _server_checks(self, plan: Plan, template: ServerTemplate) -> Iterator[Check]:
        catalog = self.catalog
        yield partial(_require, template, "image")
        yield partial(_require, template, "flavor")
        references: dict[str, Callable[[str], object]] = {
            "image": self._check_image,
            "flavor": catalog.flavor,
            "key_name": catalog.key_pair,
            "server_group": catalog.server_group,
            "availability_zone": lambda zone: zone.startswith(":") or catalog.zone(zone.split(":")[0]),
        }
        yield from (
            partial(check, template.get(option)) for option, check in references.items() if template.get(option)
        )
        if not template.nics:
            yield catalog.only_network
        for nic in template.nics:
            yield partial(self._check_nic, plan, nic)
            if nic.tag:
                yield partial(self._needs_microversion, "a tag in nics")
        if template.groups_at_creation:
            yield partial(self._check_port_security, plan)
        if template.boots_from_volume:
            yield partial(self._check_volume, "boot_from_volume", template.get("volume_type"))
            if template.get("volume_type"):
                yield partial(self._needs_microversion, "volume_type")
        if self.predict:
            yield partial(self._check_fit, template)

    def _needs_microversion(self, option: str) -> None:
        if self.client.microversion < SINCE[option]:
            message = (
                f"This cloud cannot honour {option}: that takes compute API 2.{SINCE[option]}, "
                f"and it stops at 2.{self.client.microversion}."
            )
            raise CloudError(invalid_option(message, f"Leave out {option}."))

    def _check_image(self, wanted: str) -> None:
        image = self.catalog.image(wanted)
        status = image.get("status", "active")
        if status != "active":
            raise CloudError(invalid_option(f"The image {wanted!r} is {status}, not active."))
        if image.get("visibility") == "community" and wanted != image["id"] and image["owner"] != self.client.project:
            self.catalog.warn(
                f"The image {wanted!r} is a community image of the project {image['owner']}. "
                f"Any project can publish an image of that name, so it is safer to give the id, {image['id']}."
            )

    def _check_port_security(self, plan: Plan) -> None:
        """Nova would accept the server, and then say only that it has run out of retries."""
        for network in self._networks(plan):
            if network.get("port_security_enabled") is False:
                message = f"The network {network['name']!r} has port security turned off, so it takes no groups."
                raise CloudError(invalid_option(message, "Leave out security_groups, or choose another network."))

    def _check_nic(self, plan: Plan, nic: Nic) -> None:
        row = self.catalog.port(nic.port) if nic.port else self.catalog.network(nic.network or "")
        holder = row.get("device_id")
        if holder and holder != (plan.instance and plan.instance.id):
            raise CloudError(ErrorDetail(Code.CONFLICT, f"The port {nic.port!r} is in use by {holder}."))
        if not nic.port and not nic.fixed_ip:
            return
        # Only now can it be seen that one group's name and another's id mean the same thing.
        claimant = self._claimants.setdefault((row["id"], nic.fixed_ip), plan.desired.name)
        if claimant != plan.desired.name:
            what = f"port {nic.port!r}" if nic.port else f"fixed address {nic.fixed_ip}"
            raise CloudError(
                invalid_option(f"The {what} can belong to one instance, and {claimant!r} asks for it too.")
            )

    def _check_volume(self, option: str, volume_type: str | None) -> None:
        if not self.client.has(VOLUME):
            raise CloudError(invalid_option(f"This cloud cannot honour {option}: it has no block storage service."))
        if volume_type:
            self.catalog.volume_type(volume_type)

    def _check_fit(self, template: ServerTemplate) -> None:
        image, flavor = self._image_and_flavor(template)
        disk = boot_volume_size(template, image, flavor) if template.boots_from_volume else flavor.get("disk")
        for needed, given, unit in (
            (image.get("min_ram"), flavor.get("ram"), "MB of RAM"),
            (image.get("min_disk"), disk, "GB of disk"),
        ):
            if needed and given and given < needed:
                message = f"The image {image['name']!r} needs {needed} {unit}, but the server would have {given}."
                raise CloudError(invalid_option(message, "Choose a larger flavor or volume_size."))

    def _check_address(self, plan: Plan, address: DesiredAttachment) -> None:
        template: ServerTemplate = plan.desired.template
        networks = self._networks(plan)
        if address.any_public and self._is_born_public(plan):
            return
        if not self.reading.has_floating_ips:
            option = (
                "floating_ips" if address.user_supplied else "auto_ip" if address.any_public else "floating_ip_pools"
            )
            message = f"This cloud cannot honour {option}: its Neutron has no floating IPs."
            raise CloudError(invalid_option(message, f"Leave out {option}."))
        if address.user_supplied:
            own = self.catalog.floating_ip(template.floating_ips[plan.desired.name])
            if own["port_id"] and not self._is_on_own_port(plan, own):
                raise CloudError(TAKEN)
            pools = [pool for pool in self.catalog.external_networks() if pool["id"] == own["floating_network_id"]]
        else:
            pools = self.catalog.pools(template)
            if template.get("reuse_ips") and not self.catalog.has_extension("revision-if-match"):
                message = "This cloud cannot honour reuse_ips: its Neutron has no way to claim a free address safely."
                raise CloudError(invalid_option(message, "Leave out reuse_ips."))
        if self.predict and networks and pools and all(self._is_cut_off(each, pools) for each in networks):
            names = ", ".join(repr(network["name"]) for network in networks)
            external = ", ".join(repr(pool["name"]) for pool in pools)
            message = f"A floating IP would have no route: no router joins network {names} to external {external}."
            raise CloudError(ErrorDetail(Code.UNREACHABLE_NETWORK, message, NO_ROUTE_HINT))

    def _is_on_own_port(self, plan: Plan, address: Row) -> bool:
        return any(
            self.catalog.port(nic.port)["id"] == address["port_id"] for nic in plan.desired.template.nics if nic.port
        )

    def _is_cut_off(self, network: Row, pools: Sequence[Row]) -> bool:
        return self.catalog.is_own(network) and all(
            self.floating.routes.is_cut_off(subnet, pool["id"]) for subnet in network["subnets"] for pool in pools
        )

    def _is_born_public(self, plan: Plan) -> bool:
        return not _is_built(plan) and any(map(self.catalog.may_give_public_address, self._networks(plan)))

    def _networks(self, plan: Plan) -> list[Row]:
        """Those that the server is or will be on; none if that cannot be told."""
        catalog, nics = self.catalog, plan.desired.template.nics
        try:
            if plan.instance and _is_built(plan):
                return [catalog.network(port["network_id"]) for port in ports_of(plan.instance)]
            if not nics:
                return list(filter(None, [catalog.only_network()]))
            return [catalog.network(nic.network or catalog.port(nic.port).get("network_id", "")) for nic in nics]
        except CloudError:
            return []

    def _image_and_flavor(self, template: ServerTemplate) -> tuple[Row, Row]:
        """Empty where the reference is bad, which has a check of its own."""
        image, flavor = (
            known(self.catalog.image, template.get("image")),
            known(self.catalog.flavor, template.get("flavor")),
        )
        return image or {}, flavor or {}

    def _demand(self, plans: Sequence[Plan]) -> Demand:
        demand = Demand()
        reusable: set[str] = set()
        reusing = 0
        for plan in plans:
            template: ServerTemplate = plan.desired.template
            # A server that replaces another, or waits for one to go, gets that one's share.
            if plan.needs(Action.CREATE, Kind.INSTANCE) and not plan.wait:
                image, flavor = self._image_and_flavor(template)
                demand.add_server(flavor, ports=sum(not nic.port for nic in template.nics) if template.nics else 1)
                if template.boots_from_volume:
                    demand.add_volume(boot_volume_size(template, image, flavor))
            for volume in plan.attachments_to_create(Kind.VOLUME):
                demand.add_volume(volume.size)
            if self._allocates_address(plan):
                demand.floating_ips += 1
                if template.get("reuse_ips"):
                    reusing += 1
                    reusable.update(pool["id"] for pool in self.catalog.external_networks())
        demand.floating_ips -= min(reusing, len(self.floating.reusable(reusable)))
        return demand

    def _allocates_address(self, plan: Plan) -> bool:
        parts = plan.attachments_to_create(Kind.ADDRESS)
        return any(
            not desired_attachment.user_supplied and not (desired_attachment.any_public and self._is_born_public(plan))
            for desired_attachment in parts
        )


def _is_built(plan: Plan) -> bool:
    instance = plan.instance
    return bool(instance and instance.status is not Status.BUILDING) and not plan.needs(Action.CREATE, Kind.INSTANCE)


def _require(template: ServerTemplate, option: str) -> None:
    if not template.get(option):
        raise CloudError(invalid_option(f"The server does not exist, and {option} is needed to create it."))

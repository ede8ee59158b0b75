"""What Nova checks before it accepts a new server."""

from __future__ import annotations

from dataclasses import dataclass

from ..history import Row
from .api import ApiError, Call, find
from .networking import Networking
from .state import State
from .storage import Storage


@dataclass(frozen=True)
class Order:
    """An accepted create, with its references resolved."""

    given: Row
    hints: Row
    flavor: Row
    nics: list[Row]
    security_groups: list[str]
    mappings: list[Row]


class Admission:
    def __init__(self, state: State, networking: Networking, storage: Storage) -> None:
        self.state = state
        self.networking = networking
        self.storage = storage

    def admit(self, call: Call) -> Order:
        given = call.body["server"]
        hints = call.body.get("os:scheduler_hints") or call.body.get("OS-SCH-HNT:scheduler_hints") or {}
        flavor = find(self.state.flavors, str(given["flavorRef"]), "Flavor {} could not be found.", 400)
        mappings = self._mappings(given, flavor)
        if given.get("availability_zone") not in (None, *self.state.knobs.availability_zones):
            raise ApiError(400, "The requested availability zone is not available")
        self.check_metadata(given.get("metadata", {}))
        groups = [self.security_group(each.get("name", ""), 400)["id"] for each in given.get("security_groups", ())]
        nics = self._nics(call, given.get("networks"))
        if "key_name" in given and given["key_name"] not in self.state.keypairs:
            raise ApiError(400, "Invalid key_name provided.")
        if "group" in hints:
            group = find(self.state.server_groups, hints["group"], "Instance group {} could not be found.", 400)
            if 0 <= self.state.quotas["compute"]["server_group_members"] <= len(group["members"]):
                raise ApiError(403, "Quota exceeded, too many servers in group")
        self._check_quota({"cores": flavor["vcpus"], "instances": 1, "ram": flavor["ram"]})
        return Order(given, hints, flavor, nics, list(dict.fromkeys(groups)), mappings)

    def admit_resize(self, server: Row, flavor_id: str, is_volume_backed: bool) -> Row:
        """Returns the new flavor."""
        old, flavor = server["flavor"], find(self.state.flavors, flavor_id, "Flavor {} could not be found.", 400)
        if old["disk"] and not flavor["disk"] and not is_volume_backed:
            reason = "Resize to zero disk flavor is not allowed."
            raise ApiError(400, f"Server disk was unable to be resized because: {reason}")
        if flavor["id"] == old["id"]:
            raise ApiError(400, "When resizing, instances must change flavor!")
        self.check_growth(old, flavor)
        if flavor["ram"] < server["min_ram"]:
            raise ApiError(400, "Flavor's memory is too small for requested image.")
        if flavor["disk"] < server["min_disk"] and not is_volume_backed:
            raise ApiError(
                400,
                "Flavor's disk is smaller than the minimum size specified in image metadata. Flavor disk is "
                f"{flavor['disk'] * 2**30} bytes, minimum size is {server['min_disk'] * 2**30} bytes.",
            )
        return flavor

    def admit_rebuild(self, server: Row, given: Row, root: Row | None, reimages: bool) -> Row:
        """Returns the new image."""
        if given.get("key_name") and given["key_name"] not in self.state.keypairs:
            raise ApiError(400, "Invalid key_name provided.")
        image = find(self.state.images, given["imageRef"], "Cannot find image for rebuild", 400)
        if root and not reimages and root.get("volume_image_metadata", {}).get("image_id") != image["id"]:
            reason = "Unable to rebuild with a different image for a volume-backed server."
            raise ApiError(400, f"Image {image['id']} is unacceptable: {reason}")
        self.check_metadata(given.get("metadata", {}))
        self._check_image(image["id"], server["flavor"], root["size"] if root else server["flavor"]["disk"])
        for volume in (self.state.volumes[key] for key in server["volumes"]):
            if volume["status"] != "in-use":
                message = f"volume '{volume['id']}' status must be 'in-use'. Currently in '{volume['status']}'"
                raise ApiError(400, f"Invalid volume: {message}")
        return image

    def check_growth(self, old: Row, new: Row) -> None:
        """Only what the new flavor adds has to fit into the quota."""
        added = {"cores": new["vcpus"] - old["vcpus"], "ram": new["ram"] - old["ram"]}
        self._check_quota({name: more for name, more in added.items() if more > 0})

    def check_metadata(self, metadata: Row) -> None:
        allowed = self.state.quotas["compute"]["metadata_items"]
        if 0 <= allowed < len(metadata):
            raise ApiError(403, f"Maximum number of metadata items exceeds {allowed}")

    def check_attachable(self, volume: Row) -> None:
        if volume["status"] != "available":
            raise ApiError(
                400,
                f"Invalid volume: Invalid input received: Invalid volume: Volume {volume['id']} status must be "
                f"available or downloading to reserve, but the current status is {volume['status']}.",
            )

    def security_group(self, reference: str, status_if_missing: int) -> Row:
        found = [group for group in self.state.security_groups.rows() if reference in (group["id"], group["name"])]
        if not found:
            raise ApiError(status_if_missing, f"Unable to find security_group with name or id '{reference}'")
        if len(found) > 1:
            raise ApiError(
                409, f"Multiple security groups found matching '{reference}'. Use an ID to be more specific."
            )
        return found[0]

    def _check_quota(self, needs: dict[str, int]) -> None:
        if overs := [name for name, more in needs.items() if self.state.exceeds("compute", name, more)]:
            asked, used, allowed = (
                ", ".join(str(figures[name]) for name in overs)
                for figures in (needs, self.state.usage, self.state.quotas["compute"])
            )
            names = ", ".join(overs)
            message = f"Quota exceeded for {names}: Requested {asked}, but already used {used} of {allowed} {names}"
            raise ApiError(403, message)

    def _check_image(self, image_id: str, flavor: Row, disk: int) -> None:
        image = find(self.state.images, image_id, "Can not find requested image", 400)
        if image["status"] != "active":
            raise ApiError(400, f"Image {image_id} is not active.")
        if flavor["ram"] < image["min_ram"]:
            raise ApiError(400, "Flavor's memory is too small for requested image.")
        if 0 < disk < image["min_disk"]:
            raise ApiError(400, "Flavor's disk is smaller than the minimum size specified in image metadata.")

    def _mappings(self, given: Row, flavor: Row) -> list[Row]:
        """The volumes to make or attach, the root first."""
        mappings = given.get("block_device_mapping_v2", [])
        if not given.get("imageRef") and not mappings:
            raise ApiError(400, "Missing imageRef attribute")
        if given.get("imageRef"):
            self._check_image(given["imageRef"], flavor, flavor["disk"])
            if not flavor["disk"]:
                raise ApiError(403, "Only volume-backed servers are allowed for flavors with zero disk.")
        roots = [mapping for mapping in mappings if is_root(mapping)]
        if len(roots) > 1 or not (roots or given.get("imageRef")):
            raise ApiError(
                400,
                "Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping "
                "combination is not valid.",
            )
        volumes = [mapping for mapping in mappings if mapping.get("destination_type") == "volume"]
        for mapping in volumes:
            self._check_mapping(mapping, flavor)
        return sorted(volumes, key=is_root, reverse=True)

    def _check_mapping(self, mapping: Row, flavor: Row) -> None:
        invalid = "Block Device Mapping is Invalid: "
        source, key = mapping.get("source_type"), mapping.get("uuid", "")
        if source == "volume":
            volume = find(self.state.volumes, key, invalid + "failed to get volume {}.", 400)
            if is_root(mapping) and volume["bootable"] != "true":
                raise ApiError(400, f"Block Device {key} is not bootable.")
            self.check_attachable(volume)
            return
        if source not in {"image", "blank"}:
            raise ApiError(400, f"{invalid}failed to get snapshot {key}.")
        if "volume_size" not in mapping:
            message = "Images with destination_type 'volume' need to have a non-zero size specified"
            raise ApiError(400, message)
        if source == "image":
            self._check_image(key, flavor, int(mapping["volume_size"]))
        if mapping.get("volume_type") and not self.storage.type_named(mapping["volume_type"]):
            raise ApiError(400, f"Volume type {mapping['volume_type']} could not be found.")

    def _nics(self, call: Call, asked: list[Row] | str | None) -> list[Row]:
        if asked == "none":
            return []
        if asked and isinstance(asked, list):
            nics = asked
        else:
            usable = [n for n in self.state.networks.rows() if n["shared"] or n["project_id"] == call.user.project_id]
            if len(usable) > 1:
                raise ApiError(409, "Multiple possible networks found, use a Network ID to be more specific.")
            if not usable and asked == "auto":
                raise ApiError(400, f"Unable to automatically allocate a network for project {call.user.project_id}")
            nics = [{"uuid": network["id"]} for network in usable]
        for nic in nics:
            if nic.get("port"):
                self._check_port(nic)
            else:
                self._check_network(nic)
        if (new := sum(not nic.get("port") for nic in nics)) and self.state.exceeds("network", "port", new):
            raise ApiError(403, "Maximum number of ports exceeded")
        return nics

    def _check_port(self, nic: Row) -> None:
        if "fixed_ip" in nic:
            message = f"Specified Fixed IP '{nic['fixed_ip']}' cannot be used with port '{nic['port']}': the two "
            raise ApiError(400, message + "cannot be specified together.")
        if find(self.state.ports, nic["port"], "Port id {} could not be found.", 400)["device_id"]:
            raise ApiError(409, f"Port {nic['port']} is still in use.")

    def _check_network(self, nic: Row) -> None:
        if "uuid" not in nic:
            raise ApiError(400, "Bad network format: missing 'uuid'")
        network = find(self.state.networks, nic["uuid"], "Network {} could not be found.", 400)
        if not network["subnets"]:
            raise ApiError(400, f"Network {network['id']} requires a subnet in order to boot instances on.")
        for port in self.state.ports.rows() if "fixed_ip" in nic else ():
            if port["network_id"] == network["id"] and nic["fixed_ip"] in [
                ip["ip_address"] for ip in port["fixed_ips"]
            ]:
                message = f"Fixed IP address {nic['fixed_ip']} is already in use on instance {port['device_id']}."
                raise ApiError(400, message)


def is_root(mapping: Row) -> bool:
    return str(mapping.get("boot_index")) == "0"

"""The rules of networks, ports, routers and floating IPs, for Neutron's API and for Nova."""

from __future__ import annotations

import ipaddress
import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ..history import Row, Table
from .api import ApiError, find
from .security import DEFAULT_GROUP_RULES, EGRESS_RULES, checked_address_pairs, checked_rule, rule_key
from .state import State

ROUTER_INTERFACE = "network:router_interface"
_MISSING = {
    "network": ("NetworkNotFound", "Network {} could not be found."),
    "subnet": ("SubnetNotFound", "Subnet {} could not be found."),
    "port": ("PortNotFound", "Port {} could not be found."),
    "router": ("RouterNotFound", "Router {} could not be found"),
    "floatingip": ("FloatingIPNotFound", "Floating IP {} could not be found"),
    "security_group": ("SecurityGroupNotFound", "Security group {} does not exist"),
    "security_group_rule": ("SecurityGroupRuleNotFound", "Security group rule {} does not exist"),
}
_UNBOUND = {"port_id": None, "fixed_ip_address": None, "router_id": None, "port_details": None, "status": "DOWN"}


class _Pool:
    """The addresses of one subnet. A freed one is handed out again only after all the others."""

    def __init__(self, cidr: str) -> None:
        self.network = ipaddress.ip_network(cidr)
        self.taken: set[str] = set()
        self._size = min(self.network.num_addresses - 3, 2**16)
        self._offsets: Iterator[int] = itertools.cycle(range(2, self._size + 2))

    def take(self, wanted: str | None, subnet: Row) -> str:
        if wanted in self.taken:
            message = f"IP address {wanted} already allocated in subnet {subnet['id']}"
            raise ApiError(409, message, "IpAddressAlreadyAllocated")
        candidates = (str(self.network[offset]) for offset in itertools.islice(self._offsets, self._size))
        address = wanted or next((each for each in candidates if each not in self.taken), None)
        if not address:
            message = f"No more IP addresses available on network {subnet['network_id']}."
            raise ApiError(409, message, "IpAddressGenerationFailure")
        self.taken.add(address)
        return address


class Networking:
    def __init__(self, state: State) -> None:
        self.state = state
        self.tables: dict[str, Table] = {
            "network": state.networks,
            "subnet": state.subnets,
            "port": state.ports,
            "router": state.routers,
            "floatingip": state.floating_ips,
            "security_group": state.security_groups,
            "security_group_rule": state.security_group_rules,
        }
        self._pools: dict[str, _Pool] = {}
        self._router_ports: dict[str, str] = {}  # By subnet.
        self._floating_ips: defaultdict[str, set[str]] = defaultdict(set)  # By port.

    def get(self, kind: str, key: str) -> Row:
        return find(self.tables[kind], key, _MISSING[kind][1], kind=_MISSING[kind][0])

    def missing(self, kind: str, key: str) -> ApiError:
        return ApiError(404, _MISSING[kind][1].format(key), _MISSING[kind][0])

    def check_quota(self, kind: str, more: int = 1) -> None:
        if self.state.exceeds("network", kind, more):
            raise ApiError(409, f"Quota exceeded for resources: ['{kind}'].", "OverQuota")

    def revise(self, kind: str, key: str, /, **fields: Any) -> Row:
        revision = self.tables[kind][key]["revision_number"] + 1
        row = self.tables[kind].change(key, **fields, revision_number=revision, updated_at=self.state.timestamp())
        # Neutron reads these from the port each time.
        for address_id in self._floating_ips[key] if kind == "port" else ():
            addresses = self.tables["floatingip"]
            addresses.change(
                address_id, port_details={name: row[name] for name in addresses[address_id]["port_details"]}
            )
        return row

    def create_network(self, project_id: str, given: Row) -> Row:
        defaults = {
            "name": "",
            "admin_state_up": True,
            "status": "ACTIVE",
            "mtu": 1500,
            "shared": False,
            "router:external": False,
            "port_security_enabled": True,
            "subnets": [],
            "availability_zones": [],
            "availability_zone_hints": [],
            "ipv4_address_scope": None,
            "ipv6_address_scope": None,
        }
        return self._add("network", project_id, defaults | given)

    def create_subnet(self, project_id: str, given: Row) -> Row:
        network = self.get("network", given["network_id"])
        pool = _Pool(given["cidr"])
        defaults = {
            **dict.fromkeys(("ipv6_address_mode", "ipv6_ra_mode", "subnetpool_id")),
            "name": "",
            "enable_dhcp": True,
            "gateway_ip": str(pool.network[1]),
            "allocation_pools": [{"start": str(pool.network[2]), "end": str(pool.network[-2])}],
            "dns_nameservers": [],
            "host_routes": [],
            "service_types": [],
            "router:external": network["router:external"],
        }
        subnet = self._add("subnet", project_id, defaults | given)
        self._pools[subnet["id"]] = pool
        self.revise("network", network["id"], subnets=[*network["subnets"], subnet["id"]])
        return subnet

    def create_security_group(self, project_id: str, given: Row) -> Row:
        defaults = {"name": "", "stateful": True, "shared": False, "security_group_rules": []}
        rules = (*EGRESS_RULES, *(DEFAULT_GROUP_RULES if given.get("name") == "default" else ()))
        self.check_quota("security_group_rule", len(rules))
        key = self._add("security_group", project_id, defaults | given)["id"]
        for rule in rules:
            remote = key if "remote_group_id" in rule else None
            self.create_rules(
                project_id, [{**rule, "security_group_id": key, "remote_group_id": remote, "description": None}]
            )
        return self.state.security_groups[key]

    def create_rules(self, project_id: str, given: list[Row]) -> list[Row]:
        """All of them, or none."""
        if len({each["security_group_id"] for each in given}) > 1:
            message = "Only allowed to update rules for one security profile at a time"
            raise ApiError(400, message, "SecurityGroupNotSingleGroupRules")
        self.check_quota("security_group_rule", len(given))
        rules = [checked_rule(each) for each in given]
        for remote in filter(None, (rule["remote_group_id"] for rule in rules)):
            self.get("security_group", remote)
        group, keys = self.get("security_group", given[0]["security_group_id"]), set(map(rule_key, rules))
        if len(keys) < len(rules):
            raise ApiError(409, "Duplicate Security Group Rule in POST.", "DuplicateSecurityGroupRuleInPost")
        for old in group["security_group_rules"]:
            if rule_key(old) in keys and not self.state.knobs.racing_rules:
                message = f"Security group rule already exists. Rule id is {old['id']}."
                raise ApiError(409, message, "SecurityGroupRuleExists")
        made = [self._add("security_group_rule", project_id, rule) for rule in rules]
        self.revise("security_group", group["id"], security_group_rules=[*group["security_group_rules"], *made])
        return made

    def create_router(self, project_id: str, given: Row) -> Row:
        defaults = {"name": "", "admin_state_up": True, "status": "ACTIVE", "external_gateway_info": None, "routes": []}
        return self._add("router", project_id, defaults | given)

    def create_port(self, project_id: str, given: Row) -> Row:
        network = self.get("network", given["network_id"])
        secured = given.get("port_security_enabled", network["port_security_enabled"])
        default = [group["id"] for group in self.state.security_groups.rows() if group["name"] == "default"]
        port = {
            "name": "",
            "admin_state_up": True,
            "status": "DOWN",
            "mac_address": "fa:16:3e:" + len(self.state.serials).to_bytes(3, "big").hex(":"),
            "device_id": "",
            "device_owner": "",
            "port_security_enabled": secured,
            "security_groups": default if secured else [],
            "allowed_address_pairs": [],
            "extra_dhcp_opts": [],
            "binding:vnic_type": "normal",
            **given,
        }
        self._check_security(port)
        port["allowed_address_pairs"] = checked_address_pairs(port)
        first_of_family = {self.state.subnets[key]["ip_version"]: key for key in reversed(network["subnets"])}
        wanted = given.get("fixed_ips") or [{"subnet_id": key} for _family, key in sorted(first_of_family.items())]
        return self._add("port", project_id, {**port, "fixed_ips": [self._take(network, each) for each in wanted]})

    def update_port(self, port: Row, given: Row) -> Row:
        self._check_security(port | given)
        pairs = checked_address_pairs(port | given)
        return self.revise("port", port["id"], **{**given, "allowed_address_pairs": pairs})

    def delete_port(self, port: Row) -> None:
        for address_id in self._floating_ips.pop(port["id"], ()):
            self.revise("floatingip", address_id, **_UNBOUND)
        for fixed in port["fixed_ips"]:
            self._pools[fixed["subnet_id"]].taken.discard(fixed["ip_address"])
        self._remove("port", port["id"])
        self._tell_nova(port["device_id"])

    def create_floatingip(self, project_id: str, given: Row) -> Row:
        network = self.get("network", given["floating_network_id"])
        if not network["router:external"]:
            message = f"Bad floatingip request: Network {network['id']} is not a valid external network."
            raise ApiError(400, message, "BadRequest")
        binding = self._binding(network["id"], given, "")
        wanted = {"ip_address": given.get("floating_ip_address"), "subnet_id": given.get("subnet_id")}
        fields = {
            "floating_network_id": network["id"],
            "floating_ip_address": self._take(network, wanted)["ip_address"],
            "description": given.get("description", ""),
            **_UNBOUND,
        }
        return self._bind(self._add("floatingip", project_id, fields), binding)

    def update_floatingip(self, address: Row, given: Row) -> Row:
        """As in Neutron, an address that is bound elsewhere is taken without a word."""
        described = {"description": given.get("description", address["description"])}
        if given and "port_id" not in given:
            return self.revise("floatingip", address["id"], **described)
        return self._bind(address, self._binding(address["floating_network_id"], given, address["id"]) | described)

    def delete(self, kind: str, row: Row) -> None:
        if kind == "port":
            if row["device_owner"] == ROUTER_INTERFACE:
                message = f"Port {row['id']} cannot be deleted directly via the port API: has device owner "
                raise ApiError(409, f"{message}{ROUTER_INTERFACE}.", "ServicePortInUse")
            self.delete_port(row)
            return
        if kind == "floatingip":
            self._bind(row, _UNBOUND)
            for subnet_id in self.state.networks[row["floating_network_id"]]["subnets"]:
                self._pools[subnet_id].taken.discard(row["floating_ip_address"])
        elif kind == "security_group_rule":
            group = self.state.security_groups[row["security_group_id"]]
            others = [rule for rule in group["security_group_rules"] if rule["id"] != row["id"]]
            self.revise("security_group", group["id"], security_group_rules=others)
        elif kind == "security_group":
            if self._in_use(row["id"]):
                raise ApiError(409, f"Security Group {row['id']} in use.", "SecurityGroupInUse")
            for rule in self.state.security_group_rules.rows():  # Other groups' rules that name it go too.
                if row["id"] in (rule["security_group_id"], rule["remote_group_id"]):
                    self.delete("security_group_rule", rule)
        elif self._in_use(row["id"]):
            title = kind.title().replace("_", "")
            raise ApiError(409, f"Unable to complete operation on {kind} {row['id']}: it is in use.", f"{title}InUse")
        for subnet_id in row.get("subnets", ()):
            self._remove("subnet", subnet_id)
        self._remove(kind, row["id"])

    def add_interface(self, router: Row, subnet: Row) -> Row:
        if subnet["id"] in self._router_ports:
            message = f"Bad router request: Router already has a port on subnet {subnet['id']}."
            raise ApiError(400, message, "BadRequest")
        fields = {
            "network_id": subnet["network_id"],
            "fixed_ips": [{"subnet_id": subnet["id"], "ip_address": subnet["gateway_ip"]}],
            "device_id": router["id"],
            "device_owner": ROUTER_INTERFACE,
            "port_security_enabled": False,
        }
        port = self.create_port(router["project_id"], fields)
        self._router_ports[subnet["id"]] = port["id"]
        return port

    def remove_interface(self, router: Row, subnet: Row) -> Row:
        if self._router_of(subnet["id"]) != router:
            message = f"Router {router['id']} has no interface on subnet {subnet['id']}"
            raise ApiError(404, message, "RouterInterfaceNotFoundForSubnet")
        bound = [address["fixed_ip_address"] for address in self.state.floating_ips.rows() if address["port_id"]]
        if self._pools[subnet["id"]].taken.intersection(bound):
            message = (
                f"Router interface for subnet {subnet['id']} on router {router['id']} cannot be deleted, "
                "as it is required by one or more floating IPs."
            )
            raise ApiError(409, message, "RouterInterfaceInUseByFloatingIP")
        port = self.state.ports[self._router_ports.pop(subnet["id"])]
        self.delete_port(port)
        return port

    def subnet_of(self, network: Row, address: str) -> str | None:
        parsed = ipaddress.ip_address(address)
        return next((key for key in network["subnets"] if parsed in self._pools[key].network), None)

    def ports_of(self, server: Row) -> list[Row]:
        ports = (self.state.ports[key] for key in server["ports"] if key in self.state.ports)
        return [port for port in ports if port["device_id"] == server["id"]]

    def floating_ips_of(self, port_id: str) -> list[Row]:
        return [self.state.floating_ips[key] for key in self._floating_ips.get(port_id, ())]

    def addresses_of(self, server: Row) -> Iterator[str]:
        for port in self.ports_of(server):
            yield from (fixed["ip_address"] for fixed in port["fixed_ips"])
            yield from (floating["floating_ip_address"] for floating in self.floating_ips_of(port["id"]))

    def refresh_addresses(self, server_id: str) -> None:
        """Nova shows its own copy of a server's addresses, which trails Neutron's."""
        if server_id not in self.state.servers:
            return
        addresses: dict[str, list[Row]] = {}
        for port in self.ports_of(self.state.servers[server_id]):
            found = [("fixed", each["ip_address"]) for each in port["fixed_ips"]]
            found += [("floating", each["floating_ip_address"]) for each in self.floating_ips_of(port["id"])]
            addresses.setdefault(self.state.networks[port["network_id"]]["name"], []).extend(
                {
                    "version": 6 if ":" in address else 4,
                    "addr": address,
                    "OS-EXT-IPS:type": kind,
                    "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
                }
                for kind, address in found
            )
        self.state.servers.change(server_id, addresses=addresses)

    def _add(self, kind: str, project_id: str, fields: Row) -> Row:
        key, now = self.state.new_id(), self.state.timestamp()
        standard = {"id": key, "project_id": project_id, "tenant_id": project_id, "created_at": now, "updated_at": now}
        self.state.usage[kind] += 1
        return self.tables[kind].put(key, {"description": "", **fields, **standard, "tags": [], "revision_number": 1})

    def _remove(self, kind: str, key: str) -> None:
        self.state.usage[kind] -= 1
        self.tables[kind].remove(key)

    def _in_use(self, key: str) -> bool:
        return any(
            key in (port["network_id"], port["device_id"], *port["security_groups"]) for port in self.state.ports.rows()
        ) or any(address["floating_network_id"] == key for address in self.state.floating_ips.rows())

    def _check_security(self, port: Row) -> None:
        if len({self.get("security_group", group_id)["stateful"] for group_id in port["security_groups"]}) > 1:
            reason = "Cannot apply both stateful and stateless security groups on the same port at the same time"
            raise ApiError(409, f"Error {reason} while attempting the operation.", "SecurityGroupConflict")
        if port["security_groups"] and not port["port_security_enabled"]:
            message = "Port security must be enabled and port must have an IP address in order to use security groups."
            raise ApiError(400, message, "PortSecurityAndIPRequiredForSecurityGroups")

    def _take(self, network: Row, wanted: Row) -> Row:
        address = wanted.get("ip_address")
        subnet_id = self.subnet_of(network, address) if address else wanted.get("subnet_id") or network["subnets"][0]
        if not subnet_id:
            message = f"IP address {address} is not a valid IP for any of the subnets on the specified network."
            raise ApiError(400, message, "InvalidIpForNetwork")
        subnet = self.get("subnet", subnet_id)
        return {"subnet_id": subnet_id, "ip_address": self._pools[subnet_id].take(address, subnet)}

    def _router_of(self, subnet_id: str) -> Row | None:
        port_id = self._router_ports.get(subnet_id)
        return self.state.routers[self.state.ports[port_id]["device_id"]] if port_id else None

    def _binding(self, network_id: str, given: Row, address_id: str) -> Row:
        if not given.get("port_id"):
            return _UNBOUND
        port = self.get("port", given["port_id"])
        candidates = [
            each
            for each in port["fixed_ips"]
            if ":" not in each["ip_address"] and given.get("fixed_ip_address") in (None, each["ip_address"])
        ]
        if len(candidates) != 1:
            problem = "has multiple fixed IPv4 addresses" if candidates else "does not have that fixed ip"
            raise ApiError(400, f"Bad floatingip request: Port {port['id']} {problem}.", "BadRequest")
        subnet_id, fixed_ip = candidates[0]["subnet_id"], candidates[0]["ip_address"]
        router = self._router_of(subnet_id)
        if not router or (router["external_gateway_info"] or {}).get("network_id") != network_id:
            message = (
                f"External network {network_id} is not reachable from subnet {subnet_id}.  "
                f"Therefore, cannot associate Port {port['id']} with a Floating IP."
            )
            raise ApiError(404, message, "ExternalGatewayForFloatingIPNotFound")
        for other in self.floating_ips_of(port["id"]):
            if other["id"] != address_id and other["fixed_ip_address"] == fixed_ip:
                message = (
                    f"Cannot associate floating IP {other['floating_ip_address']} ({other['id']}) "
                    f"with port {port['id']} using fixed IP {fixed_ip}, "
                    f"as that fixed IP already has a floating IP on external network {network_id}."
                )
                raise ApiError(409, message, "FloatingIPPortAlreadyAssociated")
        details = ("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner")
        return {
            "port_id": port["id"],
            "fixed_ip_address": fixed_ip,
            "router_id": router["id"],
            "port_details": {name: port[name] for name in details},
        }

    def _bind(self, address: Row, binding: Row) -> Row:
        """The status stays DOWN, as it does wherever no L3 agent reports on it."""
        if address["port_id"]:
            self._floating_ips[address["port_id"]].discard(address["id"])
        if binding["port_id"]:
            self._floating_ips[binding["port_id"]].add(address["id"])
        for port_id in {address["port_id"], binding["port_id"]} - {None}:
            self._tell_nova(self.state.ports[port_id]["device_id"])
        return self.revise("floatingip", address["id"], **binding)

    def _tell_nova(self, server_id: str) -> None:
        # Neutron sends its events in batches, two seconds apart.
        delay = min(2, self.state.settings.boot_seconds / 10)
        self.state.timeline.after(delay, lambda: self.refresh_addresses(server_id))

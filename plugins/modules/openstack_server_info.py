#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_server_info
short_description: List OpenStack servers, and the resources that deleted servers left
version_added: 1.0.0
description:
  - Lists the servers that you name, or all the servers of a deployment. It changes nothing.
  - It also lists the floating IPs and volumes that were created for servers that no longer exist.
  - O(all) covers every availability zone of the connection's region. It fails if a Nova cell is down.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.info
  - hardened.cloud.openstack
options:
  names:
    description:
      - The names of the servers to list, as a list or a comma-separated string.
      - The servers need not have been created by this collection.
    type: raw
    aliases: [name]
seealso:
  - module: hardened.cloud.openstack_server
"""

EXAMPLES = r"""
- name: List all the servers of a deployment
  hardened.cloud.openstack_server_info:
    deployment: shop
    all: true
  register: shop

- name: Clean up after servers that were deleted by hand
  hardened.cloud.openstack_server:
    deployment: shop
    names: "{{ shop.leftovers | map(attribute='instance') | unique }}"
    state: absent
"""

RETURN = r"""
instances:
  description: The instances that exist, in the order of O(names). With O(all), they are sorted by name.
  returned: always
  type: list
  elements: dict
  contains:
    name: {description: The instance's name., type: str}
    group: {description: "The inventory group in its ownership mark, or null.", type: str}
    deployment: {description: "The deployment in its ownership mark, or null if it has no mark.", type: str}
    id: {description: Its id in the cloud., type: str}
    status: {description: "V(running), V(stopped), V(building), V(error) or V(unknown).", type: str}
    public_ip: {description: "Its public IPv4 address, or null.", type: str}
    private_ip: {description: "Its private IPv4 address, or null.", type: str}
    ipv6: {description: "Its global IPv6 address, or null. OpenStack falls back to a unique local one.", type: str}
    location: {description: Its zone or region., type: str}
    availability_zone: {description: "On OpenStack, its availability zone. Otherwise null.", type: str}
    console: {description: "With O(console), the last lines of its console as one text. Otherwise null.", type: str}
    created_at: {description: "When it was created, as RFC 3339 text in UTC, or null.", type: str}
    expires_at: {description: "When it expires, as RFC 3339 text in UTC, or null.", type: str}
    resources:
      description: The instance, its addresses, data volumes, key and firewall, each with C(kind), C(id) and C(name).
      type: list
      elements: dict
    details: {description: "The cloud's own record of the instance, without secrets.", type: dict}
leftovers:
  description:
    - The deployment's addresses and volumes whose instance is gone, each with C(kind), C(id), C(name) and C(instance).
    - To delete them, run the instance module with C(state=absent) for the name in C(instance).
  returned: always
  type: list
  elements: dict
kept:
  description: The data volumes with C(keep=true) whose instance is gone, in the form of RV(leftovers).
  returned: always
  type: list
  elements: dict
errors:
  description: Why the task failed, in the form that the instance modules use.
  returned: always
  type: list
  elements: dict
requests:
  description:
    - The HTTP requests that the task sent, each with C(method), C(path), C(status), C(seconds) and C(request_id).
    - C(status) is null if the request got no reply.
  returned: with -vvv or more
  type: list
  elements: dict
"""

from ..module_utils._ansible.entry import run_info_module
from ..module_utils._providers.openstack.options import INFO_SPEC
from ..module_utils._providers.openstack.provider import OpenStack


def main() -> None:
    run_info_module(INFO_SPEC, OpenStack)


if __name__ == "__main__":
    main()

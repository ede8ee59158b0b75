#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_instance_info
short_description: Read Linode instances, and find leftover addresses and volumes
version_added: 1.0.0
description:
  - Reads the named instances, or all the instances of a deployment in one region or in every region.
  - It changes nothing.
  - Also finds the reserved addresses and data volumes that were created for instances that no longer exist.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.info
  - hardened.cloud.linode
options:
  names:
    description:
      - The labels of the instances to read, as a list or a comma-separated string.
      - They can be any instances, including those that this collection did not create.
    type: raw
    aliases: [name, label]
  region:
    description:
      - The id of the region to read, such as V(us-east). Give several as a list or a comma-separated string.
      - It is needed with O(names). With O(all) or O(all_deployments) you may omit it, which means every region.
    type: raw
seealso:
  - module: hardened.cloud.linode_instance
"""

EXAMPLES = r"""
- name: Read all the instances of a deployment in one region
  hardened.cloud.linode_instance_info:
    deployment: shop
    region: us-east
    all: true
  register: shop

- name: Release the addresses of instances that were deleted in Cloud Manager
  hardened.cloud.linode_instance:
    deployment: shop
    region: us-east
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
from ..module_utils._providers.linode.options import INFO_SPEC
from ..module_utils._providers.linode.provider import Linode


def main() -> None:
    run_info_module(INFO_SPEC, Linode)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_instance_info
short_description: Read Compute Engine instances, and find leftover addresses and disks
version_added: 1.0.0
description:
  - Reads instances by name in one zone, or a whole deployment in one zone or in every zone.
  - Also lists the static IPs and disks that were created for instances that no longer exist.
  - RV(instances[].details) shows the keys of an instance's metadata but hides their values, because any value may be a
    secret.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.info
  - hardened.cloud.gce
options:
  names:
    description: The names to read, as a list or a comma-separated string. Any tool may have created the instances.
    type: raw
    aliases: [name, instance_names]
  zone:
    description:
      - The zone to read, such as V(us-central1-a). It is needed with O(names).
      - With O(all) or O(all_deployments) you can omit it, which means every zone. The task then fails if any zone or
        region cannot be read.
    type: str
seealso:
  - module: hardened.cloud.gce_instance
"""

EXAMPLES = r"""
- name: Read a whole deployment in one zone
  hardened.cloud.gce_instance_info:
    deployment: shop
    zone: us-central1-a
    all: true
  register: shop

- name: Delete the leftover addresses and disks of instances that were deleted by hand
  hardened.cloud.gce_instance:
    deployment: shop
    zone: us-central1-a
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
from ..module_utils._providers.gce.options import INFO_SPEC
from ..module_utils._providers.gce.provider import Gce


def main() -> None:
    run_info_module(INFO_SPEC, Gce)


if __name__ == "__main__":
    main()

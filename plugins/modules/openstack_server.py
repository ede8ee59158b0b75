#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_server
short_description: Launch, update and delete many OpenStack servers at once
version_added: 1.0.0
description:
  - Brings all the named servers to the wanted state together, with their floating IPs and data volumes.
  - Bad names are refused before any request, and bad references before any write. Whatever fails later, the result
    says exactly what exists, and a rerun finishes the job.
  - On a server that exists, O(security_groups), O(tags), O(metadata) and O(description) are changed in place, and a
    missing floating IP or data volume is added. Any other difference is only reported, as drift.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.launch
  - hardened.cloud.openstack
options:
  <<: &group_options
    names:
      description:
        - The servers' names, as a list or a comma-separated string. V(web[01:03]) is a range.
        - 'A name that holds a comma, or looks like a list, is given as C({literal: "a,b"}).'
      type: raw
      aliases: [name]
    image:
      description: The image's name or id. Needed only to create a server.
      type: str
    flavor:
      description: The flavor's name or id. Needed only to create a server.
      type: str
    key_name:
      description: The key pair to install at creation.
      type: str
    network:
      description:
        - The network's name or id.
        - It may be omitted if the project has just one, or if C(clouds.yaml) marks one as C(default_interface).
      type: str
    nics:
      description:
        - Instead of O(network), one entry for each interface, with C(net-name), C(net-id), C(port-name) or
          C(port-id), and optionally C(fixed_ip) and C(tag). The form V(net-name=a,net-name=b) works too.
        - A port or a fixed address can serve only one name. A port is never deleted.
      type: list
      elements: raw
    security_groups:
      description: Names or ids, as a list or a comma-separated string. They become the only groups of each port.
      type: raw
    availability_zone:
      description: The zone of new servers. A new data volume goes to its server's zone, if Cinder has one of that name.
      type: str
    server_group:
      description: The name or id of the server group to place new servers in.
      type: str
    scheduler_hints:
      description: Passed to Nova's scheduler as they are.
      type: dict
    config_drive:
      description: Give new servers a configuration drive.
      type: bool
    user_data:
      description: Text for cloud-init, not encoded. It applies at creation only.
      type: str
      aliases: [userdata]
    metadata:
      description: Merged into the server's metadata. Null removes a key.
      type: dict
      aliases: [meta]
    tags:
      description: A list or a comma-separated string. They become the server's only tags. Needs compute API 2.26.
      type: raw
    description:
      description: The server's description, in one line. Needs compute API 2.19.
      type: str
    boot_from_volume:
      description:
        - Boot from a new volume, which is deleted with the server.
        - Off unless O(volume_size) or O(volume_type) is given.
      type: bool
    volume_size:
      description: The boot volume's size in GB. By default the flavor's disk size, or more if the image needs it.
      type: int
    volume_type:
      description: The boot volume's type. Needs compute API 2.67.
      type: str
    auto_ip:
      description:
        - Give each server a floating IP, unless it has a public fixed address.
        - It goes to the first routed IPv4 address, in the order of O(nics).
        - Off by default. V(false) never removes a floating IP, but reports it as drift.
        - A group that turns it off gets no address from the task's O(floating_ip_pools).
      type: bool
      aliases: [auto_floating_ip, public_ip]
    floating_ip_pools:
      description: Give each server one floating IP, from the first of these external networks that can supply it.
      type: raw
    floating_ips:
      description:
        - Your own floating IPs, as a mapping of name to address, or one address for one name. They are never deleted.
      type: raw
    reuse_ips:
      description:
        - Take a free floating IP of the project before allocating a new one. It is never deleted. Off by default.
      type: bool
    data_volumes:
      description: Volumes of which each server gets its own.
      type: list
      elements: dict
      suboptions:
        name:
          description: What tells this volume from the server's others.
          type: str
          required: true
        size:
          description: In GB.
          type: int
          required: true
        type:
          description: The volume type's name or id.
          type: str
        keep:
          description: The volume outlives a teardown, and the next launch of the name attaches it again.
          type: bool
          default: true
  groups:
    description:
      - Instead of O(names), several sets of names, which are checked and built together.
      - A group's mapping is merged over the task's. Any other option of a group replaces the task's.
    type: list
    elements: dict
    suboptions:
      <<: *group_options
      group:
        description: The inventory group of these names, of at most 32 characters. It is kept in their marks.
        type: str
seealso:
  - module: hardened.cloud.openstack_server_info
"""

EXAMPLES = r"""
- name: Launch three masters with floating IPs, and two workers with a data volume each
  hardened.cloud.openstack_server:
    deployment: shop
    image: cirros
    flavor: Medium
    network: private
    key_name: my lab key
    security_groups: default, a
    on_failure: rollback
    groups:
      - group: masters
        names: m1, m2, m3
        auto_ip: true
      - group: workers
        names: "w[01:02]"
        flavor: performance1-1
        data_volumes:
          - name: data
            size: 10
  register: launched

- name: Stop one of them
  hardened.cloud.openstack_server:
    deployment: shop
    names: w02
    state: stopped

- name: Delete them all, with their addresses and volumes
  hardened.cloud.openstack_server:
    deployment: shop
    names: "{{ launched.names }}"
    state: absent
    purge_volumes: true
"""

RETURN = r"""
msg:
  description: A summary of what happened, in about 20 lines at most.
  returned: always
  type: str
names:
  description: The instance names, with ranges expanded, in the order given.
  returned: always
  type: list
  elements: str
instances:
  description: One entry for each name, in the order of RV(names).
  returned: always
  type: list
  elements: dict
  contains:
    name: {description: The instance's name., type: str}
    group: {description: "Its inventory group, or null.", type: str}
    outcome:
      description:
        - On success, V(created), V(updated), V(deleted) or V(unchanged), or V(pending) if the task did not wait.
        - V(partial) means that it failed and some of its resources exist. V(failed) means that none exist.
        - V(rolled_back) means that this run deleted what it had created. V(skipped) means that the task stopped first.
        - V(unknown) means that a request was sent, and the task could not learn its effect.
      type: str
    actions:
      description:
        - What this run did to the instance, in order. In check mode, what it would do.
        - The values are V(create), V(update), V(start), V(stop) and V(delete). Later releases may add more.
      type: list
      elements: str
    id: {description: "Its id in the cloud, or null.", type: str}
    status: {description: "V(running), V(stopped), V(building), V(error), V(absent) or V(unknown).", type: str}
    public_ip: {description: "Its public IPv4 address, or null.", type: str}
    private_ip: {description: "Its private IPv4 address, or null.", type: str}
    ipv6: {description: "Its global IPv6 address, or null. OpenStack falls back to a unique local one.", type: str}
    location: {description: Its zone or region., type: str}
    resources:
      description:
        - The instance, its address and its data volumes, each with C(kind), C(id), C(name) and C(created).
        - C(created) is true if this run created the resource.
      type: list
      elements: dict
    drift:
      description: The options that differ from the task and were not changed, with C(option), C(wanted) and C(actual).
      type: list
      elements: dict
    error: {description: "Its first entry in RV(errors), or null.", type: dict}
summary:
  description: Maps every outcome to the list of names that have it.
  returned: always
  type: dict
errors:
  description: Every error. The task fails if this list is not empty.
  returned: always
  type: list
  elements: dict
  contains:
    name: {description: "The instance's name, or null if the error concerns the whole task.", type: str}
    step: {description: "The step that failed, such as V(preflight), V(boot) or V(address).", type: str}
    code: {description: "The kind of error, such as V(invalid_name), V(quota) or V(conflict).", type: str}
    message: {description: "The cause, in the cloud's own words if it gave any.", type: str}
    hint: {description: "How to fix it, or null.", type: str}
    request_id: {description: "The cloud's id for the request that failed, or null.", type: str}
leftovers:
  description:
    - The resources that exist, or may exist, for instances that failed or are not yet completely deleted.
    - Each has C(kind), C(id), C(name) and C(instance). A volume with C(keep=true) is never listed here.
  returned: always
  type: list
  elements: dict
kept:
  description: The data volumes that O(state=absent) kept, in the form of RV(leftovers). They are still billed.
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

from ..module_utils._ansible.entry import run_instance_module
from ..module_utils._providers.openstack.options import INSTANCE_SPEC
from ..module_utils._providers.openstack.provider import OpenStack


def main() -> None:
    run_instance_module(INSTANCE_SPEC, OpenStack)


if __name__ == "__main__":
    main()

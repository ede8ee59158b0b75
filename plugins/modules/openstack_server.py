#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: openstack_server
short_description: Launch, update and delete many OpenStack servers at once
version_added: 1.0.0
description:
  - Creates, updates, starts, stops or deletes all the named servers together, with their floating IPs and data volumes.
  - The task refuses invalid names before it sends any request, and bad references before it changes anything.
  - If something fails later, the result says exactly what exists. Run the task again to finish the job.
  - On an existing server, the task changes O(open_ports), O(security_groups), O(tags), O(metadata) and O(description)
    in place, and adds a missing floating IP or data volume. It reports any other difference as drift.
  - With O(on_drift), the task can also resize a server, grow its data volumes, and rebuild it from another image. A
    restart is a soft reboot.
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
        - 'If a name contains a comma or looks like a list, write it as C({literal: "a,b"}).'
      type: raw
      aliases: [name]
    image:
      description:
        - The image's name or id. It is required only to create or replace a server.
        - To replace a server that boots from a volume, the cloud must have compute API 2.93.
      type: str
    flavor:
      description:
        - The flavor's name or id. It is required only to create a server.
        - A server is never resized to a flavor with a smaller disk. That difference stays in the drift.
      type: str
    key_name:
      description:
        - The name of the key pair to install on new and replaced servers.
        - Below compute API 2.54, a replaced server keeps its old key pair.
      type: str
    authorized_keys:
      description:
        - Public SSH keys for the image's default user on new and replaced servers, as a list or as text with one key
          on each line.
        - The task stores them in one key pair, which it deletes with the last server that uses it. You cannot also
          give O(key_name).
        - To give other keys to a replaced server, the cloud must have compute API 2.54.
      type: raw
      version_added: 1.1.0
    open_ports:
      description:
        - The inbound traffic to allow. The task keeps these rules in one security group for each deployment and group,
          and deletes it with the last server that uses it.
        - The rules apply to all the group's servers, including those that this task does not name.
        - The security group is added beside O(security_groups), or beside C(default) if you omit that option. So it
          can only add access, and the task warns of wider rules in those groups.
        - V([]) keeps the security group with no inbound rule. If you omit the option, the rules stay as they are.
      type: list
      elements: dict
      version_added: 1.1.0
      suboptions:
        port:
          description: A port such as V(22), or a range such as V(8000-8100). Omit it for V(icmp).
          type: raw
        protocol:
          description: V(tcp), V(udp) or V(icmp).
          type: str
          default: tcp
        from:
          description:
            - The addresses or CIDRs to allow, as a list or a comma-separated string. You must give it.
            - V(deployment) stands for the fixed addresses of the deployment's own servers.
          type: raw
    network:
      description:
        - The network's name or id.
        - You can omit it if the project has only one network, or if C(clouds.yaml) marks one as C(default_interface).
      type: str
    nics:
      description:
        - The server's network interfaces, with one entry for each. Use it instead of O(network).
        - Each entry has C(net-name), C(net-id), C(port-name) or C(port-id), and may have C(fixed_ip) and C(tag).
        - An entry may also have C(allowed_address_pairs), the further addresses that its port may use. It is a list of
          addresses, of CIDRs, or of mappings with C(ip_address) and C(mac_address). It replaces the port's own list.
        - You can also write the entries as text, such as V(net-name=a,net-name=b).
        - Only one server can use a given port or fixed address. The task never deletes a port that you give.
      type: list
      elements: raw
    security_groups:
      description:
        - The names or ids of the security groups, as a list or a comma-separated string.
        - They replace the groups of each of the server's ports, except the one that O(open_ports) made.
      type: raw
    availability_zone:
      description:
        - The zone to create new servers in. It never narrows what O(all), O(expired) or O(on_extra) selects.
        - You can give several, as a list or a comma-separated string. A new server then goes to the zone of its kept
          volume, or else to the first zone with room. A server that exists stays where it is.
        - A new data volume is created in its server's zone, if Cinder has a zone of that name.
      type: raw
    server_group:
      description: The name or id of the server group to place new servers in.
      type: str
    scheduler_hints:
      description: Hints for Nova's scheduler. The task passes them on unchanged.
      type: dict
    config_drive:
      description: Whether to give new servers a configuration drive.
      type: bool
    user_data:
      description:
        - The user data for cloud-init, as plain text and not base64. It applies only to new and replaced servers.
        - To give it to a replaced server, the cloud must have compute API 2.57.
      type: str
      aliases: [userdata]
    metadata:
      description: Metadata to set on the server. Other keys are kept. A null value removes its key.
      type: dict
      aliases: [meta]
    tags:
      description:
        - The server's tags, as a list or a comma-separated string. They replace the existing tags.
        - The cloud must have compute API 2.26.
      type: raw
    description:
      description: The server's description, in one line. The cloud must have compute API 2.19.
      type: str
    boot_from_volume:
      description:
        - Whether to boot from a new volume. The volume is deleted with the server.
        - The default is V(true) if you give O(volume_size) or O(volume_type), and V(false) otherwise.
      type: bool
    volume_size:
      description: The boot volume's size in GB. The default is the flavor's disk size, or more if the image needs it.
      type: int
    volume_type:
      description: The boot volume's type. The cloud must have compute API 2.67.
      type: str
    auto_ip:
      description:
        - Whether to give each server a floating IP. A server whose network gives it a public address gets none.
        - The floating IP is bound to the first IPv4 address, in the order of O(nics), that has a route to the pool.
        - It is off by default. V(false) reports an existing floating IP as drift, and never removes it.
        - A group that turns it off does not inherit the task's O(floating_ip_pools).
      type: bool
      aliases: [auto_floating_ip, public_ip]
    floating_ip_pools:
      description:
        - The external networks to take floating IPs from, as a list or a comma-separated string.
        - Each server gets one floating IP, from the first network that can supply it.
      type: raw
    floating_ips:
      description:
        - Existing floating IPs to use, as a mapping of server name to address. For one server, you can give just the
          address.
        - The task never deletes these addresses. It refuses one that is in other use.
      type: raw
    nat_destination:
      description:
        - The name or id of the network whose port gets the floating IP, for a server with several interfaces.
        - It does not ask for a floating IP, and it never moves one that the server already has.
      type: str
      version_added: 1.1.0
    reuse_ips:
      description:
        - Whether to use a free floating IP of the project, if there is one, instead of allocating a new one.
        - It is off by default. The task never deletes a reused address.
      type: bool
    data_volumes:
      description: The data volumes to attach. The task creates a set for each server, unless you give a source.
      type: list
      elements: dict
      suboptions:
        name:
          description: A name that is unique among the server's data volumes.
          type: str
          required: true
        size:
          description:
            - The size in GB. It is required unless you give O(data_volumes[].source).
            - To grow an attached volume, the cloud must have volume API 3.42.
          type: int
        source:
          description:
            - The name or id of a volume of your own, for one server.
            - The task attaches it, and never marks, grows or deletes it.
          type: str
          version_added: 1.1.0
        type:
          description: The volume type's name or id.
          type: str
        keep:
          description: Whether O(state=absent) keeps the volume. The next server with the same name gets it back.
          type: bool
          default: true
  groups:
    description:
      - Several sets of servers, each with its own options. Use it instead of O(names).
      - The task checks and builds all the groups together.
      - A group inherits the task's options. If both give a mapping, such as O(metadata), the two are merged. Any other
        option of the group replaces the task's.
    type: list
    elements: dict
    suboptions:
      <<: *group_options
      group:
        description: The servers' inventory group, with at most 32 characters. It is stored in their ownership marks.
        type: str
      expires_in:
        description: The group's own O(expires_in).
        type: raw
      max_unavailable:
        description: The group's own O(max_unavailable).
        type: raw
      spread:
        description: The group's own O(spread).
        type: bool
        version_added: 1.1.0
      min_count:
        description: The group's own O(min_count).
        type: raw
        version_added: 1.1.0
      allow_empty:
        description: Whether O(on_extra=delete) may delete all the group's servers if the group names none.
        type: bool
        default: false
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

- name: Resize the workers, one at a time
  hardened.cloud.openstack_server:
    deployment: shop
    names: "w[01:02]"
    flavor: Medium
    on_drift: update

- name: Stop one worker
  hardened.cloud.openstack_server:
    deployment: shop
    names: w02
    state: stopped

- name: Delete all the servers, with their floating IPs and data volumes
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
  description: The names, with ranges expanded, in the order given. With O(all) or O(expired), the names found.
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
        - On success, V(created), V(updated), V(replaced), V(deleted) or V(unchanged).
        - V(pending) means that the task did not wait, or that the instance belongs to a later batch.
        - V(partial) means that it failed and some of its resources exist. V(failed) means that none exist.
        - V(rolled_back) means that this run deleted what it had created. V(skipped) means that the task stopped first.
        - V(unknown) means that a request was sent, and the task could not learn its effect.
      type: str
    actions:
      description:
        - What this run did to the instance, in order. In check mode, what it would do.
        - The values are V(create), V(update), V(start), V(stop), V(restart), V(resize), V(grow), V(replace) and
          V(delete). Later releases may add more.
      type: list
      elements: str
    id: {description: "Its id in the cloud, or null.", type: str}
    status: {description: "V(running), V(stopped), V(building), V(error), V(absent) or V(unknown).", type: str}
    public_ip: {description: "Its public IPv4 address, or null.", type: str}
    private_ip: {description: "Its private IPv4 address, or null.", type: str}
    ipv6: {description: "Its global IPv6 address, or null. OpenStack falls back to a unique local one.", type: str}
    location: {description: Its zone or region., type: str}
    availability_zone: {description: "On OpenStack, its availability zone. Otherwise null.", type: str}
    deployment: {description: "The deployment in its ownership mark, or null.", type: str}
    created_at: {description: "When it was created, as RFC 3339 text in UTC, or null.", type: str}
    expires_at: {description: "When it expires, as RFC 3339 text in UTC, or null.", type: str}
    resources:
      description:
        - The instance, its address and its data volumes, and the key and the firewall that it shares with others.
        - Each has C(kind), C(id), C(name) and C(created).
        - C(created) is true if this run created the resource.
      type: list
      elements: dict
    drift:
      description: The options that differ from the task and were not changed, with C(option), C(wanted) and C(actual).
      type: list
      elements: dict
    error: {description: "Its first entry in RV(errors), or null.", type: dict}
extra:
  description: The instances that O(on_extra) found, in the form of RV(instances).
  returned: always
  type: list
  elements: dict
  version_added: 1.1.0
unconfirmed:
  description: The names that a later task must give in O(confirmed_ready) before the work can go on.
  returned: always
  type: list
  elements: str
  version_added: 1.1.0
summary:
  description: Maps every outcome to the list of names that have it. The extras that were deleted are included.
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
    console: {description: "The last 30 lines of the console of an instance that did not boot, or null.", type: str}
shortfall:
  description: Why each name that O(min_count) let the task leave out found no room, in the form of RV(errors).
  returned: always
  type: list
  elements: dict
  version_added: 1.1.0
leftovers:
  description:
    - The resources that exist, or may exist, for instances that failed or are not yet completely deleted.
    - Each has C(kind), C(id), C(name) and C(instance). A volume with C(keep=true) is never listed here.
    - A key or a firewall belongs to no single instance, so its C(instance) is null.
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

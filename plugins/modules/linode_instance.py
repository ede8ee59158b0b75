#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_instance
short_description: Launch, update and delete many Linode instances at once
version_added: 1.0.0
description:
  - Launches, updates, starts, stops or deletes all the named instances in parallel, with their reserved addresses and
    data volumes.
  - To launch an instance, give O(type), O(image), and at least one of O(authorized_keys), O(authorized_users) and
    O(root_pass).
  - To change an existing instance, run the task again. The module changes O(tags), O(open_ports) and O(firewall),
    enables backups, and adds a missing address or data volume. By default it only reports any other difference, as
    drift.
  - With O(on_drift=update) it also changes O(type) with a cold resize, and grows data volumes. With O(on_drift=replace)
    it also rebuilds an instance whose O(image) or O(disk_encryption) differs. A rebuild deletes all the instance's own
    disks, and keeps its id, addresses and volumes.
  - A restart, resize or replacement needs a token with the scope C(events:read_only).
  - The module refuses an invalid name before it sends any request, and a bad reference before it changes anything.
  - If something fails later, the result says exactly what exists. Run the task again to finish the job.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.launch
  - hardened.cloud.linode
options:
  <<: &group_options
    names:
      description:
        - The instances' labels, as a list or a comma-separated string. V(web[01:03]) is a range.
        - A label has 3 to 64 ASCII letters, digits, V(-), V(_) and V(.). It must start and end with a letter or digit,
          and must not contain V(--), V(__) or V(..).
        - A label must be unique in the account, across all regions and ignoring case.
      type: raw
      aliases: [name, label]
    region:
      description:
        - The id of the region, such as V(us-east).
        - You can name several, as a list or a comma-separated string. An instance that exists in any of them stays
          there. A new one goes where its kept volume is, or else to the first with room. See also O(spread).
        - It is needed whatever O(state) is. With O(all) or O(expired) you may omit it, which means every region.
      type: raw
    type:
      description:
        - The Linode plan, which sets the size. Give its id, such as V(g6-nanode-1), or its label.
        - A resize never changes the disks, so the module refuses a plan with less storage than the disks take.
        - A resize can take from 20 minutes to several hours, so raise O(timeout).
      type: str
    image:
      description: The image to boot. Give its id, such as V(linode/debian12) or V(private/1234), or its label.
      type: str
    authorized_keys:
      description:
        - The public SSH keys to install for root on a new or replaced instance.
        - Give a list, or text with one key on each line.
        - Give the text of each key, not the path of a file. A key is never split at a comma.
      type: raw
    authorized_users:
      description:
        - The Linode users whose SSH keys to install for root on a new or replaced instance.
        - Give a list or a comma-separated string.
      type: raw
    root_pass:
      description: The root password of a new or replaced instance. It must have 11 to 128 characters.
      type: str
    tags:
      description:
        - The instances' tags, as a list or a comma-separated string. Each has 3 to 50 characters, and case is ignored.
        - They replace all other tags, except those that the module uses to mark what it owns. Those have a prefix such
          as C(hardened.1:), which your own tags must not use.
      type: raw
    private_ip:
      description:
        - Whether to give each instance a private address in 192.168.128.0/17.
        - V(false) does not remove an existing address. The module reports it as drift.
      type: bool
    reserved_ip:
      description:
        - Whether to reserve a public address for each instance.
        - The address remains if the instance is deleted in some other way. O(state=absent) releases it.
        - An existing instance gets it as a second public address.
        - V(false) does not remove an existing address. The module reports it as drift.
      type: bool
    external_ip:
      description:
        - An IPv4 address that you have reserved yourself, for one name. The module never marks or releases it.
        - It must be in the instance's region, and unassigned. An existing instance gets it as a second public address.
        - It cannot be combined with O(reserved_ip=true).
      type: str
      version_added: 1.1.0
    open_ports:
      description:
        - The inbound traffic to allow. The module makes one Cloud Firewall for each deployment and group, which drops
          all other inbound traffic. It deletes the firewall with the last instance that uses it.
        - The firewall's inbound rules become this list, also for instances of the group that the task does not name.
          V([]) allows nothing. If you omit the option, the firewall stays as it is, and new instances join it.
        - An instance can have only one firewall. So the module refuses this option together with O(firewall), and for
          an instance that is behind a firewall from outside the deployment.
        - The token needs the scope C(firewall:read_write).
      type: list
      elements: dict
      version_added: 1.1.0
      suboptions:
        port:
          description:
            - A port such as V(22), or a range such as V(8000-8100). Give several as a list or a comma-separated string.
            - Leave it out for V(icmp).
          type: raw
        protocol:
          description: V(tcp), V(udp) or V(icmp).
          type: str
          default: tcp
        from:
          description:
            - The addresses or CIDRs to allow, as a list or a comma-separated string. Every entry needs it.
            - V(deployment) stands for the addresses of the deployment's own instances. Each task that creates or
              deletes one of them updates the rules.
          type: raw
    firewall:
      description:
        - The label or id of a firewall of your own for the instances. A new instance has it from the start.
        - It takes the place of a firewall that O(open_ports) made in an earlier task.
        - If you omit it, a new instance gets its group's firewall from O(open_ports), or else the account's default
          firewall, if there is one. With V(-1) it gets none.
        - V(-1) does not remove an existing firewall. The module reports it as drift, unless O(open_ports) made it.
        - The module warns if the firewall is disabled.
      type: str
      aliases: [firewall_id]
    vpc_subnet:
      description:
        - The VPC subnet in which a new instance gets a second interface, in addition to its public one.
        - Give the subnet's id, its label, or the labels of the VPC and the subnet as V(vpc/subnet).
      type: str
    user_data:
      description:
        - The user data for cloud-init on a new or replaced instance. Give plain text, not base64.
        - The module warns if the image lacks cloud-init, or if the text is longer than 16384 bytes.
      type: str
    stackscript_id:
      description: The id of the StackScript that a new or replaced instance runs at its first boot.
      type: int
    stackscript_data:
      description: The values of the StackScript's fields. The module treats them all as secrets and masks them.
      type: dict
    backups_enabled:
      description:
        - Whether to enrol the instances in Linode's backup service.
        - V(false) does not cancel existing backups. The module reports them as drift.
      type: bool
    disk_encryption:
      description: Whether to encrypt the disks of a new or replaced instance. If you omit it, Linode decides.
      type: str
      choices: [enabled, disabled]
    placement_group:
      description: The label or id of the placement group that a new instance joins.
      type: str
    data_volumes:
      description: The block storage volumes to create and attach. Each instance gets its own set.
      type: list
      elements: dict
      suboptions:
        name:
          description: A name that is unique among the instance's volumes. The volume's label is derived from it.
          type: str
          required: true
        size:
          description: The size in GB, from 10 to 16384. It is needed unless O(data_volumes[].source) is given.
          type: int
        source:
          description:
            - The label or id of a volume of your own, for one name. It must be in the instance's region.
            - The module attaches it after the first boot, and never marks, grows or deletes it.
          type: str
          version_added: 1.1.0
        keep:
          description:
            - Whether to keep the volume when O(state=absent) deletes its instance.
            - If you launch an instance with the same name later, the module attaches the volume again.
          type: bool
          default: true
  groups:
    description:
      - Use this instead of O(names) to launch sets of instances with different options in one task. The module checks
        and builds all the groups together.
      - A group inherits the task's options. A dictionary in a group is merged over the task's dictionary, and any other
        value replaces the task's value.
    type: list
    elements: dict
    suboptions:
      <<: *group_options
      group:
        description: The inventory group of these instances, with at most 32 characters. It is stored in their tags.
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
        description: How many of the group's names must get an instance. See O(min_count).
        type: raw
        version_added: 1.1.0
      allow_empty:
        description: Whether O(on_extra=delete) may delete all the group's instances if the group names none.
        type: bool
        default: false
seealso:
  - module: hardened.cloud.linode_instance_info
"""

EXAMPLES = r"""
- name: Launch two web servers with reserved addresses, and a database with a data volume
  hardened.cloud.linode_instance:
    deployment: shop
    region: us-east
    type: g6-nanode-1
    image: linode/debian12
    authorized_users: lab
    private_ip: true
    on_failure: rollback
    groups:
      - group: web
        names: web1.example.com, web2.example.com
        firewall: web
        reserved_ip: true
      - group: databases
        names: db1
        type: g6-standard-1
        data_volumes:
          - name: data
            size: 20
  register: launched

- name: Stop the database
  hardened.cloud.linode_instance:
    deployment: shop
    region: us-east
    names: db1
    state: stopped

- name: Delete all three instances, with their addresses and the data volume
  hardened.cloud.linode_instance:
    deployment: shop
    region: us-east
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
from ..module_utils._providers.linode.options import INSTANCE_SPEC
from ..module_utils._providers.linode.provider import Linode


def main() -> None:
    run_instance_module(INSTANCE_SPEC, Linode)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: linode_instance
short_description: Launch, update and delete many Linode instances at once
version_added: 1.0.0
description:
  - Brings all the named instances to the wanted state together, with their reserved addresses and data volumes.
  - Bad names are refused before any request, and bad references before any write. Whatever fails later, the result
    says exactly what exists, and a rerun finishes the job.
  - On an instance that exists, O(tags), O(firewall) and O(backups_enabled) are changed in place, and a missing address
    or data volume is added. Any other difference is only reported, as drift.
  - A new instance needs O(type), O(image), and one of O(authorized_keys), O(authorized_users) and O(root_pass).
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
        - A label is 3 to 64 ASCII letters, digits, V(-), V(_) and V(.), with a letter or digit at both ends and no
          V(--), V(__) or V(..). It is unique in the account, whatever the region or the case.
      type: raw
      aliases: [name, label]
    region:
      description: The region's id, such as V(us-east). Needed in every state.
      type: str
    type:
      description: The plan's id, such as V(g6-nanode-1), or its label.
      type: str
    image:
      description: The image's id, such as V(linode/debian12) or V(private/1234), or its label.
      type: str
    authorized_keys:
      description:
        - Public SSH keys for root, as a list or as text with one key a line. They apply at creation only.
        - A key is never split at a comma, and never taken for the path of a file.
      type: raw
    authorized_users:
      description:
        - Users of the account whose SSH keys are installed for root at creation, as a list or a comma-separated string.
      type: raw
    root_pass:
      description: Root's password, of 11 to 128 characters. It applies at creation only.
      type: str
    tags:
      description:
        - A list or a comma-separated string. They become the instance's only tags, beside the ownership mark.
        - Each has 3 to 50 characters, and case is ignored. Those that start like C(hardened.1:) are the mark's.
      type: raw
    private_ip:
      description:
        - Give each instance an address in 192.168.128.0/17.
        - V(false) never removes one, but reports it as drift.
      type: bool
    reserved_ip:
      description:
        - Reserve a public address for each instance. It survives the instance, until O(state=absent) releases it.
        - An instance that exists gets it as a second public address.
        - V(false) never removes one, but reports it as drift.
      type: bool
    firewall:
      description:
        - The label or id of the firewall that guards the instances, from their creation on.
        - Without it a new instance gets the account's default firewall, if there is one. With V(-1) it gets none.
        - V(-1) never removes a firewall, but reports it as drift.
        - A firewall that is disabled draws a warning.
      type: str
      aliases: [firewall_id]
    vpc_subnet:
      description:
        - A VPC subnet, in which new instances get an interface beside their public one.
        - Its id, its label, or the labels of both as V(vpc/subnet).
      type: str
    user_data:
      description:
        - Text for cloud-init, not encoded. It applies at creation only.
        - An image without cloud-init draws a warning, and so do more than 16384 bytes.
      type: str
    stackscript_id:
      description: The StackScript that new instances run at their first boot.
      type: int
    stackscript_data:
      description: The values of the StackScript's fields. They are all masked in results, as secrets.
      type: dict
    backups_enabled:
      description: Enrol the instances in the backup service. V(false) never cancels it, but reports it as drift.
      type: bool
    disk_encryption:
      description: Whether the disks of new instances are encrypted. Linode decides if it is omitted.
      type: str
      choices: [enabled, disabled]
    placement_group:
      description: The label or id of the placement group for new instances.
      type: str
    data_volumes:
      description: Block storage volumes, of which each instance gets its own.
      type: list
      elements: dict
      suboptions:
        name:
          description: Tells an instance's volumes apart. The volume's label is derived from it.
          type: str
          required: true
        size:
          description: In GB, from 10 to 16384.
          type: int
          required: true
        keep:
          description: Let the volume survive O(state=absent). The next launch of the name attaches it again.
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

- name: Delete all three, with their addresses and the volume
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
from ..module_utils._providers.linode.options import INSTANCE_SPEC
from ..module_utils._providers.linode.provider import Linode


def main() -> None:
    run_instance_module(INSTANCE_SPEC, Linode)


if __name__ == "__main__":
    main()

#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_instance
short_description: Launch, update and delete many Compute Engine instances at once
version_added: 1.0.0
description:
  - Brings all the named instances to the wanted state together, with their static IPs and data disks.
  - Bad names are refused before any request, and bad references before any write. Whatever fails later, the result
    says exactly what exists, and a rerun finishes the job.
  - On an instance that exists, O(tags), O(labels), O(metadata) and O(deletion_protection) are changed in place, and a
    missing public address or data disk is added. Any other difference is only reported, as drift.
  - A machine type, image, disk type, network or subnetwork is given by name, id, URL or C(projects/...) path.
author: hardened.cloud contributors (!UNKNOWN)
extends_documentation_fragment:
  - hardened.cloud.instances
  - hardened.cloud.instances.launch
  - hardened.cloud.gce
options:
  <<: &group_options
    names:
      description:
        - The instances' names, as a list or a comma-separated string. V(web[01:03]) is a range.
        - A name is 1 to 63 lowercase letters, digits and hyphens, with a letter first and no hyphen last.
      type: raw
      aliases: [name, instance_names]
    zone:
      description: The zone, such as V(us-central1-a). Needed in every state, for the task or for each group.
      type: str
    machine_type:
      description: Such as V(e2-small) or V(e2-custom-4-8192). Needed only to create an instance.
      type: str
    image:
      description: The image to boot from. This or O(image_family) is needed only to create an instance.
      type: str
    image_family:
      description: Boot from the newest image of this family. A newer image in the family is no drift.
      type: str
    image_project:
      description: The project that holds the image or the family, such as V(debian-cloud). If omitted, O(project).
      type: str
    disk_size:
      description: The boot disk's size in GB. If omitted, the image's.
      type: int
    disk_type:
      description: The boot disk's type, such as V(pd-balanced). If omitted, the default of the machine series.
      type: str
    data_volumes:
      description: Persistent disks of which each instance gets its own.
      type: list
      elements: dict
      suboptions:
        name:
          description:
            - What tells this disk from the instance's others. Letters, digits, C(_), C(-) and C(.), at most 63.
            - It is also the device name, so the guest finds the disk at C(/dev/disk/by-id/google-NAME).
          type: str
          required: true
        size:
          description: In GB. At least 10, unless the disk is added to an instance that exists.
          type: int
          required: true
        type:
          description: The disk type, such as V(pd-ssd). If omitted, one that the machine series can attach.
          type: str
        keep:
          description: The disk outlives a teardown, and the next launch of the name attaches it again.
          type: bool
          default: true
    network:
      description: The VPC network. If both this and O(subnetwork) are omitted, V(default).
      type: str
    subnetwork:
      description: The subnetwork, which a network in custom mode needs. For a Shared VPC, give its path.
      type: str
    public_ip:
      description:
        - Give each instance an ephemeral external address. Off by default.
        - V(false) never removes an address. It reports one as drift, unless O(static_ip=true).
      type: bool
    static_ip:
      description:
        - Reserve an external address for each instance. Off by default.
        - V(false) never removes a reserved address. It reports one as drift.
        - An instance that has an ephemeral address keeps it, as a reserved one.
      type: bool
    tags:
      description:
        - Network tags, as a list, a comma-separated string, or a mapping with C(tag_values) or C(items).
        - They become the instance's only tags.
      type: raw
    labels:
      description: Merged into the instance's labels. Null removes a key.
      type: dict
    metadata:
      description:
        - Merged into the instance's metadata. Null removes a key.
        - The key V(hardened-cloud) holds the ownership mark, and cannot be set.
      type: dict
    user_data:
      description:
        - Text for cloud-init, stored under the metadata key C(user-data). It applies at creation only.
        - Google's Debian, RHEL, Rocky Linux and CentOS images have no cloud-init. For those, put a script in
          O(metadata), under the key C(startup-script).
      type: str
    service_accounts:
      description: The account that a new instance runs as, in a list of at most one. If omitted, it has none.
      type: list
      elements: dict
      suboptions:
        email:
          description: The account's address. If omitted or V(default), the project's default account.
          type: str
        scopes:
          description:
            - Its access scopes, as URLs or short names such as V(cloud-platform) and V(storage-ro).
            - If omitted, it has none.
          type: list
          elements: str
    spot:
      description: Create Spot instances. One that is preempted stops, and keeps its disks.
      type: bool
    preemptible:
      description: Create preemptible instances, which stop after 24 hours at the latest.
      type: bool
    can_ip_forward:
      description: Let new instances send and receive packets for other addresses than their own.
      type: bool
      aliases: [ip_forward]
    shielded_instance_config:
      description: The Shielded VM settings of new instances.
      type: dict
      suboptions:
        enable_secure_boot:
          description: Boot only signed software.
          type: bool
        enable_vtpm:
          description: Give the instance a virtual Trusted Platform Module.
          type: bool
        enable_integrity_monitoring:
          description: Compare each boot with a baseline.
          type: bool
    deletion_protection:
      description:
        - Whether Compute Engine refuses to delete the instance. O(state=absent) never lifts it.
        - It is turned on after all else has succeeded, so that it blocks no rollback.
      type: bool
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
  - module: hardened.cloud.gce_instance_info
"""

EXAMPLES = r"""
- name: Launch three masters with static IPs, and two workers in another zone with a data disk each
  hardened.cloud.gce_instance:
    deployment: shop
    zone: us-central1-a
    machine_type: e2-medium
    image_family: debian-12
    image_project: debian-cloud
    labels:
      team: shop
    on_failure: rollback
    groups:
      - group: masters
        names: m1, m2, m3
        static_ip: true
      - group: workers
        names: "w[01:02]"
        zone: us-central1-b
        machine_type: e2-small
        data_volumes:
          - name: data
            size: 10

- name: Stop one of them
  hardened.cloud.gce_instance:
    deployment: shop
    zone: us-central1-b
    names: w02
    state: stopped

- name: Delete them all, with their addresses and disks
  hardened.cloud.gce_instance:
    deployment: shop
    state: absent
    purge_volumes: true
    groups:
      - names: m1, m2, m3
        zone: us-central1-a
      - names: "w[01:02]"
        zone: us-central1-b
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
from ..module_utils._providers.gce.options import INSTANCE_SPEC
from ..module_utils._providers.gce.provider import Gce


def main() -> None:
    run_instance_module(INSTANCE_SPEC, Gce)


if __name__ == "__main__":
    main()

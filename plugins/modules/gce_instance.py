#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gce_instance
short_description: Launch, update and delete many Compute Engine instances at once
version_added: 1.0.0
description:
  - Creates, starts, stops or deletes all the named instances in parallel, with their static IPs and data disks.
  - The module rejects invalid names before it sends any request, and bad references before it changes anything. If
    something fails later, the result says exactly what exists, and running the task again finishes the job.
  - On an existing instance, the module updates O(open_ports), O(tags), O(labels), O(metadata) and
    O(deletion_protection), and adds a missing public address or data disk. Any other difference is drift, and
    O(on_drift) says what happens to it.
  - A restart stops the instance and starts it again. A replacement swaps the boot disk, so the instance keeps its id
    and its internal address. A restart, a resize or a replacement can change an ephemeral external address.
  - You can give a machine type, image, disk type, network or subnetwork by name, id, URL or C(projects/...) path.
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
        - A name has 1 to 63 lowercase letters, digits and hyphens. It starts with a letter and does not end with a
          hyphen.
      type: raw
      aliases: [name, instance_names]
    zone:
      description:
        - The zone, such as V(us-central1-a). Set it for the task or for each group, even to delete.
        - You can give several zones, as a list or a comma-separated string. An instance that exists in any of them
          stays there. A new one goes where its kept disk is, or else to the first zone with room.
        - With O(all) or O(expired) you can omit it, which means every zone.
      type: raw
    machine_type:
      description:
        - The machine type, such as V(e2-small) or V(e2-custom-4-8192). It is needed only for a new instance.
        - O(on_drift=update) changes it within a series, or between x86 series of the first two generations. Any other
          change stays in drift, as does any change for an instance with a local SSD, a GPU machine type or bare metal.
      type: str
    image:
      description:
        - The image to boot from. A new instance or a replacement needs this option or O(image_family).
        - For a replacement, the image must match the old boot disk in its architecture and its support for UEFI.
      type: str
    image_family:
      description: Boot from the newest image of this family. A newer image in the family is not drift.
      type: str
    image_project:
      description: The project of the image or the family, such as V(debian-cloud). The default is O(project).
      type: str
    disk_size:
      description:
        - The boot disk's size in GB. The default is the image's size, or in a replacement the old disk's size if
          that is larger.
        - Only a replacement changes the size of an existing instance's boot disk.
      type: int
    disk_type:
      description:
        - The boot disk's type, such as V(pd-balanced). The default depends on the machine series. In a replacement it
          is the old disk's type.
        - Only a replacement changes the type of an existing instance's boot disk.
      type: str
    data_volumes:
      description: The persistent disks to create for each instance, or to attach to one.
      type: list
      elements: dict
      suboptions:
        name:
          description:
            - Identifies the disk among the instance's disks. Use at most 63 letters, digits, C(_), C(-) and C(.).
            - It is also the device name, so the guest finds the disk at C(/dev/disk/by-id/google-NAME).
          type: str
          required: true
        size:
          description:
            - The size in GB. It is needed unless you give O(data_volumes[].source).
            - It must be at least 10, unless the disk is added to an existing instance.
          type: int
        source:
          description:
            - The name, id or URL of a zonal disk of your own, for one name. It must be in the instance's zone.
            - The module attaches it, and never marks, grows or deletes it.
          type: str
          version_added: 1.1.0
        type:
          description: The disk type, such as V(pd-ssd). The default is a type that the machine series can attach.
          type: str
        keep:
          description: Keep the disk when the instance is deleted. The next instance with that name gets it back.
          type: bool
          default: true
    network:
      description: The VPC network. If you omit both this option and O(subnetwork), the network is V(default).
      type: str
    subnetwork:
      description: The subnetwork. A network in custom mode needs one. For a Shared VPC, give its path.
      type: str
    public_ip:
      description:
        - Give each instance an ephemeral external address. By default an instance has none.
        - V(false) never removes an address. The module reports the address as drift, unless O(static_ip=true).
      type: bool
    static_ip:
      description:
        - Reserve an external address for each instance. By default none is reserved.
        - V(false) never removes a reserved address. The module reports the address as drift.
        - If an instance has an ephemeral address, the module reserves that same address.
      type: bool
    external_ip:
      description:
        - An external IPv4 address that you have reserved, for one name. The module never releases it.
        - Give its IP address, name or URL, or the registered result of C(gcp_compute_address).
        - It takes the place of O(static_ip), and of an ephemeral address that the instance has.
      type: raw
      version_added: 1.1.0
    internal_ip:
      description:
        - The internal IPv4 address of a new instance, for one name. By default Compute Engine picks one.
        - It must be in the subnetwork's range, and either free or reserved by you and unused.
      type: str
      aliases: [network_ip]
      version_added: 1.1.0
    hostname:
      description: The fully qualified host name of a new instance, such as V(db.example.com). No DNS record is made.
      type: str
      version_added: 1.1.0
    authorized_keys:
      description:
        - Public SSH keys for O(ssh_user), as a list or as text with one key on each line.
        - They apply only to new instances and to replacements. The module adds them to the metadata key C(ssh-keys),
          beside any that O(metadata) gives.
        - An instance with OS Login ignores them, and the module then warns.
      type: raw
      version_added: 1.1.0
    ssh_user:
      description:
        - The user who can log in with O(authorized_keys). The default is V(ansible).
        - Google's images create the user, with the right to use sudo. They refuse a login as V(root).
      type: str
      version_added: 1.1.0
    open_ports:
      description:
        - The inbound traffic to allow. The module keeps one firewall for each deployment and group, as VPC firewall
          rules with a target tag. It deletes the firewall with the last instance that has the tag.
        - The rules become this list, for every instance of the group. V([]) allows nothing. If you omit the option,
          the rules stay as they are.
        - The network's other rules still apply, and the module warns of those that allow more.
        - A group must be in one network, which cannot be a Shared VPC network of another project.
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
            - The addresses or CIDRs to allow, as a list or a comma-separated string. It is always needed.
            - V(deployment) stands for the internal addresses of the deployment's own instances.
          type: raw
    tags:
      description:
        - Network tags, as a list, a comma-separated string, or a mapping with C(tag_values) or C(items).
        - They replace all of the instance's tags, except the one that O(open_ports) adds.
      type: raw
    labels:
      description: The labels to set. Other labels stay as they are. A null value removes a label.
      type: dict
    metadata:
      description:
        - The metadata to set. Other keys stay as they are. A null value removes a key.
        - The key V(hardened-cloud) holds the ownership mark, and cannot be set.
      type: dict
    user_data:
      description:
        - Text for cloud-init, stored under the metadata key C(user-data). It applies only to new instances and
          to replacements.
        - Google's Debian, RHEL, Rocky Linux and CentOS images have no cloud-init. For those, put a script in
          O(metadata), under the key C(startup-script).
      type: str
    service_accounts:
      description: The service account of a new instance, as a list with at most one entry. By default it has none.
      type: list
      elements: dict
      suboptions:
        email:
          description: The account's email. Omit it, or give V(default), to use the project's default account.
          type: str
        scopes:
          description:
            - The account's access scopes, as URLs or short names such as V(cloud-platform) and V(storage-ro).
            - By default the account has no scopes.
          type: list
          elements: str
    spot:
      description: Create Spot instances. A preempted instance stops, and keeps its disks.
      type: bool
    preemptible:
      description: Create preemptible instances, which stop after 24 hours at the latest.
      type: bool
    guest_accelerators:
      description:
        - The GPUs of a new N1 instance, as a list with at most one entry.
        - A machine type that comes with GPUs, such as V(g2-standard-4), does not need this option.
      type: list
      elements: dict
      version_added: 1.1.0
      suboptions:
        accelerator_type:
          description: The type's name or URL, such as V(nvidia-tesla-t4).
          type: str
          required: true
          aliases: [type]
        accelerator_count:
          description: The number of cards.
          type: int
          default: 1
          aliases: [count]
    on_host_maintenance:
      description:
        - What happens to a new instance when its host needs maintenance. V(MIGRATE) moves it. V(TERMINATE) stops it.
        - The default is V(MIGRATE), except for an instance that cannot be moved, such as a Spot or GPU instance.
      type: str
      version_added: 1.1.0
    can_ip_forward:
      description: Let new instances send and receive packets for addresses other than their own.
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
        - Whether Compute Engine refuses to delete the instance. O(state=absent) never turns this off.
        - The module turns it on after everything else has succeeded, so that it cannot block a rollback.
      type: bool
  groups:
    description:
      - Use this instead of O(names) to give several sets of names their own options. All are launched together.
      - A group inherits the task's options. If it sets a mapping, such as O(labels), that is merged over the task's.
        Any other option that it sets replaces the task's.
    type: list
    elements: dict
    suboptions:
      <<: *group_options
      group:
        description: The inventory group of these names, at most 32 characters. It is stored in each ownership mark.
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
        description: Whether O(on_extra=delete) may delete all the group's instances if the group names none.
        type: bool
        default: false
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
from ..module_utils._providers.gce.options import INSTANCE_SPEC
from ..module_utils._providers.gce.provider import Gce


def main() -> None:
    run_instance_module(INSTANCE_SPEC, Gce)


if __name__ == "__main__":
    main()

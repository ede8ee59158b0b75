---
argument_specs:
  main:
    short_description: Launch instances and add them to the inventory
    version_added: 1.0.0
    author: hardened.cloud contributors
    description:
      - Launches instances, waits until they accept a login, and adds them to the inventory.
      - The role runs on the controller, once for all hosts of the play.
      - >-
        The role sets C(launch_result), even when it fails. That variable holds the module's result, and the lists of
        names C(reachable) and C(unreachable). If some hosts fail, the role adds the others to the inventory first.
    options:
      launch_provider:
        description: The cloud to use.
        type: str
        required: true
        choices: [gce, linode, openstack]
      launch_options:
        description:
          - >-
            Options of M(hardened.cloud.gce_instance), M(hardened.cloud.linode_instance) or
            M(hardened.cloud.openstack_server).
          - C(names), C(groups), C(state) and C(on_failure) are not allowed here. Each has its own variable.
          - C(confirmed_ready) is not allowed either, because the role sets it.
          - With C(all) or C(expired), leave O(launch_names) and O(launch_groups) unset.
          - The role refuses C(on_extra=delete) in a play that has C(serial), and under C(--limit).
        type: dict
        default: {}
      launch_names:
        description: The instances' names, as a list or a comma-separated string. V(web[01:03]) is a range.
        type: raw
      launch_groups:
        description: >-
          Groups of instances, instead of O(launch_names). Each entry has C(names), a C(group), and any options that
          differ for that group, such as the image or the size.
        type: list
        elements: dict
      launch_play_hosts:
        description:
          - Instead of O(launch_names) and O(launch_groups), launch one instance for each host of the play.
          - Each host's own variables apply, and hosts that can share a module call do. Only the hosts that failed fail.
          - C(on_extra), C(all) and C(expired) are refused with it.
        type: bool
        default: false
        version_added: 1.1.0
      launch_group:
        description: With O(launch_play_hosts), the C(group) of the host's instance.
        type: str
        version_added: 1.1.0
      launch_state:
        description: >-
          The module's C(state). V(absent) deletes the instances. The role does not wait for a stopped instance, and
          does not add it to the inventory.
        type: str
        default: present
        choices: [present, started, stopped, restarted, replaced, absent]
      launch_on_failure:
        description:
          - The module's C(on_failure). It also applies to a new instance that does not get ready in time.
          - If no host gets ready, or the wait itself fails, the role keeps the instances.
          - The role never deletes a replacement, or a volume that existed before the run.
        type: str
        default: keep
        choices: [keep, rollback, rollback_all]
      launch_wait_for:
        description: >-
          When a running instance counts as ready. V(none) does not wait. V(port) waits for an SSH banner, V(login) for
          a successful login, and V(cloud_init) for a login and the end of cloud-init. A roll takes down its next batch,
          and extras are deleted, only when the hosts so far are ready.
        type: str
        default: login
        choices: [none, port, login, cloud_init]
      launch_wait_timeout:
        description: Seconds to wait, for all hosts together. In a roll, each batch gets this long.
        type: int
        default: 300
      launch_user:
        description: >-
          The user to log in as. The default is the host's C(ansible_user), then Ansible's remote user, and then the one
          that C(ssh) chooses.
        type: str
      launch_private_key_file:
        description: >-
          The private key to log in with. A relative path starts at the playbook's folder. The default is the host's key
          in the inventory, and then Ansible's.
        type: path
      launch_authorize_key:
        description:
          - Give new instances the public half of the private key, beside any C(authorized_keys) in O(launch_options).
          - If the key's file does not exist, the role makes it (ed25519, mode 0600). Check mode makes no file.
          - On GCE the key is for the user that logs in, which replaces C(ssh_user).
        type: bool
        default: false
        version_added: 1.1.0
      launch_ssh_port:
        description: The SSH port. The default is the host's C(ansible_port), then the port in C(ssh_config), and then 22.
        type: int
      launch_ssh_common_args:
        description: More options for C(ssh), such as C(-J admin@bastion). They go before those of the inventory.
        type: str
      launch_known_hosts_file:
        description: >-
          The file that stores host keys, by instance id. By default, C(ssh) chooses the file. The role removes the key
          of a host that it has replaced.
        type: path
      launch_address:
        description: The address to connect to. V(auto) prefers the public address, then the private one, then IPv6.
        type: str
        default: auto
        choices: [auto, public, private, ipv6]
      launch_inventory_groups:
        description: Additional inventory groups for every ready host, as a list or a comma-separated string.
        type: raw
        default: [launched]
      launch_host_vars:
        description: Variables to set on every ready host.
        type: dict
        default: {}
      launch_inventory_file:
        description: >-
          A YAML inventory file to update. The role writes the ready hosts into it, removes deleted ones, and leaves
          other entries alone.
        type: path

---
argument_specs:
  main:
    short_description: From names to hosts
    version_added: 1.0.0
    author: hardened.cloud contributors
    description:
      - Launches instances, waits until they accept a login, and adds them to the inventory.
      - Runs once for all hosts of the play, on the machine that runs Ansible.
      - >-
        Sets C(launch_result), also when it fails. That is the module's result, plus the names that are C(reachable)
        and C(unreachable). Ready hosts are in the inventory before the role fails for the others.
    options:
      launch_provider:
        description: The cloud.
        type: str
        required: true
        choices: [gce, linode, openstack]
      launch_options:
        description:
          - >-
            Options of M(hardened.cloud.gce_instance), M(hardened.cloud.linode_instance) or
            M(hardened.cloud.openstack_server).
          - C(names), C(groups), C(state) and C(on_failure) have their own variables, and are refused here.
        type: dict
        default: {}
      launch_names:
        description: The instances' names, as a list or a comma-separated string. V(web[01:03]) is a range.
        type: raw
      launch_groups:
        description: Instead of O(launch_names), a list of C(names), each with its C(group) and any shape option.
        type: list
        elements: dict
      launch_state:
        description: As the module's C(state). V(absent) is the teardown. Stopped hosts are not waited for or added.
        type: str
        default: present
        choices: [present, started, stopped, absent]
      launch_on_failure:
        description:
          - As the module's C(on_failure). A host that this run made and that never gets ready counts as failed.
          - If no host gets ready, or the wait itself fails, nothing is rolled back for it.
        type: str
        default: keep
        choices: [keep, rollback, rollback_all]
      launch_wait_for:
        description: >-
          What makes a running host ready: nothing more, an SSH banner, a real login, or a login and the end of
          cloud-init.
        type: str
        default: login
        choices: [none, port, login, cloud_init]
      launch_wait_timeout:
        description: Seconds to wait, for all hosts together.
        type: int
        default: 300
      launch_user:
        description: Whom to log in as. By default Ansible's remote user, or else C(ssh) decides.
        type: str
      launch_private_key_file:
        description: The key to log in with. A relative path starts at the playbook's folder.
        type: path
      launch_ssh_port:
        description: The SSH port. By default that of C(ssh_config), or else 22.
        type: int
      launch_ssh_common_args:
        description: More options for C(ssh), such as C(-J admin@bastion).
        type: str
      launch_known_hosts_file:
        description: Where host keys are kept, by instance id. By default C(ssh) decides.
        type: path
      launch_address:
        description: The address to connect to. V(auto) is the first of the others that the host has.
        type: str
        default: auto
        choices: [auto, public, private, ipv6]
      launch_inventory_groups:
        description: Groups of every ready host, beside its own, as a list or a comma-separated string.
        type: raw
        default: [launched]
      launch_host_vars:
        description: Variables of every ready host.
        type: dict
        default: {}
      launch_inventory_file:
        description: A YAML inventory to keep. Only this run's names in it are changed, and a teardown removes them.
        type: path

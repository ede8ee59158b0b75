#!/usr/bin/python
# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: wait_for_login
short_description: Wait until many hosts accept an SSH login
version_added: 1.0.0
author: hardened.cloud contributors (!UNKNOWN)
description:
  - Waits for all hosts in parallel, with one timeout. It returns the reachable hosts, and the last error of each
    of the others.
  - Runs the OpenSSH client, so C(ssh_config), an agent and bastions apply as they do to Ansible's own connections.
    Run it where those connections start, which is usually C(localhost).
  - The module accepts a new host key, and rejects one that has changed. Only O(inherit_host_key_checking) lets
    your own settings change that.
requirements:
  - The OpenSSH client, 7.6 or later (8.4 for a C(%) in O(known_hosts_file))
extends_documentation_fragment:
  - ansible.builtin.action_common_attributes
  - ansible.builtin.action_common_attributes.flow
attributes:
  action:
    support: full
    details: Shows progress while the module runs on the controller, unless the task has C(async) or C(no_log).
  async:
    support: full
  bypass_host_loop:
    support: none
  check_mode:
    support: full
    details:
      - Checks the options, the key and the addresses, but connects to no host and writes no file.
      - All valid hosts count as reachable, including those that have no address yet.
  diff_mode:
    support: none
  platform:
    platforms: posix
options:
  hosts:
    description: The hosts to wait for. With none, the task succeeds at once.
    type: list
    elements: dict
    required: true
    suboptions:
      name:
        description: The host's name in the result. It is never passed to C(ssh).
        type: str
        required: true
      address:
        description:
          - An IP address or a host name, which may be a C(Host) of C(ssh_config).
          - A host fails at once if its address is empty, invalid, or masked by Ansible as a secret.
        type: str
      host_key_alias:
        description:
          - The name under which the host's key is stored, instead of its address.
          - Derive it from the instance's id, so that a new instance on a recycled address causes no host key error.
            Later connections need the same C(HostKeyAlias).
          - It may hold letters, digits and C(_). After the first character, it may also hold any of C(.:@/+=-).
        type: str
      user:
        description: As O(user), for this host.
        type: str
        version_added: 1.1.0
      private_key_file:
        description: As O(private_key_file), for this host.
        type: path
        version_added: 1.1.0
      port:
        description: As O(port), for this host.
        type: int
        version_added: 1.1.0
      ssh_common_args:
        description: As O(ssh_common_args), for this host.
        type: str
        version_added: 1.1.0
      known_hosts_file:
        description: As O(known_hosts_file), for this host.
        type: path
        version_added: 1.1.0
  until:
    description: What makes a host reachable.
    type: str
    default: login
    choices:
      port: The host sends an SSH banner. The module does not log in, and stores no host key.
      login:
        - The host accepts a login and runs a command.
        - A "System is booting up" or "Please login as" reply is not a login.
      cloud_init:
        - The host accepts a login, and C(cloud-init status) reports that cloud-init is done.
        - If cloud-init failed, the host is unreachable at once.
          If it had recoverable errors, is disabled or is not installed, the host is reachable, with a warning.
  user:
    description: The user to log in as. By default, C(ssh) chooses the user.
    type: str
  private_key_file:
    description:
      - A private key to offer, in addition to the keys of the SSH agent and C(ssh_config).
      - The module never prompts, so a key with a passphrase must be in the agent.
    type: path
  port:
    description: The SSH port. The default is the port in C(ssh_config), or else 22.
    type: int
  ssh_common_args:
    description:
      - More options for C(ssh), as in C(ansible_ssh_common_args), such as C(-J admin@bastion) or C(-F ssh_config).
      - Options that would turn off host key checking, share a connection, prompt or hide errors have no effect.
      - C(ssh) does not use O(private_key_file) or O(known_hosts_file) for a bastion. The bastion's host key must
        already be known, or its entry in C(ssh_config) must accept new keys.
    type: str
  known_hosts_file:
    description:
      - The file that stores host keys. The module creates the file and its folder if they are missing.
      - By default, C(ssh) chooses the file, which is usually C(~/.ssh/known_hosts).
    type: path
  inherit_host_key_checking:
    description:
      - Whether a C(StrictHostKeyChecking) in O(ssh_common_args) or C(ssh_config) applies.
      - Without such a setting, or with C(ask), the module still accepts a new key and rejects a changed one.
    type: bool
    default: false
    version_added: 1.1.0
  chdir:
    description: The folder in which to run C(ssh). Relative paths in O(ssh_common_args) start there.
    type: path
    version_added: 1.1.0
  timeout:
    description: Seconds to wait, for all hosts together.
    type: int
    default: 300
notes:
  - An option that is null or empty text counts as omitted.
  - At most 64 logins run at once. At most 8 start at once through the same bastion.
  - The task never reports a change, even when it has stored a new host key.
seealso:
  - module: ansible.builtin.wait_for_connection
"""

EXAMPLES = r"""
- name: Wait until two hosts have finished cloud-init
  hardened.cloud.wait_for_login:
    hosts:
      - {name: web1, address: 192.0.2.11, host_key_alias: gce-4811093527}
      - {name: web2, address: 192.0.2.12, host_key_alias: gce-7702461958}
    until: cloud_init
    user: debian
    private_key_file: ~/.ssh/id_ed25519
    known_hosts_file: "{{ playbook_dir }}/known_hosts"

- name: Wait behind a bastion, and continue if any host is reachable
  hardened.cloud.wait_for_login:
    hosts:
      - {name: db1, address: 10.0.0.21}
      - {name: db2, address: 10.0.0.22}
    user: debian
    ssh_common_args: -J admin@bastion.example.com
    timeout: 120
  register: logins
  failed_when: logins.reachable | length == 0
"""

RETURN = r"""
msg:
  description: The number of reachable hosts, and each distinct error with a hint on how to fix it.
  returned: always
  type: str
  sample: 2 of 2 hosts accepted a login.
reachable:
  description: The names of the hosts that meet the O(until) condition, in the given order.
  returned: always
  type: list
  elements: str
  sample: [web1]
not_reachable:
  description:
    - The names of the other hosts, in the given order. The task fails if there are any.
    - Use this, not RV(unreachable).
  returned: always
  type: list
  elements: str
  sample: [web2]
unreachable:
  description:
    - This list is always empty, because Ansible reserves the key to mark the host that ran the task as unreachable.
      Use RV(not_reachable).
    - The C(launch_result) of the C(launch) role is a variable, and always has the names under this key.
  returned: when all hosts are reachable, up to ansible-core 2.20
  type: list
  elements: str
  sample: []
errors:
  description:
    - The most informative recent error of each unreachable host.
    - If the task's options are wrong or the task was interrupted, one entry without a name covers all hosts that
      had not finished.
  returned: always
  type: list
  elements: dict
  contains:
    name:
      description: The host's name, or null if the error concerns the task.
      type: str
      sample: web2
    step:
      description: The step that failed, one of V(validate), V(port), V(login) and V(cloud_init).
      type: str
      sample: login
    code:
      description:
        - V(timeout) if the host was not ready in time, V(auth) if it refused the login, V(conflict) if a host key
          is not the known one, V(provider) if cloud-init failed or C(ssh) could not be started.
        - Otherwise V(invalid_option), V(missing_library) (there is no C(ssh)) or V(interrupted).
      type: str
      sample: auth
    message:
      description: What went wrong. It quotes C(ssh) or the host if they gave a reason.
      type: str
      sample: "debian@192.0.2.12: Permission denied (publickey)."
    hint:
      description: How to fix the error.
      type: str
      sample: Log in as the user that the image provides.
    console:
      description: Always null. The C(launch) role puts the last lines of the host's console here.
      type: str
      version_added: 1.1.0
    request_id:
      description: Always null. It gives these errors the same keys as the errors of the instance modules.
      type: str
"""

from ..module_utils._ansible.interruption import Interruption
from ..module_utils._ansible.module import TidyModule
from ..module_utils._ansible.options import ArgumentSpec
from ..module_utils._login.report import build_result, build_warnings
from ..module_utils._login.targets import read_target
from ..module_utils._login.wait import Settings, Wait

LOGIN: ArgumentSpec = {
    "user": {"type": "str"},
    "private_key_file": {"type": "path"},
    "port": {"type": "int"},
    "ssh_common_args": {"type": "str"},
    "known_hosts_file": {"type": "path"},
}
ARGUMENT_SPEC: ArgumentSpec = {
    "hosts": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "address": {"type": "str"},
            "host_key_alias": {"type": "str", "no_log": False},
            **LOGIN,
        },
    },
    "until": {"type": "str", "default": "login", "choices": ["port", "login", "cloud_init"]},
    **LOGIN,
    "inherit_host_key_checking": {"type": "bool", "default": False},
    "chdir": {"type": "path"},
    "timeout": {"type": "int", "default": 300},
}


def main() -> None:
    module = TidyModule(ARGUMENT_SPEC, supports_check_mode=True)
    params = module.params
    settings = Settings(
        params["until"],
        params["timeout"],
        params["inherit_host_key_checking"],
        params["chdir"] or "",
        module.check_mode,
    )
    targets = [read_target(host, params) for host in params["hosts"]]
    wait = Wait(targets, settings, Interruption())
    wait.run()

    for warning in build_warnings(wait.verdicts):
        module.warn(warning)
    result = build_result(wait.verdicts, wait.task_problem, until=settings.until, check_mode=settings.check_mode)
    if result["errors"]:
        module.fail_json(**result)
    core_version = tuple(map(int, module.ansible_version.split(".")[:2]))
    if core_version < (2, 21):  # Later releases warn about the key and drop it.
        result["unreachable"] = []
    module.exit_json(**result)


if __name__ == "__main__":
    main()

# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation that the modules of all three clouds share."""

from __future__ import annotations


class ModuleDocFragment:
    # For the instance modules and the _info modules.
    DOCUMENTATION = r"""
options:
  deployment:
    description:
      - A name for the set of instances that belong together, such as V(staging). It is stored in the ownership mark of
        every resource that the collection creates. A task never changes the resources of another deployment.
      - Use at most 63 ASCII letters, digits, V(_), V(-) and V(.). Do not start with V(-) or V(.).
    type: str
    default: default
  api_timeout:
    description: How many seconds to wait for the reply to one API request.
    type: int
    default: 60
"""

    LAUNCH = r"""
options:
  state:
    description: The state to bring the named instances to.
    type: str
    default: present
    choices:
      present: Create the missing instances. Do not start or stop those that exist.
      started: Create the missing instances, and start those that are stopped.
      stopped: Create the missing instances, and stop all that are running.
      absent:
        - Delete the instances, their boot disks, and the addresses and C(keep=false) volumes created for them.
        - The options that describe an instance are ignored, except its location and C(keep) in C(data_volumes).
  on_failure:
    description: What to do when an instance fails. A rollback never deletes a resource that existed before the run.
    type: str
    default: keep
    choices:
      keep: Keep what this run created, and report it. The next run continues where this one stopped.
      rollback: Delete what this run created for the instances that failed.
      rollback_all: Create nothing more, and delete everything that this run created.
  adopt:
    description:
      - Manage the named instances even if they have no ownership mark, for example because another tool created them.
      - Without this option, the task reports such an instance, but refuses to change or delete it.
    type: bool
    default: false
  update_existing:
    description:
      - Whether to change the options of existing instances. With V(false), differences are only reported as drift.
      - A missing address or data volume is added either way.
    type: bool
    default: true
  recreate_failed:
    description: Replace a failed instance of this deployment if it is certain never to have booted. Data volumes stay.
    type: bool
    default: false
  purge_volumes:
    description: With O(state=absent), also delete the data volumes that have C(keep=true).
    type: bool
    default: false
  undo:
    description:
      - The registered result of an earlier run of this module. It requires O(state=absent).
      - The task then deletes only the resources that the earlier run created for these names. It finds them by id.
    type: dict
  preflight:
    description:
      - Whether to check quotas and network routes before changing anything.
      - The task always checks the names, and each image, network or other reference that a change needs.
    type: bool
    default: true
  wait:
    description:
      - Whether to wait until the instances are ready or deleted.
      - With V(false), the task returns once the cloud accepts the requests. RV(msg) lists the steps left for a rerun.
    type: bool
    default: true
  timeout:
    description:
      - How many seconds each instance may take, counted from the first request that creates or changes it.
      - Time spent waiting for a rate limit does not count. A rollback gets the same number of seconds again.
    type: int
    default: 600
  concurrency:
    description: How many API requests to send at once. This does not limit how many instances boot at once.
    type: int
    default: 16
attributes:
  check_mode:
    description: Runs the same checks, changes nothing, and shows what a real run would do if every request succeeded.
    support: full
  diff_mode:
    description: Shows what changes on each instance.
    support: full
notes:
  - O(names) can be a list or a comma-separated string. Both forms mean the same.
  - There is no state file. Resources carry an ownership mark, so a rerun from any machine can finish the work.
  - An option that is null or empty text counts as omitted, and changes nothing. To clear a list, give an empty list.
  - The result has the same keys in success, in failure and in check mode.
"""

    INFO = r"""
options:
  all:
    description: List every instance of the deployment in this location. Use it instead of O(names).
    type: bool
    default: false
attributes:
  check_mode:
    description: The module never changes anything.
    support: full
notes:
  - If neither O(names) nor O(all) is given, the module sends no request and returns empty lists.
"""

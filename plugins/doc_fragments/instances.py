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
      restarted: As V(started), and restart those that were running. This acts on every run.
      replaced:
        - As V(present), and give each instance that existed a new boot disk. This acts on every run.
        - An instance keeps its name, its data volumes, its addresses and its power state.
      absent:
        - Delete the instances, their boot disks, and the addresses and C(keep=false) volumes created for them.
        - Also delete each key and firewall of the deployment that nothing uses any more.
        - The options that describe an instance are ignored, except its location and C(keep) in C(data_volumes).
  all:
    description:
      - Act on every instance of O(deployment), in place of O(names) or O(groups). The task then creates nothing.
      - O(state) must be V(absent), V(started), V(stopped) or V(restarted), and O(deployment) must be written out.
      - With V(absent), the task also deletes what the deployment's earlier instances left behind.
      - If you leave the zone or region out, the task acts in all of them. A blank one is refused.
    type: bool
    default: false
    version_added: 1.1.0
  expires_in:
    description:
      - When new instances expire, such as V(90m), V(2h), V(3d) or a number of seconds. The limit is 3650 days.
      - Nothing is deleted until a task with O(expired=true) runs. An instance that exists never gains an expiry.
    type: raw
    version_added: 1.1.0
  expired:
    description:
      - With O(state=absent), delete every instance of O(deployment) whose O(expires_in) has passed.
      - Use it in place of O(names) or O(groups). The rules for O(deployment) and the location are those of O(all).
    type: bool
    default: false
    version_added: 1.1.0
  all_deployments:
    description: With O(expired=true), act on every deployment. Use it in place of O(deployment).
    type: bool
    default: false
    version_added: 1.1.0
  on_extra:
    description:
      - What to do with instances of O(deployment) that the task does not name. They are returned in RV(extra).
      - Only the task's locations and the groups that it lists count. O(names) stands for the instances with no group.
    type: str
    default: ignore
    choices:
      ignore: Do not look for them.
      warn: Warn about them.
      fail: Refuse the task before it changes anything.
      delete:
        - Delete them last, and only if every named instance matches the task. Their C(keep=true) volumes stay.
        - O(deployment) must be written out, and each group must name an instance or set C(allow_empty).
    version_added: 1.1.0
  max_delete:
    description:
      - The most instances that O(on_extra=delete) may delete. If there are more, the task changes nothing.
      - Give a number, or a percentage of the instances that exist in the task's groups. A percentage is rounded up.
    type: raw
    default: 50%
    version_added: 1.1.0
  on_drift:
    description: What to do if an instance differs from the task in an option that cannot be changed while it runs.
    type: str
    default: warn
    choices:
      warn: Report the difference in C(drift), and warn.
      fail: Refuse the task before it changes anything.
      update: Also resize instances, which restarts them, and grow data volumes.
      replace: As V(update), and give an instance a new boot disk if it has another image. That wipes the old one.
    version_added: 1.1.0
  max_unavailable:
    description:
      - How many instances of a group may be down at once for a restart, a resize or a replacement.
      - Give a number, or a percentage of the group's names. A percentage is rounded down, but to at least 1.
      - Groups take their turn in the order given. The first failure stops the task from taking more instances down.
    type: raw
    default: 1
    version_added: 1.1.0
  spread:
    description:
      - If the task names several zones or regions, place new instances so that each group is as even as possible.
      - An instance still goes elsewhere if its place has no room. An instance that exists is never moved.
    type: bool
    default: false
    version_added: 1.1.0
  min_count:
    description:
      - How many of the task's names must get an instance. Give a number, or a percentage, which is rounded up.
      - If the other names fail for lack of capacity or quota, the task succeeds with a warning. It leaves nothing of
        those names, and lists them in RV(shortfall). A later run tries them again.
      - The default is all of them.
    type: raw
    version_added: 1.1.0
  confirmed_ready:
    description:
      - Use this to run your own health check between the batches of a restart, a resize or a replacement.
      - If it is given, the task takes down at most one batch, and returns that batch in RV(unconfirmed).
      - Begin with an empty list. Then repeat the task with the names of all instances that have passed your check.
      - O(on_extra=delete) waits until every running instance is in this list. Check mode ignores this option.
    type: raw
    version_added: 1.1.0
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
      - A restart, a resize or a replacement also gets them again, from the moment that it is the instance's turn.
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
    description:
      - List every instance of the deployment. Use it instead of O(names).
      - If you leave the zone or region out, the module lists all of them.
    type: bool
    default: false
  all_deployments:
    description: As O(all), but for every deployment. Use it in place of O(deployment).
    type: bool
    default: false
    version_added: 1.1.0
  console:
    description:
      - Return this many of the last lines of each instance's console, at most 1000. Linode's API has no console.
      - A console shows whatever the instance prints. This module does not know the secrets in its user data.
    type: int
    version_added: 1.1.0
attributes:
  check_mode:
    description: The module never changes anything.
    support: full
notes:
  - If neither O(names) nor O(all) is given, the module sends no request and returns empty lists.
"""

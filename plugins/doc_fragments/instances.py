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
      - Whose instances these are, such as V(staging). It is kept in the ownership mark of all that is created.
      - At most 63 ASCII letters, digits, V(_), V(-) and V(.).
    type: str
    default: default
  api_timeout:
    description: Seconds that one request may take.
    type: int
    default: 60
"""

    LAUNCH = r"""
options:
  state:
    description:
      - What the named instances should be.
    type: str
    default: present
    choices:
      present: They exist. The power of one that exists already is left alone.
      started: They exist and are running.
      stopped: They exist and are stopped.
      absent:
        - They are gone, with their boot disks and with the addresses and the volumes with C(keep=false) that this
          collection made for them. Of the shape, only the location is read.
  on_failure:
    description:
      - What becomes of the things that this run made when a name fails. Nothing that was there before is ever removed.
    type: str
    default: keep
    choices:
      keep: Leave them, and report them. A rerun finishes the job.
      rollback: Remove what this run made for the names that failed.
      rollback_all: Start nothing new, and remove all that this run made.
  adopt:
    description:
      - Take over instances of these names that carry no ownership mark. Without it they are read, but never changed
        or deleted.
    type: bool
    default: false
  update_existing:
    description:
      - With V(false), what could be changed in place on an existing instance is reported as drift instead.
      - A missing address or data volume is added either way.
    type: bool
    default: true
  recreate_failed:
    description: Replace an instance of this deployment that provably never booted. Its data volumes survive.
    type: bool
    default: false
  purge_volumes:
    description: With O(state=absent), delete the kept data volumes too.
    type: bool
    default: false
  undo:
    description:
      - With O(state=absent), an earlier result of this module. Only what that run created for these names is
        removed, by id.
    type: dict
  preflight:
    description:
      - V(false) skips the predictions of quota and reachability.
      - Names are always checked, and so is each reference that a write needs.
    type: bool
    default: true
  wait:
    description:
      - With V(false) the task returns once the creates or deletes are accepted. RV(msg) names the steps that are left
        for a rerun.
    type: bool
    default: true
  timeout:
    description:
      - Seconds that one instance may take from its first write. Queueing for a rate limit does not count.
      - A rollback gets the same again.
    type: int
    default: 600
  concurrency:
    description: Requests in flight at once. It does not limit how many instances are booting.
    type: int
    default: 16
attributes:
  check_mode:
    description: Runs the same checks, sends no write, and predicts the outcomes as if every write succeeds.
    support: full
  diff_mode:
    description: Shows what changes for each name.
    support: full
notes:
  - Both forms of O(names), a list and a comma-separated string, are supported and mean the same.
  - There is no state file. What is created carries an ownership mark, so a rerun from any machine finds and finishes
    the work.
  - Null and empty text mean that an option is omitted, which leaves things alone. Only an empty list clears one.
  - The result has the same keys in success, in failure and in check mode.
"""

    INFO = r"""
options:
  all:
    description: Read the whole deployment in this location, instead of O(names).
    type: bool
    default: false
attributes:
  check_mode:
    description: The module only reads.
    support: full
notes:
  - With neither O(names) nor O(all), nothing is read and the lists are empty.
"""

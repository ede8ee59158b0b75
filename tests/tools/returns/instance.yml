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

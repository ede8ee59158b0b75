instances:
  description: The instances that exist, in the order of O(names). With O(all), they are sorted by name.
  returned: always
  type: list
  elements: dict
  contains:
    name: {description: The instance's name., type: str}
    group: {description: "The inventory group in its ownership mark, or null.", type: str}
    deployment: {description: "The deployment in its ownership mark, or null if it has no mark.", type: str}
    id: {description: Its id in the cloud., type: str}
    status: {description: "V(running), V(stopped), V(building), V(error) or V(unknown).", type: str}
    public_ip: {description: "Its public IPv4 address, or null.", type: str}
    private_ip: {description: "Its private IPv4 address, or null.", type: str}
    ipv6: {description: "Its global IPv6 address, or null. OpenStack falls back to a unique local one.", type: str}
    location: {description: Its zone or region., type: str}
    availability_zone: {description: "On OpenStack, its availability zone. Otherwise null.", type: str}
    console: {description: "With O(console), the last lines of its console as one text. Otherwise null.", type: str}
    created_at: {description: "When it was created, as RFC 3339 text in UTC, or null.", type: str}
    expires_at: {description: "When it expires, as RFC 3339 text in UTC, or null.", type: str}
    resources:
      description: The instance, its addresses, data volumes, key and firewall, each with C(kind), C(id) and C(name).
      type: list
      elements: dict
    details: {description: "The cloud's own record of the instance, without secrets.", type: dict}
leftovers:
  description:
    - The deployment's addresses and volumes whose instance is gone, each with C(kind), C(id), C(name) and C(instance).
    - To delete them, run the instance module with C(state=absent) for the name in C(instance).
  returned: always
  type: list
  elements: dict
kept:
  description: The data volumes with C(keep=true) whose instance is gone, in the form of RV(leftovers).
  returned: always
  type: list
  elements: dict
errors:
  description: Why the task failed, in the form that the instance modules use.
  returned: always
  type: list
  elements: dict

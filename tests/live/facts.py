"""The facts that each cloud's page calls unconfirmed, and what a run shows of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .life import Life, Step
from .settings import Options


class NotCheckedError(Exception):
    """Its text says why."""


@dataclass(frozen=True)
class Evidence:
    life: Life

    def step(self, name: str) -> Step:
        step = self.life.steps.get(name)
        if step is None or step.problem:
            raise NotCheckedError(f"the step `{name}` {'failed' if step else 'did not run'}")
        return step

    def instance(self, after: str) -> Options:
        return self.step(after).instances[self.life.names[0]]

    def statuses(self, name: str, request: str) -> list[int | None]:
        """Of the step's requests that match, also if the step failed."""
        step = self.life.steps.get(name) or self.step(name)
        sent = (each for task in step.tasks for each in task.get("requests", ()))
        return [each["status"] for each in sent if re.search(request, f"{each['method']} {each['path']}")]

    def sent(self, name: str, request: str) -> bool:
        return bool(self.statuses(self.step(name).name, request))

    def works(self, name: str, request: str) -> bool:
        """Whether the step passed, given that it depended on this request."""
        if not self.statuses(name, request):
            raise NotCheckedError(f"the step `{name}` sent no such request")
        if self.life.steps[name].problem == "Interrupted.":
            raise NotCheckedError(f"the step `{name}` was interrupted")
        return not self.life.steps[name].problem

    def needs(self, option: str) -> None:
        if not self.life.settings.options.get(option):
            raise NotCheckedError(f"set `{option}` in OPTIONS")


Check = Callable[[Evidence], bool]


def _with(option: str, check: Check) -> Check:
    def checked(evidence: Evidence) -> bool:
        evidence.needs(option)
        return check(evidence)

    return checked


def _keeps(before: str, after: str, *keys: str) -> Check:
    return lambda e: all(e.instance(before)[key] == e.instance(after)[key] for key in keys)


def _keeps_resources(e: Evidence) -> bool:
    ids = [
        {each["id"] for each in e.instance(step)["resources"] if each["kind"] != "instance"}
        for step in ("grow", "roll")
    ]
    return ids[0] == ids[1]


def _all_keys_log_in(name: str) -> Check:
    def check(e: Evidence) -> bool:
        step = e.life.steps.get(name) or e.step(name)
        if not any(step.logins):
            raise NotCheckedError("no login succeeded")
        return all(step.logins)

    return _with("login_from", check)


def _has_console(e: Evidence) -> bool:
    return bool(e.instance("restart")["console"])


def _keeps_ephemeral_address(e: Evidence) -> bool:
    if e.life.settings.options.get("static_ip"):
        raise NotCheckedError("the address is static")
    return _keeps("change group", "resize", "public_ip")(e)


def _on_interfaces(generation: str, check: Check) -> Check:
    def checked(e: Evidence) -> bool:
        if e.instance("launch")["details"].get("interface_generation", "legacy_config") != generation:
            raise NotCheckedError("the instances have the other kind of interface")
        return check(e)

    return checked


def _takes_filter_of_events(e: Evidence) -> bool:
    statuses = [status for name in e.life.steps for status in e.statuses(name, "GET .*/account/events")]
    return 400 not in statuses and e.sent("restart", "GET .*/account/events")


def _stores_address_mark(e: Evidence) -> bool:
    if not any(each["kind"] == "address" for each in e.step("launch").result["instances"][0]["resources"]):
        raise NotCheckedError("the server needed no floating IP")
    return not any("does not store the descriptions" in each for each in e.step("launch").warnings)


# A text in the place of a check says why no run can check the fact.
_EVERYWHERE: dict[str, Check | str] = {
    "The image installs every key of `authorized_keys`": _all_keys_log_in("login"),
    "A replaced instance accepts every key": _all_keys_log_in("login after the roll"),
    "A replacement keeps the id and the private address": _keeps("grow", "roll", "id", "private_ip"),
    "A replacement ends with the same data volume, address and firewall": _keeps_resources,
    "A volume can grow while its instance runs": lambda e: e.works("grow", "POST .*/(resize|action)$"),
}
FACTS: dict[str, dict[str, Check | str]] = {
    "gce": {
        "`firewalls.update` removes the sources that it leaves out": lambda e: e.works(
            "change sources", "PUT .*/firewalls/"
        ),
        "ICMP over IPv6 has the protocol number 58": lambda e: e.works("allow ICMPv6", "(POST|PUT) .*/firewalls"),
        "`instances.update` resizes a running instance": lambda e: e.works("resize", "PUT .*/instances/"),
        "That resize keeps an ephemeral address": _with("public_ip", _keeps_ephemeral_address),
        "The end of the console can be read": _has_console,
        "A rule can have 30 source tags": "it takes 30 firewalls",
        "The listed roles and permissions are enough": "it takes an account with just those; try one",
        "A reserved address that is in use can be released": "only a rollback does that",
        "A new disk whose name is taken attaches the old disk": "the modules avoid that case",
        "G2 has no default disk type that it can attach": "it takes a GPU",
    },
    "linode": {
        "`firewall_id` swaps the firewall of a Linode interface": _on_interfaces(
            "linode", lambda e: e.works("change group", "PUT .*/interfaces/")
        ),
        "One request swaps the firewall on legacy interfaces": _on_interfaces(
            "legacy_config", lambda e: e.works("change group", "PUT .*/instances/.*/firewalls")
        ),
        "A rebuild needs no `root_pass`": lambda e: e.works("roll", "POST .*/rebuild"),
        "A rebuild leaves volumes attached": lambda e: not e.sent("roll", "POST .*/volumes/.*/attach"),
        "A rebuild keeps legacy VPC interfaces": _with(
            "vpc_subnet", _on_interfaces("legacy_config", lambda e: not e.sent("roll", "PUT .*/configs/"))
        ),
        "A resize keeps the placement group": _with(
            "placement_group", lambda e: not e.sent("resize", "POST .*/assign")
        ),
        "A resize and a rebuild keep the public address": _keeps("change group", "roll", "public_ip"),
        "Linode accepted every filter of events": _takes_filter_of_events,
        "A reserved address takes new tags": _with("reserved_ip", lambda e: not e.sent("launch", "POST .*/tags$")),
        "`private_ip` works on Linode interfaces": _with(
            "private_ip", _on_interfaces("linode", lambda e: bool(e.instance("launch")["private_ip"]))
        ),
        "The limits on firewalls, and on the instances behind one": "it takes reaching them",
        "The rate limits of reserved addresses": "it takes more than 10 addresses",
        "A restricted user sees all users of a firewall": "it takes a second user",
        "The scope that reserved addresses need": "it takes a token with just that scope",
        "The words of a failed job, and of a sold-out type": "no request can cause either",
        "A running guest sees a volume's new size": "no command is run in the guest",
        "A stopped instance stays stopped through a resize": "it takes a second resize, which can last hours",
        "`user_data` can be longer than 16384 bytes": "a refusal would end the run",
        "A rollback can remove a reserved address from a Linode interface": "only a rollback does that",
    },
    "openstack": {
        "Nova accepts a key pair with several keys": lambda e: (
            any(status in (200, 201) for status in e.statuses("launch", "POST .*/os-keypairs"))
            or e.works("launch", "POST .*/os-keypairs")
        ),
        "The cloud stores a floating IP's description": _with("auto_ip", _stores_address_mark),
        "The console can be read": _has_console,
        "Lists lag by less than 10 s": "one run cannot show a bound",
    },
}


def observations(life: Life) -> Iterator[tuple[str, str]]:
    """Each fact, with `yes`, `no`, or why it was not checked."""
    for fact, check in {**_EVERYWHERE, **FACTS[life.settings.provider]}.items():
        try:
            if isinstance(check, str):
                raise NotCheckedError(check)
            yield fact, "yes" if check(Evidence(life)) else "no"
        except NotCheckedError as reason:
            yield fact, f"not checked: {reason}"
